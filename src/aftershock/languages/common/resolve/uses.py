"""Records what one file's code uses, as the edges and the other lists of its graph."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from aftershock.model.graph import Basis, Confidence, Dangling, Edge, EdgeKind, FileGraph, Guess, module_id
from aftershock.model.graph.dispatch import LIKELY_OVERRIDES, MAX_OVERRIDES
from aftershock.model.system.surface import NameUse

T = TypeVar("T")


def beside_guess(overrides: Sequence[T], is_guessable: Callable[[T], bool]) -> list[T] | None:
    """Where a call has so many overrides that it is a guess, those that no guess fits. Otherwise None."""
    others = [each for each in overrides if not is_guessable(each)]
    return others if len(overrides) - len(others) > MAX_OVERRIDES else None


class Uses:
    def __init__(self, file: FileGraph, *, is_apart: bool = False) -> None:
        self.file = file
        self.is_apart = is_apart
        """Whether the file is being bound again for `takes` or `fits`, which are not kept otherwise."""
        self.sources: Sequence[str] = (module_id(file.path),)
        """The definitions whose code is being read. Several may share one initialiser."""
        self.is_starting = False
        """Whether that code runs when the file is imported."""
        self.name_uses: list[tuple[str, NameUse]] = []
        """Each definition with each name that another repository may supply."""
        self.fits: list[Edge] = []
        """From each definition to each declaration that it must fit, but does not run."""

    @classmethod
    def apart(cls, file: FileGraph) -> "Uses":
        """For binding a file again, without touching its graph."""
        blank = replace(file, edges=[], guesses=[], tests=[], startup=[], orphans=[], dangling=[], outside=[])
        return cls(blank, is_apart=True)

    @property
    def source(self) -> str:
        return self.sources[0]

    @source.setter
    def source(self, id: str) -> None:
        self.sources = (id,)

    def edge(
        self, target: str, kind: EdgeKind, line: int, confidence: Confidence = "exact", basis: int = Basis.WRITTEN
    ) -> None:
        for source in self.sources:
            self.file.edges.append(Edge(source, target, kind, confidence, line, basis))
        if self.is_starting and kind == "calls" and basis != Basis.HOOK:
            self.file.startup.append(target)

    def dispatch(
        self, ids: Collection[str], kind: EdgeKind, line: int, basis: int = Basis.DISPATCH, *, is_likely: bool = False
    ) -> None:
        """To the functions of which a use runs one. Among very many, none is likely unless the caller says so."""
        confidence: Confidence = "inferred" if is_likely or len(ids) <= LIKELY_OVERRIDES else "possible"
        for target in ids:
            self.edge(target, kind, line, confidence, basis)

    def guess_overrides(self, name: str, others: Iterable[str], kind: EdgeKind, line: int) -> None:
        """In place of `dispatch`, given what `beside_guess` gave. It adds nothing to what runs on import."""
        self.guess(name, line)
        for target in others:
            self.edge(target, kind, line, "possible", Basis.DISPATCH)

    def hook(self, targets: Iterable[str], line: int, basis: int = Basis.HOOK) -> None:
        """To functions that may run, though no call of them is seen."""
        for target in targets:
            self.edge(target, "calls", line, "possible", basis)

    def guess(self, name: str, line: int, *, is_called: bool = True) -> None:
        self.file.guesses += [Guess(source, name, line, is_called) for source in self.sources]

    def dangle(self, holder: str, name: str, line: int, specifier: str = "") -> None:
        """A use that would not compile, spelled so that the binder's `claim` can read it back."""
        self.file.dangling += [Dangling(source, holder, name, line, specifier) for source in self.sources]

    def outside(self, name: str) -> None:
        for source in self.sources:
            self.file.outside.append((source, name))

    def use_name(self, use: NameUse) -> None:
        self.name_uses += [(source, use) for source in self.sources]

    def fit(self, target: str, line: int) -> None:
        if self.is_apart:
            self.fits += [Edge(source, target, "references", "exact", line) for source in self.sources]

    def count_call(self, *, is_resolved: bool) -> None:
        self.file.calls += 1
        self.file.resolved_calls += is_resolved
