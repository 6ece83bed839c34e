"""Django's models: the fields, relations and managers that they declare, and the options that name fields."""

import re
from collections.abc import Iterable, Mapping

from aftershock.frameworks.python.django.queries import use_lookup, use_within
from aftershock.frameworks.python.orm import ORM, Model, class_name
from aftershock.frameworks.rules import method, subclass
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import MISSING, Expression, Syntax
from aftershock.model.facts import NOTHING, Form, Type
from aftershock.model.wiring import Declared, Used
from aftershock.model.wiring.text import HOLE

_RELATION = re.compile(r"(ForeignKey|OneToOneField|ManyToManyField|ParentalKey|GenericRelation)\Z")
_USER_FIELDS = """
username password email first_name last_name is_staff is_active is_superuser date_joined last_login groups
user_permissions
"""
_MODEL_OPTIONS = ("ordering", "unique_together", "get_latest_by", "order_with_respect_to", "indexes", "constraints")
_ADMIN_OPTIONS = (
    *("list_filter", "search_fields", "ordering", "raw_id_fields", "autocomplete_fields", "date_hierarchy"),
    *("list_select_related", "list_editable", "filter_horizontal", "filter_vertical"),
)
_SHOWN_OPTIONS = ("list_display", "readonly_fields", "fields")
"""These may name a method of the class too."""
_ABSTRACT = re.compile(r"\babstract = True")
_REGISTERED = re.compile(r"register\((?:\w+\.)*(\w+)\)\s*\Z")


def _is_model(site: Site) -> bool:
    """By its base, by a field, or by options that are no form's or serializer's."""
    entries = _by_name(site.expression.entries)
    if any(it.name.endswith("Model") and not it.qualified.startswith("pydantic") for it in site.arguments):
        return True
    if options := _by_name(entries.get("Meta", MISSING).entries):
        return options.keys().isdisjoint(("model", "fields"))
    return any(".db.models." in it.callee.qualified and it.name.endswith(("Field", "Key")) for it in entries.values())


def _model(site: Site) -> None:
    title, named = site.name, [each for each in site.arguments if not each.keyword and each.name != "Model"]
    if any("Test" in each.name for each in named):
        return
    bases = tuple(each.qualified if class_name(each) == title else class_name(each) or "?" for each in named)
    site.report(Declared(ORM, title, bases=bases))
    for base in bases:  # where each has a table, they are related
        site.report(Declared(ORM, title.lower(), base, title, is_certain=False))
        site.report(Declared(ORM, f"{base.lower()}_ptr{HOLE}", title))
    if not _is_model(site):  # it may still be one that only inherits its fields
        return
    entries = site.expression.entries
    for name in _USER_FIELDS.split() if {"AbstractUser", "AbstractBaseUser", "PermissionsMixin"} & {*bases} else ():
        site.report(Declared(ORM, name, title, is_certain=False))
    options = _by_name(_by_name(entries).get("Meta", MISSING).entries)
    default = options.get("default_related_name", MISSING)
    if default and "abstract" in options:  # the relations of its subclasses take that name
        site.report(Declared(ORM, _spelling(default), HOLE))
    for each in (each for each in entries if each.syntax is Syntax.CALL):
        site.report(Declared(ORM, each.keyword, title, _related(site, each), member=each.keyword))
        if _is_relation(each):
            _relate(site, each, default)
        for manager in _managers(each):
            site.report(Declared(ORM, class_name(manager), bases=(title,), handler=manager.ref))
    for name in filter(_MODEL_OPTIONS.__contains__, options) if "abstract" not in options else ():
        _use_listed(site, Model(title, is_likely=True), options[name])


def _is_relation(field: Expression) -> bool:
    """A project's own field or helper shows it by its arguments."""
    if _RELATION.search(field.name):
        return field.name != "GenericForeignKey"
    is_helper = field.name.islower() and Model.named_by(field.argument(0, "to")) and not _managers(field)
    return bool(is_helper or field.argument(None, "related_name", "on_delete"))


def _spelling(name: Expression) -> str:
    return re.sub(r"%\(\w+\)s", HOLE, name.literal if name.literal is not None else HOLE if name else "")


def _related(site: Site, field: Expression) -> str:
    if not _is_relation(field):
        return ""
    target = class_name(field.argument(0, "to"))
    return site.name if target == "self" else target


