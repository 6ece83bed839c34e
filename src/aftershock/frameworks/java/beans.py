"""The names of Spring's beans, with the qualifiers that ask for them, and the events that beans send each other.

Names and qualifiers are one namespace, so we err towards finding a bean. Libraries have beans too, so a new name is
wrong only where the type that is asked for is the repository's.
"""

import re

from msgspec.structs import replace

from aftershock.frameworks.java.spring import BEAN
from aftershock.frameworks.java.typed import binder, is_set, parameters, subject, values
from aftershock.frameworks.rules import call, decorator, subclass
from aftershock.languages.common.lower import tree
from aftershock.languages.common.lower.classes import CONSTRUCTOR, Is
from aftershock.languages.common.resolve.nominal import index
from aftershock.languages.common.resolve.nominal.types import UNKNOWN, Class, Type
from aftershock.languages.common.sites import Mark, Site
from aftershock.languages.common.sites.classes import Call, ClassSites
from aftershock.model.wiring import Declared, Lookup, Namespace, Used
from aftershock.model.wiring.text import HOLE

EVENT = Namespace("event", Lookup.EXACT, is_closed=False)

_OWN_BEAN = replace(BEAN, is_closed=True)
_STEREOTYPES = ("Component", "Service", "Repository", "Controller", "RestController", "Configuration", "Named")
_MAKES_NO_BEAN = re.compile(
    r"Transactional|Validated|Profile|Primary|Scope|Lazy|Order|DependsOn|Qualifier|RequestMapping|Conditional\w*"
)
_OF_LIBRARIES = re.compile(
    r"""(application)?[tT]askExecutor | taskScheduler | (jackson)?[oO]bjectMapper | dataSource | transactionManager
    | entityManagerFactory | sqlSession(Factory|Template) | messageSource | (cache|authentication)Manager | flyway
    | liquibase | (jdbc|namedParameterJdbc|transaction|redis|stringRedis|kafka|rabbit|jms|mongo)Template | mailSender
    | (mvc|default)[A-Z]\w+ | (handlerException|locale|multipart|view)Resolver | templateEngine
    | \w*[cC]onnectionFactory | \w+ListenerContainerFactory | requestMappingHandler\w+""",
    re.VERBOSE,
)
"""Auto-configuration makes these where the application does not."""
_MAY_BE_EMPTY = ("Optional", "ObjectProvider", "ObjectFactory", "Provider", "List", "Set", "Collection", "Map", "[]")
_PUBLISHES = "publishEvent registerEvent andEvent multicastEvent"
_PUBLISHER = re.compile(r"(Publisher|Multicaster|ApplicationContext)\Z")
_LISTENERS = "EventListener TransactionalEventListener ApplicationModuleListener"


def use_bean(site: Site, name: str, type: Type = UNKNOWN, doubt: str = "", *, is_optional: bool = False) -> None:
    file, name = binder(site), name.removeprefix("&")
    if HOLE in name or "{" in name:
        return
    if not type.of.path and (_OF_LIBRARIES.fullmatch(name) or name.lower() == type.of.simple.lower()):
        doubt = doubt or "a library makes a bean of that name"
    around = (*site.subject.decorators, *(site.subject.holder.decorators if site.subject.holder else ()))
    if any(each.name.startswith("ConditionalOn") and name in values(each, "name") for each in around):
        is_optional = True
    kinds = [type.of, *file.members.below(type.of)] if type.of.path else []
    is_own = any(map(file.container.is_component, kinds)) and site.name != "Named"
    is_own &= "." not in name and not name.endswith("Impl")  # as an imported and a generated class are called
    site.report(Used(_OWN_BEAN if is_own else BEAN, (name,), doubt=doubt, is_optional=is_optional))


