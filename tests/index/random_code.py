"""Random Python and TypeScript in which values really flow between files.

Names come from small pools, so that they meet: overrides, shadowed imports, cycles and dangling uses all happen.
In a template, `$f` is a function, `$C` a class, `$v` a variable, `$m` a method, `$d` a field, `$k` a key,
`$M` a module, `$x` a fixture, `$e` any expression, and `$o` one that is likely to hold an instance.

A probe is a file that is never edited and depends on little. A larger file is linked again for so many reasons that
one which the linker overlooks would not show.
"""

import posixpath
import re
from dataclasses import dataclass, field
from textwrap import indent

POOLS = {
    "f": [f"fn{number}" for number in range(16)],
    "C": [f"Kind{number}" for number in range(12)],
    "v": [f"shared{number}" for number in range(8)],
    "m": ["run", "load", "save", "send"],
    "d": ["peer", "hook"],
    "k": ["red", "green", "blue"],
    "x": ["db", "client", "user"],
}
IMPORTABLE = re.compile(r"\b(?:fn|Kind|shared)\d+\b")
MODULE_ALIAS = re.compile(r"\bns_(\w+)\b")


@dataclass
class Item:
    """One statement at the top of a file, or a method."""

    kind: str
    name: str = ""
    text: str = ""
    """A variable's value, a function's parameters, or the whole of any other statement."""
    annotation: str = ""
    decorator: str = ""
    bases: list[str] = field(default_factory=list)
    body: list[str] = field(default_factory=list)
    methods: list["Item"] = field(default_factory=list)


@dataclass
class Source:
    items: list[Item] = field(default_factory=list)
    imports: dict[str, str] = field(default_factory=dict)
    """The path that each name is taken from, if it is used and not defined here."""
    reexports: list[tuple[str, str, str]] = field(default_factory=list)
    """A path, a name in it or `*`, and the name here."""
    style: int = 0
    is_broken: bool = False


