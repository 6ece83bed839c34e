"""The templates of Django's class-based views: the one that a view names, and the one that is named for its model.

A list view tries its model's after its own. The other views use their model's only if they name none.
"""

import re
from collections.abc import Sequence

from aftershock.frameworks.actions import Selector, Uses
from aftershock.frameworks.python.orm import class_name
from aftershock.frameworks.python.templates import template_path
from aftershock.frameworks.rules import call, subclass, variable
from aftershock.frameworks.templates import TEMPLATE_FILE
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import Expression
from aftershock.model.wiring import Used
from aftershock.model.wiring.text import HOLE

_SUFFIXES = {
    "ListView": "_list",
    "FilterView": "_filter",
    "DetailView": "_detail",
    "CreateView": "_form",
    "UpdateView": "_form",
    "DeleteView": "_confirm_delete",
    "ArchiveIndexView": "_archive",
    **{f"{it}ArchiveView": f"_archive_{it.lower()}" for it in ("Year", "Month", "Week", "Day")},
    "TodayArchiveView": "_archive_today",
}
_LISTS = re.compile(r"List|Archive|FilterView|TableView|MultipleObject")
_LISTS_NOTHING = re.compile(r"django\..*(?<!Mixin)\Z|.*(Template|Detail|Form|Create|Update|Delete)View\Z")
_MANAGER = re.compile(r"\b([A-Z]\w*)\.\w*(?:objects|manager)\b")
_CHOOSES = re.compile(r"def (get_template_names|render_to_response)\(|self\.template_name = ")


def _defaults(bases: Sequence[Expression], options: Sequence[Expression], code: str) -> list[str]:
    """The folder is the label of the model's application, which this file does not show."""
    given = {it.keyword: it for it in options}
    models = [class_name(given["model"]) or HOLE] if "model" in given else []
    models += _MANAGER.findall(code) or [HOLE] * (not models or "queryset" in code)
    suffix = next((end for it in bases for name, end in _SUFFIXES.items() if class_name(it).endswith(name)), "_list")
    if (own := given.get("template_name_suffix")) is not None:
        suffix = HOLE if own.literal is None else own.literal
    return [f"{HOLE}/{it.lower()}{suffix}.html" for it in dict.fromkeys(models)]


def _named(site: Site, name: Expression, bases: Sequence[Expression], options: Sequence[Expression], code: str) -> None:
    """A base of the project's own may be a list view."""
    names = [it.qualified or it.code for it in bases]
    may_list = any(map(_LISTS.search, names)) or not any(map(_LISTS_NOTHING.match, names))
    doubt = "the view chooses another" if _CHOOSES.search(code) else ""
    fallbacks = tuple(_defaults(bases, options, code)) if may_list else ()
    Uses(TEMPLATE_FILE, Selector(lambda _: name), template_path, doubt, fallbacks=fallbacks)(site)


def _unnamed(site: Site, bases: Sequence[Expression], options: Sequence[Expression], code: str) -> None:
    is_generic = any(it.qualified.startswith("django") and class_name(it) in _SUFFIXES for it in bases)
    if is_generic and not _CHOOSES.search(code) and all(it.keyword != "template_name" for it in options):
        for name in (it for it in _defaults(bases, options, code)[:1] if it.count(HOLE) == 1):
            site.report(Used(TEMPLATE_FILE, (name,), doubt="the view is given another", is_likely=True))


def _attribute(site: Site) -> None:
    view = site.expression.holder
    _named(site, site.expression, view.arguments, view.entries, view.code)


def _as_view(site: Site) -> None:
    if name := site.argument(None, "template_name"):
        _named(site, name, [site.receiver], site.arguments, site.expression.code)
    else:
        _unnamed(site, [site.receiver], site.arguments, site.expression.code)


def _subclass(site: Site) -> None:
    _unnamed(site, site.arguments, site.expression.entries, site.expression.code)


RULES = (
    variable("template_name", _attribute, when=lambda site: site.build.level == "class"),
    call("as_view", _as_view),
    subclass("*", _subclass, mentions=("django.views", "django_filters.views")),
)
