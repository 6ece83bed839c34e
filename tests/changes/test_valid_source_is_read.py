"""Valid source that a grammar rejects is read, and an edit to it is seen."""

import pytest

from aftershock import languages

VALID = {
    ".py": [
        "def f(a, y):\n return a, *(x for x in y)",
        "x = *'a', *{1}, *[b]\nfor a in *b.c(), *(d): x[*(a)]",
        "def f():\n yield *[a], b",
        "x: tuple[*(a), *b[c]] = 1",
        "def f(h: a[b][c] = 1, i: a[b](c) = 1) -> a[b] if c else d: pass",
        "x = t'{a!r:>{b}}' + f'{'a' + f'{b}'}'",
    ],
    ".ts": [
        "const B = styled.div<{on: boolean}>`color: red`",
        "const B = styled(A)<{\n on: boolean\n b?: (a: 1) => void\n}>`color: ${(p) => p.on}`",
        "const o = { size: sql<{ count: number }[]>`select 1`, b: sql<A, B>`a` }",
        "abstract class A extends B { abstract override readonly x: number; abstract accessor y: 1 }",
        "class A { static declare y: 1; readonly declare v: 1 }",
        "export default abstract class {}",
        "export default function (a: string): void;",
        "interface A<\n  /** why */\n  in out B,\n  out C = never,\n> {}",
        "interface A {\n  <T>(a: T): () => B<T>\n  /** two */\n  <\n    T,\n    U\n  >(a: T): U\n}",
        "type A = { [K in keyof readonly any[]]?: 1 }; type B = { [K in A] }",
        "type A<S> = S extends `\\\\${infer _}` ? `\\`a\\`` : never",
        "type A = B extends (infer U extends C ? 1 : 0) ? 1 : 0",
        "let a: [first: 1, new: 2, default?: 3], b: (any) => void, c: import('a b').C<D>[]",
        "f<<T>(a: T) => T>(); j<k>?.()",
        "let as = 1; for (let i = 0; i < unique.length; i++) a = b?.5:1",
        "export { type }; import.defer('a')",
    ],
    ".js": [
        "export { a as if, b as const }; import { class as c } from 'c'",
        "class A { accessor y }; for (using g = h;;) {}",
        "export\n// why\nconst a = 1",
        "// @flow\ntype A = {| +a: ?string, ...B, [string]: 1, c: (string, ?number) => mixed, d: E => F |}",
        "// @flow\nopaque type A: string = string; declare export opaque type B; type C = { a: 1, ... }",
        "// @flow\nfunction f<+T>(a: T => void): number => T { return { b: x => y, c: { ...d } } }",
        "// @flow\nclass A { static +x: 1 }; function g(a): %checks { return a }",
        "// @flow\ncomponent A(b: C) renders D { return b ? null : (<><E /></>) }",
    ],
    ".go": [
        "func f() { g(new(\n 1,\n)); _ = new(<-c); _ = new([]byte(a)) }",
        "var (a int)\nvar b = interface{ M() }.M",
        "func f() { if a := 1\n a > 0 {} }",
    ],
    ".java": [
        "class A extends B { A(int a) { check(a); super(a); } A() { int b = 1; this(b); } }",
        "class A { void f() { switch (o) { case P(var _, _), Q _ when a -> {} case a.B(final int c) -> {} } } }",
        "class \\u0041 { int € = 2; record.B b; void f() { (a) = 1; } }",
    ],
}
AFTER = {".py": "def after(): 1", ".go": "func after() {}", ".java": "class after {}"}


def language(suffix):
    return languages.load(languages.language_name(suffix))


def tokens(suffix, text):
    return sorted(language(suffix).tokens(suffix, text.encode()))


@pytest.mark.parametrize(("suffix", "text"), [(suffix, text) for suffix in VALID for text in VALID[suffix]])
def test_it_is_read_to_its_end(suffix, text):
    source = f"{'package a' * (suffix == '.go')}\n{text}\n{AFTER.get(suffix, 'function after() {}')}\n".encode()
    facts = language(suffix).extract(suffix, source)
    assert facts.problem == ""
    assert "after" in {each.name for each in facts.declarations}


@pytest.mark.parametrize(
    ("suffix", "text", "old", "new"),
    [
        (".py", "x = a, *(b), *[c]", "*(b)", " (b)"),
        (".ts", "const B = div<{on: A}>`a`", "A", "C"),
        (".ts", "let a: [new: A]", "A", "C"),
        (".js", "// @flow\ntype T = { +a: A, ...B }", "B", "C"),
        (".java", "class T { void f() { switch (o) { case A _, B _ -> {} } } }", "B", "C"),
    ],
)
def test_an_edit_to_what_the_grammar_is_not_shown_is_seen(suffix, text, old, new):
    assert tokens(suffix, text) != tokens(suffix, text.replace(old, new))


@pytest.mark.parametrize(
    "text", ["type A = { a: }", "let a: (B | C) => void", "let a: [new: B,, C]", "type A = { +a: B }", "f<{a: }>`a`"]
)
def test_a_wrong_type_is_not_repaired(text):
    assert language(".ts").extract(".ts", text.encode()).problem


def test_code_that_looks_like_a_type_is_still_code(check):
    user = (
        "// @flow\nimport { a } from './a'\ntype T = B => C\nexport function f() { return { k: x => a, l: { ...x } } }"
    )
    answer = check({"a.js": "export function a() { return 7 }", "b.js": user}, {"a.js": ("7", "8")})
    assert (answer.limitations, answer.radius) == ([], {"b.js::f": 1})


def test_a_constructor_that_calls_another_late_calls_no_other(check):
    files = {
        "B.java": "class B { B() { } B(int a) { a = 7; } }",
        "C.java": "class C extends B { C(int c) { c++; super(c); } }",
    }
    answer = check(files, {"B.java": ("B() { } B(int a) { a = 7;", "B(int a) { a = 8;")})
    assert (answer.limitations, answer.broken, answer.radius["C.java::C.C"]) == ([], {}, 1)


@pytest.mark.parametrize("target", ["[row]", "[row, *rest]", "[[row], rest]", "[row][0]"])
def test_a_list_target_is_no_subscript_of_the_line_above(check, target):
    body = f"    key, row2 = read, read()\n    {target} = read()\n    return row\n"
    answer = check({"a.py": ""}, {"a.py": f"def load(read{', row' * target.endswith('[0]')}):\n{body}"})
    assert (answer.broken, answer.limitations) == ({}, [])
