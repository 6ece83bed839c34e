"""Follows calls, `new`, lambdas and method references, by bidirectional typing with local inference of type arguments.

A lambda is read once, after its call's overload is chosen and the other arguments have bound what type variables
they can. So is a static call with a lambda in it, as in `sort(comparing(it -> it.name()))`. A virtual call leads to
every override below its receiver's class (class hierarchy analysis), so we err towards too many edges.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import repeat

from aftershock.languages.common.lower import tree
from aftershock.languages.common.lower.classes import CONSTRUCTOR, NOT_VIRTUAL, SHOWN, Is, MethodInfo
from aftershock.languages.common.lower.tree import INFERRED, UNREAD, Node
from aftershock.languages.common.resolve.nominal import names
from aftershock.languages.common.resolve.nominal.checker import Checker, Local
from aftershock.languages.common.resolve.nominal.overloads import Argument, Choice, Function
from aftershock.languages.common.resolve.nominal.types import (
    ANY,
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
from aftershock.model.graph import Basis, EdgeKind

_Function = tree.Lambda | tree.Reference


def call(checker: Checker, node: tree.Call, wanted: Type) -> Type:
    members, before, name, line = checker.members, tree.receiver(node), tree.last_name(node.callee), node.line
    owner = names.qualifier(checker, before) if before else None
    is_class, arguments = bool(owner and owner.is_class), _arguments(checker, node.arguments)
    receivers = [*map(checker.dialect.boxed, bounds(owner.type))] if owner else _implicit_receivers(checker, name)
    if owner and is_class:
        checker.mention(owner.type, line)
    on, choice = _choose(checker, receivers, name, arguments)
    if choice is None or not choice.method.owner.path:
        checker.show(node, name, line, on, is_class=is_class, arguments=arguments)
    if choice is None:
        searched = [each.of for each in receivers] if owner else names.searched(checker, name)
        checker.absence.of_method(searched, name, arguments, line)
        for each in receivers:
            _link_overloads(checker, each.of, name, line)
        _read_deferred(checker, node.arguments)
        return _unlisted(checker, node, on, arguments)
    method = choice.method
    checker.uses.count_call(is_resolved=True)
    # Only if no overload is public, since the choice among them takes no account of that.
    if not method.info.flags & SHOWN and not any(it.info.flags & SHOWN for it in members.methods(method.owner, name)):
        checker.absence.of_access(checker.frame.cls, method.owner, method.info, name, line)
    if is_class and not method.info.flags & Is.STATIC:
        checker.absence.of_static(on.of, name, line)
    _link(checker, on, name, choice, "calls", line, before)
    explicit = [checker.type(each) for each in node.type_arguments]
    result = _apply(checker, choice, members.bindings(on), node.arguments, arguments, wanted, explicit)
    result = checker.dialect.intrinsic(on, name, method) or result
    return OUTSIDE if result is UNKNOWN and method.returns is UNKNOWN and not may_hold_ours(on) else result


def new(checker: Checker, node: tree.New, wanted: Type) -> Type:
    classes, line = checker.classes, node.type.line
    inner = node.outer and classes.member_class(bounds(checker.read(node.outer))[0].of, node.type.written.name)
    type = Type(inner) if inner else checker.type(node.type)
    checker.link(type.of, type.of.info, "calls", line)
    if not type.of.path:
        checker.show(node, "", line, type)
    type = _construct(checker, type, node.arguments, line, wanted)
    if not node.key:
        return type
    checker.read_class(node.key)
    made = classes.sibling(checker.frame.cls, node.key)
    return Type(made) if made and not type.args else type


def delegation(checker: Checker, node: tree.Delegation, wanted: Type) -> Type:
    type_of = checker.members.superclass if node.is_super else checker.members.own_type
    _construct(checker, type_of(checker.frame.cls), node.arguments, node.line, UNKNOWN)
    return VOID


def function(checker: Checker, node: _Function, wanted: Type) -> Type:
    _function(checker, node, wanted)
    return wanted


def implicit(checker: Checker, type: Type, name: str, line: int) -> Type:
    """A call without arguments that a statement makes."""
    for on in bounds(type):
        if choice := checker.overloads.choose(checker.members.methods(on.of, name), (), {}):
            _link(checker, on, name, choice, "calls", line, UNREAD)
            return substituted(choice.method.returns, checker.members.bindings(on))
    return UNKNOWN


def common_type(checker: Checker, types: Sequence[Type]) -> Type:
    return reduce(checker.overloads.common, types) if types else UNKNOWN


def _construct(checker: Checker, type: Type, nodes: Sequence[Node], line: int, wanted: Type) -> Type:
    cls, arguments = type.of, _arguments(checker, nodes)
    checker.uses.count_call(is_resolved=True)
    is_inferred = type.args[:1] == (ANY,) and bool(cls.info.variables)  # as in `new Box<>()`
    given = {} if is_inferred else checker.members.bindings(type)
    choice = checker.overloads.choose(_accessible(checker, cls, CONSTRUCTOR), arguments, given)
    if choice is None:
        _read_deferred(checker, nodes)
        if cls.path and not cls.info.flags & Is.INTERFACE:
            checker.absence.of_method([cls], CONSTRUCTOR, arguments, line)
            _link_overloads(checker, cls, CONSTRUCTOR, line)
            # A generator makes constructors from the fields, so it is these that no longer fit.
            for field in cls.info.instance_fields().values() if cls.info.flags & Is.GENERATED else ():
                checker.link(cls, field, "references", line)
        return type
    method = choice.method
    if checker.uses.source != checker.frame.cls.id or method.id != cls.id:  # a class has an edge to its parent
        checker.link(cls, method.info, "calls", line)
    made = checker.members.own_type(cls) if is_inferred else type
    variables = (*method.variables, *(made.args if is_inferred else ()))
    maker = Choice(Method(cls, method.info, variables, method.parameters, made), choice.parameters)
    return _apply(checker, maker, given, nodes, arguments, wanted)


# Choosing a method


def _arguments(checker: Checker, nodes: Sequence[Node]) -> list[Argument]:
    return [_deferred(each) if _is_deferred(each) else checker.read(each) for each in nodes]


def _implicit_receivers(checker: Checker, name: str) -> list[Type]:
    """Where a method is found that has no receiver written: the nearest class that has one, else an import."""
    members = checker.members
    for cls in (frame.cls for frame in checker.frame.outwards()):
        if any(each.owner is cls or not each.info.flags & Is.PRIVATE for each in members.methods(cls, name)):
            return [members.own_type(cls)]
    return [Type(each) for each in members.static_sources(checker.frame.cls, name)]


def _accessible(checker: Checker, cls: Class, name: str) -> list[Method]:
    return checker.members.accessible(cls, name, checker.frame.cls.path)


def _choose(
    checker: Checker, receivers: Sequence[Type], name: str, arguments: Sequence[Argument]
) -> tuple[Type, Choice | None]:
    for on in receivers:
        if choice := checker.overloads.of_call(on, name, arguments, checker.uses.file.path):
            return on, choice
    return receivers[0] if receivers else UNKNOWN, None


# Edges


def _link_overloads(checker: Checker, cls: Class, name: str, line: int) -> None:
    """No overload fits: either the call is wrong, or we are."""
    checker.uses.hook((each.id for each in checker.members.methods(cls, name) if each.owner.path), line, Basis.GUESS)


def _link(
    checker: Checker, on: Type, name: str, choice: Choice, kind: EdgeKind, line: int, before: Node | None
) -> None:
    """`before` is the receiver as it is written."""
    owner, info, uses = choice.method.owner, choice.method.info, checker.uses
    checker.link(owner, info, "references" if info.flags & (Is.IMPLIED | Is.GENERATED) else kind, line)
    if owner.path and info.flags & Is.STATIC:
        if not before:
            checker.named(owner, line)
            if owner.path != uses.file.path:
                checker.mention(Type(owner), line)
        if info.flags & Is.IMPLIED:  # it lists an enum's constants, or finds one by name
            checker.link_constants(owner, line)
    if choice.rivals:
        uses.hook((each.id for each in choice.rivals if each.owner.path), line, Basis.GUESS)
    is_final = info.flags & (NOT_VIRTUAL | Is.FINAL) or on.of.info.flags & Is.FINAL or type(before) is tree.Super
    if not on.of.path or is_final:
        return
    is_on_this = not before or type(before) is tree.This
    if (key := (uses.source, on.of, name, info.shape, is_on_this)) not in checker.dispatched:
        checker.dispatched.add(key)
        is_unsaid = not info.definition and info.flags & Is.VARIADIC  # the library lists only its name
        is_listed = is_on_this or is_unsaid or uses.is_starting
        others = None if is_listed else checker.members.beside_guess(on.of, name, info.shape)
        targets = {id for id, it in _overrides(checker, on.of, name, others) if is_unsaid or info.matches(it)}
        if others is None:
            uses.dispatch(targets, "calls", line, is_likely=is_on_this)
        else:
            uses.guess_overrides(name, targets, "calls", line)


def _overrides(
    checker: Checker, cls: Class, name: str, below: Sequence[tuple[str, MethodInfo]] | None = None
) -> Iterator[tuple[str, MethodInfo]]:
    yield from checker.members.overrides(cls, name) if below is None else below
    for owner in checker.observer.delegates(cls):
        yield from ((owner.id_of(it), it) for it in owner.info.methods.get(name, ()) if not it.flags & NOT_VIRTUAL)


def _unlisted(checker: Checker, node: tree.Call, on: Type, arguments: Sequence[Argument]) -> Type:
    """The result of a method that nothing declares as far as we see."""
    name, is_bare = tree.last_name(node.callee), not tree.receiver(node)
    is_unknown = not is_bare and on.of in (UNKNOWN.of, ANY.of)
    checker.uses.count_call(is_resolved=not is_unknown)
    if is_unknown:
        checker.uses.guess(name, node.line)
        return UNKNOWN
    if is_bare:
        names.from_outside(checker, name)
    holder = checker.frame.cls if is_bare else on.of
    if holder.path and not checker.members.is_closed(holder):  # an outside ancestor declares it
        targets = [id for id, info in _overrides(checker, holder, name) if len(info.parameters) == len(arguments)]
        checker.uses.dispatch(targets, "calls", node.line, is_likely=True)
    given = arguments if is_bare else (on, *arguments)
    return UNKNOWN if any(isinstance(each, Function) or may_hold_ours(each) for each in given) else OUTSIDE


# Inference


def _read_deferred(checker: Checker, nodes: Sequence[Node]) -> None:
    for node in filter(_is_deferred, nodes):
        checker.read(node)


def _apply(
    checker: Checker,
    choice: Choice,
    given: dict[str, Type],
    nodes: Sequence[Node],
    arguments: Sequence[Argument],
    wanted: Type,
    explicit: Sequence[Type] = (),
) -> Type:
    """Read the deferred arguments, and give the call's type. `given` binds the variables of the receiver's class."""
    members, infer = checker.members, checker.overloads.infer
    variables, returns = choice.method.variables, choice.method.returns
    if not variables and not any(map(_is_deferred, nodes)):
        return substituted(returns, given)
    found: dict[str, Type | None] = dict.fromkeys(each.variable for each in variables)
    hints = dict(found)
    given = given | {each.variable: type for each, type in zip(variables, explicit, strict=False)}
    if found and not explicit:
        for parameter, argument, node in zip(choice.parameters, arguments, nodes or repeat(UNREAD), strict=False):
            if isinstance(argument, Type) and not _is_open(node, argument):
                infer(parameter, argument, found)
        if not is_vague(wanted):
            infer(members.viewed_as(returns, wanted.of) or returns, wanted, hints)

    def known() -> dict[str, Type]:
        return {it.variable: found[it.variable] or hints[it.variable] or _erasure(it) for it in variables} | given

    for parameter, node, argument in zip(choice.parameters, nodes, arguments, strict=False):
        if isinstance(node, _Function):
            taken, result = _function(checker, node, substituted(parameter, known()))
            if found and (method := members.functional(parameter.of)):
                bindings = members.bindings(parameter)
                for formal, type in (*zip(method.parameters, taken, strict=False), (method.returns, result)):
                    infer(substituted(formal, bindings), type, found)
        elif _is_deferred(node) or (found and _is_open(node, argument)):
            infer(parameter, checker.read(node, substituted(parameter, known())), found)
    return substituted(returns, known() if found else given)


def _function(checker: Checker, node: _Function, target: Type) -> tuple[Sequence[Type], Type]:
    """Read a lambda or a method reference. Gives the parameters' types that it spells out, and its result's."""
    members, frame = checker.members, checker.frame
    method, bindings = members.functional(target.of), members.bindings(target)
    parameters = [substituted(each, bindings) for each in method.parameters] if method else None
    if target.of.path:
        checker.mention(target, node.line)
        checker.absence.of_function(target.of, node.line)
    if isinstance(node, tree.Reference):
        owner = names.qualifier(checker, node.of)
        methods = members.methods(owner.type.of, node.name) if owner.is_class and node.name != CONSTRUCTOR else ()
        is_unbound = methods and not any(each.info.flags & Is.STATIC for each in methods)
        taken = [owner.type] if is_unbound and parameters and is_vague(parameters[0]) else []
        return taken, _reference(checker, node, owner, parameters)
    around = frame.wanted, frame.returned, frame.classes
    frame.wanted, frame.returned = substituted(method.returns, bindings) if method else UNKNOWN, []
    frame.locals.open()
    for at, each in enumerate(node.parameters):
        inferred = parameters[at] if parameters and at < len(parameters) else UNKNOWN
        frame.locals.declare(each.name, Local(checker.type(each.type, inferred)))
    taken = [UNKNOWN if each.type.written == INFERRED else frame.locals[each.name].type for each in node.parameters]
    result, returned = checker.read(node.body, frame.wanted), frame.returned
    frame.locals.close()
    frame.wanted, frame.returned, frame.classes = around
    return taken, common_type(checker, returned) if type(node.body) is tree.Block and node.body.is_scope else result


def _reference(checker: Checker, node: tree.Reference, owner: names.Qualifier, parameters: list[Type] | None) -> Type:
    on, name, line, choose = bounds(owner.type)[0], node.name, node.line, checker.overloads.choose
    if is_vague(on) and on is not OUTSIDE:
        checker.uses.guess(name, line)
        return UNKNOWN
    if owner.is_class:
        checker.link(on.of, on.of.info, "calls" if name == CONSTRUCTOR else "references", line)
    methods = _accessible(checker, on.of, name)
    if not methods and name != CONSTRUCTOR:
        checker.show(node, name, line, on, is_class=owner.is_class)
    if not methods and on.of.path:
        checker.absence.of_method([on.of], name, None, line)
    choices = [Choice(each, ()) for each in methods if each.owner is methods[0].owner]
    if parameters is not None:
        is_unbound = owner.is_class and name != CONSTRUCTOR
        choice = choose([each for each in methods if not is_unbound or each.info.flags & Is.STATIC], parameters, {})
        if choice is None and is_unbound and parameters:
            # The first argument is the receiver, and may be of a subclass.
            on, parameters = checker.members.viewed_as(parameters[0], on.of) or on, parameters[1:]
            choice = choose([each for each in methods if not each.info.flags & Is.STATIC], parameters, {})
        choices = [choice] if choice else choices
    checker.observer.on_reference(node, [each.method for each in choices])
    for each in choices:
        _link(checker, on, name, each, "references", line, tree.Super() if name == CONSTRUCTOR else node.of)
    if name == CONSTRUCTOR:
        return on
    if not choices:
        return UNKNOWN if may_hold_ours(on) else OUTSIDE
    return _apply(checker, choices[0], checker.members.bindings(on), (), parameters or (), UNKNOWN)


def _is_deferred(node: Node) -> bool:
    """Whether an argument cannot be read until its parameter's type is known."""
    if type(node) is tree.Call:
        return _may_be_static(node) and any(map(_is_deferred, node.arguments))
    if type(node) is tree.Conditional:
        return _is_deferred(node.consequence) or _is_deferred(node.alternative)
    return type(node) is tree.Lambda or type(node) is tree.Reference


