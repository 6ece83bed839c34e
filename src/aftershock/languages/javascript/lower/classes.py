"""Lowers classes, and TypeScript's interfaces, type aliases and enums."""

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.javascript.lower.annotations import (
    LIKE_FIRST,
    annotation,
    declare_type_parameters,
    function_type,
    mention_types,
    read_type,
    type_ref,
)
from aftershock.languages.javascript.lower.functions import decorate, define_function
from aftershock.languages.javascript.lower.lowering import Lowering
from aftershock.languages.javascript.lower.parts import add_part
from aftershock.languages.javascript.syntax.parser import FUNCTIONS, field, unwrap
from aftershock.model.facts import OUTSIDE, UNKNOWN, CallKind, Ref, Trait

_METHODS = frozenset({"method_definition", "method_signature", "abstract_method_signature"})
_FIELDS = frozenset({"field_definition", "public_field_definition"})
_ERASED = Trait.INTERFACE | Trait.TYPE_ONLY


def define_class(code: Lowering, title: str, node: Node, outer: Node) -> str:
    build = code.build
    heritage = next((part for part in node.children if part.type == "class_heritage"), None)
    parent, implemented = _heritage(heritage)
    with build.owned_by(build.qualify(title)):
        bases = _bases(code, parent) if parent else []
        interfaces = [ref for written in implemented for ref in _interface_refs(code, written)]
    name = build.define_class(title, code.source.span(outer), bases, interfaces)
    build.declarations[name].traits &= ~_ERASED  # an interface of the same name merges into the class
    with code.with_this(build.receiver), build.owned_by(name):
        holders = (node,) if outer is node else (outer, node)
        if decorators := [part for holder in holders for part in holder.children_by_field_name("decorator")]:
            decorate(code, decorators, build.name(title, code.line(node)))
            code.sites.decorated(name, decorators, node)
            build.declarations[name].traits |= Trait.ANNOTATED
        with build.members(name):
            declare_type_parameters(code, node)
            for arguments in (part for clause in operands(heritage) for part in operands(clause) if part != parent):
                mention_types(code, arguments if code.source.typed else None)
            _class_body(code, name, field(node, "body"))
    return name


def class_value(code: Lowering, node: Node) -> int:
    own = node.child_by_field_name("name")
    title = code.word(own) if own else "<class>"
    with code.build.block():
        code.build.inset(define_class(code, title, node, node))
        return code.build.name(title, code.line(node))


def member_traits(title: str, node: Node) -> int:
    """What the words before a member's name say."""
    traits = Trait.PRIVATE if title.startswith(("#", "_")) else 0
    for part in node.children:
        kind = part.type
        if kind in ("static", "static get"):
            traits |= Trait.STATIC
        if kind in ("get", "set", "static get"):
            traits |= Trait.PROPERTY
        elif kind == "*":
            traits |= Trait.GENERATOR
        elif kind == "accessibility_modifier" and part.children[0].type != "public":
            traits |= Trait.PRIVATE
        elif kind == "formal_parameters":
            break
    return traits


def _heritage(heritage: Node | None) -> tuple[Node | None, list[Node]]:
    parent, implemented = None, []
    for clause in operands(heritage):
        if clause.type == "implements_clause":
            implemented = operands(clause)
        else:
            parent = field(clause, "value") if clause.type == "extends_clause" else clause
    return parent, implemented


def _bases(code: Lowering, parent: Node) -> list[Ref]:
    """A mixin's result cannot be named, but it has the members of the classes that went in."""
    if ref := code.alias(unwrap(parent)):
        return [ref]
    code.value(parent)
    bases: list[Ref] = [()]
    pending = [parent]
    while pending:
        node = unwrap(pending.pop())
        if node.type == "call_expression":
            pending += reversed(operands(node.children[-1]))
        elif (names := code.source.dotted(node)) and names[-1][0].isupper():
            bases.append(code.build.ref(names))
    return bases


def _class_body(code: Lowering, name: str, body: Node) -> None:
    build = code.build
    decorators: list[Node] = []  # TypeScript's grammar puts a method's decorators beside it
    for node in operands(body):
        kind = node.type
        if kind == "decorator":
            decorators.append(node)
            continue
        if kind in _METHODS or kind in _FIELDS:
            _member(code, name, node, decorators)
        elif kind == "class_static_block":
            with build.with_receiver(name, True):
                code.statements(field(node, "body"))
        decorators = []


