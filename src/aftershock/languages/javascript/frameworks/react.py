"""React's hooks that keep a value and hand it back. Those that only call or return an argument are in `library`.

Each result is left open, since a setter or a provider may be handed to code that we cannot see.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.javascript.frameworks.sites import Rule, Site
from aftershock.languages.javascript.lower.annotations import read_type
from aftershock.languages.javascript.syntax.parser import FUNCTIONS
from aftershock.model.facts import NOTHING, OPEN, Access, CallKind, Parameter, Passing

_PACKAGES = frozenset({"react", "preact", "preact/hooks", "preact/compat"})
_KEPT = "<kept>"
_GIVEN = Parameter("<given>", Passing.POSITION, optional=True)


def _state(site: Site) -> int:
    """The state and its setter come as one collection, since a pattern's parts are not told apart."""
    build, line = site.code.build, site.line
    state = build.collection([_first_state(site), _declared(site)])
    with _keeping(site, state), build.function(None, [_GIVEN]) as setter:
        kept, given = build.name(_KEPT, line), build.name(_GIVEN.name, line)
        build.store_item(kept, given, line)
    return build.union((state, build.collection([build.closure(setter)])))


def _reducer(site: Site) -> int:
    build, line = site.code.build, site.line
    first = _call(site, site.value(2), site.value(1)) if len(site.values) > 2 else site.value(1)
    with _keeping(site, site.value(0)), build.function(None, [_GIVEN]) as dispatch:
        _call(site, build.name(_KEPT, line), NOTHING, build.name(_GIVEN.name, line))
    later = _call(site, _indirect(site, site.value(0)), first)
    return build.collection([first, later, build.typed(OPEN, NOTHING), build.closure(dispatch)])


def _ref(site: Site) -> int:
    build = site.code.build
    ref = build.object()
    build.store_member(ref, "current", build.union((site.value(0), _declared(site))), site.line)
    return ref


def _create_context(site: Site) -> int:
    build, line = site.code.build, site.line
    context = build.object()
    build.store_member(context, _KEPT, build.union((site.value(0), _declared(site))), line)
    with _keeping(site, context), build.function(None, [_GIVEN]) as key:
        value = build.member(build.name(_GIVEN.name, line), "value", line, CallKind.GUARDED | CallKind.IMPLICIT)
        build.store_member(build.name(_KEPT, line), _KEPT, value, line)
    provider = build.closure(key)
    build.store_member(context, "Provider", provider, line)
    return build.union((context, provider))  # since React 19 a context is its own provider


def _use_context(site: Site) -> int:
    return site.code.build.member(site.value(0), _KEPT, site.line, CallKind.GUARDED | CallKind.IMPLICIT)


def _lazy(site: Site) -> int:
    return site.code.build.member(_call(site, site.value(0)), "default", site.line, CallKind.GUARDED)


def _first_state(site: Site) -> int:
    """It may be given as a function that makes it."""
    value = site.value(0)
    if value != NOTHING and site.arguments[0].type in FUNCTIONS:
        return _call(site, value)
    is_name = value != NOTHING and site.arguments[0].type == "identifier"
    return site.code.build.union((value, _call(site, _indirect(site, value)) if is_name else NOTHING))


def _declared(site: Site) -> int:
    """The values that the type argument describes."""
    written = site.node.child_by_field_name("type_arguments")
    types = operands(written) if written else []
    return site.code.build.typed(read_type(site.code, types[0]) if types else OPEN, NOTHING)


def _indirect(site: Site, value: int) -> int:
    """The same value, no longer certain, so that a call of it is `inferred`."""
    return site.code.build.item(site.code.build.collection([value]), Access.ITERATE, site.line)


def _call(site: Site, function: int, *arguments: int) -> int:
    return site.code.build.call(function, arguments, site.line, (), CallKind.SPREAD | CallKind.IMPLICIT)


@contextmanager
def _keeping(site: Site, value: int) -> Iterator[None]:
    """A function made inside can read the value as `_KEPT`."""
    build = site.code.build
    with build.block():
        build.declare(_KEPT)
        build.assign(_KEPT, value)
        yield


def _from_react(rule: Callable[[Site], int]) -> Rule:
    def checked(site: Site) -> int | None:
        names = site.code.source.dotted(site.callee)
        is_react = names[:1] == ["React"] or (names and site.code.imported.get(names[0], ("", ""))[0] in _PACKAGES)
        return rule(site) if is_react else None

    return checked


RULES: dict[str, Rule] = {
    name: _from_react(rule)
    for name, rule in {
        "useState": _state,
        "useReducer": _reducer,
        "useRef": _ref,
        "createRef": _ref,
        "createContext": _create_context,
        "useContext": _use_context,
        "lazy": _lazy,
    }.items()
}
