"""Say how a function now differs for its callers. An annotation that is only respelled is no difference."""

import re
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from typing import Final, NamedTuple

from aftershock.languages import any_sign
from aftershock.model.facts import NULL, OPEN, Form, Parameter, Passing, Signature, Trait, Type
from aftershock.model.fitting import misfit
from aftershock.model.graph import Definition
from aftershock.model.words import first_few
from aftershock.review.context.edit import Call, Edit
from aftershock.review.context.headers import read_header

_SHORT_VALUE: Final = 24
_NAMES: Final = 3
_PROMISE: Final = re.compile(any_sign(lambda it: it.promise))


class Harm(IntEnum):
    """What a difference does to a caller that is left as it was, the worst first."""

    SILENT = 0  # it still runs, and means something else
    LOUD = 1  # it may fail
    NONE = 2  # it only misses something new


class Difference(NamedTuple):
    harm: Harm
    words: str
    """They follow the function's name."""
    is_shape: bool = True
    """Whether its overrides must follow."""
    concerns: Callable[[Call], bool] = lambda _: True
    """Whether a call that is written so is affected."""


def differences(edit: Edit, function: Definition) -> list[Difference]:
    """The worst first."""
    if edit.is_typed(function):
        return _in_overloads(edit.overloads("base", function), edit.overloads("head", function))
    old, new = edit.signature("base", function), edit.signature("head", function)
    if old is None or new is None:
        return []
    if (old.traits ^ new.traits) & Trait.PROPERTY:
        return [Difference(Harm.SILENT, f"is {_now(new.traits & Trait.PROPERTY)} a property")]
    found = list(_in_result(old, new))
    if not new.traits & Trait.PROPERTY:
        found += [*_in_header(edit, function, old, new), *_in_parameters(_passed(old), _passed(new))]
    return sorted(found, key=lambda difference: difference.harm)


def _in_overloads(before: Sequence[Signature], after: Sequence[Signature]) -> list[Difference]:
    """Of the one that was edited. A call that some overload still takes compiles, so only a silent harm is left."""
    gone, come = ([each for each in one if each not in other] for one, other in ((before, after), (after, before)))
    if len(gone) != 1 or len(come) != 1:
        return []

    def narrowed(difference: Difference) -> Difference:
        def concerns(call: Call) -> bool:
            if call.spreads:
                return difference.harm == Harm.SILENT
            if misfit(gone[0], call.positional, ()) or not difference.concerns(call):
                return False
            return difference.harm == Harm.SILENT or all(misfit(each, call.positional, ()) for each in after)

        return difference._replace(concerns=concerns)

    def spelled(each: Parameter) -> Parameter:
        return Parameter(f"...{each.name}", each.passing, True) if each.passing == Passing.REST else each

    found = _in_parameters(*([*map(spelled, each.parameters)] for each in (gone[0], come[0])))
    return sorted(map(narrowed, found), key=lambda difference: difference.harm)


def _in_result(old: Signature, new: Signature) -> Iterator[Difference]:
    if (old.traits ^ new.traits) & Trait.GENERATOR and not (old.traits | new.traits) & (Trait.DECORATED | Trait.STUB):
        yield Difference(Harm.SILENT, f"is {_now(new.traits & Trait.GENERATOR)} a generator", is_shape=False)
    if _adds_null(old.returns, new.returns):
        yield Difference(Harm.SILENT, "may now return nothing", is_shape=False)


def _in_header(edit: Edit, function: Definition, old: Signature, new: Signature) -> Iterator[Difference]:
    was = read_header(edit.source("base", function), function.title, [each.name for each in old.parameters])
    now = read_header(edit.source("head", function), function.title, [each.name for each in new.parameters])
    if was is None or now is None:
        return
    # A function that is declared to give the same thing, such as a promise, only changed how it makes it.
    if was.is_async != now.is_async and not (new.returns and _gives_promise(edit, function)):
        yield Difference(Harm.SILENT, f"is {_now(now.is_async)} async")
    for name, value in now.defaults.items():
        if (before := was.defaults.get(name, value)) != value:
            is_short = max(len(before), len(value)) <= _SHORT_VALUE
            is_plain = is_short and not any(map(str.isspace, before + value))
            words = f"defaults {name} to {value} (was {before})" if is_plain else f"has another default for {name}"
            yield Difference(Harm.SILENT, words, False, _omits([name], _passed(new)))


