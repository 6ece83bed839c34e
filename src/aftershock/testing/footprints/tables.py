"""Footprints in the form in which they are added to. All are of one revision, to which older ones are brought up."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from aftershock.model.bits import bits_of, numbers_in, renumbering
from aftershock.model.tree import entries_of
from aftershock.testing.coverage.caches import caches_and_shared
from aftershock.testing.footprints import codec
from aftershock.testing.footprints.codec import Entry, File, Setting, Stored, Test
from aftershock.testing.footprints.drift import Revision, with_links
from aftershock.testing.footprints.reading import Installed, Reading

_RUNS_REMEMBERED = 0b11111


class Tables:
    """A set of tests is bits for their places in `tests`."""

    def __init__(self) -> None:
        self.settings: list[Setting] = []
        self.tests: list[Test] = []
        self.places: dict[str, int] = {}
        self.direct: dict[str, int] = defaultdict(int)
        self.lent: dict[str, int] = defaultdict(int)
        self.opened: dict[str, int] = defaultdict(int)
        self.readers: dict[str, set[str]] = defaultdict(set)
        self.measured: set[str] = set()
        self.entered: set[str] = set()
        """The functions that ran, if only for a test that the graph does not have."""
        self.absent: set[str] = set()

    @classmethod
    def of(cls, reading: Reading, now: Revision, installed: Installed) -> "Tables":
        """What is no longer good is marked as stale."""
        self, stored, known = cls(), reading.stored, {test.id for test in now.graph.tests}
        stale, self.settings = {*numbers_in(reading.stale(installed))}, [*stored.settings]
        for place, (id, test) in enumerate(zip(reading.ids, stored.tests, strict=True)):
            state = "stale" if place in stale and test.state == "whole" else test.state
            self.tests.append(replace(test, id=id if id in known else "", state=state))
        self.places = {test.id: place for place, test in enumerate(self.tests) if test.id}
        self.absent = known.intersection(map(reading.id_now, stored.absent))
        kept = bits_of(self.places.values())
        sets = {it: codec.set_of(stored, it) & kept for it in range(len(stored.sets))}
        for old_path, file in stored.files.items():
            path, idle = reading.id_now(old_path), {*file.idle}
            if file.opened:
                self.opened[path], self.readers[path] = sets.get(file.opened, 0), {*map(reading.id_now, file.readers)}
            for name, entry in codec.entries_of(file).items() if file.is_measured else ():
                self.measured.add(path)
                id = f"{path}::{name}"
                self.direct[id], self.lent[id] = (sets.get(it, 0) for it in (entry.direct, entry.lent))
                if name not in idle and entry.kind in ("function", "method"):
                    self.entered.add(id)
        return self

    def place_of(self, id: str) -> int:
        if id not in self.places:
            self.places[id] = len(self.tests)
            self.tests.append(Test(id, "partial", 0, 0, 0))
        return self.places[id]

    def setting_of(self, setting: Setting) -> int:
        if setting not in self.settings:
            self.settings.append(setting)
        return self.settings.index(setting)

    def add(self, newer: "Tables") -> None:
        """A whole footprint takes the place of the old one. Any other is added to it, so that none ever shrinks."""
        free = (place for place, test in enumerate(self.tests) if not test.id)
        for test in (it for it in newer.tests if it.id and it.id not in self.places):
            if (place := next(free, None)) is not None:
                self.places[test.id], self.tests[place] = place, Test(test.id, "partial", 0, 0, 0)
        places = [self.place_of(test.id) if test.id else -1 for test in newer.tests]
        whole = bits_of(
            [place for place, test in zip(places, newer.tests, strict=True) if test.id and test.state == "whole"]
        )
        for place, test in zip(places, newer.tests, strict=True):
            if test.id:
                self.tests[place] = _after(
                    self.tests[place], replace(test, setting=self.setting_of(newer.settings[test.setting]))
                )
        moved = renumbering({old: new for old, new in enumerate(places) if new >= 0})
        had_tests = {id for table in (self.direct, self.lent) for id, tests in table.items() if tests}
        for ours, theirs in ((self.direct, newer.direct), (self.lent, newer.lent), (self.opened, newer.opened)):
            for key in ours:
                ours[key] &= ~whole
            for key, tests in theirs.items():
                ours[key] |= moved(tests)
        self.entered -= {id for id in had_tests if not self.direct[id] and not self.lent[id]}
        self.entered |= newer.entered
        self.measured |= newer.measured
        self.absent = (self.absent | newer.absent) - self.places.keys()
        for path, readers in newer.readers.items():
            self.readers[path] |= readers

    def stored(
        self,
        now: Revision,
        described: Mapping[str, Mapping[str, Entry]],
        commit: str,
        stray: Collection[str],
        unsure: Collection[str],
    ) -> Stored:
        """`stray` files are no part of the project unless a test read them. `unsure` ones changed during the run."""
        sets, files = {0: 0}, {}

        def number(tests: int) -> int:
            return sets.setdefault(tests, len(sets))

        for path, blob in entries_of(now.tree).items():
            opened, readers = self.opened.get(path, 0), tuple(sorted(self.readers.get(path, ())))
            if path not in described:
                if opened or path not in stray:
                    files[path] = File(blob, opened=number(opened), readers=readers)
                continue
            entries, idle = with_links(now.graph.files[path], described[path], {}), []
            for name, entry in entries.items():
                id = f"{path}::{name}"
                entries[name] = replace(entry, direct=number(self.direct.get(id, 0)), lent=number(self.lent.get(id, 0)))
                idle += [name] if entry.kind in ("function", "method") and id not in self.entered else []
            is_measured = path in self.measured
            packed, digest = codec.pack_entries(entries), now.graph_digest(path)
            files[path] = File(blob, packed, digest, is_measured, tuple(idle * is_measured), number(opened), readers)
            if path in unsure:  # so each of its definitions is new to a later check
                files[path] = File("")
        used = sorted({test.setting for test in self.tests if test.id})
        tests = [replace(it, setting=used.index(it.setting) if it.id else 0) for it in self.tests]
        caches, _ = caches_and_shared(now.graph, now.tree, self.measured)
        return Stored(
            commit,
            [self.settings[it] for it in used],
            tests if used else [],
            files,
            [*map(codec.pack_set, sets)],
            dict(sorted(caches.items())),
            sorted(self.absent),
        )


def described(now: Revision, earlier: Iterable[Stored]) -> dict[str, Mapping[str, Entry]]:
    """The definitions of every file in the graph. Those of a blob that earlier footprints have are not read again."""
    found: dict[str, Mapping[str, Entry]] = {}
    for stored in earlier:
        for path, file in now.graph.files.items():
            old = stored.files.get(path)
            if path not in found and old and old.blob == now.tree.files.get(path):
                entries = codec.entries_of(old)
                found |= {path: entries} if entries.keys() == {it.name for it in file.definitions} else {}
    return found | dict(now.described((now.graph.files.keys() & now.tree.files) - found.keys()))


def history_after(test: Test, failed: int) -> int:
    """Its `failures` after one run more."""
    return (test.failures << 1 | failed) & _RUNS_REMEMBERED


def _after(old: Test, new: Test) -> Test:
    failures = history_after(old, new.failures)
    if new.state in ("partial", "skipped", "stale") and old.milliseconds:
        return old
    return replace(
        new, failures=failures, milliseconds=max(new.milliseconds, old.milliseconds * (new.state != "whole"))
    )
