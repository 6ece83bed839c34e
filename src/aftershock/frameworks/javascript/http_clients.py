"""Calls to other programs over HTTP, and the constants in their URLs.

Besides `fetch` and axios there are wrappers and generated clients of any name, so calls are known by their shape: a
word of HTTP in the callee and an address among the arguments, a `{ method, url }`, or a path below `/api/`. Any other
function that is given a path counts if it turns out to be a wrapper with a base.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from aftershock.frameworks import remote
from aftershock.frameworks.javascript.express import is_router
from aftershock.frameworks.javascript.file_routes import below_root
from aftershock.frameworks.javascript.test_clients import LOOKS_LIKE_URL
from aftershock.frameworks.javascript.wrappers import inherited_base, is_passed_on, keep_base
from aftershock.frameworks.rules import any_call, call, module
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import MISSING, Expression, Syntax
from aftershock.model.wiring import RemoteCall
from aftershock.model.wiring.routes import VERBS
from aftershock.model.wiring.text import COMPUTED, EMPTY, Text

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SENDS = frozenset({"fetch", "fetcher", "ofetch", "request", "axios", "ajax", "swr", "api", "http", "ky", "got"})
_ONLY_BUILDS = frozenset({"url", "uri", "path", "key", "route", "endpoint", "mock", "error", "is"})
_BESIDE_VERB = frozenset({"json", "data", "form", "do", "send"})
_CLIENT = re.compile(r"(api|axios|http|client|requests?|instance|ky|got|agent|fetcher)(\(\))?\Z", re.IGNORECASE)
_NO_CLIENT = re.compile(r"mock|nock|cache|map\Z|params\Z|headers\Z|\Acy\Z", re.IGNORECASE)
_NAMED_AS_URL = re.compile(r"[\w.]*(url|endpoint|route)", re.IGNORECASE)
_URL_KEYS = ("url", "path", "uri", "endpoint")
_WITHOUT_BASE = frozenset({"fetch", "window.fetch", "globalThis.fetch", "axios", "useSWR", "ky", "got", "$"})
_NUXT = frozenset({"$fetch", "useFetch", "useLazyFetch"})
_HAS_CONSTANTS = re.compile(rb"""["'`}]/[\w$]|https?://|baseU|prefixUrl|[tT]opic|TOPIC|QUEUE|CHANNEL|EVENT|enum """)
_MAX_NESTING = 3


@lru_cache(maxsize=8192)
def _verb_in(name: str) -> str | None:
    """The verb that a callee's name says, perhaps none. None for a name that is no sender's."""
    words = ["delete" if word == "del" else word for word in map(str.lower, _WORDS.findall(name))]
    verb = next((word for word in words if word in VERBS), "")
    if not _SENDS.isdisjoint(words):
        return verb if _ONLY_BUILDS.isdisjoint(words) else None
    return verb if verb and _BESIDE_VERB.issuperset({*words} - {verb}) else None


def _is_below_api(url: Expression) -> bool:
    return url.syntax is Syntax.STRING and url.head.startswith("/api/", 1)


def _has_shape(site: Site) -> bool:
    first, last = site.argument(0), site.arguments[-1] if site.arguments else MISSING
    return _verb_in(site.name) is None and (_is_below_api(first) or "method" in last.code)


def _request(site: Site) -> None:
    if not site.arguments or site.file.is_in_test:
        return
    verb, first = _verb_in(site.name), site.arguments[0]
    options = next((each for each in site.arguments[:2] if each.option(*_URL_KEYS)), MISSING)
    # Options after a URL may be its body, and those with a handler are a server's route.
    is_request = options is first or (options.option("method") and site.name not in (*VERBS, "fetch"))
    if is_request and not options.option("handler"):
        _send_options(site, verb, options)
    elif verb is not None or (not site.receiver and _is_below_api(first)):
        _send_url(site, verb or "", site.arguments)


def _send_through(site: Site) -> None:
    url, base = site.argument(0), inherited_base(site.expression)
    if base and not site.receiver and not site.file.is_in_test and url.head.startswith("/", 1):
        for text in site.likely_texts(url):
            site.report(RemoteCall("", base, text, needs_base=True))


def _send_options(site: Site, verb: str | None, options: Expression) -> None:
    verbs = _given_verbs(site, options)
    if verb is None and not verbs[0]:
        return
    base = _given_base(site, options) or _base(site)
    keep_base(site, base, options.option(*_URL_KEYS))
    for each in verbs if options.option("method") else [verb or _default_verb(options)]:
        remote.report_calls(site, each, base, site.likely_texts(options.option(*_URL_KEYS)))


