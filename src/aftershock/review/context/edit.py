"""A change with the source on both of its sides."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Final, Literal, NamedTuple

from aftershock import languages
from aftershock.languages.common.resolve import arguments
from aftershock.model.answers.context import Place
from aftershock.model.change import Change
from aftershock.model.facts import CallKind, Facts, Shape, Signature, ops
from aftershock.model.graph import Definition, Graph
from aftershock.model.tree import Tree

FactsOf = Callable[[Tree, list[str]], Mapping[str, Facts]]
Side = Literal["base", "head"]

_MAX_BYTES: Final = 4 << 20
_LINE_END: Final = re.compile(r"\r\n?|\n")


class Call(NamedTuple):
    positional: int
    keywords: tuple[str, ...]
    spreads: bool
    """It has further arguments that cannot be counted."""


class Edit:
    def __init__(self, graph: Graph, change: Change, base: Tree, head: Tree, facts: FactsOf) -> None:
        self.graph = graph
        self.change = change
        self.touched = {item.definition.id for item in change.definitions if item.change in ("added", "modified")}
        self.modified = [
            item.definition
            for item in change.definitions
            if item.change == "modified" and item.role == "production" and item.definition.is_function
        ]
        """The production functions that were edited."""
        self.trees = {"base": base, "head": head}
        self._facts_of = facts
        self._old_paths = {file.path: file.old_path for file in change.files if file.old_path}
        self._file_facts, self.lines = cache(self._read_facts), cache(self._read_lines)

    def having(self, change: str) -> list[Definition]:
        """The production definitions that were added, or removed."""
        return [it.definition for it in self.change.definitions if it.change == change and it.role == "production"]

    def is_untouched(self, id: str) -> bool:
        """Whether a definition is no test, and the change leaves it as it was."""
        return id not in self.touched and self.graph.role(id) != "test"

    def signature(self, side: Side, definition: Definition) -> Signature | None:
        facts = self._file_facts(side, definition.path)
        return facts.outline.signatures.get(definition.name) if facts else None

    def shape(self, holder: Definition) -> Shape | None:
        facts = self._file_facts("head", holder.path)
        return facts.outline.shapes.get(holder.name) if facts else None

    def source(self, side: Side, definition: Definition) -> list[str]:
        """Its lines; of several overloads, those of the last."""
        facts = self._file_facts(side, definition.path)
        name = definition.name
        spans = next((each.spans for each in facts.declarations if each.name == name), None) if facts else None
        return self.lines(side, definition.path)[spans[-1].start_line - 1 : spans[-1].end_line] if spans else []

    def calls(self, caller: str, names: Collection[str]) -> list[Call]:
        """The arguments that a caller passes. A call is found by the callee's name, so not through an alias."""
        definition = self.graph.definitions[caller]
        facts = self._file_facts("head", definition.path)
        if facts and self.is_typed(definition):
            written = arguments.calls(facts, definition.name)
            return [Call(count, (), spreads) for name, count, spreads in written if name in names]
        return list(_calls_in(facts, definition.name, names)) if facts else []

    def is_typed(self, definition: Definition) -> bool:
        """Whether a compiler chooses what its calls mean."""
        return languages.load(self.graph.files[definition.path].language).semantics.binder is not None

    def overloads(self, side: Side, definition: Definition) -> Sequence[Signature]:
        facts = self._file_facts(side, definition.path)
        return arguments.overloads(facts, definition.name) if facts else []

    def places(self, uses: Iterable[tuple[str, int]], near: Definition) -> tuple[Place, ...]:
        """The first of these lines in each definition. Other files lead, since the diff shows nothing of them."""
        first = dict(sorted(uses, reverse=True))
        found = (Place(id, self.graph.definitions[id].path, line) for id, line in first.items())
        role = self.graph.role
        return tuple(
            sorted(found, key=lambda it: (role(it.id) != "production", it.path == near.path, it.path, it.line))
        )

    def headers(self, definitions: Iterable[Definition], near: Definition) -> tuple[Place, ...]:
        return self.places(((each.id, each.start_line) for each in definitions), near)

    def _read_facts(self, side: Side, path: str) -> Facts | None:
        return next(iter(self._facts_of(self.trees[side], self._paths(side, path)).values()), None)

    def _read_lines(self, side: Side, path: str) -> list[str]:
        found = self.trees[side].read_many(self._paths(side, path), _MAX_BYTES)
        content = b"".join(content or b"" for _, content in found)
        return _LINE_END.split(content.decode("utf-8-sig", "replace")) if content else []

    def _paths(self, side: Side, path: str) -> list[str]:
        """What this side calls the file that has `path` at the head. Empty if it lacks the file."""
        own = self._old_paths.get(path, path) if side == "base" else path
        return [own] if own in self.trees[side].files else []


def _calls_in(facts: Facts, owner: str, names: Collection[str]) -> Iterator[Call]:
    for block in facts.blocks:
        for op in block.ops if block.owner == owner else ():
            if type(op) is not ops.Call or (callee := block.op(op.callee)) is None:
                continue
            name = callee.key if type(callee) is ops.Name else callee.name if type(callee) is ops.Member else ""
            if name.rpartition(".")[2] in names:
                yield Call(len(op.arguments) - len(op.keywords), op.keywords, bool(op.flags & CallKind.SPREAD))
