"""A formatter changes no definition, and every real edit changes the one that it is in."""

import pytest

from aftershock.languages.javascript import LANGUAGE


def syntax(text):
    facts = LANGUAGE.extract(".tsx", text.encode())
    assert not facts.problem
    spans = [(span, declaration.name) for declaration in facts.declarations[1:] for span in declaration.spans]
    buckets = {}
    for offset, token in LANGUAGE.tokens(".tsx", text.encode()):
        around = [(span.start_byte, name) for span, name in spans if span.start_byte <= offset < span.end_byte]
        buckets.setdefault(max(around)[1] if around else "<module>", []).append(token)
    return buckets


def changed(before, after):
    old, new = syntax(before), syntax(after)
    return {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f('it\\'s', [1,2]) // note", 'f(\r\n  "it\'s",\r\n  /* two */ [1, 2,],\r\n);'),
        ("const f = x => x", "const f = (x) => (x);"),
        ("x = { 'a': 1, b: 2, 3: 4 }", 'x = { a: 1, "b": 2, "3": 4 }'),
        ("x = [1.0, .5, 1E5, 0XAB, 1.50e+10, /a/gi]", "x = [1, 0.5, 1e5, 0xab, 1.5e10, /a/ig]"),
        ("x = new A; y = a && (b && c) || d", "x = new A();; y = (a && b && c) || d"),
        ("type A = B | C; interface I { a: 1, 'b': 2 }", "type A =\n  | B\n  | C\ninterface I {\n a: 1\n b: 2\n}"),
        ("type A = typeof a[number]", "type A = (typeof a)[number]"),
        ("let a: import('./a').A", 'let a: import("./a").A;'),
        ("x = <p a='b'>one two <b>three</b></p>", 'x = (\n<p a="b">\n  one\n  two{" "}\n  <b>three</b>\n</p>\n)'),
        ("function f() { return function g() {} }", "function f() { return function g() {}; }"),
        ("(function main() {}())", "(function main() {})();"),
        ("class A { a = 1; b() {}; }", "class A {\n  a = 1\n  b() {}\n}"),
        ("it(`a ${ b('c') }`, () => {})", 'it(`a ${b("c")}`, () => {});'),
        ("", 'import a from "a"; const { b } = require("b"); export { a }; export * from "c"; module.exports = { b }'),
    ],
)
def test_layout_changes_nothing(before, after):
    assert changed(before, after) == set()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("(a + b) * c", "a + b * c"),
        ("a && (b || c)", "(a && b) || c"),
        ("(a?.b).c", "a?.b.c"),
        ("return a", "return\na"),
        ("a\n(b)", "a;\n(b)"),
        ("x = [a, , b]", "x = [a, b]"),
        ("for (a; ; ) {}", "for (; a; ) {}"),
        ("if (a) { b; c }", "if (a) { b } c"),
        ("x = 'a b'", "x = 'a  b'"),
        ("x = `a\n${b}`", "x = `a ${b}`"),
        ("x = 1", "x = '1'"),
        ("x = 0.1", "x = 0.10001"),
        ("let a = 1", "const a = 1"),
        ("x = <p>a <b /></p>", "x = <p>a\n<b /></p>"),
        ("x = <p>a & b</p>", "x = <p>a && b</p>"),
        ("x = { a }", "x = { a: b }"),
        ("let a: (A | B)[]", "let a: A | B[]"),
        ("let a: import('./a').A", "let a: import('./b').A"),
        ("x = (a, b)", "x = a, b"),
    ],
)
def test_a_real_edit_changes_its_function_alone(before, after):
    assert changed(f"function f() {{ {before} }}\ng()", f"function f() {{ {after} }}\ng()") == {"f"}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("class A { a() {} }", "class A { @mark() b() {}; a() {} }", {"A.b"}),
        ("const api = { a() {} }", "const api = { a() {}, b: () => {}, }", {"api.b"}),
        ("export const a = 1", "export const b = 2, a = 1", {"b"}),
        ("module.exports = { a() {} }", "module.exports = { a() {}, b() {} }", {"b"}),
        ("describe('s', () => {})", "describe('s', () => { it('t', () => {}); })", {"s.t"}),
        ("export function f() {}", "function f() {}", {"f"}),
        ("enum E { A, B, C }", "enum E { A, C, B }", {"E.B", "E.C"}),
        ("interface I<in T> {}", "interface I<out T> {}", {"I"}),
    ],
)
def test_a_neighbour_or_a_parent_is_not_dragged_in(before, after, expected):
    assert changed(before, after) == expected
