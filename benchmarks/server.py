"""Two servers on one PostgreSQL, through crashes: python server.py [--clients N] [--reviews N] [--repositories N]

Each client is a process that records reviews without a pause, by the code that `memory record` runs once it has
analysed a change. The changes are analysed beforehand, so the time is the store's. After a third of the reviews one
server is killed, and after two thirds the database is crashed and started again. A client whose server fails turns to
the other, with the same review. Exits with 1 unless each review that was acknowledged is in the database exactly once.
"""

import argparse
import dataclasses
import multiprocessing
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from aftershock import gate, git
from aftershock.api.examination import examine
from aftershock.api.workspace import opened
from aftershock.gate.reach.tested import tested_definitions
from aftershock.model.answers.memory import MemoryUnavailable
from aftershock.review import stores
from aftershock.review.memory import records, reviews, scans
from aftershock.review.memory.push import push_of
from aftershock.review.memory.sightings import Review
from aftershock.review.stores.counted import Counted

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from servers.api import TOKEN, Server
from servers.postgres import Postgres

FILES, FUNCTIONS, AUTHORS, REVIEWS_A_CHANGE = 200, 5, 50, 10
MOST_FAILURES = 20


class Outcome(NamedTuple):
    pr: int
    seconds: float
    round_trips: int
    failures: list[str]
    cpu: float


class HeldTree:
    """A tree's files in memory, since the clients cannot share one git process."""

    def __init__(self, tree):
        self.files, self._contents = tree.files, dict(tree.read_many(sorted(tree.files), 2**20))

    def read_many(self, paths, _largest):
        return [(path, self._contents.get(path)) for path in paths]


class HeldBranches(frozenset):
    """The heads of the other changes, none of which is merged."""

    def newest(self, limit):
        return sorted(self)[:limit]


def source(number: int, edits: dict[int, int]) -> str:
    header = f"from app import part{number // 2}\n" if number else "import os\n"
    return header + "".join(f"def work{it}():\n    return {edits.get(it, 0)}\n" for it in range(FUNCTIONS))


def analysed_changes(folder: Path, count: int) -> list[Review]:
    """Each edits up to three files, that of rank k with the weight 1/k, and one in five adds a file too."""

    def git(*arguments):
        identity = "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"
        subprocess.run(["git", *identity, *arguments], cwd=folder, check=True)

    def commit(files):
        for path, text in files.items():
            (folder / path).write_text(text)
        git("add", "-A")
        git("commit", "-qm", "step")

    (folder / "app").mkdir(parents=True)
    git("init", "-q", "-b", "main")
    commit({f"app/part{number}.py": source(number, {}) for number in range(FILES)})
    chance, changes = random.Random(1), []
    for change in range(1, count + 1):
        numbers = chance.choices(range(FILES), [1 / rank for rank in range(1, FILES + 1)], k=3)
        edited = {number: chance.randrange(FUNCTIONS) for number in [*numbers, *[FILES + change] * (change % 5 == 0)]}
        git("checkout", "-q", "--detach", "main")
        commit({f"app/part{number}.py": source(number, {it: change}) for number, it in edited.items()})
        said = [
            {"title": f"Magic {change}", "severity": "low", "path": f"app/part{number}.py", "line": 3 + 2 * it}
            for number, it in edited.items()
        ]
        changes.append(analysed(folder, said))
    heads = {it.push.head_commit for it in changes}
    for it in changes:
        it.push.elsewhere = HeldBranches(heads - {it.push.head_commit})
    return changes


def analysed(folder: Path, said: list[dict]) -> Review:
    """As `record_review` does it."""
    with opened(folder, None, True, None) as workspace:
        ends = git.compare(workspace.repo, base="main", head="HEAD", staged=False, patch=None)
        inputs = examine(workspace, ends)
        push, report = push_of(workspace.repo, ends, inputs, 1, None, set()), gate.review(inputs)
        found = scans.parse(said, "The findings", scans.Paths(ends.head.files.keys(), workspace.repo.relative))
        base, head = (HeldTree(tree) for tree in (ends.base, ends.head))
    push = dataclasses.replace(push, base_tree=base, head_tree=head)
    return Review(push, report, found, tested_definitions(push.graph))


def evidence_of(pr: int, changes: list[Review]) -> Review:
    change = changes[pr % len(changes)]
    return dataclasses.replace(change, push=dataclasses.replace(change.push, pr=pr, author=f"author{pr % AUTHORS}"))


def repository_of(pr: int, repositories: int) -> str:
    return f"acme/shop{random.Random(pr).randrange(repositories)}"


def client(urls, changes, options, taken, outcomes) -> None:
    """It tells of a review only when that has been acknowledged."""
    while True:
        with taken.get_lock():
            taken.value = pr = taken.value + 1
        if pr > options.reviews:
            return
        evidence, start, trips, failures = evidence_of(pr, changes), time.perf_counter(), 0, []
        cpu = time.process_time()
        while True:
            with closing(stores.connect(urls[0], write=True)) as connection:
                store = Counted(connection.graph(repository_of(pr, options.repositories)), counts := Counter())
                try:
                    reviews.record(store, evidence)
                    break
                except MemoryUnavailable as error:
                    failures.append(str(error))
                    if len(failures) == MOST_FAILURES:
                        raise
                    urls = urls[::-1]
                finally:
                    trips += counts["round_trips"]
        outcomes.put(Outcome(pr, time.perf_counter() - start, trips, failures, time.process_time() - cpu))


