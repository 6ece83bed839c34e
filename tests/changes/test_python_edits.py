"""A formatter changes no Python definition, and every real edit changes the one that it is in."""

import pytest

import aftershock


def edited(check, before, after):
    answer = check({"a.py": before.encode()}, {"a.py": after.encode()})
    assert answer.limitations == []
    return answer


LAYOUTS = [
    ("x = f('it\\'s', [1,2])  # note", 'x = f(\r\n    "it\'s",\r\n    [1, 2,],  # two\r\n)'),
    ("def f():\n    'Old.'\n    return 1", 'def f():\n\t"""New,\n\tand longer."""\n\treturn (1)'),
    ("class A(): pass", "class A:\n    'Doc.'\n    ..."),
    ("x = 1; y = 2", "x = 1\n\n\ny = \\\n  2"),
    ("x = 0XFF, 1E5, 1., .5, 1_000, 1J", "x = (0xff, 1e5, 1.0, 0.5, 1000, 1j)"),
    ("x = U'a' 'b', B'c', R'\\d', '\\xAB'", 'x = "ab", b"c", "\\\\d", "\\xab"'),
    ("x = f'{a+1} {b!r:>{c}} {d[\"k\"]}'", 'x = (f"{a + 1} " f"{b!r:>{c}} {d[\'k\']}")'),
    ("for (a, b) in c: del (a), (b)", "for a, b in (c):\n    del (a, b)"),
    ("with a as b, c: pass", "with (\n    a as b,\n    c,\n):\n    pass"),
    ("def f(a: 'B') -> B | None: assert a, 'why'", 'def f(\n a: "B",\n) -> (\n B\n | None\n):\n assert (a), ("why")'),
    ("async def f(): return await (g()), (yield)", "async def f():\n    return (await g(), (yield))"),
    ("try: a\nexcept (B): b", "try:\n    a\nexcept B:\n    b"),
    ("try: a\nexcept (B, C): b", "try:\n    a\nexcept B, C:\n    b"),
    ("x = f((a for a in b))", "x = f(a for a in b)"),
    ("f(a),\nb, c", "(f(a),)\n(b, c)"),
    (r'''x = r"\"", r"\\"''', r"""x = r'\"', '\\\\'"""),
    ("import typing as t\nA = t.Callable[[], int]", "import typing as t\nA = (\n t.Callable[[], int]\n)"),
    ("x = a if b else c", "x = (\n    a\n    if b\n    else c\n)"),
    ("x = a[1:2, b]", "x = a[\n    1 : 2,\n    b,\n]"),
    ("def f():\n from a import b, c", "def f():\n from a import (\n  b,\n  c,\n )"),
    ("match a:\n case B(c)|D(): 1", "match (a):\n case (\n  B(c)\n  | D()\n ):\n  1"),
    ("import os, sys\nx = os.a, sys.b", "import sys\nimport os\nx = os.a, sys.b"),
    ("import typing\nx: typing.Any", "import typing\nif typing.TYPE_CHECKING:\n import ssl\nx: typing.Any"),
    (
        "class B: ...\nclass A:\n k: type[B] = B\n def f(s): s.k()",
        "class B: ...\nclass A:\n k: type[B] = (\n  B\n )\n def f(s): s.k()",
    ),
    ("def g(): 1\nk = 'a.g'\ndef f(): k", "def g(): 1\nk = (\n 'a.g'\n)\ndef f(): k"),
]


