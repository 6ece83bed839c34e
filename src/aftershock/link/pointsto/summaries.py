"""Function summaries: what outside functions and built-in collections do with the repository's values.

Each language lists its own in `Semantics`. A function that is in no list may hand back what it was given, so its
result is left open.
"""

from collections.abc import Sequence

from aftershock.languages.protocol import Effect
from aftershock.link.pointsto import access, calls, findings
from aftershock.link.pointsto.context import CallSite, Context
from aftershock.link.pointsto.escapes import escape_to_factory, escape_to_outside, escape_to_reflection
from aftershock.link.resolve import values as v
from aftershock.link.resolve.members import NO_LOOKUP
from aftershock.link.resolve.values import NO_VALUES, Value, Values
from aftershock.model.facts import MODULE, WHOLE, Access, CallKind
from aftershock.model.graph import EVALUATES, LOADS, RUNS_UNSEEN


def call_unplanned(context: Context, callee: Value, is_sure: bool, site: CallSite) -> Values:
    """Call an outside function, or a module that may have put a function in its own place."""
    if v.kind(callee) == v.EXTERNAL:
        return _call_outside(context, v.subject(callee), site)
    whole = context.names.exported(v.subject(callee), WHOLE)
    context.find(findings.MISSING, whole.missing, site.line)
    values = access.name(context, whole, site.line)
    return calls.call(context, values, whole.values if is_sure else NO_VALUES, NO_LOOKUP, site)[0]


def _call_outside(context: Context, dotted: str, site: CallSite) -> Values:
    arguments, semantics, is_test = site.arguments, context.unit.semantics, context.unit.is_test
    subject = arguments[0] if arguments else NO_VALUES
    result = NO_VALUES
    if dotted in semantics.protocol_functions and (instances := context.instances[subject]):
        for name in semantics.protocol_functions[dotted]:
            # A test that asks for a `repr` is a test of it.
            flags = CallKind.SPREAD if is_test and name in semantics.incidental_methods else CallKind.IMPLICIT
            holders = instances | subject & v.ONLY_OPEN
            result |= calls.call_method(context, holders, name, CallSite((), site.line, (), flags))
    if effect := semantics.functions.get(dotted):
        is_plain = effect is Effect.PLAIN
        return v.ONLY_EXTERNAL if is_plain else result | _apply(context, effect, subject, arguments[1:], site)
    last = dotted.rpartition(".")[2]
    if site.flags & CallKind.NEW or last[:1].isupper() or last in semantics.constructors:
        for values in () if is_test or last.endswith(("Error", "Exception", "Warning")) else arguments:
            escape_to_outside(context, values, site.line)
        return v.ONLY_EXTERNAL
    for values in () if is_test else arguments:  # as a listener is, though most objects are just data
        if ours := context.made[values] | context.classes[values]:
            escape_to_outside(context, ours, site.line, findings.INCIDENTAL)
    if not dotted:
        return v.ONLY_EXTERNAL
    if not is_test and context.task.block.owner != MODULE:
        escape_to_factory(context, v.union(map(context.classes.__getitem__, arguments)), site.line)
    for values in arguments:
        if not context.unnamed[values] <= v.ONLY_EXTERNAL:
            return v.FOREIGN
    return v.ONLY_EXTERNAL


def call_collection_method(context: Context, collections: Values, name: str, site: CallSite) -> Values:
    if effect := context.unit.semantics.collection_methods.get(name):
        return _apply(context, effect, collections, site.arguments, site, is_method=True)
    held = frozenset(map(v.inner, v.only(v.HOLDER_OF, collections)))
    for callback in site.arguments if held else ():
        _invoke(context, callback, (held,), site.line)
    return held | v.ONLY_EXTERNAL


def call_function_method(context: Context, functions: Values, sure: Values, way: str, site: CallSite) -> Values:
    """`f.bind(this, …)`, `f.call(this, …)` or `f.apply(this, list)`."""
    if way == "split":  # each part of a dotted path still leads to what the whole names
        return context.result_collection(functions | v.ONLY_EXTERNAL)
    passed = site.arguments[1:]
    if way == "bind":
        return _partial(context, functions, passed, site)
    inner = CallSite(passed if way == "call" else (), site.line, (), CallKind.SPREAD)
    return calls.call(context, functions, sure, NO_LOOKUP, inner)[0]


