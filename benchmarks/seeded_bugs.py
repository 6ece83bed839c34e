"""Seed bugs one at a time, take the whole suite as the truth, and count the failing tests that each selector misses.

    python seeded_bugs.py CHECKOUT [--bugs body=6 constant=2 ...] [--caught] [--seed N]

The checkout is edited in place and put back, so it must be clean. Its suite must run with pytest (and pytest-testmon),
Django's runner, Vitest, Go or Maven, as found on PATH. Exits with 1 if aftershock misses a failing test.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import corpus
import product
import seeded_sites
import seeded_suites
from seeded_sites import Bug
from seeded_suites import Name

MOST_DRAWS = 4
"""For each bug that `--caught` asks for."""
Selectors = dict[str, Callable[[], set[Name]]]


class Result(NamedTuple):
    bug: Bug
    failing: set[Name]
    missed: dict[str, list[Name]]
    shares: dict[str, float]


class Suite:
    def __init__(self, root: Path) -> None:
        if corpus.git(root, "status", "--porcelain"):
            sys.exit(f"{root} has changes. Commit them first.")
        self.root, answer = root, product.answer(root, "tests", "--all", "--no-footprints")
        self.runner_name = next((it for it in answer["runners"] if it in seeded_suites.RUNNERS), None)
        if self.runner_name is None:
            sys.exit(f"{root} uses none of {', '.join(seeded_suites.RUNNERS)}.")
        self.runner = seeded_suites.RUNNERS[self.runner_name]
        self.tests = {self.runner.name(it["id"]) for it in answer["tests"]}
        self.broken: set[Name] = set()
        """The tests that fail without any bug."""
        self.patience = 0.0

    def record(self, footprints: Path) -> None:
        words = [*product.COMMAND, "tests", "--all", "--run", "--runner", self.runner_name, "--"]
        start, variables = time.monotonic(), {"AFTERSHOCK_FOOTPRINTS_DIR": str(footprints)}
        _, output = seeded_suites.run(self.root, *words, *self.runner.options.split(), **variables)
        if not any(footprints.glob("*.footprints")):
            sys.exit(f"Nothing was recorded:\n{output[-2000:]}")
        self.broken, self.patience = self.runner.failures(self.root, output), 30 + 3 * (time.monotonic() - start)
        commit = corpus.git(self.root, "rev-parse", "--short=8", "HEAD").strip()
        print(f"{self.root.name} at {commit}: {len(self.tests)} tests, of which {len(self.broken)} fail", flush=True)

    def failing(self) -> set[Name] | None:
        """None if the suite does not build, start or end."""
        words = f"{self.runner.program} {self.runner.options}".split()
        try:
            code, output = seeded_suites.run(self.root, *words, seconds=self.patience)
        except subprocess.TimeoutExpired:
            return None
        names = self.runner.failures(self.root, output)
        groups = {name[:end] for name in names for end in range(len(name))}
        return None if code and not names else names - groups - self.broken

    def selection(self, footprints: Path | None) -> dict[str, Any]:
        os.environ["AFTERSHOCK_FOOTPRINTS_DIR"] = str(footprints or "")
        return product.answer(self.root, "tests", "--base", "HEAD", *["--no-footprints"] * (footprints is None))

    def selector(self, footprints: Path | None) -> Callable[[], set[Name]]:
        return lambda: {self.runner.name(it["id"]) for it in self.selection(footprints)["tests"]}


def covered(names: set[Name], selected: set[Name]) -> set[Name]:
    """A failure of a whole file or class shows in any test of it."""
    groups = {name[:end] for name in selected for end in range(1, len(name))}
    return {it for it in names if it in groups or any(it[: end + 1] in selected for end in range(len(it)))}


def measure(suite: Suite, tools: Selectors, bugs: dict[str, Iterator[Bug]], args: argparse.Namespace) -> list[Result]:
    results: list[Result] = []
    for kind, count in args.bugs:
        trials = filter(None, (trial(suite, tools, bug, args.caught) for bug in bugs.get(kind, ())))
        for result in islice(trials, count * MOST_DRAWS):
            results.append(result)
            if sum(it.bug.kind == kind and bool(it.shares) for it in results) == count:
                break
    return results


def trial(suite: Suite, tools: Selectors, bug: Bug, only_if_caught: bool) -> Result | None:
    with seeded_sites.seeded(suite.root, bug):
        is_sound = seeded_sites.compiles(bug.path, (suite.root / bug.path).read_text(encoding="utf-8"))
        if not is_sound or (failing := suite.failing()) is None:
            print(f"{bug.kind} {bug.path}:{bug.line}: the suite cannot run, so another is drawn", flush=True)
            return None
        selected = {tool: select() for tool, select in tools.items() if failing or not only_if_caught}
    missed = {tool: sorted(failing - covered(failing, names)) for tool, names in selected.items()}
    shares = {tool: len(covered(suite.tests, names)) / len(suite.tests) for tool, names in selected.items()}
    print(f"{bug.kind} {bug.path}:{bug.line}: {bug.text.strip()[:100]}\n    {len(failing)} fail", end="")
    for tool, names in missed.items():
        print(
            f"; {tool} {shares[tool]:.3f}", *[f"MISSES {len(names)}:"] * bool(names), *map(".".join, names[:3]), end=""
        )
    print(flush=True)
    return Result(bug, failing, missed, shares)


def table(results: list[Result]) -> str:
    """For each tool, the failing tests that it missed and the mean share of the suite that it selected."""
    tools = [*dict.fromkeys(tool for it in results for tool in it.shares)]
    rows = [["Kind", "Bugs", "Caught", "Failing tests", *(f"{it}: missed, share" for it in tools)]]
    rows.append(["---"] * len(rows[0]))
    for kind in [*dict.fromkeys(it.bug.kind for it in results), "all"]:
        own = [it for it in results if kind in (it.bug.kind, "all")]
        rows.append([kind, len(own), sum(bool(it.failing) for it in own), sum(len(it.failing) for it in own)])
        for tool in tools:
            missed = sum(len(it.missed.get(tool, ())) for it in own)
            shares = [it.shares[tool] for it in own if it.shares]
            rows[-1].append(f"{missed}, {statistics.mean(shares):.3f}" if shares else "")
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def conclude(results: list[Result], ours: list[str]) -> int:
    if not results:
        sys.exit("No bug of those kinds could be seeded.")
    print(f"\n{table(results)}")
    return int(any(it.missed.get(tool) for it in results for tool in ours))


def options(description: str, kinds: tuple[str, ...]) -> argparse.ArgumentParser:
    def quota(word: str) -> tuple[str, int]:
        kind, count = word.split("=")
        return kinds[kinds.index(kind)], int(count)

    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkout", type=lambda it: Path(it).resolve())
    usual = [(kind, 6 if kind == "body" else 2) for kind in kinds]
    parser.add_argument("--bugs", type=quota, nargs="+", default=usual, metavar="KIND=N", help=", ".join(kinds))
    parser.add_argument("--caught", action="store_true", help="count and select for only the bugs that a test catches")
    parser.add_argument("--seed", type=int, default=0)
    return parser


def main() -> int:
    args = options(__doc__, seeded_sites.KINDS).parse_args()
    suite = Suite(args.checkout)
    bugs = seeded_sites.drawn(seeded_sites.places(suite.root), args.seed)
    with tempfile.TemporaryDirectory() as scratch:
        suite.record(footprints := Path(scratch, "footprints"))
        ours = {"footprints": suite.selector(footprints), "graph": suite.selector(None)}
        peers = {}
        if suite.runner_name in seeded_suites.PEERS:
            peer, start = seeded_suites.PEERS[suite.runner_name]
            peers[peer] = start(suite.root, Path(scratch))
        return conclude(measure(suite, ours | peers, bugs, args), [*ours])


if __name__ == "__main__":
    try:
        sys.exit(main())
    except product.ProductError as error:
        sys.exit(str(error))
