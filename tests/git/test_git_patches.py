"""A patch gives the tree that it was made from, however git was set up and the file was saved."""

import subprocess

import pytest

from aftershock import AftershockError, git

LINES = "".join(f"line {number}\n" for number in range(20))
BEFORE = {"shop/a.py": LINES, "gone.py": "gone\n", "old name.py": LINES.upper(), "crlf.py": b"a\r\nb\r\n"}
AFTER = {
    "shop/a.py": LINES.replace("line 9\n", "line 9\nmore\n"),
    "shop/né w.py": "no final newline",
    "gone.py": None,
    "old name.py": None,
    "new name.py": LINES.upper(),
    "crlf.py": b"a\r\nc\r\n",
}


def output(repo, *args):
    return subprocess.run(["git", *args], cwd=repo.path, check=True, capture_output=True).stdout


def applied(repo, patch, base=None, folder=""):
    with git.Repository(repo.path / folder) as opened:
        ends = git.compare(opened, base=base, head=None, staged=False, patch=patch)
        return ends.base_commit, dict(ends.head.read_many(ends.head.files, 1 << 20))


def committed(repo):
    with git.Repository(repo.path) as opened:
        tree = opened.tree("HEAD")
        return dict(tree.read_many(tree.files, 1 << 20))


@pytest.mark.parametrize(
    "command",
    [
        "diff HEAD~1 HEAD",
        "diff -U0 HEAD~1 HEAD",
        "diff --src-prefix=old/ --dst-prefix=new/ HEAD~1 HEAD",
        "-c diff.noprefix=true diff HEAD~1 HEAD",
        "-c diff.mnemonicPrefix=true diff HEAD~1",
        "-c color.ui=always -c core.quotepath=false diff HEAD~1 HEAD",
        "-c diff.suppressBlankEmpty=true show",
        "format-patch --stdout -1",
    ],
)
def test_each_style_of_git_diff(repo, command):
    base = repo.commit(BEFORE)
    repo.commit(AFTER)
    repo.git("config", "apply.whitespace", "error")
    assert applied(repo, output(repo, *command.split()), "HEAD~1", "shop") == (base, committed(repo))


PLAIN = "--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@\n x\n-y\n+z\n"


@pytest.mark.parametrize(
    "patch",
    [
        PLAIN.encode(),
        PLAIN.encode("utf-8-sig"),
        PLAIN.rstrip().encode(),
        PLAIN.replace("\n", "\r\n").encode(),
        PLAIN.replace("\n", "\r\n").encode("utf-16"),
        PLAIN.replace("a/a.py", "a.py.orig\t2020-01-01").replace("b/a.py", "a.py\t2020-01-02").encode(),
    ],
    ids=["plain", "bom", "no final newline", "crlf", "powershell", "diff -u"],
)
def test_each_way_of_saving_it(repo, patch):
    repo.commit({"a.py": "x\ny\n"})
    assert applied(repo, patch)[1] == {"a.py": b"x\nz\n"}


def test_a_new_file_keeps_its_folder_when_there_are_no_prefixes(repo):
    repo.commit()
    repo.commit({"a/new.py": "1\n"})
    assert applied(repo, output(repo, "diff", "--no-prefix", "HEAD~1"), "HEAD~1")[1] == {"a/new.py": b"1\n"}


@pytest.mark.parametrize("text", [{}, {"a.py": "2\n"}], ids=["alone", "with text"])
def test_binary_files_without_content_count_as_changed(repo, text):
    image = bytes(range(256)) * 9
    repo.commit({"a.py": "1\n", "edited.png": b"\0a", "gone.png": b"\0b", "é.png": image})
    before = committed(repo)
    repo.commit(
        {"edited.png": b"\0c", "gone.png": None, "new.png": b"\0d", "é.png": None, "e.png": image + b"!"} | text
    )

    _, files = applied(repo, output(repo, "diff", "HEAD~1"), "HEAD~1")
    assert files.keys() == {"a.py", "edited.png", "new.png", "e.png"}
    assert files["edited.png"] != before["edited.png"]
    assert files["a.py"] == committed(repo)["a.py"]
    assert applied(repo, output(repo, "diff", "--binary", "HEAD~1"), "HEAD~1")[1] == committed(repo)


def test_it_goes_on_the_commit_that_it_was_made_against(repo):
    fork = repo.commit({"a.py": "1\n"})
    repo.git("switch", "-qc", "feature")
    tip = repo.commit({"a.py": "2\n"})
    repo.write({"a.py": "3\n"})

    assert applied(repo, output(repo, "diff")) == (tip, {"a.py": b"3\n"})
    assert applied(repo, output(repo, "diff", "main...")) == (fork, {"a.py": b"2\n"})


@pytest.mark.parametrize(
    ("patch", "words"),
    [
        ("", "is empty"),
        ("<html>Not found</html>\n", "malformed"),
        (PLAIN.removesuffix("+z\n"), "malformed"),
        (PLAIN.replace("-y", "-other"), "does not apply.*--base"),
        (PLAIN.replace("a.py", "absent.py"), "does not apply.*absent.py"),
        ("--- /dev/null\n+++ b/../outside.py\n@@ -0,0 +1 @@\n+x\n", "outside.py"),
    ],
)
def test_a_bad_patch_is_an_error(repo, patch, words):
    repo.commit({"a.py": "x\ny\n"})
    with pytest.raises(AftershockError, match=words):
        applied(repo, patch.encode())
