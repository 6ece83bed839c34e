"""How many arguments the calls in a definition pass, and which parameters each overload of a function takes."""

from collections.abc import Iterator, Sequence

import msgspec

from aftershock.languages.common.lower import tree
from aftershock.model.facts import Facts, Signature


def calls(facts: Facts, owner: str) -> Iterator[tuple[str, int, bool]]:
    """Each call in a definition: the callee's last name, its count of arguments, and whether there may be more."""
    for body in _bodies(facts, owner):
        for node in tree.walk(body.node):
            if type(node) is tree.Call:
                yield tree.last_name(node.callee), len(node.arguments), node.is_uncounted
            elif type(node) is tree.New:
                yield node.type.written.simple, len(node.arguments), False


def overloads(facts: Facts, name: str) -> Sequence[Signature]:
    """Those that share a definition; or the one signature that it has."""
    own = facts.outline.signatures.get(name)
    return [body.signature for body in _bodies(facts, name) if body.signature] or ([own] if own else [])


def _bodies(facts: Facts, owner: str) -> list[tree.Body]:
    bodies = msgspec.msgpack.decode(facts.code, type=tree.Code).bodies if facts.code else ()
    return [body for body in bodies if owner in body.owners]
