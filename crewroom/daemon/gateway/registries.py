"""The package registries that this computer uses, as its own package managers name them. So a mirror is found too."""

import asyncio
import os
import re
import shutil
from contextlib import suppress
from urllib.parse import urlsplit

import httpx2

from crewroom.daemon.gateway.hosts import Origin
from crewroom.daemon.gateway.upstream import Upstream
from crewroom.daemon.gateway.wire import Request

ANSWER_SECONDS = 20
_URL = r"(https?://[^\s,|<>\"')]+)"
PYTHON = ("PIP_INDEX_URL", "UV_DEFAULT_INDEX")
# A command, where its output has the addresses, and the variables that tell a sandbox of the first.
QUESTIONS = [
    ("npm config get registry", _URL, ("npm_config_registry", "YARN_NPM_REGISTRY_SERVER")),
    ("uv pip install --help", rf"by default: <{_URL}", ()),
    ("pip3 install --help", rf"--index-url.*?\(default {_URL}", PYTHON),
    ("go env GOPROXY", _URL, ("GOPROXY",)),
    ("go env GOSUMDB", r"^([\w.-]+\.\w+)", ()),
    ("gem sources", _URL, ()),
]


class Registries:
    def __init__(self, named: list[str], upstream: Upstream, *, ask_managers: bool) -> None:
        self.origins, self._upstream = Origin.each(named), upstream
        self._questions = QUESTIONS if ask_managers else []
        self._variables: dict[str, str] = {}
        self._python_indexes: dict[str, str] = {}  # by address
        self._looking: asyncio.Future[list[None]] | None = None
        self._file_hosts: dict[str, asyncio.Task[None]] = {}

    async def variables(self) -> dict[str, str]:
        self._looking = self._looking or asyncio.gather(*(self._ask(*question) for question in self._questions))
        await asyncio.shield(self._looking)
        return self._variables

    async def note_use_of(self, origin: Origin) -> None:
        """A Python index may keep its files on another host, which any project's page there shows."""
        if index := self._python_indexes.get(origin.address):
            if index not in self._file_hosts:
                self._file_hosts[index] = asyncio.create_task(self._find_file_hosts(origin, index))
            await asyncio.shield(self._file_hosts[index])

    async def _find_file_hosts(self, origin: Origin, index: str) -> None:
        request = Request("GET", f"{urlsplit(index).path.rstrip('/')}/pip/", [("accept", "text/html")], b"")
        try:
            async with self._upstream.send(origin, request) as reply:
                page = (await reply.aread()).decode(errors="replace") if reply.is_success else ""
        except httpx2.HTTPError:
            del self._file_hosts[index]
        else:
            self.origins |= Origin.each(re.findall(r'href="(https://[^"#]+\.whl)', page))

    async def _ask(self, command: str, pattern: str, variables: tuple[str, ...]) -> None:
        found = re.findall(pattern, await _output_of(*command.split()))
        urls = [re.sub(r"//[^/@]*@", "//", url) if "://" in url else f"https://{url}" for url in found]
        self.origins |= Origin.each(urls)
        if urls and "install" in command:
            self._python_indexes |= dict.fromkeys(Origin.each(urls[:1]), urls[0])
        self._variables |= dict.fromkeys(variables if urls else (), urls[0] if urls else "")


async def _output_of(program: str, *arguments: str) -> str:
    if not shutil.which(program):
        return ""
    environment = os.environ | {"COLUMNS": "2000", "npm_config_update_notifier": "false", "GOTOOLCHAIN": "local"}
    silent, piped = asyncio.subprocess.DEVNULL, asyncio.subprocess.PIPE
    with suppress(OSError):
        process = await asyncio.create_subprocess_exec(
            program, *arguments, env=environment, cwd="/", stdin=silent, stdout=piped, stderr=silent
        )
        try:
            return (await asyncio.wait_for(process.communicate(), ANSWER_SECONDS))[0].decode(errors="replace")
        except TimeoutError:
            process.kill()
    return ""
