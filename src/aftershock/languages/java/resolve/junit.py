"""Collects tests as JUnit 3, 4 and 5 do. Annotations are known by their simple names, also through one's own."""

from collections.abc import Iterator, Sequence
from typing import Final

from aftershock.languages.common.lower.classes import CONSTRUCTOR, Annotated, Annotation, Is, MethodInfo
from aftershock.languages.common.resolve.nominal.members import Members
from aftershock.languages.common.resolve.nominal.types import Class
from aftershock.languages.java.project.layout import Settings
from aftershock.model.graph import Test

_TESTS: Final = frozenset({"Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Theory"})
_AROUND: Final = frozenset(
    {"Before", "After", "BeforeClass", "AfterClass", "BeforeEach", "AfterEach", "BeforeAll", "AfterAll"}
    | {"Rule", "ClassRule", "RegisterExtension", "Parameters", "DataPoint", "DataPoints"}
    | {"BeforeMethod", "AfterMethod", "DataProvider", "BeforeTransaction", "AfterTransaction"}
)
_OFF: Final = frozenset({"Disabled", "Ignore"})
_JUNIT_3_AROUND: Final = ("setUp", "tearDown", "runTest", "runBare", "suite")

_Found = tuple[Class, str, MethodInfo]


class JUnit:
    def __init__(self, members: Members) -> None:
        self._members, self._classes = members, members.classes

    def holds_tests(self, cls: Class) -> bool:
        """Also of one that is abstract."""
        is_junit_3 = self._is_junit_3(cls)
        inner = (self._classes.member_class(cls, name) for name in cls.info.nested)
        return any(self._is_test(each, is_junit_3=is_junit_3) for each in self._methods(cls)) or any(
            each and each.info.annotation("Nested") for each in inner
        )

    def tests(self, cls: Class) -> Iterator[Test]:
        """Of a class that the runner starts by itself, with those of its `@Nested` classes."""
        if not cls.info.flags & (Is.ABSTRACT | Is.LOCAL) and (not cls.info.outer or cls.info.flags & Is.STATIC):
            yield from self._tests(cls, cls.info.key.split("."), [cls])

    def _tests(self, root: Class, titles: list[str], line: Sequence[Class]) -> Iterator[Test]:
        """`line` is the class, then those whose instances it runs in."""
        cls = line[0]
        is_junit_3 = self._is_junit_3(cls)
        around = [entry for each in line for entry in self._set_up(each)]
        is_off = not self._settings(root).runs or any(
            self._is_off(root, each, self._marks(each, each.info)) for each in line
        )
        binary = ".".join(filter(None, (root.info.package, "$".join(titles))))
        tests: dict[str, Test] = {}
        for owner, name, info in self._methods(cls):
            if self._is_test((owner, name, info), is_junit_3=is_junit_3):
                marks, known = self._marks(owner, info), tests.get(name)
                entries = (owner.id_of(info), *self._sources(cls, name, marks), *(known.entries if known else around))
                skipped = (is_off or self._is_off(root, owner, marks)) and (not known or known.skipped)
                id = "::".join((root.path, *titles, name))
                tests[name] = Test(id, root.path, tuple(dict.fromkeys(entries)), skipped, "junit", (binary, name))
        yield from tests.values()
        for name in dict.fromkeys(name for each in self._members.ancestry(cls) for name in each.info.nested):
            inner = self._classes.member_class(cls, name)
            if inner is None or inner in line or inner.info.flags & (Is.ABSTRACT | Is.STATIC):
                continue
            if "Nested" in self._marks(inner, inner.info):
                yield from self._tests(root, [*titles, name], [inner, *line])

    def _settings(self, cls: Class) -> Settings:
        return Settings.parse(self._classes.declarations.settings(cls.path))

    def _is_off(self, root: Class, cls: Class, marks: dict[str, Annotation]) -> bool:
        """Whether it is disabled outright, or has a tag that the build excludes."""
        excluded = self._settings(root).excluded_tags
        tags = [self._members.text(cls, it) for it in marks["Tag"].values.get("value", ())] if "Tag" in marks else []
        tags += (
            [it[0].rpartition(".")[2] for it in marks["Category"].values.get("value", ()) if it]
            if "Category" in marks
            else []
        )
        is_disabled = "Test" in marks and marks["Test"].values.get("enabled") == [("false",)]
        return bool(_OFF & marks.keys()) or is_disabled or any(tag in excluded for tag in tags)

    def _methods(self, cls: Class) -> list[_Found]:
        """Without those that are overridden."""
        found: dict[str, list[_Found]] = {}
        for owner in self._members.ancestry(cls):
            for name, overloads in owner.info.methods.items() if owner.path else ():
                nearer = found.setdefault(name, [])
                hidden = [it for it in overloads if any(it.matches(other) for _, _, other in nearer)]
                nearer += [(owner, name, info) for info in overloads if info not in hidden]
                # JUnit 4 also runs an override that does not repeat the annotation.
                if hidden and not nearer[0][2].annotation(*_TESTS, *_AROUND) and self._is_junit_4(owner):
                    heir, _, info = nearer[0]
                    marks = (*info.annotations, *hidden[0].annotations)
                    nearer[0] = heir, name, MethodInfo(info.definition, info.flags, marks, (), info.returns, info.shape)
        return [each for overloads in found.values() for each in overloads]

    def _is_junit_4(self, cls: Class) -> bool:
        imports = self._classes.imports(cls)
        return "org.junit" in (*imports.wildcards, *(name.rpartition(".")[0] for name in imports.types.values()))

    def _is_junit_3(self, cls: Class) -> bool:
        return any(not each.path and each.simple.endswith("TestCase") for each in self._members.ancestry(cls))

    def _is_test(self, found: _Found, *, is_junit_3: bool) -> bool:
        owner, name, info = found
        if info.flags & (Is.STATIC | Is.PRIVATE | Is.ABSTRACT):
            return False
        is_named = is_junit_3 and name.startswith("test") and info.flags & Is.PUBLIC and not info.parameters
        return bool(is_named or _TESTS & self._marks(owner, info).keys())

    def _marks(self, cls: Class, on: Annotated) -> dict[str, Annotation]:
        found: dict[str, Annotation] = {}
        pending = [(cls, each) for each in on.annotations]
        for within, each in pending:
            if each.simple not in found:
                found[each.simple] = each
                composed = self._classes.named(within, each.name)
                pending += [(composed, inner) for inner in composed.info.annotations]
        return found

    def _set_up(self, cls: Class) -> Iterator[str]:
        is_junit_3 = self._is_junit_3(cls)
        for owner in self._members.ancestry(cls):
            if owner.path:
                yield owner.id
                yield from (owner.id_of(each) for each in owner.info.methods.get(CONSTRUCTOR, ()))
                yield from (owner.id_of(each) for each in owner.info.fields.values() if each.annotation(*_AROUND))
        for owner, name, info in self._methods(cls):
            if (is_junit_3 and name in _JUNIT_3_AROUND) or _AROUND & self._marks(owner, info).keys():
                yield owner.id_of(info)
        yield from self._sources(cls, "", self._marks(cls, cls.info))

    def _sources(self, cls: Class, test: str, marks: dict[str, Annotation]) -> Iterator[str]:
        """What annotations name in strings: the makers of a test's arguments, and its conditions."""
        members = self._members
        for mark in filter(None, map(marks.get, ("MethodSource", "FieldSource", "EnabledIf", "DisabledIf"))):
            for text in [members.text(cls, each) for each in mark.values.get("value", ())] or [test]:
                holder, _, name = text.partition("(")[0].rpartition("#")
                named = (
                    [self._classes.full(holder.replace("$", "."), cls.path)] if holder else self._classes.around(cls)
                )
                for each in named:
                    yield from (method.id for method in members.methods(each, name) if method.owner.path)
                    if field := members.field(each, name):
                        yield field.owner.id_of(field.info)
        for literal in marks["EnumSource"].values.get("value", ()) if "EnumSource" in marks else ():
            enum = self._classes.named(cls, literal[0])
            yield from (enum.id_of(each) for each in enum.info.fields.values() if each.flags & Is.ENUM)
