"""Thymeleaf's templates: the others that they take in, and the getters and beans that their expressions read."""

import re

from aftershock.frameworks.java.spring import BEAN
from aftershock.frameworks.rules import attribute
from aftershock.frameworks.templates import TEMPLATE_FILE
from aftershock.languages.common.sites import Site
from aftershock.model.facts import UNKNOWN, CallKind
from aftershock.model.wiring import Declared, Lookup, Namespace, Used

FRAGMENT = Namespace("template fragment", Lookup.EXACT, is_closed=False)
"""Those of all files together, so we err towards finding one."""

_TEMPLATE = re.compile(r"(?:\A|~\{)\s*+'?/?([\w-][\w./-]*+)'?\s*+(?:::|[(}]|\Z)")
_SELECTOR = re.compile(r"\s*+(?:~\{)?[\w\s./'-]*+::\s*+([a-zA-Z][\w-]*+)\s*+(?:[(}]|\Z)")
_ELEMENT = re.compile(
    r"aside|body|button|div|footer|form|head|header|input|link|main|menu|nav|script|select|table|title"
)
_EXPRESSION = re.compile(r"([$*])\{([^{}]*+)")
_NAME = re.compile(r"'[^']*+'|([@#.]?)\b([a-zA-Z]\w*+)(\s*+\()?")


def _takes_in(site: Site) -> None:
    """A fragment that is passed on, or that has a fallback, need not exist."""
    text = site.argument(0).literal or ""
    if found := _SELECTOR.match(text):
        may_select = _ELEMENT.fullmatch(found[1]) or "?" in text
        site.report(
            Used(FRAGMENT, (found[1],), doubt="it selects an element, or may select none" if may_select else "")
        )
    for found in _TEMPLATE.finditer(text):
        if found[1] not in ("this", "_"):
            name = found[1] if "." in found[1] else f"{found[1]}.html"
            is_needed = not text[: found.start()].strip() and "?:" not in text
            site.report(Used(TEMPLATE_FILE, (name,), doubt="" if is_needed else "that fragment may be missing"))


def _declares(site: Site) -> None:
    site.report(Declared(FRAGMENT, (site.argument(0).literal or "").partition("(")[0].strip()))


def _reads(site: Site) -> None:
    """`owner.lastName` calls `getLastName`, and so does `*{lastName}`."""
    for kind, code in _EXPRESSION.findall(site.argument(0).literal or ""):
        for sign, name, call in _NAME.findall(code):
            if sign == "@":
                site.report(Used(BEAN, (name,)))
            elif name and not call and (sign == "." or (kind == "*" and not sign)):
                for prefix in ("get", "is"):
                    site.build.member(UNKNOWN, prefix + name[0].upper() + name[1:], site.line, CallKind.CALLEE)


RULES = (
    attribute("replace insert include decorate decorator substituteby", _takes_in),
    attribute("fragment ref", _declares),
    attribute("*", _reads),
)
