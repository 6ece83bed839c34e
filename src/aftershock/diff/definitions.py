"""Which definitions differ between two revisions, and which files have moved. No textual diff is used."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from aftershock import languages
from aftershock.diff import inert, tokens
from aftershock.index.files import read_sources
from aftershock.index.side import Side
from aftershock.model.change import ChangedDefinition
from aftershock.model.facts import MODULE, Facts, Trait
from aftershock.model.graph import Definition, Graph
from aftershock.model.paths import basename
from aftershock.model.tree import entries_of


@dataclass(slots=True)
class _Parsed:
    """One side of a changed source file."""

    facts: Facts
    source: bytes
    is_readable: bool
    definitions: dict[str, Definition]
    digests: dict[str, bytes] = field(default_factory=dict)


def changed_definitions(base: Side, head: Side, graph: Graph) -> tuple[tuple[ChangedDefinition, ...], dict[str, str]]:
    """With the moves, as from a file's new path to its old."""
    old_blobs, new_blobs = base.revision.blobs, head.revision.blobs
    paths = [p for p in sorted(old_blobs.keys() | new_blobs.keys()) if old_blobs.get(p) != new_blobs.get(p)]
    old = _parse(base, [path for path in paths if path in old_blobs])
    new = _parse(head, [path for path in paths if path in new_blobs and path not in head.problems])
    for path in paths:
        _digest(path, old.get(path), new.get(path))
    moves = _moved_files(entries_of(base.revision.tree), entries_of(head.revision.tree), old, new)
    found = [*_compared(base, head, graph, old, new, moves)]
    edited = {item.definition.id for item in found if item.change == "modified"}
    # A part that comes, goes or moves with the definition around it is no change of its own.
    own = (it for it in found if not it.definition.traits & Trait.PART or it.definition.parent in edited)
    return tuple(sorted(own, key=lambda it: it.definition.id)), moves


def _parse(side: Side, paths: list[str]) -> dict[str, _Parsed]:
    facts = side.revision.facts(paths)
    parsed = {}
    for path, source in read_sources(side.revision.tree, paths):
        is_readable = source is not None and (not facts[path].problem or len(facts[path].declarations) > 1)
        definitions = side.linked.file_graph(path).definitions
        parsed[path] = _Parsed(facts[path], source or b"", is_readable, {each.name: each for each in definitions})
    return parsed


def _digest(path: str, was: _Parsed | None, now: _Parsed | None) -> None:
    offsets: list[Sequence[int]] = [(), ()]
    if was and now and not languages.is_embedded(path):
        unpaired = was.definitions.keys() ^ now.definitions.keys()
        offsets = tokens.offsets_to_compare((was.source, was.facts), (now.source, now.facts), unpaired)
    for it, own in zip((was, now), offsets, strict=True):
        if it:
            it.digests = tokens.digests(path, it.source, it.facts, own) if it.is_readable else {MODULE: b"unread"}


def _moved_files(
    before: Mapping[str, str], after: Mapping[str, str], old: Mapping[str, _Parsed], new: Mapping[str, _Parsed]
) -> dict[str, str]:
    """New path to old, for files with the same content, or with most of the same definitions."""
    gone = sorted(before.keys() - after.keys())
    come = sorted(after.keys() - before.keys())
    by_content: dict[tuple[str, str], list[str]] = defaultdict(list)
    for path in reversed(gone):
        by_content[before[path], basename(path)].append(path)
    moves = {path: same.pop() for path in come if (same := by_content[after[path], basename(path)])}
    taken = set(moves.values())
    homes: dict[str, list[str]] = defaultdict(list)
    for path in gone:
        for trace in _traces(before[path], old.get(path)) if path not in taken else ():
            homes[trace].append(path)
    for path in (path for path in come if path not in moves):
        traces = _traces(after[path], new.get(path))
        votes = Counter(
            home for trace in traces if len(homes[trace]) <= 8 for home in homes[trace] if home not in taken
        )
        for home, count in sorted(votes.items(), key=lambda vote: (-vote[1], vote[0]))[:1]:
            if 2 * count > max(len(traces), len(_traces(before[home], old.get(home)))):
                moves[path] = home
                taken.add(home)
    return moves


def _traces(blob: str, parsed: _Parsed | None) -> list[str]:
    return [name for name in (parsed.definitions if parsed else ()) if name != MODULE] or [blob]


def _compared(
    base: Side,
    head: Side,
    graph: Graph,
    old: Mapping[str, _Parsed],
    new: Mapping[str, _Parsed],
    moves: Mapping[str, str],
) -> Iterator[ChangedDefinition]:
    added: list[tuple[Definition, bytes]] = []
    kept: set[str] = set()
    for path, now in new.items():
        was = old.get(moves.get(path, path))
        role = head.linked.files[path].role
        forced = tokens.reordered_classes(was.facts, now.facts) if was else set()
        harmless = _inert(graph, was, now) - forced if was else set()
        if was and path not in moves and (imports := tokens.changed_idle_imports(was.facts, now.facts)):
            forced.add(MODULE)
            if not inert.are_for_types(path, imports):
                harmless.discard(MODULE)
        for name, definition in now.definitions.items():
            digest = now.digests.get(name, b"")
            if was is None or name not in was.definitions:
                added += [(definition, digest)] if digest or name != MODULE else []
                continue
            old_id = was.definitions[name].id
            kept.add(old_id)
            if digest != was.digests.get(name, b"") or name in forced:
                yield ChangedDefinition(definition, "modified", role, old_id if path in moves else "", name in harmless)
            elif path in moves and (digest or name != MODULE):
                yield ChangedDefinition(definition, "moved", role, old_id)

    removed: dict[bytes, list[Definition]] = defaultdict(list)
    for path, was in old.items():
        is_test = base.linked.files[path].role == "test"
        for name, definition in was.definitions.items():
            if definition.id not in kept and (name != MODULE or name in was.digests or is_test):
                removed[was.digests.get(name, b"")].append(definition)
    counts = Counter(digest for _, digest in added)
    for definition, digest in added:
        role = head.linked.files[definition.path].role
        twins = removed.get(digest, []) if digest and counts[digest] == 1 else []
        if len(twins) == 1 and _is_same(twins[0], definition) and base.linked.files[twins[0].path].role == role:
            yield ChangedDefinition(definition, "moved", role, twins.pop().id)
        else:
            yield ChangedDefinition(definition, "added", role)
    for definitions in removed.values():
        yield from (ChangedDefinition(each, "removed", base.linked.files[each.path].role) for each in definitions)


def _inert(graph: Graph, was: _Parsed, now: _Parsed) -> set[str]:
    """The names of the definitions whose tokens are the same, or differ only in what cannot change behaviour."""
    common = was.definitions.keys() & now.definitions.keys()
    edited = {name for name in common if was.digests.get(name) != now.digests.get(name)}
    if not edited or was.facts.problem:
        return common - edited
    escaping = {name for name in edited if inert.escapes(graph, now.definitions[name])}
    old, new = (
        inert.digests(each.definitions[MODULE].path, each.source, each.facts, edited, escaping) for each in (was, now)
    )
    return common - {name for name in edited if old.get(name) != new.get(name)}


def _is_same(old: Definition, new: Definition) -> bool:
    """Given equal syntax. An empty body, or a part, is too common to show a move."""
    is_common = old.traits & (Trait.STUB | Trait.PART)
    return old.title == new.title and old.kind == new.kind and (old.name == new.name or not is_common)
