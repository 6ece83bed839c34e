"""`aftershock tests`, with the real runners."""

import json
import os
import shutil
import subprocess
import sys

import pytest

import programs

needs_node = pytest.mark.usefixtures("node")


@pytest.fixture
def node():
    return programs.needed(shutil.which("node"), "Node.js", "scripts/setup-browser")


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_the_selected_tests_run_and_give_the_exit_code(repo, shop_files, set_rate, ran, runner):
    repo.commit(shop_files)
    for value, code in [(2, 0), (-100, 1)]:
        set_rate(value)
        assert (repo.run("tests", "--run", "--runner", runner).returncode, ran()) == (code, ["rate"])


@pytest.mark.heavy
@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_the_output_is_a_runners_arguments_and_none_selected_runs_none(repo, shop_files, set_rate, ran, python, runner):
    repo.commit(shop_files)
    for expected in ([], ["rate"]):
        words = repo.run("tests", "--runner", runner).stdout.split()
        assert (python("-m", runner, *words).returncode, ran()) == (0, expected)
        set_rate(2)


@pytest.mark.heavy
@pytest.mark.skipif(os.name == "nt", reason="Windows cannot poll a pipe")
def test_a_runner_whose_reader_left_is_not_taken_for_a_failed_test(repo, shop_files, set_rate, ran):
    repo.commit(shop_files)
    set_rate(2)
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "aftershock", "tests", "--run", "--runner", "pytest"]
    assert subprocess.run(command, cwd=repo.path, stdout=writer).returncode == 141
    os.close(writer)


def test_with_nothing_selected_no_runner_starts(repo, shop_files, ran):
    repo.commit(shop_files)
    done = repo.run("tests", "--run", "--", "--no-such-option")
    assert (done.returncode, done.stdout, ran()) == (0, "", [])
    assert "0 of 2 tests selected" in done.stderr


@pytest.mark.heavy
def test_odd_paths_and_extra_arguments_stay_text(repo, shop_files, set_rate, ran):
    test = shop_files.pop("tests/test_tax.py")
    folders = ["-p", "@args", "a b", "$(touch hit);'\""]
    repo.commit(shop_files | {f"{name}/test_{place}.py": test for place, name in enumerate(folders)})
    set_rate(2)
    done = repo.run("tests", "--run", "--runner", "pytest", "--", "-k", "not test_0", "--junitxml", "$(x) y.xml")
    assert (done.returncode, ran()) == (0, ["rate"] * 3)
    assert (repo.path / "$(x) y.xml").exists()
    assert not (repo.path / "hit").exists()


@pytest.mark.heavy
def test_an_id_that_pytest_does_not_collect_does_not_stop_the_rest(repo, shop_files, set_rate, ran):
    skipped = "import pytest, tax\npytest.importorskip('absent')\ndef test_a():\n    tax.rate()\ndef test_b():\n    0\n"
    repo.commit(shop_files | {"tests/test_skipped.py": skipped})
    set_rate(2)
    assert repo.run("tests", "--run").returncode == 0
    assert "rate" in ran()


def test_each_project_runs_in_its_folder_even_after_one_fails(repo, shop_files, set_rate, ran):
    repo.commit({f"{name}/{path}": text for name in "ab" for path, text in (shop_files | {"setup.cfg": ""}).items()})
    set_rate(0, "a")
    set_rate(2, "b")
    assert (repo.run("tests", "--run").returncode, ran()) == (1, ["rate", "rate"])
    done = repo.run("tests", "--run", "-C", "b/tests")
    assert (done.returncode, ran()) == (0, ["rate"])
    assert "left out: 1 test file (a/tests/test_tax.py) in other projects" in done.stderr


