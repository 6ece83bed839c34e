"""A route is a function. Its annotations say what it takes and gives, and its docstring is its documentation."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, get_type_hints

from aftershock.interfaces.server.tokens import Right
from aftershock.review.snapshots.store import ArtifactStore, SnapshotStore
from aftershock.review.stores.connect import Connection
from aftershock.review.stores.graph import GraphStore


class Access(NamedTuple):
    """To the one repository that the token was checked for."""

    connection: Connection
    repository: str
    right: Right

    @property
    def graph(self) -> GraphStore:
        return self.connection.graph(self.repository)

    @property
    def snapshots(self) -> SnapshotStore:
        return self.connection.snapshots(self.repository)

    @property
    def artifacts(self) -> ArtifactStore:
        return self.connection.artifacts(self.repository)


@dataclass(frozen=True)
class Route:
    path: str
    answer: Callable[..., object]
    """Called with an `Access`, and with the body if it has a parameter `request`. All is JSON but `bytes`."""
    needs: Right = Right.READ
    method: str = "POST"
    has_repository: bool = True
    example: object = None

    @property
    def writes(self) -> bool:
        return self.needs > Right.READ

    @property
    def takes(self) -> Any:
        return get_type_hints(self.answer).get("request")

    @property
    def gives(self) -> Any:
        return get_type_hints(self.answer)["return"]

    @property
    def documentation(self) -> str:
        return inspect.getdoc(self.answer) or ""
