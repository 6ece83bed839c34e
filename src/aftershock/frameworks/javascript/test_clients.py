"""The requests that tests make with supertest, `fetch` and other clients."""

import re
from functools import lru_cache

from aftershock.frameworks.javascript.express import declares_route
from aftershock.frameworks.rules import call, method
from aftershock.languages.common.sites import COMPUTED_NAME, Site
from aftershock.model.wiring import URL, Reach, Use
from aftershock.model.wiring.routes import ROOT, VERBS, Route
from aftershock.model.wiring.text import HOLE

LOOKS_LIKE_URL = re.compile(r"""["'`](/|https?:|\$\{)|[\w.]+\s*\+""")

_CLIENT = re.compile(r"(super)?(request|agent|supertest|client|api|axios)\b|chai\.request", re.IGNORECASE)
_MOCKS = ("nock", "mock", "fetchMock")
_MOCKED_FETCH = re.compile(rb"""\.fetch = |(?:stubGlobal\(|spyOn\(\w+, )["']fetch|["']msw\b|fetch-mock""")
_URL_STARTS = ("/", "http:", "https:", f"{HOLE}/")
_UNSEEN = Use(URL, ROOT, Reach.UNSEEN)


def _send(site: Site) -> None:
    receiver, url = site.receiver.head, site.argument(0)
    is_client = bool(_CLIENT.match(receiver))
    if not url or receiver.startswith(_MOCKS) or not (is_client or LOOKS_LIKE_URL.match(url.head)):
        return
    if site.name != COMPUTED_NAME and declares_route(site):
        return
    verb = {"del": "delete", COMPUTED_NAME: ""}.get(site.name, site.name)
    for text in site.strings(url):
        is_unknown = is_client and text.startswith(HOLE)
        if text.startswith(_URL_STARTS) or (is_unknown and site.file.mentions("supertest")):
            site.report(Use(URL, Route.of_url(text, verb)))
        elif is_unknown:
            site.report(_UNSEEN)  # it may be no HTTP client, so it shows no handler to be tested


def _fetch(site: Site) -> None:
    """Its verb is among its options, so any route for the path counts."""
    if not site.arguments or (site.name == "fetch" and _mocks_fetch(site.file.text)):
        return
    for text in site.strings(site.arguments[0]):
        if text.startswith(_URL_STARTS):
            site.report(Use(URL, Route.of_url(text)))
        elif text.startswith(HOLE) and site.name == "fetch" and not site.receiver:
            site.report(_UNSEEN)


@lru_cache(maxsize=1)
def _mocks_fetch(text: bytes) -> bool:
    return bool(_MOCKED_FETCH.search(text))


RULES = (
    method(" ".join((*VERBS, "del")), _send),
    call(COMPUTED_NAME, _send, mentions=("supertest",)),  # `request(app)[verb](url)`
    call("fetch $fetch request", _fetch, when=lambda site: site.receiver.head != "cy"),
    call("redirects", lambda site: site.report(_UNSEEN)),
)
