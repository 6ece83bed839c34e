"""How many arguments the calls in a definition pass, and which parameters each overload of a method takes."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from aftershock.languages.java.lower import published
from aftershock.languages.java.lower.code import Code, Op
from aftershock.model.facts import Facts, Signature

_OPERANDS = 6
"""The length of a call's tree, and of that of a `new`. No list of trees starts with a number."""


def calls(facts: Facts, owner: str) -> Iterator[tuple[str, int, bool]]:
    if not facts.code:
        return
    code = msgspec.msgpack.decode(facts.code, type=Code)
    pending: list[Any] = [it.code for each in code.classes.values() for it in each.members if it.definition == owner]
    for tree in pending:
        if len(tree) == _OPERANDS and tree[0] == Op.CALL:
            yield tree[2], len(tree[4]), False
        elif len(tree) == _OPERANDS and tree[0] == Op.NEW:
            yield code.types[tree[1]].simple, len(tree[3]), False
        pending += [each for each in tree if isinstance(each, list)]


def overloads(facts: Facts, name: str) -> Sequence[Signature]:
    classes = msgspec.msgpack.decode(facts.code, type=Code).classes if facts.code else {}
    return [
        published.signature(member.parameters, info.methods[member.name][member.overload].flags)
        for info in published.classes_in(facts.outline)
        for member in (classes[info.key].members if info.key in classes else ())
        if member.definition == name and member.overload >= 0
    ]
