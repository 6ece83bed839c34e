"""What the specs of schemas cannot show: the words of a warning, its replay, questions, and odd files."""

import json
import random
from pathlib import Path

import pytest
from test_specs import files_of

from aftershock import languages
from aftershock.index.extraction import extract

SPECS = Path(__file__).parent / "specs" / "schemas"
PROJECT = {
    "schema.prisma": "model User {\n  id Int @id\n  age Int\n  bio String?\n}\n",
    "migrations/1.sql": "CREATE TABLE users (id INT, age INT);\n",
    "app.ts": "export function adults() {\n  return prisma.user.findMany({ where: { age: 18 } });\n}\n",
}


def test_a_warning_says_what_changed_and_is_replayed(repo, tmp_path):
    repo.commit(PROJECT)
    schema = PROJECT["schema.prisma"].replace("  bio String?\n", "")
    repo.write({"schema.prisma": schema, "migrations/2.sql": "ALTER TABLE users DROP COLUMN bio;\n"})
    checked = repo.run("check", "--format", "json", "--record", str(tmp_path / "a.evidence"))
    report = json.loads(checked.stdout)
    assert [it["message"].partition(": ")[2] for it in report["reasons"]] == [
        "migrations/2.sql drops users.bio; schema.prisma removes User.bio"
    ]
    assert "schema.prisma::User.bio" in [it["id"] for it in report["changed"]]
    assert repo.run("replay", str(tmp_path / "a.evidence"), "--format", "json").stdout == checked.stdout


def test_a_field_is_a_target(repo):
    repo.commit(PROJECT)
    assert "app.ts::adults" in repo.run("impact", "schema.prisma::User.age", "--format", "json").stdout


def test_a_string_is_found_behind_a_byte_order_mark_and_carriage_returns(repo):
    repo.commit(PROJECT | {"ages.py": b'\xef\xbb\xbf# \xc3\xa9\r\n\r\nAGES = """\r\n  SELECT age FROM users"""\r\n'})
    repo.write({"migrations/2.sql": b"\xef\xbb\xbfALTER TABLE users\r\nDROP age;\r\n"})
    broken = json.loads(repo.run("check", "--format", "json").stdout)["broken"]
    assert [(it["id"], it["line"]) for it in broken] == [("ages.py::AGES", 4)]


@pytest.mark.parametrize("spec", sorted(SPECS.iterdir()), ids=lambda path: path.stem)
def test_a_schema_that_lacks_its_end_or_any_word_is_read(spec):
    text = spec.read_text(encoding="utf-8")
    for path, whole in files_of(text, "-"):
        words = whole.split(" ") if languages.is_document(path) else []
        for index in range(len(words)):
            for kept in (words[:index], words[:index] + words[index + 1 :]):
                assert extract(languages.suffix_of(path), " ".join(kept).encode())


@pytest.mark.parametrize("spec", sorted(SPECS.iterdir()), ids=lambda path: path.stem)
def test_a_schema_that_is_cut_or_spliced_anywhere_is_read(spec):
    chance = random.Random(0)
    for path, whole in files_of(spec.read_text(encoding="utf-8"), "-"):
        for _ in range(50 if whole and languages.is_document(path) else 0):
            cut, resumed = (chance.randrange(len(whole)) for _ in range(2))
            for text in (whole[:cut], whole[:cut] + chance.choice("(){}[]\"'@:,.=\n") + whole[resumed:]):
                assert extract(languages.suffix_of(path), text.encode())


@pytest.mark.parametrize("suffix", [".graphql", ".prisma", ".proto", ".sql"])
def test_brackets_without_end_are_read(suffix):
    for start, bracket in (("type A { a: ", "["), ("model A { a B @c", "("), ("create view a as select ", "(")):
        assert extract(suffix, (start + bracket * 5000).encode())


@pytest.mark.parametrize(
    "edit",
    [
        {"db/migrations/2.sql": "ALTER TABLE users DROP COLUMN bio;\n"},
        {"db/schema.prisma": PROJECT["schema.prisma"].replace("age Int", "age String")},
    ],
    ids=["migration", "schema"],
)
def test_a_schema_in_a_folder_of_its_own_selects_tests_and_is_a_finding(repo, edit):
    repo.commit(
        {
            "db/schema.prisma": PROJECT["schema.prisma"],
            "db/migrations/1.sql": "CREATE TABLE users (id INT, bio TEXT);\n",
            "db/seed.py": "print(1)\n",
            "store.py": "def load():\n    return 1\n",
            "test_store.py": "from store import load\ndef test_load():\n    load()\n",
        }
    )
    repo.write(edit)
    assert [it["id"] for it in repo.json("check")["tests"]] == ["test_store.py::test_load"]
    (finding,) = json.loads(repo.run("check", "--format", "codequality").stdout)
    assert (finding["check_name"].rpartition("/")[2], finding["location"]["path"]) == ("schema-change", *edit)


@pytest.mark.parametrize(
    ("statement", "name", "words"),
    [
        ("alter table users drop column age", "ALTER TABLE users DROP age", "drops users.age"),
        ("update users set age = 1", "UPDATE users", "runs `UPDATE users`"),
        ("DELETE FROM users WHERE age = 1", "DELETE FROM users", "runs `DELETE FROM users`"),
        ("ALTER TABLE users ADD CHECK (age > 0)", "ALTER TABLE users ADD CHECK", "adds a constraint to users"),
        (
            "ALTER TABLE users ADD CONSTRAINT own FOREIGN KEY (age) REFERENCES ages",
            "ALTER TABLE users ADD CONSTRAINT own",
            "adds a constraint to users",
        ),
        ("CREATE UNIQUE INDEX one ON users (age)", "CREATE UNIQUE INDEX one", "adds a constraint to users"),
    ],
)
def test_a_statement_is_named_in_its_own_words(repo, statement, name, words):
    repo.commit(PROJECT)
    repo.write({"migrations/2.sql": f"{statement};\n"})
    report = json.loads(repo.run("check", "--format", "json").stdout)
    assert f"migrations/2.sql::{name}" in [it["id"] for it in report["changed"]]
    assert [it["message"].partition(": ")[2] for it in report["reasons"]] == [f"migrations/2.sql {words}"]
