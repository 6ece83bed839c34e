"""A large memory moved through each kind of store: python memory_stores.py [--reviews N] [--findings N] [--runs N]

The memory and the change are those of memory.py. Each store imports what the one before exported, and must export the
same bytes. It needs the servers that scripts/setup-stores installs, and runs them on loopback.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from memory import EDITED, history, make_repository, path
from speed_timing import timed

from aftershock.review.memory import export

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from servers.api import Server
from servers.d1 import D1, Miniflare
from servers.postgres import Postgres


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reviews", type=int, default=10_000)
    parser.add_argument("--findings", type=int, default=200_000)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    os.environ.pop("AFTERSHOCK_STORE_TOKEN", None)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        repo, exported, listed = scratch / "repo", scratch / "memory.jsonl", scratch / "findings.json"
        make_repository(repo)
        exported.write_bytes(export.dumped(history(options.reviews, options.findings)))
        listed.write_text(
            json.dumps([{"title": "New", "severity": "low", "path": path(rank), "line": 2} for rank in range(EDITED)])
        )
        d1 = stack.enter_context(D1(stack.enter_context(Miniflare())))
        postgres = stack.enter_context(Postgres(durable=True))
        server = stack.enter_context(Server(env={"AFTERSHOCK_STORE_URL": postgres.new_database()}))
        kinds = {
            "SQLite": {"AFTERSHOCK_STORE_URL": str(scratch / "memory.db")},
            "PostgreSQL": {"AFTERSHOCK_STORE_URL": postgres.new_database()},
            "D1": d1.env,
            "The server, on PostgreSQL": server.env,
        }

        def measure(*arguments: str, runs: int = 1) -> bytes:
            done = [timed(repo, *arguments) for _ in range(runs)]
            line = f"  {' '.join(arguments[:2]):16}{statistics.median(run.seconds for run in done):7.2f} s"
            if sizes := [len(request.body) for request in d1.requests]:
                line += f", {len(sizes) // runs} requests of at most {max(sizes) / 1e3:,.1f} KB"
            d1.requests.clear()
            print(line, flush=True)
            return done[0].output

        print(f"{len(exported.read_bytes().splitlines()) - 1:,} items, {exported.stat().st_size / 1e6:.0f} MB")
        first = None
        for kind, env in kinds.items():
            print(kind)
            os.environ.update(env)
            measure("memory", "import", str(exported))
            exported.write_bytes(content := measure("memory", "export"))
            if content != (first := first or content):
                sys.exit(f"{kind} exports something else than it imported.")
            question = "context", "--base", "HEAD", "--author", "author0", "--max-chars", "100000"
            if b"Generated problem" not in measure(*question, runs=options.runs):
                sys.exit("The context says nothing from memory.")
            push = "--pr", str(options.reviews + 1), "--author", "author0", "--findings", str(listed)
            measure("memory", "record", "--base", "HEAD", *push)
            measure("memory", "forget", "--author", "author0")


if __name__ == "__main__":
    main()
