"""Lowers functions, lambdas and classes, with their parameters and decorators."""

import re
from collections.abc import Sequence
from functools import lru_cache

from tree_sitter import Node

from aftershock.languages.common.lower.lowering import Handler
from aftershock.languages.common.sites import SiteKind, Subject
from aftershock.languages.common.syntax.trees import by_kind, operands
from aftershock.languages.python.lower.annotations import type_variable
from aftershock.languages.python.lower.lowering import Lowering
from aftershock.languages.python.lower.marks import callee_of, note_marks, note_stop
from aftershock.languages.python.lower.variables import privacy
from aftershock.languages.python.syntax.parser import field_id, kind_id
from aftershock.model.facts import FIRST_REGISTER, CallKind, Form, Parameter, Passing, Trait, Type

_TRAITS = {
    "staticmethod": Trait.STATIC,
    "classmethod": Trait.CLASS_METHOD,
    "abstractmethod": Trait.STUB,
    "overload": Trait.STUB,
    "abstractproperty": Trait.STUB | Trait.PROPERTY,
    "classproperty": Trait.PROPERTY | Trait.CLASS_METHOD,
    **dict.fromkeys(("setter", "getter", "deleter", "reify", "computed_field"), Trait.PROPERTY),
    # These hand back what they were given, with its signature.
    **dict.fromkeys(("override", "final", "contextmanager", "asynccontextmanager", "cache", "lru_cache"), 0),
}
_IMPLICIT_CLASS_METHODS = frozenset({"__new__", "__init_subclass__", "__class_getitem__"})
_PLAIN_PARAMETERS = re.compile(rb"\([A-Za-z_]\w*(, [A-Za-z_]\w*)*\):")
_DECORATED, _FUNCTION = map(kind_id, ("decorated_definition", "function_definition"))
_EXPRESSION, _RETURN = map(kind_id, ("expression_statement", "return_statement"))
_INERT = frozenset(map(kind_id, ("string", "ellipsis", "pass_statement", "comment")))
_NAME, _BODY, _PARAMETERS, _RETURN_TYPE = map(field_id, ("name", "body", "parameters", "return_type"))
_TYPE_PARAMETERS = field_id("type_parameters")

Defaults = Sequence[tuple[str, Node]]


def _define(code: Lowering, outer: Node) -> None:
    """A function or a class, with any decorators."""
    node, decorators = outer, []
    if outer.kind_id == _DECORATED:
        *heads, node = operands(outer)
        decorators = [operands(head)[0] for head in heads if head.type == "decorator"]
    word, body = node.child_by_field_id(_NAME), node.child_by_field_id(_BODY)
    if word is None or body is None:
        return
    end = word.end_byte
    if not code.text.startswith(b"(", end) and (generics := node.child_by_field_id(_TYPE_PARAMETERS)):
        for parameter in operands(generics):
            name, _, bound = code.word(parameter).partition(":")
            type = type_variable(bound.replace(",", "|"), code.build, code.line(parameter))
            code.build.declare_type(name.strip("* \n"), type)
    title, is_class = code.text[word.start_byte : end].decode(), node.kind_id != _FUNCTION
    name = (_class if is_class else _function)(code, title, outer, node, body, decorators)
    if operands(node.child_by_field_name("superclasses")) if is_class else code.build.level != "class":
        code.sites.definition(SiteKind.CLASS if is_class else SiteKind.FUNCTION, name, title, node)
    if decorators:
        note_marks(code, name, decorators)
        _decorate(code, name, title, decorators, is_class=is_class)


def _function(code: Lowering, title: str, outer: Node, node: Node, body: Node, decorators: list[Node]) -> str:
    build = code.build
    is_method = build.level == "class"
    first, is_stub = _first_work(code.text, body)
    traits = privacy(title) | (_decorator_traits(code, decorators) if decorators else 0)
    if is_stub:
        traits |= Trait.STUB
    if is_method and not traits & Trait.STATIC:
        traits |= Trait.TAKES_RECEIVER | (Trait.CLASS_METHOD if title in _IMPLICIT_CLASS_METHODS else 0)
    span = code.source.span(outer, body_line=code.line(first))
    name = build.define(title, "method" if is_method else "function", span, traits, is_bare=code.type_only)
    note_stop(code, name, first)
    parameters, defaults, returns = _signature(code, name, node, body)
    is_async = code.text.startswith(b"async", node.start_byte)
    with build.function(name, parameters, returns, traits | Trait.ASYNC * is_async):
        if defaults:
            _apply_defaults(code, defaults, span.start_line)
        if not is_method and first.kind_id == _RETURN and first.child_count > 1:
            code.sites.result(title, first.children[1])
        code.statements(body)
    return name


def _lambda(code: Lowering, node: Node) -> int:
    parameters, defaults = _parameters(code, node.child_by_field_name("parameters"))
    with code.build.function(None, parameters) as key:
        _apply_defaults(code, defaults, code.line(node))
        code.build.returns(code.value(node.children[-1]))
    return code.build.closure(key)


def _signature(code: Lowering, name: str, node: Node, body: Node) -> tuple[Sequence[Parameter], Defaults, Type | None]:
    header = code.text[node.start_byte : body.start_byte]
    if plain := _plain_parameters(header[header.find(b"(") :].rstrip()):
        return plain, (), None
    with code.build.owned_by(name):
        parameters, defaults = _parameters(code, node.child_by_field_id(_PARAMETERS))
        return parameters, defaults, code.annotation(node.child_by_field_id(_RETURN_TYPE))


