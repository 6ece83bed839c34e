"""Which definitions of another repository a change to a JavaScript or TypeScript package reaches, or breaks."""

import json

import pytest
from tracing_help import broken, contacts, edit, traced

INDEX, FORMAT, PLAIN = "packages/ui/src/index.ts", "packages/ui/src/tools/format.ts", "packages/old/main.js"
EXPORTS = {".": {"import": "./dist/index.mjs"}, "./tools/*": "./dist/tools/*.js"}
LIBRARY = {
    "package.json": '{"private": true, "workspaces": ["packages/*"]}',
    "packages/ui/package.json": json.dumps({"name": "@acme/ui", "exports": EXPORTS}),
    INDEX: """
        export { price as cost } from "./tools/format";
        export * from "./store";
        export default function mount(at: string) { return "mount"; }
    """,
    FORMAT: """
        export function price(cents: number) { return "price"; }
        export function date() { return "date"; }
        export function spare() { return "spare"; }
    """,
    "packages/ui/src/store.ts": """
        export class Store {
          constructor() { console.log("made"); }
          load() { return "load"; }
          wipe() { return "wipe"; }
        }
    """,
    "packages/old/package.json": '{"name": "old.js", "main": "main.js"}',
    PLAIN: 'function pad() { return "pad"; }\nfunction trim() { return "trim"; }\nmodule.exports = { pad, trim };\n',
}
APP = {
    "package.json": '{"name": "app", "devDependencies": {"vitest": "3"}}',
    "src/page.ts": """
        import mount, { cost, Store } from "@acme/ui";
        import * as format from "@acme/ui/tools/format";
        export function start() { return mount("body"); }
        export function label() { return cost(1); }
        export function today() { return format.date(); }
        export function read(store: Store) { return store.load(); }
        export class Cart extends Store { constructor() { super(); } }
    """,
    "src/legacy.js": 'const old = require("old.js");\nfunction padded() { return old.pad(); }\n',
    "src/page.test.ts": """
        import { it } from "vitest";
        import { label, today } from "./page";
        it("labels", () => { label(); });
        it("dates", () => { today(); });
    """,
}


@pytest.fixture
def pair(make_repo):
    (lib := make_repo("lib")).commit(LIBRARY)
    (app := make_repo("app")).commit(APP)
    return lib, app


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (FORMAT, "price", {"label"}),
        (FORMAT, "date", {"today"}),
        (FORMAT, "spare", set()),
        (INDEX, "mount", {"start"}),
        ("packages/ui/src/store.ts", "load", {"read"}),
        ("packages/ui/src/store.ts", "made", {"Cart", "Cart.constructor"}),
        ("packages/ui/src/store.ts", "wipe", set()),
        (PLAIN, "pad", {"padded"}),
        (PLAIN, "trim", set()),
    ],
)
def test_an_edit_reaches_just_what_may_run_it(pair, path, text, expected):
    edit(pair[0], path, f'"{text}"', '"other"')
    assert contacts(traced(*pair)).keys() == expected


def test_the_tests_are_named(pair):
    edit(pair[0], FORMAT, '"price"', '"other"')
    [test] = traced(*pair).tests
    assert (test.path, test.id.endswith("labels")) == ("src/page.test.ts", True)


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        (INDEX, "price as cost", "price", {"label": "@acme/ui.cost"}),
        (INDEX, "export default ", "export ", {"start": "@acme/ui.default"}),
        (FORMAT, "cents: number", "cents: number, unit: string", {"label": "@acme/ui.cost"}),
        (FORMAT, "cents: number", "cents: number, unit?: string", {}),
        ("packages/ui/package.json", "./tools/*", "./utils/*", {"today": "@acme/ui/tools/format"}),
        (PLAIN, "{ pad, trim }", "{ trim }", {"padded": "old.js.pad"}),
    ],
)
def test_only_what_certainly_fails_is_broken(pair, path, old, new, expected):
    edit(pair[0], path, old, new)
    assert broken(traced(*pair)) == expected


def test_a_package_of_another_language_with_the_same_name_is_not_meant(make_repo):
    (lib := make_repo("lib")).commit({"package.json": '{"name": "money"}', "index.js": "export function fee() {}\n"})
    (app := make_repo("app")).commit({"app.py": "from money import fee\ndef pay(): fee()\n"})
    lib.write({"index.js": "export function cost() {}\n"})
    assert not traced(lib, app).contacts
