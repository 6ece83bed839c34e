"""The types that are written: annotations, interfaces, aliases, and the instances of classes."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Final

from msgspec.structs import replace
from tree_sitter import Node

from aftershock.languages.common.syntax.trees import flattened, has_child, operands
from aftershock.languages.javascript.syntax.caveats import prototypes
from aftershock.languages.javascript.syntax.parser import CLASSES, field
from aftershock.languages.javascript.types import values
from aftershock.languages.javascript.types.scopes import Binding, File, Files
from aftershock.languages.javascript.types.values import (
    CALL,
    ITEM,
    NOTHING,
    PLAIN,
    Arguments,
    Class,
    Function,
    Lazy,
    Member,
    Plain,
    Shape,
    Type,
    each,
    member_type,
    union,
    unknown,
)

_MAX_DEPTH: Final = 40
_MAX_STEPS: Final = 20_000
"""For one use. Generic types can grow without end."""
_WRAPPERS: Final = ("type_annotation", "parenthesized_type", "readonly_type", "constraint", "default_type")
_METHODS: Final = ("method_definition", "method_signature", "abstract_method_signature")
_FIELDS: Final = ("property_signature", "public_field_definition", "field_definition")
_FIELD_MARKS: Final = ("accessibility_modifier", "readonly", "override_modifier")
_OPEN_NAMES: Final = ("any", "unknown", "object")


class Annotations:
    def __init__(self, files: Files, value: Callable[[File, Node], Type | None]) -> None:
        """`value` gives the type of an expression."""
        self.files, self._value = files, value
        self.steps = 0
        self.cuts = 0
        """How often an answer was unknown only for being asked within itself, or too deep."""
        self._depth = 0
        self._known: dict[Hashable, Type | None] = {}
        self._open: set[Hashable] = set()

    def once(self, key: Hashable, work: Lazy) -> Type | None:
        """Remembers an answer, unless the key is None. A type that is asked for within itself is unknown there."""
        if key in self._known:
            return self._known[key]
        self.steps += key not in self._open
        if key in self._open or self._depth > _MAX_DEPTH or self.steps > _MAX_STEPS:
            self.cuts += 1
            return None
        if key is not None:
            self._open.add(key)
        self._depth += 1
        type = work()
        self._depth -= 1
        if key is not None:
            self._open.remove(key)
            self._known[key] = type
        return type

    def read(self, file: File, node: Node | None, given: Arguments) -> Type | None:
        if node is None:
            return None
        return self.once(None if given else ("type", node.id), lambda: self._read(file, node, given))

    def lazily(self, file: File, nodes: Iterable[Node], given: Arguments) -> list[Lazy]:
        return [partial(self.read, file, node, given) for node in nodes]

    def built_in(self, name: str, *arguments: Lazy) -> Type | None:
        return self.declared(self.files.built_in(name, is_type=True), arguments)

    def _read(self, file: File, node: Node, given: Arguments) -> Type | None:
        kind, parts = node.type, operands(node)

        def read(part: Node) -> Type | None:
            return self.read(file, part, given)

        if kind in _WRAPPERS:
            return read(parts[0])
        if kind in ("type_identifier", "nested_type_identifier", "generic_type"):
            return self._named(file, node, given)
        if kind == "object_type":
            return self._shape(file, node, [(file, node, given)], [])
        if kind == "function_type":
            return Function(file, node, given)
        if kind in ("union_type", "intersection_type"):
            parts = flattened(node, lambda it: operands(it) if it.type == kind else None)
            if kind == "union_type":
                return union(map(read, parts))
            type = read(parts[0])
            for part in parts[1:]:
                type = values.intersection(type, read(part))
            return None if any(file.word(part) == "any" for part in parts) else type
        if kind == "array_type":
            return self.built_in("Array", lambda: read(parts[0]))
        if kind == "tuple_type" and not any(part.type.startswith("rest") for part in parts):
            items = zip(parts, self.lazily(file, parts, given), strict=True)
            return Shape(file, node, {str(at): Member(file, *item, True) for at, item in enumerate(items)}, True)
        if kind == "type_query":
            return self._value(file, parts[0])
        if kind == "lookup_type":
            holder, keys = read(parts[0]), (ITEM,) if file.word(parts[1]) == "number" else strings(read(parts[1]))
            return union(member_type(holder, key) for key in keys) if keys else None
        if kind == "index_type_query" and isinstance(shape := values.public(read(parts[0])), Shape):
            return None if shape.is_open or shape.doubt else Plain(frozenset(shape.members))
        if kind in ("literal_type", "predefined_type", "template_literal_type"):
            word, text = file.word(node), file.literal(parts[0]) if kind == "literal_type" else None
            if word in ("null", "undefined"):
                return NOTHING
            return None if word in (*_OPEN_NAMES, "never") else PLAIN if text is None else Plain(frozenset({text}))
        return None

    def _named(self, file: File, node: Node, given: Arguments) -> Type | None:
        name = node.child_by_field_name("name") if node.type == "generic_type" else node
        arguments = self.lazily(file, operands(node.child_by_field_name("type_arguments")), given)
        found = self.files.resolve(file, name or node, is_type=True)
        if found.nodes and found.nodes[0].type == "type_parameter":
            if found.nodes[0].id in given:
                return given[found.nodes[0].id]()
            bound = self.read(file, found.nodes[0].child_by_field_name("constraint"), given)
            return values.doubted(bound, "the type argument allows it")
        if found.nodes or file.find(file.word(name), node, is_type=True):
            return self.declared(found, arguments)
        return self._computed(file, node, file.word(name), arguments) if arguments else None

    def _computed(self, file: File, node: Node, name: str, arguments: list[Lazy]) -> Type | None:
        """The built-in mapped and conditional types."""
        first, keys = arguments[0](), strings(arguments[-1]()) if name in ("Pick", "Omit") else None
        if name == "NonNullable":
            return first
        first = values.public(first)
        if name == "Readonly":
            return first
        if name in ("Partial", "Required"):
            return each(first, lambda it: values.optional(it, name == "Partial") if isinstance(it, Shape) else None)
        if name == "Awaited":
            return values.awaited(first)
        if name == "Record":
            member = Member(file, node, arguments[-1], not strings(first))
            return Shape(file, node, dict.fromkeys(strings(first) or (ITEM,), member), not strings(first))
        if not keys or not isinstance(first, Shape):
            return None
        if name == "Pick":
            unlisted = Member(file, node, unknown, True)
            return replace(first, members={key: first.members.get(key, unlisted) for key in keys}, is_open=False)
        # Of a type with an index signature, `Omit` keeps only that.
        rest = replace(first, members={key: it for key, it in first.members.items() if key not in keys})
        return replace(rest, members={}) if ITEM in rest.members else rest

    def declared(self, found: Binding, arguments: Sequence[Lazy]) -> Type | None:
        """An alias, an interface, or an instance of a class."""
        file, nodes = found.file, found.nodes
        if file is None:
            return None
        if nodes[0].type == "type_alias_declaration":
            return self.read(file, field(nodes[0], "value"), self.bind(file, nodes[0], arguments))
        if not all(node.type in CLASSES or node.type == "interface_declaration" for node in nodes):
            is_enum = len(nodes) == 1 and nodes[0].type == "enum_declaration"
            return union(Plain(texts) for _, texts in enumerated(file, nodes[0])) if is_enum else None
        return self.once(None if arguments else ("instance", nodes[0].id), lambda: self._merged(file, nodes, arguments))

    def _merged(self, file: File, nodes: Sequence[Node], arguments: Sequence[Lazy]) -> Shape:
        name = file.field(nodes[0], "name")
        added = () if file.is_outside else self.files.augmentations.get(name, ())
        parts = [(it, node, self.bind(it, node, arguments)) for it, node in (*((file, n) for n in nodes), *added)]
        bases = [base for it, node, given in parts for base in self._bases(it, node, given)]
        shape = self._shape(file, nodes[0], [(it, field(node, "body"), given) for it, node, given in parts], bases)
        if file.is_outside:
            return replace(shape, generic=name, arguments=(*arguments, unknown))
        if added:  # they are matched by name alone
            shape = values.optional(shape)
        # Anything may add to a class of plain JavaScript, to a global interface, and to a prototype.
        is_whole = file.typed and file.is_module and name.encode() not in prototypes(file.text)
        return shape if is_whole else replace(shape, is_open=True)

    def bind(self, file: File, node: Node, arguments: Sequence[Lazy], *, infers: bool = False) -> dict[int, Lazy]:
        """A type parameter without an argument has its default, unless the compiler `infers` it."""
        given: dict[int, Lazy] = {}
        for at, parameter in enumerate(operands(node.child_by_field_name("type_parameters"))):
            default = None if infers and not arguments else parameter.child_by_field_name("value")
            given[parameter.id] = arguments[at] if at < len(arguments) else partial(self.read, file, default, {**given})
        return given

    def instance(self, type: Type | None, arguments: Sequence[Lazy]) -> Type | None:
        if not isinstance(type, Class):
            return None
        merged = type.file.find(type.file.field(type.node, "name"), type.node, is_type=True)
        nodes = tuple(merged) if type.node in merged else (type.node,)
        inferred = [unknown] * len(operands(type.node.child_by_field_name("type_parameters")))
        return self.declared(Binding(type.file, nodes), arguments or inferred)

    def _bases(self, file: File, node: Node, given: Arguments) -> Iterable[Type | None]:
        for clause in flattened(node, lambda it: operands(it) if it == node or it.type == "class_heritage" else None):
            if clause.type == "extends_type_clause":
                yield from (self.read(file, base, given) for base in operands(clause))
            elif clause.type == "extends_clause":
                arguments = self.lazily(file, operands(clause.child_by_field_name("type_arguments")), given)
                yield self.instance(self._value(file, field(clause, "value")), arguments)
            elif clause.type != "implements_clause" and clause.parent != node:
                yield self.instance(self._value(file, clause), ())

    def _shape(
        self, file: File, node: Node, bodies: list[tuple[File, Node, Arguments]], bases: list[Type | None]
    ) -> Shape:
        own: dict[str, Member] = {}
        for home, body, given in bodies:
            for name, member in self.members(home, body, given):
                own[name] = replace(own[name], type=unknown) if name in own else member  # overloads, or accessors
        shapes = [base for base in bases if isinstance(base, Shape) and not base.doubt]
        members = {name: member for base in reversed(shapes) for name, member in base.members.items()} | own
        if sum(CALL in it for it in (own, *(base.members for base in shapes))) > 1:  # these overload, not override
            members[CALL] = replace(members[CALL], type=unknown)
        is_open = len(shapes) < len(bases) or any(base.is_open for base in shapes)
        return Shape(file, node, members, is_open or any(name.startswith(("[", CALL)) for name in members))

    def members(
        self, file: File, body: Node, given: Arguments, *, static: bool = False
    ) -> Iterable[tuple[str, Member]]:
        for node in operands(body):
            kind, key = node.type, node.child_by_field_name("name") or node.child_by_field_name("property")
            if has_child(node, "static") != static:
                continue
            if kind == "index_signature":
                yield ITEM, Member(file, node, partial(self.read, file, node.child_by_field_name("type"), given), True)
            elif kind in ("call_signature", "construct_signature"):
                yield CALL, Member(file, node, partial(Function, file, node, given), True)
            elif key and file.word(key) == "constructor" and kind in _METHODS:
                for parameter in operands(field(node, "parameters")):
                    if any(has_child(parameter, mark) for mark in _FIELD_MARKS):
                        type = partial(self.read, file, parameter.child_by_field_name("type"), given)
                        name, is_public = file.field(parameter, "pattern"), _is_public(file, parameter)
                        yield name, Member(file, parameter, type, has_child(parameter, "?"), is_public=is_public)
            elif key and kind in (*_METHODS, *_FIELDS):
                name, type = file.key(key), partial(self._member, file, node, given)
                is_optional = has_child(node, "?") or name.startswith("[")
                yield name, Member(file, key, type, is_optional, has_child(node, "abstract"), _is_public(file, node))

    def _member(self, file: File, node: Node, given: Arguments) -> Type | None:
        if node.type in _METHODS:
            if has_child(node, "get") or has_child(node, "set"):
                return self.read(file, node.child_by_field_name("return_type"), given)
            return Function(file, node, given)
        written, value = node.child_by_field_name("type"), node.child_by_field_name("value")
        if written or not value:
            return self.read(file, written, given)
        return self._value(file, value) if file.typed or value.type == "arrow_function" else None


def _is_public(file: File, member: Node) -> bool:
    marks = (it for it in member.children if it.type in ("accessibility_modifier", "private_property_identifier"))
    return all(file.word(it) == "public" for it in marks)


def enumerated(file: File, enum: Node) -> Iterable[tuple[Node, frozenset[str] | None]]:
    """The name of each member, with its value if that is a string."""
    for node in operands(field(enum, "body")):
        value = node.child_by_field_name("value")
        text = value and file.literal(value)
        yield node.child_by_field_name("name") or node, None if text is None else frozenset({text})


def strings(type: Type | None) -> list[str] | None:
    return sorted(type.strings) if isinstance(type, Plain) and type.strings and not type.doubt else None
