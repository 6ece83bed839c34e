"""What a checker of structural types is given, and what it answers.

It reads syntax on demand, for the few files that a change concerns, so nothing of it is in the cached `Facts`.
"""

from collections.abc import Collection, Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple, Protocol

from aftershock.languages.common.syntax.caveats import Doubt
from aftershock.model.facts import Span


class Meaning(NamedTuple):
    """What an imported name stands for."""

    definitions: Sequence[tuple[str, str]]
    """Each as its path and its name."""
    modules: Sequence[str]
    outside: Sequence[str]


class Sources(Protocol):
    """A linked revision."""

    paths: Sequence[str]
    """Of all its files."""

    def text(self, path: str) -> bytes: ...

    def suffix(self, path: str) -> str:
        """Empty unless the file is source in the checker's language, and has no problem."""

    def name(self, path: str, name: str) -> Meaning: ...

    def exported(self, module: str, name: str) -> Meaning: ...

    def span(self, path: str, name: str) -> Span | None: ...

    def noted(self, topic: str) -> Iterable[str]:
        """The files that may have a note on a topic."""


class Place(NamedTuple):
    path: str
    offset: int


class Need(Enum):
    MEMBER = auto()  # a member that is read or written must exist
    SUPPLY = auto()  # a member that a type requires must be given
    RESULT = auto()  # the result of an async function must be awaited
    PROMISE = auto()  # what is used as a promise must be one


class Demand(NamedTuple):
    """What one use needs. Those that are met are listed for each member, and with no name for each whole literal."""

    need: Need
    name: str
    offset: int
    line: int
    site: str
    """How the use is written, to find it again in another revision."""
    holder: Place
    """The type, the literal or the function that it is asked of."""
    member: Place | None = None
    is_met: bool = False
    if_lost: Doubt = ""
    if_new: Doubt = ""
    at_run_time: bool = False
    """Whether it fails with no compiler too."""
    is_extensible: bool = False
    """Whether any code may add the member by assigning to it."""


class Term(NamedTuple):
    """A part of a definition that the types of other code rest on."""

    offset: int
    text: str
    name: str = ""
    """The member that it declares."""
    obliges: bool = False
    """Whether adding it can break a user. Removing any can."""


class Checker(Protocol):
    def terms(self, path: str) -> Iterable[Term]: ...

    def demands(
        self, path: str, spans: Sequence[Span], names: Collection[str] = (), *, met: bool = True
    ) -> Iterable[Demand]:
        """Those within some spans, and in each statement that spells one of the names.

        Without `met`, those that are met may be left out.
        """

    def is_compiled(self, path: str) -> bool:
        """Whether the compiler is given a file that nothing else may import, such as a test."""

    def ignores_errors(self, path: str) -> str:
        """The file that tells a file's build to pass over errors in types, if one does."""
