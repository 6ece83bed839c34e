"""The pages that links lead to, and those that the browser tests of Playwright, Cypress and Puppeteer visit."""

import re

from aftershock.frameworks.rules import call, key, method
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import Expression, Syntax
from aftershock.model.wiring import PAGE, URL, Reach, Use, Used
from aftershock.model.wiring.routes import VERBS, Route
from aftershock.model.wiring.text import HOLE

_LINKS = ("a", "Link", "NextLink", "NuxtLink", "RouterLink", "ULink", "UButton", "nuxt-link", "router-link")
_LOCAL = re.compile(rf"https?://(localhost|127\.0\.0\.1|0\.0\.0\.0|{HOLE})|(?![a-z]+:|//)")
_QUERY = re.compile(rf"(?<=[a-zA-Z]){HOLE}+\Z")


def _link(site: Site, url: Expression, doubt: str = "") -> None:
    """A name with a suffix may as well be a static file's."""
    url = url.option("pathname", "path") or url
    base = HOLE if "{base}" in url.head and site.file.mentions("$app/paths") else ""
    for text in (each.removeprefix(base) for each in site.strings(url)):
        if text.startswith("/") and not text.startswith("//"):
            path = Route.of_url(_QUERY.sub("", text)).path
            if ("." not in path and path.strip("/*")) or path == "/":
                site.report(Used(PAGE, (path,), doubt=doubt))


def _attribute(site: Site) -> None:
    is_link = site.expression.enclosing[0].name in _LINKS
    _link(site, site.expression, "" if is_link else "something is put before that path")


def _navigate(site: Site) -> None:
    """SvelteKit's `redirect` takes the status first."""
    _link(site, site.argument(int(site.argument(0).head.isdigit())))


def _visit(site: Site) -> None:
    _send(site, "get", site.argument(0))
    _link(site, site.argument(0), "the test expects that")


def _request(site: Site) -> None:
    """`cy.request(url)`, perhaps with a verb before it, or with both as options."""
    first = site.argument(0)
    if (verb := (first.literal or "").lower()) in VERBS:
        _send(site, verb, site.argument(1))
    else:
        _send(site, "" if first.option("method") else "get", first)


def _send(site: Site, verb: str, url: Expression) -> None:
    """An address is relative to the suite's base URL."""
    if url.syntax is Syntax.MAP:
        verb, url = url.option("method").literal or verb, url.option("url")
    for text in (each for each in site.strings(url) if _LOCAL.match(each) and each != HOLE):
        site.report(Use(URL, Route.of_url(_QUERY.sub("", text.removeprefix(".")), verb), Reach.BROWSER))


RULES = (
    key("href to", _attribute, then=r"""\{?\s*(?:["'`]/|`\$\{base)"""),
    method("push replace prefetch", _navigate, receiver=r"router(\(\))?\Z"),
    call("redirect permanentRedirect goto", _navigate, package=("next/navigation.", "@sveltejs/kit.", "$app/")),
    call("navigateTo", _navigate, receiver=r"\A\Z"),
    method("goto", _visit, receiver=r"(page|tab|frame)\w*\Z", when=lambda site: site.arguments),
    method("visit", _visit, receiver=r"\Acy\Z", when=lambda site: site.arguments),
    method("request", _request, receiver=r"\Acy\Z", when=lambda site: site.arguments),
    call("createPage", _visit, mentions=("@nuxt/test-utils",), when=lambda site: site.arguments),
)
