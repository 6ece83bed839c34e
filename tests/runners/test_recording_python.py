"""Footprints from the real pytest, unittest and Django: a test is selected for what it depends on, and no more."""

import json
import shutil
import subprocess
import sys

import pytest

import aftershock

SHOP = {
    ".gitignore": "__pycache__\n.pytest_cache\n.coverage*\n",
    "shop/__init__.py": "",
    "shop/core.py": """
        import functools, json, pathlib
        LIMIT = 101
        _TABLES = {}
        def switch(kind):
            return cheap() if kind == "cheap" else dear()
        def cheap():
            return 102
        def dear():
            return 103
        def limited(value):
            return min(value, LIMIT)
        def load():
            return 104
        @functools.lru_cache
        def kept():
            return load()
        def compute():
            return 105
        def table(name):
            if name not in _TABLES:
                _TABLES[name] = compute()
            return _TABLES[name]
        def connect():
            return 106
        def disconnect():
            return 107
        def in_thread():
            return 108
        def in_child():
            return 109
        def in_fork():
            return 110
        async def awaited():
            return 111
        def counting():
            while True:
                yield 112
        def read(name):
            return json.loads((pathlib.Path(__file__).parent / (name + ".json")).read_text())
        def at_import():
            return 113
        def unused():
            return 114
    """,
    "shop/late.py": "from shop.core import at_import\nVALUE = at_import()\n",
    "shop/rates.json": "115",
    "shop/fees.json": "116",
    "tests/conftest.py": """
        import pytest
        from shop import core
        @pytest.fixture(scope="session")
        def database():
            yield core.connect()
            core.disconnect()
    """,
    "tests/test_shop.py": """
        import asyncio, multiprocessing, subprocess, sys, threading
        from shop import core
        COUNTER = core.counting()
        def test_cheap(): core.switch("cheap")
        def test_dear(): core.switch("dear")
        def test_limit(): core.limited(1)
        def test_kept_first(): core.kept()
        def test_kept_second(): core.kept()
        def test_table_first(): core.table("a")
        def test_table_second(): core.table("a")
        def test_database_first(database): pass
        def test_database_second(database): pass
        def test_thread():
            thread = threading.Thread(target=core.in_thread)
            thread.start(), thread.join()
        def test_child():
            subprocess.run([sys.executable, "-c", "from shop import core; core.in_child()"], check=True)
        def test_fork():
            process = multiprocessing.get_context("fork").Process(target=core.in_fork)
            process.start(), process.join()
        def test_async(): asyncio.run(core.awaited())
        def test_generator_first(): next(COUNTER)
        def test_generator_second(): next(COUNTER)
        def test_rates(): core.read("ra" + "tes")
        def test_fees(): core.read("fe" + "es")
        def test_import_first():
            import shop.late
        def test_import_second():
            import shop.late
    """,
}
EXPECTED = {
    102: "cheap",
    103: "dear",
    104: "kept_first kept_second",
    105: "table_first table_second",
    106: "database_first database_second",
    107: "database_first database_second",
    108: "thread",
    109: "child",
    110: "fork",
    111: "async",
    112: "generator_first generator_second",
    113: "import_first import_second",
    114: "",
    115: "rates",
    116: "fees",
}
UNITTEST = {
    ".gitignore": "__pycache__\n",
    "core.py": "".join(f"def {name}():\n    return {102 + at}\n" for at, name in enumerate("abcd"))
    + "def pick(name):\n    return globals()[name]()\n",
    "test_core.py": """
        import unittest
        import core
        def setUpModule(): core.pick("d")
        class First(unittest.TestCase):
            @classmethod
            def setUpClass(cls): core.pick("a")
            def test_one(self): core.pick("b")
            def test_two(self): pass
        class Second(unittest.TestCase):
            def test_three(self):
                with self.subTest(): core.pick("c")
    """,
    "test_other.py": "import unittest, core\nclass A(unittest.TestCase):\n    def test_four(self): core.pick('b')\n",
}
BY_UNITTEST = {102: "one two", 103: "one four", 104: "three", 105: "one two three"}


