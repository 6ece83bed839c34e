"""A call that fitted the old signature and cannot fit the new one is broken, and no other call is."""

import pytest


def python(check, before, after, call):
    user = f"import functools, pytest, lib\nfrom lib import *\n\ndef use(rest):\n    {call}\n"
    return check({"lib.py": before, "main.py": user}, {"lib.py": after})


def typescript(check, before, after, call):
    user = f'import * as lib from "./lib"\nfunction use(rest: [1]) {{\n  {call}\n}}\n'
    return check({"lib.tsx": before, "main.tsx": user}, {"lib.tsx": after})


@pytest.mark.parametrize(
    ("before", "after", "call", "reason"),
    [
        ("def f(a): 1", "def f(a, b): 1", "f(1)", "needs the argument b"),
        ("def f(a=1): 1", "def f(a): 1", "lib.f()", "needs the argument a"),
        ("def f(a): 1", "def f(a, *, b): 1", "f(1)", "needs the argument b"),
        ("def f(a, b): 1", "def f(a): 1", "f(1, 2)", "takes 1 positional argument fewer than it is given"),
        ("def f(a, b): 1", "def f(a, *, b): 1", "f(1, 2)", "takes 1 positional argument fewer than it is given"),
        ("def f(a): 1", "def f(b): 1", "f(a=1)", "takes no keyword argument a"),
        ("def f(a): 1", "def f(a, /): 1", "f(a=1)", "takes no keyword argument a"),
        ("def f(**k): 1", "def f(): 1", "f(a=1)", "takes no keyword argument a"),
        ("def f(a, b): 1", "def f(b, a): 1", "f(1, b=2)", "is given b twice"),
        ("def f(a): 1", "def f(a, b): 1", "f(x for x in rest)", "needs the argument b"),
        ("class C:\n def m(s): 1", "class C:\n def m(s, a): 1", "C().m()", "needs the argument a"),
        ("class C:\n def __init__(s): 1", "class C:\n def __init__(s, a): 1", "C()", "needs the argument a"),
        ("class C:\n @classmethod\n def m(c): 1", "class C:\n @classmethod\n def m(c, a): 1", "C.m()", "argument a"),
        ("class C:\n @staticmethod\n def m(a): 1", "class C:\n def m(s, a): 1", "C.m(1)", "needs the argument a"),
        ("class C:\n def m(s, a): 1", "class C:\n @staticmethod\n def m(): 1", "C().m(1)", "fewer than it is given"),
        ("class C: ...", "class C:\n def __init__(s, a): 1", "C()", "needs the argument a"),
    ],
)
def test_a_python_call_that_no_longer_fits(check, before, after, call, reason):
    answer = python(check, before, after, call)
    assert answer.verdict == "FAIL"
    assert list(answer.broken) == ["main.py::use"]
    assert answer.broken["main.py::use"].endswith(reason)


