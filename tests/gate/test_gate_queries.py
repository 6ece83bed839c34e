"""`impact`, `why`, `graph stats` and `graph export`."""

import pytest

import aftershock


@pytest.fixture
def where(repo):
    repo.commit(
        {
            "zoo/__init__.py": "",
            "zoo/food.py": """
                def ration():
                    return 2
                class Trough:
                    def fill(self):
                        return ration()
            """,
            "zoo/keeper.py": """
                from zoo.food import Trough
                def feed():
                    return Trough().fill()
                def fill():
                    def pour():
                        return 0
                    return 1
            """,
            "zoo/sign.py": "import zoo.keeper\n",
            "tests/test_keeper.py": "from zoo.keeper import feed\ndef test_feed():\n    feed()\n",
        }
    )
    return {"repo": repo.path}


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("zoo/food.py", "zoo/food.py"),
        ("food.py", "zoo/food.py"),
        ("zoo/food.py::Trough.fill", "zoo/food.py::Trough.fill"),
        ("food.py::fill", "zoo/food.py::Trough.fill"),
        ("Trough.fill", "zoo/food.py::Trough.fill"),
        ("Trough", "zoo/food.py::Trough"),
    ],
)
def test_a_target_is_a_file_an_id_or_a_name(where, typed, meant):
    impact = aftershock.impact(typed, **where)
    assert impact.targets == (meant,)
    assert [it.id for it in impact.radius] == ["zoo/keeper.py::feed"]
    assert [test.id for test in impact.tests] == ["tests/test_keeper.py::test_feed"]


def test_a_folder_stands_for_all_that_is_in_it(where):
    impact = aftershock.impact("zoo", **where)
    assert (impact.targets, [gap.id for gap in impact.uncovered]) == (("zoo/",), ["zoo/keeper.py::fill"])


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("fill", "ambiguous. Use one of: zoo/food.py::Trough.fill, zoo/keeper.py::fill$"),
        ("raton", "Did you mean 'ration'"),
        ("py", "No source file or definition"),
        ("", "No source file or definition"),
    ],
)
def test_an_unclear_target_is_an_error_that_helps(where, typed, message):
    with pytest.raises(aftershock.AftershockError, match=message):
        aftershock.impact(typed, **where)


def test_why_gives_each_step_with_its_line(where):
    answer = aftershock.why("test_feed", "ration", **where)
    assert not answer.reversed
    assert [(link.path, link.line, link.target) for link in answer.chain] == [
        ("tests/test_keeper.py", 3, "zoo/keeper.py::feed"),
        ("zoo/keeper.py", 3, "zoo/food.py::Trough.fill"),
        ("zoo/food.py", 5, "zoo/food.py::ration"),
    ]


def test_why_turns_round_when_the_chain_runs_the_other_way(where):
    answer = aftershock.why("ration", "feed", **where)
    assert (answer.reversed, answer.chain) == (True, aftershock.why("feed", "ration", **where).chain)


def test_why_follows_imports_between_files(where):
    chain = aftershock.why("zoo/sign.py", "zoo/food.py", **where).chain
    assert [(link.path, link.kind) for link in chain] == [("zoo/sign.py", "imports"), ("zoo/keeper.py", "imports")]


def test_why_has_no_chain_between_strangers(where):
    assert aftershock.why("pour", "ration", **where).chain == ()


def test_stats_count_functions_as_the_gate_does(where):
    stats = aftershock.graph_stats(**where)
    assert (stats.languages, stats.functions, stats.tested, stats.health.tests) == ({"python": 5}, 4, 3, 1)
    assert sum(stats.edges.values()) == sum(stats.confidence.values()) > 0


def test_the_export_flags_tests_and_what_they_reach(where):
    graph = aftershock.export_graph(**where)
    functions = {it.id.split("::")[1]: (it.test, it.tested) for it in graph.definitions if it.kind == "function"}
    assert functions == {
        "test_feed": (True, True),
        "ration": (False, True),
        "feed": (False, True),
        "fill": (False, False),
        "fill.pour": (False, False),
    }
    assert {end for edge in graph.edges for end in (edge.source, edge.target)} <= {it.id for it in graph.definitions}
