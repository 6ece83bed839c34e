"""JPA's entities, and the queries that name them and their fields.

A query is scanned and not parsed: first for its aliases, then for the paths that start at one. An alias that means two
things in two subqueries is left alone, so we err towards too few.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from msgspec.structs import replace

from aftershock.frameworks.java.spring import UNREAD
from aftershock.frameworks.java.typed import (
    binder,
    count_arguments,
    is_from,
    is_set,
    subject,
    use_class,
    use_method,
    use_path,
    values,
)
from aftershock.frameworks.rules import call, decorator
from aftershock.languages.common.lower.classes import CONSTRUCTOR
from aftershock.languages.common.resolve.nominal import index
from aftershock.languages.common.resolve.nominal.types import UNKNOWN, Class, Type
from aftershock.languages.common.sites import Site
from aftershock.languages.java.resolve.properties import Access, Need
from aftershock.model.graph.traversal import grouped
from aftershock.model.wiring import Declared, Lookup, Namespace, Used
from aftershock.model.wiring.text import HOLE

ENTITY = Namespace("entity", Lookup.EXACT, is_closed=False, elsewhere=UNREAD)

_TOKEN = re.compile(rf"'[^']*+'|/\*(?s:.*?)(?:\*/|\Z)|[?:]?#\{{[^}}]*+\}}|[:?]?[\w$.{HOLE}]++|\S")
_KEYWORDS = frozenset(
    """
    as cross except fetch full group having inner intersect join left limit natural on order outer right select set
    union where with
    """.split()  # noqa: SIM905
)
"""Those that may follow an entity or a path in place of an alias."""
_COMPARES = ("=", "<", ">", "!", "like", "in", "is", "between", "not", "asc", "desc")


def stored(site: Site, entity: Class) -> Need:
    """An entity whose id is marked on a field is read by its fields alone, whatever getters it has."""
    fields = (it for each in binder(site).members.ancestry(entity) for it in each.info.fields.values())
    by_field = entity.info.annotation("Entity") and any(each.annotation("Id", "EmbeddedId") for each in fields)
    return Need(Access.FIELD if by_field else Access.ANY, enters_collections=True)


def _entity_name(site: Site, cls: Class) -> str:
    marks = [each for each in binder(site).annotations(cls, cls.info.annotations) if each.name == "Entity"]
    return next(iter(values(marks[0], "name")), cls.simple) if marks else ""


def _entity(site: Site, name: str) -> Type:
    if name.replace(".", "").isidentifier() and "." in name:
        return use_class(site, name)
    if not name.isidentifier():
        return UNKNOWN
    site.report(Used(ENTITY, (name,)))
    found = [it for it in binder(site).classes.listed(index.TITLED + name.lower()) if _entity_name(site, it) == name]
    visible = binder(site).classes.simple(subject(site).cls, name)
    return Type(visible) if visible and visible in found else Type(found[0]) if len(found) == 1 else UNKNOWN


def _ranges(tokens: Sequence[str]) -> Iterator[tuple[int, str]]:
    """The place of each entity or path that a query ranges over, with its alias."""
    lower, listing = [*map(str.lower, tokens)], -1
    for at, word in enumerate(lower[:-4]):
        # As in `extract(year from o.born)` and `a is distinct from b`.
        before = {*lower[max(at - 4, 0) : at]}
        is_operand = lower[at - 1] == "distinct" or (before & {"extract", "trim", "substring"} and ")" not in before)
        if (word in ("from", "join", "update") and not is_operand) or (word == "," and at == listing):
            place = at + 1 + (lower[at + 1] == "fetch")
            named = place + 1 + (lower[place + 1] == "as")
            has_alias = lower[named].isidentifier() and lower[named] not in _KEYWORDS
            listing = named + has_alias
            yield place, lower[named] if has_alias else ""


def _is_qualified(rest: Sequence[str]) -> bool:
    """Whether what follows a first word leads to a class. The word may be an alias too, as `org` often is."""
    return any(each[:1].isupper() for each in rest)


def _read_query(site: Site, text: str) -> None:
    tokens = ["", *(each for each in _TOKEN.findall(text) if not each.startswith("/*")), *[""] * 5]
    aliases: dict[str, Type] = {}
    ranges, roots = dict(_ranges(tokens)), list[Type]()

    def follow(start: Type, path: Sequence[str], *, is_guess: bool = False) -> Type:
        """`id` stands for the identifier, whatever that is called. Hibernate has two more such names."""
        steps, is_guess = [*takewhile("id".__ne__, path)], is_guess or "size" in path or "class" in path
        need = replace(stored(site, start.of), takes_subclasses=True, is_guess=is_guess)
        return use_path(site, start, steps, need)

    meant = grouped((alias, tokens[at]) for at, alias in ranges.items())
    results = {after for word, after in pairwise(tokens) if word.lower() == "as"}
    for at, alias in ranges.items():
        first, *path = tokens[at].split(".")
        is_path = bool(path) and not _is_qualified(path)
        type = follow(aliases.get(first.lower(), UNKNOWN), path) if is_path else _entity(site, tokens[at])
        roots.append(type)
        if alias and len({*meant[alias]}) == 1:
            aliases[alias] = type
    for at, token in enumerate(tokens[:-1]):
        first, *path = token.split(".")
        if at in ranges or not first.isidentifier():
            continue
        if tokens[at - 1].lower() == "new" and path and HOLE not in text:
            use_method(site, use_class(site, token), CONSTRUCTOR, count_arguments(tokens, at + 1)[0])
        elif _is_qualified(path):
            if _is_qualified(path[-2:-1]) and HOLE not in token:  # an enum's constant
                use_path(site, use_class(site, token.rpartition(".")[0]), path[-1:], Need(Access.READ))
        elif first.lower() in meant:
            follow(aliases.get(first.lower(), UNKNOWN), path)
        elif len(roots) == 1 and tokens[at + 1].lower() in _COMPARES and token not in results:
            follow(roots[0], [first, *path], is_guess=True)


def _annotated_query(site: Site) -> None:
    if not is_set(site.expression, "nativeQuery"):
        for text in values(site.expression, "value", "query", "countQuery"):
            _read_query(site, text)


def _created_query(site: Site) -> None:
    for text in site.strings(site.argument(0)):
        _read_query(site, text)


def _mapped_by(site: Site) -> None:
    type = subject(site).type
    other = type.args[-1] if type.args and not type.of.path else type
    for path in () if site.argument(None, "targetEntity") else values(site.expression, "mappedBy"):
        use_path(site, other, path.split("."), replace(stored(site, other.of), takes_subclasses=True))


def _declare_entity(site: Site) -> None:
    site.report(Declared(ENTITY, _entity_name(site, subject(site).cls)))


RULES = (
    decorator("Entity", _declare_entity, when=lambda site: site.subject.is_class),
    decorator("Query", _annotated_query, when=is_from("org.springframework.data.jpa")),
    decorator(
        "NamedQuery", _annotated_query, when=is_from("jakarta.persistence", "javax.persistence", "org.hibernate")
    ),
    call(
        "createQuery createSelectionQuery createMutationQuery",
        _created_query,
        origin=r"(.*\.)?(EntityManager|(Stateless)?Session)\.",
    ),
    decorator("OneToMany OneToOne ManyToMany", _mapped_by, when=is_from("jakarta.persistence", "javax.persistence")),
)
