"""What a statically typed language provides in place of value flow.

Where declared types tell what every name means, following values would only blur them, and the rules that do tell
(overloads, embedding, inference) are each language's own. So such a language brings a `Binder`. It sees other files
only through `Declarations`, which notes what was read, so a file is bound again just when one of those changes.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Final, NamedTuple, Protocol, TypeVar, runtime_checkable

from aftershock.languages.common.contracts import Clue
from aftershock.model.facts import Facts
from aftershock.model.graph import Dangling, Definition, Edge, FileGraph
from aftershock.model.system.surface import Offer, Take

T = TypeVar("T")

HERE: Final = "./"
"""Starts a key of `Outline.declared` that is found as `key_in(folder, rest)`, since facts do not know their path."""
UNREAD: Final = "<unread>"
"""In a folder, the key of each file that could not be read at all, and so may declare anything. It holds None."""


def key_in(folder: str, name: str) -> str:
    """`folder` is "" for the root, and has no final slash."""
    return f"{folder}/{name}"


class Declarations(Protocol):
    """Those of one language in a revision. Production code is shown none from test code."""

    def find(self, key: str, type: type[T]) -> Sequence[tuple[str, T]]:
        """Each file whose `Outline.declared` has the key, in path order, with its MessagePack value decoded."""

    def target(self, path: str, specifier: str) -> str:
        """What `Project.resolve` gives for one of a file's `Facts.imports`."""

    def settings(self, path: str) -> str:
        """What `Project.settings` gives for a source file."""

    def is_test(self, path: str) -> bool: ...

    def is_partial(self, path: str) -> bool:
        """Whether a source file's facts may lack some of what it says."""

    def remembered(self, compute: Callable[..., T], cut: T) -> Callable[..., T]:
        """The only cache that may outlast one file: any other would hide from later files what the answer read.

        The arguments must be hashable. `cut` is the answer to a question that leads back to itself.
        """


@runtime_checkable
class Sealed(Protocol):
    """A `Project` whose manifests list all that its code can import."""

    def lacks(self, importer: str, specifier: str) -> bool:
        """Whether nothing that they list provides an import, unless it is the standard library's."""


class Lost(NamedTuple):
    id: str
    fate: str = ""
    """Words to follow "which", for a definition that is still there: "now takes other arguments"."""
    doubt: str = ""


class Unmet(NamedTuple):
    """What a compiler would refuse."""

    id: str
    reason: str
    doubt: str = ""
    folder: str | None = None
    """Where a generated file would make it good."""


class Bound(NamedTuple):
    cases: Collection[str] = ()
    """The ids of the file's test classes."""
    clues: Collection[Clue] = ()
    """Its routes, mounts and calls, where the handler or a prefix may be in another file."""
    registered: Collection[tuple[str, str]] = ()
    """Each definition with each handler that it names only to give it a route."""
    requests: Collection[bool] = ()
    """For the requests that its tests send, whether the address could be read."""


class Binder(Protocol):
    def bind(self, file: FileGraph, facts: Facts) -> Bound:
        """Fill in all of `file` but its definitions, in any order and with repeats.

        The linker keeps the surest of the edges between two definitions. It adds those to a nested definition, and
        from a class of test code that is no test class to its members.
        """

    def lost(self, path: str, use: Dangling) -> Sequence[Lost]:
        """Asked of the base: what a use that dangles at the head meant here. Nothing if it meant nothing."""

    def unmet(self, path: str, use: Dangling) -> Unmet | None:
        """Asked of the head, about a use that was not `lost`. None if the gap may be in our own knowledge."""

    def doubt(self, path: str, use: Dangling) -> str:
        """Asked of the head: why a use that dangles may compile, whether it is lost or unmet."""

    def subject(self, use: Dangling) -> str:
        """What a use that dangles has in common with the same fault elsewhere, or after a move."""

    def may_inherit(self, holder: Definition, name: str) -> bool:
        """Whether a class lacks a member as far as we see, but has ancestors that we do not."""

    def refusals(self, file: FileGraph, facts: Facts) -> Iterable[tuple[int, Unmet]]:
        """What is wrong with a file as a whole, each with its line."""

    def promises(self, path: str, facts: Facts, name: str) -> Collection[object]:
        """What code that must fit a class or a method relies on. Each is compared with those of another revision."""

    def fits(self, file: FileGraph, facts: Facts) -> Iterable[Edge]:
        """From each definition to each class that it names and each method that it overrides. `file` stays as it is."""

    def offer(self, modules: Collection[str]) -> Offer:
        """The `holders`, `accepts` and `yields` of some of `Offered.modules`' values, each under its `module_id`."""

    def takes(self, file: FileGraph, facts: Facts) -> Iterable[tuple[str, Take]]:
        """Each definition with each name that it may take from another repository. `file` is left as it is."""
