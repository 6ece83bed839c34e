"""An edit is inert only if it cannot change behaviour. It is a change all the same."""

import pytest

from aftershock.diff import compare
from aftershock.git import Repository
from aftershock.index import Index
from aftershock.model.policy import FileRules


def modified(repo, path, before, after):
    """Whether each modified definition is inert."""
    commits = [repo.commit({path: text.encode()}) for text in (before, after)]
    repository = Repository(repo.path)
    _, change = compare(Index(None, FileRules()), *map(repository.tree, commits))
    assert [file.problem for file in change.files] == [""]
    found = {item.definition.name: item.inert for item in change.definitions if item.change == "modified"}
    assert found
    return found


def java(body):
    return f"class A {{ int n; {body} }}"


def go(body):
    return f"package a\n\n{body}\n"


INERT = [
    ("A.java", java("int f(String a) { return 1; }"), java("@Deprecated int f(@Nullable String a) { return 1; }")),
    (
        "a.py",
        "def f(a, *b, c=1, **d): return a",
        "def f(a: int, *b: str, c: int = 1, **d: 'X') -> (\n int\n): return a",
    ),
    ("a.py", "from typing import List\ndef f(a: List[int]): a", "def f[T](a: list[T] | None): a"),
    ("a.py", "def f(s):\n x = 1\n s.y = x", "def f(s):\n z: int\n z: int = 1\n s.y: int = z"),
    ("a.py", "def f(a): return a.b + 1", "import typing as t\ndef f(a): return t.cast('X', a).b + 1"),
    ("a.py", "X = 1", "from typing import Final\nX: Final = 1"),
    ("a.py", "def f(a): a", "from __future__ import annotations\nfrom b import B\ndef f(a: B): a"),
    (
        "a.py",
        "class A:\n @property\n def p(s): 1\n @staticmethod\n def f(a): a",
        "from typing import override\nclass A:\n @property\n def p(s) -> int: 1\n"
        " @override\n @staticmethod\n def f(a: int): a",
    ),
    ("a.py", "def f(a): a", "from typing import overload\n@overload\ndef f(a: int): ...\ndef f(a): a"),
    (
        "a.py",
        "# coding: latin-1\ndef f(a): 'é' + a\ndef g(): 1",
        "# coding: latin-1\ndef f(a: str): 'é' + a\ndef g(): 1",
    ),
    (
        "a.py",
        "def f(a):\n 'Sums x.'\n for x, y in a: g(x.x, y=y)\n with a as r: return [i for i in r]",
        "def f(a):\n 'Sums x.'\n for y, x in a: g(y.x, y=x)\n with a as s: return [j for j in s]",
    ),
    (
        "a.ts",
        "function f(a, b) { return a.c + b }",
        "function f<T>(a: T, b?: number): any { return (a as any)!.c + b }",
    ),
    (
        "a.ts",
        "export const f = a => g(new Map(), a)",
        "export const f = (a: A): B => g<A>(new Map<A, B>(), a satisfies A)",
    ),
    (
        "a.ts",
        "interface A { x: 1 }\nexport type B = 1",
        "import type C from 'c'\ninterface A { x: C }\nexport type B = 2",
    ),
    (
        "a.ts",
        "class A { x = 1; y; constructor(public z) {} m() {} }",
        "abstract class A implements B { private readonly x: 1 = 1; y!: 2; declare w: 3\n"
        "constructor(private readonly z: Z) {} protected m(this: A): void {} }",
    ),
    ("a.ts", "@D() class A { m(a: A) { const x = a } }", "@D() class A { m(a: A) { const x: B = a } }"),
    (
        "a.js",
        "function f(a) { let x = a; for (const [y] of x) a.x(y) }",
        "function f(a) { let p = a; for (const [q] of p) a.x(q) }",
    ),
    ("a.go", go("func F(a map[string]interface{}) {}"), go("func F(a map[string]any) {}")),
    (
        "a.go",
        go("func (s S) F(a int) int { if b := a; b > 0 { return b }; for _, c := range s.a { g(c) }; return a }"),
        go("func (t S) F(n int) int { if m := n; m > 0 { return m }; for _, o := range t.a { g(o) }; return n }"),
    ),
    ("A.java", java("void f() { }"), java('@SuppressWarnings("x") void f() { }')),
    (
        "A.java",
        java("int f(int a) { int b = a; for (int c : g()) b += c; return b; }"),
        java("@Override int f(final int a) { int d = a; for (final int e : g()) d += e; return d; }"),
    ),
]

