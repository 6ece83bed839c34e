"""Makes a record for each file of a revision, and finds the files that an edit to declarations makes stale."""

from collections.abc import Iterable
from typing import Final

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from aftershock import languages
from aftershock.frameworks import matcher_for
from aftershock.link.incremental import invalidation
from aftershock.link.incremental.linked import Linked, Record, RecordedWorld, frozen
from aftershock.link.incremental.revision import Revision
from aftershock.link.pointsto.cells import Layer
from aftershock.link.resolve import memo
from aftershock.link.resolve.hierarchy import resolve_parents
from aftershock.link.resolve.memo import Read
from aftershock.link.resolve.world import decode_outline
from aftershock.model.facts import Import
from aftershock.model.wiring import Declared, FileRoute


class _Head(Struct, array_like=True, gc=False):
    """`Facts`, with the large parts left encoded."""

    outline: Raw
    declarations: Raw
    imports: list[Import]
    blocks: Raw
    problem: str
    generated: bool
    code: Raw


_decode_head: Final = msgspec.msgpack.Decoder(_Head).decode


class Survey:
    def __init__(self, revision: Revision, previous: Linked, *, defers_tests: bool = False) -> None:
        """With `defers_tests`, production code can be linked while the tests are still being parsed."""
        self.revision = revision
        self.previous = previous
        self.stale: dict[str, list[Read]] = {}
        """The files to link, each with what it has read so far."""
        self._submodules = previous.submodules
        self._configuration = previous.configuration
        old = previous.records
        edited = [path for path, blob in revision.blobs.items() if path not in old or old[path].blob != blob]
        pending = {path for path in edited if revision.role(path, False) == "test"} if defers_tests else set()
        revision.prefetch(sorted(edited, key=pending.__contains__))
        self.records = {path: old.get(path) or _pending(blob) for path, blob in revision.blobs.items()}
        self._record([path for path in edited if path not in pending])
        keys: set[str] = set()
        stale = {*edited} - pending | self._follow_layout({*edited}, keys)
        stale |= set() if pending else self._place_tests()
        self.moves_roles = any(self.records[path].role != old[path].role for path in stale & old.keys())
        """Whether a file has another role than before, in which case no link can be reused."""
        self.world = RecordedWorld(self.records, self._submodules, pending)
        if not self.moves_roles:
            self._follow_declarations(stale, keys)

    def admit_tests(self) -> None:
        """Wait for the facts of the tests that were deferred, and make them stale."""
        if paths := sorted(self.world.pending):
            self._record(paths)
            self._place_tests()
            self.world.pending.clear()
            self.mark_stale({*paths})
            self.world.hierarchy.extend(self.records[path].parents for path in paths)

    def mark_stale(self, paths: set[str]) -> None:
        world = self.world
        for path in sorted(paths & self.records.keys() - self.stale.keys()):
            self.stale[path] = world.names.memo.reads = []
            record = self.records[path]
            parents = resolve_parents(world.names, path) if record.declares is None else {}
            self.records[path] = replace(record, parents=parents)

    def linked(self) -> Linked:
        configuration = {**self._configuration, **self.revision.configuration}
        return Linked(self.revision.layout, configuration, self._submodules, self.records)

    def _record(self, paths: Iterable[str]) -> None:
        for path, encoded in self.revision.encoded(paths).items():
            head, project = _decode_head(encoded), self.revision.project(path)
            role = self.revision.role(path, head.generated)
            is_bound = languages.load(languages.language_name(path) or "").semantics.binder is not None
            self.records[path] = Record(
                self.revision.blobs[path],
                role,
                head.generated,
                bool(head.problem),
                head.outline.copy(),
                {entry.specifier: project.resolve(path, entry.specifier) for entry in head.imports},
                self.records[path].package,
                project.settings(path) if role == "test" or is_bound else "",
                is_leaf=is_bound,
                declares=[*decode_outline(head.outline).declared] if is_bound else None,
                served=self._served(path, role),
            )

    def _served(self, path: str, role: str) -> list[FileRoute | Declared]:
        matcher, revision = matcher_for(languages.language_name(path) or ""), self.revision
        return [] if role == "test" else matcher.served(path, revision.project(path), revision.blob)

    def _place_tests(self) -> set[str]:
        """Mark the test modules that nothing imports. Returns the files that this moves to another layer."""
        imported = {target for record in self.records.values() for target in record.targets.values()}
        moved = set()
        for path, record in self.records.items():
            is_leaf = record.role == "test" and path not in imported and languages.is_named_as_test(path)
            if record.declares is None and is_leaf != (record.layer == Layer.LEAF):
                self.records[path] = replace(record, is_leaf=is_leaf)
                moved.add(path)
        return moved

    def _follow_layout(self, edited: set[str], keys: set[str]) -> set[str]:
        """If paths or configuration changed, ask the projects everything again. Returns the others that differ."""
        revision, previous = self.revision, self.previous
        is_same = all(revision.blob(path) == blob for path, blob in previous.configuration.items())
        if is_same and revision.layout == previous.layout:
            return set()
        self._configuration = {}
        projects = {languages.language_name(path): path for path in self.records}
        self._submodules = submodules = {
            module: dict(members)
            for path in projects.values()
            for module, members in revision.project(path).packages().items()
        }
        for module in invalidation.differing(previous.submodules, submodules):
            names = invalidation.differing(previous.submodules.get(module, {}), submodules.get(module, {}))
            keys.update(key for name in names for key in (f"{memo.SYMBOL}{module}::{name}", memo.STARRED + name))
        above = {member: module for module, members in submodules.items() for member in members.values()}
        differing = set()
        for path, record in self.records.items():
            package = above.get(path, "")
            while package.endswith("/"):
                package = above.get(package, "")
            fresh = replace(record, package=package if package in self.records else "")
            if path not in edited:
                project = revision.project(path)
                fresh.role = revision.role(path, record.generated)
                fresh.served = self._served(path, fresh.role)
                fresh.targets = {specifier: project.resolve(path, specifier) for specifier in record.targets}
                fresh.settings = project.settings(path) if fresh.role == "test" or record.declares is not None else ""
            if fresh != record:
                self.records[path] = fresh
                differing.add(path)
        return differing - edited

    def _follow_declarations(self, stale: set[str], keys: set[str]) -> None:
        """Make stale each file whose static answers may differ."""
        old = self.previous.records
        before = RecordedWorld(old, self.previous.submodules)
        paths = stale | old.keys() - self.records.keys() if old else set()
        keys.update(key for path in paths for key in invalidation.file_keys(before, self.world, path))
        keys.update(invalidation.star_keys(before, self.world, paths))
        self.mark_stale(stale | self._readers(keys))
        if old:  # only here, since the hierarchy is made of the parents that `mark_stale` has resolved
            self.mark_stale(self._readers({*invalidation.hierarchy_keys(before, self.world, paths)}))

    def _readers(self, keys: set[str]) -> set[str]:
        return self.previous.readers(keys | {memo.ANYTHING}) if keys else set()


def _pending(blob: str) -> Record:
    return Record(blob, "test", False, False, frozen(None), {})
