"""Runs a checkout's whole suite with its own runner, and asks that runner's usual selector what it would run.

A test's name is a tuple, so that a file, class or package is a prefix of its tests' names. The cases of a parametrised
test count as one, and so does a Vitest file.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

Name = tuple[str, ...]


def run(root: Path, *words: str, seconds: float | None = None, **variables: str) -> tuple[int, str]:
    """A bug can make a suite hang, so its workers are ended with it."""
    environment = os.environ | {"NO_COLOR": "1", "COLUMNS": "500"} | variables
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(words, cwd=root, env=environment, stdout=output, stderr=output, start_new_session=True)
        try:
            child.wait(seconds)
        finally:
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)
                child.wait()
        output.seek(0)
        return child.returncode, output.read().decode(errors="replace")


def python_name(id: str) -> Name:
    return tuple(re.split(r"::|[/.]", re.sub(r"\.py\b|\[.*", "", id)))


def java_name(id: str) -> Name:
    """Without nested classes, since Surefire reports some of their tests under the outer one."""
    return tuple(re.split(r"::|[/.]", re.sub(r"^.*?src/\w+/java/|\.java::.*(?=::)|\$\w+", "", id)))


def go_name(id: str) -> Name:
    path, _, test = id.partition("::")
    return Path(path).parent.as_posix(), test


def pytest_failures(_: Path, output: str) -> set[Name]:
    return {*map(python_name, re.findall(r"(?m)^(?:FAILED|ERROR) (\S+\.py\S*)", output))}


def django_failures(_: Path, output: str) -> set[Name]:
    found = re.findall(r"(?m)^(?:FAIL|ERROR): \S+ \((?:unittest\.loader\._FailedTest\.)?([\w.]+)\)", output)
    return {*map(python_name, found)}


def vitest_failures(_: Path, output: str) -> set[Name]:
    return {(it,) for it in re.findall(r"(?m)^ FAIL +(?:\|.*?\| +)?(\S+)", output)}


def go_failures(root: Path, output: str) -> set[Name]:
    module = re.findall(r"(?m)^module (\S+)", (root / "go.mod").read_text())[0]
    events = [json.loads(line) for line in output.split("\n") if line.startswith('{"') and '"Action":"fail"' in line]
    if any("FailedBuild" in it for it in events):
        return set()
    return {(it["Package"][len(module) + 1 :] or ".", *it.get("Test", "").split("/")[: "Test" in it]) for it in events}


def maven_failures(_: Path, output: str) -> set[Name]:
    return {*map(java_name, re.findall(r"(?m)^\[ERROR\] ([\w.$]+)\S* .*-- Time elapsed.*<<< ", output))}


class Runner(NamedTuple):
    program: str
    options: str
    name: Callable[[str], Name]
    """Of the test that aftershock gives this id."""
    failures: Callable[[Path, str], set[Name]]


RUNNERS = {
    "pytest": Runner("python -m pytest", "-rfE --tb=no --continue-on-collection-errors", python_name, pytest_failures),
    "django": Runner("python manage.py test", "--noinput", python_name, django_failures),
    "vitest": Runner("npx --no-install vitest run", "", lambda id: (id.partition("::")[0],), vitest_failures),
    "go": Runner("go test ./...", "-json -vet=off -timeout=30s", go_name, go_failures),
    "maven": Runner("mvn test", "-B", java_name, maven_failures),
}


def testmon(root: Path, scratch: Path) -> Callable[[], set[Name]]:
    """Records now. Each later question gets a copy, since testmon writes to its data even when it only selects."""
    recorded, pytest = scratch / "testmon", ("python", "-m", "pytest", "--testmon")
    recorded.mkdir()
    code, output = run(root, *pytest, TESTMON_DATAFILE=str(recorded / "data"))
    if code > 1:
        raise SystemExit(f"pytest-testmon could not record:\n{output[-1000:]}")

    def select() -> set[Name]:
        copy = shutil.copytree(recorded, Path(tempfile.mkdtemp(dir=scratch), "copy"))
        _, output = run(root, *pytest, "--collect-only", "--verbosity=-1", TESTMON_DATAFILE=str(copy / "data"))
        return {*map(python_name, re.findall(r"(?m)^\S+\.py::\S+", output))} | pytest_failures(root, output)

    return select


def vitest_changed(root: Path, scratch: Path) -> Callable[[], set[Name]]:
    def select() -> set[Name]:
        listing = scratch / "changed.json"
        listing.unlink(missing_ok=True)
        run(root, "npx", "--no-install", "vitest", "list", "--filesOnly", f"--json={listing}", "--changed")
        return {(Path(it["file"]).relative_to(root).as_posix(),) for it in json.loads(listing.read_text())}

    return select


PEERS = {"pytest": ("testmon", testmon), "vitest": ("vitest --changed", vitest_changed)}
