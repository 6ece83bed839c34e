"""Which modules a Maven build has, and which test classes it runs, by the patterns of Surefire and Failsafe.

A setting that we cannot read, or cannot see, leaves nothing out.
"""

import re
from collections.abc import Collection
from functools import cache, cached_property
from typing import Final, Literal

from aftershock.languages.common.project.files import Files
from aftershock.languages.common.project.filters import Certainty, fits_globs
from aftershock.languages.java.project import build_files
from aftershock.languages.java.project.build_files import BUILD_FILES, GRADLE_BUILDS, POM, PROFILES, elements, without
from aftershock.model.graph.traversal import breadth_first, grouped
from aftershock.model.paths import ancestors, dirname, join

Plugin = Literal["surefire", "failsafe"]

_DEFAULTS: Final = {"surefire": ("Test*", "*Test", "*Tests", "*TestCase"), "failsafe": ("IT*", "*IT", "*ITCase")}
_MODULE: Final = re.compile(r"<(?:module|subproject)>\s*([^<]*?)(?:/[^/<]*\.xml)?\s*</")
_PARENT_PATH: Final = re.compile(r"<relativePath>\s*([^<\s]+?)(?:/?pom\.xml)?\s*<")
_UNREAD: Final = re.compile(r"<(includesFile|suiteXmlFiles?|test)>|cludes combine\.|<(surefire|failsafe)\.includes")
_PLAIN_PATTERN: Final = re.compile(r"[\w*?/.$-]+")
_CLASS: Final = re.compile(r"^(?:public |final )*class (\w+)", re.MULTILINE)
_SUITE: Final = re.compile(r"\b(\w*Suite(Classes)?|Select(Classes|Packages))\s*[(.]|\bjunit\.platform\.suite\b")
_TAGS: Final = re.compile(r"<excludedGroups>([\w\s,.|-]*)</|\bexclude(?:Tags|Categories)\b([\w \t,.()\"'-]*)")
_RUNS_AGAIN: Final = re.compile(r"\bif\b|\(Test\)|[:,] *Test\b|<Test>|<profiles>.*surefire", re.DOTALL)
"""A condition, a second task or a profile."""
_RUNS_BUILD: Final = re.compile(r"\b(mvnw?|gradlew?)\b")
_KEEPS_DEFAULTS: Final = ("", "spring-boot-starter-parent")
"""Of the parents outside the repository, those that are known not to change what is run."""


