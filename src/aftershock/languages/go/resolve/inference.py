"""What calls, operators and ranges give, and whether a call's arguments are assignable to its parameters.

Type arguments are inferred by one-way unification of parameters with arguments. Whatever is not known fits, so we err
towards finding that a call compiles.
"""

import re
from collections.abc import Sequence
from typing import Final

from aftershock.languages.go.project.layout import is_standard
from aftershock.languages.go.resolve import types as t
from aftershock.languages.go.resolve.members import Is, Members
from aftershock.languages.go.resolve.types import UNKNOWN, Named, Outside, Type
from aftershock.model.wiring.text import HOLE

_VERB: Final = re.compile(r"%[-+# 0-9.*]*[a-zA-Z]")
_MAX_SIZE: Final = 64
"""The most parts that an inferred type may have, since each generic call can double them."""


def is_ours(of: Type) -> bool:
    if type(of) is t.Variable or (type(of) is Outside and of.may_hold_ours):
        return True
    return next(t.named_in(of), None) is not None


def joined(results: Sequence[Type]) -> Type:
    """The results of a function's variants."""
    several = [each.types for each in results if type(each) is t.Several]
    return t.Several(tuple(map(t.either, zip(*several, strict=False)))) if several else t.either(results)


def of_builtin(name: str, arguments: Sequence[Type]) -> Type:
    first = arguments[0] if arguments else UNKNOWN
    if name in ("new", "make"):
        made = first.type if type(first) is t.Denotes else t.settled(first)
        if type(made) is Outside:
            return made if made.name.endswith(")") else t.instance_of(made)
        return t.Pointer(made) if name == "new" and made != UNKNOWN else made
    if name in ("append", "min", "max"):
        typed = next((each for each in arguments if type(each) is not t.Basic or not each.is_untyped), first)
        return t.Basic(typed.name, HOLE, typed.is_untyped) if type(typed) is t.Basic else typed
    if name in ("len", "cap", "copy"):
        return t.INT
    return t.ANY if name == "recover" else t.Basic("number", is_untyped=True)


def of_outside_call(callee: Outside, arguments: Sequence[Type]) -> Type:
    """Another module's function may be generic, and so give back what it was handed."""
    name = callee.name
    if name == "fmt.Sprintf" and arguments:
        values = iter(arguments[1:])
        return t.Basic(
            "string", _VERB.sub(lambda _: t.text_of(next(values, UNKNOWN)), t.text_of(arguments[0]))[: t.LONGEST_TEXT]
        )
    if name in ("path.Join", "net/url.JoinPath"):
        return t.Basic("string", "/".join(map(t.text_of, arguments))[: t.LONGEST_TEXT], True)
    is_function = "()" not in name
    is_maker = is_function and name.rpartition(".")[2].startswith("New")  # what it makes is most likely its own
    if callee.may_hold_ours:
        return Outside(f"{name}()", True) if is_maker else UNKNOWN
    if is_function and not is_maker and not is_standard(name) and any(map(is_ours, arguments)):
        return UNKNOWN
    return Outside(name if name.endswith(")") else f"{name}()")


def of_call(members: Members, function: t.Func, arguments: Sequence[Type], *, spreads: bool) -> Type:
    results = function.results
    if function.variables:
        given = type_arguments(members, function, arguments, spreads=spreads)
        results = tuple(t.substituted(each, given) for each in results)
    return results[0] if len(results) == 1 else t.Several(results)


def type_arguments(members: Members, function: t.Func, arguments: Sequence[Type], *, spreads: bool) -> dict[str, Type]:
    return _Inference(members, function).solve(flattened(arguments), spreads=spreads)


def flattened(arguments: Sequence[Type]) -> Sequence[Type]:
    """`f(g())` passes all of g's results."""
    return arguments[0].types if len(arguments) == 1 and type(arguments[0]) is t.Several else arguments


def parameters_for(function: t.Func, count: int, *, spreads: bool) -> Sequence[Type]:
    wanted = function.parameters
    if function.variadic and not spreads and wanted and type(wanted[-1]) is t.Slice:
        return (*wanted[:-1], *[wanted[-1].item] * (count - len(wanted) + 1))
    return wanted


def of_index(members: Members, of: Type) -> Type:
    return of_range(members, of)[1] if not t.is_text(members.underlying(of)) else t.Basic("uint8")


def of_range(members: Members, of: Type) -> tuple[Type, Type]:
    shape = members.underlying(of)
    shape = members.underlying(shape.item) if type(shape) is t.Pointer else shape
    match shape:
        case t.Slice(item):
            return t.INT, item
        case t.Map(key, item):
            return key, item
        case t.Chan(item):
            return item, UNKNOWN
        case t.Basic():
            return (t.INT, t.Basic("int32")) if t.is_text(shape) else (t.settled(of), UNKNOWN)
        case t.Func((body,)) if type(step := members.underlying(body)) is t.Func:
            first, second, *_ = (*step.parameters, UNKNOWN, UNKNOWN)
            return first, second
        case Outside(may_hold_ours=False):
            return shape, shape
    return UNKNOWN, UNKNOWN


