"""One file's graph as evidence holds it, and so the bytes that its digest is of.

This is a stored format: a field keeps its name and meaning for ever, and a new one needs a default.
It lives in the model because the linker takes each file's digest once, when it links the file.
"""

from collections.abc import Sequence
from hashlib import sha256
from itertools import chain, count
from operator import attrgetter
from typing import Annotated, Any, Final, TypeVar

from msgspec import UNSET, Meta, Struct, UnsetType, json

from aftershock.model.endpoints import EndpointKind, EndpointRole
from aftershock.model.facts import Kind
from aftershock.model.graph import MAX_BASIS, Confidence, EdgeKind, FileGraph, Role

_Table = TypeVar("_Table", bound=Struct)

Place = Annotated[int, Meta(ge=0)]
"""A place in `FileEntry.ids`."""
_Line = Annotated[int, Meta(ge=0, lt=2**31)]


class Definitions(Struct, gc=False):
    id: list[Place]
    title: list[str]
    kind: list[Kind]
    start_line: list[int]
    end_line: list[int]
    parent: list[Place]
    traits: list[int]
    body_line: list[int]


class Edges(Struct, gc=False):
    source: list[Place]
    target: list[Place]
    kind: list[EdgeKind]
    confidence: list[Confidence]
    line: list[_Line]
    basis: list[Annotated[int, Meta(ge=0, le=MAX_BASIS)]]


class Guesses(Struct, gc=False):
    source: list[Place]
    name: list[str]
    line: list[_Line]
    called: list[bool]


class Tests(Struct, gc=False):
    id: list[str]
    entries: list[list[Place]]
    skipped: list[bool]
    runner: list[str]
    titles: list[tuple[str, ...]]


class Handlers(Struct, gc=False):
    topic: list[str]
    handler: list[str]


class Orphans(Struct, gc=False):
    specifier: list[str]
    line: list[int]


class Dangling(Struct, gc=False):
    source: list[str]
    holder: list[str]
    name: list[str]
    line: list[int]
    specifier: list[str]


class Misfits(Struct, gc=False):
    source: list[str]
    target: list[str]
    line: list[int]
    positional: list[int]
    keywords: list[tuple[str, ...]]


class Outside(Struct, gc=False):
    source: list[str]
    name: list[str]


class Endpoints(Struct, gc=False):
    kind: list[EndpointKind]
    role: list[EndpointRole]
    name: list[str]
    verbs: list[tuple[str, ...]]
    definition: list[str]
    line: list[int]
    host: list[str]


class FileEntry(Struct, gc=False):
    """Each table is kept by column, which compresses far better than rows."""

    path: str
    language: str
    role: Role
    problem: str
    calls: int
    resolved_calls: int
    ids: list[str]
    definitions: Definitions
    edges: Edges
    guesses: Guesses
    tests: Tests
    handlers: Handlers
    orphans: Orphans
    dangling: Dangling
    misfits: Misfits
    outside: Outside
    startup: list[str]
    assets: list[str]
    endpoints: Endpoints | UnsetType = UNSET
    """Left out where there are none."""


encode: Final = json.Encoder().encode


def entry_of(file: FileGraph) -> FileEntry:
    definitions, edges = _table(Definitions, file.definitions), _table(Edges, file.edges)
    guesses, tests = _table(Guesses, file.guesses), _table(Tests, file.tests)
    # These columns hold ids until each is replaced by its place.
    columns: list[list[Any]] = [definitions.id, definitions.parent, edges.source, edges.target, guesses.source]
    tests.entries = [*map(list, tests.entries)]
    columns += tests.entries
    places = dict(zip(dict.fromkeys(chain.from_iterable(columns)), count()))
    for column in columns:
        column[:] = map(places.__getitem__, column)
    return FileEntry(
        path=file.path,
        language=file.language,
        role=file.role,
        problem=file.problem,
        calls=file.calls,
        resolved_calls=file.resolved_calls,
        ids=list(places),
        definitions=definitions,
        edges=edges,
        guesses=guesses,
        tests=tests,
        handlers=Handlers([topic for topic, _ in file.handlers], [handler for _, handler in file.handlers]),
        orphans=_table(Orphans, file.orphans),
        dangling=_table(Dangling, file.dangling),
        misfits=_table(Misfits, file.misfits),
        outside=Outside([source for source, _ in file.outside], [name for _, name in file.outside]),
        startup=file.startup,
        assets=file.assets,
        endpoints=_table(Endpoints, file.endpoints) if file.endpoints else UNSET,
    )


def digest_of(entry: FileEntry) -> bytes:
    return sha256(encode(entry)).digest()


def _table(kind: type[_Table], rows: Sequence[Struct]) -> _Table:
    """Each column is the field of the rows that has its name."""
    return kind(*([*map(attrgetter(name), rows)] for name in kind.__struct_fields__))
