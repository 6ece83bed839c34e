"""Which file an import means, and what the test runners collect."""

import json

import pytest

from aftershock.languages.javascript import LANGUAGE
from aftershock.languages.protocol import EXTERNAL, ORPHAN


def project(*entries):
    files = {}
    for entry in entries:
        files |= entry if isinstance(entry, dict) else dict.fromkeys(entry.split(), "")
    texts = {path: text if isinstance(text, str) else json.dumps(text) for path, text in files.items()}
    return LANGUAGE.project(sorted(texts), lambda path: texts[path].encode())


@pytest.mark.parametrize(
    ("specifier", "expected"),
    [
        ("./both.js", "src/both.ts"),
        ("./typed", "src/typed.js"),
        ("./a.b", "src/a.b.tsx"),
        ("./folder", "src/folder.ts"),
        ("./folder/", "src/folder/index.js"),
        ("..", "index.js"),
        ("./look.css?inline", "src/look.css"),
        ("../dist/esm/both.js", "src/both.ts"),
        ("./gone", ORPHAN),
        ("./gone.js", ORPHAN),
        ("./build/gone", ORPHAN),
        ("./secrets", EXTERNAL),
        ("./generated/client", EXTERNAL),
        ("../../outside", EXTERNAL),
        ("../vendor/lib/a", EXTERNAL),
        ("node:fs", EXTERNAL),
        ("left-pad", EXTERNAL),
        ("@/both", "src/both.ts"),
    ],
)
def test_files_and_folders(specifier, expected):
    layout = project(
        "index.js src/both.ts src/both.js src/typed.js src/typed.d.ts src/a.b.tsx src/folder.ts src/folder/index.js",
        "src/look.css src/build/kept.ts",
        {".gitignore": "*.js\nsrc/secrets.ts\n", ".gitmodules": "[submodule]\n\tpath = vendor/lib\n"},
    )
    assert layout.resolve("src/main.ts", specifier) == expected


def test_aliases_come_through_references_and_a_shared_package():
    layout = project(
        "web/src/ui/knob.ts web/src/util.ts",
        {
            "package.json": {"workspaces": ["*"]},
            "preset/package.json": {"name": "@shop/preset"},
            "preset/base.json": '{"compilerOptions": {"paths": {"ui/*": ["${configDir}/src/ui/*"],}} /* ui */}',
            "web/tsconfig.json": {"references": [{"path": "./tsconfig.app.json"}]},
            "web/tsconfig.app.json": {"extends": ["@shop/preset/base"], "compilerOptions": {"baseUrl": "src"}},
        },
    )
    found = [layout.resolve("web/src/main.ts", specifier) for specifier in ("ui/knob", "util", "ui/gone", "react")]
    assert found == ["web/src/ui/knob.ts", "web/src/util.ts", ORPHAN, EXTERNAL]


@pytest.mark.parametrize(
    ("specifier", "expected"),
    [
        ("kit", "libs/kit/src/index.ts"),
        ("kit/parts/cog", "libs/kit/src/parts/cog.ts"),
        ("kit/unbuilt", EXTERNAL),
        ("kit/unlisted", ORPHAN),
        ("old", "libs/old/lib/main.js"),
        ("old/lib/extra", "libs/old/lib/extra.js"),
        ("linked", "elsewhere/index.js"),
        ("react", EXTERNAL),
        ("#db", "app/src/db.ts"),
    ],
)
def test_workspace_packages(specifier, expected):
    exports = {
        ".": {"types": "./dist/index.d.ts", "import": "./dist/esm/index.mjs"},
        "./parts/*": "./dist/parts/*.js",
        "./unbuilt": "./dist/made.js",
    }
    layout = project(
        "libs/kit/src/index.ts libs/kit/src/parts/cog.ts libs/old/lib/main.js libs/old/lib/extra.js",
        "libs/sample/index.js elsewhere/index.js app/src/db.ts",
        {
            "pnpm-workspace.yaml": "packages:\n  # ours\n  - 'libs/*'\n  - app\n  - '!libs/sample'\nother:\n  - x\n",
            "libs/kit/package.json": {"name": "kit", "exports": exports},
            "libs/old/package.json": {"name": "old", "main": "lib/main"},
            "libs/sample/package.json": {"name": "react"},
            "elsewhere/package.json": {"name": "other"},
            "app/package.json": {"dependencies": {"linked": "file:../elsewhere"}, "imports": {"#db": "./src/db.js"}},
        },
    )
    assert layout.resolve("app/src/main.ts", specifier) == expected


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"extends": "./tsconfig", "exports": 1, "workspaces": [1, "(", ""], "compilerOptions": 2}']
)
def test_broken_configuration_is_passed_over(text):
    layout = project("a.ts b/package.json", {"tsconfig.json": text, "package.json": text})
    assert [layout.resolve("b.ts", "./a"), layout.resolve("b.ts", "c"), layout.is_test("a.ts")] == [
        "a.ts",
        EXTERNAL,
        False,
    ]


