"""Shares work with copies of this process, which start with all that it has in memory.

Only on Linux and only without threads, where forking is safe. Elsewhere, and for whatever a copy fails to return,
the work is done here.
"""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import IO, Final, NoReturn

import msgspec

from aftershock.index.capacity import allowed_processes
from aftershock.index.extraction import receive, send

_LOTS: Final = 256  # each is one byte in a pipe, from which every process takes its next

_decode: Final = msgspec.msgpack.Decoder(tuple[str, bytes]).decode

Work = Callable[[str], bytes]


def spread(work: Work, paths: Sequence[str], processes: int) -> dict[str, bytes]:
    done: dict[str, bytes] = {}
    if sys.platform == "linux" and threading.active_count() == 1:
        import resource

        # A copy shares our pages until it writes to them, which on Django is a third to two thirds of them.
        each = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 // 2
        if copies := min(processes, allowed_processes(each)) - 1:
            done = _share(work, paths, copies)
    return {path: done.get(path) or work(path) for path in paths}


def _share(work: Work, paths: Sequence[str], copies: int) -> dict[str, bytes]:
    lots, filling = os.pipe()
    os.write(filling, bytes(range(_LOTS)))
    os.close(filling)
    children: list[tuple[int, IO[bytes]]] = []
    try:
        with suppress(OSError):  # no memory or no process to spare
            for _ in range(copies):
                children.append(_start(work, paths, lots))
        done = dict(_take(work, paths, lots))
        for _, stream in children:
            with suppress(EOFError):
                while True:
                    path, result = _decode(receive(stream))
                    done[path] = result
        return done
    finally:
        os.close(lots)
        for child, stream in children:
            stream.close()
            with suppress(OSError):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def _start(work: Work, paths: Sequence[str], lots: int) -> tuple[int, IO[bytes]]:
    reading, writing = os.pipe()
    stream = os.fdopen(reading, "rb")
    with os.fdopen(writing, "wb") as results:
        if not (child := os.fork()):
            _serve(work, paths, lots, stream, results)
    return child, stream


def _serve(work: Work, paths: Sequence[str], lots: int, unused: IO[bytes], results: IO[bytes]) -> NoReturn:
    try:
        unused.close()  # or writing would block for ever once the parent is gone
        for result in [*_take(work, paths, lots)]:  # nobody reads the pipe until the work is done
            send(results, result)
        results.close()
    finally:
        os._exit(0)  # never back into the parent's code, nor through its exit handlers


def _take(work: Work, paths: Sequence[str], lots: int) -> Iterator[tuple[str, bytes]]:
    while taken := os.read(lots, 1):
        # Neighbours ask the same questions, so a lot is a run of them.
        for path in paths[taken[0] * len(paths) // _LOTS : (taken[0] + 1) * len(paths) // _LOTS]:
            yield path, work(path)
