"""Whatever goes wrong, the user gets one line with the cause and the fix, exit 2, and no verdict."""

import os
import signal
import subprocess
import sys

import pytest


def assert_refused(done, *words):
    assert (done.returncode, done.stdout) == (2, "")
    [line] = done.stderr.splitlines()
    assert line.startswith("aftershock: error: ")
    assert "Internal error" not in line
    assert [word for word in words if word not in line] == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("check --base nope", ["'nope'", "git fetch"]),
        ("check --head nope", ["'nope'"]),
        ("check --base=", ["names no commit"]),
        ("check --base=--all", ["'--all' names no commit"]),
        ("check --base HEAD:a.py", ["names no commit"]),
        ("check --base main...HEAD", ["--base and --head"]),
        ("check --head HEAD --staged", ["only one"]),
        ("check --diff absent.diff", ["absent.diff", "No such file"]),
        ("check --diff a.py", ["malformed", "git diff"]),
        ("check --config absent.toml", ["absent.toml", "No such file"]),
        ("check --config a.py", ["a.py", "TOML"]),
        ("check --output .", ["Cannot write", "--output"]),
        ("check --format xml", ["'xml'", "markdown"]),
        ("check --hops -1", ["--hops"]),
        ("check --edges calls,uses", ['"uses"', '"references"']),
        ("check --nope", ["--nope", "aftershock check --help"]),
        ("chek", ["'chek'", "aftershock --help"]),
        ("-C absent check", ["absent", "-C"]),
        ("impact", ["TARGET"]),
        ("impact run", ["ambiguous", "a.py::run", "b.py::run"]),
        ("why a.py nothing", ["'nothing'"]),
        ("graph stats --rev nope", ["'nope'"]),
    ],
)
def test_bad_arguments(repo, arguments, words):
    repo.commit({"a.py": "def run(): pass\n", "b.py": "def run(): pass\n"})
    assert_refused(repo.run(*arguments.split()), *words)


def test_not_a_repository(repo, tmp_path):
    done = repo.run("check", cwd=tmp_path, env={"GIT_CEILING_DIRECTORIES": str(tmp_path.parent)})
    assert_refused(done, "not in a git repository", "-C DIR")


def test_no_commits(repo):
    assert_refused(repo.write({"a.py": ""}).run("check"), "no commits", "first commit")


def test_no_git(repo):
    assert_refused(repo.run("check", env={"PATH": str(repo.path)}), "Install git")


def test_a_damaged_index(repo):
    repo.commit({"a.py": ""})
    assert_refused(repo.write({".git/index": "junk"}).run("check"), "index", "git fsck")


@pytest.mark.parametrize("options", [[], ["--staged"]])
def test_unresolved_conflicts_and_a_name_that_would_steer_the_terminal(repo, options):
    name = "a\x1b[2J\n.py"
    fork = repo.commit({name: "0"})
    repo.commit({name: "1"})
    repo.git("switch", "-qc", "feature", fork)
    repo.commit({name: "2"})
    with pytest.raises(subprocess.CalledProcessError):
        repo.git("merge", "main")
    assert_refused(repo.run("check", *options), r"a\x1b[2J\n.py", "conflict", "git add")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_not_a_pass(repo):
    repo.commit({"a.py": ""})
    with open("/dev/full", "wb") as full:
        command = [sys.executable, "-m", "aftershock", "check"]
        done = subprocess.run(command, cwd=repo.path, stdout=full, stderr=subprocess.PIPE, text=True)
    done.stdout = ""
    assert_refused(done, "No space left")


def test_a_fault_of_our_own_is_not_a_fail(repo):
    program = "import aftershock as a, aftershock.interfaces.cli as cli; a.check = lambda **_: 1 / 0; exit(cli.main())"
    done = subprocess.run([sys.executable, "-c", program, "check"], cwd=repo.path, capture_output=True, text=True)
    [line] = done.stderr.splitlines()
    assert done.returncode == 2
    assert "ZeroDivisionError" in line


def test_ctrl_c_ends_quietly(repo, tmp_path):
    os.mkfifo(tmp_path / "patch")
    with subprocess.Popen(
        [sys.executable, "-m", "aftershock", "check", "--diff", "../patch"],
        cwd=repo.path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # background jobs inherit it ignored
    ) as process:
        with open(tmp_path / "patch", "wb"):  # returns once the command has asked for the patch
            process.send_signal(signal.SIGINT)
        assert (process.communicate()[1].strip(), process.returncode) == (b"", 130)
