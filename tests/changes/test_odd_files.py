"""Files as people really save them work, and what cannot be analysed never passes."""

import os

import pytest

import aftershock

TEXT = "# é\ndef tag():\n    return 'né'\n\ndef größe():\n    return 7\n"
USER = {"main.py": "import lib\ndef use(): lib.größe()", "test_main.py": "import main\ndef test_it(): main.use()"}
SAVED = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "Latin-1": lambda text: text.replace("# é", "# -*- coding: latin-1 -*-").encode("latin-1"),
    "Mac Roman": lambda text: text.replace("# é", "# vim: set fileencoding=mac-roman :").encode("mac-roman"),
    "Emacs's name for UTF-8": lambda text: text.replace("# é", "# -*- coding: utf-8-unix -*- é").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_an_edit_has_its_name_and_line_however_the_file_is_saved(check, save):
    answer = check({"lib.py": save(TEXT), **USER}, {"lib.py": save(TEXT.replace("7", "8"))})
    assert [(item.id, item.line) for item in answer.report.changed] == [("lib.py::größe", 5)]
    assert (answer.verdict, answer.radius) == ("PASS", {"main.py::use": 1})


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_saving_it_another_way_changes_nothing(check, save):
    answer = check({"lib.py": TEXT, **USER}, {"lib.py": save(TEXT)})
    assert (answer.verdict, answer.changed, answer.tests) == ("PASS", {}, set())


@pytest.mark.parametrize("path", ["mes données/été 1.py", 'a"b\\c.py', "-a.py", "a::b.py", "[a]*.py"])
def test_a_path_keeps_its_name(check, path):
    text = "def a(): return 7\ndef b(): a()"
    answer = check({path: text}, {path: ("7", "8")})
    assert (answer.changed, answer.radius) == ({f"{path}::a": "modified"}, {f"{path}::b": 1})


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("def größe(:\n", "could not be parsed at line 1"),
        (
            "<<<<<<< HEAD\nx = 1\n=======\nx = 2\n>>>>>>> other\n",
            "could not be parsed at line 1, and has a merge conflict's marker at line 1",
        ),
        ("#" * 2**21 + "\n", "is larger than 2 MB"),
        ("x = " + "[" * 5000 + "]" * 5000, "is nested more than 200 levels deep"),
        ("f(" * 5000 + ")" * 5000, "is nested more than 200 levels deep"),
        ("a().b(k=" * 5000 + "1" + ")" * 5000, "is nested more than 200 levels deep"),
        ("".join(" " * n + "if a:\n" for n in range(250)) + " " * 250 + "a", "is nested more than 200 levels deep"),
        (TEXT.encode("utf-16"), "is binary, or in an encoding that is not read"),
    ],
    ids=["syntax", "conflict markers", "size", "brackets", "calls", "chains", "blocks", "UTF-16"],
)
def test_source_that_cannot_be_read_warns_and_breaks_nothing(check, content, problem):
    answer = check({"lib.py": TEXT, **USER}, {"lib.py": content})
    assert (answer.verdict, answer.limitations) == ("WARN", [f"lib.py {problem}"])
    assert (answer.changed, answer.broken, answer.tests) == ({}, {}, {"test_main.py::test_it"})


def test_the_repair_of_a_syntax_error_passes(check):
    answer = check({"lib.py": "def größe(:\n", **USER}, {"lib.py": "def größe(): return 7"})
    assert (answer.verdict, answer.limitations, answer.tests) == ("PASS", [], {"test_main.py::test_it"})


def test_an_unreadable_file_outside_the_change_is_named_and_leaves_the_verdict(check):
    answer = check({"lib.py": TEXT, "old.py": "def (", **USER}, {"lib.py": ("7", "8")})
    assert (answer.verdict, answer.limitations) == ("PASS", ["old.py could not be parsed at line 1"])
    assert answer.report.health.skipped == 1


def test_no_readable_source_at_all_is_no_answer(check):
    with pytest.raises(aftershock.AftershockError, match="No source file could be analysed"):
        check({"README": ""}, {"a.py": "def ("})


