"""The part of reading a body that follows calls, `new`, lambdas and method references.

A lambda is read once, after its call's overload is chosen and the other arguments have bound what type variables
they can. So is a static call with a lambda in it, as in `sort(comparing(it -> it.name()))`.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat
from typing import Final

from aftershock.languages.java.lower.code import INFERRED, NOTHING, Op, Tree
from aftershock.languages.java.lower.declared import CONSTRUCTOR, Is
from aftershock.languages.java.resolve.overloads import Argument, Choice, Function
from aftershock.languages.java.resolve.reader import Owner, Reader
from aftershock.languages.java.resolve.scope import Local, Site
from aftershock.languages.java.resolve.types import (
    ANY,
    ARRAY_OF,
    OUTSIDE,
    UNKNOWN,
    VOID,
    Class,
    Method,
    Type,
    bounds,
    is_vague,
    may_hold_ours,
    substituted,
)
from aftershock.model.graph import LOADS, Basis, EdgeKind

_FUNCTIONS: Final = (Op.LAMBDA, Op.REFERENCE)


class Calls(Reader):
    @abstractmethod
    def read_class(self, key: str) -> None:
        """One that is declared in the current scope."""

    def call(self, tree: Tree, wanted: Type) -> Type:
        _, before, name, line, trees, explicit = tree
        owner = self.owner(before) if before else None
        arguments = self._arguments(trees)
        receivers = [*map(self.members.boxed, bounds(owner.type))] if owner else self._holders(name)
        self.uses.file.calls += 1
        if owner and owner.is_class:
            self.mention(owner.type, line)
        if name == "loadClass" or (name == "forName" and before and tuple(before[:2]) == (Op.NAME, "Class")):
            self.uses.guess(LOADS, line)
        receiver, choice = self._choose(receivers, name, arguments, line, is_bare=not owner)
        if choice is None or not choice.method.owner.path:
            self.watch(Site(self.scope, tree, receiver, bool(owner and owner.is_class)))
        if choice is None:
            self._finish(trees, arguments)
            return self._unlisted(owner, receiver, name, arguments, line)
        self.uses.file.resolved_calls += 1
        self._check_access(choice, name, line)
        if owner and owner.is_class and not choice.method.info.flags & Is.STATIC:
            self.absence.of_static(receiver.of, name, line)
        self._use_method(receiver, name, choice, "calls", line, before)
        if name == "getClass" and not trees:
            return Type(choice.method.returns.of, (receiver,))
        if receiver.of is ARRAY_OF and name == "clone":
            return receiver
        given = self.members.bindings(receiver)
        fixed = [self.type(each, line) for each in explicit]
        result = self._apply(
            choice, choice.method.variables, choice.method.returns, given, trees, arguments, wanted, fixed
        )
        if result is UNKNOWN and choice.method.returns is UNKNOWN and not may_hold_ours(receiver):
            return OUTSIDE
        return result

    def new(self, tree: Tree, wanted: Type) -> Type:
        _, index, line, trees, key, outer = tree
        inner = outer and self.names.member_class(bounds(self.read(outer))[0].of, self.code.types[index].name)
        type = Type(inner) if inner else self.type(index, line)
        self.uses.member(type.of, type.of.info, "calls", line)
        if not type.of.path:
            self.watch(Site(self.scope, tree, type))
        type = self._construct(type, trees, line, wanted)
        if not key:
            return type
        self.read_class(key)
        made = self.names.sibling(self.scope.cls, key)
        return Type(made) if made and not type.args else type

    def chain(self, tree: Tree, wanted: Type) -> Type:
        _, is_super, trees, line = tree
        cls = self.scope.cls
        self._construct(self.members.superclass(cls) if is_super else self.members.own_type(cls), trees, line, UNKNOWN)
        return VOID

    def function(self, tree: Tree, wanted: Type) -> Type:
        self._function(tree, wanted)
        return wanted

    def implicit(self, type: Type, name: str, line: int) -> Type:
        """A call without arguments that a statement makes."""
        for receiver in bounds(type):
            if choice := self.overloads.choose(self.members.methods(receiver.of, name), (), {}):
                self._use_method(receiver, name, choice, "calls", line, (Op.NAME,))
                return substituted(choice.method.returns, self.members.bindings(receiver))
        return UNKNOWN

    def _construct(self, type: Type, trees: Sequence[Tree], line: int, wanted: Type) -> Type:
        cls, arguments = type.of, self._arguments(trees)
        self.uses.file.calls += 1
        self.uses.file.resolved_calls += 1
        is_diamond = type.args[:1] == (ANY,) and bool(cls.info.variables)
        given = {} if is_diamond else self.members.bindings(type)
        choice = self.overloads.choose(self._accessible(cls, CONSTRUCTOR), arguments, given)
        if choice is None:
            self._finish(trees, arguments)
            if cls.path and not cls.info.flags & Is.INTERFACE:
                self.absence.of_method([cls], CONSTRUCTOR, arguments, line)
                self._use_any(cls, CONSTRUCTOR, line)
                # Lombok makes constructors from the fields, so it is these that no longer fit.
                for field in cls.info.fields.values() if cls.info.flags & Is.GENERATED else ():
                    if not field.flags & Is.STATIC:
                        self.uses.member(cls, field, "references", line)
            return type
        if self.uses.source != self.scope.cls.id or choice.method.id != cls.id:  # a class has an edge to its parent
            self.uses.member(cls, choice.method.info, "calls", line)
        own = self.members.own_type(cls)
        variables = (*choice.method.variables, *(own.args if is_diamond else ()))
        return self._apply(choice, variables, own if is_diamond else type, given, trees, arguments, wanted)

    # Choosing

    def _arguments(self, trees: Sequence[Tree]) -> list[Argument]:
        return [_as_function(it) if it[0] in _FUNCTIONS else UNKNOWN if _waits(it) else self.read(it) for it in trees]

    def _holders(self, name: str) -> list[Type]:
        """Where a method is found that has no receiver written: the nearest class that has one, else an import."""
        members = self.members
        for scope in self.scope.outwards():
            if self._accessible(scope.cls, name, inherited=True):
                return [members.own_type(scope.cls)]
        return [Type(each) for each in members.static_sources(self.scope.cls, name)]

    def _check_access(self, choice: Choice, name: str, line: int) -> None:
        """Only if no overload is public, since the choice among them takes no account of that."""
        method = choice.method
        if not any(each.info.flags & (Is.PUBLIC | Is.PROTECTED) for each in self.members.methods(method.owner, name)):
            self.absence.of_access(self.scope.cls, method.owner, method.info, name, line)

    def _accessible(self, cls: Class, name: str, *, inherited: bool = False) -> list[Method]:
        here = self.scope.cls
        return [
            each
            for each in self.members.methods(cls, name)
            if not each.info.flags & Is.PRIVATE or (each.owner is cls if inherited else each.owner.path == here.path)
        ]

    def _choose(
        self, receivers: Sequence[Type], name: str, arguments: Sequence[Argument], line: int, *, is_bare: bool
    ) -> tuple[Type, Choice | None]:
        for receiver in receivers:
            methods = self._accessible(receiver.of, name)
            if methods and (choice := self.overloads.choose(methods, arguments, self.members.bindings(receiver))):
                return receiver, choice
        searched = self.searched(name) if is_bare else [each.of for each in receivers]
        self.absence.of_method(searched, name, arguments, line)
        for each in receivers:
            self._use_any(each.of, name, line)
        return receivers[0] if receivers else UNKNOWN, None

    def _use_any(self, cls: Class, name: str, line: int) -> None:
        """No overload fits: either the call is wrong, or we are."""
        self.uses.hook((each.id for each in self.members.methods(cls, name) if each.owner.path), line, Basis.GUESS)

    def _use_method(self, on: Type, name: str, choice: Choice, kind: EdgeKind, line: int, before: Tree | None) -> None:
        method, uses = choice.method, self.uses
        if method.owner.path:
            is_supplied = method.info.flags & (Is.IMPLIED | Is.GENERATED)
            uses.edge(method.id, "references" if is_supplied else kind, line)
            if method.info.flags & Is.STATIC and not before:
                uses.named(method.owner, line)
                if method.owner.path != uses.file.path:
                    self.mention(Type(method.owner), line)
            if method.info.flags & Is.IMPLIED and name in ("values", "valueOf"):
                uses.constants(method.owner, line)
        uses.hook((each.id for each in choice.rivals if each.owner.path), line, Basis.GUESS)
        if not before or before[0] != Op.SUPER:
            uses.dispatch(on.of, name, method.info, line, on_this=not before or before[0] == Op.THIS)

    def _unlisted(self, owner: Owner | None, on: Type, name: str, arguments: Sequence[Argument], line: int) -> Type:
        """The result of a method that nothing declares as far as we see."""
        uses = self.uses
        if owner and (on.of is UNKNOWN.of or on.of is ANY.of):
            uses.guess(name, line)
            return UNKNOWN
        uses.file.resolved_calls += 1
        if not owner:
            self.imported(name)
        # An outside ancestor declares it, and a subclass may override it.
        holder = on.of if owner else self.scope.cls
        if holder.path and not self.members.is_closed(holder):
            for cls, info in self.members.overriders(holder).get(name, ()):
                if len(info.parameters) == len(arguments):
                    uses.edge(cls.id_of(info), "calls", line, "inferred", Basis.DISPATCH)
        is_ours = (owner and may_hold_ours(on)) or any(
            isinstance(it, Function) or may_hold_ours(it) for it in arguments
        )
        return UNKNOWN if is_ours else OUTSIDE

    # Inferring

    def _finish(self, trees: Sequence[Tree], arguments: Sequence[Argument]) -> None:
        for tree in trees:
            if _waits(tree):
                self.read(tree)

    def _apply(
        self,
        choice: Choice,
        variables: Sequence[Type],
        returns: Type,
        given: dict[str, Type],
        trees: Sequence[Tree],
        arguments: Sequence[Argument],
        wanted: Type,
        explicit: Sequence[Type] = (),
    ) -> Type:
        """Read the arguments that waited, and give the call's type."""
        infer = self.overloads.infer
        found: dict[str, Type | None] = dict.fromkeys(each.variable for each in variables)
        hints = dict(found)
        given = given | {each.variable: type for each, type in zip(variables, explicit, strict=False)}
        if found and not explicit:
            for parameter, argument, tree in zip(choice.parameters, arguments, trees or repeat(NOTHING), strict=False):
                if isinstance(argument, Type) and not _is_open(tree, argument):
                    infer(parameter, argument, found)
            if not is_vague(wanted):
                infer(self.members.viewed_as(returns, wanted.of) or returns, wanted, hints)

        def known() -> dict[str, Type]:
            return {it.variable: found[it.variable] or hints[it.variable] or _bound(it) for it in variables} | given

        for parameter, tree, argument in zip(choice.parameters, trees, arguments, strict=False):
            if tree[0] in _FUNCTIONS:
                taken, result = self._function(tree, substituted(parameter, known()))
                if found and (method := self.members.functional(parameter.of)):
                    bindings = self.members.bindings(parameter)
                    for formal, type in (*zip(method.parameters, taken, strict=False), (method.returns, result)):
                        infer(substituted(formal, bindings), type, found)
            elif _waits(tree) or (found and _is_open(tree, argument)):
                infer(parameter, self.read(tree, substituted(parameter, known())), found)
        return substituted(returns, known() if found else given)

    def _function(self, tree: Tree, target: Type) -> tuple[Sequence[Type], Type]:
        """Read a lambda or a method reference. Gives the parameters' types that it spells out, and its result's."""
        method, bindings = self.members.functional(target.of), self.members.bindings(target)
        parameters = [substituted(each, bindings) for each in method.parameters] if method else None
        returns = substituted(method.returns, bindings) if method else UNKNOWN
        if target.of.path:
            self.mention(target, tree[-1])
            self.absence.of_function(target.of, tree[-1])
        if tree[0] == Op.REFERENCE:
            owner = self.owner(tree[1])
            methods = self.members.methods(owner.type.of, tree[2]) if owner.is_class and tree[2] != CONSTRUCTOR else ()
            is_unbound = methods and not any(each.info.flags & Is.STATIC for each in methods)
            taken = [owner.type] if is_unbound and parameters and is_vague(parameters[0]) else []
            return taken, self._reference(tree, owner, parameters)
        _, named, body, line = tree
        around = self.scope
        scope = self.scope = replace(around, locals=dict(around.locals), wanted=returns, returned=[])
        for at, (name, index) in enumerate(named):
            inferred = parameters[at] if parameters and at < len(parameters) else UNKNOWN
            scope.locals[name] = Local(inferred if index == INFERRED else self.type(index, line))
        taken = [UNKNOWN if index == INFERRED else scope.locals[name].type for name, index in named]
        result = self.read(body, returns)
        self.scope = around
        return taken, self.common(scope.returned) if body[0] == Op.BLOCK else result

    def common(self, types: Sequence[Type]) -> Type:
        found = types[0] if types else UNKNOWN
        for each in types[1:]:
            found = self.overloads.common(found, each)
        return found

    def _reference(self, tree: Tree, owner: Owner, parameters: list[Type] | None) -> Type:
        _, before, name, line = tree
        type = bounds(owner.type)[0]
        if is_vague(type) and type is not OUTSIDE:
            self.uses.guess(name, line)
            return UNKNOWN
        if owner.is_class:
            self.uses.member(type.of, type.of.info, "calls" if name == CONSTRUCTOR else "references", line)
        methods = self._accessible(type.of, name)
        if not methods and name != CONSTRUCTOR:
            self.watch(Site(self.scope, tree, type, owner.is_class))
        if not methods and type.of.path:
            self.absence.of_method([type.of], name, None, line)
        choices = [Choice(each, ()) for each in methods if each.owner is methods[0].owner]
        if parameters is not None:
            is_unbound = owner.is_class and name != CONSTRUCTOR
            direct = [each for each in methods if not is_unbound or each.info.flags & Is.STATIC]
            choice = self.overloads.choose(direct, parameters, {})
            if choice is None and is_unbound and parameters:
                # The first argument is the receiver, and may be of a subclass.
                type = self.members.viewed_as(parameters[0], type.of) or type
                parameters = parameters[1:]
                choice = self.overloads.choose([it for it in methods if not it.info.flags & Is.STATIC], parameters, {})
            choices = [choice] if choice else choices
        for each in choices:
            self._use_method(type, name, each, "references", line, (Op.SUPER,) if name == CONSTRUCTOR else before)
        if name == CONSTRUCTOR:
            return type
        if not choices:
            return UNKNOWN if may_hold_ours(type) else OUTSIDE
        first = choices[0]
        arguments = parameters if parameters and first.parameters else ()
        given = self.members.bindings(type)
        return self._apply(first, first.method.variables, first.method.returns, given, (), arguments, UNKNOWN)


