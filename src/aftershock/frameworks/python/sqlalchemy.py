"""SQLAlchemy: the columns and relationships that strings and keywords name, and the listeners of a model's events."""

import re

from aftershock.frameworks.actions import handlers_in
from aftershock.frameworks.python.orm import MODEL, ORM, Model, class_name, model_name, own_class
from aftershock.frameworks.rules import call, decorator, method, subclass
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import Expression, Syntax
from aftershock.model.wiring import Declare, Declared, Use, Used

_MENTIONS = ("Column(", "mapped_column(", "relationship(", "__tablename__")
_MAPS = frozenset({"Column", "mapped_column", "relationship", "column_property", "deferred", "synonym", "composite"})
_MAPPED_CLASS = re.compile(r"""\b([A-Z]\w*)["']?(?:\s*\|\s*None)?["']?\]+\s*=\s*\Z""")
_MAX_STEPS = 32


def _model(site: Site) -> None:
    """Its base is most often made at run time, so any member may be inherited."""
    title = site.name
    site.report(Declared(ORM, title, bases=(*(class_name(it) for it in site.arguments if not it.keyword), "?")))
    site.report(Use(MODEL, MODEL.route(model_name(title))))
    for each in site.expression.entries:
        if each.keyword == "__tablename__" and each.literal:
            site.file.report(Declared(ORM, _table(each.literal), bases=(title,), member=each.keyword), each.line)
        elif each.syntax is Syntax.CALL and each.name in _MAPS:
            other = _related(each) if each.name == "relationship" else ""
            own = each.argument(0, "name").literal if each.name in ("Column", "mapped_column") else None
            for name in {each.keyword, own or each.keyword}:
                site.report(Declared(ORM, name, title, other, member=each.keyword))
            backref = each.argument(None, "backref")
            if name := (backref.argument(0) if backref.syntax is Syntax.CALL else backref).literal or "":
                site.report(Declared(ORM, name, other, title, member=each.keyword)) if other else None


def _table(name: str) -> str:
    return f"table {name}"


def _related(relationship: Expression) -> str:
    annotated = _MAPPED_CLASS.search(relationship.preceding)
    return class_name(relationship.argument(0, "argument")) or (annotated[1] if annotated else "")


def _relationship(site: Site) -> None:
    if (other := _related(site.expression)).isidentifier():
        back = site.argument(None, "back_populates")
        if site.argument(0, "argument").literal or back.literal:
            Model(other, is_likely=True).use(site, filter(None, [back.literal]), back.line)


def _foreign_key(site: Site) -> None:
    *_, table, column = "", *(site.argument(0, "column").literal or "").split(".")
    if table and site.build.level == "class":
        site.report(Used(ORM, (_table(table), column), is_likely=True))


def _table_object(site: Site) -> None:
    if name := site.argument(0).literal:
        site.report(Declared(ORM, _table(name), is_certain=False))


def _filter_by(site: Site) -> None:
    """It is about the last entity that was joined, or else the first that was selected."""
    query, model = site.receiver, None
    for _ in range(_MAX_STEPS):
        if query.syntax is Syntax.CALL and query.name in (
            "query",
            "select",
            "update",
            "delete",
            "join",
            "outerjoin",
            "select_from",
        ):
            model = Model.named_by(query.argument(0), is_likely=True)
        elif query.syntax is Syntax.CALL:
            query = query.receiver
            continue
        elif query.name == "query":
            model = Model.named_by(query.receiver, is_likely=True)
        break
    for each in site.arguments if model else ():
        if model and each.keyword:
            model.use(site, [each.keyword], each.line)


def _validates(site: Site) -> None:
    for each in site.arguments:
        if each.literal and not each.keyword:
            Model(own_class(site), is_likely=True).use(site, [each.literal], each.line, "the validator is not needed")


def _listen(site: Site) -> None:
    """On a model, or on one of its attributes."""
    target, listeners = (
        site.argument(0, "target"),
        [site.subject.register] if site.subject.title else handlers_in(site.argument(2)),
    )
    if name := class_name(target if target.name[:1].isupper() else target.receiver):
        site.declare(Declare(MODEL, MODEL.route(model_name(name))), listeners)


RULES = (
    subclass("*", _model, mentions=_MENTIONS),
    call("relationship", _relationship),
    call("ForeignKey", _foreign_key, mentions=_MENTIONS),
    call("Table", _table_object, mentions=("Column(",)),
    method("filter_by", _filter_by),
    decorator("validates", _validates, mentions=_MENTIONS),
    decorator("listens_for", _listen),
    call("listen", _listen, mentions=("sqlalchemy",)),
)
