"""The rules that read a file as a whole once it is lowered, for names that stand at no one site."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from aftershock import languages
from aftershock.model.encoding import as_utf8
from aftershock.model.facts import MODULE, Block, Facts, ops
from aftershock.model.graph.traversal import grouped
from aftershock.model.wiring import Declared, Used


@dataclass
class Lowered:
    suffix: str
    source: bytes
    facts: Facts

    @cached_property
    def text(self) -> bytes:
        """As every front end leaves it, so that the offsets of its tokens fit."""
        return as_utf8(self.source).replace(b"\r\n", b"\n")

    def token_starts(self, offsets: Sequence[int]) -> set[int]:
        """Those of some offsets in `text` at which code starts a token, as no comment does. It takes a second parse."""
        language = languages.load(languages.language_name(self.suffix) or "")
        return {offset for offset, _ in language.tokens(self.suffix, self.text, sorted(offsets))}.intersection(offsets)

    @cached_property
    def owners(self) -> dict[int, str]:
        """The innermost definition on each line that has one."""
        spans = [(span, it.name) for it in self.facts.declarations if it.name != MODULE for span in it.spans]
        outer_first = sorted(spans, key=lambda it: (it[0].start_byte, -it[0].end_byte))
        return {line: name for span, name in outer_first for line in range(span.start_line, span.end_line + 1)}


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
