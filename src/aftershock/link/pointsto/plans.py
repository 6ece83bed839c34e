"""What a call does, worked out once for all calls of the same functions in the same manner.

Arguments of all callers meet in a parameter's cell, so a function that passes values on mixes up its callers,
unless it hands an argument straight back. A forwarded argument may fill any parameter that is left.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from aftershock.link.pointsto import findings
from aftershock.link.pointsto.findings import Reason
from aftershock.link.resolve import values as v
from aftershock.link.resolve.members import Ids, Members
from aftershock.link.resolve.memo import Table
from aftershock.link.resolve.signatures import Callee
from aftershock.link.resolve.values import NO_VALUES, Place, Value, Values, place
from aftershock.model.facts import FORWARDS, FORWARDS_KEYWORDS, CallKind, Trait
from aftershock.model.fitting import misfit
from aftershock.model.graph.dispatch import LIKELY_OVERRIDES

OPEN_RECEIVER: Final = 1 << 12
"""Joins the bits of `CallKind` where an operator's operand may be something else as well."""
ON_SELF: Final = 1 << 13
"""Joins them where a class calls a method of its own, which each subclass that is used will get to."""
_COUNTABLE: Final = CallKind.NEW | CallKind.CALLEE | CallKind.GUARDED
_MAX_DEPTH: Final = 4  # calls that a call implies, such as of `__call__`, may imply further ones without end


class Plan(Struct, gc=False):
    """An integer in it is the position of an argument."""

    values: Values
    certain: Values
    results: Place
    uses: tuple[tuple[Reason, tuple[str, ...]], ...]
    parameters: tuple[tuple[int, Place], ...]
    extras: "Extras | None"


class Extras(Struct, gc=False):
    """The parts of a plan that most calls lack."""

    fields: list[tuple[int, Ids]] = []
    callbacks: list[tuple[int, tuple[Values, ...]]] = []
    """Each argument that stands for a parameter typed as a function, with what that function is given."""
    echoes: list[int] = []
    misfits: list[tuple[str, int, tuple[str, ...]]] = []
    unplanned: list[tuple[Value, bool]] = []
    """Outside functions and modules, each with whether it is certainly the one called."""
    returns_receiver: bool = False


_NO_EXTRAS: Final = Extras()


class _Site(Struct, gc=False):
    arguments: Sequence[int]
    keywords: tuple[str, ...]
    flags: int
    receiver: Values | None = None
    """None for the receiver of the call itself."""
    is_discarded: bool = False
    depth: int = 0

    @property
    def positional(self) -> int:
        return len(self.arguments) - len(self.keywords)


def _cannot_take(callee: Callee, site: _Site) -> bool:
    """Of several functions that may flow to a call, one that it does not fit is not the one meant."""
    if not callee.is_strict or site.flags & ~_COUNTABLE or callee.signature.traits & Trait.DECORATED:
        return False
    if callee.signature.traits & Trait.TAKES_RECEIVER and not callee.skipped:
        return False  # it may have been bound on the way
    return bool(misfit(callee.signature, site.positional + callee.skipped, site.keywords))


