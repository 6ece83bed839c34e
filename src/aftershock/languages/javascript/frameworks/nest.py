"""NestJS: the routes of controllers with their prefixes and versions, and the patterns that a method listens to."""

from collections.abc import Iterator

from tree_sitter import Node

from aftershock.languages.common import contracts, topics
from aftershock.languages.common.contracts import DEFAULT_VERSION, GLOBAL_PREFIX, MOUNTED, VERSION_START, reference
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.javascript.frameworks.addresses import option, spell
from aftershock.languages.javascript.frameworks.events import names_in
from aftershock.languages.javascript.frameworks.sites import Rule, Site
from aftershock.languages.javascript.lower.lowering import Lowering
from aftershock.languages.javascript.syntax.parser import unwrap

_VERBS = {verb.title(): [verb] for verb in topics.VERBS} | {"All": [], "Sse": ["get"]}
_LISTENS = ("EventPattern", "MessagePattern")
_NEUTRAL = "VERSION_NEUTRAL"


def follow_method(code: Lowering, name: str, method: Node, decorators: list[Node]) -> None:
    build, calls = code.build, _calls(code, decorators)
    version = next((argument for title, argument, _ in calls if title == "Version"), None)
    for title, argument, line in calls:
        if title in _LISTENS and argument:
            contracts.event(build, contracts.SUBSCRIBES, names_in(code, argument), line)
        elif title in _VERBS:
            for start, prefix in _prefixes(code, method, version):
                for path in (f"{prefix}/{own}" for own in _paths(code, argument)):
                    pattern = topics.route(contracts.REFERENCE.sub(topics.HOLE, path), _VERBS[title])
                    pattern = contracts.spelled(pattern, f"{start}/{path}")
                    topics.register(build, topics.URL, pattern, [build.closure(name)])


def follow_modules(code: Lowering) -> None:
    """A controller is mounted where its module is, and a module where the routes of a `RouterModule` put it."""
    text = code.source.text
    if b"@nestjs/" not in text:
        return
    for statement in operands(code.source.root) if b"@Module" in text else ():
        holder = statement.child_by_field_name("declaration") or statement
        options = next((it for title, it, _ in _class_calls(code, holder) if title == "Module"), None)
        for controller in _items(option(code, options, "controllers")):
            _mount(code, controller, _mounted(code, holder.child_by_field_name("name")))
    pending = [code.source.root] if b"Route" in text and (b"module:" in text or b"children:" in text) else []
    while pending:
        node = pending.pop()
        if node.type == "object" and option(code, node, "path") and option(code, node, "module", "children"):
            _follow_route(code, node, "")
        else:
            pending += node.named_children


def _follow_route(code: Lowering, route: Node, above: str) -> None:
    paths = _paths(code, option(code, route, "path"))
    prefix = f"{above}/{paths[0] if len(paths) == 1 else contracts.COMPUTED}"
    for each in (*_items(option(code, route, "module")), *_items(option(code, route, "children"))):
        if each.type == "object":
            _follow_route(code, each, prefix)
        else:
            _mount(code, each, prefix)


def _mount(code: Lowering, holder: Node, prefix: str) -> None:
    if name := _mounted(code, holder):
        contracts.constant(code.build, name, [prefix], 0)


def _mounted(code: Lowering, holder: Node | None) -> str:
    names = code.source.dotted(holder) if holder else []
    return reference([*names, MOUNTED]) if names else ""


def _calls(code: Lowering, decorators: list[Node]) -> list[tuple[str, Node | None, int]]:
    """The name, the first argument and the line of each."""
    calls = [call for decorator in decorators if (call := operands(decorator)[0]).type == "call_expression"]
    return [(code.word(it.children[0]), next(iter(operands(it.children[-1])), None), code.line(it)) for it in calls]


def _class_calls(code: Lowering, holder: Node) -> list[tuple[str, Node | None, int]]:
    around = filter(None, (holder, holder.parent))
    return _calls(code, [each for node in around for each in node.children_by_field_name("decorator")])


def _prefixes(code: Lowering, method: Node, version: Node | None) -> Iterator[tuple[str, str]]:
    """What other files put before a controller's path, and that path. Nothing for a class that is no controller."""
    holder = method.parent.parent if method.parent else None
    for title, argument, _ in _class_calls(code, holder) if holder else ():
        if holder and title.endswith("Controller"):
            is_options = argument is not None and argument.type == "object"
            module = _mounted(code, holder.child_by_field_name("name"))
            for segment in _versions(code, version or option(code, argument, "version")):
                for path in _paths(code, option(code, argument, "path") if is_options else argument):
                    yield f"{reference([GLOBAL_PREFIX])}/{segment}/{module}", path


def _versions(code: Lowering, node: Node | None) -> list[str]:
    """The segment of each, which is left out unless the application has its versions in the URL."""
    if node is None:
        return [reference([DEFAULT_VERSION])]
    return _version_segments(code, reference([VERSION_START]), node)


def _version_segments(code: Lowering, start: str, node: Node) -> list[str]:
    return ["" if code.word(it) == _NEUTRAL else start + spell(code, it)[0] for it in _items(node)]


def _paths(code: Lowering, node: Node | None) -> list[str]:
    return [text for it in _items(node) for text in spell(code, it)] if node else [""]


def _items(node: Node | None) -> list[Node]:
    node = unwrap(node) if node else None
    return [] if node is None else operands(node) if node.type == "array" else [node]


def _set_prefix(site: Site) -> None:
    if site.arguments:
        contracts.constant(site.code.build, GLOBAL_PREFIX, spell(site.code, site.arguments[0]), 0)


def _enable_versioning(site: Site) -> None:
    code, options = site.code, next(iter(site.arguments), None)
    kind, prefix = option(code, options, "type"), option(code, options, "prefix")
    if options and not (kind and code.word(kind).endswith("URI")):
        return
    start = "v" if prefix is None else "" if prefix.type == "false" else spell(code, prefix)[0]
    contracts.constant(code.build, VERSION_START, [start], 0)
    if default := option(code, options, "defaultVersion"):
        contracts.constant(code.build, DEFAULT_VERSION, _version_segments(code, start, default), 0)


RULES: dict[str, Rule] = {"setGlobalPrefix": _set_prefix, "enableVersioning": _enable_versioning}
