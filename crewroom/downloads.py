"""Sending files and exports without holding them in memory."""

import re
from collections.abc import AsyncIterator, Callable, Iterator
from itertools import chain
from tempfile import TemporaryFile
from typing import IO

from asgiref.sync import sync_to_async
from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.middleware.gzip import GZipMiddleware
from django.utils.http import content_disposition_header

from crewroom.deliverables.deliverable import Deliverable
from runs.models import Revision
from runs.models.branches import MAX_PATCH_BYTES
from workspace.errors import TooLarge
from workspace.models import Attachment
from workspace.text import fold_for_search

CHUNK = 2**18


class GZipUnlessDownload(GZipMiddleware):
    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        return response if "Content-Disposition" in response else super().process_response(request, response)


class Download(StreamingHttpResponse):
    """Django would gather a plain iterator whole before sending any of it."""

    def __init__(self, chunks: Iterator[bytes], *, name: str, content_type: str, inline: bool = False) -> None:
        super().__init__(chunks, content_type=content_type)
        self.headers["Content-Disposition"] = _disposition(name, inline=inline)
        self.headers["Content-Security-Policy"] = "sandbox; default-src 'none'"

    async def __aiter__(self) -> AsyncIterator[bytes]:
        chunks = iter(self)
        while (chunk := await sync_to_async(lambda: next(chunks, None))()) is not None:
            yield chunk


def _disposition(name: str, *, inline: bool) -> str:
    """With a plain name first, since curl reads no other."""
    plain = re.sub(r"[^\w .-]", "_", fold_for_search(name), flags=re.ASCII)
    header = content_disposition_header(not inline, name) or ""
    return header.replace("filename*=", f'filename="{plain}"; filename*=', 1) if not name.isascii() else header


def begun(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """So that a store which is down gives an error, and not a reply that breaks off."""
    return chain([next(chunks, b"")], chunks)


def text_download(pieces: Iterator[str], *, name: str, content_type: str) -> Download:
    return Download(_gathered(pieces), name=name, content_type=f"{content_type}; charset=utf-8")


def download_as_written(write: Callable[[IO[bytes]], None], *, name: str, content_type: str) -> Download:
    """For a format that can't be sent until it is whole."""

    def chunks() -> Iterator[bytes]:
        with TemporaryFile() as file:
            write(file)
            file.seek(0)
            while chunk := file.read(CHUNK):
                yield chunk

    return Download(chunks(), name=name, content_type=content_type)


def attachment_download(attachment: Attachment) -> Download:
    shown_as = attachment.image_type
    response = Download(
        attachment.open().chunks,
        name=attachment.name,
        content_type=shown_as or "application/octet-stream",
        inline=bool(shown_as),
    )
    response.headers["Content-Length"] = str(attachment.size)
    return response


def deliverable_download(deliverable: Deliverable) -> Download:
    file = deliverable.file()
    response = Download(iter([file]), name=deliverable.file_name, content_type=deliverable.format.content_type)
    response.headers["Content-Length"] = str(len(file))
    return response


def patch_download(revision: Revision, *, only_this_run: bool) -> Download:
    patch = revision.patch(only_this_run=only_this_run)
    if not patch and (revision.change if only_this_run else revision.total)["files"]:
        raise TooLarge(
            f"This patch is over {MAX_PATCH_BYTES // 2**20} MiB, so it wasn't kept. Push the branch to get it."
        )
    return Download(
        iter([patch]), name=f"{revision.branch.issue.key}-{revision.head[:7]}.patch", content_type="text/x-diff"
    )


def _gathered(pieces: Iterator[str]) -> Iterator[bytes]:
    held = bytearray()
    for piece in pieces:
        held += piece.encode()
        if len(held) >= CHUNK:
            yield bytes(held)
            held.clear()
    yield bytes(held)
