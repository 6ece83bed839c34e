"""The constructor of a dataclass or a named tuple, where the class's own text shows all of it."""

import re
from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.python.syntax.parser import Source
from aftershock.model.facts import Parameter, Passing, Signature

_DATACLASS: Final = re.compile(r"@(dataclasses\.)?dataclass(\((\s*(frozen|slots|order|eq|repr|kw_only)=\w+,?)*\s*\))?")
_NAMED_TUPLE: Final = re.compile(r"\((typing\.)?NamedTuple\)")
_ANOTHERS: Final = re.compile(
    rb"^[ \t]*from (?!dataclasses |typing )\S+ import .*\b(dataclass|dataclasses|field)\b", re.M
)
_PLAIN: Final = frozenset({"expression_statement", "function_definition", "decorated_definition", "pass_statement"})
_FIELD: Final = re.compile(r"(dataclasses\.)?field\(")


def constructor(source: Source, node: Node) -> Signature | None:
    """None for any other class, and for one with a base, a second decorator, or fields that are not all alike."""
    parent, bases, body = node.parent, node.child_by_field_name("superclasses"), node.child_by_field_name("body")
    is_decorated = parent is not None and parent.type == "decorated_definition"
    decorators = operands(parent)[:-1] if is_decorated else []
    header = "".join(map(source.word, (*decorators, bases)))
    if not body or not (_DATACLASS.fullmatch(header) or _NAMED_TUPLE.fullmatch(header)):
        return None
    statements = operands(body)
    if _ANOTHERS.search(source.text) or any(each.type not in _PLAIN for each in statements):
        return None
    parameters, passing = {}, Passing.KEYWORD if "kw_only=True" in header else Passing.EITHER
    for assignment in (each.children[0] for each in statements if each.children[0].type == "assignment"):
        name, type, value = (source.field(assignment, field) for field in ("left", "type", "right"))
        if "KW_ONLY" in type or name.startswith("__") or re.search(r"\b(init|kw_only)\s*=", value):
            return None
        if type and "ClassVar" not in type:
            is_optional = bool(value) and (not _FIELD.match(value) or "default" in value or "**" in value)
            parameters[name] = Parameter(name, passing, is_optional)
    return Signature(tuple(parameters.values()))
