"""One file to its `Facts`: the definitions, what other files may need of them, and the code."""

import re
from collections import defaultdict
from typing import Any, Final

import msgspec
from tree_sitter import Node as Syntax

from aftershock.languages.common.resolve.binding import HERE
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.go.lower import nodes as n
from aftershock.languages.go.lower.expressions import last_name, members
from aftershock.languages.go.lower.nodes import Body, Declared, Node, bare
from aftershock.languages.go.lower.statements import Statements
from aftershock.languages.go.syntax.parser import Source, line_of, specs, statements
from aftershock.languages.go.syntax.tokens import EXPECTED_OUTPUT, constraints
from aftershock.model.facts import (
    MODULE,
    Declaration,
    Facts,
    Import,
    Kind,
    Outline,
    Parameter,
    Passing,
    Shape,
    Signature,
    Span,
    Trait,
)

_GENERATED: Final = re.compile(rb"^// Code generated .* DO NOT EDIT\.\r?$", re.MULTILINE)
_IGNORED: Final = re.compile(rb"^//go:build ignore\s*$", re.MULTILINE)
_TEST: Final = re.compile(r"(Test|Fuzz|Example)(.?).*")
_SKIP: Final = re.compile(r"\w+(\.T\(\))?\.(Skip|Skipf|SkipNow)\(")
_PRELUDE: Final = re.compile(r"\w+\.(Parallel|Helper|Log|Logf)\(")
_AFFIXES: Final = re.compile(r"^go[-.]|[-.]go$|\.v\d+$")

_encode: Final = msgspec.msgpack.Encoder().encode


def extract(suffix: str, source: bytes) -> Facts:
    return _File(Source(suffix, source)).facts()


def likely_names(specifier: str) -> list[str]:
    """What a package is probably called, the likeliest last. Only its own files can tell."""
    *folders, last = specifier.split("/")
    versioned = folders[-1:] if re.fullmatch(r"v([2-9]|\d\d+)", last) else []
    return [*(_AFFIXES.sub("", each).replace("-", "") for each in (*versioned, last)), last]


