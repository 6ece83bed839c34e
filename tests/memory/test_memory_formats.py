"""What is stored must open in every later release. The samples in `formats/` are never regenerated."""

import hashlib
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import aftershock
from aftershock.model.answers.memory import MemoryUnavailable
from aftershock.review.stores.sql import schema

SAMPLES = Path(__file__).parent / "formats"
EXPORT = SAMPLES / "export-1.jsonl"


def run_sql(file, script):
    file.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(file)) as database:
        database.executescript(script)


@pytest.fixture
def sample(project):
    run_sql(project.database, (SAMPLES / "store-1.sql").read_text(encoding="utf-8"))
    return project


def assert_is_the_sample(project):
    found = [(it.state, it.rule, it.reviews, it.reason) for it in project.show(file="shop/jobs.py").findings]
    assert found == [
        ("open", "E722", (1, 2), None),
        ("dismissed", "Slow on long lists", (2,), "Lists are short"),
        ("fixed", "F401", (1,), None),
    ]
    assert project.show(author="ann").author.severities == {"high": 1}


def test_a_store_of_version_1_opens_and_its_findings_are_recognised(sample):
    assert_is_the_sample(sample)
    assert sample.merged(3, {"shop/jobs.py": "# note\n" + sample.jobs}).new == 0
    assert sample.states() == [("open", "shop/jobs.py::launch", (1, 2, 3))]


def test_an_export_of_version_1_imports(project):
    aftershock.import_memory(EXPORT, repo=project.repo.path)
    assert_is_the_sample(project)


def test_a_new_store_has_the_tables_of_an_upgraded_one(sample, make_project):
    fresh = make_project("fresh")
    tables = []
    for project in (sample, fresh):
        project.record(9)
        with closing(sqlite3.connect(project.database)) as database:
            tables.append(database.execute("SELECT name, sql FROM sqlite_master ORDER BY name").fetchall())
    assert tables[0] == tables[1]


def test_a_later_step_is_applied_once_and_then_this_release_refuses(sample, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(schema, "STEPS", [*schema.STEPS, ("ALTER TABLE nodes ADD COLUMN extra TEXT",)])
        assert_is_the_sample(sample)
    before = sample.database.read_bytes()
    with pytest.raises(MemoryUnavailable, match=r"version \d+ of the memory format.*Upgrade aftershock"):
        sample.record(3)
    assert sample.database.read_bytes() == before


def test_a_step_that_fails_changes_nothing(sample, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(schema, "STEPS", [*schema.STEPS, ("DELETE FROM edges", "UPDATE nodes SET key = NULL")])
        with pytest.raises(MemoryUnavailable, match="cannot be upgraded"):
            sample.show()
    assert_is_the_sample(sample)


def test_another_programs_database_is_left_alone(project):
    run_sql(project.database, "CREATE TABLE orders (id)")
    before = project.database.read_bytes()
    with pytest.raises(MemoryUnavailable, match="another program's"):
        project.record(1)
    assert project.database.read_bytes() == before


def test_export_and_import_lose_nothing_and_a_repeat_adds_nothing(sample, make_project):
    other = make_project("other")
    exported = sample.repo.run("memory", "export").stdout
    assert other.repo.run("memory", "import", stdin=exported).returncode == 0
    assert other.export() == exported
    saved_on_windows = exported.replace("\n", "\r\n").encode("utf-16")
    assert aftershock.import_memory(saved_on_windows, repo=other.repo.path) == 0


def test_import_joins_two_memories(sample, make_project):
    other = make_project("other")
    other.merged(7, {"shop/jobs.py": "# note\n" + other.jobs})
    aftershock.import_memory(other.export().encode(), repo=sample.repo.path)
    assert sample.recall("shop/jobs.py").recurring[0].finding.reviews == (1, 2, 7)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: text.replace('"version":1', '"version":99'), "Upgrade aftershock"),
        (lambda text: "\n".join(text.splitlines()[:-2]), "says that it has"),
        (lambda text: text[:-9], r"Line \d+ .* is invalid"),
        (lambda text: text.replace('"key":"ann"', '"key":"al"'), r"Line \d .* not that of its key"),
        (lambda text: text.replace('"state":"fixed"', '"state":"gone"'), r"Line \d+ .* is invalid"),
        (lambda text: text.replace('"relation":"FOUND_IN"', '"relation":"IMPORTS"'), "of another type"),
        (lambda text: "[]", "no export of memory"),
    ],
)
def test_a_bad_export_is_refused_whole(project, spoil, words):
    with pytest.raises(aftershock.AftershockError, match=words):
        aftershock.import_memory(spoil(EXPORT.read_text(encoding="utf-8")).encode(), repo=project.repo.path)
    assert not project.database.exists()


