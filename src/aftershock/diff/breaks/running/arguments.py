"""The calls that cannot work, though they fit what they name, or name a class with no constructor of its own.

Such are the calls of a constructor that is written from fields, of a class that lacks an abstract method, of a class
that is held as a value, and of a function that hands its arguments on to one that they do not fit.
"""

from collections.abc import Iterator
from typing import Final, NamedTuple

from aftershock.diff.breaks.running.search import Search, Version
from aftershock.languages.common.syntax.caveats import CERTAIN, RULED_OUT, Doubt, Fault, weakest
from aftershock.model.change import Break
from aftershock.model.evaluation import Invocation, Knowledge, Target
from aftershock.model.facts import Parameter, Passing, Signature, Trait
from aftershock.model.fitting import BY_KEYWORD, BY_POSITION, misfit

_MAX_FORWARDS: Final = 4
_DROPPED: Final = "the value is meant to be ignored"


class _Given(NamedTuple):
    positional: int
    keywords: tuple[str, ...]
    is_spread: bool


class _Misfit(NamedTuple):
    target: str
    reason: str
    doubt: str = CERTAIN
    keyword: str = ""
    """Set where the fault is that a class has no such member."""


def breaks(search: Search) -> Iterator[Break]:
    for source in sorted(search.edited | _callers(search)):
        for call in search.head.code.invocations(source):
            if found := {it: fault for it in call.callees if (fault := _of_callee(search.head, call, it))}:
                yield from _of_call(search, call, found)
    for id in search.classes:
        yield from _of_unseen_class(search, id)


def _of_unseen_class(search: Search, id: str) -> Iterator[Break]:
    """One that becomes abstract, and whose instances only a framework may make."""
    lacking = [it for it in search.head.classes.unimplemented(id) if not it.startswith(f"{id}.")]
    is_unseen = lacking and not search.callers([id]) and not search.subclasses(id)
    if is_unseen and not search.base.classes.unimplemented(search.delta.old_id(id)):
        line, reason = search.graph.definitions[id].start_line, f"does not implement the abstract method {lacking[0]}"
        yield Break(id, lacking[0], line, reason, doubt="no instance of it is made")


def _callers(search: Search) -> set[str]:
    """Those of the classes and signatures that differ, and of the functions that may forward to them."""
    before, after = search.base.code.linked, search.head.code.linked
    targets = {*search.classes}
    for id in search.edited:
        old, new = before.signature(search.delta.old_id(id)), after.signature(id)
        if new and (not old or old.parameters != new.parameters or (_forwards(new) and _forwards_anew(search, id))):
            targets.add(id)
    found = set[str]()
    for _ in range(_MAX_FORWARDS):
        callers = search.callers(targets) - found
        found |= callers
        targets = {it for it in callers if _forwards(after.signature(it))}
    return found


def _forwards(signature: Signature | None) -> bool:
    return signature is not None and any(it.passing >= Passing.REST for it in signature.parameters)


def _forwards_anew(search: Search, id: str) -> bool:
    """Whether an edited function hands its arguments on in another way than it did."""
    return _forwarding(search.base, search.delta.old_id(id)) != _forwarding(search.head, id)


def _forwarding(version: Version, id: str) -> object:
    """All that `_misfit` goes by."""
    signature = version.code.linked.signature(id)
    return signature and signature.traits, [
        (it.forwards, it.is_conditional, inner.callees, inner.knowledge, inner.positional, inner.keywords)
        for it, inner in version.code.calls(id)
        if it.forwards
    ]


def _of_call(search: Search, call: Invocation, found: dict[Target, _Misfit]) -> Iterator[Break]:
    delta, file = search.delta, search.graph.file_of(call.source)
    old_source, (callee, fault) = delta.old_id(call.source), min(found.items())
    if any((it.source, it.line) == (call.source, call.line) for it in file.misfits):
        return
    old_id = delta.old_id(callee.id)
    olds = [
        (it, each)
        for it in search.base.code.evaluation(delta.old_path(file.path)).invocations
        for each in it.callees
        if each.id == old_id
    ]
    if any((was := _of_callee(search.base, *it)) and was.reason == fault.reason for it in olds):
        return
    is_lost = any(
        (it.source, it.positional, it.keywords) == (old_source, call.positional, call.keywords) for it, _ in olds
    )
    doubt = weakest(fault.doubt, _about_callees(search, call, callee, len(found), is_lost=is_lost))
    was_field = search.base.code.declaration(old_id) and search.base.classes.definer(old_id, fault.keyword)
    if fault.keyword and not was_field:
        is_sure = search.base.code.declaration(old_id) and search.base.classes.derives(old_id, fault.keyword)
        about = CERTAIN if is_sure else "a relation or another package gives it that member"
        doubt = weakest(doubt, RULED_OUT if fault.doubt else about)
    if file.role == "test" and {call.name, "__abstractmethods__"} & delta.after.caveats(file.path).strings:
        doubt = weakest(doubt, f"the test puts a mock in the place of {call.name}" if is_lost else RULED_OUT)
    is_direct = fault.target in (callee.id, search.head.classes.initialiser(callee.id) if callee.is_class else "")
    route = "" if is_direct else f"{callee.id}, and so "
    reason = f"calls {route}{fault.target}, which {fault.reason}"
    errors = Fault.CALL | Fault.RAISED
    item = Break(call.source, f"{was_field}.{fault.keyword}" if was_field else fault.target, call.line, reason)
    yield from search.report(item, doubt, errors, ["ValidationError", "ValueError"], is_new=not is_lost)


