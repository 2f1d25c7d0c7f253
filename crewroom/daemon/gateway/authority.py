"""A certificate authority that only this daemon's runs trust. Its key is never written down."""

import os
import ssl
from datetime import UTC, datetime, timedelta
from functools import cached_property
from ipaddress import ip_address
from pathlib import Path
from tempfile import NamedTemporaryFile

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from crewroom.daemon.state import write_private

_PEM = serialization.Encoding.PEM
_NAME = "Crewroom daemon"
_OWNERS_FILES = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CODEX_CA_CERTIFICATE")


class Authority:
    """So that the gateway can read requests to a model or a registry, and tell a download from an upload."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._contexts: dict[str, ssl.SSLContext] = {}

    @cached_property
    def bundle(self) -> Path:
        """A file of all that the computer trusts, and of this authority."""
        signs = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
        own = self._certificate(_NAME, self._key, critical=[x509.BasicConstraints(True, 0), signs], other=[])
        write_private(path := self._folder / "trusted.pem", self._trusted_by_owner + own.decode())
        return path

    @cached_property
    def upstream(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        if self._trusted_by_owner:
            context.load_verify_locations(cadata=self._trusted_by_owner)
        return context

    def context_for(self, host: str) -> ssl.SSLContext:
        if host not in self._contexts:
            key = ec.generate_private_key(ec.SECP256R1())
            names = x509.SubjectAlternativeName([_name_of(host)])
            serves = x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.SERVER_AUTH])
            certificate = self._certificate("Crewroom gateway", key, critical=[], other=[names, serves])
            context = self._contexts[host] = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            with NamedTemporaryFile(dir=self._folder) as file:
                file.write(key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
                file.write(certificate)
                file.flush()
                context.load_cert_chain(file.name)
        return self._contexts[host]

    @cached_property
    def _key(self) -> ec.EllipticCurvePrivateKey:
        return ec.generate_private_key(ec.SECP256R1())

    @cached_property
    def _trusted_by_owner(self) -> str:
        names = {ssl.get_default_verify_paths().cafile, *map(os.environ.get, _OWNERS_FILES)}
        files = [Path(name) for name in names if name and Path(name).is_file()]
        return "".join(file.read_text(encoding="ascii", errors="ignore") + "\n" for file in files)

    def _certificate(
        self,
        name: str,
        key: ec.EllipticCurvePrivateKey,
        *,
        critical: list[x509.ExtensionType],
        other: list[x509.ExtensionType],
    ) -> bytes:
        now = datetime.now(UTC)
        builder = x509.CertificateBuilder(
            issuer_name=x509.Name.from_rfc4514_string(f"CN={_NAME}"),
            subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - timedelta(days=1),
            not_valid_after=now + timedelta(days=800),
        )
        identifiers = [
            x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()),
        ]
        for extension in [*critical, *other, *identifiers]:
            builder = builder.add_extension(extension, critical=extension in critical)
        return builder.sign(self._key, hashes.SHA256()).public_bytes(_PEM)


def _name_of(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host)
