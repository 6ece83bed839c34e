"""Which tests to run, in which order, and why."""

import pytest

MILL = {
    "mill/__init__.py": "",
    "mill/stone.py": """
        SPEED = 7
        def grind():
            return 100
        def sift():
            return grind()
        def sweep():
            return 0
    """,
    "mill/recipes/rye.json": "{}",
    "shop/__init__.py": "",
    "shop/till.py": "def ring():\n    return 1\n",
    "tests/test_stone.py": """
        from mill.stone import grind, sift, sweep
        def test_far():
            sift()
        def test_near():
            grind()
        def test_sweep():
            assert sweep() == 0
    """,
    "tests/shop/test_till.py": "from shop.till import ring\ndef test_ring():\n    ring()\n",
}
GRIND = {"mill/stone.py": ("100", "200")}
STONE = {"test_far", "test_near", "test_sweep"}


def chosen(report):
    return {test.id.rpartition("::")[2]: test.why for test in report.tests}


def test_the_nearest_test_comes_first_and_hops_set_no_limit(change):
    report = change(MILL, GRIND, hops=0)
    assert list(chosen(report).items()) == [("test_near", "reaches"), ("test_far", "reaches")]
    assert {test.via for test in report.tests} == {"mill/stone.py::grind"}


def test_a_changed_constant_selects_the_tests_of_its_importers(change):
    assert chosen(change(MILL, {"mill/stone.py": ("7", "8")})) == dict.fromkeys(STONE, "imports")


def test_a_handler_that_only_a_framework_calls_selects_the_tests_of_its_importers(change):
    base = MILL | {
        "shop/till.py": """
            from somewhere import route
            from mill.stone import grind
            @route("/")
            def page():
                return grind()
            def ring():
                return 1
        """
    }
    assert "test_ring" in chosen(change(base, GRIND))


@pytest.mark.parametrize("head", ["import os\nos.environ['MODE'] = 'b'\n", None])
def test_a_conftest_selects_the_tests_below_it(change, head):
    base = MILL | {"tests/shop/conftest.py": "import os\nos.environ['MODE'] = 'a'\n"}
    assert chosen(change(base, {"tests/shop/conftest.py": head})).keys() == {"test_ring"}


def test_a_data_file_selects_the_tests_of_the_code_around_it(change):
    report = change(MILL, {"mill/recipes/rye.json": "[]"})
    assert (report.verdict, chosen(report)) == ("PASS", dict.fromkeys(STONE, "data"))


def test_an_imported_asset_selects_only_the_tests_of_its_importers(change):
    test = 'import {{ test }} from "node:test";\nimport {{ {0} }} from "./{0}.js";\ntest("{0}", () => {0}());\n'
    base = {
        "src/rates.json": "[1]",
        "src/rate.js": 'import rates from "./rates.json";\nexport const rate = () => rates[0];\n',
        "src/fee.js": "export const fee = () => 2;\n",
        "src/rate.test.js": test.format("rate"),
        "src/fee.test.js": test.format("fee"),
    }
    report = change(base, {"src/rates.json": "[2]"})
    assert [test.path for test in report.tests] == ["src/rate.test.js"]
    assert report.files.reasons["src/rate.js"].via == "src/rates.json"


@pytest.mark.parametrize("path", ["uv.lock", "requirements/dev.txt", "pytest.ini", "Cargo.lock"])
def test_a_new_lock_file_or_runner_configuration_selects_all(change, path):
    report = change(MILL, {path: "\n"})
    assert (report.verdict, chosen(report)) == ("PASS", dict.fromkeys([*STONE, "test_ring"], "configuration"))


@pytest.mark.parametrize(
    "path", ["README.md", ".github/workflows/ci.yml", ".gitignore", "web/package-lock.json", ".tax.py.swp", "tax.py~"]
)
def test_a_file_that_no_test_reads_selects_none(change, path):
    assert change(MILL, {path: "# note\n"}).tests == ()


def test_a_file_that_no_longer_parses_selects_the_tests_that_use_it(change):
    assert chosen(change(MILL, {"mill/stone.py": "def grind(:\n"})).keys() == STONE
