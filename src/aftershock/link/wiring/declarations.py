"""Declares a name with its handlers, and mounts the routers that are among them."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from aftershock.link.pointsto import findings
from aftershock.link.pointsto.context import Context
from aftershock.link.pointsto.escapes import escape_to_outside
from aftershock.link.resolve import values as v
from aftershock.link.resolve.values import Value, Values
from aftershock.link.wiring import channels
from aftershock.link.wiring.channels import FUNCTIONS, HANDLERS, Channel, Entry, as_router, definition_of, router_of
from aftershock.link.wiring.references import resolved_route
from aftershock.model.facts import MODULE, ops
from aftershock.model.wiring import START_UP, Declare, EndpointFact, Lookup, Mount, Namespace, Role, Router, Served
from aftershock.model.wiring.routes import VERBS, Route


def declare(context: Context, declaration: Declare, values: Values) -> None:
    """`values` are the routers, and a collection of the handlers and further routers that go on them."""
    unit, block, namespace, role = context.unit, context.task.block, declaration.namespace, declaration.role
    if declaration.from_path:
        if not (named := re.search(declaration.from_path, unit.path)):
            return
        declaration = replace(declaration, route=namespace.route(named[1], declaration.route.verbs))
    if unit.is_test and not block.on_import:
        # A test that sets up its own handlers reaches them already. A decorator's block is the handler's own.
        owner = block.owner if block.function else block.owner.rpartition(".")[0]
        if role in (Role.HANDLER, Role.GROUP) and namespace.guessed_as:
            Channel(context, namespace).write(f"{channels.OWN}{unit.path}::{owner}", [Entry(declaration.route)])
        return
    routers = [value for value in values if is_router(value, namespace)] or [v.make(v.MODULE, unit.path)]
    given = _contents(context, values)
    children = [it for it in given if is_router(it, namespace) or (v.kind(it) == v.MODULE and role is Role.MOUNT)]
    # Where the framework's source is in the repository, a router is an instance too, and no handler.
    kinds = HANDLERS.replace(v.INSTANCE, "") if any(map(router_of, children)) else HANDLERS
    handlers = [value for value in given if v.kind(value) in kinds and role is not Role.MOUNT]
    _write(context, declaration, routers, children, handlers)
    if not unit.is_test and namespace.guessed_as == namespace.name:
        _note_handlers(context, namespace, handlers)
        if namespace.lookup is Lookup.PATH:
            for fact in _endpoint_facts(context, declaration, routers, children, handlers):
                context.find(findings.ENDPOINT, fact, 0)


def declare_unserved(context: Context, declaration: Declare, handlers: list[Value]) -> None:
    """Handlers at the root, for the requests of tests. They make no endpoint."""
    _write(context, declaration, [v.make(v.MODULE, context.unit.path)], [], handlers)
    _note_handlers(context, declaration.namespace, handlers)


def is_router(value: Value, namespace: Namespace) -> bool:
    if v.kind(value) == v.FUNCTION:
        return namespace.lookup is Lookup.WORDS  # a group of commands is a decorated function
    return router_of(value) is not None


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


def _write(
    context: Context, declared: Declare, routers: list[Value], children: list[Value], handlers: list[Value]
) -> None:
    channel, lookup = Channel(context, declared.namespace), declared.namespace.lookup
    route, literals = replace(declared.route, template=None), declared.route.literals
    entry = Entry(
        route,
        role=declared.role,
        in_tests=context.unit.is_test,
        replaces_prefix=declared.replaces_prefix,
        dispatches=declared.dispatches,
    )

    def write(key: str, on: Sequence[Value], members: Sequence[Value]) -> None:
        channel.write(key, (replace(entry, router=router, handler=member) for router in on for member in members))

    write(literals[-1] if literals else channels.AROUND if entry.is_around else "", routers, handlers)
    if lookup is not Lookup.NAME:
        write(channels.MOUNTS, routers, children)
    if lookup is Lookup.PATH and literals and not entry.is_around:
        write(channels.AFTER + ("", *literals)[-2], routers, handlers)
    for router in routers if lookup is Lookup.WORDS else ():
        write(channels.ON + router, [router], [*handlers, *children])


def _note_handlers(context: Context, namespace: Namespace, handlers: list[Value]) -> None:
    """List them as what an unmatched use may run, with what the framework does before it calls one."""
    block = context.task.block
    owner, scope = f"{context.unit.path}::{block.owner}", Channel(context, namespace).scope
    if namespace == START_UP and (objects := v.instances(frozenset(handlers))):
        escape_to_outside(context, objects, _first_line(context))
        context.find(findings.HANDLER, (namespace.name, owner), 0)
    for definition in map(definition_of, handlers):
        context.find(findings.HANDLER, (namespace.name + scope, definition), 0)
        if definition == owner and "." in block.owner and context.names.member_names(owner.rpartition(".")[0]):
            _make_receiver(context, owner.rpartition(".")[0])
        if namespace.lookup is not Lookup.NAME and (block.function or block.owner == MODULE):
            context.find(findings.REGISTERS, (namespace.name, definition), 0)


def _make_receiver(context: Context, holder: str) -> None:
    """Whoever calls a handler that is a method makes an instance first."""
    constructors = context.members.constructors(v.one(v.CLASS, holder))
    # A class with an outside base stands for all its public methods, and a request is for just one.
    made = () if context.members.view(holder).opaque else (holder,)
    context.find(findings.HOOK, (*made, *constructors), _first_line(context))


def _first_line(context: Context) -> int:
    return min((op.line for op in context.task.block.ops if type(op) is ops.Name), default=1)


def _endpoint_facts(
    context: Context, declared: Declare, routers: list[Value], children: list[Value], handlers: list[Value]
) -> Iterator[EndpointFact]:
    route = resolved_route(context, context.unit.path, declared.route)
    for router in (_resolved_router(context, each) for each in routers):
        for child in children:
            yield EndpointFact(Mount(_resolved_router(context, child), router, route, declared.replaces_prefix))
        for handler in handlers if declared.role is Role.HANDLER else ():
            definition = definition_of(handler)
            is_view = v.kind(handler) not in FUNCTIONS and not route.verbs
            for each, served in _view_routes(context, definition, route) if is_view else [(definition, route)]:
                yield EndpointFact(Served(served, router), each)


def _resolved_router(context: Context, value: Value) -> Router:
    router = as_router(value)
    if router.prefix.template is None:
        return router
    return replace(router, prefix=resolved_route(context, context.world.split(v.subject(value))[0], router.prefix))


def _view_routes(context: Context, view: str, route: Route) -> list[tuple[str, Route]]:
    """A class answers each verb with the method of that name. It takes the others too, unless its bases are bare."""
    instance = v.one(v.INSTANCE, view)
    methods = [(each, verb.upper()) for verb in VERBS for each in context.lookup(instance, verb).methods]
    is_bare = all(base.endswith(context.unit.semantics.bare_views) for base in context.members.view(view).opaque)
    own = tuple(sorted({verb for _, verb in methods})) if is_bare else ()
    return [(view, replace(route, verbs=own)), *((method, replace(route, verbs=(verb,))) for method, verb in methods)]
