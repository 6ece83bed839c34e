"""Recorded footprints as the code moves on: what they select, when they are stale, and what the gate makes of them."""

import json

import pytest

import aftershock
from aftershock.model.answers.report import SelectedTest
from aftershock.testing.runners.shares import shard_of, within_budget

CORE = """
def cheap():
    return 1
def dear():
    return 2
def never():
    return 3
def kind(name):
    return name
def price(name):
    return {"cheap": cheap, "dear": dear, "never": never}[kind(name)]()
"""
SHOP = {
    ".gitignore": "__pycache__\n.pytest_cache\n",
    "core.py": CORE,
    "flags.py": "def choice():\n    return 'cheap'\n",
    "tests/test_cheap.py": "from core import price\nfrom flags import choice\ndef test_cheap():\n    price(choice())\n",
    "tests/test_dear.py": "from core import price\ndef test_dear():\n    assert price('dear') < 5\n",
}
DEARER = {"core.py": CORE.replace("return 2", "return 4")}


@pytest.fixture
def shop(repo, monkeypatch):
    for name in ("VIRTUAL_ENV", "PYTEST_ADDOPTS", "PYTEST_XDIST_WORKER"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    repo.commit(SHOP)
    assert repo.run("tests", "--all", "--run").returncode == 0
    return repo


def chosen(repo, **options):
    tests = aftershock.check(repo=repo.path, base="HEAD", **options).tests
    return {it.id.rpartition("::test_")[2]: it.footprint or it.why for it in tests}


def test_they_narrow_the_selection_unless_they_are_switched_off_and_are_replayed(shop, tmp_path):
    shop.write(DEARER)
    assert (chosen(shop), chosen(shop, footprints=False).keys()) == ({"dear": "ran"}, {"cheap", "dear"})
    assert "footprints" not in shop.json("check", "--base", "HEAD", "--no-footprints")
    checked = shop.run("check", "--base", "HEAD", "--format", "json", "--record", str(tmp_path / "a.evidence"))
    assert json.loads(checked.stdout)["footprints"]["dropped_tests"] == 1
    shop.run("footprints", "clear")
    assert shop.run("replay", str(tmp_path / "a.evidence"), "--format", "json").stdout == checked.stdout


def test_they_outlast_moved_lines_a_renamed_file_and_a_rewritten_history(shop):
    renamed = {path: text.replace("from core", "from prices") for path, text in SHOP.items() if "tests/" in path}
    shop.write(renamed | {"core.py": None, "prices.py": "# Prices.\n\n" + CORE, "README.md": "A shop."})
    shop.git("add", "-A")
    shop.git("commit", "--amend", "-m", "Another history")
    shop.write({"prices.py": "# Prices.\n\n" + DEARER["core.py"]})
    assert chosen(shop) == {"dear": "ran"}


@pytest.mark.parametrize(
    "since",
    [
        {"flags.py": "def choice():\n    return 'dear'\n"},
        {"flags.py": "from other import choice\n", "other.py": "def choice():\n    return 'dear'\n"},
    ],
    ids=["a body", "an import"],
)
def test_a_test_that_may_now_take_another_path_is_stale(shop, since):
    shop.commit(since)
    shop.write(DEARER)
    assert chosen(shop) == {"dear": "ran", "cheap": "stale"}
    shop.run("tests", "--base", "HEAD", "--run")
    assert chosen(shop) == {"dear": "ran", "cheap": "ran"}


def test_a_run_on_one_branch_leaves_another_its_footprints(shop):
    shop.write({"flags.py": "def choice():\n    return 'dear'\n"})
    shop.run("tests", "--base", "HEAD", "--run")
    shop.write({"flags.py": SHOP["flags.py"]} | DEARER)
    assert chosen(shop) == {"dear": "ran"}


def test_a_new_test_is_left_to_the_graph(shop):
    shop.commit({"tests/test_new.py": "from core import price\ndef test_new():\n    price('dear')\n"})
    shop.write(DEARER)
    assert chosen(shop) == {"dear": "ran", "new": "none"}


def test_a_failure_comes_first_and_never_shrinks_a_footprint(shop):
    shop.write({"core.py": CORE.replace("return name", "assert name == 'cheap'\n    return name")})
    assert shop.run("tests", "--all", "--run").returncode == 1
    shop.commit()
    shop.write({"core.py": CORE.replace("return 2", "return 4")})
    assert [*chosen(shop).items()] == [("dear", "ran"), ("cheap", "ran")]


def test_a_function_that_no_test_entered_is_a_certain_gap(shop):
    shop.write({"core.py": CORE.replace("return 3", "return 5")})
    assert aftershock.check(repo=shop.path, base="HEAD", footprints=False).uncovered == ()
    gaps = aftershock.check(repo=shop.path, base="HEAD").uncovered
    assert [(it.id, it.evidence, bool(it.doubt)) for it in gaps] == [("core.py::never", "coverage", False)]
    shop.write({"tests/test_never.py": "from core import price\ndef test_never():\n    price('never')\n"})
    assert aftershock.check(repo=shop.path, base="HEAD").uncovered == ()


def test_damaged_footprints_are_set_aside_with_a_note(shop):
    file = shop.path / ".git/aftershock/footprints/whole.footprints"
    file.write_bytes(file.read_bytes()[:-9])
    done = shop.write(DEARER).run("tests", "--base", "HEAD", "--format", "json")
    assert (len(json.loads(done.stdout)["tests"]), "set aside" in done.stderr) == (2, True)
    assert [it.name for it in file.parent.iterdir()] == ["whole.damaged"]


def test_shards_and_a_budget_say_what_they_leave(shop):
    shards = [shop.json("tests", "--all", "--shard", f"{number}/2") for number in (1, 2)]
    assert [[it["id"] for it in each["tests"]] for each in shards] == [each["other_shards"] for each in shards[::-1]]
    done = shop.run("tests", "--all", "--budget", "0.1ms")
    assert "the budget leaves out 2 tests" in done.stderr


@pytest.mark.parametrize("option", [("--budget", "soon"), ("--budget", "0"), ("--budget", "9s"), ("--shard", "3/2")])
def test_a_share_that_cannot_be_had_gets_one_line(repo, option):
    repo.commit(SHOP)
    done = repo.run("tests", "--all", *option)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_shards_are_even_and_a_budget_takes_the_first_that_fit():
    lengths = {"a": 7, "b": 5, "c": 4, "d": 3, "e": 1}
    tests = [SelectedTest(id, id, "ran", "") for id in lengths]
    assert ["".join(it.id for it in shard_of(tests, lengths.get, number, 2)) for number in (1, 2)] == ["ad", "bce"]
    assert "".join(it.id for it in within_budget(tests, lengths.get, lambda id: [id], 11)) == "ac"
