"""One file to its `Facts`: the definitions, what other files may need of them, and the code."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Final

import msgspec
from tree_sitter import Node as Syntax

from aftershock.languages.common.lower import tree
from aftershock.languages.common.lower.tree import Node, last_name
from aftershock.languages.common.lower.typed import Definitions, positional
from aftershock.languages.common.resolve.binding import HERE
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.go.lower import declared
from aftershock.languages.go.lower.bodies import Bodies, members
from aftershock.languages.go.lower.declared import Body, Declared, bare
from aftershock.languages.go.syntax.parser import Source, line_of, specs, statements
from aftershock.languages.go.syntax.tokens import EXPECTED_OUTPUT, constraints
from aftershock.model.facts import MODULE, Declaration, Facts, Import, Kind, Outline, Shape, Span, Trait

_GENERATED: Final = re.compile(rb"^// Code generated .* DO NOT EDIT\.\r?$", re.MULTILINE)
_IGNORED: Final = re.compile(rb"^//go:build ignore\s*$", re.MULTILINE)
_TEST: Final = re.compile(r"(Test|Fuzz|Example)(.?).*")
_SKIP: Final = re.compile(r"\w+(\.T\(\))?\.(Skip|Skipf|SkipNow)\(")
_PRELUDE: Final = re.compile(r"\w+\.(Parallel|Helper|Log|Logf)\(")
_AFFIXES: Final = re.compile(r"^go[-.]|[-.]go$|\.v\d+$")

_encode: Final = msgspec.msgpack.Encoder().encode


def extract(suffix: str, source: bytes, matcher: object = None) -> Facts:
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
        self.declarations = Definitions(Span(1, source.text.count(b"\n", 0, -2) + 1, 0, len(source.text)))
        self.outline = Outline({}, {}, {}, None, [], None, {})
        self.entries: dict[str, list[Any]] = defaultdict(list)
        self.bodies: list[Body] = []
        self.tests: list[str] = []
        self.imports = [
            (source.field(spec, "name"), source.string(spec.child_by_field_name("path")), line_of(spec))
            for node in self.top
            if node.type == "import_declaration"
            for spec in specs(node)
        ]
        self.code = Bodies(source, self._qualifiers())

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
            _encode(declared.Code(self.bodies, self.package, loose, tests)),
        )

    def _qualifiers(self) -> dict[str, tuple[str, str]]:
        plain = sorted(specifier for alias, specifier, _ in self.imports if not alias)
        found = {name: (specifier, name) for specifier in plain for name in likely_names(specifier)}
        found |= {name: (specifier, name) for specifier in plain for name in likely_names(specifier)[-1:]}
        return found | {alias: (specifier, "") for alias, specifier, _ in self.imports if alias not in ("", ".", "_")}

    def _publish(self, loose: declared.Loose) -> None:
        for entries in self.entries.values():
            for entry in entries:
                if isinstance(entry, Declared):
                    entry.loose = loose
        stored = {(name, _encode((holder, value))): (holder, value) for name, holder, value in self.code.stored}
        for (name, _), (holder, value) in sorted(stored.items(), key=lambda item: item[0]):
            key = declared.HOLDS + name if holder else f"{HERE}{declared.HOLDS}{name}"
            self.entries[key].append(declared.Stored(self.package, holder, value, loose))
        values = self.entries | {HERE + key: value for key, value in self._about_file()}
        self.outline.declared = {key: _encode(value) for key, value in values.items()}

    def _about_file(self) -> Iterator[tuple[str, object]]:
        comments = [each for each in self.source.root.named_children if each.type == "comment"]
        if self.package:
            yield declared.FILES, self.package
        for _, text in constraints(self.source, [each for each in comments if each.end_byte <= len(self.header)]):
            if text.startswith("//go:build"):
                yield declared.CONSTRAINT, text.removeprefix("//go:build")
        if self.imports:
            yield declared.IMPORTS, sorted({specifier for _, specifier, _ in self.imports if specifier})
        if any(self.source.word(each).startswith("//go:generate ") for each in comments):
            yield declared.GENERATES, True

    def _define(
        self, name: str, kind: Kind, node: Syntax, traits: int = 0, parent: str = MODULE, function: Syntax | None = None
    ) -> None:
        title = name.rpartition(".")[2]
        body = (function or node).child_by_field_name("body") if kind in ("function", "method") else None
        first = statements(body)[:1]
        body_line = line_of(first[0]) if first else line_of(body) if body else 0
        span = Span(line_of(node), node.end_point[0] + 1, node.start_byte, node.end_byte, body_line)
        # A file may have several `init`, which the runtime calls.
        traits |= 0 if title[:1].isupper() or name in self.declarations else Trait.PRIVATE
        is_new = self.declarations.add(Declaration(name, title, kind, parent, traits, [span]))
        if is_new and parent in self.outline.shapes:
            self.outline.shapes[parent].members.append(title)

    def _declare(self, entry: Declared) -> None:
        self.entries[HERE + entry.name].append(entry)
        if entry.name[:1].isupper():
            self.entries[HERE + declared.EXPORTS].append((self.package, entry.name))

    def _sign(self, name: str, type: tree.FuncOf, names: list[str]) -> None:
        named = [f"#{place}" if each == "_" else each for place, each in enumerate(names[: len(type.parameters)], 1)]
        self.outline.signatures[name] = positional(named, self.declarations[name].traits, is_variadic=type.variadic)

    # Functions

    def _add_function(self, node: Syntax) -> None:
        self.code.begin()
        title = name = self.source.field(node, "name")
        variables, receiver = self.code.variables(node), None
        for each in operands(node.child_by_field_name("receiver"))[:1]:
            variables, receiver = self._receiver(each)
            name = f"{last_name(receiver)}.{title}"
        function, names = self.code.function(node)
        owner = MODULE if title == "_" else name
        self.bodies.append(Body([owner], line_of(node), function, variables=variables, receiver=receiver))
        if title in ("", "_"):
            return
        steps = statements(node.child_by_field_name("body"))
        traits = (0 if steps else Trait.STUB) | (Trait.SKIPPED if self._skips(title, steps) else 0)
        entry = Declared("func", self.package, title, bare(function.type), bare(variables))
        if receiver:
            holder = last_name(receiver)
            self._define(name, "method", node, traits, holder if holder in self.outline.shapes else MODULE)
            entry.kind = "pointer method" if isinstance(receiver, tree.Unary) else "method"
            self.entries[HERE + holder + declared.METHODS].append(entry)
            self.entries[declared.HAS + title].append((self.package, holder))
        else:
            self._define(name, "function", node, traits)
            if name in ("init", "TestMain") and len(self.declarations[name].spans) == 1:
                self.entries[HERE + declared.STARTS].append(name)
            if name != "init":
                self._declare(entry)
            if self._is_test(name, function.type, node):
                self.tests.append(name)
        self._sign(name, function.type, names)

    def _add_closure(self, name: str, spec: Syntax, syntax: Syntax, value: Node) -> None:
        inner = syntax.child_by_field_name("operand") or syntax.child_by_field_name("arguments")
        literal = next((it for it in (syntax, inner, *operands(inner)) if it and it.type == "func_literal"), spec)
        is_empty = literal is not spec and not statements(literal.child_by_field_name("body"))
        self._define(name, "function", spec, Trait.STUB if is_empty else 0, function=literal)
        if type(value) is tree.Closure:
            self._sign(name, value.type, self.code.signature(literal)[1])

    def _receiver(self, node: Syntax) -> tuple[list[tree.Field], Node]:
        receiver = inner = self.code.field(node, "type")
        inner = inner.of if isinstance(inner, tree.Unary) else inner
        names = [last_name(each) for each in inner.indexes] if isinstance(inner, tree.Index) else []
        for name in names:
            self.code.declare(name)
        self.code.known[self.code.declare(self.source.field(node, "name") or "_")] = tree.Cast(tree.UNREAD, receiver)
        return [tree.Field(name, tree.UNREAD) for name in names], receiver

    def _is_test(self, name: str, type: tree.FuncOf, node: Syntax) -> bool:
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
        owner = MODULE if name in ("", "_") else name
        self.bodies.append(Body([owner], line_of(spec), type, kind="type", variables=variables))
        if owner == MODULE:
            return
        traits = Trait.INTERFACE if isinstance(type, tree.InterfaceOf) else 0
        self._define(name, "class", spec, traits)
        self.outline.shapes[name] = Shape([], traits=traits)
        is_alias = spec.type == "type_alias"
        self._declare(Declared("alias" if is_alias else "type", self.package, name, bare(type), bare(variables)))
        if is_alias and isinstance(type, tree.Name):
            self.entries[HERE + declared.ALIASES + type.name].append(Declared("alias", self.package, name, None))
        embedded = [type]
        if isinstance(type, tree.StructOf):
            embedded = [each.type for each in type.fields if each.is_embedded]
            for member in members(syntax):
                for title in self.source.names(member):
                    if title != "_":
                        self._define(f"{name}.{title}", "variable", member, 0, name)
        elif isinstance(type, tree.InterfaceOf):
            embedded = type.embedded
            for member in members(syntax):
                title = self.source.field(member, "name")
                self._define(f"{name}.{title}", "method", member, Trait.STUB, name)
                self._sign(f"{name}.{title}", *self.code.signature(member))
                self.entries[declared.HAS + title].append((self.package, name))
            for first in type.methods[:1]:
                self.entries[declared.WANTS + first.name].append((self.package, name))
        for title in filter(None, map(last_name, embedded)):
            self.entries[declared.EMBEDS + title].append((self.package, name))

    # Variables and constants

    def _add_values(self, node: Syntax) -> None:
        is_constant = node.type == "const_declaration"
        source = None
        for spec in specs(node):
            self.code.begin()
            if not is_constant or source is None or spec.child_by_field_name("value"):
                source = spec  # a constant without a value repeats the one before it
            type, values = self.code.optional(source, "type"), self.code.listed(source.child_by_field_name("value"))
            names = self.source.names(spec)
            is_shared = len(values) != len(names)
            for place, name in enumerate(names):
                own = values if is_shared else [values[place]]
                owners = [MODULE if each == "_" else each for each in (names if is_shared else [name])]
                if not (is_shared and place):
                    step = tree.Assign(
                        [tree.Fresh(self.code.slots)] * len(owners), own, line_of(spec), type, is_constant
                    )
                    self.bodies.append(Body(owners, line_of(spec), step, kind="value"))
                if name != "_":
                    if not is_shared and declared.is_closure(own[0]):
                        self._add_closure(name, spec, operands(source.child_by_field_name("value"))[place], own[0])
                    else:
                        self._define(name, "variable", spec, Trait.TYPE_ONLY if is_constant else 0)
                    entry = Declared("const" if is_constant else "var", self.package, name, bare(type))
                    entry.value, entry.position = bare(own[0]) if own else None, place if is_shared else -1
                    self._declare(entry)
                elif own and isinstance(own[0], tree.Call) and MODULE not in self.entries[HERE + declared.STARTS]:
                    self.entries[HERE + declared.STARTS].append(MODULE)
