"""Read blobs from the object store, through one long-lived `git cat-file`."""

import contextlib
import subprocess
import time
from collections.abc import Sequence
from typing import IO, Final

from aftershock.git.command import Git, end
from aftershock.model.errors import AftershockError
from aftershock.support.clock import until

BATCH: Final = 48
"""How many ids may be asked at once: they fit the smallest pipe, so git and we never wait on each other."""

_CHUNK: Final = 1 << 20


class Objects:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, wanted: Sequence[tuple[str, str]], limit: int, *, if_stored: bool = False) -> list[bytes | None]:
        """The content for each path and id, at most `BATCH` of them; None for one of more than `limit` bytes."""
        if not wanted:
            return []
        process = self._process = self._process or self._git.start("cat-file", "--batch", apart=bool(self._git.limit))
        assert process.stdin and process.stdout
        try:
            with contextlib.suppress(BrokenPipeError):  # a dead git shows as a missing answer
                process.stdin.write("".join(f"{blob}\n" for _, blob in wanted).encode())
                process.stdin.flush()
            return [self._in_time(process.stdout, path, limit, if_stored) for path, _ in wanted]
        except BaseException:
            self.close()  # unread answers would be taken for those to the next question
            raise

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            # Forked workers may hold the pipe open, so closing it would not end git.
            with contextlib.suppress(BrokenPipeError), process:
                if self._git.limit:
                    end(process)
                else:
                    process.kill()

    def _in_time(self, stream: IO[bytes], path: str, limit: int, if_stored: bool) -> bytes | None:
        """A partial clone fetches each blob that it lacks apart, so each answer has the time of a fetch."""
        if not self._git.limit:
            return _answer(stream, path, limit, if_stored)
        with self._git.limit.lazy_fetch() as allowed:
            return until(time.monotonic() + allowed, lambda: _answer(stream, path, limit, if_stored))


def _answer(stream: IO[bytes], path: str, limit: int, if_stored: bool) -> bytes | None:
    header = stream.readline().split()
    if if_stored and header[1:] == [b"missing"]:
        return None
    if len(header) != 3:
        raise _missing(path)
    size = int(header[2])
    content = None
    if size <= limit:
        content = stream.read(size)
    else:
        for start in range(0, size, _CHUNK):
            stream.read(min(_CHUNK, size - start))
    if stream.read(1) != b"\n":
        raise _missing(path)
    return content


def _missing(path: str) -> AftershockError:
    return AftershockError(
        f"Git cannot read the stored copy of {path!r}. "
        "In a partial clone run `git fetch --refetch --no-filter`; otherwise check the repository with `git fsck`."
    )
