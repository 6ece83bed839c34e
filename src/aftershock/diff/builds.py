"""The test files that are built without any of the changed code.

A call through an interface has an edge to every implementation, but a test can run only those that are in its own
build. We err towards too few: a build that sends requests, starts processes, loads code, or that we cannot read in
full may hold anything, and so may all that depend on it.
"""

from collections.abc import Sequence

from aftershock import languages
from aftershock.index.side import Side
from aftershock.languages.protocol import Modular
from aftershock.model.change import Break, ChangedFile
from aftershock.model.graph import Basis, Edge, FileGraph, Graph, is_request, module_id
from aftershock.model.graph.traversal import breadth_first, grouped


def tests_apart(
    head: Side, graph: Graph, files: Sequence[ChangedFile], redirected: Sequence[Edge], broken: Sequence[Break]
) -> tuple[str, ...]:
    sources = (file for file in files if file.category == "source")
    changed = [path for file in sources for path in (file.path, file.old_path) if path]
    language, *others = {languages.language_name(path) for path in changed} or {None}
    if others or language is None or not isinstance(project := head.revision.project(changed[0]), Modular):
        return ()
    own = [file for file in graph.files.values() if file.language == language]
    members = grouped((project.unit(file.path), file.path) for file in own)

    users = [*(edge.source for edge in redirected if edge.basis != Basis.DISPATCH), *(item.id for item in broken)]
    changed += [graph.definitions[id].path for id in users if id in graph.definitions]
    changed += [file.path for file in own if _is_open(file, project)]
    changed += [path for path in graph.left_out if languages.language_name(path) == language]
    held = {project.unit(path) for path in changed}
    dependants = project.dependants({*members, *held})

    def users_of(unit: str) -> list[str]:
        importers = (edge.source for path in members.get(unit, ()) for edge in graph.incoming(module_id(path)))
        return [*dependants.get(unit, ()), *(project.unit(graph.definitions[id].path) for id in importers)]

    held.update(breadth_first(held, users_of))
    return tuple(file.path for file in own if file.tests and project.unit(file.path) not in held)


def _is_open(file: FileGraph, project: Modular) -> bool:
    return (
        bool(file.problem)
        or any(each.role == "consumes" and each.kind == "api" for each in file.endpoints)
        or any(is_request(guess.name) for guess in file.guesses)
        or any(name in project.loaders for _, name in file.outside)
    )
