"""Whether a fault of the head is the change's own, or one that the base had too.

An old fault stays old when its function or file is edited, renamed or moved. And where several files ask for the same
missing thing, the project evidently lives with it: something that we cannot see supplies it.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Final, NamedTuple

from aftershock.diff.breaks.delta import Delta, binder_of
from aftershock.diff.breaks.missing_files import stem_of
from aftershock.diff.breaks.references import References
from aftershock.languages.common.syntax.caveats import CERTAIN, RULED_OUT, Doubt
from aftershock.model.graph import Dangling, FileGraph, Misfit
from aftershock.model.graph.traversal import grouped

_HABIT: Final = 2
"""How many other files show that."""


class _Fault(NamedTuple):
    path: str
    source: str
    holder: str
    """The module or class that lacks a name; "" for any other fault."""


_Faults = Mapping[str, list[_Fault]]
"""By what the same fault has in common wherever its user, or what it asks of, has moved."""


class Novelty:
    def __init__(self, delta: Delta) -> None:
        self._delta = delta

    def of(self, file: FileGraph, use: Dangling | Misfit) -> Doubt:
        delta = self._delta
        key, fault = _described(delta.after, file, use)
        users, is_moved = self._history.get(key, (set(), False))
        if is_moved or delta.old_id(use.source) in users:
            return RULED_OUT
        if isinstance(use, Misfit):
            return CERTAIN
        alike = (*self._before.get(key, ()), *self._unaffected.get(key, ()))
        others = sorted({each.path for each in alike if each.holder == fault.holder})
        rests_on_import = use.specifier or delta.after.imports_behind(file.path, use)
        if len(others) >= _HABIT or (rests_on_import and delta.old_path(file.path) in others):
            return RULED_OUT
        return f"it is supplied in a way that is not seen, as {others[0]} assumes too" if others else CERTAIN

    @cached_property
    def _history(self) -> Mapping[str, tuple[set[str], bool]]:
        """For each fault of the base, the definitions that had it, and whether one of them no longer does."""
        delta, found = self._delta, {}
        after = _faults(delta.after, (delta.graph.files[path] for path in delta.affected))
        for key, faults in self._before.items():
            users = {each.source for each in faults}
            found[key] = users, not users <= {delta.old_id(each.source) for each in after.get(key, ())}
        return found

    @cached_property
    def _before(self) -> _Faults:
        delta = self._delta
        return _faults(delta.before, filter(None, map(delta.was, sorted({*delta.affected, *delta.edited}))))

    @cached_property
    def _unaffected(self) -> _Faults:
        delta = self._delta
        files = (delta.graph.files[path] for path in delta.graph.files.keys() - delta.affected)
        return grouped(_described(delta.after, file, use) for file in files for use in file.dangling)


def _faults(side: References, files: Iterable[FileGraph]) -> _Faults:
    uses: Iterable[tuple[FileGraph, Dangling | Misfit]]
    uses = ((file, use) for file in files for each in (side.dangling(file), file.misfits) for use in each)
    return grouped(_described(side, file, use) for file, use in uses)


def _described(side: References, file: FileGraph, use: Dangling | Misfit) -> tuple[str, _Fault]:
    holder = ""
    if isinstance(use, Misfit):
        key = f"call {use.target.rpartition('::')[2]}"
    elif binder := binder_of(side.side, file):
        key = binder.subject(use)
    elif use.specifier:
        key = f"module {stem_of(use.specifier)}"
    elif use.holder == file.path:
        key = f"global {use.name}"
    else:
        key, holder = f"{'member' if '::' in use.holder else 'export'} {use.name}", use.holder
    return key, _Fault(file.path, use.source, holder)
