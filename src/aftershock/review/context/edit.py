"""A change with the source on both of its sides."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Final, Literal

from aftershock import languages
from aftershock.languages.language import Language
from aftershock.model.answers.context import Place
from aftershock.model.change import Change
from aftershock.model.facts import Facts, Shape, Signature
from aftershock.model.graph import Definition, Graph
from aftershock.model.tree import Tree
from aftershock.review.context.calls import Call, calls_in

FactsOf = Callable[[Tree, list[str]], Mapping[str, Facts]]
Side = Literal["base", "head"]

_MAX_BYTES: Final = 4 << 20
_LINE_END: Final = re.compile(r"\r\n?|\n")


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
        self._facts: dict[tuple[Side, str], Facts] = {}
        self._lines: dict[tuple[Side, str], list[str]] = {}

    def having(self, change: str) -> list[Definition]:
        """The production definitions that were added, or removed."""
        return [it.definition for it in self.change.definitions if it.change == change and it.role == "production"]

    def is_untouched(self, id: str) -> bool:
        """Whether it is code other than tests that the change leaves as it was. Tests speak for themselves."""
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
        definition = self.graph.definitions[caller]
        facts = self._file_facts("head", definition.path)
        if facts and (language := self.typed(definition)) and language.calls:
            written = language.calls(facts, definition.name)
            return [Call(count, (), spreads) for name, count, spreads in written if name in names]
        return list(calls_in(facts, definition.name, names)) if facts else []

    def typed(self, definition: Definition) -> Language | None:
        """Its language, if a compiler chooses what its calls mean."""
        language = languages.load(self.graph.files[definition.path].language)
        return language if language.semantics.binder else None

    def overloads(self, side: Side, definition: Definition) -> Sequence[Signature]:
        facts, language = self._file_facts(side, definition.path), self.typed(definition)
        return language.overloads(facts, definition.name) if facts and language and language.overloads else []

    def lines(self, side: Side, path: str) -> list[str]:
        """A file, known by its path at the head. Empty if this side lacks it."""
        if (side, path) not in self._lines:
            found = self.trees[side].read_many(self._paths(side, path), _MAX_BYTES)
            content = b"".join(content or b"" for _, content in found)
            self._lines[side, path] = _LINE_END.split(content.decode("utf-8-sig", "replace")) if content else []
        return self._lines[side, path]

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

    def _file_facts(self, side: Side, path: str) -> Facts | None:
        if (side, path) not in self._facts:
            for facts in self._facts_of(self.trees[side], self._paths(side, path)).values():
                self._facts[side, path] = facts
        return self._facts.get((side, path))

    def _paths(self, side: Side, path: str) -> list[str]:
        own = self._old_paths.get(path, path) if side == "base" else path
        return [own] if own in self.trees[side].files else []