def cpu_seconds(pid: int) -> float:
    """Of a process and its children, living or not. 0 without Linux's /proc."""
    try:
        ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") + sum(cpu_seconds(int(it)) for it in children)


def run(database: Postgres, servers: list[Server], changes: list[Review], options) -> tuple[list[Outcome], float, dict]:
    """Also the seconds that it took, and the CPU seconds of each part."""
    cpu = {"servers": -sum(cpu_seconds(it.process.pid) for it in servers), "database": -cpu_seconds(database.pid)}
    forking = multiprocessing.get_context("fork")
    taken, told, urls = forking.Value("i", 0), forking.Queue(), [server.url for server in servers]
    stores.connect(urls[0], write=True).close()  # so that no client's first review pays for importing its HTTP library
    clients = [
        forking.Process(target=client, args=(urls[:: (-1) ** number], changes, options, taken, told), daemon=True)
        for number in range(options.clients)
    ]
    start, outcomes = time.perf_counter(), []
    for process in clients:
        process.start()
    while len(outcomes) < options.reviews:
        outcomes.append(told.get(timeout=300))
        if len(outcomes) == options.reviews // 3:
            cpu["servers"] += cpu_seconds(servers[0].process.pid)
            servers[0].kill()
        if len(outcomes) == options.reviews * 2 // 3:
            cpu["database"] += cpu_seconds(database.pid)
            database.restart(crash=True)
    cpu["servers"] += cpu_seconds(servers[1].process.pid)
    cpu["database"] += cpu_seconds(database.pid)
    return outcomes, time.perf_counter() - start, {"clients": sum(it.cpu for it in outcomes), **cpu}


def faults(url: str, name: str, acknowledged: list[int], changes: list[Review]) -> list[str]:
    """Read from the database itself. A review must have each of its parts, and none twice."""
    with closing(stores.connect(url, write=False)) as connection:
        stored = connection.graph(name).contents()
    nodes = {node.id: node for node in stored.nodes}
    findings = {id: records.read(it, records.FindingRecord) for id, it in nodes.items() if it.type == "FINDING"}
    linked = defaultdict(list)
    for edge in stored.edges:
        linked[edge.relation, edge.target if edge.relation == "AUTHORED" else edge.source].append(edge.target)
    lines = Counter(int(re.match(r"PR #(\d+)", it.content)[1]) for it in stored.observations)
    same = Counter((it.path, it.scanner, it.rule, it.definition, it.title) for it in findings.values())
    found = [f"{name}: the finding {key} is there {times} times" for key, times in same.items() if times > 1]
    for pr in acknowledged:
        evidence, id = evidence_of(pr, changes), records.new("REVIEW", str(pr), records.ReviewRecord()).id
        if id not in nodes:
            found.append(f"{name}: review {pr} is missing")
            continue
        produced = [finding for finding in linked["PRODUCED", id] if findings[finding].reviews.count(pr) == 1]
        touched = len(evidence.push.summary.touched)
        parts = {
            "writes": (nodes[id].revision, 1),
            "pushes": (records.read(nodes[id], records.ReviewRecord).pushes, (evidence.opinion.digest,)),
            "authors": (len(linked["AUTHORED", id]), 1),
            "files": (len(linked["TOUCHED", id]), touched),
            "lines of history": (lines[pr], touched),
            "findings": (len(produced), sum(it.reviewed for it in evidence.opinion.sightings)),
        }
        found += [f"{name}: review {pr} has {it} {part}, not {due}" for part, (it, due) in parts.items() if it != due]
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--reviews", type=int, default=2000)
    parser.add_argument("--repositories", type=int, default=1)
    options = parser.parse_args()
    os.environ["AFTERSHOCK_STORE_TOKEN"] = TOKEN
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        changes = analysed_changes(folder, max(1, options.reviews // REVIEWS_A_CHANGE))
        database = stack.enter_context(Postgres(durable=True))
        url = database.new_database()
        servers = [stack.enter_context(Server(env={"AFTERSHOCK_STORE_URL": url})) for _ in range(2)]
        load = os.getloadavg()[0]
        outcomes, elapsed, cpu = run(database, servers, changes, options)
        statuses = Counter(event["status"] for it in servers for event in it.events() if "status" in event)
        by_name = defaultdict(list)
        for outcome in outcomes:
            by_name[repository_of(outcome.pr, options.repositories)].append(outcome.pr)
        found = [fault for name, prs in by_name.items() for fault in faults(url, name, prs, changes)]
    seconds = [it.seconds for it in outcomes]
    cuts = statistics.quantiles(seconds, n=100, method="inclusive")
    print(f"{len(outcomes)} reviews acknowledged in {elapsed:.1f} s: {len(outcomes) / elapsed:.1f} a second")
    print(f"seconds: p50 {cuts[49]:.2f}, p95 {cuts[94]:.2f}, p99 {cuts[98]:.2f}, most {max(seconds):.2f}")
    print(f"round trips a review: {statistics.mean(it.round_trips for it in outcomes):.2f}")
    print("CPU ms a review:", ", ".join(f"{who} {1000 * it / len(outcomes):.1f}" for who, it in cpu.items()))
    print(f"answers by status: {dict(sorted(statuses.items()))}")
    for failure, times in Counter(it[:110] for outcome in outcomes for it in outcome.failures).most_common():
        print(f"sent to the other server {times} times: {failure}")
    print(f"load on {os.cpu_count()} cores: {load:.1f} before, {os.getloadavg()[0]:.1f} at the end")
    print("\n".join(found) or "Each is there exactly once.")
    return int(bool(found) or 500 in statuses)


if __name__ == "__main__":
    sys.exit(main())
