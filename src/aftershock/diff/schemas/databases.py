"""The tables and columns that SQL uses and that a database lacks.

A repository may describe several databases: one for each dialect or service, and each both as migrations and as a
whole. Each is replayed apart. A use belongs to the nearest of those that have its table, in its own dialect if its
path names one. To lose a column in one of several dialects side by side is a fault for that database.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import Final

from aftershock.diff.breaks.delta import Delta
from aftershock.diff.schemas.files import Series, dialect_of, document, is_history, is_undoing, order_of, series_of
from aftershock.diff.schemas.names import SchemaNames
from aftershock.diff.schemas.scripts import Scripts
from aftershock.gate.reach.conventions import is_migration
from aftershock.index.side import Side
from aftershock.languages.common.syntax.caveats import RULED_OUT, Doubt, weakest
from aftershock.languages.schema.document import Step
from aftershock.languages.schema.queries import MAPPED, MAPPER_MAKES, SHARED, SQL, last_part
from aftershock.link import Usage
from aftershock.model.change import Break
from aftershock.model.graph.traversal import grouped
from aftershock.model.paths import shared_depth
from aftershock.model.wiring.text import HOLE

Table = dict[str, str]
"""The id of what made each column, and under "" the table. `_GONE` for what is dropped; a `HOLE` is any column."""
Database = dict[str, Table]

_GONE: Final = "-"
_UPGRADES: Final = re.compile(r"migrat|alembic|upgrade|/(versions|changelog)/", re.IGNORECASE)
_SETTINGS: Final = (".properties", ".yml", ".yaml", ".xml")


class Databases:
    def __init__(self, delta: Delta, names: SchemaNames) -> None:
        self._delta, self._names = delta, names
        self._is_edited = any(path.endswith(".sql") for path in delta.edited)
        self._steps: dict[str, list[Step]] = {}
        self._scripts = cache(lambda series: Scripts(delta, series, self._steps))
        self._meant = cache(self._nearest)
        self._usages = cache(lambda path: grouped((it.definition, it) for it in delta.head.linked.usages(path)))

    def breaks(self, path: str, usage: Usage) -> Iterator[Break]:
        if _runs_earlier(path) or not (self._is_edited or usage.definition in self._delta.changed):
            return
        name, meant = usage.what.path, self._meant(path, usage.what.path[0])
        lacking = [series for series in meant if self._lacks(series, name)]
        if lost := [series for series in lacking if self._loses(series, name)]:
            name = name[:1] if self._lacks(lost[0], name[:1]) else name
            made, dotted = _made(self._before[lost[0]], name), ".".join(name)
            fate = f"{_path(made)} made and the database no longer has" if made else "a migration drops"
            reason = f"uses the {'column' if name[1:] else 'table'} {dotted}, which {fate}"
            doubt = self._about_lost(path, usage, name, lost[0], [it for it in meant if it not in lacking])
            yield from self._names.found(path, usage, made or dotted, reason, doubt)
        elif lacking and lacking == meant and (doubt := self._about_new(path, usage, meant)) is not None:
            reason = f"uses the column {'.'.join(name)}, which does not exist"
            yield from self._names.found(path, usage, ".".join(name), reason, doubt, is_new=True)

    def _lacks(self, series: Series, name: tuple[str, ...]) -> bool:
        was, now = self._before[series], self._after[series]
        return _made(now, name) == _GONE if name[0] in now else _made(was, name[:1]) not in ("", _GONE)

    def _loses(self, series: Series, name: tuple[str, ...]) -> bool:
        """Of what it lacks. A migration can drop what was made elsewhere, but a new table loses nothing."""
        made = _made(self._before[series], name)
        if made:
            return made != _GONE
        return is_migration(f"{series.folder}/") and _made(self._after[series], name[:1]) in ("", _GONE)

    def _nearest(self, path: str, table: str) -> list[Series]:
        dialect, is_test = dialect_of(path), self._delta.graph.files[path].role == "test"
        having = [it for it, now in self._after.items() if now and (table in now or table in self._before[it])]
        having = [it for it in having if is_test or it not in self._for_tests]
        having = [it for it in having if not dialect or it.dialect in ("", dialect)]
        depths = {it: shared_depth(it.folder, path.lower()) for it in having}
        return [it for it in having if depths[it] == max(depths.values())]

    def _about_lost(self, path: str, usage: Usage, name: tuple[str, ...], lost: Series, kept: list[Series]) -> Doubt:
        others = [it.what for it in self._usages(path)[usage.definition] if it.what.namespace == usage.what.namespace]
        if usage.what.doubt == SHARED and name[1:]:
            rivals = (it.path for it in others if it.doubt == SHARED and it.path[1:] == name[1:])
            return RULED_OUT if any(_made(self._after[lost], it) not in ("", _GONE) for it in rivals) else SHARED
        if any(not (it.is_likely or it.doubt) and self._never_had(lost, it.path) for it in others):
            return "it is run against another database"
        if usage.what.doubt not in ("", SHARED):
            return usage.what.doubt
        if self._scripts(lost).may_be_other_table(usage.what):
            return "it means a table of another schema"
        if (made := _made(self._before[lost], name)) and _path(made) not in self._delta.graph.files:
            return "the schema now comes from elsewhere"
        for series, database in self._after.items():
            is_added = _made(database, name) not in ("", _GONE) and _made(self._before[series], name) == ""
            is_rival = series in kept and series.folder != lost.folder and series.is_ordered >= lost.is_ordered
            if is_rival or (is_added and series.dialect in ("", lost.dialect)):
                return f"it is run against the database of {series.folder or 'the root folder'}"
        return self._about_other_makers(path, usage, name) or self._scripts(lost).about_drop(name)

    def _about_new(self, path: str, usage: Usage, meant: list[Series]) -> Doubt:
        used = usage.what
        if used.is_likely or used.doubt or usage.definition not in self._delta.changed:
            return RULED_OUT
        if not used.path[1:] or self._about_other_makers(path, usage, used.path):
            return RULED_OUT
        scripts = [*map(self._scripts, meant)]
        if any(it.may_be_other_table(used) for it in scripts):
            return RULED_OUT
        found = self._tried.get(used.path[0], {})
        if found.get(used.path) is False or not any(found.values()):
            return RULED_OUT
        if not all(found.values()) or self._coded_migrations:
            return "the table has columns that its SQL does not show"
        return weakest(*(it.about_drop(used.path) or it.about_absence(used.path, path) for it in scripts))

    def _about_other_makers(self, path: str, usage: Usage, name: tuple[str, ...]) -> str:
        head = self._delta.head
        for supplier in self._names.after.suppliers(path, usage.what.namespace, ".".join(name)):
            return f"{supplier.path} makes it in a way that is not followed"
        spelled = re.compile(re.escape(name[-1].encode()), re.IGNORECASE)
        for each in self._coded_migrations:
            if spelled.search(head.text(each)):
                return f"the migration {each} makes it"
        is_made = usage.what.namespace == MAPPED and self._mapper_settings
        return f"{self._mapper_settings} has the mapper make it" if is_made else ""

    def _never_had(self, series: Series, name: tuple[str, ...]) -> bool:
        return _made(self._before[series], name) == _GONE == _made(self._after[series], name)

    @cached_property
    def _before(self) -> dict[Series, Database]:
        return _replayed(self._delta.base, self._steps)

    @cached_property
    def _after(self) -> dict[Series, Database]:
        return _replayed(self._delta.head, self._steps)

    @cached_property
    def _tried(self) -> dict[str, dict[tuple[str, ...], bool]]:
        """By table, each column that the base surely uses, and whether any of its databases has it."""
        found: dict[str, dict[tuple[str, ...], bool]] = {}
        linked = self._delta.base.linked
        for path in (it for it in linked.files if not _runs_earlier(it)):
            for used in (usage.what for usage in linked.usages(path)):
                if used.namespace.name == SQL.name and used.path[1:] and not (used.is_likely or used.doubt):
                    made = (_made(database, used.path) for database in self._before.values())
                    found.setdefault(used.path[0], {})[used.path] = any(it not in ("", _GONE) for it in made)
        return found

    @cached_property
    def _coded_migrations(self) -> list[str]:
        paths = (it for it in self._delta.head.revision.tree.files if is_migration(it))
        graph = self._delta.graph.files
        code = (it for it in paths if not it.endswith((".sql", ".md", ".toml", ".json", ".sum", ".gitkeep")))
        return sorted(it for it in code if it not in graph or graph[it].role != "test")

    @cached_property
    def _mapper_settings(self) -> str:
        head = self._delta.head
        paths = (it for it in sorted(head.revision.tree.files) if it.endswith(_SETTINGS))
        return next((it for it in paths if head.revision.role(it) != "test" and MAPPER_MAKES.search(head.text(it))), "")

    @cached_property
    def _for_tests(self) -> set[Series]:
        files = self._delta.base.linked.files
        return {series_of(path) for path in files if path.endswith(".sql") and files[path].role == "test"}


def _runs_earlier(path: str) -> bool:
    """Whether code may be written for an earlier state of the database."""
    return bool(_UPGRADES.search(path)) or (path.endswith(".sql") and (is_history(path) or is_undoing(path)))


def _path(id: str) -> str:
    return id.partition("::")[0]


def _made(database: Database, name: tuple[str, ...]) -> str:
    """The id of what made a table or a column, or else `_GONE`, or "" if the database may have it from elsewhere."""
    table = database.get(name[0], {})
    if not name[1:] or table.get("") == _GONE:
        return table.get("", "")
    return table.get(name[1]) or table.get(HOLE) or (_GONE if "" in table else "")


def _replayed(side: Side, steps: dict[str, list[Step]]) -> dict[Series, Database]:
    """`steps` are by blob, for those that have been read."""
    paths = sorted((it for it in side.linked.files if it.endswith(".sql") and not is_undoing(it)), key=order_of)
    for path in (it for it in paths if side.revision.blobs[it] not in steps):
        steps[side.revision.blobs[path]] = document(side, path).steps
    found: dict[Series, Database] = defaultdict(dict)
    for series, own in grouped((series_of(path), path) for path in paths).items():
        for run in [own] if series.is_ordered else [[path] for path in own]:
            for name, table in _run((path, it) for path in run for it in steps[side.revision.blobs[path]]).items():
                into = found[series].setdefault(last_part(name), {})
                # Nothing says that a script which stands alone is ever run, so what it drops stays.
                kept = (it for it in table if table[it] != _GONE or (series.is_ordered and it not in into))
                into |= {column: table[column] for column in kept}
                if not into:
                    del found[series][last_part(name)]
    return found


def _run(steps: Iterable[tuple[str, Step]]) -> Database:
    tables: Database = {}
    for path, (name, column, made_by, to, _) in steps:
        table = tables.setdefault(name, {})
        if to:
            tables[name], tables[to] = {"": _GONE}, table
        elif made_by or column:
            table[column] = f"{path}::{made_by}" if made_by else _GONE
        else:
            tables[name] = {"": _GONE}
    return tables
