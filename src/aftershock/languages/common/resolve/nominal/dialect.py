"""What sets one language of classes apart, as data."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from aftershock.languages.common.lower.classes import ClassInfo
from aftershock.languages.common.resolve.nominal.library import Library
from aftershock.languages.common.resolve.nominal.types import Method, Type, opaque


class Module(Protocol):
    """A file's place in the build."""

    @property
    def module(self) -> str: ...

    @property
    def sees(self) -> Sequence[str]:
        """The modules that it depends on, nearest first."""

    @property
    def outside(self) -> str:
        """A digest of its libraries."""

    @property
    def groups(self) -> Sequence[str]:
        """How the names of its libraries' packages start, as a rule."""

    @property
    def is_complete(self) -> bool:
        """Whether every class of the repository's packages is in a file that we read."""


@dataclass(frozen=True, kw_only=True)
class Dialect:
    library: Library
    module: Callable[[str], Module]
    """From `Declarations.settings`."""
    styled: Callable[[ClassInfo, str], ClassInfo]
    """From a `STYLED` class and its file's settings, the class with all its members."""

    root: str
    """The full name of the class above all others."""
    implied_parents: Mapping[int, str]
    """By a flag of the class."""
    array_parents: Collection[str]
    """By simple name."""
    implicit_package: str
    """It needs no import."""
    reserved_prefix: str
    """No repository declares a class whose name starts so."""
    package_roots: Collection[str]
    """Bare names that are taken to start a package's."""
    is_standard: Callable[[str], bool]

    boxes: Mapping[str, str]
    """Each primitive type, with the full name of the class that holds one."""
    widenings: Mapping[str, Collection[str]]
    """The primitive types to which each converts by itself."""
    boolean: Type
    array_length: Type

    iteration: tuple[str, str, str]
    """The methods that a loop calls: for an iterator, to test it, and for its next item."""
    closing: str
    """The method that releases a resource."""
    override_annotation: str
    intrinsic: Callable[[Type, str, Method], Type | None]
    """From a receiver and a method with its name, a result that no signature can spell."""

    generated_class: re.Pattern[str]
    """Simple names that a generator may supply."""

    def is_primitive(self, type: Type) -> bool:
        return type.of.name in self.boxes

    def boxed(self, type: Type) -> Type:
        box = self.boxes.get(type.of.name)
        return Type(self.library.outside(box)) if box else type

    def unboxed(self, type: Type) -> Type:
        return self._unboxed.get(type.of.name, type)

    @cached_property
    def _unboxed(self) -> dict[str, Type]:
        return {box: Type(opaque(name)) for name, box in self.boxes.items()}
