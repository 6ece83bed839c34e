"""What the report holds for its pictures: the uses among its definitions, and each one's nearest tests."""

import aftershock

BELLS = "def ring():\n    return 1\ndef toll():\n    return 1\n"
TOWER = """
    from bell import ring, toll
    def peal():
        return ring(), toll()
    def festival():
        return peal()
    def unused():
        return ring()
"""


def report_of(repo, tests, bells=None):
    repo.commit({"bell.py": BELLS, "tower.py": TOWER, "tests/test_all.py": tests})
    return aftershock.check(repo=repo.write({"bell.py": bells or BELLS.replace("1", "2")}).path, base="HEAD")


def names(ids):
    return [id.rpartition("::")[2] for id in ids]


def test_uses_hold_what_a_chain_leaves_out(repo):
    uses = [names((use.source, use.target)) for use in report_of(repo, "").uses]
    assert uses == [["festival", "peal"], ["peal", "ring"], ["peal", "toll"], ["unused", "ring"]]


def test_the_nearest_tests_come_first_and_a_gap_has_none(repo):
    tests = """
        import pytest, bell, tower
        @pytest.fixture
        def pealed():
            return tower.peal()
        def test_a_festival():
            tower.festival()
        def test_by_fixture(pealed):
            pass
        def test_ring():
            bell.ring()
        @pytest.mark.skip
        def test_skipped():
            bell.toll()
    """
    assert {names([id])[0]: names(found) for id, found in report_of(repo, tests).nearest_tests.items()} == {
        "ring": ["test_ring", "test_by_fixture", "test_a_festival"],
        "toll": ["test_by_fixture", "test_a_festival"],
        "peal": ["test_by_fixture", "test_a_festival"],
        "festival": ["test_a_festival"],
    }


def test_a_removed_function_keeps_its_tests_and_only_three_are_named(repo):
    tests = "import bell\n" + "".join(f"def test_{n}():\n    bell.toll()\n" for n in range(9))
    report = report_of(repo, tests, bells="def ring():\n    return 1\n")
    assert names(report.nearest_tests["bell.py::toll"]) == ["test_0", "test_1", "test_2"]


def test_a_shared_fixture_leads_to_the_tests_that_use_it(repo):
    repo.write({"tests/conftest.py": "import pytest, bell\n@pytest.fixture\ndef rung():\n    bell.ring()\n"})
    report = report_of(repo, "def test_with(rung):\n    pass\ndef test_without():\n    pass\n")
    assert names(report.nearest_tests["bell.py::ring"]) == ["test_with"]
