"""Seed bugs at a checkout's tip, and select with footprints that were recorded some commits before it.

    python old_footprints.py CHECKOUT [--age 30] [--bugs recent=4 body=4 ...] [--caught] [--seed N]

It is `seeded_bugs.py` with one more kind, `recent`: a bug in a definition or file that has changed since the recording.
The old commit is checked out in place, and runs in the same environment. Exits with 1 if a failing test is missed.
"""

import re
import sys
import tempfile
from pathlib import Path

import corpus
import product
import seeded_bugs
import seeded_sites
from seeded_sites import Bug


def with_recent(root: Path, old: str, places: list[list[Bug]]) -> list[list[Bug]]:
    changed: set[tuple[str, int]] = set()
    for path in corpus.git(root, "diff", "--name-only", "-z", old, "HEAD").split("\0")[:-1]:
        hunks = re.findall(r"(?m)^@@ \S+ \+(\d+),?(\d*)", corpus.git(root, "diff", "-U0", old, "HEAD", "--", path))
        changed.update((path, int(start) + it) for start, count in hunks for it in range(int(count or 1)))

    def is_recent(bugs: list[Bug]) -> bool:
        return any((bugs[0].path, line) in changed for line in range(bugs[0].line, bugs[-1].line + 1))

    return [[bug._replace(kind="recent") for bug in bugs] if is_recent(bugs) else bugs for bugs in places]


def main() -> int:
    parser = seeded_bugs.options(__doc__, ("recent", *seeded_sites.KINDS))
    parser.add_argument("--age", type=int, default=30, help="in commits")
    args = parser.parse_args()
    root, suite = args.checkout, seeded_bugs.Suite(args.checkout)
    bugs = seeded_sites.drawn(with_recent(root, f"HEAD~{args.age}", seeded_sites.places(root)), args.seed)
    with tempfile.TemporaryDirectory() as scratch:
        fresh, old = Path(scratch, "fresh"), Path(scratch, "old")
        corpus.git(root, "checkout", "-q", "--detach", f"HEAD~{args.age}")
        try:
            seeded_bugs.Suite(root).record(old)
        finally:
            corpus.git(root, "checkout", "-q", "-")
        suite.record(fresh)
        used = suite.selection(old).get("footprints", {})
        print(f"The old footprints know {used.get('known_tests')} tests, and {used.get('stale_tests')} are stale")
        ours = {"fresh": suite.selector(fresh), "old": suite.selector(old), "graph": suite.selector(None)}
        return seeded_bugs.conclude(seeded_bugs.measure(suite, ours, bugs, args), [*ours])


if __name__ == "__main__":
    try:
        sys.exit(main())
    except product.ProductError as error:
        sys.exit(str(error))
