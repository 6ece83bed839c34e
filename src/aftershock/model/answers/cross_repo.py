"""The part of a report that looks beyond our repository. Each value is also its own JSON.

Only a `Cause` is a place of ours. Every other path and id is in the repository whose entry holds it.
"""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from aftershock.model.graph import Confidence
from aftershock.model.policy import Tier

Knowledge = Literal["declared", "traced"]
Matched = Literal["map", "code", "file", "word", "assumed"]


class Cause(Struct, frozen=True, gc=False):
    """Where a change begins that leaves our repository. `id` is null for a file without definitions."""

    path: str
    line: int
    id: str | None


class TouchedContract(Struct, frozen=True):
    """A contract of ours that the change touches. It is `assumed` where nothing shows what implements it."""

    kind: str
    name: str
    matched: Matched
    cause: Cause


class ReachedPath(Struct, frozen=True):
    """A critical path that is reached, ours or another's, and the definition, file or contract that shows it."""

    repo: str
    name: str
    matched: Matched
    through: str
    cause: Cause


class NamedContract(Struct, frozen=True, order=True, gc=False):
    """A contract through which `provider` affects a repository."""

    provider: str
    kind: str
    name: str


class RemoteStep(Struct, frozen=True, order=True, gc=False):
    repo: str
    id: str


class RemoteUse(Struct, frozen=True, gc=False):
    """A definition of another repository that reaches the change. At 0 hops it uses a provider's code itself."""

    id: str
    path: str
    line: int
    hops: int
    confidence: Confidence
    chain: tuple[RemoteStep, ...]


class RemoteTest(Struct, frozen=True, gc=False):
    id: str
    path: str
    confidence: Confidence


class RemoteBreak(Struct, frozen=True, gc=False):
    """A definition of another repository that still uses something that is gone or no longer fits."""

    id: str
    path: str
    line: int
    missing: str
    reason: str
    cause: Cause
    route: str | UnsetType = UNSET
    """Only there for a call to a withdrawn route, which a waiver can name."""
    topic: str | UnsetType = UNSET
    """Likewise for a subscription."""


class AffectedRepo(Struct, frozen=True):
    """A repository that the change can affect. `chain` runs from it to ours, with "..." for a very long middle.

    `commit` is that of the code which was read, and null if none was. A `declared` entry with a commit was read, and
    its code showed nothing that is sure.
    """

    repo: str
    type: str | None
    owners: tuple[str, ...]
    domains: tuple[str, ...]
    tier: Tier
    basis: Knowledge
    depth: int
    chain: tuple[str, ...]
    contracts: tuple[NamedContract, ...]
    cause: Cause
    commit: str | None
    consumers: tuple[RemoteUse, ...]
    broken: tuple[RemoteBreak, ...]
    tests: tuple[RemoteTest, ...]


class ClearedRepo(Struct, frozen=True, gc=False):
    """A dependent whose code was read at `commit`, and in which nothing was found that reaches the change."""

    repo: str
    commit: str


class CrossRepo(Struct, frozen=True):
    """What the change does beyond `repo`, which is ours, by the system map in the file `source`.

    `repo` is null if we have no entry there, or the change itself adds the map.
    """

    repo: str | None
    source: str
    edited: bool
    contracts: tuple[TouchedContract, ...]
    critical_paths: tuple[ReachedPath, ...]
    affected: tuple[AffectedRepo, ...]
    nothing_found: tuple[ClearedRepo, ...]
    applied: bool | UnsetType = UNSET
    """Only there, and true, if the edited map itself judges, in place of the base's copy."""
