"""A small project whose pull requests are recorded through the public API."""

import json
import subprocess
import sys

import msgspec
import pytest

import aftershock
from aftershock import git
from aftershock.review.memory import files, queries, reviews
from aftershock.review.memory.push import Clone
from aftershock.review.stores import open_memory
from aftershock.review.stores.sql.graph import SqlGraph
from aftershock.review.stores.submission import Questions, Submission

import programs

JOBS = """\
def launch(command):
    try:
        return command()
    except:
        return None


def total(items):
    return sum(items)
"""
TESTS = "from shop.jobs import launch, total\n\ndef test_jobs():\n    launch(print)\n    total([])\n"


class Project:
    jobs = JOBS

    def __init__(self, repo, scratch):
        self.repo, self.scratch = repo, scratch
        self.database = repo.path / ".git/aftershock/memory.db"

    def branch(self, name, files):
        self.repo.git("checkout", "-q", "-b", name, "main")
        return self.repo.commit(files)

    def merge(self):
        head = self.repo.git("rev-parse", "HEAD")
        self.repo.git("checkout", "-q", "main")
        self.repo.git("merge", "-q", "--no-edit", head)

    def merged(self, pr, files, **options):
        """A whole pull request, which ruff scans unless other findings are given."""
        self.branch(f"pr{pr}", files)
        recorded = self.record(pr, **(options or {"findings": self.ruff()}))
        self.merge()
        return recorded

    def ruff(self, *paths):
        command = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select", "E722,F401"]
        done = subprocess.run([*command, "--output-format", "sarif", *paths], cwd=self.repo.path, capture_output=True)
        return self.file(done.stdout)

    def file(self, content):
        file = self.scratch / f"findings-{len(list(self.scratch.iterdir()))}.json"
        file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return file

    def record(self, pr, author="ann", **options):
        return aftershock.record_review(pr=pr, author=author, base="main", repo=self.repo.path, **options)

    def show(self, **options):
        return aftershock.show_memory(repo=self.repo.path, **options)

    def states(self, **subject):
        return [(it.state, it.definition, it.reviews) for it in self.show(**(subject or {"rule": "E722"})).findings]

    def export(self):
        return aftershock.export_memory(repo=self.repo.path)

    def recall(self, *paths, definitions=(), renames=None, author=None):
        with git.Repository(self.repo.path) as repo, open_memory(repo, write=False) as store:
            return queries.recall(store, paths, definitions, renames or {}, author)

    @staticmethod
    def entry(**changes):
        return {"title": "Swallows errors", "severity": "HIGH", "path": "shop/jobs.py", "line": 4} | changes


@pytest.fixture
def make_project(make_repo, tmp_path):
    def make(name):
        repo = make_repo(name)
        repo.commit({"shop/jobs.py": JOBS, "shop/tax.py": "RATE = 1\n", "tests/test_jobs.py": TESTS})
        return Project(repo, tmp_path)

    return make


@pytest.fixture(params=["clone", "excerpt", "bare excerpt"])
def planned_from(request, monkeypatch):
    """Also has each review recorded as a server does it, and with an excerpt that leaves all to its questions."""

    def submit(self, submission):
        received = msgspec.json.decode(msgspec.json.encode(submission), type=Submission)
        return self.exclusively(lambda store: reviews.receive(store, received, lambda batch: batch))

    if request.param != "clone":
        programs.skip_unless_heavy()
        monkeypatch.setattr(SqlGraph, "takes_reviews", True)
        monkeypatch.setattr(SqlGraph, "submit", submit)
    if request.param == "bare excerpt":
        monkeypatch.setattr(files, "sample_for", lambda *_: "0" * 12)
        monkeypatch.setattr(Clone, "foreseen", lambda *_, **__: Questions())


@pytest.fixture
def project(make_project):
    return make_project("project")
