"""Requests with RestTemplate, RestClient and WebClient, and those of tests with MockMvc and REST Assured.

We err towards too few: an address that cannot be read is left out, and in a test it is a guess at every handler.
"""

import re

from aftershock.frameworks.java.routes import PARAMETER, configured
from aftershock.frameworks.rules import Spells, call
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import Expression, Strings, Syntax
from aftershock.model.wiring import URL, RemoteCall, Use
from aftershock.model.wiring.routes import VERBS
from aftershock.model.wiring.text import COMPUTED, EMPTY, HOLE, Text

_TEMPLATES = r"(.*\.)?((Test)?RestTemplate|RestOperations)\.\w+$"
_TEST_REQUESTS = re.compile(r"\b(MockMvcRequestBuilders|RestDocumentationRequestBuilders|RestAssured\w*)$")
_KEEPS_URL = re.compile(r"build\w*|body|header\w*|accept|contentType|toUri\w*|toString|encode|expand|query\w*")
_FIELD = re.compile(r"%(?:\d+\$)?[sd]")


def _request(site: Site, verb: str, *, has_base: bool = False) -> None:
    url, is_test = PARAMETER.sub(HOLE, configured(site.strings(site.argument(0))[0])), site.file.is_in_test
    site.report(RemoteCall(verb.upper(), COMPUTED if has_base and not is_test else EMPTY, Text.of(url)))
    if is_test and not re.search(r"/[^/]*\w", url.partition("?")[0].rpartition("://")[2]):
        site.report(Use(URL))


def _verb(name: str) -> str:
    return name if name.lower() in VERBS else ""


def _fluent_request(site: Site) -> None:
    """`get().uri(url)`, or `method(HttpMethod.GET).uri(url)`."""
    start = site.receiver
    if start.syntax is Syntax.CALL and (
        verb := _verb(start.argument(0).name if start.name == "method" else start.name)
    ):
        _request(site, verb, has_base=True)


def _is_test_request(site: Site) -> bool:
    """MockMvc's `get("/x")`, and REST Assured's, which may end a chain."""
    first = site.expression
    while first.receiver.syntax is Syntax.CALL:
        first = first.receiver
        if first.name in ("then", "extract"):
            return False
    is_start = first.name.lower() in VERBS or first.name in ("given", "when")
    return is_start and any(map(_TEST_REQUESTS.search, first.static_owners))


def _spell_format(made: Expression, strings: Strings) -> list[Text]:
    template, *values = (
        (made.receiver, *made.arguments) if made.name == "formatted" else (made.argument(0), *made.arguments[1:])
    )
    return strings.format(template, _FIELD, values)


def _spell_entity(made: Expression, strings: Strings) -> list[Text] | None:
    return strings.of(made.argument(0)) if made.receiver.code == "RequestEntity" else None


def _spell_path(made: Expression, strings: Strings) -> list[Text]:
    before = strings.of(made.receiver) if made.receiver.syntax is Syntax.CALL else [EMPTY]
    return strings.join((before, strings.of(made.argument(0)))) if made.receiver else []


def _spell_builder(made: Expression, strings: Strings) -> list[Text]:
    while made.syntax is Syntax.CALL and _KEEPS_URL.fullmatch(made.name):
        made = made.receiver
    return strings.of(made)


_VERBS = " ".join(VERBS)

RULES = (
    call(_VERBS, lambda site: _request(site, site.name), origin=_TEMPLATES),
    call(
        " ".join(f"{verb}For*" for verb in VERBS),
        lambda site: _request(site, site.name.partition("For")[0]),
        origin=_TEMPLATES,
    ),
    call("exchange execute", lambda site: _request(site, _verb(site.argument(1).name)), origin=_TEMPLATES),
    call("uri", _fluent_request),
    call(_VERBS, lambda site: _request(site, site.name), when=_is_test_request),
    Spells("format formatted", _spell_format),
    Spells("create fromUriString fromHttpUrl fromPath", lambda made, strings: strings.of(made.argument(0))),
    Spells(_VERBS, _spell_entity),
    Spells("path", _spell_path),
    Spells(lambda name: bool(_KEEPS_URL.fullmatch(name)), _spell_builder),
)