def _apply(
    context: Context, effect: Effect, subject: Values, others: Sequence[Values], site: CallSite, is_method: bool = False
) -> Values:
    line, everything = site.line, [subject, *others]

    def items(*sources: Values) -> Values:
        return access.items(context, v.union(sources), Access.ITERATE, line)

    def contents(given: Sequence[Values]) -> Values:
        """The items of the arguments by position, and the keyword arguments themselves."""
        count = len(given) - len(site.keywords)
        return items(*given[:count]).union(*given[count:])

    match effect:
        case Effect.PUT:
            access.store_item(context, subject, others[-1] if others else NO_VALUES, line)
            return items(subject).union(*others[-1:])
        case Effect.COLLECT:
            return context.result_collection(contents(everything))
        case Effect.TAKE:
            return access.items(context, subject, Access.ADVANCE, line).union(*(others[1:] if is_method else others))
        case Effect.PUT_ALL:
            access.store_item(context, subject, contents(others), line)
            return subject
        case Effect.SAME:
            return subject
        case Effect.PLAIN:
            return v.ONLY_EXTERNAL
        case Effect.ANYTHING:
            return v.FOREIGN
        case Effect.ANY_ARGUMENT:
            return subject.union(*others)
        case Effect.CALL_SECOND | Effect.CALL_THIRD:
            if given := others[effect is Effect.CALL_THIRD : len(others) - len(site.keywords)]:
                _invoke(context, given[0], given[1:], line)
            return v.FOREIGN if context.classes[subject] else v.ONLY_EXTERNAL  # it holds the exception that was caught
        case Effect.VISIT | Effect.FIND | Effect.MAP:
            callbacks = v.union(context.callables[values] for values in everything)
            each = items(subject) if is_method else items(*(values - callbacks for values in everything))
            results = _invoke(context, callbacks, (each,), line)
            if effect is Effect.FIND:
                return each
            return context.result_collection((results or v.ONLY_OPEN) if effect is Effect.MAP else each)
        case Effect.EVALUATE | Effect.LOAD:
            context.find(findings.GUESS, (LOADS if effect is Effect.LOAD else EVALUATES, False), line)
            if effect is Effect.EVALUATE:
                escape_to_reflection(context, items(*others), line)  # the names that the code is given
            return context.callables[subject] | v.ONLY_OPEN
        case Effect.REFLECT:
            modules = v.only(v.MODULE, subject) if site.arguments else v.one(v.MODULE, context.unit.path)
            escape_to_reflection(context, modules, line)
            return v.FOREIGN
        case Effect.SPAWN:
            if context.unit.is_test:
                context.find(findings.GUESS, (RUNS_UNSEEN, False), line)
            return v.ONLY_EXTERNAL
        case Effect.PARTIAL:
            return _partial(context, subject, others, site)
        case Effect.CLASS_OF:
            return v.ONLY_OPEN if others else v.classes(subject)
        case Effect.FACTORY:
            made = _invoke(context, subject, (), line)
            site_of_items = f"{context.task.block.owner}@@{context.step}"
            return context.result_collection(made or context.collection(site_of_items, made))
        case Effect.PROXY if len(site.arguments) == 1:
            return _invoke(context, subject, (), line) | items(subject - context.callables[subject]) | v.ONLY_OPEN
        case Effect.PROXY | Effect.INVOKE:
            return _invoke(context, subject, (), line) | v.ONLY_OPEN


def _invoke(context: Context, callees: Values, arguments: Sequence[Values], line: int) -> Values:
    """Call the functions among some values, as outside code that was given them would."""
    return calls.call(context, context.callables[callees], NO_VALUES, NO_LOOKUP, CallSite(arguments, line))[0]


def _partial(context: Context, functions: Values, given: Sequence[Values], site: CallSite) -> Values:
    functions = v.unwrapped(v.PARTIAL, functions)
    if not given:
        return functions
    # The arguments flow now; the call is made by whoever holds the result.
    found = len(context.findings)
    calls.call(context, functions, NO_VALUES, NO_LOOKUP, CallSite(given, site.line, site.keywords, CallKind.SPREAD))
    del context.findings[found:]
    if len(given) == len(site.keywords):
        return functions
    return v.wrapped(v.PARTIAL, v.FUNCTION + v.BOUND + v.CLASS, functions)
