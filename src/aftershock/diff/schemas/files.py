"""The schemas of a revision, and what the path of a file of SQL tells."""

import re
from functools import lru_cache
from typing import Final, NamedTuple

from aftershock.gate.reach.conventions import is_migration
from aftershock.index.side import Side
from aftershock.languages import language_name, suffix_of
from aftershock.languages.schema.document import Document
from aftershock.languages.schema.lower import read
from aftershock.model.paths import basename, dirname

_DIALECT: Final = re.compile(
    r"(?<![a-z0-9])(h2|hsql(?:db)?|mysql|maria(?:db)?|postgres(?:ql)?|pg(?:sql)?|sqlite3?|oracle|mssql|sqlserver"
    r"|clickhouse|cockroach(?:db)?|derby|db2|duckdb|bigquery|snowflake)(?![a-z0-9])"
)
_VERSION: Final = re.compile(r"v?(\d+(?:[._-]\d+)*)")
_FLYWAY: Final = re.compile(r"v\d[\d._]*__")
_UNDOING: Final = re.compile(r"(^|[/._-])(down|downgrade|undo|rollback|revert)s?[/.]|(^|/)u\d[\d._]*__")


class Series(NamedTuple):
    """The files of SQL that together make one database."""

    folder: str
    """With `*` for its dialect."""
    dialect: str
    is_ordered: bool
    """Whether each is run after those before it. Otherwise each stands alone."""


def is_schema(path: str) -> bool:
    return language_name(path) == "schema"


def document(side: Side, path: str) -> Document:
    """An empty one if the file is not there, or is not read."""
    record = side.linked.files.get(path)
    return _read(suffix_of(path), side.text(path)) if record and not record.partial else Document("")


_read = lru_cache(maxsize=16)(read)


def dialect_of(text: str) -> str:
    found = _DIALECT.findall(text.lower())
    return "" if not found else "post" if found[-1].startswith("pg") else found[-1][:4]


def series_of(path: str) -> Series:
    parts = path.lower().split("/")
    numbered = [index for index, part in enumerate(parts) if _VERSION.match(part)]
    # A version far above the file, as in `api/v2/db/schema.sql`, orders nothing.
    first = next((index for index in numbered if index >= len(parts) - 2), None)
    is_ordered = first is not None and (first == len(parts) - 1 or is_migration(path))
    folder = "/".join(parts[:first]) if is_ordered else dirname(path.lower())
    return Series(
        _DIALECT.sub("*", folder), dialect_of(folder if is_ordered and dialect_of(folder) else path), is_ordered
    )


def order_of(path: str) -> list[tuple[list[int], str]]:
    versions = ((_VERSION.match(part), part) for part in path.lower().split("/"))
    return [([int(it[:30]) for it in re.split("[._-]", found[1])] if found else [], part) for found, part in versions]


def is_history(path: str) -> bool:
    """Whether a file is a migration, which runs once, against the database as it then is."""
    is_numbered = series_of(path).is_ordered
    return is_numbered and (is_migration(path) or bool(_FLYWAY.match(basename(path).lower())))


def is_undoing(path: str) -> bool:
    return bool(_UNDOING.search(path.lower()))