@needs_node
def test_node_runs_the_selected_files(repo, ran):
    test = """
        require("node:test").test("it", () => {{
          require("fs").appendFileSync(process.env.RAN, "{0}\\n");
          require("./tax.js").{0}();
        }});
    """
    tax = "exports.rate = () => 1;\nexports.fee = () => 3;\n"
    files = dict.fromkeys(["-a b.test.js", "[id].test.js"], test.format("rate")) | {"fee.test.js": test.format("fee")}
    repo.commit(files | {"tax.js": tax})
    repo.write({"tax.js": tax.replace("1", "2")})
    assert (repo.run("tests", "--run", "--", "--no-warnings").returncode, ran()) == (0, ["rate", "rate"])
    repo.write({"tax.js": tax.replace("1", "missing()")})
    assert repo.run("tests", "--run").returncode == 1


@needs_node
def test_a_javascript_runner_comes_from_the_packages_above_and_is_never_downloaded(repo):
    repo.commit({".gitignore": "node_modules\n", "web/package.json": '{"scripts": {"test": "vitest"}}'})
    repo.write({"web/a.test.js": 'test("it", () => {});\n'})
    if not shutil.which("vitest"):
        done = repo.run("tests", "--run")
        assert (done.returncode, "Cannot find vitest" in done.stderr) == (2, True)
    repo.write(
        {
            "node_modules/vitest/package.json": '{"bin": {"vitest": "./echo.js"}}',
            "node_modules/vitest/echo.js": "console.log(JSON.stringify(process.argv.slice(2))); process.exitCode = 7",
        }
    )
    done = repo.run("tests", "--run", "--", "--bail", "a b")
    assert (done.returncode, json.loads(done.stdout)) == (7, ["run", "a.test.js", "--bail", "a b"])


def test_a_selected_test_that_no_runner_takes_is_not_a_pass(repo):
    repo.commit({"a.js": "export const a = 1;\n"})
    repo.write({"a.spec.js": 'import test from "ava";\ntest("it", () => {});\n'})
    done = repo.run("tests", "--run")
    assert (done.returncode, "No runner is known for 'a.spec.js'" in done.stderr) == (2, True)


def test_browser_tests_go_to_their_own_runners_and_a_missing_one_is_no_pass(repo):
    fixtures = 'import { test as base } from "@playwright/test";\nexport const test = base.extend({});\n'
    repo.commit({"package.json": '{"scripts": {"test": "vitest"}}', "e2e/own.ts": fixtures, "a.test.ts": "it('a', f)"})
    repo.write({"e2e/a.spec.ts": 'import { test } from "./own";\ntest("it", () => {});\n', "b.cy.ts": "it('b', f)"})
    done = repo.run("tests", "--run")
    assert (done.returncode, "cypress" in done.stderr) == (2, True)
    assert repo.run("tests", "--run", "--runner", "vitest").returncode == 0
    first, second = repo.run("tests", "--format=commands").stdout.splitlines()
    assert first.endswith(" cypress run --spec=b.cy.ts")
    assert second.endswith(" playwright test e2e/a.spec.ts")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--", "-x"], "Add --run"),
        (["--run", "-x"], "No such option"),
        (["--why", "--format", "json"], "not both"),
        (["--coverage-rev", "HEAD"], "Add --coverage"),
        (["--base", "absent"], "names no commit"),
    ],
)
def test_a_mistake_is_one_line_and_prints_no_arguments(repo, shop_files, arguments, message):
    repo.commit(shop_files)
    done = repo.run("tests", *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n"), message in done.stderr) == (2, "", 1, True)


def test_the_reasons_and_what_is_not_known_are_told(repo, shop_files, set_rate):
    repo.commit(shop_files | {".aftershock.toml": 'always_run = ["smoke/"]'})
    set_rate(2)
    repo.write({"fast.c": "int x;"})
    done = repo.run("tests", "--why")
    assert done.stdout.splitlines() == [
        "tests/test_tax.py",
        "  Tax::test_rate: reaches tax.py::rate",
        "  Tax::test_rate_of_fee: may use fast.c, which could not be analysed",
    ]
    assert "fast.c is in a language that is not read" in done.stderr
    assert "`smoke/`, which matches no known test" in done.stderr
