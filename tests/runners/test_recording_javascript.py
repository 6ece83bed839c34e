"""What a run of the real Vitest, Jest and node:test leaves as footprints.

RECORDED_NODE_MODULES names another node_modules, to try other versions and compilers.
"""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest

from aftershock.api.workspace import opened
from aftershock.languages.javascript import LANGUAGE
from aftershock.model.answers.selection import Command

import programs

INSTALLED = Path(os.environ.get("RECORDED_NODE_MODULES") or Path(__file__).parent / "node_modules")
PROGRAMS = {
    "vitest": ("npx", "--no-install", "vitest", "run", "--globals"),
    "jest": ("npx", "--no-install", "jest"),
    "node": ("node", "--test"),
}
TAX = """
    // 💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶
    export function idle() {
      return 0;
    }
    export const rate = () => 1;
    export const fee = (amount = 1) =>
      amount + 2;
    export const unused = () => 3;
    export class Cart {
      items = [];
      clear = () => {
        this.items = [];
      };
      constructor() {
        this.size = 0;
      }
      async total() {
        return rate();
      }
      *each() {
        yield 1;
      }
    }
    function table() {
      return {};
    }
    export const TABLE = table();
"""
TYPED_TAX = "\n    interface Price {\n      net: number;\n    }\n    type Net = Price['net'];" + TAX.replace(
    "amount = 1", "amount: Net = 1"
).replace("items = [];\n      clear", "size: number;\n      items: Net[] = [];\n      clear")
COMMON_TAX = TAX.replace("export ", "") + "    module.exports = { idle, rate, fee, unused, Cart };\n"


class Footprint(NamedTuple):
    entered: set[str]
    """Outside the files of tests."""
    loaded: set[str]
    opened: set[str]
    outcome: str
    is_whole: bool


@pytest.fixture
def record(repo, monkeypatch):
    """Gives the finished process, and each test's footprint by its title."""
    programs.needed(INSTALLED.is_dir(), "Jest", "scripts/setup-browser")
    monkeypatch.setenv("CI", "1")
    monkeypatch.setenv("NO_COLOR", "1")

    def run(runner, files, *extra, records=True):
        needs(*[runner] * (runner != "node"))
        manifest = json.dumps({"scripts": {"test": " ".join(PROGRAMS[runner]).removeprefix("npx --no-install ")}})
        root = repo.path
        repo.commit({".gitignore": "node_modules\ndist\ncoverage\n", "package.json": manifest} | files)
        if not (root / "node_modules").exists():
            (root / "node_modules").symlink_to(INSTALLED)
        with opened(root, None, False, None) as workspace:
            graph = workspace.graph(*workspace.revision(None))
        command = Command(runner, ".", PROGRAMS[runner], ())
        with tempfile.TemporaryDirectory() as scratch:
            recorder = LANGUAGE.recorder(command, root, root, Path(scratch), graph)
            program = LANGUAGE.commands.program(command, root, root)
            program = recorder.program(program, extra) if records else program
            environment = os.environ | program.environment
            done = subprocess.run([*program.words, *extra], cwd=root, env=environment, capture_output=True, text=True)
            traces = list(recorder.traces())
        print(done.stdout, done.stderr)
        titles = {it.id: it.titles[-1] if it.titles else it.id for it in graph.tests}
        return done, {titles[id]: footprint(it, graph) for it in traces for id in it.tests}

    return run


def needs(*packages):
    if missing := [it for it in packages if not (INSTALLED / it).is_dir()]:
        if INSTALLED.parent == Path(__file__).parent and missing[0] in PROGRAMS:
            pytest.fail(f"{missing[0]} is not installed. Run scripts/setup-browser.")
        pytest.skip(f"RECORDED_NODE_MODULES does not have {missing[0]}")


def version(package):
    needs(package)
    return int(json.loads((INSTALLED / package / "package.json").read_bytes())["version"].split(".")[0])


