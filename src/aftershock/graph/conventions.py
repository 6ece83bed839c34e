"""Links that frameworks make by name: a URL to its handler, a signal to its receivers, a dotted path to its target.

A front end publishes a handler under a topic and a pattern, and requests an address. Prefixes that are added
elsewhere are not known, so a pattern is matched against the end of the address and the most literal match wins.
A request that cannot be matched is a guess at every handler of its topic.
"""

from typing import Final

from aftershock.graph import calls, effects, tasks
from aftershock.graph import values as v
from aftershock.graph.context import Context
from aftershock.graph.values import Values
from aftershock.model.facts import ANY_REST, ANY_SEGMENT, OWN_STEM, Ref
from aftershock.model.graph import request_name

_HANDLERS: Final = v.FUNCTION + v.BOUND + v.CLASS + v.SUBCLASS + v.INSTANCE


def named(context: Context, ref: Ref, line: int) -> Values:
    """What a string such as `"shop.tax.rate"` names. One that names a member that we cannot see means its holder."""
    path = context.unit.path
    if not any(value[0] == v.MODULE for value in context.names.name(path, ref[0]).values):
        return v.ONLY_EXTERNAL
    for length in range(len(ref), 1, -1):
        found = context.names.ref(path, ref[:length])
        if found.definitions:
            context.task.uses += [(definition, tasks.NAMES_BY_FLOW, line) for definition in found.definitions]
            values = found.values if length == len(ref) else v.NO_VALUES
            effects.escape(context, values, line)
            return values | v.ONLY_EXTERNAL
    return v.ONLY_EXTERNAL


def publish(context: Context, topic: str, pattern: str, values: Values) -> None:
    unit = context.unit
    if pattern == OWN_STEM:
        pattern = unit.path.rpartition("/")[2].partition(".")[0]
    if unit.is_test and not context.task.block.on_import:
        return  # a test that sets up its own handlers reaches them already
    handlers = [value for each in values if (value := each.removeprefix(v.PARTIAL))[0] in _HANDLERS]
    if not handlers:
        return
    owner = f"{unit.path}::{context.task.block.owner}"
    for handler in handlers if not unit.is_test else ():
        context.task.handlers.append((topic, _definition(context, handler) or owner))
    literal = [segment for segment in _parse(pattern)[1] if segment not in (ANY_SEGMENT, ANY_REST)]
    entries = frozenset(f"{v.PUBLISHED}{pattern}\0{owner}\0{handler}" for handler in handlers)
    context.cells.write(context.task, _cell(topic, literal[-1] if literal else ""), entries)


def request(context: Context, topic: str, address: str, line: int) -> None:
    verb, segments = _parse(address)
    ranked: dict[tuple[int, bool], list[tuple[str, str]]] = {}
    always = []
    is_lost = bool(segments) and set(segments) <= {ANY_SEGMENT, ANY_REST}
    for key in {"", *segments}:
        for entry in context.read(_cell(topic, key)):
            if entry == v.UNKNOWN:
                is_lost = True
                continue
            pattern, owner, handler = entry[1:].split("\0", 2)
            if context.world.is_test(context.world.split(owner)[0]) and not context.unit.is_test:
                continue
            if pattern == ANY_REST:
                always.append((owner, handler))
            elif rank := _match(pattern, verb, segments):
                ranked.setdefault(rank, []).append((owner, handler))
    best = max(ranked, default=(0, False))
    is_certain = best > (0, False) and not is_lost
    for owner, handler in always:
        _run(context, owner, handler, verb, line, tasks.CALLS_BACK)
    for owner, handler in ranked.get(best, ()) if not is_lost else ():
        _run(context, owner, handler, verb, line, tasks.CALLS_BACK if is_certain else tasks.HOOK)
    if not is_certain and context.unit.is_test:
        context.task.guesses.append((request_name(topic), line, is_lost))


def _run(context: Context, owner: str, handler: str, verb: str, line: int, reason: tasks.Reason) -> None:
    # An anonymous handler is part of the definition that published it.
    context.task.uses.append((_definition(context, handler) or owner, reason, line))
    if handler[0] not in v.FUNCTION + v.BOUND:
        made = v.instances(frozenset({handler}))
        effects.escape(context, frozenset({handler}), line)
        if verb and reason is tasks.CALLS_BACK:
            calls.call_method(context, made, verb.lower(), calls.Call((), line))


def _definition(context: Context, handler: str) -> str:
    if handler[0] not in v.FUNCTION + v.BOUND:
        return handler[1:]
    callee = context.callee(handler)
    return callee.definition if callee else ""


def _cell(topic: str, segment: str) -> str:
    return f"{v.CHANNEL_CELL}{topic}\0{segment}"


def _parse(text: str) -> tuple[str, list[str]]:
    """`GET,POST /a/b` as its verbs, if any, and its segments."""
    verbs, _, rest = text.partition(" ")
    if not rest or not verbs.isupper():
        verbs, rest = "", text
    return verbs, [segment for segment in rest.split("/") if segment]


def _match(pattern: str, verb: str, address: list[str]) -> tuple[int, bool] | None:
    """How many literal segments agree, and whether the pattern covers the whole address; None if it does not fit."""
    verbs, segments = _parse(pattern)
    if verbs and verb and verb not in verbs.split(","):
        return None
    is_open = segments[-1:] == [ANY_REST]
    fixed = segments[:-1] if is_open else segments
    last = len(address) - len(fixed)
    for start in range(last + 1) if is_open else [last] if last >= 0 else ():
        if all(want in (ANY_SEGMENT, got) for want, got in zip(fixed, address[start:], strict=False)):
            return sum(want != ANY_SEGMENT for want in fixed), start == 0
    return None
