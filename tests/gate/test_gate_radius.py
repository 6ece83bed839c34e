"""Who depends on a change, how near, and by which chain."""

import pytest

LADDER = """
    def rung0():
        return 100
    def rung1():
        return rung0()
    def rung2():
        return rung1()
    def rung3():
        return rung2()
    def rung4():
        return rung3()
"""
EDIT = {"a.py": ("100", "200")}


def hops(reached):
    return {it.id.removeprefix("a.py::"): it.hops for it in reached}


def test_the_radius_stops_at_three_hops_and_says_so(change):
    report = change({"a.py": LADDER}, EDIT)
    assert hops(report.radius) == {"rung1": 1, "rung2": 2, "rung3": 3}
    assert report.radius[1].chain == ("a.py::rung2", "a.py::rung1", "a.py::rung0")
    assert report.radius[1].line == 6
    assert any("stops at 3 hops" in it.message for it in report.limitations)


def test_a_radius_that_ends_by_itself_is_no_limitation(change):
    report = change({"a.py": LADDER}, EDIT, hops=4)
    assert hops(report.radius)["rung4"] == 4
    assert not any("stops" in it.message for it in report.limitations)


def test_a_variable_costs_no_hop(change):
    source = """
        def price():
            return 100
        PRICES = [price]
        ALL = PRICES + []
        def size():
            return len(ALL)
    """
    report = change({"a.py": source}, EDIT, hops=1)
    assert hops(report.radius) == {"PRICES": 1, "ALL": 1, "size": 1}


FAMILY = """
    class Kiln(dict):
        pass
    class GasKiln(Kiln):
        pass
    def build():
        return GasKiln()
"""


def test_only_the_chosen_kinds_of_edge_are_walked(change):
    assert change({"a.py": FAMILY}, {"a.py": ("dict", "list")}, edges=["calls"]).radius == ()


def test_imports_are_walked_only_on_request(change):
    report = change({"a.py": LADDER, "b.py": "import a\n"}, EDIT, edges=["imports"])
    assert hops(report.radius) == {"b.py::<module>": 1}


@pytest.mark.parametrize("edit", [("100", "200"), ("def fire(self):\n        return 100", "pass")])
def test_a_call_on_an_unknown_receiver_is_listed_apart(change, edit):
    source = """
        class Kiln:
            def fire(self):
                return 100
        def bake(anything):
            return anything.fire()
    """
    report = change({"a.py": source}, {"a.py": edit})
    assert "bake" not in hops(report.radius) | hops(report.uncovered)
    assert [(it.chain, it.confidence) for it in report.possible] == [(("a.py::bake", "a.py::Kiln.fire"), "possible")]


def test_the_users_of_a_redirected_name_are_at_hop_one(change):
    user = """
        from metric import unit
        def label():
            return unit()
        def poster():
            return label()
    """
    base = {"metric.py": "def unit():\n    return 'm'\n", "imperial.py": "def unit():\n    return 'ft'\n", "a.py": user}
    report = change(base, {"a.py": ("metric", "imperial")})
    assert {"label": 1, "poster": 2}.items() <= hops(report.radius).items()


def test_files_are_followed_until_nothing_joins(change):
    base = {
        "a.py": "def first():\n    return 100\n",
        "b.py": "import a\ndef second():\n    return 2\n",
        "c.py": "from b import second\ndef third():\n    return second()\n",
        "apart.py": "def fourth():\n    return 4\n",
        "tests/test_c.py": "from c import third\ndef test_third():\n    third()\n",
    }
    files = change(base, EDIT).files
    assert files.changed == ("a.py",)
    assert {path: (it.reason, it.via) for path, it in files.reasons.items()} == {
        "b.py": ("imports", "a.py"),
        "c.py": ("imports", "b.py"),
        "tests/test_c.py": ("imports", "c.py"),
    }
    assert files.impacted == tuple(files.reasons)
    assert (files.production, files.tests) == (("a.py", "b.py", "c.py"), ("tests/test_c.py",))
    assert files.missing_tests == ("a.py",)


def test_a_file_that_uses_a_symbol_without_importing_its_file_says_so(change):
    base = {
        "a.py": "def first():\n    return 100\n",
        "hub.py": "from a import first\n",
        "c.py": "from hub import first\ndef third():\n    return first()\n",
    }
    reason = change(base, EDIT).files.reasons["c.py"]
    assert (reason.reason, reason.via) == ("references_symbol", "a.py")


def test_a_comment_impacts_no_file(change):
    report = change({"a.py": LADDER, "b.py": "import a\n"}, {"a.py": ("100", "100  # high")})
    assert (report.files.changed, report.files.impacted, report.risk.score) == (("a.py",), (), 0)
