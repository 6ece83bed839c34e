"""Contexts narrow the tests to run, and never past what is safe."""

import json

import pytest

import aftershock

pytestmark = pytest.mark.heavy

SHOP = {
    ".gitignore": ".coverage\n",
    "shop/__init__.py": "",
    "shop/rates.json": "{}\n",
    "docs/data/kinds.json": "{}\n",
    "docs/data/build.py": "",
    "shop/tax.py": """
        import functools

        LIMIT = 10

        def food(extra=0):
            return "food"

        def other():
            return "other"

        def rate(kind):
            return food() if kind == "food" else other()

        def unseen():
            return "unseen"

        def on_import():
            return "on import"

        DEFAULT = on_import()

        def connect():
            return "connect"

        def opened():
            return "opened"

        def load():
            return "load"

        @functools.cache
        def table():
            return load()

        def lookup():
            return table()

        def dial():
            return "dial"

        _line = None

        def line():
            global _line
            _line = _line or dial()
            return _line

        def count():
            return "count"

        class Till:
            def __init__(self):
                self.open = True

            @functools.cached_property
            def stock(self):
                return count()

        def price():
            return "price"

        class Shelf:
            _cache = {}

            def __init__(self):
                self.open = True

            def get(self, key):
                if key not in self._cache:
                    self._cache[key] = price()
                return self._cache[key]

        def register():
            return "register"
    """,
    "shop/late.py": "from shop.tax import register\n\nNAME = register()\n",
    "tests/conftest.py": """
        import pytest
        from shop import tax

        @pytest.fixture(scope="session")
        def database():
            return tax.connect()

        @pytest.fixture(scope="session")
        def till():
            return tax.Till()

        @pytest.fixture
        def door(request):
            return tax.opened() if "front" in request.node.name else None
    """,
    "tests/test_shop.py": """
        import pytest
        from shop import tax

        @pytest.mark.parametrize("note", ["a|run", "b::c[d]"])
        def test_food(note):
            tax.rate("food")

        class TestOther:
            def test_other(self):
                tax.rate("other")
                assert "kinds.json"

        def test_unseen():
            eval("tax.unseen()")
    """
    + "".join(
        f"\n        def test_{name}_{number}({fixture}):\n            {body}\n            tax.other()\n"
        for name, fixture, body, numbers in [
            ("database", "database", "pass", "12"),
            ("table", "", "tax.lookup()", "12"),
            ("line", "", "tax.line()", "12"),
            ("till", "till", "till.stock", "12"),
            ("shelf", "", "tax.Shelf().get(1)", "12"),
            ("late", "", "import shop.late", "12"),
            ("door", "door", "pass", ["front", "back"]),
        ]
        for number in numbers
    ),
}


@pytest.fixture
def shop(repo):
    repo.commit(SHOP)
    return repo


def chosen(repo, coverage, **options):
    report = aftershock.check(repo=repo.path, coverage=coverage, **{"base": "HEAD"} | options)
    return {test.id.rpartition("::")[2].removeprefix("test_"): test.evidence for test in report.tests}


def after(repo, edit, data, old, new, path="shop/tax.py"):
    """What one edit selects with the last commit's coverage, and what it selects by the graph alone."""
    edit(repo, path, old, new)
    both = chosen(repo, data, coverage_rev="HEAD"), chosen(repo, [])
    repo.git("checkout", "-q", "--", path)
    return both


@pytest.mark.parametrize("way", ["lines", "arcs", "json", "static", "dynamic", "subfolder"])
def test_the_tests_that_ran_a_function_are_selected_and_no_others(repo, measure, tool, edit, tmp_path, way):
    folder = "api/" if way == "subfolder" else ""
    repo.commit({folder + path: content for path, content in SHOP.items()})
    edit(repo, f"{folder}shop/tax.py", 'return "food"', 'return "meal"')
    edit(repo, f"{folder}shop/tax.py", 'return "unseen"', 'return "seen"')
    settings = tmp_path / "settings"
    settings.write_text(
        "[run]\n" + {"static": "context = py", "dynamic": "dynamic_context = test_function"}.get(way, "")
    )
    if way == "dynamic":
        tool(repo, "coverage", "run", f"--rcfile={settings}", "-m", "pytest", "-p", "no:cacheprovider")
        data = repo.path / ".coverage"
    else:
        data = measure(repo, f"--cov-config={settings}", *["--cov-branch"] * (way == "arcs"), cwd=folder or ".")
    if way == "json":
        tool(repo, "coverage", "json", "--show-contexts", "-o", str(data := tmp_path / "report"))
    assert "other" in chosen(repo, [])
    assert chosen(repo, data) == {"food": "coverage", "unseen": "coverage"}


