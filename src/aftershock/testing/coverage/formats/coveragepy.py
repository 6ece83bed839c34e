"""coverage.py's own data file, and the report of `coverage json`, which names tests with `--show-contexts`."""

import sqlite3
from collections import defaultdict
from contextlib import closing
from typing import Final

import msgspec

from aftershock.testing.coverage.records import MalformedError, Record, lines_of

_SCHEMA: Final = 7
_ARCS: Final = """
    SELECT file_id, context_id, group_concat(DISTINCT fromno) || ',' || group_concat(DISTINCT tono)
    FROM arc GROUP BY file_id, context_id"""


class _File(msgspec.Struct):
    executed_lines: list[int]
    missing_lines: list[int]
    contexts: dict[int, list[str]] = {}


class _Report(msgspec.Struct):
    files: dict[str, _File]


def read_json(content: bytes) -> list[Record]:
    records = []
    for path, file in msgspec.json.decode(content, type=_Report).files.items():
        contexts: dict[str, int] = defaultdict(int)
        for number, labels in file.contexts.items():
            line = lines_of([number])
            for label in labels:
                contexts[label] |= line
        hit, missed = lines_of(file.executed_lines), lines_of(file.missing_lines)
        records.append(Record(path, hit=hit, missed=missed, contexts=contexts, may_omit=True))
    return records


def read_database(content: bytes) -> list[Record]:
    """It keeps only the lines that ran, as bits or, with branch coverage, as arcs."""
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
    files = database.execute("SELECT id, path FROM file")
    records = {id: Record(str(path), missed=None, may_omit=True) for id, path in files}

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
