"""An edit to a large file costs little for the parts that it leaves alone, and is judged as if all were read."""

import cProfile

import pytest

from aftershock import languages
from aftershock.diff import tokens
from aftershock.index.extraction import extract
from aftershock.index.fact_store import decode_facts

BODY = "a = f(a + 1, g(a));"
SHAPES = {
    "shop.py": ("class Shop:\n@", "    def m#(self, a):\n" + f"        {BODY}\n" * 9 + "        return a\n"),
    "shop.ts": ("export class Shop {\n@}\n", f"  m#(a: number) {{ {BODY * 9} return a; }}\n"),
    "shop.go": ("package shop\n@", f"func m#(a int) int {{ {BODY * 9} return a }}\n"),
    "Shop.java": ("class Shop {\n@}\n", f"  int m#(int a) {{ {BODY * 9} return a; }}\n"),
}


def version(path, text):
    return text.encode(), decode_facts(extract(languages.suffix_of(path), text.encode()))


@pytest.mark.parametrize("path", SHAPES)
def test_only_the_edited_function_is_tokenised_in_full(path):
    around, each = SHAPES[path]
    text = around.replace("@", "".join(each.replace("#", str(at)) for at in range(20)))
    old, new = version(path, text), version(path, text.replace("a + 1", "a + 200", 1))
    offsets = tokens.offsets_to_compare(old, new, ())
    before, after = (tokens.digests(path, *it, own) for it, own in zip((old, new), offsets, strict=True))
    assert [name[-2:] for name in after if before[name] != after[name]] == ["m0"]
    read, suffix = languages.load(languages.language_name(path)).tokens, languages.suffix_of(path)
    assert len([*read(suffix, new[0], offsets[1])]) < len([*read(suffix, new[0])]) / 4


@pytest.mark.parametrize(
    ("path", "text", "edit", "changed"),
    [
        ("a.ts", "const f = () => { g(1) }\n", ("const", "let"), {"f": "modified"}),
        ("a.ts", "function f() { g(1) }\n", ("function", "async function"), {"f": "modified"}),
        ("a.ts", "enum E { A, B }\nfunction f() { g(1) }\n", ("A, B", "B, A"), {"E.A": "modified", "E.B": "modified"}),
        ("a.py", "def f():\n    g(1)\n    g(2)\n", ("def", "@cache\ndef"), {"f": "modified"}),
        ("a.py", "def f():\r\n" + "    g(0)\r\n" * 20 + "    g([1])\r\n    g(0)\r\n", ("1", "2"), {"f": "modified"}),
        ("a.py", "\ufeffdef f():\n    g([1])\n    g(0)\n", ("1", "2"), {"f": "modified"}),
    ],
)
def test_an_edit_around_a_definition_or_with_shifted_offsets_is_seen(check, path, text, edit, changed):
    answer = check({path: text.encode()}, {path: edit})
    assert {f"{path}::{name}": change for name, change in changed.items()}.items() <= answer.changed.items()


def test_two_definitions_of_one_name_that_change_places_are_modified(check):
    first, second = (f"def f():\n    g([{at}])\n    g(0)\n" for at in (1, 2))
    assert check({"a.py": first + second}, {"a.py": second + first}).changed == {"a.py::f": "modified"}


def test_checking_the_types_of_a_long_method_takes_linear_work(check):
    def work(count):
        text = f"export class App {{ step(): void {{}}\n run() {{ {'this.step();' * count} }} }}"
        with cProfile.Profile() as profile:
            check({"app.ts": text}, {"app.ts": ("run() {", "run() { this.run();")})
        return sum(it.callcount for it in profile.getstats() if "narrowing" in getattr(it.code, "co_filename", ""))

    assert 0 < work(80) < 2.2 * work(40)
