"""Each kind of tree holds what git would commit, and reading it leaves the repository as it was."""

import hashlib
import os
import sys

import pytest

from aftershock import AftershockError, git

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs file names that are any bytes")


def head_of(repo, *, folder="", staged=False):
    """The head's files and links. Each file's content must be what its id says, since facts are cached by id."""
    with git.Repository(repo.path / folder) as opened:
        tree = git.compare(opened, base="HEAD", head=None, staged=staged, patch=None).head
        contents = dict(tree.read_many(tree.files, 1 << 30))
        assert {path: opened.blob_id(content) for path, content in contents.items()} == tree.files
        return contents, tree.links


def changed(repo):
    with git.Repository(repo.path) as opened:
        ends = git.compare(opened, base="HEAD", head=None, staged=False, patch=None)
        before, after = ({**tree.files, **tree.links} for tree in (ends.base, ends.head))
        return {path for path, _ in before.items() ^ after.items()}


def touch(path):
    os.utime(path, (1, 1))


def test_the_working_tree_has_edits_and_untracked_files_but_not_deleted_or_ignored_ones(repo):
    repo.commit({".gitignore": "build/\n", "same.py": "1", "edited.py": "1", "gone.py": "1"})
    repo.write({"edited.py": "2", "gone.py": None, "deep/new.py": "3", "build/out.py": "4", "empty.py": ""})

    assert head_of(repo, folder="deep")[0] == {
        ".gitignore": b"build/\n",
        "same.py": b"1",
        "edited.py": b"2",
        "deep/new.py": b"3",
        "empty.py": b"",
    }


def test_the_index_has_only_what_is_staged(repo):
    repo.commit({"a.py": "1", "gone.py": "1"})
    repo.write({"a.py": "2", "intended.py": "1", "empty.py": ""}).git("add", "a.py", "empty.py")
    repo.git("add", "--intent-to-add", "intended.py")
    repo.git("rm", "-q", "gone.py")
    repo.write({"a.py": "3", "untracked.py": "1"})

    assert head_of(repo, staged=True)[0] == {"a.py": b"2", "empty.py": b""}
    assert head_of(repo)[0]["intended.py"] == b"1"


@linux_only
@pytest.mark.parametrize("name", ["a b/é.py", 'q"\\.py', "line\nend\r.py", "tab\t.py", "-x.py", "*.py", "\udce9.py"])
def test_any_path_is_read(repo, name):
    repo.git("config", "core.quotepath", "true")
    repo.commit({name: "1"})
    assert head_of(repo)[0] == {name: b"1"}
    repo.write({name: "22"})
    assert head_of(repo)[0] == {name: b"22"}


@pytest.mark.parametrize("attributes", [False, True])
def test_converted_line_ends_are_no_change(repo, attributes):
    repo.commit({"same.py": "a\nb\n", "edited.py": "a\n", ".gitattributes": "*.py text eol=crlf\n" * attributes})
    repo.git("config", "core.autocrlf", str(not attributes))
    repo.git("config", "core.safecrlf", "true")
    repo.write({"same.py": b"a\r\nb\r\n", "edited.py": b"a\r\nc\r\n"})

    assert changed(repo) == {"edited.py"}
    assert head_of(repo)[0]["edited.py"] == b"a\nc\n"


def test_line_ends_that_git_keeps_are_kept(repo):
    repo.commit({"crlf.py": b"a\r\n", "lf.py": b"a\n"})
    repo.write({"lf.py": b"a\r\n"})
    assert changed(repo) == {"lf.py"}

    repo.git("config", "core.autocrlf", "true")
    touch(repo.path / "crlf.py")
    assert changed(repo) == set()


def test_files_outside_a_sparse_checkout_are_still_there(repo):
    repo.commit({"in/a.py": "1", "out/b.py": "2"})
    repo.git("sparse-checkout", "set", "in")
    assert not (repo.path / "out").exists()
    assert head_of(repo)[0] == {"in/a.py": b"1", "out/b.py": b"2"}


def test_an_edit_is_seen_although_git_assumes_there_is_none(repo):
    repo.commit({"a.py": "1", "b.py": "1"})
    repo.git("update-index", "--assume-unchanged", "a.py", "b.py")
    repo.write({"a.py": "2"})
    assert changed(repo) == {"a.py"}


def test_links_are_never_followed(repo, tmp_path):
    repo.commit({"lib/a.py": "1", "b.py": "1"})
    (repo.path / "lib").rename(tmp_path / "elsewhere")
    (repo.path / "lib").symlink_to(tmp_path / "elsewhere")
    (repo.path / "dangling.py").symlink_to("nowhere")
    (repo.path / "b.py").unlink()
    (repo.path / "b.py").symlink_to(tmp_path / "elsewhere/a.py")

    files, links = head_of(repo)
    assert (files, set(links)) == ({}, {"lib", "dangling.py", "b.py"})
    repo.commit()
    assert head_of(repo) == (files, links)


