"""`aftershock cache`, and `--timings`."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from cached_shop import CHECK, Shop, stored

import aftershock


@pytest.fixture
def shop(repo, caplog):
    return Shop(repo, caplog)


def size_of(files):
    return sum(file.stat().st_size for file in files)


def with_an_outdated_copy(cache):
    (current,) = cache.glob("aftershock-????????????")
    return shutil.copytree(current, cache / "aftershock-0123456789ab")


def test_info_tells_what_is_there_and_makes_nothing(shop):
    assert aftershock.cache_info(repo=shop.repo.path).size == 0
    assert not shop.cache.exists()
    shop.check()
    size = size_of(stored(shop.cache))
    with_an_outdated_copy(shop.cache)
    assert shop.repo.json("cache", "info", cwd=shop.repo.path / "shop") == {
        "schema": 1,
        "folder": str(shop.cache),
        "size": 2 * size,
        "max_size": 10**9,
        "revisions": 1,
        "outdated_size": size,
    }
    text = shop.repo.run("cache", "info").stdout
    assert f"{2 * size / 1000:.1f} kB of at most 1.0 GB" in text
    assert "aftershock cache prune" in text


def test_prune_deletes_other_versions_and_keeps_the_cache_warm(shop):
    shop.check()
    old = with_an_outdated_copy(shop.cache)
    freed = size_of(stored(old))
    assert shop.repo.run("cache", "prune").stdout == f"Freed {freed / 1000:.1f} kB.\n"
    assert not old.exists()
    assert shop.check().is_warm


def test_prune_shrinks_to_a_size(shop):
    shop.check()
    size = size_of(stored(shop.cache))
    assert shop.repo.run("cache", "prune", "--max-size", f"{size - 1}B").returncode == 0
    assert 0 < size_of(stored(shop.cache)) < size
    assert shop.check().notices == []


def test_clear_empties_the_cache_and_leaves_what_is_beside_it(shop):
    shop.check()
    beside = shop.cache.parent / "memory.db"
    beside.write_text("kept")
    assert shop.repo.run("cache", "clear").returncode == 0
    assert (stored(shop.cache), beside.read_text()) == ([], "kept")
    assert shop.check() == (shop.FILES + 1, [])


def test_nothing_of_the_users_is_deleted_from_a_folder_that_they_named(shop, tmp_path, monkeypatch):
    folder, ours = tmp_path / "documents", "0123456789abcdef0123456789abcdef.facts"
    names = ["fun.facts", "cv-2024.linked", "film.partial", ours, f"aftershock-main/{ours}", f"elsewhere/{ours}"]
    names += ["aftershock-aaaaaaaaaaaa/notes.facts", ".gitignore"]
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")
    (folder / "aftershock-bbbbbbbbbbbb").symlink_to(folder / "elsewhere")
    monkeypatch.setenv("AFTERSHOCK_CACHE_DIR", str(folder))
    assert shop.check().notices == []
    assert aftershock.prune_cache(repo=tmp_path, max_size="0") > 0
    shop.check()
    assert aftershock.clear_cache(repo=tmp_path) > 0
    assert aftershock.cache_info(repo=tmp_path).size == 0
    assert [(folder / name).read_text() for name in names] == ["mine"] * len(names)


def test_clearing_while_checks_run_harms_none_of_them(shop):
    with ThreadPoolExecutor(2) as pool:
        runs = [pool.submit(shop.repo.run, *CHECK) for _ in range(2)]
        while not all(run.done() for run in runs):
            aftershock.clear_cache(repo=shop.repo.path)
    assert {(run.result().stdout, run.result().stderr) for run in runs} == {(shop.expected(), "")}


@pytest.mark.parametrize(
    ("text", "size"),
    [("500MB", 500 * 10**6), ("2g", 2 * 10**9), (" 1.5 GiB ", 3 * 2**29), ("64Ki", 2**16), ("0", 0), ("", 10**9)],
)
def test_the_bound_is_read_as_people_write_it(tmp_path, monkeypatch, text, size):
    monkeypatch.setenv("AFTERSHOCK_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("AFTERSHOCK_CACHE_MAX_SIZE", text)
    assert aftershock.cache_info().max_size == size


@pytest.mark.parametrize("text", ["500", "-1MB", "lots", "1,5GB", "9" * 400 + "GB"], ids=lambda text: text[:5])
def test_a_bound_that_is_no_size_is_an_error_and_deletes_nothing(shop, monkeypatch, text):
    shop.check()
    before = stored(shop.cache)
    with pytest.raises(aftershock.AftershockError, match=r"--max-size .* like 500MB"):
        aftershock.prune_cache(repo=shop.repo.path, max_size=text)
    monkeypatch.setenv("AFTERSHOCK_CACHE_MAX_SIZE", text)
    with pytest.raises(aftershock.AftershockError, match=r"AFTERSHOCK_CACHE_MAX_SIZE .* like 500MB"):
        shop.check()
    assert stored(shop.cache) == before


def stages(done):
    return [re.fullmatch(r"aftershock: time: (.*?) +\d+\.\d\d s", line)[1] for line in done.stderr.splitlines()]


def test_timings_go_to_standard_error_and_leave_the_answer_alone(shop):
    cold, warm = (shop.repo.run(*CHECK, "--timings") for _ in range(2))
    assert cold.stdout == warm.stdout == shop.expected()
    assert {"Parsing", "Linking"} <= set(stages(cold))
    assert "Parsing" not in stages(warm)
    assert stages(cold)[-1] == stages(warm)[-1] == "Total"
    assert "Parsing" in stages(shop.repo.run("graph", "stats", "--timings", "--no-cache"))
