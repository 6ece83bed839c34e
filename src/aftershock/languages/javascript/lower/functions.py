"""Lowers functions, their parameters, and the patterns that take values apart."""

import re
from collections.abc import Callable

from tree_sitter import Node

from aftershock.languages.common.sites import SiteKind
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.javascript.lower.annotations import annotation, declare_type_parameters
from aftershock.languages.javascript.lower.lowering import Lowering
from aftershock.languages.javascript.syntax.caveats import prototypes
from aftershock.languages.javascript.syntax.parser import bound_names, field, unwrap
from aftershock.model.facts import NOTHING, UNKNOWN, Access, CallKind, Kind, Parameter, Passing, Trait, Type

_UNIMPLEMENTED = re.compile(rb"throw new \w*Error\(\s*.[^\n]{0,40}?(not (yet )?implemented|abstract)", re.IGNORECASE)
_PROPERTY_MARKS = frozenset({"accessibility_modifier", "readonly", "override_modifier"})

This = Callable[[], int]


def define_function(
    code: Lowering,
    title: str,
    node: Node,
    first: Node,
    last: Node | None = None,
    *,
    kind: Kind = "function",
    traits: int = 0,
    bind: bool = True,
    this: This | None = None,
) -> str:
    """Make the function `node` a definition that spans from `first` to `last`."""
    body = node.child_by_field_name("body")
    start = first_work(body) if body else None
    if start is None:
        traits |= Trait.STUB if body is None or title != "constructor" else 0
    elif _UNIMPLEMENTED.match(code.text, start.start_byte):
        traits |= Trait.STUB
    span = code.source.span(first, last, code.line(start or body or node))
    name = code.build.define(title, kind, span, traits, bind=bind)
    if kind == "function" and title[0].isupper() and _is_constructor(code, title, node):
        code.build.shape(name)
    lower_function(code, node, name, traits, this)
    code.sites.definition(SiteKind.FUNCTION, name, title, node)
    return name


def first_work(body: Node) -> Node | None:
    """The first statement of a function's body, or the expression that is its body."""
    if body.type != "statement_block":
        return body
    child = body.named_child(0) if body.named_child_count else None
    while child is not None and child.is_extra:
        child = child.next_named_sibling
    return child


def lower_function(code: Lowering, node: Node, name: str | None, traits: int = 0, this: This | None = None) -> str:
    """Lower parameters and body, and return the key for `closure`. `this` overrides the usual receiver."""
    build, is_arrow = code.build, node.type == "arrow_function"
    traits |= Trait.GENERATOR if node.type.startswith("generator") else 0
    with code.nested(), code.with_this(code.this if is_arrow else this or build.receiver):
        with build.signature_of(name):
            declare_type_parameters(code, node)
            parameters, patterns = _parameters(code, node)
            returns = annotation(code, node, "return_type")
            types = build.local_types()
        with build.function(name, parameters, returns, traits, own_receiver=not is_arrow) as key:
            for type_name, type in types.items():
                build.declare_type(type_name, type)
            for parameter, (written, pattern, default) in zip(parameters, patterns, strict=True):
                if default or pattern.type != "identifier" or written.start_byte != pattern.start_byte:
                    _take_parameter(code, parameter, written, pattern, default)
            body = node.child_by_field_name("body")
            if body is not None and body.type == "statement_block":
                code.statements(body)
            elif body is not None:
                build.returns(code.arrow_body(code, body) or NOTHING)
    return key


def function_value(code: Lowering, node: Node) -> int:
    """A function in an expression. One with a name of its own is a definition."""
    own = node.child_by_field_name("name")
    if own is None:
        return code.build.closure(lower_function(code, node, None))
    with code.build.block():
        code.build.inset(define_function(code, code.word(own), node, node))
        return code.build.name(code.word(own), code.line(node))


def decorate(code: Lowering, decorators: list[Node], target: int) -> None:
    for decorator in decorators:
        code.build.call(code.value(operands(decorator)[0]), (target,), code.line(decorator), (), CallKind.DECORATES)


def _is_constructor(code: Lowering, title: str, node: Node) -> bool:
    """Whether a capitalised function is a class in the old style."""
    text = code.text
    if node.type == "arrow_function":
        return False
    return text.find(b"this.", node.start_byte, node.end_byte) >= 0 or title.encode() in prototypes(text)