@pytest.fixture(autouse=True)
def few_plugins(our_interpreter, monkeypatch):
    """The others in our environment take seconds to load."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p xdist -p pytest_cov -p aftershock")


def selected(repo, number):
    """The tests for an edit to the line that has a number."""
    path = repo.git("grep", "-lw", str(number)).strip()
    before = (repo.path / path).read_text()
    (repo.path / path).write_text(before.replace(str(number), "999"))
    tests = chosen(repo)
    (repo.path / path).write_text(before)
    return {it.id.rpartition("::test_")[2] for it in tests}


def chosen(repo):
    return aftershock.check(repo=repo.path, base="HEAD").tests


def assert_selects(repo, expected):
    assert {number: selected(repo, number) for number in expected} == {k: {*v.split()} for k, v in expected.items()}


def record(repo, *extra, code=0, env=None):
    done = repo.run("tests", "--all", "--run", *extra, env=env)
    assert done.returncode == code, done.stdout + done.stderr
    return done


@pytest.mark.parametrize(
    "options",
    [
        (),
        *(pytest.param(it, marks=pytest.mark.heavy) for it in (("-n", "2"), ("--cov",), ("--import-mode=importlib",))),
    ],
    ids=" ".join,
)
def test_each_test_is_selected_for_what_it_depends_on(repo, options):
    repo.commit(SHOP)
    done = record(repo, "--", *options)
    assert "recorded the footprints of 19 tests" in done.stderr
    assert "aftershock_pytest" not in done.stdout
    assert_selects(repo, EXPECTED)
    assert selected(repo, 101) == {"limit"}


@pytest.mark.heavy
@pytest.mark.parametrize("version", ["3.9", "3.12", "3.13"])
def test_other_interpreters_record_the_same(repo, tmp_path, version):
    found = subprocess.run(
        ["sh", "-c", f"ls -d ~/.pyenv/versions/{version}.*/bin/python"], capture_output=True, text=True
    )
    python = next(iter(found.stdout.split()), None) or shutil.which(f"python{version}")
    if not python:
        pytest.skip(f"there is no Python {version}")
    subprocess.run([python, "-m", "venv", tmp_path / "venv"], check=True)
    subprocess.run([tmp_path / "venv/bin/pip", "install", "-q", "pytest"], check=True)
    repo.commit(SHOP)
    record(repo, env={"VIRTUAL_ENV": str(tmp_path / "venv"), "PYTEST_ADDOPTS": ""})
    assert_selects(repo, EXPECTED)


@pytest.mark.parametrize("options", [(), pytest.param(("-n", "2"), marks=pytest.mark.heavy)], ids=" ".join)
def test_the_plugin_records_too(repo, python, options):
    repo.commit({path: text for path, text in SHOP.items() if "test_shop" not in path})
    repo.write(SHOP)
    assert python("-m", "pytest", "--aftershock=HEAD", *options).returncode == 0
    repo.commit()
    assert_selects(repo, {number: EXPECTED[number] for number in (102, 106, 109, 113)})


def test_unittest_lends_a_classs_and_a_modules_set_up_to_their_tests(repo):
    repo.commit(UNITTEST)
    record(repo, "--runner", "unittest")
    assert_selects(repo, BY_UNITTEST)


@pytest.mark.heavy
@pytest.mark.parametrize("workers", ["1", "2"])
def test_djangos_runner_records_in_each_of_its_processes(repo, workers):
    pytest.importorskip("django")
    manage = """
        import os
        os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
        from django.core.management import execute_from_command_line
        execute_from_command_line()
    """
    repo.commit(UNITTEST | {"manage.py": manage, "settings.py": "SECRET_KEY = 'a'\n"})
    record(repo, "--", "--parallel", workers)
    assert_selects(repo, BY_UNITTEST)


BRANCHES = {
    ".gitignore": "__pycache__\n.pytest_cache\n",
    "core.py": "def a():\n    return 102\ndef b():\n    return 103\ndef pick(kind):\n    return a() if kind else b()\n",
}


@pytest.mark.parametrize(
    ("body", "options", "code", "word"),
    [
        ("assert not pick(1)", (), 1, "failed"),
        ("kind in (0, 1) and pytest.skip('not here')", (), 0, "skipped"),
        ("subprocess.run([sys.executable, '-I', '-c', ''])", (), 0, "partial"),
        ("pick(kind)", ("-k", "not 0"), 0, "partial"),
        ("pick(kind)", ("--setup-plan",), 0, "skipped"),
        ("exec(open('core.py').read(), {})", (), 0, "partial"),
        ("os._exit(3)", (), 3, None),
        ("raise KeyboardInterrupt", (), 2, None),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_a_test_that_is_not_seen_in_full_is_left_to_the_graph(repo, body, options, code, word):
    test = f"""
        import os, subprocess, sys, pytest
        from core import pick
        @pytest.mark.parametrize("kind", [1, 0])
        def test_pick(kind):
            {body}
            pick(1)
    """
    repo.commit(BRANCHES | {"test_core.py": test})
    record(repo, "--", *options, code=code)
    repo.write({"core.py": BRANCHES["core.py"].replace("103", "104")})
    assert [it.footprint or None for it in chosen(repo)] == [word]


def test_an_installed_copy_of_the_code_rules_nothing_out(repo, tmp_path):
    test = "from core import pick\ndef test_a():\n    pick(1)\ndef test_b():\n    pick(0)\n"
    repo.commit({"src/core.py": BRANCHES["core.py"], "pyproject.toml": "", "tests/test_core.py": test})
    shutil.copy(repo.path / "src/core.py", tmp_path)
    record(repo, env={"PYTHONPATH": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"})
    assert selected(repo, 102) == {"a", "b"}


def test_the_environment_keeps_its_own_start_up_file_and_a_test_its_tracer(repo, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.is_customised = True\n")
    test = """
        import sys, warnings, pytest
        def test_all():
            assert sys.is_customised and sys.gettrace() is None
            with pytest.warns(UserWarning) as caught:
                import old
            assert caught[0].filename == __file__
    """
    repo.commit(BRANCHES | {"test_core.py": test, "old.py": "import warnings\nwarnings.warn('old', stacklevel=2)\n"})
    assert "footprints of 1 test" in record(repo, env={"PYTHONPATH": str(tmp_path)}).stderr


def test_a_test_may_mock_the_system_and_have_its_own_profiler(repo):
    test = """
        import os, sys
        from unittest import mock
        def test_mock():
            with mock.patch("os.lstat") as lstat, mock.patch("os.path.abspath") as abspath:
                open(".gitignore").close()
            assert not lstat.called and not abspath.called
        def test_profiler():
            before = sys.getprofile()
            sys.setprofile(lambda *_: None)
            sys.setprofile(before)
            os.getcwd()
    """
    repo.commit(BRANCHES | {"test_core.py": test})
    assert "footprints of 2 tests" in record(repo).stderr


@pytest.mark.parametrize(
    "lazy",
    [
        "if State.value is None:\n        # once\n        made = load()\n        State.value = made",
        "if not ITEMS:\n        ITEMS.append(load())",
        "if not hasattr(get,'value'):\n        get.value=load()",
    ],
    ids=["a field", "a list", "an attribute"],
)
def test_what_is_made_once_counts_for_each_test_that_asks(repo, lazy):
    core = f"ITEMS = []\nclass State:\n    value = None\ndef load():\n    return 102\ndef get():\n    {lazy}\n"
    tests = "from core import get\ndef test_a():\n    get()\ndef test_b():\n    get()\n"
    repo.commit(BRANCHES | {"core.py": core, "test_core.py": tests})
    record(repo)
    assert selected(repo, 102) == {"a", "b"}


def test_text_that_steers_a_test_makes_it_stale(repo):
    test = "from core import pick\ndef test_a():\n    pick(open('kind.txt').read())\n"
    repo.commit(BRANCHES | {"kind.txt": "a", "test_core.py": test})
    record(repo)
    repo.commit({"kind.txt": ""})
    assert selected(repo, 103) == {"a"}


def test_another_version_of_a_package_makes_footprints_stale(repo, tmp_path):
    packages = tmp_path / "venv/lib/python3.11/site-packages"
    for name in ("pytest-8.0.dist-info", "six-1.0.dist-info"):
        (packages / name).mkdir(parents=True)
    (tmp_path / "venv/bin").mkdir()
    (tmp_path / "venv/bin/python").write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    (tmp_path / "venv/bin/python").chmod(0o755)
    env = {"VIRTUAL_ENV": str(tmp_path / "venv")}
    repo.commit(BRANCHES | {"test_core.py": "from core import pick\ndef test_a():\n    pick(1)\n"})
    record(repo, env=env)
    repo.write({"core.py": BRANCHES["core.py"].replace("103", "104")})
    assert json.loads(repo.run("tests", "--base", "HEAD", "--format", "json", env=env).stdout)["tests"] == []
    (packages / "six-1.0.dist-info").rename(packages / "six-2.0.dist-info")
    done = repo.run("tests", "--base", "HEAD", "--why", env=env)
    assert ("its footprint is stale" in done.stdout, "are of six 1.0, and 2.0 is installed" in done.stderr) == (
        True,
        True,
    )
