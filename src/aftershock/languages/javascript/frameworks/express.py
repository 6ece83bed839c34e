"""The routes, routers and applications of Express."""

import re
from functools import lru_cache

from tree_sitter import Node

from aftershock.languages.common import contracts, topics
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.common.topics import ALWAYS, HOLE, SOMETIMES
from aftershock.languages.javascript.frameworks import testing
from aftershock.languages.javascript.frameworks.addresses import spell
from aftershock.languages.javascript.frameworks.sites import Rule, Site
from aftershock.languages.javascript.frameworks.texts import text_of
from aftershock.languages.javascript.lower.lowering import Lowering
from aftershock.languages.javascript.syntax.parser import FUNCTIONS, unwrap
from aftershock.model.facts import NOTHING

_ROUTER_NAME = re.compile(r"(app|router|routes|server)\Z", re.IGNORECASE)
_EXPRESS = re.compile(rb"express(?!ion)")
_MADE = re.compile(rb"=\s*(new )?(express\(|(express\.)?Router\()")
_ERROR_HANDLER_ARITY = 4
_MAX_WRAPPERS = 6


def _verb(site: Site) -> None:
    """A router and a client have the same verbs."""
    if site.callee.type != "member_expression" or not site.arguments:
        return
    code, receiver = site.code, site.callee.children[0]
    if receiver.type == "call_expression" and (chained := _chained_route(code, receiver)):
        _route(site, *chained, 0)
    elif len(site.arguments) > 1 and is_router(code, receiver):
        _route(site, receiver, site.arguments[0], 1)
    elif site.name != "all":
        testing.send(site, receiver)


def _chained_route(code: Lowering, node: Node) -> tuple[Node, Node] | None:
    """The router and the path of `router.route("/a").get(f)`."""
    while node.type == "call_expression" and (callee := node.children[0]).type == "member_expression":
        name, arguments = code.word(callee.children[-1]), operands(node.children[-1])
        if name == "route" and len(arguments) == 1:
            return callee.children[0], arguments[0]
        if name not in topics.VERBS and name != "all":
            break
        node = callee.children[0]
    return None


def _root(node: Node) -> Node:
    """The router at the start of `router.get(…).post(…)`."""
    while node.type == "call_expression" and node.children[0].type == "member_expression":
        node = node.children[0].children[0]
    return node


def is_router(code: Lowering, receiver: Node) -> bool:
    names = code.source.dotted(root := _root(receiver))
    name = code.word(root.children[-1]) if root.type == "member_expression" else "".join(names)
    if _ROUTER_NAME.search(name):
        return True
    return name.encode() in _routers_made(code.source.text)


@lru_cache(maxsize=1)
def _routers_made(text: bytes) -> frozenset[bytes]:
    """The names that a file sets to an application or a router."""
    if not _EXPRESS.search(text):
        return frozenset()
    before = (text[max(0, made.start() - 120) : made.start()].rpartition(b"\n")[2] for made in _MADE.finditer(text))
    return frozenset(name for line in before for name in re.findall(rb"[\w$]+", line.rpartition(b"=")[2]))


def _route(site: Site, router: Node, path: Node | None, first: int) -> None:
    code, root = site.code, _root(router)
    # A dotted name is all that can be lowered a second time to no effect.
    on = code.value(root) if re.fullmatch(r"[\w$.]+", code.word(root)) else NOTHING
    verbs = [] if site.name == "all" else [ALWAYS if site.name == "use" else site.name]
    handlers = site.values[first:] + [each for node in site.arguments[first:] for each in _wrapped(code, node)]
    if any(node.type == "call_expression" for node in site.arguments[first:]):
        handlers.append(_code_around(code))
    last = site.arguments[-1]
    parameters = last.child_by_field_name("parameters") if last.type in FUNCTIONS else None
    if site.name == "use" and parameters and len(operands(parameters)) == _ERROR_HANDLER_ARITY:
        verbs = [SOMETIMES]
    for each in (operands(path) if path.type == "array" else [path]) if path else [None]:
        text = text_of(code, each) if each else ""
        further = spell(code, each) if HOLE in text else []
        pattern = contracts.spelled(topics.route(text, verbs), further[0] if len(further) == 1 else "")
        topics.register(code.build, topics.URL, pattern, handlers, on)


def _code_around(code: Lowering) -> int:
    """A handler that stands for the definition around it, which names what `validate(schema)` will use."""
    with code.build.function(None, ()) as key:
        pass
    return code.build.closure(key)


def _wrapped(code: Lowering, node: Node) -> list[int]:
    """The functions that a handler wraps, here as in `guarded(list)`, or where it is defined."""
    for _ in range(_MAX_WRAPPERS):
        node = unwrap(node)
        if node.type != "call_expression" or not (arguments := operands(node.children[-1])):
            break
        callee = node.children[0]
        node = callee.children[0] if code.word(callee).endswith(".bind") else arguments[0]
    names = code.source.dotted(node)
    if not names:
        return []
    return [code.value(node), code.build.named((*code.build.ref(names), topics.WRAPPED), code.line(node))]


def _use(site: Site) -> None:
    if site.callee.type != "member_expression" or not site.arguments:
        return
    receiver, first = site.callee.children[0], site.arguments[0]
    if is_router(site.code, receiver) and not _mount_table(site, receiver):
        is_path = first.type in ("string", "template_string", "binary_expression") or (
            len(site.arguments) > 1 and re.search(r"(?i)(path|prefix|url|base|root|route)\Z", site.code.word(first))
        )
        _route(site, receiver, first if is_path else None, int(bool(is_path)))


def _mount_table(site: Site, router: Node) -> bool:
    """`router.use(row.path, row.router)` for each row of a table that the file writes out."""
    code, build = site.code, site.code.build
    columns = [names[-1] for node in site.arguments if (names := code.source.dotted(node))]
    if len(columns) != 2 or len(site.arguments) != 2 or not code.source.dotted(router):
        return False
    row = rf"""\{{\s*{re.escape(columns[0])}:\s*["'](/[^"']*)["'],\s*{re.escape(columns[1])}:\s*([\w$]+),?\s*\}}"""
    text = code.source.text.decode(errors="ignore")
    rows = re.findall(row, text)
    if not rows or len(rows) != len(re.findall(rf"\b{re.escape(columns[0])}:", text)):
        return False
    for path, name in rows:
        pattern = topics.route(path, [ALWAYS])
        topics.register(build, topics.URL, pattern, [build.name(name, site.line)], code.value(router))
    return True


def _router(site: Site) -> int | None:
    code = site.code
    return topics.router(code.build, code.build.site()) if b"express" in code.source.text else None


def _application(site: Site) -> int | None:
    """A test that makes one reaches its routes already."""
    is_made = site.callee.type == "identifier" and not site.is_in_test
    return topics.application(site.code.build, site.code.build.site()) if is_made else None


RULES: dict[str, Rule] = {
    **dict.fromkeys((*topics.VERBS, "all", "del"), _verb),
    "use": _use,
    "Router": _router,
    "express": _application,
}
