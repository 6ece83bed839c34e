"""The questions that shared code asks of a language. It never asks which language it has."""

from collections.abc import Callable, Iterable, Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from aftershock.languages.common.project.packages import Ecosystem
    from aftershock.languages.common.project.tooling import Tooling
    from aftershock.languages.common.resolve.checking import Checker, Sources
    from aftershock.languages.common.sites import Matcher
    from aftershock.languages.common.syntax.behaviour import Behaviour
    from aftershock.languages.common.syntax.caveats import Caveats
    from aftershock.languages.common.syntax.erasure import Erasure, Wanted
    from aftershock.languages.common.syntax.refusal import Refusal
    from aftershock.languages.protocol import EntryPoint, NamedFile, Project, Semantics
    from aftershock.model.facts import Facts

_Read = Callable[[str], bytes]


class _Tokens(Protocol):
    def __call__(self, suffix: str, source: bytes, at: Sequence[int] = (), /) -> Iterable[tuple[int, str]]:
        """Given some offsets in order, it may leave out the tokens that start elsewhere."""


class Language:
    """A table of parts, each given as `module:name` and imported on first use, so that a warm run loads no grammar.

    A function of one file takes its suffix and its bytes. A part that a language does not give is None.
    """

    tooling: "Tooling"
    commands: type
    """A subclass of `common.project.commands.Commands`, which touches the disk and so is not imported here."""
    recorder: type | None
    """Likewise, of `common.project.recording.Recorder`."""
    semantics: "Semantics"
    project: "Callable[[Sequence[str], _Read], Project]"
    """Takes every path of a revision, sorted. Broken configuration is passed over, never an error."""
    requirements: Callable[[Sequence[str], _Read], Iterable[tuple[str, str]]]
    """Each package that the manifests among the paths need at run time, with its manifest. Broken ones give none."""
    ecosystem: "Ecosystem"

    entry_points: "Callable[[Sequence[str], _Read], Iterable[EntryPoint]] | None"
    """Likewise, the code that they name by a dotted path."""
    named_files: "Callable[[Sequence[str], _Read], Iterable[NamedFile]] | None"
    """Takes every path, as `project` does."""

    extract: "Callable[[str, bytes, Matcher], Facts]"
    """Lowers one file. Broken source gives partial facts and a `problem`; only `TooDeepError` is raised."""
    tokens: _Tokens
    """The file's syntax as (byte offset, text), in order, without what a formatter or a comment can change.

    Offsets are those of `extract`'s spans. Imports that `Facts.imports` describes in full are left out, and
    so is all that merely surrounds a definition, so that adding one does not alter its parent.
    """
    erasure: "Callable[[str, bytes, Wanted], Erasure] | None"
    """What cannot change the behaviour of a file that has no `problem`."""
    refusal: "Callable[[str, bytes], Refusal | None] | None"
    """The first place that the language refuses, in a file that has no `problem`."""

    caveats: "Callable[[str, bytes], Caveats] | None"
    """Given where declarations are not the whole truth, because code can make names at run time."""
    behaviour: "Callable[[str, bytes], Behaviour] | None"
    """Given where no compiler checks how results, fields and late names are used."""
    checker: "Callable[[Sources], Checker] | None"
    """Given where types are structural, so that the linker's names do not tell which members a value has."""
    traced_statements: Callable[[Sequence[bytes]], list[tuple[int, int]]] | None
    """Given where coverage tools follow lines and count no functions: from a file's lines, the first and last line of
    each statement that can be seen to run."""

    def __init__(self, **parts: str) -> None:
        self.parts = parts

    @classmethod
    def of_documents(cls, **parts: str) -> "Language":
        """It needs only `extract`, and has no tests or packages."""
        shared = {"semantics": "SEMANTICS", "project": "DocumentProject", "tokens": "lines"}
        return cls(**{part: f"aftershock.languages.documents:{name}" for part, name in shared.items()} | parts)

    if not TYPE_CHECKING:  # or the checker would accept any attribute

        def __getattr__(self, name):
            if name not in Language.__annotations__:
                raise AttributeError(name)
            part = resolve_name(self.parts[name]) if name in self.parts else None
            setattr(self, name, part)
            return part
