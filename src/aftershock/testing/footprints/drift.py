"""What has changed since footprints were recorded.

They hold a digest of each definition, and no commit is needed, so they outlast rebases and serve any branch. Only a
file whose blob differs is parsed. A use that now leads to other code counts as an edit to the body around it.

This is only asked in order to learn which tests may now take another path. Migrations, and prose that is no input,
are taken not to steer any, though they select tests when they are the change.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from hashlib import blake2b
from typing import NamedTuple

from msgspec.structs import replace

from aftershock.diff import tokens
from aftershock.diff.text.search import with_mentions
from aftershock.gate.reach.conventions import is_migration
from aftershock.index import files
from aftershock.model.change import Change, ChangedDefinition, ChangedFile, ChangeKind
from aftershock.model.facts import MODULE, Facts, Trait
from aftershock.model.graph import Basis, Definition, FileGraph, Graph, is_module
from aftershock.model.graph.file_entry import digest_of, entry_of
from aftershock.model.graph.traversal import grouped
from aftershock.model.paths import basename, dirname
from aftershock.model.tree import Tree, entries_of
from aftershock.testing.coverage.sources import Source
from aftershock.testing.footprints import codec
from aftershock.testing.footprints.codec import Entry, File, Stored


class Revision(NamedTuple):
    graph: Graph
    tree: Tree
    facts: Callable[[Tree, list[str]], Mapping[str, Facts]]
    is_ignored: Callable[[str], object]

    def described(self, paths: Iterable[str]) -> Iterator[tuple[str, dict[str, Entry]]]:
        """The definitions of some files of the graph, as yet without their links."""
        wanted = sorted(paths)
        for batch in (wanted[start : start + 200] for start in range(0, len(wanted), 200)):
            facts = self.facts(self.tree, batch)
            for path, content in files.read_sources(self.tree, batch):
                yield path, _described(self.graph.files[path], content or b"", facts[path])

    def graph_digest(self, path: str) -> bytes:
        return (self.graph.digests.get(path) or digest_of(entry_of(self.graph.files[path])))[:8]


class Drift(NamedTuple):
    change: Change
    reshaped: set[str]
    moves: dict[str, str]
    """By the path that a file has now, the one that it had."""

    def old_id(self, id: str) -> str:
        return _moved(id, self.moves)


def drift(stored: Stored, now: Revision, base: Tree | None = None) -> Drift:
    """A file that `base` has as it was recorded is left out, since the change from there tells all about it."""
    graph, blobs = now.graph, entries_of(now.tree)
    old_blobs = {path: file.blob for path, file in stored.files.items()}
    paths = {path for path, _ in blobs.items() ^ old_blobs.items() if not now.is_ignored(path)}
    if base is not None:
        paths = {it for it in paths if old_blobs.get(it) != (base.files.get(it) or base.links.get(it))}
    if not paths:
        return Drift(Change(), set(), {})
    new = dict(now.described(paths & graph.files.keys()))
    moves = _moves(stored, new, [path for path in paths if path not in blobs])
    changed, reshaped = list[ChangedDefinition](), set[str]()
    for path, file in graph.files.items():
        old = stored.files.get(moves.get(path, path))
        is_relinked = old and old.blob == blobs.get(path) and old.graph != now.graph_digest(path)
        if path in new or is_relinked:
            was = codec.entries_of(old) if old else {}
            entries = with_links(file, new.get(path, was), moves)
            changed += _differences(file, was, entries)
            reshaped.update(f"{path}::{it}" for it in was.keys() & entries if was[it].header != entries[it].header)
    left = paths - blobs.keys() - {*moves.values()}
    for path in left:
        changed += _differences(FileGraph.empty(path, "", "production"), codec.entries_of(stored.files[path]), {})
    touched = (_file(now, path, old_blobs) for path in sorted(paths - moves.keys() - {*moves.values()}))
    inputs = {dirname(path) for path, it in stored.files.items() if it.opened and _is_input(graph, it)}
    steering = (it for it in changed if not is_migration(it.definition.path) and not _is_only_offered(graph, it))
    change = Change(
        tuple(
            it for it in touched if (it.category != "prose" or dirname(it.path) in inputs) and not is_migration(it.path)
        ),
        tuple(sorted(steering, key=lambda it: it.definition.id)),
    )
    return Drift(with_mentions(change, graph, now.tree), reshaped, moves)


def _is_input(graph: Graph, file: File) -> bool:
    """Whether it is read other than as the product loads, as a changelog is for its version."""
    return any(not is_module(id) or (id in graph.definitions and graph.role(id) == "test") for id in file.readers)


def _is_only_offered(graph: Graph, item: ChangedDefinition) -> bool:
    """Whether a class or a variable is new, and can steer a test only through the code that uses it."""
    it = item.definition
    if item.change != "added" or it.kind not in ("class", "variable") or it.traits & Trait.DECORATED:
        return False
    return any(edge.is_sure and edge.is_use for edge in graph.incoming(it.id)) and is_module(it.parent)


def with_links(file: FileGraph, entries: Mapping[str, Entry], moves: Mapping[str, str]) -> dict[str, Entry]:
    bases = (Basis.WRITTEN, Basis.NAMED, *[Basis.CALLBACK] * (file.role == "test"))  # a test's request has the last
    written = (it for it in file.edges if it.basis in bases and it.is_sure and it.is_use)
    outside = (it for it in file.outside if not is_module(it[0]))  # which has all that the file imports
    targets = grouped([*((it.source, _moved(it.target, moves)) for it in written), *outside])
    return {
        name: replace(entry, links=_digest(sorted({*targets.get(f"{file.path}::{name}", ())}), 4))
        for name, entry in entries.items()
    }


def _described(file: FileGraph, content: bytes, facts: Facts) -> dict[str, Entry]:
    syntax = {MODULE: content} if facts.problem else tokens.digests(file.path, content, facts)
    own_lines, used = (
        {it.line for it in file.edges if it.is_import},
        {it.specifier for it in facts.imports if not it.idle},
    )
    idle = (it for it in facts.imports if it.idle and not it.type_only and not it.deferred and it.specifier not in used)
    for_effect = sorted({(it.specifier, it.name) for it in idle if it.line in own_lines or not it.name})
    order = grouped((it.parent, it.name) for it in facts.declarations if it.kind == "variable" and it.parent != MODULE)
    source, entries = Source(file.path, content, facts), {}
    for it in file.definitions:
        own = syntax.get(it.name), for_effect if it.name == MODULE else order.get(it.name)
        header = source.shape(it.name) if it.is_function else None
        entries[it.name] = Entry(
            it.kind, it.traits, it.parent.partition("::")[2], _digest(own, 8), _digest(header, 4), b""
        )
    return entries


def _differences(file: FileGraph, old: Mapping[str, Entry], new: Mapping[str, Entry]) -> Iterator[ChangedDefinition]:
    path = file.path
    for it in file.definitions:
        was, now = old.get(it.name), new.get(it.name)
        if was is None or now is None:
            yield ChangedDefinition(it, "added", file.role)
        elif (was.syntax, was.links, was.kind) != (now.syntax, now.links, now.kind):
            yield ChangedDefinition(it, "modified", file.role)
    for name in old.keys() - {it.name for it in file.definitions}:
        was, parent = old[name], old[name].parent and f"{path}::{old[name].parent}"
        gone = Definition(f"{path}::{name}", path, name.rpartition(".")[2], was.kind, 1, 1, parent, was.traits)
        yield ChangedDefinition(gone, "removed", file.role)


def _moves(stored: Stored, new: Mapping[str, Mapping[str, Entry]], gone: Iterable[str]) -> dict[str, str]:
    """A file has moved if most of its definitions turn up in one new file."""
    old = {path: codec.entries_of(stored.files[path]) for path in sorted(gone)}
    homes = grouped(
        ((name, it.syntax), path) for path, each in old.items() for name, it in each.items() if name != MODULE
    )
    moves: dict[str, str] = {}
    for path, entries in new.items() if homes else ():
        votes = Counter(home for name, it in entries.items() for home in homes.get((name, it.syntax), ())[:8])
        for home in sorted(votes, key=lambda it: (-votes[it], basename(it) != basename(path), it))[:1]:
            if path not in stored.files and 2 * votes[home] >= max(len(entries), len(old[home])) and home in old:
                moves.setdefault(path, home)
    return {path: home for home, path in {home: path for path, home in reversed(moves.items())}.items()}


def _file(now: Revision, path: str, old_blobs: Mapping[str, str]) -> ChangedFile:
    tree, known = now.tree, now.graph.files.get(path)
    kind: ChangeKind = "removed" if path not in entries_of(tree) else "modified" if path in old_blobs else "added"
    if path in tree.links:
        return ChangedFile(path, kind, "unread", "production", linked=True)
    is_unread = path in now.graph.left_out or (known and known.problem)
    category = "data" if kind == "removed" and "." not in basename(path) else files.category(path, tree)
    return ChangedFile(path, kind, "unread" if is_unread else category, known.role if known else "production")


def _moved(id: str, moves: Mapping[str, str]) -> str:
    path, separator, name = id.partition("::")
    return f"{moves[path]}{separator}{name}" if path in moves else id


def _digest(value: object, size: int) -> bytes:
    return blake2b(ascii(value).encode(), digest_size=size).digest()
