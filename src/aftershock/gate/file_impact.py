"""The impact by file, followed until nothing new joins.

A file joins if it imports an impacted file or uses a definition in one. That errs towards far more than the
radius does, since any definition of the file will do. Files whose edit changes no definition start nothing.
"""

from collections import defaultdict

from aftershock.gate.origin import Origin
from aftershock.gate.reach.tested import needs_test
from aftershock.model.answers.report import FileReason, Files
from aftershock.model.change import Change
from aftershock.model.graph import Basis, Graph


def impact_by_file(graph: Graph, change: Change, origin: Origin, tested: set[str]) -> Files:
    edited = {item.definition.path for item in change.definitions}
    edited |= {file.path for file in change.files if file.category == "unread"}
    edited &= graph.files.keys()
    reasons = _first_users(graph, change, origin, edited)
    order = [*sorted(edited), *reasons]
    joined = set(order)
    users = _users(graph, change) if order else {}
    for path in order:  # grows as it goes
        for user, imports in users.get(path, ()):
            if user not in joined:
                reasons[user] = FileReason("imports" if imports else "references_symbol", path)
                joined.add(user)
                order.append(user)

    paths = sorted(joined)
    return Files(
        changed=tuple(sorted(file.path for file in change.files if file.category != "ignored")),
        impacted=tuple(sorted(reasons)),
        production=tuple(path for path in paths if graph.files[path].role != "test"),
        tests=tuple(path for path in paths if graph.files[path].role == "test"),
        missing_tests=tuple(path for path in paths if _lacks_tests(graph, path, tested)),
        reasons=dict(sorted(reasons.items())),
    )


def _users(graph: Graph, change: Change) -> dict[str, list[tuple[str, bool]]]:
    """The files that use each file, in path order, and whether they import it."""
    # Every module runs its package first, which matters only when the package's own code has changed.
    packages = {item.definition.id for item in change.definitions if item.definition.kind == "module"}
    definitions = graph.definitions
    users = defaultdict(list)
    for path, file in graph.files.items():
        imported, used = set(), set()
        for edge in file.edges:
            if edge.kind != "imports":
                if edge.confidence != "possible" and edge.basis != Basis.TYPES:
                    used.add(edge.target)
            elif edge.basis != Basis.TYPES and (edge.basis != Basis.PACKAGE or edge.target in packages):
                imported.add(definitions[edge.target].path)
        for target in imported.union([definitions[id].path for id in used]):
            users[target].append((path, target in imported))
    return users


def _first_users(graph: Graph, change: Change, origin: Origin, edited: set[str]) -> dict[str, FileReason]:
    """The files that depend on the change in ways that the head's edges do not show."""
    found = defaultdict(list)
    for use in origin.uses:
        if use.confidence != "possible":
            path = graph.definitions[use.source].path
            target = graph.definitions.get(use.target)
            via = target.path if target else use.target.partition("::")[0]
            found[path].append(FileReason("imports" if use.kind == "imports" else "references_symbol", via))
    if data := {file.path for file in change.files if file.category in ("data", "unread")}:
        for path, file in graph.files.items():
            for asset in data.intersection(file.assets):
                found[path].append(FileReason("imports", asset))
    return {
        path: min(found[path], key=lambda reason: (reason.reason, reason.via)) for path in sorted(found.keys() - edited)
    }


def _lacks_tests(graph: Graph, path: str, tested: set[str]) -> bool:
    file = graph.files[path]
    if file.role != "production":
        return False
    functions = [definition for definition in file.definitions if definition.is_function]
    if any(function.id in tested for function in functions):
        return False
    return any(needs_test(graph, function) for function in functions)
