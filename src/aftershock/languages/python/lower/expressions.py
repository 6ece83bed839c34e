"""Lowers literals, collections and the other expressions that are no name, call, operator or function."""

import re

from tree_sitter import Node

from aftershock.languages.common.lower.lowering import Handler
from aftershock.languages.common.sites import SiteKind
from aftershock.languages.common.syntax.trees import by_kind, operands
from aftershock.languages.python.library import STANDARD_MODULES
from aftershock.languages.python.lower.lowering import Lowering
from aftershock.languages.python.lower.variables import bind
from aftershock.model.facts import NOTHING, OUTSIDE, UNKNOWN, Access, Trait
from aftershock.model.wiring import Meaning

_DOTTED_PATH = re.compile(
    rb"([\w-]++ ?= ?(?=[\w.]++:))?"
    rb"(?P<path>[A-Za-z_]\w*(\.[A-Za-z_]\w*)*[.:][A-Za-z_]\w*(\.[A-Za-z_]\w*)*)"
)
"""An entry point has its name in front."""
_DOT, _COLON = b".:"
# A flat collection of numbers, and of strings that cannot be dotted paths.
_ONLY_LITERALS = re.compile(rb"""[\[({](?:\s*+(?:"[^"\\.:]*+"|'[^'\\.:]*+'|\d[\d.]*+)[,:]?+)++\s*+[\])}]""")
_IMPORTED = re.compile(rb"""(?:^["']+|\n|\\n|;)[ \t]*(?:import|from) ([A-Za-z_]\w*)""")


def _string(code: Lowering, node: Node) -> int:
    text = code.text[node.start_byte : node.end_byte]
    if code.sites.wanted_string(text):
        code.sites.present(SiteKind.STRING, "", code.sites.expression(node), code.line(node))
    if text[0] not in b"\"'":
        for part in node.named_children:
            if part.type == "interpolation":
                code.value(part)
    elif (_DOT in text or _COLON in text) and (path := _DOTTED_PATH.fullmatch(text[1:-1])):
        top, *names = path["path"].decode().replace(":", ".").split(".")
        if top not in STANDARD_MODULES:
            return code.build.spelled(top, names, code.line(node))
    elif text[1:2] == b"_" and text[1:-1] in code.private_methods and code.build.level == "function":
        # A method that spells the name of a private one tells it to code which will call it.
        code.build.prefixed(code.build.receiver(), text[1:-1].decode(), code.line(node))
    elif b"import " in text:
        for top in sorted({name.decode() for name in _IMPORTED.findall(text)} - STANDARD_MODULES):
            code.build.spelled(top, (), code.line(node), Meaning.SOURCE)
    return OUTSIDE


def _interpolation(code: Lowering, node: Node) -> int:
    value, *rest = operands(node)
    method = "__repr__" if any(code.word(part) == "!r" for part in rest) else "__str__"
    code.build.implicit(code.value(value), method, (), code.line(node))
    for part in rest:
        code.value(part)
    return OUTSIDE


def _subscript(code: Lowering, node: Node) -> int:
    parts = node.named_children
    holder = code.value(parts[0])
    for part in parts[1:]:
        code.value(part)
    item = code.build.item(holder, Access.INDEX, code.line(node))
    return holder if parts[-1].type == "slice" else item


def _inner(code: Lowering, node: Node) -> int:
    return code.build.union([code.value(part) for part in node.named_children])


def _splat(code: Lowering, node: Node) -> int:
    return code.build.item(_inner(code, node), Access.ITERATE, code.line(node))


def _collection(code: Lowering, node: Node) -> int:
    if _ONLY_LITERALS.fullmatch(code.text, node.start_byte, node.end_byte):
        return OUTSIDE
    return code.build.collection([code.value(part) for part in node.named_children])


def _pair(code: Lowering, node: Node) -> int:
    parts = node.children
    code.value(parts[0])
    return code.value(parts[-1])


def _comprehension(code: Lowering, node: Node) -> int:
    body, *clauses = operands(node)
    with code.build.block():
        for clause in clauses:
            parts = operands(clause)
            if clause.type == "for_in_clause":
                source = code.build.union([code.value(part) for part in parts[1:]])
                bind(code, parts[0], code.build.item(source, Access.ITERATE, code.line(clause)))
            elif parts:
                code.value(parts[0])
                code.narrow(parts[0])
        return code.build.collection([code.value(body)])


def _conditional(code: Lowering, node: Node) -> int:
    chosen, condition, otherwise = operands(node)[:3]
    code.value(condition)
    return code.build.union((code.branch(chosen, condition, leaves=True), code.value(otherwise)))


def _walrus(code: Lowering, node: Node) -> int:
    parts = node.children
    name, value = code.word(parts[0]), code.value(parts[-1])
    code.build.declare(name, hoist=True)
    code.build.assign(name, value)
    return value


def _yield(code: Lowering, node: Node) -> int:
    code.build.add_traits(Trait.GENERATOR)
    delegates = node.child_count > 1 and node.children[1].type == "from"
    code.build.yields(_splat(code, node) if delegates else _inner(code, node))
    return UNKNOWN


HANDLERS: dict[str, Handler] = by_kind(
    {
        "integer float true false": lambda code, node: OUTSIDE,
        "none ellipsis comment line_continuation": lambda code, node: NOTHING,
        "interpolation format_expression": _interpolation,
        "parenthesized_expression parenthesized_list_splat await type": _inner,
        "list_splat dictionary_splat": _splat,
        "list tuple set dictionary expression_list pattern_list": _collection,
        "list_comprehension set_comprehension dictionary_comprehension generator_expression": _comprehension,
        "string": _string,
        "subscript": _subscript,
        "pair": _pair,
        "keyword_argument": lambda code, node: code.value(node.children[-1]),
        "conditional_expression": _conditional,
        "named_expression": _walrus,
        "yield": _yield,
    }
)
