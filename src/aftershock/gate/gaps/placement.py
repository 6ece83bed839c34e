"""Name the file that a new test belongs in, by the project's own habits.

A test file that is named after a source file and uses it is that file's test, and an example of the layout. A
source file without one follows the nearest example. Where folders do not correspond, we err towards the test file
that uses it most, whatever its name.
"""

import re
from collections import Counter
from posixpath import commonprefix
from typing import Final, NamedTuple

from aftershock.languages import any_sign, tooling_of
from aftershock.model.graph import FileGraph, Graph, module_id

_Folder = tuple[str, ...]

_NAMED_BY_FOLDER: Final = re.compile(any_sign(lambda it: it.named_by_folder))


class _Example(NamedTuple):
    test: str
    source: str = ""


class Placement:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._own: dict[str, str] = {}
        self._nearest: dict[tuple[str, _Folder], _Example] = {}

        suites = [file for file in graph.files.values() if file.tests]
        suites.sort(key=lambda file: (file.path.count("/"), file.path))
        names = {_stem(path) for path, file in graph.files.items() if file.role != "test"}
        for file in suites:
            subject = _name_parts(file.path)[1]
            if subject in names:
                for source in self._used_by(file):
                    if _stem(source) == subject:
                        self._own.setdefault(source, file.path)
                        self._note(file.language, source, _Example(file.path, source))
        for file in suites:
            self._note(file.language, file.path, _Example(file.path))

    def test_file_for(self, source: str) -> str:
        language, folder = self._graph.files[source].language, _folder(source)
        nearest = (self._nearest.get((language, folder[:depth])) for depth in reversed(range(len(folder) + 1)))
        example, own = next(filter(None, nearest), None), self._own.get(source, "")
        placement = tooling_of(source).placement
        if known := placement.ruled(source, own, example.test if example else "") or own:
            return known
        if example:
            return self._by_example(example, source)
        before, after = placement.affixes
        name = f"{before}{_stem(source)}{after}.{source.rpartition('.')[2]}"
        return "/".join((placement.folder, name) if placement.folder else (*folder, name))

    def _by_example(self, example: _Example, source: str) -> str:
        path = _follow(example, source)
        if example.source and (_folder(path) != _folder(example.test) or _folder(source) == _folder(example.source)):
            return path  # the folders correspond
        # Where tests are grouped or named by topic instead, the file that already uses this one fits best.
        user = self._heaviest_user(source)
        if not user or (_folder(user) == _folder(path) and (example.source or path in self._graph.files)):
            return path
        return user

    def _note(self, language: str, path: str, example: _Example) -> None:
        folder = _folder(path)
        for depth in range(len(folder) + 1):
            self._nearest.setdefault((language, folder[:depth]), example)

    def _used_by(self, file: FileGraph) -> list[str]:
        graph, indexed = self._graph, self._graph.indexed
        modules = indexed.named(indexed.file_edges.forward.ends(indexed.numbered([module_id(file.path)])))
        return sorted(graph.path_of(id) for id in modules if id in graph.definitions and graph.role(id) != "test")

    def _heaviest_user(self, source: str) -> str:
        graph = self._graph
        uses = Counter(
            graph.definitions[edge.source].path
            for definition in graph.files[source].definitions
            if definition.id != module_id(source)
            for edge in graph.incoming(definition.id)
            if edge.confidence == "exact"
        )
        return min((path for path in uses if graph.files[path].tests), key=lambda path: (-uses[path], path), default="")


def _follow(example: _Example, source: str) -> str:
    before, _, after, suffix = _name_parts(example.test)
    if not example.source or example.source.endswith(suffix):
        suffix = source[source.rindex(".") :]
    folder = _folder(example.test)
    if example.source:
        folder = _moved(_folder(source), _folder(example.source), folder)
    placement = tooling_of(suffix).placement
    if not before and not after and (folder == _folder(source) or placement.needs_affix):
        before, after = placement.affixes  # the example is a bare `tests.py`
    return "/".join((*folder, f"{before}{_stem(source)}{after}{suffix}"))


def _moved(folder: _Folder, source: _Folder, test: _Folder) -> _Folder:
    """What is to `folder` as `test` is to `source`."""
    if test == source or (source and test[: len(source)] == source):
        return folder + test[len(source) :]  # beside the source, or in a folder there
    mirrored = _shared(source[::-1], test[::-1])
    source_root, test_root = source[: len(source) - mirrored], test[: len(test) - mirrored]
    if folder[: len(source_root)] == source_root:
        return test_root + folder[len(source_root) :] if mirrored else test
    project = _shared(source, test)
    if 0 < project <= len(folder) and folder[: project - 1] == source[: project - 1]:
        return folder[:project] + test_root[project:]  # a sibling project, laid out alike
    return test_root or test


def _shared(first: _Folder, second: _Folder) -> int:
    return len(commonprefix([first, second]))


def _folder(path: str) -> _Folder:
    return tuple(path.split("/")[:-1])


def _stem(path: str) -> str:
    *folder, name = path.split("/")
    stem = name.rpartition(".")[0]
    return (folder[-1] if _NAMED_BY_FOLDER.fullmatch(stem) and folder else stem).strip("_") or stem


def _name_parts(test: str) -> tuple[str, str, str, str]:
    """What comes before the subject in a test file's name, the subject, what comes after, and the suffix."""
    name = test.rpartition("/")[2]
    first, last = tooling_of(test).placement.class_affixes
    match = re.fullmatch(rf"(tests?[_-]|{first})?(.+?)([._-](?:tests?|spec)|{last})?(\.[^.]+)", name, re.DOTALL)
    if not match:
        return "", name, "", ""
    before, subject, after, suffix = match.groups("")
    folder = _folder(test)
    return before, folder[-1] if _NAMED_BY_FOLDER.fullmatch(subject) and folder else subject.strip("_"), after, suffix