REAL = [
    ("A.java", java("int f(String a) { return 1; }"), java("int f(@lombok.NonNull String a) { return 1; }")),
    ("a.py", "def f(a): return a", "def f(a: int): return a + 1"),
    ("a.py", "def f(a=1): a", "def f(a: int = 2): a"),
    ("a.py", "def f(a): a", "def f(b): b"),
    ("a.py", "class A(B):\n x: int = 1", "class A(B):\n x: str = 1"),
    ("a.py", "@app.get('/')\ndef f(a: int): a", "@app.get('/')\ndef f(a: str): a"),
    ("a.py", "@checked\nclass A:\n def f(s, a: int): a", "@checked\nclass A:\n def f(s, a: str): a"),
    ("a.py", "from x import cache\n@cache\ndef f(a: int): a", "from x import cache\n@cache\ndef f(a: str): a"),
    ("a.py", "def f(a: A = Depends()): a", "def f(a: B = Depends()): a"),
    ("a.py", "import typer\ndef f(a: int): a\ntyper.run(f)", "import typer\ndef f(a: str): a\ntyper.run(f)"),
    ("a.py", "class A:\n x: int", "from __future__ import annotations\nclass A:\n x: int"),
    ("a.py", "from sql import cast\ndef f(a): cast(A, a)", "from sql import cast\ndef f(a): cast(B, a)"),
    ("a.py", "x = 1", "import plugin\nx = 1"),
    ("a.py", "def f(): return x", "def f():\n x: int\n return x"),
    ("a.py", "def f():\n a = 1\n return b", "def f():\n b = 1\n return b"),
    ("a.py", "def f():\n a, b = g()\n return a", "def f():\n b, a = g()\n return a"),
    ("a.py", "def f():\n a = 1\n return locals()", "def f():\n b = 1\n return locals()"),
    ("a.py", "def f():\n a = 1\n return f'{a=}'", "def f():\n b = 1\n return f'{b=}'"),
    ("a.py", "def f(d):\n a = 1\n d.query('x > @a')", "def f(d):\n b = 1\n d.query('x > @a')"),
    ("a.py", "def f():\n global a\n a = 1", "def f():\n global b\n b = 1"),
    ("a.py", "def f(): [a for a in a]", "def f(): [b for b in b]"),
    ("a.py", "def f():\n a, b = 1, 2\n def g(): a", "def f():\n b, a = 1, 2\n def g(): a"),
    ("a.ts", "class A { constructor(x: X) {} }", "class A { constructor(private x: X) {} }"),
    ("a.ts", "@D() class A { constructor(x: X) {} }", "@D() class A { constructor(x: Y) {} }"),
    ("a.ts", "@D() export class A { m(x: X) {} }", "@D() export class A { m(x: Y) {} }"),
    ("a.ts", "class A { @Column() x: string }", "class A { @Column() x: number }"),
    ("a.ts", "class A { x: X }", "class A { declare x: X }"),
    ("a.ts", "enum A { X = 1 }", "enum A { X = 2 }"),
    ("a.ts", "function f(a) { return a?.b }", "function f(a) { return a!.b }"),
    ("a.js", "function f() { const a = 1; return {a} }", "function f() { const b = 1; return {b} }"),
    ("a.js", "function f(o) { const {a} = o; return a }", "function f(o) { const {b} = o; return b }"),
    ("a.js", "function f() { { let a } return a }", "function f() { { let b } return b }"),
    ("a.js", "function f() { let a; eval(x) }", "function f() { let b; eval(x) }"),
    ("a.jsx", "function f(x) { const A = x; return <A/> }", "function f(x) { const a = x; return <a/> }"),
    ("a.go", go("func F(a interface{}) {}"), go("func F(a interface{ M() }) {}")),
    ("a.go", go("func F() { a := a; g(a) }"), go("func F() { b := b; g(b) }")),
    ("a.go", go("func F(a int) { g(T{a: 1}) }"), go("func F(b int) { g(T{b: 1}) }")),
    ("a.go", go("func F(a, b int) { g(a) }"), go("func F(b, a int) { g(a) }")),
    ("A.java", java("void f(int a) { g(a); }"), java("void f(int b) { g(b); }")),
    ("A.java", java("void f() { }"), java("@Transactional void f() { }")),
    ("A.java", java("void f() { }"), java("final void f() { }")),
    ("A.java", java("int f() { int a = 1; return n; }"), java("int f() { int n = 1; return n; }")),
    ("A.java", java("void f() { g(n); int n = 1; }"), java("void f() { g(m); int m = 1; }")),
]


@pytest.mark.parametrize(("path", "before", "after"), INERT)
def test_an_edit_that_cannot_change_behaviour_is_inert(repo, path, before, after):
    found = modified(repo, path, before, after)
    assert found == dict.fromkeys(found, True)


@pytest.mark.parametrize(("path", "before", "after"), REAL)
def test_an_edit_that_can_is_not(repo, path, before, after):
    found = modified(repo, path, before, after)
    assert found == dict.fromkeys(found, False)


def test_each_definition_is_judged_alone(repo):
    found = modified(repo, "a.py", "def f(a): 1\ndef g(a): 1", "def f(a: int): 1\ndef g(a: int): 2")
    assert found == {"f": True, "g": False}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "class A:\n @d\n def e(s): 1\n def f(s):\n  def i(): 1\n  x = 1\n def g(s): return 7\ndef h(): 1"),
        ("a.ts", "class A { @d e() {}\n f() { let x }\n g() { return 7 }\n y = 1 }\nexport const h = () => 1"),
        ("a.go", go("func e() {}\nfunc (A) f() { x := 1 }\nfunc (A) g() int { return 7 }\nfunc h() {}")),
        ("A.java", java("A() {} void f() { int x; } int g() { return 7; } void h() {}")),
    ],
)
def test_the_definitions_around_an_edit_do_not_matter(repo, path, text):
    found = modified(repo, path, text, text.replace(" x", " z").replace("7", "8"))
    assert found == {"A.f": True, "A.g": False}


def test_an_inert_edit_has_a_radius_and_selects_tests(check):
    base = {"a.py": "def f(a): a\ndef g(): f(1)", "test_a.py": "from a import g\ndef test_g(): g()"}
    answer = check(base, {"a.py": ("f(a)", "f(a: int)")})
    assert (answer.changed, answer.radius) == ({"a.py::f": "modified"}, {"a.py::g": 1})
    assert answer.tests == {"test_a.py::test_g"}
