"""What a database must do, how its tables are brought up to date, and the statements that all the stores build."""

import re
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from typing import Any, Final, Protocol

from aftershock.model.answers.memory import MemoryUnavailable
from aftershock.review.stores.interface import batched
from aftershock.review.stores.sql import schema

Value = str | int
Statement = tuple[str, Sequence[Value]]
"""SQL with a `?` for each value, and no other. No two columns of a result have one name: D1 keeps only one."""
Row = Sequence[Any]

MIGRATING: Final = "\0"
"""The `turn` that migrations take."""
TABLES: Final = {name for step in schema.STEPS for sql in step for name in re.findall(r"CREATE TABLE (\w+)", sql)}
_OTHER_PARAMETERS: Final = 5
"""The most that a statement has beside its list of ids."""


class Refused(Exception):
    """A statement broke a constraint."""

    def __init__(self, message: str = "", *, repeated: bool = False) -> None:
        super().__init__(message)
        self.repeated = repeated
        """The statements were sent again for want of an answer, so they may have run into themselves."""


class Database(Protocol):
    """Any failure but `Refused` is a `MemoryUnavailable`."""

    name: str
    """For messages, and so without credentials."""
    max_parameters: int
    max_items: int
    clustered: str
    """What stands for `{clustered}` in the schema."""
    text: str
    """What stands for TEXT in the schema: a type that is compared byte by byte."""

    def tables(self) -> set[str]:
        """A database that programs may share leaves out those that are not among `TABLES`."""

    def read(self, statements: Sequence[Statement]) -> list[list[Row]]:
        """The rows of each statement, all as of one moment."""

    def write(self, statements: Sequence[Statement], *, turn: str = "") -> None:
        """All or none, and twice if an answer is lost. Writes that name the same `turn` do not overlap."""

    def held(self, turn: str) -> AbstractContextManager[bool]:
        """Make the reads and writes within one transaction, in this `turn`. Gives False if it cannot."""

    def purge(self) -> None: ...

    def close(self) -> None: ...


class Partition:
    """One repository's rows in a database."""

    def __init__(self, database: Database, repository: str) -> None:
        self._database, self._repository = database, repository

    def _select(self, sql: str, *values: Value) -> list[Row]:
        """The rows of a query whose first value is the repository."""
        return self._database.read([(sql, (self._repository, *values))])[0]

    def _among(self, sql: str, ids: Collection[str], *after: Value) -> list[Statement]:
        """A statement for each part of the ids that fits. Its values are the repository, those ids and `after`."""
        parts = batched(sorted(set(ids)), self._database.max_parameters - _OTHER_PARAMETERS)
        return [(sql.format(places(len(part))), (self._repository, *part, *after)) for part in parts]


def places(number: int) -> str:
    return ", ".join("?" * number)


def version(database: Database) -> int:
    """0 for an empty database. One that is not ours to use is refused."""
    tables = database.tables()
    if not tables:
        return 0
    if not tables >= {"migrations", "nodes", "edges", "observations"}:  # each alone is a common name
        raise MemoryUnavailable(
            f"{database.name} is another program's database, with a table {min(tables)!r}. Keep memory somewhere else."
        )
    [[[found]]] = database.read([("SELECT COALESCE(MAX(version), 0) FROM migrations", ())])
    if found > len(schema.STEPS):
        raise MemoryUnavailable(
            f"{database.name} is in version {found} of the memory format, and this release reads up to "
            f"{len(schema.STEPS)}. Upgrade aftershock."
        )
    return int(found)


def migrate(database: Database, found: int) -> None:
    """Apply each step after the version that was `found`, whole or not at all. Others may be doing the same."""
    while found < len(schema.STEPS):
        texts = (re.sub(r"\bTEXT\b", database.text, sql) for sql in schema.STEPS[found])
        step: list[Statement] = [(sql.replace("{clustered}", database.clustered), ()) for sql in texts]
        try:
            database.write([*step, ("INSERT INTO migrations (version) VALUES (?)", (found + 1,))], turn=MIGRATING)
            found += 1
        except (Refused, MemoryUnavailable) as error:
            if (now := version(database)) > found:
                found = now
                continue
            if isinstance(error, MemoryUnavailable):
                raise
            raise MemoryUnavailable(
                f"{database.name} cannot be upgraded ({error}), and is as it was. Please report this."
            ) from error
