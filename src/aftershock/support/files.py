"""Read a file that a user named; write one whole or not at all, and find out beforehand whether that will work."""

import errno
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from aftershock.model.errors import AftershockError


def read_named(file: Path, what: str, fix: str) -> bytes:
    """The content of a file that a user named. `what` is such as "the policy"."""
    try:
        return file.read_bytes()
    except OSError as error:
        raise AftershockError(f"Cannot read {what} {str(file)!r}: {error.strerror}. {fix}") from error


def write_atomically(
    file: Path, content: bytes | Iterable[bytes], *, durable: bool = True, scratch: Path | None = None
) -> None:
    """Write to a scratch file and rename it, keeping the permissions of the file that it replaces. Raises `OSError`.

    A `durable` file is on the disk before it has its name. A killed process leaves the scratch file behind, so a
    caller that sweeps those up may choose its name.
    """
    file.parent.mkdir(parents=True, exist_ok=True)
    scratch = scratch or _scratch_in(file.parent)
    try:
        with scratch.open("xb") as stream:
            with suppress(FileNotFoundError):
                scratch.chmod(stat.S_IMODE(file.stat().st_mode))
            stream.writelines([content] if isinstance(content, bytes) else content)
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        scratch.replace(file)
    finally:
        with suppress(OSError):
            scratch.unlink()


def save(file: Path, content: bytes, option: str) -> None:
    """Write the output that a user named with `option`, which may also be a pipe or a device."""
    with _explained(file, option):
        if not _is_stream(file):
            try:
                write_atomically(Path(os.path.realpath(file)), content, durable=False)
                return
            except OSError as error:
                # A file in a read-only folder, or one that is mounted by itself, can only be written in place.
                if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS, errno.EBUSY) or not file.exists():
                    raise
        with suppress(BrokenPipeError):  # the reader has seen enough
            file.write_bytes(content)


def ensure_writable(file: Path, option: str) -> None:
    """Leaves nothing behind, since the working tree may be about to be read."""
    with _explained(file, option):
        if not file.exists():
            probe = _scratch_in(next(folder for folder in Path(os.path.realpath(file)).parents if folder.exists()))
            probe.touch(exist_ok=False)
            probe.unlink()
        elif file.is_dir() or not os.access(file, os.W_OK):
            number = errno.EISDIR if file.is_dir() else errno.EACCES
            raise OSError(number, os.strerror(number))


def _is_stream(file: Path) -> bool:
    """`/dev/stdout` may lead to a regular file, but whoever holds it open would not see a new one."""
    is_descriptor = file.parent in (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))
    return file.exists() and (is_descriptor or not file.is_file())


def _scratch_in(folder: Path) -> Path:
    return folder / f".aftershock-{os.urandom(6).hex()}.tmp"


@contextmanager
def _explained(file: Path, option: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AftershockError(f"Cannot write to {str(file)!r}: {error.strerror}. Choose another {option}.") from error
