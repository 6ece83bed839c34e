"""Presents Go's calls to the rules of frameworks, and follows the routers and the requests that those find.

A router is followed through locals, parameters and results, and the linker puts the prefixes together. A group that
comes from anywhere else, such as a field, may be mounted anywhere, so its routes have an unknown start.
"""

import re
from collections.abc import Sequence
from typing import Final, NamedTuple

from msgspec.structs import replace

from aftershock.languages.common.lower import tree
from aftershock.languages.common.resolve.uses import Uses
from aftershock.languages.common.sites import Mark, Matcher, SiteKind
from aftershock.languages.common.sites.bound import BoundSites
from aftershock.languages.common.sites.expressions import Expression, Given, Strings, Syntax, lazy
from aftershock.languages.go.resolve import types as t
from aftershock.languages.go.resolve.typer import Typer
from aftershock.model.wiring import EndpointFact, Mount, RemoteCall, Router, Served
from aftershock.model.wiring.routes import VERBS, Route
from aftershock.model.wiring.text import EMPTY, HOLE, Text

REST: Final = "/**"
"""Ends a path that takes all below it."""

_UNPLACED: Final = "<unplaced>"
"""Starts the id of a router that may be anywhere, unless it is seen to be mounted."""
_IS_MADE: Final = re.compile(r"[^()]*\.(New\w*|Default)\(")
_LAST_WILDCARD: Final = re.compile(r"/(\*\*|\*\w*|\{\w+(\.\.\.|:\.[*+])\})\Z")
_STARTS_WITH_WORD: Final = re.compile(rf"(\w+://[^/]*|{HOLE}*)/+[^/{HOLE}]+(/|\?|\Z)")
_VERBS: Final = frozenset(map(str.upper, VERBS))
_VERB_CONSTANT: Final = "net/http.Method"


class Value(NamedTuple):
    """What the rules see of a type. `router`, `prefix` and `verbs` are those of an `Outside`."""

    outside: str = ""
    text: str = HOLE
    functions: Sequence[str] = ()
    """The ids of the functions that the expression names; for a closure, of the definition around it."""
    router: str = ""
    prefix: str = ""
    verbs: tuple[str, ...] = ()

    @staticmethod
    def of(held: t.Type, functions: Sequence[str] = ()) -> "Value":
        if type(held) is t.Outside:
            return Value(held.name, HOLE, functions, held.router, held.prefix, held.verbs)
        return Value("", t.text_of(held), functions)

    def as_type(self) -> t.Outside:
        return t.Outside(self.outside, False, self.router, self.prefix, self.verbs)


class CallSite:
    """A call, or the literal of an outside type."""

    def __init__(self, typer: Typer, node: tree.Call | tree.Composite, callee: t.Type) -> None:
        self.node, self.line, self.callee, self._typer = node, node.line, Value.of(callee), typer
        self.name = self.callee.outside.rpartition(".")[2]
        self.arguments: list[Value] = []
        self.types: list[t.Type] = []
        self.targets: Sequence[str] = ()
        """The ids of the repository's functions that it names as its callee."""

    def add(self, argument: t.Type, functions: Sequence[str]) -> None:
        self.types.append(argument)
        self.arguments.append(Value.of(argument, functions))

    def text(self, node: tree.Node) -> str:
        silent = Typer(self._typer.members, self._typer.place)
        silent.slots = self._typer.slots
        return t.text_of(t.pointee(silent.value(node)))

    def methods(self, place: int, name: str) -> Sequence[str]:
        """The ids of an argument's methods of that name."""
        members, value = self._typer.members, self.types[place]
        found = () if type(members.underlying(value)) is t.Func else members.table(value).named.get(name, ())
        return [each.id for each in found if each.id]