@pytest.mark.parametrize(
    ("before", "after", "call"),
    [
        ("def f(a): 1", "def f(a, b=2, *c, d=3, **e): 1", "f(1)"),
        ("def f(a): 1", "def f(b): 1", "f(1)"),
        ("def f(a, b): 1", "def f(*a, **k): 1", "f(1, b=2)"),
        ("def f(a, **k): 1", "def f(a, /, **k): 1", "f(1, b=2)"),
        ("def f(a): 1", "def f(a, b): 1", "f(1, *rest)"),
        ("def f(a): 1", "def f(a, b): 1", "f(1, **rest)"),
        ("def f(a): 1", "def f(a, b): 1", "functools.partial(f, 1)(2)"),
        ("def f(a): 1", "def f(a, b): 1", "list(map(f, rest, rest))"),
        ("def f(a): 1", "def f(a, b): 1", "with pytest.raises(TypeError):\n        f(1)"),
        ("def f(a): 1", "def f(a, b): 1", "with pytest.raises(Exception):\n        f(1)"),
        ("def f(a): 1", "def f(a, b): 1", "rest.assertRaises(TypeError, lambda: f(1))"),
        ("def f(a): 1", "def f(a, b): 1", "try:\n        f(1)\n    except TypeError:\n        f(1, 2)"),
        ("def f(a): 1", "def f(a, b): 1", "f = rest\n    f(1)"),
        ("def f(a): 1", "def f(a, b): 1", "(rest or f)(1)"),
        pytest.param("def f(a): 1", "def f(a, b): 1", "f()", id="it never fitted"),
        ("def f(a): 1", "from out import inject\n@inject\ndef f(a, b): 1", "f(1)"),
        ("def f(a): 1", "from out import inject\ndef f(a, b): 1\nf = inject(f)", "f(1)"),
        ("def f(a): 1", "def inject(g): return lambda a: g(a, 2)\ndef f(a, b): 1\nf = inject(f)", "f(1)"),
        ("def f(a): 1", "from functools import partial\ndef f(a, b): 1\nf = partial(f, b=2)", "f(1)"),
        ("def f(a): 1", "import os\nif os.name:\n def f(a): 1\nelse:\n def f(a, b): 1", "f(1)"),
        ("def f(a): 1", "try:\n from out import f\nexcept ImportError:\n def f(): 1", "f(1)"),
        ("def f(a): 1", "from typing import overload\n@overload\ndef f(): ...\ndef f(a=1): 1", "f(1)"),
        ("def f(s, a=1): 1\nclass C:\n m = f", "def f(s, a): 1\nclass C:\n m = f", "C().m(1)"),
        ("class C:\n def m(s, a): 1", "class C:\n @staticmethod\n def m(a): 1", "C().m(1)"),
        ("class C:\n @staticmethod\n def m(a): 1", "class C:\n @classmethod\n def m(c, a): 1", "C.m(1)"),
        ("class C:\n def m(s, a): 1", "class C:\n @property\n def m(s): return print", "C().m(1)"),
        ("class C:\n def m(s): 1", "class C:\n def __init__(s, m): s.m = m\n def m(s, a): 1", "C(rest).m()"),
        ("class C:\n def __init__(s): 1", "import out\n@out.inject\nclass C:\n def __init__(s, a): 1", "C()"),
        ("class C:\n def __init__(s): 1", "import out\nclass C(metaclass=out.M):\n def __init__(s, a): 1", "C()"),
        (
            "class C:\n def __init__(s): 1",
            "import out\nclass B(metaclass=out.M): ...\nclass C(B):\n def __init__(s, a): 1",
            "C()",
        ),
        (
            "class B:\n def __init__(s, a=1): 1\nclass C(B): ...",
            "from dataclasses import dataclass\nclass B:\n def __init__(s): 1\n@dataclass\nclass C(B):\n a: int",
            "C(1)",
        ),
        (
            "class B:\n def m(s): 1\nclass C(B):\n def m(s): 1\ndef make() -> B: return C()",
            "class B:\n def m(s, a): 1\nclass C(B):\n def m(s): 1\ndef make() -> B: return C()",
            "make().m()",
        ),
    ],
)
def test_a_python_call_that_may_still_fit(check, before, after, call):
    assert python(check, before, after, call).broken == {}


@pytest.mark.parametrize(
    ("before", "after", "call"),
    [
        ("export function f(a: 1) {}", "export function f(a: 1, b: 2) {}", "lib.f(1)"),
        ("export function f(a?: 1) {}", "export function f(a: 1) {}", "lib.f()"),
        ("export function f(a: 1) {}", "export function f() {}", "lib.f(1)"),
        ("export const f = (a: 1) => a", "export const f = () => 1", "lib.f(1)"),
        ("export class C { m() {} }", "export class C { m(a: 1) {} }", "new lib.C().m()"),
        ("export class C { constructor() {} }", "export class C { constructor(private a: 1) {} }", "new lib.C()"),
    ],
)
def test_a_typescript_call_that_no_longer_fits(check, before, after, call):
    assert list(typescript(check, before, after, call).broken) == ["main.tsx::use"]


