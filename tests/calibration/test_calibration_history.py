"""What counts as one merged change, and which changes count as troubled."""

import pytest

import aftershock

DAY = 24 * 3600


def calibrate(history, **options):
    ids = history.done()
    return ids, aftershock.calibrate(repo=history.repo.path, **options)


def spans(ids, answer):
    number = {commit: mark for mark, commit in ids.items()}
    return [(number[change.base], number[change.commit], change.merged) for change in reversed(answer.changes)]


def trouble(history):
    ids, answer = calibrate(history)
    number = {commit: mark for mark, commit in ids.items()}
    return {(number[it.commit], sign.kind, number[sign.source]) for it in answer.changes for sign in it.trouble}


def test_a_merge_is_one_change_with_its_request_s_title(history):
    history.add("Add a", {"a.py": "def a():\n    return 1\n"}, on="topic", start=1)
    history.add("Add b", {"b.py": "def b():\n    return 1\n"}, on="topic")
    history.edit("Meanwhile")
    files = {"a.py": "def a():\n    return 1\n", "b.py": "def b():\n    return 1\n"}
    history.add("Merge pull request #7 from shop/topic\n\nAdd a and b", files, merge=3)
    ids, answer = calibrate(history)
    assert spans(ids, answer) == [(1, 4, "commit"), (4, 5, "merge")]
    assert (answer.changes[0].subject, answer.changes[0].measures.gaps) == ("Add a and b", 2)


def test_commits_rebased_together_are_one_change_so_a_later_test_closes_the_gap(history):
    history.add("Add a", {"a.py": "def a():\n    return 1\n"}, written=DAY)
    history.add("Test a", {"tests/test_a.py": "from a import a\ndef test_a():\n    a()\n"}, after=1, written=DAY)
    history.edit("Another branch", written=DAY)
    ids, answer = calibrate(history)
    assert spans(ids, answer) == [(1, 3, "rebase"), (3, 4, "commit")]
    assert (answer.changes[1].subject, answer.changes[1].verdicts) == ("Add a", {"current": "PASS"})


def test_squashes_from_a_merge_queue_and_scripted_commits_stay_apart(history):
    history.edit("One (#1)", written=DAY)
    history.edit("Two (#2)", after=0, written=DAY)
    history.edit("Three")
    history.edit("Four", after=0)
    assert spans(*calibrate(history)) == [(n, n + 1, "commit") for n in (1, 2, 3, 4)]


def test_a_trailer_joins_the_commits_of_a_request(history):
    for request in (8, 8, 9):
        history.edit(f"Step\n\nPart-of: <https://example.com/shop/-/merge_requests/{request}>")
    assert spans(*calibrate(history)) == [(1, 3, "rebase"), (3, 4, "commit")]


def test_a_rewritten_history_is_not_one_branch(history):
    for _ in range(60):
        history.add("Step", after=0, written=DAY)
    assert spans(*calibrate(history, last=2)) == [(59, 60, "commit"), (60, 61, "commit")]


def test_a_root_commit_is_no_change(history):
    _, answer = calibrate(history)
    assert (answer.changes, answer.spread, answer.suggested) == ((), None, None)
    assert "too short" in aftershock.dumps(answer, format="text")


def test_a_shallow_clone_says_how_to_get_the_rest(history, tmp_path):
    for _ in range(4):
        history.edit("Step")
    ids = history.done()
    history.repo.git("clone", "-q", "--depth=3", history.repo.path.as_uri(), str(tmp_path / "shallow"))
    answer = aftershock.calibrate(repo=tmp_path / "shallow")
    assert spans(ids, answer) == [(3, 4, "commit"), (4, 5, "commit")]
    assert "git fetch --unshallow" in answer.limitations[0]


def test_a_change_without_a_verdict_is_named_and_the_rest_go_on(make_repo):
    repo = make_repo("young")
    repo.commit({"README.md": "Soon\n"})
    unreadable = repo.commit({"a.py": b"\xff\xfe\x00"})
    mended = repo.commit({"a.py": "def a():\n    return 1\n"})
    answer = aftershock.calibrate(repo=repo.path)
    assert [it.commit for it in answer.skipped] == [unreadable]
    assert [it.commit for it in answer.changes] == [mended]


@pytest.mark.parametrize(
    "message",
    [
        'Revert "Raise the price (#12)" (#14)',
        "revert: Raise the price (#12)",
        "fix(shop): revert PR #12 (#14)",
        "Put it back\n\nReverts shop/shop#12",
    ],
)
def test_a_revert_names_its_change_by_subject_or_number(history, message):
    history.edit("Raise the price (#12)")
    history.edit("Raise the tax (#13)", "tax")
    history.edit(message, after=30 * DAY)
    assert trouble(history) == {(2, "revert", 4)}


def test_a_revert_of_a_commit_inside_a_merge_blames_the_merge_and_undoing_it_blames_nothing(history):
    history.edit("Inside", on="topic", start=1)
    history.edit("Merge branch 'topic'", merge=2)
    ids = history.done()
    history.repo.git("revert", "--no-edit", "-X", "theirs", ids[2])
    revert = history.repo.git("rev-parse", "HEAD")
    history.repo.git("revert", "--no-edit", "HEAD")
    answer = aftershock.calibrate(repo=history.repo.path)
    assert [(it.commit, sign.source) for it in answer.changes for sign in it.trouble] == [(ids[3], revert)]


def test_a_quick_fix_blames_the_last_change_to_the_same_definition(history):
    history.edit("Raise the price")
    history.edit("Raise it again")
    history.edit("Raise the tax", "tax")
    history.edit("fix(shop): round the price", after=DAY)
    assert trouble(history) == {(3, "quick_fix", 5)}


@pytest.mark.parametrize(
    ("message", "function", "after"),
    [
        ("Fix the price", "price", 8 * DAY),
        ("Fix the tax", "tax", DAY),
        ("Fix a typo", "price", DAY),
        ("fix codespell findings", "price", DAY),
        ("Add a prefix to fixtures", "price", DAY),
    ],
)
def test_what_is_no_quick_fix(history, message, function, after):
    history.edit("Raise the price")
    history.edit(message, function, after=after)
    assert trouble(history) == set()


def test_files_stand_in_where_there_are_no_definitions_but_prose_does_not(history):
    history.add("Move the port", {"deploy.yaml": "port: 1\n"})
    history.add("Tell of it", {"CHANGELOG.md": "Moved\n"})
    history.add("Hotfix the port", {"deploy.yaml": "port: 2\n", "CHANGELOG.md": "Fixed\n"})
    assert trouble(history) == {(2, "quick_fix", 4)}