class GoSites(BoundSites):
    """A rule's `Expression`s are the arguments of the call at hand, and its receiver is the router that is meant."""

    def __init__(self, uses: Uses, matcher: Matcher) -> None:
        super().__init__(uses, matcher)
        self.registered: list[tuple[str, str]] = []
        self.requests: set[bool] = set()
        self.sends = False
        """Whether the body hands a request to a client or a router."""
        self.serves = False
        """Whether the body starts a server or calls one."""
        self._call: CallSite
        self._result: Value | None = None
        self._last_served = slice(0)
        """Where the routes that were last registered are among the facts."""
        self._made = 0
        self._unsent: list[EndpointFact] = []
        self._addresses: list[bool] = []
        """For each request that the body makes, whether its path is known."""

    # What the binder shows

    def on_call(self, site: CallSite) -> Value | None:
        """Gives the router that the call returns, if any."""
        if not site.callee.outside:
            self._call = site
            self._follow_own_call(site)
            return None
        return self._present(SiteKind.CALL if type(site.node) is tree.Call else SiteKind.NEW, site)

    def closure_parameters(self, site: CallSite) -> Sequence[t.Type]:
        """What a call passes to the closure that follows the arguments which it has so far."""
        return [group.as_type()] if (group := self._present(SiteKind.CALLBACK, site)) else ()

    def on_parameter(self, place: int, held: t.Outside) -> t.Outside:
        is_group = self._is_router(value := Value.of(held)) and not self._is_root(value)
        return replace(held, router=_parameter(self.uses.source, place)) if is_group else held

    def on_return(self, value: t.Outside) -> None:
        if value.router and not value.prefix and not value.router.startswith(_UNPLACED):
            self.endpoint_facts.append(EndpointFact(Mount(_router(value.router), _router(_result(self.uses.source)))))

    def on_body_end(self) -> None:
        """A test often hands its request straight to a handler, and then its path does not matter."""
        self.endpoint_facts += self._unsent if self.sends or not self.is_in_test else ()
        if self.is_in_test and (self.sends or self.serves):
            self.requests.update(self._addresses or [False])
        self._unsent, self._addresses, self.sends, self.serves = [], [], False, False

    def _present(self, kind: SiteKind, site: CallSite) -> Value | None:
        self._call, self._result, name = site, None, site.name.removesuffix("()")
        if name in self.matcher.names(kind):
            self.present(kind, name, _Call(site), site.line)
        return self._result

    def _follow_own_call(self, site: CallSite) -> None:
        """It may be handed a router, or be a test's way to send a request."""
        is_helper = self.is_in_test and all("_test.go::" in each for each in site.targets)
        for place, value in enumerate(site.arguments):
            following = "".join(map(_text, site.arguments[place + 1 : place + 2]))
            if self._is_router(value):
                for target in site.targets:
                    self._mount(value, "", _parameter(target, place))
            elif is_helper and "NewRequest" in value.outside:
                self.sends = True
            elif is_helper and site.targets and _text(value) in _VERBS and following.startswith("/"):
                self.request(_text(value), following)
                self.sends |= any(map(self._is_router, site.arguments))
        self.sends |= any(each.endswith(".ServeHTTP") for each in site.targets)

    # What a rule can say

    def make_router(self) -> None:
        self._made += 1
        self._result = Value(f"{self._call.callee.outside}()", router=f"{self.uses.source}#{self._made}")

    def make_group(self, prefix: str = "", verbs: tuple[str, ...] | None = None, *, is_closed: bool = False) -> None:
        """The call gives a router whose routes go on its receiver. One that `is_closed` drops a last `REST`."""
        parent = self._call.callee
        whole = f"{parent.prefix.removesuffix(REST) if is_closed else parent.prefix}/{prefix}".rstrip("/")
        outside = f"{parent.outside.partition('()')[0]}()"
        self._result = Value(
            outside, router=self._id(parent), prefix=whole, verbs=parent.verbs if verbs is None else verbs
        )

    def pass_group(self, function: Expression) -> None:
        """The group that was just made is handed to a function that is named."""
        for target in _value(function).functions[-1:]:
            if self._result and target not in self.uses.sources:
                self._mount(self._result, "", _parameter(target, 0))

    def strip_prefix(self, prefix: str, handler: Expression) -> None:
        self._result = Value(f"{self._call.callee.outside}()", router=_child(_value(handler)), prefix=prefix)

    def mount(self, prefix: str, child: Expression) -> None:
        self._mount(self._call.callee, prefix, _child(_value(child)))

    def serve(self, path: str, verbs: tuple[str, ...] | None, handler: Expression) -> None:
        """With no `verbs` the route has those of its router."""
        router, served, start = self._call.callee, _value(handler), len(self.endpoint_facts)
        self._result, self._last_served = router._replace(outside=f"{router.outside}()"), slice(0)
        if served.router:  # it sees the whole path, unless that is stripped
            self._mount(router, served.prefix, served.router)
            return
        whole, is_open = _LAST_WILDCARD.subn("", f"{router.prefix}/{path}")
        route = Route.parse(whole, router.verbs if verbs is None else verbs)
        route = replace(route, is_open=route.is_open or bool(is_open))
        # In `logged(s.list)` both serve, and in `s.list()` the one that makes the handler stands for it.
        named = [*served.functions[:1], *served.functions[1:][-1:]]
        for target in self._call.methods(handler.register, "ServeHTTP") or named:
            self.endpoint_facts.append(EndpointFact(Served(route, _router(self._id(router))), target))
            if not self.is_in_test and _STARTS_WITH_WORD.match(whole + REST * is_open):
                self.registered += [(source, target) for source in self.uses.sources]
        self._last_served = slice(start, len(self.endpoint_facts))

    def restrict_last(self, verbs: tuple[str, ...]) -> None:
        """Give the routes that were last registered other verbs."""
        self.endpoint_facts[self._last_served] = [
            replace(fact, what=Served(replace(fact.what.route, verbs=verbs), fact.what.router))
            for fact in self.endpoint_facts[self._last_served]
            if isinstance(fact.what, Served)
        ]

    def request(self, verb: str, url: str, *, is_sent: bool = False) -> None:
        self._addresses.append(bool(_STARTS_WITH_WORD.match(url)))
        call = RemoteCall(verb if verb in _VERBS else "", EMPTY, Text.of(url))
        facts = self.endpoint_facts if is_sent else self._unsent
        facts += [EndpointFact(call, source, self._call.line) for source in self.uses.sources if url.strip(HOLE)]
        self.serves |= is_sent

    def _mount(self, parent: Value, prefix: str, child: str) -> None:
        route = Route.parse(f"{parent.prefix.removesuffix(REST)}/{prefix}")
        if child:
            self.endpoint_facts.append(EndpointFact(Mount(_router(child), _router(self._id(parent)), route)))

    def _is_router(self, value: Value) -> bool:
        return bool(value.outside) and self.matcher.has(value.outside, Mark.ROUTER)

    def _is_root(self, router: Value) -> bool:
        return bool(_IS_MADE.match(router.outside)) or self.matcher.has(router.outside, Mark.ROOT_ROUTER)

    def _id(self, router: Value) -> str:
        return router.router or ("" if self._is_root(router) else _UNPLACED)


