"""The results that are used as what they are not: a coroutine as a value, a value as a coroutine, a tuple as another.

A function that merely returns such a result hands the fault on to its own callers.
"""

from collections.abc import Container, Iterator, Sequence
from functools import cache
from typing import Final, NamedTuple

from aftershock.diff.breaks.running.code import Code
from aftershock.diff.breaks.running.search import Search, Version
from aftershock.languages.common.syntax.behaviour import FunctionBody, Use, Way
from aftershock.languages.common.syntax.caveats import CERTAIN, RULED_OUT, Doubt, Fault, weakest
from aftershock.languages.protocol import Effect
from aftershock.model.change import Break
from aftershock.model.evaluation import Invocation, Knowledge, Target
from aftershock.model.facts import Trait

_MAX_RELAYS: Final = 3
_ASYNC_WAYS: Final = frozenset({Way.AWAITS, Way.LOOPS_ASYNC, Way.ENTERS_ASYNC})
_PLAIN_WAYS: Final = frozenset({Way.LOOPS, Way.ENTERS, Way.UNPACKS})
_UNAWAITED: Final = "is a coroutine that is not awaited"
_UNAWAITABLE: Final = "cannot be awaited"
_CHOSEN: Final = "its arguments choose another result"


class _Mismatch(NamedTuple):
    target: str
    reason: str
    """Words that can follow "the result of the target"."""
    doubt: str = CERTAIN
    needs_base: bool = False
    """Whether it is a fault only where the base shows that the code expects something else."""


def breaks(search: Search) -> Iterator[Break]:
    sources, relays = _callers(search)
    before, after = _Results(search.base, {*map(search.delta.old_id, relays)}), _Results(search.head, relays)
    for source in sorted(search.edited | sources):
        for written, call in search.head.code.calls(source):
            callees = _implementations(search.head.code, call)
            for use in written.uses:
                if found := {it: fault for it in callees if (fault := after.of(it, use))}:
                    yield from _of_use(search, before, call, use, found)
                elif use.way is Way.RETURNS and _traits(search.head.code, source) & Trait.ASYNC:
                    yield from _of_returned(search, call, use)


def _callers(search: Search) -> tuple[set[str], set[str]]:
    """Those of the functions whose results differ, and those among them that return such a result."""
    before, after, old_id = search.base.code, search.head.code, search.delta.old_id
    targets = {it for it in search.classes if (fields := search.head.classes.fields(it)) and fields.is_tuple}
    for id in search.edited:
        if before.declaration(old_id(id)) and _manner(before, old_id(id)) != _manner(after, id):
            targets.add(id)
    sources, relays = set[str](), set[str]()
    for _ in range(_MAX_RELAYS + 1):
        callers = search.callers(targets) - relays
        sources |= callers
        targets = {
            source
            for source in callers
            for written, call in after.calls(source)
            if any(it.id in targets for it in call.callees) and _is_returned(written.uses)
        }
        relays |= targets
    return sources, relays


def _manner(code: Code, id: str) -> object:
    """All that the uses of a function's result depend on."""
    body = code.function(id) if code.linked.signature(id) else None
    return body and (
        _traits(code, id) & (Trait.ASYNC | Trait.GENERATOR),
        body.is_context,
        {it.size for it in body.results},
    )


def _of_use(
    search: Search, before: "_Results", call: Invocation, use: Use, found: dict[Target, _Mismatch]
) -> Iterator[Break]:
    delta, (callee, fault), path = search.delta, min(found.items()), search.graph.path_of(call.source)
    old_callee, old_source = callee._replace(id=delta.old_id(callee.id)), delta.old_id(call.source)

    def had_use(source: str) -> bool:
        calls = search.base.code.calls(source)
        return any(_is_alike(it, use) for written, old in calls if old_callee in old.callees for it in written.uses)

    is_lost = had_use(old_source)
    was = before.of(old_callee, use) if search.base.code.declaration(old_callee.id) else None
    # An old fault may have come from any definition that the change edits.
    others = (it.old_id or it.definition.id for it in delta.definitions if it.change != "added")
    if was and was.reason == fault.reason and (is_lost or fault.needs_base or any(map(had_use, others))):
        return
    doubt: Doubt = fault.doubt
    enough = Knowledge.ITEM if is_lost else Knowledge.FLOWED
    if len(found) < len(_implementations(search.head.code, call)) or call.knowledge > enough:
        doubt = weakest(doubt, f"{callee.id} is never the one that is called" if is_lost else RULED_OUT)
    if fault.needs_base:
        doubt = weakest(doubt, _about_change(search, path, use, fault) if is_lost else RULED_OUT)
    if search.head.code.linked.is_test(path) and call.name in delta.after.caveats(path).strings:
        doubt = weakest(doubt, f"the test puts a mock in the place of {call.name}" if is_lost else RULED_OUT)
    item = Break(
        call.source, fault.target, use.line, f"{use.way.value} the result of {fault.target}, which {fault.reason}"
    )
    yield from search.report(item, doubt, Fault.CALL | Fault.RAISED, ["ValueError"], is_new=not is_lost)


