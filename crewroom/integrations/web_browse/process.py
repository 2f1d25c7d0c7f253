"""Running `extract` as a process of its own, a few at a time."""

import asyncio
import json
import sys
import threading
from contextlib import suppress
from subprocess import DEVNULL, PIPE

from crewroom.integrations.services.pace import holding
from crewroom.integrations.web_browse import extract

AT_ONCE = 2

_extracting = threading.Semaphore(AT_ONCE)


async def extracted(content: bytes, kind: str, charset: str = "", url: str = "") -> dict[str, str]:
    """Its `title`, `text` and `note`, or else a `fault`."""
    about = json.dumps({"kind": kind, "charset": charset, "url": url}).encode()
    async with holding(_extracting):
        command = (sys.executable, "-P", "-m", extract.__name__)
        process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
        try:
            async with asyncio.timeout(extract.SECONDS):
                output, _ = await process.communicate(about + b"\n" + content)
        except TimeoutError:
            return {"fault": f"finding its text took over {extract.SECONDS} s"}
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
    return json.loads(output) if process.returncode == 0 else {"fault": "it is damaged, or too large"}
