"""Where the bytes of artifacts go if AFTERSHOCK_ARTIFACT_URL is set: a folder, or an S3-compatible bucket."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote

from aftershock.model.answers.memory import MemoryUnavailable
from aftershock.review.stores.settings import scheme_of
from aftershock.support.environment import setting
from aftershock.support.extras import extra
from aftershock.support.files import write_atomically


class Bucket(Protocol):
    """One repository's part. Any failure is a `MemoryUnavailable`."""

    def put(self, name: str, content: bytes) -> None:
        """Whole or not at all."""

    def get(self, name: str) -> bytes | None: ...

    def delete(self, name: str) -> None:
        """It need not be there."""


def configured(repository: str) -> Bucket | None:
    if not (url := setting("AFTERSHOCK_ARTIFACT_URL")):
        return None
    # Readable, safe as a folder's name, and another for each repository.
    own = f"{re.sub('[^a-z0-9]+', '-', repository.lower())[:60]}-{sha256(repository.encode()).hexdigest()[:16]}"
    scheme = scheme_of(url)
    if scheme == "s3":
        with extra("s3", "An s3:// bucket", MemoryUnavailable):
            from aftershock.review.stores.s3 import S3Bucket
        return S3Bucket(url, own)
    if scheme not in ("", "file"):
        raise MemoryUnavailable(
            f"Artifacts cannot go to {scheme}://. Set AFTERSHOCK_ARTIFACT_URL to a folder, or to s3://BUCKET/PREFIX "
            "with the service's address in AWS_ENDPOINT_URL."
        )
    path = unquote(url[len("file:") :].removeprefix("//")) if scheme else url
    return Folder(Path(os.path.expanduser(path)).absolute() / own)


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path

    def put(self, name: str, content: bytes) -> None:
        with self._translated():
            write_atomically(self._path / name, content)

    def get(self, name: str) -> bytes | None:
        with self._translated(), suppress(FileNotFoundError):
            return (self._path / name).read_bytes()
        return None

    def delete(self, name: str) -> None:
        with self._translated():
            (self._path / name).unlink(missing_ok=True)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise MemoryUnavailable(
                f"The artifacts in {str(self._path.parent)!r} cannot be used: {error.strerror}. "
                "Check permissions and free space, or set AFTERSHOCK_ARTIFACT_URL."
            ) from error
