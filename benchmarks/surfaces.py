"""How well a change in a library is traced into a repository that uses it, against what that one's suite really runs.

    python surfaces.py [PAIR] [--misses] [--every N] [--python PYTHON]

The consumer's suite runs once under `record/python_truth.py`, in a new environment unless `--python` names one.
Then each function of the library is taken as changed, in turn, and traced into the consumer's exported surface.
That is over a thousand changes, so they go to the gate in this process; one real edit checks that this is the same.
"""

import argparse
import gc
import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean

import corpus

import aftershock
from aftershock import git
from aftershock.api.workspace import opened
from aftershock.model.change import Change, ChangedDefinition
from aftershock.system import tracing
from aftershock.system.surfaces.api_change import api_change
from aftershock.system.surfaces.sources import from_checkout, from_file
from aftershock.system.tracing import affected_by, packages, trace

FLASK = [
    "pytest==8.3.5",
    "flask==3.1.2",
    "werkzeug==3.1.3",
    "jinja2==3.1.6",
    "click==8.1.8",
    "asgiref",
    "python-dotenv",
]
PAIRS = {
    # the library, its package's folder, the consumer, and what its suite needs
    "werkzeug": ("pypi:werkzeug==3.1.3", "src/werkzeug", "pypi:flask==3.1.2", FLASK),
    "jinja2": ("pypi:jinja2==3.1.6", "src/jinja2", "pypi:flask==3.1.2", FLASK),
    "click": ("pypi:click==8.1.8", "src/click", "pypi:flask==3.1.2", FLASK),
}
SHARED = []
"""What the workers inherit."""


def clone(spec, into):
    into.mkdir()
    return corpus.scratch(spec, into)


def record(library, package, consumer, python, work):
    root = shutil.copytree(consumer, work / "run")
    shutil.copytree(library / package, root / "library" / package)
    paths = [Path(__file__).parent / "record", (root / "library" / package).parent, root / "src"]
    env = {"TRUTH_SPEC": "", "TRUTH_SRC": f"library/{package}", "TRUTH_OUT": str(work / "truth.json")}
    env["PYTHONPATH"] = os.pathsep.join(str(path.absolute()) for path in paths)
    command = [python, "-m", "pytest", "-q", "-p", "python_truth", "tests"]
    done = subprocess.run(command, cwd=root, env=os.environ | env, capture_output=True, text=True)
    print("the consumer's suite:", done.stdout.splitlines()[-1])
    return json.loads((work / "truth.json").read_text())


def inputs(library):
    with opened(library, None, True, None) as workspace:
        ends = git.compare(workspace.repo, base="HEAD", head=None, staged=False, patch=None)
        rules = workspace.revision("HEAD")[1]
        graph, change = workspace.compare(ends.base, ends.head, rules)
        return graph, change, api_change(workspace.index(rules), ends.base, ends.head, graph, change)


def check_one_real_edit(library, definition, surface, expected):
    file = library / definition.path
    lines = file.read_text().splitlines(keepends=True)
    body = lines[definition.body_line - 1]
    lines.insert(definition.body_line - 1, f"{body[: len(body) - len(body.lstrip())]}print()\n")
    file.write_text("".join(lines))
    real = trace([affected_by("library", *inputs(library))], surface)
    assert (real.contacts, real.tests) == (expected.contacts, expected.tests), definition.id


def remember(holder, name, key):
    """Keep what does not depend on which function changed, which is most of the work."""
    make, known = getattr(holder, name), {}

    def remembered(*arguments):
        if (it := key(*arguments)) not in known:
            known[it] = make(*arguments), arguments  # which keeps their ids from being used again
        return known[it][0]

    setattr(holder, name, remembered)


def traced(id):
    graph, offers, surface = SHARED
    change = Change(definitions=(ChangedDefinition(graph.definitions[id], "modified", "production"),))
    return trace([affected_by("library", graph, change, offers)], surface)


