"""Django and its REST framework: URLconfs, management commands, settings, applications and template tags."""

import re
from typing import TYPE_CHECKING

from tree_sitter import Node

from aftershock.languages.common import topics
from aftershock.languages.common.topics import ALWAYS, HOLE, SOMETIMES
from aftershock.languages.python.frameworks.sites import CallRule, DecoratorRule, Site, site_at
from aftershock.languages.python.frameworks.texts import texts
from aftershock.model.facts import ANY_REST, NOTHING, OWN_STEM, CallKind

if TYPE_CHECKING:
    from aftershock.languages.python.lower.lowering import Lowering

# The settings and URLconf variables whose dotted paths Django loads, and when it runs what they name.
SETTINGS = {
    "MIDDLEWARE": (topics.URL, f"{ALWAYS} /"),
    "TEMPLATES": (topics.TEMPLATE, "settings"),
    **dict.fromkeys(
        ("REST_FRAMEWORK", "CSRF_FAILURE_VIEW", "handler400", "handler403", "handler404", "handler500"),
        (topics.URL, f"{SOMETIMES} /"),
    ),
    **dict.fromkeys(
        """AUTHENTICATION_BACKENDS AUTH_PASSWORD_VALIDATORS PASSWORD_HASHERS DATABASE_ROUTERS STORAGES CACHES LOGGING
        DEFAULT_FILE_STORAGE STATICFILES_STORAGE STATICFILES_FINDERS EMAIL_BACKEND MESSAGE_STORAGE FORM_RENDERER
        FILE_UPLOAD_HANDLERS TEST_RUNNER""".split(),  # noqa: SIM905
        (topics.START_UP, "settings"),
    ),
}
_ROUTES = frozenset({"path", "re_path", "url"})
_VIEWSET_ROUTES = (
    ("list", "get", ""), ("create", "post", ""), ("retrieve", "get", "/<pk>"),
    ("update", "put", "/<pk>"), ("partial_update", "patch", "/<pk>"), ("destroy", "delete", "/<pk>"),
)  # fmt: skip
_TAGS = ("filter", "tag", "simple_tag", "inclusion_tag", "simple_block_tag")
_APP_NAME = re.compile(rb"""^app_name *= *["']([\w-]+)""", re.MULTILINE)
_GROUP = re.compile(r"\((?:[^()\\]|\\.|\((?:[^()\\]|\\.)*\))*\)|\[[^\]]*\]")
_SPANS_SEGMENTS = re.compile(r"(?<!\\)\.[*+]|(?<!\^)/")
_MODULE_NAME = re.compile(r"\w+(\.\w+)*")
_VIEWSET_SUFFIX = re.compile(r"(Model)?View[sS]et$")


def follow_definition(code: "Lowering", name: str, title: str, node: Node) -> None:
    """For a definition in a file that mentions Django, or a class that may be a management command."""
    build, line = code.build, code.source.line(node)
    if node.type == "function_definition":
        if title.startswith("test") and build.level == "module":
            with build.owned_by(name):
                build.request(topics.START_UP, ANY_REST, line)
        return
    header = node.child_by_field_name("superclasses")
    if header is None:
        return
    bases = code.source.word(header)
    with build.owned_by(name):
        if title == "Command":
            topics.register(build, topics.MANAGEMENT, OWN_STEM, [build.name(title, line)])
        elif "Test" in bases:
            build.request(topics.START_UP, ANY_REST, line)
        elif "Config" in bases and code.text.find(b"def ready(", node.start_byte, node.end_byte) >= 0:
            topics.register(build, topics.START_UP, "ready", [build.name(title, line)])
        else:
            build.request(topics.DECLARES, "", line)
            if b"models" in code.text:
                build.request(topics.MODEL, title.lower(), line)


def follow_setting(code: "Lowering", title: str, value: int) -> None:
    if code.build.level == "module":
        topics.register(code.build, *SETTINGS[title], [value])


def _path(site: Site) -> int | None:
    code, view = site.code, site.argument(1, "view")
    if view is None or not site.dotted.startswith("django."):
        return None
    build, handlers, router = code.build, site.views(1, "view"), _list_of(site)
    included = site_at(site.code, view) if view.type == "call" else None
    if included and included.name == "include":
        specifier = included.literal(0)
        if specifier and _MODULE_NAME.fullmatch(specifier):
            guard, build.guard = build.guard, CallKind.GUARDED
            handlers = [build.module(specifier, site.line)]
            build.guard = guard
        topics.register(build, topics.URL, topics.route(_whole_route(site), [topics.MOUNT]), handlers, router)
        return router
    topics.register(build, topics.URL, topics.route(_whole_route(site)), handlers, router)
    if name := site.literal(3, "name"):
        _publish_name(site, name, (), handlers)
    return router


def _list_of(site: Site) -> int:
    """Routes that are kept in a variable of their own are on a router, which gains a prefix where it is included."""
    node = site.callee.parent
    while node is not None and not node.type.endswith(("statement", "assignment")):
        node = node.parent
    name = site.code.source.word(node.children[0]) if node and node.type.endswith("assignment") else ""
    build = site.code.build
    return topics.router(build, f"{build.owner}#{name}") if name.isidentifier() and name != "urlpatterns" else NOTHING


