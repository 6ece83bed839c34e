"""The steps, learning from history, and authors' privacy."""

import json
import os
import sqlite3
import sys
from contextlib import closing

import jsonschema
import pytest

import aftershock
from aftershock.model.answers.memory import Receipt
from aftershock.render.schema import FOLDER

OFF = {".aftershock.toml": "author_history = false\n"}


def test_record_says_what_it_did_and_a_retry_adds_nothing(project):
    project.branch("work", {"shop/jobs.py": "import os\n" + project.jobs})
    (project.repo.path / "ruff.sarif").write_bytes(project.ruff().read_bytes())
    command = "memory", "record", "--base", "main", "--pr", "12", "--author", "ann", "--findings", "ruff.sarif"
    checked = project.repo.run("check", "--base", "main", "--format", "json").stdout
    assert project.repo.run(*command).stdout == "Recorded pull request 12: 1 file touched, 2 findings (2 new).\n"
    before = project.export()
    assert project.repo.json(*command, "--head", "HEAD")["stored"] is False
    assert project.export() == before
    assert project.repo.run("check", "--base", "main", "--format", "json").stdout == checked
    shown = project.repo.run("memory", "show", "--file", "jobs.py", cwd=project.repo.path / "shop").stdout
    assert "PR #12: PASS, 2 findings in this file" in shown
    assert "shop/jobs.py:5 in launch; 1 review: #12" in shown


def test_the_steps_can_be_taken_one_by_one(project):
    project.branch("work", {"shop/tax.py": "import shop.jobs\n", "shop/spare.py": "import shop.jobs\n"})
    assert project.repo.run("memory", "sync").stdout == "Memory has the imports of 4 source files.\n"
    assert project.show(file="shop/jobs.py").importers == ("shop/spare.py", "shop/tax.py", "tests/test_jobs.py")
    project.repo.commit({"shop/spare.py": None})
    opening = "memory", "open", "--base", "main", "--pr", "1", "--author", "ann"
    assert [project.repo.json(*opening)["stored"] for _ in range(2)] == [True, False]
    project.record(1, author="bo", entries=[project.entry(path="shop/tax.py", line=1)])
    assert (project.show(author="ann").author.severities, project.show(author="bo").author) == ({"high": 1}, None)

    project.repo.commit({"shop/tax.py": None})
    aftershock.sync_memory(repo=project.repo.path)
    assert project.show(file="shop/jobs.py").importers == ("tests/test_jobs.py",)
    assert "spare" not in project.export()
    assert (project.show().files, len(project.show(file="shop/tax.py").findings)) == ((), 1)


def test_json_fits_its_schema_and_findings_may_be_piped(project):
    project.branch("work", {"shop/tax.py": "import shop.jobs\n", "shop/cart.py": "import shop.tax\n"})
    piped = json.dumps([project.entry()])
    recorded = project.repo.json("memory", "record", "--base", "main", "--pr", "1", "--findings", "-", stdin=piped)
    shown = project.repo.json("memory", "show", "--file", "shop/jobs.py")
    assert (recorded["new"], len(shown["findings"]), [it["cut"] for it in shown["receipts"]]) == (1, 1, [[], []])
    for name, answer in (("record", recorded), ("show", shown)):
        jsonschema.validate(answer, json.loads((FOLDER / f"memory-{name}.schema.json").read_text(encoding="utf-8")))


def test_reading_creates_nothing_and_the_data_folder_moves(project, tmp_path, monkeypatch):
    monkeypatch.setenv("AFTERSHOCK_DATA_DIR", str(folder := tmp_path / "a folder?#%20"))
    assert project.recall("shop/jobs.py", author="ann").recurring == ()
    assert "no hot spot yet" in project.repo.run("memory", "show").stdout
    assert not folder.exists()
    project.record(1)
    assert (os.listdir(folder), project.database.exists()) == (["memory.db"], False)


def test_a_cut_walk_says_so(project, monkeypatch):
    monkeypatch.setattr("aftershock.review.memory.queries.MAX_FINDINGS", 2)
    project.record(1, entries=[project.entry(title=title) for title in "abc"])
    project.record(2, entries=[project.entry(title="c")])
    recalled = project.recall("shop/jobs.py")
    assert (recalled.recurring[0].finding.title, recalled.receipts[0].cut) == ("c", ("max_edges",))
    monkeypatch.setattr("aftershock.review.memory.queries.MAX_FINDINGS", 3)  # just reached, which cuts nothing
    assert project.recall("shop/jobs.py").receipts == (Receipt("findings", 3, 3, 1, ()),)


def commit(repo, subject, files, email="test@example.invalid"):
    repo.write(files).git("add", "-A")
    repo.git("commit", "-q", "-m", subject, "--author", f"test <{email}>")


