"""`replay --verify` holds a file against a repository."""

import pytest
from evidence_files import COVERAGE, FAILS, WARNS, close_with_digests, opened, refusal

import aftershock


def verify(repo, file):
    return aftershock.replay(file, verify=True, repo=repo.path)


def test_commits_are_verified_in_a_bare_clone_that_has_moved_on(shop, record, tmp_path):
    shop.commit(FAILS)
    _, file = record({}, base="HEAD~1", head="HEAD")
    shop.commit(WARNS)
    shop.git("clone", "-q", "--bare", ".", tmp_path / "bare")
    done = shop.run("replay", file, "--verify", cwd=tmp_path / "bare")
    [note] = done.stderr.splitlines()
    assert done.returncode == 1
    assert "verified: the graph and the change" in note


def test_uncommitted_work_is_found_beside_its_reports_and_after_it_is_committed(shop, record):
    report, file = record()
    shop.write({"report.json": "{}", "report.md": "FAIL"})
    assert verify(shop, file) == report
    shop.git("commit", "-qam", "step")
    shop.write(WARNS)
    assert verify(shop, file) == report


def test_the_index_and_a_patch_are_verified(shop, record):
    shop.write(FAILS).git("add", "-A")
    patch = f"{shop.git('diff', '--cached')}\n".encode()
    for options in ({"staged": True}, {"diff": patch}):
        report, file = record(WARNS, **options)
        assert verify(shop, file) == report


@pytest.mark.parametrize(
    ("edits", "words"),
    [
        ({"shop/tax.py": FAILS["shop/tax.py"].replace("21", "22")}, "has other content"),
        ({"shop/new.py": ""}, "'shop/new.py' differs"),
    ],
)
def test_work_that_was_edited_since_does_not_match(shop, record, edits, words):
    _, file = record()
    shop.write(edits)
    assert words in refusal(shop.run("replay", file, "--verify"))


def test_another_repository_does_not_match(record, make_repo):
    _, file = record()
    other = make_repo("other")
    other.commit({"a.py": ""})
    assert "lacks the commit" in refusal(other.run("replay", file, "--verify"))


@pytest.mark.parametrize("part", ["the change", "the graph of 'shop/cart.py'"])
def test_an_edit_with_new_digests_replays_but_is_not_verified(shop, record, part):
    report, file = record()
    outcome, inputs, files = opened(file)
    if part == "the change":
        inputs["change"]["broken"] = []
    else:
        next(entry for entry in files if entry["path"] == "shop/cart.py")["role"] = "auxiliary"
    close_with_digests(file, outcome, inputs, files)

    assert aftershock.replay(file).reasons != report.reasons
    assert f"{part} differs" in refusal(shop.run("replay", file, "--verify"))


@pytest.mark.parametrize(
    ("edit", "code", "verified", "last"),
    [
        ({}, 1, ["verified: the graph and the change"], "0.0.9 recorded this"),
        ({"broken": []}, 2, ["verified: the changed files and th"], "run aftershock 0.0.9"),
        ({"files": []}, 2, [], "does not match this repository"),
    ],
)
def test_of_another_releases_evidence_what_can_be_is_verified(shop, record, edit, code, verified, last):
    shop.commit(FAILS)
    _, file = record({}, base="HEAD~1", head="HEAD")
    outcome, inputs, files = opened(file)
    close_with_digests(file, outcome, inputs | {"engine": "0.0.9", "change": inputs["change"] | edit}, files)
    done = shop.run("replay", file, "--verify")
    said = [line[line.index("verified:") :][:34] for line in done.stderr.splitlines() if "verified:" in line]
    assert (done.returncode, said) == (code, verified)
    assert last in done.stderr.splitlines()[-1] and "trust" not in done.stderr


def test_what_a_repository_cannot_vouch_for_is_named(shop, record, caplog):
    report, file = record(FAILS | {"lcov.info": COVERAGE}, coverage=shop.path / "lcov.info", hops=1)
    assert verify(shop, file) == report
    assert caplog.messages[1:] == [
        "not verified: the recorded policy differs from the base commit's in `hops`",
        "not verified: the coverage, which the repository does not hold",
    ]
