"""Source that a grammar accepts and its language refuses is not analysed. The real compilers judge the examples."""

import subprocess
import sys

import pytest

from aftershock import languages

from programs import program

REFUSED = {
    ".py": [
        "print 'a'",
        "exec code",
        "x = `a`",
        "a <> b",
        "raise A, 'b'",
        "x = 0777",
        "x = 1L",
        "x = ur'a'",
        "def f((a, b)): 1",
        "  x = 1",
        "x = 1\n  y = 2",
        "def f():\nx = 1",
        "if a:\n    b\n  c",
        "if a:\n\tb\n        c",
        "if a:\n        if b:\n\t\tc",
        "if a:\n    b\n else:\n    c",
        "x = 1 +\n2",
        "def f(a=1, b): 1",
        "def f(a, a): 1",
        "def f(**a, b): 1",
        "def f(*): 1",
        "f(a=1, b)",
        "f(a=1, a=2)",
        "return 1",
        "class A:\n yield 1",
        "def f():\n await a",
        "def f():\n async with a: 1",
        "nonlocal a",
        "for a in b:\n def f():\n  break",
        "while a: 1\nelse: continue",
        "try:\n a\nx = 1",
        "try: a\nexcept: b\nexcept C: d",
        "x = 1\nfrom __future__ import annotations",
        "def f():\n from a import *",
        "from a import b,",
        "x = 'C:\\Users'",
        "f('\nb')",
        "x = b'é'",
        "x = b'a' 'b'",
        "f(async=1)",
        "del f()",
        "a, b += 1",
        "x = a as b",
        "a := 1",
        "x = [a for a in b, c]",
        "#" * 9000 + "\0",
    ],
    ".js": [
        "let a; let a",
        "const a = 1; function a() {}",
        "function f(a) { let a }",
        "import a from 'a'; import { a } from 'b'",
        "export default 1; export default 2",
        "const a",
        "if (a) const b = 1",
        "const f = (a, a) => 1",
        "function f(...a, b) {}",
        "export {}; return",
        "function f() { await a }",
        "function f() { yield a }",
        "function f() { break }",
        "for (;;) { continue nowhere }",
        "function f() { import a from 'a' }",
        "x = { class }",
        "try {}",
        "class A { constructor() {} constructor() {} }",
        "switch (a) { default: default: }",
        "a ?? b || c",
        "-a ** b",
        "a?.b = 1",
        "f(a,, b)",
        "x = 'a\n'",
    ],
    ".tsx": ["class A {}; class A {}", "function f(a: A, a: B) {}", "x = <a></b>", "x = <a b={} />"],
    ".go": [
        "func f() {}",
        "package a\nx := 1",
        "package a\nvar a int\nimport `b`",
        "package a\nfunc f() {}\nfunc f() {}",
        "package a\nfunc f(a, a int) {}",
        "package a\nfunc f(a int, string) {}",
        "package a\nfunc f(a ...int, b int) {}",
        "package a\nfunc f() {\n\tif true\n\t{\n\t}\n}",
        "package a\nvar a = []int{\n\t1\n}",
        "package a\nfunc f() { break }",
        "package a\nfunc f() { 1 + 2 }",
        "package a\nfunc f() { defer f }",
        'package a\nvar a = "\\d"',
    ],
    ".java": [
        "f();",
        "class A {}\nimport java.io.File;",
        "class A {} class A {}",
        "class A { int a; int a; }",
        "class A { void f() {} void f() {} }",
        "class A { f() {} }",
        "class A { void f(int a, int a) {} }",
        "class A { void f(int... a, int b) {} }",
        "class A { void f() { int a; int a; } }",
        "class A { public private int a; }",
        "class A { void f() { break; } }",
        "class A { void f() { 1 + 2; } }",
        "class A { void f() { if (true) int a = 1; } }",
        "class A { int goto; }",
        'class A { String a = "\\d"; }',
        "class A { char a = 'bc'; }",
    ],
}
ACCEPTED = {
    ".py": [
        "print >>f, a; print (a), b; print -1",
        "match a:\n case [b, *_] as c if d: pass",
        "if a:\n\tb\n\f\n# c\nelse: c;",
        "x = 1; \\\n  y = 2",
        "a, b = c, d.e()\n[f] = g",
        "def f(a, /, b=1, *c, d, e=2, **g): return (await h for h in i)",
        "f(a=1, *b, **c)",
        "class A:\n def f(s):\n  nonlocal __class__",
        "'Doc.'\n# c\nfrom __future__ import annotations",
        "(a, b) \\\n = c = 00, 09.5, 1_0j, r'\\U', b'\\u', 'a\\\nb'",
        "for a in b:\n for c in d: 1\n else: break",
        "with (a as b, c as d[0]): (e): int = 1",
    ],
    ".js": [
        "function f(a, a) { var a; function a() {} }; var f; return",
        "let a; { let a }; for (const b of c) { const b = 1 }",
        "function f() { await (a); yield [0] }",
        "a: for (;;) { switch (b) { case 1: continue a; default: break } }",
        "x = { class: a.default, if() {} }; y = (a ?? b) || c; z = [, , a]",
        "x = new\nA",
    ],
    ".tsx": [
        "import { A } from 'a'; const A = 1; interface B {}; class B {}",
        "export default function f(a: 1): 1\nexport default function f(a) {}",
        "export const a: number; declare module 'b' { import c from 'c'; export default c }",
        "x = <switch for='a\nb'><var /></switch>",
    ],
    ".go": [
        "package a\nfunc init() {}\nfunc init() {}\nvar _, _ = 1, 2",
        "package a\nfunc f(c chan int, _, _ int) {\n\t<-c\n\tswitch {\n\tcase true:\n\t\tbreak\n\t}\n\t{\n\t}\n}",
        "package a\ntype T struct {\n\ta int\n}\nfunc (T) f() {}\nfunc f() {}",
    ],
    ".java": [
        "class A { A() {} void f(int a) {} void f(long a) {} int f; }",
        "class A { int f(int a) { b: { break b; } return switch (a) { default -> a + 1; }; } }",
        "class A { char a = '\\177', b = '\\u0041', c = 'é'; }",
    ],
}


