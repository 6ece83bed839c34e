"""The migrations that fork a history which had one end, so that their tool no longer knows which to apply last."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from aftershock.diff.breaks.delta import Delta
from aftershock.index.side import Side
from aftershock.link import Usage
from aftershock.model.change import Break
from aftershock.model.graph import module_id
from aftershock.model.paths import dirname


def forks(delta: Delta) -> Iterator[Break]:
    edited = delta.edited & delta.graph.files.keys()
    folders = {dirname(path) for path in edited if _predecessors(delta.head, path)}
    if not folders:
        return
    before, after = _ends(delta.base, folders), _ends(delta.head, folders)
    for folder, ends in after.items():
        for path in sorted(ends.keys() & edited)[-1:] if len(ends) > 1 and len(before.get(folder, ())) == 1 else ():
            other, usage = min(ends.keys() - {path}), ends[path]
            reason = f"forks the history: neither it nor {other} comes after the other, and no migration merges them"
            yield Break(usage.definition, module_id(other), usage.line, reason)


def _predecessors(side: Side, path: str) -> list[Usage]:
    return [usage for usage in side.linked.usages(path) if usage.what.namespace.is_sequence]


def _ends(side: Side, folders: set[str]) -> Mapping[str, Mapping[str, Usage]]:
    """By folder, the files that none follows. A history with branches on purpose, or with a hole, is left out."""
    table = side.linked.name_table(side.linked.files)
    ends: dict[str, dict[str, Usage]] = defaultdict(dict)
    followed, unknown = set[str](), set[str]()
    for path in (path for path in side.linked.files if dirname(path) in folders):
        # What a squashed migration replaces is no longer a part of the history.
        replaced = {it.name for it in table.declared_in.get(path, ()) if it.what.namespace.is_sequence}
        followed |= {
            other for name in replaced for other in side.linked.files if other != path and other.endswith(name)
        }
        for usage in _predecessors(side, path):
            found = [it.path for names in table.resolve(path, usage).steps for it in names]
            if usage.what.is_optional:
                unknown.add(dirname(path))
            elif any(dirname(it) == dirname(path) for it in found) or replaced:
                ends[dirname(path)].setdefault(path, usage)
            followed.update(it for it in found if dirname(it) == dirname(path))
    return {
        folder: {path: usage for path, usage in own.items() if path not in followed}
        for folder, own in ends.items()
        if folder not in unknown
    }