@lru_cache(maxsize=1024)
def _plain_parameters(text: bytes) -> tuple[Parameter, ...]:
    """From the end of a header with only bare names, such as `(self, request):`. Empty for any other."""
    return tuple(map(Parameter, text[1:-2].decode().split(", "))) if _PLAIN_PARAMETERS.fullmatch(text) else ()


def _parameters(code: Lowering, node: Node | None) -> tuple[list[Parameter], Defaults]:
    """A function's parameters, and the defaults by name."""
    parameters: list[Parameter] = []
    defaults = []
    passing = Passing.EITHER
    for part in node.named_children if node else ():
        kind, type, default = part.type, None, None
        if kind in ("typed_parameter", "default_parameter", "typed_default_parameter"):
            type = code.annotation(part.child_by_field_name("type"))
            default = part.child_by_field_name("value")
            part = part.children[0]
            kind = part.type
        if kind == "identifier":
            parameters.append(Parameter(code.word(part), passing, default is not None, type))
            if default is not None:
                defaults.append((parameters[-1].name, default))
        elif kind in ("list_splat_pattern", "dictionary_splat_pattern"):
            rest = Passing.REST if kind == "list_splat_pattern" else Passing.REST_KEYWORDS
            items = Type(Form.ITEMS, (), (type,)) if type else None
            parameters.append(Parameter(code.word(part.children[-1]), rest, True, items))
            code.rests.add(code.word(part))
            passing = Passing.KEYWORD
        elif kind == "keyword_separator":
            passing = Passing.KEYWORD
        elif kind == "positional_separator":
            parameters = [Parameter(p.name, Passing.POSITION, p.optional, p.type) for p in parameters]
    return parameters, defaults


def _apply_defaults(code: Lowering, defaults: Defaults, line: int) -> None:
    """Inside a function, let each parameter also hold its default."""
    for name, node in defaults:
        # `def f(x=x)` means the `x` outside, which the parameter now hides.
        with code.build.outside_parameters():
            value = code.value(node)
        if value >= FIRST_REGISTER:
            code.build.assign(name, code.build.union((code.build.name(name, line), value)))


def _first_work(text: bytes, body: Node) -> tuple[Node, bool]:
    """Where a function starts to do something, and whether it is a stub."""
    statements = body.named_children
    for position, statement in enumerate(statements[:4], 1):
        if not _does_nothing(statement):
            refuses = text.startswith(b"raise NotImplementedError", statement.start_byte)
            return statement, refuses and all(map(_does_nothing, statements[position:4]))
    return body, len(statements) <= 4


def _does_nothing(statement: Node) -> bool:
    kind = statement.kind_id
    if kind == _EXPRESSION and (first := statement.child(0)):
        kind = first.kind_id
    return kind in _INERT


def _class(code: Lowering, title: str, outer: Node, node: Node, body: Node, decorators: list[Node]) -> str:
    build = code.build
    header = node.child_by_field_name("superclasses")
    arguments = operands(header) if header else []
    named = [a.children[0] if a.type == "subscript" else a for a in arguments if a.type != "keyword_argument"]
    bases = [build.ref(names) if (names := code.source.dotted(base)) else () for base in named]
    is_protocol = code.mentions_protocol and any(code.qualified(b).rpartition(".")[2] == "Protocol" for b in named)
    traits = privacy(title) | (Trait.INTERFACE if is_protocol else 0)
    name = build.define_class(title, code.source.span(outer), bases, traits=traits)
    with build.owned_by(name):
        for argument in arguments:
            if argument.type == "subscript":
                code.annotation(argument)
            elif argument.type == "keyword_argument" and code.word(argument).startswith("metaclass"):
                build.call(code.value(argument), (), code.line(argument), (), CallKind.SPREAD)
            elif not (names := code.source.dotted(argument)):
                code.value(argument)
            elif build.is_local(names[0]):  # a base that only flow can find, and whose constructor will run
                build.call(code.value(argument), (), code.line(argument), (), CallKind.SPREAD | CallKind.DECORATES)
        with build.members(name, visible=True):
            code.statements(body)
    return name


def _decorator_traits(code: Lowering, decorators: list[Node]) -> int:
    traits = 0
    for decorator in decorators:
        last = code.qualified(callee_of(decorator)).rpartition(".")[2]
        traits |= _TRAITS.get(last, Trait.PROPERTY if last.lower().endswith("property") else Trait.DECORATED)
    return traits


def _decorate(code: Lowering, name: str, title: str, decorators: list[Node], *, is_class: bool) -> None:
    build = code.build
    with build.owned_by(name):
        value = build.name(title, code.line(decorators[0])) if is_class else build.closure(name)
        results = []
        for decorator in reversed(decorators):
            line = code.line(decorator)
            results.append(build.call(code.value(decorator), (value,), line, (), CallKind.DECORATES))
            code.sites.written(SiteKind.DECORATOR, decorator, Subject(title, value, is_class))
        if build.declarations[name].traits & (Trait.DECORATED | Trait.PROPERTY) == Trait.DECORATED:
            build.store_decorated(name, build.union(results))


HANDLERS: dict[str, Handler] = by_kind(
    {
        "function_definition class_definition decorated_definition": _define,
        "lambda": _lambda,
    }
)
