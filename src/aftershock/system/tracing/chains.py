"""What a change reaches in one repository, and by which chain of uses."""

from collections.abc import Mapping

from msgspec import Struct

from aftershock.model.answers.cross_repo import NamedContract, RemoteStep
from aftershock.model.endpoints import Endpoint
from aftershock.model.graph import CONFIDENCES, Confidence
from aftershock.model.system.surface import Package, PublicApi
from aftershock.system.surfaces.surface import Surface


class Chain(Struct, frozen=True, gc=False):
    """How a definition depends on the change."""

    confidence: Confidence
    steps: tuple[RemoteStep, ...]
    """From itself to the change, through any number of repositories."""

    @classmethod
    def at(cls, repo: str, id: str, confidence: Confidence = "exact") -> "Chain":
        return cls(confidence, (RemoteStep(repo, id),))

    @property
    def is_sure(self) -> bool:
        return self.confidence != "possible"

    @property
    def rank(self) -> tuple[int, int, tuple[RemoteStep, ...]]:
        """The surest first, then the shortest."""
        return CONFIDENCES.index(self.confidence), len(self.steps), self.steps

    @property
    def hops(self) -> int:
        """How many steps lie before the last one in its first repository."""
        repo = self.steps[0].repo
        return next((place for place, step in enumerate(self.steps) if step.repo != repo), len(self.steps)) - 1

    def used_by(self, repo: str, id: str, confidence: Confidence) -> "Chain":
        """One step longer. A chain has the confidence of its weakest step."""
        return Chain(max(confidence, self.confidence, key=CONFIDENCES.index), (RemoteStep(repo, id), *self.steps))


class Affected(Struct, frozen=True):
    """What a change reaches within one repository, and so may pass on to those that use it."""

    surface: Surface
    seeds: Mapping[str, Chain]
    """By id, where it starts here: the changed definitions, or the direct users of another repository's."""
    definitions: Mapping[str, Chain]
    """By id, every definition outside the tests that reaches those at any depth, and those themselves."""
    packages: tuple[Package, ...]
    """Those with a definition that is reached, a name that is gone, or that pass on something affected."""
    withdrawn: tuple[Endpoint, ...] = ()
    doubted: tuple[Endpoint, ...] = ()
    """Of those, the ones that may still be there."""
    before: PublicApi | None = None
    """The API at the base. Only the changed repository has one, and only if it differs."""

    def exposed(self) -> list[Endpoint]:
        """All that it exposes, or did before the change."""
        return [it for it in (*self.surface.endpoints, *self.withdrawn) if it.role == "exposes"]

    def endpoints(self) -> dict[Endpoint, Chain]:
        """The exposed ones whose handler or publisher is reached."""
        exposed = (it for it in self.surface.endpoints if it.role == "exposes" and it.definition in self.definitions)
        return {endpoint: self.definitions[endpoint.definition] for endpoint in exposed}


class Contact(Struct, frozen=True, gc=False):
    """One place where a repository directly uses something affected in another."""

    id: str
    line: int
    contract: NamedContract
    """Its name is the package's import name, the route as its provider exposes it, or the topic."""
    name: str
    """What is used: a dotted name, a member, or the endpoint as it is called."""
    chain: Chain


class Breakage(Struct, frozen=True, order=True, gc=False):
    """A definition that certainly still uses what the change removed or made unfit."""

    id: str
    line: int
    missing: str
    """A dotted name, or an endpoint."""
    reason: str
    """Words that can follow the id."""
    contract: NamedContract
    used: str = ""
    """Of an endpoint: the topic, or the route with the call's verbs."""