def _gives_promise(edit: Edit, function: Definition) -> bool:
    return all(_PROMISE.search("".join(edit.source(side, function))) for side in ("base", "head"))


def _in_parameters(old: Sequence[Parameter], new: Sequence[Parameter]) -> Iterator[Difference]:
    before, after = ({each.name: each for each in side} for side in (old, new))
    old_order, new_order = ([each.name for each in side if each.passing < Passing.KEYWORD] for side in (old, new))
    renamed = {a: b for a, b in zip(old_order, new_order, strict=False) if a not in after and b not in before}
    kept = [name for name in after if name in before]

    shifted = [name for name in new_order if name in old_order and old_order.index(name) != new_order.index(name)]
    lost = [name for name in before if name not in after and name not in renamed]
    gained = [each for each in new if each.name not in before and each.name not in renamed.values()]
    required = [each.name for each in gained if not each.optional and each.passing < Passing.REST]
    required += [name for name in kept if before[name].optional and not after[name].optional]
    by_keyword = [name for name in kept if before[name].passing < after[name].passing == Passing.KEYWORD]
    not_null = [name for name in kept if _adds_null(after[name].type, before[name].type)]
    optional = [each.name for each in gained if each.optional and each.passing < Passing.REST]

    spelled = {name: to for name, to in renamed.items() if before[name].passing == Passing.EITHER}

    for harm, names, words, concerns in (
        (Harm.SILENT, shifted, "takes {} at another position", _passes(shifted, old, by_keyword=False)),
        (Harm.LOUD, lost, "no longer takes {}", _passes(lost, old)),
        (Harm.LOUD, required, "now requires {}", _omits(required, new)),
        (Harm.LOUD, by_keyword, "takes {} only by keyword", _passes(by_keyword, old, by_keyword=False)),
        (Harm.LOUD, [f"{a} to {b}" for a, b in spelled.items()], "renames {}", _passes([*spelled], ())),
        (Harm.NONE, optional, "gained optional {}", _omits(optional, new)),
    ):
        if names:
            yield Difference(harm, words.format(first_few(names, _NAMES)), True, concerns)
    if not_null := [name for name in not_null if name not in required]:
        yield Difference(Harm.LOUD, f"no longer accepts an empty {first_few(not_null, _NAMES)}", is_shape=False)


def _passed(signature: Signature) -> Sequence[Parameter]:
    """What a caller passes. The name of a rest parameter is nothing to it."""
    rest = {Passing.REST: "*args", Passing.REST_KEYWORDS: "**kwargs"}
    own = signature.parameters[bool(signature.traits & Trait.TAKES_RECEIVER) :]
    return [Parameter(rest[each.passing], each.passing, True) if each.passing in rest else each for each in own]


def _passes(names: Sequence[str], among: Sequence[Parameter], *, by_keyword: bool = True) -> Callable[[Call], bool]:
    def passes(call: Call) -> bool:
        given = _given(call, among) | set(call.keywords if by_keyword else ())
        is_rest = any(name.startswith(("*", "...")) for name in names)  # which takes whatever the others do not
        has_more = bool(call.keywords) or call.positional > len(_given(call, among))
        return call.spreads or (is_rest and has_more) or not given.isdisjoint(names)

    return passes


def _omits(names: Sequence[str], among: Sequence[Parameter]) -> Callable[[Call], bool]:
    return lambda call: not _given(call, among).union(call.keywords).issuperset(names)


def _given(call: Call, parameters: Sequence[Parameter]) -> set[str]:
    """By position."""
    return {each.name for each in parameters[: call.positional] if each.passing < Passing.KEYWORD}


def _adds_null(narrow: Type | None, wide: Type | None) -> bool:
    """Whether that is all that differs. Another name may be an alias that holds null already."""
    if narrow is None or wide is None:
        return False
    few, many = _members(narrow), _members(wide)
    return not few & {NULL, OPEN} and many == few | {NULL}


def _members(type: Type) -> set[Type]:
    if type.form != Form.UNION:
        return {type}
    # `Optional[X]` is stored as a union of one.
    return {member for part in type.args for member in _members(part)} | ({NULL} if len(type.args) < 2 else set())


def _now(is_so: int) -> str:
    return "now" if is_so else "no longer"