def _may_be_static(node: tree.Call) -> bool:
    before = tree.receiver(node)
    return not before or ((type(before) is tree.Name or type(before) is tree.Select) and before.name[:1].isupper())


def _is_open(node: Node, argument: Argument) -> bool:
    """Whether an argument, such as `identity()`, has type variables that only its parameter can bind."""
    is_bare = type(node) is tree.Call and not node.arguments and _may_be_static(node)
    return is_bare and isinstance(argument, Type) and UNKNOWN in argument.args


def _deferred(node: Node) -> Argument:
    """What is known of an argument before it is read."""
    if not isinstance(node, tree.Lambda):
        return Function() if isinstance(node, tree.Reference) else UNKNOWN
    match node.body:
        case tree.Block(steps, True):
            gives = next((type(it.values[0]) is not tree.Block for it in steps if type(it) is tree.Return), None)
        case tree.Operation([operator, *_]) | tree.Unary(operator):
            gives = operator in tree.COMPARISONS or None
        case body:  # one that could stand as a statement fits a function without a result too
            gives = None if isinstance(body, tree.Call | tree.New | tree.Assign) else True
    return Function(len(node.parameters), gives)


def _erasure(variable: Type) -> Type:
    """What a type variable that nothing binds stands for."""
    bound = bounds(variable)[0].of
    return Type(bound) if bound.path else UNKNOWN
