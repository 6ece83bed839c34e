"""The system map that a question about a change goes by."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from aftershock import git
from aftershock.api.workspace import Progress, StrPath, Workspace, names_store
from aftershock.model.errors import AftershockError
from aftershock.model.system import MAP_FILES
from aftershock.model.tree import Tree
from aftershock.support.notices import notify

if TYPE_CHECKING:
    from aftershock.model.system.map import MapChoice, SystemMap
    from aftershock.system.survey import System


def choose_map(
    workspace: Workspace, ends: git.Comparison, system_map: StrPath | None, repo_name: str | None
) -> "tuple[MapChoice, Path] | None":
    """The map for a change, and the folder that its checkouts and surfaces start from. None if there is no map."""
    if not _has_map((ends.base, ends.head, ends.target), system_map, repo_name):
        return None
    from aftershock.system.map.choice import for_change

    given = None if system_map is None else (Path(system_map), workspace.name(Path(system_map)))
    choice, notice = for_change(base=ends.base, head=ends.head, target=ends.target, given=given)
    notify(notice)
    return _placed(workspace, choice, system_map, repo_name)


def map_of_tree(
    workspace: Workspace, tree: Tree, system_map: StrPath | None, repo_name: str | None
) -> "tuple[MapChoice, Path] | None":
    """Likewise one map for many changes, where there is no gate to loosen."""
    if not _has_map((tree,), system_map, repo_name):
        return None
    from aftershock.model.system.map import MapChoice
    from aftershock.system.map.choice import find, from_file

    copy = find(tree) if system_map is None else from_file(Path(system_map), workspace.name(Path(system_map)))
    return _placed(workspace, MapChoice(copy.valid(), copy.name), system_map, repo_name) if copy else None


def open_system(
    workspace: Workspace, chosen: "tuple[MapChoice, Path]", cache: bool, progress: Progress | None
) -> "System":
    """A chosen map, with the means to read the repositories that it names."""
    from aftershock.system.surfaces.sources import Sources, from_checkout
    from aftershock.system.survey import System

    choice, folder = chosen
    checkout = partial(from_checkout, cache=cache, named_cache_dir=workspace.named_cache_dir, progress=progress)
    return System(choice, Sources(workspace.repo, folder, checkout, _stored_surface), workspace.index)


def _stored_surface(name: str) -> bytes | None:
    from aftershock.review.snapshots import surfaces
    from aftershock.review.stores import Location
    from aftershock.review.stores.interface import storable
    from aftershock.review.stores.settings import configured_url
    from aftershock.system.surfaces.surface import UnreadableError

    if not (url := configured_url()):
        raise UnreadableError("Its surface is in the store, and none is named. Set AFTERSHOCK_STORE_URL.")
    with Location(url, storable(name)).open("surface", write=False) as store:
        return surfaces.get(store)


def _has_map(trees: Sequence[Tree], system_map: StrPath | None, repo_name: str | None) -> bool:
    if system_map is not None or any(name in tree.files or name in tree.links for tree in trees for name in MAP_FILES):
        return True
    if repo_name and not names_store():
        notify(f"--repo-name names an entry of the system map, and there is none. Add {MAP_FILES[0]} or --system-map.")
    return False


def _placed(
    workspace: Workspace, choice: "MapChoice", system_map: StrPath | None, repo_name: str | None
) -> "tuple[MapChoice, Path]":
    if choice.map:
        name, unplaced = own_entry(workspace.repo, choice.map, choice.source, repo_name)
        notify(unplaced)
        choice = replace(choice, name=name, unplaced=unplaced)
    if system_map is None:
        return choice, workspace.repo.root
    workspace.given.add(workspace.repo.relative(Path(system_map).absolute()))
    return choice, Path(system_map).absolute().parent


def own_entry(repo: git.Repository, system: "SystemMap", source: str, repo_name: str | None) -> tuple[str, str]:
    """Which entry `repo` is; or "" and a sentence on why that is not known. A wrong `repo_name` is an error."""
    from aftershock.git.remotes import repository_name
    from aftershock.system.map.names import find_entry

    name, why = find_entry(system, repo_name or repository_name(repo), source)
    if why and repo_name:
        raise AftershockError(f"{why}. Check --repo-name.")
    return name, why and f"{why}, so no other repository was looked at. Add the entry, or pass --repo-name."
