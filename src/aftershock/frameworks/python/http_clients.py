"""Calls to other programs over HTTP, with requests, httpx or a thin wrapper, and the constants in their URLs."""

import re

from aftershock.frameworks import remote
from aftershock.frameworks.rules import call, value, variable
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import Expression, Syntax
from aftershock.model.wiring.routes import VERBS
from aftershock.model.wiring.text import COMPUTED, EMPTY, Text

_LIBRARIES = ("requests.", "httpx.", "urllib.")
_TAKES_VERB = ("request", "stream", "_request", "make_request", "_make_request", "call_api")
_CLIENTS = ("requests", "httpx", "client", "session", "http", "api")
_SERVERS = ("app", "router")
_LOOKS_LIKE_URL = re.compile(r"""\(\s*(?:url=|f?["'](?:/|https?:|\{[^}]*\}/)|[\w.]*(?:url|URL)\b)""")
_MAY_BE_ADDRESS = re.compile(r"""f?["'][^\s"']*/""")


def _request(site: Site) -> None:
    written = site.expression
    is_client, takes_verb = written.receiver_code.endswith(_CLIENTS), site.name in _TAKES_VERB
    if not (is_client or takes_verb or _LOOKS_LIKE_URL.match(written.argument_code)):
        return  # most calls of `get` are a dictionary's
    if written.receiver_code.endswith(_SERVERS) or site.file.is_in_test:
        return
    verb, position = "" if site.name == "urlopen" else site.name.lstrip("_"), 0
    if takes_verb:  # a wrapper may take the two in either order
        position = int((site.argument(1).literal or "").lower() not in VERBS)
        verb = (site.argument(1 - position, "method").literal or "").lower()
    url = site.argument(position, "url", "path", "resource_path")
    if not url or (verb and verb not in VERBS):
        return
    if written.callee.qualified.startswith(_LIBRARIES):
        base = EMPTY
    else:
        base = remote.base_of(site, site.receiver, _given_base) if site.receiver else COMPUTED
    remote.report_calls(site, verb, base, remote.urls_in(site, url, is_client=is_client))


def _given_base(site: Site, made: Expression) -> Text | None:
    is_client = made.syntax is Syntax.CALL and made.name.endswith(("Client", "Session"))
    return remote.as_base(site, made.argument(None, "base_url")) if is_client else None


def _keep_constant(site: Site) -> None:
    name, held = site.build.owner, site.expression
    is_constant = held.syntax is Syntax.STRING or site.name.isupper()
    if (base := _given_base(site, held)) is not None:
        remote.keep_constant(site, f"{name}.{remote.BASE}", base)
    elif _MAY_BE_ADDRESS.match(held.head) or (is_constant and remote.names_address(name)):
        remote.keep_if_address(site, name, held)


RULES = (
    call(" ".join((*VERBS, *(f"_{verb}" for verb in VERBS), *_TAKES_VERB, "urlopen")), _request),
    variable(str.isupper, _keep_constant),
    value(_keep_constant, starts=rf"""{_MAY_BE_ADDRESS.pattern}|f?["'][^\s"']*["']|[\w.]*(Client|Session)\("""),
)