class Python:
    suffix = ".py"
    folders = ("shop", "shop/core", "shop/web", "src/lib")
    barrel = "__init__"
    tests = ("tests/test_a.py", "tests/test_b.py", "tests/unit/test_c.py", "tests/unit/check_d.py")
    helpers = ("tests/conftest.py", "tests/unit/conftest.py", "conftest.py")
    most_bases = 2
    expressions = (
        *("a", "a", "b", "$f", "$C", "$v", "$C()", "$C($e)", "$f($e)", "$f($e, b=$e)", "$o.$m($e)", "$o.$d", "a($e)"),
        *("a.$m()", "$v.$m($e)", "$v['$k']", "[$e, $e]", "{'$k': $e}", "(lambda: $e)", "($e or $e)", "$C.$m", "$M.$f"),
        *("$M.$C()", "functools.partial($f, $e)", "getattr($e, '$m')", "type($e)()", "$f(*[$e])", "$v($e)"),
    )
    objects = ("a", "a", "a.$d", "$C()", "$C(a)", "$f(a)", "$f($C())", "$v", "$v[0]", "a.$m()")
    own = ("self", "self.$d", "self.$m($e)", "super().$m($e)", "self.$d.$m()", "self.$d($e)")
    statements = (
        *("$e", "$f($o)", "$f($f)", "$o.$m($o)", "$o.$m()", "a = $e", "$o.$d = $o", "$v['$k'] = $e", "$v.append($e)"),
        *("for a in $e:\n    a.$m()", "with $e as a:\n    a.$m()", "$C.$m = $f", "a, b = $e, $e", "$M.$v = $e"),
    )
    own_statements = ("self.$d = a", "self.$d = $e", "self.$m($e)")
    registrations = (
        *("$f($C())", "$v['$k'] = $f", "$v.append($C)", "$v.$d = $e", "$v.connect($f)", "$v.send($e)"),
        *("__all__ = ['$f', '$C', '$v']", "if $v:\n    $f = $f"),
    )
    values = ("{}", "[]", "$C()", "$C($e)", "$f", "$C", "$f($e)", "{'$k': $f, '$k': $C}", "[$C(), $f]")
    parameters = (
        "a=None",
        "a=None",
        "a, b=None",
        "a=None, b=None",
        "a: $C, b=None",
        "a: 'list[$C]', b=$f",
        "b, a",
        "*a, **b",
        "a",
    )
    annotations = ("", "", "$C", "list[$C]", "type[$C]", "$C | None", "dict[str, $C]", "int")
    decorators = ("", "", "", "@$f", "@$f($e)", "@functools.cache", "@$v.route('/$k')")
    method_decorators = ("", "", "", "", "@property", "@classmethod", "@staticmethod", "@$f", "@abc.abstractmethod")
    special_methods = ("__init__", "__init__", "__call__", "__enter__", "__iter__", "__getattr__", "test_it")
    outside_bases = ("abc.ABC", "dict", "typing.Protocol", "unittest.TestCase", "$M.$C")
    test_items = (
        "def test_$k($x):\n    a = $x\n    $e.$m($e)\n    $f(a)",
        "def test_$m(client):\n    client.get('/$k')\n    assert $e",
        "@pytest.mark.skip\ndef test_$k():\n    $f($e)",
        "def check_$k():\n    $C().$m($f)",
        "class Test$k($C):\n    def test_$m(self, $x):\n        self.$m($x)",
        "class Test$m(unittest.TestCase, $C):\n    def setUp(self):\n        self.$d = $e\n"
        "    def test_$k(self):\n        self.$d.$m()",
    )
    helper_items = (
        "@pytest.fixture\ndef $x():\n    return $e",
        "@pytest.fixture\ndef $x($x):\n    yield $C($e)",
        "@pytest.fixture(autouse=True)\ndef $x():\n    $f($e)",
    )
    probes = (
        *[("shop/probe#.py", "def probe(a: $C):\n    a.run(), a.load(), a.save(), a.send()")] * 3,
        ("shop/probe#.py", "def probe():\n    a = $C()\n    a.run(), a.load(), a.save(), a.send()"),
        ("shop/probe#.py", "def probe():\n    $f(b=$C()).$m(), $f(1, 2), $f()"),
        ("shop/probe#.py", "def probe():\n    " + ", ".join(f"$M.{name}" for name in POOLS["f"][:9])),
        ("tests/test_probe#.py", "class TestProbe($C):\n    def test_own(self, db, client, user):\n        db.run()"),
    )
    configuration = (
        ("pytest.ini", "[pytest]\npython_files = check_*.py test_*.py\n"),
        ("pytest.ini", "[pytest]\npython_functions = check_*\npython_classes = Kind*\n"),
        ("pytest.ini", "[pytest]\ntestpaths = tests/unit\n"),
        ("pyproject.toml", '[tool.pytest.ini_options]\npythonpath = ["shop"]\n'),
        ("pyproject.toml", '[tool.pytest.ini_options]\npython_functions = ["test_r*", "check"]\n'),
        (".aftershock.toml", '[files]\nignore = ["shop/web/**"]\n'),
    )

    def render(self, path, source):
        code = "\n".join(self._item(item) for item in source.items)
        lines = ["import abc, functools, typing, unittest", *["import pytest"] * ("pytest." in code)]
        for name, origin in imports_of(source, code):
            if MODULE_ALIAS.match(name):
                lines.append(f"import {self._specifier(path, origin, 0)} as {name}")
            else:
                lines.append(f"from {self._specifier(path, origin, source.style)} import {name}")
        for origin, name, alias in source.reexports:
            renamed = f" as {alias}" * (name != alias)
            lines.append(f"from {self._specifier(path, origin, source.style)} import {name}{renamed}")
        return "\n".join([*lines, *["def broken(:"] * source.is_broken, code, ""])

    def _specifier(self, path, origin, style):
        parts = origin.removesuffix(".py").removesuffix("/__init__").split("/")
        if style == 1 and posixpath.dirname(path) == "/".join(parts[:-1]):
            return f".{parts[-1]}"
        # The last style resolves only with `pythonpath`.
        return ".".join(parts[1:] if parts[0] == "src" or (style == 2 and len(parts) > 2) else parts)

    def _item(self, item):
        decorator = f"{item.decorator}\n" if item.decorator else ""
        if item.kind == "class":
            body = "\n".join(self._item(method) for method in item.methods) or "pass"
            return f"{decorator}class {item.name}({', '.join(item.bases)}):\n{indent(body, '    ')}"
        if item.kind in ("function", "method"):
            parameters = "self, " * (item.kind == "method") + item.text
            result = f" -> {item.annotation}" if item.annotation else ""
            return f"{decorator}def {item.name}({parameters}){result}:\n" + indent("\n".join(item.body), "    ")
        if item.kind == "variable":
            return f"{item.name}{f': {item.annotation}' if item.annotation else ''} = {item.text}"
        return item.text