def _send_url(site: Site, verb: str, arguments: Sequence[Expression]) -> None:
    if len(arguments) > 1 and (first := _verb_of(arguments[0])):
        verb, arguments = first, arguments[1:]
    url, rest, *_ = *arguments, MISSING
    url, holder = url.result if site.name in _NUXT and url.result else url, site.expression.receiver_code[-40:]
    is_method = bool(holder) and site.name.lower() in (*VERBS, "del")
    is_client = bool(_CLIENT.search(holder)) if is_method else site.name in ("fetch", "useSWR", "axios")
    if not (is_client or LOOKS_LIKE_URL.match(url.head) or _NAMED_AS_URL.match(url.head) or is_passed_on(url)):
        return
    if _NO_CLIENT.search(holder) or (is_method and _is_route(site)):
        return
    urls, base = remote.urls_in(site, url, is_client=is_client), _given_base(site, rest) or _base(site)
    if holder != "this":
        keep_base(site, base, url)
    urls = [below_root(site, each) for each in urls]
    for each in [verb] if verb else _verbs_after(site, rest):
        remote.report_calls(site, each, base, urls)


def _is_route(site: Site) -> bool:
    """A server's route or a mock's, which is given a handler."""
    return len(site.arguments) > 1 and (site.arguments[-1].syntax is Syntax.FUNCTION or is_router(site, site.receiver))


def _verb_of(argument: Expression) -> str:
    return verb if (verb := (argument.literal or "").lower()) in VERBS else ""


def _verbs_after(site: Site, rest: Expression) -> list[str]:
    """What the argument after the URL says, or else the callee's kind."""
    if rest.option("method"):
        return _given_verbs(site, rest)
    if verb := _verb_of(rest):
        return [verb]
    if "SWR" in site.name and "Mutation" not in site.name:
        return ["get"]
    return [_default_verb(rest) if "fetch" in site.name.lower() or site.name == "axios" else ""]


def _given_verbs(site: Site, options: Expression) -> list[str]:
    verbs = [str(text).lower() for text in site.likely_texts(options.option("method"))]
    return verbs if VERBS.issuperset(verbs) else [""]


def _default_verb(options: Expression) -> str:
    """The verb of a request that names none, unless options that we cannot read may."""
    is_plain = options.syntax is Syntax.MAP and all(part.syntax is not Syntax.SPREAD for part in options.parts)
    return "get" if not options or (is_plain and not options.option("body", "data", "type")) else ""


def _base(site: Site) -> Text:
    callee = site.expression.callee
    client = site.receiver or callee
    if {callee.head, client.head} & _WITHOUT_BASE or (callee.head in _NUXT and not site.build.is_bound(callee.head)):
        return EMPTY
    if client.taken_from:
        return inherited_base(client.taken_from) or COMPUTED
    return remote.base_of(site, client, _made_base)


def _made_base(site: Site, made: Expression) -> Text | None:
    return _given_base(site, made) or inherited_base(made)


def _given_base(site: Site, made: Expression) -> Text | None:
    """Of `axios.create({ baseURL })` and its like, or of such options themselves."""
    options = made.argument(0) if made.syntax is Syntax.CALL else made
    return remote.as_base(site, options.option("baseURL", "baseUrl", "prefixUrl"))


def _keep_constants(site: Site) -> None:
    for entry in site.file.top_level if _HAS_CONSTANTS.search(site.file.text) else ():
        _keep(site, entry.keyword, entry, _MAX_NESTING)


def _keep(site: Site, name: str, value: Expression, depth: int) -> None:
    is_named = remote.names_address(name)
    if not is_named and "/" not in (code := value.code) and "baseU" not in code:
        return
    if value.syntax in (Syntax.MAP, Syntax.CLASS):
        for entry in value.entries if depth else ():
            _keep(site, f"{name}.{entry.keyword}", entry, depth - 1)
    elif value.syntax is Syntax.FUNCTION:
        if is_named or value.result.syntax is Syntax.STRING:
            remote.keep_if_address(site, name, value.result)
    elif value.syntax is Syntax.CALL and (base := (_made_base if _CLIENT.search(name) else _given_base)(site, value)):
        remote.keep_constant(site, f"{name}.{remote.BASE}", base)
    else:
        remote.keep_if_address(site, name, value)


RULES = (
    call(lambda name: _verb_in(name) is not None, _request),
    any_call(_request, starts=r"""["'`]/api/|\{(?s:.{0,393}?)method""", when=_has_shape),
    any_call(
        _send_through,
        starts=r"""["'`]/\w""",
        when=lambda site: not _is_below_api(site.argument(0)) and _verb_in(site.name) is None,
    ),
    module(_keep_constants),
)
