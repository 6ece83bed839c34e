"""The keys whose answers may differ between two revisions. Too many only cost time; too few would be stale."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial

from aftershock.link.binder.declarations import placed, read_key
from aftershock.link.incremental.linked import RecordedWorld
from aftershock.link.resolve import memo
from aftershock.link.resolve.stars import offered, passed_on, star_targets
from aftershock.link.resolve.world import NO_OUTLINE, World
from aftershock.model.facts import Outline
from aftershock.model.graph.traversal import breadth_first


def differing(old: Mapping[str, object], new: Mapping[str, object]) -> set[str]:
    return {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}


def file_keys(before: World, after: World, path: str) -> Iterator[str]:
    """Those of one file's own imports and declarations."""
    was, now = before.files.get(path), after.files.get(path)
    for specifier in differing(was.targets if was else {}, now.targets if now else {}):
        yield memo.target_key(path, specifier)
    old, new = _outlines(before, after, path)
    if (
        not was
        or not now
        or (was.partial, was.settings, *_head(old, new)) != (now.partial, now.settings, *_head(new, old))
    ):
        yield memo.FILE + path
    elif old.stars != new.stars:  # whoever went through the list asked for the target of its first
        yield memo.target_key(path, old.stars[0])
    if not was or not now or old != new:
        yield memo.OUTLINE + path
    shapes = differing(old.shapes, new.shapes)
    names = differing(old.symbols, new.symbols) | differing(old.signatures, new.signatures)
    names |= differing(_traits(old), _traits(new))
    names |= differing(old.exports or {}, new.exports or {}) | {f"{shape}." for shape in shapes}
    yield from (f"{memo.SYMBOL}{path}::{name}" for name in names)
    for key in differing(old.declared, new.declared):
        yield read_key(placed(path, key), in_tests=before.is_test(path) or after.is_test(path))


def star_keys(before: World, after: World, paths: Iterable[str]) -> Iterator[str]:
    """Those of the names that some files began or ceased to offer, and of all behind the star imports that differ."""
    moved: set[str] = set()
    for path in paths:
        was, now = before.files.get(path), after.files.get(path)
        if not was or not now or (was.outline, was.targets) != (now.outline, now.targets):
            yield from (memo.STARRED + name for name in {*offered(before, path)} ^ {*offered(after, path)})
            moved.update(target for _, target, _ in _stars(before, path) ^ _stars(after, path))
    for world in (before, after):
        for module in breadth_first(moved, partial(passed_on, world)):
            yield from (memo.STARRED + name for name in offered(world, module))


def _stars(world: World, path: str) -> set[tuple[str, str, bool]]:
    outline = world.outline(path) or NO_OUTLINE
    return {(*each, outline.public is None) for each in zip(outline.stars, star_targets(world, path), strict=True)}


def hierarchy_keys(before: RecordedWorld, after: RecordedWorld, paths: Iterable[str]) -> Iterator[str]:
    """Those of the classes whose parents differ, and of the shapes in some files that gained or lost members."""
    if moved := differing(before.hierarchy.parents, after.hierarchy.parents):
        for hierarchy in (before.hierarchy, after.hierarchy):
            yield from (memo.LINEAGE + holder for holder in hierarchy.all_below(moved))
            yield from (memo.BELOW + holder for holder in hierarchy.watchers(moved))
    for path in paths:
        old, new = _outlines(before, after, path)
        for holder in (f"{path}::{name}" for name in differing(old.shapes, new.shapes)):
            if names := before.hierarchy.members[holder] ^ after.hierarchy.members[holder]:
                for watcher in after.hierarchy.watchers([holder]):
                    yield from (memo.kin_key(watcher, name) for name in ("", *names))


def _outlines(before: World, after: World, path: str) -> tuple[Outline, Outline]:
    """Outlines with the same bytes are not decoded, since nothing in them can differ."""
    was, now = before.files.get(path), after.files.get(path)
    if was and now and was.outline == now.outline:
        return NO_OUTLINE, NO_OUTLINE
    return before.outline(path) or NO_OUTLINE, after.outline(path) or NO_OUTLINE


def _head(outline: Outline, other: Outline) -> tuple[object, ...]:
    """A star that comes or goes is left out, since it matters to few of those who import from a barrel."""
    shared = [*filter({*other.stars}.__contains__, outline.stars)]
    return bool(outline.stars), shared, outline.public, outline.exports is None


def _traits(outline: Outline) -> dict[str, int]:
    """All of a shape that its own name stands for. Its members and its parents have keys of their own."""
    return {name: shape.traits for name, shape in outline.shapes.items()}
