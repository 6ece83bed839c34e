"""Makes the edges from a use of a name to the handlers that are declared for it.

The most literal match is taken to run. We err towards too many edges: any other route that fits may run in its place,
and a test's request that cannot be matched is a guess at every handler.
"""

from msgspec.structs import replace

from aftershock.link.pointsto import calls, findings
from aftershock.link.pointsto.context import CallSite, Context
from aftershock.link.pointsto.escapes import escape_to_outside
from aftershock.link.resolve import values as v
from aftershock.link.resolve.values import NO_VALUES, Value, Values
from aftershock.link.wiring import channels, registrations
from aftershock.link.wiring.channels import FUNCTIONS, HANDLERS, Channel, Entry, Match, definition_of
from aftershock.link.wiring.declarations import is_router
from aftershock.model.graph import request_name
from aftershock.model.graph.traversal import breadth_first
from aftershock.model.wiring import COMMAND, TEMPLATE, URL, Lookup, Reach, Role, Use
from aftershock.model.wiring.routes import ANY_SEGMENT, ANYWHERE, Route, lenient_fit


def follow(context: Context, use: Use, line: int) -> None:
    if use.address is None:
        context.find(findings.GUESS, (request_name(use.namespace.name), True), line)
    elif use.reach is Reach.REDIRECT:
        _Request(context, use, use.address, line).redirect()
    elif context.unit.is_test or not use.namespace.is_for_tests:
        for address in _held_addresses(context, use) if use.holder else [use.address]:
            _Request(context, use, replace(address, verbs=use.address.verbs), line).send()


def _held_addresses(context: Context, use: Use) -> list[Route]:
    """If any of what a name holds is not known, the address may be any."""
    holders = context.names.ref(context.unit.path, use.holder).definitions
    held = [Channel(context, channels.HELD).read(holder) for holder in holders]
    is_known = held and all(held) and v.UNKNOWN not in v.union(held)
    return [entry.route for entry in channels.entries_in(v.union(held))] if is_known else [ANYWHERE]


def open_groups(context: Context, values: Values, reason: findings.Reason, line: int) -> None:
    """A test that calls a group, or takes something out of it, may run any command below it."""

    def members(group: Value) -> list[Value]:
        declared = Channel(context, COMMAND).read(channels.ON + group)
        return [each.entry.handler for each in channels.placed(declared, NO_VALUES)] if declared else []

    if groups := [value for value in values if is_router(value, COMMAND)]:
        below = breadth_first(groups, members).keys() - groups
        if commands := [definition_of(member) for member in below if v.kind(member) in HANDLERS]:
            context.find(reason, commands, line)


