"""Select every test that can reach a change, nearest first.

One backward walk, at any depth, widens in stages, and a test is listed under the first stage that finds it:

1. `reaches`: along calls, references and inheritance that the graph is sure of;
2. `may_reach`: along hooks, calls on unknown receivers and computed names too;
3. `imports`: from code that runs on import, to everything that imports its file;
4. `names`: from the code that imports or names a changed file which is not source that we read, and from a snapshot;
5. `framework`: from a file that a framework loads by name, to the tests of its site;
6. `unanalysed`: from what a file that we could not read last defined, or from the code around it;
7. `data`: from the code that neighbours a changed data file;
8. `policy`: its always-run tests and path rules;
9. `configuration`: a build's files select the tests of its code; a lock file or a runner's configuration, the rest.

We err towards too many, because a missed test lets a break through. So a test that starts a process or drives a browser
may reach any change, `widening` goes on where a chain ends out of sight, and a function for which no test is found
selects those that load it. But a test that is built without any of the changed code is left out, wherever an interface
leads.
"""

import sys
from collections.abc import Iterator, Sequence

from aftershock.gate.origin import Origin
from aftershock.gate.reach.conventions import (
    SELECTS_ALL,
    SELECTS_NONE,
    Frameworks,
    is_migration,
    is_never_imported,
    is_set_up,
    snapshot_owner,
)
from aftershock.gate.reach.entry_points import Unseen
from aftershock.gate.reach.tested import is_tested, tested_definitions
from aftershock.gate.selection.fallbacks import loaders_of
from aftershock.gate.selection.walk import (
    CHANGED,
    CONFIGURATION,
    IMPORTS,
    MAY_REACH,
    NAMES,
    POLICY,
    REACHES,
    STAGES,
    UNANALYSED,
    Mark,
    Walk,
)
from aftershock.languages import is_named_as_test, widenings
from aftershock.languages.common.project.tooling import Framework
from aftershock.model.answers.report import SelectedTest
from aftershock.model.change import Change, ChangedDefinition, ChangedFile
from aftershock.model.facts import Trait
from aftershock.model.globs import matcher
from aftershock.model.graph import RUNS_UNSEEN, Definition, Graph, Test, module_id
from aftershock.model.policy import Policy

_Row = tuple[int, int, str, str, str]
"""A test's stage and distance, its id and path, and what it was selected for."""


