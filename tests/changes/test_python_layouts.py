"""Which file a Python import means, and which files are tests."""

import pytest

import aftershock

FEE = "def fee():\n    return 1\n"


def graph(repo, files):
    repo.commit(files)
    return aftershock.export_graph(repo=repo.path, cache=False)


def user(module):
    return f"from {module} import fee\ndef use(): fee()"


def called(repo, files):
    return [edge.target.removesuffix("::fee") for edge in graph(repo, files).edges if edge.kind == "calls"]


@pytest.mark.parametrize(
    ("home", "importer", "module", "others"),
    [
        ("fees.py", "tests/test_a.py", "fees", {}),
        ("bin/fees.py", "bin/run.py", "fees", {"fees.py": FEE}),
        ("src/fees.py", "tests/test_a.py", "fees", {}),
        ("src/shop/fees.py", "tests/test_a.py", "shop.fees", {"src/shop/__init__.py": ""}),
        ("src/acme/shop/fees.py", "tests/test_a.py", "acme.shop.fees", {}),
        ("shop/fees.py", "shop/deep/er/a.py", "...fees", {}),
        ("shop/fees/__init__.py", "a.py", "shop.fees", {"shop/fees.py": FEE}),
        ("backend/shop/fees.py", "e2e/a.py", "shop.fees", {"backend/shop/__init__.py": "", "shop/notes.py": ""}),
        ("site/shop/fees.py", "site/cart/views.py", "shop.fees", {"site/manage.py": ""}),
        ("b/src/acme/fees.py", "a/src/acme/cart.py", "acme.fees", {"a/pyproject.toml": "", "b/pyproject.toml": ""}),
        ("x/fees.py", "tests/test_a.py", "fees", {"pytest.ini": "[pytest]\npythonpath = x"}),
        ("x/fees.py", "tests/test_a.py", "fees", {"pytest.ini": b"\xef\xbb\xbf[pytest]\r\npythonpath =\r\n  ./x/\r\n"}),
        ("x/fees.py", "t/a.py", "fees", {"pyproject.toml": "[tool.pytest.ini_options]\npythonpath = ['x']"}),
        ("x/fees.py", "t/a.py", "fees", {"pyproject.toml": "[tool.setuptools]\npackage-dir = {'' = 'x'}"}),
        ("x/fees.py", "t/a.py", "fees", {"pyproject.toml": "[tool.poetry]\npackages = [{from = 'x'}]"}),
        ("x/fees.py", "t/a.py", "fees", {"setup.cfg": "[options.packages.find]\nwhere = x"}),
        ("x/fees.py", "t/a.py", "fees", {"setup.cfg": "[options]\npackage_dir =\n    =x"}),
        ("src/fees.py", "t/a.py", "fees", {"pyproject.toml": "[broken", "tox.ini": "\0"}),
    ],
)
def test_an_import_finds_its_file(repo, home, importer, module, others):
    assert called(repo, {**others, home: FEE, importer: user(module)}) == [home]


def test_projects_that_share_a_package_name_keep_to_their_own(repo):
    project = {"pyproject.toml": "", "src/app/__init__.py": "", "src/app/fees.py": FEE, "tests/a.py": user("app.fees")}
    files = {f"{name}/{path}": text for name in ("east", "west") for path, text in project.items()}
    calls = {(edge.source[:4], edge.target[:4]) for edge in graph(repo, files).edges if edge.kind == "calls"}
    assert calls == {("east", "east"), ("west", "west")}


@pytest.mark.parametrize(
    "files",
    [
        {"shop/__init__.py": "", "shop/json.py": FEE, "shop/a.py": user("json")},
        {"shop/__init__.py": "", "shop/celery.py": FEE, "shop/a.py": user("celery")},
        {"tests/sample/stripe/__init__.py": FEE, "a.py": user("stripe")},
        {".venv/lib/site-packages/stripe/__init__.py": FEE, "a.py": user("stripe")},
    ],
)
def test_a_file_that_merely_has_a_library_s_name_is_not_meant(repo, files):
    assert called(repo, files) == []


@pytest.mark.parametrize(
    ("text", "is_orphan"),
    [
        ("import shop.gone", True),
        ("from .gone import a", True),
        ("from .conversion import a", True),
        ("import importlib\nimportlib.import_module('.gone', __package__)", True),
        ("import importlib\nimportlib.import_module('.gone', app.name)", False),
        ("import requests.gone", False),
        ("from ._version import a", False),
        ("from .order_pb2 import a", False),
        ("from ._fast import a", False),
        ("try:\n    import shop.gone\nexcept ImportError:\n    pass", False),
    ],
)
def test_an_orphan_is_certainly_missing(repo, text, is_orphan):
    repo.commit({"shop/__init__.py": "", "shop/_fast.pyx": "", "shop/a.py": text})
    assert len(aftershock.graph_stats(repo=repo.path, cache=False).health.orphan_imports) == is_orphan


def test_the_modules_inside_a_javascript_bundle_are_no_orphans(repo):
    bundle = 'load({1: [function(require,module,exports){ var a = require("./inner") }, {"./inner": 2}]})'
    repo.commit({"bundle.js": bundle, "a.js": 'function f() { require("./inner") }'})
    orphans = aftershock.graph_stats(repo=repo.path, cache=False).health.orphan_imports
    assert [orphan.path for orphan in orphans] == ["a.js"]


def test_which_files_are_tests(repo):
    tests = {"conftest.py", "shop/cart_test.py", "shop/test_cart.py", "shop/tests.py", "shop/tests/make.py"}
    tests |= {"test/help.py", "qa/e2e/help.py", "qa/e2e/test_all.py"}
    others = {"shop/contest.py", "shop/latest/a.py", "shop/testing.py", "shop/test/client.py", "shop/testimony.py"}
    definitions = graph(repo, dict.fromkeys(tests | others, FEE)).definitions
    assert {each.path for each in definitions if each.test} == tests


def test_testpaths_keeps_a_module_that_is_named_like_a_test_in_the_product(repo):
    files = {"pytest.ini": "[pytest]\ntestpaths = qa", "qa/test_a.py": FEE, "shop/test_drive.py": FEE}
    assert {each.path for each in graph(repo, files).definitions if each.test} == {"qa/test_a.py"}