def _about_change(search: Search, path: str, use: Use, fault: _Mismatch) -> Doubt:
    """Whether the change also sees to it that the use goes on working."""
    before, after, old_id = search.base.code, search.head.code, search.delta.old_id(fault.target)
    old, new = before.function(old_id), after.function(fault.target)
    if not old or not new:
        return "the function is new"
    if not {*new.decorators} <= {*old.decorators}:
        return RULED_OUT
    given = {it.code for it in old.results}
    if fault.reason == _UNAWAITABLE:
        # What the coroutine gave is no awaitable, and what it awaited is one.
        fresh = {it.code for it in new.results if not it.is_literal} - given
        if not _traits(before, old_id) & Trait.ASYNC or any(it.startswith(old.awaited) for it in fresh):
            return RULED_OUT
        return (
            "what it returns can be awaited"
            if fresh and (not new.annotation or new.annotation != old.annotation)
            else CERTAIN
        )
    if fault.doubt == _CHOSEN and given <= {it.code for it in new.results}:  # as by a new parameter
        return CERTAIN if before.linked.signature(old_id) == after.linked.signature(fault.target) else RULED_OUT
    if use.way is Way.STORES and search.gains(lambda code, it: code.behaviour(it).awaits(use.name), path):
        return RULED_OUT
    return CERTAIN


def _of_returned(search: Search, call: Invocation, use: Use) -> Iterator[Break]:
    """A coroutine that returns another hands its callers the wrong one."""
    before, after, old_id = search.base.code, search.head.code, search.delta.old_id
    for id in (it.id for it in call.callees if call.source not in search.edited):
        is_coroutine = _traits(after, id) & (Trait.ASYNC | Trait.GENERATOR) == Trait.ASYNC
        if is_coroutine and before.declaration(old_id(id)) and not _traits(before, old_id(id)) & Trait.ASYNC:
            item = Break(call.source, id, use.line, f"returns the result of {id}, which is now a coroutine")
            yield from search.report(item, "its own callers await it twice", Fault.CALL, is_new=False)


def _is_alike(old: Use, new: Use) -> bool:
    is_same = (old.way, old.name, old.sizes) == (new.way, new.name, new.sizes)
    return is_same and {it.sizes for it in new.then if it.sizes} <= {it.sizes for it in old.then}


def _is_returned(uses: Sequence[Use]) -> bool:
    return any(it.way is Way.RETURNS for use in uses for it in (use, *use.then))


def _implementations(code: Code, call: Invocation) -> Sequence[Target]:
    return [it for it in call.callees if not _traits(code, it.id) & Trait.STUB] or call.callees


def _traits(code: Code, id: str) -> int:
    signature = code.linked.signature(id)
    return signature.traits if signature else 0


def _of_body(id: str, body: FunctionBody, use: Use) -> _Mismatch | None:
    sizes = [it.size for it in body.results]
    found = _of_sizes(id, sizes, use)
    if found and any(it is None or it in (use.sizes or ()) for it in sizes):  # only some of its results do not fit
        if any(it.is_chosen for it in body.results):
            return found._replace(doubt=_CHOSEN, needs_base=True)
        return found._replace(needs_base=True)
    return found


def _of_sizes(id: str, sizes: Sequence[int | None], use: Use) -> _Mismatch | None:
    wrong = [it for it in sizes if it is not None and use.sizes and it not in use.sizes]
    return _Mismatch(id, f"has {wrong[0]} part{'s' * (wrong[0] != 1)}") if wrong else None


