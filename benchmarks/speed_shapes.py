"""Generated repositories of shapes that tempt a quadratic cost, each at a size and at twice that size.

A shape is its files. `MARK` stands where a number is changed to make an edit.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import corpus
from speed_timing import check

MARK = "MARK"
PER_FILE = 50
MOST_GROWTH = 3
"""Linear cost doubles, and quadratic cost quadruples."""
NOISE = 0.15
"""CPU seconds. A cost at n that is below this counts as this, so that noise is not taken for growth."""


class Language(NamedTuple):
    """Templates. A body is a list of statements that are valid in both languages."""

    suffix: str
    imports: str
    function: str
    klass: str
    extends: str
    new: str
    local: str
    test_path: str
    test: str

    def define(self, name: str, *body: str, parameter: str = "item") -> str:
        return self.function.format(name=name, parameter=parameter, body="\n    ".join(body))

    def take(self, name: str, module: str) -> str:
        return self.imports.format(name=name, module=module)

    def tested(self, name: str, module: str, argument: str = "0") -> tuple[str, str]:
        return self.test_path.format(name), self.take(name, module) + self.test.format(name=name, argument=argument)


LANGUAGES = {
    "python": Language(
        suffix=".py",
        imports="from {module} import {name}\n",
        function="def {name}({parameter}):\n    {body}\n\n",
        klass="class {name}{base}:\n    def handle(self):\n        return {result}\n\n",
        extends="(Base)",
        new="",
        local="",
        test_path="test_{}",
        test="def test_{name}():\n    {name}({argument})\n",
    ),
    "typescript": Language(
        suffix=".ts",
        imports="import {{ {name} }} from './{module}'\n",
        function="export function {name}({parameter}) {{\n    {body}\n}}\n",
        klass="export class {name}{base} {{\n    handle() {{ return {result} }}\n}}\n",
        extends=" extends Base",
        new="new ",
        local="const ",
        test_path="{}.test",
        test="test('{name}', () => {{ {name}({argument}) }})\n",
    ),
}

Parts = Iterator[tuple[str, str]]
"""Each is a module and some text to add to it."""


def long_file(code: Language, lines: int) -> Parts:
    """Functions of five lines, each of which calls the one at half its position."""
    yield "long", code.define("f0", f"return {MARK}")
    for n in range(1, lines // 5):
        yield "long", code.define(f"f{n}", f"{code.local}part = f{n // 2}(item)", "print(part)", "return part")
    yield code.tested("f1", "long")


def long_function(code: Language, lines: int) -> Parts:
    steps = (f"{code.local}v{n + 1} = step(v{n})" for n in range(lines))
    yield "long", code.define("step", "return v0", parameter="v0") + code.define("main", "return long(step)")
    yield "long", code.define("long", f"print({MARK})", *steps, f"return v{lines}", parameter="v0")
    yield code.tested("main", "long")


def call_chain(code: Language, depth: int) -> Parts:
    """An instance is passed all the way down, and returned all the way up."""
    yield "m0", code.klass.format(name="Item", base="", result=0)
    yield "m0", code.define("f0", f"print(item.handle(), {MARK})", "return item")
    for n in range(1, depth):
        if n % PER_FILE == 0:
            yield f"m{n // PER_FILE}", code.take(f"f{n - 1}", f"m{n // PER_FILE - 1}")
        yield f"m{n // PER_FILE}", code.define(f"f{n}", f"return f{n - 1}(item)")
    yield "top", code.take("Item", "m0") + code.take(f"f{depth - 1}", f"m{(depth - 1) // PER_FILE}")
    yield "top", code.define("main", f"return f{depth - 1}({code.new}Item()).handle()")
    yield code.tested("main", "top")


def same_method(code: Language, count: int, has_base: bool = False) -> Parts:
    """As many callers as classes. Without a base, a caller's receiver is unknown; with one, it is of the base."""
    if has_base:
        yield "base", code.klass.format(name="Base", base="", result=0)
    for n in range(count):
        classes, callers = f"classes{n // PER_FILE}", f"callers{n // PER_FILE}"
        if has_base and n % PER_FILE == 0:
            yield from ((module, code.take("Base", "base")) for module in (classes, callers))
        yield classes, code.klass.format(name=f"C{n}", base=code.extends * has_base, result=n or MARK)
        yield callers, code.define(f"call{n}", "return item.handle()", parameter="item: Base" if has_base else "item")
        if n % PER_FILE == 0:
            yield code.tested(f"call{n}", callers, "outside()")


def many_files(code: Language, count: int) -> Parts:
    """Every one of them is edited."""
    for n in range(count):
        yield f"m{n}", code.take(f"f{n // 2}", f"m{n // 2}") if n else ""
        yield f"m{n}", code.define(f"f{n}", f"print({MARK})", f"return f{n // 2}(item)")
        yield f"m{n}", code.define(f"user{n}", f"return f{n}(item)")
        if n % 10 == 0:
            yield code.tested(f"user{n}", f"m{n}")


SHAPES: dict[str, tuple[Callable[[Language, int], Parts], int]] = {
    "long-file": (long_file, 20_000),
    "long-function": (long_function, 20_000),
    "call-chain": (call_chain, 5_000),
    "same-method": (same_method, 2_000),
    "same-method-base": (lambda code, count: same_method(code, count, has_base=True), 2_000),
    "many-files": (many_files, 2_000),
}


def shapes(names: list[str], languages: list[str], factor: float) -> bool:
    print("CPU seconds at n and 2n, and their growth once the cost of a tiny repository is taken from both")
    holds = True
    for language in languages:
        code = LANGUAGES[language]
        start_up = [min(each) for each in zip(*(costs(code, long_file, 10) for _ in range(3)), strict=True)]
        for name in names:
            shape, size = SHAPES[name]
            size = max(10, round(size * factor))
            line = f"{name:<17}{language:<11}n = {size:<6}"
            measured = start_up, costs(code, shape, size), costs(code, shape, 2 * size)
            for label, fixed, small, large in zip(("cold", "warm"), *measured, strict=True):
                growth = (large - fixed) / max(small - fixed, NOISE)
                holds &= growth <= MOST_GROWTH
                line += f"  {label} {small:5.2f} {large:6.2f} = {growth:.1f}x{' !' if growth > MOST_GROWTH else '  '}"
            print(line.rstrip())
    return holds


def costs(code: Language, shape: Callable[[Language, int], Parts], size: int) -> tuple[float, float]:
    """Of a check with an empty cache, and of one after another edit in the same places."""
    parts: dict[str, list[str]] = {}
    for module, text in shape(code, size):
        parts.setdefault(module + code.suffix, []).append(text)
    files = {path: "".join(texts) for path, texts in parts.items()}
    edited = {path for path, text in files.items() if MARK in text}
    with TemporaryDirectory() as work:
        repo, seconds = Path(work), []
        for path, text in files.items():
            (repo / path).write_text(text.replace(MARK, "0"))
        corpus.commit_all(repo)
        for number in ("1", "2"):
            for path in edited:
                (repo / path).write_text(files[path].replace(MARK, number))
            seconds.append(check(repo, edited).cpu)
    return seconds[0], seconds[1]
