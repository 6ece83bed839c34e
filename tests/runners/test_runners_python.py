"""`--run` answers as the whole suite would, whatever the runner's configuration leaves out or demands."""

import pytest

TAX = "def rate():\n    return 1\ndef fee():\n    return 3\n"
BREAKS = "import tax\ndef test_it():\n    tax.rate()\n    raise RuntimeError('needs credentials')\n"
COVERAGE = "[pytest]\naddopts = --cov=tax"


def case(name, head="", base="unittest.TestCase"):
    body = f"    def test_it(self):\n        ran('{name}')\n        assert rate()\n    def test_not(self): ...\n"
    return f"import sys, unittest\nfrom note import ran\nfrom tax import rate\n{head}\nclass A({base}):\n{body}"


@pytest.mark.heavy
@pytest.mark.parametrize(
    "files",
    [
        {"pytest.ini": "[pytest]\naddopts = --ignore=tests/live"},
        {"pytest.ini": "[pytest]\nnorecursedirs = live"},
        {"tests/conftest.py": "import sys\nif sys.path:\n    collect_ignore = ['live']\n"},
        {"conftest.py": "def pytest_ignore_collect(collection_path):\n    return collection_path.match('live')"},
    ],
)
def test_a_file_that_pytest_ignores_is_not_started(repo, shop_files, set_rate, ran, files):
    repo.commit(shop_files | files | {"tests/live/test_it.py": BREAKS})
    set_rate(2)
    done = repo.run("tests", "--run")
    assert (done.returncode, ran()) == (0, ["rate"])
    assert "left out" in done.stdout + done.stderr


@pytest.mark.heavy
def test_an_ignored_file_runs_from_its_own_folder(repo, shop_files, set_rate):
    repo.commit(shop_files | {"pytest.ini": "[pytest]\nnorecursedirs = live", "tests/live/test_it.py": BREAKS})
    set_rate(2)
    assert repo.run("tests", "--run", "-C", "tests/live").returncode == 1


@pytest.mark.heavy
@pytest.mark.parametrize(
    "files",
    [
        {"pytest.ini": "[pytest]\naddopts = -k 'not test_it'"},
        {"conftest.py": "collect_ignore = [name for name in ['test_it.py']]"},
        {"test_it.py": f"import pytest\npytest.importorskip('absent')\n{BREAKS}"},
    ],
)
def test_a_selection_that_pytest_filters_out_is_no_failure(repo, set_rate, files):
    repo.commit({"tax.py": TAX, "test_it.py": BREAKS, "test_other.py": "def test_other(): ..."} | files)
    set_rate(2)
    done = repo.run("tests", "--run")
    assert (done.returncode, "as it does in a whole run" in done.stderr) == (0, True)


@pytest.mark.heavy
@pytest.mark.parametrize(
    "files",
    [
        {"pytest.ini": f"{COVERAGE} --cov-fail-under=100"},
        {"pytest.ini": COVERAGE, ".coveragerc": "[report]\nfail_under = 100"},
    ],
)
def test_a_coverage_threshold_counts_only_if_it_is_given_for_the_run(repo, shop_files, set_rate, python, ran, files):
    repo.commit(shop_files | files)
    set_rate(2)
    assert repo.run("tests", "--run").returncode == 0
    assert python("-m", "pytest", "--aftershock=HEAD").returncode == 0
    assert repo.run("tests", "--run", "--", "--cov-fail-under=100").returncode == 1


@pytest.mark.parametrize("package", [{}, {"tests/__init__.py": ""}])
def test_unittest_passes_over_a_module_that_skips_itself(repo, shop_files, set_rate, ran, package):
    skips = case("off", "try:\n    import absent\nexcept ImportError:\n    raise unittest.SkipTest('absent')")
    stays = case("on", "if not sys.path:\n    raise unittest.SkipTest")
    repo.commit(shop_files | package | {"tests/test_off.py": skips, "tests/test_on.py": stays})
    set_rate(2)
    assert (repo.run("tests", "--run").returncode, ran()) == (0, ["on", "rate"])