class TypeScript:
    suffix = ".ts"
    folders = ("web/src", "web/src/core", "web/src/ui", "web/lib")
    barrel = "index"
    tests = ("web/test/a.test.ts", "web/test/b.test.ts", "web/src/c.spec.ts", "web/src/d.check.ts")
    helpers = ("web/test/setup.ts",)
    most_bases = 1
    expressions = (
        *("a", "a", "b", "$f", "$C", "$v", "new $C()", "new $C($e)", "$f($e)", "$f($e, $e)", "$o.$m($e)", "$o.$d"),
        *("a($e)", "a.$m()", "$v.$m($e)", "$v['$k']", "$v[a]", "[$e, $e]", "({ $k: $e, $m() { return $e } })"),
        *("(() => $e)", "($e ?? $e)", "$M.$f", "new $M.$C()", "$f.bind(null, $e)", "({ ...$v })", "($e as $C)"),
    )
    objects = ("a", "a", "a.$d", "new $C()", "new $C(a)", "$f(a)", "$f(new $C())", "$v", "$v[0]", "a.$m()")
    own = ("this", "this.$d", "this.$m($e)", "super.$m($e)", "this.$d.$m()", "this.$d($e)")
    statements = (
        *(
            "$e;",
            "$f($o);",
            "$f($f);",
            "$o.$m($o);",
            "$o.$m();",
            "a = $e;",
            "$o.$d = $o;",
            "$v['$k'] = $e;",
            "$v.push($e);",
        ),
        *("for (const each of $e) each.$m();", "$v.forEach((each) => each($e));", "$C.prototype.$m = $f;"),
    )
    own_statements = ("this.$d = a;", "this.$d = $e;", "this.$m($e);")
    registrations = (
        *("$f(new $C());", "$v['$k'] = $f;", "$v.push($C);", "$v.$d = $e;", "$v.on('$k', $f);", "$v.get('/$k', $f);"),
        *("export default $f;", "export interface $C { $m(a: $C): $C }", "export type $C = $C | $C;"),
    )
    values = ("{}", "[]", "new $C()", "new $C($e)", "$f", "$C", "$f($e)", "{ $k: $f, $m: $f }", "(a) => $e")
    parameters = ("a, b?", "a?, b?", "a: $C, b?", "a: $C[], b = $f", "b, a", "...a", "{ $k: a }", "a")
    annotations = ("", "", "$C", "$C[]", "typeof $C", "$C | null", "Promise<$C>", "() => $C", "number")
    decorators = ("",)
    method_decorators = ("", "", "", "", "static ", "async ", "@$f ")
    special_methods = ("constructor",)
    outside_bases = ("Error", "$f($C)", "$M.$C", "Object implements $C")
    test_items = (
        "test('$k', () => { const a = $e; a.$m($e); $f(a); });",
        "it.skip('$m', () => { $f($e); });",
        "test('$m', () => { request($v).get('/$k'); $v.emit('$k'); });",
        "describe('$k', () => { let a; beforeEach(() => { a = new $C($e); }); it('$m', () => { a.$m($f); }); });",
    )
    helper_items = ("beforeEach(() => { $f($e); });", "$v.$d = $e;")
    probes = (
        *[("web/src/probe#.ts", "export function probe(a: $C) { a.run(); a.load(); a.save(); a.send(); }")] * 3,
        ("web/src/probe#.ts", "export function probe() { const a = new $C(); a.run(); a.load(); a.save(); }"),
        ("web/src/probe#.ts", "export function probe() { $f(0, new $C()).$m(); $f(); }"),
        ("web/src/probe#.ts", "export const probe = () => [" + ", ".join(f"$M.{f}" for f in POOLS["f"][:9]) + "];"),
    )
    configuration = (
        ("web/tsconfig.json", '{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}'),
        ("web/tsconfig.json", '{"compilerOptions": {"paths": {"@/*": ["./lib/*", "./src/core/*", "./src/*"]}}}'),
        ("web/tsconfig.json", '{"extends": "./base.json"}'),
        ("web/base.json", '{"compilerOptions": {"baseUrl": ".", "paths": {"@/*": ["src/*"]}}}'),
        ("web/base.json", '{"compilerOptions": {"baseUrl": "src", "paths": {"@/*": ["ui/*"]}}}'),
        ("web/package.json", '{"name": "web", "jest": {"testMatch": ["**/*.check.ts", "**/*.test.ts"]}}'),
        ("web/package.json", '{"name": "web", "jest": {"setupFilesAfterEnv": ["<rootDir>/test/setup.ts"]}}'),
    )

    def render(self, path, source):
        code = "\n".join(self._item(item) for item in source.items)
        lines = []
        for name, origin in imports_of(source, code):
            taken = f"* as {name}" if MODULE_ALIAS.match(name) else f"{{ {name} }}"
            lines.append(f"import {taken} from '{self._specifier(path, origin, source.style)}';")
        for origin, name, alias in source.reexports:
            passed = "*" if name == "*" else f"{{ {name} as {alias} }}"
            lines.append(f"export {passed} from '{self._specifier(path, origin, source.style)}';")
        return "\n".join([*lines, *["function broken( {{ ]"] * source.is_broken, code, ""])

    def _specifier(self, path, origin, style):
        module = origin.removesuffix(".ts")
        if style == 2 and module.startswith("web/src/"):
            return f"@/{module.removeprefix('web/src/')}"
        relative = "./" + posixpath.relpath(module, posixpath.dirname(path))
        return f"{relative}.js" if style == 1 else relative.removesuffix("/index")

    def _item(self, item):
        annotation = f": {item.annotation}" if item.annotation else ""
        if item.kind == "class":
            body = "\n".join(self._item(method) for method in item.methods)
            return f"export class {item.name}{''.join(f' extends {base}' for base in item.bases)} {{\n{body}\n}}"
        if item.kind in ("function", "method"):
            start = "export function " if item.kind == "function" else item.decorator
            return f"{start}{item.name}({item.text}){annotation} {{\n" + indent("\n".join(item.body), "  ") + "\n}"
        if item.kind == "variable":
            return f"export const {item.name}{annotation} = {item.text};"
        return item.text


