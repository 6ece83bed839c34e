"""The tests that pytest and unittest would collect, and what each one runs."""

from textwrap import dedent

import pytest

LIB = "def fee():\n    return 1\n"


@pytest.fixture
def selected(check):
    """Edit `fee`, among some test files that can all see it."""

    def run(files):
        head = "import pytest, unittest\nfrom lib import fee\n"
        files = {path: head + dedent(text) if path.endswith(".py") else text for path, text in files.items()}
        return check({"lib.py": LIB, **files}, {"lib.py": ("1", "2")})

    return run


def names(answer):
    return {id.partition("::")[2] for id in answer.tests}


def test_what_is_collected(selected):
    text = """
        def test_plain(): fee()
        async def test_async(): fee()
        @pytest.mark.parametrize("n", [1, 2])
        def test_each(n): fee()
        def helper(): fee()
        @pytest.fixture
        def test_data(): fee()
        class TestA:
            def test_one(self): fee()
            def check(self): fee()
            class TestInner:
                def test_two(self): fee()
        class Mixin:
            def test_shared(self): fee()
        class Checks(Mixin, unittest.TestCase): ...
        class TestHeir(Mixin): ...
        class TestOff:
            __test__ = False
            def test_never(self): fee()
    """
    assert names(selected({"test_a.py": text})) == {
        *("test_plain", "test_async", "test_each", "TestA::test_one", "TestA::TestInner::test_two"),
        *("Checks::test_shared", "TestHeir::test_shared"),
    }


def test_an_inherited_test_is_listed_under_the_file_that_runs_it(selected):
    files = {
        "tests/base.py": "class Contract:\n    def test_it(self): fee()",
        "tests/test_a.py": "from base import Contract\nclass TestA(Contract): ...",
    }
    assert selected(files).tests == {"tests/test_a.py::TestA::test_it"}


@pytest.mark.parametrize(
    ("name", "section"),
    [("pytest.ini", "[pytest]"), ("setup.cfg", "[tool:pytest]"), ("tox.ini", "[pytest]")],
)
def test_the_names_of_tests_can_be_configured(selected, name, section):
    text = "def it_works(): fee()\ndef test_not(): fee()\nclass FeeSuite:\n    def it_too(self): fee()"
    settings = f"{section}\npython_files = check_*.py\npython_functions = it_\npython_classes = *Suite"
    assert names(selected({name: settings, "check_a.py": text})) == {"it_works", "FeeSuite::it_too"}


def test_each_way_to_get_a_fixture(selected):
    conftest = """
        @pytest.fixture
        def paid(): fee()
        @pytest.fixture(name="order")
        def make_order(paid): ...
    """
    text = """
        def test_argument(paid): ...
        def test_through(order): ...
        @pytest.mark.usefixtures("paid")
        def test_marked(): ...
        def test_asked(request): request.getfixturevalue("paid")
        @pytest.mark.parametrize("paid", [1])
        def test_parameter(paid): ...
        def test_default(paid=1): ...
        def test_none(): ...
        class TestAuto:
            @pytest.fixture(autouse=True)
            def prepare(self, paid): ...
            def test_it(self): ...
    """
    answer = selected({"conftest.py": conftest, "tests/test_a.py": text})
    assert names(answer) == {"test_argument", "test_through", "test_marked", "test_asked", "TestAuto::test_it"}


def test_the_nearest_fixture_wins_and_may_build_on_the_one_above(selected):
    test = "def test_it(paid): ..."
    files = {
        "conftest.py": "@pytest.fixture\ndef paid(): fee()",
        "own/conftest.py": "@pytest.fixture\ndef paid(): ...",
        "more/conftest.py": "@pytest.fixture\ndef paid(paid): ...",
        **{f"{folder}/test_{folder}.py": test for folder in ("own", "more", "plain")},
    }
    assert selected(files).tests == {"more/test_more.py::test_it", "plain/test_plain.py::test_it"}


def test_an_automatic_fixture_applies_below_its_conftest_alone(selected):
    files = {"a/conftest.py": "@pytest.fixture(autouse=True)\ndef paid(): fee()"}
    files |= {f"{folder}/test_{folder}.py": "def test_it(): ..." for folder in "ab"}
    assert selected(files).tests == {"a/test_a.py::test_it"}


def test_a_plugin_s_fixtures_count(selected):
    files = {
        "conftest.py": "pytest_plugins = ['tests.shared']",
        "tests/shared.py": "@pytest.fixture\ndef paid(): fee()",
        "tests/test_a.py": "def test_it(paid): ...\ndef test_not(): ...",
    }
    assert names(selected(files)) == {"test_it"}


@pytest.mark.parametrize("hook", ["setUp", "setUpClass", "tearDown"])
def test_set_up_runs_for_the_tests_of_its_class(selected, hook):
    text = f"""
        class Base(unittest.TestCase):
            def {hook}(self): fee()
        class Heir(Base):
            def test_it(self): ...
        class Other(unittest.TestCase):
            def test_it(self): ...
    """
    assert names(selected({"test_a.py": text})) == {"Heir::test_it"}


@pytest.mark.parametrize(
    ("text", "is_gap"),
    [
        ("@pytest.mark.skip\ndef test_it(): fee()", True),
        ("pytestmark = pytest.mark.skip('later')\ndef test_it(): fee()", True),
        ("@unittest.skip('later')\nclass A(unittest.TestCase):\n    def test_it(self): fee()", True),
        ("@pytest.fixture\ndef unused(): fee()\ndef test_it(): ...", True),
        ("def test_it(): ...", True),
        ("@pytest.mark.skipif(a, reason='')\ndef test_it(): fee()", False),
        ("def helper(): fee()\ndef test_it(): helper()", False),
    ],
)
def test_only_a_test_that_runs_closes_a_gap(selected, text, is_gap):
    assert selected({"test_a.py": text}).uncovered == ({"lib.py::fee"} if is_gap else set())


def test_an_edit_to_tests_alone_selects_them_and_the_users_of_their_helpers(check):
    text = "def make(): return 1\ndef test_a(): make()\ndef test_b(): assert 3\ndef test_c(): ..."
    answer = check({"lib.py": LIB, "test_a.py": text}, {"test_a.py": text.replace("1", "2").replace("3", "4")})
    assert (answer.verdict, answer.radius, names(answer)) == ("PASS", {}, {"test_a", "test_b"})
    assert all(item.test for item in answer.report.changed)
