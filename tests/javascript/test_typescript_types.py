"""What the specs cannot say of types: questions about one revision, the build's settings, and awkward source."""

import pytest

import aftershock

TYPES = "export interface Range { start: number; end: number }\n"
FILES = {
    "types.ts": TYPES,
    "make.ts": 'import type { Range } from "./types"\nexport const make = (): Range => ({ start: 0, end: 1 })\n',
    "begin.ts": 'import { make } from "./make"\nexport const begin = () => make().start\n',
    "show.ts": 'import { begin } from "./begin"\nexport const show = () => begin()\n',
}


@pytest.mark.parametrize(
    ("target", "users"),
    [("Range", ["begin.ts::begin", "make.ts::make"]), ("Range.start", ["begin.ts::begin"]), ("Range.end", [])],
)
def test_the_impact_of_a_type_is_its_users(repo, target, users):
    repo.commit(FILES)
    impact = aftershock.impact(target, repo=repo.path, cache=False)
    assert ([it.id for it in impact.radius], list(impact.uncovered)) == (users, [])


def test_why_leads_to_a_type(repo):
    repo.commit(FILES)
    chain = aftershock.why("make.ts::make", "types.ts::Range", repo=repo.path, cache=False).chain
    assert [(it.source, it.target) for it in chain] == [("make.ts::make", "types.ts::Range")]


def test_a_new_error_is_a_doubt_where_the_build_ignores_errors(repo):
    repo.commit(FILES | {"next.config.js": "module.exports = { typescript: { ignoreBuildErrors: true } }\n"})
    repo.write({"begin.ts": FILES["begin.ts"].replace("start", "first")})
    report = aftershock.check(repo=repo.path, base="HEAD", cache=False)
    assert ([*report.broken], [it.missing for it in report.doubtful]) == ([], ["types.ts::Range.first"])


def test_a_test_that_is_compiled_is_broken_like_any_file(repo):
    test = 'import type { Range } from "./types"\ntest("a", () => { const r: Range = { start: 0, end: 1 } })\n'
    repo.commit({"types.ts": TYPES, "a.spec.ts": test, "tsconfig.spec.json": '{"include": ["**/*.spec.ts"]}'})
    repo.write({"types.ts": TYPES.replace("end", "step: number; end")})
    report = aftershock.check(repo=repo.path, base="HEAD", cache=False)
    assert [(it.path, it.missing) for it in report.broken] == [("a.spec.ts", "types.ts::Range.step")]


@pytest.mark.parametrize(
    "code",
    [
        "interface A extends B {}\ninterface B extends A {}\ndeclare const it: A\nit.x",
        "type A = B\ntype B = A\ndeclare const it: A\nit.x",
        "interface A<T> extends A<A<T>>, A<T[]> {}\ndeclare const it: A<1>\nit.x",
        "const a = b, b = a\nfunction f() { return f() }\na.x + f().x",
        "".join(f"const a{n + 1} = a{n}\n" for n in range(400)) + "a400.x",
        "const it = [" + "{ a: 1 }," * 3000 + "]\nit[0].a",
    ],
    ids=["bases", "aliases", "generics", "values", "long", "wide"],
)
def test_types_without_end_are_unknown(repo, code):
    repo.commit({"a.ts": "export {}\n"})
    repo.write({"a.ts": f"export {{}}\n{code}\n"})
    report = aftershock.check(repo=repo.path, base="HEAD", cache=False)
    assert [*report.broken, *report.doubtful] == []


def test_renaming_a_local_that_a_returned_object_holds_changes_no_behaviour(repo):
    code = "export function useCart(items) {\n  const n = items.length\n  return { size: n }\n}\n"
    repo.commit({"cart.ts": code, "other.test.ts": 'test("other", () => {})\n'})
    repo.write({"cart.ts": code.replace(" n ", " count ")})
    report = aftershock.check(repo=repo.path, base="HEAD", cache=False)
    assert [it.excuse for it in report.uncovered] == ["the edit cannot change what it does"]
