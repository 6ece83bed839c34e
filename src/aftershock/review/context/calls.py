"""Which arguments a caller passes. The call is found by the callee's name, so one through an alias is not seen."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from aftershock.model.facts import CallKind, Facts, ops


class Call(NamedTuple):
    positional: int
    keywords: tuple[str, ...]
    spreads: bool
    """It has further arguments that cannot be counted."""


def calls_in(facts: Facts, owner: str, names: Collection[str]) -> Iterator[Call]:
    for block in facts.blocks:
        for op in block.ops if block.owner == owner else ():
            if type(op) is not ops.Call or (callee := block.op(op.callee)) is None:
                continue
            name = callee.key if type(callee) is ops.Name else callee.name if type(callee) is ops.Member else ""
            if name.rpartition(".")[2] in names:
                yield Call(len(op.arguments) - len(op.keywords), op.keywords, bool(op.flags & CallKind.SPREAD))
