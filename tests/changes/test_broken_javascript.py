"""In JavaScript and TypeScript, what is certainly gone, and what only seems so."""

import pytest

LIB = "export function fee() { return 2 }\nexport function keep() { return 1 }\n"
KEPT = "export function keep() { return 1 }\n"
MAIN = 'import { fee } from "./lib"\nexport const use = () => fee()'


def test_a_deleted_file_breaks_its_users_though_a_namesake_survives(check):
    test = 'import { use } from "./main"\nit("works", () => use())'
    answer = check({"lib.js": LIB, "other.js": LIB, "main.js": MAIN, "main.test.js": test}, {"lib.js": None})
    assert answer.broken == {"main.js::use": "uses lib.js::fee, which was removed"}
    assert answer.tests == {"main.test.js::works"}


@pytest.mark.parametrize(
    "head",
    [
        {"lib.js": None, "lib.ts": LIB},
        {"lib.js": None, "lib/index.js": LIB},
        {"lib.js": None, "lib.coffee": "exports.fee = -> 2"},
        {"lib.js": None, ".gitignore": "lib.js"},
        {"lib.js": 'export * from "./core"', "core.js": LIB},
        {"lib.js": 'export * from "outside"'},
        {"lib.js": 'export const { fee } = require("outside")'},
        {"lib.js": 'module.exports = require("outside")'},
        {"lib.js": 'for (const name of ["fee"]) exports[name] = () => 2'},
        {"lib.js": 'Object.assign(exports, require("outside"))'},
        {"lib.js": 'Object.defineProperty(exports, "fee", { get: () => () => 2 })'},
    ],
)
def test_an_export_that_may_still_be_there(check, head):
    assert check({"lib.js": LIB, "main.js": MAIN}, head).broken == {}


@pytest.mark.parametrize(
    "use",
    [
        "lib.fee?.()",
        "lib.fee && lib.fee()",
        "if (lib.fee) lib.fee()",
        "if (typeof lib.fee === 'function') lib.fee()",
        "if ('fee' in lib) lib.fee()",
        "const f = lib.fee ?? lib.keep",
        "const f = lib.fee || lib.keep",
        "const { fee = lib.keep } = lib",
        "expect(lib.fee).toBeUndefined()",
        "assert.equal(lib.fee, undefined)",
    ],
)
def test_a_use_that_expects_the_absence(check, use):
    main = f'import * as lib from "./lib"\nfunction use() {{\n  {use}\n}}'
    assert check({"lib.js": LIB, "main.js": main}, {"lib.js": KEPT}).broken == {}


@pytest.mark.parametrize(("name", "use"), [("main.js", "if (lib.fee) go()"), ("main.ts", "lib.fee && lib.fee()")])
def test_a_flag_that_is_gone_or_a_probe_that_no_longer_compiles_is_broken(check, name, use):
    main = f'import * as lib from "./lib"\nfunction use() {{ {use} }}'
    assert list(check({"lib.js": LIB, name: main}, {"lib.js": KEPT}).broken) == [f"{name}::use"]


@pytest.mark.parametrize(
    ("after", "is_broken"),
    [
        ("export class Till {}", True),
        ("export class Till { close = () => 2 }", False),
        ("export class Till { constructor(public close: () => void) {} }", False),
        ("export class Till { constructor(parts) { Object.assign(this, parts) } }", False),
        ("export class Till {}\nTill.prototype.close = make()", False),
        ("export class Till {}\nexport interface Till { close(): void }", False),
        ("export class Till {}\nexport interface Till extends Closer {}\nmix(Till)", False),
        ("export class Till extends closeable(Object) {}", False),
        ("@closeable\nexport class Till {}", False),
    ],
)
def test_a_removed_method(check, after, is_broken):
    main = 'import { Till } from "./lib"\nconst use = (till: Till) => till.close()'
    answer = check({"lib.ts": "export class Till { close() { return 2 } }", "main.ts": main}, {"lib.ts": after})
    assert bool(answer.broken) == is_broken
