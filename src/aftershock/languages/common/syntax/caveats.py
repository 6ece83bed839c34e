"""What a file's code says for or against a use that looks broken: that it is expected to fail, or may work after all.

Few files are ever asked, so this is read from the syntax on demand and is no part of the cached `Facts`.
"""

from dataclasses import dataclass, field
from enum import Flag, auto
from typing import TYPE_CHECKING, Final, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node

    from aftershock.languages.common.syntax.trees import ParsedFile

Doubt = str | None
"""Why a use may work, as words that can follow "unless". It is `CERTAIN` or `RULED_OUT` if there is no such doubt."""
CERTAIN: Final = ""
RULED_OUT: Final = None

ANY_CLASS: Final = "<class>"
"""The holder of a `DynamicName` whose target cannot be told."""
MODULES: Final = "<modules>"
"""The holder of a `DynamicName` that adds to what can be imported."""


class Fault(Flag):
    """The ways in which a use can fail."""

    IMPORT = auto()
    NAME = auto()
    MEMBER = auto()
    CALL = auto()
    RAISED = auto()  # with the error that an excuse names
    ABSENCE = IMPORT | NAME | MEMBER


class Excuse(NamedTuple):
    """Lines on which some faults are not what they seem."""

    faults: Fault
    first_line: int
    last_line: int
    if_lost: Doubt = RULED_OUT
    """For a use that worked at the base."""
    if_new: Doubt = RULED_OUT
    name: str = ""
    """The one name or specifier that it is about; "" for any."""


class DynamicName(NamedTuple):
    """A name that code binds at run time, and no declaration shows."""

    holder: str
    """`MODULE`, a class's own name, `ANY_CLASS` or `MODULES`."""
    line: int
    name: str = ""
    """Empty if it is computed."""


@dataclass(slots=True)
class Caveats:
    excuses: list[Excuse] = field(default_factory=list)
    dynamic_names: list[DynamicName] = field(default_factory=list)
    strings: set[str] = field(default_factory=set)
    """The string literals that could be names, and the ends of those that could be dotted ones."""
    implicit: frozenset[str] = frozenset()
    """The globals and members that the runtime supplies, beyond those that the linker knows."""
    builtins: str = ""
    """The specifier of the module whose members every file sees as globals."""
    augmented: list[str] = field(default_factory=list)
    """The specifiers of the modules to whose declarations the file adds."""
    needs_default: bool = False
    """Whether importing the default export fails where the file has none."""
    lists_exports: bool = True
    """False for a script, and for other files of whose exports the syntax shows nothing."""


class CaveatReader:
    """What a language's reader records, by the node that it is about."""

    def __init__(self, source: "ParsedFile", found: Caveats) -> None:
        self._file, self.found = source, found

    def _make(self, holder: str, node: "Node", name: str | None = None) -> None:
        self.found.dynamic_names.append(DynamicName(holder, self._file.line(node), name or ""))

    def _excuse(
        self, faults: Fault, node: "Node", if_lost: Doubt = RULED_OUT, if_new: Doubt = RULED_OUT, name: str = ""
    ) -> None:
        span = self._file.span(node)
        self.found.excuses.append(Excuse(faults, span.start_line, span.end_line, if_lost, if_new, name))


def weakest(*doubts: Doubt) -> Doubt:
    return RULED_OUT if RULED_OUT in doubts else next(filter(None, doubts), CERTAIN)
