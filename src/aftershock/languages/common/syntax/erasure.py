"""What can be taken out of a file, or renamed in it, without changing what it does.

Two revisions of a definition that differ only so are the same code. We err towards erasing too little.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Generic, NamedTuple

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import Parsed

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


class Place(NamedTuple):
    """What the nodes around one say about it."""

    names: Locals | None = None
    scope: Node | None = None
    """The nearest node that a variable declared here lives in."""
    is_pinned: bool = False
    """Whether a name here may mean something that we cannot see."""
    is_reflected: bool = False
    """Whether code that runs can read the types written here."""


class Eraser(Generic[Parsed]):
    """One walk in source order. A language's subclass fills in the tables, and gives its own rules in `visit`."""

    functions: ClassVar[Container[str]]
    """The kinds of node that have local variables."""
    definitions: ClassVar[Container[str]] = ()
    """The kinds that `placeholder` replaces where they are not wanted."""
    placeholder: ClassVar[bytes] = b" "
    scopes: ClassVar[Container[str]] = ()
    pinning: ClassVar[Container[str]] = ()
    """The kinds in a function within which no name may be renamed."""
    members: ClassVar[Mapping[str, str]] = {}
    """For a kind, the field that looks like a variable and is none."""
    sees_names: ClassVar[re.Pattern[bytes] | None] = None
    """Code by which a function can see the names of its own variables."""

    def __init__(self, source: Parsed, wanted: Wanted) -> None:
        self.source, self.wanted = source, wanted
        self.found = Erasure(source.text)
        self._skipped = bytearray(len(source.text))
        """1 for each byte that is not to be visited, so that no two edits overlap."""
        self._entered: dict[int, Place] = {}

    def visit(self, node: Node, place: Place) -> Place | None:
        """Edit a node, and declare its variables. Returns the place of its children, if that is another."""
        raise NotImplementedError

    def run(self) -> Erasure:
        functions: list[Locals] = []
        pending = [(self.source.root, Place())]
        while pending:
            node, place = pending.pop()
            kind, (start, end), place = node.type, node.byte_range, self._entered.get(node.id, place)
            if self._skipped.find(0, start, end) < 0:
                continue
            if kind in self.definitions and not place.names and not self.wanted(start, end):
                self.erase(node, self.placeholder)
                continue
            if kind in self.functions and not place.names:
                place = place._replace(names=(names := Locals()))
                if not (self.sees_names and self.sees_names.search(self.source.text, start, end)):
                    functions.append(names)
            elif kind in self.scopes:
                place = place._replace(scope=node)
            elif kind in self.pinning and place.names:
                place = place._replace(is_pinned=True)
            elif kind in self.members:
                self.skip(node.child_by_field_name(self.members[kind]))
            elif kind == "identifier" and place.names:
                place.names.uses[name := self.source.spelling(node)].append(start)
                place.names.pinned.update([name] if place.is_pinned else ())
            place = self.visit(node, place) or place
            pending += [(child, place) for child in reversed(node.named_children)]
        self.found.variables = [variable for names in functions for variable in names.renamable()]
        return self.found

    def erase(self, node: Node, text: bytes = b" ") -> None:
        self.replace(node.start_byte, node.end_byte, text)

    def replace(self, start: int, end: int, text: bytes = b" ", *, is_reflected: bool = False) -> None:
        (self.found.reflected if is_reflected else self.found.edits).append(Edit(start, end, text))
        self._skipped[start:end] = b"\1" * (end - start)

    def skip(self, node: Node | None) -> None:
        """Keep a node as it is written, and see no variable in it."""
        if node:
            self._skipped[node.start_byte : node.end_byte] = b"\1" * (node.end_byte - node.start_byte)

    def enter(self, node: Node, place: Place) -> None:
        """Give one child a place other than that of its siblings."""
        self._entered[node.id] = place

    def declare(self, place: Place, names: Iterable[Node], start: int, end: int) -> None:
        """Local variables, with the offsets between which they are in scope."""
        if place.names:
            for name in names:
                place.names.scopes[self.source.spelling(name)] += [(name.start_byte, name.start_byte + 1), (start, end)]

    def pin(self, place: Place, names: Iterable[bytes]) -> None:
        if place.names:
            place.names.pinned.update(names)
