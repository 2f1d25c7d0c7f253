"""A made-up certificate authority, so that a proxy on loopback can answer for an HTTPS address itself."""

import ssl
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM


def tls_for(hosts, folder):
    """Returns the server's context, and the file that makes a client trust it."""
    authority_key, key = ec.generate_private_key(ec.SECP256R1()), ec.generate_private_key(ec.SECP256R1())

    def certificate(subject, subject_key, extension):
        now = datetime.now(UTC)
        builder = x509.CertificateBuilder(
            issuer_name=x509.Name.from_rfc4514_string("CN=Test authority"),
            subject_name=x509.Name.from_rfc4514_string(f"CN={subject}"),
            public_key=subject_key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - timedelta(days=1),
            not_valid_after=now + timedelta(days=1),
        )
        return builder.add_extension(extension, critical=False).sign(authority_key, hashes.SHA256()).public_bytes(PEM)

    authority, own = folder / "authority.pem", folder / "server.pem"
    authority.write_bytes(certificate("Test authority", authority_key, x509.BasicConstraints(True, None)))
    private = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    own.write_bytes(private + certificate(hosts[0], key, x509.SubjectAlternativeName(map(x509.DNSName, hosts))))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(own)
    return context, authority
