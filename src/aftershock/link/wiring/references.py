"""Resolves each reference in a text to the ids of the constants that it may stand for, best first.

Their values are put in later, by `endpoints`, so an edit to a constant makes no other file stale.
"""

from msgspec.structs import replace

from aftershock.link.pointsto import findings
from aftershock.link.pointsto.context import Context
from aftershock.model.facts import Ref
from aftershock.model.wiring import Constant, EndpointFact, Message, RemoteCall
from aftershock.model.wiring.routes import Route
from aftershock.model.wiring.text import Reference, Referent, Text


def note_endpoint(context: Context, found: RemoteCall | Message | Constant, line: int) -> None:
    path = context.unit.path
    owners = [f"{path}::{context.task.block.owner}"]
    match found:
        case RemoteCall(_, base, url):
            found = replace(found, base=resolved(context, path, base), url=resolved(context, path, url))
        case Message(topic, is_published):
            found = Message(resolved(context, path, topic), is_published)
        case Constant(name, text):
            found, line = Constant(name, resolved(context, path, text)), 0  # a move of it changes no endpoint
            owners = [f"{path}::{name}"] if isinstance(name, str) else [*_resolved(context, path, name).names]
    for owner in owners:
        context.find(findings.ENDPOINT, EndpointFact(found, owner, line), line)


def resolved_route(context: Context, path: str, route: Route) -> Route:
    return replace(route, template=resolved(context, path, route.template)) if route.template else route


def resolved(context: Context, path: str, text: Text) -> Text:
    return Text(tuple(part if isinstance(part, str) else _resolved(context, path, part) for part in text.parts))


def _resolved(context: Context, path: str, reference: Reference) -> Reference:
    if reference.referent is not Referent.SETTING:
        return replace(reference, names=_keys(context, path, reference.names))
    return replace(reference, suffix=reference.suffix and resolved(context, path, reference.suffix))


def _keys(context: Context, path: str, ref: Ref) -> tuple[str, ...]:
    """A key that starts with a dot stands for any constant of that last name."""
    keys = [
        ".".join((definition, *ref[length:]))
        for length in range(len(ref), 0, -1)
        for definition in context.names.ref(path, ref[:length]).definitions
    ]
    if len(ref) > 1 and ref[-1].isupper():  # a setting, read from an object that is made at run time
        keys.append(f".{ref[-1]}")
    return tuple(dict.fromkeys(keys))
