"""The clients with which tests make requests: Django's, Flask's, Starlette's, httpx and WebTest."""

import re

from aftershock.frameworks.python.django.rest import actions_named
from aftershock.frameworks.python.web import WEBSOCKET
from aftershock.frameworks.rules import Spells, call, passed, result, value
from aftershock.languages.common.sites import COMPUTED_NAME, Site, SiteKind
from aftershock.languages.common.sites.expressions import Expression, Strings, Syntax
from aftershock.model.facts import Ref
from aftershock.model.wiring import OWN_PAGE, URL, URL_NAME, HeldAddress, Reach, Use
from aftershock.model.wiring.routes import ANYWHERE, ROOT, VERBS, Route
from aftershock.model.wiring.text import COMPUTED, HOLE, Reference, Referent, Text

_SENDERS = " ".join((*VERBS, "open"))
_TAKES_VERB = ("request", "stream", "generic")
_REVERSES = "reverse reverse_lazy url_for url_path_for resolve_url"
_CLIENTS = ("client", "Client", "client()", "Client()", "Client(app)", "testapp")
_BUILDS_REQUEST = ("factory", "Factory()", "rf")
_LOOKS_LIKE_URL = re.compile(r"""\(\s*(?:(?:url|path)=)?(?:f?["'](?:/|https?:|\{[^}]*\}/)|reverse\b|url_for\()""")
_NAMED_AS_URL = re.compile(r"\(\s*(?:self\.)?\w*(?:url|URL|endpoint)\b")
_STARTS_URL = re.compile(r"""(?:\w+ \+ )?f?["'](?:\{\w+\})?/""")
_IS_USED_HERE = re.compile(rf"""(?:\.(?:{"|".join(VERBS)})\(|assert\w+\(\s*[\w.\[\]"']+,|==| in)\s*\Z""")
"""What comes before a URL that is sent with a verb, or only compared with where a response points."""
_FOLLOWED = Use(URL, ROOT, Reach.UNSEEN)


def _request(site: Site) -> None:
    receiver, arguments = site.expression.receiver_code, site.expression.argument_code
    # A project's base class often adds `self.get(url)`.
    is_client = receiver.endswith(_CLIENTS) or (
        receiver == "self" and site.name in VERBS and "Test" in site.build.owner and _url_parameter(site) != ""
    )
    is_evident = is_client or _LOOKS_LIKE_URL.match(arguments)
    if not is_evident and not _NAMED_AS_URL.match(arguments):
        return  # most calls of `get` are a dictionary's
    if not receiver or receiver.endswith(_BUILDS_REQUEST) or (site.name == "open" and not is_client):
        return
    verb, url = _verb(site), site.argument(int(site.name in _TAKES_VERB), "url", "path")
    if _is_forwarded(site, url):
        return
    texts = site.texts(url) if site.arguments or site.kind is SiteKind.PASSED else [Text.of("/")]
    if is_client and texts == [COMPUTED] and (holder := _holder_of(url)):
        site.report(Use(URL, Route.of_url("", verb), holder=holder))
        texts = []
    for text in texts:
        if is_evident or _is_local(text):
            _send(site, text, verb)
    follows = site.argument(None, "follow", "follow_redirects", "allow_redirects")
    if follows and follows.code != "False":
        site.report(_FOLLOWED)


def _verb(site: Site) -> str:
    if site.name in ("open", "websocket_connect"):
        verb = site.argument(None, "method").literal or ("" if site.name == "open" else WEBSOCKET)
    else:
        verb = site.argument(0, "method").literal or "" if site.name in _TAKES_VERB else site.name.removesuffix("_json")
    return verb if verb.isalpha() else ""


def _is_forwarded(site: Site, url: Expression) -> bool:
    """In a test class's own `get` the URL is not known, and need not be: each call of that method is a request."""
    holder, _, method = site.build.owner.rpartition(".")
    return method == site.name and "Test" in holder and _url_parameter(site) == url.code


def _url_parameter(site: Site) -> str | None:
    """Of the class's own method of the call's name: empty if that takes something else first, None if it has none."""
    signature = site.build.outline.signatures.get(f"{site.build.owner.rpartition('.')[0]}.{site.name}")
    first = "".join(parameter.name for parameter in signature.parameters[1:2]) if signature else ""
    return first if re.search("ur[il]|path|endpoint|route|args", first) else "" if signature else None


def _holder_of(url: Expression) -> Ref:
    """The top-level name that gives a URL, as in `urls.orders` or `urls.order(id)`."""
    first, *others = url.assigned or [url]
    return () if others else first.callee.ref if first.syntax is Syntax.CALL else first.ref


def _hold_url(site: Site) -> None:
    urls = site.strings(site.expression) if _STARTS_URL.match(site.expression.head) else []
    for url in urls if all(each.startswith("/") for each in urls) else ():
        site.report(HeldAddress(Route.of_url(url)))


def _is_local(url: Text) -> bool:
    return bool(url.leading_reference) or str(url).startswith("/")


def _send(site: Site, url: Text, verb: str = "") -> None:
    named, rest = url.leading_reference, str(url)[1:]
    if "admin" in str(url):  # it may end like one of the project's own routes
        site.report(Use(OWN_PAGE))
    if named is None:
        site.report(Use(URL, Route.of_url(str(url), verb)))
    elif rest[:1] not in ("", "?", "#", HOLE):
        site.report(Use(URL, Route.of_url(f"{HOLE}/{rest}", verb)))
    elif HOLE in named.names[0]:
        site.report(Use(URL, ANYWHERE))
    else:
        name = URL_NAME.route(named.names[0], [verb])
        site.report(Use(URL_NAME, name, fallbacks=actions_named(name)))


def _send_any_verb(site: Site) -> None:
    """`getattr(client, verb)(url)`."""
    if site.expression.receiver_code.endswith(_CLIENTS):
        for url in site.texts(site.argument(0, "url", "path")):
            _send(site, url)


def _assert_redirects(site: Site) -> None:
    """It fetches the page that it expects."""
    expected = site.argument(1, "expected_url")
    for url in (
        site.texts(expected) if expected and site.argument(None, "fetch_redirect_response").code != "False" else ()
    ):
        if _is_local(url):
            _send(site, url, "get")
        else:
            site.report(_FOLLOWED)


def _url_named(name: str) -> Text:
    return Text.of(Reference((name,), Referent.ROUTE))


def _spell_reverse(reverse: Expression, strings: Strings) -> list[Text] | None:
    """Only a test's request is matched by a route's name."""
    if strings.assumes or not reverse.arguments:
        return None
    return [_url_named(str(name)) for name in strings.of(reverse.argument(0))]


def _reverse(site: Site) -> None:
    """A test that looks a route up may hand its URL to a helper, where we cannot follow it."""
    name = site.argument(0, "viewname", "endpoint").literal
    if name and not _IS_USED_HERE.search(site.expression.preceding):
        _send(site, _url_named(name))


RULES = (
    call(f"{_SENDERS} {' '.join(_TAKES_VERB)} websocket_connect post_json put_json patch_json delete_json", _request),
    passed(_SENDERS, _request),
    call(COMPUTED_NAME, _send_any_verb),
    call("follow maybe_follow", lambda site: site.report(_FOLLOWED), when=lambda site: not site.arguments),
    call("assertRedirects", _assert_redirects),
    call(_REVERSES, _reverse),
    Spells(_REVERSES, _spell_reverse),
    value(_hold_url, starts=_STARTS_URL.pattern),
    result(_hold_url, starts=_STARTS_URL.pattern),
)
