"""Coverage files as they arrive: from other machines, saved by other programs, or damaged."""

import json
import sqlite3
from contextlib import closing

import pytest

import aftershock

CODE = "def one():\n    return 1\n"
FILES = ["src/shop/tax.py", "src/shop/utils.py", "utils.py", "a/lib/index.py", "b/lib/index.py", "b/lib/only.py"]


def lcov(*paths):
    return "".join(f"TN:\nSF:{path}\nDA:1,1\nDA:2,0\nend_of_record\n" for path in paths)


def cobertura(sources, *paths):
    lines = '<lines><line number="1" hits="1"/><line number="2" hits="0"/></lines>'
    roots = "".join(f"<source>{source}</source>" for source in sources)
    classes = "".join(f'<class filename="{path}">{lines}</class>' for path in paths)
    body = f"<sources>{roots}</sources><packages><package><classes>{classes}</classes></package></packages>"
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<coverage>{body}</coverage>\n'


@pytest.fixture
def served(repo):
    """The files that some coverage serves for, and the limitations that concern the coverage file."""
    repo.commit()
    repo.write(dict.fromkeys(FILES, CODE))

    def check(content, name="cover.out"):
        report = aftershock.check(repo=repo.write({name: content}).path, base="HEAD", coverage=repo.path / name)
        notes = [it.message for it in report.limitations if name in it.message]
        return [gap.path for gap in report.uncovered if gap.evidence == "coverage"], notes

    return check


@pytest.mark.parametrize(
    "folder",
    [
        "src/shop/",
        "./src/shop/",
        "../src/shop/",
        "shop/",
        "/home/runner/work/shop/shop/src/shop/",
        "D:\\a\\Shop\\SRC\\shop\\",
        "src\\shop\\",
        "\\\\builds\\share\\src\\shop\\",
        "file:///C:/my%20work/src/sh%6Fp/",
        "/ci/.tox/py/lib/python3.12/site-packages/shop/",
        "/app/",
    ],
)
def test_paths_from_another_machine(served, folder):
    assert served(lcov(f"{folder}tax.py", f"{folder}utils.py")) == (["src/shop/tax.py", "src/shop/utils.py"], [])


@pytest.mark.parametrize("stranger", ["/ci/.venv/site-packages/requests/utils.py", "/ci/generated/utils.py"])
def test_a_namesake_is_not_taken_for_ours(served, stranger):
    files, notes = served(lcov("/ci/src/shop/tax.py", "/ci/b/lib/only.py", stranger))
    assert files == ["b/lib/only.py", "src/shop/tax.py"]
    assert notes == ["cover.out measures 1 file that the repository does not have: utils.py"]


def test_a_path_that_fits_several_files_goes_by_its_neighbours_or_by_where_the_coverage_lies(served):
    ambiguous = "cover.out measures 1 file that could each be several in the repository: index.py"
    assert served(lcov("lib/index.py")) == ([], [ambiguous])
    assert served(lcov("lib/index.py", "lib/only.py")) == (["b/lib/index.py", "b/lib/only.py"], [])
    assert served(lcov("lib/index.py"), "a/coverage/lcov.info") == (["a/lib/index.py"], [])
    assert served(cobertura(["/ci/a", "/ci/b"], "lib/index.py", "lib/only.py")) == (["b/lib/only.py"], [ambiguous])
    assert served(cobertura(["C:\\ci\\a"], "lib\\index.py")) == (["a/lib/index.py"], [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_as_windows_saves_it(served, encoding):
    report = json.dumps({"meta": {}, "files": {"utils.py": {"executed_lines": [1], "missing_lines": [2]}}}, indent=1)
    for text in (lcov("utils.py"), cobertura(["."], "utils.py"), report):
        assert served(f"\n{text}\n".replace("\n", "\r\n").encode(encoding)) == (["utils.py"], [])


def test_lcov_records_add_up_and_newer_tags_are_read(repo, served):
    assert served(lcov("utils.py") + "SF:utils.py\nXY:new\nDA:2,3,checksum\nend_of_record\n") == ([], [])
    repo.write({"one.js": "const one = () => 1;\n"})
    for count, files in [(0, ["one.js"]), (2, [])]:
        assert served(f"SF:one.js\nFNL:0,1,1\nFNA:0,{count},f<a,b>\nDA:1,1\nend_of_record\n") == (files, [])


def test_coverage_of_nothing_is_a_limitation(served):
    assert served("{}") == ([], ["the coverage in cover.out measures no file"])


def database(script):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(script)
        return connection.serialize()


MALFORMED = [
    (None, "Cannot read"),
    ("", "is empty"),
    ("Name  Stmts  Miss\n", "no format"),
    (b"\x1f\x8b\x08\xff", "no format"),
    (lcov("utils.py")[:-8], "stops before"),
    (lcov("utils.py").replace("2,0", "two,0"), "line 4 is no proper DA"),
    (lcov("utils.py").replace("2,0", "99999999999,0"), "no source file has a line"),
    (cobertura([], "utils.py")[:-20], "not valid Cobertura"),
    (cobertura([], "utils.py").replace(' hits="0"', ""), "count of hits"),
    ('<!DOCTYPE coverage [<!ENTITY a "b">]><coverage><packages>&a;</packages></coverage>', "entities"),
    ("<coverage><project/></coverage>", "Clover"),
    ('{"meta": {}, "files": {"utils.py": {"executed_lines": "1"}}}', "not valid coverage.py JSON"),
    ('{"a.js": {"statementMap": {"0": {"start": {}, "end": {}}}, "s": {}}}', "has no count"),
    ('{"a.js": {"statementMap": {', "not valid Istanbul"),
    (database("CREATE TABLE other (a)"), "no such table"),
    (database("CREATE TABLE coverage_schema AS SELECT 99 AS version"), "schema is 99"),
    (database("CREATE TABLE coverage_schema AS SELECT 7 AS version")[:200], "not valid coverage.py"),
]


@pytest.mark.parametrize(("content", "cause"), MALFORMED, ids=[cause for _, cause in MALFORMED])
def test_a_malformed_file_is_one_line_and_exit_2(repo, content, cause):
    repo.commit({"utils.py": CODE} | ({} if content is None else {"cover.out": content}))
    done = repo.run("check", "--coverage", "cover.out")
    assert (done.returncode, done.stdout) == (2, "")
    [line] = done.stderr.splitlines()
    assert "'cover.out'" in line
    assert cause in line


def test_the_revision_must_exist_and_have_coverage(repo):
    repo.commit({"utils.py": CODE, "cover.out": lcov("utils.py")})
    with pytest.raises(aftershock.AftershockError, match="Add --coverage"):
        aftershock.check(repo=repo.path, coverage_rev="HEAD")
    with pytest.raises(aftershock.AftershockError, match="'absent' names no commit"):
        aftershock.check(repo=repo.path, coverage=repo.path / "cover.out", coverage_rev="absent")


def test_deeply_nested_source_is_judged_without_a_cache(repo):
    repo.commit({"cover.out": lcov("deep.py")})
    repo.write({"deep.py": "def one():\n    return " + "[x for x in " * 190 + "()" + "]" * 190 + "\n"})
    report = aftershock.check(repo=repo.path, base="HEAD", coverage=repo.path / "cover.out", cache=False)
    assert [gap.evidence for gap in report.uncovered] == ["coverage"]
