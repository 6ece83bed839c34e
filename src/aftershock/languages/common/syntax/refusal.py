"""What the languages share in finding source that the grammar accepts and the language refuses.

A check must be certain, for every version and dialect of its language, so we err towards accepting. Checks are of
syntax and of names within one scope, never of types.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

if TYPE_CHECKING:
    from tree_sitter import Node

_Source = TypeVar("_Source")
_Name = TypeVar("_Name", bound=Hashable)

Path = Sequence["Node"]
"""The nodes around one, from the root inwards."""
Check = Callable[[_Source, "Node", Path], Iterator[tuple["Node", str]]]
"""Gives each place at which a node is wrong, and what is wrong there."""


class Refusal(NamedTuple):
    line: int
    reason: str


def refusal_at(text: bytes, offset: int, reason: str) -> Refusal:
    return Refusal(text.count(b"\n", 0, offset) + 1, reason)


def first_refusal(
    source: _Source,
    text: bytes,
    root: "Node",
    checks: Mapping[str, Check[_Source]],
    token: Check[_Source] | None = None,
) -> Refusal | None:
    """`checks` are by the kind of a named node. `token` is given every leaf, in order."""
    path: list[Node] = []
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        del path[depth:]
        children = node.children if token else node.named_children
        for check in (checks.get(node.type) if node.is_named else None, None if children else token):
            for place, reason in check(source, node, path) if check else ():
                return refusal_at(text, place.start_byte, reason)
        path.append(node)
        pending += [(child, depth + 1) for child in reversed(children)]
    return None


def nearest(path: Path, kinds: Collection[str]) -> "Node | None":
    return next((node for node in reversed(path) if node.type in kinds), None)


def repeated(named: Iterable[tuple[_Name, "Node"]]) -> Iterator["Node"]:
    seen = set()
    for name, node in named:
        if name in seen:
            yield node
        seen.add(name)