def _member(code: Lowering, shape: str, node: Node, before: list[Node]) -> None:
    build, first = code.build, before[0] if before else node
    key = node.child_by_field_name("name") or field(node, "property")
    title = code.source.key(key)
    traits = member_traits(title, node)
    value = node.child_by_field_name("value")
    function = node if node.type in _METHODS else value and unwrap(value)
    if function is not None and (function is node or function.type in FUNCTIONS):
        name = define_function(code, title, function, first, node, kind="method", traits=traits)
    else:
        name, static = build.qualify(title), bool(traits & Trait.STATIC)
        with build.owned_by(name) if static else build.on_construction(name):
            type = annotation(code, node)
            build.define(title, "variable", code.source.span(first, node), traits, type=type, is_bare=value is None)
            if value is not None:
                with build.with_receiver(shape, static):
                    build.store(name, code.value(value))
        if value is not None and not static and value.type in ("call_expression", "new_expression"):
            # Making an instance runs this, whether or not anything reads the field.
            with build.on_construction(shape), build.with_receiver(shape, False):
                build.member(build.receiver(), title, code.line(node), CallKind.IMPLICIT)
    decorators = before + node.children_by_field_name("decorator")
    if decorators and name in build.declarations:
        build.declarations[name].traits |= Trait.ANNOTATED
    if decorators or key.type == "computed_property_name":
        with build.owned_by(name):
            decorate(code, decorators, UNKNOWN)
            if function is node:
                code.sites.decorated(name, decorators, node)
            if key.type == "computed_property_name":
                code.value(operands(key)[0])


def define_interface(code: Lowering, node: Node, outer: Node) -> str:
    clauses = [part for part in node.children if part.type == "extends_type_clause"]
    return _interface(code, node, outer, [base for c in clauses for base in operands(c)], [field(node, "body")])


def define_type_alias(code: Lowering, node: Node, outer: Node) -> str:
    """An alias of an object type, or of a choice among several, is an interface in all but name."""
    build, title, value = code.build, code.word(field(node, "name")), field(node, "value")
    parts = _parts(value, ("intersection_type", "parenthesized_type", "union_type", "conditional_type"))
    if any(part.type != "object_type" for part in parts):
        parts = _parts(value, ("intersection_type",))
    bodies = [part for part in parts if part.type == "object_type"]
    if any(member.type.endswith(("property_signature", "method_signature")) for b in bodies for member in b.children):
        return _interface(code, node, outer, [part for part in parts if part.type != "object_type"], bodies)
    with build.signature_of(build.qualify(title) if build.at_top else None):
        declare_type_parameters(code, node)
        denotes = read_type(code, value)
    if not build.at_top:
        build.declare_type(title, denotes)
        return title
    is_value = build.qualify(title) in build.declarations
    return build.define(title, "variable", code.source.span(outer), 0 if is_value else Trait.TYPE_ONLY, denotes=denotes)


def _parts(node: Node, joints: tuple[str, ...]) -> list[Node]:
    parts, pending = [], [node]
    while pending:
        part = pending.pop()
        if part.type in joints:
            pending += reversed(operands(part)[2 if part.type == "conditional_type" else 0 :])
        else:
            parts.append(part)
    return parts


def _interface(code: Lowering, node: Node, outer: Node, extended: list[Node], bodies: list[Node]) -> str:
    build, title = code.build, code.word(field(node, "name"))
    name = build.qualify(title)
    with build.signature_of(name):
        declare_type_parameters(code, node)
        bases = [ref for base in extended for ref in _interface_refs(code, base)]
        for base in extended:
            mention_types(code, base)
    known = build.declarations.get(name)
    kind, traits = (known.kind, known.traits) if known else ("class", _ERASED)
    build.define_class(title, code.source.span(outer), bases, traits=_ERASED)
    build.declarations[name].kind, build.declarations[name].traits = kind, traits
    with build.owned_by(name), build.members(name):
        declare_type_parameters(code, node)
        for member in (member for body in bodies for member in operands(body)):
            if member.type == "method_signature":
                key = code.source.key(field(member, "name"))
                traits = member_traits(key, member) | Trait.TYPE_ONLY
                define_function(code, key, member, member, kind="method", traits=traits)
            elif member.type == "property_signature":
                build.slot(name, code.source.key(field(member, "name")), annotation(code, member))
                add_part(code, name, member, Trait.TYPE_ONLY)
            elif member.type == "call_signature":
                build.slot(name, "()", function_type(code, member))
            else:
                mention_types(code, member)
    return name


def _interface_refs(code: Lowering, node: Node) -> list[Ref]:
    while node.type == "generic_type":
        head = node.children[0]
        node = operands(node.children[-1])[0] if code.word(head) in LIKE_FIRST else head
    ref = () if code.build.declared_type(code.word(node)) else type_ref(code, node)
    return [ref] if ref else []


def define_enum(code: Lowering, node: Node, outer: Node) -> str:
    build = code.build
    name = build.define_class(code.word(field(node, "name")), code.source.span(outer), ())
    with build.members(name, visible=True):
        for member in operands(field(node, "body")):
            has_value = member.type == "enum_assignment"
            title = code.source.key(field(member, "name") if has_value else member)
            with build.owned_by(build.define(title, "variable", code.source.span(member), Trait.STATIC)):
                if has_value:
                    code.value(field(member, "value"))
                build.assign(title, OUTSIDE)
    return name
