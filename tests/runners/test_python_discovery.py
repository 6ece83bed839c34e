"""The tests that count are those that the real runner runs."""

import pytest

import aftershock

import programs

HEAD = "import pytest, sys, unittest\nfrom lib import fee\n"
LIB = "import os\ndef fee():\n    open(os.environ['RAN'], 'a').write('fee ')\n    return 1\n"
PLAIN = "def test_it():\n    assert fee()\n"
CASE = "class Fees(unittest.TestCase):\n    def test_it(self):\n        self.assertTrue(fee())\n"
OTHER = {"tests/test_other.py": "def test_other(): ...\n"}


def ini(text):
    return {"pytest.ini": f"[pytest]\nmarkers =\n  slow\n  fast\n{text}\n"}


def marked(mark, text=PLAIN):
    return {"tests/test_a.py": f"@{mark}\n{text}"}


def conftest(text):
    return {"tests/conftest.py": text, "tests/test_a.py": PLAIN}


def starting(line, name="test_it"):
    return {
        "tests/test_a.py": CASE.replace("    def", f"    def {name}(self):\n        {line}\n        fee()\n    def")
    }


SLOW = marked("pytest.mark.slow")
LIVE = {"tests/live/test_a.py": PLAIN}
NEVER = {
    "module skip": {"tests/test_a.py": f"pytest.skip('x', allow_module_level=True)\n{PLAIN}"},
    "module raise": {"tests/test_a.py": f"raise unittest.SkipTest('x')\n{CASE}"},
    "pytestmark": {"tests/test_a.py": f"pytestmark = [pytest.mark.slow, pytest.mark.skip]\n{PLAIN}"},
    "skipif true": marked("pytest.mark.skipif(True, reason='x')"),
    "skipUnless false": marked("unittest.skipUnless(False, 'x')", CASE),
    "xfail without a run": marked("pytest.mark.xfail(run=False)"),
    "first statement": {"tests/test_a.py": "def test_it():\n    'Doc.'\n    pytest.skip()\n    fee()\n"},
    "set-up": starting("self.skipTest('x')", "setUp"),
    "fixture": conftest("@pytest.fixture(autouse=True)\ndef off():\n    pytest.skip()\n"),
    "constructor": {"tests/test_a.py": "class TestA:\n    def __init__(self): ...\n    def test_it(self): fee()\n"},
    "collect_ignore": conftest("collect_ignore = ['x.py']\ncollect_ignore.append('test_a.py')\n"),
    "collect_ignore_glob": conftest("collect_ignore_glob = ['*_a.py']\n"),
    "ignore": ini("addopts = --ignore tests/live/") | LIVE,
    "ignore-glob": ini("addopts = '--ignore-glob=*/live/*'") | LIVE,
    "norecursedirs": ini("norecursedirs = li*") | LIVE,
    "default norecursedirs": ini("") | {"tests/build/test_a.py": PLAIN},
    "testpaths": ini("testpaths = tests") | {"qa/tests/test_a.py": PLAIN},
    "python_files": ini("python_files = *_other.py") | {"tests/test_a.py": PLAIN},
    "another name": ini("") | {"tests/fee_checks.py": CASE},
    "deselect": ini("addopts = --deselect tests/test_a.py::test_it") | {"tests/test_a.py": PLAIN},
    "without a mark": ini("addopts = -m 'not (slow or fast)'") | SLOW,
    "with a mark": ini("addopts = -mfast") | SLOW,
    "keyword": ini("addopts = -k 'not FEES'") | {"tests/test_a.py": CASE},
    "a script with the same filter": ini("addopts = -m 'not slow'") | SLOW | {"Makefile": "t:\n\tpytest -m 'not slow'"},
    "a script above it": ini("addopts = --ignore=tests/live")
    | LIVE
    | {"tox.ini": "[testenv]\ncommands = pytest tests"},
}
RUNS = {
    "conditional pytestmark": {"tests/test_a.py": f"if not sys.path:\n    pytestmark = pytest.mark.skip\n{PLAIN}"},
    "conditional module": {"tests/test_a.py": f"if not sys.path:\n    raise unittest.SkipTest\n{PLAIN}"},
    "conditional twin": {"tests/test_a.py": f"{PLAIN}if not sys.path:\n    def test_it():\n        pytest.skip()\n"},
    "conditional ignore": conftest("collect_ignore = []\nif not sys.path:\n    collect_ignore += ['test_a.py']\n"),
    "an ignore taken back": conftest("collect_ignore = ['test_a.py']\nif sys.path:\n    collect_ignore = []\n"),
    "a nearer list": conftest("collect_ignore = []\n") | {"conftest.py": "collect_ignore = ['tests/test_a.py']\n"},
    "a later skip": {"tests/test_a.py": f"{PLAIN}    pytest.skip()\n"},
    "tear-down": starting("self.skipTest('x')", "tearDown"),
    "another mark": ini("addopts = -m 'not fast'") | SLOW,
    "a hook's mark": ini("addopts = -m fast")
    | conftest("def pytest_collection_modifyitems(items):\n    for it in items:\n        it.add_marker('fast')\n"),
    "a parameter's mark": ini("addopts = -m fast")
    | marked("pytest.mark.parametrize('n', [pytest.param(1, marks=pytest.mark.fast)])", "def test_it(n): fee()\n"),
    "a start that is not entered": ini("norecursedirs = live\ntestpaths = tests/live") | LIVE,
    "testpaths that are not there": ini("testpaths = absent") | {"shop/test_a.py": PLAIN},
    "a file among testpaths": ini("testpaths = tests/fees.py") | {"tests/fees.py": PLAIN},
    "testpaths with a glob": ini("testpaths = apps/**/qa") | {"apps/qa/test_a.py": PLAIN},
    "every file": ini("python_files = *.py\ntestpaths = .") | {"qa/fees.py": PLAIN},
    "a glob of names": ini("python_functions = [ct]est_it") | {"tests/test_a.py": PLAIN},
}


