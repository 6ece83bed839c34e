"""The limits that a history suggests, and how they get into the policy."""

import json
import os

import pytest
from jsonschema import Draft202012Validator
from msgspec.structs import astuple

import aftershock
from aftershock.api.calibration import write_policy
from aftershock.render.schema import FOLDER


@pytest.fixture
def busy(history):
    """40 changes to code: 30 without gaps, and these with. The prose must not dilute them."""
    for _ in range(30):
        history.edit("Step")
    for gaps in (1, 1, 2, 2, 3, 3, 4, 5, 6, 9):
        history.untested(gaps, replaces_the_last=True)
    for number in range(10):
        history.add("Tell \x1b[2J of it", {"README.md": str(number)})
    return history.done()


def test_limits_are_derived_written_and_then_obeyed_by_check(repo, busy):
    repo.write({"pyproject.toml": "[project]\nname = 'shop'\n\n[tool.aftershock]\nwarn_gaps = 1  # ours\n"})
    answer = repo.json("calibrate", "--write")
    Draft202012Validator(json.loads((FOLDER / "calibration.schema.json").read_text())).validate(answer)
    assert {it["name"]: (*it["limits"].values(), *it["all"].values()) for it in answer["settings"]} == {
        "current": (3, 1, 20, 40, 4, 6),
        "strict": (4, 1, 5, 40, 6, 4),
        "balanced": (6, 2, 5, 42, 6, 2),
        "lenient": (10, 4, 5, 46, 4, 0),
    }
    assert (answer["code_changes"], answer["written"]) == (40, "pyproject.toml")
    assert [spread["gaps"] for spread in answer["spread"].values()] == [0, 3, 9]
    assert (repo.path / "pyproject.toml").read_text() == (
        "[project]\nname = 'shop'\n\n[tool.aftershock]\nwarn_gaps = 2  # ours\nfail_near_gaps = 6\nwarn_radius = 5\n"
    )
    for change in answer["changes"][10:21]:
        ends = {"base": change["base"], "head": change["commit"]}
        report = aftershock.check(repo=repo.path, config=repo.path / "pyproject.toml", **ends)
        assert report.verdict == change["verdicts"]["balanced"]
    assert repo.run("calibrate", "--write").stdout.endswith("The policy already has the balanced limits.\n")


@pytest.mark.heavy
def test_stopping_a_troubled_change_costs_nothing_and_is_counted(repo, busy):
    repo.write({"list.csv": "\n".join(busy[mark] for mark in (2, 39, 40, 41, 42))})
    steps = []
    options = {"incidents": repo.path / "list.csv", "progress": lambda *step: steps.append(step[1:])}
    answer = aftershock.calibrate(repo=repo.path, write=True, **options)
    balanced = answer.settings[2]
    assert (balanced.limits.fail_near_gaps, astuple(balanced.troubled), answer.limitations) == (4, (2, 0, 3), ())
    assert steps == [(done, 50) for done in range(51)]
    assert (repo.path / ".aftershock.toml").read_text() == "fail_near_gaps = 4\nwarn_radius = 5\n"
    text = aftershock.dumps(answer, format="text")
    assert "3 of 5 (3 failed)" in text
    assert "\x1b" not in text


@pytest.mark.heavy
def test_the_radius_limit_follows_the_callers_and_a_rule_that_is_off_stays_off(history):
    callers = "import shop\n" + "".join(f"def f{n}():\n    return shop.price()\n" for n in range(24))
    history.add("Add callers", {"till.py": callers, ".aftershock.toml": 'fail_near_gaps = "never"\n'})
    for _ in range(30):
        history.edit("Step")
    history.done()
    answer = aftershock.calibrate(repo=history.repo.path, last=30)
    assert [(astuple(it.limits), astuple(it.all)) for it in answer.settings[::2]] == [
        (("never", 1, 20), (0, 30, 0)),
        (("never", 25, 25), (30, 0, 0)),
    ]
    assert (answer.written, history.repo.git("status", "--short")) == (None, "")


