"""Extracts many files on all the cores that we are allowed.

Workers are plain subprocesses: forking is unsafe in a program with threads, and `multiprocessing` would import
the main module of whoever uses the library. Work that a worker fails to return is done here instead.
"""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Final

import msgspec

from aftershock.index.extraction import Job, extract, receive, send

_BYTES_PER_WORKER: Final = 400_000  # about what one core parses in the time that a worker takes to start
_BYTES_PER_BATCH: Final = 150_000
_MAX_WORKERS: Final = 16
_START: Final = "import sys; sys.path[:] = sys.argv[1:]; from aftershock.index.extraction import serve; serve()"

_Done = tuple[range, list[bytes] | None]


def extract_all(keys: Sequence[str], jobs: Sequence[Job]) -> Iterator[tuple[str, bytes]]:
    """Each job's key and facts, roughly in order. Workers start at once, and stop when the iterator is dropped."""
    results = _extract_all(jobs)
    next(results)
    return ((keys[position], facts) for position, facts in results)


def _extract_all(jobs: Sequence[Job]) -> Iterator[tuple[int, bytes]]:
    size = sum(len(source or b"") for _, source in jobs)
    count = min(allowed_cores(), size // _BYTES_PER_WORKER, _MAX_WORKERS)
    waiting: SimpleQueue[range] = SimpleQueue()
    done: SimpleQueue[_Done | None] = SimpleQueue()
    for batch in _batches(jobs):
        waiting.put(batch)
    workers = _start(count) if count > 1 else []
    feeders = [Thread(target=_feed, args=(worker, jobs, waiting, done), daemon=True) for worker in workers]
    try:
        for feeder in feeders:
            feeder.start()
        yield -1, b""  # started
        for _ in workers:
            while result := done.get():
                batch, facts = result
                yield from zip(batch, facts or (extract(*jobs[position]) for position in batch), strict=True)
        while not waiting.empty():
            yield from ((position, extract(*jobs[position])) for position in waiting.get())
    finally:
        for worker, feeder in zip(workers, feeders, strict=True):
            worker.kill()
            with suppress(OSError, RuntimeError), worker:
                feeder.join()


def allowed_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")):
        with suppress(OSError, ValueError, ZeroDivisionError):  # no such cgroup version, or no limit
            quota, period = map(int, " ".join(Path("/sys/fs/cgroup", name).read_text() for name in files).split())
            if quota > 0:
                return max(1, min(cores, round(quota / period)))
    return cores


def _batches(jobs: Sequence[Job]) -> Iterator[range]:
    start = size = 0
    for position, (_, source) in enumerate(jobs, 1):
        size += len(source or b"")
        if size >= _BYTES_PER_BATCH or position == len(jobs):
            yield range(start, position)
            start, size = position, 0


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
    worker: "subprocess.Popen[bytes]", jobs: Sequence[Job], waiting: SimpleQueue[range], done: SimpleQueue[_Done | None]
) -> None:
    assert worker.stdin and worker.stdout
    try:
        while True:
            batch = waiting.get_nowait()
            send(worker.stdin, jobs[batch.start : batch.stop])
            done.put((batch, msgspec.msgpack.decode(receive(worker.stdout), type=list[bytes])))
    except Empty:
        pass
    except (OSError, EOFError, ValueError):
        done.put((batch, None))
    finally:
        done.put(None)
