"""Footprints that come from elsewhere: check them throughout, and merge the shards of one run.

A shard starts from the footprints before it, so it holds its own tests as they just ran, and the others' as they were.
Of each test we drop the records that another plainly supersedes, and unite the rest, which errs towards a larger
footprint. No checkout takes part, so the result is the same wherever, and in whatever order, shards are merged.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache, reduce
from operator import or_
from typing import Final

from msgspec.structs import replace

from aftershock.model.bits import renumbering
from aftershock.model.errors import AftershockError
from aftershock.model.graph.traversal import grouped
from aftershock.testing.footprints import codec
from aftershock.testing.footprints.codec import DamagedError, File, Stored, Test, TooNewError
from aftershock.testing.footprints.tables import Tables, history_after

_STATES: Final = ("failed", "whole", "partial", "skipped", "stale")
"""Of two records of a test, the state that comes first here stands."""
_SAME_RUN: Final = "Import the shards of one run together, or one file alone."


def checked(content: bytes, origin: str) -> tuple[Stored, str]:
    """With their digest. A check unpacks only the parts that it needs; this tries them all."""
    try:
        if len(content) > codec.MOST_BYTES:
            raise DamagedError("are too large")
        stored, digest = codec.decode(content)
        places = {*range(len(stored.sets))}
        for file in stored.files.values():
            places.update([file.opened], *((it.direct, it.lent) for it in codec.entries_of(file).values()))
        for place in places:
            codec.set_of(stored, place)
    except DamagedError as error:
        fix = "Upgrade aftershock." if isinstance(error, TooNewError) else "Record and share them again."
        raise AftershockError(f"The footprints in {origin} {error}, so nothing was changed. {fix}") from error
    return stored, digest


def merged(shards: Mapping[str, Stored]) -> Stored:
    """`shards` are by what to call them."""
    _require_one_revision(shards)
    parts = sorted(shards.values(), key=codec.encode)
    if len(parts) == 1:
        return parts[0]
    records = grouped((test.id, (number, test)) for number, it in enumerate(parts) for test in it.tests if test.id)
    whole, places = Tables(), [dict[str, int]() for _ in parts]
    for id, all_records in records.items():
        current, place = _current(all_records), whole.place_of(id)
        for number, _ in current:
            places[number][id] = place
        number, test = current[0]
        whole.tests[place] = replace(test, setting=whole.setting_of(parts[number].settings[test.setting]))

    sets, readers = {0: 0}, [_renumbering(*it) for it in zip(parts, places, strict=True)]
    files = {
        path: _file([it.files.get(path) for it in parts], readers, lambda bits: sets.setdefault(bits, len(sets)))
        for path in sorted({path for it in parts for path in it.files})
    }
    caches = dict(sorted(item for it in parts for item in it.caches.items()))
    absent = sorted({id for it in parts for id in it.absent} - records.keys())
    return Stored(parts[0].commit, whole.settings, whole.tests, files, [*map(codec.pack_set, sets)], caches, absent)


def _require_one_revision(shards: Mapping[str, Stored]) -> None:
    first, *others = shards
    for name in others:
        if shards[name].commit != shards[first].commit:
            commits = " and ".join(repr(shards[it].commit[:12]) for it in (first, name))
            raise AftershockError(f"{first} and {name} are of different commits, {commits}. {_SAME_RUN}")
    seen: dict[str, tuple[str, str]] = {}
    for name, stored in shards.items():
        for path, file in stored.files.items():
            if file.entries and seen.setdefault(path, (name, file.blob))[1] != file.blob:
                raise AftershockError(f"{seen[path][0]} and {name} are of different texts of {path!r}. {_SAME_RUN}")


def _current(records: Sequence[tuple[int, Test]]) -> list[tuple[int, Test]]:
    """The records of one test that count, each with its shard. The first speaks for all."""
    if len(records) == 1:
        return [*records]
    fresh = [it for it in records if it[1].state != "stale"] or records
    latest = [it for it in fresh if not any(_ran_again(other, it[1]) for _, other in fresh)] or fresh
    copies = Counter(test.milliseconds for _, test in latest)  # all but the shard that ran it have the same
    return sorted(latest, key=lambda it: (_STATES.index(it[1].state), copies[it[1].milliseconds], -it[1].milliseconds))


def _ran_again(later: Test, earlier: Test) -> bool:
    """Whether the history of one is that of the other, and one run more."""
    return later.failures != earlier.failures and later.failures == history_after(earlier, later.failures & 1)


def _renumbering(stored: Stored, places: Mapping[str, int]) -> Callable[[int], int]:
    """From a place among the shard's sets to those of its tests that have `places`, as bits for these."""
    moved = renumbering({old: places[test.id] for old, test in enumerate(stored.tests) if test.id in places})
    return cache(lambda place: moved(codec.set_of(stored, place)))


def _file(copies: Sequence[File | None], sets: Sequence[Callable[[int], int]], number: Callable[[int], int]) -> File:
    """One that the shards saw differently gets no blob, so that a later check takes it for changed."""
    own = [(file, tests) for file, tests in zip(copies, sets, strict=True) if file]
    first, is_everywhere = own[0][0], len(own) == len(copies)
    is_same = all((it.blob, it.graph) == (first.blob, first.graph) for it, _ in own)
    opened = reduce(or_, (tests(it.opened) for it, tests in own))
    readers = tuple(sorted({reader for it, _ in own for reader in it.readers}))
    if not any(it.entries for it, _ in own):  # an untracked file is listed only by the shards that read it
        is_known = is_same and (is_everywhere or any(it.opened for it, _ in own))
        return File(first.blob if is_known else "", opened=number(opened), readers=readers)
    each = [(codec.entries_of(it), {*it.idle}, tests) for it, tests in own if it.is_measured]
    entries, idle = codec.entries_of(first), []
    if not (is_same and is_everywhere and all(it.keys() == entries.keys() for it, _, _ in each)):
        return File("")
    for name, entry in entries.items():
        direct = reduce(or_, (tests(it[name].direct) for it, _, tests in each), 0)
        lent = reduce(or_, (tests(it[name].lent) for it, _, tests in each), 0)
        entries[name] = replace(entry, direct=number(direct), lent=number(lent))
        ran_for_no_test = any(name not in unrun and not (it[name].direct or it[name].lent) for it, unrun, _ in each)
        if each and entry.kind in ("function", "method") and not (direct or lent or ran_for_no_test):
            idle.append(name)
    return File(first.blob, codec.pack_entries(entries), first.graph, bool(each), tuple(idle), number(opened), readers)
