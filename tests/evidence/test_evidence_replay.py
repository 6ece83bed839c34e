"""A replay says what the check said."""

import os
import shutil

import pytest
from evidence_files import COVERAGE, FAILS, PASSES, WARNS, close_with_digests, opened, refusal

import aftershock
from aftershock import render

FORMATS = render.formats(aftershock.Report)


def every_format(folder):
    return [word for format in FORMATS for word in ("--also", f"{format}={folder / format}")]


@pytest.mark.parametrize(("edits", "verdict", "code"), [(FAILS, "FAIL", 1), (WARNS, "WARN", 7), (PASSES, "PASS", 0)])
def test_every_format_and_the_exit_code_are_the_same_with_no_repository(shop, tmp_path, edits, verdict, code):
    shop.write(edits)
    empty = tmp_path / "empty"
    options = ["--base", "HEAD", "--warn-exit-code", "7", "--record", empty / "e"]
    checked = shop.run("check", *options, *every_format(tmp_path / "checked"), env={"PYTHONHASHSEED": "1"})
    shutil.rmtree(shop.path)

    no_git = {"PATH": "", "PYTHONHASHSEED": "2"}
    replayed = shop.run("replay", "e", *every_format(tmp_path / "replayed"), cwd=empty, env=no_git)

    assert (checked.returncode, checked.stdout.split()[0]) == (code, verdict)
    assert (replayed.returncode, replayed.stdout, replayed.stderr) == (code, checked.stdout, "")
    for format in FORMATS:
        assert (tmp_path / "replayed" / format).read_bytes() == (tmp_path / "checked" / format).read_bytes() != b""
    assert os.listdir(empty) == ["e"]


def test_the_exit_code_for_warn_can_be_chosen_again(shop, record):
    _, file = record(WARNS, warn_exit_code=7)
    assert [shop.run("replay", file, "--warn-exit-code", code).returncode for code in "03"] == [0, 3]


@pytest.mark.parametrize("ci", [{}, {"CI_PROJECT_URL": "https://forge.invalid/shop"}])
def test_the_page_links_where_the_check_did_in_any_ci(shop, tmp_path, ci):
    shop.write(FAILS).run("check", "--record", tmp_path / "e", env=ci)
    page = shop.run("check", "--format", "html", env=ci).stdout
    replay = ["replay", tmp_path / "e", "--format", "html"]
    assert ("forge.invalid" in page) == bool(ci)
    assert shop.run(*replay, env={"CI_PROJECT_URL": "https://other.invalid/audit"}).stdout == page
    assert "https://given.invalid/shop" in shop.run(*replay, "--source-url", "https://given.invalid/shop").stdout


def test_an_address_with_a_token_is_not_recorded(record, tmp_path):
    with pytest.raises(aftershock.AftershockError, match="token"):
        record(source_url="https://name:word@forge.invalid/shop")
    assert not (tmp_path / "change.evidence").exists()


def test_coverage_and_options_are_replayed(record, tmp_path):
    (tmp_path / "lcov.info").write_text(COVERAGE)
    report, file = record(coverage=tmp_path / "lcov.info", hops=1, edges=["calls"])
    (tmp_path / "lcov.info").unlink()
    assert report.unrun_lines
    assert aftershock.replay(file) == report


def test_names_that_are_not_utf8_are_replayed(shop, record):
    odd = os.fsdecode(b"caf\xe9")
    shop.commit({f"{odd}.py": "def f(): pass\n"})
    report, file = record({f"{odd}.json": "{}", "thé ☕.py": "def é(): pass\n"})
    assert [it.path for it in report.limitations] == [f"{odd}.py"]
    assert aftershock.replay(file, verify=True, repo=shop.path) == report


def test_the_verdict_is_computed_and_not_read(shop, record):
    _, file = record()
    outcome, inputs, files = opened(file)
    close_with_digests(file, outcome | {"verdict": "PASS"}, inputs, files)
    done = shop.run("replay", file)
    assert (done.returncode, done.stdout[:4]) == (1, "FAIL")
    assert "recorded as PASS, and now it is FAIL" in done.stderr


def test_the_file_of_another_release_is_replayed_with_a_note(record, caplog):
    report, file = record()
    outcome, inputs, files = opened(file)
    inputs |= {"engine": "0.0.1", "later": {"lines": 1}}
    files[0] |= {"later": 1}
    outcome["fingerprints"] |= {"reach": "0", "later": "0"}
    close_with_digests(file, outcome, inputs, files, {"of": "the later section"})

    assert aftershock.replay(file).radius == report.radius
    [note] = caplog.messages
    assert "aftershock 0.0.1 recorded this" in note
    assert note.endswith("the verdict is FAIL, as recorded; these questions have other answers: reach")


def test_expect_pins_the_evidence(shop, record):
    report, file = record()
    for pin in (report.evidence, report.evidence[:12].upper()):
        assert aftershock.replay(file, expect=pin) == report
    for pin in ("", report.evidence[:11], "main"):
        assert "is no SHA-256" in refusal(shop.run("replay", file, "--expect", pin))

    outcome, inputs, files = opened(file)
    inputs["revisions"]["head"] = "f" * 40
    close_with_digests(file, outcome, inputs, files)
    assert f"not the expected {report.evidence}" in refusal(shop.run("replay", file, "--expect", report.evidence))


@pytest.mark.parametrize("rules", ["fail_near_gaps = 1", 'hops = 9\nedges = ["imports"]', 'warn_gaps = "never"'])
def test_another_policy_says_what_check_says_with_it(shop, record, tmp_path, rules):
    recorded, file = record(WARNS, hops=0)
    (tmp_path / "other.toml").write_text(rules)
    options = ["--config", tmp_path / "other.toml", "--format", "json"]
    checked = shop.run("check", "--base", "HEAD", *options)
    replayed = shop.run("replay", file, "--expect", recorded.evidence, *options)
    assert (replayed.returncode, replayed.stdout) == (checked.returncode, checked.stdout)
    assert recorded.evidence not in replayed.stdout
    assert recorded.verdict in replayed.stderr


def test_a_policy_with_other_file_rules_is_refused(shop, record):
    _, file = record()
    shop.write({"other.toml": '[files]\nignore = ["web/"]\n'})
    line = refusal(shop.run("replay", file, "--config", "other.toml"))
    assert "needs a graph that was not recorded" in line
    assert "files.ignore" in line


def test_recording_again_into_the_working_tree_changes_nothing(shop):
    shop.write(WARNS)
    first, second = (shop.json("check", "--base", "HEAD", "--record", "change.evidence") for _ in range(2))
    assert first == second
