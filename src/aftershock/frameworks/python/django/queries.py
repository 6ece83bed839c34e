"""Django's queries: the fields that their lookups, orderings and expressions name, and the values that they give.

The model is read off the chain of calls, back to a manager. Where that passes through a variable or a method of the
project's own, the model is only likely.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from aftershock.frameworks.python.orm import ORM, Model, own_class
from aftershock.frameworks.rules import call, method, subclass
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import MISSING, Expression, Syntax
from aftershock.model.facts import NOTHING, Form, Type
from aftershock.model.wiring import Declared
from aftershock.model.wiring.text import HOLE

_BY_KEYWORD = "filter exclude get aget get_or_create aget_or_create update_or_create create acreate update aupdate"
_BY_STRING = "order_by values values_list only defer select_related prefetch_related distinct latest earliest"
_KEEP_MODEL = frozenset(
    """
    all filter exclude order_by only defer select_related prefetch_related distinct annotate alias reverse none using
    select_for_update
    """.split()  # noqa: SIM905
)
_GIVE_ONE = frozenset({"get", "aget", "create", "acreate", "first", "last", "latest", "earliest"})
_TELLING = _KEEP_MODEL - {"reverse", "alias", "using"} | {"values_list", "get_or_create", "update_or_create"}
"""The methods that show their receiver to be a manager."""
_NO_FIELDS = frozenset({"defaults", "create_defaults", "through_defaults"})
_EXPRESSIONS = frozenset(
    "F Avg Count Max Min Sum Coalesce Concat Greatest Least Length Lower Upper TruncDate".split()  # noqa: SIM905
)
_LOOKUPS = frozenset(
    """
    exact iexact contains icontains in gt gte lt lte startswith istartswith endswith iendswith range isnull regex iregex
    avg count max min sum stddev variance
    """.split()  # noqa: SIM905
)
_OUTSIDE_MANAGERS = frozenset({"objects", "query", "groups", "user_permissions", "permissions", "user_set", "tags"})
_OF_ANY_COLLECTION = frozenset({"get", "update", "values", "count", "add", "reverse"})
_MAY_QUERY = re.compile(r"objects|_set\b|_manager|(?i:qs|query)|\)\Z|\Aself\Z")
"""Reading a receiver is too slow to do for every call of those."""
_OVERRIDE = re.compile(rf"\bdef (?:{'|'.join(_BY_KEYWORD.split())})\(([^)]*)")
_MAX_STEPS = 32


class _Query(NamedTuple):
    model: Model
    manager: Expression


def _query(site: Site, written: Expression) -> _Query | None:
    is_likely = may_be_other = False
    for _ in range(_MAX_STEPS):
        if written.syntax is Syntax.CALL and written.receiver:
            if written.name in _GIVE_ONE:
                return None
            may_be_other |= written.name not in _KEEP_MODEL and written.name not in ("values", "values_list")
            written = written.receiver
        elif written.code in ("self", "super()"):  # in a manager or a query set, which its models declare
            title = own_class(site)
            shape = site.build.outline.shapes.get(title)
            bases = (base[-1] for base in shape.bases if base) if shape and site.file.mentions("django.db") else ()
            is_manager = any(base.lower().endswith(("manager", "queryset")) for base in bases)
            return _Query(Model(title, (), True, may_be_other), written) if is_manager else None
        elif written.syntax is not Syntax.NAME:
            return None
        elif written.receiver:
            query = _from_manager(written, is_likely=is_likely or may_be_other)
            return query and query._replace(model=query.model._replace(may_be_other=may_be_other))
        else:
            written, is_likely = next(iter(written.assigned), MISSING), True
    return None


def _from_manager(manager: Expression, *, is_likely: bool) -> _Query | None:
    is_usual = manager.name.endswith(("objects", "_manager"))
    if model := Model.named_by(manager.receiver, is_likely=is_likely or not is_usual):
        return _Query(model, manager)
    is_related = manager.name not in _OUTSIDE_MANAGERS and not is_usual and manager.name.islower()
    return _Query(Model(manager.name, is_likely=True), MISSING) if is_related else None


def use_lookup(site: Site, model: Model, lookup: str, line: int, doubt: str = "") -> None:
    """A later step such as `in` may be a field too. Every model has `pk`, and most have `id`."""
    steps = lookup.removeprefix("-").split("__")
    ends = (at for at, it in enumerate(steps) if it in ("pk", "id") or (at and it in _LOOKUPS) or not it.isidentifier())
    end = next(ends, len(steps))
    if end:
        model.use(site, steps[:end], line, doubt)
    if steps[end:-1] or steps[end:] == ["id"]:
        model.use(site, steps, line, is_optional=True)


def use_within(site: Site, model: Model, argument: Expression) -> None:
    """The fields in `Q` objects and in expressions such as `F`, at any depth."""
    pending = [argument]
    for each in pending:
        if each.syntax is not Syntax.CALL:
            pending += each.parts if each.syntax in (Syntax.OTHER, Syntax.SUM) else ()
        elif each.name in ("asc", "desc"):
            pending.append(each.receiver)
        elif each.name[:1].isupper() and each.name not in ("Subquery", "Exists", "Prefetch"):
            pending += each.arguments
            for it in each.arguments:
                if each.name == "Q" and it.keyword and not it.keyword.startswith("_"):
                    use_lookup(site, model, it.keyword, it.line)
                elif each.name in _EXPRESSIONS and it.literal and not it.keyword:
                    use_lookup(site, model, it.literal, it.line)


def _use_arguments(site: Site, model: Model, arguments: Sequence[Expression]) -> None:
    by_keyword, by_string = site.name in _BY_KEYWORD.split() or "404" in site.name, site.name in _BY_STRING.split()
    for each in arguments:
        use_within(site, model, each)
        lookup = each.keyword if by_keyword else by_string and not each.keyword and each.literal
        if lookup and lookup not in _NO_FIELDS:
            use_lookup(site, model, lookup, each.line)


def _call(site: Site) -> int | None:
    if site.name in _OF_ANY_COLLECTION and not _MAY_QUERY.search(site.expression.receiver_code):
        return None
    if not (query := _query(site, site.receiver)):
        return None
    model = query.model
    if not query.manager:  # a related one, though much else has a `get` or a `create`
        if site.name not in _TELLING and not model.name.endswith("_set"):
            return None
        model.use(site, (), site.line)
    if "create" in site.name or site.name == "prefetch_related":  # these take any attribute
        model = model._replace(is_likely=True)
    _use_arguments(site, model, site.arguments)
    return _result(site, query)


def _result(site: Site, query: _Query) -> int | None:
    """An instance, or a query set that has the manager's methods and holds instances."""
    build, ref = site.build, () if ".values" in site.expression.receiver_code else query.model.ref
    if site.name in _GIVE_ONE and ref:
        return build.typed(Type(Form.NAMED, ref), NOTHING)
    if site.name not in _KEEP_MODEL:
        return None
    items = build.typed(Type(Form.ITEMS, (), (Type(Form.NAMED, ref),)), NOTHING) if ref else NOTHING
    return build.union((query.manager.value(), items))


