"""Find the repository's file for each path that a scanner wrote, perhaps in another folder or on another machine."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import Final

from aftershock.languages import any_sign
from aftershock.model.graph.traversal import grouped

_ABSOLUTE: Final = re.compile(r"/|[A-Za-z]:/")
_INSTALLED: Final = re.compile(any_sign(lambda it: it.libraries))


class Paths:
    def __init__(self, files: Collection[str], relative: Callable[[str], str | None]) -> None:
        """`relative` spells a path of this machine from the repository's root, or gives None if it is outside."""
        self.files = files
        self._relative = relative

    def inside(self, written: str) -> str | None:
        """Where in the repository a path lies if it is taken literally, whether or not there is such a file."""
        if written in self.files:
            return written
        path = _tidy(written)
        if "\0" in path:
            return None
        if _ABSOLUTE.match(path):
            found = self._relative(path)
            return None if found and _ABSOLUTE.match(found) else found
        if path in self.files:
            return path
        here = self._relative(path)
        return here if here in self.files or path.split("/")[0] == ".." else path

    def match(self, written: Iterable[str], *, from_any_folder: bool) -> dict[str, str]:
        """The paths that name a file. One scan ran in one folder, so the folder that explains most paths decides."""
        found: dict[str, str] = {}
        options: dict[str, dict[str, str]] = {}
        for path in set(written):
            inside, tidy = self.inside(path), _tidy(path)
            if inside is not None and inside in self.files:
                found[path] = inside
            if not _ABSOLUTE.match(tidy):
                options[path] = self._below(tidy) if from_any_folder else {}
            elif inside is None:
                options[path] = self._above(tidy)
        votes = Counter(folder for folders in options.values() for folder in folders)
        for folder, _ in sorted(votes.items(), key=lambda vote: (-vote[1], len(vote[0]), vote[0]))[:1]:
            rivals = [other for other in votes if other != folder and votes[other] == votes[folder]]
            # Of two checkouts that fit alike, the shorter leaves more of each path matched. Subfolders are a guess.
            if not folder or _ABSOLUTE.match(folder) or not rivals:
                found |= {path: folders[folder] for path, folders in options.items() if folder in folders}
        return found

    def _above(self, path: str) -> dict[str, str]:
        """For an absolute path: each prefix that may be the scanner's checkout, with the file that the rest names."""
        parts = path.split("/")
        cuts = (cut for cut in range(1, len(parts)) if not any(map(_INSTALLED.fullmatch, parts[:cut])))
        return {"/".join(parts[:cut]) + "/": file for cut in cuts if (file := "/".join(parts[cut:])) in self.files}

    def _below(self, path: str) -> dict[str, str]:
        """For a relative path: each folder that the scanner may have run in, with the file that it names there."""
        alike = self._by_name.get(posixpath.basename(path), ())
        return {file.removesuffix(path): file for file in alike if f"/{file}".endswith(f"/{path}")}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return grouped((posixpath.basename(file), file) for file in self.files)


def _tidy(path: str) -> str:
    return posixpath.normpath(path.strip().replace("\\", "/"))