def _about_callees(search: Search, call: Invocation, callee: Target, unfit: int, *, is_lost: bool) -> Doubt:
    """Whether the call may reach only what it fits."""
    if not callee.is_exact and search.head.classes.unimplemented(callee.id):
        return RULED_OUT  # a subclass is meant
    is_alone = unfit == len(call.callees) and (callee.is_exact or not search.subclasses(callee.id))
    enough = Knowledge.FLOWED if not is_lost else Knowledge.OPEN if callee.is_class else Knowledge.ITEM
    if is_alone and call.knowledge <= enough:
        return CERTAIN
    return f"{callee.id} is never the one that is called" if is_lost else RULED_OUT


def _of_callee(version: Version, call: Invocation, callee: Target) -> _Misfit | None:
    given = _Given(call.positional, call.keywords, call.is_spread)
    found = _misfit(version, callee, given, 0)
    # The linker has judged a plain call of a function.
    return None if found and found.target == callee.id and not callee.is_class and not call.is_spread else found


def _misfit(version: Version, callee: Target, given: _Given, depth: int) -> _Misfit | None:
    if not version.code.declaration(callee.id):
        return None
    if callee.is_class:
        return _of_class(version, callee.id, given, depth)
    signature = version.code.linked.signature(callee.id)
    if not signature or signature.traits & (Trait.DECORATED | Trait.PROPERTY):
        return None
    given = given._replace(
        positional=given.positional + bool(callee.is_bound and signature.traits & Trait.TAKES_RECEIVER)
    )
    if reason := _unfit(signature, given):
        return _Misfit(callee.id, reason)
    if not _forwards(signature) or depth == _MAX_FORWARDS:
        return None
    spare = max(0, given.positional - sum(it.passing in BY_POSITION for it in signature.parameters))
    named = {it.name for it in signature.parameters if it.passing in BY_KEYWORD}
    for written, inner in version.code.calls(callee.id):
        stars = written.forwards.split()
        if stars and len(inner.callees) == 1 and inner.knowledge <= Knowledge.FLOWED:
            keywords = (*inner.keywords, *(it for it in given.keywords if it not in named and "**" in stars))
            passed = _Given(inner.positional + spare * ("*" in stars), keywords, given.is_spread)
            if found := _misfit(version, inner.callees[0], passed, depth + 1):
                is_sure = not written.is_conditional and inner.callees[0].is_exact
                return found._replace(doubt=found.doubt or ("" if is_sure else f"{callee.id} does not take that path"))
    return None


def _of_class(version: Version, id: str, given: _Given, depth: int) -> _Misfit | None:
    classes = version.classes
    if lacking := classes.unimplemented(id):
        return _Misfit(id, f"lacks the abstract method {lacking[0].rpartition('::')[2]}")
    fields, initialiser = classes.fields(id), classes.initialiser(id)
    if initialiser:
        return _misfit(version, Target(initialiser, is_bound=True), given, depth)
    if fields and fields.is_stored and initialiser is not None:
        unknown = (it for it in given.keywords if classes.lacks(id, it))
        return next((_Misfit(id, f"takes no keyword argument {it}", keyword=it) for it in unknown), None)
    if not (made := classes.constructor(id)):
        return None
    keywords = tuple(dict.fromkeys(filter(None, map(made.spelling, given.keywords))))
    names = {it.name for it in made.signature.parameters}
    dropped = [it for it in keywords if it not in names and "" not in names] if made.drops_extras else []
    if reason := _unfit(made.signature, given._replace(keywords=tuple(it for it in keywords if it not in dropped))):
        return _Misfit(id, reason, made.doubt)
    was_field = (it for it in dropped if not classes.definer(id, it))
    return next((_Misfit(id, f"has no field {it}", _DROPPED, it) for it in was_field), None)


def _unfit(signature: Signature, given: _Given) -> str:
    if given.is_spread:
        signature = Signature(tuple(Parameter(it.name, it.passing, True) for it in signature.parameters))
    return misfit(signature, given.positional, given.keywords)
