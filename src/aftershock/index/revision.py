"""A tree as the linker sees it: its source files, their facts, and what each is for."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from hashlib import blake2b
from typing import Final
from zlib import crc32

import msgspec

from aftershock import languages
from aftershock.index import files
from aftershock.index.cache import Cache
from aftershock.index.extraction import MAX_BYTES
from aftershock.languages.protocol import Project
from aftershock.model.facts import Facts
from aftershock.model.globs import matcher
from aftershock.model.graph import Role
from aftershock.model.policy import FileRules
from aftershock.model.tree import Tree

Progress = Callable[[str, int, int], None]

_decode: Final = msgspec.msgpack.Decoder(Facts).decode
_NOT_UTF8: Final = re.compile("[\ud800-\udfff]")


def suffix_of(path: str) -> str:
    return path[path.rfind(".") :]


class FactStore:
    """Facts by blob: from memory, the cache, or else the parser."""

    def __init__(self, cache: Cache | None, progress: Progress | None) -> None:
        self._cache = cache
        self._progress = progress
        self._encoded: dict[str, bytes] = {}
        self.parsed = 0

    def facts(self, tree: Tree, paths: Iterable[str]) -> dict[str, Facts]:
        keys = {path: tree.files[path] + suffix_of(path) for path in paths}
        if self._cache:
            self._encoded |= self._cache.facts(key for key in keys.values() if key not in self._encoded)
        if missing := {key: path for path, key in keys.items() if key not in self._encoded}:
            self._parse(tree, missing)
        return {path: _decode(self._encoded[key]) for path, key in keys.items()}

    def _parse(self, tree: Tree, missing: dict[str, str]) -> None:
        from aftershock.index.workers import extract_all

        keys = list(missing)
        jobs = [(suffix_of(path), source) for path, source in tree.read_many(list(missing.values()), MAX_BYTES)]
        fresh = {}
        for position, encoded in extract_all(jobs):
            fresh[keys[position]] = encoded
            if self._progress:
                self._progress("Parsing", len(fresh), len(keys))
        self.parsed += len(fresh)
        self._encoded |= fresh
        if self._cache:
            self._cache.add_facts(fresh)


class Revision:
    def __init__(self, tree: Tree, rules: FileRules, store: FactStore) -> None:
        self.tree = tree
        self._rules = rules
        self._store = store
        self.is_ignored = matcher(rules.ignore)
        self._overrules: list[tuple[Callable[[str], bool], Role]] = [
            (matcher(rules.production), "production"),
            (matcher(rules.tests), "test"),
            (matcher(rules.auxiliary), "auxiliary"),
        ]
        # A name that is not UTF-8 cannot be imported, or stored.
        self._paths = sorted(path for path in tree.files if path.isascii() or not _NOT_UTF8.search(path))
        self.blobs = {p: tree.files[p] for p in self._paths if files.is_source(p) and not self.is_ignored(p)}
        self.configuration: dict[str, str] = {}
        self._stand_ins: dict[str, Tree] = {}
        self._projects: dict[str, Project] = {}

    def stand_in(self, path: str, tree: Tree) -> None:
        """Take one file from another tree."""
        self._stand_ins[path] = tree
        self.blobs[path] = tree.files[path]

    @cached_property
    def layout(self) -> str:
        """All that decides what imports mean and what files are for, but for the content of configuration."""
        return _digest("\0".join((repr(self._rules), *self._paths)))

    def name(self) -> str:
        """The same for two revisions only if they are linked alike."""
        return _digest("".join((self.layout, *(self.blob(path) for path in self._paths), *self.blobs.values())))

    def marks(self) -> set[int]:
        """Alike for revisions that are alike."""
        return {crc32(f"{path}{blob}".encode()) for path, blob in self.blobs.items()}

    def blob(self, path: str) -> str:
        return self.tree.files.get(path, "")

    def facts(self, paths: Iterable[str]) -> Mapping[str, Facts]:
        wanted = list(paths)
        found = self._store.facts(self.tree, [path for path in wanted if path not in self._stand_ins])
        for path in self._stand_ins.keys() & wanted:
            found |= self._store.facts(self._stand_ins[path], [path])
        return found

    def project(self, path: str) -> Project:
        name = languages.language_name(path) or ""
        if name not in self._projects:
            self._projects[name] = languages.load(name).project(self._paths, self._read)
        return self._projects[name]

    def role(self, path: str, generated: bool = False) -> Role:
        for matches, role in self._overrules:
            if matches(path):
                return role
        if languages.language_name(path):
            if self.project(path).is_test(path):
                return "test"
        elif files.is_in_test_folder(path):
            return "test"
        return "auxiliary" if generated or files.is_auxiliary(path, self.tree.files) else "production"

    def _read(self, path: str) -> bytes:
        self.configuration[path] = self.blob(path)
        return self.tree.read(path) if path in self.tree.files else b""


def _digest(text: str) -> str:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()
