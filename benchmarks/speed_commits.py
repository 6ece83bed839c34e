"""What a warm check costs on the merged commits of real applications."""

import math
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

import corpus
import product
import speed_django
from speed_timing import timed

QUICK = 1.5
"""In floors. A check that is this quick is not compared with a cold one."""
MOST_OF_COLD = 1 / 3
PERCENTILE = 0.95


class History(NamedTuple):
    """The last `length` commits up to `tip` that touch one of `suffixes`."""

    repository: str
    tip: str
    length: int
    suffixes: str


HISTORIES = {
    "datasette": History("simonw/datasette", "481df7ff6d78", 25, "py"),
    "excalidraw": History("excalidraw/excalidraw", "792ea3a06c60", 20, "ts tsx"),
    "ghostfolio": History("ghostfolio/ghostfolio", "c542997d2799", 20, "ts"),
    "gotify": History("gotify/server", "d543a8aad22f", 20, "go ts tsx"),
    "healthchecks": History("healthchecks/healthchecks", "29b5ec251059", 25, "py"),
    "mealie": History("mealie-recipes/mealie", "b5643a939946", 25, "py"),
    "petclinic-rest": History("spring-petclinic/spring-petclinic-rest", "698bd832eac0", 20, "java"),
    "umami": History("umami-software/umami", "c0ea3aefbee7", 20, "ts tsx"),
    "uptime-kuma": History("louislam/uptime-kuma", "6398a9581d1c", 20, "js vue ts"),
}


def commits(work: Path, names: Sequence[str], clones: Path, most: int) -> bool:
    floor = speed_django.floor(corpus.repository(speed_django.SPEC), time.process_time)
    print(f"floor {floor:.2f} s of CPU")
    checks: list[Check] = []
    for name in names:
        checks += (own := [*_checks(HISTORIES[name], _clone(HISTORIES[name], clones, work), most, floor)])
        print(f"{name}: {_summary(own)}")
    print(f"all: {_summary(checks)}")
    return all(it.is_same for it in checks) and _percentile([it.share for it in checks]) <= MOST_OF_COLD


class Check(NamedTuple):
    cpu: float
    share: float = 0
    """Of a cold one's CPU; 0 for one that is quick."""
    is_same: bool = True


def _checks(history: History, repo: Path, most: int, floor: float) -> Iterator[Check]:
    """Each commit against its parent, oldest first, with one cache that starts out with the first parent."""
    paths = [f"*.{suffix}" for suffix in history.suffixes.split()]
    count = f"--max-count={min(most, history.length)}"
    line = corpus.git(repo, "rev-list", "--first-parent", count, history.tip, "--", *paths).split()[::-1]
    timed(repo, "graph", "stats", "--rev", f"{line[0]}^")
    for commit in line:
        command = ("check", "--base", f"{commit}^", "--head", commit, "--format", "json")
        warm = timed(repo, *command)
        if warm.cpu < QUICK * floor:
            yield Check(warm.cpu)
            continue
        cold = timed(repo, *command, "--no-cache")
        yield (check := Check(warm.cpu, warm.cpu / cold.cpu, warm.output == cold.output))
        differs = "" if check.is_same else "; the answers differ"
        print(f"  {commit[:10]}: warm {warm.cpu:.1f} s, cold {cold.cpu:.1f} s = {check.share:.2f}{differs}")


def _clone(history: History, clones: Path, work: Path) -> Path:
    folder = clones.absolute() / history.repository.replace("/", "+")
    if not folder.exists():
        corpus.git(work, "clone", "-q", "--bare", f"https://github.com/{history.repository}", str(folder))
    source = folder / "repo" if (folder / "repo").is_dir() else folder
    corpus.git(work, "clone", "-q", "--shared", "--no-checkout", str(source), folder.name)
    if not corpus.git(work / folder.name, "rev-list", "--ignore-missing", "--max-count=1", history.tip):
        raise product.ProductError(f"{folder} lacks the commit {history.tip}")
    return work / folder.name


def _summary(checks: Sequence[Check]) -> str:
    seconds = [it.cpu for it in checks]
    return (
        f"{len(checks)} commits; warm CPU: median {median(seconds):.1f} s, "
        f"95th percentile {_percentile(seconds):.1f} s, most {max(seconds):.1f} s; "
        f"{sum(it.share > MOST_OF_COLD for it in checks)} past both {QUICK} floors and {MOST_OF_COLD:.2f} of cold"
    )


def _percentile(values: Sequence[float]) -> float:
    return sorted(values)[math.ceil(PERCENTILE * len(values)) - 1]
