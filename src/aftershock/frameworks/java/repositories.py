"""Spring Data's repositories: the properties that a query method's name spells, and those of sorts and graphs."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from aftershock.frameworks.java.jpql import stored
from aftershock.frameworks.java.typed import binder, settings, subject, use_path, values
from aftershock.frameworks.rules import call, decorator, subclass
from aftershock.languages.common.lower.classes import Is, MethodInfo
from aftershock.languages.common.resolve.nominal.types import UNKNOWN, Class, Type
from aftershock.languages.common.sites import Mark, Site
from aftershock.languages.common.sites.expressions import Expression, Syntax

_PACKAGE = "org.springframework.data."
_SUBJECT = re.compile(r"(?:find|read|get|query|search|stream|count|exists|delete|remove)(?:[A-Z].*?)??By")
_JOINS = re.compile(r"(?:And|Or)(?=[A-Z])")
_ORDERS = re.compile(r"(?:Asc|Desc)(?=[A-Z]|\Z)")
_CASE = re.compile(r"(?:All)?Ignor(?:e|ing)Case")
_OPERATOR = re.compile(
    r"""(?: (?:Is)? (?: Not(?:Null|Like|Empty|Containing|Contains|In)? | (?:Less|Greater)Than(?:Equal)? | Between
    | Null | Before | After | Like | (?:Start|End)(?:ing|s)With | Empty | Contain(?:ing|s) | In | Near | Within
    | True | False ) | (?:Matches)?Regex | Matches | Exists | Equals | Is )\Z""",
    re.VERBOSE,
)
_LEAVES_DERIVED = re.compile(
    r"Override|Deprecated|Suppress\w+|\w*(Nullable|N(on|ot)[nN]ull)|EntityGraph|Cach\w+|Transactional|Modifying|Lock"
    r"|QueryHints?|RestResource|P(re|ost)(Authorize|Filter)|Secured|Async|Meta|Tailable"
)
"""Any other annotation may hold the query."""
_SORTS = ("by", "asc", "desc", "of", "and", "ascending", "descending", "withSort")
_MAX_DEPTH = 8


def _domain(site: Site, repository: Class) -> Type:
    """The class that a repository stores."""
    file = binder(site)
    line = file.members.ancestry(repository) if file.container.is_repository(repository) else {}
    wildcards = [f"{it}." for each in line if each.path for it in file.classes.imports(each).wildcards]
    for above, type in line.items():
        names = [above.name] if "." in above.name else wildcards
        is_base = not above.path and file.matcher.has(above.simple, Mark.REPOSITORY)
        if is_base and type.args and not type.args[0].variable and any(it.startswith(_PACKAGE) for it in names):
            return type.args[0]
    return UNKNOWN


def _is_derived(site: Site, owner: Class, name: str, method: MethodInfo) -> bool:
    members, repository = binder(site).members, subject(site).cls
    if not method.flags & Is.ABSTRACT or not all(_LEAVES_DERIVED.fullmatch(it.simple) for it in method.annotations):
        return False
    namesakes = members.methods(repository, name)
    nearest = next((it.info for it in namesakes if it.info.matches(method)), None)
    if nearest is not method or not all(it.owner.path for it in namesakes):
        return False
    # A fragment is named after its interface, and a base of all repositories extends the framework's.
    for each in members.below(owner):
        is_base = any(not it.path and it.simple.endswith("Repository") for it in members.classes.parents(each))
        if not each.info.flags & Is.INTERFACE and (
            is_base or each.simple.startswith((owner.simple, repository.simple))
        ):
            return False
    own = members.classes.find(f"{repository.name}Impl", repository.path)
    return not (own and members.methods(own, name))


def _parts(name: str) -> Iterator[str]:
    """`OwnerLastName` and `Age`, of `findByOwnerLastNameLikeOrderByAgeDesc`."""
    if (start := _SUBJECT.match(name)) and "__" not in name:
        criteria, _, order = _CASE.sub("", name[start.end() :]).partition("OrderBy")
        parts = (*(_OPERATOR.sub("", each) for each in _JOINS.split(criteria)), *_ORDERS.split(order))
        yield from (each for each in parts if each[:1].isupper() and each != "Id")


def _derive(site: Site) -> None:
    file, repository = binder(site), subject(site).cls
    domain = _domain(site, repository)
    if not domain.of.path or repository.info.annotation("NoRepositoryBean"):
        return
    need = replace(stored(site, domain.of), is_joined=True)
    if settings(site).has_mappings:
        need = replace(need, doubt="a file that is not read holds the query")
    marks = (it for each in file.members.ancestry(domain.of) for it in file.annotations(each, each.info.annotations))
    named = {
        name.rpartition(".")[2] for each in marks if each.name.startswith("Named") for name in values(each, "name")
    }
    for owner in (each for each in file.members.ancestry(repository) if each.path):
        for name, overloads in owner.info.methods.items():
            for method in (it for it in overloads if name not in named and _is_derived(site, owner, name, it)):
                id = owner.id_of(method) if owner is repository else repository.id
                with file.at(site, id) as place:
                    for part in _parts(name):
                        use_path(place, domain, part.split("_"), need)


def _graph(site: Site) -> None:
    domain = _domain(site, subject(site).cls)
    for path in values(site.expression, "attributePaths"):
        use_path(site, domain, path.split("."), replace(stored(site, domain.of), takes_subclasses=True))


def _sorted_by(site: Site, expression: Expression, depth: int = 0) -> Iterator[str]:
    """As in `PageRequest.of(0, 9, Sort.by("name"))`, perhaps through a local variable."""
    is_sort = expression.syntax is Syntax.CALL and expression.name in _SORTS
    for each in (*expression.assigned, *((expression.receiver, *expression.arguments) if is_sort else ())):
        if is_sort and expression.receiver.name in ("Sort", "Order", "PageRequest") and each is not expression.receiver:
            yield from site.strings(each)
        yield from _sorted_by(site, each, depth + 1) if depth < _MAX_DEPTH else ()


def _sort(site: Site) -> None:
    domain = _domain(site, subject(site).type.of)
    for path in _sorted_by(site, site.arguments[-1]) if domain.of.path else ():
        use_path(site, domain, re.split("[._]", path), replace(stored(site, domain.of), is_joined=True))


def _stores(site: Site) -> None:
    """Storing or deleting an aggregate publishes its events."""
    file, domain = binder(site), _domain(site, subject(site).type.of).of
    for cls in (*file.members.ancestry(domain), *file.members.below(domain)) if domain.path else ():
        for method in (it for overloads in cls.info.methods.values() for it in overloads if cls.path):
            if any(each.simple in ("DomainEvents", "AfterDomainEventPublication") for each in method.annotations):
                file.uses.edge(cls.id_of(method), "calls", site.line, "inferred")


RULES = (
    subclass("*", _derive, when=lambda site: site.subject.is_interface),
    decorator("EntityGraph", _graph),
    call("findAll", _sort),
    call("save saveAll saveAndFlush saveAllAndFlush delete deleteAll deleteInBatch deleteAllInBatch", _stores),
)
