"""What the commands that talk to a server share, and `crewroom login`."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from platformdirs import user_config_path

from workspace.errors import Problem

if TYPE_CHECKING:
    import httpx2

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
_HOW = "Run `crewroom login`, or set CREWROOM_URL and CREWROOM_TOKEN."


def login(
    token: Annotated[str, typer.Option(envvar="CREWROOM_TOKEN", prompt="API token, from Settings", hide_input=True)],
    url: Annotated[str, typer.Option(envvar="CREWROOM_URL", help="The server's address.")] = "http://127.0.0.1:8420",
    as_json: AsJson = False,
) -> None:
    """Save a server's address and your API token, for the commands that use a server."""
    from crewroom.daemon.state import write_private

    with connect(url, token) as server:
        me = answer_of(server.get("/v1/me"))
    write_private(_saved_login(), json.dumps({"url": url, "token": token}))
    typer.echo(json.dumps(me) if as_json else f"You are {me['name']} in {me['workspace']}.")


@contextmanager
def connect(url: str = "", token: str = "") -> Iterator["httpx2.Client"]:
    import httpx2

    from crewroom.daemon.address import reach, server_url
    from crewroom.daemon.errors import DaemonError

    url, token = (url, token) if token else _credentials()
    if not (token.isascii() and token.isprintable()):
        raise Problem("That is not an API token. Copy it again.")
    try:
        url = server_url(url)
        with httpx2.Client(
            base_url=url, headers={"Authorization": f"Bearer {token.strip()}"}, timeout=60, **reach(url)
        ) as client:
            yield client
    except DaemonError:
        raise Problem("The server's address must look like https://crewroom.example.com.") from None
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise Problem(f"Can't reach {url}: {error}.") from None
    except OSError as error:
        raise Problem(f"{error.filename}: {error.strerror}.") from None


def answer_of(reply: "httpx2.Response") -> Any:
    try:
        if reply.is_success:
            return reply.json() if reply.content else None
        message = reply.json()["error"]["message"]
    except (ValueError, KeyError, TypeError):
        message = f"The server answered HTTP {reply.status_code}, and not as Crewroom does. Check the address."
    raise Problem(message)


def _saved_login() -> Path:
    return user_config_path("crewroom") / "login.json"


def _credentials() -> tuple[str, str]:
    url, token = os.environ.get("CREWROOM_URL", ""), os.environ.get("CREWROOM_TOKEN", "")
    if url and token:
        return url, token
    try:
        saved = json.loads(_saved_login().read_text())
    except (OSError, ValueError):
        raise Problem(f"This command needs a server. {_HOW}") from None
    if url and url.rstrip("/") != saved["url"].rstrip("/"):  # one server's token is never shown to another
        raise Problem(f"There is no token for {url}. {_HOW}")
    return saved["url"], token or saved["token"]