def imports_of(source, code):
    here = {item.name for item in source.items} | {alias for _, _, alias in source.reexports}
    used = set(re.findall(r"\w+", code)) - here
    return [(name, origin) for name, origin in sorted(source.imports.items()) if name in used]


class Writer:
    """Makes up the items of one language."""

    def __init__(self, random, language):
        self.random = random
        self.language = language

    def fill(self, templates, depth=0, in_method=False):
        def hole(match):
            if match[1] == "M":
                return f"ns_{self.random.choice(POOLS['k'])}"
            if match[1] == "o":
                return self.fill(self.language.objects + self.language.own[:2] * 2 * in_method)
            if match[1] != "e":
                return self.random.choice(POOLS[match[1]])
            choices = self.language.expressions + self.language.own * 2 * in_method
            return self.fill([each for each in choices if depth < 1 or "$e" not in each], depth + 1, in_method)

        return re.sub(r"\$(\w)", hole, self.random.choice(templates))

    def body(self, in_method):
        choices = self.language.statements + self.language.own_statements * 3 * in_method
        body = [self.fill(choices, 0, in_method) for _ in range(self.random.randint(1, 3))]
        return [*body, self.fill(["return $e", "return $o", "return $o"], 0, in_method)]

    def function(self, name, kind="function"):
        language, in_method = self.language, kind == "method"
        decorator = self.fill(language.method_decorators if in_method else language.decorators)
        annotation = self.fill(language.annotations + ("",) * 8)
        return Item(kind, name, self.fill(language.parameters), annotation, decorator, body=self.body(in_method))

    def method(self):
        return self.function(self.random.choice([*POOLS["m"] * 2, *self.language.special_methods]), "method")

    def bases(self):
        count = self.random.choice([0, 1, 1, self.language.most_bases])
        return [self.fill(("$C",) * 24 + self.language.outside_bases) for _ in range(count)]

    def definition(self, name):
        if name in POOLS["f"]:
            return self.function(name)
        if name in POOLS["v"]:
            return Item("variable", name, self.fill(self.language.values), self.fill(("",) * 4 + ("$C",)))
        methods = {method.name: method for method in (self.method() for _ in range(self.random.randrange(6)))}
        return Item("class", name, bases=self.bases(), methods=list(methods.values()))

    def statement(self, path):
        if path in self.language.helpers:
            return Item("other", text=self.fill(self.language.helper_items))
        is_test = path in self.language.tests
        return Item("other", text=self.fill(self.language.test_items if is_test else self.language.registrations))

    def crowd(self):
        """About as many values as the linker keeps for one parameter or container, so that edits cross its limits."""
        many = self.random.choice([15, 31, 48, 95])
        if self.language.suffix == ".py":
            line = self.fill(["def crowd#(): pass\n$f(crowd#)", "def crowd#(): pass\n$v.append(crowd#)"])
        else:
            line = self.fill(["function crowd#() {}\n$f(crowd#);", "function crowd#() {}\n$v.push(crowd#);"])
        return Item("other", text="\n".join(line.replace("#", str(number)) for number in range(many)))
