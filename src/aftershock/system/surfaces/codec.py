"""The surface file, which is JSON in gzip. Whoever can write to another repository or to the store chooses its bytes.

`Stored` and all that it holds are a stored format: a field keeps its name, place and meaning for ever, and a new one
comes last and has a default. It holds names and lines, never source text.
"""

import codecs
from collections.abc import Iterator
from typing import Final, get_args

import msgspec
from msgspec import Struct, field

from aftershock.index import Index
from aftershock.model.endpoints import Endpoint
from aftershock.model.errors import AftershockError
from aftershock.model.facts import Kind, Passing
from aftershock.model.graph import (
    CONFIDENCES,
    MAX_BASIS,
    Definition,
    Edge,
    EdgeKind,
    FileGraph,
    Graph,
    Guess,
    Role,
    Test,
    definition_id,
    is_request,
)
from aftershock.model.system.surface import Member, NameUse, PublicApi, UseFlag, Uses
from aftershock.model.tree import Tree
from aftershock.support.compression import BoundedGzip, GzipError, TooLargeError, TruncatedError
from aftershock.support.notices import notify
from aftershock.system.surfaces.surface import Surface, is_kept, shipped_endpoints

FORMAT: Final = "aftershock surface"
VERSION: Final = 1
"""Raised only when an older release would misread a surface. A field that it can pass over needs none."""
MOST_BYTES: Final = 2**28

_GZIP: Final = BoundedGzip(always_allowed=2**24, most_bytes=MOST_BYTES)
_KINDS: Final[tuple[EdgeKind, ...]] = get_args(EdgeKind)
_AGAIN: Final = "Export it again with `aftershock map export`."


class UnusableError(Exception):
    """The message is words that can follow the file's name."""


class _EdgeRow(Struct, array_like=True, gc=False):
    target: int
    """A place in `Stored.nodes`."""
    line: int
    confidence: int
    """0 for `exact`, 1 for `inferred`, 2 for `possible`."""
    basis: int
    kind: int
    """0 for `calls`, 1 for `references`, 2 for `extends`, 3 for `imports`."""


class _DefinitionRow(Struct, array_like=True, omit_defaults=True, gc=False):
    path: str
    name: str
    kind: Kind
    line: int
    role: Role
    traits: int = 0
    edges: tuple[_EdgeRow, ...] = ()
    members: tuple[Member, ...] = ()
    """Its guesses are among these."""
    name_uses: tuple[NameUse, ...] = ()


class _TestRow(Struct, array_like=True, order=True, gc=False):
    id: str
    path: str
    entries: tuple[int, ...]
    """Places in `Stored.nodes`."""


class Stored(Struct):
    repo: str
    commit: str
    api: PublicApi = field(default=PublicApi(), name="offer")
    nodes: tuple[_DefinitionRow, ...] = ()
    tests: tuple[_TestRow, ...] = ()
    endpoints: tuple[Endpoint, ...] = ()
    languages: dict[str, str] = {}
    """By file suffix."""
    unread: tuple[str, ...] = ()
    handlers: dict[str, str] = {}
    """By id, the name of the guess that stands for a request which may lead to it."""


class _Header(Struct):
    format: str
    version: int


class _File(_Header):
    surface: Stored


def stored(repo: str, commit: str, tree: Tree, index: Index) -> Stored:
    """A commit's surface, in the form of the file."""
    graph = index.graph(tree)
    with index.sides(tree) as (side,):
        api, uses = side.public_api(), side.external_uses(graph)
    notify(*index.notices)
    files = graph.files.values()
    places = {id: place for place, id in enumerate(graph.definitions)}
    nodes, handlers = [], {}
    for id, it in graph.definitions.items():
        edges = tuple(
            _EdgeRow(
                places[edge.target], edge.line, CONFIDENCES.index(edge.confidence), edge.basis, _KINDS.index(edge.kind)
            )
            for edge in graph.outgoing(id)
            if is_kept(edge) and edge.target in places
        )
        own, role = uses.get(id, Uses()), graph.role(id)
        nodes.append(
            _DefinitionRow(it.path, it.name, it.kind, it.start_line, role, it.traits, edges, own.members, own.name_uses)
        )
        if (keys := graph.guess_keys(it)) and is_request(keys[0].name):
            handlers[id] = keys[0].name
    tests = (_TestRow(it.id, it.path, tuple(places[id] for id in it.entries if id in places)) for it in graph.tests)
    languages = dict(sorted({_suffix(file.path): file.language for file in files}.items()))
    unread = tuple(sorted({*graph.left_out, *(file.path for file in files if file.problem)}))
    return Stored(
        repo, commit, api, tuple(nodes), tuple(sorted(tests)), shipped_endpoints(graph), languages, unread, handlers
    )


