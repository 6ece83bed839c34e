"""Calls to other programs over HTTP, with requests, httpx or a thin wrapper."""

import re

from aftershock.languages.common import contracts, topics
from aftershock.languages.common.contracts import COMPUTED
from aftershock.languages.python.frameworks.addresses import base_of, spell
from aftershock.languages.python.frameworks.sites import CallRule, Site

_LIBRARIES = ("requests.", "httpx.", "urllib.")
_TAKES_VERB = ("request", "stream", "_request", "make_request", "_make_request", "call_api")
# Tried on the bytes first, since most calls of `get` are a dictionary's.
_CLIENTS = (b"requests", b"httpx", b"client", b"session", b"http", b"api")
_SERVERS = (b"app", b"router")
_LOOKS_LIKE_URL = re.compile(rb"""\(\s*(?:url=|f?["'](?:/|https?:|\{[^}]*\}/)|[\w.]*(?:url|URL)\b)""")


def _request(site: Site) -> None:
    code, end = site.code, site.callee.end_byte
    receiver_end = end - len(site.name) - 1
    is_client = code.text.endswith(_CLIENTS, 0, receiver_end)
    takes_verb = site.name in _TAKES_VERB
    if not (is_client or takes_verb or _LOOKS_LIKE_URL.match(code.text, end)):
        return
    if site.is_decorator or code.text.endswith(_SERVERS, 0, receiver_end) or site.is_in_test:
        return
    verb = "" if site.name == "urlopen" else site.name.lstrip("_")
    position = 0
    if takes_verb:  # a wrapper may take the two in either order
        position = int((site.literal(1) or "").lower() not in topics.VERBS)
        verb = (site.literal(1 - position, "method") or "").lower()
    url = site.argument(position, "url", "path", "resource_path")
    if url is None or (verb and verb not in topics.VERBS):
        return
    is_library = code.source.dotted(site.callee) and site.dotted.startswith(_LIBRARIES)
    base = "" if is_library else base_of(code, site.receiver) if site.receiver else COMPUTED
    texts = [text for text in spell(code, url) if is_client or contracts.is_address(text) or contracts.OPENS in text]
    contracts.call(code.build, verb, base, texts, site.line)


CALLS: dict[str, CallRule] = dict.fromkeys(
    (*topics.VERBS, *(f"_{verb}" for verb in topics.VERBS), *_TAKES_VERB, "urlopen"), _request
)