class _Results:
    """Judges the uses of one revision."""

    def __init__(self, version: Version, relays: Container[str]) -> None:
        self._code, self._classes = version
        self._relays = relays
        """The functions that may return the coroutine of another."""
        self.of = cache(self._of)

    def _of(self, callee: Target, use: Use, depth: int = 0) -> _Mismatch | None:
        if callee.is_class:
            fields = self._classes.fields(callee.id) if use.way is Way.UNPACKS else None
            made = self._classes.constructor(callee.id) if fields and fields.is_tuple else None
            return _of_sizes(callee.id, [len(made.signature.parameters)], use) if made else None
        signature = self._code.linked.signature(callee.id)
        if not signature or signature.traits & Trait.PROPERTY or not self._code.declaration(callee.id):
            return None
        found = self._of_function(callee.id, signature.traits, use, depth)
        if found and signature.traits & Trait.DECORATED:
            return found._replace(doubt=found.doubt or "a decorator alters the result", needs_base=True)
        return found

    def _of_function(self, id: str, traits: int, use: Use, depth: int) -> _Mismatch | None:
        is_async = bool(traits & Trait.ASYNC)
        if traits & Trait.GENERATOR:
            if use.way not in _ASYNC_WAYS | _PLAIN_WAYS or not (body := self._code.function(id)):
                return None
            plain, later = (Way.ENTERS, Way.ENTERS_ASYNC) if body.is_context else (Way.LOOPS, Way.LOOPS_ASYNC)
            if use.way is (later if is_async else plain):
                return _of_body(id, body, use)
            if use.way is Way.UNPACKS and not is_async and not body.is_context:
                return None
            kind = "context manager" if body.is_context else "generator"
            return _Mismatch(id, f"is {'an asynchronous' if is_async else 'a plain'} {kind}")
        if is_async and use.way is Way.AWAITS:
            return next(filter(None, (self._of_value(id, it, depth) for it in use.then if it.way is Way.UNPACKS)), None)
        if is_async and use.way is Way.PASSES:
            return _Mismatch(id, _UNAWAITED, "" if self._takes_values(use) else "it is awaited there", True)
        if is_async:
            return (
                None
                if use.way is Way.RETURNS
                else _Mismatch(id, _UNAWAITED, needs_base=use.way is Way.STORES or use.escapes)
            )
        is_relevant = use.way in (Way.AWAITS, Way.UNPACKS) or id in self._relays
        found = self._of_value(id, use, depth) if is_relevant else None
        if found or use.way is not Way.AWAITS or traits & Trait.STUB or not (body := self._code.function(id)):
            return found
        if any(_traits(self._code, it.id) & Trait.ASYNC for it in self._relayed(id, body)):
            return None
        return _Mismatch(id, _UNAWAITABLE, needs_base=not all(it.is_literal for it in body.results))

    def _of_value(self, id: str, use: Use, depth: int) -> _Mismatch | None:
        body = self._code.function(id)
        if not body:
            return None
        if use.way is Way.UNPACKS and (found := _of_body(id, body, use)):
            return found
        relayed = self._relayed(id, body) if depth < _MAX_RELAYS else ()
        awaited = Use(Way.AWAITS, use.line, then=(use,))
        is_awaited = all(it.code.startswith("await") for it in body.results)
        each = [self.of(it, awaited if is_awaited else use, depth + 1) for it in relayed]
        return each[0] if each and all(each) else None

    def _relayed(self, id: str, body: FunctionBody) -> Sequence[Target]:
        """What a function calls for its results, if each of them is the result of a call that is known."""
        if any(it.is_literal for it in body.results):
            return ()
        calls = [call for written, call in self._code.calls(id) if _is_returned(written.uses)]
        is_known = len(calls) == len(body.results) and all(
            it.knowledge <= Knowledge.FLOWED and it.callees for it in calls
        )
        return [it for call in calls for it in call.callees] if is_known else ()

    def _takes_values(self, use: Use) -> bool:
        return self._code.semantics.functions.get(use.name) is Effect.PLAIN or use.name.rpartition(".")[2][:1].isupper()
