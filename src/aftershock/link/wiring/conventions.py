"""Links that frameworks make by name: a URL to its handler, a signal to its receivers, a dotted path to its target.

A front end publishes a handler under a topic and a pattern, perhaps on a router, and requests an address. A
pattern gains the prefixes under which its router is mounted, as far as those are known, and the most literal
match is taken to run. We err towards too many: any other route that fits may run in its place, and a test's request
that cannot be matched is a guess at every handler.
"""

from collections.abc import Sequence
from typing import Final

from aftershock.languages.common import contracts, topics
from aftershock.link.pointsto import calls, findings
from aftershock.link.pointsto.context import CallSite, Context
from aftershock.link.pointsto.escapes import escape_to_outside
from aftershock.link.resolve import values as v
from aftershock.link.resolve.values import Value, Values
from aftershock.link.wiring import clues, patterns, registrations, routes
from aftershock.link.wiring.patterns import Segments
from aftershock.link.wiring.routes import Match, Route
from aftershock.model.facts import ANY_REST, ANY_SEGMENT, MODULE, OWN_STEM, Ref, ops
from aftershock.model.graph import RUNS_UNSEEN, request_name
from aftershock.model.samples import Sample, is_sample

_FUNCTIONS: Final = v.FUNCTION + v.BOUND
_HANDLERS: Final = _FUNCTIONS + v.CLASS + v.SUBCLASS + v.INSTANCE

_ASKED_BY_TESTS: Final = frozenset({topics.URL, topics.URL_NAME, topics.COMMAND, topics.START_UP})
"""Elsewhere such a request only builds a link, or goes to another program, which `remote` follows."""
_GUESSED_AS: Final = {topics.URL_NAME: topics.URL} | {
    topic: topic for topic in (topics.URL, topics.COMMAND, topics.MANAGEMENT, topics.START_UP, topics.TEMPLATE)
}

# Keys of a topic's cells that no segment can be.
_AROUND: Final = "/around"
_AFTER: Final = "/after "
_MOUNTS: Final = "/mounts"
_ON: Final = "/on "
_OWN: Final = "/own "


def named(context: Context, ref: Ref, line: int) -> Values:
    """What a string such as `"shop.tax.rate"` names. One that names a member that we cannot see means its holder."""
    path = context.unit.path
    if ref[-1] == topics.WRAPPED:
        inner = (f"{definition}.<anonymous>#1" for definition in context.names.ref(path, ref[:-1]).definitions)
        return frozenset(v.make(v.FUNCTION, function) for function in inner if context.names.signature(function))
    if ref[-1] == topics.MADE:
        found = context.names.ref(path, ref[:-1])
        is_opaque = not v.only(_HANDLERS + v.OBJECT + v.MODULE, found.values)
        return frozenset(v.make(v.FUNCTION, variable) for variable in found.definitions if is_opaque)
    if not any(v.kind(value) == v.MODULE for value in context.names.name(path, ref[0]).values):
        return v.ONLY_EXTERNAL
    if ref[-1] == topics.SOURCE:
        if context.unit.is_test:
            context.find(findings.GUESS, (RUNS_UNSEEN, False), line)
        return v.ONLY_EXTERNAL
    if ref[-1] == topics.REPLACED:
        replaced = context.names.ref(path, ref[:-1]).definitions
        context.find(findings.INCIDENTAL, replaced, line)
        return v.ONLY_EXTERNAL
    for length in range(len(ref), 1, -1):
        found = context.names.ref(path, ref[:length])
        if found.definitions:
            context.find(findings.NAMES_BY_FLOW, found.definitions, line)
            values = found.values if length == len(ref) else v.NO_VALUES
            escape_to_outside(context, values, line)
            return values | v.ONLY_EXTERNAL
    return v.ONLY_EXTERNAL


# Publishing


