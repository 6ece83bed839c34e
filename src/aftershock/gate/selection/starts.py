"""Where the walk that selects tests begins: at changed definitions, and at the code that may read a changed file."""

from collections.abc import Iterator
from functools import cache, cached_property

from aftershock.gate.origin import Origin
from aftershock.gate.reach.conventions import (
    SELECTS_ALL,
    SELECTS_NONE,
    is_fixture,
    is_migration,
    is_never_imported,
    is_set_up,
    snapshot_owner,
)
from aftershock.gate.selection.stages import Stage
from aftershock.gate.selection.walk import StagedWalk, holds_tests
from aftershock.languages import is_document, is_named_as_test, widenings
from aftershock.languages.common.project.tooling import Widening
from aftershock.model.change import Change, ChangedDefinition, ChangedFile, Mention
from aftershock.model.facts import Trait
from aftershock.model.graph import (
    RUNS_UNSEEN,
    SURE_CALLS,
    TEMPLATES,
    Basis,
    Definition,
    Edge,
    FileGraph,
    Graph,
    edges_where,
    is_module,
    module_id,
)
from aftershock.model.graph.traversal import grouped
from aftershock.model.paths import ancestors


class Starts:
    """Adds a change's starts to a walk."""

    def __init__(self, walk: StagedWalk, change: Change, origin: Origin) -> None:
        self._walk, self._graph = walk, walk.graph
        self._type_checked: set[str] = set()
        self._widened: dict[tuple[str, Widening, str], bool] = {}
        self.selects_all = ""
        """A changed file that any test may depend on, if there is one."""
        self.reads_files = bool(change.mentions) or any(file.category in ("data", "unread") for file in change.files)
        """Whether a changed file may be read as bytes, and so by any build."""
        self._add_definitions(change, origin)
        self._add_files(change)

    def _add_definitions(self, change: Change, origin: Origin) -> None:
        walk, graph = self._walk, self._graph
        vias = {seed: seed for seed in origin.seeds}
        for seed in origin.seeds:
            walk.add(seed, Stage.REACHES, 0, seed)
        for use in origin.uses:
            walk.add(use.source, Stage.REACHES if use.is_sure else Stage.MAY_REACH, 1, use.target)
            vias.setdefault(use.source, use.target)
        indexed = graph.indexed
        for root, callers in indexed.edges.backward.territories(map(indexed.numbers.__getitem__, vias), SURE_CALLS):
            for id in graph.started_by.keys() & indexed.named(callers):
                for module in graph.started_by[id]:  # importing it calls the change
                    walk.add(module, Stage.IMPORTS, 1, vias[indexed.ids[root]])
        for item in change.definitions:
            self._add_side_effects(item)
        product = (item.definition for item in change.definitions if item.role != "test")
        # Known runs include those of a child process, but they do not tell who depends on what it imports.
        unseen = (it for it in product if not (walk.stops and it.id in graph.definitions and self._is_constant(it)))
        if shipped := next((it.id for it in unseen), None):
            for guess in graph.guesses_named(RUNS_UNSEEN):
                walk.add(guess.source, Stage.MAY_REACH, 1, shipped)
        fails = cache(lambda path: any(use.source == module_id(path) for use in graph.files[path].dangling))
        for broken in (*change.broken, *change.doubtful):  # it is the file's import of the name that fails first
            user = graph.definitions.get(broken.id)
            if user and fails(user.path):
                walk.add(module_id(user.path), Stage.IMPORTS, 1, broken.missing)
        for unread in change.unread_users:
            walk.add_files(self._asset_importers.get(unread.path, ()), Stage.MAY_REACH, unread.definition)

    def _add_side_effects(self, item: ChangedDefinition) -> None:
        """What a changed definition can do to code that has no edge to it."""
        walk, graph, definition, removed = self._walk, self._graph, item.definition, item.change == "removed"
        id, path = definition.id, definition.path
        if path not in graph.files:
            if item.role == "test" and definition.kind == "module" and not is_named_as_test(path):
                walk.add_nearest_folder(path, Stage.IMPORTS, id, holds_tests)  # it may have been the runner's set-up
            return

        if definition.traits & Trait.TYPE_ONLY and item.change != "added":
            self._add_type_checked(path, id)
        parent = graph.definitions.get(definition.parent)
        if parent and parent.kind == "class" and (removed or definition.kind == "variable"):
            walk.add(parent.id, Stage.MAY_REACH, 1, id)  # outside code may read a field, or miss a method
        if parent and parent.is_function:
            return

        if removed:
            on_import = item.role == "test" or not definition.is_function or bool(definition.traits & Trait.DECORATED)
        else:
            on_import = not definition.is_function or (is_set_up(graph, path) and not walk.is_used(id))
        is_only_read = walk.stops and item.change == "modified" and self._is_constant(definition)
        if on_import and not is_only_read and not definition.traits & (Trait.TYPE_ONLY | Trait.CASE):
            walk.add(module_id(path), Stage.IMPORTS, 0, id)
        # A framework may look for a function by its name, and calls those of the settings when it pleases.
        framework = walk.frameworks.of(path)
        if (on_import or removed or framework.may_configure(path)) and framework.imports(path):
            walk.add_site(path, Stage.REACHES, id)

    def _is_constant(self, it: Definition) -> bool:
        """Whether a variable runs nothing as it is made, and all that can read it has an edge to it or to its class."""
        graph = self._graph
        is_called = any(edge.kind == "calls" for edge in graph.outgoing(it.id))
        is_served = it.parent in self._walk.entry_points.handlers  # its base reads it, for a request that leads there
        if it.kind != "variable" or is_called or not (is_served or self._walk.is_used(it.id)):
            return False
        holders, is_passed = list[Definition](), False
        if is_module(it.parent):
            is_passed = any(edge.is_use for edge in graph.incoming(it.parent))
        elif not is_served:
            kin = graph.dependants([it.parent], lambda edge: edge.kind == "extends")
            holders = [graph.definitions[id] for id in graph.dependencies(kin, lambda edge: edge.kind == "extends")]
            is_passed = any(each.traits & Trait.DECORATED or not is_module(each.parent) for each in holders)
        users_of_outside = {source for each in (it, *holders) for source, _ in graph.files[each.path].outside}
        return not is_passed and users_of_outside.isdisjoint(each.id for each in (it, *holders))

    def _add_type_checked(self, path: str, via: str) -> None:
        """Start from all that imports a file, if only for its types, since a runner may check those as it loads."""

        def is_new(edge: Edge) -> bool:
            return edge.kind == "imports" and edge.source not in self._type_checked

        direct = [edge.source for edge in self._graph.incoming(module_id(path)) if is_new(edge)]
        for importer in self._graph.dependants(direct, is_new):
            self._type_checked.add(importer)
            self._walk.add(importer, Stage.IMPORTS, 1, via)

    def _add_files(self, change: Change) -> None:
        walk, graph = self._walk, self._graph
        for mention in change.mentions:
            self._add_mention(mention)
        # By path, the languages whose own rules tell what depends on it. Such a file is read as bytes, so it matters
        # not whether it is prose, or source whose meaning is as it was.
        settled = {
            path: tuple(name for name, rule, folder in widenings(path) if self._add_widened(path, name, rule, folder))
            for file in change.files
            if file.category != "ignored" and file.path not in change.own_files
            for path in paths_of(file)
        }
        self.reads_files |= any(settled.values())
        for file, path in edited_paths(graph, change):
            if owner := snapshot_owner(graph, path):
                walk.add(module_id(owner.path), Stage.NAMES, 0, path)
            elif file.category == "prose" or (is_build(path) and not file.linked):
                walk.add_files(self._asset_importers.get(path, ()), Stage.NAMES, path)
                continue
            elif file.linked or SELECTS_ALL.fullmatch(path):
                self.selects_all = self.selects_all or path
            elif file.category == "unread" and not SELECTS_NONE.fullmatch(path):
                self._add_unanalysed(path)
            elif file.category == "data" and not SELECTS_NONE.fullmatch(path):
                if path in self._asset_importers:
                    walk.add_files(self._asset_importers[path], Stage.NAMES, path)
                elif not (
                    path in graph.files and graph.files[path].language == TEMPLATES and walk.is_used(module_id(path))
                ):
                    # A schema shapes the data of all the code around it, and not just of a script beside it.
                    wanted = self._is_in_use if is_document(path) or is_migration(path) else _is_code
                    walk.add_nearest_folder(path, Stage.DATA, path, wanted, but=settled[path])
            is_whole, framework = file.change != "modified" or file.category == "unread", walk.frameworks.of(path)
            if is_whole and framework.imports(path):
                walk.add_site(path, Stage.REACHES, path)

    def _add_mention(self, mention: Mention) -> None:
        """Start from the code that names a file. A name in a field or at the top level is also used on import."""
        definitions = self._graph.files[mention.path].definitions
        around = [it for it in definitions if it.start_line <= mention.line <= it.end_line]
        if functions := [it for it in around if it.is_function]:
            around = [max(functions, key=lambda it: it.start_line)]
        else:
            self._walk.add(module_id(mention.path), Stage.NAMES, 1, mention.file)
        for definition in around:
            self._walk.add(definition.id, Stage.NAMES, 0, mention.file)

    def _add_widened(self, path: str, language: str, rule: Widening, start: str) -> bool:
        """False if the repository has no such code. A build's files have a walk of their own, in `builds`."""
        if (key := (language, rule, start)) not in self._widened:
            files = nearest_code(self._walk, language, start, tests_only=rule.tests_only)
            self._walk.add_files(() if rule.is_build else files, Stage.DATA, path)
            self._widened[key] = bool(files)
        return self._widened[key]

    def _add_unanalysed(self, path: str) -> None:
        """Start from all that the file last defined, or else from the nearest code that some test gets to."""
        if path in self._paths_in_use:
            self._walk.add_files([self._graph.files[path]], Stage.UNANALYSED, path)
        else:
            self._walk.add_nearest_folder(path, Stage.UNANALYSED, path, self._is_in_use)
        self._walk.add_files(self._asset_importers.get(path, ()), Stage.UNANALYSED, path)

    def _is_in_use(self, file: FileGraph) -> bool:
        return file.path in self._paths_in_use and _is_code(file)

    @cached_property
    def _paths_in_use(self) -> set[str]:
        """The files that hold a definition from which the walk is sure to get to a test."""
        graph = self._graph
        starts = {id for test in graph.tests for id in (module_id(test.path), *test.entries)}
        used = graph.all_used(starts, edges_where(lambda edge: edge.basis != Basis.TYPES))
        return {graph.definitions[id].path for id in used if id in graph.definitions}

    @cached_property
    def _asset_importers(self) -> dict[str, list[FileGraph]]:
        """By each file that is no source, the source that imports it."""
        return grouped((asset, file) for file in self._graph.files.values() for asset in file.assets)