def test_a_file_may_become_a_folder_or_a_pipe(repo):
    repo.commit({"a": "1", "b/c.py": "1", "pipe.py": "1"})
    repo.write({"a": None, "b/c.py": None, "pipe.py": None})
    (repo.path / "b").rmdir()
    os.mkfifo(repo.path / "pipe.py")
    repo.write({"a/x.py": "2", "b": "3"})
    assert head_of(repo)[0] == {"a/x.py": b"2", "b": b"3"}


def test_a_submodule_is_its_commit(repo, make_repo):
    inner = make_repo("repo/vendor")
    first = inner.commit({"lib.py": "1"})
    repo.commit({"a.py": "1"})
    make_repo("repo/untracked").commit({"b.py": "1"})
    inner.write({"lib.py": "2"})
    assert head_of(repo) == ({"a.py": b"1"}, {"vendor": first})

    second = inner.commit()
    assert head_of(repo)[1] == {"vendor": second}


def test_a_sha256_repository_is_read(make_repo, monkeypatch):
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    repo = make_repo("new")
    assert len(repo.commit({"a.py": "1", "b.py": "1"})) == 64
    touch(repo.path / "b.py")
    assert changed(repo.write({"a.py": "2"})) == {"a.py"}


def test_a_replaced_blob_keeps_its_own_content(repo):
    repo.commit({"a.py": "1", "b.py": "2"})
    repo.git("replace", repo.git("rev-parse", "HEAD:a.py"), repo.git("rev-parse", "HEAD:b.py"))
    assert head_of(repo)[0]["a.py"] == b"1"


def test_a_touched_lfs_file_is_unchanged(repo):
    content = b"\0large"
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{hashlib.sha256(content).hexdigest()}\nsize 6\n"
    repo.commit({"same.bin": pointer, "edited.bin": pointer, ".gitattributes": "*.bin filter=lfs\n"})
    repo.git("config", "filter.lfs.clean", "git-lfs clean -- %f")
    assert changed(repo.write({"same.bin": content, "edited.bin": b"\0other"})) == {"edited.bin"}


def test_reads_keep_their_order_and_their_limit_and_may_interleave(repo):
    files = {f"{number:03}.txt": b"x" * number * 1000 for number in range(120)}
    repo.commit(dict(list(files.items())[::2]))
    repo.write(files)
    with git.Repository(repo.path) as opened:
        tree = git.working_tree(opened)
        read = [(*pair, tree.read("002.txt")) for pair in tree.read_many(reversed(files), 50_000)]
    assert read == [
        (path, files[path] if len(files[path]) <= 50_000 else None, files["002.txt"]) for path in reversed(files)
    ]


def test_a_file_that_changes_in_mid_run_is_an_error(repo):
    repo.commit()
    with git.Repository(repo.write({"a.py": "1"}).path) as opened:
        tree = git.working_tree(opened)
        repo.write({"a.py": "2"})
        with pytest.raises(AftershockError, match="changed while"):
            tree.read("a.py")


def test_a_missing_blob_is_an_error_and_later_reads_are_right(repo):
    commit = repo.commit({"a.py": "1", "b.py": "2", "c.py": "3"})
    blob = repo.git("rev-parse", "HEAD:a.py")
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    with git.Repository(repo.path) as opened:
        tree = opened.tree(commit)
        with pytest.raises(AftershockError, match=r"'a\.py'.*git fsck"):
            list(tree.read_many(["a.py", "b.py"], 10))
        assert tree.read("c.py") == b"3"


@pytest.mark.parametrize("head", ["working tree", "index", "patch"])
def test_nothing_is_written_and_no_configured_program_runs(repo, tmp_path, head):
    repo.commit({"a.py": "1\n", "b.py": "1\n", ".gitattributes": "*.py filter=my.own diff=own\n"})
    patch = repo.write({"a.py": "2\n", "new.py": "3\n"}).git("diff").encode()
    touch(repo.path / "b.py")
    touch(repo.path / ".git/index")  # makes git doubt every entry, and look at the files
    program = repo.path / ".git/hooks/post-index-change"
    program.parent.mkdir(exist_ok=True)
    program.write_text(f"#!/bin/sh\ntouch '{tmp_path}/ran'\n")
    program.chmod(0o755)
    for key in ("filter.my.own.clean", "filter.my.own.process", "diff.own.textconv", "diff.external", "core.fsmonitor"):
        repo.git("config", key, str(program))
    for key in ("filter.my.own.required", "core.splitIndex", "core.untrackedCache"):
        repo.git("config", key, "true")

    def state():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = state()
    with git.Repository(repo.path) as opened:
        ends = git.compare(
            opened, base=None, head=None, staged=head == "index", patch=patch if head == "patch" else None
        )
        assert ends.head.read("a.py") == (b"1\n" if head == "index" else b"2\n")
    assert state() == before