def publish(context: Context, topic: str, pattern: str, values: Values) -> None:
    """`values` are the routers, and a collection of the handlers and further routers that go on them."""
    unit, block = context.unit, context.task.block
    pattern, _, text = pattern.partition(contracts.APART)
    if pattern == OWN_STEM:
        pattern = unit.path.rpartition("/")[2].partition(".")[0]
    verbs, segments = patterns.parse(pattern)
    is_around = verbs in ((topics.ALWAYS,), (topics.SOMETIMES,))
    is_mount = verbs == (topics.MOUNT,)
    if unit.is_test and not block.on_import:
        # A test that sets up its own handlers reaches them already. A decorator's block is the handler's own.
        owner = block.owner if block.function else block.owner.rpartition(".")[0]
        if not is_around and not is_mount and topic in _GUESSED_AS:
            _write(context, topic, f"{_OWN}{unit.path}::{owner}", pattern, [""], [""])
        return
    routers = [value for value in values if _is_router(value, topic)] or [v.make(v.MODULE, unit.path)]
    published = _contents(context, values)
    children = []
    if topic in (topics.URL, topics.COMMAND):
        children = [each for each in published if _is_router(each, topic) or (v.kind(each) == v.MODULE and is_mount)]
        _write(context, topic, _MOUNTS, pattern, routers, children)
    handlers = [value for value in published if v.kind(value) in _HANDLERS and not is_mount]
    if any(v.kind(value) == v.OBJECT and _is_router(value, topic) for value in published):
        # Where the framework's source is in the repository, a router is an instance too, and no handler.
        handlers = [value for value in handlers if v.kind(value) != v.INSTANCE]
    if topic == topics.COMMAND:
        for router in routers:
            _write(context, topic, _ON + router, pattern, [router], [*handlers, *children])
    literals = patterns.literals(segments)
    key = literals[-1] if literals else _AROUND if is_around else ""
    _write(context, topic, key, pattern, routers, handlers)
    if topic == topics.URL and literals and not is_around:
        _write(context, topic, _AFTER + ("", *literals)[-2], pattern, routers, handlers)
    if unit.is_test or _GUESSED_AS.get(topic) != topic:
        return
    if topic == topics.URL:
        served = {_definition(handler): v.kind(handler) not in _FUNCTIONS for handler in handlers}
        clues.note_routes(context, pattern, text, routers, children, served)
    if topic == topics.START_UP and (objects := v.instances(frozenset(handlers))):
        escape_to_outside(context, objects, _first_line(context))
        context.find(findings.HANDLER, (topic, f"{unit.path}::{block.owner}"), 0)
    for handler in handlers:
        definition = _definition(handler)
        context.find(findings.HANDLER, (_scoped(context, topic), definition), 0)
        if definition == f"{unit.path}::{block.owner}" and _is_member(context, definition):
            _make_receiver(context, definition.rpartition(".")[0])
        if topic in (topics.URL, topics.COMMAND) and (block.function or block.owner == MODULE):
            context.find(findings.REGISTERS, (topic, definition), 0)


def _make_receiver(context: Context, holder: str) -> None:
    """Whoever calls a handler that is a method makes an instance first."""
    constructors = context.members.constructors(v.one(v.CLASS, holder))
    # A class with an outside base stands for all its public methods, and a request is for just one.
    made = () if context.members.view(holder).opaque else (holder,)
    context.find(findings.HOOK, (*made, *constructors), _first_line(context))


def _first_line(context: Context) -> int:
    return min((op.line for op in context.task.block.ops if type(op) is ops.Name), default=1)


def _contents(context: Context, values: Values) -> set[Value]:
    """What is in the collections among some values, at any depth."""
    found: set[Value] = set()
    pending = [value for value in values if v.kind(value) == v.COLLECTION]
    for collection in pending:
        for value in context.read_items(v.ITEM_CELL + v.subject(collection)):
            if v.kind(value) != v.COLLECTION:
                found.add(v.inner(value) if v.kind(value) == v.PARTIAL else value)
            elif value not in pending:
                pending.append(value)
    return found