@pytest.mark.parametrize(
    "config",
    [
        {"jest.config.json": {"roots": ["test"], "moduleNameMapper": {"^(kit|axios)/(.*)": "<rootDir>/lib/$2"}}},
        {"vitest.config.js": "export default { resolve: { alias: { kit: `${__dirname}/lib`, axios: '/lib' } } }"},
        {"vite.config.js": "export default { test: { alias: [{ find: /^kit(.*)/, replacement: './lib$1' }] } }"},
    ],
)
def test_a_runners_alias_leads_to_the_repositorys_own_modules(config):
    layout = project("lib/tax.js lib/stub.js", {"package.json": {"dependencies": {"axios": "1"}}}, config)
    specifiers = ["kit/tax", "kit/gone", "kit/stub", "kitchen/tax", "axios/tax"]
    assert [layout.resolve("app/a.js", it) for it in specifiers] == [
        "lib/tax.js",
        EXTERNAL,
        "lib/stub.js",
        *[EXTERNAL] * 2,
    ]


def test_a_stand_in_is_not_what_the_program_imports():
    layout = project("lib/stub.js", {"jest.config.json": {"moduleNameMapper": {"^kit$": "<rootDir>/lib/stub.js"}}})
    assert layout.resolve("app/a.js", "kit") == EXTERNAL


def test_which_files_are_tests():
    tests = "a.test.ts src/b.spec.jsx src/__tests__/c.js src/__mocks__/d.js test/e.js test.js spec/f.js spec/g.spec.js"
    tests += " checks/h.check.js"
    others = "src/testing/a.ts src/commands/test.ts app/test/page.tsx src/latest.ts src/spec/openapi.ts"
    layout = project(tests, others, {"jest.config.js": "module.exports = { testMatch: ['**/*.check.[jt]s?(x)'] }"})
    assert [path for path in f"{tests} {others}".split() if layout.is_test(path)] == tests.split()


def collected(text, *files):
    layout = project("a.test.ts", *files)
    return {test.id: test for test in layout.collect("a.test.ts", LANGUAGE.extract(".ts", text.encode()), None).tests}


def test_tests_are_named_by_their_titles():
    tests = collected(
        """
        import { describe, test as check } from "vitest"
        function cart() {}
        describe("cart", () => {
          check.concurrent("adds", () => {})
          check.each([1, 2])("holds %i", (count) => {})
          check.todo("empties")
          describe.skip("later", () => it("pays", () => {}))
          check("waits", { skip: true }, () => {})
        })
        """
    )
    assert {name: (test.skipped, test.titles) for name, test in tests.items()} == {
        "a.test.ts::cart::adds": (False, ("cart", "adds")),
        "a.test.ts::cart::holds %i": (False, ()),
        "a.test.ts::cart::empties": (True, ("cart", "empties")),
        "a.test.ts::cart::later::pays": (True, ("cart", "later", "pays")),
        "a.test.ts::cart::waits": (True, ("cart", "waits")),
    }
    assert {test.runner for test in tests.values()} == {"vitest"}


@pytest.mark.parametrize(
    ("files", "runner"),
    [
        ({"package.json": {"jest": {"setupFilesAfterEnv": ["<rootDir>/tools/boot.js"]}}}, "jest"),
        ({"vitest.config.ts": "export default { test: { setupFiles: './tools/boot' } }"}, "vitest"),
        ({".mocharc.yml": "require:\n  - tools/boot.js\n"}, "mocha"),
        ({"package.json": {"scripts": {"test": "node --import ./tools/boot.js --test"}}}, "node"),
    ],
)
def test_set_up_files_start_with_every_test(files, runner):
    (test,) = collected("it('works', () => {})", "tools/boot.js", files).values()
    assert test.entries == ("a.test.ts::works", "a.test.ts::<module>", "tools/boot.js::<module>")
    assert test.runner == runner


@pytest.mark.parametrize(
    ("text", "running"),
    [
        ("it.only('a', f); it('b', f); describe.only('c', () => it('d', f))", "a c::d"),
        ("describe('a', () => { fit('b', f); it('c', f) })", "a::b"),
        ("if (alone) { it.only('a', f) } it('b', f)", "a b"),
        ("describe.skip('a', () => it.only('b', f)); it('c', f)", "c"),
        ("import { it } from 'node:test'; it.only('a', f); it('b', f)", "a b"),
        ("it.skipIf(true)('a', () => {}); it.runIf(false)('b', () => {}); it.skipIf(slow)('c', () => {})", "c"),
        ("it('a', function () { this.skip() }); it('b', function () { if (slow) this.skip() })", "b"),
        ("test.describe('a', () => { test.skip(); test('b', f) }); test('c', () => { test.skip(slow, 'x') })", "c"),
    ],
)
def test_a_test_that_never_runs_is_skipped(text, running):
    assert [name[11:] for name, test in collected(text).items() if not test.skipped] == running.split()


