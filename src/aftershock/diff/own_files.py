"""The files that only aftershock reads. An edit to one cannot change what the product or its tests do."""

from collections.abc import Container

from msgspec.structs import replace

from aftershock.gate.policy import source
from aftershock.model.change import Change, ChangedFile
from aftershock.model.system import MAP_FILES
from aftershock.model.tree import Tree


def with_own_files(change: Change, base: Tree, head: Tree, given: Container[str | None]) -> Change:
    """`given` has the paths of the policy and the map that options name. Among tests, such a file is a fixture."""

    def is_own(file: ChangedFile, path: str) -> bool:
        name = path.rpartition("/")[2]
        if name == source.PYPROJECT:
            is_edited = path in base.files and path in head.files
            return is_edited and source.differ_only_in_policy(base.read(path), head.read(path))
        return path in given or name in (*MAP_FILES, source.OWN_FILE) or name.endswith(".surface")

    own = [
        file.path
        for file in change.files
        if file.category == "data" and file.role != "test"
        if is_own(file, file.path) and (not file.old_path or is_own(file, file.old_path))
    ]
    return replace(change, own_files=tuple(own)) if own else change
