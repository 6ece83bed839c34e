"""Coverage decides what is uncovered, whichever tool wrote it."""

import shutil
from pathlib import Path

import msgspec
import pytest

import aftershock
from aftershock import gate
from aftershock.model.coverage import Coverage

SAMPLES = Path(__file__).parent / "javascript"
TAX = '''
    def rate(kind):
        """In percent."""
        if kind == "food":
            return 5
        if kind == "gift":
            # Rare.
            return (
                refund()
                + Till().short()
                + excused()
            )
        return 20


    def refund(
        amount=0,
    ):
        return -amount


    def hidden():
        return 1


    def excused():  # pragma: no cover
        return 2


    class Till:
        @property
        def size(self):
            return 1

        @size.setter
        def size(self, value):
            self.limit = value

        def short(self): return 3
'''
TEST = """
    import shop.tax

    def test_rate():
        assert shop.tax.rate("food") == 5
        assert eval("shop.tax.hidden()") == eval("shop.tax.Till().size")
"""


@pytest.fixture
def shop(repo):
    """All of `shop/tax.py` is new."""
    repo.commit({"shop/__init__.py": "", "tests/test_tax.py": TEST})
    return repo.write({"shop/tax.py": TAX})


def check(repo, coverage, **options):
    return aftershock.check(repo=repo.path, coverage=coverage, **{"base": "HEAD"} | options)


def gaps(report):
    return {gap.id.partition("::")[2]: gap.evidence for gap in report.uncovered}


def unrun(report):
    return [(lines.id.partition("::")[2], lines.start_line, lines.end_line) for lines in report.unrun_lines]


def notes(report):
    return [limitation.message for limitation in report.limitations]


@pytest.mark.parametrize("branch", [False, True])
def test_every_report_of_coverage_py_overrules_the_graph_alike(shop, measure, tool, tmp_path, branch):
    assert gaps(check(shop, [])) == {"hidden": "graph", "Till.size": "graph"}
    files = [measure(shop, *["--cov-branch"] * branch)]
    for kind in ("json", "lcov", "xml"):
        files.append(tmp_path / f"{kind}.out")
        tool(shop, "coverage", kind, "-o", str(files[-1]))
    for file in files:
        report = check(shop, file)
        # Only arcs tell a one-line function's call from its definition.
        one_liner = {"Till.short": "coverage"} if branch and file == files[0] else {}
        assert gaps(report) == {"refund": "coverage"} | one_liner, file
        assert unrun(report) == [("rate", 5, 12), ("refund", 18, 18), ("Till.size", 36, 36)]
        assert notes(report) == []
    assert [file.format for file in check(shop, files).coverage.files] == [
        "coverage.py", "coverage.py JSON", "LCOV", "Cobertura"
    ]  # fmt: skip


@pytest.mark.parametrize("name", sorted(file.name for file in SAMPLES.glob("*-*")))
def test_every_javascript_tool_overrules_the_graph_alike(repo, name):
    repo.commit({"test/cart.test.js": (SAMPLES / "cart.test.js.txt").read_bytes()})
    repo.write({"src/cart.js": (SAMPLES / "cart.js.txt").read_bytes()})
    report = check(repo, SAMPLES / name)
    assert gaps(report) == dict.fromkeys(["half", "refund", "Cart.clear"], "coverage")
    assert {("total", 7, 7), ("refund", 13, 15), ("Cart.size", 24, 24)} <= set(unrun(report))
    assert notes(report) == []

    repo.write({"src/cart.js": b"// New.\n" + (SAMPLES / "cart.js.txt").read_bytes()})
    report = check(repo, SAMPLES / name)
    assert "src/cart.js has stale coverage" in notes(report)[0]
    assert "coverage" not in gaps(report).values()


def test_only_changed_lines_are_listed_and_the_new_test_goes_to_the_gap(shop, measure, edit):
    shop.commit()
    edit(shop, "shop/tax.py", "return 20", "return 21")
    edit(shop, "shop/tax.py", "return -amount", "return 0 - amount")
    report = check(shop, measure(shop))
    assert unrun(report) == [("rate", 12, 12), ("refund", 18, 18)]
    assert [step.call for step in report.exit_path] == ["shop/tax.py::refund"]
    assert [file.path for file in report.changed_files] == ["shop/tax.py"]