class _File:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.top = operands(source.root)
        clause = next((node for node in self.top if node.type == "package_clause"), None)
        self.package = "".join(map(source.word, operands(clause)))
        self.header = source.text[: clause.start_byte if clause else 0]
        whole = Span(1, max(1, source.text.count(b"\n", 0, -2) + 1), 0, len(source.text))
        self.declarations = {MODULE: Declaration(MODULE, MODULE, "module", "", 0, [whole])}
        self.outline = Outline({}, {}, {}, None, [], None, {})
        self.declared: dict[str, list[Any]] = defaultdict(list)
        self.bodies: list[Body] = []
        self.tests: list[str] = []
        self.imports = [
            (source.field(spec, "name"), source.string(spec.child_by_field_name("path")), line_of(spec))
            for node in self.top
            if node.type == "import_declaration"
            for spec in specs(node)
        ]
        self.code = Statements(source, self._qualifiers())

    def facts(self) -> Facts:
        for node in sorted(self.top, key=lambda node: node.type != "type_declaration"):  # before their methods
            if node.type in ("function_declaration", "method_declaration"):
                self._add_function(node)
            elif node.type == "type_declaration":
                for spec in specs(node):
                    self._add_type(spec)
            elif node.type in ("var_declaration", "const_declaration"):
                self._add_values(node)
        loose = tuple(
            (specifier, alias == ".")
            for alias, specifier, _ in sorted(self.imports)
            if alias == "." or not (alias or specifier in self.code.used or specifier == "C")
        )
        self._publish(loose)
        imports = [
            Import(specifier, "", line, MODULE, idle=alias == "_")
            for alias, specifier, line in self.imports
            if specifier
        ]
        tests = [] if _IGNORED.search(self.header) else self.tests
        return Facts(
            self.outline,
            sorted(self.declarations.values(), key=lambda each: each.spans[0].start_byte),
            imports,
            [],
            self.source.problem(),
            bool(_GENERATED.search(self.header)),
            _encode(n.Code(self.package, loose, self.bodies, tests)),
        )

    def _qualifiers(self) -> dict[str, tuple[str, str]]:
        plain = sorted(specifier for alias, specifier, _ in self.imports if not alias)
        found = {name: (specifier, name) for specifier in plain for name in likely_names(specifier)}
        found |= {name: (specifier, name) for specifier in plain for name in likely_names(specifier)[-1:]}
        return found | {alias: (specifier, "") for alias, specifier, _ in self.imports if alias not in ("", ".", "_")}

    def _publish(self, loose: n.Loose) -> None:
        declared = self.declared
        for entries in declared.values():
            for entry in entries:
                if isinstance(entry, Declared):
                    entry.loose = loose
        stored = {(name, _encode((holder, value))): (holder, value) for name, holder, value in self.code.stored}
        for (name, _), (holder, value) in sorted(stored.items(), key=lambda item: item[0]):
            key = n.HOLDS + name if holder else f"{HERE}{n.HOLDS}{name}"
            declared[key].append(n.Stored(self.package, holder, value, loose))
        self.outline.declared = {key: _encode(entries) for key, entries in declared.items()}
        if self.package:
            self.outline.declared[HERE + n.FILES] = _encode(self.package)
        self._publish_build()

    def _publish_build(self) -> None:
        declared, comments = self.outline.declared, self.source.root.named_children
        header = [each for each in comments if each.type == "comment" and each.end_byte <= len(self.header)]
        for _, text in constraints(self.source, header):
            if text.startswith("//go:build"):
                declared[HERE + n.CONSTRAINT] = _encode(text.removeprefix("//go:build"))
        if self.imports:
            declared[HERE + n.IMPORTS] = _encode(sorted({specifier for _, specifier, _ in self.imports if specifier}))
        if any(each.type == "comment" and self.source.word(each).startswith("//go:generate ") for each in comments):
            declared[HERE + n.GENERATES] = _encode(True)

    def _define(
        self, name: str, kind: Kind, node: Syntax, traits: int = 0, parent: str = MODULE, function: Syntax | None = None
    ) -> None:
        title = name.rpartition(".")[2]
        body = (function or node).child_by_field_name("body") if kind in ("function", "method") else None
        first = statements(body)[:1]
        body_line = line_of(first[0]) if first else line_of(body) if body else 0
        span = Span(line_of(node), node.end_point[0] + 1, node.start_byte, node.end_byte, body_line)
        if known := self.declarations.get(name):  # a file may have several `init`
            known.spans.append(span)
            known.traits &= traits
            return
        traits |= 0 if title[:1].isupper() else Trait.PRIVATE
        self.declarations[name] = Declaration(name, title, kind, parent, traits, [span])
        if parent in self.outline.shapes:
            self.outline.shapes[parent].members.append(title)

    def _declare(self, entry: Declared) -> None:
        self.declared[HERE + entry.name].append(entry)
        if entry.name[:1].isupper():
            self.declared[HERE + n.EXPORTS].append((self.package, entry.name))

    def _sign(self, name: str, type: n.FuncOf, names: list[str]) -> None:
        last = len(type.parameters) - 1
        parameters = tuple(
            Parameter(
                f"#{place + 1}" if each == "_" else each,
                Passing.REST if type.variadic and place == last else Passing.POSITION,
            )
            for place, each in enumerate(names[: last + 1])
        )
        self.outline.signatures[name] = Signature(parameters, self.declarations[name].traits)

    # Functions

    def _add_function(self, node: Syntax) -> None:
        self.code.begin()
        title = name = self.source.field(node, "name")
        variables, receiver = self.code.variables(node), None
        for each in operands(node.child_by_field_name("receiver"))[:1]:
            variables, receiver = self._receiver(each)
            name = f"{last_name(receiver)}.{title}"
        function, names = self.code.function(node)
        self.bodies.append(
            Body([MODULE if title == "_" else name], "func", line_of(node), function, variables, receiver)
        )
        if title in ("", "_"):
            return
        steps = statements(node.child_by_field_name("body"))
        traits = (0 if steps else Trait.STUB) | (Trait.SKIPPED if self._skips(title, steps) else 0)
        entry = Declared("func", self.package, title, bare(function.type), (), bare(variables))
        if receiver:
            holder = last_name(receiver)
            self._define(name, "method", node, traits, holder if holder in self.outline.shapes else MODULE)
            entry.kind = "pointer method" if isinstance(receiver, n.Unary) else "method"
            self.declared[HERE + holder + n.METHODS].append(entry)
            self.declared[n.HAS + title].append((self.package, holder))
        else:
            self._define(name, "function", node, traits)
            if name in ("init", "TestMain") and len(self.declarations[name].spans) == 1:
                self.declared[HERE + n.STARTS].append(name)
            if name != "init":
                self._declare(entry)
            if self._is_test(name, function.type, node):
                self.tests.append(name)
        self._sign(name, function.type, names)

    def _add_closure(self, name: str, spec: Syntax, syntax: Syntax, value: Node) -> None:
        inner = syntax.child_by_field_name("operand") or syntax.child_by_field_name("arguments")
        literal = next(
            (each for each in (syntax, inner, *operands(inner)) if each and each.type == "func_literal"), spec
        )
        is_empty = literal is not spec and not statements(literal.child_by_field_name("body"))
        self._define(name, "function", spec, Trait.STUB if is_empty else 0, function=literal)
        if type(value) is n.Closure:
            self._sign(name, value.type, self.code.signature(literal)[1])

    def _receiver(self, node: Syntax) -> tuple[n.Variables, Node]:
        receiver = inner = self.code.field(node, "type")
        inner = inner.of if isinstance(inner, n.Unary) else inner
        names = [last_name(each) for each in inner.indexes] if isinstance(inner, n.Index) else []
        for name in names:
            self.code.declare(name)
        self.code.known[self.code.declare(self.source.field(node, "name") or "_")] = n.Assertion(n.UNREAD, receiver)
        return [(name, n.UNREAD) for name in names], receiver

    def _is_test(self, name: str, type: n.FuncOf, node: Syntax) -> bool:
        found = _TEST.fullmatch(name)
        if not found or found[2].islower() or type.results:
            return False
        if found[1] == "Example":  # one without an expected output is only compiled
            return not type.parameters and bool(EXPECTED_OUTPUT.search(self.source.word(node)))
        return [last_name(each) for each in type.parameters] == ["T" if found[1] == "Test" else "F"]

    def _skips(self, name: str, steps: list[Syntax]) -> bool:
        texts = map(self.source.word, steps if name.startswith(("Test", "Fuzz")) else ())
        return bool(_SKIP.match(next((text for text in texts if not _PRELUDE.match(text)), "")))

    # Types

    def _add_type(self, spec: Syntax) -> None:
        self.code.begin()
        name, variables = self.source.field(spec, "name"), self.code.variables(spec)
        syntax = spec.child_by_field_name("type")
        type = self.code.lower(syntax)
        self.bodies.append(Body([name if name not in ("", "_") else MODULE], "type", line_of(spec), type, variables))
        if name in ("", "_"):
            return
        traits = Trait.INTERFACE if isinstance(type, n.InterfaceOf) else 0
        self._define(name, "class", spec, traits)
        self.outline.shapes[name] = Shape([], traits=traits)
        is_alias = spec.type == "type_alias"
        self._declare(Declared("alias" if is_alias else "type", self.package, name, bare(type), (), bare(variables)))
        if is_alias and isinstance(type, n.Name):
            self.declared[HERE + n.ALIASES + type.name].append(Declared("alias", self.package, name, None, ()))
        embedded = [type]
        if isinstance(type, n.StructOf):
            embedded = [each for _, each, is_embedded in type.fields if is_embedded]
            for member in members(syntax):
                for title in self.source.names(member):
                    if title != "_":
                        self._define(f"{name}.{title}", "variable", member, 0, name)
        elif isinstance(type, n.InterfaceOf):
            embedded = type.embedded
            for member, (title, method) in zip(members(syntax), type.methods, strict=False):
                self._define(f"{name}.{title}", "method", member, Trait.STUB, name)
                self._sign(f"{name}.{title}", method, self.code.signature(member)[1])
                self.declared[n.HAS + title].append((self.package, name))
            for title, _ in type.methods[:1]:
                self.declared[n.WANTS + title].append((self.package, name))
        for title in filter(None, map(last_name, embedded)):
            self.declared[n.EMBEDS + title].append((self.package, name))

    # Variables and constants

    def _add_values(self, node: Syntax) -> None:
        is_constant = node.type == "const_declaration"
        source = None
        for spec in specs(node):
            self.code.begin()
            if not is_constant or source is None or spec.child_by_field_name("value"):
                source = spec  # a constant without a value repeats the one before it
            type, values = self.code.optional(source, "type"), self.code.each(source.child_by_field_name("value"))
            names = self.source.names(spec)
            is_shared = len(values) != len(names)
            for place, name in enumerate(names):
                own = values if is_shared else [values[place]]
                owners = [MODULE if each == "_" else each for each in (names if is_shared else [name])]
                if not (is_shared and place):
                    step = n.Assign([n.Fresh(self.code.slots)] * len(owners), type, own, line_of(spec), is_constant)
                    self.bodies.append(Body(owners, "value", line_of(spec), step))
                if name != "_":
                    if not is_shared and n.is_function(own[0]):
                        self._add_closure(name, spec, operands(source.child_by_field_name("value"))[place], own[0])
                    else:
                        self._define(name, "variable", spec, Trait.TYPE_ONLY if is_constant else 0)
                    entry = Declared("const" if is_constant else "var", self.package, name, bare(type), ())
                    entry.value, entry.position = bare(own[0]) if own else None, place if is_shared else -1
                    self._declare(entry)
                elif own and isinstance(own[0], n.Call) and MODULE not in self.declared[HERE + n.STARTS]:
                    self.declared[HERE + n.STARTS].append(MODULE)
