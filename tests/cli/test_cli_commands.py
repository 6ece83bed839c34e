"""The commands, as a user or a script runs them."""

import contextlib
import json
import os
import subprocess
import sys

import pytest

import aftershock

SHOP = {
    "shop/__init__.py": "",
    "shop/tax.py": "def rate():\n    return 1\n",
    "shop/cart.py": "from shop.tax import rate\n\ndef total():\n    return rate()\n",
    "shop/café.py": "from shop.cart import total\n\ndef order():\n    return total()\n",
    "README.md": "A shop.\n",
}
EDIT = {"shop/tax.py": "def rate():\n    return 2\n"}
REMOVAL = {"shop/tax.py": ""}
COMMAND = [sys.executable, "-m", "aftershock"]


@pytest.fixture
def shop(repo):
    repo.commit(SHOP)
    repo.git("switch", "-qc", "feature")
    return repo


def ids(items):
    return [item["id"] for item in items]


@pytest.mark.parametrize(
    ("change", "verdict", "usual", "strict"),
    [({"README.md": "Our shop.\n"}, "PASS", 0, 0), (EDIT, "WARN", 0, 7), (REMOVAL, "FAIL", 1, 1)],
)
def test_the_exit_code_is_the_verdict(shop, change, verdict, usual, strict):
    done = shop.write(change).run("check")
    assert (done.returncode, done.stderr) == (usual, "")
    assert verdict in done.stdout
    assert "\x1b" not in done.stdout
    assert shop.run("check", "--warn-exit-code", "7").returncode == strict


def test_every_way_to_name_the_head_gives_the_same_findings(shop, tmp_path):
    commit = shop.commit(EDIT)
    patch = shop.git("diff", "main") + "\n"
    (tmp_path / "change.diff").write_text(patch)
    reports = [
        shop.json("check"),
        shop.json("check", "--staged"),
        shop.json("check", "--head", "feature"),
        shop.json("check", "--diff", "-", stdin=patch),
        shop.json("check", "--diff", "../change.diff", "--base", "main"),
    ]
    assert [report["head"] for report in reports] == ["working tree", "index", commit, "patch", "patch"]
    assert [ids(report["radius"]) for report in reports] == [["shop/cart.py::total", "shop/café.py::order"]] * 5
    assert shop.git("status", "--porcelain", "--ignored") == ""


def test_hops_and_edges_bound_the_radius(shop):
    shop.write(EDIT)
    assert ids(shop.json("check", "--hops", "1")["radius"]) == ["shop/cart.py::total"]
    assert shop.json("check", "--edges", "extends")["radius"] == []
    assert len(shop.json("check", "--edges", "extends, calls")["radius"]) == 2


def test_the_answer_is_the_same_from_anywhere(shop, tmp_path):
    expected = shop.write(EDIT).json("check")
    assert shop.json("check", cwd=shop.path / "shop") == expected
    assert shop.json("-C", "repo", "check", cwd=tmp_path) == expected
    assert shop.json("check", "-C", "repo/shop", cwd=tmp_path) == expected


