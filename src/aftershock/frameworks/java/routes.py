"""The routes that annotations declare with Spring's web frameworks and JAX-RS, and the clients that are declared so.

Those are Feign's, Retrofit's, MicroProfile's and Spring's own HTTP interfaces. Spring's functional routes are here too.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from aftershock.frameworks.java.typed import binder, subject
from aftershock.frameworks.rules import Marks, decorator, function, handler
from aftershock.languages.common.sites import NO_SUBJECT, Mark, Site
from aftershock.languages.common.sites.expressions import MISSING, Expression, Syntax
from aftershock.model.wiring import URL, Declare, RemoteCall
from aftershock.model.wiring.routes import VERBS, Route
from aftershock.model.wiring.text import HOLE, Text

PARAMETER = re.compile(r"\{(?!\*)(?:[^{}]|\{[^{}]*\})*\}|(?<!\*)\*(?![*\w])")

_PLACEHOLDER = re.compile(r"\$\{[^{}:]*(?::([^{}]*))?\}|#\{.*\}")
_BARE_VERBS = frozenset(map(str.upper, VERBS))
_MAPPINGS = {
    "RequestMapping": "",
    "HttpExchange": "",
    **{verb: verb for verb in _BARE_VERBS},
    **{
        f"{verb}{kind}": verb.upper()
        for verb in ("Get", "Post", "Put", "Patch", "Delete")
        for kind in ("Mapping", "Exchange")
    },
}
"""Each with its verb."""
_CLIENTS = ("FeignClient", "RegisterRestClient")
_PATH_KEYS = ("value", "path", "url")
_MAX_STEPS = 2000


def configured(text: str) -> str:
    """A property is not looked up, but its default is taken."""
    return _PLACEHOLDER.sub(lambda found: HOLE if found[1] is None else found[1], text)


def _first(annotations: Iterable[Expression], *names: str) -> Expression:
    return next((each for each in annotations if each.name in names), MISSING)


def _values(annotation: Expression, *keys: str) -> list[str]:
    return [configured(it.literal or "") for key in keys for it in annotation.argument(None, key).items] or [""]


def _paths(site: Site) -> Iterator[str]:
    holder = site.subject.holder or NO_SUBJECT
    outer = _first((*holder.decorators, *holder.inherited), "RequestMapping", "Path", "HttpExchange")
    # A class of JAX-RS without a path of its own is a sub-resource, which may be anywhere.
    for prefix in _values(outer, *_PATH_KEYS) if outer or site.name not in _BARE_VERBS else [HOLE]:
        for path in _values(_first(site.subject.decorators, "Path") or site.expression, *_PATH_KEYS):
            yield PARAMETER.sub("{id}", path if "://" in path else f"{prefix.rstrip('/')}/{path.lstrip('/')}")


def _verbs(site: Site) -> list[str]:
    written = (each.name for each in site.argument(None, "method").items)
    return [verb for verb in (_MAPPINGS[site.name], *written) if verb in _BARE_VERBS]


def _serve(site: Site) -> None:
    for path in _paths(site):
        site.declare(Declare(URL, Route.parse(path, _verbs(site))), [site.subject.register])


def _call(site: Site) -> None:
    holder = site.subject.holder or NO_SUBJECT
    is_retrofit = site.name in _BARE_VERBS and site.arguments
    is_client = is_retrofit or site.name.endswith("Exchange") or _first(holder.decorators, *_CLIENTS, "HttpExchange")
    if holder.is_interface and is_client:
        base = Text.of(*(_values(_first(holder.decorators, "FeignClient"), key)[0] for key in ("url", "path")))
        for path in _paths(site):
            for verb in _verbs(site) or [""]:
                site.report(RemoteCall(verb, base, Text.of(path.lstrip(HOLE))))


def _functional(site: Site) -> None:
    """`route(GET("/a"), handler)` and `route().GET("/a", handler)`, below what `nest` and `path` put before them."""
    it = subject(site)
    made = binder(site).results(it.cls, it.method, with_statements=True) if it.method else ()
    # One that is no bean is part of another, which may give it any prefix.
    pending = [(each, "" if it.decorator("Bean") else HOLE) for each in made]
    for each, prefix in islice(pending, _MAX_STEPS):
        first, last = each.argument(0), each.arguments[-1] if each.arguments else MISSING
        last = next((it for it in each.arguments if it.syntax is Syntax.FUNCTION), last)  # a further one documents it
        is_pair = len(each.arguments) > 1
        if is_pair and each.name in ("route", "andRoute", *_BARE_VERBS):
            path, verbs = _predicate(site, first)
            verbs = [each.name] if each.name in _BARE_VERBS else verbs
            binder(site).serve(Route.parse(PARAMETER.sub("{id}", f"{prefix}/{path}"), verbs), last)
        elif is_pair and each.name in ("nest", "andNest", "path"):
            pending.append((last, f"{prefix}/{_predicate(site, first)[0]}"))
        elif each.name in _BARE_VERBS and each.arguments:
            binder(site).serve(Route.parse(PARAMETER.sub("{id}", prefix), [each.name]), last)
        elif each.name in ("and", "andOther", "add") or each.syntax is not Syntax.CALL:
            pending += ((it, prefix) for it in (*each.arguments, *each.parts, *each.assigned))
        if each.syntax is Syntax.CALL and each.receiver:
            pending.append((each.receiver, prefix))


def _predicate(site: Site, test: Expression) -> tuple[str, list[str]]:
    """The path and the verbs that a request must have."""
    if test.syntax is not Syntax.CALL:
        return configured(site.strings(test)[0]).strip("/"), []
    path, verbs, pending = "", [], [test]
    for each in pending:
        if each.name == "and":
            pending += (each.receiver, *each.arguments)
        elif each.name in ("path", *_BARE_VERBS):
            path = configured(site.strings(each.argument(0))[0]).strip("/")
            verbs += [each.name] if each.name != "path" else []
        elif each.name == "method":
            verbs.append(each.argument(0).name)
        elif each.name not in ("accept", "contentType", "headers", "queryParam", "param", "all"):
            return HOLE, []
    return path, verbs


RULES = (
    function("*", _functional, when=lambda site: subject(site).type.of.simple == "RouterFunction"),
    Marks(" ".join(_MAPPINGS), Mark.HANDLER),
    Marks(" ".join(_CLIENTS), Mark.CLIENT),
    handler(" ".join(_MAPPINGS), _serve),
    decorator(" ".join(_MAPPINGS), _call),
)
