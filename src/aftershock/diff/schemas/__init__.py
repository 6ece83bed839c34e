"""What a change does to the users of schemas: the uses that it breaks, and the edits that we cannot judge."""

from aftershock.diff.breaks.delta import Delta
from aftershock.diff.schemas.databases import Databases
from aftershock.diff.schemas.files import is_schema
from aftershock.diff.schemas.names import SchemaNames
from aftershock.diff.schemas.routes import requests_of_schemas
from aftershock.diff.schemas.terms import with_unjudged
from aftershock.languages.schema.queries import SQL
from aftershock.model.change import Break

__all__ = ["broken_by_schemas", "requests_of_schemas", "with_unjudged"]


def broken_by_schemas(delta: Delta) -> list[Break]:
    """For each definition and each name that it misses, the first of the surest."""
    head = delta.head.linked
    is_same = not any(map(is_schema, delta.edited)) and head.declares_names_like(delta.base.linked)
    paths = sorted(delta.edited & head.files.keys() if is_same else head.files)
    usages = [(path, usage) for path in paths for usage in head.usages(path) if usage.what.namespace.is_schema]
    if not usages:
        return []
    names = SchemaNames(delta)
    databases = Databases(delta, names)
    judges = ((databases if it.what.namespace.name == SQL.name else names, path, it) for path, it in usages)
    found = (each for judge, path, usage in judges for each in judge.breaks(path, usage))
    first: dict[tuple[str, str], Break] = {}
    for each in sorted(found, key=lambda it: (bool(it.doubt), it)):
        first.setdefault((each.id, each.missing), each)
    return [*first.values()]