def nearest_code(walk: StagedWalk, language: str, start: str, *, tests_only: bool = False) -> list[FileGraph]:
    """A language's files in the nearest folder that has any."""
    for folder in ancestors(start):
        own = (file for file in walk.files_below(folder) if file.language == language)
        if files := [file for file in own if file.tests or not tests_only]:
            return files
    return []


def is_build(path: str) -> bool:
    return any(rule.is_build for _, rule, _ in widenings(path)) and not is_fixture(path)


def files_to_search_for(graph: Graph, change: Change) -> tuple[list[str], list[str]]:
    """The changed files that code may know by name: those that are data anyway, and those that a string makes so."""
    data, others = [], []
    for file in change.files:
        for path in paths_of(file) if file.category != "ignored" else ():
            if file.category == "source":
                others += [path] if path not in graph.files or is_never_imported(graph, path) else []
            elif file.category == "prose" or SELECTS_NONE.fullmatch(path):
                others.append(path)
            elif not (SELECTS_ALL.fullmatch(path) or is_build(path) or snapshot_owner(graph, path)):
                data.append(path)
    return data, others


def edited_paths(graph: Graph, change: Change) -> Iterator[tuple[ChangedFile, str]]:
    """Each path of each changed file, but for aftershock's own, and for source whose meaning is as it was."""
    edited = {item.definition.path for item in change.definitions}
    edited |= {graph.definitions[use.source].path for use in change.redirected if use.source in graph.definitions}
    for file in change.files:
        is_aside = file.category == "ignored" or file.path in change.own_files
        if not is_aside and (file.category != "source" or file.path in edited):
            yield from ((file, path) for path in paths_of(file))


def _is_code(file: FileGraph) -> bool:
    return not is_document(file.path)


def paths_of(file: ChangedFile) -> tuple[str, ...]:
    return (file.path, file.old_path) if file.old_path else (file.path,)
