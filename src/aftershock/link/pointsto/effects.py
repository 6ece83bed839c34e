"""What outside functions and built-in collections do with the repository's values, by each language's table.

An outside function that is in no table may hand back what it was given, so its result is left open.
"""

from collections.abc import Sequence

from aftershock.languages.protocol import Effect
from aftershock.link.incremental import tasks
from aftershock.link.pointsto import access, calls
from aftershock.link.pointsto import values as v
from aftershock.link.pointsto.context import Context
from aftershock.link.pointsto.values import NO_VALUES, Values
from aftershock.link.resolve.members import NO_LOOKUP
from aftershock.model.facts import MODULE, Access, CallKind
from aftershock.model.graph import EVALUATES, LOADS, RUNS_UNSEEN


def outside_call(context: Context, dotted: str, site: "calls.Call") -> Values:
    arguments, semantics = site.arguments, context.unit.semantics
    effect = semantics.functions.get(dotted)
    result = NO_VALUES
    if arguments and dotted in semantics.protocol_functions:
        instances = context.instances[arguments[0]]
        for name in semantics.protocol_functions[dotted] if instances else ():
            # A test that asks for a `repr` is a test of it.
            how = (
                CallKind.SPREAD if context.unit.is_test and name in semantics.incidental_methods else CallKind.IMPLICIT
            )
            holders = instances | arguments[0] & v.ONLY_OPEN
            result |= calls.call_method(context, holders, name, calls.Call((), site.line, (), how))
    if effect is Effect.PLAIN:
        return v.ONLY_EXTERNAL
    if effect is not None:
        return result | _apply(context, effect, arguments[0] if arguments else NO_VALUES, arguments[1:], site)
    last = dotted.rpartition(".")[2]
    if site.how & CallKind.NEW or last[:1].isupper() or last in semantics.constructors:
        if not context.unit.is_test and not last.endswith(("Error", "Exception", "Warning")):
            for values in arguments:
                escape(context, values, site.line)
        return v.ONLY_EXTERNAL
    for values in () if context.unit.is_test else arguments:  # as a listener is, though most objects are just data
        escape(context, context.made[values] | context.classes[values], site.line, tasks.INCIDENTAL)
    if not dotted:
        return v.ONLY_EXTERNAL
    if not context.unit.is_test and context.task.block.owner != MODULE:
        _build_fields(context, v.union(context.classes[values] for values in arguments), site.line)
    for values in arguments:
        if not context.unnamed[values] <= v.ONLY_EXTERNAL:
            return v.FOREIGN
    return v.ONLY_EXTERNAL


def escape(context: Context, values: Values, line: int, reason: tasks.Reason = tasks.HOOK) -> None:
    """Outside code keeps these: it may make instances of the classes, and call any public method of the objects."""
    if v.UNKNOWN not in values and (methods := context.members.exposed(values)):  # else they are a utility's mixture
        # Of an instance that is known only by a base, the overrides run only if their own class is made.
        own = context.members.exposed(v.exactly(values)) if reason == tasks.HOOK else methods
        context.find(reason, own, line)
        context.find(tasks.MAY_CALL_OVERRIDE, methods - own, line)
    if reason == tasks.HOOK:
        _build_fields(context, context.classes[values], line)


def reflect(context: Context, values: Values, line: int) -> None:
    """Code that picks members by a computed name may run any, which is too little to count as a test of each."""
    escape(context, context.instances[values], line, tasks.REFLECTS)
    for module in v.only(v.MODULE, values):
        members = [context.names.exported(module[1:], name) for name in context.names.export_names(module[1:])]
        context.find(tasks.REFLECTS, [id for found in members for id in found.definitions], line)


def _build_fields(context: Context, classes: Values, line: int) -> None:
    """Outside code that is handed a class may make one, and first those that its fields are annotated with."""
    made = [value[1:] for value in classes]
    seen = set(made)
    for holder in made:  # grows as it goes
        nested = {each for types in context.members.field_classes(holder).values() for each in types} - seen
        seen |= nested
        made += nested
    if made:
        context.find(tasks.HOOK, context.members.constructors(frozenset(v.CLASS + each for each in made)), line)
        context.find(tasks.HOOK, seen - {value[1:] for value in classes}, line)


def hand_on(context: Context, sure: Values, line: int) -> None:
    """Classes that are passed or stored by name may be called by whoever gets them, even where the flow is lost.

    Top-level code is left out, since it would stand for every test that imports the file.
    """
    if (
        context.classes[sure]
        and context.task.block.owner != MODULE
        and (constructors := context.members.constructors(sure))
    ):
        context.find(tasks.HOOK, constructors, line)


def collection_call(context: Context, collections: Values, name: str, site: "calls.Call") -> Values:
    effect = context.unit.semantics.collection_methods.get(name)
    if effect is not None:
        return _apply(context, effect, collections, site.arguments, site, is_method=True)
    held = frozenset(collection[1:] for collection in collections if collection[0] == v.HOLDER_OF)
    for callback in site.arguments if held else ():
        calls.invoke(context, callback, (held,), site.line)
    return held | v.ONLY_EXTERNAL


