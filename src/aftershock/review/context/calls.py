"""Which arguments a caller passes. The call is found by the callee's name, so one through an alias is not seen."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from aftershock.model.facts import FIRST_REGISTER, Do, Facts, How


class Call(NamedTuple):
    positional: int
    keywords: tuple[str, ...]
    spreads: bool
    """It has further arguments that cannot be counted."""


def calls_in(facts: Facts, owner: str, names: Collection[str]) -> Iterator[Call]:
    for block in facts.blocks:
        for op in block.ops if block.owner == owner else ():
            if op[0] != Do.CALL or op[1] < FIRST_REGISTER:
                continue
            _, register, arguments, keywords, _, how = op
            callee = block.ops[register - FIRST_REGISTER]
            name = callee[1] if callee[0] == Do.NAME else callee[2] if callee[0] == Do.MEMBER else ""
            if name.rpartition(".")[2] in names:
                yield Call(len(arguments) - len(keywords), tuple(keywords), bool(how & How.SPREAD))
