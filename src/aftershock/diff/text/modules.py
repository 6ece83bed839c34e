"""Which module a place in an unread file means: that whose path fits best, with no resolver of its language."""

import posixpath
import re
from collections import defaultdict
from functools import cache, cached_property
from typing import NamedTuple

from aftershock import languages
from aftershock.diff.text.imports import Import, from_root, segments
from aftershock.index.side import Side
from aftershock.model.facts import MODULE
from aftershock.model.graph import module_id


class Meaning(NamedTuple):
    fit: tuple[int, int, int]
    """How much of the module's path is spelled, how near it is to the user, and how little is left to an alias."""
    module: str
    id: str


class Modules:
    """One language's modules in one revision, by the ways to spell them."""

    def __init__(self, side: Side, language: str) -> None:
        self._side, self._language = side, language
        self._tooling = languages.toolings()[language]
        self._by_folder = languages.load(language).semantics.binder is not None
        self._suffix = re.compile(f"({'|'.join(map(re.escape, languages.SUFFIXES[language]))})(?=:?$)")
        self._defined = cache(lambda path: {it.id for it in side.linked.file_graph(path).definitions})
        self._fitting = cache(self._best_first)

    def meaning(self, entry: Import, user: str) -> Meaning | None:
        for fit, path in self._fitting(entry.place, entry.is_imported, bool(entry.name), posixpath.dirname(user)):
            is_guess = not fit[0] and entry.name == self._side.linked.semantics(path).default_export
            if not is_guess and (id := self.offered(path, entry.name)):
                return Meaning(fit, path, id)
        return None

    def offered(self, path: str, name: str) -> str:
        """The id of what a module gives under a name; "" if nothing."""
        if path not in self._side.linked.files:
            return ""
        id = f"{path}::{name or MODULE}"
        if not name or self._by_folder:
            return id if not name or id in self._defined(path) else ""
        found = self._side.linked.exported(path, name)
        modules = [*map(module_id, found.modules)]
        return "" if found.missing or modules == [module_id(path)] else next(iter((*found.definitions, *modules)), id)

    def names(self, path: str) -> set[str]:
        """All that a module offers, with what it passes on."""
        outlines = filter(None, map(self._side.linked.outline, self._side.linked.with_stars(path)))
        return {name for it in outlines for name in (it.symbols if it.exports is None else it.exports)}

    def keys(self, path: str) -> list[tuple[str, ...]]:
        folder, _, name = path.rpartition("/")
        stem = name.rpartition(".")[0]
        own, around = [segments(f"{folder}/{stem}")], [segments(folder)]
        if self._by_folder:
            return around
        return own + around if re.fullmatch(self._tooling.signs.named_by_folder, stem) else own

    @cached_property
    def _by_last(self) -> dict[str, list[tuple[tuple[str, ...], str]]]:
        """An empty key is for a folder or a package that may pass the module's names on in a way that we do not see."""
        revision, found = self._side.revision, defaultdict(list)
        for spelled, path in (*zip(revision.blobs, revision.blobs, strict=True), *revision.aliases.items()):
            if languages.language_name(path) == self._language:
                for key in self.keys(spelled):
                    found[key[-1] if key else ""].append((key, path))
                folders = spelled.split("/")[:-1]
                for folder in {*folders[-1:], *(folders[: folders.index("src")][-1:] if "src" in folders else ())}:
                    found[folder].append(((), path))
        return found

    def _best_first(
        self, place: str, is_imported: bool, has_name: bool, folder: str
    ) -> list[tuple[tuple[int, int, int], str]]:
        bare = self._suffix.sub("", place)
        relative = from_root(bare, f"{folder}/")
        parts, is_path, found = segments(bare if relative is None else relative), "/" in place or bare != place, []
        if not (is_imported or has_name or self._by_folder or bare != place) and (is_path or not parts[1:]):
            return []  # a folder, or a mere word
        for key, path in self._by_last.get(parts[-1] if parts else "", ()):
            shared = len(posixpath.commonprefix([parts[::-1], key[::-1]]))
            root = key[: len(key) - shared]
            if not key and parts:
                fits = is_imported and has_name and not self._by_folder
            elif relative is not None:
                fits = key == parts or (not is_imported and key == segments(bare))  # a command may start at the root
            elif not root or (is_imported and "/" in place):
                fits = True
            else:
                is_plain = is_imported or shared > 1 or place.endswith(":") or root == segments(folder)
                is_inside = not is_path and self._side.revision.blob("/".join((*root, self._tooling.package_file)))
                fits = shared == len(parts) and is_plain and not is_inside
            if fits:
                found.append(((shared, nearness(path, f"{folder}/"), root.count("src") - len(root)), path))
        return sorted(found, key=lambda it: (it[0], it[1].endswith(place[len(bare) :]), it[1]), reverse=True)


def nearness(path: str, other: str) -> int:
    """How many folders two files share."""
    return len(posixpath.commonprefix([path.split("/")[:-1], other.split("/")[:-1]]))
