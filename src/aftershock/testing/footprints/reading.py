"""Stored footprints, as they bear on a later revision: who ran what, and which tests would still do the same."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property, partial
from typing import Final

from msgspec.structs import replace

from aftershock import languages
from aftershock.gate.selection.by_runs import Finding, Read, Runs, Seen, affected, first_reasons
from aftershock.model.answers.report import SelectedTest
from aftershock.model.bits import bits_of
from aftershock.model.change import Change
from aftershock.model.graph.traversal import grouped
from aftershock.model.policy import Policy
from aftershock.model.tree import Tree
from aftershock.testing.footprints import codec
from aftershock.testing.footprints.codec import Setting, Stored
from aftershock.testing.footprints.drift import Revision, drift

_LIST_OF_PACKAGES: Final = re.compile(r"(requirements[^/]*\.(txt|in)|\.lock|-lock\.\w+)$")
_TOOLCHAIN: Final = 2
"""With no more versions than this, a runner tells only of itself and not of its packages."""

Installed = Callable[[Setting], Mapping[str, str]]
"""The versions that are installed here for a runner, or none."""


class Reading:
    """A set of tests is bits for their places in `stored.tests`."""

    def __init__(self, stored: Stored, now: Revision, policy: Policy, base: Tree | None = None) -> None:
        self.stored, self._now, self._policy = stored, now, policy
        self.drift = drift(stored, now, base)
        self._new_paths = {old: new for new, old in self.drift.moves.items()}
        self.ids = [self.id_now(test.id) for test in stored.tests]
        """Of the tests, as the revision would call them."""
        self._places = {id: place for place, id in enumerate(self.ids)}
        self._entries = cache(lambda path: codec.entries_of(stored.files[path]))
        self._set = cache(lambda place: codec.set_of(stored, place))

    def id_now(self, id: str) -> str:
        path, separator, name = id.partition("::") if self._new_paths else (id, "", "")
        return f"{self._new_paths[path]}{separator}{name}" if path in self._new_paths else id

    def seen(self, id: str) -> Seen | None:
        path, _, name = self.drift.old_id(id).partition("::")
        file = self.stored.files.get(path)
        entry = self._entries(path).get(name) if file and file.is_measured else None
        is_function = entry and entry.kind in ("function", "method")
        return Seen(self._set(entry.direct), self._set(entry.lent)) if entry and is_function else None

    def affected_by(self, change: Change, reshaped: set[str]) -> Iterator[tuple[list[Finding], list[SelectedTest]]]:
        """For the tests of each language."""
        caches = {self.id_now(id): self.id_now(maker) for id, maker in self.stored.caches.items()}
        for language, (tests, sees_reads) in self._by_language.items() if change.files else ():
            runs = Runs(self.seen, caches, reshaped, read=partial(self._read, sees_reads=sees_reads), is_lent=True)
            findings, by_graph = affected(self._now.graph, change, self._policy, runs, language)
            own = [it for it in by_graph if it.id in self._places and tests >> self._places[it.id] & 1]
            yield [*first_reasons(it._replace(tests=it.tests & tests) for it in findings)], own

    def stale(self, installed: Installed) -> int:
        """The tests that something which differs by now may have turned elsewhere."""
        stored, stale, change = self.stored, 0, self.drift.change
        if all(len(installed(it)) > _TOOLCHAIN for it in stored.settings):  # what is installed tells more than its list
            change = replace(change, files=tuple(it for it in change.files if not _LIST_OF_PACKAGES.search(it.path)))
        for findings, by_graph in self.affected_by(change, self.drift.reshaped):
            stale |= sum(it.tests for it in findings) | bits_of([self._places[it.id] for it in by_graph])
        others = {place for place, it in enumerate(stored.settings) if differing(it, installed(it))}
        return stale | bits_of(
            [at for at, it in enumerate(stored.tests) if it.setting in others or it.state == "stale"]
        )

    def _read(self, path: str, sees_reads: bool) -> Read | None:
        if (file := self.stored.files.get(path)) is None:
            return None
        readers = [*map(self.id_now, filter(None, file.readers))]
        return Read(self._set(file.opened), readers, sees_reads and "" not in file.readers)

    @cached_property
    def _by_language(self) -> dict[str, tuple[int, bool]]:
        """Its tests, and whether each file that they read was seen."""
        stored = self.stored
        tests = grouped((it.setting, place) for place, it in enumerate(stored.tests) if it.id)
        settings = grouped((languages.language_of_runner(stored.settings[it].runner), it) for it in sorted(tests))
        return {
            language: (sum(bits_of(tests[it]) for it in own), all(stored.settings[it].sees_reads for it in own))
            for language, own in settings.items()
            if language
        }


def differing(setting: Setting, versions: Mapping[str, str]) -> str:
    """The first thing that is installed in another version than it was recorded with."""
    return min((name for name, it in versions.items() if setting.versions.get(name, it) != it), default="")
