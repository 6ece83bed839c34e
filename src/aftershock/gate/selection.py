"""Select every test that can reach a change, nearest first.

One backward walk, at any depth, widens in stages, and a test is listed under the first stage that finds it:

1. `reaches`: along calls, references and inheritance that the graph is sure of;
2. `may_reach`: along hooks and calls on unknown receivers too;
3. `imports`: from code that runs on import, to everything that imports its file;
4. `data`: from the code that imports or neighbours a changed file which is not source that we read;
5. `configuration`: a lock file or a runner's configuration selects the rest.

We err towards too many, because a missed test lets a break through. Code that a test starts in another process,
or finds by a name computed at run time, is not seen.
"""

import re
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import Final

from aftershock.gate.origin import Origin
from aftershock.model.change import Change, ChangedDefinition
from aftershock.model.facts import Trait
from aftershock.model.graph import Basis, Definition, FileGraph, Graph, module_id
from aftershock.model.report import Selected, SelectedTest

_STAGES: Final[tuple[Selected, ...]] = ("changed", "reaches", "may_reach", "imports", "data", "configuration")
_CHANGED, _REACHES, _MAY_REACH, _IMPORTS, _DATA, _CONFIGURATION = range(len(_STAGES))

_SELECTS_ALL: Final = re.compile(
    r"""(.*/)?(
        [^/]*\.lockb? | (package-lock|npm-shrinkwrap)\.json | pnpm-(lock|workspace)\.yaml | pylock[^/]*\.toml
      | [^/]*(requirements|constraints)[^/]*\.(txt|in) | requirements/[^/]*\.(txt|in)
      | \.?pytest\.(ini|toml) | tox\.(ini|toml) | \.python-version | \.nvmrc | \.node-version
      | (jest|vitest|vite|babel|karma)\.(config|conf|workspace|setup)\.[^/]* | \.(mocharc|babelrc|swcrc)[^/]*
    )
    # A manifest further down belongs to one project of several, and widens like any data file.
    | pyproject\.toml | setup\.(cfg|py) | package\.json | [jt]sconfig[^/]*\.json""",
    re.VERBOSE,
)
_SELECTS_NONE: Final = re.compile(
    r"""\.(github|gitlab|circleci|vscode|idea|devcontainer|husky|changeset)/.*
    | (.*/)?(
        \.(gitignore|gitattributes|editorconfig|mailmap|git-blame-ignore-revs|dockerignore|npmignore) | CODEOWNERS
      | \.(aftershock|pre-commit-config|readthedocs|gitlab-ci)\.[a-z]+ | \.(prettier|eslint)[^/]*
    )""",
    re.VERBOSE,
)
_ALWAYS_LOADED: Final = re.compile(r"(.*/)?conftest\.py")

_Mark = tuple[int, int, str]
"""The stage that found a definition, its distance, and the changed definition or file that it was found for."""


def select_tests(graph: Graph, change: Change, origin: Origin) -> tuple[SelectedTest, ...]:
    walk = _Walk(graph)
    for seed in origin.seeds:
        walk.add(seed, _REACHES, 0, seed)
    for use in origin.uses:
        walk.add(use.source, _MAY_REACH if use.confidence == "possible" else _REACHES, 1, use.target)
    walk.add_importers([*((seed, seed) for seed in origin.seeds), *((use.source, use.target) for use in origin.uses)])
    for item in change.definitions:
        _start_unseen_effects(walk, graph, item)

    everything = ""
    edited = {item.definition.path for item in change.definitions} | {
        graph.definitions[use.source].path for use in change.redirected if use.source in graph.definitions
    }
    for file in change.files:
        if file.category in ("prose", "ignored") or (file.category == "source" and file.path not in edited):
            continue
        for path in filter(None, (file.path, file.old_path)):
            if _SELECTS_ALL.fullmatch(path):
                everything = everything or path
            elif file.category == "unread" and path in graph.files:
                walk.add_files([graph.files[path]], _MAY_REACH, path)
            elif file.category != "source" and not _SELECTS_NONE.fullmatch(path):
                walk.add_data(path)
    return _listed(graph, walk.run(), frozenset(origin.seeds), everything)


def _start_unseen_effects(walk: "_Walk", graph: Graph, item: ChangedDefinition) -> None:
    """What a changed definition can do to code that has no edge to it."""
    definition, removed = item.definition, item.change == "removed"
    if definition.path not in graph.files:
        if item.role == "test" and definition.kind == "module" and not _is_named_as_test(definition.path):
            walk.add_folder(definition.path, _IMPORTS, definition.id)  # it may have been the runner's set-up
        return

    parent = graph.definitions.get(definition.parent)
    if parent and parent.kind == "class" and (removed or definition.kind == "variable"):
        walk.add(parent.id, _MAY_REACH, 1, definition.id)  # outside code may read a field, or miss a method
    if parent and parent.is_function:
        return

    if removed:
        on_import = item.role == "test" or not definition.is_function or bool(definition.traits & Trait.DECORATED)
    else:
        on_import = not definition.is_function or (_is_set_up(graph, definition.path) and not walk.is_used(definition))
    if on_import and not definition.traits & (Trait.TYPE_ONLY | Trait.CASE):
        walk.add(module_id(definition.path), _IMPORTS, 0, definition.id)


def _is_named_as_test(path: str) -> bool:
    return bool(re.search(r"(^|/)test[^/]*$|[._-](test|spec)\.[^/]*$", path))


