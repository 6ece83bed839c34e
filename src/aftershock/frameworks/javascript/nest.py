"""NestJS: the routes of controllers with their prefixes and versions, and the messages of microservices."""

from collections.abc import Iterator, Sequence

from aftershock.frameworks.javascript.brokers import FIRST
from aftershock.frameworks.remote import Publishes, Subscribes, keep_constant, only
from aftershock.frameworks.rules import call, decorator, method, module
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import MISSING, Expression, Syntax
from aftershock.model.wiring import URL, Declare
from aftershock.model.wiring.routes import VERBS, Route
from aftershock.model.wiring.text import EMPTY, Reference, Referent, Text

_VERBS = {verb.title(): [verb] for verb in VERBS} | {"All": [], "Sse": ["get"]}
_GLOBAL_PREFIX = Reference(("<prefix>",), Referent.SETTING)
_VERSION_START = Reference(("<version-start>",), Referent.SETTING)
_DEFAULT_VERSION = Reference(("<default-version>",), Referent.SETTING)


def _mounted(names: Sequence[str]) -> Reference:
    """The prefix that some other code gives a module or a controller."""
    return Reference((*names, "<mounted>"), Referent.OPTIONAL)


def _route(site: Site) -> None:
    for start, prefix in _prefixes(site):
        for own in _paths(site, site.argument(0)):
            path = Text.of(prefix, "/", own)
            route = Route.parse(str(path), _VERBS[site.name], Text.of(start, "/", path))
            site.declare(Declare(URL, route), [site.subject.register])


def _prefixes(site: Site) -> Iterator[tuple[Text, Text]]:
    """What other files put before a controller's path, and that path. Nothing for a class that is no controller."""
    holder = site.subject.holder
    version = next((each.argument(0) for each in site.subject.decorators if each.name == "Version"), MISSING)
    for controller in holder.decorators if holder else ():
        if holder and controller.name.endswith("Controller"):
            options = controller.argument(0)
            for segment in _versions(site, version or options.option("version")):
                for path in _paths(site, options.option("path") if options.syntax is Syntax.MAP else options):
                    yield Text.of(_GLOBAL_PREFIX, "/", segment, "/", _mounted([holder.title])), path


def _versions(site: Site, versions: Expression) -> list[Text]:
    """The segment of each, which is left out unless the application has its versions in the URL."""
    if not versions:
        return [Text.of(_DEFAULT_VERSION)]
    numbers = _numbers(site, versions)
    return [Text.of(Reference(_VERSION_START.names, Referent.SETTING, it)) if it else EMPTY for it in numbers]


def _numbers(site: Site, versions: Expression) -> list[Text | None]:
    return [None if each.name == "VERSION_NEUTRAL" else site.likely_texts(each)[0] for each in versions.items]


def _paths(site: Site, paths: Expression) -> list[Text]:
    return [text for path in paths.items for text in site.likely_texts(path)] if paths else [EMPTY]


def _mount_controllers(site: Site) -> None:
    """A controller is mounted where its module is."""
    for controller in site.argument(0).option("controllers").items:
        _mount(site, controller, Text.of(_mounted([site.subject.title])))


def _mount_modules(site: Site) -> None:
    """A module is mounted where the routes of a `RouterModule` put it, wherever the file writes those."""
    pending = [site.expression] if site.file.mentions("Route") and site.file.mentions("@nestjs/") else []
    while pending:
        each = pending.pop()
        if each.option("path") and each.option("module", "children"):
            _mount_below(site, each, EMPTY)
        else:
            pending += each.parts


def _mount_below(site: Site, route: Expression, above: Text) -> None:
    prefix = Text.of(above, "/", only(_paths(site, route.option("path"))))
    for each in (*route.option("module").items, *route.option("children").items):
        if each.syntax is Syntax.MAP:
            _mount_below(site, each, prefix)
        else:
            _mount(site, each, prefix)


def _mount(site: Site, holder: Expression, prefix: Text) -> None:
    if holder.names:
        keep_constant(site, _mounted(holder.names), prefix)


def _set_prefix(site: Site) -> None:
    if site.arguments:
        keep_constant(site, _GLOBAL_PREFIX, only(site.likely_texts(site.argument(0))))


def _enable_versioning(site: Site) -> None:
    options = site.argument(0)
    if options and not options.option("type").code.endswith("URI"):
        return
    prefix = options.option("prefix")
    start = Text.of("v") if not prefix else EMPTY if prefix.code == "false" else site.likely_texts(prefix)[0]
    keep_constant(site, _VERSION_START, start)
    if default := options.option("defaultVersion"):
        segments = [Text.of(start, number) if number else EMPTY for number in _numbers(site, default)]
        keep_constant(site, _DEFAULT_VERSION, only(segments))


RULES = (
    decorator(" ".join(_VERBS), _route),
    decorator("Module", _mount_controllers, mentions=("@nestjs/",)),
    module(_mount_modules, mentions=("module:", "children:")),
    call("setGlobalPrefix", _set_prefix),
    call("enableVersioning", _enable_versioning),
    decorator("EventPattern MessagePattern", Subscribes(FIRST)),
    method(
        "send emit", Publishes(FIRST), mentions=("@nestjs/microservices",), when=lambda site: len(site.arguments) == 2
    ),
)
