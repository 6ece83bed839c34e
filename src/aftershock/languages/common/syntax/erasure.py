"""What can be taken out of a file, or renamed in it, without changing what it does."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

Wanted = Callable[[int, int], bool]
"""Whether a range of offsets holds any code in question. To save time, a definition that holds none may be erased."""


class Edit(NamedTuple):
    start: int
    end: int
    text: bytes = b" "


class Locals:
    """The variables of one outermost function.

    A name may be renamed only if each of its uses is in the scope of a local variable of that name. All are renamed
    together, so shadowing needs no thought. A scope may be given too small, but never too large.
    """

    def __init__(self) -> None:
        self.uses: dict[bytes, list[int]] = defaultdict(list)
        self.scopes: dict[bytes, list[tuple[int, int]]] = defaultdict(list)
        self.pinned: set[bytes] = set()
        """Names whose spelling may matter."""

    def declare(self, name: bytes, offset: int, start: int, end: int) -> None:
        self.scopes[name] += [(offset, offset + 1), (start, end)]

    def renamable(self) -> Iterator[list[Edit]]:
        for name in self.scopes.keys() & self.uses.keys() - self.pinned:
            starts, reach = [-1], [-1]
            for start, end in sorted(self.scopes[name]):
                starts.append(start)
                reach.append(max(end, reach[-1]))
            if all(use < reach[bisect_right(starts, use) - 1] for use in self.uses[name]):
                yield [Edit(use, use + len(name)) for use in sorted(self.uses[name])]


@dataclass(slots=True)
class Erasure:
    """No two edits overlap."""

    text: bytes
    """The file, with the offsets of its facts."""
    edits: list[Edit] = field(default_factory=list)
    reflected: list[Edit] = field(default_factory=list)
    """Edits to a function's signature, which code that is handed the function can read."""
    variables: list[list[Edit]] = field(default_factory=list)
    """For each local variable that may be renamed, the places of its name."""