@pytest.mark.parametrize("format", ["json", "text", "markdown"])
def test_two_clones_print_the_same_bytes(shop, make_repo, format):
    shop.commit(EDIT)
    shop.git("clone", "-q", "-c", "core.autocrlf=true", ".", "../another place")
    plain = {"PYTHONHASHSEED": "1", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    here = shop.run("check", "--format", format, env={"PYTHONHASHSEED": "2", "LC_ALL": "C.UTF-8"})
    there = make_repo("another place").run("check", "--format", format, "--base", "origin/main", env=plain)
    assert "café.py" in here.stdout
    assert there.stdout == here.stdout


def test_output_goes_to_a_file_without_colour(shop, tmp_path):
    done = shop.write(REMOVAL).run("check", "--output", "../out/report.txt", env={"FORCE_COLOR": "1"})
    assert (done.returncode, done.stdout) == (1, "")
    assert (tmp_path / "out/report.txt").read_text(encoding="utf-8") == shop.run("check").stdout


def test_impact_takes_paths_from_the_current_folder_or_the_root(shop):
    for target in ("tax.py::rate", "../shop/tax.py::rate", "shop/tax.py::rate", f"{shop.path}/shop/tax.py::rate"):
        answer = shop.json("impact", target, "--hops", "1", cwd=shop.path / "shop")
        assert (answer["targets"], ids(answer["radius"])) == (["shop/tax.py::rate"], ["shop/cart.py::total"])


def test_why_gives_each_step_its_line(shop):
    chain = shop.json("why", "order", "rate")["chain"]
    assert [(link["path"], link["line"]) for link in chain] == [("shop/café.py", 4), ("shop/cart.py", 4)]


def test_the_graph_is_of_the_working_tree_unless_a_revision_is_named(shop):
    shop.write({"shop/new.py": "def fresh(): pass\n"})
    assert "shop/new.py::fresh" in ids(json.loads(shop.run("graph", "export").stdout)["definitions"])
    assert "shop/new.py::fresh" not in ids(shop.json("graph", "export", "--rev", "HEAD")["definitions"])
    assert shop.run("graph", "export", "--format", "dot").stdout.startswith("digraph")
    assert shop.json("graph", "stats")["languages"] == {"python": 5}


def test_the_cache_is_in_the_git_folder_unless_it_is_moved_or_off(shop, tmp_path):
    usual = shop.write(EDIT).path / ".git/aftershock/cache"
    shop.json("check", "--no-cache")
    shop.json("check", env={"AFTERSHOCK_CACHE_DIR": str(tmp_path / "moved")})
    assert (usual.exists(), (tmp_path / "moved").exists()) == (False, True)
    shop.json("check")
    assert usual.exists()


def test_analysed_modules_are_not_imported_in_place_of_ours(shop):
    shop.commit({f"{name}.py": "raise SystemExit(99)\n" for name in ("click", "msgspec", "logging", "subprocess")})
    assert shop.json("check")["schema"] == 1


def test_a_closed_pipe_leaves_the_exit_code_to_the_verdict(shop):
    shop.write(EDIT)
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "check"], cwd=shop.path, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def on_terminal(repo, *args, **env):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | env
    with subprocess.Popen([*COMMAND, *args], cwd=repo.path, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown.decode()


def test_a_terminal_gets_progress_that_is_erased_and_colour_unless_refused(shop):
    shop.write(EDIT)
    progress, _, report = on_terminal(shop, "check").rpartition("\r\x1b[K")
    assert "%" in progress
    assert "\x1b[" in report
    report = on_terminal(shop, "check", NO_COLOR="1").rpartition("\r\x1b[K")[2]
    assert report.replace("\r\n", "\n") == shop.run("check").stdout


@pytest.mark.parametrize(("typed", "offered"), [("gr", "graph"), ("check --format ma", "markdown")])
def test_the_shell_can_complete(repo, typed, offered):
    words = {"COMP_WORDS": f"aftershock {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert "_AFTERSHOCK_COMPLETE=bash_complete" in repo.run("completion", "bash").stdout
    assert repo.run(env={"_AFTERSHOCK_COMPLETE": "bash_complete"} | words).stdout.split() == [f"plain,{offered}"]


def test_the_version_needs_no_heavy_import(repo):
    done = repo.run("--version", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout == repo.run("-C", ".", "--version").stdout == f"aftershock {aftershock.__version__}\n"
    assert "aftershock.interfaces.cli" in imported
    assert not imported & {"click", "msgspec", "tree_sitter"}


def test_as_a_pre_commit_hook_it_sees_what_is_being_committed(shop):
    shop.write({".git/hooks/pre-commit": f"#!/bin/sh\n'{sys.executable}' -m aftershock check --staged\n"})
    (shop.path / ".git/hooks/pre-commit").chmod(0o755)
    shop.write(REMOVAL | {"README.md": "Our shop.\n"})
    # Both of these commit from a temporary index.
    shop.git("commit", "-qm", "prose", "README.md")
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        shop.git("commit", "-qam", "removal")
    assert b"FAIL" in refusal.value.stderr


def test_a_partial_clone_gives_the_same_answer(shop, make_repo):
    shop.commit(REMOVAL)
    shop.git("config", "uploadpack.allowFilter", "true")
    shop.git("config", "uploadpack.allowAnySHA1InWant", "true")
    shop.git("clone", "-q", "--filter=blob:none", shop.path.as_uri(), "../partial")
    assert make_repo("partial").json("check", "--base", "origin/main") == shop.json("check")
