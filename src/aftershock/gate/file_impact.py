"""The impact by file: the transitive closure of "imports it, or uses a definition in it".

That errs towards far more than the radius does, since any definition of the file will do. Files whose edit changes no
definition start nothing.
"""

from collections import defaultdict

from aftershock.gate.origin import Origin
from aftershock.gate.reach.tested import needs_test
from aftershock.model.answers.report import FileReason, Files
from aftershock.model.change import Change
from aftershock.model.graph import Basis, Graph
from aftershock.model.graph.traversal import breadth_first


def impact_by_file(graph: Graph, change: Change, origin: Origin, tested: set[str]) -> Files:
    edited = {item.definition.path for item in change.definitions}
    edited |= {file.path for file in change.files if file.category == "unread"}
    edited &= graph.files.keys()
    reasons = _hidden_users(graph, change, origin, edited)
    users = _users(graph, change) if edited or reasons else {}
    joined = breadth_first([*sorted(edited), *reasons], users.__getitem__)
    for path, via in joined.items():
        if via is not None:
            reasons[path] = FileReason("imports" if users[via][path] else "references_symbol", via)

    paths = sorted(joined)
    return Files(
        changed=tuple(sorted(file.path for file in change.files if file.category != "ignored")),
        impacted=tuple(sorted(reasons)),
        production=tuple(path for path in paths if graph.files[path].role != "test"),
        tests=tuple(path for path in paths if graph.files[path].role == "test"),
        missing_tests=tuple(path for path in paths if _lacks_tests(graph, path, tested)),
        reasons=dict(sorted(reasons.items())),
    )


def _users(graph: Graph, change: Change) -> dict[str, dict[str, bool]]:
    """By file, those that use it, in path order, and whether they import it."""
    # Every module runs its package first, which matters only when the package's own code has changed.
    packages = {item.definition.id for item in change.definitions if item.definition.kind == "module"}
    definitions, users = graph.definitions, defaultdict[str, dict[str, bool]](dict)
    for path, file in graph.files.items():  # one pass in the edges' own order is twice as fast as following them
        imported, used, erased = set(), set(), Basis.TYPES
        for edge in file.edges:
            if edge.kind != "imports":
                if edge.confidence != "possible" and edge.basis != erased:
                    used.add(edge.target)
            elif edge.is_import and (edge.basis != Basis.PACKAGE or edge.target in packages):
                imported.add(definitions[edge.target].path)
        for target in imported.union([definitions[id].path for id in used]):
            users[target][path] = target in imported
    return users


def _hidden_users(graph: Graph, change: Change, origin: Origin, edited: set[str]) -> dict[str, FileReason]:
    """The files that depend on the change in ways that the head's edges do not show."""
    found = defaultdict(list)
    for use in origin.uses:
        if use.is_sure:
            reason = FileReason("imports" if use.kind == "imports" else "references_symbol", graph.path_of(use.target))
            found[graph.path_of(use.source)].append(reason)
    if data := {file.path for file in change.files if file.category in ("data", "unread")}:
        for path, file in graph.files.items():
            for asset in data.intersection(file.assets):
                found[path].append(FileReason("imports", asset))
    return {path: min(found[path], key=lambda it: (it.reason, it.via)) for path in sorted(found.keys() - edited)}


def _lacks_tests(graph: Graph, path: str, tested: set[str]) -> bool:
    file = graph.files[path]
    functions = [it for it in file.definitions if it.is_function] if file.role == "production" else []
    return not any(it.id in tested for it in functions) and any(needs_test(graph, it) for it in functions)
