"""Every command that gives a verdict goes by the map, and editing our own files is no reason to run tests."""

import json

import pytest

import aftershock

SHOP = {"shop.py": "from ledger.money import _idle\n\ndef total():\n    return _idle()\n"}
REPOS = {"ledger": {}, "shop": {"depends_on": ["ledger"], "checkout": "../shop", "deployTier": "critical"}}
PROJECT = '[project]\nname = "ledger"\n'
POLICY = "[tool.aftershock]\nhops = 2\n"


@pytest.fixture
def system(ledger, make_repo):
    make_repo("shop").commit(SHOP)
    return ledger.start(REPOS, {"pyproject.toml": PROJECT})


def remove_idle(system):
    system.edit("_idle", "_spare").repo.write({"tests/test_all.py": "def test_nothing(): ...\n"})


def remembered(repo, *options):
    repo.json("memory", "record", "--base", "HEAD", "--pr", "1", *options)
    return {it for it in ("PASS", "WARN", "FAIL") if f"PR #1: {it}" in repo.run("memory", "export").stdout}


@pytest.mark.parametrize(
    ("edit", "verdict"),
    [
        (lambda it: it.edit("7", "8"), "WARN"),
        (remove_idle, "FAIL"),
        (lambda it: it.repo.write({"system-map.yaml": "repos: 3"}), "FAIL"),
        (lambda it: it.repo.write({".aftershock.toml": "hop = 3"}), "FAIL"),
    ],
)
def test_memory_has_the_verdict_of_check(system, edit, verdict):
    edit(system)
    assert {system.report()["verdict"]} == remembered(system.repo) == {verdict}


def test_memory_and_calibration_take_a_map_and_a_name(ledger, make_repo, tmp_path):
    make_repo("shop").commit(SHOP)
    (tmp_path / "map.yaml").write_text(json.dumps({"repos": REPOS}).replace("ledger", "books").replace("../", ""))
    options = "--system-map", str(tmp_path / "map.yaml"), "--repo-name", "books"
    assert remembered(ledger.start({"ledger": {}}).edit("7", "8").repo, *options) == {"WARN"}
    ledger.repo.commit()
    assert ledger.repo.json("calibrate", "--base", "main", *options)["changes"][0]["verdicts"] == {"current": "WARN"}


def test_calibration_has_the_verdicts_and_reasons_of_check(system):
    for edit in (system.edit, lambda: system.edit("7", "8"), lambda: remove_idle(system)):
        edit()
        system.repo.commit()
    found = aftershock.calibrate(repo=system.repo.path, base="main")
    assert [it.verdicts["current"] for it in found.changes] == ["FAIL", "WARN", "PASS"]
    for it in found.changes:
        assert it.reasons == aftershock.check(repo=system.repo.path, base=it.base, head=it.commit).reasons
    assert any("today's system-map.yaml" in it for it in found.limitations)


def test_calibration_refuses_an_invalid_map(system):
    system.edit().repo.commit({"system-map.yaml": "repos: 3"})
    done = system.repo.run("calibrate", "--base", "main")
    assert (done.returncode, "system-map.yaml" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"system-map.yaml": json.dumps({"repos": REPOS | {"more": {}}})}, ()),
        ({".aftershock.toml": "hops = 2"}, ()),
        ({"pyproject.toml": PROJECT + POLICY}, ()),
        ({"surfaces/shop.surface": b"\x1f\x8b"}, ()),
        ({"ci/gate.toml": "hops = 2"}, ("--config", "ci/gate.toml")),
        ({"ci/all.yaml": json.dumps({"repos": REPOS})}, ("--system-map", "ci/all.yaml")),
    ],
)
def test_our_own_files_select_no_test_and_affect_nobody(system, files, options):
    system.repo.write(files)
    report = system.report(*options)
    assert (report["verdict"], report["tests"], report["cross_repo"]["affected"]) == ("PASS", [], [])
    assert [it["path"] for it in report["changed_files"]] == list(files)


def test_the_rest_of_a_shared_file_still_selects_tests(system):
    system.repo.write({"pyproject.toml": f'{PROJECT}dependencies = ["flask"]\n{POLICY}'})
    assert [it["why"] for it in system.report()["tests"]] == ["reaches"]


def test_a_test_that_reads_the_map_is_selected(system):
    system.repo.commit({"tests/test_map.py": 'def test_map():\n    open("system-map.yaml")\n'})
    system.repo.write({"system-map.yaml": json.dumps({"repos": REPOS | {"more": {}}})})
    assert [it["id"] for it in system.report()["tests"]] == ["tests/test_map.py::test_map"]
