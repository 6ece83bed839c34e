"""The life of a finding: recognised, fixed, back again, dismissed."""

import pytest

import aftershock

pytestmark = pytest.mark.usefixtures("planned_from")

LAUNCH = "shop/jobs.py::launch"
RISKY = "def risky(job):\n    try:\n        job()\n    except:\n        pass\n"


def edited(project, number):
    return {"shop/jobs.py": "# note\n" * number + project.jobs.replace("sum(items)", f"sum(items) + {number}")}


def mended(project):
    return {"shop/jobs.py": project.jobs.replace("except:", "except OSError:")}


def test_a_finding_is_recognised_after_its_lines_shift(project):
    assert [project.merged(pr, edited(project, pr)).new for pr in (1, 2, 3)] == [1, 0, 0]
    [item] = project.recall("shop/jobs.py", definitions=[LAUNCH]).recurring
    assert (item.reviews, item.open, item.in_change) == (3, 1, True)
    assert (item.finding.rule, item.finding.line, item.finding.definition) == ("E722", 7, LAUNCH)


@pytest.mark.parametrize(
    ("files", "definition"),
    [
        (lambda jobs: {"shop/jobs.py": None, "shop/work.py": jobs}, "shop/work.py::launch"),
        (lambda jobs: {"shop/jobs.py": jobs.replace("def launch", "def start")}, "shop/jobs.py::start"),
        (lambda jobs: {"shop/jobs.py": jobs.replace("except:", "except:  # any")}, LAUNCH),
        (lambda jobs: {"shop/jobs.py": jobs.replace("    ", "\t").replace("\n", "\r\n").encode()}, LAUNCH),
        (
            lambda jobs: dict(zip(("shop/run.py", "shop/jobs.py"), jobs.split("\n\n\n"), strict=True)),
            "shop/run.py::launch",
        ),
    ],
    ids=["file renamed", "function renamed", "line edited", "reformatted", "function moved"],
)
def test_a_finding_follows_its_code(project, files, definition):
    project.merged(1, edited(project, 1))
    project.merged(2, files(edited(project, 1)["shop/jobs.py"].removeprefix("# note\n")))
    assert project.states() == [("open", definition, (1, 2))]
    if definition == "shop/run.py::launch":
        assert "E722" not in [item.finding.rule for item in project.recall("shop/jobs.py").recurring]


def test_a_rename_carries_the_findings_of_a_scanner_that_did_not_run(project):
    project.merged(1, edited(project, 1))
    assert project.recall("shop/work.py", renames={"shop/work.py": "shop/jobs.py"}).recurring[0].finding.path == (
        "shop/work.py"
    )
    project.merged(2, {"shop/jobs.py": None, "shop/work.py": edited(project, 1)["shop/jobs.py"]}, author="bo")
    assert ("open", "shop/work.py::launch", (1,)) in project.states(file="shop/work.py")


def test_a_rename_that_was_never_recorded_is_seen_through(project):
    project.merged(1, edited(project, 1))
    project.repo.commit({"shop/jobs.py": None, "shop/work.py": project.jobs})
    project.merged(2, {"shop/work.py": project.jobs + "X = 1\n"})
    assert project.states() == [("open", "shop/work.py::launch", (1, 2))]


def test_the_same_line_in_another_function_is_another_finding(project):
    project.merged(1, edited(project, 1))
    recorded = project.merged(2, {"shop/jobs.py": RISKY + mended(project)["shop/jobs.py"]})
    assert recorded.fixed == 1
    assert project.states() == [("open", "shop/jobs.py::risky", (2,)), ("fixed", LAUNCH, (1,))]
    [item] = [item for item in project.recall("shop/jobs.py").recurring if item.finding.rule == "E722"]
    assert (item.reviews, item.open) == (2, 1)


def test_two_findings_on_one_line_stay_two(project):
    project.merged(1, {"shop/tax.py": "import os, sys\n"})
    project.merged(2, {"shop/tax.py": "import sys\n"})
    found = {it.title: (it.state, it.reviews) for it in project.show(rule="ruff:f401").findings}
    assert found == {"`os` imported but unused": ("fixed", (1,)), "`sys` imported but unused": ("open", (1, 2))}


def test_a_finding_is_fixed_only_by_its_own_scanner_and_can_come_back(project):
    project.merged(1, edited(project, 1))
    assert project.merged(2, mended(project), entries=[]).fixed == 0
    assert project.merged(3, {"shop/tax.py": "RATE = 3\n"}).fixed == 0  # ruff does not say which files it read
    assert project.merged(4, {"shop/jobs.py": mended(project)["shop/jobs.py"] + "X = 1\n"}).fixed == 1
    assert project.recall("shop/jobs.py").recurring == ()
    assert project.merged(5, edited(project, 5)).reopened == 1
    assert project.states() == [("open", LAUNCH, (1, 5))]


def test_a_file_that_does_not_parse_fixes_nothing(project):
    project.merged(1, edited(project, 1))
    project.merged(2, {"shop/jobs.py": "def launch(:\n"})
    assert [state for state, _, _ in project.states()] == ["open"]


def test_deleting_the_file_fixes_its_findings(project):
    project.merged(1, edited(project, 1))
    project.merged(2, {"shop/jobs.py": None})
    assert project.states() == [("fixed", LAUNCH, (1,))]


