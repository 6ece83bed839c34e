"""A tree as the linker sees it: its source files, their facts, and what each is for."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from hashlib import blake2b
from typing import Final, cast
from zlib import crc32

import msgspec

from aftershock import languages
from aftershock.index import files, links
from aftershock.index.cache import Cache
from aftershock.languages.protocol import Project
from aftershock.model.facts import Facts
from aftershock.model.globs import matcher
from aftershock.model.graph import Role
from aftershock.model.policy import FileRules
from aftershock.model.tree import MAX_SOURCE_BYTES, Tree

Progress = Callable[[str, int, int], None]

FILES_PER_PROCESS: Final = 40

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
            sources = tree.read_many(missing.values(), MAX_SOURCE_BYTES)
            self._arriving = extract_all((_key(tree, path), (suffix_of(path), source)) for path, source in sources)
            self._awaited = set(missing)

    def encoded(self, tree: Tree, paths: Iterable[str]) -> dict[str, bytes]:
        keys = {path: _key(tree, path) for path in paths}
        self.prefetch(tree, keys)
        self._await(self._awaited.intersection(keys.values()))
        return {path: self._encoded[key] for path, key in keys.items()}

    def facts(self, tree: Tree, paths: Iterable[str]) -> dict[str, Facts]:
        return {path: _decode(encoded) for path, encoded in self.encoded(tree, paths).items()}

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


class Revision:
    def __init__(self, tree: Tree, rules: FileRules, store: FactStore, *, embedded: bool = False) -> None:
        """With `embedded`, the code within markup is source too."""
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
        self._embedded = (
            [p for p in self._paths if files.embeds_source(p) and not self.is_ignored(p)] if embedded else []
        )
        if self._embedded:
            self.blobs = {p: tree.files[p] for p in sorted((*self.blobs, *self._embedded))}
        self.aliases = {alias: path for alias, path in links.aliases(tree).items() if path in self.blobs}
        """The further paths that symbolic links give to source files."""
        self.configuration: dict[str, str] = {}
        self._process = os.getpid()
        self._stand_ins: dict[str, Tree] = {}
        self._projects: dict[str, Project] = {}

    def stand_in(self, path: str, tree: Tree) -> None:
        """Take one file from another tree."""
        self._stand_ins[path] = tree
        self.blobs[path] = tree.files[path]

    @cached_property
    def layout(self) -> str:
        """All that decides what imports mean and what files are for, but for the content of configuration."""
        return _digest("\0".join((repr((self._rules, self.aliases)), *self._paths, *self._embedded)))

    def name(self) -> str:
        """The same for two revisions only if they are linked alike."""
        return _digest("".join((self.layout, *(self.blob(path) for path in self._paths), *self.blobs.values())))

    def marks(self) -> set[int]:
        """Alike for revisions that are alike."""
        return {crc32(f"{path}{blob}".encode()) for path, blob in self.blobs.items()}

    def blob(self, path: str) -> str:
        return self.tree.files.get(path, "")

    def prefetch(self, paths: Iterable[str]) -> None:
        self._store.prefetch(self.tree, [path for path in paths if path not in self._stand_ins])

    def encoded(self, paths: Iterable[str]) -> Mapping[str, bytes]:
        wanted = list(paths)
        found = self._store.encoded(self.tree, [path for path in wanted if path not in self._stand_ins])
        for path in self._stand_ins.keys() & wanted:
            found |= self._store.encoded(self._stand_ins[path], [path])
        return {path: found[path] for path in wanted}

    def facts(self, paths: Iterable[str]) -> Mapping[str, Facts]:
        return {path: _decode(encoded) for path, encoded in self.encoded(paths).items()}

    def spread(self, work: Callable[[str], bytes], paths: Sequence[str]) -> Mapping[str, bytes]:
        if len(paths) < 2 * FILES_PER_PROCESS:
            return {path: work(path) for path in paths}
        from aftershock.index.forks import spread

        # A copy of this process must not talk to git, so all that it needs is read first.
        self.encoded(paths)
        for path in paths:
            self.project(path).settings(path)
        return spread(work, paths, len(paths) // FILES_PER_PROCESS)

    def project(self, path: str) -> Project:
        name = languages.language_name(path) or ""
        if name not in self._projects:
            aliases = self.aliases if self.aliases and links.is_followed(path) else {}
            project = languages.load(name).project(sorted((*self._paths, *aliases)), self._read)
            self._projects[name] = cast("Project", links.ThroughLinks(project, aliases)) if aliases else project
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
        if os.getpid() != self._process:
            raise ChildProcessError  # it shares our pipe to git, so the file is left for us to link
        path = self.aliases.get(path, path)
        self.configuration[path] = self.blob(path)
        return self.tree.read(path) if path in self.tree.files else b""


def _digest(text: str) -> str:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()
