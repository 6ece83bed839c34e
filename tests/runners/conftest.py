import os
import subprocess
import sys

import pytest


@pytest.fixture(autouse=True)
def our_interpreter(monkeypatch, tmp_path):
    """So that the runners come from the environment that runs these tests, and take no options from it."""
    for name in ("VIRTUAL_ENV", "PYTEST_ADDOPTS", "PYTEST_XDIST_WORKER", "PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PYTEST_DEBUG_TEMPROOT", str(tmp_path))  # or an inner pytest clears away earlier runs' folders


@pytest.fixture
def ran(tmp_path, monkeypatch):
    """The names that tests have written to the file in $RAN since the last look."""
    log = tmp_path / "ran.log"
    log.touch()
    monkeypatch.setenv("RAN", str(log))

    def names():
        found = sorted(log.read_text(encoding="utf-8").split())
        log.write_text("")
        return found

    return names


@pytest.fixture
def shop_files():
    return {
        "note.py": """
            import os
            def ran(name):
                with open(os.environ["RAN"], "a") as log:
                    print(name, file=log)
        """,
        "tax.py": "def rate():\n    return 1\ndef fee():\n    return 3\n",
        "tests/test_tax.py": """
            import unittest
            from note import ran
            from tax import fee, rate
            class Tax(unittest.TestCase):
                def test_rate(self):
                    ran("rate")
                    assert rate() > 0
                def test_rate_of_fee(self):
                    ran("fee")
                    assert fee()
        """,
    }


@pytest.fixture
def set_rate(repo):
    def write(value, folder="."):
        repo.write({f"{folder}/tax.py": f"def rate():\n    return {value}\ndef fee():\n    return 3\n"})

    return write


@pytest.fixture
def python(repo):
    def run(*args, folder=".", env=None):
        command = [sys.executable, *args]
        environment = os.environ | (env or {})
        return subprocess.run(command, cwd=repo.path / folder, env=environment, capture_output=True, encoding="utf-8")

    return run
