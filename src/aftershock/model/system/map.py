"""The system map: a team's repositories, and what they declare of each other. Each field is a key of the file."""

from typing import Final, Literal

from msgspec import UNSET, Struct, UnsetType, field

from aftershock.model.policy import Tier

RepoType = Literal["frontend", "backend", "mobile", "library", "infra", "docs", "worker", "service"]
ContractKind = Literal["api", "event", "schema", "package", "auth_boundary", "db_model"]
Role = Literal["consumes", "exposes", "owns", "shares"]

STORE: Final = "store"
"""The `surface` of a repository that exports it to the shared store."""


class Contract(Struct, frozen=True, omit_defaults=True):
    """Something that one repository offers and others rely on."""

    kind: ContractKind
    name: str
    role: Role
    paths: tuple[str, ...] = ()
    """Gitignore-style globs of the files that implement it, or that use it if it is consumed."""
    definitions: tuple[str, ...] = ()
    """Ids of such definitions, each with all that is nested in it."""

    @property
    def offered(self) -> bool:
        return self.role != "consumes"

    @property
    def used(self) -> bool:
        return self.role in ("consumes", "shares")


class CriticalFlow(Struct, frozen=True, omit_defaults=True):
    """A critical path: work that must not break. The file may give its name alone."""

    name: str
    paths: tuple[str, ...] = ()
    definitions: tuple[str, ...] = ()


class Repo(Struct, frozen=True, omit_defaults=True):
    """One repository of the system."""

    type: RepoType | None = None
    owners: tuple[str, ...] = ()
    domains: tuple[str, ...] = ()
    tier: Tier = field(default="normal", name="deployTier")
    depends_on: tuple[str, ...] = ()
    dependents: tuple[str, ...] = ()
    contracts: tuple[Contract, ...] = ()
    critical_paths: tuple[CriticalFlow, ...] = field(default=(), name="criticalPaths")
    remote: str = ""
    """Its name on the forge, such as `acme/ledger`, in lower case. Of a URL in the file, only that is kept."""
    aliases: tuple[str, ...] = ()
    checkout: str = ""
    """The folder of a clone, from the map's own folder."""
    rev: str = ""
    """The revision to read there; "" for its `HEAD`."""
    surface: str = ""
    """The file that `map export` wrote, from the map's own folder; or `STORE`."""


class SystemMap(Struct, frozen=True):
    """Which repositories make up a system, and how they depend on each other."""

    repos: dict[str, Repo] = {}
    """By name, sorted. `depends_on` and `dependents` may also name repositories that have no entry."""

    def entry(self, name: str) -> Repo:
        """An empty one for a repository that is only named."""
        return self.repos.get(name) or Repo()

    def dependencies(self) -> list[tuple[str, str]]:
        """Each (dependent, what it depends on), whichever side declares it."""
        pairs = {(name, other) for name, repo in self.repos.items() for other in repo.depends_on}
        pairs |= {(other, name) for name, repo in self.repos.items() for other in repo.dependents}
        return sorted(pair for pair in pairs if pair[0] != pair[1])


class MapChoice(Struct, frozen=True):
    """The map that judges a change, and our place in it."""

    map: SystemMap | None
    """None if the change adds the first map, or deletes an invalid one."""
    source: str
    """The file's name, the same on any machine."""
    name: str = ""
    """Our entry; "" if none was found."""
    unplaced: str = ""
    """Why there is a map and no `name`, as a sentence with the fix. It is a limitation."""
    edited: bool = False
    error: str = ""
    """What is wrong with the file as the change leaves it. It is a FAIL."""
    applied: bool | UnsetType = UNSET
    """Set only if the edited file itself judges, so that other evidence keeps its digest."""
