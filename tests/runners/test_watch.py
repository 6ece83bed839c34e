"""`tests --run --watch` with a real pytest, while files are saved beneath it."""

import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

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
def watching(repo):
    command = [sys.executable, "-m", "aftershock", "tests", "--run", "--watch", "--base", "HEAD"]
    with subprocess.Popen(command, cwd=repo.path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as run:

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
    with watching(repo) as outcomes:
        assert outcomes() == {"test_total": "PASSED"}
        repo.write({"tax.py": "def rate():\n    return 10\n"})
        assert outcomes() == {"test_rate": "FAILED"}
        repo.write({"cart.py": "def total():\n    return 3 - 1\n"})
        assert outcomes() == {"test_total": "PASSED", "test_rate": "FAILED"}
        repo.write({"tax.py": PROJECT["tax.py"]})
        assert outcomes() == {"test_total": "PASSED", "test_rate": "PASSED"}
        repo.write({"tax.py": "def rate():\n    return 2 - 1\n"})
        assert outcomes() == {"test_rate": "PASSED"}


@pytest.mark.parametrize(
    ("options", "words"),
    [(["--watch"], "Add --run"), (["--watch", "--run", "--staged"], "--staged does not")],
)
def test_watching_needs_a_run_of_the_files_on_disk(repo, options, words):
    repo.commit(PROJECT)
    done = repo.run("tests", *options)
    assert (done.returncode, words in done.stderr) == (2, True)