HANDLER = "export type H = (a: 1, b: 2) => void\n"
STORE = "export interface S { get(a: 1): void }\n"


@pytest.mark.parametrize(
    ("before", "after", "call"),
    [
        ("export function f(a: 1) {}", "export function f(a: 1, b?: 2, c = 3, ...d: 4[]) {}", "lib.f(1)"),
        ("export function f(a: 1) {}", "export function f(this: unknown, a: 1) {}", "lib.f(1)"),
        ("export function f(a: 1) {}", "export function f(a: 1, b: 2 | void) {}", "lib.f(1)"),
        ("export function f(a: 1) {}", "export function f(a: 1, b: 1) {}", "lib.f(1, ...rest)"),
        ("export function f(a: 1) {}", "export function f(a: 1, b: 2) {}", "// @ts-expect-error\n  lib.f(1)"),
        ("export function f(a: 1) {}", "export function f(a: 1, b: 2) {}", "(lib.f as any)(1)"),
        ("export function f(a: 1) {}", "export function f(a: 1, b: 2) {}", "(lib as any).f(1)"),
        ("export function f(a: 1) {}", "export function f(a: 1, b: 2) {}", "lib.f.bind(null, 1)(2)"),
        ("export function f(a: 1) {}", "export function f(a: 1, b: 2) {}", "lib.f.apply(null, [1, 2])"),
        ("export function f(a: 1) {}", "export function f() {}", "rest.map(lib.f); Promise.resolve(1).then(lib.f)"),
        ("export function F(props: {}) {}", "export function F() {}", "return <lib.F />"),
        ("export function F() {}", "export function F(props: {}) {}", "return <lib.F />"),
        ("export class F { constructor(p: {}) {} }", "export class F { constructor(p: {}, c: {}) {} }", "<lib.F />"),
        (
            "export function f(a: 1): void\nexport function f(a: 1) {}",
            "export function f(a: 1): void\nexport function f(a: 1, b: 2): void\nexport function f() {}",
            "lib.f(1)",
        ),
        (
            "export declare function f(a: 1): void",
            "export declare function f(a: 1): void\nexport declare function f(a: 1, b: 2): void",
            "lib.f(1)",
        ),
        (HANDLER + "export const f: H = (a, b) => {}", HANDLER + "export const f: H = (a) => {}", "lib.f(1, 2)"),
        (HANDLER + "export const f = ((a, b) => {}) as H", HANDLER + "export const f = (() => {}) as H", "lib.f(1, 2)"),
        (
            HANDLER + "function g(a: 1, b: 2) {}\nexport const f: H = g",
            HANDLER + "function g(a: 1) {}\nexport const f: H = g",
            "lib.f(1, 2)",
        ),
        (
            HANDLER + "export function g(a: 1, b: 2) {}",
            HANDLER + "export function g(a: 1) {}",
            "const f: lib.H = lib.g; f(1, 2)",
        ),
        (STORE + "export const s: S = { get(a) {} }", STORE + "export const s: S = { get() {} }", "lib.s.get(1)"),
        (
            STORE + "export class C { get(a: 1) {} }",
            STORE + "export class C { get() {} }",
            "const s: lib.S = new lib.C(); s.get(1)",
        ),
        (
            HANDLER + "export class C { m: H = (a, b) => {} }",
            HANDLER + "export class C { m: H = (a) => {} }",
            "new lib.C().m(1, 2)",
        ),
        (
            "export class B { m(a: 1) {} }\nexport class C extends B { m(a: 1) {} }",
            "export class B { m(a: 1) {} }\nexport class C extends B { m() {} }",
            "const b: lib.B = new lib.C(); b.m(1)",
        ),
        (
            "export class C<T> { m() {} }",
            "export class C<T> { m(value: T) {} }",
            "new lib.C<void>().m()",
        ),
    ],
)
def test_a_typescript_call_that_may_still_fit(check, before, after, call):
    assert typescript(check, before, after, call).broken == {}
