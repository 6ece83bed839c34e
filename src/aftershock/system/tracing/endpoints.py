"""Where one repository calls a route, or hears an event, that a change affects in another."""

from collections.abc import Iterator

from msgspec.structs import replace

from aftershock.model.answers.cross_repo import NamedContract
from aftershock.model.endpoints import Endpoint, Exposed, fit
from aftershock.model.wiring.routes import ANY_REST
from aftershock.system.surfaces.surface import Surface
from aftershock.system.tracing.chains import Affected, Breakage, Chain, Contact


def through_endpoints(affected: Affected, consumer: Surface) -> Iterator[Contact | Breakage]:
    repo = affected.surface.repo
    chains = affected.endpoints() | {it: Chain.at(repo, it.definition) for it in affected.withdrawn}
    if not chains:
        return
    gone = {*affected.withdrawn} - {*affected.doubted}
    remaining = Exposed(affected.surface.endpoints)
    either, own = Exposed(affected.exposed()), Exposed(consumer.endpoints)
    for call in consumer.endpoints:
        if call.role != "consumes" or call.definition not in consumer.graph.definitions:
            continue
        serving = either.serving(call)
        is_own = not call.is_public and bool(own.serving(call))
        for exposed in (each for each in serving if each in chains):
            is_plain, contract = _is_spelled(exposed, call) and not is_own, NamedContract(repo, call.kind, exposed.name)
            chain = chains[exposed].used_by(consumer.repo, call.definition, "inferred" if is_plain else "possible")
            yield Contact(call.definition, call.line, contract, str(call), chain)
            is_gone = {*serving} <= gone and not remaining.serving(call)
            if is_plain and is_gone and _is_addressed(exposed, call, repo):
                verb, fate = ("calls", "serves") if call.kind == "api" else ("subscribes to", "publishes")
                used = replace(exposed, verbs=call.verbs or exposed.verbs)
                reason = f"{verb} {used}, which {repo} no longer {fate}"
                yield Breakage(call.definition, call.line, str(exposed), reason, contract, str(used))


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
