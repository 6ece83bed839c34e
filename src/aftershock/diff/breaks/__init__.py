"""The uses that a change breaks.

A use that looks broken is certainly so, is doubtful, or is ruled out because its failure is expected. We err towards
doubt, since a false alarm blocks a merge and silence lets a fault through.
"""

from collections.abc import Iterator

from aftershock.diff.breaks import unlinked_uses
from aftershock.diff.breaks.delta import Delta
from aftershock.diff.breaks.dotted_paths import DottedPaths
from aftershock.diff.breaks.forks import forks
from aftershock.diff.breaks.lost_uses import LostUses
from aftershock.diff.breaks.missing_files import in_manifests
from aftershock.diff.breaks.named_uses import named_uses
from aftershock.diff.breaks.new_uses import NewUses
from aftershock.diff.breaks.running import running_faults
from aftershock.diff.breaks.template_members import template_members
from aftershock.diff.breaks.typed_uses import typed_uses
from aftershock.diff.breaks.unrefuted_uses import UnrefutedUses
from aftershock.model.change import Break
from aftershock.model.facts import MODULE
from aftershock.model.graph import module_id


def breaks(delta: Delta) -> tuple[Break, ...]:
    """For each definition and each thing that it misses, the first of the surest."""
    first: dict[tuple[str, str], Break] = {}
    for item in sorted(_without_mere_imports(delta, list(_all(delta))), key=lambda it: (bool(it.doubt), it)):
        first.setdefault((item.id, item.missing), item)
    return tuple(sorted(first.values()))


def _all(delta: Delta) -> Iterator[Break]:
    running, settled = running_faults(delta)
    yield from running
    lost, new, unrefuted = LostUses(delta), NewUses(delta), UnrefutedUses(delta, settled)
    for file in map(delta.graph.files.__getitem__, delta.affected):
        for use in delta.after.dangling(file):
            found = lost.of_name(file, use)
            yield from new.of_name(file, use) if found is None else found
        for call in file.misfits:
            found = lost.of_call(file, call)
            yield from new.of_call(file, call) if found is None else found
        if file.path in delta.edited:
            yield from new.of_file(file)
        yield from unrefuted.of_names(file)
    yield from lost.of_modules()
    yield from unrefuted.of_calls()
    yield from named_uses(delta)
    yield from typed_uses(delta)
    yield from unlinked_uses.through_aliases(delta)
    yield from (paths := DottedPaths(delta)).in_strings()
    yield from paths.in_manifests()
    yield from forks(delta)
    yield from template_members(delta)
    yield from unlinked_uses.between_scripts(delta)
    yield from unlinked_uses.across_modules(delta)
    yield from in_manifests(delta)


def _without_mere_imports(delta: Delta, breaks: list[Break]) -> Iterator[Break]:
    """An import that fails is worth naming only where no definition in the file is as surely broken by the same."""
    used = set()
    for item in breaks:
        path, name = delta.head.linked.split(item.id)
        for missing in (item.missing, module_id(item.missing.partition("::")[0])) if name != MODULE else ():
            used |= {(module_id(path), missing, True), (module_id(path), missing, bool(item.doubt))}
    return (item for item in breaks if (item.id, item.missing, bool(item.doubt)) not in used)
