"""The classes that a framework looks up by name, and that no program imports any more.

An import that no code seems to need may be all that registers a class. It is lost for certain only if no program that
loads the user loads the class by any other way.
"""

import re
from collections.abc import Iterable, Iterator

from aftershock.diff.breaks.running.search import Search
from aftershock.model.change import Break
from aftershock.model.graph import LOADS, Basis, Edge, FileGraph, is_module, module_id
from aftershock.model.graph.traversal import breadth_first


def breaks(search: Search) -> Iterator[Break]:
    graph = search.graph
    for path in (it for it in search.paths if graph.files[it].role == "production"):
        was = search.delta.was(search.delta.old_path(path))
        dropped = (_loads(search, was) - _loads(search, graph.files[path])) & graph.files.keys() if was else set()
        for home in sorted(_loaded(search, dropped) - _loaded(search, [path]) if dropped else ()):
            classes = (
                it for it in graph.files[home].definitions if it.kind == "class" and it.parent == module_id(home)
            )
            for it in classes if search.head.code.reads(home) else ():
                is_model = search.head.code.linked.opaque_bases(it.id)
                if is_model and (fields := search.head.classes.fields(it.id)) and fields.looked_up_by:
                    yield from _of_class(search, path, it.id, fields.looked_up_by.replace("{}", re.escape(it.title)))


def _of_class(search: Search, importer: str, id: str, pattern: str) -> Iterator[Break]:
    graph, code, home = search.graph, search.head.code, search.graph.path_of(id)
    programs = [
        it for it in _loaders(search, importer) if graph.files[it].role == "production" and _is_program(search, it)
    ]
    if not programs or not _loaders(search, home).isdisjoint(programs):
        return
    loaded = sorted(filter(code.reads, _loaded(search, programs)))
    loader = next((path for path in loaded if any(it.name == LOADS for it in graph.files[path].guesses)), "")
    if any(
        it.title == graph.definitions[id].title
        and it.kind == "class"
        and code.linked.opaque_bases(it.id)
        and search.head.classes.fields(it.id) == search.head.classes.fields(id)
        for path in loaded
        for it in graph.files[path].definitions
    ):
        return
    for path in loaded:
        text = code.side.text(path)
        for match in re.finditer(pattern.encode(), text):
            user = search.definition_at(path, line := text.count(b"\n", 0, match.start()) + 1)
            if user.kind == "variable" and user.start_line <= line and not is_module(user.parent):
                reason = f"names {id}, whose module no program imports any more"
                yield Break(user.id, id, line, reason, doubt=loader and f"{loader} imports it by a computed name")


def _is_loading(edge: Edge) -> bool:
    return is_module(edge.target) and edge.basis not in (Basis.TYPES, Basis.NAMED)


def _loads(search: Search, file: FileGraph) -> set[str]:
    return {search.graph.path_of(it.target) for it in file.edges if _is_loading(it)}


def _loaded(search: Search, paths: Iterable[str]) -> set[str]:
    return {*breadth_first(sorted(paths), lambda it: sorted(_loads(search, search.graph.files[it])))}


def _importers(search: Search, path: str) -> list[str]:
    return [search.graph.path_of(it.source) for it in search.graph.incoming(module_id(path)) if _is_loading(it)]


def _loaders(search: Search, path: str) -> set[str]:
    return {*breadth_first([path], lambda it: _importers(search, it))}


def _is_program(search: Search, path: str) -> bool:
    return all(it == path or search.graph.files[it].role == "test" for it in _importers(search, path))