def _shortcut(site: Site) -> int | None:
    first, *lookups = site.arguments or [MISSING]
    query = None if (model := Model.named_by(first)) else _query(site, first)
    if not (model := model or (query.model if query else None)):
        return None
    _use_arguments(site, model, lookups)
    return site.build.typed(Type(Form.NAMED, model.ref), NOTHING) if model.ref and "object" in site.name else None


def _annotate(site: Site) -> None:
    """Any later query may use these names, wherever the query set goes."""
    for each in site.arguments:
        if (each.keyword and each.keyword not in ("flat", "named")) or each.syntax is Syntax.SPREAD:
            site.report(Declared(ORM, each.keyword or HOLE, HOLE))


def _override(site: Site) -> None:
    """A manager's own `filter` may take further keywords."""
    for parameters in _OVERRIDE.findall(site.expression.code):
        for name in re.findall(r",\s*(\w+)", parameters):
            site.report(Declared(ORM, name, HOLE))


def _save(site: Site) -> None:
    for each in site.argument(None, "update_fields").items:
        if each.literal:
            use_lookup(site, Model(own_class(site), is_likely=True), each.literal, each.line)


RULES = (
    method(
        " ".join({*f"{_BY_KEYWORD} {_BY_STRING} aggregate count exists add".split(), *_KEEP_MODEL, *_GIVE_ONE}), _call
    ),
    call("get_object_or_404 aget_object_or_404 get_list_or_404", _shortcut),
    method("annotate alias", _annotate),
    method("values", _annotate, when=lambda site: any(each.keyword for each in site.arguments)),
    method("extra", lambda site: site.report(Declared(ORM, HOLE, HOLE)), when=lambda site: site.argument(0, "select")),
    subclass("*", _override, mentions=("QuerySet", "Manager")),
    method("save", _save, receiver=r"\Aself\Z"),
)