@pytest.fixture
def grippy(tmp_path):
    """Still open, so that its rows are in the -wal file."""
    with closing(sqlite3.connect(tmp_path / "navi-graph.db", isolation_level=None)) as database:
        database.executescript(
            """PRAGMA journal_mode = WAL;
            CREATE TABLE nodes (id, type, data, created_at, updated_at, accessed_at, access_count);
            CREATE TABLE edges (id, source, target, relationship, weight, properties, created_at, updated_at);
            CREATE TABLE observations (id INTEGER PRIMARY KEY, node_id, source, kind, content, created_at);"""
        )

        def node(type, key, **data):
            id = f"{type}:{hashlib.sha256(f'{type}:{key}'.encode()).hexdigest()[:12]}"
            database.execute("INSERT INTO nodes VALUES (?, ?, ?, 5, 5, 5, 0)", (id, type, json.dumps(data)))
            return id

        def edge(source, relation, target):
            database.execute("INSERT INTO edges VALUES ('', ?, ?, ?, 1.0, '{}', 5, 5)", (source, target, relation))

        jobs, tax = (node("FILE", path, path=path, lang="python") for path in ("shop/jobs.py", "shop/tax.py"))
        author = node("AUTHOR", "ann", login="ann")
        edge(tax, "IMPORTS", jobs)
        for push, pr in enumerate([1, 1, 2]):
            review = node("REVIEW", push, repo="o/shop", pr=pr, status="PASS", score=85, findings_count=3)
            edge(author, "AUTHORED", review)
            for finding in (
                node("FINDING", f"{push}a", severity="HIGH", category="logic", title="Swallows errors", confidence=90),
                node("FINDING", f"{push}b", severity="PROPS", category="logic", title="Neat", confidence=90),
                node(
                    "FINDING", f"{push}c", rule_id="sinks", severity="WARN", message="Eval", file="shop/jobs.py", line=3
                ),
            ):
                edge(review, "PRODUCED", finding)
                edge(finding, "FOUND_IN", jobs)
        note = tax, "PR #2: score 85, 3 findings (PASS)"
        database.execute("INSERT INTO observations VALUES (1, ?, 'pipeline', 'history', ?, 5)", note)
        yield tmp_path / "navi-graph.db"


def test_grippys_database_comes_in_with_pushes_joined(project, grippy):
    assert project.repo.run("memory", "import", "--grippy", str(grippy)).returncode == 0
    recalled = project.recall("shop/jobs.py", author="ann")
    assert [(it.finding.rule, it.reviews) for it in recalled.recurring] == [("Swallows errors", 2), ("sinks", 2)]
    assert (recalled.author.reviews, recalled.author.severities) == (2, {"high": 1, "medium": 1})
    tax = project.show(file="shop/tax.py")
    assert (tax.files[0].reviews, tax.observations) == (1, ("PR #2: score 85, 3 findings (PASS)",))
    assert project.show(file="shop/jobs.py").importers == ("shop/tax.py",)
    assert aftershock.import_memory(grippy, grippy=True, repo=project.repo.path) == 0

    assert project.record(3, entries=[project.entry()]).new == 0
    assert project.show(file="shop/jobs.py").importers == ("tests/test_jobs.py",)


def test_a_file_that_is_not_grippys_is_named(project):
    with pytest.raises(aftershock.AftershockError, match="no database of Grippy's"):
        aftershock.import_memory(EXPORT, grippy=True, repo=project.repo.path)