def types_of_bean(file: ClassSites, name: str) -> list[Type]:
    """Where a component or a factory method of the repository has that name."""
    classes = file.classes
    components = filter(file.container.is_component, classes.listed(index.TITLED + name.lower()))
    found = [Type(each) for each in components if name in _names(file, each)]
    for cls in classes.listed(f"{index.HOLDS}Bean"):
        for title, method in ((title, it) for title, each in cls.info.methods.items() for it in each):
            marks = (it for it in file.annotations(cls, method.annotations) if it.name == "Bean")
            if any(name in (values(it, "value", "name") or [title]) for it in marks):
                found.append(classes.type(cls, method.returns, method.variables))
    return found


def _names(file: ClassSites, cls: Class) -> list[str]:
    marks = (each for each in file.annotations(cls, cls.info.annotations) if each.name in _STEREOTYPES)
    title = cls.info.key
    return [name for each in marks for name in values(each, "value")] or [
        title if title[:2].isalpha() and title[:2].isupper() else title[:1].lower() + title[1:]
    ]


def _component(site: Site) -> None:
    """An annotation that we do not know may make a bean too, and may name it."""
    file, cls = binder(site), subject(site).cls
    if cls.info.flags & (Is.ANNOTATION | Is.LOCAL):
        return
    unknown = [
        each
        for each in site.subject.decorators
        if each.name not in _STEREOTYPES and not _MAKES_NO_BEAN.fullmatch(each.name)
        if not any(file.matcher.has(each.name, mark) for mark in (Mark.INERT, Mark.MAPPED))
    ]
    is_bean = file.container.is_component(cls) or file.container.is_repository(cls)
    is_proxied = site.subject.is_interface and not file.members.below(cls)  # a scan may make one of it
    for name in _names(file, cls) if is_bean or unknown or is_proxied else ():
        site.report(Declared(BEAN, name, is_certain=is_bean))
    for name in (name for each in unknown for name in values(each, "value", "name", "qualifiers", "contextId")):
        if name.isidentifier():
            site.report(Declared(BEAN, name, is_certain=False))


def _factory(site: Site) -> None:
    for name in values(site.expression, "value", "name") or [site.subject.title]:
        site.report(Declared(BEAN, name, is_certain="{" not in name))


def _qualifier(site: Site) -> None:
    """On what is injected it asks for a name, and on what is made it gives one."""
    file, it = binder(site), subject(site)
    method = it.method
    is_mock = any(each.name.endswith(("MockBean", "MockitoBean")) for each in it.decorators)
    is_setter = method and not it.is_variable and len(method.parameters) == 1 and not it.decorator("Bean", "Provides")
    if is_mock or not (it.is_variable or is_setter):
        for name in values(site.expression, "value"):
            site.report(Declared(BEAN, name))
        return
    marks = file.annotations(it.cls, method.annotations) if method else it.decorators
    is_injected = any(file.matcher.has(each.name, mark) for each in marks for mark in (Mark.INJECTS, Mark.FACTORY))
    if method in it.cls.info.methods.get(CONSTRUCTOR, ()):
        is_injected |= file.container.is_component(it.cls)
    type = it.type if it.is_variable else next(iter(parameters(site).values()))
    is_optional = (
        type.of.simple in _MAY_BE_EMPTY
        or bool(it.decorator("Nullable"))
        or any(is_set(each, "required", "false") for each in (*marks, *it.decorators))
    )
    # Lombok copies it from a field to the constructor only if it is told to.
    doubt = "" if is_injected else "the container does not read that qualifier"
    for name in values(site.expression, "value"):
        use_bean(site, name, type, doubt, is_optional=is_optional)


def _asks(site: Site) -> None:
    for name in values(site.expression, "name" if site.name == "Resource" else "value"):
        use_bean(site, name, subject(site).type if site.name == "Resource" and subject(site).is_variable else UNKNOWN)


def _gets(site: Site) -> None:
    assert isinstance(site.subject, Call)
    wanted = site.subject.given[-1].args if len(site.subject.given) == 2 else ()
    first, *others = site.strings(site.argument(0))
    use_bean(site, first, wanted[0] if wanted else UNKNOWN, is_optional=bool(others))


def _registers(site: Site) -> None:
    for name in site.strings(site.argument(int(site.name == "registerAlias"))):
        site.report(Declared(BEAN, name, is_certain=False))


