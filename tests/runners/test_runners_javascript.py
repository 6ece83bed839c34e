"""The real Jest, Vitest, Mocha, node:test and Playwright run the same files for us as for the project's own scripts."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from aftershock.languages.javascript import LANGUAGE

import programs

INSTALLED = Path(__file__).parent / "node_modules"
TAX = "exports.rate = () => 1;\nexports.idle = () => {\n  return 0;\n};\n"
HEADS = {"node": 'const { it } = require("node:test");', "playwright": 'const { test } = require("@playwright/test");'}


@pytest.fixture
def project(repo, monkeypatch):
    programs.needed((INSTALLED / "jest").is_dir(), "Jest", "scripts/setup-browser")
    monkeypatch.setenv("PATH", f"{INSTALLED / '.bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("CI", "1")

    def make(scripts, files, tests, head=""):
        texts = {path: text if isinstance(text, str) else json.dumps(text) for path, text in files.items()}
        manifest = json.dumps({"scripts": scripts} | files.get("package.json", {}))
        bodies = {path: a_test(path, head) for path in tests.split()}
        repo.commit(bodies | texts | {".gitignore": "node_modules\n", "tax.js": TAX, "package.json": manifest})
        (repo.path / "node_modules").symlink_to(INSTALLED)
        return repo.write({"tax.js": TAX.replace("1", "2")})

    return make


def a_test(path, head):
    return f"""{head}
        const {{ rate }} = require("./{"../" * path.count("/")}tax.js");
        {"test" if "{ test }" in head else "it"}("{Path(path).name}", () => {{
          require("fs").appendFileSync(process.env.RAN, "{path}\\n");
          if (rate() < 0) throw new Error();
        }});
    """


def exports(config):
    return f"const path = require('path');\nmodule.exports = {config};\n"


def default(config):
    return f"import {{ configDefaults, defineConfig, mergeConfig }} from 'vitest/config';\nexport default {config};\n"


LAYOUTS = {
    "jest by default": ({"test": "jest"}, {}, "a.test.js src/__tests__/b.js src/spec.js test/c.js d_test.js"),
    "jest with a second configuration": (
        {"test": "jest", "test:e2e": "jest --config ./test/jest-e2e.json"},
        {
            "package.json": {"jest": {"rootDir": "src", "testRegex": r".*\.spec\.js$"}},
            "test/jest-e2e.json": {"rootDir": ".", "testRegex": ".e2e-spec.js$"},
        },
        "src/a.spec.js src/b.test.js test/c.e2e-spec.js test/d.spec.js",
    ),
    "jest with a preset, roots and ignored paths": (
        {"test": "jest -c config/unit.js"},
        {
            "config/unit.js": exports("{ ...require('./base'), rootDir: path.join(__dirname, '..'), roots: ['app'] }"),
            "config/base.js": exports("{ preset: './preset.js', testPathIgnorePatterns: ['<rootDir>/app/old/'] }"),
            "preset.js": exports("{ testMatch: ['**/*.check.js', '!**/slow/**'] }"),
        },
        "app/[id]/a.check.js app/old/b.check.js app/slow/c.check.js app/d.test.js lib/e.check.js",
    ),
    "jest with projects": (
        {"test": "jest"},
        {
            "jest.config.js": exports("{ projects: ['<rootDir>/libs/*', { testMatch: ['<rootDir>/it/*.js'] }] }"),
            "libs/a/jest.config.js": exports("{ testRegex: 'unit' }"),
            "libs/b/package.json": {"name": "b"},
        },
        "libs/a/unit.js libs/a/no.test.js libs/b/b.test.js it/c.js d.test.js",
    ),
    "jest with filters in its script, and a threshold": (
        {"test": "WANTED=1 jest src --testPathIgnorePatterns live old --coverage", "watch": "jest --watch"},
        {
            "jest.config.js": "if (!process.env.WANTED) throw new Error();\n"
            + exports(
                "{ testNamePattern: '^[ab]', collectCoverage: true, coverageThreshold: { global: { lines: 100 } } }"
            )
        },
        "src/a.test.js src/live/b.test.js src/old/b.test.js lib/a.test.js src/c.test.js",
    ),
    "vitest with merged configurations": (
        {"test": "vitest run --globals --silent", "test:it": "vitest run -c vitest.it.config.mjs"},
        {
            "base.mjs": default("{ test: { exclude: [...configDefaults.exclude, '**/old'] } }"),
            "vite.config.mjs": "import base from './base.mjs';\n"
            + default("mergeConfig(base, defineConfig({ test: { dir: 'src', exclude: ['slow/*'] } }))"),
            "vitest.it.config.mjs": default("defineConfig(() => ({ test: { globals: true, include: ['it/*.js'] } }))"),
        },
        "src/a.test.js src/old/b.test.js src/slow/c.test.js src/__tests__/d.js e.test.js it/f.js",
    ),
    "vitest with projects": (
        {"test": "npm run unit -- --coverage.enabled=false", "unit": "vitest run"},
        {
            "vitest.config.mjs": default(
                "{ test: { coverage: { enabled: true, thresholds: { lines: 100 } }, globals: true, "
                "projects: ['libs/*', { extends: true, test: { include: ['it/*.js'] } }] } }"
            ),
            "libs/a/vitest.config.mjs": default("{ test: { globals: true, include: ['**/*.unit.js'] } }"),
        },
        "libs/a/a.unit.js libs/a/b.test.js it/c.js d.test.js",
    ),
    "vitest with a workspace, of which one project is run": (
        {"test": "vitest run --project unit"},
        {
            "vitest.workspace.mjs": default(
                "[{ test: { name: 'unit', globals: true, dir: 'a' } }, { test: { name: 'live', dir: 'b' } }]"
            )
        },
        "a/a.test.js b/b.test.js",
    ),
    "mocha by default": ({"test": "mocha"}, {}, "test/a.js test/deep/b.js c.test.js"),
    "mocha with an inverted filter": (
        {"test": "mocha --recursive checks"},
        {".mocharc.yml": "grep: slow\ninvert: true\nignore: [checks/old/**]\n"},
        "checks/a.js checks/deep/b.js checks/slow.js checks/old/c.js test/d.js",
    ),
    "mocha with a file that loads the others": (
        {"test": "mocha test/index.js"},
        {"test/index.js": "global.ready = true;\nrequire('./a.test');\n"},
        "test/a.test.js test/b.test.js",
    ),
    "node with a script's files": ({"test": "node --test checks/*.js"}, {}, "checks/a.js checks/old/b.test.js"),
    "node by default": ({"test": "node --test"}, {}, "test/a.js src/test-b.js src/c_test.js src/d.spec.js"),
    "playwright": (
        {"test": "playwright test --config config/browser.js"},
        {
            "config/browser.js": exports(
                "{ testDir: '../e2e', testIgnore: /old/, projects: [{}, { testMatch: '*.x.js' }] }"
            )
        },
        "e2e/(shop)/a.spec.js e2e/old.spec.js e2e/b.x.js c.spec.js",
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_we_run_what_the_scripts_run_and_no_other_test_counts(project, ran, name):
    scripts, files, tests = LAYOUTS[name]
    runner = name.split()[0]
    repo = project(scripts, files, tests, HEADS.get(runner, ""))
    for script in (it for it in scripts if it.startswith("test")):
        subprocess.run(["npm", "run", script], cwd=repo.path, capture_output=True)
    expected = ran()
    assert 0 < len(expected) < len(tests.split())

    done = repo.run("tests", "--run", *(["--runner", runner] if runner == "playwright" else []))
    assert (done.returncode, ran()) == (0, expected), done.stdout + done.stderr
    layout = LANGUAGE.project(repo.git("ls-files").split(), lambda path: (repo.path / path).read_bytes())
    facts = {path: LANGUAGE.extract(".js", (repo.path / path).read_bytes()) for path in tests.split()}
    found = (test for path in facts if layout.is_test(path) for test in layout.collect(path, facts[path], None).tests)
    assert sorted(test.path for test in found if not test.skipped) == expected


def test_a_failure_under_the_second_configuration_is_seen(project):
    scripts, files, _ = LAYOUTS["jest with a second configuration"]
    repo = project(scripts, files | {"src/a.spec.js": "it('a', () => require('../tax').rate())"}, "test/c.e2e-spec.js")
    repo.write({"tax.js": TAX.replace("1", "-1")})
    assert repo.run("tests", "--run").returncode == 1


@pytest.mark.parametrize("runner", ["jest", "vitest"])
def test_a_configuration_that_cannot_be_read_gets_every_file_and_may_take_none(project, ran, runner):
    config = {
        "jest": exports("{ testMatch: ['a', 'b'].map((it) => `**/${it}.test.js`) }"),
        "vitest": exports("{ test: { globals: true, include: ['a', 'b'].map((it) => `${it}.test.js`) } }"),
    }
    repo = project({"test": runner}, {f"{runner}.config.js": config[runner]}, "a.test.js c.test.js")
    done = repo.run("tests", "--run")
    assert (done.returncode, ran(), "part of that configuration cannot be read" in done.stderr) == (
        0,
        ["a.test.js"],
        True,
    )
    repo.write({"tax.js": TAX, "c.test.js": "it('new', () => {})"})
    assert (repo.run("tests", "--run").returncode, ran()) == (0, [])


def test_a_test_that_checks_what_an_earlier_one_left_is_run(project):
    pair = """
        let got;
        it("asks", () => { got = require("./tax").rate() });
        it("checks", () => expect(got).toBe(1));
    """
    assert project({"test": "jest"}, {"a.test.js": pair}, "").run("tests", "--run").returncode == 1


def test_mocha_gets_its_root_hooks_and_not_the_rest_of_its_spec(project, ran):
    files = {
        ".mocharc.json": {"spec": "test/*.js"},
        "test/hooks.js": "before(() => require('fs').appendFileSync(process.env.RAN, 'hook\\n'));",
        "test/other.js": "it('other', () => { throw new Error() });",
    }
    repo = project({"test": "mocha"}, files, "test/a.js")
    assert (repo.run("tests", "--run").returncode, ran()) == (0, ["hook", "test/a.js"])


def test_vitest_runs_the_tests_inside_a_source_file(project):
    source = """
        export const fee = () => 3;
        if (import.meta.vitest) {
          const { it, expect } = import.meta.vitest;
          it("is 3", () => expect(fee()).toBe(3));
        }
    """
    config = default("{ test: { includeSource: ['src/*.js'] } }")
    repo = project({"test": "vitest"}, {"vitest.config.mjs": config, "src/fee.js": source}, "")
    repo.write({"tax.js": TAX, "src/fee.js": source.replace("=> 3", "=> 4")})
    assert repo.run("tests", "--run").returncode == 1
    assert [test["id"] for test in repo.json("tests")["tests"]] == ["src/fee.js::is 3"]
    repo.write({"src/fee.js": source + "    export const idle = () => 0;\n"})
    assert [gap["id"] for gap in repo.json("check")["uncovered"]] == ["src/fee.js::idle"]


UNREADABLE = {"jest.config.js": exports("{ testMatch: ['a'].map((it) => `**/${it}.test.js`) }")}


def test_a_file_that_another_runner_is_sure_to_take_does_not_go_to_a_configuration_that_cannot_be_read(project, ran):
    repo = project({"test": "jest && mocha test"}, UNREADABLE, "a.test.js test/c.test.js")
    assert (repo.run("tests", "--run").returncode, ran()) == (0, ["a.test.js", "test/c.test.js"])


def test_a_dropped_file_that_may_be_an_unknown_runners_is_no_pass(project, ran):
    repo = project({"test": "jest", "test:ui": "ng test"}, UNREADABLE, "a.test.js c.test.js")
    assert (repo.run("tests", "--run").returncode, ran()) == (1, ["a.test.js"])
