"""A string that is only partly known, such as a URL that code puts together."""

from enum import IntEnum
from typing import Final

from msgspec import Struct

HOLE: Final = "\0"
"""Stands for a computed part of a string, so that patterns can be run over the rest. No source text holds it."""


class Referent(IntEnum):
    CONSTANT = 0
    OPTIONAL = 1  # a constant that counts as empty if no file defines it
    SETTING = 2  # of a whole application: the nearest in the file's folder or above, or else in the same `src`
    ROUTE = 3  # the URL of the route that has this name


class Reference(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A part of a string that another file may supply."""

    names: tuple[str, ...]
    """A dotted name. The linker replaces a constant's by the ids that it may stand for, best first."""
    referent: Referent = Referent.CONSTANT
    suffix: "Text | None" = None
    """What follows a setting, and is left out with it if the application has no such setting."""


class Text(Struct, frozen=True, array_like=True, gc=False):
    parts: tuple[str | Reference, ...] = ()

    @classmethod
    def of(cls, *pieces: "str | Reference | Text") -> "Text":
        """Concatenate. Neighbouring strings are merged, so that equal texts compare equal."""
        parts: list[str | Reference] = []
        for piece in pieces:
            for part in piece.parts if isinstance(piece, Text) else (piece,):
                if isinstance(part, str) and parts and isinstance(parts[-1], str):
                    parts[-1] += part
                elif part:
                    parts.append(part)
        return cls(tuple(parts))

    def __str__(self) -> str:
        """With a `HOLE` for each reference."""
        return "".join(part if isinstance(part, str) else HOLE for part in self.parts)

    @property
    def leading_reference(self) -> Reference | None:
        return self.parts[0] if self.parts and isinstance(self.parts[0], Reference) else None


EMPTY: Final = Text()
COMPUTED: Final = Text((HOLE,))