@pytest.mark.parametrize(("before", "after"), LAYOUTS)
def test_layout_changes_nothing(check, before, after):
    answer = edited(check, before, after)
    assert (answer.changed, answer.radius) == ({}, {})


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("(a + b) * c", "a + b * c"),
        ("a and (b or c)", "(a and b) or c"),
        ("if a:\n        b\n        c", "if a:\n        b\n    c"),
        ("return (a,)", "return (a)"),
        ("a[1,]", "a[1]"),
        ("g((a, b))", "g(a, b)"),
        ("assert (a, b)", "assert a, b"),
        ("a, = b", "a = b"),
        ("return ()", "return"),
        ("return 'a b'", "return 'a  b'"),
        ("return 'a', 'b'", "return 'a' 'b'"),
        ("return '\\n'", "return r'\\n'"),
        (r"return r'\\'", r"return r'\\\\'"),
        ("return 'a'", "return b'a'"),
        ("return '{a}'", "return f'{a}'"),
        ("return f'{a=}'", "return f'{a = }'"),
        ("return f'{a:>3}'", "return f'{a:>4}'"),
        ("return f'{a:,}'", "return f'{a:}'"),
        ("return f'{a:%H %M}'", "return f'{a:%H:%M}'"),
        ("return f'{a: d}'", "return f'{a:d}'"),
        ("return '('", "return ')'"),
        ("return 1", "return 1.0"),
        ("return '# a'", "return '# b'"),
        ("import a", "import b"),
        ("from . import a", "from .. import a"),
        ("a: tuple[int, int]", "a: tuple[int]"),
        ("a: Annotated[int, M(lt=(1 + 2) * 3)]", "a: Annotated[int, M(lt=1 + 2 * 3)]"),
        ("match a:\n        case (b,): 1", "match a:\n        case (b): 1"),
        ("match a:\n        case b,: 1", "match a:\n        case b: 1"),
        ("a is not b", "a is (not b)"),
        ("for a in b,: 1", "for a in b: 1"),
        ("a = yield", "a = yield ()"),
        ("b,", "b"),
    ],
)
def test_a_real_edit_changes_its_function_alone(check, before, after):
    around = "def e(): 0\ndef f():\n    {}\ndef g(): 0\n"
    assert edited(check, around.format(before), around.format(after)).changed == {"a.py::f": "modified"}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("class A:\n def a(s): 1", "class A:\n @mark\n def b(s): 2\n def a(s): 1", {"A.b": "added"}),
        ("class A:\n pass", "class A:\n x = 1", {"A.x": "added"}),
        ("class A:\n def a(s): 1", "class A(B):\n def a(s): 1", {"A": "modified"}),
        ("class A:\n x: int\n y: int", "class A:\n y: int\n x: int", {"A": "modified"}),
        ("def f(): 1", "@mark\ndef f(): 1", {"f": "modified"}),
        ("def f():\n def g(): 1\n return g", "def f():\n def g(): 2\n return g", {"f.g": "modified"}),
        ("def f(): 1\ndef g(): 2", "def g(): 2\ndef f(): 1", {}),
        ("A = 1\nB = 2\nprint(A)", "A = 1\nB = 2\nprint(B)", {"<module>": "modified"}),
        ("", "A = 1", {"A": "added"}),
        ("A = 1", "import plugin\nA = 1", {"<module>": "modified"}),
    ],
)
def test_a_neighbour_or_a_parent_is_not_dragged_in(check, before, after, expected):
    assert edited(check, before, after).changed == {f"a.py::{name}": change for name, change in expected.items()}


@pytest.mark.parametrize(
    "text",
    [
        "if (n := 1): print(f'{n=}')\ndef g(a, /): ...",
        "@a[0].b\ndef g(): ...\nwith (a as b, c as d): ...",
        "match a:\n case {'k': [b, *c], **d} if b: ...\nmatch = case = type = print = exec = 1",
        "try: ...\nexcept* A: ...\ndef g(*a: *T): a[*b]",
        "type A[T: int, *U, **P] = list[T]\nclass B[T]: ...\nx = f'{a['k']!r:{f'{b}'}}'",
        "def g[T = int, *U = *tuple[int]](): ...\ntype A[T = str] = T",
        "x = t'{a}'\ntry: ...\nexcept A, B: ...",
        "def g():\n    return (a.\nb)",
        "größe = 1\n\x0c\nx = [*a, *b]; print(a, file=b)",
    ],
    ids=["3.8", "3.9", "3.10", "3.11", "3.12", "3.13", "3.14", "odd indent", "odd names"],
)
def test_each_version_of_the_syntax_is_read(repo, text):
    repo.commit({"a.py": f"{text}\ndef last(): ...\n".encode()})
    assert aftershock.graph_stats(repo=repo.path, cache=False).limitations[1:] == ()
    assert "a.py::last" in {each.id for each in aftershock.export_graph(repo=repo.path, cache=False).definitions}


@pytest.mark.parametrize(
    ("text", "line"),
    [("x = 1\ndef f(:\n    pass\n", 2), ("x = 1\n\n\n1oops\n", 4), ("def f():\nx = 1\n", 1), ("x = 1\n  y = 2\n", 2)],
)
def test_a_syntax_error_is_given_its_line(check, text, line):
    answer = check({"a.py": "", "b.py": "x = 1"}, {"a.py": text.encode()})
    assert [each.partition(":")[0].rpartition(" at ")[2] for each in answer.limitations] == [f"line {line}"]