def of_arithmetic(left: Type, operator: str, right: Type) -> Type:
    """Strings are folded, since a route or a topic is often put together."""
    if type(left) is t.Basic and left.name == "string" and (type(right) is not Named or not left.is_untyped):
        text = (left.text + t.text_of(right)).replace(HOLE * 2, HOLE)
        is_untyped = left.is_untyped and (type(right) is not t.Basic or right.is_untyped)
        return t.Basic("string", text if len(text) < t.LONGEST_TEXT else HOLE, is_untyped)
    if isinstance(left, Outside | t.Unknown) and t.is_text(right):
        return t.Basic("string", HOLE + t.text_of(right).lstrip(HOLE), True)
    return right if type(left) is t.Basic and left.is_untyped and operator not in ("<<", ">>") else left


def accepts(members: Members, function: Type, arguments: Sequence[Type], *, spreads: bool) -> bool:
    """False only if it certainly does not. Any variant may be the one that is meant."""
    shapes = [members.underlying(each) for each in t.choices(function)]
    return any(type(each) is not t.Func or _accepts(members, each, arguments, spreads) for each in shapes)


def gives(members: Members, function: Type, count: int) -> bool:
    shapes = [members.underlying(each) for each in t.choices(function)]
    return any(type(each) is not t.Func or len(each.results) == count for each in shapes)


def _accepts(members: Members, function: t.Func, arguments: Sequence[Type], spreads: bool) -> bool:
    if len(arguments) == 1 and t.is_vague(arguments[0]) and function.parameters:
        return True  # it may be a call with several results
    arguments = flattened(arguments)
    wanted = parameters_for(function, len(arguments), spreads=spreads)
    if len(wanted) != len(arguments) or (spreads and not function.variadic):
        return False
    return not any(_clashes(members, *pair) for pair in zip(wanted, arguments, strict=True))


def _clashes(members: Members, wanted: Type, had: Type) -> bool:
    shape = members.underlying(wanted)
    if {t.Variable, t.Either} & {type(wanted), type(had)} or isinstance(shape, t.Interface | Outside | t.Unknown):
        return False
    if type(had) is t.Basic and had.is_untyped:
        if type(shape) is not t.Basic:
            return had != t.NIL or type(shape) is t.Record
        return had.name != (shape.name if shape.name in ("string", "bool") else "number")
    if (type(wanted) is Named) != (type(had) is Named) and t.Basic not in (type(wanted), type(had)):
        return t.agree(shape, members.underlying(had)) is False
    return t.agree(wanted, had) is False


class _Inference:
    def __init__(self, members: Members, function: t.Func) -> None:
        self._members = members
        self._function = function
        self._names = {each.name for each in function.variables}
        self._given: dict[str, Type] = {}

    def solve(self, arguments: Sequence[Type], *, spreads: bool) -> dict[str, Type]:
        pairs = zip(parameters_for(self._function, len(arguments), spreads=spreads), arguments, strict=False)
        for wanted, had in sorted(pairs, key=lambda pair: type(pair[1]) is t.Basic and pair[1].is_untyped):
            self._unify(wanted, t.settled(had), 0)
        for variable in self._function.variables * 2:  # `S ~[]E` gives E from S, and `P *T` gives P from T
            core = self._members.underlying(variable)
            if variable.name in self._given:
                self._unify(variable.bound if type(core) is t.Interface else core, self._given[variable.name], 0)
            elif type(core) is t.Pointer and type(core.item) is t.Variable and core.item.name in self._given:
                self._given[variable.name] = t.substituted(core, self._given)
        return {name: self._given.get(name, UNKNOWN) for name in self._names}

    def _unify(self, wanted: Type, had: Type, depth: int) -> None:
        if had == UNKNOWN or depth > 4:
            return
        if type(wanted) is t.Variable:
            if wanted.name in self._names and _is_small(had):
                self._given.setdefault(wanted.name, t.Basic(had.name) if type(had) is t.Basic else had)
            return
        if type(had) is Outside:
            for each in t.inner_types(wanted) if not had.may_hold_ours else ():
                self._unify(each, had, depth + 1)
            return
        if type(wanted) is Named and not (
            type(had) is Named and (had.package, had.name) == (wanted.package, wanted.name)
        ):
            if not wanted.arguments:
                return
            if self._members.is_interface(wanted):
                methods = self._members.table(had).named
                for name, abstract in self._members.table(wanted).methods():
                    for method in methods.get(name, ())[:1]:
                        if method.sort is not Is.FIELD:
                            self._unify(abstract.type, method.type, depth + 1)
                return
            wanted = self._members.underlying(wanted)
        had = had if type(wanted) is Named else self._members.underlying(had)
        if type(wanted) is type(had) and not (type(had) is t.Func and had.variables):
            for pair in zip(t.inner_types(wanted), t.inner_types(had), strict=False):
                self._unify(*pair, depth + (type(wanted) is Named))


def _is_small(of: Type) -> bool:
    parts = [of]
    for each in parts:
        parts += t.inner_types(each)
        if len(parts) > _MAX_SIZE:
            return False
    return True
