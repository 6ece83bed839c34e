"""What the reader of each format makes of a schema: named entries, each with what its users may rely on.

The formats nest by brackets, so one lexer serves them. A reader passes over what it does not know.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Final, NamedTuple

from aftershock.model.facts import MODULE
from aftershock.model.wiring import Declared, Used

C_TOKENS: Final = re.compile(
    r"""//[^\n]*+ | /\*.*?(?:\*/|\Z) | ( "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'? | @{0,2}[\w.]++ | \S )""",
    re.VERBOSE | re.DOTALL,
)
_MAX_DEPTH: Final = 100
"""Readers recurse into brackets, at a few frames for each. What is deeper fails to parse."""
_CLOSING: Final = {"(": ")", "[": "]", "{": "}"}
_CLOSERS: Final = frozenset(_CLOSING.values())
_WORD_START: Final = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


class Token(NamedTuple):
    """A pair of brackets is one token, whose text is the opening one."""

    text: str = ""
    start: int = 0
    end: int = 0
    inner: Sequence["Token"] = ()

    def __str__(self) -> str:
        return self.text + spelled(self.inner) + _CLOSING.get(self.text, "")


@dataclass
class Entry:
    name: str
    title: str
    parent: str
    spans: list[tuple[int, int]] = field(default_factory=list)
    names: dict[Declared | Used, int] = field(default_factory=dict)
    """Each with its first offset."""
    promises: set[str] = field(default_factory=set)
    """What its users may rely on, such as its type. To gain one is harmless."""
    demands: set[str] = field(default_factory=set)
    """What its users must supply. To lose one is harmless."""
    limits: set[tuple[str, str]] = field(default_factory=set)
    """The demands that bind only the users of a part, each after how the promises of that part start."""
    hazard: str = ""
    """What it does that we cannot judge, as words that can follow its file's path."""
    is_harmless_on_setup: bool = False
    """Whether the hazard is none for a new database, and so counts only in a migration."""

    def report(self, name: Declared | Used, offset: int = 0) -> None:
        self.names.setdefault(name, offset or self.spans[-1][0])


class Step(NamedTuple):
    """What a statement does to a table or a column: it makes it, renames it `to` another name, or else drops it."""

    table: str
    column: str = ""
    made_by: str = ""
    """The name of an entry."""
    to: str = ""
    end: int = 0
    """For a drop or a renaming, the offset after it."""


class Document:
    def __init__(self, text: str) -> None:
        self.text = text
        self.root = Entry(MODULE, MODULE, "", [(0, max(len(text), 1))])
        self.entries = {MODULE: self.root}
        self.tokens: list[tuple[int, str]] = []
        """Without comments, descriptions and separators."""
        self.steps: list[Step] = []
        self.routes: list[tuple[str, str]] = []
        """Each entry that is served over HTTP, with its verb and path."""
        self.problem = ""

    def add(self, title: str, tokens: Sequence[Token], parent: Entry | None = None) -> Entry:
        """A second entry of one name extends the first."""
        name = f"{parent.name}.{title}" if parent and parent is not self.root else title
        around = parent.name if parent and parent.name in self.entries else MODULE
        entry = self.entries.setdefault(name, Entry(name, title, around))
        entry.spans.append((tokens[0].start, tokens[-1].end))
        return entry

    def line(self, offset: int) -> int:
        return bisect_left(self._line_ends, offset) + 1

    @cached_property
    def _line_ends(self) -> list[int]:
        return [found.start() for found in re.finditer("\n", self.text)]

    def lex(self, pattern: re.Pattern[str]) -> list[Token]:
        """The pattern's first group is a token. What else it matches is left out."""
        tokens, around = list[Token](), list[tuple[str, int, list[Token]]]()
        for found in pattern.finditer(self.text):
            if not (text := found[1]):
                continue
            if text not in (",", ";"):
                self.tokens.append((found.start(), text))
            if text in _CLOSING and len(around) < _MAX_DEPTH:
                around.append((text, found.start(), tokens))
                tokens = []
            elif text not in _CLOSERS:
                tokens.append(Token(text, *found.span()))
            elif around and _CLOSING[around[-1][0]] == text:
                opening, start, outer = around.pop()
                outer.append(Token(opening, start, found.end(), tokens))
                tokens = outer
            else:
                self.fail(self.line(found.start()))
        for opening, start, outer in reversed(around):
            self.fail(self.line(start))
            tokens = [*outer, Token(opening, start, len(self.text), tokens)]
        return tokens

    def fail(self, line: int) -> None:
        self.problem = self.problem or f"could not be parsed at line {line}"


def at(tokens: Sequence[Token], index: int) -> Token:
    """An empty one past either end."""
    return tokens[index] if 0 <= index < len(tokens) else Token()


def split(tokens: Sequence[Token], separator: str, last: str = "") -> Iterator[list[Token]]:
    """The runs between separators. A token whose text is `last` ends a run too, and is part of it."""
    run: list[Token] = []
    for token in tokens:
        if token.text != separator:
            run.append(token)
        if run and token.text in (separator, last):
            yield run
            run = []
    if run:
        yield run


def spelled(tokens: Sequence[Token]) -> str:
    return " ".join(map(str, tokens))


def snake_case(name: str) -> str:
    return _WORD_START.sub("_", name).lower()


def pascal_case(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in re.split(r"[\W_]+", name))


def lower_first(name: str) -> str:
    return name[:1].lower() + name[1:]
