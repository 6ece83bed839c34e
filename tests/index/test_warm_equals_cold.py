"""After any edits, an answer from the cache or from a resident is the answer without it, byte for byte.

`WARM_SEEDS=200` tries that many histories, and `WARM_SEEDS=40:41` only the one of that seed. A failure leaves the
repository and its cache in pytest's temporary folder.
"""

import cProfile
import difflib
import os
import shutil
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pytest
from random_code import Python, TypeScript
from random_edits import Project

import aftershock

import programs

SEEDS = range(*map(int, os.getenv("WARM_SEEDS", "2" if programs.heavy else "1").split(":")))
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


def assert_warm_equals_cold(repo, base, story, resident=None):
    # `check` goes first: `export_graph` would store the head, and leave it nothing to link.
    report = aftershock.check(repo=repo.path, base=base)
    assert_same(report, aftershock.check(repo=repo.path, base=base, cache=False), story)
    graph = aftershock.export_graph(repo=repo.path)
    if resident:
        targets = sorted({it.path for it in graph.definitions})[:2]
        impact = aftershock.impact(*targets, repo=repo.path, cache=False)
        with resident:
            assert_same(aftershock.check(repo=repo.path, base=base), report, story)
            assert_same(aftershock.impact(*targets, repo=repo.path), impact, story)
            assert_same(aftershock.export_graph(repo=repo.path), graph, story)
    # Even without a cache, `check` links the head from the base. An export into an empty one links in full.
    with TemporaryDirectory() as of_base, TemporaryDirectory() as of_both:
        with patch.dict(os.environ, AFTERSHOCK_CACHE_DIR=of_base):
            aftershock.export_graph(repo=repo.path, rev=repo.git("merge-base", base, "HEAD"))
        with patch.dict(os.environ, AFTERSHOCK_CACHE_DIR=of_both):
            assert_same(graph, aftershock.export_graph(repo=repo.path), story)
            shutil.copytree(of_base, of_both, dirs_exist_ok=True)
            assert_same(report, aftershock.check(repo=repo.path, base=base), story)


def assert_same(warm, cold, story):
    texts = aftershock.dumps(cold), aftershock.dumps(warm)
    if texts[0] != texts[1]:
        difference = difflib.unified_diff(*map(str.splitlines, texts), "cold", "warm", lineterm="", n=5)
        pytest.fail("\n".join([f"The {type(warm).__name__} differs after:", *story, *list(difference)[:80]]))


@pytest.mark.parametrize("seed", SEEDS)
def test_warm_equals_cold_after_each_edit(repo, seed, caplog):
    history = History(repo, seed)
    story, resident = [], aftershock.Resident()
    for _ in range(STEPS):
        story.append(history.step())
        assert_warm_equals_cold(repo, history.random.choice(["HEAD", "main", "side"]), story, resident)
    assert not [message for message in caplog.messages if "cache" in message]


BYSTANDERS = {
    "tax.py": "def rate(price):\n    pass\n",
    "cart.py": "from tax import rate\ndef total():\n    rate(1)\n",
    "conftest.py": "import pytest\n",
    "test_cart.py": "import cart\ndef test_total(db):\n    pass\ndef check_total():\n    cart.total()\n",
    "pytest.ini": "[pytest]\n",
    "tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["./old/*"]}}}',
    "old/price.ts": "export function price() {}",
    "new/price.ts": "export function price() {}",
    "page.ts": "import { price } from '@/price'\nexport const page = () => price()",
}
RARE_EDITS = {
    "tax.py": "def rate(price, region):\n    pass\n",
    "conftest.py": "import pytest\n@pytest.fixture\ndef db():\n    pass\n",
    "pytest.ini": "[pytest]\npython_functions = check_*\n",
    "tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["./new/*"]}}}',
}


@pytest.mark.parametrize("path", RARE_EDITS)
def test_edits_whose_effect_chance_seldom_shows(repo, path):
    """Each alters what an unedited file means, though no value flows differently."""
    repo.commit(BYSTANDERS)
    repo.write({path: RARE_EDITS[path]})
    assert_warm_equals_cold(repo, "HEAD", [path])


def linking_work(**options):
    """The calls made in the linker's package, which unlike seconds are the same on every run."""
    with cProfile.Profile() as profile:
        aftershock.export_graph(**options)
    package = os.path.join(os.path.dirname(aftershock.__file__), "link", "")
    return sum(each.callcount for each in profile.getstats() if package in getattr(each.code, "co_filename", ""))


@pytest.mark.heavy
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
