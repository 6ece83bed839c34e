"""What a large memory adds to `aftershock context`: python memory.py [--reviews N] [--findings N] [--runs N]

The store is generated, with the skew of real projects: the file of rank k draws 1/k of the findings, and likewise the
authors. The change edits the 20 files that have the most, and its author has the most reviews. Exits with 1 if memory
adds 0.2 s or more.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from itertools import accumulate
from pathlib import Path

from speed_timing import Run, timed

from aftershock.model.answers.memory import SEVERITIES
from aftershock.review.memory import export, records
from aftershock.review.stores.interface import Contents, Edge, Observation

FILES, AUTHORS, RULES, EDITED, FILES_A_REVIEW = 1000, 50, 40, 20, 5
TARGET = 0.2


def path(rank: int) -> str:
    return f"app/part{rank}.py"


def make_repository(repo: Path) -> None:
    (repo / "app").mkdir(parents=True)
    for rank in range(FILES):
        (repo / path(rank)).write_text("def work():\n    return 1\n")
    identity = "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"
    for command in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "start"]):
        subprocess.run(["git", *command], cwd=repo, check=True)
    for rank in range(EDITED):
        (repo / path(rank)).write_text("def work():\n    return 2\n")


def history(reviews: int, findings: int) -> Contents:
    """Half of the findings are open, and each was also reported by the two reviews before it in its file."""
    chance = random.Random(1)
    skew = list(accumulate(1 / rank for rank in range(1, FILES + 1)))
    files = [records.file_node(path(rank)) for rank in range(FILES)]
    authors = [records.author_node(f"author{rank}") for rank in range(AUTHORS)]
    nodes = [*files, *authors, *(records.rule_node("lint", f"R{number}") for number in range(RULES))]
    edges, observations = [], []
    earlier: list[list[int]] = [[] for _ in files]
    review_ids = {}
    for pr in range(1, reviews + 1):
        nodes.append(review := records.new("REVIEW", str(pr), records.ReviewRecord(verdict="PASS")))
        review_ids[pr] = review.id
        edges.append(Edge(chance.choices(authors, cum_weights=skew[:AUTHORS])[0].id, "AUTHORED", review.id, pr))
        touched = sorted(set(chance.choices(range(FILES), cum_weights=skew, k=FILES_A_REVIEW)))
        for rank in touched:
            earlier[rank].append(pr)
            edges.append(Edge(review.id, "TOUCHED", files[rank].id, 1))
            observations.append(Observation(files[rank].id, "review", "history", f"PR #{pr}: PASS", pr))
        for number in range(findings * (pr - 1) // reviews, findings * pr // reviews):
            rank = chance.choice(touched)
            record = records.FindingRecord(
                "lint",
                f"R{chance.randrange(RULES)}",
                f"Generated problem {number}",
                chance.choice(SEVERITIES),
                chance.choice(("open", "fixed")),
                paths=(path(rank),),
                line=2,
                definition="work",
                code=records.digest(number),
                reviews=tuple(earlier[rank][-3:]),
                brought_by=(pr,),
            )
            nodes.append(finding := records.new("FINDING", f"{path(rank)}:{number}", record))
            edges += records.finding_edges(finding.id, record)
            edges += [Edge(review_ids[other], "PRODUCED", finding.id, int(other == pr)) for other in record.reviews]
    return Contents(nodes, edges, observations)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reviews", type=int, default=10_000)
    parser.add_argument("--findings", type=int, default=200_000)
    parser.add_argument("--runs", type=int, default=11)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        repo, exported = Path(scratch, "repo"), Path(scratch, "memory.jsonl")

        def run(store: str, *arguments: str) -> Run:
            os.environ["AFTERSHOCK_DATA_DIR"] = str(Path(scratch, store))
            return timed(repo, *arguments)

        make_repository(repo)
        exported.write_bytes(export.dumped(history(options.reviews, options.findings)))
        imported = run("full", "memory", "import", str(exported))
        size = Path(scratch, "full/memory.db").stat().st_size / 1e6
        print(f"import   {imported.seconds:.1f} s, {imported.cpu:.1f} s of CPU; the store is {size:.0f} MB")

        question = "context", "--base", "HEAD", "--author", "author0"
        if b"Generated problem" not in run("full", *question, "--max-chars", "100000").output:
            sys.exit("The context says nothing from memory, so there is nothing to measure.")
        pairs = [(run("none", *question), run("full", *question)) for _ in range(options.runs)]
        added = statistics.median(full.seconds - none.seconds for none, full in pairs)
        added_cpu = statistics.median(full.cpu - none.cpu for none, full in pairs)
        without = statistics.median(none.seconds for none, _ in pairs)
        print(f"context  {without:.2f} s without memory, which adds {added:.3f} s, {added_cpu:.3f} s of CPU")

        entries = [{"title": "New", "severity": "low", "path": path(rank), "line": 2} for rank in range(EDITED)]
        (listed := Path(scratch, "findings.json")).write_text(json.dumps(entries))
        push = "--base", "HEAD", "--pr", str(options.reviews + 1), "--author", "author0", "--findings", str(listed)
        recorded = run("full", "memory", "record", *push)
        print(f"record   {recorded.seconds:.1f} s, {recorded.cpu:.1f} s of CPU")
    return int(added >= TARGET)


if __name__ == "__main__":
    sys.exit(main())