def _is_router(value: Value, topic: str) -> bool:
    if v.kind(value) == v.FUNCTION:
        return topic == topics.COMMAND  # a group is a decorated function
    return v.kind(value) == v.OBJECT and topics.ROUTER in value


def _is_member(context: Context, definition: str) -> bool:
    holder, dot, _ = context.world.split(definition)[1].rpartition(".")
    return bool(dot and context.names.member_names(f"{context.world.split(definition)[0]}::{holder}"))


# Requesting


def request(context: Context, topic: str, address: str, line: int) -> None:
    if topic == topics.DECLARES:
        _hand_over_members(context, line)
    elif topic in contracts.TOPICS:
        clues.note(context, topic, address, line)
    elif topic in (topics.TEMPLATE, topics.IMPORT):
        context.find(findings.GUESS, (request_name(topic), True), line)
    elif topic == topics.HOLDS_URL:
        owner = f"{context.unit.path}::{context.task.block.owner}"
        context.put(_cell(topic, owner), v.one(v.PUBLISHED, address))
    elif topic == topics.HELD_URL:
        for each in _held_addresses(context, address) if context.unit.is_test else ():
            _Request(context, topics.URL, each, line).send()
    elif topic == topics.REDIRECT:
        _Request(context, topics.URL, address, line).follow()
    elif context.unit.is_test or topic not in _ASKED_BY_TESTS:
        _Request(context, topic, address, line).send()


def _held_addresses(context: Context, request: str) -> list[str]:
    """What a name holds, each with the request's verb. If any of it is not known, the address may be any."""
    verbs, ref = patterns.parse(request)
    holders = context.names.ref(context.unit.path, ref).definitions
    held = [context.read(_cell(topics.HOLDS_URL, holder)) for holder in holders]
    addresses = [v.subject(value) for value in v.union(held)] if held and all(held) else [f"/{ANY_REST}"]
    return [" ".join((*verbs, address)) for address in addresses]


def open_groups(context: Context, values: Values, reason: findings.Reason, line: int) -> None:
    """A test that calls a group, or takes something out of it, may run any command below it."""
    groups = [value for value in values if _is_router(value, topics.COMMAND)]
    seen = set(groups)
    for group in groups:  # grows as it goes
        entries = context.read(_cell(_scoped(context, topics.COMMAND), _ON + group))
        members = {route.handler for route in routes.routes(entries, v.NO_VALUES)} - seen if entries else set()
        seen |= members
        groups += members
        if commands := [_definition(member) for member in members if v.kind(member) in _HANDLERS]:
            context.find(reason, commands, line)