def each(table):
    return [pytest.param(suffix, text, id=f"{suffix} {text[:40]!r}") for suffix in table for text in table[suffix]]


def refusal(suffix, text):
    language, source = languages.language_name(suffix), f"{text}\n".encode()
    assert b"\0" in source or languages.load(language).extract(suffix, source).problem == ""
    return languages.load(language).refusal(suffix, source)


@pytest.mark.parametrize(("suffix", "text"), each(REFUSED))
def test_what_the_language_refuses_is_refused(suffix, text):
    assert refusal(suffix, text)


@pytest.mark.parametrize(("suffix", "text"), each(ACCEPTED))
def test_what_only_looks_so_is_accepted(suffix, text):
    assert refusal(suffix, text) is None


COMPILERS = {
    ".py": [sys.executable, "-m", "py_compile"],
    ".js": ["node", "--check"],
    ".go": ["go", "tool", "compile", "-p", "a"],
    ".java": ["javac", "-encoding", "UTF-8"],
}


@pytest.mark.parametrize("suffix", COMPILERS)
def test_the_compiler_agrees(suffix, tmp_path):
    name, *options = COMPILERS[suffix]
    command = [program(name, "scripts/setup-toolchains"), *options]
    for text in REFUSED[suffix] + ACCEPTED[suffix]:
        name = "A.mjs" if suffix == ".js" and ("import" in text or "export" in text) else f"A{suffix}"
        (tmp_path / name).write_bytes(f"{text}\n".encode())
        done = subprocess.run([*command, name], cwd=tmp_path, capture_output=True)
        assert (text, done.returncode == 0) == (text, text in ACCEPTED[suffix])


@pytest.mark.parametrize(
    ("path", "text", "edit", "problem"),
    [
        ("a.py", "def f(a):\n    print(a)\n", ("print(a)", "print a"), "line 2: Python 2's `print` statement"),
        ("a.ts", "const a = 1\nconst b = 2\n", ("b", "a"), "line 2: `a` is declared twice"),
        ("a.go", "package a\n\nfunc F(a, b int) {}\n", ("b", "a"), "line 3: a repeated parameter"),
        ("A.java", "class A {\n void f() { return; } }", ("return", "break"), "line 2: `break` outside a loop"),
    ],
)
def test_a_changed_file_that_is_refused_warns(check, path, text, edit, problem):
    answer = check({path: text}, {path: edit})
    assert (answer.verdict, answer.changed) == ("WARN", {})
    assert answer.limitations == [f"{path} has a syntax error at {problem}"]


def test_so_does_a_new_one(check):
    answer = check({"a.py": "x = 1"}, {"b.py": "return 1"})
    assert answer.verdict == "WARN"
    assert answer.limitations == ["b.py has a syntax error at line 1: `return` outside a function"]


def test_an_edit_to_only_the_indentation_is_not_passed_over(check):
    answer = check({"a.py": "def f():\n        a()\n        b()\n"}, {"a.py": ("        b", "\tb")})
    assert answer.limitations == ["a.py has a syntax error at line 3: inconsistent indentation"]


def test_what_the_grammar_rejects_is_not_said_to_be_wrong(check):
    answer = check({"a.js": "f()"}, {"a.js": "f()\nx = a |> f(%)"})
    assert (answer.verdict, answer.limitations) == ("WARN", ["a.js could not be parsed at line 2"])
