"""The benchmark of seeded bugs must see a failing test, and must see that a selection lacks it."""

import importlib
import sys

import pytest

from programs import ROOT


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    monkeypatch.setattr(importlib.import_module("product"), "COMMAND", [sys.executable, "-m", "aftershock"])
    return importlib.import_module


@pytest.mark.parametrize(
    ("runner", "line", "id"),
    [
        ("pytest", "FAILED tests/test_a.py::TestA::test_b[1 - x.y] - assert 0", "tests/test_a.py::TestA::test_b"),
        ("pytest", "ERROR tests/test_a.py - KeyError", "tests/test_a.py::test_b"),
        ("django", "FAIL: test_b (shop.tests.A.test_b) (size=1)", "shop/tests.py::A::test_b"),
        ("django", "ERROR: setUpClass (shop.tests.A)", "shop/tests.py::A::test_b"),
        ("vitest", " FAIL  test/a.test.ts > sums > of two", "test/a.test.ts::sums::of two"),
        ("go", '{"Time":"","Action":"fail","Package":"yard/a","Test":"TestB/c"}', "a/a_test.go::TestB"),
        ("go", '{"Time":"","Action":"fail","Package":"yard","Test":"TestB"}', "a_test.go::TestB"),
        ("maven", "[ERROR] p.A$B.c -- Time elapsed: 0.1 s <<< FAILURE!", "src/test/java/p/A.java::A::B::c"),
        ("maven", "[ERROR] p.A.c -- Time elapsed: 0.1 s <<< ERROR!", "src/test/java/p/A.java::A::B::c"),
    ],
)
def test_a_failure_is_covered_by_its_own_test_and_by_no_other(benchmark, tmp_path, runner, line, id):
    (tmp_path / "go.mod").write_text("module yard\n")
    runner, covered = benchmark("seeded_suites").RUNNERS[runner], benchmark("seeded_bugs").covered
    failing = runner.failures(tmp_path, f"first\n{line}\nlast\n")
    assert len(failing) == 1
    assert covered(failing, {runner.name(id)}) == failing
    assert covered(failing, {runner.name(f"other/x{id.replace('/p/', '/q/')}")}) == set()


def test_the_sample_has_a_site_of_each_kind(benchmark, tmp_path):
    benchmark("seeded_sample").write(root := tmp_path / "sample")
    sites = benchmark("seeded_sites")
    paths = {kind: {bug.path for bug in bugs} for kind, bugs in sites.drawn(sites.places(root), 0).items()}
    assert paths == {
        "body": {"shop/totals.py", "shop/letters.py", "shop/fees.py"},
        "constant": {"shop/limits.py", "shop/rates.py", "shop/sizes.py"},
        "template": {"shop/greeting.html"},
        "data": {"shop/rates.json"},
        "import": {"shop/sizes.py"},
        "cache": {"shop/fees.py"},
        "fixture": {"shop/stock.py"},
        "subprocess": {"shop/tool.py"},
    }
