"""What a string expression may spell, with a reference for each name that another file may give a value."""

import re
from typing import TYPE_CHECKING

from tree_sitter import Node

from aftershock.languages.common import contracts
from aftershock.languages.common.contracts import COMPUTED
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.python.frameworks.sites import is_global, site_at
from aftershock.languages.python.frameworks.texts import FORMAT_FIELD, PERCENT_FIELD, assigned

if TYPE_CHECKING:
    from aftershock.languages.python.lower.lowering import Lowering

_MAX_STEPS = 6
_MAX_VALUES = 3
_FIELD = re.compile(f"{PERCENT_FIELD.pattern}|{FORMAT_FIELD.pattern}")
_UNCHANGED = frozenset({"rstrip", "strip", "lstrip", "removesuffix", "encode"})
_CLIENT_CLASS = re.compile(r"(Client|Session)\Z")
_MAY_BE_ADDRESS = re.compile(rb"""f?["'][^\s"']*/""")
_SPELLS = frozenset({"string", "binary_operator", "boolean_operator", "call", "identifier", "attribute"})


def spell(code: "Lowering", node: Node | None, steps: int = _MAX_STEPS) -> list[str]:
    found = _spell(code, node, steps - 1) if node and steps else []
    return list(dict.fromkeys(found)) or [COMPUTED]


def _spell(code: "Lowering", node: Node, steps: int) -> list[str]:
    kind, word = node.type, code.source.word
    if kind == "string":
        return contracts.joined(
            spell(code, operands(part)[0], steps) if part.type == "interpolation" else [word(part)]
            for part in node.children[1:-1]
        )
    parts = operands(node)
    if kind in ("concatenated_string", "parenthesized_expression"):
        return contracts.joined(spell(code, part, steps) for part in parts)
    if kind == "binary_operator":
        operator = word(node.child_by_field_name("operator") or node)
        if operator == "%":
            return _formatted(code, parts[0], operands(parts[-1]) if parts[-1].type == "tuple" else parts[-1:], steps)
        return contracts.joined(spell(code, part, steps) for part in parts) if operator == "+" else []
    if kind == "boolean_operator":
        return spell(code, parts[-1], steps)
    if kind == "conditional_expression":
        return spell(code, parts[0], steps) + spell(code, parts[-1], steps)
    return _result(code, node, steps) if kind == "call" else _value(code, node, steps)


def _formatted(code: "Lowering", template: Node, values: list[Node], steps: int) -> list[str]:
    """Only a leading field is looked up: later ones are ids, which fit any route."""
    first = spell(code, values[0], steps)[0] if values else COMPUTED
    return [_FIELD.sub(lambda at: COMPUTED if at.start() else first, text) for text in spell(code, template, steps)]


def _result(code: "Lowering", call: Node, steps: int) -> list[str]:
    callee, arguments = call.children[0], operands(call.children[-1])
    name = code.source.word(callee).rpartition(".")[2]
    if callee.type == "attribute" and name == "format":
        return _formatted(code, callee.children[0], arguments, steps)
    if callee.type == "attribute" and name in _UNCHANGED:
        return spell(code, callee.children[0], steps)
    if name == "urljoin" and len(arguments) == 2:
        return contracts.joined((spell(code, arguments[0], steps), ["/"], spell(code, arguments[1], steps)))
    if len(arguments) == 2 and code.source.word(callee).endswith(("getenv", "environ.get")):
        return spell(code, arguments[1], steps)
    if arguments and contracts.URL_NAME.search(name):
        return [contracts.through_helper(text) for text in spell(code, arguments[0], steps) if text.startswith("/")]
    return []


def _value(code: "Lowering", node: Node, steps: int) -> list[str]:
    names = code.source.dotted(node)
    if not names:
        return []
    if is_global(code, names):
        is_member = len(names) > 2 and names[-1] == "value"  # of an enum
        return [contracts.reference(code.build.ref(names[:-1] if is_member else names))]
    values = assigned(code.source, node)
    return [text for value in values for text in spell(code, value, steps)] if len(values) <= _MAX_VALUES else []


def base_of(code: "Lowering", client: Node) -> str:
    """What a client puts before its URLs."""
    names = code.source.dotted(client)
    if is_global(code, names):
        return contracts.reference((*code.build.ref(names), contracts.BASE))
    made = [client] if client.type == "call" else assigned(code.source, client) or _entered(code, client)
    bases = {base for each in made if (base := _given_base(code, each)) is not None}
    return f"{bases.pop()}/" if len(bases) == 1 else COMPUTED


def _entered(code: "Lowering", name: Node) -> list[Node]:
    """What `with … as name` around a name enters."""
    around = name.parent
    while around is not None:
        for item in operands(operands(around)[0]) if around.type == "with_statement" else ():
            parts = operands(operands(item)[0])
            if len(parts) == 2 and code.source.word(parts[1]) == code.source.word(name):
                return parts[:1]
        around = around.parent
    return []


def _given_base(code: "Lowering", made: Node) -> str | None:
    if made.type != "call" or not _CLIENT_CLASS.search(code.source.word(made.children[0])):
        return None
    base = site_at(code, made).argument(None, "base_url")
    texts = spell(code, base)
    return None if base is None else texts[0] if len(texts) == 1 else COMPUTED


def follow_constant(code: "Lowering", name: str, value: Node) -> None:
    """For a variable of a module or a class."""
    if value.type not in _SPELLS:
        return
    is_fixed = value.type == "string" or name.rpartition(".")[2].isupper()
    if (base := _given_base(code, value)) is not None:
        contracts.constant(code.build, f"{name}.{contracts.BASE}", [base], 0)
    elif _MAY_BE_ADDRESS.match(code.text, value.start_byte) or (
        is_fixed and (contracts.URL_NAME.search(name) or contracts.TOPIC_NAME.search(name))
    ):
        contracts.constant(code.build, name, spell(code, value), 0)
