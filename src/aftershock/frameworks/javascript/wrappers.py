"""A project's thin wrappers of an HTTP client: functions that send a request to a base and then their parameter."""

import re

from aftershock.frameworks import remote
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import MISSING, Expression, Syntax
from aftershock.model.wiring.text import COMPUTED, EMPTY, Reference, Text

_PATH_NAME = re.compile(r"(ur[li]|path(name)?|route|endpoint|resource|input)\Z", re.IGNORECASE)
_MAX_DEPTH = 5


def keep_base(site: Site, base: Text, url: Expression) -> None:
    """It is the base of the top-level definition around the call, and of all that this holds or returns."""
    before = _before_parameter(site, url, _MAX_DEPTH)
    if before is None:
        return
    is_whole = (before.leading_reference and base != COMPUTED) or str(before).startswith("http")
    whole = before if is_whole else Text.of(base, before)
    remote.keep_constant(
        site, f"{site.build.owner.partition('.')[0]}.{remote.BASE}", COMPUTED if whole == EMPTY else whole
    )


def inherited_base(made: Expression) -> Text | None:
    """Of a client that a function or a class of the project makes, as in `useApi()` or `new Api()`."""
    ref = made.callee.ref if made.syntax is Syntax.CALL else ()
    return Text.of(Reference((*ref, remote.BASE))) if ref else None


def is_passed_on(url: Expression) -> bool:
    """Whether it is a parameter that is named as a path."""
    return bool(_PATH_NAME.search(url.name)) and url.is_parameter


def _before_parameter(site: Site, url: Expression, depth: int) -> Text | None:
    """None unless a URL ends in such a parameter."""
    if not depth or url.is_parameter:
        return EMPTY if is_passed_on(url) else None
    if url.syntax in (Syntax.STRING, Syntax.SUM):
        *start, last = url.parts or [MISSING]
        end = _before_parameter(site, last, depth - 1)
        return None if end is None else Text.of(*(remote.only(site.likely_texts(each)) for each in start), end)
    if url.syntax is Syntax.CALL:
        return _through_helper(site, url, depth - 1)
    # The plain parameter is the choice for an address that is whole already.
    options = url.parts if url.syntax is Syntax.CHOICE else url.assigned
    found = {_before_parameter(site, each, depth - 1) for each in options}
    found = found - {EMPTY} or found
    return found.pop() if len(found) == 1 else None


def _through_helper(site: Site, call: Expression, depth: int) -> Text | None:
    """As in `fullUrl(path)`, where the same file defines that."""
    inner = _before_parameter(site, call.argument(0), depth)
    helper = next(iter(call.callee.assigned), MISSING) if inner is not None else MISSING
    if inner is not None and not helper and len(call.callee.ref) == 1:
        helper = next((it for it in site.file.top_level if it.keyword == call.name), MISSING)
    outer = _before_parameter(site, helper.result, depth)
    return None if inner is None or outer is None else Text.of(outer, inner)