class _Request:
    def __init__(self, context: Context, topic: str, address: str, line: int) -> None:
        self.context, self.topic, self.line = context, topic, line
        verbs, self.segments = patterns.parse(address)
        self.verb = verbs[0] if verbs else ""
        self.is_redirect = address == topics.REDIRECTED
        self.is_lost = False
        """Whether it may be for any handler at all."""

    def send(self) -> None:
        context, topic, segments = self.context, self.topic, self.segments
        guessed = _GUESSED_AS.get(topic, "") if context.unit.is_test else ""
        own = self._read(topic, f"{_OWN}{context.unit.path}::{context.task.block.owner}") if guessed else v.NO_VALUES
        is_known = False
        if topic == topics.COMMAND:
            is_known = bool(own) or self._run_commands()
        elif not self.is_redirect:
            self.is_lost = bool(segments) and not patterns.literals(segments) and not own
            is_own = own and routes.matches(own, v.NO_VALUES, self.verb, segments)
            is_known = not is_own and not self.is_lost and self._run_best()
            if guessed == topics.URL:
                self._run_around()
                self._run_filled()
                request(context, topics.TEMPLATE, "", self.line)
        if guessed:
            self._tell(registrations.ANY)
            if self.is_lost:
                self._tell(registrations.LOST)
            if self.is_lost or not (is_known or own):
                context.find(findings.GUESS, (request_name(_scoped(context, guessed)), self.is_lost), self.line)

    def follow(self) -> None:
        """A client may or may not go on to where a response points, so this shows no handler to be tested."""
        found = self._matches(self.segments) if self.segments != (ANY_REST,) else []
        for match in found:
            self._run(match.route, findings.INCIDENTAL)
        if not found:
            self.context.find(findings.GUESS, (request_name(_scoped(self.context, topics.URL)), False), self.line)

    def _run_best(self) -> bool:
        found, method = self._matches(self.segments), self.verb.lower()
        name = full_name = self.segments[-1] if self.segments else ""
        while not found and self.topic == topics.URL_NAME and "-" in name:  # a viewset's further routes
            name = name.rpartition("-")[0]
            found, method = self._matches((*self.segments[:-1], f"{name}-")), full_name[len(name) + 1 :]
        if self.topic in _ASKED_BY_TESTS:  # a test file that has an application of its own means that one
            here = f"{self.context.unit.path}::"
            found = [each for each in found if each.is_sure and each.route.handler.startswith(here, 1)] or found
        exact = [each.rank for each in found if self.topic == topics.URL and all(each.rank)]
        if exact:  # a route covers just this path, so those that merely end like it are not meant
            found = [each for each in found if each.may_be_whole]
        best = max((each.rank for each in found), default=None), max(exact, default=None)
        for rank, is_sure, route, _ in found:
            if rank in best:
                self._run(
                    route, findings.CALLS_BACK if is_sure and self.topic != topics.MODEL else findings.HOOK, method
                )
            elif self.topic == topics.URL or rank[:2] == (0, False):  # its order or its prefix may make it the best
                self._run(route, findings.INCIDENTAL)
        return bool(found)

    def _matches(self, address: Segments) -> list[Match]:
        topic, is_test = self.topic, self.context.unit.is_test
        keys = {"", *patterns.literals(address)} if topic == topics.URL else address[-1:]
        mounts = self._mounts(topic) if topic == topics.URL else v.NO_VALUES
        return [
            match
            for key in keys
            if (entries := self._read(topic, key))
            for match in routes.matches(entries, mounts, self.verb, address)
            if is_test or not match.route.in_tests
        ]

    def _run_filled(self) -> None:
        """A computed segment may have a route's fixed one as its value: `/users/{name}` may be `/users/me`."""
        if self.is_lost or ANY_SEGMENT not in self.segments:
            return
        mounts = self._mounts(topics.URL)
        for key in {"", *patterns.literals(self.segments)}:
            entries = self.context.read(_cell(_scoped(self.context, topics.URL), _AFTER + key))
            for route in routes.filled(entries, mounts, self.verb, self.segments):
                self._run(route, findings.INCIDENTAL)

    def _run_around(self) -> None:
        """Middleware and the like, which run beside the best route."""
        is_url, mounts = self.topic == topics.URL and not self.is_lost, self._mounts(topics.URL)
        for key in {_AROUND, *(patterns.literals(self.segments) if is_url else ())}:
            for route in routes.around(self._read(topics.URL, key), mounts):
                is_always = topics.ALWAYS in route.verbs
                for whole in route.wholes:
                    if not patterns.literals(whole):
                        self._run(route, findings.CALLS_BACK if is_always and ANY_REST not in whole else findings.HOOK)
                    elif not is_url:
                        self._run(route, findings.HOOK)
                    elif patterns.fit((*whole, ANY_REST), self.segments):
                        action = self.segments[-1] if route.segments else ""  # of a viewset
                        self._run(route, findings.CALLS_BACK if is_always else findings.HOOK, action)

    def _run_commands(self) -> bool:
        """Each word runs the command of that name, and of several, the one with most of its groups named too."""
        words, mounts = patterns.literals(self.segments), self._mounts(self.topic)
        is_complete = False
        for word in words:
            named = routes.routes(self._read(self.topic, word), mounts)
            scored = [(len({*whole}.intersection(words)), route) for route in named for whole in route.wholes]
            best = max((score for score, _ in scored), default=0)
            for score, route in scored:
                if score == best:
                    self._run(route, findings.CALLS_BACK)
            # A command that is an object, and no function, may be a group too.
            is_complete |= bool(named) and all(
                topics.GROUP not in it.verbs and v.kind(it.handler) in _FUNCTIONS for it in named
            )
        for route in routes.around(self._read(self.topic, _AROUND), mounts):
            if any({*patterns.literals(whole)} <= {*words} for whole in route.wholes):
                self._run(route, findings.CALLS_BACK)
        self.is_lost |= not is_complete and len(words) < len(self.segments)
        return is_complete

    def _read(self, topic: str, key: str) -> Values:
        entries = self.context.read(_cell(_scoped(self.context, topic), key))
        self.is_lost |= v.UNKNOWN in entries  # the cell is full
        return entries

    def _mounts(self, topic: str) -> Values:
        return self.context.read(_cell(_scoped(self.context, topic), _MOUNTS))

    def _run(self, route: Route, reason: findings.Reason, method: str = "") -> None:
        """Of a handler that is a class, `method` is the one that certainly runs."""
        context, handler = self.context, route.handler
        definition = _definition(handler)
        context.find(reason, (definition,), self.line)
        if reason == findings.INCIDENTAL:
            return
        if self.topic in _ASKED_BY_TESTS and not route.in_tests:
            self._tell(definition)
        if v.kind(handler) in _FUNCTIONS:
            return
        made = v.instances(frozenset({handler}))
        # Middleware needs no base class, so nothing else says that its methods are called.
        is_plain = route.is_around and not context.members.view(definition).opaque
        escape_to_outside(context, made | {handler} if is_plain else frozenset({handler}), self.line)
        if method and reason == findings.CALLS_BACK:
            calls.call_method(context, made, method.replace("-", "_"), CallSite((), self.line))

    def _tell(self, key: str) -> None:
        self.context.find(findings.REQUESTS, (_GUESSED_AS[self.topic], key), self.line)


