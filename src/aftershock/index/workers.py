"""Extracts many files on all the cores that we are allowed.

Workers are plain subprocesses: forking is unsafe in a program with threads, and `multiprocessing` would import
the main module of whoever uses the library. Work that a worker fails to return is done here instead.
"""

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import starmap
from mmap import mmap
from queue import SimpleQueue
from threading import Thread
from typing import Final

import msgspec

from aftershock.index.capacity import allowed_processes
from aftershock.index.extraction import Job, extract, receive, send

_BYTES_PER_WORKER: Final = 400_000  # about what one core parses in the time that a worker takes to start
_BYTES_PER_BATCH: Final = 150_000
_MEMORY_PER_WORKER: Final = 100_000_000
_START: Final = "import sys; sys.path[:] = sys.argv[1:]; from aftershock.index.extraction import serve; serve()"

_Batch = dict[str, Job]
_Done = tuple[_Batch, mmap | None]


def extract_all(jobs: Iterable[tuple[str, Job]]) -> Iterator[tuple[str, bytes]]:
    """Each job's key and facts, roughly in order.

    The jobs are all taken at once, and workers start on the first of them meanwhile. They stop when the iterator is
    dropped.
    """
    results = _extract_all(jobs)
    next(results)
    return results


def _extract_all(jobs: Iterable[tuple[str, Job]]) -> Iterator[tuple[str, bytes]]:
    waiting: SimpleQueue[_Batch | None] = SimpleQueue()
    done: SimpleQueue[_Done | None] = SimpleQueue()
    workers: dict[subprocess.Popen[bytes], Thread] = {}
    most = allowed_processes(_MEMORY_PER_WORKER)
    try:
        for batch, size in _batches(jobs):
            waiting.put(batch)
            count = min(most, size // _BYTES_PER_WORKER)
            for worker in _start(count - len(workers)) if count > max(1, len(workers)) else ():
                workers[worker] = Thread(target=_feed, args=(worker, waiting, done), daemon=True)
                workers[worker].start()
        waiting.put(None)
        yield "", b""  # started
        for _ in workers:
            while result := done.get():
                yield from zip(result[0], _facts_in(*result), strict=True)
        while left := waiting.get():
            yield from zip(left, starmap(extract, left.values()), strict=True)
    finally:
        waiting.put(None)
        for worker, feeder in workers.items():
            worker.kill()
            with suppress(OSError, RuntimeError), worker:
                feeder.join()


def _batches(jobs: Iterable[tuple[str, Job]]) -> Iterator[tuple[_Batch, int]]:
    """Each with the bytes of source so far."""
    batch: _Batch = {}
    start = size = 0
    for key, job in jobs:
        batch[key] = job
        size += len(job[1] or b"")
        if size - start >= _BYTES_PER_BATCH:
            yield batch, size
            batch, start = {}, size
    if batch:
        yield batch, size


def _start(count: int) -> list["subprocess.Popen[bytes]"]:
    # Isolated, and without the current folder, which may be the repository under analysis.
    search = [entry for entry in sys.path if entry and entry != os.getcwd()]
    command = [sys.executable, "-I", "-c", _START, *search]
    workers = []
    with suppress(OSError):
        for _ in range(count):
            pipe = subprocess.PIPE
            workers.append(subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL))
    return workers


def _feed(
    worker: "subprocess.Popen[bytes]", waiting: SimpleQueue[_Batch | None], done: SimpleQueue[_Done | None]
) -> None:
    assert worker.stdin and worker.stdout
    try:
        while batch := waiting.get():
            try:
                send(worker.stdin, [*batch.values()])
                done.put((batch, _set_aside(receive(worker.stdout))))
            except (OSError, EOFError, ValueError):
                done.put((batch, None))
                return
        waiting.put(None)  # so that the next to ask also learns that there is no more
    finally:
        done.put(None)


def _set_aside(message: bytes) -> mmap:
    """In pages of its own, since glibc lets no other thread use again the memory that this one has taken."""
    pages = mmap(-1, len(message))
    pages.write(message)
    return pages


def _facts_in(batch: _Batch, answer: mmap | None) -> Iterable[bytes]:
    if answer is not None:
        with answer, suppress(msgspec.DecodeError):
            return msgspec.msgpack.decode(answer, type=list[bytes])
    return starmap(extract, batch.values())
