"""Django's queries: the fields that their lookups, orderings and expressions name, and the values that they give.

The model is read off the chain of calls, back to a manager. Where that passes through a variable or a method of the
project's own, the model is only likely.
"""

from typing import NamedTuple

from aftershock.frameworks.python.orm import ORM, Model, own_class
from aftershock.frameworks.rules import call, method
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import MISSING, Expression, Syntax
from aftershock.model.facts import NOTHING, Form, Type
from aftershock.model.wiring import Declared
from aftershock.model.wiring.text import HOLE

_BY_KEYWORD = "filter exclude get aget get_or_create aget_or_create update_or_create create acreate update aupdate"
_BY_STRING = "order_by values values_list only defer select_related prefetch_related distinct latest earliest"
_ANNOTATE = "annotate alias aggregate"
_KEEP_MODEL = frozenset(
    """
    all filter exclude order_by only defer select_related prefetch_related distinct annotate alias reverse none using
    select_for_update
    """.split()  # noqa: SIM905
)
_GIVE_ONE = frozenset({"get", "aget", "create", "acreate", "first", "last", "latest", "earliest"})
_OTHERS = "count exists delete"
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
_MAX_STEPS = 32


class _Query(NamedTuple):
    model: Model
    manager: Expression


def _query(site: Site, written: Expression) -> _Query | None:
    is_likely = False
    for _ in range(_MAX_STEPS):
        if written.syntax is Syntax.CALL and written.receiver:
            is_likely |= written.name not in _KEEP_MODEL and written.name not in ("values", "values_list")
            written = written.receiver
        elif written.code in ("self", "super()"):  # in a manager or a query set, which its models declare
            title = own_class(site)
            is_manager = title.lower().endswith(("manager", "queryset")) and site.file.mentions("django.db")
            return _Query(Model(title, is_likely=True), written) if is_manager else None
        elif written.syntax is not Syntax.NAME:
            return None
        elif written.receiver:
            return _from_manager(written, is_likely=is_likely)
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
                if (
                    lookup := it.keyword
                    if each.name == "Q"
                    else each.name in _EXPRESSIONS and not it.keyword and it.literal
                ):
                    use_lookup(site, model, lookup, it.line) if not lookup.startswith("_") else None


def _use_arguments(site: Site, model: Model, arguments: list[Expression], *, by_keyword: bool) -> None:
    for each in arguments:
        use_within(site, model, each)
        if by_keyword and each.keyword and each.keyword not in _NO_FIELDS:
            use_lookup(site, model, each.keyword, each.line)
        elif not by_keyword and not each.keyword and each.literal:
            # Any attribute can be fetched beforehand.
            use_lookup(
                site,
                model._replace(is_likely=True) if site.name == "prefetch_related" else model,
                each.literal,
                each.line,
            )


def _call(site: Site) -> int | None:
    if (
        site.name in ("get", "update", "values", "count")
        and not site.file.mentions("django")
        and not site.file.mentions("models")
    ):
        return None  # most are a dictionary's
    if not (query := _query(site, site.receiver)):
        return None
    model, by_keyword = query.model, site.name in _BY_KEYWORD.split()
    is_plain_get = site.name in ("get", "update", "values", "count", "delete") and not any(
        it.keyword for it in site.arguments
    )
    if not model.ref and not query.manager:
        if (is_plain_get and site.name != "values") or (not site.arguments and site.name == "values"):
            return None
        model.use(site, (), site.line)
    if "create" in site.name:
        model = model._replace(is_likely=True)  # a property may take the keyword
    _use_arguments(site, model, [*site.arguments], by_keyword=by_keyword)
    return _result(site, query)


def _result(site: Site, query: _Query) -> int | None:
    instance = Type(Form.NAMED, query.model.ref) if query.model.ref else None
    if site.name in _GIVE_ONE and instance and ".values" not in site.expression.receiver_code:
        return site.build.typed(instance, NOTHING)
    if site.name not in _KEEP_MODEL:
        return None
    is_listed = instance and ".values" not in site.expression.receiver_code
    items = site.build.typed(Type(Form.ITEMS, (), (instance,)), NOTHING) if instance and is_listed else NOTHING
    return site.build.union((query.manager.value(), items))


def _shortcut(site: Site) -> int | None:
    first, *lookups = site.arguments or [MISSING]
    query = None if (model := Model.named_by(first)) else _query(site, first)
    if not (model := model or (query.model if query else None)):
        return None
    _use_arguments(site, model, lookups, by_keyword=True)
    return site.build.typed(Type(Form.NAMED, model.ref), NOTHING) if model.ref and "object" in site.name else None


def _annotate(site: Site) -> None:
    """Any later query may use these names, wherever the query set goes."""
    for each in site.arguments:
        if (each.keyword and each.keyword not in ("flat", "named")) or each.syntax is Syntax.SPREAD:
            site.report(Declared(ORM, each.keyword or HOLE, HOLE))


def _save(site: Site) -> None:
    for each in site.argument(None, "update_fields").items:
        if each.literal:
            use_lookup(site, Model(own_class(site), is_likely=True), each.literal, each.line)


RULES = (
    method(" ".join({*f"{_BY_KEYWORD} {_BY_STRING} {_ANNOTATE} {_OTHERS}".split(), *_KEEP_MODEL, *_GIVE_ONE}), _call),
    call("get_object_or_404 aget_object_or_404 get_list_or_404", _shortcut),
    method("annotate alias", _annotate),
    method("values", _annotate, when=lambda site: any(each.keyword for each in site.arguments)),
    method("extra", lambda site: site.report(Declared(ORM, HOLE, HOLE)), when=lambda site: site.argument(0, "select")),
    method("save", _save, receiver=r"\Aself\Z"),
)
