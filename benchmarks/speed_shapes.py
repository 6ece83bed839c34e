"""Generated repositories of shapes that tempt a quadratic cost, each at a size and at twice that size.

A shape is its files. `MARK` stands where a number is changed to make an edit.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import corpus
from speed_timing import Run, check, timed

MARK = "MARK"
PER_FILE = 50
MOST_GROWTH = 3
"""Linear cost doubles, and quadratic cost quadruples."""
NOISE = 0.15
"""CPU seconds. A cost at n that is below this counts as this, so that noise is not taken for growth."""
MEMORY_NOISE = 15
"""The same, in MB."""


class Language(NamedTuple):
    """Templates. A body is a list of statements that are valid in both languages."""

    suffix: str
    imports: str
    passes_on: str
    function: str
    klass: str
    extends: str
    new: str
    this: str
    local: str
    test_path: str
    test: str

    def define(self, name: str, *body: str, parameter: str = "item") -> str:
        return self.function.format(name=name, parameter=parameter, body="\n    ".join(body))

    def take(self, name: str, module: str) -> str:
        return self.imports.format(name=name, module=module)

    def tested(self, name: str, module: str, argument: str = "0") -> tuple[str, str]:
        return self.test_path.format(name), self.take(name, module) + self.test.format(name=name, argument=argument)


CODE = {
    "python": Language(
        suffix=".py",
        imports="from {module} import {name}\n",
        passes_on="from {module} import *\n",
        function="def {name}({parameter}):\n    {body}\n\n",
        klass="class {name}{base}:\n    def handle(self):\n        return {result}\n\n",
        extends="(Base)",
        new="",
        this="self",
        local="",
        test_path="test_{}",
        test="def test_{name}():\n    {name}({argument})\n",
    ),
    "typescript": Language(
        suffix=".ts",
        imports="import {{ {name} }} from './{module}'\n",
        passes_on="export * from './{module}'\n",
        function="export function {name}({parameter}) {{\n    {body}\n}}\n",
        klass="export class {name}{base} {{\n    handle() {{ return {result} }}\n}}\n",
        extends=" extends Base",
        new="new ",
        this="this",
        local="const ",
        test_path="{}.test",
        test="test('{name}', () => {{ {name}({argument}) }})\n",
    ),
}

Parts = Iterator[tuple[str, str]]
"""Each is a module, or a path in a shape that has one language, and some text to add to it."""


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


def barrel(code: Language, count: int) -> Parts:
    """One module passes on the names of all, and each has a user of its own."""
    for n in range(count):
        yield f"m{n}", code.define(f"f{n}", f"return {n or MARK}")
        yield "barrel", code.passes_on.format(module=f"m{n}")
        yield f"u{n}", code.take(f"f{n}", "barrel") + code.define(f"user{n}", f"return f{n}(item)")
    yield code.tested("user0", "u0")


def star_chain(code: Language, depth: int) -> Parts:
    """Each module passes on the one before it, and uses its own name, the first and the one at half its position."""
    yield "m0", code.define("f0", f"return {MARK}")
    for n in range(1, depth):
        yield f"m{n}", code.passes_on.format(module=f"m{n - 1}")
        if code.suffix != ".py":
            yield f"m{n}", "".join(code.take(f"f{each}", f"m{n - 1}") for each in sorted({0, n // 2}))
        yield f"m{n}", code.define(f"f{n}", f"return f0(f{n // 2}(item))")
    yield code.tested("f1", f"m{depth - 1}")


def deep_inheritance(code: Language, depth: int) -> Parts:
    """Each class adds a method that calls its parent's and the root's, and each is made somewhere."""
    yield "m0", code.klass.format(name="C0", base="", result=MARK).replace("handle", "step0")
    for n in range(1, depth):
        module = f"m{n // PER_FILE}"
        if n % PER_FILE == 0:
            yield module, code.take(f"C{n - 1}", f"m{n // PER_FILE - 1}")
        base, result = code.extends.replace("Base", f"C{n - 1}"), f"{code.this}.step{n - 1}() + {code.this}.step0()"
        yield module, code.klass.format(name=f"C{n}", base=base, result=result).replace("handle", f"step{n}")
        yield module, code.define(f"make{n}", f"return {code.new}C{n}().step{n}()")
    yield code.tested(f"make{depth - 1}", f"m{(depth - 1) // PER_FILE}")


def broken_uses(code: Language, count: int) -> Parts:
    """The edit renames half of what they call, and adds a parameter to the rest."""
    for n in range(count):
        name, module = f"f{n}_0", f"users{n // PER_FILE}"
        yield "library", code.define(f"f{n}_{MARK}" if n % 2 else name, "return 0", parameter=f"item{MARK}")
        yield module, code.take(name, "library")
        yield module, code.define(f"user{n}", f"return {name}({'item0=' * (code.suffix == '.py')}item)")
    yield code.tested("user0", "users0")


def broken_callers(code: Language, count: int) -> Parts:
    """One file calls a function and a method many times, and the edit renames both."""
    yield "library", code.define(f"f_{MARK}", "return 0")
    yield "library", code.klass.format(name="Item", base="", result=0).replace("handle", f"handle_{MARK}")
    yield "users", code.take("Item", "library") + code.take("f_0", "library")
    for n in range(count):
        yield "users", code.define(f"user{n}", f"return f_0({code.new}Item().handle_0())")
    yield code.tested("user0", "users")


def one_fixture(count: int) -> Parts:
    yield "shop.py", f"def leaf():\n    return {MARK}\nclass Shop:\n    def open(self):\n        return leaf()\n"
    yield "conftest.py", "import pytest\nfrom shop import Shop\n\n@pytest.fixture\ndef shop():\n    return Shop()\n"
    for n in range(count):
        yield f"test_{n // PER_FILE}.py", f"def test_{n}(shop):\n    assert shop.open() != {n}\n"


def go_interface(count: int) -> Parts:
    """As many calls through the interface as types that implement it."""
    yield "go.mod", "module example.com/shop\n"
    yield "leaf.go", f"package shop\ntype Runner interface {{ Run() int }}\nfunc leaf() int {{ return {MARK} }}\n"
    for n in range(count):
        path = f"types{n // PER_FILE}.go"
        yield path, "" if n % PER_FILE else "package shop\n"
        yield path, f"type T{n} struct{{}}\nfunc (T{n}) Run() int {{ return leaf() }}\n"
        yield path, f"func use{n}(it Runner) int {{ return it.Run() }}\n"
    yield "shop_test.go", 'package shop\nimport "testing"\nfunc TestUse(t *testing.T) { use0(T0{}) }\n'


def java_interface(count: int) -> Parts:
    yield "Runner.java", "interface Runner { int run(); }\n"
    yield "Leaf.java", f"class Leaf {{ static int leaf() {{ return {MARK}; }} }}\n"
    for n in range(count):
        members = "public int run() { return Leaf.leaf(); } int use(Runner it) { return it.run(); }"
        yield f"Types{n // PER_FILE}.java", f"class T{n} implements Runner {{ {members} }}\n"
    test = "@org.junit.jupiter.api.Test void runs() { new T0().use(new T0()); }"
    yield "src/test/java/UseTest.java", f"class UseTest {{ {test} }}\n"


def java_inheritance(depth: int) -> Parts:
    """The same classes as `deep_inheritance`."""
    yield "Types0.java", f"class C0 {{ int step0() {{ return {MARK}; }} }}\n"
    for n in range(1, depth):
        step = f"int step{n}() {{ return step{n - 1}() + this.step0(); }}"
        make = f"static int make{n}() {{ return new C{n}().step{n}(); }}"
        yield f"Types{n // PER_FILE}.java", f"class C{n} extends C{n - 1} {{ {step} {make} }}\n"
    test = f"@org.junit.jupiter.api.Test void runs() {{ C{depth - 1}.make{depth - 1}(); }}"
    yield "src/test/java/MakeTest.java", f"class MakeTest {{ {test} }}\n"


def starry_glob(stars: int) -> Parts:
    """Each glob nearly fits a path."""
    yield ".aftershock.toml", f'[files]\nignore = ["{"*a" * stars}*b", "{"**/a/" * stars}b"]\n'
    yield from ((path, "") for path in ("a" * 5 * stars + ".py", "a/" * 5 * stars + "a.py"))
    yield from in_language(CODE["python"], long_file)(10)


def routes(count: int) -> Parts:
    """Each has a test that requests it."""
    yield "app.py", f"from flask import Flask\napp = Flask(__name__)\ndef leaf():\n    return {MARK}\n"
    for n in range(count):
        views, tests = f"views{n // PER_FILE}.py", f"test_{n // PER_FILE}.py"
        if n % PER_FILE == 0:
            yield from ((path, "from app import app, leaf\n") for path in (views, tests))
        yield views, f"@app.get('/api/things{n}/<id>/edit')\ndef view{n}(id):\n    return leaf()\n"
        yield tests, f"def test_{n}():\n    app.test_client().get('/api/things{n}/7/edit')\n"


def templates(count: int) -> Parts:
    """Each extends the one that is edited, links to a named URL, and has a view that renders it."""
    yield "templates/base.html", f"{{% block body %}}{{% endblock %}}{MARK}\n"
    yield "urls.py", "from django.urls import path\n"
    yield from (("urls.py", f"import views{n}\n") for n in range(0, count, PER_FILE))
    yield "urls.py", "urlpatterns = [\n"
    for n in range(count):
        views = f"views{n - n % PER_FILE}"
        body = f"{{% block body %}}{{% url 'page{n // 2}' %}}{{{{ item.title }}}}{{% endblock %}}"
        yield f"templates/page{n}/index.html", f"{{% extends 'base.html' %}}{body}\n"
        yield f"{views}.py", "" if n % PER_FILE else "from django.shortcuts import render\n"
        yield f"{views}.py", f"def view{n}(request):\n    return render(request, 'page{n}/index.html')\n"
        yield "urls.py", f"    path('page{n}/', {views}.view{n}, name='page{n}'),\n"
    yield "urls.py", "]\n"
    yield "test_page.py", "from views0 import view0\ndef test_page():\n    view0(None)\n"


def model_fields(count: int, per_model: int) -> Parts:
    """Each is named in a query. The edit renames one."""
    for n in range(count):
        queries, model = f"queries{n // PER_FILE}.py", f"M{n // per_model}"
        if n % per_model == 0:
            yield "models.py", "" if n else "from django.db import models\n"
            yield "models.py", f"class {model}(models.Model):\n"
            yield "models.py", "    owner = models.ForeignKey('M0', on_delete=models.CASCADE)\n"
        yield "models.py", f"    field{n % per_model}_{0 if n else MARK} = models.IntegerField()\n"
        yield queries, "" if n % PER_FILE else "import models\n"
        lookups = f"field{n % per_model}_0=1, owner__field1_0=2"
        yield queries, f"def query{n}():\n    return models.{model}.objects.filter({lookups})\n"
    yield "test_query.py", "from queries0 import query0\ndef test_query():\n    query0()\n"


def in_language(code: Language, shape: Callable[[Language, int], Parts]) -> Callable[[int], Parts]:
    return lambda size: ((module + code.suffix, text) for module, text in shape(code, size))


def in_each(shape: Callable[[Language, int], Parts]) -> dict[str, Callable[[int], Parts]]:
    return {name: in_language(code, shape) for name, code in CODE.items()}


def export(repo: Path, edited: set[str]) -> Run:
    return timed(repo, "graph", "export", "--format", "json")


class Shape(NamedTuple):
    languages: dict[str, Callable[[int], Parts]]
    size: int
    run: Callable[[Path, set[str]], Run] = check


SHAPES = {
    "long-file": Shape(in_each(long_file), 20_000),
    "long-function": Shape(in_each(long_function), 20_000),
    "call-chain": Shape(in_each(call_chain), 5_000),
    "same-method": Shape(in_each(same_method), 2_000),
    "same-method-base": Shape(in_each(partial(same_method, has_base=True)), 2_000),
    "same-method-export": Shape(in_each(same_method), 2_000, export),
    "many-files": Shape(in_each(many_files), 2_000),
    "barrel": Shape(in_each(barrel), 1_000),
    "star-chain": Shape(in_each(star_chain), 1_000),
    "inheritance": Shape(in_each(deep_inheritance) | {"java": java_inheritance}, 1_000),
    "interface": Shape({"go": go_interface, "java": java_interface}, 2_500),
    "broken-uses": Shape(in_each(broken_uses), 2_000),
    "broken-callers": Shape(in_each(broken_callers), 2_000),
    "starry-glob": Shape({"python": starry_glob}, 12),
    "routes": Shape({"python": routes}, 500),
    "templates": Shape({"python": templates}, 1_000),
    "many-models": Shape({"python": partial(model_fields, per_model=5)}, 2_000),
    "wide-model": Shape({"python": partial(model_fields, per_model=10**9)}, 2_000),
    "one-fixture": Shape({"python": one_fixture}, 12_000),
}
LANGUAGES = [*dict.fromkeys(language for shape in SHAPES.values() for language in shape.languages)]


def shapes(names: list[str], languages: list[str], factor: float) -> bool:
    print("CPU seconds and peak MB at n and 2n, and their growth once the cost of a tiny repository is taken from both")
    holds = True
    for name in names:
        shape = SHAPES[name]
        size = max(10, round(shape.size * factor))
        for language in (each for each in languages if each in shape.languages):
            line = f"{name:<19}{language:<11}n = {size:<6}"
            measured = (costs(shape.languages[language](n), shape.run) for n in (4, size, 2 * size))
            columns = zip(("cold", "warm", "MB"), (NOISE, NOISE, MEMORY_NOISE), *measured, strict=True)
            for label, noise, fixed, small, large in columns:
                growth = (large - fixed) / max(small - fixed, noise)
                holds &= growth <= MOST_GROWTH
                line += f"  {label} {small:6.2f} {large:6.2f} = {growth:.1f}x{' !' if growth > MOST_GROWTH else '  '}"
            print(line.rstrip())
    return holds


def costs(shape: Parts, run: Callable[[Path, set[str]], Run]) -> tuple[float, float, float]:
    """The seconds of a run with an empty cache, those of one after another edit in the same places, and the memory."""
    parts: dict[str, list[str]] = {}
    for path, text in shape:
        parts.setdefault(path, []).append(text)
    files = {path: "".join(texts) for path, texts in parts.items()}
    edited = {path for path, text in files.items() if MARK in text}
    with TemporaryDirectory() as work:
        repo, runs = Path(work), []
        for path, text in files.items():
            (repo / path).parent.mkdir(parents=True, exist_ok=True)
            (repo / path).write_text(text.replace(MARK, "0"))
        corpus.commit_all(repo)
        for number in ("1", "2"):
            for path in edited:
                (repo / path).write_text(files[path].replace(MARK, number))
            runs.append(run(repo, edited)._replace(output=b""))
    return runs[0].cpu, runs[1].cpu, max(each.memory for each in runs)
