"""One cache serves every branch, worktree and clone, within a bound, and touches nothing else."""

import os
import shutil
from pathlib import Path

import pytest
from cached_shop import CHECK, Shop, stored

import aftershock


@pytest.fixture
def shop(repo, caplog):
    return Shop(repo, caplog)


def test_only_what_is_new_is_parsed(shop):
    assert shop.check().parsed == shop.FILES + 1
    assert shop.check().is_warm
    assert shop.edit().check().parsed == 1


def test_branches_share_the_cache(shop):
    shop.check()
    shop.repo.git("switch", "-q", "-c", "side")
    shop.repo.commit({"shop/new.py": "def new():\n    pass\n"})
    assert shop.edit().check().parsed == 2
    shop.repo.git("switch", "-q", "-f", "main")
    assert shop.edit().check().parsed == 1


def test_worktrees_share_the_cache(shop, tmp_path):
    shop.check()
    before = stored(shop.cache)
    shop.repo.git("worktree", "add", "-q", tmp_path / "tree")
    shutil.copy(shop.repo.path / "shop/tax.py", tmp_path / "tree/shop")
    assert shop.check(tmp_path / "tree").is_warm
    assert stored(shop.cache) == before


def test_a_copy_serves_another_clone_and_another_installation(shop, tmp_path, monkeypatch):
    shop.check()
    shop.repo.git("clone", "-q", ".", tmp_path / "clone")
    shutil.copy(shop.repo.path / "shop/tax.py", tmp_path / "clone/shop")
    restored = shutil.copytree(shop.cache, tmp_path / "restored é", copy_function=shutil.copyfile)
    before = stored(restored)
    assert not any(bytes(tmp_path) in file.read_bytes() for file in before)
    monkeypatch.setenv("AFTERSHOCK_CACHE_DIR", str(restored))
    assert shop.check(tmp_path / "clone").is_warm
    shutil.copytree(Path(aftershock.__file__).parent, tmp_path / "site/aftershock", copy_function=shutil.copyfile)
    done = shop.repo.run(*CHECK, cwd=tmp_path / "clone", env={"PYTHONPATH": str(tmp_path / "site")})
    assert (done.stdout, done.stderr) == (shop.expected(), "")
    assert stored(restored) == before


def test_a_cache_written_under_one_hash_seed_serves_another(shop):
    shop.repo.run(*CHECK, env={"PYTHONHASHSEED": "1"})
    shop.repo.write({"shop/cart.py": "class Cart:\n    def total(self):\n        pass\n"})
    assert shop.repo.run(*CHECK, env={"PYTHONHASHSEED": "2"}).stdout == shop.expected()


@pytest.mark.parametrize("name", [".", ".cache/aftershock"])
def test_a_cache_in_the_working_tree_is_no_part_of_the_change(shop, monkeypatch, name):
    expected = shop.expected()
    monkeypatch.setenv("AFTERSHOCK_CACHE_DIR", str(shop.repo.path / name))
    shop.check()
    assert shop.check().is_warm
    assert shop.expected() == expected
    assert shop.repo.git("status", "--porcelain") == "M shop/tax.py"


def test_many_edits_leave_few_files_and_lose_no_facts(shop):
    shop.check()
    for _ in range(55):
        aftershock.graph_stats(repo=shop.edit().repo.path)
    assert len(stored(shop.cache, ".linked")) <= 8
    assert len(stored(shop.cache, ".facts")) <= 48
    shop.repo.write({"shop/tax.py": "def rate():\n    return 1\n"})
    assert shop.check().is_warm


def test_the_least_recently_used_goes_when_the_bound_is_reached(shop, monkeypatch):
    shop.check()
    bound = sum(file.stat().st_size for file in stored(shop.cache)) + 1000
    monkeypatch.setenv("AFTERSHOCK_CACHE_MAX_SIZE", f"{bound}B")
    for _ in range(12):
        for file in stored(shop.cache):  # a file system's clock may be too coarse to order runs this quick
            os.utime(file, (0, file.stat().st_mtime - 10))
        assert shop.edit().check() == (1, [])
        assert sum(file.stat().st_size for file in stored(shop.cache)) <= bound
    shop.repo.write({"shop/tax.py": "def rate():\n    return 1\n"})
    assert shop.check().parsed == 1


def test_a_bound_that_nothing_fits_in_is_kept_and_named(shop, monkeypatch):
    monkeypatch.setenv("AFTERSHOCK_CACHE_MAX_SIZE", "10B")
    (notice,) = shop.check().notices
    assert "AFTERSHOCK_CACHE_MAX_SIZE" in notice
    assert stored(shop.cache) == []


def test_another_version_is_evicted_once_it_is_out_of_use(shop):
    shop.check()
    (current,) = shop.cache.iterdir()
    old = current.rename(shop.cache / "aftershock-0123456789ab")
    for file in stored(old):
        os.utime(file, (0, 0))
    assert len(shop.check().notices) == 1
    assert list(shop.cache.iterdir()) == [current]