def select_tests(
    graph: Graph, change: Change, origin: Origin, policy: Policy | None = None
) -> tuple[SelectedTest, ...]:
    frameworks = Frameworks(graph, {item.definition.id for item in change.definitions if item.change == "removed"})
    unseen = Unseen(graph, change)
    walk = Walk(graph, frameworks, unseen)
    for seed in origin.seeds:
        walk.add(seed, REACHES, 0, seed)
    for use in origin.uses:
        walk.add(use.source, MAY_REACH if use.confidence == "possible" else REACHES, 1, use.target)
    walk.add_importers([*((seed, seed) for seed in origin.seeds), *((use.source, use.target) for use in origin.uses)])
    for item in change.definitions:
        _start_unseen_effects(walk, graph, frameworks.of(item.definition.path), item)
    if shipped := next((item.definition.id for item in change.definitions if item.role != "test"), None):
        for guess in graph.guesses_named(RUNS_UNSEEN):
            walk.add(guess.source, MAY_REACH, 1, shipped)
    for broken in (*change.broken, *change.doubtful):  # it is the file's import of the name that fails first
        user = graph.definitions.get(broken.id)
        if user and any(use.source == module_id(user.path) for use in graph.files[user.path].dangling):
            walk.add(module_id(user.path), IMPORTS, 1, broken.missing)
    for unread in change.unread_users:
        walk.add_unread_importers(unread.path, MAY_REACH, unread.definition)
    for mention in change.mentions:
        walk.add_mention(mention)

    # These are read as bytes, so it matters not whether they are prose, or source whose meaning is as it was.
    settled = {
        path: tuple(name for name, rule, folder in widenings(path) if walk.add_widened(path, name, rule, folder))
        for file in change.files
        if file.category != "ignored" and file.path not in change.own_files
        for path in _paths(file)
    }
    everything = ""
    for file, path in _edited(graph, change):
        if owner := snapshot_owner(graph, path):
            walk.add(module_id(owner.path), NAMES, 0, path)
        elif file.category == "prose":
            walk.add_asset(path)
            continue
        elif file.linked or SELECTS_ALL.fullmatch(path):
            everything = everything or path
        elif file.category == "unread" and not SELECTS_NONE.fullmatch(path):
            walk.add_unanalysed(path)
        elif file.category == "data" and not SELECTS_NONE.fullmatch(path):
            walk.add_data(path, settled[path])
        is_whole = file.change != "modified" or file.category == "unread"
        framework = frameworks.of(path)
        if framework.holds_tags(path) or (is_whole and framework.imports(path)):
            walk.add_site(path, REACHES, path)

    seeds = frozenset(origin.seeds)
    rows = [*_reached(graph, walk.run(), seeds, everything)]
    if stranded := _stranded(graph, origin, rows):
        for function in stranded:  # that no chain is seen does not show that there is none
            walk.add_all(loaders_of(function), REACHES, 1, function.id)
        rows = [*_reached(graph, walk.run(), seeds, everything)]
    rows += _unread_test_files(graph, change)
    has_data = any(file.category in ("data", "unread") for file in change.files)
    if change.apart and not (has_data or change.mentions or any(settled.values())):  # any build may read such a file
        apart = frozenset(change.apart)
        rows = [row for row in rows if row[3] not in apart]
    rows += _driven(graph, change, unseen)
    rows += _asked_for(graph, change, policy) if policy else ()
    nearest = {row[2]: row for row in sorted(rows, reverse=True)}
    return tuple(
        SelectedTest(id, path, STAGES[stage], via, doubtful=stage > REACHES)
        for stage, _, id, path, via in sorted(nearest.values())
    )


def files_to_search_for(graph: Graph, change: Change) -> tuple[list[str], list[str]]:
    """The changed files that code may know by name: those that are data anyway, and those that a string makes so."""
    data, others = [], []
    for file in change.files:
        for path in _paths(file) if file.category != "ignored" else ():
            if file.category == "source":
                others += [path] if path not in graph.files or is_never_imported(graph, path) else []
            elif file.category == "prose" or SELECTS_NONE.fullmatch(path):
                others.append(path)
            elif not (SELECTS_ALL.fullmatch(path) or snapshot_owner(graph, path)):
                data.append(path)
    return data, others


def tests_named(graph: Graph, entries: Sequence[str]) -> list[Test]:
    """The tests that a policy means by a list of globs and ids."""
    in_globs = matcher([entry for entry in entries if "::" not in entry])
    holders = tuple(f"{entry}::" for entry in entries if "::" in entry)
    whole = {path for path, file in graph.files.items() if file.tests and in_globs(path)}
    return [test for test in graph.tests if test.path in whole or f"{test.id}::".startswith(holders)]


def _paths(file: ChangedFile) -> tuple[str, ...]:
    return (file.path, file.old_path) if file.old_path else (file.path,)


def _edited(graph: Graph, change: Change) -> Iterator[tuple[ChangedFile, str]]:
    """Each path of each changed file, but for our own, and for source whose meaning is as it was."""
    edited = {item.definition.path for item in change.definitions} | {
        graph.definitions[use.source].path for use in change.redirected if use.source in graph.definitions
    }
    for file in change.files:
        if file.category == "ignored" or file.path in change.own_files:
            continue
        if file.category != "source" or file.path in edited:
            yield from ((file, path) for path in _paths(file))


