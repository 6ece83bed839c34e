"""What the rules for Java ask of the binder: the types at a site, and the classes and members that a string names."""

from collections.abc import Callable, Sequence

from aftershock.languages.common.lower.classes import CONSTRUCTOR, Is
from aftershock.languages.common.resolve.nominal.types import UNKNOWN, Type
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.classes import ClassSites, Typed
from aftershock.languages.common.sites.expressions import Expression
from aftershock.languages.java.project.layout import Settings
from aftershock.languages.java.resolve import properties


def binder(site: Site) -> ClassSites:
    assert isinstance(site.file, ClassSites)
    return site.file


def subject(site: Site) -> Typed:
    assert isinstance(site.subject, Typed)
    return site.subject


def settings(site: Site) -> Settings:
    return Settings.parse(binder(site).classes.declarations.settings(subject(site).cls.path))


def is_from(*packages: str) -> Callable[[Site], bool]:
    """For an annotation whose name other libraries use too."""
    return lambda site: any(each.startswith(packages) for each in site.expression.static_owners)


def values(annotation: Expression, *keys: str) -> list[str]:
    """The strings that some of its elements give."""
    return [it.literal for key in keys for it in annotation.argument(None, key).items if it.literal]


def is_set(annotation: Expression, key: str, value: str = "true") -> bool:
    return any(each.name == value for each in annotation.argument(None, key).items)


def parameters(site: Site) -> dict[str, Type]:
    """Those of the annotated method at hand."""
    cls, method = subject(site).cls, subject(site).method
    given = zip(method.names, method.parameters, strict=False) if method else ()
    return {name: binder(site).classes.type(cls, it, method.variables) for name, it in given if method}


def use_path(site: Site, start: Type, path: Sequence[str], need: properties.Need) -> Type:
    return properties.follow(binder(site).members, binder(site).uses, start, path, need, site.line)


def use_class(site: Site, name: str) -> Type:
    """By its full name."""
    file, user = binder(site), subject(site).cls
    cls = file.classes.full(name.replace("$", "."), user.path)
    if cls.path:
        file.uses.edge(cls.id, "references", site.line, "inferred")
    elif cls.is_opaque and "." in name:
        file.absence.of_class(user, name, cls, site.line)
    return Type(cls)


def use_method(site: Site, on: Type, name: str, count: int) -> Type:
    """One that is picked at run time, by its name and the number of its arguments, so a subclass may have it."""
    file = binder(site)
    kinds = [on.of, *(file.members.below(on.of) if name != CONSTRUCTOR else ())] if on.of.path else []
    named = (it for kind in kinds for it in file.members.methods(kind, name))
    found = [it for it in named if len(it.parameters) == count or it.info.flags & Is.VARIADIC]
    for each in (it for it in found if it.owner.path):
        file.uses.edge(each.id, "calls", site.line, "inferred")
    if not found:
        file.absence.of_method([on.of], name, [UNKNOWN] * count, site.line)
    return found[0].returns if len({each.returns for each in found}) == 1 else UNKNOWN


def count_arguments(tokens: Sequence[str], start: int) -> tuple[int, int]:
    """For the bracket that opens at `start`: how many it holds, and the place after it."""
    depth = count = 0
    for at in range(start, len(tokens)):
        depth += (tokens[at] in ("(", "[", "{")) - (tokens[at] in (")", "]", "}"))
        count += depth == 1 and tokens[at] == ","
        if not depth:
            return count + (at > start + 1), at + 1
    return count + 1, len(tokens)