def _router(id: str) -> Router:
    return Router(id, is_root=not id.startswith(_UNPLACED))


def _parameter(function: str, place: int) -> str:
    return f"{_UNPLACED}{function}#({place})"


def _result(function: str) -> str:
    return f"{function}#()"


def _child(value: Value) -> str:
    """The router that a value is, or that the function which it names returns."""
    return value.router or "".join(map(_result, value.functions[:1]))


def _text(value: Value) -> str:
    return (
        value.outside.removeprefix(_VERB_CONSTANT).upper() if value.outside.startswith(_VERB_CONSTANT) else value.text
    )


def _value(argument: Expression) -> Value:
    return argument.shown if isinstance(argument, _Argument) else Value()


class _Call(Expression):
    syntax = Syntax.CALL

    def __init__(self, site: CallSite) -> None:
        self.callee = Given()
        self.callee.qualified, self.name, self._site = site.callee.outside, site.name, site

    @lazy
    def arguments(self) -> Sequence[Expression]:
        """A literal of a struct is its own one argument."""
        site = self._site
        if type(site.node) is not tree.Call:
            return [_Argument(site, site.node)]
        return [
            _Argument(site, *each, place)
            for place, each in enumerate(zip(site.node.arguments, site.arguments, strict=False))
        ]


class _Argument(Expression):
    def __init__(
        self, site: CallSite, node: tree.Node, shown: Value | None = None, place: int = 0, keyword: str = ""
    ) -> None:
        self._site, self._node, self.shown, self.register, self.keyword = site, node, shown or Value(), place, keyword
        self.qualified, self.syntax = self.shown.outside, Syntax.OTHER
        if type(node) is tree.Composite:
            self.parts = self.entries = [_Argument(site, each.value, keyword=each.word) for each in node.elements]
            self.syntax = Syntax.MAP if any(each.keyword for each in self.entries) else Syntax.LIST

    @lazy
    def _string(self) -> str:
        known = _text(self.shown)
        return known if known != HOLE else self._site.text(self._node)

    @lazy
    def literal(self) -> str | None:
        return None if HOLE in self._string else self._string

    def spell(self, strings: Strings) -> list[Text]:
        return [Text.of(self._string)]
