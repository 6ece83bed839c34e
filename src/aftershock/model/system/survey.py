"""What the gate is told of the other repositories: the part of the map that matters, and what their code showed.

It is the `system` section of the evidence, and so a stored format: a field keeps its name and meaning for ever, and a
new one needs a default. No surface is in it, so evidence tells of another repository only what the report does.
"""

from msgspec import Struct, field

from aftershock.model.answers.cross_repo import (
    Cause,
    NamedContract,
    ReachedPath,
    RemoteBreak,
    RemoteTest,
    RemoteUse,
    TouchedContract,
)
from aftershock.model.system.map import MapChoice


class Exposure(Struct, frozen=True, omit_defaults=True):
    """What of a change can be seen from outside one repository that it reaches."""

    cause: Cause
    contracts: tuple[TouchedContract, ...] = ()
    """The map's."""
    undeclared: tuple[TouchedContract, ...] = ()
    """Those that only the code or a changed file shows."""
    critical_paths: tuple[ReachedPath, ...] = ()
    opaque: bool = False
    """Some of it cannot be followed through code, so a dependent's code cannot show that it is safe."""


class Inspection(Struct, frozen=True, omit_defaults=True):
    """What another repository's code showed."""

    commit: str
    uses: tuple[str, ...] = ()
    """The providers that the code is seen to use at all."""
    calls: tuple[tuple[str, str], ...] = ()
    """The kind and name of each contract that the map says it consumes, and the code is seen to."""
    unread: int = 0
    """How many of its source files could not be read."""
    cause: Cause | None = None
    """None if nothing there reaches the change."""
    sure: bool = False
    """Whether more than a `possible` use does."""
    chain: tuple[str, ...] = ()
    contracts: tuple[NamedContract, ...] = ()
    consumers: tuple[RemoteUse, ...] = ()
    broken: tuple[RemoteBreak, ...] = ()
    tests: tuple[RemoteTest, ...] = ()
    exposure: Exposure | None = field(default=None, name="outflow")


class Survey(Struct, frozen=True, omit_defaults=True):
    choice: MapChoice
    """With only the entries that the answer rests on."""
    exposure: Exposure | None = field(default=None, name="outflow")
    """Ours. None if nothing of the change can be seen from outside."""
    inspections: dict[str, Inspection] = field(default_factory=dict, name="readings")
    unread: dict[str, str] = {}
    """Why each repository that was looked for could not be read; "" if the map does not say where it is."""
