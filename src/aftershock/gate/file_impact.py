"""The impact by file: the transitive closure of "imports it, or uses a definition in it".

That errs towards far more than the radius does, since any definition of the file will do. Files whose edit changes no
definition start nothing.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Final

from aftershock.gate.origin import Origin
from aftershock.gate.reach.tested import needs_test
from aftershock.model.answers.report import FileReason, Files
from aftershock.model.change import Change
from aftershock.model.graph import Basis, Edge, Graph, edges_where, module_id
from aftershock.model.graph.relation import Sorts


def _sorts(with_packages: bool) -> tuple[Sorts, Sorts]:
    """The imports, and those with the sure uses."""

    def imports(edge: Edge) -> bool:
        return edge.is_import and (with_packages or edge.basis != Basis.PACKAGE)

    return edges_where(imports), edges_where(lambda edge: imports(edge) or (edge.is_use and edge.is_sure))


_SORTS: Final = _sorts(with_packages=False), _sorts(with_packages=True)


def impact_by_file(graph: Graph, change: Change, origin: Origin, tested: set[str]) -> Files:
    edited = {item.definition.path for item in change.definitions}
    edited |= {file.path for file in change.files if file.category == "unread"}
    edited &= graph.files.keys()
    reasons = _hidden_users(graph, change, origin, edited)
    reasons |= dict(_users(graph, change, [*sorted(edited), *reasons]))

    paths = sorted(edited | reasons.keys())
    return Files(
        changed=tuple(sorted(file.path for file in change.files if file.category != "ignored")),
        impacted=tuple(sorted(reasons)),
        production=tuple(path for path in paths if graph.files[path].role != "test"),
        tests=tuple(path for path in paths if graph.files[path].role == "test"),
        missing_tests=tuple(path for path in paths if _lacks_tests(graph, path, tested)),
        reasons=dict(sorted(reasons.items())),
    )


def _users(graph: Graph, change: Change, paths: Iterable[str]) -> Iterator[tuple[str, FileReason]]:
    """Breadth first, and the users of one file in path order."""
    # Every module runs its package first, which matters only when the package's own code has changed.
    packages = {item.definition.path for item in change.definitions if item.definition.kind == "module"}
    indexed, queue = graph.indexed, [*paths]
    users, found = indexed.file_edges.backward, indexed.numbered(map(module_id, queue))
    for via in queue:
        module, (imports, any_use) = [indexed.numbers[module_id(via)]], _SORTS[via in packages]
        if new := users.ends(module, any_use) - found:
            found |= new
            importers = users.ends(module, imports)
            for path, user in sorted([(graph.path_of(indexed.ids[user]), user) for user in new]):
                queue.append(path)
                yield path, FileReason("imports" if user in importers else "references_symbol", via)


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