def jest(config, **manifest):
    return {"jest.config.ts": config, "package.json": {"scripts": {"test": "jest"}} | manifest}


IGNORING = "{ testPathIgnorePatterns: ['a.test'] }"
NX = {
    "nx.json": {},
    "jest.config.ts": "import { getJestProjectsAsync as all } from '@nx/jest'\n"
    "export default async () => ({ projects: await all() })",
    "app/jest.config.ts": "export default { preset: '../jest.preset.js' }",
    "jest.preset.js": "module.exports = { ...require('@nx/jest/preset').default }",
}


@pytest.mark.parametrize(
    ("files", "runs"),
    [
        (jest(f"export default {IGNORING} satisfies Config"), False),
        (jest(f"import next from 'next/jest'\nconst make = next({{}})\nexport default make({IGNORING})"), False),
        (jest(f"import base from 'base'\nexport default {{ ...base, ...{IGNORING} }}"), False),
        (jest(f"import base from 'base'\nexport default {{ ...{IGNORING}, ...base }}"), True),
        (jest(f"export default process.env.CI ? {IGNORING} : {{}}"), True),
        (jest(f"export default wrap({IGNORING})"), True),
        (jest(f"const c = {IGNORING}\nif (all) c.testPathIgnorePatterns = []\nexport default c"), True),
        (jest(f"const c = {IGNORING}\nadjust(c)\nexport default c"), True),
        (jest("const c = { testMatch: ['x'] }\nc.testMatch.push(more)\nexport default c"), True),
        (jest("const roots = ['x']\nexport default ({ roots }) => ({ roots })"), True),
        (jest("export default { testPathIgnorePatterns: ['(.*)*a.test'] }"), True),
        (jest(f"export default {IGNORING} {{"), True),
        (jest(f"export default {IGNORING}", devDependencies={"karma": "*"}), True),
        (jest(f"export default {IGNORING}") | {"jest.slow.config.js": "module.exports = {}"}, True),
        (
            jest("import b from './jest.config.base'\nexport default { ...b, roots: ['x'] }")
            | {"jest.config.base.js": ""},
            False,
        ),
        ({"package.json": {"scripts": {"test": "jest unit", "test:watch": "jest --watch"}}}, False),
        ({"package.json": {"scripts": {"test": "jest unit"}}, ".gitlab-ci.yml": "a:\n  script:\n  - npx jest a"}, True),
        ({"package.json": {"scripts": {"test": "jest unit"}}, ".gitlab-ci.yml": "a:\n  stage: jest"}, False),
        ({"package.json": {"scripts": {"test": "mocha unit/*.js"}}}, False),
        ({"package.json": {"scripts": {"test": "mocha $(find . -name '*.test.ts')"}}}, True),
        ({"package.json": {"scripts": {"test": "tsc && node --test dist/*.test.js"}}}, True),
        (NX, False),
    ],
)
def test_a_file_is_left_out_only_where_all_that_could_run_it_is_read(files, runs):
    assert [not test.skipped for test in collected("it('works', () => {})", files).values()] == [runs]


@pytest.mark.parametrize(
    "config",
    [
        "const a = b, b = [...a]; export default { testMatch: a, projects: [a], rootDir: b }",
        "export { default } from './jest.config'",
        "const a0 = ['x'];"
        + "".join(f"const a{n + 1} = [...a{n}, ...a{n}];" for n in range(70))
        + "export default a70",
        "export default " + "[" * 2000 + "]" * 2000,
        "export default { testMatch: [1, null, {}, '{', '[z-a]'], testRegex: ['(', /\\p{L}/u], roots: true }",
        "export default { rootDir: '../..', projects: ['/', '..', {}], testNamePattern: '[', setupFiles: {} }",
        "export * from './x'; export {}; export default class {}; const {} = x, [a] = y; import 'z'; export = 1",
    ],
    ids=range(7),
)
def test_no_configuration_is_an_error(config):
    assert len(collected("it('works', () => {})", jest(config))) == 1


def test_a_test_file_of_plain_assertions_is_one_test():
    assert list(collected("assert(1)")) == ["a.test.ts"]


def test_a_package_named_like_a_build_folder_is_not_taken_for_its_source():
    found = project("src/index.ts", {"package.json": {}, "tsconfig.json": {"compilerOptions": {"baseUrl": "."}}})
    assert found.resolve("scripts/run.js", "module") == EXTERNAL


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_configuration_opens_as_windows_saves_it(encoding):
    files = {"lib/cart.ts": b"", "tsconfig.json": '{"compilerOptions": {"baseUrl": "lib"}}'.encode(encoding)}
    assert LANGUAGE.project(sorted(files), files.__getitem__).resolve("app.ts", "cart") == "lib/cart.ts"
