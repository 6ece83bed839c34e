"""Questions about the system map itself."""

import os
from collections.abc import Collection
from functools import cache as once
from pathlib import Path

from aftershock import git
from aftershock.api.workspace import Progress, StrPath, opened
from aftershock.gate.cross_repo.links import Links
from aftershock.git.naming import repository_name
from aftershock.model.answers.maps import MapCheck, MapView, Problem
from aftershock.model.errors import AftershockError
from aftershock.model.system import MAP_FILES
from aftershock.system.map import choice
from aftershock.system.map.choice import Copy
from aftershock.system.map.doubts import doubts, stale
from aftershock.system.map.names import find_entry
from aftershock.system.map.view import view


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
    problems = list(copy.reading.errors)
    # What is left of an invalid map would raise doubts that are only echoes of its errors.
    if not problems:
        links = Links(copy.reading.map)
        problems = doubts(copy.reading, links, lambda path: os.path.exists(folder / os.path.expanduser(path)))
        if system_map is None or repo_name:
            problems += _own_doubts(copy, repo_name, repo, config, cache, progress)
    valid, repos = not copy.reading.errors, len(copy.reading.map.repos)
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
    return view(system, Links(system), copy.name, around or None, 1 if hops is None else hops)


def current_map(system_map: StrPath | None, repo: StrPath) -> tuple[Copy | None, Path]:
    """The given file, or else the working tree's map, and the folder that its paths start from."""
    if system_map is not None:
        file = Path(system_map)
        return choice.from_file(file, file.name if file.is_absolute() else file.as_posix()), file.absolute().parent
    try:
        repository = git.Repository(Path(repo))
    except AftershockError:
        if not Path(repo).is_dir():
            raise
        # A map may also lie beside its checkouts, in no repository.
        beside = next((Path(repo, name) for name in MAP_FILES if Path(repo, name).exists()), None)
        return choice.from_file(beside, beside.name) if beside else None, Path(repo).absolute()
    with repository:
        return choice.find(git.working_tree(repository)), repository.root


def _required(system_map: StrPath | None, repo: StrPath) -> tuple[Copy, Path]:
    copy, folder = current_map(system_map, repo)
    if copy is None:
        fix = "Pass --system-map FILE, or draft one with `aftershock map suggest`."
        raise AftershockError(f"There is no {MAP_FILES[0]} here, or git ignores it. {fix}")
    return copy, folder


def _own_doubts(
    copy: Copy, repo_name: str | None, repo: StrPath, config: StrPath | None, cache: bool, progress: Progress | None
) -> list[Problem]:
    if not repo_name and not _is_repository(Path(repo)):
        return []
    with opened(repo, config, cache, progress) as workspace:
        name, why = find_entry(copy.reading.map, repo_name or repository_name(workspace.repo), copy.name)
        if why and repo_name:
            raise AftershockError(f"{why}. Check --repo-name.")
        if why:
            return [
                Problem(copy.reading.lines["repos",], "warning", "unplaced", f"{why}; add it, or pass --repo-name.")
            ]

        @once
        def ids() -> Collection[str]:
            return workspace.graph(*workspace.revision(None)).definitions.keys()

        return stale(copy.reading, name, git.working_tree(workspace.repo).files, ids)


def _is_repository(folder: Path) -> bool:
    try:
        with git.Repository(folder):
            return True
    except AftershockError:
        return False
