"""What the remaining uses of a withdrawn route or topic count for.

Code cannot show that a route is now served elsewhere, or is meant to go, so a waiver can say that.
"""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from aftershock.model.answers.cross_repo import RemoteBreak
from aftershock.model.answers.report import Broken
from aftershock.model.change import Break
from aftershock.model.endpoints import Endpoint, is_below, written
from aftershock.model.policy import Waiver

_Use = TypeVar("_Use", Break, RemoteBreak)


def excused(uses: Iterable[_Use], waivers: Sequence[Waiver]) -> tuple[list[_Use], list[tuple[_Use, str, str]]]:
    """The uses that count; and those that do not, each with what it uses and the first waiver's reason."""
    rules = [(named, waiver.reason) for waiver in waivers if (named := _endpoint(waiver))]
    kept, waived = [], []
    for use in uses:
        used = _endpoint(use) if rules else None
        if reason := next((reason for named, reason in rules if used and _covers(named, used)), None):
            waived.append((use, str(used), reason))
        else:
            kept.append(use)
    return kept, waived


def way_out(uses: Iterable[Break | Broken | RemoteBreak]) -> str:
    """Words to follow a reason, if any of its uses can be waived."""
    names = sorted({f"the {'route' if it.kind == 'api' else 'topic'} {it.name}" for it in map(_endpoint, uses) if it})
    more = f" and {len(names) - 1:,} more" if names[1:] else ""
    return f"; if it has moved or is retired, first merge a waiver for {names[0]}{more}" if names else ""


def _endpoint(it: Waiver | Break | Broken | RemoteBreak) -> Endpoint | None:
    if it.route:
        return written("api", "exposes", it.route)
    return written("event", "exposes", it.topic) if isinstance(it, Waiver | RemoteBreak) and it.topic else None


def _covers(named: Endpoint, used: Endpoint) -> bool:
    has_verbs = not named.verbs or bool(used.verbs and {*used.verbs} <= {*named.verbs})
    return named.kind == used.kind and has_verbs and (named.name == used.name or is_below(used, named))
