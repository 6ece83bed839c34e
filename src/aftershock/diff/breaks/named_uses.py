"""The uses of a framework's name that nothing declares: of a setting, a template, a field in a query, and so on.

A name that the base declared is certainly lost, unless a declaration with a computed part may now be it. A new use is
certainly wrong only where the base shows that we see all the names of its namespace.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

from msgspec.structs import replace

from aftershock.diff.breaks.delta import Delta
from aftershock.diff.breaks.respellings import Respellings
from aftershock.diff.breaks.static_files import static_file
from aftershock.diff.breaks.unread_suppliers import unread_supplier
from aftershock.languages.common.syntax.caveats import CERTAIN, RULED_OUT, Doubt, Fault, weakest
from aftershock.link import Name, NameTable, Resolution, Usage
from aftershock.model.change import Break
from aftershock.model.graph import module_id
from aftershock.model.paths import basename, dirname
from aftershock.model.samples import PROGRAMS, Sample, is_sample
from aftershock.model.wiring import UNHEARD, Lookup, Used
from aftershock.model.wiring.text import HOLE


def named_uses(delta: Delta) -> Iterator[Break]:
    base, head = delta.base, delta.head
    is_same = base.revision.layout == head.revision.layout and head.linked.declares_names_like(base.linked)
    paths = delta.edited & head.linked.files.keys() if is_same else head.linked.files
    usages = [(path, usage) for path in paths for usage in head.linked.usages(path) if not usage.what.is_optional]
    usages = [(path, usage) for path, usage in usages if not usage.what.namespace.is_schema]
    if usages:
        judge = _Judge(delta)
        yield from (found for path, usage in usages for found in judge.breaks(path, usage))


class _Habits(NamedTuple):
    """How the base's uses in one namespace fare."""

    found: set[str]
    missed: dict[str, str]
    """The names that nothing declares, each with a file that uses it."""


