"""What a check saves, and the commands that find, replay, move and prune it."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import aftershock
from aftershock.review.stores import buckets
from aftershock.support import clock

CHECK = ("check", "--base", "main", "--format", "json")
SAMPLES = Path(__file__).parent / "formats"


@pytest.mark.parametrize(
    ("store_url", "artifact_place"),
    [("sqlite", "folder"), ("postgres", "bucket"), ("d1", "database"), ("server", "bucket")],
    indirect=True,
)
def test_a_check_saves_its_whole_result_and_prints_the_same(shop, store_url, artifact_place):
    head = shop.commit({"shop/tax.py": "def rate(country=None):\n    return 2\n"})
    plain = shop.run(*CHECK, env={"AFTERSHOCK_STORE_URL": "", "AFTERSHOCK_STORE_TOKEN": ""})
    saving = shop.run(*CHECK, "--pr", "12")
    assert (saving.returncode, saving.stdout, saving.stderr) == (0, plain.stdout, "")

    saved, report = shop.json("snapshots", "show", head), json.loads(plain.stdout)
    assert saved["report"] == report
    key = {name: saved["snapshot"][name] for name in ("pr", "commit", "uncommitted", "risk")}
    assert key == {"pr": 12, "commit": head, "uncommitted": "", "risk": report["risk"]["score"]}
    assert saved["hypotheses"] == shop.json("context", "--base", "main")["hypotheses"] != []
    assert saved["files"]["shop/cart.py"] == shop.git("rev-parse", "HEAD:shop/cart.py")
    assert {it["path"] for it in saved["facts"]["definitions"]} == {
        *report["files"]["changed"],
        *report["files"]["impacted"],
    }
    assert ("shop/cart.py::total", "shop/tax.py::rate") in {(it["from"], it["to"]) for it in saved["facts"]["edges"]}

    replayed = shop.run("replay", report["evidence"][:12], "--format", "json")
    assert (replayed.returncode, replayed.stdout) == (0, plain.stdout)


def test_without_a_store_nothing_is_saved_or_imported(shop):
    done = shop.run(*CHECK, "--pr", "12", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 1 and "aftershock.gate" in done.stderr
    for module in (
        "aftershock.review.memory",
        "aftershock.review.snapshots",
        "aftershock.model.answers.snapshots",
        "sqlite3",
        "obstore",
    ):
        assert module not in done.stderr
    assert [file.name for file in (shop.path / ".git/aftershock").iterdir()] == ["cache"]
    for command in (("snapshots", "list"), ("replay", shop.head)):
        assert "AFTERSHOCK_STORE_URL" in shop.run(*command).stderr
    assert "Set both" in shop.run(*CHECK, env={"AFTERSHOCK_STORE_TOKEN": "alone"}).stderr


def test_the_pull_request_is_the_named_one_or_that_of_the_ci(shop, store, monkeypatch):
    shop.check()
    shop.check(snapshot=False, pr=4)
    monkeypatch.setenv("CI_MERGE_REQUEST_IID", "5")
    shop.check()
    shop.run(*CHECK, "--mr", "6")
    assert sorted(it.pr for it in shop.snapshots()) == [0, 5, 6]
    assert [it["pr"] for it in shop.json("snapshots", "list", "--pr", "5")] == [5]


def test_runs_on_one_commit_are_told_apart_and_a_repeat_is_not(shop, store):
    shop.check(hops=1, head="HEAD")
    shop.check(head="HEAD")
    committed = shop.check(head="HEAD")
    shop.write({"shop/tax.py": "def rate():\n    return 3\n"})
    edited = shop.check()
    assert [it.uncommitted for it in shop.snapshots(sha="HEAD")] == ["working tree", "", ""]
    for sha, report in {"topic": committed, shop.head[:7].upper(): committed, edited.evidence: edited}.items():
        assert aftershock.replay(sha, repo=shop.path) == report
    assert "the latest of 2 results" in shop.run("replay", "HEAD").stderr
    assert "+ working tree" in shop.run("snapshots", "list").stdout
    assert "Raise --limit" in shop.run("snapshots", "list", "--limit", "2").stderr


def test_a_file_wins_and_a_name_needs_no_clone(shop, store, tmp_path):
    saved = shop.check()
    shop.write({"shop/tax.py": "def rate():\n    return 3\n"})
    other = shop.check(record=shop.path / saved.evidence[:12], snapshot=False)
    assert shop.json("replay", saved.evidence[:12])["evidence"] == other.evidence
    elsewhere = {"cwd": tmp_path, "env": {"AFTERSHOCK_REPO_NAME": "shop"}}
    assert shop.json("replay", saved.evidence[:12], **elsewhere)["evidence"] == saved.evidence
    assert "has no snapshot" in shop.run("replay", saved.evidence, env={"AFTERSHOCK_REPO_NAME": "blog"}).stderr
    assert "Cannot read 'typo.evidence'" in shop.run("replay", "typo.evidence").stderr


def test_a_path_that_is_not_utf8_is_saved(shop, store):
    shop.commit({"caf\udce9.txt": "x"})
    report = shop.check()
    assert "caf\udce9.txt" in aftershock.show_snapshot("HEAD", repo=shop.path).files
    assert aftershock.replay("HEAD", repo=shop.path) == report


def test_an_altered_artifact_is_refused_and_the_next_check_mends_it(shop, store, artifact_place):
    report = shop.check()
    [snapshot] = shop.snapshots()
    if bucket := buckets.configured("shop"):
        bucket.put(snapshot.recording, b"other")
    else:
        with closing(sqlite3.connect(store)) as database, database:
            database.execute("UPDATE chunks SET data = 'A' || substr(data, 2)")
    with pytest.raises(aftershock.AftershockError, match="does not match its hash"):
        aftershock.replay("HEAD", repo=shop.path)
    shop.check()
    assert aftershock.replay("HEAD", repo=shop.path) == report


def test_artifacts_outside_are_not_forgotten_when_their_place_is_not_named(shop, store, tmp_path):
    place = {"AFTERSHOCK_ARTIFACT_URL": (tmp_path / "the artifacts").as_uri()}
    shop.run(*CHECK, env=place)
    for command in (("replay", "HEAD"), ("snapshots", "prune", "--keep", "0")):
        assert "Set AFTERSHOCK_ARTIFACT_URL" in shop.run(*command).stderr
    assert len(list(tmp_path.glob("the artifacts/*/*"))) == 2
    assert "0 snapshots and 2 artifacts" in shop.run("snapshots", "prune", env=place).stdout
    assert list(tmp_path.glob("the artifacts/*/*")) == []


@pytest.mark.parametrize(
    ("options", "left", "artifacts"),
    [
        ({}, [1, 10, 100], 0),
        ({"older_than": 30}, [1, 10], 2),
        ({"keep": 1}, [1], 2),
        ({"older_than": 0.5, "keep": 2}, [1, 10], 2),
        ({"keep": 0}, [], 4),
    ],
)
def test_prune_goes_by_age_and_count_and_a_dry_run_tells_the_same(shop, store, monkeypatch, options, left, artifacts):
    now = clock.now()
    for days in (100, 10, 1):
        with monkeypatch.context() as then:
            then.setattr(clock, "now", lambda days=days: now - days * 86_400_000)
            shop.check(pr=days, hops=1 if days == 100 else 2)
    monkeypatch.setattr("aftershock.review.snapshots.catalog._PAGE", 2)
    told = aftershock.prune_snapshots(repo=shop.path, dry_run=True, **options)
    assert len(shop.snapshots()) == 3
    done = aftershock.prune_snapshots(repo=shop.path, **options)
    assert (told.snapshots, told.kept, told.artifacts) == (done.snapshots, done.kept, done.artifacts)
    assert ([it.pr for it in shop.snapshots()], done.artifacts) == (left, artifacts)
    assert all(aftershock.replay(it.id, repo=shop.path).evidence == it.evidence for it in shop.snapshots())


def test_a_check_that_meets_a_removal_never_refers_to_what_is_gone(shop, store, tmp_path, monkeypatch):
    monkeypatch.setenv("AFTERSHOCK_ARTIFACT_URL", str(tmp_path / "artifacts"))
    monkeypatch.setattr("aftershock.review.snapshots.bundle._PAUSES", (0, 0))
    report, delete = shop.check(), buckets.Folder.delete
    monkeypatch.setattr(buckets.Folder, "delete", lambda folder, name: (shop.check(), delete(folder, name)))
    aftershock.prune_snapshots(repo=shop.path, keep=0)
    assert (shop.snapshots(), len(shop.unsent())) == ((), 1)
    aftershock.sync_memory(repo=shop.path)
    assert aftershock.replay("HEAD", repo=shop.path) == report


def test_snapshots_move_to_another_store_and_place(shop, store, tmp_path, monkeypatch):
    report, before = shop.check(pr=3), shop.snapshots()
    assert shop.run("snapshots", "export", str(tmp_path / "out")).stdout == "Exported 1 snapshot.\n"
    monkeypatch.setenv("AFTERSHOCK_STORE_URL", str(tmp_path / "other.db"))
    monkeypatch.setenv("AFTERSHOCK_ARTIFACT_URL", str(tmp_path / "artifacts"))
    for _ in range(2):
        assert shop.run("snapshots", "import", str(tmp_path / "out")).stdout == "Imported 1 snapshot.\n"
    assert (shop.snapshots(), aftershock.replay("HEAD", repo=shop.path)) == (before, report)

    [file] = (tmp_path / "out").iterdir()
    file.write_bytes(file.read_bytes()[:-1])
    assert "is damaged" in shop.run("snapshots", "import", str(tmp_path / "out")).stderr


def test_an_export_of_no_snapshots_can_be_imported(shop, store, tmp_path):
    assert aftershock.export_snapshots(tmp_path / "out", repo=shop.path) == 0
    assert aftershock.import_snapshots(tmp_path / "out", repo=shop.path) == 0


@pytest.mark.parametrize("sample", ["store-2.sql", "export-1"])
def test_what_was_stored_keeps_opening(shop, store, sample):
    """The samples are never regenerated."""
    if sample.endswith(".sql"):
        Path(store).parent.mkdir()
        with closing(sqlite3.connect(store)) as database:
            database.executescript((SAMPLES / sample).read_text(encoding="utf-8"))
    else:
        aftershock.import_snapshots(SAMPLES / sample, repo=shop.path)
    [snapshot] = shop.snapshots(pr=12)
    saved = aftershock.show_snapshot(snapshot.id, repo=shop.path)
    assert saved.report["verdict"] == aftershock.replay(snapshot.commit, repo=shop.path).verdict == "WARN"
    assert "shop/cart.py::total" in {it.id for it in saved.facts.definitions}
    assert "shop/tax.py::rate gained optional country" in shop.run("snapshots", "show", snapshot.evidence[:12]).stdout
