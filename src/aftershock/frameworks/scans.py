"""The rules that read a file as a whole once it is lowered, for names that stand at no one site."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from aftershock import languages
from aftershock.model.facts import MODULE, Block, Facts, ops
from aftershock.model.graph.traversal import grouped
from aftershock.model.wiring import Declared, Used


@dataclass
class Lowered:
    suffix: str
    source: bytes
    facts: Facts

    @cached_property
    def token_offsets(self) -> set[int]:
        """Where its code starts a token, as no comment does. This takes a second parse."""
        language = languages.load(languages.language_name(self.suffix) or "")
        return {offset for offset, _ in language.tokens(self.suffix, self.source)}

    def owner_at(self, offset: int) -> str:
        """The innermost definition."""
        index = bisect_right(self._spans, offset, key=lambda it: it[0])
        return next((self._spans[at][2] for at in reversed(range(index)) if offset < -self._spans[at][1]), MODULE)

    @cached_property
    def _spans(self) -> list[tuple[int, int, str]]:
        own = (it for it in self.facts.declarations if it.name != MODULE)
        return sorted((span.start_byte, -span.end_byte, it.name) for it in own for span in it.spans)


class Found(NamedTuple):
    owner: str
    line: int
    name: Declared | Used


class Scans(Struct, frozen=True):
    """Every file is put to it, so it starts with a quick test."""

    find: Callable[[Lowered], Iterable[Found]]


def scan(rules: Iterable[Scans], file: Lowered) -> None:
    """Adds what the rules find to the file's facts."""
    found = [] if file.facts.problem else [each for rule in rules for each in rule.find(file)]
    for owner, own in grouped((each.owner, each) for each in found).items():
        first = {each.name: each.line for each in reversed(own)}
        file.facts.blocks.append(Block(owner, "", False, [ops.Report(name, line) for name, line in first.items()], []))
