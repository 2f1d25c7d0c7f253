"""The HTTP client under every model API, and the words for a server that can't be reached."""

import ssl
from collections.abc import Iterator

import httpx2

from agents.providers import Connection
from crewroom.outbound import NotAllowed, guarded_client

# The libraries add keys, organisations and any other header from the server's own environment. None may go out.
_SENT = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}
_SENT |= {"anthropic-version", "anthropic-beta"}


def client_for(connection: Connection, seconds: float) -> httpx2.AsyncClient:
    async def sign(request: httpx2.Request) -> None:
        for name in set(request.headers) - _SENT:
            del request.headers[name]
        if connection.api_key:
            request.headers["Authorization"] = f"Bearer {connection.api_key}"

    client = guarded_client({}, seconds)
    client.event_hooks["request"].append(sign)
    return client


def causes_of(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def is_forbidden(error: BaseException) -> bool:
    return any(isinstance(cause, NotAllowed) for cause in causes_of(error))


def why_unreachable(error: BaseException, connection: Connection) -> str:
    host, causes = connection.host, list(causes_of(error))
    said = " ".join(map(str, causes))
    if is_forbidden(error) and "private address" in said:
        return (
            f"{host} is a private address, which Crewroom reaches only if its operator lists it. "
            f"Start the server with CREWROOM_PRIVATE_HOSTS={host} in its environment."
        )
    if forbidden := next((cause for cause in causes if isinstance(cause, NotAllowed)), None):
        return f"{host} was cut off: {forbidden}."
    if any(isinstance(cause, httpx2.TimeoutException | TimeoutError) for cause in causes):
        return f"{host} didn't answer in time. Check that it is running, and that no firewall is in the way."
    if "CERTIFICATE_VERIFY_FAILED" in said:
        return f"{host} has a certificate that this server doesn't trust. Check the address, or add its authority."
    if "[SSL" in said or any(isinstance(cause, ssl.SSLError) for cause in causes):
        return f"{host} doesn't speak HTTPS. If it is a local server, begin its address with http://."
    if "there is no host" in said or "Name or service not known" in said:
        return f"There is no host {host}. Check the address."
    if any(isinstance(cause, httpx2.ConnectError) for cause in causes):
        return f"Nothing answers at {host}. Check the address, and that its server is running."
    return f"The connection to {host} broke before its reply was whole."
