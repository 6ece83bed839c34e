"""A review reads a bounded part of a repository's files, and memory comes out right all the same."""

import pytest

import aftershock
from aftershock.review.memory import files, push
from aftershock.review.stores.counted import Counted

MODULES = {f"shop/m{number}.py": "import shop.tax\n" for number in range(320)}


@pytest.fixture
def large(project, monkeypatch):
    monkeypatch.setattr(files, "WHOLE", 40)
    monkeypatch.setattr(push, "FORESEEN_FILES", 40)
    project.repo.commit(MODULES)
    return project


@pytest.fixture
def files_read(monkeypatch):
    original, read = Counted.all, []

    def all(self, *args):
        read.extend(nodes := original(self, *args))
        return nodes

    monkeypatch.setattr(Counted, "all", all)
    return read


def importers(project, path):
    return set(project.show(file=path, limit=1000).importers)


def test_the_first_review_syncs_all_and_later_ones_their_own_files(large, store_url, files_read):
    aftershock.learn_history(repo=large.repo.path)
    large.merged(1, {"README.md": "Shop\n"}, entries=[])
    assert importers(large, "shop/tax.py") == MODULES.keys()

    large.repo.commit({"shop/unseen.py": "UNSEEN = 1\n"})
    files_read.clear()
    change = {"shop/m1.py": "import shop.unseen\n\ndef untested():\n    pass\n", "shop/m2.py": None}
    large.merged(2, change | {"shop/new.py": "import shop.tax\n"}, entries=[large.entry(path="shop/m1.py", line=3)])
    assert len(files_read) in ([0] if store_url.startswith("http") else range(1, 40))  # a server reads for itself
    assert importers(large, "shop/unseen.py") == {"shop/m1.py"}
    assert importers(large, "shop/tax.py") == MODULES.keys() - {"shop/m1.py", "shop/m2.py"} | {"shop/new.py"}


def test_what_no_review_told_of_is_caught_up_with(large, store_url):
    large.merged(1, {"README.md": "Shop\n"}, entries=[])
    edited = sorted(MODULES)[::12]
    large.repo.commit(dict.fromkeys(edited, "import shop.jobs\n"))
    large.branch("topic", {"README.md": "Our shop\n"})
    for pr in range(2, 8):
        large.record(pr)
    assert importers(large, "shop/jobs.py").intersection(edited)
    aftershock.sync_memory(repo=large.repo.path)
    assert importers(large, "shop/jobs.py") == {*edited, "tests/test_jobs.py"}


def test_a_finding_is_still_followed_through_a_rename_that_no_review_told_of(large, store_url):
    large.merged(1, {"shop/jobs.py": large.jobs + "\nLIMIT = 1\n"})
    large.repo.commit({"shop/jobs.py": None, "shop/tasks.py": large.jobs})
    assert large.merged(2, {"shop/tasks.py": large.jobs + "\nLIMIT = 2\n"}).new == 0
    assert large.states() == [("open", "shop/tasks.py::launch", (1, 2))]
