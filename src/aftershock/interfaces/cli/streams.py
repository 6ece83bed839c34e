"""Results go to standard output or a file; progress and errors to standard error. All of it is UTF-8."""

import contextlib
import io
import json
import os
import sys
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Final, TextIO

from aftershock.interfaces.cli.inert import InertStream, inert, is_logged
from aftershock.model.errors import AftershockError
from aftershock.render.escape import visible
from aftershock.support.files import save

_ERASE_LINE: Final = "\r\x1b[K"
_LEVELS: Final = {"note": "warning", "warning": "warning", "error": "error"}
_shown = ""
"""The progress line that is on the terminal now."""

watchers: Final[list[Callable[[str, int, int], None]]] = []
"""Told of all progress, on a terminal or not."""

tells_json = False
"""Whether standard error has JSON Lines."""


def guard_the_log() -> None:
    if is_logged() and isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr = InertStream(sys.stderr.detach(), "utf-8", "backslashreplace", line_buffering=True)


def standard_input() -> bytes:
    return sys.stdin.buffer.read() if sys.stdin else b""


def write(text: str, file: Path | None = None, option: str = "--output") -> None:
    clear_progress()
    if file:
        save(file, (_filtered(text) if _is_printed(file) else text).encode(), option)
        return
    try:
        _send(sys.stdout, _filtered(text))
    except BrokenPipeError:
        pass  # the reader has seen enough, and the exit code must still be the verdict
    except OSError as error:
        raise AftershockError(f"Cannot write to standard output: {error.strerror}. Choose another --output.") from error


def tell(message: str) -> None:
    """One line on standard error."""
    if tells_json:
        kind, _, rest = message.partition(": ")
        event("message", {"message": rest if kind in _LEVELS else message}, _LEVELS.get(kind, "info"))
    else:
        _line(f"aftershock: {visible(message)}")


def event(name: str, fields: Mapping[str, object], level: str | None = None) -> None:
    time = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    level = level or ("warning" if name.endswith("_failed") else "info")
    _line(json.dumps({"time": time, "level": level, "event": name, **fields}))


def _line(text: str) -> None:
    clear_progress()
    with contextlib.suppress(OSError):
        _send(sys.stderr, _filtered(f"{text}\n"))


def command(lines: str, *, apart: bool) -> None:
    """Commands of our own for the CI, which reads both streams. `apart` keeps them out of the result."""
    clear_progress()
    with contextlib.suppress(OSError):
        _send(sys.stderr if apart else sys.stdout, lines)


def wants_color() -> bool:
    if os.getenv("NO_COLOR"):
        return False
    return os.getenv("FORCE_COLOR", "") not in ("", "0") or _is_terminal(sys.stdout)


def progress(stage: str, done: int, total: int) -> None:
    for watcher in watchers:
        watcher(stage, done, total)
    # By the percent, so that a large repository does not flood a slow terminal.
    if _is_terminal(sys.stderr) and not tells_json:
        _show(f"{stage} {100 * done // total}% of {total:,}" if total else stage)


def clear_progress() -> None:
    _show("")


def _show(line: str) -> None:
    global _shown
    if line != _shown:
        _shown = line
        with contextlib.suppress(OSError):
            _send(sys.stderr, _ERASE_LINE + line)


def _filtered(text: str) -> str:
    return inert(text, colored=wants_color()) if is_logged() else text


def _is_printed(file: Path) -> bool:
    """As `/dev/stdout` is."""
    with contextlib.suppress(OSError):
        return any(os.path.samestat(file.stat(), os.fstat(descriptor)) for descriptor in (1, 2))
    return False


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.getenv("TERM") != "dumb"


def _send(stream: TextIO | None, text: str) -> None:
    if stream is None:  # closed by the caller
        return
    try:
        rest = memoryview(text.encode())
        while rest:  # under `python -u` the stream is raw, and may take only a part
            rest = rest[stream.buffer.write(rest) or 0 :]
        stream.buffer.flush()
    except OSError:
        # Python flushes again as it exits, and a second failure would replace our exit code.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise
