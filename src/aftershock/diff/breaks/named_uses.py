"""The uses of a framework's name that nothing declares: of a setting, a template, a field in a query, and so on.

A name that the base declared is certainly lost, unless a declaration with a computed part may now be it. A new use is
certainly wrong only where the base shows that we see all the names of its namespace.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from aftershock.diff.breaks.delta import Delta
from aftershock.languages.common.syntax.caveats import CERTAIN, RULED_OUT, Doubt, Fault, weakest
from aftershock.link import Name, Resolution, Usage
from aftershock.model.change import Break
from aftershock.model.graph import module_id
from aftershock.model.samples import Sample, is_sample
from aftershock.model.wiring import Lookup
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


class _Judge:
    def __init__(self, delta: Delta) -> None:
        self._delta = delta
        self._before, self._after = (it.linked.name_table(it.revision.tree.files) for it in (delta.base, delta.head))

    def breaks(self, path: str, usage: Usage) -> Iterator[Break]:
        namespace, now = usage.what.namespace, self._after.resolve(path, usage)
        if not now.missing and namespace.lookup is not Lookup.FILE:
            return
        was, depth = self._before.resolve(self._delta.old_path(path), usage), len(now.steps)
        if not now.missing:
            yield from self._of_namesake(path, usage, was, now)
        elif len(was.steps) > depth:
            yield from self._of_lost(path, usage, was.steps[depth][0], self._about_lost(path, usage, was, now))
        elif (doubt := self._about_new(path, usage, now)) is not None:
            reason = f"uses the {namespace.name} {now.missing}, which does not exist"
            yield from self._break(path, usage, now.missing, reason, doubt, is_new=True)

    def _of_lost(self, path: str, usage: Usage, lost: Name, doubt: Doubt) -> Iterator[Break]:
        used, name = usage.what, ".".join(filter(None, (lost.what.holder, lost.name))).replace(HOLE, "*")
        doubt = weakest(doubt, used.doubt, "the name is never that one" if HOLE in used.path[0] else CERTAIN)
        if used.namespace.lookup is Lookup.FILE and not self._delta.head.revision.blob(lost.path):
            doubt, fate = weakest(self._delta.replacement(lost.path), doubt), f"but {lost.path} is gone"
        else:
            fate = f"which {lost.path} no longer declares"
        yield from self._break(path, usage, lost.id, f"uses the {used.namespace.name} {name}, {fate}", doubt)

    def _about_lost(self, path: str, usage: Usage, was: Resolution, now: Resolution) -> Doubt:
        """What may be any name at all did not supply this one at the base, or the base had not declared it."""
        namespace, lost = usage.what.namespace, was.steps[len(now.steps)][0]
        old = {(it.path, it.what) for it in self._before.suppliers(path, namespace, now.missing) if _is_blank(it)}
        for it in self._after.suppliers(path, namespace, now.missing):
            if (it.path, it.what) not in old:
                return _supplied_by(it)
        if now.may_inherit and {it.what.bases for it in now.steps[-1]} != {
            it.what.bases for it in was.steps[len(now.steps) - 1]
        }:
            return "a new base that is not read has it"
        if now.may_inherit and lost.what.holder not in {it.name for it in now.steps[-1]} | self._holders(lost):
            return "it is now inherited from a base that is not read"
        return CERTAIN

    def _holders(self, member: Name) -> set[str]:
        """The name of a lost member's holder, if its file still declares that."""
        return {it.name for it in self._after.declared_in.get(member.path, ())} & {member.what.holder}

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
        is_plain = used.namespace.is_closed and not used.doubt and HOLE not in used.path[0] and not now.may_inherit
        if (
            not is_plain
            or usage.definition not in delta.changed
            or (is_sample(path, *Sample.__members__.values()) and not self._is_used(path))
        ):
            return RULED_OUT
        others = self._unresolved.get(used.namespace.name)
        if others is None or now.missing in others or self._telling(path, usage, now.missing):
            return RULED_OUT
        for it in self._after.suppliers(path, used.namespace, now.missing):
            return _supplied_by(it)
        for end in re.finditer(r"[.:]", now.missing) if not now.steps else ():
            if self._after.resolve(path, replace(usage, what=replace(used, path=(now.missing[end.end() :],)))).steps:
                return "it gets that prefix in a way that is not seen"
        return f"it is supplied in a way that is not seen, as {min(others.values())} assumes too" if others else CERTAIN

    def _is_used(self, path: str) -> bool:
        return bool(self._delta.graph.incoming(module_id(path)))

    def _telling(self, path: str, usage: Usage, name: str) -> list[Name]:
        return [it for it in self._after.suppliers(path, usage.what.namespace, name) if not _is_blank(it)]

    @cached_property
    def _unresolved(self) -> dict[str, dict[str, str]]:
        """For each namespace in which a use of the base finds a name, those that others miss, each with a user."""
        found: dict[str, dict[str, str]] = {}
        working, linked = set(), self._delta.base.linked
        for path in linked.files:
            for usage in linked.usages(path):
                used, was = usage.what, self._before.resolve(path, usage)
                missing = found.setdefault(used.namespace.name, {})
                if was.steps:
                    working.add(used.namespace.name)
                is_needed = not (used.is_optional or used.doubt or was.may_inherit or HOLE in was.missing)
                suppliers = self._before.suppliers(path, used.namespace, was.missing) if was.missing else ()
                if was.missing and is_needed and all(map(_is_blank, suppliers)):
                    missing.setdefault(was.missing, path)
        return {namespace: found[namespace] for namespace in working}

    def _break(
        self, path: str, usage: Usage, missing: str, reason: str, doubt: Doubt, *, is_new: bool = False
    ) -> Iterator[Break]:
        names = [*usage.what.path, *usage.what.namespace.errors.split()]
        excuse = self._delta.certainty.excused(path, usage.line, Fault.MEMBER | Fault.RAISED, names, is_new=is_new)
        if (doubt := weakest(excuse, doubt)) is not None:
            yield Break(usage.definition, missing, usage.line, reason, doubt=doubt)


def _is_blank(name: Name) -> bool:
    """Whether it may be any name at all."""
    return not name.name.strip(HOLE)


def _supplied_by(name: Name) -> str:
    return f"{name.what.package} supplies it" if name.what.package else f"{name.path} makes it at run time"