def _is_set_up(graph: Graph, path: str) -> bool:
    """Test code that holds no test and that nothing imports: if it runs, the runner loads it."""
    file = graph.files[path]
    if _ALWAYS_LOADED.fullmatch(path):
        return True
    if file.role != "test" or file.tests or _is_named_as_test(path):
        return False
    return all(edge.kind != "imports" or edge.basis == Basis.TYPES for edge in graph.incoming(module_id(path)))


class _Walk:
    """Marks each definition once, so that all the stages together are linear in the graph."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._paths = sorted(graph.files)
        self._queues: list[deque[tuple[str, int, str]]] = [deque() for _ in _STAGES]
        self._marks: dict[str, _Mark] = {}
        self._guessed: set[tuple[str, str, bool]] = set()
        self._folders: set[tuple[str, int]] = set()
        self._entries: set[str] | None = None
        self._started_by: dict[str, list[str]] = defaultdict(list)
        self._imports_asset: dict[str, list[FileGraph]] = defaultdict(list)
        for file in graph.files.values():
            for started in file.startup:
                self._started_by[started].append(file.path)
            for asset in file.assets:
                self._imports_asset[asset].append(file)

    def add(self, id: str, stage: int, distance: int, via: str) -> None:
        if id not in self._marks:
            self._queues[stage].append((id, distance, via))

    def add_importers(self, starts: list[tuple[str, str]]) -> None:
        """Start from the files that, when imported, call some definitions. Each comes with what it stands for."""
        seen = {id for id, _ in starts}
        for id, via in starts:
            for path in self._started_by.get(id, ()):
                self.add(module_id(path), _IMPORTS, 1, via)
            for edge in self._graph.incoming(id):
                if edge.kind == "calls" and edge.confidence != "possible" and edge.source not in seen:
                    seen.add(edge.source)
                    starts.append((edge.source, via))

    def add_files(self, files: Iterable[FileGraph], stage: int, via: str) -> None:
        for file in files:
            for definition in file.definitions:
                self.add(definition.id, stage, 1, via)

    def add_data(self, path: str) -> None:
        if importers := self._imports_asset.get(path):
            self.add_files(importers, _DATA, path)
        else:
            self.add_folder(path, _DATA, path)

    def add_folder(self, path: str, stage: int, via: str) -> None:
        """Start from the nearest folder around a path that holds any source (for data) or any test (for set-up)."""
        folder = path
        while folder:
            folder = folder.rpartition("/")[0]
            if (folder, stage) in self._folders:
                return
            files = [file for file in self._below(folder) if stage == _DATA or file.tests]
            self._folders.add((folder, stage))
            if files:
                self.add_files(files, stage, via)
                return

    def is_used(self, definition: Definition) -> bool:
        if any(edge.source != definition.id for edge in self._graph.incoming(definition.id)):
            return True
        if self._entries is None:
            self._entries = {entry for test in self._graph.tests for entry in test.entries}
        return definition.id in self._entries

    def run(self) -> dict[str, _Mark]:
        definitions, marks = self._graph.definitions, self._marks
        for stage, queue in enumerate(self._queues):
            while queue:
                id, distance, via = queue.popleft()
                if id not in marks and id in definitions:
                    marks[id] = (stage, distance, via)
                    self._spread(definitions[id], stage, distance + 1, via)
        return marks

    def _spread(self, definition: Definition, stage: int, distance: int, via: str) -> None:
        graph, marks, queues = self._graph, self._marks, self._queues
        unsure, on_import = max(stage, _MAY_REACH), max(stage, _IMPORTS)
        for edge in graph.incoming(definition.id):
            if edge.source not in marks and edge.basis != Basis.TYPES:
                later = on_import if edge.kind == "imports" else unsure if edge.confidence == "possible" else stage
                queues[later].append((edge.source, distance, via))
        if (key := graph.guess_key(definition)) and key not in self._guessed:
            self._guessed.add(key)
            for guess in graph.guesses_at(definition):
                self.add(guess.source, unsure, distance, via)

        if definition.kind == "module" and _is_set_up(graph, definition.path):
            self.add_folder(definition.path, on_import, via)
        elif definition.kind == "function" and definition.traits & Trait.DECORATED and self._escapes(definition):
            self.add(module_id(definition.path), on_import, distance, via)

    def _escapes(self, function: Definition) -> bool:
        """A decorated function that nothing uses was handed to a framework, which any importer may drive."""
        return self._graph.files[function.path].role != "test" and not self.is_used(function)

    def _below(self, folder: str) -> Iterator[FileGraph]:
        paths = self._paths
        if folder:  # "0" is the character after "/"
            paths = paths[bisect_left(paths, f"{folder}/") : bisect_left(paths, f"{folder}0")]
        return (self._graph.files[path] for path in paths)


def _listed(graph: Graph, marks: dict[str, _Mark], seeds: frozenset[str], everything: str) -> tuple[SelectedTest, ...]:
    if not marks and not everything:
        return ()
    chosen: dict[str, tuple[int, int, str, str, str]] = {}
    for file in graph.files.values():
        if not file.tests:
            continue
        for_file = [(_CONFIGURATION, 0, everything)] if everything else []
        if mark := marks.get(module_id(file.path)):
            for_file.append((max(mark[0], _IMPORTS), mark[1], mark[2]))
        for test in file.tests:
            if test.entries and test.entries[0] in seeds:
                found = [(_CHANGED, 0, test.entries[0])]
            else:
                found = [marks[entry] for entry in test.entries if entry in marks] + for_file
            if found:
                stage, distance, via = min(found)
                row = (stage, distance, test.id, test.path, via)
                chosen[test.id] = min(row, chosen.get(test.id, row))
    return tuple(SelectedTest(id, path, _STAGES[stage], via) for stage, _, id, path, via in sorted(chosen.values()))
