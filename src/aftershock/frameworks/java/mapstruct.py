"""MapStruct's mappers: the properties that `@Mapping` names, and those that a method maps since their names agree."""

import re
from functools import partial

from aftershock.frameworks.java.typed import (
    binder,
    count_arguments,
    is_from,
    is_set,
    parameters,
    subject,
    use_method,
    use_path,
    values,
)
from aftershock.frameworks.rules import decorator, function
from aftershock.languages.common.lower.classes import Is
from aftershock.languages.common.resolve.nominal.types import UNKNOWN, Type
from aftershock.languages.common.sites import Site
from aftershock.languages.java.resolve import properties
from aftershock.languages.java.resolve.properties import Access, Need
from aftershock.model.wiring import Declared, Lookup, Namespace, Used

QUALIFIER = Namespace("mapping qualifier", Lookup.EXACT, is_closed=False)

_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*+"|'[^']*+'|\w++|\S""")
_READ = Need(Access.READ)
_BY_NAME = Need(Access.READ, is_guess=True, doubt="the target's property of that name is meant to stay unset")


def _sides(site: Site) -> tuple[dict[str, Type], Type]:
    """The sources by name, and the target."""
    file, it = binder(site), subject(site)
    sources, target = {}, it.type
    for name, marks, written in file.parameters(it.method):
        type, simple = file.classes.type(it.cls, written), {each.simple for each in marks}
        if "MappingTarget" in simple:
            target = type
        elif simple.isdisjoint(("Context", "TargetType")):
            sources[name] = type
    return sources, target


def _mapping(site: Site) -> None:
    sources, target = _sides(site)
    for path in values(site.expression, "target"):
        access = Access.ANY if "." in path or is_set(site.expression, "ignore") else Access.WRITE
        starts = dict.fromkeys(("", *parameters(site).keys() - sources), target)
        _follow(site, starts, path, Need(access, takes_subclasses=True))  # a factory may make one
    for path in values(site.expression, "source"):
        _follow(site, {"": next(iter(sources.values())) if len(sources) == 1 else UNKNOWN, **sources}, path, _READ)
    for code in values(site.expression, "expression", "defaultExpression", "conditionExpression"):
        _expression(site, ["", *_TOKEN.findall(code), ""])
    for name in values(site.expression, "qualifiedByName", "conditionQualifiedByName"):
        site.report(Used(QUALIFIER, (name,)))


def _follow(site: Site, starts: dict[str, Type], path: str, need: Need) -> None:
    """A path starts at a parameter, or at a property of the only one, which is under ""."""
    first, *rest = path.split(".")
    if not first:
        return
    find = partial(properties.find, binder(site).members, need=need)
    is_parameter = first in starts
    if is_parameter and find(starts[""], first):  # it may be either
        is_parameter = bool(rest and rest[0] and find(starts[first], rest[0]))
    use_path(site, starts[first if is_parameter else ""], rest if is_parameter else [first, *rest], need)


def _expression(site: Site, tokens: list[str]) -> None:
    """Java, of which the chains of calls that start at a parameter are followed."""
    given = parameters(site)
    for start in (at for at, word in enumerate(tokens) if word in given and tokens[at - 1] != "."):
        type, at = given[tokens[start]], start + 1
        while type.of.path and tokens[at : at + 3 : 2] == [".", "("]:
            count, end = count_arguments(tokens, at + 2)
            type, at = use_method(site, type, tokens[at + 1], count), end


def _implemented(site: Site) -> None:
    """The generated code calls the accessors of both sides, and is not in the repository."""
    file, it = binder(site), subject(site)
    sources, target = _sides(site)
    for type in (*sources.values(), target):
        file.uses.hook(file.container.carried(type), site.line)
    marks = [each for each in it.decorators if each.name not in ("Mappings", "Named", "Override")]
    named = {path.partition(".")[0] for each in marks for path in values(each, "target")}
    if len(sources) == 1 and target.of.path and "" not in named and all(each.name == "Mapping" for each in marks):
        for name in (it for each in file.members.ancestry(target.of) for it in each.info.instance_fields()):
            if name not in named:
                use_path(site, next(iter(sources.values())), [name], _BY_NAME)


def _qualifies(site: Site) -> None:
    for name in values(site.expression, "value"):
        site.report(Declared(QUALIFIER, name))


def _is_generated(site: Site) -> bool:
    """The mappings of a method with a body are ignored, and those of a shared configuration are only inherited."""
    it = subject(site)
    return bool(it.method and it.method.flags & Is.ABSTRACT and not it.cls.info.annotation("MapperConfig"))


def _is_mapper_method(site: Site) -> bool:
    it = subject(site)
    marks = it.holder.decorators if it.holder and _is_generated(site) else ()
    return any(each.name == "Mapper" and "org.mapstruct" in each.static_owners for each in marks)


RULES = (
    decorator("Mapping", _mapping, when=lambda site: _is_generated(site) and is_from("org.mapstruct")(site)),
    decorator("Named", _qualifies, when=is_from("org.mapstruct")),
    function("*", _implemented, when=_is_mapper_method),
)
