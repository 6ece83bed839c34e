"""Which changes to schemas we cannot judge.

We never see all the users of a schema: its names are read from results, built into strings, and held by deployed
clients and by stored data. So only an addition that asks nothing of them is known to be harmless.
"""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from aftershock.diff.schemas.files import document, is_history, is_schema, is_undoing
from aftershock.gate.cross_repo import names as by_name
from aftershock.gate.reach.conventions import is_migration
from aftershock.index.side import Side
from aftershock.languages import suffix_of
from aftershock.languages.schema.document import Document, Entry
from aftershock.model.change import ChangedFile
from aftershock.model.facts import MODULE
from aftershock.model.samples import PROGRAMS, is_sample
from aftershock.model.words import first_few


def with_unjudged(files: Sequence[ChangedFile], base: Side, head: Side) -> tuple[ChangedFile, ...]:
    """The files, with a `problem` for each such schema."""
    data = [it for it in files if it.category == "data" and it.role != "test" and not is_sample(it.path, *PROGRAMS)]
    read = [it for it in data if is_schema(it.path) and not (suffix_of(it.path) == ".sql" and is_undoing(it.path))]
    sides = {it.path: (document(base, it.old_path or it.path), document(head, it.path)) for it in read}
    arrived = {
        (suffix_of(path), name): entry
        for path, (old, new) in sides.items()
        for name, entry in new.entries.items()
        if name not in old.entries
    }
    reasons = {it.path: _unread(it) for it in data if not is_schema(it.path)}
    for file in read:
        old, new = sides[file.path]
        moved = {name: arrived[key] for name in old.entries if (key := (suffix_of(file.path), name)) in arrived}
        reasons[file.path] = first_few([*dict.fromkeys(_reasons(file, old, new, moved))], 3)
    return tuple(replace(it, problem=reasons[it.path]) if reasons.get(it.path) else it for it in files)


def _unread(file: ChangedFile) -> str:
    kinds = by_name.described_by(file.path) if by_name.is_schema(file) else ()
    if "db_model" in kinds:
        return "is a migration in a format that is not read"
    return "is in a format that is not read" if kinds and file.change in ("modified", "removed") else ""


def _reasons(file: ChangedFile, old: Document, new: Document, moved: dict[str, Entry]) -> Iterator[str]:
    is_sql = suffix_of(file.path) == ".sql"
    if is_sql and old.tokens and is_history(file.old_path or file.path):
        if [text for _, text in old.tokens] != [text for _, text in new.tokens]:
            yield f"is a migration that may have been run already, and is {'edited' if new.tokens else 'removed'}"
        return
    for name, entry in new.entries.items():
        is_risky = is_history(file.path) or (is_migration(file.path) and file.change == "added")
        if entry.hazard and name not in old.entries and (is_risky or not entry.is_harmless_on_setup):
            yield entry.hazard
    kept = moved | new.entries
    for name, was in old.entries.items():
        title, now = "its top level" if name == MODULE else name, kept.get(name)
        if now is None:
            yield from [f"removes {title}"] if was.promises and was.parent in kept else ()
        elif was.promises - now.promises and new.tokens:
            yield f"alters {title}"
        elif _asks_more(was, now) and old.tokens:
            yield f"asks more of the users of {title}"


def _asks_more(was: Entry, now: Entry) -> bool:
    parts = tuple(part for part, _ in now.limits - was.limits)
    return bool(now.demands - was.demands) or any(promise.startswith(parts) for promise in was.promises)
