"""React's hooks, as what they do with values.

The result of one that keeps a value is left open, since its setter or provider may go to code that we cannot see.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from aftershock.frameworks.rules import Models, call
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import Syntax
from aftershock.languages.protocol import Effect
from aftershock.model.facts import NOTHING, OPEN, Access, CallKind, Parameter, Passing

_KEPT = "<kept>"
_GIVEN = Parameter("<given>", Passing.POSITION, optional=True)
_IF_THERE = CallKind.GUARDED | CallKind.IMPLICIT


def _state(site: Site) -> int:
    """The state and its setter come as one collection, since a pattern's parts are not told apart."""
    build, line = site.build, site.line
    state = build.collection([_first_state(site), _declared(site)])
    with _keeping(site, state), build.function(None, [_GIVEN]) as setter:
        build.store_item(build.name(_KEPT, line), build.name(_GIVEN.name, line), line)
    return build.union((state, build.collection([build.closure(setter)])))


def _reducer(site: Site) -> int:
    build, line = site.build, site.line
    reducer, initial, make = (site.argument(position).register for position in range(3))
    first = _call(site, make, initial) if site.argument(2) else initial
    with _keeping(site, reducer), build.function(None, [_GIVEN]) as dispatch:
        _call(site, build.name(_KEPT, line), NOTHING, build.name(_GIVEN.name, line))
    later = _call(site, _indirect(site, reducer), first)
    return build.collection([first, later, build.typed(OPEN, NOTHING), build.closure(dispatch)])


def _holding(site: Site, member: str) -> int:
    """An object with one member, which starts as the first argument."""
    made = site.build.object()
    site.build.store_member(made, member, site.build.union((site.argument(0).register, _declared(site))), site.line)
    return made


def _create_context(site: Site) -> int:
    build, line, context = site.build, site.line, _holding(site, _KEPT)
    with _keeping(site, context), build.function(None, [_GIVEN]) as key:
        value = build.member(build.name(_GIVEN.name, line), "value", line, _IF_THERE)
        build.store_member(build.name(_KEPT, line), _KEPT, value, line)
    provider = build.closure(key)
    build.store_member(context, "Provider", provider, line)
    return build.union((context, provider))  # since React 19 a context is its own provider


def _use_context(site: Site) -> int:
    return site.build.member(site.argument(0).register, _KEPT, site.line, _IF_THERE)


def _lazy(site: Site) -> int:
    return site.build.member(_call(site, site.argument(0).register), "default", site.line, CallKind.GUARDED)


def _first_state(site: Site) -> int:
    """It may be given as a function that makes it."""
    given = site.argument(0)
    if given.syntax is Syntax.FUNCTION:
        return _call(site, given.register)
    may_be_function = given.register != NOTHING and len(given.names) == 1
    return site.build.union(
        (given.register, _call(site, _indirect(site, given.register)) if may_be_function else NOTHING)
    )


def _declared(site: Site) -> int:
    """The values that the type argument describes."""
    return site.build.typed(next(iter(site.expression.type_arguments), OPEN), NOTHING)


def _indirect(site: Site, value: int) -> int:
    """The same value, no longer certain, so that a call of it is `inferred`."""
    return site.build.item(site.build.collection([value]), Access.ITERATE, site.line)


def _call(site: Site, function: int, *arguments: int) -> int:
    return site.build.call(function, arguments, site.line, (), CallKind.SPREAD | CallKind.IMPLICIT)


@contextmanager
def _keeping(site: Site, value: int) -> Iterator[None]:
    """A function made inside can read the value as `_KEPT`."""
    with site.build.block():
        site.build.declare(_KEPT)
        site.build.assign(_KEPT, value)
        yield


_hook = partial(call, package=("React.", "react.", "preact.", "preact/hooks.", "preact/compat."))

RULES = (
    _hook("useState", _state),
    _hook("useReducer", _reducer),
    _hook("useRef createRef", partial(_holding, member="current")),
    _hook("createContext", _create_context),
    _hook("useContext", _use_context),
    _hook("lazy", _lazy),
    Models("react.memo react.forwardRef react.useCallback react.useDeferredValue react.useEffectEvent", Effect.SAME),
    Models("react.useMemo react.useEffect react.useLayoutEffect react.useInsertionEffect", Effect.INVOKE),
    Models("react.startTransition", Effect.INVOKE),
)
