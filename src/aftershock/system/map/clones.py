"""Which checkouts a draft is made from, and what git and their files say of them."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Final

from msgspec.structs import replace

from aftershock import git, languages
from aftershock.git.remotes import by_rank, host_and_path, remotes, repository_name
from aftershock.model.errors import AftershockError
from aftershock.model.samples import Sample, is_sample
from aftershock.model.system.map import STORE, SystemMap
from aftershock.model.tree import Tree
from aftershock.system.map.names import entries_named, forge_name
from aftershock.system.map.owners import owners
from aftershock.system.map.usage import Checkout
from aftershock.system.surfaces.surface import Surface

_NOT_PRODUCT: Final = re.compile(
    rf"(^|/)(tests?|example|samples?|fixtures|{languages.any_sign(lambda it: it.installed)})/"
)
"""Folders whose manifests, like those of `_SAMPLES`, say nothing of what the repository itself needs."""
_SAMPLES: Final = (Sample.EXAMPLES, Sample.BENCHMARKS, Sample.DOCS, Sample.VENDORED)
"""Not every kind: a service may be called `templates` or `demo`, and nobody sees what a draft leaves out."""


def find(folders: Sequence[Path], system: SystemMap, home: Path, *, is_ours: bool) -> tuple[dict[str, Path], list[str]]:
    """Each checkout by its entry's name, and sentences on the missing. Without `folders`, those that the map names.

    `home` is the map's folder. The repository there is one of them if the map `is_ours`.
    """
    known = {name: home / os.path.expanduser(it.checkout) for name, it in system.repos.items() if it.checkout}
    if folders:
        return _named(folders, system, known), []
    if not known:
        raise AftershockError("There is no checkout to read. Name each repository's folder, as in `. ../shop`.")
    places = (_ours(system, home) if is_ours else {}) | {name: path for name, path in known.items() if path.is_dir()}
    return places, [f"{name}: its checkout is not there." for name in known if name not in places]


def read(name: str, root: Path, surface: Surface, start: Path) -> Checkout:
    """`start` is the folder of the draft."""
    with git.Repository(root, is_ours=False) as repository:
        tree = repository.tree(surface.commit)
        surface = replace(surface, endpoints=tuple(sorted(surface.endpoints)))
        return Checkout(name, _relative(root, start), _remote(repository), owners(tree), surface, _requirements(tree))


def moved(system: SystemMap, home: Path, start: Path) -> SystemMap:
    """The map with paths from `start`, not from `home`."""

    def path_of(path: str) -> str:
        is_fixed = not path or path.startswith("~") or os.path.isabs(path) or home.resolve() == start.resolve()
        return path if is_fixed else _relative(home / path, start)

    repos = {
        name: replace(it, checkout=path_of(it.checkout), surface=STORE if it.surface == STORE else path_of(it.surface))
        for name, it in system.repos.items()
    }
    return SystemMap(repos)


def _ours(system: SystemMap, home: Path) -> dict[str, Path]:
    """The repository that holds a map needs no `checkout` in it."""
    if not (home / ".git").exists():
        return {}
    with git.Repository(home) as repository:
        entries = entries_named(system, repository_name(repository)) if repository.find("HEAD") else []
    return {entries[0]: home} if len(entries) == 1 else {}


def _named(folders: Sequence[Path], system: SystemMap, known: dict[str, Path]) -> dict[str, Path]:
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


def _requirements(tree: Tree) -> tuple[tuple[str, str, str], ...]:
    paths = sorted(path for path in tree.files if not _NOT_PRODUCT.search(path) and not is_sample(path, *_SAMPLES))
    return tuple(
        (language, name, path)
        for language in languages.SUFFIXES
        for name, path in languages.load(language).requirements(paths, tree.read)
    )


def _remote(repository: git.Repository) -> str:
    """Not `repository_name`, since the variables that it heeds would give every checkout the same name."""
    urls = [url for _, url in by_rank(remotes(repository)) if host_and_path(url)]
    return forge_name(urls[0]) if urls else ""


def _relative(path: Path, start: Path) -> str:
    return Path(os.path.relpath(path.resolve(), start.resolve())).as_posix()