def footprint(trace, graph):
    entered = {
        it.name
        for path, line in trace.entered
        for it in graph.files[path].definitions
        if it.is_function and it.start_line <= line <= it.end_line and not graph.files[path].tests
    }
    return Footprint(entered, set(trace.loaded), {path for path, _ in trace.opened}, trace.outcome, trace.is_whole)


def suite(runner, suffix="js", is_esm=False, **bodies):
    """A file for each test."""
    head = {
        True: "import * as fs from 'node:fs';\nimport { rate, fee, Cart } from './tax';\n",
        False: "const fs = require('fs');\nconst { rate, fee, Cart } = require('./tax.js');\n",
    }[is_esm or runner == "vitest"]
    if runner == "node":
        head += "import { it } from 'node:test';\n" if is_esm else "const { it } = require('node:test');\n"
    return {
        f"{name}.test.{suffix}": f"{head}it('{name}', async () => {{\n  {it}\n}});\n" for name, it in bodies.items()
    }


def shop(runner, suffix="js", is_esm=False, **more):
    tax = TYPED_TAX if suffix == "ts" else TAX if is_esm or runner == "vitest" else COMMON_TAX
    bodies = {"fee": "fee(); fs.readFileSync('rates.csv');", "cart": "await new Cart().total();"}
    return {f"tax.{suffix}": tax, "rates.csv": "1\n"} | suite(runner, suffix, is_esm, **bodies | more)


def assert_exact(done, found, path):
    assert done.returncode == 0
    assert found["fee"].entered == {"fee", "table"}
    assert found["cart"].entered == {"Cart.constructor", "Cart.total", "rate", "table"}
    assert "rates.csv" in found["fee"].opened - found["cart"].opened
    assert all(path in it.loaded and it.is_whole and it.outcome == "passed" for it in found.values())


@pytest.mark.parametrize("pool", ["forks", "threads", "vmThreads"])
def test_vitest_shows_what_each_file_ran_in_typescript(record, pool):
    workers = "--no-file-parallelism" if version("vitest") < 4 else "--maxWorkers=2"  # or its files share a sandbox
    assert_exact(*record("vitest", shop("vitest", "ts"), f"--pool={pool}", workers), "tax.ts")


@pytest.mark.parametrize("options", ["--runInBand", "--maxWorkers=2 --no-cache", "-i --transform={}"])
def test_jest_shows_what_each_file_ran(record, options):
    assert_exact(*record("jest", shop("jest"), *options.split()), "tax.js")


def test_later_files_in_one_process_of_jest_are_as_exact_as_the_first(record):
    calls = {f"{name}{number}": f"{name}();" for name in ("fee", "rate") for number in range(3)}
    _, found = record("jest", {"tax.js": COMMON_TAX} | suite("jest", **calls), "-i")
    assert {name: (it.entered, it.is_whole) for name, it in found.items()} == {
        name: ({name[:-1], "table"}, True) for name in calls
    }


def test_node_shows_what_each_file_ran(record):
    assert_exact(*record("node", shop("node")), "tax.js")


@pytest.mark.parametrize("runner", ["node", "jest"])
def test_native_modules_are_seen(record, runner, monkeypatch):
    monkeypatch.setenv("NODE_OPTIONS", "--experimental-vm-modules")
    files = {path: text.replace("'./tax'", "'./tax.js'") for path, text in shop(runner, is_esm=True).items()}
    assert_exact(*record(runner, files | {"package.json": json.dumps({"type": "module", runner: {}})}), "tax.js")


@pytest.mark.parametrize("compiler", ["ts-jest", "@swc/jest", "@babel/preset-typescript"])
def test_jest_is_mapped_through_its_compiler(record, compiler):
    needs(compiler)
    presets = {"presets": [["@babel/preset-env", {"targets": {"node": "current"}}], compiler]}
    transform = {"ts-jest": [compiler, {"diagnostics": False}], "@swc/jest": compiler}.get(
        compiler, ["babel-jest", presets]
    )
    config = {"jest.config.json": json.dumps({"transform": {r"\.ts$": transform}})}
    assert_exact(*record("jest", shop("jest", "ts", is_esm=True) | config, "-i", "--no-cache"), "tax.ts")


