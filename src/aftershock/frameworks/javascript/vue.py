"""The components and directives that a Vue application registers, so that markup can use them without an import."""

from aftershock.frameworks.rules import method
from aftershock.languages.common.sites import Site
from aftershock.languages.javascript.lower.components.markup import COMPONENT
from aftershock.languages.javascript.syntax.markup.reader import camel_case, pascal_case
from aftershock.model.wiring import Declared


def _registers(site: Site) -> None:
    name, given = site.argument(0).literal, site.argument(1)
    if name and given:
        spelled = pascal_case(name) if site.name == "component" else camel_case(f"v-{name}")
        site.report(Declared(COMPONENT, spelled, handler=given.ref))


RULES = (method("component directive", _registers),)
