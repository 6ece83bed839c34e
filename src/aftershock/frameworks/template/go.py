"""Go's templates: the names that they define, and those that they run."""

import re

from msgspec.structs import replace

from aftershock.frameworks.rules import action
from aftershock.languages.common.sites import Site
from aftershock.model.wiring import Declared, Lookup, Namespace, Used

NAMED_TEMPLATE = Namespace("Go template", Lookup.FILE)
"""A template has the name that an action defines, or that of its file."""
MAYBE_ELSEWHERE = replace(NAMED_TEMPLATE, is_closed=False)

_LEADING = re.compile(r'["`]([^"`]+)')


def _name(site: Site) -> str:
    """The lexer takes the data that follows it, such as `.`, for a part of the same argument."""
    first = site.argument(0)
    return found[1] if (found := _LEADING.match(first.code)) else "" if first.code else first.literal or ""


def _runs(site: Site) -> None:
    """Helm and Hugo supply templates of their own, whose names have several parts."""
    name = _name(site)
    is_own = name.isidentifier() or ("/" not in name and name.endswith((".html", ".tmpl", ".gohtml")))
    site.report(Used(NAMED_TEMPLATE if is_own else MAYBE_ELSEWHERE, (name,)))


RULES = (
    action("define block", lambda site: site.report(Declared(NAMED_TEMPLATE, _name(site))), when=_name),
    action("template", _runs, when=_name),
)