def _parameters(code: Lowering, node: Node) -> tuple[list[Parameter], list[tuple[Node, Node, Node | None]]]:
    """The signature's parameters, and for each how it is written: all of it, its pattern and its default."""
    header = node.child_by_field_name("parameters")
    parameters: list[Parameter] = []
    patterns = []
    for written in operands(header) if header else [field(node, "parameter")]:
        pattern, default, type, kind = written, None, None, written.type
        if kind in ("required_parameter", "optional_parameter"):
            pattern, default = field(written, "pattern"), written.child_by_field_name("value")
            type = annotation(code, written)
        elif kind == "assignment_pattern":
            pattern, default = field(written, "left"), field(written, "right")
        if pattern.type == "this":
            _type_this(code, type)
            continue
        passing: int = Passing.POSITION
        if pattern.type == "rest_pattern":
            pattern, passing = operands(pattern)[0], Passing.REST
        name = code.word(pattern) if pattern.type == "identifier" else f"<{len(parameters)}>"
        # Only the compiler insists on an argument, and only where there is an annotation to insist on.
        optional = kind != "required_parameter" or default is not None or written.child_by_field_name("type") is None
        parameters.append(Parameter(name, passing, optional, type))
        patterns.append((written, pattern, default))
    return parameters, patterns


def _type_this(code: Lowering, type: Type | None) -> None:
    if type is not None:
        plain = code.this
        code.this = lambda: code.build.typed(type, NOTHING if (value := plain()) == UNKNOWN else value)


def _take_parameter(code: Lowering, parameter: Parameter, written: Node, pattern: Node, default: Node | None) -> None:
    build, line = code.build, code.line(written)
    value = build.name(parameter.name, line)
    if default is not None:
        value = build.union((value, code.value(default)))
        build.assign(parameter.name, value)
    if pattern.type != "identifier":
        declare(code, pattern)
        _declare_inline_types(code, pattern, written.child_by_field_name("type"))
        bind(code, pattern, value)
    elif written.start_byte != pattern.start_byte:
        parts = written.children
        decorate(code, [part for part in parts if part.type == "decorator"], UNKNOWN)
        if any(part.type in _PROPERTY_MARKS for part in parts):
            build.store_member(build.receiver(), parameter.name, value, line, parameter.type)


def _declare_inline_types(code: Lowering, pattern: Node, written: Node | None) -> None:
    """In `({ cart }: { cart: Cart })` the object type has no shape, but it does describe each name."""
    shape = operands(written)[0] if written else None
    if shape is None or shape.type != "object_type":
        return
    names = {code.word(name) for name in bound_names(pattern)}
    for member in operands(shape):
        if member.type == "property_signature" and (name := code.source.key(field(member, "name"))) in names:
            code.build.declare(name, type=annotation(code, member))


def declare(code: Lowering, pattern: Node, *, hoist: bool = False) -> None:
    for name in bound_names(pattern):
        code.build.declare(code.word(name), hoist=hoist)


def bind(code: Lowering, target: Node, value: int, only: str = "") -> None:
    """Assign to a name, a member, an item or a pattern. With `only`, a pattern's other names are left out."""
    build, kind = code.build, target.type
    if kind in ("identifier", "shorthand_property_identifier_pattern"):
        build.assign(code.word(target), value)
    elif kind == "member_expression":
        parts = target.children
        build.store_member(code.value(parts[0]), code.word(parts[-1]), value, code.line(parts[-1]))
    elif kind == "subscript_expression":
        holder, index = code.value(field(target, "object")), field(target, "index")
        if name := code.source.literal(index):
            build.store_member(holder, name, value, code.line(index))
        else:
            code.value(index)
            build.store_item(holder, value, code.line(index))
    elif kind in ("assignment_pattern", "object_assignment_pattern"):
        bind(code, field(target, "left"), build.union((value, code.value(field(target, "right")))), only)
    elif kind in ("object_pattern", "array_pattern"):
        with code.nested():
            for part in operands(target):
                if not only or any(code.word(name) == only for name in bound_names(part)):
                    _bind_part(code, kind, part, value, only)
    elif (inner := unwrap(target)) is not target:
        bind(code, inner, value, only)


def _bind_part(code: Lowering, kind: str, part: Node, whole: int, only: str) -> None:
    build, line = code.build, code.line(part)
    if part.type == "rest_pattern":
        bind(code, operands(part)[0], whole, only)
    elif kind == "array_pattern":
        # A map is known by its values alone, so the second part of one of its entries is the entry itself.
        before = part.prev_sibling
        is_second = before is not None and before.type == "," and _is_pair(part.parent)
        bind(code, part, build.union((build.item(whole, Access.UNPACK, line), whole if is_second else NOTHING)), only)
    elif part.type == "pair_pattern":
        key, target = field(part, "key"), field(part, "value")
        if key.type == "computed_property_name":
            code.value(operands(key)[0])
            bind(code, target, build.item(whole, Access.INDEX, line), only)
        else:
            how = CallKind.GUARDED if target.type == "assignment_pattern" else 0
            bind(code, target, build.member(whole, code.source.key(key), line, how), only)
    elif part.type == "object_assignment_pattern":
        bind(code, part, build.member(whole, code.word(field(part, "left")), line, CallKind.GUARDED), only)
    else:
        bind(code, part, build.member(whole, code.word(part), line), only)


def _is_pair(pattern: Node | None) -> bool:
    return pattern is not None and pattern.child_count <= len("[k,v,]")
