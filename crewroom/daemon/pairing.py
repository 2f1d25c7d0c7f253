"""Trades a person's API token or a pairing code for the daemon's own token."""

import logging

import httpx2

from crewroom.daemon.address import reach, server_url
from crewroom.daemon.errors import DaemonError
from crewroom.daemon.state import Credentials, StateFolder
from crewroom.protocol import PAIR_PATH, Paired, PairRequest

log = logging.getLogger(__name__)

HOW_TO_PAIR = "Make a pairing code on the Runtimes page, then run: crewroom daemon --url URL --pair CODE"


class Unreachable(DaemonError):
    pass


def obtain_credentials(state: StateFolder, *, url: str, code: str, token: str, name: str) -> Credentials:
    saved = state.credentials()
    if not url and not saved:
        raise DaemonError(f"This computer isn't paired with a server yet. {HOW_TO_PAIR}")
    url = server_url(url or (saved.url if saved else ""))
    if saved and saved.url != url:
        saved = None  # one server's token is never shown to another
    if not (code or token):
        if not saved:
            raise DaemonError(f"This computer isn't paired with {url}. {HOW_TO_PAIR}")
        return saved
    try:
        # An API token pairs again at every start, where a new token in a lost reply would lock the daemon out.
        held = saved.token if saved and not code else ""
        paired = pair(url, state.machine_key(), name=name, code=code, token=token, held=held)
    except DaemonError as error:
        # The same command must work again: at boot, before the network is up, and after its code is spent.
        if not saved or not (code or isinstance(error, Unreachable)):
            raise
        log.warning("%s Going on with the earlier pairing.", error)
        return saved
    credentials = Credentials(url=url, token=paired.token)
    state.save_credentials(credentials)
    log.info("Paired with %s, for %s.", paired.workspace, paired.owner)
    if paired.mismatch:
        log.warning("%s", paired.mismatch)
    return credentials


def pair(url: str, machine_key: str, *, name: str, code: str, token: str, held: str = "") -> Paired:
    try:
        request = PairRequest(machine_key=machine_key, name=name, code=code, held=held)
    except ValueError:
        raise DaemonError(f"The pairing code, or machine_key in the state folder, is damaged. {HOW_TO_PAIR}") from None
    if not code and not (token.isascii() and token.isprintable()):
        raise DaemonError("CREWROOM_TOKEN doesn't hold an API token. Copy it again.")
    try:
        reply = httpx2.post(
            url + PAIR_PATH,
            json=request.model_dump(),
            headers={} if code else {"Authorization": f"Bearer {token}"},
            timeout=20,
            **reach(url),
        )
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        advice = (
            "Name its certificate in SSL_CERT_FILE"
            if "CERTIFICATE_VERIFY" in str(error)
            else "Check the address and that the server is running"
        )
        raise Unreachable(f"Can't reach {url}: {error}. {advice}.") from None
    try:
        if reply.is_success:
            return Paired.model_validate_json(reply.content)
        problem = f"The server refused to pair: {reply.json()['error']['message']}"
    except (ValueError, KeyError, TypeError):
        problem = f"{url} answered HTTP {reply.status_code}, and not as Crewroom does. Check the address."
    raise Unreachable(problem) if reply.is_server_error else DaemonError(problem)
