"""Real git repositories, and the real command line, for every test."""

import gc
import json
import os
import subprocess
import sys
from textwrap import dedent
from types import SimpleNamespace

import pytest

from aftershock import frameworks

import command_line
import programs
from servers.fixtures import *  # noqa: F403
from standins.github import GitHub
from standins.gitlab import GitLab

# Variables through which the machine that runs the tests could steer git or the choice of base.
FOREIGN_PREFIXES = ("GIT_", "GITHUB_", "CI_", "BITBUCKET_", "SYSTEM_PULLREQUEST_", "AFTERSHOCK_", "FORCE_COLOR")
FOREIGN_PREFIXES += ("GITLAB_", "GH_", "DUO_", "OTEL_", "TRACEPARENT", "TRACESTATE", "CLOUDFLARE_", "PG")


class Repo:
    """A git repository in a temporary folder, on the branch `main`."""

    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        if not (path / ".git").exists():
            self.git("init", "-q", "-b", "main", "--template=")

    def git(self, *args):
        done = subprocess.run(["git", *args], cwd=self.path, check=True, capture_output=True)
        return done.stdout.decode().strip()

    def write(self, files):
        """Text is dedented, bytes are written as they are, and None deletes the file."""
        for name, content in files.items():
            file = self.path / name
            if content is None:
                file.unlink()
                continue
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
        return self

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "-A")
        self.git("-c", "maintenance.auto=false", "commit", "-q", "--allow-empty", "-m", "step")
        return self.git("rev-parse", "HEAD")

    def run(self, *args, cwd=None, stdin=None, env=None):
        return command_line.run(args, cwd or self.path, stdin, env or {})

    def json(self, *args, **options):
        done = self.run(*args, "--format", "json", **options)
        assert done.returncode in (0, 1), done.stderr
        return json.loads(done.stdout)


def pytest_addoption(parser):
    parser.addoption("--heavy", action="store_true", help="also run the slow tests, and those of outside programs")


def pytest_configure(config):
    programs.heavy = config.getoption("heavy")


def pytest_collection_finish():
    gc.freeze()  # or every collection of garbage walks the whole suite


def pytest_runtest_setup(item):
    if item.get_closest_marker("heavy"):
        programs.skip_unless_heavy()


@pytest.fixture(autouse=True)
def isolated_environment(monkeypatch):
    for name in list(os.environ):
        if name == "CI" or name.startswith(FOREIGN_PREFIXES):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_SYSTEM", os.devnull)
    for who in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{who}_NAME", "test")
        monkeypatch.setenv(f"GIT_{who}_EMAIL", "test@example.invalid")
        monkeypatch.setenv(f"GIT_{who}_DATE", "2020-01-01T00:00:00Z")


@pytest.fixture
def make_repo(tmp_path):
    return lambda name: Repo(tmp_path / name)


@pytest.fixture
def repo(make_repo):
    return make_repo("repo")


@pytest.fixture
def add_framework(monkeypatch):
    """`add_framework(language, rules)`, for this test and this process."""

    def forget():
        frameworks.matcher_for.cache_clear()
        frameworks.semantics_of.cache_clear()

    def add(language, rules):
        monkeypatch.setitem(sys.modules, f"aftershock.frameworks.{language}.toy", SimpleNamespace(RULES=rules))
        monkeypatch.setitem(frameworks.FRAMEWORKS, language, [*frameworks.FRAMEWORKS[language], "toy"])
        forget()

    yield add
    forget()


@pytest.fixture
def gitlab():
    with GitLab() as standin:
        yield standin


@pytest.fixture
def github():
    with GitHub() as standin:
        yield standin
