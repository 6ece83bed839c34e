"""Where one repository calls a route, or hears an event, that a change affects in another."""

from msgspec.structs import replace

from aftershock.model.endpoints import Endpoint, Exposed, fit
from aftershock.model.system.surface import Affected, Breakage, Contact, Hop, Route
from aftershock.model.wiring.routes import ANY_REST
from aftershock.system.surfaces.building import INFERRED, POSSIBLE
from aftershock.system.tracing.walking import Web, extended


def through_endpoints(affected: Affected, consumer: Web) -> tuple[list[Contact], list[Breakage]]:
    contacts: list[Contact] = []
    broken: list[Breakage] = []
    if not affected.endpoints and not affected.withdrawn:
        return contacts, broken
    repo, surface = affected.surface.repo, consumer.surface
    routes = {each.endpoint: each.route for each in affected.endpoints}
    routes |= {each: Route("exact", (Hop(repo, each.definition),)) for each in affected.withdrawn}
    gone = {*affected.withdrawn} - {*affected.doubted}
    remaining = Exposed(affected.surface.endpoints)
    either, own = Exposed((*affected.surface.endpoints, *affected.withdrawn)), Exposed(surface.endpoints)
    for call in surface.endpoints:
        node = consumer.nodes.get(call.definition)
        if call.role != "consumes" or node is None:
            continue
        serving = either.serving(call)
        is_own = not call.is_public and bool(own.serving(call))
        for exposed in (each for each in serving if each in routes):
            is_plain = _is_spelled(exposed, call) and not is_own
            route = extended(routes[exposed], Hop(surface.repo, node.id), INFERRED if is_plain else POSSIBLE)
            contacts.append(Contact(node.id, node.path, call.line, repo, call.kind, exposed.name, str(call), route))
            is_gone = {*serving} <= gone and not remaining.serving(call)
            if is_plain and is_gone and _is_addressed(exposed, call, repo):
                verb, fate = ("calls", "serves") if call.kind == "api" else ("subscribes to", "publishes")
                place, used = (node.id, node.path, call.line), replace(exposed, verbs=call.verbs or exposed.verbs)
                reason = f"{verb} {used}, which {repo} no longer {fate}"
                broken.append(Breakage(*place, str(exposed), reason, repo, call.kind, exposed.name, str(used)))
    return contacts, broken


def _is_spelled(exposed: Endpoint, call: Endpoint) -> bool:
    if call.kind == "event":
        return exposed.name == call.name
    found = fit(exposed, call)
    # With a start of its own that the route lacks, such as `/v1` for `/v2`, it may be another service's.
    return bool(found and found.is_spelled and (found.is_whole or ANY_REST in call.name + exposed.name))


def _is_addressed(exposed: Endpoint, call: Endpoint, repo: str) -> bool:
    """A host that does not bear our name may be anyone's. So may an unknown base before only a part of our route."""
    if call.host:
        return call.is_sent_to(repo)
    found = fit(exposed, call) if call.kind == "api" and ANY_REST in call.name else None
    return found is None or found.is_whole
