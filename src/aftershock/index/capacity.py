"""How many processes the machine, or the container that we are in, has room for."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Final

_CGROUP: Final = Path("/sys/fs/cgroup")


def allowed_processes(memory_each: int) -> int:
    """One for each core, within half of the memory: a container may see many cores and have little else."""
    return max(1, min(_cores(), _memory() // 2 // memory_each))


def _cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limit = _limit("cpu.max") or _limit("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
    return min(cores, round(limit[0] / limit[1])) if len(limit) == 2 else cores


def _memory() -> int:
    installed = sys.maxsize
    with suppress(AttributeError, OSError, ValueError):  # Windows does not tell
        installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([installed, *_limit("memory.max"), *_limit("memory/memory.limit_in_bytes")])


def _limit(*files: str) -> list[int]:
    """The numbers in some files of the control group. Empty if it is of another version, or sets no limit."""
    try:
        numbers = [int(word) for name in files for word in (_CGROUP / name).read_text().split()]
    except (OSError, ValueError):
        return []
    return numbers if all(number > 0 for number in numbers) else []