def _hand_over_members(context: Context, line: int) -> None:
    """An outside base reads what a class declares, such as `form_class` or `Meta`, and calls its mixins' methods."""
    holder = f"{context.unit.path}::{context.task.block.owner}"
    if not context.members.view(holder).opaque:
        return
    owners = list(context.members.lineage(holder))
    for owner in owners:
        if owner != holder and context.members.view(owner).opaque and not owner.startswith(f"{holder}."):
            continue  # it hands over its own
        for name in context.names.member_names(owner):
            found = context.names.own_member(owner, name) if not name.startswith("_") else None
            for member in found.definitions if found else ():
                context.find(findings.HOOK, (member,), line)
                if member == f"{owner}.{name}" and name == context.unit.semantics.options_class:
                    owners.append(member)


def _definition(handler: Value) -> str:
    """An anonymous function is part of the definition around it."""
    return v.subject(handler).partition(".<anonymous>")[0]


def _write(
    context: Context, topic: str, key: str, pattern: str, routers: Sequence[str], handlers: Sequence[str]
) -> None:
    in_tests = context.unit.is_test
    entries = frozenset(routes.entry(pattern, on, each, in_tests=in_tests) for on in routers for each in handlers)
    if entries:
        context.put(_cell(_scoped(context, topic), key), entries)


def _scoped(context: Context, topic: str) -> str:
    """Sample applications have URLs and commands of their own, which a library's tests do not mean."""
    is_own = topic in (topics.URL, topics.URL_NAME, topics.COMMAND)
    return (
        f"{topic} of examples" if is_own and is_sample(context.unit.path, Sample.EXAMPLES, Sample.BENCHMARKS) else topic
    )


def _cell(topic: str, key: str) -> str:
    return f"{v.CHANNEL_CELL}{topic}\0{key}"