def _whole_route(site: Site) -> str:
    """A route, after those of the calls around it: `path("a/", include([path("b/", view)]))`."""
    route = _own_route(site)
    node = site.callee.parent
    while node is not None and not node.type.endswith(("statement", "assignment")):
        node = node.parent
        if node is not None and node.type == "call" and (outer := site_at(site.code, node)).name in _ROUTES:
            route = _own_route(outer).removesuffix("*") + route
    return route


def _own_route(site: Site) -> str:
    node = site.argument(0, "route", "prefix")
    if node is not None and node.type == "call":  # translated: `_("about/")`
        node = site_at(site.code, node).argument(0)
    spelled = texts(site.code.source, node) if node else []
    text = spelled[0] if len(spelled) == 1 else HOLE
    return text if site.name == "path" else _from_regex(text)


def _from_regex(regex: str) -> str:
    plain = _GROUP.sub(lambda group: "\1" if _SPANS_SEGMENTS.search(group[0]) else "<>", regex)
    plain = re.sub(r"\.[*+]", "\1", plain).replace("/?", "/").replace("*", "+").replace("\1", "*")
    return re.sub(r"\\([.-])", r"\1", plain.removeprefix("^").removesuffix("$").removesuffix(r"\Z"))


def _publish_name(site: Site, name: str, verbs: tuple[str, ...], handlers: list[int]) -> None:
    build, name = site.code.build, re.sub(r"[:.]", "/", name)
    topics.register(build, topics.URL_NAME, topics.route(name, verbs), handlers)
    if application := _APP_NAME.search(site.code.text):
        topics.register(build, topics.URL_NAME, topics.route(f"{application[1].decode()}/{name}", verbs), handlers)


def _register_viewset(site: Site) -> None:
    code, viewset = site.code, site.argument(1, "viewset")
    if viewset is None or site.literal(0, "prefix") is None or "router" not in code.source.word(site.callee).lower():
        return
    build, prefix, holder = code.build, _own_route(site), site.named(viewset)
    router = site.named(site.receiver)
    basename = site.literal(2, "basename") or _basename(code.source.word(viewset))
    topics.register(build, topics.URL, topics.route(f"{prefix}/:action?"), [holder], router)
    if prefix:
        topics.register(build, topics.URL, topics.route(prefix, [ALWAYS]), [holder], router)
    _publish_name(site, f"{basename}-", (), [holder])
    for method, verb, rest in _VIEWSET_ROUTES:
        handlers = [holder, build.member(holder, method, site.line, CallKind.GUARDED | CallKind.IMPLICIT)]
        topics.register(build, topics.URL, topics.route(prefix + rest, [verb]), handlers, router)
        _publish_name(site, f"{basename}-{'detail' if rest else 'list'}", (verb,), handlers)


def _router(site: Site) -> int:
    return topics.router(site.code.build, site.code.build.owner)


def _basename(viewset: str) -> str:
    """By default it is the name of the model, which the class is most often named after."""
    return _VIEWSET_SUFFIX.sub("", viewset.rpartition(".")[2]).lower()


def _call_command(site: Site) -> None:
    command = site.argument(0)
    for name in texts(site.code.source, command) if command else [HOLE]:
        site.code.build.request(topics.MANAGEMENT, ANY_REST if HOLE in name else f"HANDLE {name}", site.line)


def _get_model(site: Site) -> None:
    if name := site.literal(1, "model_name") or site.literal(0):
        site.code.build.request(topics.MODEL, name.rpartition(".")[2].lower(), site.line)


def _template_tag(site: Site, title: str, handler: int) -> None:
    if site.code.source.word(site.callee).startswith("register.") and b"Library(" in site.code.text:
        topics.register(site.code.build, topics.TEMPLATE, "tag", [handler])


def _add_template_tag(site: Site) -> None:
    start = site.callee.start_byte
    if site.code.text.startswith(b"register.", start) and not site.is_decorator:
        for handler in site.handlers(0) + site.handlers(1):
            _template_tag(site, "", handler)


def _render(site: Site) -> None:
    if site.dotted.startswith("django."):
        site.code.build.request(topics.TEMPLATE, ANY_REST, site.line)


SENDERS: dict[str, CallRule] = {"call_command": _call_command}
CALLS: dict[str, CallRule] = {
    **dict.fromkeys(_ROUTES, _path),
    **dict.fromkeys(("SimpleRouter", "DefaultRouter"), _router),
    "register": _register_viewset,
    **SENDERS,
    "get_model": _get_model,
    **dict.fromkeys(_TAGS, _add_template_tag),
    **dict.fromkeys(("Template", "render", "render_to_string", "get_template", "TemplateResponse"), _render),
}
DECORATORS: dict[str, DecoratorRule] = dict.fromkeys(_TAGS, _template_tag)