def _relate(site: Site, field: Expression, default: Expression) -> None:
    """The other model gains a name for queries and a manager, and a manager may be met on any object."""
    title, member, other = site.name, field.keyword, _related(site, field)
    site.report(Declared(ORM, f"{member}_id", title, member=member))
    if field.argument(0, "to").literal not in (None, "self") and other:
        site.file.report(Used(ORM, (other,), is_likely=True), field.line)
    if field.name.endswith(("ManyToManyField", "GenericRelation")):
        site.file.report(Declared(ORM, member, bases=(other or "?",), member=member), field.line)
    for_queries = _spelling(field.argument(None, "related_query_name"))
    related = _spelling(field.argument(None, "related_name") or default)
    if related.endswith("+") or field.name == "GenericRelation":
        return
    if not related and _ABSTRACT.search(site.expression.code):
        title = HOLE  # each subclass gives its own name
    manager = related or title.lower() + ("" if "OneToOne" in field.name else "_set")
    holder = other if other and not other.isupper() else HOLE  # a setting names the user's model
    for name in sorted({for_queries or related or title.lower(), manager}):
        site.report(Declared(ORM, name, holder, site.name, member=member))
    if "OneToOne" not in field.name:
        site.file.report(Declared(ORM, manager, bases=(site.name,), member=member), field.line)


def _managers(value: Expression) -> list[Expression]:
    """The classes of `Manager()`, `QuerySet.as_manager()` or `Manager.from_queryset(QuerySet)()`."""
    inner = value.callee
    if inner.name == "from_queryset":
        return [it for it in (inner.receiver, inner.argument(0)) if it.ref and it.name != "Manager"]
    own = value.receiver if inner.name == "as_manager" else inner if inner.name[1:].endswith("Manager") else MISSING
    return [own] if own.ref else []


def _by_name(entries: Iterable[Expression]) -> Mapping[str, Expression]:
    return {each.keyword: each for each in entries}


def _use_listed(site: Site, model: Model, value: Expression, but: Iterable[str] = (), doubt: str = "") -> None:
    """The strings in an option, and the fields of its indexes and constraints."""
    pending = [value]
    for each in pending:
        if each.syntax is Syntax.LIST:
            pending += each.parts
        elif each.syntax is Syntax.CALL:
            pending.append(each.argument(None, "fields"))
            use_within(site, model, each)
        elif each.literal and each.literal not in but:
            use_lookup(site, model, each.literal.lstrip("^=@$"), each.line, doubt)


def _about_model(site: Site) -> None:
    """A form, a serializer, a filter set, a view or an admin class that lists a model's fields."""
    own = _by_name(site.expression.entries)
    options = _by_name(own["Meta"].entries) if "Meta" in own else own
    registered = _REGISTERED.search(site.expression.preceding)
    model = Model.named_by(options.get("model", MISSING), is_likely=True)
    if not (model := model or (Model(registered[1], is_likely=True) if registered else None)):
        return
    methods = re.findall(r"\bdef (\w+)", site.expression.code)
    is_plain = all(re.search(r"^(django|rest_framework)", it.qualified) for it in site.arguments)
    for name, value in options.items():
        if name in _ADMIN_OPTIONS:
            _use_listed(site, model, value)
        elif name in _SHOWN_OPTIONS:
            doubt = "its form supplies it" if name == "fields" and {"form", "get_form"} & {*own, *methods} else ""
            _use_listed(site, model, value, [*own, *methods], doubt if is_plain else "a base of the class supplies it")


def _add_field(site: Site) -> None:
    for name in site.strings(site.argument(int(site.name == "contribute_to_class"), "name")):
        site.report(Declared(ORM, name, HOLE))


def _as_manager(site: Site) -> int | None:
    return site.build.typed(Type(Form.NAMED, site.receiver.ref), NOTHING) if site.receiver.ref else None


RULES = (
    subclass("*", _model, mentions=("django.db", "gis.db")),
    subclass("*", _about_model, mentions=("model =", "admin.register")),
    method("add_to_class contribute_to_class", _add_field),
    method("as_manager", _as_manager),
    method("from_queryset", lambda site: site.build.union((site.receiver.value(), site.argument(0).value()))),
)
