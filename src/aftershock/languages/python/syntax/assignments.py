"""The expressions that a variable is set to, as far as its own file shows. They are found by searching the text."""

import re

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import around, operands
from aftershock.languages.python.syntax.parser import Source

SEQUENCES = frozenset({"list", "tuple", "set"})

_MAX_ASSIGNMENTS = 8  # each may name the variable again, so the work grows with a power of this
_SCOPES = frozenset({"function_definition", "class_definition", "module"})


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
        elif is_field and around(statement, _SCOPES) != scope:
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
            values += _items(right) if right.type in SEQUENCES else _items_of(source, right)
        elif statement.type == "augmented_assignment" and not source.word(right).lstrip("f\"'").startswith(("?", "&")):
            values.append(statement)  # which spells nothing that we know
    return values if count <= _MAX_ASSIGNMENTS else [scope]


def _items_of(source: Source, sequence: Node) -> list[Node]:
    is_plain = sequence.type == "identifier" and source.word(sequence).isupper()
    values = _values(source, source.word(sequence).encode(), source.root, len(source.text), is_field=False)
    return [item for value in values for item in _items(value)] if is_plain and values else [sequence]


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
            rows = _items(rest[0])
            cells = [operands(row.children[-1]) if row.type == "call" else _items(row) for row in rows]
            position = names.index(name)
            return [row[position] if len(row) >= len(names) else rest[0] for row in cells]
    return []


def entered(source: Source, name: Node) -> list[Node]:
    """What a `with … as name` around a name enters."""
    statement = name
    while outer := around(statement, ("with_statement",)):
        for item in operands(operands(statement := outer)[0]):
            parts = operands(operands(item)[0])
            if len(parts) == 2 and source.word(parts[1]) == source.word(name):
                return parts[:1]
    return []


def _items(node: Node) -> list[Node]:
    """Those of a literal sequence; of anything else, itself."""
    return operands(node) if node.type in SEQUENCES else [node]
