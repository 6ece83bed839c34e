"""Whether the code that a change reaches is what an entry of the system map means: by its paths, or by its name."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from aftershock.gate.cross_repo.names import mentions
from aftershock.model.answers.cross_repo import Cause, ReachedPath
from aftershock.model.globs import matcher
from aftershock.model.system.map import Contract, CriticalFlow


class Location(NamedTuple):
    """A definition's id or a file's path that the change reaches."""

    name: str
    cause: Cause
    is_near: bool = True
    """Whether it is close enough to the change for its name to say what the change is about."""


def reached_paths(repo: str, flows: Iterable[CriticalFlow], reached: Sequence[Location]) -> Iterator[ReachedPath]:
    for flow in flows:
        is_placed = flow.paths or flow.definitions
        if found := first_within(flow, reached) if is_placed else first_named(flow.name, reached):
            yield ReachedPath(repo, flow.name, "map" if is_placed else "word", found.name, found.cause)


def first_within(entry: Contract | CriticalFlow, reached: Iterable[Location]) -> Location | None:
    in_paths, nested = matcher(entry.paths), tuple(f"{id}." for id in entry.definitions)
    return next(
        (it for it in reached if f"{it.name}.".startswith(nested) or in_paths(it.name.partition("::")[0])), None
    )


def first_named(name: str, reached: Iterable[Location]) -> Location | None:
    return next((it for it in reached if it.is_near and mentions(it.name, name)), None)