def _start_unseen_effects(walk: Walk, graph: Graph, framework: Framework, item: ChangedDefinition) -> None:
    """What a changed definition can do to code that has no edge to it."""
    definition, removed = item.definition, item.change == "removed"
    if definition.path not in graph.files:
        if item.role == "test" and definition.kind == "module" and not is_named_as_test(definition.path):
            walk.add_set_up(definition.path, IMPORTS, definition.id)  # it may have been the runner's set-up
        return

    if definition.traits & Trait.TYPE_ONLY and item.change != "added":
        walk.add_type_checked(definition.path, definition.id)
    parent = graph.definitions.get(definition.parent)
    if parent and parent.kind == "class" and (removed or definition.kind == "variable"):
        walk.add(parent.id, MAY_REACH, 1, definition.id)  # outside code may read a field, or miss a method
    if parent and parent.is_function:
        return

    if removed:
        on_import = item.role == "test" or not definition.is_function or bool(definition.traits & Trait.DECORATED)
    else:
        on_import = not definition.is_function or (is_set_up(graph, definition.path) and not walk.is_used(definition))
    if on_import and not definition.traits & (Trait.TYPE_ONLY | Trait.CASE):
        walk.add(module_id(definition.path), IMPORTS, 0, definition.id)
    # A framework may look for a function by its name, and calls those of the settings when it pleases.
    if (on_import or removed or framework.may_configure(definition.path)) and framework.imports(definition.path):
        walk.add_site(definition.path, REACHES, definition.id)


def _reached(graph: Graph, marks: dict[str, Mark], seeds: frozenset[str], everything: str) -> Iterator[_Row]:
    if not marks and not everything:
        return
    for file in graph.files.values():
        if not file.tests:
            continue
        for_file = [(CONFIGURATION, 0, everything)] if everything else []
        if mark := marks.get(module_id(file.path)):
            for_file.append((max(mark[0], IMPORTS), mark[1], mark[2]))
        for test in file.tests:
            if test.entries and test.entries[0] in seeds:
                found = [(CHANGED, 0, test.entries[0])]
            else:
                found = [*filter(None, map(marks.get, test.entries)), *for_file]
            if found:
                stage, distance, via = min(found)
                yield stage, distance, test.id, test.path, via


def _stranded(graph: Graph, origin: Origin, rows: Sequence[_Row]) -> list[Definition]:
    """The changed functions for which no test that runs has been found."""
    skipped = {test.id for test in graph.tests if test.skipped}
    served = {via for _, _, id, _, via in rows if id not in skipped}
    left = (graph.definitions[id] for id in origin.seeds if id not in served and graph.role(id) != "test")
    return [it for it in left if it.is_function and not is_tested(graph, tested_definitions(graph), it)]


def _driven(graph: Graph, change: Change, unseen: Unseen) -> Iterator[_Row]:
    """A browser suite may run any of the application, and is slow, so it comes last among those that may."""
    shipped = (
        path
        for file, path in _edited(graph, change)
        if (file.role == "production" or is_migration(path)) and file.category != "prose"
        if not SELECTS_NONE.fullmatch(path)
    )
    if via := next(shipped, None):
        yield from ((MAY_REACH, sys.maxsize, test.id, test.path, via) for test in unseen.browser_tests)


def _unread_test_files(graph: Graph, change: Change) -> Iterator[_Row]:
    """A changed test file in which we could see no test stands for all that it holds."""
    for file in change.files:
        known = graph.files.get(file.path) if file.category == "unread" else None
        if known and known.role == "test" and not known.tests and is_named_as_test(file.path):
            yield UNANALYSED, 0, file.path, file.path, file.path


def _asked_for(graph: Graph, change: Change, policy: Policy) -> Iterator[_Row]:
    wanted = [(policy.always_run, "always_run")] if policy.always_run else []
    for rule in policy.test_rules:
        applies = matcher(rule.paths)
        if via := next((path for file in change.files for path in _paths(file) if applies(path)), None):
            wanted.append((rule.run, via))
    for entries, via in wanted:
        yield from ((POLICY, 0, test.id, test.path, via) for test in tests_named(graph, entries))
