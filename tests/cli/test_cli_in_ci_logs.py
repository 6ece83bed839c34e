"""No text from the repository starts a command of a CI's log, in any format or stream."""

import json
import re

import pytest

import aftershock
from aftershock.interfaces.cli.inert import inert
from aftershock.render import formats

IN_CI = {"GITHUB_ACTIONS": "true"}
COMMAND = re.compile(r"^\s*::|##\w*\[|[\r\x1b]", re.MULTILINE)
NAMES = ["::error::a", "b ##[error]c", "d\n::add-mask::e", "##vso[task.complete]", "section_start:1:f\r\x1b[0Kg"]


@pytest.fixture
def hostile(repo):
    repo.commit({"tax.py": "def rate():\n    return 1\n"})
    files = {f"{name}/use.py": "import tax\n\ndef use():\n    return tax.rate()\n" for name in NAMES}
    files |= {f"{name}/test_it.py": "import tax\n\ndef test_it():\n    assert tax.rate()\n" for name in NAMES}
    repo.commit(files)
    return repo.write({"tax.py": "def tariff():\n    return 1\n"})


@pytest.mark.parametrize(
    "command",
    [
        *(("check", "--base", "HEAD", "--format", format) for format in formats(aftershock.Report)),
        ("check", "--base", "HEAD", "--output", "/dev/null", "--also", "json=/dev/stdout"),
        ("tests", "--base", "HEAD"),
        ("context", "--base", "HEAD"),
        ("check", "--base", "##[error]"),
        ("check", "--base", "##[error]", "--log-format", "json"),
    ],
    ids=" ".join,
)
def test_names_that_are_commands_stay_text(hostile, command):
    done = hostile.run(*command, env=IN_CI)
    log = done.stdout + done.stderr
    assert "error" in log and "Internal error" not in log and not COMMAND.search(log), log


def test_json_keeps_its_meaning_and_a_file_its_bytes(hostile, tmp_path):
    command = ("check", "--base", "HEAD", "--format", "json", "--also", f"json={tmp_path / 'report.json'}")
    plain = hostile.run(*command, env={"CI": ""}).stdout
    assert "##[" in plain and json.loads(hostile.run(*command, env={"GITLAB_CI": "true"}).stdout) == json.loads(plain)
    assert (tmp_path / "report.json").read_text() == plain


def test_a_traceback_stays_text(repo, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import aftershock\ndef check(**_): raise KeyError(type('', (), {'__repr__': lambda _: '\\n::error::x'})())\n"
        "aftershock.check = check\n"
    )
    done = repo.run("check", env=IN_CI | {"AFTERSHOCK_DEBUG": "1", "PYTHONPATH": str(tmp_path)})
    assert "Traceback" in done.stderr and ":error::x" in done.stderr and not COMMAND.search(done.stderr)


def test_only_our_own_colors_pass():
    assert inert("\x1b[1mFAIL\x1b[0m\r\x1b[0K", colored=True) == "\x1b[1mFAIL\x1b[0m\\u000d\\u001b[0K"
    assert "\x1b" not in inert("\x1b[8mhidden")
    assert inert(" \u200b::x::\na::b") == " \u200b\\u003a:x::\na::b"
