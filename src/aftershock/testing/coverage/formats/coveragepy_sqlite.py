"""coverage.py's own data file. It keeps only the lines that ran, as bits or, with branch coverage, as arcs."""

import sqlite3
from contextlib import closing
from typing import Final

from aftershock.testing.coverage.data import MalformedError, Record, lines_of

_SCHEMA: Final = 7
_ARCS: Final = """
    SELECT file_id, context_id, group_concat(DISTINCT fromno) || ',' || group_concat(DISTINCT tono)
    FROM arc GROUP BY file_id, context_id"""


def read(content: bytes) -> list[Record]:
    # A copy in memory, so that the user's file is never locked or written.
    with closing(sqlite3.connect(":memory:")) as database:
        try:
            database.deserialize(content)
            return _records(database)
        except sqlite3.Error as error:
            raise MalformedError(str(error)) from error
        except (KeyError, TypeError, ValueError) as error:
            raise MalformedError("its tables do not fit together") from error


def _records(database: sqlite3.Connection) -> list[Record]:
    [(version,)] = database.execute("SELECT version FROM coverage_schema")
    if version != _SCHEMA:
        raise MalformedError(f"its schema is {version!r}, not {_SCHEMA} (`coverage json` gives a form that is read)")
    labels = {id: str(label) for id, label in database.execute("SELECT id, context FROM context")}
    records = {
        id: Record(str(path), missed=None, may_omit=True) for id, path in database.execute("SELECT id, path FROM file")
    }

    def add(record: Record, context: int, lines: int) -> None:
        record.hit |= lines
        record.contexts[labels[context]] = lines

    for file, context, bits in database.execute("SELECT file_id, context_id, numbits FROM line_bits"):
        add(records[file], context, int.from_bytes(bits, "little") & ~1)
    for file, context, listed in database.execute(_ARCS):
        ends = [int(end) for end in listed.split(",")]
        add(records[file], context, lines_of(ends))
        # An arc into or out of a function has minus its first line at that end.
        records[file].entered = (records[file].entered or 0) | lines_of(-end for end in ends)
    return list(records.values())
