"""What symbolic links mean for the code.

A link that stays within the tree gives source a second path. An import by that path is resolved as if the file were
there, and then leads to the real file, so that nothing is defined twice. What lies behind any other link is not read.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Final

from aftershock import languages
from aftershock.index import files
from aftershock.languages.protocol import Offered, Project
from aftershock.model.tree import Tree

_MOST_LINKS: Final = 40
"""On the way to one file, as on Linux."""


def aliases(tree: Tree) -> dict[str, str]:
    """Each path that a link gives to a source file, with that file's own."""
    symlinks = tree.symlinks
    paths = sorted(tree.files) if symlinks else []
    found: dict[str, str] = {}
    for link in symlinks:
        target = followed(link, symlinks)
        # A link to a folder around itself gives endless paths.
        if target and not link.startswith(f"{target}/"):
            found |= {link + path.removeprefix(target): path for path in paths_at(target, paths)}
    return {alias: path for alias, path in found.items() if files.is_source(alias) and files.is_source(path)}


def is_followed(alias: str) -> bool:
    """A binder finds a file's names by its folder, and not by an import of the file."""
    return languages.load(languages.language_name(alias) or "").semantics.binder is None


class ThroughLinks:
    """A `Project` that was told of the aliases, and answers with the real paths."""

    def __init__(self, project: Project, aliases: Mapping[str, str]) -> None:
        self._project, self._aliases = project, aliases

    def resolve(self, importer: str, specifier: str) -> str:
        return self._real(self._project.resolve(importer, specifier))

    def packages(self) -> Mapping[str, Mapping[str, str]]:
        found: dict[str, dict[str, str]] = {}
        for module, members in self._project.packages().items():
            found.setdefault(self._real(module), {}).update({name: self._real(it) for name, it in members.items()})
        return found

    def offered(self) -> Iterator[Offered]:
        for it in self._project.offered():
            yield Offered(it.name, it.distribution, {name: self._real(path) for name, path in it.modules.items()})

    def __getattr__(self, name: str) -> Any:
        return getattr(self._project, name)

    def _real(self, path: str) -> str:
        return self._aliases.get(path, path)


def followed(link: str, symlinks: Mapping[str, str]) -> str | None:
    """The path that a link ends at; None if it leaves the tree or never ends."""
    done: list[str] = []
    left, count = link.split("/")[::-1], 0
    while left:
        part = left.pop()
        if part == "..":
            if not done:
                return None
            done.pop()
        elif target := symlinks.get("/".join((*done, part))):
            count += 1
            if target.startswith("/") or count > _MOST_LINKS:
                return None
            left += target.split("/")[::-1]
        elif part not in ("", "."):
            done.append(part)
    return "/".join(done)


def paths_at(target: str, paths: Sequence[str]) -> Sequence[str]:
    """Of the sorted paths, that of a file or those below a folder."""
    start = bisect_left(paths, target)
    if paths[start : start + 1] == [target]:
        return [target]
    return paths[bisect_left(paths, f"{target}/") : bisect_left(paths, f"{target}0")]  # "0" follows "/"
