"""Which copy of the system map judges a change. As with the policy, it is the one at the tip of the base."""

from pathlib import Path

from msgspec import UNSET, Struct

from aftershock import git
from aftershock.model.errors import AftershockError
from aftershock.model.system import MAP_FILES
from aftershock.model.system.map import MapChoice, SystemMap
from aftershock.model.tree import Tree
from aftershock.support.files import read_named
from aftershock.system.map.reader import ParsedMap, read, refused


class MapFile(Struct, frozen=True):
    name: str
    parsed: ParsedMap

    @property
    def mistake(self) -> str:
        """One line on an invalid map; "" for a valid one."""
        if not self.parsed.errors:
            return ""
        first, *more = self.parsed.errors
        rest = f" `aftershock map check` lists {len(more):,} more." if more else ""
        return f"{self.name} is invalid at line {first.line}: {first.message}{rest}"

    def valid(self) -> SystemMap:
        if self.mistake:
            raise AftershockError(self.mistake)
        return self.parsed.map


def for_change(*, base: Tree, head: Tree, target: Tree, given: tuple[Path, str] | None) -> tuple[MapChoice, str]:
    """The choice and a notice. `given` is a file that overrides the repository's map, and its name."""
    if given:
        name = given[1]
        edited = base.files.get(name) != head.files.get(name)
        return MapChoice(from_file(*given).valid(), name, edited=edited, applied=edited or UNSET), ""

    # Most often the three are one file, which is then read once.
    copies = {blobs: find(tree) for blobs, tree in {_blobs(tree): tree for tree in (base, head, target)}.items()}
    before, after, official = (copies[_blobs(tree)] for tree in (base, head, target))
    edited = _meaning(before) != _meaning(after)
    error = after.mistake if after and edited else ""
    if official is None:
        name = after.name if after else MAP_FILES[0]
        notice = f"{name} is not on the base branch, so it is not used yet. To try it, pass --system-map {name}."
        return MapChoice(None, name, edited=edited, error=error), notice if after and not error else ""
    if not official.mistake:
        return MapChoice(official.parsed.map, official.name, edited=edited, error=error), ""

    # The repair must be able to merge, whether it mends the file or deletes it.
    trouble = f"On the base branch, {official.mistake}"
    if after.mistake if after else not edited:
        raise AftershockError(f"{trouble} Repair it in this change, or pass --system-map.")
    if after is None:
        return MapChoice(None, official.name, edited=True), f"{trouble} The change deletes it."
    stand_in = MapChoice(after.parsed.map, after.name, edited=edited, applied=edited or UNSET)
    return stand_in, f"{trouble} The change's own map is used instead."


def current(file: Path | None, folder: Path) -> tuple[MapFile | None, Path]:
    """The given file, or else the map of the working tree at `folder`; and the folder that its paths start from."""
    if file:
        return from_file(file, file.name if file.is_absolute() else file.as_posix()), file.absolute().parent
    try:
        repository = git.Repository(folder)
    except AftershockError:
        if not folder.is_dir():
            raise
        # A map may also lie beside its checkouts, in no repository.
        beside = next((folder / name for name in MAP_FILES if (folder / name).exists()), None)
        return from_file(beside, beside.name) if beside else None, folder.absolute()
    with repository:
        return find(git.working_tree(repository)), repository.root


def find(tree: Tree) -> MapFile | None:
    names = [name for name in MAP_FILES if name in tree.files or name in tree.links]
    if not names:
        return None
    if names[1:]:
        return MapFile(names[0], refused(1, "duplicate", f"there is also a {names[1]}; keep one of them"))
    if names[0] in tree.links:
        return MapFile(
            names[0], refused(1, "syntax", "it is a link, and links are never followed; make it a regular file")
        )
    return MapFile(names[0], read(tree.read(names[0])))


def from_file(path: Path, name: str) -> MapFile:
    return MapFile(name, read(read_named(path, "the system map", "Check its path.")))


def _blobs(tree: Tree) -> tuple[tuple[str | None, str | None], ...]:
    return tuple((tree.files.get(name), tree.links.get(name)) for name in MAP_FILES)


def _meaning(copy: MapFile | None) -> object:
    """Comments and layout are no edit."""
    return copy and (copy.name, copy.parsed.map, [error.message for error in copy.parsed.errors])