def _waits(tree: Tree) -> bool:
    """Whether an argument cannot be read until its parameter's type is known."""
    if tree[0] == Op.CALL:
        before = tree[1]
        is_static = not before or _is_class_name(before)
        return is_static and any(it[0] in _FUNCTIONS or _waits(it) for it in tree[4])
    return tree[0] in _FUNCTIONS or (tree[0] == Op.CHOICE and (_waits(tree[2]) or _waits(tree[3])))


def _is_class_name(tree: Tree) -> bool:
    return tree[0] in (Op.NAME, Op.FIELD) and bool(tree[-2][:1].isupper())


def _is_open(tree: Tree, argument: Argument) -> bool:
    """Whether an argument, such as `identity()`, has type variables that only its parameter can bind."""
    is_bare = tree[0] == Op.CALL and not tree[4] and (not tree[1] or _is_class_name(tree[1]))
    return is_bare and isinstance(argument, Type) and UNKNOWN in argument.args


def _as_function(tree: Tree) -> Function:
    if tree[0] == Op.REFERENCE:
        return Function()
    body = tree[2]
    if body[0] == Op.BLOCK:
        ends = [each for each in body[1] if each[0] == Op.RETURN]
        return Function(len(tree[1]), ends[0][1][0] != Op.STEPS if ends else None)
    return Function(len(tree[1]), None if body[0] in (Op.CALL, Op.NEW, Op.ASSIGN, Op.ARITHMETIC) else True)


def _bound(variable: Type) -> Type:
    """What a type variable that nothing binds stands for."""
    bound = bounds(variable)[0].of
    return Type(bound) if bound.path else UNKNOWN
