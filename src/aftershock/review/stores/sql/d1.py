"""Memory in Cloudflare D1, through its HTTP API. A list of statements is one request, and one transaction."""

import re
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Final

import msgspec
from msgspec import Struct

from aftershock.model.answers.memory import MemoryUnavailable, Outage
from aftershock.model.errors import AftershockError
from aftershock.review.stores import settings
from aftershock.review.stores.interface import IN_DOUBT, Connection
from aftershock.review.stores.sql.database import TABLES, Refused, Row, Statement, Value
from aftershock.review.stores.sql.sqlite import LIST_TABLES, connection_to
from aftershock.support import web
from aftershock.support.clock import until
from aftershock.support.environment import setting

_API: Final = "https://api.cloudflare.com/client/v4"
_URL: Final = re.compile(r"d1://([\w-]+)/([\w-]+)/?", re.ASCII | re.IGNORECASE)
_BUSY: Final = re.compile("overloaded|reset|connection lost|transient", re.IGNORECASE)
_TOKEN: Final = "AFTERSHOCK_STORE_TOKEN or CLOUDFLARE_API_TOKEN"


class _Result(Struct):
    success: bool = True
    results: list[dict[str, Any]] | None = None


class _Error(Struct):
    message: str = ""


class _Answer(Struct):
    success: bool
    errors: list[_Error] | None = None
    result: list[_Result] | None = None

    @property
    def trouble(self) -> str:
        return " ".join(" ".join(error.message for error in self.errors or ()).split())


def connect(url: str, *, write: bool) -> Connection:
    return connection_to(D1(url), write=write)


class D1:
    max_parameters = 100
    max_items = 5000  # a few hundred statements, and about 1 MB
    clustered = " WITHOUT ROWID"
    text = "TEXT"

    def __init__(self, url: str) -> None:
        if not (match := _URL.fullmatch(url)):
            raise MemoryUnavailable("AFTERSHOCK_STORE_URL is no address of D1. Write d1://ACCOUNT_ID/DATABASE_ID.")
        self.name = f"The memory in the D1 database {match[2]}"
        self._path = f"/accounts/{match[1]}/d1/database/{match[2]}/query"
        self._timeout = settings.timeout()
        if not (token := setting("AFTERSHOCK_STORE_TOKEN", "CLOUDFLARE_API_TOKEN")):
            raise MemoryUnavailable(f"{self.name} needs a token. Set {_TOKEN} to one that may edit D1.")
        self._token = token
        api = setting("CLOUDFLARE_API_BASE_URL", "CLOUDFLARE_BASE_URL") or _API  # Wrangler's, and the SDKs'
        try:
            self._client = web.Client("Cloudflare", api, token, timeout=self._timeout, patience=self._timeout)
        except AftershockError as error:
            raise MemoryUnavailable(f"{error} Check CLOUDFLARE_API_BASE_URL, and {_TOKEN}.") from error

    def close(self) -> None:
        self._client.close()

    def tables(self) -> set[str]:
        return {name for (name,) in self.read([(LIST_TABLES, ())])[0]} & TABLES

    def read(self, statements: Sequence[Statement]) -> list[list[Row]]:
        return self._run(statements, writing=False)

    def write(self, statements: Sequence[Statement], *, turn: str = "") -> None:
        self._run(statements, writing=True)

    def held(self, turn: str) -> AbstractContextManager[bool]:
        return nullcontext(False)

    def purge(self) -> None:
        """D1 has no VACUUM, and its history cannot be cut short."""

    def _run(self, statements: Sequence[Statement], *, writing: bool) -> list[list[Row]]:
        if not statements:
            return []
        deadline = time.monotonic() + self._timeout
        body = {"batch": [_query(*statement) for statement in statements]}
        repeated = False

        def before_retry() -> None:
            nonlocal repeated
            repeated = True
            if time.monotonic() >= deadline:
                raise TimeoutError

        try:
            sent = until(deadline, lambda: self._client.json("POST", self._path, json=body, before_retry=before_retry))
            answer = _answer(sent)
            results = answer.result or []
            if not answer.success or len(results) != len(statements) or not all(it.success for it in results):
                said = answer.trouble.replace(self._token, "[token]")[:200] or "not a result for each statement"
                raise web.WebError(f"Cloudflare answered: {said}.", 200 if answer.trouble else None, body=sent)
        except TimeoutError as error:
            message = (
                f"{self.name} did not answer in {self._timeout:g} s. Try again, or raise AFTERSHOCK_STORE_TIMEOUT."
            )
            raise Outage(message + (IN_DOUBT if writing else "")) from error
        except web.WebError as error:
            if "constraint failed" in (trouble := _answer(error.body).trouble):
                raise Refused(trouble, repeated=repeated) from error
            in_doubt = writing and (repeated or error.is_passing) and error.was_sent and not error.limited
            message = f"{self.name} cannot be used. {error} {_fix(error)}"
            kind = Outage if error.is_outage or _BUSY.search(trouble) else MemoryUnavailable
            raise kind(message + (IN_DOUBT if in_doubt else "")) from error
        return [[tuple(row.values()) for row in result.results or ()] for result in results]


def _query(text: str, values: Sequence[Value]) -> dict[str, object]:
    """The API takes parameters as strings only, and to SQLite "9" is not less than 10. So numbers go in the SQL."""
    first, *others = re.sub(r"--.*", "", text).split("?")
    places = ("?" if isinstance(value, str) else f" {value:d}" for value in values)
    filled = first + "".join(place + after for place, after in zip(places, others, strict=True))
    return {"sql": filled, "params": [value for value in values if isinstance(value, str)]}


def _answer(body: object) -> _Answer:
    try:
        return msgspec.convert(body, _Answer)
    except msgspec.ValidationError:
        return _Answer(success=False)


def _fix(error: web.WebError) -> str:
    if error.limited:
        return "Its API takes 1,200 requests in 5 minutes. Try again later."
    if error.status in (401, 403):
        return f"Set {_TOKEN} to a token of that account which may edit D1."
    if error.status == 404:
        return "Give the ids of the account and the database, not their names: `wrangler d1 list` has them."
    return (
        "Try again later." if error.is_passing else "Check the database's size, and that its tables are aftershock's."
    )
