"""Carry what the walk found over to the head, as the graph and the change that the gate takes.

Orbit does not say which definitions are tests, and many tests are blocks with no name. So a test here is a whole file.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from aftershock.forges.orbit import lexical
from aftershock.forges.orbit.edits import MAX_BYTES, Edit, TreeDiff
from aftershock.forges.orbit.effects import Effect
from aftershock.forges.orbit.outline import Outline
from aftershock.forges.orbit.readiness import Index
from aftershock.forges.orbit.removals import broken_callers, spellings
from aftershock.forges.orbit.walk import Walk
from aftershock.model.answers.report import Limitation
from aftershock.model.change import Break, Change, ChangedDefinition, ChangedFile
from aftershock.model.facts import Trait
from aftershock.model.graph import Basis, Definition, Edge, FileGraph, Graph, Test, definition_id, module_id
from aftershock.model.graph.traversal import grouped
from aftershock.model.words import count, first_few


class Assembly:
    def __init__(self, diff: TreeDiff, index: Index, walk: Walk, effects: Mapping[str, Effect]) -> None:
        self._diff, self._index, self._walk, self._effects = diff, index, walk, effects
        self._sources = sorted(filter(diff.is_source, diff.head.files))
        self._changes = {id: kind for effect in effects.values() for id, kind in effect.changes.items()}
        self._old = {id: it for outline in walk.outlines.values() for id, it in outline.definitions.items()}
        self._edits = {edit.old_path: edit for edit in diff.edits if edit.old_path}
        self._now: dict[str, Definition] = {}
        """By its old id, each definition that the walk reached or that holds one, as the head has it."""
        for id in sorted(walk.reached):
            while id and id not in self._now:
                if self._survives(id):
                    self._now[id] = self._at_head(self._old[id])
                id = self._old[id].parent
        self._edges = sorted(edge for edge in walk.edges if edge.source in self._now)

    def graph(self) -> Graph:
        diff, unread = self._diff, self._index.unread
        definitions = {path: dict(Outline(path).definitions) for path in self._sources}
        for definition in self._now.values():
            definitions[definition.path][definition.id] = definition
        edges: dict[str, list[Edge]] = defaultdict(list)
        run_inline: dict[str, set[str]] = defaultdict(set)
        for edge in (edge for edge in self._edges if edge.target in self._now):
            source, target = self._now[edge.source], self._now[edge.target]
            if source.traits & Trait.CASE:  # a test in a production file must stay out of the radius
                run_inline[source.path].add(target.id)
            else:
                edges[source.path].append(replace(edge, source=source.id, target=target.id, line=source.start_line))

        texts = diff.head.read_many(filter(lexical.may_hold_inline_tests, self._sources), MAX_BYTES)
        inline = {path for path, text in texts if text and lexical.holds_inline_tests(path, text)}
        fixtures = [it for it in self._now.values() if f"/{it.path}".endswith("/conftest.py")]
        files = {}
        for path, own in definitions.items():
            entries = run_inline[path] | {id for id, it in own.items() if it.traits & Trait.CASE}
            if is_suite := diff.holds_tests(path):
                entries |= own.keys() - {module_id(path)}
                entries |= {it.id for it in fixtures if path.startswith(it.path.removesuffix("conftest.py"))}
            tests = [Test(path, path, (module_id(path), *sorted(entries)))] * (is_suite or path in inline)
            files[path] = FileGraph(
                path=path,
                language=lexical.language_of(path),
                role=diff.role(path),
                problem=unread.get(path, ""),
                definitions=sorted(own.values(), key=lambda it: (it.kind != "module", it.start_line, it.id)),
                edges=sorted(edges[path]),
                tests=tests,
                guesses=[], startup=[], handlers=[], orphans=[], dangling=[], misfits=[], outside=[], assets=[],
                calls=0, resolved_calls=0,
            )  # fmt: skip
        return Graph(files)

    def change(self) -> Change:
        lost = sorted(id for effect in self._effects.values() for id in effect.lost)
        spelled = spellings(self._diff, {self._old[id].title for id in lost}, self._sources)
        in_use = {id for id in lost if spelled[self._old[id].title] or not lexical.word_of(self._old[id].title)}
        uses = [edge for edge in self._edges if edge.target not in self._now and edge.basis != Basis.CONTAINS]
        callers = grouped((edge.target, self._now[edge.source]) for edge in uses if self._is_as_indexed(edge.source))
        broken = {
            Break(caller.id, id, line, f"uses {id}, which was removed")
            for id in callers.keys() & lost
            for caller, line in broken_callers(self._diff, self._old[id], callers[id], spelled[self._old[id].title])
        }
        redirected = {
            replace(edge, source=self._now[edge.source].id, line=self._now[edge.source].start_line) for edge in uses
        }
        hidden = self._named_by_unparsed()
        files = [*self._diff.other_files(), *(self._file(edit, in_use, hidden) for edit in self._diff.edits)]
        return Change(
            files=tuple(sorted(files, key=lambda file: file.path)),
            definitions=tuple(sorted(self._changed_definitions(), key=lambda item: item.definition.id)),
            redirected=tuple(sorted(redirected)),
            broken=tuple(sorted(broken)),
        )

    def _survives(self, id: str) -> bool:
        edit = self._edits.get(self._old[id].path)
        return self._changes.get(id) != "removed" and not (edit and edit.change == "removed")

    def _at_head(self, old: Definition) -> Definition:
        edit = self._edits.get(old.path)
        if edit is None:
            return old
        parent = self._old.get(old.parent)
        while parent and not self._survives(parent.id):  # a renamed class
            parent = self._old[parent.parent]
        return replace(
            old,
            id=definition_id(edit.path, old.name),
            path=edit.path,
            parent=definition_id(edit.path, parent.name) if parent else "",
            start_line=edit.at_head(old.start_line) if parent else 1,
            end_line=edit.at_head(old.end_line) if parent else 1,
        )

    def _is_as_indexed(self, id: str) -> bool:
        """Whether a definition's calls are still those that Orbit saw."""
        path = self._old[id].path
        return id not in self._changes and self._index.tree.files.get(path) == self._diff.base.files.get(path)

    def _named_by_unparsed(self) -> dict[str, str]:
        """By changed definition, a file that spells its name and that Orbit could not parse."""
        unread = self._index.unread.keys() & self._sources
        ids = [id for id in self._changes if self._old[id].kind != "module"]
        spelled = spellings(self._diff, {self._old[id].title for id in ids}, unread)
        return {
            id: path
            for id in ids
            for path in sorted(spelled[self._old[id].title], reverse=True)
            if lexical.language_of(path) == lexical.language_of(self._old[id].path)
        }

    def _changed_definitions(self) -> Iterator[ChangedDefinition]:
        for id, kind in self._changes.items():
            definition = self._now.get(id, self._old[id])
            role = "test" if definition.traits & Trait.CASE else self._diff.role(definition.path)
            yield ChangedDefinition(definition, kind, role, id if id != definition.id else "")
        for edit in self._diff.edits:
            if edit.path not in self._effects and edit.change != "removed" and self._diff.role(edit.path) == "test":
                module = Outline(edit.path).definitions[module_id(edit.path)]
                yield ChangedDefinition(module, "modified" if edit.old_path else "added", "test")

    def _file(self, edit: Edit, in_use: set[str], hidden: Mapping[str, str]) -> ChangedFile:
        role = self._diff.role(edit.path)
        matters = role != "test" or edit.old_path in self._index.unread  # new tests can break nothing
        problems = [*dict.fromkeys(self._problems(edit, in_use, hidden))] if matters else []
        old_path = edit.old_path if edit.change == "moved" else ""
        problem = "; it ".join(problems)
        return ChangedFile(edit.path, edit.change, "unread" if problem else "source", role, old_path, problem)

    def _problems(self, edit: Edit, in_use: set[str], hidden: Mapping[str, str]) -> Iterator[str]:
        effect = self._effects.get(edit.path)
        if effect is None:
            yield self._index.unread.get(edit.old_path, "is new, and Orbit holds only the default branch")
            return
        if names := sorted(self._old[id].name for id in effect.lost & in_use if not self._old[id].traits & Trait.CASE):
            yield f"loses {first_few(names, 1)}, which code still names, perhaps in ways that Orbit does not record"
        yield from effect.problems
        if users := sorted(hidden[id] for id in effect.changes.keys() & hidden.keys()):
            yield f"may be used by {users[0]}, which Orbit has not parsed"
        if effect.changes and self._walk.is_cut:
            yield "may have more callers than can be read from Orbit"


def limitations(diff: TreeDiff, index: Index) -> Iterator[Limitation]:
    changes_tests = any(diff.role(edit.path) == "test" and edit.change != "removed" for edit in diff.edits)
    yield Limitation(
        f"the graph is Orbit's index of {index.commit[:12]}, so tests and calls that this change adds are unseen",
        changed=changes_tests,
    )
    yield Limitation(
        "Orbit gives only the calls and inheritance that it resolved, so the radius and the selected test files "
        "may be too few, and arguments are not checked"
    )
    if index.commit != diff.base_commit:
        differing = {path for path, _ in index.tree.files.items() ^ diff.base.files.items() if diff.is_source(path)}
        yield Limitation(
            f"the index is not at the base {diff.base_commit[:12]}: the changed source is the same there, "
            f"but {count(len(differing), 'other source file differs', 'other source files differ')}"
        )
    for language in sorted({lexical.language_of(edit.path) for edit in diff.edits} & lexical.MISSES.keys()):
        yield Limitation(f"in {language}, Orbit misses {lexical.MISSES[language]}")