def start_worker():
    remember(tracing, "own_surface", lambda *_: None)
    remember(packages, "live_definitions", lambda _, roots, asked, overrides: (frozenset(roots), frozenset(asked)))
    remember(packages, "Namespace", id)


def outcome(id):
    """Whether it is traced, whether above `possible`, and the tests that are named."""
    found = traced(id)
    is_sure = any(contact.chain.confidence != "possible" for contact in found.contacts)
    return bool(found.contacts), is_sure, {test.id for test in found.tests}


def score(truth, library, surface, *, misses, every):
    graph, _, offers = inputs(library)
    SHARED[:] = graph, offers, surface
    ids = {n: f"{it['path'].removeprefix('library/')}::{it['name']}" for n, it in enumerate(truth["units"])}
    ids = {number: id for number, id in ids.items() if id in graph.definitions and number % every == 0}
    gc.freeze()
    gc.set_threshold(200_000)
    with multiprocessing.get_context("fork").Pool(initializer=start_worker) as pool:
        outcomes = pool.map(outcome, ids.values(), 8)
    ran, idle = [], []
    for (number, id), (is_traced, is_sure, tests) in zip(ids.items(), outcomes, strict=True):
        bits = int(truth["tests_of"].get(str(number), "0"), 16)
        runners = {test for place, test in enumerate(truth["tests"]) if bits >> place & 1}
        if runners or number not in truth["executed"]:  # not those that ran only on import
            (ran if runners else idle).append((id, is_traced, is_sure, runners, tests))
    sample = next(row for row in ran if row[2] and graph.definitions[row[0]].kind == "function")
    assert outcome(sample[0]) == (*sample[1:3], sample[4])
    check_one_real_edit(library, graph.definitions[sample[0]], surface, traced(sample[0]))

    def share(title, flags):
        flags = list(flags)
        print(f"{title}: {sum(flags):,} of {len(flags):,} ({mean(flags):.1%})")

    share("run by a test, and traced", (row[1] for row in ran))
    share("run by a test, and traced above `possible`", (row[2] for row in ran))
    share("run by a test, with every such test named", (row[3] <= row[4] for row in ran))
    share("pairs of a function and a test that runs it, named", (test in row[4] for row in ran for test in row[3]))
    total = len(truth["tests"])
    named, ideal = (mean(len(row[column].intersection(truth["tests"])) / total for row in ran) for column in (4, 3))
    print(f"mean share of the {total} tests: {named:.1%} named, {ideal:.1%} run it")
    share("never run, and traces nothing", (not row[1] for row in idle))
    share("never run, and traces nothing above `possible`", (not row[2] for row in idle))
    for id, is_traced, _, runners, tests in ran if misses else ():
        if not runners <= tests:
            print("  unsafe" if is_traced else "  missed", id, len(runners - tests), min(runners - tests))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("pair", nargs="?", default="werkzeug", choices=PAIRS)
    parser.add_argument("--misses", action="store_true", help="list the functions whose tests were not all named")
    parser.add_argument("--python", help="an interpreter that has what the consumer's suite needs")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth function")
    options = parser.parse_args()
    library_spec, package, consumer_spec, needs = PAIRS[options.pair]
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        library, consumer = clone(library_spec, work / "library"), clone(consumer_spec, work / "consumer")
        if not (python := options.python):
            subprocess.run([sys.executable, "-m", "venv", work / "venv"], check=True)
            python = work / "venv/bin/python"
            subprocess.run([python, "-m", "pip", "install", "-q", *needs], check=True)
        started = time.perf_counter()
        exported = aftershock.export_surface(output=work / "surface", repo=consumer)
        seconds = time.perf_counter() - started
        print(f"surface: {exported.bytes:,} bytes for {exported.definitions:,} definitions, in {seconds:.1f} s")
        surface = from_file(work / "surface")
        assert surface.graph.files == from_checkout("consumer", consumer).graph.files
        score(
            record(library, package, consumer, python, work),
            library,
            surface,
            misses=options.misses,
            every=options.every,
        )


if __name__ == "__main__":
    main()