class Planner:
    def __init__(self, members: Members, writable: Callable[[Iterable[str]], Place]) -> None:
        self._members = members
        self._writable = writable
        self._fields = Table(members.memo, self._annotated_fields)

    def plan(
        self,
        callees: Values,
        sure: Values,
        declared: Values,
        overrides: Ids,
        count: int,
        keywords: tuple[str, ...],
        flags: int,
    ) -> Plan:
        """`declared` and `overrides` are of the lookup that gave the callees; `count` includes the keywords."""
        self._values: set[Value] = set()
        self._certain = NO_VALUES
        self._results: list[str] = []
        self._uses: dict[Reason, list[str]] = defaultdict(list)
        self._parameters: dict[int, list[str]] = defaultdict(list)
        self._extras = extras = Extras()
        self._call(callees, sure, declared, overrides, _Site(range(count), keywords, flags & ~ON_SELF))
        self._widen(flags)
        values = self._values
        return Plan(
            self._certain if values == self._certain else frozenset(values),
            self._certain,
            place(self._results),
            tuple([(reason, tuple(targets)) for reason, targets in self._uses.items()]),
            tuple([(at, kept) for at, cells in self._parameters.items() if (kept := self._writable(cells))]),
            None if extras == _NO_EXTRAS else extras,
        )

    def _widen(self, flags: int) -> None:
        """One of very many overrides is only possible, and so are most callbacks in some languages."""
        uses = self._uses
        if len(uses.get(findings.CALLS_OVERRIDE, ())) > LIKELY_OVERRIDES and not flags & ON_SELF:
            uses[findings.MAY_CALL_OVERRIDE] = uses.pop(findings.CALLS_OVERRIDE)
        callbacks = {*uses.get(findings.CALLS_BACK, ())}
        if doubted := {each for each in callbacks if self._is_doubted(each, len(callbacks))}:
            uses[findings.MAY_CALL_BACK], uses[findings.CALLS_BACK] = [*doubted], [*callbacks - doubted]

    def _is_doubted(self, callback: str, rivals: int) -> bool:
        names = self._members.names
        path, name = names.world.split(callback)
        if not path.endswith(names.world.semantics(path).typed_callback_suffixes):
            return False
        outermost = name.partition(".")[0]
        return rivals > 1 or (outermost != name and names.signature(f"{path}::{outermost}") is not None)

    def _call(self, callees: Values, sure: Values, declared: Values, overrides: Ids, site: _Site) -> None:
        for value in callees:
            if value in sure:
                reason = findings.CALLS
            elif value in declared:
                reason = findings.CALLS_BY_FLOW
            else:
                reason = findings.CALLS_OVERRIDE if v.subject(value) in overrides else findings.CALLS_BACK
            certain = self._call_one(value, reason, site, len(callees) == 1)
            if certain and reason == findings.CALLS and not site.depth:
                self._certain = self._certain | certain if self._certain else certain

    def _call_one(self, value: Value, reason: Reason, site: _Site, alone: bool) -> Values:
        """Returns the part of the result that is declared."""
        kind = v.kind(value)
        result = certain = NO_VALUES
        if kind == v.BOUND or kind == v.FUNCTION:
            callee = self._members.callees.ask(value)
            if callee is None or (reason == findings.CALLS_BACK and not alone and _cannot_take(callee, site)):
                result = v.ONLY_OPEN if callee is None else NO_VALUES
            elif site.flags & CallKind.NEW and kind == v.FUNCTION:
                result = self._run(callee, reason, site, alone) | v.one(v.INSTANCE, v.subject(value))
            else:
                result, certain = self._run(callee, reason, site, alone), callee.returns
        elif kind in v.CLASSES:
            result = certain = self._construct(value, reason, site)
        elif value in v.VAGUE:
            result = frozenset({value})
        elif value == v.EXTERNAL and not site.flags & CallKind.NEW:
            result = certain = v.ONLY_EXTERNAL
        elif kind == v.EXTERNAL or kind == v.MODULE:
            self._extras.unplanned.append((value, reason == findings.CALLS))
        else:
            result = self._call_indirectly(value, reason, site)
        if not site.is_discarded:
            self._values |= result
        return certain

    def _call_indirectly(self, value: Value, reason: Reason, site: _Site) -> Values:
        kind, body = v.kind(value), v.inner(value)
        if kind == v.RETURNING:
            return frozenset({body})
        if kind == v.PARTIAL:  # which parameters the arguments by position go to is lost
            named = site.arguments[site.positional :]
            self._call_one(
                body, findings.CALLS_BACK, replace(site, arguments=named, flags=site.flags | CallKind.SPREAD), False
            )
            return NO_VALUES
        if kind == v.DECORATED:
            # A wrapper gets no edge to what it wraps, or all that share a decorator would reach each other.
            callee = self._members.callees.ask(body) if v.kind(body) == v.FUNCTION else None
            if callee and callee.result and not site.is_discarded:
                self._results.append(callee.result)
            return callee.returns if callee else v.ONLY_OPEN
        holders = frozenset({value})
        if kind == v.SUPER:
            for name in self._members.view(v.subject(body)).semantics.constructors:
                self._call_method(holders, name, reason, replace(site, is_discarded=True))
            return NO_VALUES
        if kind in v.INSTANCES and (name := self._members.view(body).semantics.call_method):
            self._call_method(holders, name, reason, site)
            return NO_VALUES
        return v.ONLY_OPEN

    def _call_method(self, holders: Values, name: str, reason: Reason, site: _Site) -> bool:
        """Whether the holders declare it."""
        lookup = self._members.lookups.ask(holders, name)
        if (lookup.methods or lookup.attributes) and site.depth < _MAX_DEPTH:
            inner = replace(site, flags=site.flags & ~OPEN_RECEIVER, receiver=holders, depth=site.depth + 1)
            sure = lookup.declared if reason == findings.CALLS else NO_VALUES
            self._call(v.only(v.CALLABLE, lookup.values), sure, lookup.declared, lookup.overrides, inner)
        return bool(lookup.methods)

    def _run(self, callee: Callee, reason: Reason, site: _Site, alone: bool) -> Values:
        arguments, keywords, count = site.arguments, site.keywords, site.positional
        if callee.definition:
            self._use(callee, reason, site, alone)
        for argument, cell in zip(arguments[:count], callee.by_position, strict=False):
            if cell:
                self._parameters[argument].append(cell)
        for argument in arguments[len(callee.by_position) : count] if callee.rest else ():
            self._parameters[argument].append(callee.rest)
        for position, keyword in enumerate(keywords, count):
            if keyword == FORWARDS:
                cells = [*callee.by_position[count:], callee.rest]
            elif keyword == FORWARDS_KEYWORDS:
                named = [cell for name, cell in callee.by_keyword.items() if name not in keywords]
                cells = [cell for cell in named if cell not in callee.by_position[:count]] + [callee.rest_keywords]
            else:
                cells = [callee.by_keyword.get(keyword, callee.rest_keywords)]
            self._parameters[arguments[position]] += filter(None, cells)
        for position, passes in callee.callbacks:
            if 0 <= position < count:
                self._extras.callbacks.append((arguments[position], passes))
        if site.is_discarded:
            return NO_VALUES
        if callee.result:
            self._results.append(callee.result)
        for position, name in callee.echoes:
            if 0 <= position < count:
                self._extras.echoes.append(arguments[position])
            elif name in keywords:
                self._extras.echoes.append(arguments[count + keywords.index(name)])
        if callee.returns_receiver and site.receiver is not None:
            return v.instances(site.receiver) or v.ONLY_OPEN
        self._extras.returns_receiver |= callee.returns_receiver
        return callee.returns

    def _use(self, callee: Callee, reason: Reason, site: _Site, alone: bool) -> None:
        if site.flags & CallKind.DECORATES:
            reason = findings.DECORATES if reason == findings.CALLS else findings.DECORATES_BY_FLOW
        elif site.flags & CallKind.IMPLICIT and reason != findings.CALLS:
            # An operator is most often applied to built-in values, so one on an open receiver proves little.
            reason = (
                findings.INCIDENTAL if callee.is_incidental else findings.HOOK if site.flags & OPEN_RECEIVER else reason
            )
        self._uses[reason].append(callee.definition)
        if (
            alone
            and reason == findings.CALLS
            and callee.is_strict
            and not site.flags & ~(CallKind.NEW | CallKind.CALLEE)
        ):
            positional, wrapped = site.positional + callee.skipped, Trait.DECORATED | Trait.PROPERTY
            if not callee.signature.traits & wrapped and misfit(callee.signature, positional, site.keywords):
                self._extras.misfits.append((callee.definition, positional, site.keywords))

    def _construct(self, value: Value, reason: Reason, site: _Site) -> Values:
        view = self._members.view(v.subject(value))
        made = v.one(v.INSTANCE if v.kind(value) == v.CLASS else v.SUBINSTANCE, v.subject(value))
        self._uses[findings.NAMES if site.flags & CallKind.DECORATES else reason].append(v.subject(value))
        # An outside base, or its metaclass, may take arguments that the constructor never sees.
        inner = replace(
            site, flags=site.flags & ~CallKind.NEW | (CallKind.SPREAD if view.opaque else 0), is_discarded=True
        )
        initialised = False
        for name in view.semantics.constructors:
            if self._members.lookups.ask(made, name).methods:
                initialised = self._call_method(made, name, reason, inner)
        for name in view.semantics.after_construction:
            self._call_method(made, name, reason, _Site((), (), CallKind.IMPLICIT, None, True, site.depth))
        if not initialised and site.arguments:
            self._fill_fields(v.subject(value), made, site)
        return made

    def _fill_fields(self, holder: str, made: Values, site: _Site) -> None:
        """A class without a constructor of its own, such as a dataclass, takes its fields as arguments."""
        count = site.positional
        by_position = zip(self._fields.ask(holder), site.arguments[:count], strict=False)
        for name, argument in (*by_position, *zip(site.keywords, site.arguments[count:], strict=True)):
            lookup = self._members.lookups.ask(made, name)
            if lookup.variables and lookup.fields:
                self._uses[findings.NAMES_BY_FLOW] += lookup.variables - lookup.overrides
                self._extras.fields.append((argument, lookup.fields))

    def _annotated_fields(self, holder: str) -> list[str]:
        owners = reversed(self._members.lineage(holder))
        return [*dict.fromkeys(name for owner in owners for name, _ in self._members.annotated_fields(owner))]
