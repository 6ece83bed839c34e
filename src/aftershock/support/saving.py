"""Write a file whole or not at all, and find out beforehand whether that will work."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from aftershock.model.errors import AftershockError


def ensure_writable(file: Path, option: str) -> None:
    """Leaves nothing behind, since the working tree may be about to be read."""
    with _explained(file, option):
        if file.is_dir():
            raise _error(errno.EISDIR)
        if file.exists():
            if not os.access(file, os.W_OK):
                raise _error(errno.EACCES)
            return
        folder = next(folder for folder in Path(os.path.realpath(file)).parents if folder.exists())
        probe = _scratch_in(folder)
        probe.touch(exist_ok=False)
        probe.unlink()


def save(file: Path, content: bytes, option: str) -> None:
    with _explained(file, option):
        if _is_stream(file) or not _replaced(Path(os.path.realpath(file)), content):
            with suppress(BrokenPipeError):  # the reader has seen enough
                file.write_bytes(content)


def _is_stream(file: Path) -> bool:
    """`/dev/stdout` may lead to a regular file, but whoever holds it open would not see a new one."""
    is_descriptor = file.parent in (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))
    return file.exists() and (is_descriptor or not file.is_file())


def _replaced(file: Path, content: bytes) -> bool:
    """False for a file that can only be written in place: one in a read-only folder, or mounted by itself."""
    file.parent.mkdir(parents=True, exist_ok=True)
    scratch = _scratch_in(file.parent)
    try:
        with scratch.open("xb") as stream:
            if file.exists():
                scratch.chmod(stat.S_IMODE(file.stat().st_mode))
            stream.write(content)
        scratch.replace(file)
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS, errno.EBUSY) and file.exists():
            return False
        raise
    finally:
        with suppress(OSError):
            scratch.unlink()
    return True


def _scratch_in(folder: Path) -> Path:
    return folder / f".aftershock-{os.urandom(6).hex()}.tmp"


def _error(number: int) -> OSError:
    return OSError(number, os.strerror(number))


@contextmanager
def _explained(file: Path, option: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AftershockError(f"Cannot write to {str(file)!r}: {error.strerror}. Choose another {option}.") from error
