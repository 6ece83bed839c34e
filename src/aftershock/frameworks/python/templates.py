"""The templates that code renders with Django or Jinja, and the tags and filters that it gives them."""

import re

from aftershock.frameworks.actions import ARGUMENTS, VALUE, Declares, Selector, Uses, arg, fixed
from aftershock.frameworks.rules import call, decorator, string, variable
from aftershock.frameworks.templates import FILTER, FUNCTION, TAG, TEMPLATE_FILE
from aftershock.languages.common.sites import Site, SiteKind
from aftershock.languages.common.sites.expressions import MISSING, Expression, Syntax
from aftershock.model.wiring import INLINE, TEMPLATE, Declared
from aftershock.model.wiring.text import HOLE

_DJANGO = ("django.",)
_FLASK = ("flask.", "quart.")
_FILE_NAME = re.compile(r"""f?["'][\w./{}%-]{1,200}\.(html?|txt|jinja2?|j2)["']""")
_REGISTERS = {
    "filter": FILTER,
    **dict.fromkeys(("tag", "simple_tag", "inclusion_tag", "simple_block_tag"), TAG),
}
_REGISTERS_WITH_FLASK = {
    f"{scope}template_{kind}": namespace
    for scope in ("", "app_", "add_", "add_app_")
    for kind, namespace in (("filter", FILTER), ("global", FUNCTION))
}
_LIBRARY = r"\Aregister\Z"
_REGISTRY = ("Library(", "import register", ", register")


def template_path(written: str) -> str:
    return written.partition("#")[0].removeprefix("./").lstrip("/")


def _renders(name: Selector) -> Uses:
    return Uses(TEMPLATE_FILE, name, template_path)


def _response_template(site: Site) -> Expression:
    """Starlette takes the name first or after the request, and Django always after it."""
    return site.argument(None, "name", "template") or next((it for it in site.arguments[:2] if it.literal), MISSING)


def _register(site: Site) -> None:
    """As a decorator, or as a call with the function among its arguments."""
    namespace = (_REGISTERS | _REGISTERS_WITH_FLASK)[site.name]
    given = [it for it in site.arguments if it.keyword in ("", "name") and site.name != "inclusion_tag"]
    name = site.argument(None, "name") or next((it for it in given if it.syntax is Syntax.STRING), MISSING)
    function = MISSING if site.kind is SiteKind.DECORATOR else next((it for it in given if it.names), MISSING)
    if function and not function.ref and not name:  # a local variable, as in a loop
        site.report(Declared(namespace, HOLE))
    elif title := site.subject.title or function.name or name:
        for each in site.strings(name) if name else [str(title)]:
            site.report(Declared(namespace, each, handler=function.ref))


def _may_be_template(site: Site) -> None:
    """It may be passed on to whatever renders it."""
    if _FILE_NAME.fullmatch(site.expression.code):
        Uses(TEMPLATE_FILE, VALUE, is_optional=True, doubt="nothing renders it")(site)


RULES = (
    call("render", _renders(arg(1, "template_name")), package=("django.shortcuts.",)),
    call("render_to_string get_template select_template", _renders(arg(0, "template_name")), package=_DJANGO),
    call("SimpleTemplateResponse", _renders(arg(0, "template")), package=_DJANGO),
    call("TemplateResponse", _renders(Selector(_response_template))),
    call("render_template stream_template", _renders(arg(0, "template_name_or_list")), package=_FLASK),
    call("get_template", Uses(TEMPLATE_FILE, arg(0, "name"), doubt="it is another kind of template"), receiver="."),
    decorator("inclusion_tag", _renders(arg(0, "filename"))),
    variable("*_template_name", _renders(VALUE), when=lambda site: site.build.level == "class"),
    string(_may_be_template, starts=_FILE_NAME.pattern),
    *(kind(" ".join(_REGISTERS), _register, receiver=_LIBRARY, mentions=_REGISTRY) for kind in (decorator, call)),
    *(kind(" ".join(_REGISTERS_WITH_FLASK), _register, receiver=".") for kind in (decorator, call)),
    # What a template that is not read may run
    variable("TEMPLATES", Declares(TEMPLATE, fixed("settings")), when=lambda site: site.build.level == "module"),
    decorator(" ".join(_REGISTERS), Declares(INLINE, fixed("tag")), receiver=_LIBRARY, mentions=_REGISTRY),
    call(" ".join(_REGISTERS), Declares(INLINE, fixed("tag"), ARGUMENTS), receiver=_LIBRARY, mentions=_REGISTRY),
    call("Template", Uses(INLINE), package=_DJANGO),
    call("from_string", Uses(INLINE), receiver="."),
    call("Template render render_to_string get_template TemplateResponse", Uses(TEMPLATE), package=_DJANGO),
    call("render_template render_template_string stream_template", Uses(TEMPLATE), package=_FLASK),
)
