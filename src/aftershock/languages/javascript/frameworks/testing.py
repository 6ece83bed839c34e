"""The requests of supertest and other clients. The linker heeds these only in test code."""

import re
from functools import lru_cache

from tree_sitter import Node

from aftershock.languages.common import topics
from aftershock.languages.common.topics import HOLE
from aftershock.languages.javascript.frameworks.sites import Rule, Site
from aftershock.languages.javascript.frameworks.texts import text_of

_CLIENT = re.compile(r"(super)?(request|agent|supertest|client|api|axios)\b|chai\.request", re.IGNORECASE)
_MOCKS = ("nock", "mock", "fetchMock")
_MOCKED_FETCH = re.compile(rb"""\.fetch = |(?:stubGlobal\(|spyOn\(\w+, )["']fetch|["']msw\b|fetch-mock""")
_URL_STARTS = ("/", "http:", "https:", f"{HOLE}/")
_LOOKS_LIKE_URL = re.compile(rb"""["'`](/|https?:|\$\{)|[\w.]+\s*\+""")


def send(site: Site, receiver: Node) -> None:
    code, url = site.code, site.arguments[0]
    start = code.source.text[receiver.start_byte : receiver.start_byte + 20].decode(errors="ignore")
    is_client = bool(_CLIENT.match(start))
    if start.startswith(_MOCKS) or not (is_client or _LOOKS_LIKE_URL.match(code.source.text, url.start_byte)):
        return
    text = text_of(code, url)
    is_unknown = is_client and text.startswith(HOLE)
    if text.startswith(_URL_STARTS) or (is_unknown and b"supertest" in code.source.text):
        verb = "delete" if site.name == "del" else site.name
        code.build.request(topics.URL, topics.address(text, verb), site.line)
    elif is_unknown:
        _redirects(site)  # it may be no HTTP client, so it shows no handler to be tested


def computed_verb(site: Site) -> None:
    """`request(app)[verb](url)`."""
    if site.arguments and b"supertest" in site.code.source.text:
        send(site, site.callee.children[0])


def _fetch(site: Site) -> None:
    """Its verb is among its options, so any route for the path counts."""
    text = text_of(site.code, site.arguments[0]) if site.arguments else ""
    if site.name == "fetch" and _mocks_fetch(site.code.source.text):
        return
    if text.startswith(_URL_STARTS):
        site.code.build.request(topics.URL, topics.address(text), site.line)
    elif text.startswith(HOLE) and site.callee.type == "identifier" and site.name == "fetch":
        _redirects(site)


@lru_cache(maxsize=1)
def _mocks_fetch(text: bytes) -> bool:
    return bool(_MOCKED_FETCH.search(text))


def _redirects(site: Site) -> None:
    site.code.build.request(topics.URL, topics.REDIRECTED, site.line)


RULES: dict[str, Rule] = {**dict.fromkeys(("fetch", "request"), _fetch), "redirects": _redirects}
