"""What the graph knows of the repository, and what it does not. We err towards saying too much."""

from typing import Final

from aftershock.model.answers.report import Health, Limitation, OrphanImport
from aftershock.model.change import Change
from aftershock.model.graph import Graph
from aftershock.model.words import count, first_few

_MOST_NAMED: Final = 3


def health_of(graph: Graph, *, counts_calls: bool = True) -> Health:
    files = graph.files.values()
    skipped = sum(bool(file.problem) for file in files)
    calls, resolved = sum(file.calls for file in files), sum(file.resolved_calls for file in files)
    orphans = sorted({(orphan.path, orphan.line, orphan.specifier) for file in files for orphan in file.orphans})
    return Health(
        files=len(files) - skipped,
        skipped=skipped + len(graph.left_out),
        tests=len(graph.tests),
        calls_resolved=(resolved * 1000 // calls / 1000 if calls else 1.0) if counts_calls else None,
        orphan_imports=tuple(OrphanImport(*orphan) for orphan in orphans),
    )


def limitations_of(
    graph: Graph, change: Change, cut_at: int | None = None, *, has_coverage: bool = False
) -> tuple[Limitation, ...]:
    """Those within the change come first. `cut_at` is the number of hops, if the radius goes on past it."""
    unread = {file.path: file.problem or "could not be analysed" for file in change.files if file.category == "unread"}
    limitations = [Limitation(f"{path} {problem}", path, changed=True) for path, problem in sorted(unread.items())]
    if merge := change.merge:
        moved = f"the base has moved on to {merge.tip[:12]}: what is broken is judged as merged with that"
        limitations.append(Limitation(f"{moved}, and the rest as the change stands"))
        if merge.conflicts:
            paths = first_few(merge.conflicts, _MOST_NAMED)
            limitations.append(Limitation(f"the change conflicts with the base in {paths}, so the merge is not known"))
    if users := sorted({use.path for use in change.unread_users} - unread.keys()):
        left_out = f"the radius leaves out {count(len(users), 'file that is', 'files that are')} not read"
        limitations.append(Limitation(f"{left_out}, which may use the change: {first_few(users, _MOST_NAMED)}"))
    if cut_at is not None:
        limitations.append(Limitation(f"the radius stops at {count(cut_at, 'hop')}, and more code lies beyond it"))
    if graph.files and not graph.tests:
        outcome = "only what the coverage ran counts as tested" if has_coverage else "every function counts as untested"
        limitations.append(Limitation(f"no tests were found, so {outcome}"))
    limitations += (
        Limitation(f"{path} {file.problem}", path)
        for path, file in graph.files.items()
        if file.problem and path not in unread
    )
    limitations += (Limitation(f"{path} {why}", path) for path, why in graph.left_out.items() if path not in unread)
    return tuple(limitations)
