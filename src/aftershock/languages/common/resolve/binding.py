"""What a statically typed language provides in place of points-to analysis: a `Binder`.

Where declared types tell what every name means, following values would only blur them. A binder sees other files only
through `Declarations`, which notes what was read, so a file is bound again just when one of those reads changes.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, Final, Generic, NamedTuple, ParamSpec, Protocol, TypeVar, runtime_checkable

from msgspec import Struct

from aftershock.model.facts import Facts
from aftershock.model.graph import Dangling, Definition, Edge, FileGraph
from aftershock.model.system.surface import NameUse, PublicApi
from aftershock.model.wiring import EndpointFact

P = ParamSpec("P")
T = TypeVar("T")
Model = TypeVar("Model")
"""What a language's binder knows of one revision's declarations."""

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

    def remembered(self, compute: Callable[P, T], cut: object) -> Callable[P, T]:
        """The only cache that may outlast one file: any other would hide from later files what the answer read.

        The arguments must be hashable. `cut` is the answer to a question that leads back to itself.
        """


@runtime_checkable
class Sealed(Protocol):
    """A `Project` whose manifests list all that its code can import."""

    def lacks(self, importer: str, specifier: str) -> bool:
        """Whether nothing that they list provides an import, unless it is the standard library's."""


class Lost(NamedTuple):
    """The definition that made a use valid at the base."""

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


class Claim(Struct, Generic[Model], frozen=True, array_like=True, tag=True):
    """What a use needs in order to compile, such as "this function takes two arguments", and the head refutes.

    It is kept as a `Dangling`, and holds all that is needed to ask another revision. If the base bears it out, the
    change broke the use. Otherwise the fault may be in our own knowledge, so only the plainest claims are reported.
    """

    @property
    def subject(self) -> str:
        """What it has in common with the same fault elsewhere, or after a move."""
        raise NotImplementedError

    def lost(self, base: Model, path: str) -> Sequence[Lost]:
        """What bore it out for the file at `path`. Nothing if the base refutes it too."""
        raise NotImplementedError

    def unmet(self, head: Model, path: str) -> Unmet | None:
        """How to report one that is not `lost`. None if it is too unsure to report."""
        return None

    def doubt(self, head: Model, path: str) -> str:
        """Why the use may compile all the same, whether it is lost or unmet."""
        return ""


class Bound(NamedTuple):
    cases: Collection[str] = ()
    """The ids of the file's test classes."""
    endpoint_facts: Collection[EndpointFact] = ()
    """Its routes, mounts and calls, where the handler or a prefix may be in another file."""
    registered: Collection[tuple[str, str]] = ()
    """Each definition with each handler that it names only to give it a route."""
    requests: Collection[bool] = ()
    """For the requests that its tests send, whether the address could be read."""


class Binder(ABC):
    model: Any
    """What its claims are asked of."""

    @abstractmethod
    def bind(self, file: FileGraph, facts: Facts) -> Bound:
        """Fill in all of `file` but its definitions, in any order and with repeats.

        The linker keeps the surest of the edges between two definitions. It adds those to a nested definition, and
        from a class of test code that is no test class to its members.
        """

    @abstractmethod
    def claim(self, use: Dangling) -> Claim[Any]:
        """Read back what `bind` recorded, perhaps of another revision."""

    def lost(self, path: str, use: Dangling) -> Sequence[Lost]:
        return self.claim(use).lost(self.model, path)

    def unmet(self, path: str, use: Dangling) -> Unmet | None:
        return self.claim(use).unmet(self.model, path)

    def doubt(self, path: str, use: Dangling) -> str:
        return self.claim(use).doubt(self.model, path)

    def subject(self, use: Dangling) -> str:
        return self.claim(use).subject

    def supplies(self, holder: Definition, name: str) -> bool:
        """Whether a template can still read a member that is no definition, such as a generated getter."""
        return False

    @abstractmethod
    def may_inherit(self, holder: Definition, name: str) -> bool:
        """Whether a class lacks a member as far as we see, but has ancestors that we do not."""

    @abstractmethod
    def refusals(self, file: FileGraph, facts: Facts) -> Iterable[tuple[int, Unmet]]:
        """The compile errors of a file as a whole, each with its line."""

    @abstractmethod
    def promises(self, path: str, facts: Facts, name: str) -> Collection[object]:
        """What code that must fit a class or a method relies on. Each is compared with those of another revision."""

    @abstractmethod
    def fits(self, file: FileGraph, facts: Facts) -> Iterable[Edge]:
        """From each definition to each class that it names and each method that it overrides. `file` stays as it is."""

    @abstractmethod
    def public_api(self, modules: Collection[str]) -> PublicApi:
        """The `holders`, `accepts` and `yields` of some of `Offered.modules`' values, each under its `module_id`."""

    @abstractmethod
    def name_uses(self, file: FileGraph, facts: Facts) -> Iterable[tuple[str, NameUse]]:
        """Each definition with each name that it may take from another repository. `file` stays as it is."""
