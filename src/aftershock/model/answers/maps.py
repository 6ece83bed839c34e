"""The answers of `map check`, `map show` and `map suggest`."""

from typing import Literal

from msgspec import Struct

from aftershock.model.answers.report import SCHEMA


class Problem(Struct, frozen=True, order=True):
    """A mistake in a map, which makes it invalid, or a doubt about it, which does not."""

    line: int
    severity: Literal["error", "warning"]
    code: str
    message: str


class MapCheck(Struct, frozen=True, kw_only=True):
    """All that is wrong with a system map, by line."""

    schema: int = SCHEMA
    source: str
    valid: bool
    repos: int
    problems: tuple[Problem, ...]


class ShownRepo(Struct, frozen=True):
    """A repository. One that is not `listed` has no entry, and is only named by others."""

    name: str
    listed: bool
    type: str | None
    tier: str
    owners: tuple[str, ...]
    domains: tuple[str, ...]
    offers: tuple[str, ...]
    critical_paths: tuple[str, ...]


class Dependency(Struct, frozen=True, order=True, rename={"source": "from", "target": "to"}):
    """One repository depends on another, through these contracts if the map names any."""

    source: str
    target: str
    contracts: tuple[str, ...] = ()


class MapView(Struct, frozen=True, kw_only=True):
    """A system map as a graph. `hidden` counts the repositories that are too far from `around`."""

    schema: int = SCHEMA
    source: str
    around: str | None
    repos: tuple[ShownRepo, ...]
    dependencies: tuple[Dependency, ...]
    cycles: tuple[tuple[str, ...], ...]
    hidden: int


class Disagreement(Struct, frozen=True, order=True):
    """Something that the code shows and the map does not, or the reverse. `line` is in the map."""

    repo: str
    code: str
    message: str
    line: int | None


class MapDraft(Struct, frozen=True, kw_only=True):
    """A map drafted from code. `source` is the existing map that it adds to, if there is one."""

    schema: int = SCHEMA
    source: str | None
    yaml: str
    disagreements: tuple[Disagreement, ...]
    limitations: tuple[str, ...]
