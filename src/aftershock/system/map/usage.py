"""What the code of some checkouts shows of the contracts between them.

A draft is for people to trust, so we err towards too little: a call must spell out a route, and a package that is not
published counts only under its repository's name.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec import Struct

from aftershock.languages import tooling_of
from aftershock.model.endpoints import Endpoint, Exposed, fit, plain
from aftershock.model.system.map import Contract, RepoType
from aftershock.model.system.surface import Package
from aftershock.model.wiring.routes import ANY_REST, ANY_SEGMENT, is_gateway
from aftershock.system.surfaces.surface import Surface


class Use(Struct, frozen=True):
    """One repository relies on another's contract. `place` is the first file that shows it."""

    repo: str
    provider: str
    contract: Contract
    place: str


class Checkout(Struct, frozen=True, dict=True):
    name: str
    path: str
    """From the map's folder."""
    remote: str
    owners: tuple[str, ...]
    surface: Surface
    requirements: tuple[tuple[str, str, str], ...]
    """Each one's language, its name, and the file that lists it."""

    @cached_property
    def packages(self) -> list[Package]:
        named = plain(self.name.rpartition("/")[2])
        return [it for it in self.surface.api.packages if it.distribution or plain(it.name) == named]

    @cached_property
    def exposed(self) -> Exposed:
        return Exposed(self.surface.endpoints)

    @cached_property
    def imports(self) -> dict[tuple[str, str], str]:
        """For each language and each start of an outside name, the first place that uses it."""
        found: dict[tuple[str, str], str] = {}
        name_uses = ((self.surface.graph.files[user.path], use) for user, use in self.surface.name_uses())
        for file, use in sorted(name_uses, key=lambda it: it[0].role != "production"):
            for end in re.finditer(r"[./]|\Z", use.name) if file.role != "auxiliary" else ():
                found.setdefault((file.language, use.name[: end.start()]), f"{file.path}:{use.line}")
        return found

    @cached_property
    def calls(self) -> list[Endpoint]:
        """The calls and subscriptions that it does not serve itself."""
        used = (it for it in self.surface.endpoints if it.role == "consumes")
        return [it for it in used if it.is_public or not self.exposed.serving(it)]

    def exposed_contracts(self) -> list[Contract]:
        endpoints = {(it.kind, _contract_name(it)) for it in self.surface.endpoints if it.role == "exposes"}
        routes = [Contract(kind, name, "exposes") for kind, name in sorted(endpoints) if name]
        # An application has a package too, which is nothing to others until one imports it.
        packages = sorted({it.name for it in self.packages}) if self.type() == "library" else []
        return routes + [Contract("package", name, "exposes") for name in packages]

    def type(self) -> RepoType | None:
        # A framework adds routes whose paths only its users know, and is no service for that.
        roles = {(it.kind, it.role) for it in self.surface.endpoints if _contract_name(it)}
        if ("api", "exposes") in roles:
            return "service"
        if ("event", "consumes") in roles:
            return "worker"
        shipped = (it.path for it in self.surface.graph.files.values() if it.role == "production")
        has_components = any(path.endswith(tooling_of(path).component_suffixes) for path in shipped)
        if has_components and ("api", "consumes") in roles:
            return "frontend"
        return "library" if any(it.distribution for it in self.packages) else None


def uses(checkouts: Sequence[Checkout]) -> tuple[list[Use], list[str]]:
    """Who uses what, and sentences on what could not be told."""
    found: dict[tuple[str, str, Contract], Use] = {}
    unknown = []
    for user in checkouts:
        others = [it for it in checkouts if it is not user]
        matched = [list(_of_call(user, call, others)) for call in user.calls]
        for use in (
            *(it for other in others for it in _of_packages(user, other)),
            *(it for of in matched for it in of),
        ):
            found.setdefault((use.repo, use.provider, use.contract), use)
        if lost := [call for call, of in zip(user.calls, matched, strict=True) if not of]:
            share = f"{len(lost):,} of {len(matched):,}"
            unknown.append(f"{user.name}: {share} calls and subscriptions fit no other checkout, such as {lost[0]}.")
        if unread := user.surface.unread:
            unknown.append(f"{user.name}: {len(unread):,} of its files could not be read in full, such as {unread[0]}.")
        if not user.surface.graph.files:
            unknown.append(f"{user.name}: it has no source in a language that is read.")
    return list(found.values()), unknown


def _of_packages(user: Checkout, provider: Checkout) -> Iterator[Use]:
    required = {(language, plain(name)): path for language, name, path in reversed(user.requirements)}
    own = {(it.language, it.name) for it in user.surface.api.packages}
    packages = [it for it in provider.packages if (it.language, it.name) not in own]
    places = {it: place for it in packages if (place := user.imports.get((it.language, it.name)))}
    imported = {it.distribution for it in places}
    for it in packages:
        if it.distribution not in imported and (path := required.get((it.language, plain(it.distribution)))):
            places[it] = path
    for it, place in places.items():
        yield Use(user.name, provider.name, Contract("package", it.name, "consumes"), place)


def _of_call(user: Checkout, call: Endpoint, others: Sequence[Checkout]) -> Iterator[Use]:
    named = [it for it in others if call.is_sent_to(it.name)]
    # A public host that names no checkout is most likely someone else's API, with a path that happens to be the same.
    if not named and call.is_public and not call.host[-1].isdigit():
        return
    for provider in named or others:
        for exposed in provider.exposed.serving(call):
            how = fit(exposed, call) if call.kind == "api" else None
            if (name := _contract_name(exposed)) and (how is None or how.is_spelled):
                place = f"{call.definition.partition('::')[0]}:{call.line}"
                yield Use(user.name, provider.name, Contract(call.kind, name, "consumes"), place)


def _contract_name(endpoint: Endpoint) -> str:
    """A topic, or a route up to its first telling word: one `/v2/refunds` stands for all the routes below it."""
    if endpoint.kind == "event":
        return endpoint.name
    start = ""
    for segment in endpoint.name.split("/"):
        if segment and segment != ANY_REST:
            start += "/{id}" if segment == ANY_SEGMENT else f"/{segment}"
            if segment != ANY_SEGMENT and not is_gateway(segment):
                return start
    return ""
