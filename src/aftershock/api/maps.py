"""Questions about the system map itself: check it, draw it, or draft one."""

import os
from collections.abc import Collection
from functools import cache as once
from pathlib import Path

from aftershock import git
from aftershock.api.workspace import Progress, StrPath, named_cache_dir, opened
from aftershock.git.remotes import repository_name
from aftershock.model.answers.maps import MapCheck, MapDraft, MapView, Problem
from aftershock.model.errors import AftershockError
from aftershock.model.system import MAP_FILES
from aftershock.model.system.map import SystemMap
from aftershock.model.system.surface import Exported
from aftershock.system.map import choice, clones, draft
from aftershock.system.map.choice import MapFile
from aftershock.system.map.graph import view
from aftershock.system.map.lint import stale, warnings
from aftershock.system.map.names import find_entry, forge_name
from aftershock.system.map.usage import uses
from aftershock.system.surfaces import codec
from aftershock.system.surfaces.sources import from_checkout
from aftershock.system.surfaces.surface import Surface, UnreadableError


def check_map(
    *,
    system_map: StrPath | None = None,
    repo_name: str | None = None,
    repo: StrPath = ".",
    config: StrPath | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> MapCheck:
    """All that is wrong with the file `system_map`, or else with the working tree's map. An invalid one is an answer.

    Our own entry is held against our code too, if the map is this repository's or `repo_name` is given.
    """
    copy, folder = _required(system_map, repo)
    problems = list(copy.parsed.errors)
    # What is left of an invalid map would raise warnings that are only echoes of its errors.
    if not problems:
        problems = warnings(copy.parsed, lambda path: os.path.exists(folder / os.path.expanduser(path)))
        if system_map is None or repo_name:
            problems += _own_warnings(copy, repo_name, repo, config, cache, progress)
    valid, repos = not copy.parsed.errors, len(copy.parsed.map.repos)
    return MapCheck(source=copy.name, valid=valid, repos=repos, problems=tuple(sorted(set(problems))))


def show_map(
    *, system_map: StrPath | None = None, around: str | None = None, hops: int | None = None, repo: StrPath = "."
) -> MapView:
    """The map as a graph: all of it, or what is within `hops` (by default 1) of the repository `around`."""
    if hops is not None and (hops < 0 or not around):
        raise AftershockError("--hops says how far to go from one repository. Give it from 0 up, with --around NAME.")
    copy, _ = _required(system_map, repo)
    system = copy.valid()
    if around:
        around, why = find_entry(system, around, copy.name)
        if why:
            raise AftershockError(f"{why}. Check --around.")
    return view(system, copy.name, around or None, 1 if hops is None else hops)


def _required(system_map: StrPath | None, repo: StrPath) -> tuple[MapFile, Path]:
    copy, folder = choice.current(None if system_map is None else Path(system_map), Path(repo))
    if copy is None:
        fix = "Pass --system-map FILE, or draft one with `aftershock map suggest`."
        raise AftershockError(f"There is no {MAP_FILES[0]} here, or git ignores it. {fix}")
    return copy, folder


def _own_warnings(
    copy: MapFile, repo_name: str | None, repo: StrPath, config: StrPath | None, cache: bool, progress: Progress | None
) -> list[Problem]:
    if not repo_name and not _is_repository(Path(repo)):
        return []
    with opened(repo, config, cache, progress) as workspace:
        name, why = find_entry(copy.parsed.map, repo_name or repository_name(workspace.repo), copy.name)
        if why and repo_name:
            raise AftershockError(f"{why}. Check --repo-name.")
        if why:
            line = copy.parsed.lines["repos",]
            return [Problem(line, "warning", "unplaced", f"{why}; add it, or pass --repo-name.")]

        @once
        def ids() -> Collection[str]:
            return workspace.graph(*workspace.revision(None)).definitions.keys()

        return stale(copy.parsed, name, git.working_tree(workspace.repo).files, ids)


def _is_repository(folder: Path) -> bool:
    try:
        with git.Repository(folder):
            return True
    except AftershockError:
        return False


def suggest_map(
    *checkouts: StrPath,
    system_map: StrPath | None = None,
    folder: StrPath | None = None,
    repo: StrPath = ".",
    cache: bool = True,
    progress: Progress | None = None,
) -> MapDraft:
    """A map of the checkouts, added to `system_map` or to the working tree's map, and where that one disagrees.

    Without checkouts, those of that map are read, and the repository that holds it.
    The draft's paths start from `folder`: by default, the map's own.
    """
    copy, home = choice.current(None if system_map is None else Path(system_map), Path(repo))
    if copy and (file := Path(system_map or home / copy.name)).is_file() and not file.stat().st_size:
        copy = None  # as the shell leaves it for `map suggest > system-map.yaml`
    system = copy.valid() if copy else SystemMap()
    start = home if folder is None else Path(folder)
    places, missing = clones.find([*map(Path, checkouts)], system, home, is_ours=system_map is None)
    found = [
        clones.read(name, root, _surface(name, root, system.entry(name).rev, cache, progress), start)
        for name, root in sorted(places.items())
    ]
    used, unknown = uses(found)
    return MapDraft(
        source=copy.name if copy else None,
        yaml=draft.as_yaml(draft.drafted(clones.moved(system, home, start), found, used)),
        disagreements=tuple(draft.disagreements(copy.parsed, found, used) if copy else ()),
        limitations=(*missing, *unknown),
    )


def _surface(name: str, root: Path, rev: str, cache: bool, progress: Progress | None) -> Surface:
    with git.Repository(root, is_ours=False) as repository:
        named = named_cache_dir(repository)
    try:
        return from_checkout(name, root, rev or "HEAD", cache=cache, named_cache_dir=named, progress=progress)
    except UnreadableError as error:
        raise AftershockError(f"Cannot read `{name}`: {error}") from error


def export_surface(
    *,
    output: StrPath | None = None,
    store: bool = False,
    rev: str = "HEAD",
    repo_name: str | None = None,
    repo: StrPath = ".",
    config: StrPath | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> Exported:
    """Write what a commit offers to other repositories and takes from them: to a file, the store, or both."""
    from aftershock.review.snapshots import surfaces
    from aftershock.review.stores import Location
    from aftershock.review.stores.interface import storable
    from aftershock.review.stores.settings import configured_url
    from aftershock.support.files import ensure_writable, save

    url = configured_url()
    if output is None and not store:
        raise AftershockError("There is nowhere to put the surface. Add --output FILE, or --store.")
    if store and not url:
        raise AftershockError("--store needs a store that others can read. Set AFTERSHOCK_STORE_URL.")
    if output is not None:
        ensure_writable(Path(output), "--output")
    with opened(repo, config, cache, progress) as workspace:
        name = storable(forge_name(repo_name or "") or repository_name(workspace.repo))
        commit = workspace.repo.resolve(rev)
        tree, rules = workspace.revision(commit)
        surface = codec.stored(name, commit, tree, workspace.index(rules))
    content = codec.packed(surface)
    if output is not None:
        save(Path(output), content, "--output")
    if store and url:
        with Location(url, name).open("surface", write=True) as shared:
            surfaces.put(shared, content)
    packages = tuple(dict.fromkeys(package.name for package in surface.api.packages))
    counts = len(surface.nodes), len(surface.tests), len(surface.endpoints)
    return Exported(name, commit, len(content), packages, *counts, surface.unread)
