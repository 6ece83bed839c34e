"""Tell which test a context's label names.

| Written by | Label |
|---|---|
| pytest-cov | `tests/test_a.py::TestB::test_c[1]|run`, or `|setup`, `|teardown`; the path starts at pytest's root |
| `dynamic_context = test_function` | `tests.test_a.TestB.test_c`, by the class that defines the method |
| LCOV's `TN` | the test's id, perhaps with `_` for each character that is no letter or digit |
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Final, NamedTuple

from aftershock.languages import tooling_of
from aftershock.model.graph import Graph
from aftershock.model.graph.traversal import grouped

# A static context comes first, and xdist adds `@group`. Parameters may hold any character.
_NODE: Final = re.compile(r"(?:[^|]*?\|)??([^|]*?)::([^\[@|]+)(?:[\[@].*)?\|(setup|run|teardown)", re.DOTALL)


class Label(NamedTuple):
    tests: tuple[str, ...] = ()
    """Empty if it names no test."""
    is_set_up: bool = False
    is_certain: bool = False
    """The body of each of these tests ran under it."""


class Labels:
    def __init__(self, graph: Graph, files: Collection[str], edited: Collection[str]) -> None:
        """`files` are those of the head, and `edited` those that changed after they were measured."""
        self._graph, self._files, self._edited = graph, files, edited
        self._tests = {test.id for test in graph.tests}
        self._known: dict[str, Label] = {"": Label()}

    def __getitem__(self, text: str) -> Label:
        if text not in self._known:
            node = _NODE.fullmatch(text)
            self._known[text] = self._node(*node.groups()) if node else self._name(text.rpartition("|")[2])
        return self._known[text]

    def _node(self, path: str, name: str, phase: str) -> Label:
        paths = self._files_ending.get(path.replace("\\", "/"), [])
        if tests := tuple(id for path in paths if (id := f"{path}::{name}") in self._tests):
            return Label(tests, phase != "run", phase == "run" and len(tests) == 1)
        # A doctest, or one that is generated: its file stands for it, unless the test may have been deleted since.
        return Label(tuple(path for path in paths if path not in self._edited), phase != "run")

    def _name(self, name: str) -> Label:
        found = self._named.get(name) or self._named.get(_plain(name)) or {}
        return Label(tuple(test for tests in found.values() for test in tests), is_certain=len(found) == 1)

    @cached_property
    def _files_ending(self) -> dict[str, list[str]]:
        return grouped((ending, path) for path in sorted(self._files) for ending in _endings(path, "/"))

    @cached_property
    def _named(self) -> dict[str, dict[str, list[str]]]:
        """Each name, to the bodies that it may mean, each with the tests that have it."""
        index: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for test in self._graph.tests:
            index[_plain(test.id)][test.id].append(test.id)
            if test.entries and (body := self._graph.definitions.get(test.entries[0])):
                folder, _, name = body.path.rpartition("/")
                is_package = folder and name == tooling_of(name).package_file
                module = (folder if is_package else body.path.rpartition(".")[0]).replace("/", ".")
                for ending in _endings(module, "."):
                    index[f"{ending}.{body.name}"][body.id].append(test.id)
        return index


def _endings(text: str, separator: str) -> Iterator[str]:
    parts = text.split(separator)
    return (separator.join(parts[start:]) for start in range(len(parts)))


def _plain(text: str) -> str:
    return re.sub(r"\W", "_", text)