def test_code_that_was_rewritten_for_old_engines_loses_no_function(record):
    needs("@babel/preset-env")
    files = shop("jest", is_esm=True) | {".babelrc": '{ "presets": ["@babel/preset-env"] }'}
    _, found = record("jest", files, "-i", "--no-cache")
    assert found["cart"].entered >= {"Cart.constructor", "Cart.total", "rate", "table"}
    assert found["fee"].entered & {"fee", "rate", "idle", "unused"} == {"fee"}


@pytest.mark.parametrize("kind", ["module", "commonjs"])
def test_node_is_mapped_through_a_loader(record, kind):
    needs("tsx")
    files = shop("node", "ts", is_esm=True) | {"package.json": json.dumps({"type": kind})}
    assert_exact(*record("node", files, "--import=tsx", "fee.test.ts", "cart.test.ts"), "tax.ts")


@pytest.mark.parametrize(
    ("runner", "options", "package"),
    [
        ("jest", "-i --coverage", "jest"),
        ("jest", "-i --coverage --coverageProvider=v8", "jest"),
        ("node", "--experimental-test-coverage", ""),
        ("vitest", "--coverage --coverage.reporter=text", "@vitest/coverage-v8"),
        ("vitest", "--coverage --coverage.reporter=text --pool=vmThreads --maxWorkers=2", "@vitest/coverage-v8"),
    ],
)
def test_the_projects_own_coverage_is_the_same_beside_ours(record, runner, options, package):
    needs(package)
    plain, _ = record(runner, shop(runner), *options.split(), records=False)
    done, found = record(runner, shop(runner), *options.split())
    assert_exact(done, found, "tax.js")
    assert re.findall(r".* \| .*", done.stdout) == re.findall(r".* \| .*", plain.stdout) != []


def test_files_that_share_their_modules_all_depend_on_the_import(record):
    _, found = record("vitest", shop("vitest"), "--no-isolate", "--no-file-parallelism")
    assert found["fee"].entered >= {"fee", "table"}
    assert found["cart"].entered >= {"rate", "table"}
    assert all(it.is_whole and "idle" not in it.entered for it in found.values())


@pytest.mark.parametrize("runner", ["vitest", "jest"])
def test_set_up_belongs_to_all(record, runner):
    if runner == "jest":
        files = {
            "jest.config.json": '{ "globalSetup": "./global.js", "setupFiles": ["./each.js"] }',
            "global.js": "module.exports = () => { require('./tax').idle(); require('fs').readFileSync('seed.sql'); };",
            "each.js": "require('./tax').unused();",
        }
    else:
        files = {
            "vitest.config.mjs": "export default { test: { globalSetup: './global.js', setupFiles: './each.js' } };",
            "global.js": "import fs from 'fs';\nimport { idle } from './tax';\n"
            "export default () => { idle(); fs.readFileSync('seed.sql'); };",
            "each.js": "import { unused } from './tax';\nunused();",
        }
    _, found = record(runner, shop(runner) | files | {"seed.sql": ""}, *["-i"] * (runner == "jest"))
    assert [it.entered >= {"idle", "unused"} and "seed.sql" in it.opened and it.is_whole for it in found.values()] == [
        True
    ] * 2
    assert "fee" not in found["cart"].entered


def test_a_file_in_two_projects_has_what_both_ran(record):
    projects = [{"test": {"name": it, "globals": True, "env": {"SIDE": it}}} for it in "ab"]
    config = {"vitest.config.mjs": f"export default {{ test: {{ projects: {projects} }} }};".replace("True", "true")}
    if version("vitest") < 3:
        config = {"vitest.workspace.json": json.dumps(projects)}
    files = {"tax.js": TAX} | config | suite("vitest", side="process.env.SIDE === 'a' ? rate() : fee();")
    side = record("vitest", files)[1]["side"]
    assert (side.entered, side.is_whole) == ({"rate", "fee", "table"}, True)
    assert not record("vitest", files, "--project=a")[1]["side"].is_whole


