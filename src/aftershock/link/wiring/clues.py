"""One file's routes, mounts, calls, events and constants, as clues. `endpoints` puts all the files' together.

Each reference in a clue's text is resolved here, to the ids of the constants that it may stand for, best first. Their
values are put in later, so an edit to a constant makes no other file stale.
"""

import re
from typing import Final

from aftershock.languages.common import contracts, topics
from aftershock.languages.common.contracts import APART, CLOSES, COMPUTED, MOUNT, OPENS, OR, ROUTE, Clue
from aftershock.link.pointsto import findings
from aftershock.link.pointsto.context import Context
from aftershock.link.resolve import values as v
from aftershock.link.wiring import patterns
from aftershock.model.facts import ANY_REST, ANY_SEGMENT

_NO_ROUTE: Final = frozenset({topics.ALWAYS, topics.SOMETIMES, topics.MOUNT})
"""With one of these for its verbs, a pattern serves no path of its own."""
_WRITTEN: Final = {ANY_SEGMENT: ":one", ANY_REST: ":rest?"}


def note(context: Context, topic: str, address: str, line: int) -> None:
    """A call, an event or a constant. Tests' requests are matched by `conventions`."""
    unit = context.unit
    if unit.is_test:
        return
    owners = [f"{unit.path}::{context.task.block.owner}"]
    if topic == contracts.CONSTANT:
        name, _, address = address.partition(APART)
        named = contracts.REFERENCE.fullmatch(name)
        owners, line = _keys(context, unit.path, named[1]) if named else [f"{unit.path}::{name}"], 0
    for owner in owners:
        context.find(findings.CLUE, Clue(topic, _resolved(context, unit.path, address), owner, line), line)


def note_routes(
    context: Context, pattern: str, text: str, routers: list[v.Value], mounted: list[v.Value], handlers: dict[str, bool]
) -> None:
    """Handlers and further routers that go on `routers`. `handlers` says of each definition whether it is a class.

    `text` is the pattern's path with references, or empty where the pattern says all.
    """
    verbs, segments = patterns.parse(pattern)
    text = _resolved(context, context.unit.path, text) if text else _text_of(segments)
    is_route = _NO_ROUTE.isdisjoint(verbs)
    found = []
    for router in (_router(context, each) for each in routers):
        found += [Clue(MOUNT, text, _router(context, child), 0, router) for child in mounted]
        for handler, is_class in handlers.items() if is_route else ():
            served = _methods(context, handler) if is_class and not verbs else [(handler, verbs)]
            found += [Clue(ROUTE, text, definition, 0, router, accepted) for definition, accepted in served]
    for clue in found:
        context.find(findings.CLUE, clue, 0)


def _methods(context: Context, view: str) -> list[tuple[str, tuple[str, ...]]]:
    """A class answers each verb with the method of that name. It takes the others too, unless its bases are bare."""
    instance = v.one(v.INSTANCE, view)
    methods = [(each, verb.upper()) for verb in topics.VERBS for each in context.lookup(instance, verb).methods]
    seen = context.members.view(view)
    is_bare = methods and all(base.endswith(seen.semantics.bare_views) for base in seen.opaque)
    own = tuple(sorted({verb for _, verb in methods})) if is_bare else ()
    return [(view, own), *((method, (verb,)) for method, verb in methods)]


def _router(context: Context, value: v.Value) -> str:
    """What clues call a router: a module's value, or an object's site and then the text of its own prefix."""
    if v.kind(value) != v.OBJECT:
        return value
    site, _, pattern = value.partition(topics.ROUTER)
    site, _, text = site.partition(APART)
    path = context.world.split(site[1:])[0]
    return f"{site}{APART}{_resolved(context, path, text) if text else _text_of(patterns.parse(pattern)[1])}"


def _text_of(segments: patterns.Segments) -> str:
    """A text of which `topics.route` makes the same segments."""
    is_loose = segments[:1] == (ANY_REST,)
    return COMPUTED * is_loose + "".join(f"/{_WRITTEN.get(each, each)}" for each in segments[is_loose:])


def _resolved(context: Context, path: str, text: str) -> str:
    def constants(found: re.Match[str]) -> str:
        if not found[1] or found[1] in contracts.SETTINGS:
            return found[0]
        keys = _keys(context, path, found[1])
        return "" if not keys and found[1].endswith(contracts.MOUNTED) else f"{OPENS}{OR.join(keys)}{CLOSES}"

    return contracts.REFERENCE.sub(constants, text)


def _keys(context: Context, path: str, dotted: str) -> list[str]:
    ref = tuple(dotted.split("."))
    keys = [
        ".".join((definition, *ref[length:]))
        for length in range(len(ref), 0, -1)
        for definition in context.names.ref(path, ref[:length]).definitions
    ]
    if len(ref) > 1 and ref[-1].isupper():  # a setting, read from an object that is made at run time
        keys.append(f".{ref[-1]}")
    return list(dict.fromkeys(keys))
