"""The tests of one file, each with its runner and what it starts. One is skipped only where no run could start it."""

import re
from typing import Final

from aftershock.languages.javascript.library import CALLS_HELPER, COMPUTED_TITLE, FOCUSED
from aftershock.languages.javascript.project.discovery import Discovery, Rules, Usage
from aftershock.languages.javascript.project.patterns import regex
from aftershock.languages.javascript.project.settings import TitleFilters
from aftershock.languages.javascript.project.tooling import TOOLING
from aftershock.languages.protocol import Suite, Symbols
from aftershock.model.facts import HOLDS_TESTS, MODULE, Declaration, Facts, Note, Trait
from aftershock.model.graph import Test, definition_id, module_id

_BY_IMPORT: Final = {
    "vitest": "vitest",
    "@jest/globals": "jest",
    "mocha": "mocha",
    "node:test": "node",
    "@playwright/test": "playwright",
    "playwright/test": "playwright",
    **{f"@playwright/experimental-ct-{kind}": "playwright" for kind in ("react", "vue", "svelte")},
    "bun:test": "bun",
    "ava": "ava",
}
_OF_CYPRESS: Final = re.compile(r"\.cy\.\w+$|(^|/)cypress/(e2e|integration|component|support)/")
_IS_TEST: Final = Trait.CASE | Trait.SUITE


def collect(path: str, facts: Facts, discovery: Discovery, symbols: Symbols) -> Suite:
    """A test starts its own callback, the suites round it with their hooks, its file, and the set-up files."""
    # Production code is not linked again when a runner's settings change, so they may not count for tests within it.
    is_in_source = Note(HOLDS_TESTS) in facts.outline.notes.get(MODULE, ())
    rules = Rules({"vitest": Usage()}) if is_in_source else discovery.rules(path)
    named = {declaration.name: declaration for declaration in facts.declarations}
    runner, is_left_out = _runner(path, facts, rules, symbols)
    usage = rules.taken_by.get(runner, Usage())
    around = (module_id(path), *(module_id(setup) for setup in usage.setup if setup != path))
    lineages = [_lineage(declaration, named) for declaration in facts.declarations if declaration.traits & _IS_TEST]
    holders = {suite.name for lineage in lineages for suite in lineage[:-1]}

    def has(topic: str, *parts: Declaration) -> bool:
        return any(note.topic == topic for part in parts for note in facts.outline.notes.get(part.name, ()))

    def is_off(parts: list[Declaration]) -> bool:
        return any(part.traits & Trait.SKIPPED for part in parts)

    # Node heeds `only` just when it is told to.
    is_focused = runner != "node" and any(has(FOCUSED, it[-1]) and not is_off(it) for it in lineages)
    tests: dict[str, Test] = {}
    for lineage in lineages:
        own = lineage[-1]
        if own.traits & Trait.SUITE and own.name in holders and not has(CALLS_HELPER, own):
            continue
        if own.traits & Trait.CASE and any(outer.traits & Trait.CASE for outer in lineage[:-1]):
            continue  # a subtest runs as part of its parent
        is_shared = any(not outer.traits & _IS_TEST for outer in lineage)
        if is_shared and not rules.is_collected and not lineage[0].traits & _IS_TEST:
            continue  # it runs in the files that call the helper
        titled = [part for part in lineage if part.traits & _IS_TEST]
        titles = tuple(part.title for part in titled)
        is_exact = not is_shared and own.traits & Trait.CASE and not has(COMPUTED_TITLE, *titled)
        entries = (*(definition_id(path, part.name) for part in reversed(titled)), *around)
        skipped = is_left_out or is_off(titled) or (is_focused and not is_shared and not has(FOCUSED, *titled))
        if is_exact and usage.titles and all(_is_filtered_out(" ".join(titles), each) for each in usage.titles):
            skipped = True
        test = Test("::".join((path, *titles)), path, entries, skipped, runner, titles if is_exact else ())
        if twin := tests.get(test.id):
            entries = tuple(dict.fromkeys((*twin.entries, *entries)))
            test = Test(test.id, path, entries, skipped and twin.skipped, runner, test.titles and twin.titles)
        tests[test.id] = test
    is_helper = facts.outline.exports and not rules.taken_by  # whatever its name
    if not tests and rules.is_collected and not is_helper:
        tests[path] = Test(path, path, around, is_left_out, runner)
    return Suite(sorted(tests.values()))


def _runner(path: str, facts: Facts, rules: Rules, symbols: Symbols) -> tuple[str, bool]:
    """The file's runner, and whether that certainly leaves it out."""
    runner = _imported_runner(path, facts, symbols) or ("cypress" if _OF_CYPRESS.search(path) else "")
    if runner:
        return runner, runner in rules.left_out_by
    # Playwright has no global `test`.
    if "playwright" in rules.taken_by and (
        _test_imports(facts) or (not rules.left_out_by and len(rules.taken_by) == 1)
    ):
        return "playwright", False
    if taking := [runner for runner in rules.taken_by if runner != "playwright"]:
        return min(taking, key=lambda runner: runner in ("node", "cypress")), False
    leaving = [runner for runner in rules.left_out_by if runner not in TOOLING.browser_runners]
    return (leaving[0], True) if leaving and not rules.default_runner else (rules.default_runner, False)


def _test_imports(facts: Facts) -> list[str]:
    return [entry.specifier for entry in facts.imports if "test" in (entry.name, entry.key)]


def _imported_runner(path: str, facts: Facts, symbols: Symbols) -> str:
    """The runner that a file takes `test` from, through any files of fixtures; or else any that it imports."""
    queue = [(path, specifier) for specifier in _test_imports(facts)]
    seen = {path}
    for importer, specifier in queue:
        if specifier in _BY_IMPORT:
            return _BY_IMPORT[specifier]
        target = symbols.target(importer, specifier)
        if target not in seen and (outline := symbols.outline(target)):
            seen.add(target)
            taken = (symbol for bound in outline.symbols.values() for symbol in bound)
            sources = (it.specifier for it in taken if it.specifier and it.name in ("test", "mergeTests"))
            queue += [(target, source) for source in (*sources, *outline.stars)]
    # Other runners' tests use Playwright's `expect` and its browsers too.
    lent = ("expect", "chromium", "firefox", "webkit", "devices", "request")
    runners = (_BY_IMPORT.get(it.specifier, "") for it in facts.imports if not it.type_only and it.name not in lent)
    others = (_BY_IMPORT.get(it.specifier, "") for it in facts.imports if "playwright" not in it.specifier)
    return next(filter(None, (*runners, *others)), "")


def _is_filtered_out(title: str, filters: TitleFilters) -> bool:
    return any((match := regex(source)) and bool(match(title)) != must for source, must in filters)


def _lineage(declaration: Declaration, named: dict[str, Declaration]) -> list[Declaration]:
    lineage = [declaration]
    while lineage[-1].parent != MODULE:
        lineage.append(named[lineage[-1].parent])
    return lineage[::-1]