def test_code_that_runs_once_for_many_tests_selects_them_all(shop, measure, edit):
    data = measure(shop)
    families = {"connect": "database", "load": "table", "dial": "line", "count": "till", "price": "shelf"}
    for word, family in (families | {"register": "late"}).items():
        tests, _ = after(shop, edit, data, f'"{word}"', '"edited"')
        assert tests == {f"{family}_1": "coverage", f"{family}_2": "graph"}
    tests, by_graph = after(shop, edit, data, '"opened"', '"edited"')
    assert tests == {"door_front": "coverage"}, "a fixture of one test is not shared"
    assert "door_back" in by_graph


def test_what_coverage_cannot_speak_for_selects_by_the_graph(shop, measure, edit):
    data = measure(shop)
    for old, new, path in [
        ('"on import"', '"edited"', "shop/tax.py"),
        ("LIMIT = 10", "LIMIT = 11", "shop/tax.py"),
        ("extra=0", "extra", "shop/tax.py"),
        ("def food", "@functools.cache\ndef food", "shop/tax.py"),
        ('return "food"', 'yield "food"', "shop/tax.py"),
        ('def food(extra=0):\n    return "food"\n', "", "shop/tax.py"),
        ("{}", "[]", "shop/rates.json"),
        ("tax.connect()", "tax.connect() * 2", "tests/conftest.py"),
        ('tax.rate("other")', 'tax.rate("else")', "tests/test_shop.py"),
    ]:
        tests, by_graph = after(shop, edit, data, old, new, path)
        assert by_graph
        assert tests.keys() == by_graph.keys(), new


def test_an_added_function_selects_the_tests_that_ran_its_caller(shop, measure, edit):
    edit(shop, "shop/tax.py", 'return "food"', 'return fresh()\n\ndef fresh():\n    return "food"')
    assert chosen(shop, measure(shop)) == {"food": "coverage"}


def test_a_test_that_coverage_does_not_know_selects_by_the_graph(shop, measure, edit):
    data = measure(shop, "-k", "not TestOther")
    assert after(shop, edit, data, 'return "food"', "return 1")[0] == {"food": "coverage", "other": "graph"}


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("tests/test_shop.py", 'rate("other")', 'rate("food")'),
        ("shop/tax.py", 'kind == "food"', 'kind != "food"'),
        ("docs/data/kinds.json", "{}", "[]"),
    ],
)
def test_a_test_that_may_have_turned_since_the_coverage_is_kept(shop, measure, edit, path, old, new):
    data = measure(shop)
    edit(shop, path, old, new)
    shop.commit()
    edit(shop, "shop/tax.py", 'return "food"', "return 1")
    assert chosen(shop, data, coverage_rev="HEAD~1") == {"food": "coverage", "other": "graph"}


def test_a_test_deleted_since_the_coverage_is_not_selected(shop, measure, edit):
    data = measure(shop)
    edit(shop, "tests/test_shop.py", 'def test_unseen():\n    eval("tax.unseen()")\n', "")
    edit(shop, "shop/tax.py", 'return "unseen"', "return 1")
    assert not {"unseen", "tests/test_shop.py"} & chosen(shop, data, coverage_rev="HEAD").keys()


def test_a_test_that_the_graph_lacks_selects_its_file(shop, measure, edit):
    shop.commit(
        {"tests/test_made.py": 'from shop import tax\nglobals()["test_made"] = lambda: eval("tax.food()") and None\n'}
    )
    tests, _ = after(shop, edit, measure(shop), 'return "food"', "return 1")
    assert tests == {"food": "coverage", "tests/test_made.py": "coverage"}


def test_nothing_is_ruled_out_beside_stale_coverage_or_unnamed_runs(shop, measure, tool, edit, tmp_path):
    data = measure(shop)
    tool(shop, "coverage", "lcov", "-o", str(unnamed := tmp_path / "unnamed"))
    edit(shop, "shop/tax.py", 'return "food"', "return 1")
    assert "other" not in chosen(shop, data)
    assert "other" in chosen(shop, [data, unnamed])
    edit(shop, "shop/late.py", "from shop", "# One.\n# Two.\n# Three.\nfrom shop")
    assert "other" in chosen(shop, data)


