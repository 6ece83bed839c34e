"""The one kind of `Tree`: a listing, whose content is in the object store unless it is given apart."""

import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Final

from aftershock.git.command import decode
from aftershock.git.objects import BATCH, Objects

SYMLINK: Final = "120000"
SUBMODULE: Final = "160000"
FILE: Final = "100644"
_MOST_KEPT: Final = 100 * 1024 * 1024

Loader = Callable[[int], bytes | None]
"""Gives a file's content, or None if it has more than so many bytes."""


class GitTree:
    def __init__(self, objects: Objects) -> None:
        self.files: dict[str, str] = {}
        self.links: dict[str, str] = {}
        self._objects = objects
        self._unstored: dict[str, Loader] = {}
        self._symlinks: set[str] = set()

    @property
    def symlinks(self) -> dict[str, str]:
        targets = self.read_many(sorted(self._symlinks), sys.maxsize)
        return {path: decode(target or b"") for path, target in targets}

    def put(self, path: str, mode: str, object_id: str) -> None:
        (self.links if mode in (SYMLINK, SUBMODULE) else self.files)[path] = object_id
        if mode == SYMLINK:
            self._symlinks.add(path)

    def put_symlink(self, path: str, blob: str, target: bytes | None) -> None:
        """Add a link that the object store may not have."""
        self.put(path, SYMLINK, blob)
        self._unstored[path] = lambda _: target

    def put_unstored(self, path: str, blob: str, load: Loader) -> None:
        """Add a file that the object store may not have."""
        self.files[path] = blob
        self._unstored[path] = load

    def put_content(self, path: str, blob: str, content: bytes | None) -> None:
        """The same, for content that is at hand. None stands for more than any limit."""
        self.put_unstored(path, blob, lambda limit: None if content is None or len(content) > limit else content)

    def entry(self, path: str) -> tuple[str, str] | None:
        """The mode and the object id."""
        if path in self.links:
            return SYMLINK if path in self._symlinks else SUBMODULE, self.links[path]
        return (FILE, self.files[path]) if path in self.files else None

    def take(self, path: str, other: "GitTree", its_path: str) -> None:
        """Make a path what another tree has at one, or lacks there."""
        self.remove(path)
        if entry := other.entry(its_path):
            self.put(path, *entry)
        if load := other._unstored.get(its_path):
            self._unstored[path] = load

    def copy(self) -> "GitTree":
        tree = GitTree(self._objects)
        tree.files, tree.links = dict(self.files), dict(self.links)
        tree._unstored, tree._symlinks = dict(self._unstored), set(self._symlinks)
        return tree

    def kept(self, earlier: "GitTree | None" = None) -> "GitTree":
        """A copy that outlasts later edits to the working tree. One that was kept `earlier` spares reading again."""
        tree = self.copy()
        for path in self._unstored.keys() & self.files.keys():
            if earlier and earlier.files.get(path) == self.files[path]:
                tree.take(path, earlier, path)
            else:
                tree.put_content(path, self.files[path], self._unstored[path](_MOST_KEPT))
        return tree

    def remove(self, path: str) -> None:
        self._symlinks.discard(path)
        self.files.pop(path, None)
        self.links.pop(path, None)
        self._unstored.pop(path, None)

    def read(self, path: str) -> bytes:
        [(_, content)] = self.read_many([path], sys.maxsize)
        assert content is not None
        return content

    def read_many(
        self, paths: Iterable[str], limit: int, *, if_stored: bool = False
    ) -> Iterator[tuple[str, bytes | None]]:
        # Each batch is read whole before any of it is yielded, so callers may interleave their reads.
        remaining = iter(paths)
        while batch := list(islice(remaining, BATCH)):
            wanted = [(path, self.files.get(path) or self.links[path]) for path in batch if path not in self._unstored]
            stored = iter(self._objects.read(wanted, limit, if_stored=if_stored))
            for path in batch:
                yield path, self._unstored[path](limit) if path in self._unstored else next(stored)
