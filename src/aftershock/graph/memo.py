"""Remembers the answers to static questions, each with the keys of what it was computed from.

A file is linked again when one of the keys that it read changes, so an answer must never depend on which
question happened to come first. An answer that had to cut a cycle does, and is kept only for askers outside it.
"""

from collections.abc import Callable
from typing import Any, Final, TypeVar

First = TypeVar("First")
Second = TypeVar("Second")
Answer = TypeVar("Answer")

# The keys that can be read, besides cells: a prefix, then a path or an id.
SYMBOL: Final = "S"  # + id: a name's symbols, signature, traits, export and submodule
FILE: Final = "F"  # + path: whether it exists and parses, and its stars
OUTLINE: Final = "O"  # + path: anything in its outline
TARGET: Final = "T"  # + path, NUL, specifier: what that import resolves to
LINEAGE: Final = "L"  # + class: what it inherits from
BELOW: Final = "B"  # + class: what inherits from it
KIN: Final = "K"  # + class, NUL, member: which classes below it have that member; any member, with none


class Memo:
    def __init__(self) -> None:
        self.reads: set[str] = set()
        """Where the keys read from now on are gathered."""
        self._answers: dict[Any, tuple[Any, set[str]]] = {}
        self._cut_answers: dict[Any, tuple[Any, set[str]]] = {}
        self._active: set[Any] = set()
        self._cuts = 0

    def ask(self, compute: Callable[[First, Second], Answer], first: First, second: Second, cut: Answer) -> Answer:
        """`compute(first, second)`, or `cut` where it depends on itself."""
        key = (compute, first, second)
        known = self._answers.get(key)
        if known is None:
            if not self._active:
                known = self._cut_answers.get(key)
            elif key in self._active:
                self._cuts += 1
                return cut
        if known is None:
            known = self._compute(key)
        self.reads |= known[1]
        answer: Answer = known[0]
        return answer

    def _compute(self, key: Any) -> tuple[Any, set[str]]:
        outer, cuts = self.reads, self._cuts
        self.reads = reads = set[str]()
        self._active.add(key)
        known = key[0](key[1], key[2]), reads
        self._active.remove(key)
        self.reads = outer
        if self._cuts == cuts:
            self._answers[key] = known
        elif not self._active:
            self._cut_answers[key] = known
        return known
