"""Facts by blob: from memory, the cache, or else the parser, which may work ahead of what is asked for."""

from collections.abc import Callable, Iterable, Iterator
from typing import Final

import msgspec

from aftershock.index.cache import Cache
from aftershock.index.files import read_sources
from aftershock.languages import suffix_of
from aftershock.model.facts import Facts
from aftershock.model.tree import Tree

Progress = Callable[[str, int, int], None]
"""Is told a stage's name, how much of it is done, and how much there is."""

decode_facts: Final = msgspec.msgpack.Decoder(Facts).decode


class FactStore:
    def __init__(self, cache: Cache | None, progress: Progress | None) -> None:
        self._cache = cache
        self._progress = progress
        self._encoded: dict[str, bytes] = {}
        self._awaited: set[str] = set()
        self._arriving: Iterator[tuple[str, bytes]] = iter(())
        self._fresh: dict[str, bytes] = {}

    def prefetch(self, tree: Tree, paths: Iterable[str]) -> None:
        """Start to parse those files whose facts are not known, in this order."""
        keys = {_key(tree, path): path for path in paths}
        keys = {key: path for key, path in keys.items() if key not in self._encoded and key not in self._awaited}
        if self._cache and keys:
            self._encoded |= self._cache.facts(keys)
        if missing := {key: path for key, path in keys.items() if key not in self._encoded}:
            from aftershock.index.workers import extract_all

            self._await(self._awaited)
            if self._progress:
                self._progress("Parsing", 0, len(missing))
            sources = read_sources(tree, missing.values())
            self._arriving = extract_all((_key(tree, path), (suffix_of(path), source)) for path, source in sources)
            self._awaited = set(missing)

    def encoded(self, tree: Tree, paths: Iterable[str]) -> dict[str, bytes]:
        keys = {path: _key(tree, path) for path in paths}
        self.prefetch(tree, keys)
        self._await(self._awaited.intersection(keys.values()))
        return {path: self._encoded[key] for path, key in keys.items()}

    def facts(self, tree: Tree, paths: Iterable[str]) -> dict[str, Facts]:
        return {path: decode_facts(encoded) for path, encoded in self.encoded(tree, paths).items()}

    def close(self) -> None:
        """Stop any workers."""
        self._arriving, self._awaited = iter(()), set()

    def _await(self, keys: set[str]) -> None:
        wanted = set(keys)
        while wanted:
            key, self._fresh[key] = next(self._arriving)
            self._encoded[key] = self._fresh[key]
            wanted.discard(key)
            self._awaited.discard(key)
            if self._progress:
                self._progress("Parsing", len(self._fresh), len(self._fresh) + len(self._awaited))
        if self._fresh and not self._awaited:
            self.close()
            if self._cache:
                self._cache.add_facts(self._fresh)
            self._fresh = {}


def _key(tree: Tree, path: str) -> str:
    return tree.files[path] + suffix_of(path)
