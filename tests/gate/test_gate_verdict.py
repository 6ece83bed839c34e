"""Gaps, the policy's effect on them, and the verdict."""

import pytest

TIDE = {
    "tide.py": "def height():\n    return 100\n",
    "tests/test_tide.py": "from tide import height\ndef test_height():\n    height()\n",
}
EDIT = {"tide.py": ("100", "200")}


def users(number, of="height", source="tide"):
    return f"from {source} import {of}\n" + "".join(f"def boat{n}():\n    return {of}()\n" for n in range(number))


def rules(report):
    return [(reason.rule, reason.verdict) for reason in report.reasons]


@pytest.mark.parametrize(
    ("gaps", "verdict", "label"),
    [(0, "PASS", "low"), (1, "WARN", "medium"), (2, "WARN", "medium"), (3, "FAIL", "high")],
)
def test_near_gaps_decide_the_verdict(change, gaps, verdict, label):
    report = change(TIDE | {"port.py": users(gaps)}, EDIT)
    assert (report.verdict, report.label, report.risk.level) == (verdict, f"blast-radius::{label}", label)
    assert len(report.uncovered) == gaps


FAR = TIDE | {
    "port.py": users(1),
    "tests/test_port.py": "from port import boat0\ndef test_boat():\n    boat0()\n",
    "fleet.py": users(3, "boat0", "port"),
}


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("", [("gaps", "WARN")]),
        ('near_hops = "all"', [("gaps", "FAIL")]),
        ('near_hops = 2\nfail_near_gaps = "never"', [("gaps", "WARN")]),
        ("hops = 1", []),
        ("warn_gaps = 4", []),
        ("warn_gaps = 4\nwarn_radius = 4", [("radius", "WARN")]),
        ('[[critical]]\npaths = ["fleet.py"]', [("critical", "FAIL")]),
        ('[[critical]]\npaths = ["fleet.py"]\nfail_gaps = 4', [("gaps", "WARN")]),
        ('[[critical]]\npaths = ["port.py"]', [("gaps", "WARN")]),
        ('[[critical]]\npaths = ["fleet.py"]\n[[waivers]]\npaths = ["fleet.py"]\nreason = "old"', []),
    ],
)
def test_far_gaps_fail_only_if_the_policy_says_so(change, policy, expected):
    assert rules(change(FAR | {".aftershock.toml": policy}, EDIT)) == expected


def test_a_repository_without_tests_is_warned_and_not_failed(change):
    report = change({"tide.py": TIDE["tide.py"], "port.py": users(5)}, EDIT)
    assert report.verdict == "WARN"
    assert any("no tests" in it.message for it in report.limitations)


def test_a_waiver_shows_with_its_reason_and_covers_no_lookalike(change):
    policy = '[[waivers]]\nid = "port.py::boat1"\nreason = "being retired"'
    report = change(TIDE | {"port.py": users(11), ".aftershock.toml": policy}, EDIT)
    assert [(it.id, it.reason) for it in report.waived] == [("port.py::boat1", "being retired")]
    assert {gap.id for gap in report.uncovered} == {f"port.py::boat{n}" for n in range(11) if n != 1}


def test_a_broken_use_fails_whatever_is_waived(change):
    policy = '[[waivers]]\npaths = ["*"]\nreason = "all of it"'
    report = change(TIDE | {"port.py": users(1), ".aftershock.toml": policy}, {"tide.py": "def other():\n    pass\n"})
    assert rules(report) == [("broken", "FAIL")]
    assert ("port.py::boat0", "port.py", 3, "tide.py::height") in [
        (it.id, it.path, it.line, it.missing) for it in report.broken
    ]
    assert [test.id for test in report.tests] == ["tests/test_tide.py::test_height"]


@pytest.mark.parametrize(
    ("test", "closed"),
    [
        ("def test_boat():\n    boat0()\n", True),
        ("def test_boat():\n    list(map(boat0, []))\n", True),
        ("@pytest.fixture\ndef boat():\n    return boat0()\ndef test_boat(boat):\n    pass\n", True),
        ("@pytest.fixture\ndef boat():\n    return boat0()\ndef test_boat():\n    pass\n", False),
        ("@pytest.mark.skip\ndef test_boat():\n    boat0()\n", False),
        ("def helper():\n    boat0()\n", False),
        ("def test_boat():\n    pass\n", False),
    ],
    ids=["call", "value", "fixture", "unused fixture", "skipped", "uncollected", "import alone"],
)
def test_a_test_in_the_same_change_closes_a_gap_only_if_it_leads_there(change, test, closed):
    report = change(TIDE, {"port.py": users(1), "tests/test_port.py": f"import pytest\nfrom port import boat0\n{test}"})
    assert [gap.id for gap in report.uncovered] == ([] if closed else ["port.py::boat0"])


def test_stubs_and_auxiliary_code_are_never_gaps(change):
    stub = "import abc\nclass Hull(abc.ABC):\n    @abc.abstractmethod\n    def float(self): ...\n"
    report = change(TIDE | {"examples/tour.py": users(3)}, EDIT | {"hull.py": stub})
    assert (report.verdict, report.uncovered, len(report.radius)) == ("PASS", (), 3)


@pytest.mark.parametrize(("path", "text"), [("tide.py", "def height(:\n"), ("pump.f90", "end program\n")])
def test_changed_source_that_cannot_be_read_never_passes(change, path, text):
    report = change(TIDE, {path: text})
    assert rules(report) == [("unanalysed", "WARN")]
    assert [(it.path, it.changed) for it in report.limitations] == [(path, True)]


def test_an_unreadable_file_outside_the_change_is_named_and_does_not_warn(change):
    report = change(TIDE | {"wreck.py": "def sunk(:\n"}, EDIT)
    assert (report.verdict, report.health.files, report.health.skipped) == ("PASS", 2, 1)
    assert [(it.path, it.changed) for it in report.limitations] == [("wreck.py", False)]


def test_an_edit_that_spoils_the_policy_fails(change):
    report = change(TIDE, {".aftershock.toml": "hopz = 2"})
    assert (rules(report), report.policy.edited) == ([("policy", "FAIL")], True)


def test_an_orphan_import_shows_in_health_and_in_the_drivers(change):
    report = change(TIDE, {"web/a.js": 'import "./gone.js";\n'})
    assert [(it.path, it.line, it.specifier) for it in report.health.orphan_imports] == [("web/a.js", 1, "./gone.js")]
    assert "1 import of a missing file" in report.risk.drivers


def test_the_hash_seed_does_not_show(repo):
    repo.commit(FAR | {"more.py": users(9)})
    repo.write({"tide.py": "def height():\n    return 200\n", "notes.json": "{}"})
    first, second = (repo.json("check", "--base", "HEAD", env={"PYTHONHASHSEED": seed}) for seed in "12")
    assert len(first["radius"]) == 13
    assert first == second


@pytest.mark.parametrize(
    ("measured", "words"), [("", "no test reaches"), ("a", "no test ran or reaches"), ("ab", "no test ran")]
)
def test_a_gap_is_worded_by_its_evidence(change, tmp_path, measured, words):
    file = tmp_path / "lcov.info"
    file.write_text("".join(f"SF:{name}.py\nDA:1,1\nDA:2,0\nend_of_record\n" for name in measured))
    code = dict.fromkeys(["a.py", "b.py"], "def f():\n    return 1\n")
    report = change({"README.md": ""}, code, coverage=[file] if measured else [])
    assert [it.message for it in report.reasons] == [f"{words} 2 functions in the change or its radius"]
    assert any("every function counts as untested" in it.message for it in report.limitations) == (not measured)
