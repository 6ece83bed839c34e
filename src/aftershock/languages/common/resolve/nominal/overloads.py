"""Which overload a call means, and what its type variables stand for.

The applicable methods are found in phases (by subtyping, then boxing, then variable arity), and the most specific of
the first phase wins. Types are compared by their erasure. An argument whose type is not known fits anything, so we err
towards finding that a call fits.
"""

from collections.abc import Sequence
from typing import NamedTuple

from aftershock.languages.common.lower.classes import Is
from aftershock.languages.common.resolve.nominal.members import Members
from aftershock.languages.common.resolve.nominal.types import (
    ARRAY_OF,
    NULL,
    UNKNOWN,
    VOID,
    Method,
    Type,
    bounds,
    is_vague,
    substituted,
)

SURE, LIKELY, BOXING, SPREAD, NEVER = range(5)
"""How an argument or a call fits, best first."""


class Function(NamedTuple):
    """A lambda or a method reference as an argument, which has no type until the overload is chosen."""

    arity: int | None = None
    gives_value: bool | None = None


Argument = Type | Function


class Choice(NamedTuple):
    method: Method
    parameters: Sequence[Type]
    """One for each argument."""
    rivals: Sequence[Method] = ()
    """Others that an argument of unknown type may select."""


class Overloads:
    """For one file, since it remembers answers without what they read."""

    def __init__(self, members: Members) -> None:
        self._members = members
        self._root, self._dialect = members.classes.root, members.classes.dialect
        self._is_primitive = self._dialect.is_primitive
        self._chosen: dict[tuple[object, ...], Choice | None] = {}

    def of_call(self, on: Type, name: str, arguments: Sequence[Argument], path: str) -> Choice | None:
        if (key := (on, name, *arguments)) not in self._chosen:
            methods = self._members.accessible(on.of, name, path)
            self._chosen[key] = self.choose(methods, arguments, self._members.bindings(on)) if methods else None
        return self._chosen[key]

    def choose(self, methods: Sequence[Method], arguments: Sequence[Argument], given: dict[str, Type]) -> Choice | None:
        """`given` binds the type variables of the receiver's class."""
        fitting = []
        for method in methods:
            fit, parameters = self._fit(method, arguments)
            if fit != NEVER:
                fitting.append((fit, Choice(method, parameters)))
        if len(fitting) < 2:
            return fitting[0][1] if fitting else None
        if given:
            narrowed = [
                (fit, each)
                for fit, each in fitting
                if self._worst([substituted(it, given) for it in each.parameters], arguments) != NEVER
            ]
            fitting = narrowed or fitting
        phase = max(LIKELY, min(fit for fit, _ in fitting))
        fitting = [(fit, each) for fit, each in fitting if fit <= phase]
        best_fit, best = fitting[0]
        for fit, each in fitting[1:]:
            is_narrower, is_wider = self._is_as_specific(each, best), self._is_as_specific(best, each)
            if not is_wider and (fit <= best_fit if is_narrower else fit < best_fit):
                best_fit, best = fit, each
        if not any(isinstance(each, Type) and is_vague(each) for each in arguments):
            return best
        distinct = [it.method for at, (_, it) in enumerate(fitting) if not self._is_overridden(it, fitting[:at])]
        return Choice(best.method, best.parameters, [each for each in distinct if each.owner is not best.method.owner])

    def fit(self, argument: Argument, parameter: Type) -> int:
        if isinstance(argument, Function):
            return self._function_fit(argument, parameter)
        if argument.of is parameter.of and not parameter.variable:
            return self._item_fit(argument, parameter) if parameter.of is ARRAY_OF else SURE
        if parameter.variable:
            return max(self.fit(argument, Type(each.of)) for each in bounds(parameter))
        if is_vague(parameter) or is_vague(argument) or argument.of is VOID.of:
            return LIKELY
        if self._is_primitive(parameter):
            plain = argument if self._is_primitive(argument) else self._dialect.unboxed(bounds(argument)[0])
            if not self._is_primitive(plain):
                return BOXING if argument.variable else NEVER
            fits = plain.of is parameter.of or parameter.of.name in self._dialect.widenings.get(plain.of.name, ())
            return NEVER if not fits else SURE if self._is_primitive(argument) else BOXING
        if self._is_primitive(argument):
            return max(BOXING, self.fit(self._dialect.boxed(argument), parameter))
        if argument.of is NULL.of or parameter.of is self._root:
            return SURE
        return min(self._class_fit(each, parameter) for each in bounds(argument))

    def infer(self, parameter: Type, argument: Type, found: dict[str, Type | None]) -> None:
        """Bind those variables of a parameter's type that are keys of `found`."""
        if is_vague(argument) or argument.of is NULL.of or argument.of is VOID.of:
            return
        if parameter.variable:
            if parameter.variable in found:
                known, argument = found[parameter.variable], self._dialect.boxed(argument)
                found[parameter.variable] = self.common(known, argument) if known else argument
        elif parameter.args and (viewed := self._members.viewed_as(argument, parameter.of)):
            for inner, given in zip(parameter.args, viewed.args, strict=False):
                if parameter.of is ARRAY_OF or found.get(inner.variable) is None:
                    self.infer(inner, given, found)

    def common(self, one: Type, other: Type) -> Type:
        """The nearest type that both have."""
        if is_vague(one) or one.of is NULL.of or one.of is VOID.of:
            return one if other.of is NULL.of else other
        if is_vague(other) or one == other or self.fit(other, one) == SURE or other.of is VOID.of:
            return one
        if self.fit(one, other) == SURE:
            return other
        members = self._members
        one, other = self._dialect.boxed(one), self._dialect.boxed(other)
        shared = [it for it in members.ancestry(bounds(one)[0].of) if members.viewed_as(other, it)]
        best = min(shared, key=lambda it: (it is self._root, not it.path), default=self._root)
        return UNKNOWN if best is self._root else members.viewed_as(one, best) or UNKNOWN

    def _fit(self, method: Method, arguments: Sequence[Argument]) -> tuple[int, Sequence[Type]]:
        parameters = method.parameters
        fit = self._worst(parameters, arguments) if len(parameters) == len(arguments) else NEVER
        if not method.info.flags & Is.VARIADIC or len(arguments) < len(parameters) - 1:
            return fit, parameters
        if fit != NEVER and not (isinstance(last := arguments[-1], Type) and is_vague(last)):
            return fit, parameters
        spread = (*parameters[:-1], *parameters[-1].args * (len(arguments) - len(parameters) + 1))
        return max(SPREAD, self._worst(spread, arguments)), spread

    def _worst(self, parameters: Sequence[Type], arguments: Sequence[Argument]) -> int:
        return max(map(self.fit, arguments, parameters), default=SURE)

    def _item_fit(self, argument: Type, parameter: Type) -> int:
        fit = self.fit(argument.args[0], parameter.args[0])
        has_primitive = self._is_primitive(argument.args[0]) or self._is_primitive(parameter.args[0])
        return NEVER if has_primitive and fit != LIKELY and argument.args[0].of is not parameter.args[0].of else fit

    def _class_fit(self, argument: Type, parameter: Type) -> int:
        wanted, members = parameter.of, self._members
        if argument.of is ARRAY_OF or wanted is ARRAY_OF:
            if argument.of is wanted:
                return self._item_fit(argument, parameter)
            return SURE if wanted.simple in self._dialect.array_parents else NEVER
        ancestry = members.ancestry(argument.of)
        if wanted in ancestry:
            return SURE
        if wanted.info.flags & Is.FINAL:
            return NEVER
        # A class of which only the name is known may be generated, and may extend anything.
        if any(each.is_opaque for each in ancestry):
            return BOXING if wanted.path else LIKELY
        is_listed = not wanted.is_opaque or all(each.path or each is self._root for each in ancestry)
        return NEVER if is_listed else BOXING if argument.of.info.flags & Is.FINAL else LIKELY

    def _function_fit(self, function: Function, parameter: Type) -> int:
        cls = parameter.of
        method = self._members.functional(cls)
        if method is None:
            may_be_one = cls.info.flags & Is.INTERFACE or cls.is_opaque
            return LIKELY if may_be_one and not self._is_primitive(parameter) and cls is not ARRAY_OF else NEVER
        if function.arity not in (None, len(method.parameters)):
            return NEVER
        is_void = method.returns.of is VOID.of
        if function.gives_value is None:
            return LIKELY if is_void else SURE
        return SURE if function.gives_value != is_void else BOXING

    def _is_as_specific(self, one: Choice, other: Choice) -> bool:
        return all(
            self.fit(left, right) == SURE or (is_vague(right) and not is_vague(left))
            for left, right in zip(one.parameters, other.parameters, strict=True)
        ) and len(one.method.parameters) >= len(other.method.parameters)

    def _is_overridden(self, choice: Choice, nearer: Sequence[tuple[int, Choice]]) -> bool:
        return any(choice.method.info.matches(each.method.info) for _, each in nearer)