@pytest.mark.parametrize("runner", PROGRAMS)
def test_children_count_and_one_that_is_not_seen_leaves_a_part(record, runner):
    start = "require('child_process')"
    files = shop(
        runner,
        child=f"{start}.execFileSync(process.execPath, ['job.cjs']);",
        shell=f"await new Promise((done) => {start}.exec('node job.cjs', done));",
        thread="await new Promise((done) => new (require('worker_threads').Worker)('./job.cjs').on('exit', done));",
        bare=f"{start}.execFileSync(process.execPath, ['job.cjs'], {{ env: {{}} }});",
        other=f"{start}.execSync('git --version');",
        killed=f"{start}.spawnSync(process.execPath, ['-e', 'process.kill(process.pid, 9)']);",
    )
    done, found = record(
        runner, files | {"job.cjs": "function job() {}\nprocess.on('exit', job);\n"}, *["-i"] * (runner == "jest")
    )
    assert done.returncode == 0
    assert {name for name, it in found.items() if "job" in it.entered} == {"child", "shell", "thread"}
    assert {name for name, it in found.items() if not it.is_whole} == {"bare", "other", "killed"}


@pytest.mark.parametrize("runner", PROGRAMS)
def test_what_cannot_be_mapped_is_never_vouched_for(record, runner):
    built = "exports.rate = () => 1;\n"
    files = shop(
        runner,
        mapped="require('./dist/mapped.js').rate();",
        unmapped="require('./dist/bare.js').rate();",
        text="fs.readFileSync('tax.js');",
        data="await import('./rates.json');" if runner == "vitest" else "require('./rates.json');",
    ) | {
        "dist/bare.js": built,
        "dist/mapped.js": f"{built}//# sourceMappingURL=mapped.js.map\n",
        "dist/mapped.js.map": '{"version": 3, "sources": ["../tax.js"], "names": [], "mappings": "AAAA"}',
        "rates.json": "[1]",
    }
    _, found = record(runner, files, *["-i", "--transform={}"] * (runner == "jest"))
    assert {name for name, it in found.items() if not it.is_whole} == {"unmapped", "mapped", "text"}
    assert {name for name, it in found.items() if "tax.js" in it.opened - it.loaded} == {"mapped", "text"}
    assert {name for name, it in found.items() if "rates.json" in it.opened} == {"data"}


def test_a_wrong_map_is_not_believed(record):
    plugin = r"{ transform: (code, id) => id.endsWith('tax.js') ? { code: '\n\n\n' + code, map: null } : null }"
    _, found = record("vitest", shop("vitest") | {"vitest.config.mjs": f"export default {{ plugins: [{plugin}] }};"})
    assert ["tax.js" in it.opened - it.loaded for it in found.values()] == [True, True]


def test_source_that_is_imported_as_text_is_data(record):
    _, found = record("vitest", {"tax.js": TAX} | suite("vitest", raw="await import('./tax.js?raw');"))
    assert "tax.js" in found["raw"].opened


def test_jsx_and_vue_are_mapped(record):
    needs("vue", "@vitejs/plugin-vue")
    files = {
        "vitest.config.mjs": "import vue from '@vitejs/plugin-vue';\n"
        "export default { plugins: [vue()], esbuild: { jsxFactory: 'h' } };",
        "Tag.vue": "<template>\n  <b @click='press'>{{ label() }}</b>\n</template>\n<script setup lang='ts'>\n"
        "function press(): void {\n  alert(1);\n}\nfunction label(): string {\n  return 'x';\n}\n</script>\n"
        "<style scoped>\nb { color: red; }\n</style>\n",
        "row.jsx": "import { h } from 'vue';\n"
        "export const Cell = () => <td />;\nexport const Row = () => (\n  <tr />\n);\n",
        "a.test.js": "import { createSSRApp } from 'vue';\nimport { renderToString } from 'vue/server-renderer';\n"
        "import Tag from './Tag.vue';\nimport { Row } from './row';\n"
        "it('draws', async () => {\n  Row();\n  await renderToString(createSSRApp(Tag));\n});\n",
    }
    draws = record("vitest", files)[1]["draws"]
    assert draws.is_whole
    assert draws.loaded >= {"Tag.vue", "row.jsx"}
    assert draws.entered & {"Row", "Cell", "label", "press"} == {"Row", "label"}