def test_the_reports_say_what_each_claim_rests_on(shop, measure):
    shop.write({"shop/late.py": "def late():\n    return 1\n"})
    measure(shop)
    shop.write({"other.py": "def other():\n    return 1\n"})
    text = shop.run("check", "--base", "HEAD", "--coverage", ".coverage").stdout
    rows = [" ".join(line.split()) for line in text.splitlines()]
    assert "shop/tax.py:15 refund never ran" in rows
    assert "shop/late.py:1 late never ran" in rows
    assert "other.py:1 other no test reaches it (unless code that is built at run time calls it)" in rows
    assert "shop/tax.py:5-12 rate" in rows
    assert "Tests to run: 1 of 1, in 1 file (1 by coverage)" in rows
    assert "other.py is not in the coverage, so the graph judges it" in rows
    assert rows[-1] == "coverage of the head from .coverage (coverage.py, 3 files), naming 1 test"
    markdown = shop.run("check", "--base", "HEAD", "--coverage", ".coverage", "--format", "markdown").stdout
    assert "`refund` at `shop/tax.py:15`, in the change: never ran" in markdown
    assert "`rate` at `shop/tax.py:5-12`" in markdown


def test_files_are_merged_in_any_order(shop, measure, tool, tmp_path):
    first = shutil.move(measure(shop), tmp_path / "first")
    shop.write({"tests/test_more.py": "import shop.tax\ndef test_more():\n    shop.tax.refund()\n"})
    measure(shop, "tests/test_more.py")
    tool(shop, "coverage", "xml", "-o", str(second := tmp_path / "second"))
    assert set(gaps(check(shop, second))) == {"rate", "hidden", "Till.size"}
    assert gaps(check(shop, [first, second])) == {}
    assert aftershock.dumps(check(shop, [first, second])) == aftershock.dumps(check(shop, [second, first]))


def test_a_clone_elsewhere_gives_the_same_bytes(shop, measure, make_repo, tmp_path):
    shop.commit()
    data = shutil.move(measure(shop), tmp_path / "data")
    shop.git("clone", "-q", ".", str(tmp_path / "elsewhere"))
    here, there = (check(repo, data, base="HEAD~1") for repo in (shop, make_repo("elsewhere")))
    assert gaps(there) == {"refund": "coverage"}
    assert aftershock.dumps(here) == aftershock.dumps(there)


@pytest.mark.parametrize(
    ("old", "new", "sign"),
    [
        ("def rate", "import os\ndef rate", "holds no code"),
        ("def hidden():\n    return 1\n", "", "past its end"),
        ("return 3\n", "return 3\n\n\ndef late():\n    return 4\n", "late was never defined"),
    ],
)
def test_stale_coverage_is_a_limitation_and_the_graph_judges(shop, measure, edit, old, new, sign):
    data = measure(shop)
    edit(shop, "shop/tax.py", old, new)
    report = check(shop, data)
    [limitation] = report.limitations
    assert (limitation.path, limitation.changed) == ("shop/tax.py", True)
    assert sign in limitation.message
    assert "--coverage-rev" in limitation.message
    assert (report.uncovered, report.unrun_lines) == (check(shop, []).uncovered, ())


def test_coverage_of_an_earlier_commit_serves_after_lines_and_files_move(shop, measure, edit):
    measured = shop.commit()
    data = measure(shop)
    edit(shop, "shop/tax.py", "def rate", "import os\n\n\ndef rate")
    edit(shop, "shop/tax.py", "def hidden():\n    return 1", "def hidden():\n    return 11")
    report = check(shop, data, base="HEAD~1", coverage_rev="HEAD")
    assert gaps(report) == {"refund": "coverage", "hidden": "graph"}
    assert unrun(report) == [("rate", 8, 15), ("refund", 21, 21), ("Till.size", 39, 39)]
    assert notes(report) == ["the graph judges 1 function that changed after the coverage was measured"]
    assert report.coverage.rev == measured

    shop.git("mv", "shop/tax.py", "shop/duty.py")
    moved = check(shop, data, base="HEAD~1", coverage_rev="HEAD")
    assert ("shop/duty.py::refund", "coverage") in [(gap.id, gap.evidence) for gap in moved.uncovered]
    assert "Till.size" not in gaps(moved)


def test_a_test_written_since_the_coverage_closes_its_gap(shop, measure):
    shop.commit()
    data = measure(shop)
    shop.write({"tests/test_more.py": "import shop.tax\ndef test_more():\n    shop.tax.refund()\n"})
    assert gaps(check(shop, data, base="HEAD~1", coverage_rev="HEAD")) == {}


def test_the_gate_gives_the_same_answer_from_stored_coverage(shop, measure, monkeypatch):
    review, given = gate.review, []
    monkeypatch.setattr(gate, "review", lambda inputs: given.append(inputs) or review(inputs))
    report = check(shop, measure(shop))
    [inputs] = given
    stored = msgspec.json.encode(inputs.coverage)
    assert str(shop.path).encode() not in stored
    assert review(inputs._replace(coverage=msgspec.json.decode(stored, type=Coverage))) == report