def test_learn_finds_partners_and_fixes_through_renames_and_mailmap(project):
    repo = project.repo
    for number, email in enumerate(["old@example.invalid", "new@example.invalid", "test@example.invalid"]):
        files = {"shop/tax.py": f"RATE = 1{number}\n", "rates.csv": f"{number}\n"}
        commit(repo, "Fix the rate", files, email)
    commit(repo, "Fix a typo", {"shop/tax.py": "RATE = 13\n"})
    commit(repo, "Fix everything", {"shop/tax.py": "RATE = 14\n"} | {f"data/{n}.csv": "1" for n in range(40)})
    mailmap = "ann <new@example.invalid> <old@example.invalid>\n"
    commit(repo, "Rename", {"shop/tax.py": None, "shop/vat.py": "RATE = 14\n", ".mailmap": mailmap})
    for _ in range(2):
        assert repo.run("memory", "learn").stdout.startswith("Learnt from 7 commits.")
    assert [(it.path, it.commits, it.fixes, it.authors) for it in project.show().files] == [("shop/vat.py", 5, 3, 2)]
    recalled = project.recall("shop/vat.py")
    assert [(it.partner, it.together, it.commits) for it in recalled.missing_partners] == [("rates.csv", 3, 5)]
    assert [it.path for it in recalled.hot_files] == ["shop/vat.py"]
    assert project.recall("shop/vat.py", "rates.csv").missing_partners == ()
    assert "example.invalid" not in project.export()

    repo.commit({"rates.csv": None})
    project.record(1, author="old@example.invalid")
    assert project.recall("shop/vat.py").missing_partners == ()
    assert project.show(author="ann").author.reviews == 1


def test_forget_leaves_no_trace_even_while_another_process_has_the_store_open(project):
    project.record(1, author="bo")
    with closing(sqlite3.connect(project.database)) as other:
        other.execute("SELECT COUNT(*) FROM nodes").fetchall()  # so the log outlives each writer
        for pr in (2, 3):
            project.record(pr, author="Zq-Unique", entries=[project.entry()])
        [(id,)] = other.execute("SELECT id FROM nodes WHERE key = 'zq-unique'")

        def traces():
            stored = b"".join(file.read_bytes() for file in project.database.parent.glob("memory.db*")).lower()
            return [word for word in ("zq-unique", id.lower()) if word.encode() in stored]

        assert len(traces()) == 2
        assert project.repo.run("memory", "forget", "--author", "zq-unique").stdout == "Forgot the author.\n"
        assert traces() == []
    assert project.show(file="shop/jobs.py").findings[0].reviews == (2, 3)
    assert project.show(author="bo").author.reviews == 1


def test_forget_fails_while_a_reader_holds_the_log_and_a_retry_finishes(project, monkeypatch):
    monkeypatch.setattr("aftershock.review.stores.sql.sqlite.WRITE_WAIT", 0.05)
    project.record(1, author="zq-unique")
    with closing(sqlite3.connect(project.database, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT COUNT(*) FROM nodes").fetchall()
        with pytest.raises(aftershock.AftershockError, match="Run this again"):
            aftershock.forget_author("zq-unique", repo=project.repo.path)
        reader.execute("COMMIT")
        aftershock.forget_author("zq-unique", repo=project.repo.path)
        assert not any(b"zq-unique" in file.read_bytes() for file in project.database.parent.glob("memory.db*"))


def test_author_history_can_be_switched_off(project, make_project):
    project.record(1, entries=[project.entry()])
    project.repo.commit(OFF)
    project.branch("work", {".aftershock.toml": None})
    project.record(2, author="zq-unique")  # the base's policy holds
    assert "zq-unique" not in project.export()
    project.repo.git("checkout", "-q", "main")
    assert aftershock.review_context(repo=project.repo.path, base="HEAD", author="ann").author is None
    assert "author_history = false" in project.repo.run("memory", "show", "--author", "ann").stderr
    other = make_project("other")
    other.repo.commit(OFF)
    aftershock.import_memory(project.export().encode(), repo=other.repo.path)
    assert ("AUTHOR" in project.export(), "AUTHOR" in other.export()) == (True, False)


@pytest.mark.skipif(sys.platform != "linux", reason="needs such file names")
def test_a_file_name_need_not_be_utf8(project):
    name = os.fsdecode(b"caf\xe9.txt")
    project.merged(1, {name: "x\n"}, entries=[project.entry(path=name, line=1)])
    aftershock.learn_history(repo=project.repo.path)
    assert project.recall(name).recurring[0].reviews == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("record --pr 0", "from 1 up"),
        ("record --pr 1 --author @", "name is empty"),
        ("record --pr 1 --findings missing.json", "Check --findings"),
        ("show --file a --rule b", "only one"),
        ("dismiss abc", "--reason"),
        ("dismiss abc --reason no", "has no finding"),
        ("import --grippy", "Name the FILE"),
    ],
)
def test_a_mistake_gets_one_line(project, arguments, words):
    done = project.repo.run("memory", *arguments.split())
    assert (done.returncode, done.stderr.count("\n"), words in done.stderr) == (2, 1, True), done.stderr
