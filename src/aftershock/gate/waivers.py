"""Apply the policy's waivers: to gaps, and to the remaining uses of a withdrawn route or topic.

Code cannot show that a route is now served elsewhere, or is meant to go, so a waiver can say that.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from aftershock.model.answers.cross_repo import RemoteBreak
from aftershock.model.answers.report import Broken, Gap, Waived, WaivedUse
from aftershock.model.endpoints import Endpoint, is_below, written
from aftershock.model.globs import matcher
from aftershock.model.policy import Waiver

_Use = TypeVar("_Use", Broken, RemoteBreak)


def waive_gaps(gaps: Iterable[Gap], waivers: Sequence[Waiver]) -> tuple[tuple[Gap, ...], tuple[Waived, ...]]:
    """The gaps that count, and those that do not, each with the reason of the first waiver that fits."""
    rules = [(_fits(waiver), waiver.reason) for waiver in waivers]
    kept, waived = [], []
    for gap in gaps:
        reason = next((reason for fits, reason in rules if fits(gap)), None)
        if reason is None:
            kept.append(gap)
        else:
            waived.append(Waived(gap.id, gap.path, gap.line, reason))
    return tuple(kept), tuple(waived)


def waive_uses(
    uses: Iterable[_Use], waivers: Sequence[Waiver], repo: str | None = None
) -> tuple[tuple[_Use, ...], tuple[WaivedUse, ...]]:
    """Likewise for the broken uses in `repo`, which is None for ours."""
    rules = [(named, waiver.reason) for waiver in waivers if (named := _endpoint(waiver))]
    kept, waived = [], []
    for use in uses:
        used = _endpoint(use) if rules else None
        if reason := next((reason for named, reason in rules if used and _covers(named, used)), None):
            waived.append(WaivedUse(repo, use.id, use.path, use.line, str(used), reason))
        else:
            kept.append(use)
    return tuple(kept), tuple(waived)


def waiver_hint(uses: Iterable[Broken | RemoteBreak]) -> str:
    """Words to follow a reason, if any of its uses can be waived."""
    names = sorted({f"the {'route' if it.kind == 'api' else 'topic'} {it.name}" for it in map(_endpoint, uses) if it})
    more = f" and {len(names) - 1:,} more" if names[1:] else ""
    return f"; if it has moved or is retired, first merge a waiver for {names[0]}{more}" if names else ""


def _fits(waiver: Waiver) -> Callable[[Gap], bool]:
    if waiver.id:
        return lambda gap: f"{gap.id}.".startswith(f"{waiver.id}.")
    matches = matcher(waiver.paths)
    return lambda gap: matches(gap.path)


def _endpoint(it: Waiver | Broken | RemoteBreak) -> Endpoint | None:
    if it.route:
        return written("api", "exposes", it.route)
    return written("event", "exposes", it.topic) if isinstance(it, Waiver | RemoteBreak) and it.topic else None


def _covers(named: Endpoint, used: Endpoint) -> bool:
    has_verbs = not named.verbs or bool(used.verbs and {*used.verbs} <= {*named.verbs})
    return named.kind == used.kind and has_verbs and (named.name == used.name or is_below(used, named))
