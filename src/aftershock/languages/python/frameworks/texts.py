"""What a string expression may spell, as far as its own file shows. Each computed part is a `HOLE`.

This is what the linker matches as it goes. `addresses` also follows constants into other files, for later.
"""

import re
from itertools import product

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.common.topics import HOLE
from aftershock.languages.python.frameworks.sites import items
from aftershock.languages.python.syntax.parser import Source

ROUTE_NAME = "\1"
"""Stands on both sides of a route's name, where a text starts with the URL of that route."""
REVERSES = frozenset({"reverse", "reverse_lazy", "url_for", "url_path_for", "resolve_url"})
PERCENT_FIELD = re.compile(r"%(\(\w+\))?[sdri]")
FORMAT_FIELD = re.compile(r"\{[^{}]*\}")

_MAX_STEPS = 5
_MAX_TEXTS = 32
_MAX_ASSIGNMENTS = 8  # each may name the variable again, so the work grows with a power of this
_WORD = re.compile(r"[A-Za-z][\w-]*")
_SCOPES = frozenset({"function_definition", "class_definition", "module"})


def texts(source: Source, node: Node, steps: int = _MAX_STEPS) -> list[str]:
    found = list(dict.fromkeys(_texts(source, node, steps - 1))) if steps else []
    return found if 0 < len(found) <= _MAX_TEXTS else [HOLE]


def _texts(source: Source, node: Node, steps: int) -> list[str]:
    kind = node.type
    if kind == "string":
        parts = node.children[1:-1]
        return _joined([_part(source, part, index, steps) for index, part in enumerate(parts)])
    if kind in ("concatenated_string", "parenthesized_expression"):
        return _joined([texts(source, part, steps) for part in operands(node)])
    if kind == "binary_operator":
        left, right = operands(node)[0], operands(node)[-1]
        if any(part.type == "%" for part in node.children):
            return [PERCENT_FIELD.sub(HOLE, text) for text in texts(source, left, steps)]
        return _joined([texts(source, left, steps), texts(source, right, steps)])
    if kind == "call":
        callee, arguments = node.children[0], operands(node.children[-1])
        name = source.word(callee).rpartition(".")[2]
        if name == "format" and callee.type == "attribute":
            return [FORMAT_FIELD.sub(HOLE, text) for text in texts(source, callee.children[0], steps)]
        if name in REVERSES and arguments:
            return [f"{ROUTE_NAME}{text}{ROUTE_NAME}" for text in texts(source, arguments[0], steps)]
        return []
    return [text for value in assigned(source, node) for text in texts(source, value, steps)]


def _part(source: Source, part: Node, index: int, steps: int) -> list[str]:
    if part.type != "interpolation":
        return [source.word(part)]
    # A later field is most often an id, which fits any route, but it may be one of a few words.
    found = texts(source, operands(part)[0], steps)
    return found if index == 0 or all(map(_WORD.fullmatch, found)) else [HOLE]


def _joined(parts: list[list[str]]) -> list[str]:
    joined = [""]
    for options in parts:
        joined = ["".join(pair) for pair in product(joined, options)]
        if len(joined) > _MAX_TEXTS:
            return []
    return joined


def assigned(source: Source, node: Node) -> list[Node]:
    """The expressions that a variable, or a field of `self`, is set to. Empty where they are not all known."""
    names = source.dotted(node)
    is_field = len(names) == 2 and names[0] in ("self", "cls")
    if len(names) != 1 and not is_field:
        return []
    name = names[-1].encode()
    scope = node.parent
    while scope is not None:
        kind = scope.type
        if is_field and kind == "class_definition":
            title = source.word(scope.children[1]).encode()
            is_base = source.text.find(b"(" + title, scope.end_byte) >= 0  # a subclass may set it otherwise
            return [] if is_base else _values(source, name, scope, scope.end_byte, is_field=True)
        if not is_field and kind in _SCOPES and kind != "class_definition":
            end = scope.end_byte if kind == "module" else node.start_byte
            if values := _values(source, name, scope, end, is_field=False):
                return values
            parameters = scope.child_by_field_name("parameters")
            if parameters and names[0] in re.findall(r"\w+", source.word(parameters)):
                return _parametrized(source, names[0], scope)
        scope = scope.parent
    return []


def _values(source: Source, name: bytes, scope: Node, end: int, *, is_field: bool) -> list[Node]:
    values: list[Node] = []
    text, start, count = source.text, scope.start_byte, 0
    while (at := text.find(name + b" ", start, end)) >= 0:
        start = at + len(name)
        if not text.startswith((b" = ", b" in ", b" += "), start):
            continue
        target = scope.descendant_for_byte_range(at, start)
        if target is None or target.start_byte != at or (statement := target.parent) is None:
            continue
        if scope.type == "module" and text[at - 1 : at] not in (b"", b"\n"):
            continue
        if is_field and statement.type == "attribute":
            target, statement = statement, statement.parent or statement
        elif is_field and _scope_of(statement) != scope:
            continue
        right = statement.child_by_field_name("right")
        if right is None or statement.child_by_field_name("left") != target or right.end_byte > end:
            continue
        count += 1
        block = statement.parent.parent if statement.type == "assignment" and statement.parent else None
        if block is not None and not is_field and block.end_byte >= end:
            values, count = [right], 1  # it certainly runs first, so earlier values are gone
        elif statement.type == "assignment":
            values.append(right)
        elif statement.type in ("for_statement", "for_in_clause"):
            values += items(right) if right.type in ("list", "tuple", "set") else _items_of(source, right)
        elif statement.type == "augmented_assignment" and not source.word(right).lstrip("f\"'").startswith(("?", "&")):
            values.append(statement)  # which spells nothing that we know
    return values if count <= _MAX_ASSIGNMENTS else [scope]


def _items_of(source: Source, sequence: Node) -> list[Node]:
    is_plain = sequence.type == "identifier" and source.word(sequence).isupper()
    values = _values(source, source.word(sequence).encode(), source.root, len(source.text), is_field=False)
    return [item for value in values for item in items(value)] if is_plain and values else [sequence]


def _scope_of(node: Node) -> Node:
    while node.type not in _SCOPES and node.parent is not None:
        node = node.parent
    return node


def _parametrized(source: Source, name: str, function: Node) -> list[Node]:
    """The values that `pytest.mark.parametrize` gives a parameter."""
    outer = function.parent
    for decorator in operands(outer)[:-1] if outer and outer.type == "decorated_definition" else ():
        mark = operands(decorator)[0]
        if mark.type != "call" or not source.word(mark.children[0]).endswith("parametrize"):
            continue
        header, *rest = operands(mark.children[-1]) or [mark]
        names = re.findall(r"\w+", source.word(header))
        if name in names and rest:
            rows = items(rest[0])
            cells = [operands(row.children[-1]) if row.type == "call" else items(row) for row in rows]
            position = names.index(name)
            return [row[position] if len(row) >= len(names) else rest[0] for row in cells]
    return []
