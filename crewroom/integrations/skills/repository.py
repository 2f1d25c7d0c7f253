"""The skills in a public git repository, or in one of its folders. Imported on first use."""

import asyncio
import re
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote

import httpx2

from agents.skill_md import SKILL_MD
from crewroom.integrations.skills.folders import MAX_BYTES, Found, folders_in, skills_in, stem_of
from crewroom.integrations.skills.git_objects import Objects
from crewroom.integrations.skills.git_remote import HEADERS, Remote
from crewroom.integrations.skills.sources import GitSource
from crewroom.outbound import guarded_client
from workspace.errors import Invalid, TooLarge

SECONDS = 60
# GitHub's and GitLab's pages of a folder or file. Gitea's and Forgejo's say what kind of name follows.
_PAGE = re.compile(r"(https://[^/]+/[^/]+/.+?)/(?:-/)?(?:tree|blob|src/(?:branch|tag|commit))/(.+)")


def read_repository(source: GitSource) -> Found:
    try:
        with TemporaryDirectory() as scratch:
            return asyncio.run(_fetch(source, Objects(Path(scratch), time.monotonic() + SECONDS)))
    except (TimeoutError, httpx2.TimeoutException):
        raise Invalid.at("url", f"The repository couldn't be read in {SECONDS} s. Upload a zip instead.") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError, OverflowError) as error:
        raise Invalid.at("url", f"The repository can't be fetched: {str(error).rstrip('.') or 'no answer'}.") from None
    except (Invalid, TooLarge) as problem:
        raise type(problem)(problem.message, {"url": problem.message}) from None


async def _fetch(source: GitSource, objects: Objects) -> Found:
    page = _PAGE.fullmatch(source.url)
    url = page[1] if page else source.url
    async with asyncio.timeout(SECONDS), guarded_client(HEADERS, SECONDS, MAX_BYTES) as client:
        remote = Remote(client, url)
        await remote.connect()
        commit, folder = await _locate(remote, unquote(page[2]) if page else source.ref)
        if source.ref and (page or folder):
            commit = (await _locate(remote, source.ref, exactly=True))[0]
        parts = [part for part in f"{folder}/{source.folder}".replace("\\", "/").split("/") if part not in ("", ".")]
        if ".." in parts or not "".join(parts).isprintable():
            raise Invalid("Give a folder inside the repository, such as skills/code-review.")
        objects.add(await remote.snapshot(commit))
        folders = folders_in(objects.entries(commit, "/".join(parts[:-1] if parts[-1:] == [SKILL_MD] else parts)))
        wanted = {str(entry.key) for files in folders.values() for entry in files.values() if not entry.is_link}
        if wanted and remote.can_leave_files_out:
            objects.add(await remote.pack(sorted(wanted)))
    return skills_in(folders, objects.read, stem_of(url))


async def _locate(remote: Remote, place: str, *, exactly: bool = False) -> tuple[str, str]:
    """The commit, and the folder that follows its name. A branch's name can hold slashes too."""
    parts = (place or "HEAD").split("/")
    if re.fullmatch("[0-9a-f]{40}", parts[0]):
        return parts[0], "/".join(parts[1:])
    kinds = ("", "refs/heads/", "refs/tags/")
    commits = await remote.commits(*(kind + parts[0] for kind in kinds)) if parts[0].isprintable() else {}
    for end in [len(parts)] if exactly else range(len(parts), 0, -1):
        for kind in kinds:
            if commit := commits.get(kind + "/".join(parts[:end])):
                return commit, "/".join(parts[end:])
    raise Invalid(f"The repository has no branch or tag {place!a}." if place else "The repository is empty.")
