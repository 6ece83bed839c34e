"""The applications, routers and blueprints of Flask, FastAPI and Starlette, and where each is mounted."""

from typing import TYPE_CHECKING
from zlib import crc32

from tree_sitter import Node

from aftershock.languages.common import contracts, topics
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.common.topics import ALWAYS, HOLE, MOUNT
from aftershock.languages.python.frameworks.addresses import spell
from aftershock.languages.python.frameworks.sites import CallRule, Site, site_at
from aftershock.languages.python.frameworks.texts import assigned, texts
from aftershock.model.facts import NOTHING, CallKind

if TYPE_CHECKING:
    from aftershock.languages.python.lower.lowering import Lowering

STARLETTE = ("starlette.", "fastapi.")

_APPLICATIONS = ("FastAPI", "Starlette", "Flask", "Quart")
_OWN_KINDS = tuple(name.encode() for name in ("Router", "Blueprint", *_APPLICATIONS))
_FLASK_REST = ("flask_restful.", "flask_restx.")
_MAX_WRAPPERS = 4


def paths_in(site: Site, node: Node | None) -> list[tuple[str, str]]:
    """Each path that an argument may be. With one that is partly computed comes its text with references."""
    paths = texts(site.code.source, node) if node else [""]
    spelled = spell(site.code, node) if any(HOLE in path for path in paths) else []
    return [(path, spelled[0] if HOLE in path and len(spelled) == 1 else "") for path in paths]


def place_of(site: Site) -> str:
    """Tells a router from the others of its definition, by the variable and the `Mount`s that hold it.

    It has no position, so an edit above it leaves it alone. The routes of one list have the same.
    """
    words, node = [site.name], site.callee.parent
    while node is not None and not node.type.endswith("statement"):
        if node.type == "assignment":
            words.append(site.code.source.word(node.children[0]))
        elif node.type == "call" and (outer := site_at(site.code, node)).name == "Mount":
            words += (site.code.source.word(path) for path in outer.arguments[:1])
        node = node.parent
    return f"{site.code.build.owner}#{crc32(repr(words).encode()):x}"


def own_router(code: "Lowering", value: Node) -> int:
    """For a variable that is set to a project's own kind of router, such as `AdminRouter(prefix="/admin")`."""
    if value.type != "call" or not code.text.endswith(_OWN_KINDS, 0, value.children[0].end_byte):
        return NOTHING
    site = site_at(code, value)
    if site.name in CALLS and not (site.name == "Router" and site.argument(None, "prefix")):
        return NOTHING
    if site.name.endswith(_APPLICATIONS):
        return _application(site) or NOTHING
    return _router(site) if site.name.endswith(("APIRouter", "Blueprint")) or site.argument(None, "prefix") else NOTHING


def _router(site: Site) -> int:
    paths = paths_in(site, site.argument(None, "prefix", "url_prefix"))
    return topics.router(site.code.build, place_of(site), *(paths[0] if len(paths) == 1 else (HOLE, "")))


def _application(site: Site) -> int | None:
    """A test that makes one reaches its routes already."""
    if site.is_in_test or (site.name == "Router" and not site.dotted.startswith(STARLETTE)):
        return None
    made = topics.application(site.code.build, place_of(site))
    _put(site, None, site.handlers(0 if site.name == "Router" else None, "routes"), made)
    return made


def _rest_api(site: Site) -> int | None:
    """The `Api` of Flask-RESTful and Flask-RESTX, which goes on an application or a blueprint."""
    if not site.dotted.startswith(_FLASK_REST):
        return None
    paths = paths_in(site, site.argument(None, "prefix"))
    made = topics.router(site.code.build, place_of(site) + topics.ROOT, *paths[0])
    if holder := site.argument(0, "app"):
        _put(site, None, [made], site.named(holder))
    return made


def _init_api(site: Site) -> None:
    if site.receiver is not None and site.code.source.word(site.receiver).lower().endswith("api"):
        _put(site, None, [site.named(site.receiver)], site.named(site.argument(0, "app")))


def _namespace(site: Site) -> int | None:
    if not site.dotted.startswith(_FLASK_REST):
        return None
    paths = paths_in(site, site.argument(2, "path") or site.argument(0, "name"))
    return topics.router(site.code.build, place_of(site), *paths[0])


def _include(site: Site) -> None:
    build, parent = site.code.build, site.named(site.receiver)
    included = site.handlers(0, "router", "blueprint") + site.handlers(None, "dependencies")
    replacing = site.argument(1, "path") if site.name == "add_namespace" else site.argument(None, "url_prefix")
    for prefix, text in paths_in(site, replacing or site.argument(None, "prefix")):
        if replacing:  # Flask drops the blueprint's own
            text = contracts.REPLACES + (text or prefix.replace(HOLE, contracts.COMPUTED))
        topics.register(build, topics.URL, contracts.spelled(topics.route(prefix, [ALWAYS]), text), included, parent)


def _mount(site: Site) -> None:
    """Other things have a `mount`, such as a session of requests, but none is given a router."""
    if site.receiver is not None and (path := site.argument(0, "path")):
        _put(site, path, site.handlers(1, "app"), site.named(site.receiver))


def _listed_mount(site: Site) -> int | None:
    if not site.dotted.startswith(STARLETTE):
        return None
    made = topics.application(site.code.build, place_of(site))
    _put(site, site.argument(0, "path"), site.handlers(1, "app") + site.handlers(2, "routes"), made)
    return made


def _dispatch(site: Site) -> None:
    """Werkzeug's and Hypercorn's `DispatcherMiddleware`, whose last argument is a table of prefixes."""
    table = site.argument(1, "mounts") or site.argument(0)
    for each in (assigned(site.code.source, table) or [table]) if table else ():
        for pair in operands(each) if each.type == "dictionary" else ():
            if pair.type == "pair":
                _put(site, pair.children[0], _served_by(site, pair.children[-1]), NOTHING)


def _served_by(site: Site, node: Node) -> list[int]:
    """An application that is named, made by a factory, or wrapped in middleware."""
    found: list[int] = []
    for _ in range(_MAX_WRAPPERS):
        if node.type != "call":
            return [*found, *site.named_or_holder(node)]
        maker = site.named(node.children[0])
        found.append(site.code.build.call(maker, (), site.line, (), CallKind.SPREAD | CallKind.IMPLICIT))
        node = next(iter(operands(node.children[-1])), node.children[-1])
    return found


def _put(site: Site, prefix: Node | None, routers: list[int], parent: int) -> None:
    for path, text in paths_in(site, prefix):
        pattern = contracts.spelled(topics.route(path, [MOUNT]), text)
        topics.register(site.code.build, topics.URL, pattern, routers, parent)


CALLS: dict[str, CallRule] = {
    **dict.fromkeys(("Blueprint", "APIRouter", "APIBlueprint"), _router),
    **dict.fromkeys((*_APPLICATIONS, "Router"), _application),
    **dict.fromkeys(("register_blueprint", "include_router", "add_namespace"), _include),
    "Api": _rest_api,
    "init_app": _init_api,
    "Namespace": _namespace,
    "mount": _mount,
    "Mount": _listed_mount,
    "DispatcherMiddleware": _dispatch,
}