def _mocks(site: Site) -> None:
    for name in values(site.expression, "name"):
        site.report(Declared(BEAN, name))


# Events


def _payload(type: Type) -> Class:
    return (type.args[0] if type.args and type.of.simple == "PayloadApplicationEvent" else type).of


def _listens(site: Site) -> None:
    file, it = binder(site), subject(site)
    named = [each.code for key in ("value", "classes") for each in site.argument(None, key).items]
    kinds = [file.classes.named(it.cls, each) for each in named] or map(_payload, parameters(site).values())
    for each in kinds:
        site.report(Declared(EVENT, each.name))
    if it.method and it.type.of.path:
        _publish(site, it.type)


def _is_listener(site: Site) -> None:
    file, cls = binder(site), subject(site).cls
    for above in file.members.ancestors_that(cls, _is_listener_interface):
        type = file.members.ancestry(cls)[above]
        if type.args and not type.args[0].variable:
            member = "onApplicationEvent" if "onApplicationEvent" in cls.info.methods else ""
            is_named = not cls.info.flags & Is.ANONYMOUS
            site.report(Declared(EVENT, _payload(type.args[0]).name, member=member if is_named else ""))


def _is_listener_interface(cls: Class) -> bool:
    return cls.simple == "ApplicationListener"


def _publish(site: Site, type: Type) -> None:
    """The listeners of its class and of those above run. Those of a subclass may."""
    members, cls = binder(site).members, _payload(type)
    for each in members.ancestry(cls):
        site.report(Used(EVENT, (each.name,), is_optional=True))
    for each in members.below(cls) if cls.path else ():
        site.report(Used(EVENT, (each.name,), doubt="the event is of another class", is_optional=True))
    if cls is UNKNOWN.of or cls is members.classes.root or type.variable or cls.simple == "ApplicationEvent":
        site.report(Used(EVENT, (HOLE,), is_optional=True))


def _publishes(site: Site) -> None:
    assert isinstance(site.subject, Call)
    _publish(site, site.subject.given[0])


def _holds_publisher(cls: Class) -> bool:
    return bool(cls.path) and any(_PUBLISHER.search(it.type.simple) for it in cls.info.fields.values())


def _hands_on_publisher(site: Site) -> None:
    """As in `events.forEach(publisher::publishEvent)`, which shows nothing of the event's class."""
    file, cls = binder(site), subject(site).cls
    has_publisher = bool(file.members.ancestors_that(cls, _holds_publisher))
    for method in (it for overloads in cls.info.methods.values() for it in overloads):
        if has_publisher or any(_PUBLISHER.search(it.simple) for it in method.parameters):
            steps = file.results(cls, method, with_statements=True)
            nodes = filter(None, (getattr(step, "node", None) for step in steps))
            for part in (it for node in nodes for it in tree.walk(node)):
                if type(part) is tree.Reference and part.name in _PUBLISHES.split():
                    with file.at(site, cls.id_of(method), part.line) as place:
                        _publish(place, UNKNOWN)


def _returns_events(site: Site) -> None:
    type = subject(site).type
    is_several = not type.of.path and type.of.simple != "PayloadApplicationEvent"
    _publish(site, next(iter(type.args), UNKNOWN) if is_several else type)


RULES = (
    subclass("*", _component),
    decorator("Bean", _factory),
    decorator("Qualifier", _qualifier),
    decorator("Named", _qualifier, when=lambda site: "org.mapstruct" not in site.expression.static_owners),
    decorator("DependsOn Resource Async Lookup", _asks),
    decorator("MockBean MockitoBean", _mocks),
    call("getBean", _gets),
    call("registerBean registerBeanDefinition registerSingleton registerAlias", _registers),
    call("named", _registers, origin=r".*\bNames\.named"),
    decorator(_LISTENERS, _listens),
    subclass("*", _is_listener),
    call(_PUBLISHES, _publishes),
    subclass("*", _hands_on_publisher),
    decorator("DomainEvents", _returns_events),
)
