"""Lets requests say which tests run a handler, and not the code that registers it, which every test runs.

This looks at tests and production code together, so it is applied to a whole linked revision and never stored.
"""

from collections.abc import Container, Iterable
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from aftershock.model.graph import Basis, FileGraph

# What tests ask of a topic, besides the ids of handlers.
ANY: Final = "/any"
LOST: Final = "/lost"  # a request that may be for any handler


class Registration(Struct, frozen=True, array_like=True, order=True, gc=False):
    source: str
    topic: str
    handler: str
    is_guessed: bool
    """Whether a lost request is a guess at the handler."""


def give_way(file: FileGraph, registrations: Iterable[Registration], requested: Container[tuple[str, str]]) -> None:
    """Where tests make requests but none is for a handler, they are all selected, yet it is not tested."""
    is_requested = {
        (each.source, each.handler): (each.topic, each.handler) in requested
        for each in registrations
        if (each.topic, ANY) in requested and (each.is_guessed or (each.topic, LOST) not in requested)
    }
    for position, edge in enumerate(file.edges):
        if edge.kind == "references" and edge.basis == Basis.WRITTEN and (edge.source, edge.target) in is_requested:
            basis = Basis.REGISTERS if is_requested[edge.source, edge.target] else Basis.INCIDENTAL
            file.edges[position] = replace(edge, basis=basis)