@pytest.mark.parametrize("processes", [1, 2])
def test_contexts_that_name_only_the_first_test_of_a_process_rule_out_none(
    repo, measure, tool, edit, tmp_path, processes
):
    tests = "".join(f"def test_{number}():\n    assert tax.total({number}) == {3 * number}\n" for number in range(6))
    tax = "def rate(x):\n    return x * 2\ndef total(x):\n    return x + rate(x)\n"
    repo.commit({"shop/__init__.py": "", "shop/tax.py": tax, "tests/test_tax.py": f"from shop import tax\n{tests}"})
    measure(repo, "--cov=tests")
    tool(repo, "coverage", "json", "--show-contexts", "-o", str(data := tmp_path / "report"))
    report = json.loads(data.read_text())
    for file in report["files"].values():  # as the sysmon core writes it, which needs Python 3.12
        file["contexts"] = {line: labels[:processes] for line, labels in file["contexts"].items()}
    data.write_text(json.dumps(report))
    edit(repo, "shop/tax.py", "* 2", "* 3")
    found = aftershock.check(repo=repo.path, base="HEAD", coverage=data, coverage_rev="HEAD")
    assert len(found.tests) == 6
    assert any("COVERAGE_CORE=ctrace" in it.message for it in found.limitations)


@pytest.mark.parametrize(
    "start",
    [
        "subprocess.run([sys.executable, '-S', '-c', 'from shop import tax; tax.food()'], check=True)",
        "child = multiprocessing.Process(target=tax.food); child.start(); child.join()",
    ],
)
def test_a_test_that_starts_a_process_is_not_ruled_out(shop, measure, edit, start):
    head = "import multiprocessing, subprocess, sys\nfrom shop import tax\n"
    shop.commit({"tests/test_child.py": f"{head}def test_child():\n    tax.other()\n    {start}\n"})
    assert after(shop, edit, measure(shop), 'return "food"', "return 1")[0].keys() == {"food", "child"}


def test_lcov_may_name_its_tests(shop, edit, tmp_path):
    sections = [("tests_test_shop_py__test_food", 6), ("tests/test_shop.py::TestOther::test_other", 9)]
    data = tmp_path / "named"
    data.write_text("".join(f"TN:{test}\nSF:shop/tax.py\nDA:{line},1\nend_of_record\n" for test, line in sections))
    assert after(shop, edit, data, 'return "food"', "return 1")[0] == {"food": "coverage"}


def test_the_policy_keeps_a_test_that_coverage_would_rule_out(shop, measure, edit):
    shop.commit({".aftershock.toml": 'always_run = ["tests/test_shop.py::TestOther"]\n'})
    data = measure(shop)
    assert after(shop, edit, data, 'return "food"', "return 1")[0] == {"food": "coverage", "other": "graph"}


def test_set_up_of_a_class_or_by_a_plugin_counts_as_shared(repo, measure, edit, tmp_path, monkeypatch):
    plugin = """
import pytest

@pytest.fixture(scope="session", autouse=True)
def server():
    from shop import tax
    tax.boot()
"""
    (tmp_path / "outside_plugin.py").write_text(plugin)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    repo.commit(
        {
            "shop/__init__.py": "",
            "shop/tax.py": "def boot():\n    return 1\ndef fill():\n    return 2\ndef rate(x):\n    x and boot()\n",
            "tests/test_shop.py": """
                import unittest
                from shop import tax

                class Rates(unittest.TestCase):
                    @classmethod
                    def setUpClass(cls):
                        tax.fill()

                    def test_first(self):
                        tax.rate(0)

                    def test_second(self):
                        tax.rate(0)
            """,
        }
    )
    data = measure(repo, "-p", "outside_plugin")
    for body in ("return 1", "return 2"):
        assert after(repo, edit, data, body, "return 3")[0] == {"first": "coverage", "second": "graph"}


def test_the_tests_command_prints_the_narrowed_choice(shop, measure, edit):
    measure(shop)
    edit(shop, "shop/tax.py", 'return "food"', "return 1")
    done = shop.run("tests", "--base", "HEAD", "--coverage", ".coverage", "--coverage-rev", "HEAD")
    assert done.stdout.split() == ["tests/test_shop.py::test_food"]
