import os
import subprocess
import sys

import pytest


@pytest.fixture
def tool():
    """Run pytest or coverage.py in a repository."""

    def run(repo, *args, cwd="."):
        own = {name: value for name, value in os.environ.items() if not name.startswith(("COV", "PYTEST"))}
        own |= {"COVERAGE_CORE": "ctrace", "PYTHONDONTWRITEBYTECODE": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        command = [sys.executable, "-m", *args]
        done = subprocess.run(command, cwd=repo.path / cwd, env=own, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    return run


@pytest.fixture
def measure(tool):
    """Write `.coverage` with pytest-cov's contexts."""

    def run(repo, *args, cwd="."):
        options = ["-p", "pytest_cov", "-p", "no:cacheprovider", "--cov=shop", "--cov-context=test", "--cov-report="]
        tool(repo, "pytest", *options, *args, cwd=cwd)
        return repo.path / cwd / ".coverage"

    return run


@pytest.fixture
def edit():
    def replace(repo, path, old, new):
        before = (repo.path / path).read_text(encoding="utf-8")
        assert before.count(old) == 1
        (repo.path / path).write_text(before.replace(old, new), encoding="utf-8")

    return replace
