"""Remembers the answers to static questions, each with what it was computed from.

This is the dependency tracking of a query system such as Salsa. A file is linked again when one of the keys that it
read changes, so an answer must never depend on which question happened to come first. An answer that had to cut a
cycle does depend on that, and so is reused only by questions that are asked from outside any cycle.
"""

from array import array
from collections.abc import Callable, Iterable
from struct import Struct
from typing import Any, Final, TypeVar
from zlib import crc32

Key = TypeVar("Key")
Answer = TypeVar("Answer")

# The keys that can be read, besides cells: a prefix, then a path or an id.
SYMBOL: Final = "S"  # + id: a name's symbols, signature, traits, export and submodule
FILE: Final = "F"  # + path: whether it exists and parses, and its stars
OUTLINE: Final = "O"  # + path: anything in its outline
STARRED: Final = "R"  # + name: which modules offer it to star imports, and which pass it on
LINEAGE: Final = "L"  # + class: what it inherits from
BELOW: Final = "B"  # + class: what inherits from it
DECLARED: Final = "D"  # + a key of `Outline.declared`, as production code has it
DECLARED_IN_TESTS: Final = "E"  # + the same, as test code has it
ANYTHING: Final = "A"  # any of the other keys

Read = str | bytes | frozenset[str]
"""A key or a cell; an answer's ticket, which is the digests of all that it read; or several cells."""

_pack: Final = Struct("I").pack
_SHORT: Final = 128  # bytes in a ticket; below it, looking for repeats costs more than keeping them
_LONG: Final = 4096
"""A longer ticket is replaced by `ANYTHING`, or each of many files would keep a key for each of many declarations."""
_ANY_TICKET: Final = _pack(crc32(ANYTHING.encode()))


def target_key(path: str, specifier: str) -> str:
    """What one of a file's imports resolves to."""
    return f"T{path}\0{specifier}"


def kin_key(holder: str, name: str = "") -> str:
    """Which classes above and below one have a member of that name; without a name, of any."""
    return f"K{holder}\0{name}"


def digest(key: str) -> int:
    """Two keys may share one, which only links a file again for nothing."""
    return crc32(key.encode())


def digests(reads: Iterable[Read]) -> bytes:
    """An `array("I")` without repeats."""
    keys: list[str] = []
    tickets = []
    for read in set(reads):
        if type(read) is bytes:
            tickets.append(read)
        elif type(read) is str:
            keys.append(read)
        else:
            keys += read  # type: ignore[arg-type]
    return array("I", {*array("I", b"".join(tickets)), *map(crc32, map(str.encode, keys))}).tobytes()


class Memo:
    def __init__(self) -> None:
        self.reads: list[Read] = []
        """Where what is read from now on is gathered."""
        self.depth = 0
        self.cuts = 0


class Table(dict[tuple[Any, ...], tuple[Answer, bytes]]):
    """The answers to one question, by its arguments. Whoever takes one out must add its ticket to the reads."""

    __slots__ = ("_compute", "_memo")

    def __init__(self, memo: Memo, compute: Callable[..., Answer]) -> None:
        self._memo = memo
        self._compute = compute

    def ask(self, *key: object) -> Answer:
        answer, ticket = self[key]
        self._memo.reads.append(ticket)
        return answer

    def __missing__(self, key: tuple[Any, ...]) -> tuple[Answer, bytes]:
        memo = self._memo
        outer = memo.reads
        reads: list[Any] = []
        memo.reads = reads
        answer = self._compute(*key)
        memo.reads = outer
        # Flat bytes, since a tree of what each answer read is slow to walk and large to keep.
        ticket = b"".join([read if type(read) is bytes else _pack(crc32(read.encode())) for read in reads])
        if len(ticket) > _SHORT:
            ticket = array("I", set(array("I", ticket))).tobytes()
        if len(ticket) > _LONG or _ANY_TICKET in reads:
            ticket = _ANY_TICKET
        entry = self[key] = (answer, ticket)
        return entry


class CyclicTable(Table[Answer]):
    """For a question that may lead back to itself, where `cut` stands in. It must ask no plain `Table`."""

    __slots__ = ("_active", "_cut", "_cut_entries")

    def __init__(self, memo: Memo, compute: Callable[..., Answer], cut: Answer) -> None:
        super().__init__(memo, compute)
        self._cut = cut
        self._active: set[tuple[Any, ...]] = set()
        self._cut_entries: dict[tuple[Any, ...], tuple[Answer, bytes]] = {}

    def __missing__(self, key: tuple[Any, ...]) -> tuple[Answer, bytes]:
        memo = self._memo
        if key in self._active:
            memo.cuts += 1
            return self._cut, b""
        if not memo.depth and key in self._cut_entries:
            return self._cut_entries[key]
        cuts = memo.cuts
        self._active.add(key)
        memo.depth += 1
        entry = Table.__missing__(self, key)
        memo.depth -= 1
        self._active.remove(key)
        if memo.cuts != cuts:
            del self[key]
            if not memo.depth:
                self._cut_entries[key] = entry
        return entry


class Derived(dict[Key, Answer]):
    """The results of a function that reads nothing."""

    __slots__ = ("_compute",)

    def __init__(self, compute: Callable[[Key], Answer]) -> None:
        self._compute = compute

    def __missing__(self, key: Key) -> Answer:
        answer = self[key] = self._compute(key)
        return answer