@pytest.mark.parametrize("runner", PROGRAMS)
def test_failures_skips_and_filters_are_told(record, runner):
    files = shop(runner, fails="throw new Error('no');")
    files["fee.test.js"] += "it.skip('later', () => {\n  rate();\n});\n"
    done, found = record(runner, files)
    assert done.returncode == 1
    assert {name: (it.outcome, it.is_whole) for name, it in found.items()} == {
        "fee": ("passed", True),
        "cart": ("passed", True),
        "fails": ("failed", True),
        "later": ("skipped", False),
    }
    filters = {"node": "--test-name-pattern=fee", "jest": "-t=fee --bail", "vitest": "-t=fee --bail=1 --shard=1/2"}
    for option in filters[runner].split():
        assert not any(it.is_whole for it in record(runner, files, option)[1].values())


@pytest.mark.parametrize("runner", PROGRAMS)
def test_a_crash_leaves_no_whole_trace(record, runner):
    files = {"tax.js": shop(runner)["tax.js"]} | suite(runner, crash="process.kill(process.pid, 'SIGKILL');")
    done, found = record(runner, files)
    assert done.returncode
    assert not any(it.is_whole for it in found.values())


@pytest.mark.parametrize("runner", PROGRAMS)
def test_the_output_is_the_same(record, runner, monkeypatch):
    monkeypatch.setenv("NODE_OPTIONS", "--require ./early.cjs")
    files = shop(runner, loud="console.log(process.env.EARLY); throw new Error('no');")
    files = {path: files[path] for path in ("tax.js", "loud.test.js")} | {"early.cjs": "process.env.EARLY = 'early';"}
    plain, recorded = (record(runner, files, records=it)[0] for it in (False, True))
    first, second = (
        sorted(re.sub(r"Duration.*|Time:.*|[\d.]+ ?m?s?|[( )]", "", it.stdout + it.stderr).split())
        for it in (plain, recorded)
    )
    assert first == second
    assert "early" in recorded.stdout


def test_the_environment_has_the_installed_versions(tmp_path):
    programs.program("node", "scripts/setup-browser")
    environment = LANGUAGE.recorder.environment
    (tmp_path / "node_modules/vitest").mkdir(parents=True)
    (tmp_path / "node_modules/vitest/package.json").write_text('{"version": "3.0.0"}')
    assert environment("vitest", tmp_path / "app", tmp_path).keys() == {"node", "vitest"}
    packages = {"node_modules/vitest": {"version": "3.0.1"}, "libs/own": {"version": "1.0.0"}}
    (tmp_path / "node_modules/.package-lock.json").write_text(json.dumps({"packages": packages}))
    assert {**environment("vitest", tmp_path, tmp_path), "node": ""} == {"node": "", "vitest": "3.0.1"}
    assert environment("playwright", tmp_path, tmp_path) == {}


@pytest.mark.parametrize("runner", PROGRAMS)
def test_a_recorded_run_rules_out_a_file_that_only_the_graph_would_take(record, repo, runner):
    record(runner, shop(runner, maybe="if (process.env.NEVER) fee();"), records=False)
    assert repo.run("tests", "--all", "--run").returncode == 0
    repo.write({"tax.js": shop(runner)["tax.js"].replace("amount + 2", "amount + 3")})
    assert {it["path"] for it in repo.json("tests")["tests"]} == {"fee.test.js"}