@pytest.mark.heavy
@pytest.mark.parametrize(("last", "found"), [("5", "5 merged changes"), ("35", "25 untroubled changes to code")])
def test_too_short_a_history_writes_nothing(repo, busy, last, found):
    done = repo.run("calibrate", "--last", last, "--write")
    assert (done.returncode, repo.git("status", "--short")) == (2, "")
    assert f"it has {found}, and 30 are needed. Raise --last." in done.stderr


@pytest.mark.heavy
@pytest.mark.parametrize(("policy", "failed"), [("", 4), ('blocking_gaps = "all"', 10)])
def test_only_the_gaps_that_can_block_count(repo, history, policy, failed):
    for _ in range(10):
        history.untested(5)  # from the fifth on, the repository is mostly untested
    history.done()
    repo.write({".aftershock.toml": policy})
    assert astuple(aftershock.calibrate(repo=repo.path).settings[0].all) == (0, 10 - failed, failed)


def test_a_notice_about_the_cache_comes_once(history):
    for _ in range(3):
        history.edit("Step")
    history.done()
    done = history.repo.run("calibrate", env={"AFTERSHOCK_CACHE_DIR": str(history.repo.path / ".git/HEAD")})
    assert (done.returncode, done.stderr.count("cannot be written")) == (0, 1)


@pytest.mark.parametrize("options", [{"last": 0}, {"setting": "current"}, {"base": "absent"}])
def test_a_bad_argument_is_refused(history, options):
    history.done()
    with pytest.raises(aftershock.AftershockError):
        aftershock.calibrate(repo=history.repo.path, **options)


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("own.toml", "# Ours\nwarn_gaps   = 1 # why\n", "# Ours\nwarn_gaps   = 4 # why\n"),
        ("own.toml", "hops = 2", "hops = 2\nwarn_gaps = 4\n"),
        ("own.toml", "hops = 2\n\n# Theirs\n[files]\n", "hops = 2\nwarn_gaps = 4\n\n# Theirs\n[files]\n"),
        ("own.toml", "# Theirs\n[files]\ntests = []\n", "warn_gaps = 4\n\n# Theirs\n[files]\ntests = []\n"),
        (
            "pyproject.toml",
            "[tool.aftershock]\nhops = 2\n\n# Lint\n[tool.ruff]\n\n[tool.aftershock.files]\n",
            "[tool.aftershock]\nhops = 2\nwarn_gaps = 4\n\n# Lint\n[tool.ruff]\n\n[tool.aftershock.files]\n",
        ),
        (
            "pyproject.toml",
            "[project]\n\n# Ours\n[tool.aftershock.files]\ntests = []\n",
            "[project]\n\n[tool.aftershock]\nwarn_gaps = 4\n\n# Ours\n[tool.aftershock.files]\ntests = []\n",
        ),
        ("pyproject.toml", "[tool]\naftershock.hops = 2\n", "[tool]\naftershock.hops = 2\naftershock.warn_gaps = 4\n"),
        ("pyproject.toml", "[tool]\naftershock = {warn_gaps = 2}\n", "[tool]\naftershock = {warn_gaps = 4}\n"),
    ],
)
def test_writing_keeps_the_rest_of_the_file(tmp_path, name, before, after, encoding, end):
    end = end if "\n" in before else "\n"
    file = tmp_path / name
    file.write_bytes(before.replace("\n", end).encode(encoding))
    file.chmod(0o640)
    write_policy(file, name, {"warn_gaps": 4})
    assert file.read_bytes() == after.replace("\n", end).encode(encoding)
    assert (file.stat().st_mode & 0o777, os.listdir(tmp_path)) == (0o640, [name])


def test_a_write_that_fails_leaves_the_file_and_says_what_to_set(tmp_path, monkeypatch):
    def full(_descriptor):
        raise OSError(28, "No space left on device")

    file = tmp_path / "own.toml"
    file.write_text("hops = 2\n")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(aftershock.AftershockError, match=r"No space.*`warn_gaps = 4`"):
        write_policy(file, file.name, {"warn_gaps": 4})
    assert (file.read_text(), os.listdir(tmp_path)) == ("hops = 2\n", [file.name])
