"""Where a graph came from, when it is not our own. As the `orbit` section of the evidence, it is stored."""

from msgspec import Struct

from aftershock.model.answers.report import Limitation


class Exchange(Struct, frozen=True):
    """One page of one query, as the SHA-256 of the query's text and of the response's body."""

    name: str
    query: str
    response: str


class Provenance(Struct, frozen=True):
    commit: str
    """The commit that Orbit had indexed."""
    queries: tuple[Exchange, ...]
    limitations: tuple[Limitation, ...]
