"""A change cannot bring its own cache, or its own memory."""

import shutil

import pytest

import aftershock

GOOD, BROKEN = "def rate():\n    return 1\n", "def tariff():\n    return 1\n"
CART = "from tax import rate\n\ndef total():\n    return rate()\n"


@pytest.fixture
def forged(repo, make_repo, tmp_path):
    """A cache in which the head's broken file has the facts of the good one."""
    repo.commit({"tax.py": GOOD, "cart.py": CART})
    repo.git("switch", "-qc", "topic")
    repo.commit({"tax.py": BROKEN})
    author = make_repo(shutil.copytree(repo.path, tmp_path / "author").name)
    good, broken = (author.git("rev-parse", f"{rev}:tax.py") for rev in ("main", "topic"))
    objects = author.path / ".git/objects"
    (objects / good[:2] / good[2:]).rename(objects / broken[:2] / broken[2:])
    author.run("graph", "stats", "--rev", "HEAD", env={"AFTERSHOCK_CACHE_DIR": str(tmp_path / "forged")})
    return tmp_path / "forged"


def check(repo):
    return repo.run("check", "--base", "main", "--head", "HEAD", env={"AFTERSHOCK_CACHE_DIR": ".ci/cache"})


@pytest.mark.parametrize("way", ["files", "link", "link above", "submodule"])
def test_a_committed_cache_is_not_read(repo, make_repo, forged, way):
    shutil.copytree(forged, repo.path / (".ci/cache" if way in ("files", "submodule") else "docs/cache"))
    if way == "link":
        (repo.path / ".ci").mkdir()
        (repo.path / ".ci/cache").symlink_to("../docs/cache")
    elif way == "link above":
        (repo.path / ".ci").symlink_to("docs")
    elif way == "submodule":
        make_repo("repo/.ci").commit()
    assert check(repo).returncode == 0, "the forgery must work while it is not committed"
    repo.git("add", "--force", ".")
    repo.commit()
    done = check(repo)
    assert (done.returncode, done.stderr.count("AFTERSHOCK_CACHE_DIR is not used")) == (1, 1), done.stderr


def test_a_folder_that_tracks_other_files_still_serves(repo):
    repo.commit({"tax.py": GOOD, ".ci/cache/.gitkeep": "", ".ci/build.sh": ""})
    assert check(repo).stderr == "" and list(repo.path.glob(".ci/cache/aftershock-*/*"))


def test_a_committed_memory_is_not_read(repo, monkeypatch, caplog):
    monkeypatch.setenv("AFTERSHOCK_DATA_DIR", str(repo.path / ".ci"))
    base = repo.commit({"tax.py": GOOD})
    aftershock.open_review(pr=1, author="ada", base=base, head=repo.commit({"cart.py": CART}), repo=repo.path)
    assert '"ada"' in aftershock.export_memory(repo=repo.path)
    repo.commit()
    assert '"ada"' not in aftershock.export_memory(repo=repo.path)
    assert "git tracks '.ci/memory.db'" in caplog.text
    monkeypatch.setenv("AFTERSHOCK_STORE_URL", str(repo.path / ".ci"))
    with pytest.raises(aftershock.AftershockError, match="a change can rewrite this store"):
        aftershock.export_memory(repo=repo.path)
