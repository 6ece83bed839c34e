"""After any edits, an answer from the cache is the answer without it, byte for byte.

`WARM_SEEDS=200` tries that many histories, and `WARM_SEEDS=40:41` only the one of that seed. A failure leaves the
repository and its cache in pytest's temporary folder.
"""

import cProfile
import difflib
import os
from random import Random
from statistics import median

import pytest
from random_code import Python, TypeScript
from random_edits import Project

import aftershock

SEEDS = range(*map(int, os.getenv("WARM_SEEDS", "2").split(":")))
STEPS = 14
LANGUAGES = ([Python], [TypeScript], [Python], [TypeScript], [Python, TypeScript])
"""By seed, in turn."""


class History:
    """A repository of random code, and someone at work in it."""

    def __init__(self, repo, seed):
        self.repo = repo
        self.random = Random(seed)
        self.projects = [Project(self.random, language()) for language in LANGUAGES[seed % len(LANGUAGES)]]
        self.written = {}
        self.write()
        repo.commit()
        repo.git("branch", "side")
        self.branch = "main"
        self.tips = {"main": self.save(), "side": self.save()}
        self.earlier = [self.save()]

    def save(self):
        return [project.save() for project in self.projects]

    def restore(self, saved):
        for project, state in zip(self.projects, saved, strict=True):
            project.restore(state)

    def write(self):
        files = {path: text.encode() for project in self.projects for path, text in project.files().items()}
        self.repo.write({path: files.get(path) for path, _ in files.items() ^ self.written.items()})
        self.written = files

    def commit(self):
        self.repo.commit()
        self.tips[self.branch] = self.save()

    def step(self):
        """Do something, and say what."""
        done, chance = [], self.random.random()
        if chance < 0.07:
            self.restore(self.random.choice(self.earlier))
            done.append("undo")
        elif chance < 0.14:
            self.commit()
            self.branch = "side" if self.branch == "main" else "main"
            self.repo.git("switch", "-q", self.branch)
            self.restore(self.tips[self.branch])
            self.written = {path: (self.repo.path / path).read_bytes() for path in self.repo.git("ls-files").split()}
            done.append("switch")
        else:
            if chance < 0.4:
                self.commit()
                done.append("commit")
            # Mostly one, since an edit that makes a file stale can hide that another edit should have.
            done += [self.random.choice(self.projects).edit() for _ in range(self.random.choice([1, 1, 1, 1, 1, 3]))]
        self.write()
        self.earlier.append(self.save())
        return ", ".join(done)


def assert_same(ask, story, **options):
    warm, cold = (aftershock.dumps(ask(cache=cache, **options)) for cache in (True, False))
    if warm != cold:
        difference = difflib.unified_diff(cold.splitlines(), warm.splitlines(), "cold", "warm", lineterm="", n=5)
        pytest.fail("\n".join([f"{ask.__name__} {options} after:", *story, *list(difference)[:80]]), pytrace=False)


@pytest.mark.parametrize("seed", SEEDS)
def test_warm_equals_cold_after_each_edit(repo, seed, caplog):
    history = History(repo, seed)
    story = []
    for _ in range(STEPS):
        story.append(history.step())
        # `check` goes first: `export_graph` would store the head, and leave it nothing to link.
        assert_same(aftershock.check, story, repo=repo.path, base=history.random.choice(["HEAD", "main", "side"]))
        assert_same(aftershock.export_graph, story, repo=repo.path)
    assert not [message for message in caplog.messages if "cache" in message]


def linking_work(**options):
    """The calls made in the linker's package, which unlike seconds are the same on every run."""
    with cProfile.Profile() as profile:
        aftershock.export_graph(**options)
    package = os.path.join(os.path.dirname(aftershock.__file__), "graph", "")
    return sum(each.callcount for each in profile.getstats() if package in getattr(each.code, "co_filename", ""))


def test_these_histories_are_linked_in_part(repo):
    """Otherwise the test above would compare one full link with another."""
    history = History(repo, 4)
    aftershock.export_graph(repo=repo.path)
    shares = []
    for _ in range(5):
        history.random.choice(history.projects).edit()
        history.write()
        shares.append(linking_work(repo=repo.path) / linking_work(repo=repo.path, cache=False))
    assert 0 < median(shares) < 0.7


def test_these_projects_have_values_that_flow_between_files(repo):
    History(repo, 4)
    graph = aftershock.export_graph(repo=repo.path)
    assert aftershock.graph_stats(repo=repo.path).health.skipped == 0
    for suffix in (".py::", ".ts::"):
        across = [
            edge for edge in graph.edges if suffix in edge.source and edge.source.split("::")[0] not in edge.target
        ]
        assert sum(edge.confidence == "inferred" for edge in across) > 5
        assert any(suffix in each.id and each.tested and not each.test for each in graph.definitions)
