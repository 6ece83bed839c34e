"""The revisions that were linked last, and their graphs. A resident workspace keeps them between questions."""

from dataclasses import dataclass
from typing import Final

from aftershock.link import Program
from aftershock.model.graph import Graph

_MOST: Final = 3
"""A base, a head, and the head before it."""


@dataclass(eq=False)
class Held:
    marks: set[int]
    linked: Program
    graph: Graph | None = None


class Recent:
    """By `Revision.name`, which comes from the files' contents, so nothing here can be stale."""

    def __init__(self) -> None:
        self._held: dict[str, Held] = {}
        self.graph: Graph | None = None
        """The last that was made, which lends its files and its index to the next."""

    def get(self, name: str) -> Held | None:
        if held := self._held.pop(name, None):
            self._held[name] = held
        return held

    def add(self, name: str, held: Held) -> Held:
        self._held[name] = held
        if len(self._held) > _MOST:
            del self._held[next(iter(self._held))]
        return held

    def nearest(self, marks: set[int]) -> Held | None:
        return min(self._held.values(), key=lambda it: len(marks ^ it.marks), default=None)
