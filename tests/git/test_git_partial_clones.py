"""A partial clone fetches what it lacks, from within any git command. A script stands in for a stalled remote."""

import subprocess

import pytest

RANGE = ("--base", "origin/main", "--head", "origin/topic")
BODY = "".join(f"def rate_{number}():\n    return {number}\n" for number in range(9))


@pytest.fixture
def clone_with(repo, make_repo, tmp_path):
    def clone(filter):
        repo.commit({"shop/tax.py": BODY})
        repo.commit({"shop/tax.py": None, "shop/vat.py": f"{BODY}RATE = 1\n"})
        repo.git("switch", "-qc", "topic")
        repo.commit({"shop/vat.py": f"{BODY}RATE = 2\n"})
        (tmp_path / "patch").write_text(repo.git("diff", "main") + "\n")
        repo.git("config", "uploadpack.allowFilter", "true")
        repo.git("clone", "-q", f"--filter={filter}", "--no-checkout", repo.path.as_uri(), "../partial")
        return make_repo("partial")

    return clone


def stall(clone):
    """Gives the file in which the remote notes each start."""
    script, starts = clone.path / ".git/stall", clone.path / ".git/starts"
    script.write_text(f"#!/bin/sh\necho $$ >>'{starts}'\nexec sleep 600\n")
    script.chmod(0o755)
    clone.git("config", "remote.origin.uploadpack", str(script))
    return starts


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("filter", "command"),
    [
        ("blob:none", ("check", *RANGE)),
        ("tree:0", ("check", *RANGE)),
        ("blob:none", ("check", "--base", "1" * 40, "--head", "origin/topic")),
        ("blob:none", ("check", "--base", "origin/main", "--diff", "../patch")),
        ("blob:none", ("memory", "learn")),
        ("blob:none", ("calibrate",)),
    ],
)
def test_a_stalled_remote_is_waited_for_once_and_ended(clone_with, filter, command):
    clone = clone_with(filter)
    starts = stall(clone)
    done = clone.run(*command, env={"AFTERSHOCK_FETCH_TIMEOUT": "3"})
    assert (done.returncode, "AFTERSHOCK_FETCH_TIMEOUT" in done.stderr) == (2, True), done.stderr
    [pid] = starts.read_text().split()
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    assert state.strip()[:1] in ("", "Z")


@pytest.mark.parametrize("filter", ["blob:none", "tree:0"])
def test_a_remote_that_answers_gives_the_report_of_a_whole_clone(repo, clone_with, filter):
    clone = clone_with(filter)
    assert clone.json("check", *RANGE) == repo.json("check", "--base", "main", "--head", "topic")
