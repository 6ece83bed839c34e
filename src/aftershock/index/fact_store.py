"""Facts by blob: from the cache, or else the parser, which may work ahead of what is asked for."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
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
        self._process = os.getpid()
        self._held: dict[str, bytes] = {}
        """Those that the cache could not take."""
        self._awaited: set[str] = set()
        self._arriving: Iterator[tuple[str, bytes]] = iter(())
        self._fresh: dict[str, bytes] = {}

    def prefetch(self, tree: Tree, paths: Iterable[str]) -> None:
        """Start to parse those files whose facts are not known, in this order."""
        self._fetch(tree, {_key(tree, path): path for path in paths})

    def encoded(self, tree: Tree, paths: Iterable[str]) -> dict[str, bytes]:
        keys = {path: _key(tree, path) for path in paths}
        found = self._fetch(tree, {key: path for path, key in keys.items()})
        found |= self._await({*keys.values()} - found.keys())
        return {path: found[key] for path, key in keys.items()}

    def facts(self, tree: Tree, paths: Iterable[str]) -> dict[str, Facts]:
        return {path: decode_facts(encoded) for path, encoded in self.encoded(tree, paths).items()}

    def close(self) -> None:
        """Stop any workers."""
        self._arriving, self._awaited = iter(()), set()

    def _fetch(self, tree: Tree, paths: Mapping[str, str]) -> dict[str, bytes]:
        """The facts of those keys that need no waiting for. The rest are then on their way."""
        found = {key: facts for key in paths if (facts := self._held.get(key) or self._fresh.get(key))}
        unknown = [key for key in paths if key not in found and key not in self._awaited]
        if self._cache and unknown:
            found |= self._cache.facts(unknown)
        if missing := {key: paths[key] for key in unknown if key not in found}:
            if os.getpid() != self._process:
                raise ChildProcessError  # the cache lost them, and a copy of this process must not talk to git
            from aftershock.index.workers import extract_all

            found |= self._await(self._awaited)
            if self._progress:
                self._progress("Parsing", 0, len(missing))
            sources = read_sources(tree, missing.values())
            self._arriving = extract_all((_key(tree, path), (suffix_of(path), source)) for path, source in sources)
            self._awaited = set(missing)
        return found

    def _await(self, keys: set[str]) -> dict[str, bytes]:
        wanted = set(keys)
        found: dict[str, bytes] = {}
        while len(found) < len(wanted):
            key, self._fresh[key] = next(self._arriving)
            if key in wanted:
                found[key] = self._fresh[key]
            self._awaited.discard(key)
            if self._progress:
                self._progress("Parsing", len(self._fresh), len(self._fresh) + len(self._awaited))
        if self._fresh and not self._awaited:
            self.close()
            self._store(self._fresh)
            self._fresh = {}
        return found

    def _store(self, facts: dict[str, bytes]) -> None:
        """Facts are twice the size of the source, and quick to read again, so those in the cache are not held."""
        if self._cache:
            self._cache.add_facts(facts)
        if not (self._cache and self._cache.facts([next(iter(facts))])):  # it takes all of them or none
            self._held |= facts


def _key(tree: Tree, path: str) -> str:
    return tree.files[path] + suffix_of(path)