class _Request:
    def __init__(self, context: Context, use: Use, address: Route, line: int) -> None:
        self._context, self._use, self._address, self._line = context, use, address, line
        self._namespace, self._channel = use.namespace, Channel(context, use.namespace)
        self._is_path = use.namespace.lookup is Lookup.PATH
        self._is_lost = False
        """Whether it may be for any handler at all."""

    def send(self) -> None:
        context, address, unit = self._context, self._address, self._context.unit
        guessed = self._namespace.guessed_as if unit.is_test else ""
        own = self._read(f"{channels.OWN}{unit.path}::{context.task.block.owner}") if guessed else NO_VALUES
        is_known = bool(own)
        if self._namespace.lookup is Lookup.WORDS:
            is_known = is_known or self._run_commands()
        elif self._use.reach is not Reach.UNSEEN:
            self._is_lost = bool(address.segments or address.is_floating) and not address.literals and not own
            if not self._is_lost and not (own and channels.matches(own, NO_VALUES, address)):
                is_known |= self._run_best()
            if guessed == URL.name:
                self._run_around()
                self._run_filled()
                follow(context, Use(TEMPLATE), self._line)
        if guessed and self._use.reach is not Reach.BROWSER:
            self._note_requested(registrations.ANY)
            if self._is_lost:
                self._note_requested(registrations.LOST)
            if self._is_lost or not is_known:
                self._guess(is_called=self._is_lost)

    def redirect(self) -> None:
        """A client may or may not go on to where a response points, so this shows no handler to be tested."""
        found = self._matches(self._address) if self._address != ANYWHERE else []
        for match in found:
            self._run(match.entry, findings.INCIDENTAL)
        if not found:
            self._guess(is_called=False)

    def _run_best(self) -> bool:
        found, method = self._matches(self._address), self._use.method or "".join(self._address.verbs).lower()
        for fallback in self._use.fallbacks:
            if not found and fallback.address:
                found, method = self._matches(fallback.address), fallback.method
        if self._namespace.is_for_tests:  # a test file that has an application of its own means that one
            here = f"{self._context.unit.path}::"
            found = [it for it in found if it.is_sure and v.subject(it.entry.handler).startswith(here)] or found
        exact = [it.fit for it in found if self._is_path and it.fit.agreed and it.fit.is_whole and it.fit.is_closed]
        if exact:  # a route covers just this path, so those that merely end like it are not meant
            found = [match for match in found if match.may_be_whole]
        best = max((match.fit for match in found), default=None), max(exact, default=None)
        for entry, fit, is_sure, _ in found:
            if fit in best:
                self._run(
                    entry, findings.CALLS_BACK if is_sure and self._namespace.is_certain else findings.HOOK, method
                )
            elif self._is_path or not fit.is_telling:  # its order or its prefix may make it the best
                self._run(entry, findings.INCIDENTAL)
        return bool(found)

    def _matches(self, address: Route) -> list[Match]:
        keys = {"", *address.literals} if self._is_path else address.segments[-1:]
        mounts = self._channel.read(channels.MOUNTS) if self._is_path else NO_VALUES
        return [
            match
            for key in keys
            if (declared := self._read(key))
            for match in channels.matches(declared, mounts, address)
            if self._context.unit.is_test or not match.entry.in_tests
        ]

    def _run_filled(self) -> None:
        """A computed segment may have a route's literal one as its value: `/users/{name}` may be `/users/me`."""
        if self._is_lost or not self._is_path or ANY_SEGMENT not in self._address.segments:
            return
        mounts = self._channel.read(channels.MOUNTS)
        for key in {"", *self._address.literals}:
            for entry in channels.filled(self._channel.read(channels.AFTER + key), mounts, self._address):
                self._run(entry, findings.INCIDENTAL)

    def _run_around(self) -> None:
        """Middleware and the like, which run beside the best route."""
        urls, has_path = Channel(self._context, URL), self._is_path and not self._is_lost
        mounts = urls.read(channels.MOUNTS)
        for key in {channels.AROUND, *(self._address.literals if has_path else ())}:
            for entry, wholes in channels.around(self._read(key, urls), mounts):
                reason = findings.CALLS_BACK if entry.role is Role.MIDDLEWARE else findings.HOOK
                for whole in wholes:
                    if not whole.literals:
                        self._run(entry, findings.HOOK if whole.is_floating or whole.is_open else reason)
                    elif not has_path:
                        self._run(entry, findings.HOOK)
                    elif lenient_fit(replace(whole, is_open=True), self._address):
                        self._run(entry, reason, self._address.segments[-1] if entry.dispatches else "")

    def _run_commands(self) -> bool:
        """Each word runs the command of that name, and of several, the one with most of its groups named too."""
        words, mounts = self._address.literals, self._channel.read(channels.MOUNTS)
        is_complete = False
        for word in words:
            named = channels.placed(self._read(word), mounts)
            scored = [
                (len({*whole.segments}.intersection(words)), entry) for entry, wholes in named for whole in wholes
            ]
            best = max((score for score, _ in scored), default=0)
            for score, entry in scored:
                if score == best:
                    self._run(entry, findings.CALLS_BACK)
            # A command that is an object, and no function, may be a group too.
            are_leaves = all(it.role is not Role.GROUP and v.kind(it.handler) in FUNCTIONS for it, _ in named)
            is_complete |= bool(named) and are_leaves
        for entry, wholes in channels.around(self._read(channels.AROUND), mounts):
            if any({*whole.literals} <= {*words} for whole in wholes):
                self._run(entry, findings.CALLS_BACK)
        self._is_lost |= not is_complete and ANY_SEGMENT in self._address.segments
        return is_complete

    def _read(self, key: str, channel: Channel | None = None) -> Values:
        declared = (channel or self._channel).read(key)
        self._is_lost |= v.UNKNOWN in declared  # the cell is full
        return declared

    def _run(self, entry: Entry, reason: findings.Reason, method: str = "") -> None:
        """Of a handler that is a class, `method` is the one that certainly runs."""
        context, handler = self._context, frozenset({entry.handler})
        definition = definition_of(entry.handler)
        context.find(reason, (definition,), self._line)
        if reason == findings.INCIDENTAL:
            return
        if self._namespace.is_for_tests and not entry.in_tests and self._use.reach is not Reach.BROWSER:
            self._note_requested(definition)
        if v.kind(entry.handler) in FUNCTIONS:
            return
        made = v.instances(handler)
        # Middleware needs no base class, so nothing else says that its methods are called.
        is_plain = entry.is_around and not context.members.view(definition).opaque
        escape_to_outside(context, made | handler if is_plain else handler, self._line)
        if method and reason == findings.CALLS_BACK:
            calls.call_method(context, made, method.replace("-", "_"), CallSite((), self._line))

    def _note_requested(self, key: str) -> None:
        self._context.find(findings.REQUESTS, (self._namespace.guessed_as, key), self._line)

    def _guess(self, *, is_called: bool) -> None:
        name = request_name(self._namespace.guessed_as + self._channel.scope)
        self._context.find(findings.GUESS, (name, is_called), self._line)
