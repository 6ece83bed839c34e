"""Memory in one SQLite file. Whatever is wrong with the file, it is never replaced."""

import os
import re
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Final
from urllib.parse import unquote

from aftershock.model.answers.memory import MemoryUnavailable, Outage
from aftershock.review.stores import connect as stores
from aftershock.review.stores import sql
from aftershock.review.stores.sql import Refused, Row, Statement
from aftershock.support.environment import setting

FILE_NAME: Final = "memory.db"
WRITE_WAIT: Final = 5.0
READ_WAIT: Final = 1.0

_HEADER: Final = b"SQLite format 3\0"
_MISTYPED: Final = re.compile(r"""^["'$]|^[\w+]{2,}:|^:memory:$|://|:[^/\\]*@|\b(host|password)=""")
"""As a path, it would make a store that nobody shares, perhaps with a password for its name."""


def connect(url: str, *, write: bool) -> sql.SqlConnection:
    """A writer creates the store. A reader creates nothing: where there is no store, its own is empty."""
    file = file_of(url)
    if write:
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise MemoryUnavailable(
                f"Cannot create {str(file.parent)!r}: {error.strerror}. Set {_setting()} to a place you can write to."
            ) from error
    if write or _exists(file):
        with ExitStack() as on_failure:
            database = Sqlite(file, WRITE_WAIT if write else READ_WAIT, create=write)
            on_failure.callback(database.close)
            if (found := sql.version(database)) or write:  # before the first byte changes
                if write:
                    database.use_wal()
                sql.migrate(database, found)
                on_failure.pop_all()
                return sql.SqlConnection(database)
    return _empty()


def migrated_or_empty(database: sql.Database, *, write: bool) -> sql.SqlConnection:
    """A writer creates the tables. A reader creates nothing: where there are none, its own store is empty."""
    with ExitStack() as on_failure:
        on_failure.callback(database.close)
        if not (found := sql.version(database)) and not write:
            return _empty()
        sql.migrate(database, found)
        on_failure.pop_all()
    return sql.SqlConnection(database)


def _empty() -> sql.SqlConnection:
    database = Sqlite(None, READ_WAIT, create=True)
    sql.migrate(database, 0)
    return sql.SqlConnection(database)


def file_of(url: str) -> Path:
    """A path, or a `file:` or `sqlite:` URL of one. A folder stands for the `memory.db` in it."""
    path = url
    if scheme := stores.scheme_of(url):
        written = re.sub(r"^//(localhost(?=/))?", "", url[len(scheme) + 1 :])
        path = unquote(re.sub(r"^/(?=[A-Za-z]:)", "", written), errors="surrogateescape")
        if "?" in written or "\0" in path or path.lstrip("/") in ("", ":memory:"):
            raise MemoryUnavailable(f"AFTERSHOCK_STORE_URL names no file. Write {scheme}:///PATH, with no options.")
    elif url == stores.configured_url() and (_MISTYPED.search(url) or _is_host(url)):
        raise MemoryUnavailable(
            "AFTERSHOCK_STORE_URL is neither a URL nor a likely path. Start it with a scheme such as https:// or "
            "postgresql://, with no quotes, or with file: if it is a path."
        )
    file = Path(os.path.expanduser(path)).absolute()
    is_folder = url == stores.configured_url() and (path.endswith(("/", os.sep)) or os.path.isdir(file))
    return file / FILE_NAME if is_folder else file


def _is_host(url: str) -> bool:
    """A name with dots may be a file's too, but a file takes no token."""
    if re.match(r"[\w.-]{2,}:\d+(/|$)", url):
        return True
    name = re.match(r"[\w-]+(\.[\w-]+)*\.(?!db\b|sqlite)[\w-]+(?=/|$)", url)
    return bool(name and setting("AFTERSHOCK_STORE_TOKEN") and not os.path.exists(name[0]))


def _setting() -> str:
    return "AFTERSHOCK_STORE_URL" if stores.configured_url() else "AFTERSHOCK_DATA_DIR"


def _exists(file: Path) -> bool:
    try:
        file.stat()
    except FileNotFoundError:
        return False
    except OSError as error:
        message = f"Cannot reach {str(file)!r}: {error.strerror}. Check its folder, or set {_setting()}."
        raise MemoryUnavailable(message) from error
    return True


class Sqlite:
    max_parameters = 999  # what every build allows
    max_items = 2**62  # so an export is of one moment, and an import is all or nothing
    clustered = " WITHOUT ROWID"
    text = "TEXT"

    def __init__(self, file: Path | None, wait: float, *, create: bool) -> None:
        """Without a file, the database lasts until it is closed."""
        self.name = f"The memory in {str(file)!r}"
        self._wait = wait
        address = f"{file.absolute().as_uri()}?mode={'rwc' if create else 'rw'}" if file else ":memory:"
        with self._translated():
            # SQLite takes a file of one byte for an empty one, and would write over it.
            if file and _exists(file) and 0 < file.stat().st_size < len(_HEADER):
                raise self._damaged("it is cut short")
            self._connection = sqlite3.connect(
                address, timeout=wait, isolation_level=None, uri=True, check_same_thread=False
            )
            try:
                for pragma in ("foreign_keys = ON", "synchronous = FULL", "secure_delete = ON", "cache_size = -65536"):
                    self._connection.execute(f"PRAGMA {pragma}")
            except sqlite3.Error:
                self.close()
                raise

    def close(self) -> None:
        self._connection.close()

    def use_wal(self) -> None:
        deadline = time.monotonic() + self._wait
        with self._translated():
            while True:
                try:
                    self._connection.execute("PRAGMA journal_mode = WAL")
                    return
                except sqlite3.OperationalError as error:  # this switch does not wait for a lock by itself
                    if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                    time.sleep(0.01)

    def tables(self) -> set[str]:
        [rows] = self.read([("SELECT name FROM sqlite_master WHERE type = 'table'", ())])
        return {name for (name,) in rows}

    def read(self, statements: Sequence[Statement]) -> list[list[Row]]:
        return self._run("BEGIN", statements)

    def write(self, statements: Sequence[Statement], *, turn: str = "") -> None:
        self._run("BEGIN IMMEDIATE", statements)

    def purge(self) -> None:
        with self._translated():
            self._connection.execute("VACUUM")
            [(blocked, _, _)] = self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        if blocked:
            raise MemoryUnavailable(
                f"{self.name} is being read, so its log may still hold what was deleted. Run this again."
            )

    def _run(self, begin: str, statements: Sequence[Statement]) -> list[list[Row]]:
        if not statements:
            return []
        with self._translated(), self._connection:
            self._connection.execute(begin)
            return [self._connection.execute(*statement).fetchall() for statement in statements]

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.IntegrityError as error:
            raise Refused(str(error)) from error
        except sqlite3.Error as error:
            if _code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                raise Outage(
                    f"{self.name} is still locked by another process after {self._wait:g} s. Try again when it ends."
                ) from error
            if _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                raise self._damaged(str(error)) from error
            raise MemoryUnavailable(
                f"{self.name} cannot be used: {error}. Check permissions and free space, or set {_setting()}."
            ) from error

    def _damaged(self, how: str) -> MemoryUnavailable:
        return MemoryUnavailable(
            f"{self.name} is damaged ({how}), and was left as it is. Restore a copy, or move it away to start anew."
        )


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
