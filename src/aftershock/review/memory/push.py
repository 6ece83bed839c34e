"""One push to a pull request, as memory needs to know it: what changed, and what is on each line."""

import codecs
from collections.abc import Callable, Set
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Final

from aftershock import git
from aftershock.gate.evidence.inputs import Inputs
from aftershock.git.history.ancestry import is_elsewhere
from aftershock.git.history.commits import mapped_author
from aftershock.model.change import Change
from aftershock.model.facts import MODULE
from aftershock.model.graph import Graph, definition_id
from aftershock.model.tree import Tree
from aftershock.review.memory import records
from aftershock.review.memory.records import FileRecord, digest
from aftershock.review.stores.interface import Node, storable

_LARGEST_FILE: Final = 5_000_000

Place = tuple[str, str]
"""A path, and the name of a definition in it or ""."""


class LineHashes:
    """The lines of a tree's files, as digests that spacing and the kind of quotes do not alter."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.paths = {storable(path): path for path in tree.files}
        self._lines: dict[str, list[str]] = {}
        self._sets: dict[str, set[str]] = {}

    def at(self, path: str, line: int) -> str:
        lines = self._read(path) if line else []
        return lines[line - 1] if 0 < line <= len(lines) else ""

    def has(self, path: str, code: str) -> bool:
        if path not in self._sets:
            self._sets[path] = set(self._read(path)) - {""}
        return code in self._sets[path]

    def _read(self, path: str) -> list[str]:
        if path not in self._lines and path in self.paths:
            [(_, content)] = self._tree.read_many([self.paths[path]], _LARGEST_FILE)
            lines = (content or b"").removeprefix(codecs.BOM_UTF8).replace(b"'", b'"').splitlines()
            self._lines[path] = [digest(b"".join(words).hex()) if (words := line.split()) else "" for line in lines]
        return self._lines.get(path, [])


@dataclass
class Push:
    """Paths are spelled as memory stores them."""

    pr: int
    author: str | None
    graph: Graph
    change: Change
    base_tree: Tree
    head_tree: Tree
    base_commit: str
    head_commit: str
    """Empty for the working tree."""
    is_elsewhere: Callable[[str], bool]
    """Whether a commit is known to lie on another branch."""
    base: LineHashes = field(init=False)
    head: LineHashes = field(init=False)

    def __post_init__(self) -> None:
        self.base, self.head = LineHashes(self.base_tree), LineHashes(self.head_tree)

    @cached_property
    def identity(self) -> str:
        blobs = [(file.path, self.head_tree.files.get(file.path)) for file in self.change.files]
        return digest(self.pr, self.head_commit) if self.head_commit else digest(self.pr, self.base_commit, *blobs)

    @cached_property
    def touched(self) -> set[str]:
        return {storable(file.path) for file in self.change.files}

    @cached_property
    def old_paths(self) -> dict[str, str]:
        """By the new path."""
        return {storable(file.path): storable(file.old_path) for file in self.change.files if file.old_path}

    @cached_property
    def changed(self) -> set[Place]:
        return {_place(item.definition.id) for item in self.change.definitions if item.change != "moved"}

    def moved(self, place: Place) -> Place:
        """Where the change put what was at a place."""
        return self._moves.get(place) or (self._new_paths.get(place[0], place[0]), place[1])

    def was_at_base(self, place: Place, code: str) -> bool:
        """Whether a line at this place of the head was there before the change."""
        path = place[0]
        origins = {path, self.old_paths.get(path, path), self._origins.get(place, path)}
        return any(self.base.has(origin, code) for origin in origins)

    def definition_at(self, path: str, line: int) -> str:
        """The name of the innermost one; "" where there is no line or we do not read the language."""
        file = self.graph.files.get(self.head.paths.get(path, ""))
        if not file or not line:
            return ""
        around = [it for it in file.definitions if it.kind != "module" and it.start_line <= line <= it.end_line]
        innermost = min(around, key=lambda it: (it.end_line - it.start_line, -len(it.id)), default=None)
        return storable(innermost.name) if innermost else MODULE

    def id_of(self, place: Place) -> str:
        """As the graph spells it."""
        return definition_id(self.head.paths.get(place[0], place[0]), place[1])

    def file_node(self, path: str) -> Node:
        return records.new("FILE", path, FileRecord(gone=path not in self.head.paths))

    def is_unparsable(self, path: str) -> bool:
        file = self.graph.files.get(self.head.paths.get(path, ""))
        return bool(file and file.problem)

    @cached_property
    def _new_paths(self) -> dict[str, str]:
        return {old: new for new, old in self.old_paths.items()}

    @cached_property
    def _moves(self) -> dict[Place, Place]:
        return {_place(item.old_id): _place(item.definition.id) for item in self.change.definitions if item.old_id}

    @cached_property
    def _origins(self) -> dict[Place, str]:
        return {new: old[0] for old, new in self._moves.items()}


def push_of(
    repo: git.Repository, ends: git.Comparison, inputs: Inputs, pr: int, author: str | None, ignored: Set[str | None]
) -> Push:
    """`ignored` has the files of findings, which would pass for uncommitted work if git does not ignore them."""
    tip = commit = ends.head_name
    if tip == "working tree":  # CI checks a commit out, and names none
        committed = repo.tree(tip := repo.resolve("HEAD")).files
        paths = (committed.keys() | ends.head.files.keys()) - ignored
        commit = tip if all(committed.get(path) == ends.head.files.get(path) for path in paths) else ""
    name = mapped_author(repo, author) if author and inputs.policy.author_history else None
    analysed = inputs.graph, inputs.change, ends.base, ends.head
    return Push(pr, name, *analysed, ends.base_commit, commit, elsewhere_than(repo, tip))


def elsewhere_than(repo: git.Repository, tip: str) -> Callable[[str], bool]:
    return cache(lambda commit: is_elsewhere(repo, commit, tip))


def _place(id: str) -> Place:
    path, _, name = storable(id).partition("::")
    return path, name
