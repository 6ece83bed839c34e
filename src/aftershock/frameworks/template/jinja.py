"""The templates of Django and Jinja: the others that they take in, and the URLs, tags and filters that they name."""

from aftershock.frameworks.actions import Uses, arg
from aftershock.frameworks.rules import Action, call, tag, template_filter
from aftershock.frameworks.templates import FILTER, FUNCTION, LINK, TAG, TAG_LIBRARY, TEMPLATE_FILE
from aftershock.languages.common.sites import Site
from aftershock.model.wiring import Declared, Namespace, Used
from aftershock.model.wiring.text import HOLE

_OWN_TAGS = frozenset(
    """
    autoescape block blocktrans blocktranslate break cache call comment continue csrf_token cycle debug do elif else
    empty extends filter firstof for from get_current_language if ifchanged import include language load localize lorem
    macro now partial partialdef plural querystring regroup resetcycle set spaceless static templatetag trans translate
    url widthratio with
    """.split()  # noqa: SIM905
)
_OWN_FILTERS = frozenset(
    """
    abs add addslashes apnumber attr batch capfirst capitalize center cut date default default_if_none dictsort
    divisibleby escape escapejs filesizeformat first float floatformat force_escape format groupby indent int intcomma
    intword items join json_script last length linebreaks linebreaksbr list ljust localtime lower map max min
    naturalday naturaltime ordinal pluralize pprint random reject replace reverse rjust round safe select slice slugify
    sort string stringformat striptags sum time timesince timeuntil timezone title tojson trim truncate truncatechars
    truncatewords unique upper urlencode urlize utc wordcount wordwrap yesno
    """.split()  # noqa: SIM905
)
"""A project may define one of these too, and lose nothing but its behaviour by dropping that."""


def endpoint(name: str) -> str:
    """One that starts with a dot is in the blueprint that serves the request."""
    return HOLE + name if name.startswith(".") else name


def _words(site: Site) -> list[str]:
    return [each.code for each in site.arguments]


def _takes_in(site: Site) -> None:
    is_optional = "missing" in _words(site) or (site.argument(0).literal or "").startswith(("./", "../"))
    Uses(TEMPLATE_FILE, arg(0), _without_part, is_optional=is_optional)(site)


def _without_part(name: str) -> str:
    """A relative name is matched by its end, and `page.html#row` is a part of a file."""
    return name.partition("#")[0].rpartition("./")[2]


def _url(site: Site) -> None:
    Uses(LINK, arg(0), doubt="the template allows for no URL" if "as" in _words(site) else "")(site)


def _load(site: Site) -> None:
    """A library that is not ours may have any tag or filter."""
    words = _words(site)
    for library in words[-1:] if "from" in words else words:
        site.report(Used(TAG_LIBRARY, (f"templatetags/{library}.py",)))
        for namespace in (TAG, FILTER):
            site.report(Declared(namespace, HOLE, package=library))


def _uses_own_name(namespace: Namespace, built_in: frozenset[str] = frozenset()) -> Action:
    return lambda site: site.report(Used(namespace, (site.name,), is_optional=site.name in built_in))


RULES = (
    tag("extends include import from", _takes_in),
    tag("url", _url),
    tag("load", _load),
    call("url_for url_path_for", Uses(LINK, arg(0, "endpoint", "name"), endpoint)),
    tag(lambda name: name not in _OWN_TAGS and not name.startswith("end"), _uses_own_name(TAG)),
    template_filter("*", _uses_own_name(FILTER, _OWN_FILTERS)),
    call("*", _uses_own_name(FUNCTION)),
)
