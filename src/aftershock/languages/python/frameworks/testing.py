"""Test clients: Django's, Flask's, Starlette's, httpx and WebTest. The linker heeds these only in test code."""

import re
from typing import TYPE_CHECKING

from tree_sitter import Node

from aftershock.languages.common import topics
from aftershock.languages.common.topics import HOLE
from aftershock.languages.python.frameworks.sites import CallRule, Site, is_global
from aftershock.languages.python.frameworks.texts import REVERSES, ROUTE_NAME, assigned, texts
from aftershock.model.facts import ANY_REST, Ref

if TYPE_CHECKING:
    from aftershock.languages.python.lower.lowering import Lowering

# Tried on the bytes first, since most calls of `get` are a dictionary's.
_LOOKS_LIKE_URL = re.compile(rb"""\(\s*(?:(?:url|path)=)?(?:f?["'](?:/|https?:|\{[^}]*\}/)|reverse\b|url_for\()""")
_NAMED_AS_URL = re.compile(rb"\(\s*(?:self\.)?\w*(?:url|URL|endpoint)\b")
_STARTS_URL = re.compile(rb"""(?:\w+ \+ )?f?["'](?:\{\w+\})?/""")
_CLIENTS = (b"client", b"Client", b"client()", b"Client()", b"Client(app)", b"testapp")
_BUILDS_REQUEST = (b"factory", b"Factory()", b"rf")
_FOLLOWS = ("follow", "follow_redirects", "allow_redirects")
# Sent by the call around it, with a verb; or only compared with where a response points.
_IS_USED_HERE = re.compile(
    rb"(?:\.(?:get|post|put|patch|delete|head|options)\(|assert\w+\(\s*[\w.\[\]\"']+,|==| in)\s*\Z"
)


def _request(site: Site) -> None:
    text, end = site.code.text, site.callee.end_byte
    receiver_end = end - len(site.name) - 1
    is_client = text.endswith(_CLIENTS, 0, receiver_end) or _is_test_case_helper(site, receiver_end)
    is_evident = is_client or _LOOKS_LIKE_URL.match(text, end)
    if not is_evident and not _NAMED_AS_URL.match(text, end):
        return
    if site.is_decorator or site.receiver is None:
        return
    if text.endswith(_BUILDS_REQUEST, 0, receiver_end) or (site.name == "open" and not is_client):
        return
    takes_verb = site.name in ("request", "stream", "generic")
    verb = (site.literal(0, "method") or "") if takes_verb else site.name.removesuffix("_json")
    if site.name in ("open", "websocket_connect"):
        verb = site.literal(None, "method") or ("" if site.name == "open" else topics.WEBSOCKET)
    url = site.argument(int(takes_verb), "url", "path")
    if url is not None and _is_forwarded(site, url):
        return
    spelled = texts(site.code.source, url) if url else [HOLE if site.arguments or site.skipped else "/"]
    if url and is_client and spelled == [HOLE] and (holder := _holder_of(site.code, url)):
        site.code.build.request(topics.HELD_URL, topics.address("/".join(holder), verb * verb.isalpha()), site.line)
        spelled = []
    for each in spelled:
        if is_evident or each.startswith(("/", ROUTE_NAME)):
            _send(site, each, verb if verb.isalpha() else "")
    follows = site.argument(None, *_FOLLOWS)
    if follows and follows.type != "false":
        _follow(site)


def _holder_of(code: "Lowering", url: Node) -> Ref:
    """The top-level name that gives a URL, as in `urls.orders` or `urls.order(id)`."""
    values = assigned(code.source, url) or [url]
    names = code.source.dotted(values[0].children[0] if values[0].type == "call" else values[0])
    return code.build.ref(names) if len(values) == 1 and is_global(code, names) else ()


