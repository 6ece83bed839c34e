"""How many arguments the calls in a definition pass, by the names that they are written with."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from aftershock.languages.go.lower import nodes as n
from aftershock.languages.go.lower.expressions import last_name
from aftershock.model.facts import Facts, Signature


def calls(facts: Facts, owner: str) -> Iterator[tuple[str, int, bool]]:
    bodies = msgspec.msgpack.decode(facts.code, type=n.Code).bodies if facts.code else []
    pending: list[Any] = [body.node for body in bodies if owner in body.owners]
    for each in pending:
        if type(each) is n.Call:
            may_give_several = [*map(type, each.arguments)] == [n.Call]
            yield last_name(each.callee), len(each.arguments), each.spreads or may_give_several
        if isinstance(each, msgspec.Struct):
            pending += msgspec.structs.astuple(each)
        elif isinstance(each, list | tuple):
            pending += each


def overloads(facts: Facts, name: str) -> Sequence[Signature]:
    return [facts.outline.signatures[name]] if name in facts.outline.signatures else []
