"""Calls to other programs over HTTP: `fetch`, axios, and the wrappers and generated clients that pass a path on.

A wrapper may have any name, so calls are known by their shape: a word of HTTP in the callee and an address among
the arguments, a `{ method, url }`, or a path below `/api/`.
"""

import re
from functools import lru_cache

from tree_sitter import Node

from aftershock.languages.common import contracts, topics
from aftershock.languages.common.contracts import COMPUTED
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.javascript.frameworks.addresses import base_of, given_base, option, spell
from aftershock.languages.javascript.frameworks.express import is_router
from aftershock.languages.javascript.frameworks.sites import Site
from aftershock.languages.javascript.lower.lowering import Lowering
from aftershock.languages.javascript.syntax.parser import FUNCTIONS, unwrap

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SENDS = frozenset({"fetch", "fetcher", "ofetch", "request", "axios", "ajax", "swr", "api", "http", "ky", "got"})
_ONLY_BUILDS = frozenset({"url", "uri", "path", "key", "route", "endpoint", "mock", "error", "is"})
_BESIDE_VERB = frozenset({"json", "data", "form", "do", "send"})
_CLIENT = re.compile(r"(api|axios|http|client|requests?|instance|ky|got|agent|fetcher)(\(\))?\Z", re.IGNORECASE)
_NO_CLIENT = re.compile(r"mock|nock|cache|map\Z|params\Z|headers\Z|\Acy\Z", re.IGNORECASE)
_LOOKS_LIKE_URL = re.compile(rb"""["'`](/|https?:|\$\{)|[\w.]+\s*\+|[\w.]*(?i:url|endpoint|route)""")
_BELOW_API = (b'"/api/', b"'/api/", b"`/api/")
_URL_KEYS = ("url", "path", "uri", "endpoint")
_WITHOUT_BASE = frozenset({"fetch", "window.fetch", "globalThis.fetch", "axios", "useSWR", "ky", "got", "$"})


def may_send(code: Lowering, name: str, arguments: list[Node]) -> bool:
    """A quick test, since every call is put to it."""
    if _verb_in(name) is not None:
        return True
    text, last = code.source.text, arguments[-1]
    if text.startswith(_BELOW_API, arguments[0].start_byte):
        return True
    start = last.start_byte
    return text.startswith(b"{", start) and text.find(b"method", start, min(last.end_byte, start + 400)) >= 0


@lru_cache(maxsize=8192)
def _verb_in(name: str) -> str | None:
    """The verb that a callee's name says, perhaps none. None for a name that is no sender's."""
    words = [word.lower() for word in _WORDS.findall(name)]
    verb = next((word for word in words if word in topics.VERBS), "")
    if not _SENDS.isdisjoint(words):
        return verb if _ONLY_BUILDS.isdisjoint(words) else None
    return verb if verb and _BESIDE_VERB.issuperset({*words} - {verb}) else None


def follow_request(site: Site) -> None:
    code, arguments = site.code, site.arguments
    if site.is_in_test:
        return
    verb = _verb_in(site.name)
    receiver = site.callee.children[0] if site.callee.type == "member_expression" else None
    options = next((node for node in arguments[:2] if option(code, node, *_URL_KEYS)), None)
    if options is not None and (options == arguments[0] or option(code, options, "method")) and _is_bare(site, options):
        _send_options(site, verb, receiver, options)
    elif verb is not None or (receiver is None and code.source.text.startswith(_BELOW_API, arguments[0].start_byte)):
        _send_url(site, verb or "", receiver)


def _is_bare(site: Site, options: Node) -> bool:
    """Whether options hold the address, and are neither a body that follows it nor a server's route."""
    is_body = options != site.arguments[0] and site.name in (*topics.VERBS, "fetch")
    return not is_body and not option(site.code, options, "handler")


def _send_options(site: Site, verb: str | None, receiver: Node | None, options: Node) -> None:
    code = site.code
    if verb is None and not _given_verbs(code, options)[0]:
        return
    given = given_base(code, options)
    base = f"{given}/" if given is not None else _base(site, receiver)
    urls = spell(code, option(code, options, *_URL_KEYS))
    for each in _given_verbs(code, options) if option(code, options, "method") else [verb or _default(code, options)]:
        contracts.call(code.build, each, base, urls, site.line)


def _send_url(site: Site, verb: str, receiver: Node | None) -> None:
    code, arguments = site.code, site.arguments
    if len(arguments) > 1 and (first := (code.source.literal(arguments[0]) or "").lower()) in topics.VERBS:
        verb, arguments = first, arguments[1:]
    is_method = receiver is not None and site.name.lower() in topics.VERBS
    start = max(receiver.start_byte, receiver.end_byte - 40) if receiver else 0
    holder = code.source.text[start : receiver.end_byte].decode(errors="ignore") if receiver else ""
    is_client = bool(_CLIENT.search(holder)) if is_method else site.name in ("fetch", "useSWR", "axios")
    if not is_client and not _LOOKS_LIKE_URL.match(code.source.text, arguments[0].start_byte):
        return
    if receiver is not None and (_NO_CLIENT.search(holder) or (is_method and _is_route(site, receiver))):
        return
    urls = [
        url for url in spell(code, arguments[0]) if is_client or contracts.is_address(url) or contracts.OPENS in url
    ]
    rest = arguments[1] if len(arguments) > 1 else None
    if verb:
        verbs = [verb]
    elif option(code, rest, "method"):
        verbs = _given_verbs(code, rest)
    elif rest is not None and (second := (code.source.literal(rest) or "").lower()) in topics.VERBS:
        verbs = [second]
    else:
        reads = "fetch" in site.name.lower() or site.name == "axios"
        is_get = "SWR" in site.name and "Mutation" not in site.name
        verbs = ["get" if is_get else _default(code, rest) if reads else ""]
    for each in verbs:
        contracts.call(code.build, each, _base(site, receiver), urls, site.line)


def _is_route(site: Site, receiver: Node) -> bool:
    """A server's route or a mock's, which is given a handler."""
    arguments = site.arguments
    return len(arguments) > 1 and (unwrap(arguments[-1]).type in FUNCTIONS or is_router(site.code, receiver))


def _given_verbs(code: Lowering, options: Node | None) -> list[str]:
    verbs = [text.lower() for text in spell(code, option(code, options, "method"))]
    return verbs if topics.VERBS.issuperset(verbs) else [""]


def _default(code: Lowering, options: Node | None) -> str:
    """The verb of a request that names none, unless options that we cannot read may."""
    if options is None:
        return "get"
    is_plain = options.type == "object" and all(entry.type != "spread_element" for entry in operands(options))
    return "get" if is_plain and not option(code, options, "body", "data", "type") else ""


def _base(site: Site, receiver: Node | None) -> str:
    client = receiver or site.callee
    if site.code.word(site.callee) in _WITHOUT_BASE or site.code.word(client) in _WITHOUT_BASE:
        return ""
    return COMPUTED if client.type == "this" else base_of(site.code, unwrap(client))
