"""The figures of a resident workspace: its answers on Django, and its memory over a long day's work."""

import logging
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from statistics import median

import corpus
import speed_django

import aftershock

SPEC = "pypi:flask==3.1.2"
EDITS = 1000
EDITS_PER_BRANCH = 5
MOST_GROWTH = 1.1


def ratios(work: Path, check_limit: float, impact_limit: float) -> bool:
    repo = corpus.scratch(speed_django.SPEC, work)
    before = speed_django.floor(repo)
    checks, impacts = [], []
    with aftershock.Resident():
        for path, header, statement in speed_django.EDITS:
            speed_django.edit(repo / path, header, statement)
            name = f"{path}::{header.removeprefix('def ').partition('(')[0]}"
            checks.append(_seconds(partial(aftershock.check, repo=repo, base="HEAD")))
            impacts.append(_seconds(partial(aftershock.impact, name, repo=repo)))
            corpus.git(repo, "checkout", "-q", "--", path)
    parse = min(before, speed_django.floor(repo))
    check, impact = median(checks[1:]) / parse, median(impacts[1:]) / parse
    print(f"floor {parse:.1f} s; check after an edit {check:.2f}x; impact {impact:.2f}x")
    return check <= check_limit and impact <= impact_limit


def endurance(work: Path) -> bool:
    """Each edit adds a function and takes the last one away, and each branch starts from some earlier one."""
    logging.getLogger("aftershock").setLevel(logging.ERROR)
    repo, random = corpus.scratch(SPEC, work), Random(0)
    sources = {file: file.read_text(encoding="utf-8") for file in sorted(repo.glob("src/**/*.py"))}
    branches, sizes = ["main"], []
    with aftershock.Resident():
        for number in range(EDITS):
            if not number % EDITS_PER_BRANCH:
                corpus.commit_all(repo)
                corpus.git(repo, "switch", "-q", "-c", f"b{number}", random.choice(branches))
                branches.append(f"b{number}")
            file = random.choice([*sources])
            file.write_text(f"{sources[file]}\n\ndef added{number}(it):\n    return it.get({number})\n", "utf-8")
            report = aftershock.check(repo=repo, base="HEAD")
            assert any(it.id.endswith(f"::added{number}") for it in report.changed)
            sizes.append(_megabytes())
    peaks = [max(sizes[start : start + EDITS // 5]) for start in range(0, EDITS, EDITS // 5)]
    print(f"the peak in each fifth of {EDITS:,} edits: {', '.join(f'{it:.0f}' for it in peaks)} MB")
    return peaks[-1] <= MOST_GROWTH * peaks[1]


def _seconds(ask: Callable[[], object]) -> float:
    start = time.perf_counter()
    ask()
    return time.perf_counter() - start


def _megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20