@pytest.fixture
def is_gap(repo):
    """Whether an edit to `fee` is untested, among some files that can all see it."""

    def run(files):
        repo.commit({"lib.py": LIB} | {path: HEAD * path.endswith(".py") + text for path, text in files.items()})
        repo.write({"lib.py": LIB.replace("1", "2")})
        report = aftershock.check(repo=repo.path, base="HEAD", cache=False)
        assert [(item.id, item.test) for item in report.changed] == [("lib.py::fee", False)]
        return not next(
            it.tested for it in aftershock.export_graph(repo=repo.path).definitions if it.id == "lib.py::fee"
        )

    return run


@pytest.mark.parametrize("case", [*NEVER, *RUNS])
def test_a_test_closes_a_gap_only_if_pytest_runs_it(is_gap, python, ran, case):
    found = is_gap(OTHER | (NEVER | RUNS)[case])
    assert found == (case in NEVER)
    if programs.heavy:
        assert python("-m", "pytest", env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}).returncode in (0, 5)
        assert bool(ran()) == (case in RUNS)


@pytest.mark.parametrize(
    "files",
    [
        ini("addopts = -m 'not slow'") | SLOW | {".github/workflows/ci.yml": "run: python -m pytest -m slow"},
        ini("addopts = --ignore=tests/live") | LIVE | {"tox.ini": "commands = pytest \\\n  {posargs:tests/live}"},
        ini("testpaths = tests") | {"qa/tests/test_a.py": PLAIN, "noxfile.py": "session.run('pytest', 'qa/')"},
        ini("testpaths = tests") | {"plugin/tests/test_a.py": PLAIN, "plugin/pyproject.toml": ""},
    ],
)
def test_so_does_one_that_another_of_the_projects_commands_runs(is_gap, files):
    assert not is_gap(OTHER | files)


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("path", "text"),
    [
        *((path, CASE) for path in ("test.py", "shop/tests_fee.py", "shop/testfee.py", "shop/fee_tests.py")),
        *((path, CASE) for path in ("tests/fees.py", "shop/tests/base_tests.py", "shop/tests/__init__.py")),
        *((path, PLAIN) for path in ("test.py", "tests/fee_tests.py")),
    ],
)
def test_tests_in_files_of_other_names_are_found_and_run(repo, is_gap, ran, path, text):
    assert not is_gap({path: text})
    assert (repo.run("tests", "--run").returncode, ran()) == (0, ["fee"])


def test_a_base_class_is_not_run_by_itself(repo, is_gap, ran):
    heir = "from tests import contract, base\nclass A(contract.Fees): ...\nclass B(base.Fees): ...\n"
    assert not is_gap({"tests/contract.py": CASE, "tests/base.py": CASE, "tests/test_a.py": heir})
    assert (repo.run("tests", "--run").returncode, ran()) == (0, ["fee", "fee"])


def test_a_product_that_is_named_like_a_test_stays_one(repo):
    files = {
        "shop/testing.py": '"""Use it so:\n\n    class A(TestCase):\n        def test_a(self): ...\n"""\ndef a(): ...',
        "shop/ab_tests.py": "class View(UserPassesTestMixin):\n    def test_func(self): ...",
        "shop/test.py": "class Base(TestCase):\n    def setUp(self): ...",
        "lab_tests/models.py": "def a(): ...",
    }
    repo.commit(files | {"lab_tests/tests.py": CASE})
    assert {it.path for it in aftershock.export_graph(repo=repo.path).definitions if not it.test} == {*files}


DESCRIBES = """
def pytest_pycollect_makeitem(collector, name, obj):
    if name.startswith('it_'):
        return pytest.Function.from_parent(collector, name=name)
"""


@pytest.mark.heavy
@pytest.mark.parametrize(
    "files",
    [
        *({path: CASE} for path in ("spec/fee_spec.py", "Tests/FeeTest.py", "shop/selftest.py", "tests/tools.py")),
        ini('python_files = "*_check.py"') | OTHER | {"tests/a_check.py": PLAIN},
        ini("addopts = -o python_files=*_check.py") | OTHER | {"tests/a_check.py": PLAIN},
        ini("addopts = qa/fees.py") | {"qa/fees.py": PLAIN},
        ini("addopts = --pyargs\ntestpaths = shop.tests docs") | {"docs/conf.py": "", "shop/tests/test_a.py": PLAIN},
        {"conftest.py": DESCRIBES, "tests/test_a.py": "def it_works():\n    assert fee()\n"},
        {"conftest.py": DESCRIBES, "tests/fees.py": "def it_works():\n    assert fee()\n"},
    ],
)
def test_a_suite_of_an_unusual_shape_is_found_and_run(repo, is_gap, ran, files):
    assert not is_gap(files)
    assert (repo.run("tests", "--run").returncode, ran()) == (0, ["fee"])


def test_any_base_from_outside_may_be_a_test_case(is_gap):
    assert not is_gap({"tests/test_a.py": f"from oslo import Base\n{CASE.replace('unittest.TestCase', 'Base')}"})