class Maven:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._build_file = cache(lambda folder, name=POM: without(files.text(join(folder, name)), "reporting"))
        self._poms = cache(self._find_poms)
        self._patterns = cache(self._find_patterns)
        self._has_suite = cache(self._find_suite)
        self._tags = cache(self._find_tags)

    def module(self, path: str) -> str:
        return self._files.nearest(path, POM)

    def submodules(self, folder: str) -> list[str]:
        """Those that a POM builds without a profile."""
        names = _MODULE.findall(PROFILES.sub("", without(self._build_file(folder), "pluginManagement")))
        return [join("/", folder, name).lstrip("/") for name in names]

    def reactor(self, module: str) -> str:
        """The outermost POM that builds a module."""
        seen = [module]
        while outer := [it for it in self._aggregators.get(seen[-1], ()) if it not in seen]:
            seen.append(outer[0])
        return seen[-1]

    def plugin(self, path: str) -> Plugin | None:
        """Which of them runs a file of tests; None if a plain build passes it over."""
        module = self.module(path)
        unit = self._takes("surefire", module, path) if self._files.find(module, POM) else Certainty.YES
        if unit == Certainty.YES:
            return "surefire"
        integration = self._takes("failsafe", module, path)
        is_integration = integration == Certainty.YES or (integration and _fits(path, _DEFAULTS["failsafe"]))
        if is_integration and self.has_failsafe(module, in_profiles=True):
            return "failsafe"
        if unit == Certainty.UNKNOWN:
            return "surefire"
        text = self._files.text(path)  # source is read last, since few files get this far
        if any(self._takes("surefire", module, join(dirname(path), f"{name}.java")) for name in _CLASS.findall(text)):
            return "surefire"
        return "surefire" if "abstract class" in text or "Test" not in text or self._has_suite(module) else None

    def may_run(self, path: str) -> bool:
        """Also under a profile, a script's own filter, or Gradle."""
        if self.plugin(path):
            return True
        files, module = self._files, self.module(path)
        return (
            any(re.search("surefire|failsafe", it) for pom in self._poms(module) for it in PROFILES.findall(pom))
            or bool(files.holders(module, *GRADLE_BUILDS))
            or any(re.search(r"-D\s*(it\.)?test=|includes", it) for it in files.script_arguments(module, _RUNS_BUILD))
        )

    def excluded_tags(self, path: str) -> tuple[str, ...]:
        """The tags, and JUnit 4's categories, that a build of either tool excludes and names nowhere else."""
        return self._tags(self._files.nearest(path, *BUILD_FILES))

    def has_failsafe(self, module: str, *, in_profiles: bool) -> bool:
        poms = (pom if in_profiles else PROFILES.sub("", pom) for pom in self._poms(module))
        return any("maven-failsafe-plugin" in without(pom, "pluginManagement") for pom in poms)

    @cached_property
    def _aggregators(self) -> dict[str, list[str]]:
        poms = sorted(map(dirname, self._files.named(POM)))
        return grouped((module, folder) for folder in poms for module in self.submodules(folder))

    def _takes(self, plugin: Plugin, module: str, path: str) -> Certainty:
        if (executions := self._patterns(plugin, module)) is None:
            return Certainty.UNKNOWN
        return Certainty.of(any(_fits(path, wanted) and not _fits(path, unwanted) for wanted, unwanted in executions))

    def _find_patterns(self, plugin: Plugin, module: str) -> list[tuple[list[str], list[str]]] | None:
        """The includes and excludes of each execution; None if they are not known. The nearest POM's list wins."""
        poms = self._poms(module)
        plain = [pom if plugin == "failsafe" else PROFILES.sub("", pom) for pom in poms]
        blocks = [block for pom in plain for block in elements(pom, "plugin") if f"maven-{plugin}-plugin" in block]
        shared = [without(block, "execution") for block in blocks]
        executions = [shared, *([each, *shared] for block in blocks for each in elements(block, "execution"))]
        found = [(_listed("include", each), _listed("exclude", each) or []) for each in executions]
        patterns = (pattern for pair in found for each in pair for pattern in each or ())
        if any(map(_UNREAD.search, plain)) or not all(map(_PLAIN_PATTERN.fullmatch, patterns)):
            return None
        is_default = any(includes is None for includes, _ in found)
        if is_default and build_files.parent_artifact(poms[-1]) not in _KEEPS_DEFAULTS:
            return None
        return [(includes or [*_DEFAULTS[plugin]], excludes) for includes, excludes in found]

    def _find_poms(self, module: str) -> list[str]:
        """The module's own, then its parents, as far as the repository has them."""
        return [*map(self._build_file, breadth_first([module], self._parent))]

    def _parent(self, folder: str) -> list[str]:
        pom = self._build_file(folder)
        parent = build_files.parent_artifact(pom)
        named = [join("/", folder, place).lstrip("/") for place in _PARENT_PATH.findall(pom)[:1]]
        places = (it for it in (*named, *ancestors(folder)) if parent and it != folder)
        return next(([it] for it in places if build_files.own_artifact(self._build_file(it)) == parent), [])

    def _find_suite(self, module: str) -> bool:
        """Whether a class that is run may start others."""
        own = (it for it in self._files.ordered if it.startswith(module) and it.endswith(".java"))
        taken = (it for it in own if "/src/main/" not in f"/{it}" and self._takes("surefire", module, it))
        return any(_SUITE.search(self._files.text(path)) for path in taken)

    def _find_tags(self, module: str) -> tuple[str, ...]:
        text = "\n".join(self._build_file(folder, name) for folder in ancestors(module) for name in BUILD_FILES)
        lists = _TAGS.findall(text)
        if len(lists) != 1 or _RUNS_AGAIN.search(text):  # what one run excludes, another may run
            return ()
        text += "\n".join(self._files.script_arguments(module, _RUNS_BUILD))
        tags = (tag.rpartition(".")[2] for tag in re.findall(r"[\w.-]+", "".join(lists[0])))
        return () if "failsafe" in text else tuple(tag for tag in tags if len(re.findall(rf"\b{tag}\b", text)) == 1)


def _listed(element: str, blocks: list[str]) -> list[str] | None:
    lists = (re.search(rf"<{element}s(?:\s*/>|>(.*?)</{element}s>)", block, re.DOTALL) for block in blocks)
    first = next(filter(None, lists), None)
    return first and re.sub(r"<[^>]*>|,", " ", first[1] or "").split()


def _fits(path: str, patterns: Collection[str]) -> bool:
    """A pattern may spell a class with dots or slashes, with or without a suffix, and may leave out its packages."""
    root = build_files.SOURCE_ROOT.match(path)
    names = path[root.end() if root else 0 :].removesuffix(".java").split("/")
    stems = (re.sub(r"\.(java|class|\*)$", "", pattern).strip("/") for pattern in patterns)
    return any(fits_globs(names, ["**", *re.split(r"[/.]", stem)]) for stem in stems)
