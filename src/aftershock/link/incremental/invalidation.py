"""The keys whose answers may differ between two revisions. Too many only cost time; too few would be stale."""

from collections.abc import Iterable, Iterator, Mapping

from aftershock.link.binder.declarations import placed, read_key
from aftershock.link.resolve import memo
from aftershock.link.resolve.hierarchy import Hierarchy
from aftershock.link.resolve.world import NO_OUTLINE
from aftershock.model.facts import Outline


def differing(old: Mapping[str, object], new: Mapping[str, object]) -> set[str]:
    return {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}


def outline_keys(path: str, old: Outline | None, new: Outline | None) -> Iterator[str]:
    if old == new:
        return
    yield memo.OUTLINE + path
    if old is None or new is None or _head(old) != _head(new):
        yield memo.FILE + path
    old, new = old or NO_OUTLINE, new or NO_OUTLINE
    shapes = differing(old.shapes, new.shapes)
    names = differing(old.symbols, new.symbols) | differing(old.signatures, new.signatures) | shapes
    names |= differing(old.exports or {}, new.exports or {}) | {f"{shape}." for shape in shapes}
    yield from (f"{memo.SYMBOL}{path}::{name}" for name in names)


def declared_keys(path: str, old: Outline | None, new: Outline | None, *, is_test: bool) -> Iterator[str]:
    for key in differing((old or NO_OUTLINE).declared, (new or NO_OUTLINE).declared):
        yield read_key(placed(path, key), in_tests=is_test)


def changed_members(path: str, old: Outline | None, new: Outline | None) -> Iterator[tuple[str, set[str]]]:
    """Each shape that gained or lost members, with their names."""
    before, after = (old or NO_OUTLINE).shapes, (new or NO_OUTLINE).shapes
    for name in differing(before, after):
        had, has = ({*shapes[name].members} if name in shapes else set() for shapes in (before, after))
        if had != has:
            yield f"{path}::{name}", had ^ has


def hierarchy_keys(old: Hierarchy, new: Hierarchy, members: Iterable[tuple[str, set[str]]]) -> Iterator[str]:
    if moved := differing(old.parents, new.parents):
        for hierarchy in (old, new):
            yield from (memo.LINEAGE + holder for holder in hierarchy.all_below(moved))
            yield from (memo.BELOW + holder for holder in hierarchy.watchers(moved))
    for holder, names in members:
        for watcher in new.watchers([holder]):
            yield from (memo.kin_key(watcher, name) for name in ("", *names))


def _head(outline: Outline) -> object:
    return outline.stars, outline.public, outline.exports is None
