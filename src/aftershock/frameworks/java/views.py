"""The templates that Spring's controllers name as their views, and those that code hands to Thymeleaf's engine.

A view has no suffix. It gets the one that the repository's templates have; if they have several, any may be meant.
"""

import re
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from aftershock.frameworks.java.typed import binder, settings, subject
from aftershock.frameworks.rules import call, function, new, subclass
from aftershock.frameworks.templates import TEMPLATE_FILE
from aftershock.languages.common.sites import Mark, Site
from aftershock.languages.common.sites.expressions import Expression, Syntax
from aftershock.languages.java.project.layout import VIEW
from aftershock.model.wiring import Declared, Used
from aftershock.model.wiring.text import HOLE

_VIEW = replace(
    TEMPLATE_FILE, errors="TemplateInputException", elsewhere=VIEW.pattern, folders=r"(templates|WEB-INF(/\w+)?)/\Z"
)
_ANY_VIEW = replace(_VIEW, is_closed=False)
_NAME = re.compile(rf"/?([\w-][\w./{HOLE}-]*+)\s*+(?:::.*)?")
"""Which leaves out `redirect:` and `forward:`."""
_MAX_HELPERS = 16


def _renders(site: Site, name: Expression) -> None:
    """A test, or an engine of one's own, may have other places for templates."""
    for text in site.strings(name):
        _use(site, text, is_closed=site.name != "process" and not site.file.is_in_test)


def _use(site: Site, text: str, doubt: str = "", *, is_closed: bool = False) -> None:
    if found := _NAME.fullmatch(text):
        suffixes = [""] if "." in found[1] else settings(site).views or [".html"]
        namespace = _VIEW if is_closed and len(suffixes) == 1 and suffixes[0] else _ANY_VIEW
        for suffix in suffixes:  # the framework has a page for errors
            site.report(Used(namespace, (found[1] + suffix,), doubt=doubt, is_optional=found[1] == "error"))


def _returns_view(site: Site) -> bool:
    file, it = binder(site), subject(site)
    if it.type.of.simple != "String" or not it.method or not it.cls.info.annotation("Controller", "ControllerAdvice"):
        return False
    line, name = file.members.ancestry(it.cls), site.name
    namesakes = [each.info for each in file.members.methods(it.cls, name) if each.info.matches(it.method)]
    marks = [(each, mark) for each in line for mark in each.info.annotations]
    marks += [(it.cls, mark) for each in namesakes for mark in each.annotations]
    own = (file.classes.named(owner, mark.name, in_header=True) for owner, mark in marks)
    names = {mark.simple for _, mark in marks} | {mark.simple for each in own for mark in each.info.annotations}
    is_handler = "ExceptionHandler" in names or any(
        each.name.endswith("Mapping") and file.matcher.has(each.name, Mark.HANDLER) for each in it.decorators
    )
    return is_handler and names.isdisjoint(("ResponseBody", "RestController", "RestControllerAdvice", "ModelAttribute"))


def _handles(site: Site) -> None:
    """What it returns, or what a method of its own class returns for it."""
    file, it = binder(site), subject(site)
    called = [it.method] if it.method else []
    for method in islice(called, _MAX_HELPERS):
        for result in (each for whole in file.results(it.cls, method) for each in _options(whole)):
            if result.syntax is Syntax.CALL and not result.receiver:
                helpers = [
                    each
                    for each in it.cls.info.methods.get(result.name, ())
                    if len(each.parameters) == len(result.arguments)
                ]
                called += helpers if len(helpers) == 1 else ()
            else:
                with file.at(site, it.cls.id_of(method), result.line) as place:
                    _renders(place, result)


def _options(expression: Expression) -> Iterator[Expression]:
    for each in expression.parts if expression.syntax is Syntax.CHOICE else ():
        yield from _options(each)
    if expression.syntax is not Syntax.CHOICE:
        yield expression


def _holds_engine(site: Site) -> None:
    """Such a class passes the names of its templates around before it renders them."""
    file, cls = binder(site), subject(site).cls
    if any(each.type.simple.endswith("TemplateEngine") for each in cls.info.fields.values()):
        for id, text in file.literals(cls):
            with file.at(site, id) as place:
                _use(place, text, "nothing renders it")


def _view_bean(site: Site) -> None:
    """A resolver may look a view up among the beans."""
    it = subject(site)
    line = binder(site).members.ancestry(it.type.of)
    if (it.is_class or it.decorator("Bean")) and any(not each.path and each.simple.endswith("View") for each in line):
        given = [each.literal for mark in it.decorators for key in mark.arguments for each in key.items if each.literal]
        for name in (*given, it.title[:1].lower() + it.title[1:]):
            site.report(Declared(_VIEW, f"{name}.{HOLE}", is_certain=False))


def _first_argument(site: Site) -> None:
    _renders(site, site.argument(0))


RULES = (
    function("*", _handles, when=_returns_view),
    new("ModelAndView", _first_argument),
    call("setViewName", _first_argument),
    call("view", _first_argument, origin=r"(.*\.)?Rendering\."),
    call("process", _first_argument, origin=r"(.*\.)?\w*TemplateEngine\."),
    subclass("*", _holds_engine),
    subclass("*", _view_bean),
    function("*", _view_bean, when=lambda site: site.subject.decorators),
)