def test_several_pushes_count_once_and_a_late_retry_undoes_nothing(project):
    project.branch("work", edited(project, 1))
    project.record(1, findings=project.ruff())
    second, said = project.repo.commit(edited(project, 2)), project.ruff()
    project.record(1, findings=said)
    assert project.states() == [("open", LAUNCH, (1,))]
    assert project.show(file="shop/jobs.py").files[0].reviews == 1
    project.repo.commit(mended(project))
    project.record(1, findings=project.ruff())
    before = project.export()
    assert not project.record(1, findings=said, head=second).stored
    assert project.export() == before
    assert project.states() == [("fixed", LAUNCH, (1,))]


def test_a_push_that_takes_a_file_back_out_fixes_what_it_had_brought(project):
    project.branch("work", {"shop/tax.py": "import os\n"})
    project.record(1, findings=project.ruff())
    project.repo.commit({"shop/tax.py": "RATE = 1\n"})
    assert project.record(1, findings=project.ruff()).fixed == 1


def test_a_working_tree_can_return_to_an_earlier_state(project):
    for text, state in (("import os\n", "open"), ("RATE = 2\n", "fixed"), ("import os\n", "open")):
        project.repo.write({"shop/tax.py": text})
        project.record(1, findings=project.ruff())
        assert project.states(rule="F401")[0][0] == state


def test_jobs_that_scan_parts_of_one_push_do_not_close_each_other(project):
    project.branch("work", edited(project, 1) | {"shop/tax.py": "import os\n"})
    for part in ("shop/jobs.py", "shop/tax.py"):
        assert project.record(1, findings=project.ruff(part)).fixed == 0


def test_a_whole_scan_blames_nobody_for_files_outside_the_change(project):
    project.merged(1, {"shop/tax.py": "RATE = 2\n"})
    stored = [line for line in project.export().splitlines() if '"type":"FINDING"' in line]
    project.merged(2, {"shop/tax.py": "RATE = 3\n"})
    assert project.states() == [("open", LAUNCH, ())]
    assert stored == [line for line in project.export().splitlines() if '"type":"FINDING"' in line]
    assert project.show(author="ann").author.severities == {}


def test_an_author_answers_for_new_lines_only(project):
    project.merged(1, edited(project, 1) | {"shop/tax.py": "import os\n"})
    assert [it.rule for it in project.show(author="@Ann").findings] == ["F401"]
    assert project.recall(author="ANN").author.severities == {"high": 1}


@pytest.mark.parametrize("squash", [False, True])
def test_a_branch_that_lacks_the_code_does_not_fix_it(project, squash):
    project.branch("one", {"shop/tax.py": "import os\n"})
    project.record(1, findings=project.ruff())
    project.branch("two", {"shop/tax.py": "RATE = 2\n"})
    assert project.record(2, findings=project.ruff()).fixed == 0
    project.repo.git("checkout", "-q", "main")
    project.repo.git("merge", *["--squash"] * squash, "one")
    project.repo.commit()
    assert project.merged(3, {"shop/tax.py": "RATE = 3\n"}).fixed == 1


def test_a_branch_that_lacks_the_fix_does_not_bring_it_back(project):
    project.merged(1, edited(project, 1))
    project.branch("fix", mended(project))
    project.record(2, findings=project.ruff())
    project.branch("other", {"shop/tax.py": "RATE = 2\n"})
    assert project.record(3, findings=project.ruff()).reopened == 0


def test_a_reviewer_closes_only_what_the_diff_showed(project):
    project.merged(1, edited(project, 1), entries=[project.entry(line=5)])
    assert project.merged(2, edited(project, 2), entries=[]).fixed == 0
    assert project.merged(3, edited(project, 3), entries=[project.entry(title="swallows  errors.", line=8)]).new == 0
    assert project.merged(4, mended(project), entries=[]).fixed == 1


def test_a_dismissed_finding_never_comes_back_as_advice(project):
    project.merged(1, edited(project, 1), entries=[project.entry(line=5)])
    [finding] = project.show(file="shop/jobs.py").findings
    done = project.repo.run("memory", "dismiss", finding.id, "--reason", "Any error\nis logged")
    assert done.stdout == f"{finding.id} is dismissed.\n"
    project.merged(2, mended(project), entries=[])
    assert project.merged(3, edited(project, 3), entries=[project.entry(line=7)]).dismissed == 1
    recalled = project.recall("shop/jobs.py", author="ann")
    assert (recalled.recurring, recalled.author.severities) == ((), {})
    assert "dismissed: Any error is logged" in project.repo.run("memory", "show", "--file", "shop/jobs.py").stdout
    aftershock.dismiss_finding(finding.id.removeprefix("FINDING:"), undo=True, repo=project.repo.path)
    assert project.recall("shop/jobs.py").recurring[0].reviews == 2


def test_a_gap_is_a_finding_until_a_test_reaches_it(project):
    project.merged(1, {"shop/tax.py": "def rate():\n    return 1\n"})
    project.merged(2, {"shop/tax.py": "X = 1\n\ndef rate():\n    return 1\n"})
    assert project.states(rule="untested") == [("open", "shop/tax.py::rate", (1,))]
    project.merged(3, {"tests/test_tax.py": "from shop.tax import rate\n\ndef test_rate():\n    rate()\n"})
    assert project.states(rule="untested") == [("fixed", "shop/tax.py::rate", (1,))]


def test_a_break_is_a_finding_until_it_is_mended(project):
    project.merged(1, {"shop/jobs.py": project.jobs.partition("\n\n\n")[0]})
    project.merged(2, {"shop/tax.py": "RATE = 2\n"})
    broken = project.show(rule="aftershock:broken").findings
    assert {(it.state, it.severity, it.path) for it in broken} == {("open", "high", "tests/test_jobs.py")}
    project.merged(3, {"shop/jobs.py": project.jobs})
    assert {state for state, _, _ in project.states(rule="broken")} == {"fixed"}
