"""Draft a system map from checkouts."""

import os
import re
from pathlib import Path
from typing import Final

from msgspec.structs import replace

from aftershock import git, languages
from aftershock.api.maps import current_map
from aftershock.api.surfaces import load_surface
from aftershock.api.workspace import Progress, StrPath, named_cache_dir
from aftershock.gate.cross_repo.links import Links, meet
from aftershock.git.naming import repository_name
from aftershock.git.remotes import by_rank, host_and_path, remotes
from aftershock.model.answers.maps import MapDraft
from aftershock.model.errors import AftershockError
from aftershock.model.system.map import STORE, SystemMap
from aftershock.model.system.surface import Unread
from aftershock.model.tree import Tree
from aftershock.system.map import drafting
from aftershock.system.map.names import entries_named, forge_name
from aftershock.system.map.owners import owners
from aftershock.system.map.survey import Checkout, uses

_ASIDE: Final = re.compile(
    rf"(^|/)(docs?|examples?|samples?|tests?|fixtures|benchmarks|vendor|{languages.any_sign(lambda it: it.installed)})/"
)
"""Folders whose manifests say nothing of what the repository itself needs."""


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
    copy, home = current_map(system_map, repo)
    if copy and not copy.reading.map.repos and _is_blank(Path(system_map) if system_map else home / copy.name):
        copy = None  # as the shell leaves it for `map suggest > system-map.yaml`
    system = copy.valid() if copy else SystemMap()
    start = home if folder is None else Path(folder)

    known = {name: home / os.path.expanduser(it.checkout) for name, it in system.repos.items() if it.checkout}
    if checkouts:
        places, limitations = _named([*map(Path, checkouts)], system, known), []
    elif known:
        places = {name: path for name, path in known.items() if path.is_dir()}
        places = _ours(system, home) | places if system_map is None else places
        limitations = [f"{name}: its checkout is not there." for name in known if name not in places]
    else:
        raise AftershockError("There is no checkout to read. Name each repository's folder, as in `. ../shop`.")
    found = [_read(name, places[name], system.entry(name).rev, start, cache, progress) for name in sorted(places)]

    used, unknown = uses(found)
    differences = drafting.disagreements(copy.reading, found, used, Links(system), meet) if copy else []
    return MapDraft(
        source=copy.name if copy else None,
        yaml=drafting.as_yaml(drafting.drafted(_moved(system, home, start), found, used, meet)),
        disagreements=tuple(differences),
        limitations=(*limitations, *unknown),
    )


def _is_blank(file: Path) -> bool:
    return file.is_file() and not file.stat().st_size


def _ours(system: SystemMap, home: Path) -> dict[str, Path]:
    """The repository that holds a map needs no `checkout` in it."""
    if not (home / ".git").exists():
        return {}
    with git.Repository(home) as repository:
        entries = entries_named(system, repository_name(repository)) if repository.find("HEAD") else []
    return {entries[0]: home} if len(entries) == 1 else {}


def _named(folders: list[Path], system: SystemMap, known: dict[str, Path]) -> dict[str, Path]:
    """Each checkout's root by its entry's name. Ones that share a short name get their owners' too."""
    by_root = {path.resolve(): name for name, path in known.items()}
    whole = {}
    for folder in folders:
        with git.Repository(folder, is_ours=False) as repository:
            if repository.root != repository.folder and folder != Path():
                raise AftershockError(f"{str(folder)!r} is only a folder within a repository. Name each one's root.")
            whole[repository.root] = _remote(repository) or repository.root.name.removesuffix(".git")
    short = [name.rpartition("/")[2] for name in whole.values()]
    places: dict[str, Path] = {}
    for (root, name), last in zip(whole.items(), short, strict=True):
        entries = entries_named(system, name)
        key = by_root.get(root) or (entries[0] if len(entries) == 1 else last if short.count(last) == 1 else name)
        if places.setdefault(key, root) != root:
            raise AftershockError(f"{str(places[key])!r} and {str(root)!r} are both `{key}`. Leave one out.")
    return places


def _read(name: str, root: Path, rev: str, start: Path, cache: bool, progress: Progress | None) -> Checkout:
    with git.Repository(root, is_ours=False) as repository:
        named = named_cache_dir(repository)
    surface = load_surface(name, checkout=root, rev=rev or None, cache=cache, named_cache_dir=named, progress=progress)
    if isinstance(surface, Unread):
        raise AftershockError(f"Cannot read `{name}`: {surface.reason}")
    with git.Repository(root, is_ours=False) as repository:
        tree = repository.tree(surface.commit)
        surface = replace(surface, endpoints=tuple(sorted(surface.endpoints)))
        return Checkout(name, _relative(root, start), _remote(repository), owners(tree), surface, _requirements(tree))


def _requirements(tree: Tree) -> tuple[tuple[str, str, str], ...]:
    paths = sorted(path for path in tree.files if not _ASIDE.search(path))
    return tuple(
        (language, name, path)
        for language in languages.SUFFIXES
        for name, path in languages.load(language).requirements(paths, tree.read)
    )


def _remote(repository: git.Repository) -> str:
    """Not `repository_name`, since the variables that it heeds would give every checkout the same name."""
    urls = [url for _, url in by_rank(remotes(repository)) if host_and_path(url)]
    return forge_name(urls[0]) if urls else ""


def _moved(system: SystemMap, home: Path, start: Path) -> SystemMap:
    def moved(path: str) -> str:
        is_fixed = not path or path.startswith("~") or os.path.isabs(path) or home.resolve() == start.resolve()
        return path if is_fixed else _relative(home / path, start)

    return SystemMap(
        {
            name: replace(it, checkout=moved(it.checkout), surface=STORE if it.surface == STORE else moved(it.surface))
            for name, it in system.repos.items()
        }
    )


def _relative(path: Path, start: Path) -> str:
    return Path(os.path.relpath(path.resolve(), start.resolve())).as_posix()
