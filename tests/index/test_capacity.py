"""Work is shared among as many processes as there are cores, and memory for."""

import os

import pytest

from aftershock.index import capacity

GB = 1 << 30


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 64),
        ({"cpu.max": "max 100000\n", "memory.max": "max\n"}, 64),
        ({"cpu.max": "300000 100000\n"}, 3),
        ({"cpu.max": "10000 100000\n"}, 1),
        ({"memory.max": f"{10 * GB}\n"}, 5),
        ({"memory.max": f"{GB}\n"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 64),
        ({"cpu/cpu.cfs_quota_us": "400000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 4),
        ({"memory/memory.limit_in_bytes": f"{4 * GB}\n"}, 2),
        ({"memory/memory.limit_in_bytes": "9223372036854771712\n"}, 64),
        ({"cpu.max": "100000 0", "memory.max": ""}, 64),
    ],
)
def test_a_container_limits_the_processes_of_a_large_machine(tmp_path, monkeypatch, files, expected):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(capacity, "_CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 256, "SC_PAGE_SIZE": GB}.get, raising=False)
    assert capacity.allowed_processes(GB) == expected