def follow_url(code: "Lowering", value: Node) -> None:
    """For the value of a top-level variable or function, which a test in another file may request."""
    spelled = texts(code.source, value) if _STARTS_URL.match(code.text, value.start_byte) else [HOLE]
    for text in spelled if all(each.startswith("/") for each in spelled) else ():
        code.build.request(topics.HOLDS_URL, topics.address(text), code.source.line(value))


def _is_test_case_helper(site: Site, receiver_end: int) -> bool:
    """`self.get(url)`, which a project's base class often adds."""
    text = site.code.text
    is_own = site.callee.start_byte + len(b"self") == receiver_end and text.endswith(b"self", 0, receiver_end)
    return is_own and site.name in topics.VERBS and "Test" in site.code.build.owner


def _is_forwarded(site: Site, url: Node) -> bool:
    """In that helper the URL is not known, and need not be: each call of the helper is a request."""
    holder, _, method = site.code.build.owner.rpartition(".")
    signature = site.code.build.outline.signatures.get(site.code.build.owner)
    if method != site.name or "Test" not in holder or signature is None:
        return False
    return [parameter.name for parameter in signature.parameters[1:2]] == [site.code.source.word(url)]


def _send(site: Site, text: str, verb: str) -> None:
    build = site.code.build
    name, _, rest = text[1:].partition(ROUTE_NAME)
    if not text.startswith(ROUTE_NAME):
        build.request(topics.URL, topics.address(text, verb), site.line)
    elif rest[:1] not in ("", "?", "#", HOLE):
        build.request(topics.URL, topics.address(HOLE + "/" + rest, verb), site.line)
    elif HOLE in name:
        build.request(topics.URL, ANY_REST, site.line)
    else:
        build.request(topics.URL_NAME, topics.address(re.sub(r"[:.]", "/", name), verb), site.line)


def computed_verb(code: "Lowering", holder: Node, line: int) -> None:
    """`getattr(client, verb)(url)`."""
    if not code.text.endswith(_CLIENTS, 0, holder.end_byte):
        return
    getter = holder.parent.parent if holder.parent else None
    call = getter.parent if getter else None
    if getter and call and call.type == "call" and call.children[0] == getter:
        site = Site(code, "", getter, call.children[-1], (), line)
        url = site.argument(0, "url", "path")
        for text in texts(code.source, url) if url else [HOLE]:
            _send(site, text, "")
    else:
        code.build.request(topics.URL, ANY_REST, line)


def _follow(site: Site) -> None:
    site.code.build.request(topics.URL, topics.REDIRECTED, site.line)


def _assert_redirects(site: Site) -> None:
    """It fetches the page that it expects."""
    url, fetches = site.argument(1, "expected_url"), site.argument(None, "fetch_redirect_response")
    for text in texts(site.code.source, url) if url and not (fetches and fetches.type == "false") else ():
        if text.startswith(("/", ROUTE_NAME)):
            _send(site, text, "get")
        else:
            _follow(site)


def _follow_response(site: Site) -> None:
    if not site.arguments:
        _follow(site)


def _reverse(site: Site) -> None:
    """A test that looks a route up may hand its URL to a helper, where we cannot follow it."""
    before = site.code.text[max(0, site.callee.start_byte - 200) : site.callee.start_byte]
    if (name := site.literal(0, "viewname", "endpoint")) and not _IS_USED_HERE.search(before):
        _send(site, f"{ROUTE_NAME}{name}{ROUTE_NAME}", "")


SENDERS: dict[str, CallRule] = dict.fromkeys((*topics.VERBS, "open"), _request)
CALLS: dict[str, CallRule] = {
    **SENDERS,
    **dict.fromkeys(("request", "stream", "generic", "websocket_connect"), _request),
    **dict.fromkeys(("post_json", "put_json", "patch_json", "delete_json"), _request),
    **dict.fromkeys(("follow", "maybe_follow"), _follow_response),
    "assertRedirects": _assert_redirects,
    **dict.fromkeys(REVERSES, _reverse),
}
