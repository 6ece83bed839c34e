"""What a repository offers to others, and what it uses of them. The linker works these out, and `system` traces them.

All but `Exported` are part of the surface file, which is a stored format: a field keeps its name, place and meaning
for ever, and a new one comes last and has a default.
"""

from typing import Final

from msgspec import Struct

ELSEWHERE: Final = "@"
"""In `Holder.names`, what starts the dotted name of something from outside the repository."""
RESULT: Final = "()"
"""As a part of a dotted name, what calling the part before it gives: `werkzeug.routing.Map.().bind`."""


class Package(Struct, frozen=True, order=True, gc=False):
    language: str
    name: str
    """What an import of it starts with."""
    distribution: str
    """What it is installed as; "" if the repository does not say."""

    def holds(self, dotted: str) -> bool:
        return f"{dotted}.".startswith((f"{self.name}.", f"{self.name}/"))


class Holder(Struct, frozen=True, omit_defaults=True, gc=False):
    """A module, a class or a named object: something that has members."""

    names: dict[str, tuple[str, ...]] = {}
    """Each member's definitions. It has none if it is a field, or comes from what cannot be read."""
    bases: tuple[str, ...] = ()
    """The repository's classes that it inherits from, at any depth, in lookup order."""
    outside: tuple[str, ...] = ()
    """The dotted names of the outside classes that it inherits from, or of the modules that it passes on."""
    is_open: bool = False
    """It may have members that are not listed, so none is certainly missing."""


class Accepts(Struct, frozen=True, array_like=True, gc=False):
    """The arguments that a function takes, where a call that does not fit them is certain to fail."""

    parameters: tuple[tuple[str, int, bool], ...]
    """Each one's name, its `Passing`, and whether it is optional."""
    traits: int


class PublicApi(Struct, frozen=True, omit_defaults=True):
    """What other repositories can import."""

    packages: tuple[Package, ...] = ()
    modules: dict[str, str] = {}
    """Each specifier that imports a module of those packages, to that module's id."""
    holders: dict[str, Holder] = {}
    accepts: dict[str, Accepts] = {}
    yields: dict[str, tuple[str, ...]] = {}
    """The classes that a definition's annotations say it gives out: by id, or as `ELSEWHERE` and a dotted name."""
    constructors: tuple[str, ...] = ()
    """The names of the methods that making an instance or a subclass runs."""


class NameUse(Struct, frozen=True, array_like=True, order=True, omit_defaults=True, gc=False):
    """A use of a dotted name from outside the repository."""

    name: str
    line: int
    how: int = 0
    """Bits of `UseFlag`."""
    call: tuple[int, tuple[str, ...]] | None = None
    """How many arguments go by position, and the keywords, where it is called and those can be told."""


class UseFlag:
    """Bits that qualify a `NameUse` or a `Member`."""

    IMPORTED: Final = 1  # the name is only imported here
    GUARDED: Final = 2  # its absence is tested for, caught, or no error
    EXTENDED: Final = 4  # it is a base of this class
    CALLED: Final = 8
    UNKNOWN: Final = 16  # the receiver may also be one of the repository's own
    OWN: Final = 32  # the receiver is `self` or `super`, and the class's outside bases must supply the member
    TYPE: Final = 64  # it is only named in an annotation
    IMPLICIT: Final = 128  # an operator or a statement asks for it


class Member(Struct, frozen=True, array_like=True, order=True, gc=False):
    """A member that is used on an outside or unknown receiver."""

    name: str
    line: int
    how: int


class Uses(Struct, frozen=True, gc=False):
    """What one definition uses from outside."""

    members: tuple[Member, ...] = ()
    name_uses: tuple[NameUse, ...] = ()


class Exported(Struct, frozen=True):
    """What `export_surface` wrote."""

    repo: str
    commit: str
    bytes: int
    packages: tuple[str, ...]
    definitions: int
    tests: int
    endpoints: int
    unread: tuple[str, ...]
    """The source files that could not be read in full."""