class _Judge:
    def __init__(self, delta: Delta) -> None:
        self._delta = delta
        self._before, self._after = (it.linked.name_table(it.revision.tree.files) for it in (delta.base, delta.head))
        self._respellings = Respellings(delta, self._before, self._after)
        self._respelled = cache(self._respellings.doubt)
        self._static_file = cache(partial(static_file, delta.base, delta.head))

    def breaks(self, path: str, usage: Usage) -> Iterator[Break]:
        namespace, now = usage.what.namespace, self._after.resolve(path, usage)
        if not now.missing and namespace.lookup < Lookup.FILE:
            return
        was, depth = self._before.resolve(self._delta.old_path(path), usage), len(now.steps)
        if not now.missing and namespace.lookup is Lookup.ROUTE:
            yield from self._of_wider(path, usage, was, now.steps[0][0])
        elif not now.missing:
            yield from self._of_namesake(path, usage, was, now)
        elif len(was.steps) > depth:
            yield from self._of_lost(path, usage, was.steps[depth][0], self._about_lost(path, usage, was, now))
        elif (doubt := self._about_new(path, usage, now)) is not None:
            reason = f"uses the {namespace.name} {now.missing}, which does not exist"
            yield from self._break(path, usage, now.missing, reason, doubt, is_new=True)

    def _of_lost(self, path: str, usage: Usage, lost: Name, doubt: Doubt) -> Iterator[Break]:
        used, holder = usage.what, "" if usage.what.namespace.is_link else lost.what.holder
        name = ".".join(filter(None, (holder, lost.name))).replace(HOLE, "*")
        own = CERTAIN if used.doubt == UNHEARD and self._respellings.has_successor(lost) else used.doubt
        doubt = weakest(doubt, own, "the name is never that one" if HOLE in used.path[0] else CERTAIN)
        if used.namespace.lookup is Lookup.FILE and not self._delta.head.revision.blob(lost.path):
            doubt, fate = weakest(self._delta.replacement(lost.path), doubt), f"but {lost.path} is gone"
        else:
            is_kept = any(it.what == lost.what for it in self._after.declared_in.get(lost.path, ()))
            fate = "which is now out of its reach" if is_kept else f"which {lost.path} no longer declares"
        if used.namespace.lookup is Lookup.ROUTE and (file := self._static_file(used.path[0])):
            doubt = weakest(doubt, f"{file} serves it in its place")
        if used.namespace.is_sequence and basename(lost.path) in self._arrivals:
            doubt = weakest(doubt, "its folder keeps its old label")
        doubt = self._respelled(lost) if doubt == CERTAIN else doubt
        yield from self._break(path, usage, lost.id, f"uses the {used.namespace.name} {name}, {fate}", doubt)

    def _about_lost(self, path: str, usage: Usage, was: Resolution, now: Resolution) -> Doubt:
        """What may be any name at all did not supply this one at the base, or the base had not declared it."""
        for it in (*self._telling(path, usage, now.missing), *self._new_suppliers(path, usage, now.missing)):
            return _supplied_by(it)
        is_new = usage.definition in self._delta.changed and usage.what not in self._old_uses(path)
        if is_new and not usage.what.namespace.is_closed:
            return "something that is not read supplies it"
        if now.may_inherit and not self._bases(now) <= self._bases(was, len(now.steps)):
            return "a new base that is not read has it"
        return self._about_member(usage, now)

    def _old_uses(self, path: str) -> list[Used]:
        linked, old_path = self._delta.base.linked, self._delta.old_path(path)
        return [it.what for it in linked.usages(old_path)] if old_path in linked.files else []

    def _bases(self, found: Resolution, depth: int = 0) -> set[str]:
        return {base for it in found.steps[depth - 1] for base in it.what.bases}

    def _about_member(self, usage: Usage, now: Resolution) -> Doubt:
        """A class may have a member that no rule declares: a field of a mixin, or a property in a field's place."""
        delta, title = self._delta, usage.what.path[len(now.steps)]
        definitions, linked = delta.graph.definitions, delta.head.linked
        holders = (definitions.get(it.owner) for it in (now.steps[-1] if len(now.steps) == 1 else ()))
        classes = [it.id for it in holders if it and it.kind == "class" and not linked.semantics(it.path).binder]
        members = [definitions[id] for each in classes for id in linked.member(each, title).definitions]
        if any(it.kind == "variable" for it in members):
            return RULED_OUT
        if usage.what.is_likely:
            members += (it.definition for it in delta.definitions if it.change == "added" and it.definition.is_function)
        heir = next((it for it in members if it.title == title), None)
        if usage.what.may_be_other and (other := self._after.holder_of(usage.what.namespace, title)):
            return f"{other} is meant"
        return f"{heir.id} takes its place" if heir else CERTAIN

    def _of_wider(self, path: str, usage: Usage, was: Resolution, heir: Name) -> Iterator[Break]:
        """A route is gone, and one that was there all along takes its addresses."""
        is_old = heir.name in (it.name for it in self._before.declared_in.get(heir.path, ()))
        if was.steps and is_old and was.steps[0][0].name != heir.name:
            yield from self._of_lost(path, usage, was.steps[0][0], f"{heir.path} serves it in its place")

    def _of_namesake(self, path: str, usage: Usage, was: Resolution, now: Resolution) -> Iterator[Break]:
        """A file is gone from a folder in which names are looked up, and only others with its name are left."""
        folders, name = usage.what.namespace.folders, usage.what.path[0]

        def are_in_place(names: Sequence[Name]) -> bool:
            return any(not it.path.endswith(name) or re.search(folders, it.path.removesuffix(name)) for it in names)

        if was.steps and are_in_place(was.steps[0]) and not are_in_place(now.steps[0]):
            lost, old_paths = was.steps[0][0], self._delta.base.revision.tree.files
            folder = lost.path.removesuffix(name)
            if any(each.startswith(folder) for each in self._delta.head.revision.tree.files):  # or all have moved
                moved = (f"it is looked for where {it.path} is" for it in now.steps[0] if it.path not in old_paths)
                supplied = map(_supplied_by, self._telling(path, usage, name))
                yield from self._of_lost(path, usage, lost, weakest(*moved, *supplied))

    def _about_new(self, path: str, usage: Usage, now: Resolution) -> Doubt:
        used, delta = usage.what, self._delta
        if not _is_needed(usage, now) or not used.namespace.is_closed or usage.definition not in delta.changed:
            return RULED_OUT
        if is_sample(path, *PROGRAMS, Sample.DOCS, Sample.SNIPPETS) and not delta.graph.incoming(module_id(path)):
            return RULED_OUT
        habits, qualifier = self._habits[used.namespace.name], _qualifier(now.missing)
        if not habits.found or self._telling(path, usage, now.missing) or now.missing in habits.missed:
            return RULED_OUT
        if self._new_suppliers(path, usage, now.missing) and qualifier not in map(_qualifier, habits.found):
            return RULED_OUT  # it was added in order to be used
        if now.steps and self._about_member(usage, now) is None:
            return RULED_OUT
        if not now.steps and qualifier in map(_qualifier, habits.missed):
            return RULED_OUT  # something that is not seen supplies such names
        if used.namespace.is_sequence:  # the history of a folder that the repository lacks is an outside package's
            folder = f"/{dirname(now.missing) or dirname(path)}"
            return CERTAIN if any(f"/{dirname(it)}".endswith(folder) for it in delta.graph.files) else RULED_OUT
        for end in re.finditer(r"[.:]", now.missing) if not now.steps and "/" not in now.missing else ():
            if self._after.resolve(path, replace(usage, what=replace(used, path=(now.missing[end.end() :],)))).steps:
                return "it gets that prefix in a way that is not seen"
        if qualifier != now.missing and qualifier in map(_qualifier, habits.found):
            return CERTAIN  # the folder or the namespace is the repository's own
        for it in self._after.suppliers(path, used.namespace, now.missing):
            return _supplied_by(it)
        other = min(habits.missed.values(), default="")
        return other and f"it is supplied in a way that is not seen, as {other} assumes too"

    def _fallback(self, path: str, usage: Usage) -> str:
        others = (replace(usage, what=replace(usage.what, path=(it,))) for it in usage.what.fallbacks)
        found = (name.path for it in others for step in self._after.resolve(path, it).steps for name in step)
        return next((f"{it} is used in its place" for it in found), CERTAIN)

    def _new_suppliers(self, path: str, usage: Usage, name: str) -> list[Name]:
        old = {it.what for it in self._before.suppliers(path, usage.what.namespace, name)}
        return [it for it in self._after.suppliers(path, usage.what.namespace, name) if it.what not in old]

    def _telling(self, path: str, usage: Usage, name: str, table: NameTable | None = None) -> list[Name]:
        return [it for it in (table or self._after).suppliers(path, usage.what.namespace, name) if not _is_blank(it)]

    @cached_property
    def _arrivals(self) -> set[str]:
        """The names of the files that have moved to another folder."""
        delta = self._delta
        return {basename(it) for it in delta.edited if dirname(delta.old_path(it)) != dirname(it)}

    @cached_property
    def _habits(self) -> dict[str, _Habits]:
        """By namespace."""
        habits, linked = defaultdict[str, _Habits](lambda: _Habits(set(), {})), self._delta.base.linked
        for path in linked.files:
            for usage in linked.usages(path):
                was, own = self._before.resolve(path, usage), habits[usage.what.namespace.name]
                if was.steps:
                    own.found.add(usage.what.path[0])
                if was.missing and _is_needed(usage, was) and not self._telling(path, usage, was.missing, self._before):
                    own.missed.setdefault(was.missing, path)
        return habits

    def _break(
        self, path: str, usage: Usage, missing: str, reason: str, doubt: Doubt, *, is_new: bool = False
    ) -> Iterator[Break]:
        names = [*usage.what.path, *usage.what.namespace.errors.split()]
        excuse = self._delta.certainty.excused(path, usage.line, Fault.MEMBER | Fault.RAISED, names, is_new=is_new)
        if (
            doubt := weakest(
                excuse, doubt, self._fallback(path, usage), unread_supplier(self._delta, usage.what, is_new=is_new)
            )
        ) is not None:
            yield Break(usage.definition, missing, usage.line, reason, doubt=doubt)


def _is_needed(usage: Usage, found: Resolution) -> bool:
    """Whether a use shows by itself that the name which it misses should be declared."""
    used = usage.what
    return not (used.is_optional or used.doubt or used.is_likely or found.may_inherit or HOLE in used.path[0])


def _qualifier(name: str) -> str:
    """Its first folder or namespace, or else all of it."""
    return re.split(r"(?<=[/:])|(?<=\.)(?!\w+\Z)", name)[0]


def _is_blank(name: Name) -> bool:
    """Whether it may be any name at all."""
    return not name.name.strip(HOLE)


def _supplied_by(name: Name) -> str:
    return f"{name.what.package} supplies it" if name.what.package else f"{name.path} makes it at run time"