def loaded(surface: Stored) -> Surface:
    """Its rows as a graph. That has no spans, parents or titles of tests, which tracing does not need."""
    ids = [definition_id(node.path, node.name) for node in surface.nodes]
    files: dict[str, FileGraph] = {}
    uses = {}

    def file_at(path: str, role: Role) -> FileGraph:
        if path not in files:
            files[path] = FileGraph.empty(path, surface.languages.get(_suffix(path), ""), role)
        return files[path]

    for id, node in zip(ids, surface.nodes, strict=True):
        file, title = file_at(node.path, node.role), node.name.rpartition(".")[2]
        file.definitions.append(Definition(id, node.path, title, node.kind, node.line, node.line, "", node.traits))
        file.edges += (
            Edge(id, ids[it.target], _KINDS[it.kind], CONFIDENCES[it.confidence], it.line, it.basis)
            for it in node.edges
        )
        unknown = (member for member in node.members if member.how & UseFlag.UNKNOWN)
        file.guesses += (Guess(id, it.name, it.line, bool(it.how & UseFlag.CALLED)) for it in unknown)
        if request := surface.handlers.get(id):
            file.handlers.append((request.strip("<>"), id))
        if node.members or node.name_uses:
            uses[id] = Uses(node.members, node.name_uses)
    for test in surface.tests:
        file_at(test.path, "test").tests.append(Test(test.id, test.path, tuple(ids[place] for place in test.entries)))
    return Surface(surface.repo, surface.commit, surface.api, Graph(files), surface.endpoints, uses, surface.unread)


def packed(surface: Stored) -> bytes:
    content = msgspec.json.encode(_File(FORMAT, VERSION, surface))
    if len(content) > MOST_BYTES:
        raise AftershockError("The surface is too large to export. Leave some of the code out with `files.ignore`.")
    return _GZIP.compress(content, 9)


def unpacked(data: bytes) -> Surface:
    """One that was unzipped on its way is read too."""
    if data.startswith(b"version https://git-lfs"):
        raise UnusableError("is a Git LFS pointer. Run `git lfs pull`.")
    content = _inflated(data) if data.startswith(b"\x1f\x8b") else data.removeprefix(codecs.BOM_UTF8)
    try:
        header = msgspec.json.decode(content, type=_Header)
    except (ValueError, RecursionError):
        header = _Header("", 0)
    if header.format != FORMAT or header.version < 1:
        raise UnusableError(f"{'is not a surface' if data else 'is empty'}. {_AGAIN}")
    if header.version > VERSION:
        raise UnusableError(f"has format {header.version}, and this release reads up to {VERSION}. Upgrade aftershock.")
    try:
        surface = msgspec.json.decode(content, type=_File).surface
    except (ValueError, RecursionError) as error:
        raise UnusableError(f"is damaged: it is not of the right shape. {_AGAIN}") from error
    if fault := next(_faults(surface), None):
        raise UnusableError(f"is damaged: {fault}. {_AGAIN}")
    return loaded(surface)


def _inflated(data: bytes) -> bytes:
    try:
        return _GZIP.decompress(data)
    except TooLargeError as error:
        raise UnusableError(f"{error}, which no surface of its size does. {_AGAIN}") from error
    except TruncatedError as error:
        raise UnusableError("is truncated. Copy or download it again.") from error
    except GzipError as error:
        raise UnusableError(f"is damaged: it cannot be unpacked. {_AGAIN}") from error


def _faults(surface: Stored) -> Iterator[str]:
    """What the types let through and tracing could not use."""
    places, lines = range(len(surface.nodes)), range(2**31)
    if len(surface.commit) not in (40, 64) or surface.commit.strip("0123456789abcdef"):
        yield "it names no commit"
    if len({definition_id(node.path, node.name) for node in surface.nodes}) != len(places):
        yield "it has a definition twice"
    for node in surface.nodes:
        if not all(it.target in places and 0 <= it.confidence <= 2 and 0 <= it.kind <= 3 for it in node.edges):
            yield "an edge leads nowhere"
        if not all(0 <= it.basis <= MAX_BASIS for it in node.edges):
            yield "an edge has no known basis"
        if not all(it.line in lines for rows in ((node,), node.edges, node.members, node.name_uses) for it in rows):
            yield "a line's number is impossible"
        if any(use.call and use.call[0] not in lines for use in node.name_uses):
            yield "a call's arguments are impossible"
    if not all(entry in places for test in surface.tests for entry in test.entries):
        yield "a test starts nowhere"
    if not all(it.line in lines for it in surface.endpoints):
        yield "a line's number is impossible"
    ways = (way for accepts in surface.api.accepts.values() for _, way, _ in accepts.parameters)
    if not all(Passing.EITHER <= way <= Passing.REST_KEYWORDS for way in ways):
        yield "a signature is impossible"


def _suffix(path: str) -> str:
    return path.rpartition(".")[2]
