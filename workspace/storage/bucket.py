"""An S3-compatible bucket. Only `store()` imports this, when one is set."""

import io
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from tempfile import SpooledTemporaryFile
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from uuid import uuid4

from django.conf import settings
from obstore.exceptions import BaseError, PermissionDeniedError, UnauthenticatedError
from obstore.store import S3Store

from workspace.errors import Problem
from workspace.storage.interface import CHUNK, Opened, Readable, StoreDown, checked, chunks_of, missing

if TYPE_CHECKING:
    from obstore.store import S3Credential

log = logging.getLogger(__name__)

PART = 5 * 2**20  # S3's smallest
MOST_PARTS = 10_000
SILENCE = timedelta(seconds=20)


class Bucket:
    is_remote = True

    def __init__(self, url: str, access_key: str, secret_key: str, region: str) -> None:
        endpoint, bucket, prefix = _parts_of(url)
        if not (access_key and secret_key):
            raise Problem("With CREWROOM_S3_URL, set CREWROOM_S3_ACCESS_KEY and CREWROOM_S3_SECRET_KEY too.")
        self.place = f"{endpoint}/{bucket}/{prefix}".rstrip("/")

        def keys() -> "S3Credential":
            return {"access_key_id": access_key, "secret_access_key": secret_key, "token": None, "expires_at": None}

        self._s3 = S3Store(
            bucket,
            prefix=prefix or None,
            # All spelled out, or the library would follow AWS_* variables that were set for something else.
            config={
                "endpoint": endpoint,
                "aws_endpoint_url_s3": endpoint,
                "region": region,
                "virtual_hosted_style_request": False,
                "disable_bulk_delete": True,
            },
            credential_provider=keys,
            # A download lasts as long as its reader takes, so it is silence that is limited.
            client_options={"allow_http": endpoint.startswith("http:"), "read_timeout": SILENCE, "timeout": "1day"},
            retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=5)},
        )

    def put(self, key: str, content: Readable) -> None:
        """It is gathered first, so that a sender who stalls or fails leaves no half upload in the bucket."""
        with SpooledTemporaryFile(CHUNK, dir=str(settings.DATA_DIR)) as file, self._explained():
            for chunk in chunks_of(content):  # one by one, or it would not move to disk until the end
                file.write(chunk)
            part = max(PART, file.tell() // MOST_PARTS + 1)
            file.seek(0)
            self._s3.put(checked(key), file, chunk_size=part, max_concurrency=2)

    def get(self, key: str) -> Opened:
        with self._explained():
            try:
                found = self._s3.get(checked(key))
            except FileNotFoundError as error:
                if "NoSuchBucket" in str(error):
                    raise
                raise missing(key, self.place) from None
            return Opened(found.meta["size"], self._chunks(found.stream(min_chunk_size=CHUNK)))

    def delete(self, key: str) -> None:
        with self._explained():
            self._s3.delete(checked(key))

    def keys(self, under: str = "") -> Iterator[str]:
        with self._explained():
            for page in self._s3.list(under or None):
                yield from (found["path"] for found in page)

    def check(self) -> None:
        key = f"checks/{uuid4().hex}"
        try:
            self.put(key, io.BytesIO(b"Crewroom"))
            list(self.get(key).chunks)
            self.delete(key)
        except StoreDown as down:
            raise StoreDown(f"Can't use {self.place}, which CREWROOM_S3_URL names: {_cause(down.__cause__)}") from None

    def _chunks(self, stream: Iterable[bytes]) -> Iterator[bytes]:
        with self._explained():
            yield from map(bytes, stream)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError) as error:
            log.warning("The store at %s failed: %s", self.place, _cause(error))
            raise StoreDown("The server can't reach its file storage. Try again shortly.") from error


def _parts_of(url: str) -> tuple[str, str, str]:
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        is_plain = parts.hostname and parts.port != 0 and not (parts.query or parts.fragment or "@" in parts.netloc)
        path = re.fullmatch(r"/([\w.-]+)((?:/\w[\w.-]*)*)/?", parts.path, flags=re.ASCII)
        if parts.scheme in ("http", "https") and is_plain and path and re.fullmatch(r"[\w.:\[\]-]+", parts.netloc):
            return f"{parts.scheme}://{parts.netloc}", path[1], path[2].lstrip("/")
    raise Problem(
        "CREWROOM_S3_URL should look like https://s3.example.com/bucket, or …/bucket/prefix, with no key in it. "
        "Unset it to keep files in the data folder."
    )


def _cause(error: BaseException | None) -> str:
    """Never the store's whole reply, which can quote a signed request."""
    code = re.search(r"<Code>(\w+)</Code>", str(error))
    if code and code[1] == "NoSuchBucket":
        return "there is no such bucket. Make it first."
    if isinstance(error, PermissionDeniedError | UnauthenticatedError):
        return f"it refuses the keys or region{f' ({code[1]})' if code else ''}."
    return f"it answers {code[1]}." if code else str(error).partition("\n")[0][:300]