@pytest.mark.parametrize("path", ["core.rs", "ui/app.coffee", "bin/deploy", "Main.JAVA", "a.pyx"])
@pytest.mark.parametrize("after", ["#!/bin/sh\nnew\n", None], ids=["edited", "deleted"])
def test_a_language_that_is_not_read_warns(check, path, after):
    answer = check({"lib.py": TEXT, path: "#!/bin/sh\nold\n"}, {path: after})
    assert (answer.verdict, answer.limitations) == ("WARN", [f"{path} is in a language that is not read"])


def test_a_changed_source_file_whose_name_is_not_utf8_warns(check):
    path = os.fsdecode(b"caf\xe9.py")
    answer = check({"lib.py": TEXT}, {path: TEXT})
    assert (answer.verdict, answer.limitations) == ("WARN", [f"{path} has a name that is not UTF-8"])


def test_an_unchanged_one_is_named_as_skipped(check):
    path = os.fsdecode(b"caf\xe9.py")
    answer = check({"lib.py": TEXT, path: TEXT, **USER}, {"lib.py": ("7", "8")})
    assert (answer.verdict, answer.limitations) == ("PASS", [f"{path} has a name that is not UTF-8"])
    assert answer.report.health.skipped == 1


def test_prose_and_images_pass_and_select_nothing(check):
    head = {"README.md": "New.", "docs/a.rst": "New.", "LICENSE": "New.", "logo.png": b"\x89PNG\0\1"}
    answer = check({"lib.py": TEXT, **USER}, head)
    assert (answer.verdict, answer.tests, answer.report.risk.score) == ("PASS", set(), 0)


def test_binary_and_empty_files_are_listed(check):
    head = {"model.bin": b"\0\xff" * 99, "empty": b"", "empty.py": b"", "empty.ts": b""}
    answer = check({"lib.py": TEXT, **USER}, head)
    assert (answer.verdict, answer.changed, answer.limitations) == ("PASS", {}, [])
    assert answer.report.files.changed == tuple(sorted(head))


def test_emptying_a_file_removes_its_definitions(check):
    assert list(check({"lib.py": TEXT, **USER}, {"lib.py": b""}).broken) == ["main.py::use"]


def test_links_are_listed_and_not_followed(repo):
    repo.commit({"lib.py": TEXT, **USER})
    for name, target in {"copy.py": "lib.py", "loop.py": "loop.py", "gone.py": "nowhere", "here": "."}.items():
        (repo.path / name).symlink_to(target)
    report = aftershock.check(repo=repo.path, base="HEAD", cache=False)
    assert (report.verdict, report.changed, report.health.files) == ("PASS", (), 3)
    assert report.files.changed == ("copy.py", "gone.py", "here", "loop.py")


def test_a_module_that_gives_way_to_a_link_breaks_nothing(repo):
    repo.commit({"lib.py": TEXT, **USER})
    repo.write({"lib.py": None, "real/core.py": TEXT})
    (repo.path / "lib.py").symlink_to("real/core.py")
    assert aftershock.check(repo=repo.path, base="HEAD", cache=False).broken == ()


def test_a_folder_that_gives_way_to_a_submodule_breaks_nothing(repo):
    base = repo.commit(
        {"ext/__init__.py": "", "ext/lib.py": TEXT, "main.py": "from ext import lib\ndef use(): lib.tag()"}
    )
    repo.git("rm", "-rq", "ext")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{base},ext")
    report = aftershock.check(repo=repo.path, base="HEAD", staged=True, cache=False)
    assert report.broken == ()
    assert "ext" in report.files.changed


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "import b\ndef f(): return b.g(), 7", "b.py": "import a\ndef g(): a.f()"},
        {"a.py": "from b import *\ndef f(): return g(), 7", "b.py": "from a import *\ndef g(): f()"},
        {
            "a.py": "from b import x, g\nclass A(x): ...\ndef f(): return g(), 7",
            "b.py": "from a import x, f, A\nclass x(A): ...\ndef g(): f()",
        },
        {
            "a.ts": 'export * from "./b"\nexport const f = () => 7',
            "b.ts": 'export * from "./a"\nimport { f } from "./b"\nexport const g = () => f()',
        },
    ],
)
def test_import_cycles_end(check, files):
    first, second = files
    assert check(files, {first: ("7", "8")}).radius == {f"{second}::g": 1}
