"""A tree as the linker sees it: its source files, their facts, and what each is for."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from hashlib import blake2b
from typing import Final, cast
from zlib import crc32

from aftershock import languages
from aftershock.index import files, symlinks
from aftershock.index.fact_store import FactStore, decode_facts
from aftershock.languages.protocol import Project
from aftershock.model.facts import Facts
from aftershock.model.globs import matcher
from aftershock.model.graph import Role
from aftershock.model.paths import dirname, is_in_test_folder
from aftershock.model.policy import FileRules
from aftershock.model.tree import Tree

_FILES_PER_PROCESS: Final = 40

_NOT_UTF8: Final = re.compile("[\ud800-\udfff]")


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
        self.blobs = {
            p: tree.files[p] for p in self._paths if files.is_read(p) and self._is_placed(p) and not self.is_ignored(p)
        }
        self.aliases = {alias: path for alias, path in symlinks.aliases(tree).items() if path in self.blobs}
        """The further paths that symbolic links give to source files."""
        self.configuration: dict[str, str] = {}
        self._process = os.getpid()
        self._stand_ins: dict[str, Tree] = {}
        self._projects: dict[str, Project] = {}

    def _is_placed(self, path: str) -> bool:
        """Some files are source only beside another kind."""
        beside = languages.BESIDE.get(languages.suffix_of(path))
        return beside is None or (dirname(path), beside) in self._suffixes

    @cached_property
    def _suffixes(self) -> set[tuple[str, str]]:
        """Each with a folder that has such a file."""
        return {(dirname(path), path[path.rfind(".") :]) for path in self._paths}

    def stand_in(self, path: str, tree: Tree) -> None:
        """Take one file from another tree."""
        self._stand_ins[path] = tree
        self.blobs[path] = tree.files[path]

    @cached_property
    def layout(self) -> str:
        """All that decides what imports mean and what files are for, but for the content of configuration."""
        return _digest("\0".join((repr((self._rules, self.aliases)), *self._paths)))

    def name(self) -> str:
        """The same for two revisions only if they are linked alike."""
        return _digest("".join((self.layout, *map(self.tree.files.__getitem__, self._paths), *self.blobs.values())))

    def marks(self) -> set[int]:
        """A hash of each source file, so that two revisions' marks differ by as much as their files do."""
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
        return {path: decode_facts(encoded) for path, encoded in self.encoded(paths).items()}

    def spread(self, work: Callable[[str], bytes], paths: Sequence[str]) -> Mapping[str, bytes]:
        if len(paths) < 2 * _FILES_PER_PROCESS:
            return {path: work(path) for path in paths}
        from aftershock.index.forks import spread

        # A copy of this process must not talk to git, so all that it needs is read first.
        self.encoded(paths)
        for path in paths:
            self.project(path).settings(path)
        return spread(work, paths, len(paths) // _FILES_PER_PROCESS)

    def project(self, path: str) -> Project:
        name = languages.language_name(path) or ""
        if name not in self._projects:
            aliases = self.aliases if self.aliases and symlinks.is_followed(path) else {}
            project = languages.load(name).project(sorted((*self._paths, *aliases)), self._read)
            self._projects[name] = cast("Project", symlinks.ThroughLinks(project, aliases)) if aliases else project
        return self._projects[name]

    def role(self, path: str, generated: bool = False) -> Role:
        for matches, role in self._overrules:
            if matches(path):
                return role
        if languages.language_name(path):
            if self.project(path).is_test(path):
                return "test"
        elif is_in_test_folder(path):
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