def function_call(context: Context, functions: Values, sure: Values, way: str, site: "calls.Call") -> Values:
    """`f.bind(this, …)`, `f.call(this, …)` or `f.apply(this, list)`."""
    if way == "split":  # each part of a dotted path still leads to what the whole names
        return context.result_collection(functions | v.ONLY_EXTERNAL)
    passed = site.arguments[1:]
    if way == "bind":
        return _partial(context, functions, passed, site)
    inner = calls.Call(passed if way == "call" else (), site.line, (), CallKind.SPREAD)
    return calls.call(context, functions, sure, NO_LOOKUP, inner)[0]


def _apply(
    context: Context,
    effect: Effect,
    subject: Values,
    others: Sequence[Values],
    site: "calls.Call",
    *,
    is_method: bool = False,
) -> Values:
    line = site.line

    def items(*sources: Values) -> Values:
        return access.items(context, v.union(sources), Access.ITERATE, line)

    if effect is Effect.SAME:
        return subject
    if effect is Effect.PLAIN:
        return v.ONLY_EXTERNAL
    if effect is Effect.CALL_SECOND or effect is Effect.CALL_THIRD:
        if given := others[effect is Effect.CALL_THIRD : len(others) - len(site.keywords)]:
            calls.invoke(context, given[0], given[1:], line)
        return v.FOREIGN if context.classes[subject] else v.ONLY_EXTERNAL  # it holds the exception that was caught
    if effect is Effect.EVALUATE or effect is Effect.LOAD:
        context.find(tasks.GUESS, (LOADS if effect is Effect.LOAD else EVALUATES, False), line)
        if effect is Effect.EVALUATE:
            reflect(context, items(*others), line)  # the names that the code is given
        return context.callables[subject] | v.ONLY_OPEN
    if effect is Effect.REFLECT:
        own = frozenset({v.MODULE + context.unit.path})
        reflect(context, v.only(v.MODULE, subject) if site.arguments else own, line)
        return v.FOREIGN
    if effect is Effect.ANYTHING:
        return v.FOREIGN
    if effect is Effect.SPAWN:
        if context.unit.is_test:
            context.find(tasks.GUESS, (RUNS_UNSEEN, False), line)
        return v.ONLY_EXTERNAL
    if effect is Effect.ANY_ARGUMENT:
        return subject.union(*others)
    if effect is Effect.TAKE:
        return access.items(context, subject, Access.ADVANCE, line).union(*(others[1:] if is_method else others))
    if effect is Effect.PUT:
        access.store_item(context, subject, others[-1] if others else NO_VALUES, line)
        return items(subject).union(*others[-1:])
    if effect is Effect.PUT_ALL:
        count = len(others) - len(site.keywords)
        access.store_item(context, subject, items(*others[:count]).union(*others[count:]), line)
        return subject
    if effect is Effect.COLLECT:
        everything = [subject, *others]
        count = len(everything) - len(site.keywords)
        return context.result_collection(items(*everything[:count]).union(*everything[count:]))
    if effect in (Effect.VISIT, Effect.FIND, Effect.MAP):
        everything = [subject, *others]
        callbacks = v.union(context.callables[values] for values in everything)
        each = items(subject) if is_method else items(*(values - callbacks for values in everything))
        results = calls.invoke(context, callbacks, (each,), line)
        if effect is Effect.FIND:
            return each
        return context.result_collection((results or v.ONLY_OPEN) if effect is Effect.MAP else each)
    if effect is Effect.PARTIAL:
        return _partial(context, subject, others, site)
    if effect is Effect.CLASS_OF:
        return v.classes(subject) if not others else v.ONLY_OPEN
    made = calls.invoke(context, subject, (), line)
    if effect is Effect.FACTORY:
        return context.result_collection(
            made or context.collection(f"{context.task.block.owner}@@{context.step}", made)
        )
    if effect is Effect.PROXY and len(site.arguments) == 1:
        return made | items(frozenset(value for value in subject if value[0] not in v.CALLABLE)) | v.ONLY_OPEN
    return made | v.ONLY_OPEN


def _partial(context: Context, functions: Values, given: Sequence[Values], site: "calls.Call") -> Values:
    functions = frozenset(value.removeprefix(v.PARTIAL) for value in functions)
    if not given:
        return functions
    # The arguments flow now; the call is made by whoever holds the result.
    found = len(context.findings)
    calls.call(context, functions, NO_VALUES, NO_LOOKUP, calls.Call(given, site.line, site.keywords, CallKind.SPREAD))
    del context.findings[found:]
    if len(given) == len(site.keywords):
        return functions
    return frozenset(v.PARTIAL + value if value[0] in v.FUNCTION + v.BOUND + v.CLASS else value for value in functions)
