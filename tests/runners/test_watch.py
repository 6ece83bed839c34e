"""`tests --run --watch` with a real pytest, while files are saved beneath it."""

import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from aftershock import git
from aftershock.testing.runners import saves

PROJECT = {
    "pytest.ini": "[pytest]\naddopts = -v -p no:cacheprovider\npythonpath = .\n",
    "tax.py": "def rate():\n    return 1\n",
    "cart.py": "def total():\n    return 2\n",
    "tests/test_tax.py": "from tax import rate\ndef test_rate():\n    assert rate() == 1\n",
    # It writes a file that git does not ignore, and that differs each time.
    "tests/test_cart.py": (
        "import uuid\nfrom cart import total\n"
        "def test_total():\n    open('run.log', 'w').write(uuid.uuid4().hex)\n    assert total() == 2\n"
    ),
}


@contextmanager
def watching(folder):
    command = [sys.executable, "-m", "aftershock", "tests", "--run", "--watch", "--base", "HEAD"]
    options = {"cwd": folder, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    with subprocess.Popen(command, **options) as run:

        def outcomes():
            """Of the tests that ran before it next waited."""
            said = ""
            for line in run.stdout:
                if "watching for the next save" in line:
                    return dict(re.findall(r"::(\w+) (PASSED|FAILED)", said))
                said += line
            pytest.fail(said)

        try:
            yield outcomes
        finally:
            run.send_signal(signal.SIGINT)
            last_words = run.stdout.read()
    assert (run.returncode, last_words.strip()) == (130, "")


@pytest.mark.heavy
def test_each_save_runs_its_own_tests_and_those_that_last_failed(repo):
    repo.commit(PROJECT)
    repo.write({"cart.py": "def total():\n    return 1 + 1\n"})
    with watching(repo.path) as outcomes:
        assert outcomes() == {"test_total": "PASSED"}
        repo.write({"tax.py": "def rate():\n    return 10\n"})
        assert outcomes() == {"test_rate": "FAILED"}
        repo.write({"cart.py": "def total():\n    return 3 - 1\n"})
        assert outcomes() == {"test_total": "PASSED", "test_rate": "FAILED"}
        repo.write({"tax.py": PROJECT["tax.py"]})
        assert outcomes() == {"test_total": "PASSED", "test_rate": "PASSED"}
        repo.write({"tax.py": "def rate():\n    return 2 - 1\n"})
        assert outcomes() == {"test_rate": "PASSED"}


@pytest.mark.heavy
def test_it_outlasts_a_checkout_without_its_folder(repo):
    project = {f"shop/{path}": text for path, text in PROJECT.items() if "cart" not in path}
    repo.commit({**project, "other.py": ""})
    with watching(repo.path / "shop") as outcomes:
        assert outcomes() == {}
        shutil.rmtree(repo.path / "shop")
        assert outcomes() == {}
        repo.write({**project, "shop/tax.py": "def rate():\n    return 10\n"})
        assert outcomes() == {"test_rate": "FAILED"}


@pytest.fixture
def saving(repo, monkeypatch):
    """Gives the `Saves`, what it has told, and a list of writes, of which one is made before each look."""
    repo.commit({**PROJECT, "rates.json": "1"})
    told, writes = [], []
    monkeypatch.setattr(saves, "time", SimpleNamespace(sleep=lambda _: repo.write(writes.pop(0))))
    with git.Repository(repo.path) as repository:
        yield saves.Saves(repository, told.append), told, writes


def differing(before, after):
    return sorted({path for path, _ in before.files.items() ^ after.files.items()})


def test_an_editors_own_files_are_no_save(saving):
    watch, told, writes = saving
    writes += [dict.fromkeys([".tax.py.swp", "tests/.#test_tax.py", "#tax.py#", "tax.py~"], "x"), {}, {}]
    writes += [{"tax.py": ""}, {"tax.py": "rate = 2\n"}, {}]
    assert (differing(*watch.wait()), told, writes) == (["tax.py"], ["saved: tax.py"], [])


def test_a_log_that_never_rests_holds_no_save_back(saving):
    watch, _, writes = saving
    writes += [{"server.log": "1", "tax.py": "rate = 2\n"}, {"server.log": "2"}, {}]
    assert differing(*watch.wait()) == ["tax.py"]
    writes.append({})
    assert differing(*watch.wait()) == ["server.log"]


def test_what_is_taken_for_output_is_named_once(repo, saving):
    watch, told, writes = saving
    repo.write({"run.log": "1", "rates.json": "2", "tax.py": "rate = 2\n"})
    watch.overlook_output()
    writes += [{}, {}]
    assert differing(*watch.wait()) == ["rates.json", "tax.py"]
    repo.write({"run.log": "2", "rates.json": "3"})
    watch.overlook_output()
    assert told == [
        "changed while the tests ran, and taken for their output: run.log",
        "saved: rates.json, tax.py",
        "changed while the tests ran, and taken for their output: rates.json",
    ]


@pytest.mark.parametrize(
    ("options", "words"),
    [(["--watch"], "Add --run"), (["--watch", "--run", "--staged"], "--staged does not")],
)
def test_watching_needs_a_run_of_the_files_on_disk(repo, options, words):
    repo.commit(PROJECT)
    done = repo.run("tests", *options)
    assert (done.returncode, words in done.stderr) == (2, True)
