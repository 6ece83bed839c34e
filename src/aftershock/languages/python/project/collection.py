"""The tests that pytest or unittest would collect from a file, with the fixtures and set-up that each one runs.

We err towards too many tests, and call one skipped only where no run could start it.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from aftershock.languages.common.project.filters import Certainty, evaluate
from aftershock.languages.protocol import Suite, Symbols
from aftershock.languages.python.library import ANY_MARK, GENERATES, SEMANTICS, STOPS
from aftershock.languages.python.project.discovery import Rules
from aftershock.languages.python.project.settings import Settings
from aftershock.model.facts import MODULE, Binds, Note, Outline, Passing, Trait
from aftershock.model.graph import Test, definition_id
from aftershock.model.graph.traversal import breadth_first

_CLASS_SETUP = frozenset(
    {"setUp", "tearDown", "setUpClass", "tearDownClass", "asyncSetUp", "asyncTearDown", "setUpTestData"}
    | {"setup", "teardown", "setup_method", "teardown_method", "setup_class", "teardown_class"}
    | {"__init__", "__call__", "run", "_pre_setup", "_post_teardown"}
)
_MODULE_SETUP = frozenset(
    {"setUpModule", "tearDownModule", "setup_module", "teardown_module", "setup_function", "teardown_function"}
)
_SETS_UP = re.compile(r"(?i)[.:](async)?set_?up\w*$")
_GLOB = frozenset("*?[")
_UNITTEST_PREFIXES = ("test", "runTest")
_ADDS_MARKS = ("::pytest_collection_modifyitems", "::pytest_itemcollected", "::pytest_pycollect_makeitem")
_PLUGIN_MARKS = frozenset({"asyncio", "anyio", "trio", "django_db", "hypothesis"})
_MAX_NESTING = 8  # by name alone, a nested class can seem to inherit from the one around it
_EMPTY = Outline({}, {}, {}, None, [], None, {})


@dataclass(slots=True)
class _Scope:
    """What applies to the tests of a module or a class."""

    fixtures: dict[str, list[str]] = field(default_factory=dict)
    """By name, nearest first: a fixture may ask for the one that it overrides."""
    automatic: list[str] = field(default_factory=list)
    setup: list[str] = field(default_factory=list)
    parametrized: list[str] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)
    skipped: bool = False

    def autouse(self) -> list[str]:
        return [found for name in self.automatic for found in self.fixtures.get(name, ())[:1]]

    def copy(self) -> "_Scope":
        lists = [*self.automatic], [*self.setup], [*self.parametrized], [*self.marks]
        return _Scope({**self.fixtures}, *lists, self.skipped)


def collect(path: str, symbols: Symbols, rules: Rules) -> Suite:
    collector = _Collector(path, symbols, rules.settings)
    scope = collector.module_scope(rules.providers)
    scope.skipped |= not rules.runs
    if (rules.plain or rules.cases) and collector.words(definition_id(path, MODULE), "collect") != ["false"]:
        collector.collect_module(scope, plain=rules.plain)
        if rules.may_hide and not collector.suite.tests:
            collector.collect_whole(scope)
    collector.supply_fixtures(scope)
    return collector.suite


class _Collector:
    def __init__(self, path: str, symbols: Symbols, settings: Settings) -> None:
        self.path, self.symbols, self.settings = path, symbols, settings
        self.suite = Suite()
        self._outlines: dict[str, Outline] = {}
        self._notes: dict[str, list[Note]] = {}
        """By definition id, for the files whose outlines have been read."""
        self._has_class_fixtures = False
        self._bodies: dict[tuple[str, bool], dict[str, tuple[int, str]]] = {}
        self._tops: dict[str, list[tuple[str, str, list[int]]]] = {}

    def module_scope(self, providers: Sequence[str]) -> _Scope:
        scope = _Scope(automatic=[*self.settings.fixtures])
        for file in reversed(breadth_first((self.path, *providers), self._plugins)):
            scope.skipped |= bool(self.words(definition_id(file, MODULE), STOPS))
            for name, found in self._top_level(file, Binds.FUNCTION):
                self._add_fixture(scope, found)
                if name.startswith("pytest_") or (file == self.path and name in _MODULE_SETUP):
                    scope.setup.append(found)
        self._add_marks(scope, definition_id(self.path, MODULE))
        return scope

    def _plugins(self, path: str) -> list[str]:
        self._outline(path)
        return [self.symbols.target(path, name) for name in self.words(definition_id(path, MODULE), "plugin")]

    def collect_module(self, scope: _Scope, *, plain: bool) -> None:
        """`plain` says whether tests that only pytest finds count too."""
        for name, found in self._top_level(self.path, Binds.FUNCTION):
            if plain and _matches(name, self.settings.functions) and self._is_own_or_test(found):
                self._add_test(f"{self.path}::{name}", found, scope, "pytest")
        for name, found in self._top_level(self.path, Binds.CLASS):
            self._collect_class(f"{self.path}::{name}", found, scope, plain)
        if self.words(module := definition_id(self.path, MODULE), GENERATES):
            self._add_generated(self.path, [module], scope, "pytest" if plain else "unittest")

    def collect_whole(self, scope: _Scope) -> None:
        """One test stands for the file, and may run all that is in it."""
        outline = self._outline(self.path)
        code = [definition_id(self.path, name) for name in (MODULE, *outline.shapes, *outline.signatures)]
        code = [found for found in code if "<" not in found.removesuffix(MODULE).rpartition("::")[2]]
        asked = [fixture for found in code for fixture in self._requested(found, scope, ())]
        self._add_generated(self.path, [*code, *asked], scope, "pytest")

    def _add_generated(self, node: str, code: Sequence[str], scope: _Scope, runner: str) -> None:
        """One test stands for all that a class or a file makes at run time, since their names are not known."""
        entries = tuple(dict.fromkeys((*code, *scope.setup, *scope.autouse())))
        self.suite.tests.append(Test(node, self.path, entries, scope.skipped, runner))

    def supply_fixtures(self, scope: _Scope) -> None:
        """Fixtures get their own arguments, even in a file that holds no tests."""
        outline, cases = self._outline(self.path), self.suite.cases
        for name in outline.signatures:
            holder, _, title = name.rpartition(".")
            if name in outline.notes and self.words(found := definition_id(self.path, name), "fixture"):
                self._requested(found, scope, ())
            elif holder and holder not in cases and _matches(title, self.settings.functions):
                cases.add(holder)

    def words(self, definition: str, topic: str) -> list[str]:
        """The words of a definition's notes on a topic, or the topic for a note without. Read its outline first."""
        notes = self._notes.get(definition)
        return [word for note in notes if note.topic == topic for word in note.words or (topic,)] if notes else []

    def _collect_class(self, node: str, found: str, outer: _Scope, plain: bool) -> None:
        title = node.rpartition("::")[2]
        bases = self.symbols.outside_bases(found)
        # We cannot see into a testing library, whose base classes are nearly always test cases too.
        is_unittest = any(base.endswith("TestCase") for base in bases)
        runner = "unittest" if is_unittest or any("test" in base.lower() for base in bases) else "pytest"
        # Any base from outside may be a test case, which pytest collects whatever its name.
        is_open = any(base not in SEMANTICS.neutral_bases for base in bases)
        if runner == "pytest" and not (plain and (is_open or _matches(title, self.settings.classes))):
            return
        lineage = self.symbols.lineage(found)
        for owner in lineage:
            self._outline(owner.rpartition("::")[0])
        if next((words for c in lineage if (words := self.words(c, "collect"))), None) == ["false"]:
            return
        scope = outer.copy()
        members: dict[str, tuple[int, str]] = {}
        for owner in reversed(lineage):
            self._add_marks(scope, owner)
            members.update(self._members(owner, is_unittest and not self._has_class_fixtures))
        if not bases and "__init__" in members:
            return  # pytest cannot make one
        scope.setup.append(found)
        for name, (binds, member) in members.items():
            if binds == Binds.FUNCTION:
                if member in self._notes:
                    self._add_fixture(scope, member)
                if name in _CLASS_SETUP:
                    scope.setup.append(member)
        for name, (binds, member) in members.items():
            if binds == Binds.CLASS and not is_unittest and node.count("::") < _MAX_NESTING:
                self._collect_class(f"{node}::{name}", member, scope, plain)
            elif binds == Binds.FUNCTION and (
                name.startswith(_UNITTEST_PREFIXES) if is_unittest else _matches(name, self.settings.functions)
            ):
                self._add_test(f"{node}::{name}", member, scope, runner)
        if any(self.words(owner, GENERATES) for owner in lineage):
            code = [member for owner in lineage for _, member in self._members(owner, False).values()]
            self._add_generated(node, [found, *code], scope, runner)

    def _add_test(self, node: str, function: str, outer: _Scope, runner: str) -> None:
        if self.words(function, "fixture"):
            return
        entries = dict.fromkeys([function, *outer.setup])
        if outer.fixtures:
            parametrized = [*outer.parametrized, *self.words(function, "parameters")]
            pending = [*outer.autouse(), *self._requested(function, outer, parametrized)]
            for fixture in pending:
                if fixture not in entries:
                    entries[fixture] = None
                    pending.extend(self._requested(fixture, outer, parametrized))
        started = tuple(entries)
        self.suite.tests.append(Test(node, self.path, started, self._never_runs(node, started, outer), runner))

    def _never_runs(self, node: str, entries: Sequence[str], scope: _Scope) -> bool:
        """Whether it is certain to be skipped or deselected."""
        function, settings = entries[0], self.settings
        if scope.skipped or self.words(function, "skip") or node.startswith(settings.deselected):
            return True
        noted = (entry for entry in entries if entry in self._notes and self.words(entry, STOPS))
        if any(entry == function or self.words(entry, "fixture") or _SETS_UP.search(entry) for entry in noted):
            return True
        if not settings.marks and not settings.keywords:
            return False
        path, _, name = function.rpartition("::")
        own, signature = self.words(function, "mark"), self._outline(path).signatures.get(name)
        marks = {*scope.marks, *own}
        # A hook, a parameter, a fixture's parameter or a decorator that we do not know may add a mark or a name.
        is_open = (
            not signature
            or bool(marks & {"parametrize", ANY_MARK})
            or (bool(signature.traits & Trait.DECORATED) and not own)
            or any(entry.endswith(_ADDS_MARKS) or self.words(entry, "fixture") for entry in entries)
        )
        names = " ".join((node.removeprefix(settings.folder), *marks)).lower()
        if _rules_out(settings.keywords, lambda word: word.lower() in names, lambda word: is_open):
            return True
        return _rules_out(settings.marks, marks.__contains__, lambda word: is_open or word in _PLUGIN_MARKS)

    def _requested(self, function: str, scope: _Scope, parametrized: Iterable[str]) -> list[str]:
        """The fixtures that a function asks for."""
        if not scope.fixtures:
            return []
        path, _, name = function.rpartition("::")
        signature = self._outline(path).signatures.get(name)
        parameters = [
            parameter.name
            for parameter in (signature.parameters if signature else ())
            if not parameter.optional and parameter.passing != Passing.POSITION and parameter.name not in parametrized
        ]
        found = []
        for wanted in (*parameters, *self.words(function, "uses")):
            known = scope.fixtures.get(wanted, [])
            known = known[known.index(function) + 1 :] if function in known else known
            if known:
                found.append(known[0])
                if path == self.path and (name, wanted) not in self.suite.supplied:
                    self.suite.supplied[name, wanted] = known[0]
                    self.suite.uses.append((name, known[0]))
        return found

    def _add_fixture(self, scope: _Scope, function: str) -> None:
        for name in self.words(function, "fixture"):
            scope.fixtures[name] = list(dict.fromkeys([function, *scope.fixtures.get(name, ())]))
            if self.words(function, "autouse"):
                scope.automatic.append(name)

    def _add_marks(self, scope: _Scope, holder: str) -> None:
        if holder not in self._notes:
            return
        scope.automatic += self.words(holder, "uses")
        scope.parametrized += self.words(holder, "parameters")
        scope.marks += self.words(holder, "mark")
        scope.skipped = scope.skipped or bool(self.words(holder, "skip"))

    def _members(self, owner: str, by_name: bool) -> dict[str, tuple[int, str]]:
        """A class's own members. `by_name` keeps only those that unittest runs, few of a base class's many."""
        if (owner, by_name) in self._bodies:
            return self._bodies[owner, by_name]
        body = self._bodies[owner, by_name] = {}
        path, _, name = owner.rpartition("::")
        outline = self._outline(path)
        for member in outline.shapes[name].members if name in outline.shapes else ():
            if by_name and member not in _CLASS_SETUP and not member.startswith(_UNITTEST_PREFIXES):
                continue
            for symbol in outline.symbols[f"{name}.{member}"]:
                if symbol.name and not symbol.specifier:
                    signature = outline.signatures.get(symbol.name)
                    if not (signature and signature.traits & Trait.PROPERTY):
                        binds = Binds.FUNCTION if symbol.alias else symbol.binds
                        body[member] = binds, definition_id(path, symbol.name)
                    break
        return body

    def _top_level(self, path: str, binds: int) -> list[tuple[str, str]]:
        """The functions or classes that a module has, its imported ones too."""
        if path not in self._tops:
            self._tops[path] = list(self._definitions(path))
        return [(name, found) for name, found, kinds in self._tops[path] if binds in kinds]

    def _definitions(self, path: str) -> Iterator[tuple[str, str, list[int]]]:
        """Each top-level name, a definition that it stands for, and what that is bound as."""
        files = breadth_first([path], lambda file: (self.symbols.target(file, it) for it in self._outline(file).stars))
        names = dict.fromkeys(name for file in files for name in self._outline(file).symbols if name.isidentifier())
        own = self._outline(path).symbols
        for name in names:
            kinds = [symbol.binds for symbol in own.get(name, ())]
            if kinds == [Binds.FUNCTION] or kinds == [Binds.CLASS]:
                yield name, definition_id(path, name), kinds
                continue
            for found in self.symbols.resolve(path, (name,)):
                origin, _, key = found.rpartition("::")
                yield name, found, [symbol.binds for symbol in self._outline(origin).symbols.get(key, ())]

    def _is_own_or_test(self, function: str) -> bool:
        return function.startswith(f"{self.path}::") or "test" in function.rpartition("::")[0]

    def _outline(self, path: str) -> Outline:
        if path not in self._outlines:
            outline = self._outlines[path] = self.symbols.outline(path) or _EMPTY
            for name, notes in outline.notes.items():
                self._notes[definition_id(path, name)] = notes
                self._has_class_fixtures |= "." in name and any(note.topic == "fixture" for note in notes)
        return self._outlines[path]


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return name.startswith(patterns) or any(fnmatchcase(name, pattern) for pattern in patterns if _GLOB & {*pattern})


def _rules_out(expression: str, holds: Callable[[str], bool], may_hold: Callable[[str], bool]) -> bool:
    """Whether the expression of `-m` or `-k` is certainly false."""

    def value(word: str) -> Certainty:
        return Certainty.UNKNOWN if may_hold(word) and not holds(word) else Certainty.of(holds(word))

    return evaluate(re.findall(r"[()]|[^\s()]+", expression), value, ("or", "and", "not")) == Certainty.NO