def test_unittest_modules_import_their_siblings_as_under_discovery(repo, shop_files, set_rate, ran):
    repo.commit(shop_files | {"tests/helpers.py": "", "tests/test_a.py": case("a", "import helpers")})
    set_rate(2)
    assert (repo.run("tests", "--run").returncode, ran()) == (0, ["a", "rate"])


def test_plain_tests_are_not_given_to_a_runner_that_would_find_none(repo, shop_files, set_rate):
    repo.commit(shop_files | {"manage.py": "", "tests/test_it.py": BREAKS})
    set_rate(2)
    assert [line.split()[1:3] for line in repo.run("tests", "--format", "commands").stdout.splitlines()] == [
        ["-m", "pytest"],
        ["manage.py", "test"],
    ]


@pytest.mark.heavy
def test_doctests_run_where_the_suite_has_them(repo, set_rate):
    files = {
        "pytest.ini": "[pytest]\naddopts = --doctest-modules --doctest-glob=*.rst --ignore=old",
        "cart.py": '""">>> import tax\n>>> tax.rate()\n1\n"""',
        "guide.rst": ">>> 1\n1\n",
        "old/notes.rst": ">>> 1\n2\n",
    }
    repo.commit({"tax.py": TAX} | files)
    repo.write({"guide.rst": ">>> 2\n2\n"})
    assert repo.run("tests").stdout.split() == ["guide.rst"]
    set_rate(2)
    done = repo.run("tests", "--run")
    assert (done.returncode, "1 failed, 1 passed" in done.stdout) == (1, True)


LIBRARY = {
    "setup.py": "",
    "tax.py": TAX,
    "tests/__init__.py": "",
    "tests/test_a.py": case("a", "from django.test import TestCase", "TestCase"),
}
MANAGE = "import os, django\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'tests.conf')\n"
TOX = "[testenv]\nsetenv =\n    DJANGO_SETTINGS_MODULE = tests.conf\n"
WITH_SETTINGS = "env DJANGO_SETTINGS_MODULE=tests.{} python -m django test tests.test_a.A.test_it"


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"tox.ini": TOX}, WITH_SETTINGS.format("conf")),
        ({"Makefile": "test:\n\tdjango-admin test --settings=tests.conf\n"}, WITH_SETTINGS.format("conf")),
        ({"tests/site/manage.py": MANAGE}, WITH_SETTINGS.format("conf")),
        ({"runtests.py": MANAGE}, WITH_SETTINGS.format("conf")),
        ({"tests/settings.py": ""}, WITH_SETTINGS.format("settings")),
        ({"runtests.py": "from django.conf import settings\nsettings.configure()\n"}, "python runtests.py"),
        (
            {"tox.ini": f"{TOX}[pytest]\nDJANGO_SETTINGS_MODULE = other\n"},
            "python -m pytest tests/test_a.py::A::test_it",
        ),
    ],
)
def test_a_django_library_gets_the_settings_of_its_own_runs(repo, set_rate, files, command):
    repo.commit(LIBRARY | {"tests/conf.py": ""} | files)
    set_rate(2)
    assert repo.run("tests", "--format", "commands").stdout.strip() == command


@pytest.mark.heavy
@pytest.mark.parametrize("given", [None, "mine"])
def test_settings_in_the_environment_win(repo, shop_files, set_rate, ran, monkeypatch, given):
    monkeypatch.delenv("DJANGO_SETTINGS_MODULE", raising=False)
    if given:
        monkeypatch.setenv("DJANGO_SETTINGS_MODULE", given)
    test = "import os, note, tax\ndef test_it():\n    tax.rate()\n    note.ran(os.environ['DJANGO_SETTINGS_MODULE'])\n"
    site = {"tox.ini": TOX, "tests/conf.py": "from django.conf import global_settings\nA = global_settings.DEBUG\n"}
    repo.commit(shop_files | site | {"tests/test_tax.py": test})
    set_rate(2)
    assert (repo.run("tests", "--run").returncode, ran()) == (0, [given or "tests.conf"])
