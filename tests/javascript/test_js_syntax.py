"""Valid source is never a syntax error, and broken source still gives what it can."""

import codecs

import pytest

from aftershock.languages.common.nesting import TooDeepError
from aftershock.languages.javascript import LANGUAGE
from aftershock.model.facts import Trait

BEYOND_THE_GRAMMAR = [
    'export type * from "./a"',
    'export type * as shapes from "./a"',
    'export { default as data } from "./a.json" with { type: "json" }',
    'import defer * as heavy from "./a"',
    "interface Box<in out T, out U> {}",
    "type Hint = `use \\`Self\\` here`",
    'let a: import("./a").Box<string>[]',
    'load<typeof import("./a")>()',
    "interface Pipe {\n  <A>(a: A): A\n  // two\n  <A, B>(a: A, b: B): B\n}",
    "type Bag = {\n  size: number\n  [key: string]: unknown\n}",
    "class A {\n  count\n  *items() {}\n}",
    "class A { static accessor x = 1 }",
    "class A { static readonly [key: string]: 1 }",
    "for (await using file of files) {}",
    "let using = 1; using.toFixed()",
    "interface Flags {\n  abstract: boolean\n  in: string\n}",
    "type Pair = [symbol: string, number: 1]",
    'declare module "a" { global { let a: 1 } }',
    'const a = <a href="?a&b=c">{x && y} salt & pepper, R&D</a>',
    'const a = <a title="&" />',
]


def names(text, suffix=".ts"):
    facts = LANGUAGE.extract(suffix, text if isinstance(text, bytes) else text.encode())
    return {declaration.name: declaration for declaration in facts.declarations[1:]}


@pytest.mark.parametrize("text", BEYOND_THE_GRAMMAR)
def test_valid_syntax_that_the_grammar_rejects_is_read(text):
    source = f"{text}\nfunction after() {{}}\n"
    assert LANGUAGE.extract(".tsx", source.encode()).problem == ""
    assert "after" in names(source, ".tsx")


def test_a_syntax_error_is_a_problem_and_leaves_the_rest():
    source = 'export type * from "./a"\nfunction before() {}\nconst x = = 1\nfunction after() {}\n'
    assert LANGUAGE.extract(".ts", source.encode()).problem == "could not be parsed at line 3"
    assert {"before", "after"} <= names(source).keys()


def test_a_file_cut_off_anywhere_raises_nothing():
    source = b"""import a, { b as c } from "./a"; export * as n from "./n"; const { d } = require("d")
        @mark export default class A<T> extends B implements C { x: T[] = []; constructor(private y: Y) { super() } }
        namespace N.M { export enum E { A = 1 } } interface I extends J<K> { m(): void }; type U = { a: 1 } & V
        module.exports = { f() { for (const [k, { v = 1 }] of g(...h)) try { k?.[v]!(<P q={r} />) } catch (e) {} } }
        describe.each([1])(`t ${u}`, () => it("v", async () => { await import("./w").then((m) => m as X) }))"""
    for end in range(len(source)):
        for text in (source[:end], source[:end] + source[end + 1 :]):
            LANGUAGE.extract(".tsx", text)
            list(LANGUAGE.tokens(".tsx", text))


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("latin-1"),
        lambda text: text.encode("utf-16"),
    ],
)
def test_encodings_and_line_ends(encode):
    found = names(encode("// café\n\nfunction crème() {\n  return 1\n}\n"))
    assert [(span.start_line, span.end_line, span.body_line) for span in found["crème"].spans] == [(3, 5, 4)]


@pytest.mark.parametrize(
    ("start", "end"),
    [("f(", ")"), ("[", "]"), ("f(() => {", "})"), ("() => ", ""), ("({ a() {", "}})"), ("if (a) {", "}"),
     ("<a>{", "}</a>"), ("it('a', () => {", "})"), ("class A { m() {", "}}"), ("const f = () => {", "}"),
     ("", ".a()"), ("x = ", "")],
)  # fmt: skip
def test_deep_nesting_is_refused_before_the_stack_runs_out(start, end):
    with pytest.raises(TooDeepError):
        LANGUAGE.extract(".js", (start * 600 + "x" + end * 600).encode())


def test_long_chains_are_not_deep():
    chains = [" + ".join(["a"] * 2000), " else ".join(["if (a) b();"] * 1000), "a ? b : " * 1000 + "c"]
    assert LANGUAGE.extract(".js", ";\n".join(chains).encode()).problem == ""


def test_what_is_a_definition():
    found = names(
        """
        export const plain = 1, arrow = () => { function inner() {}; const local = 1 }
        const Wrapped = memo(forwardRef(function Wrapped() {}))
        const doubled = items.map((item) => item * 2)
        const api = { get() {}, put: () => {}, size: 1, deep: { drop() {} } }
        const { left, right: [first] } = pair
        export default function () {}
        abstract class Shape { side = 1; draw = () => {}; abstract area(): number; get name() { return "" } }
        namespace Geo.Flat { export function area() {} }
        enum Tint { Red }
        function Old() { this.a = 1 }
        Old.prototype.run = function () {}
        exports.legacy = function () {}
        """
    )
    kinds = {kind: {name for name in found if found[name].kind == kind} for kind in ("function", "method", "class")}
    assert kinds == {
        "function": {"arrow", "arrow.inner", "Wrapped", "default", "Geo.Flat.area", "Old", "legacy"},
        "method": {"api.get", "api.put", "api.deep.drop", "Shape.draw", "Shape.area", "Shape.name", "Old.run"},
        "class": {"Shape", "Tint"},
    }
    assert {"plain", "doubled", "left", "first", "Shape.side", "Tint.Red"} <= found.keys()
    assert found["Shape.area"].traits & Trait.STUB


def test_overloads_share_one_definition_that_is_no_stub():
    pick = names("function pick(a: 1): 1\nfunction pick(a: 2): 2\nfunction pick(a: any) { return a }")["pick"]
    assert len(pick.spans) == 3
    assert not pick.traits & Trait.STUB
