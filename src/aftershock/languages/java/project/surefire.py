"""Which test classes a Maven build runs, by the includes and excludes of Surefire and Failsafe.

POMs are searched, never evaluated. A setting that we cannot read, or cannot see, leaves nothing out.
"""

import posixpath
import re
from collections.abc import Callable, Collection
from fnmatch import fnmatchcase
from functools import cache
from typing import Final, Literal

from aftershock.languages.common.project.scripts import Scripts, ancestors

Plugin = Literal["surefire", "failsafe"]

_DEFAULTS: Final = {"surefire": ("Test*", "*Test", "*Tests", "*TestCase"), "failsafe": ("IT*", "*IT", "*ITCase")}
_COMMENT: Final = re.compile(r"<!--.*?-->|<reporting>.*?</reporting>", re.DOTALL)
_PROFILES: Final = re.compile(r"<profiles>.*</profiles>", re.DOTALL)
_MANAGED: Final = re.compile(r"<pluginManagement>.*?</pluginManagement>", re.DOTALL)
_PARENT: Final = re.compile(r"<parent>.*?</parent>", re.DOTALL)
_EXECUTION: Final = re.compile(r"<execution>.*?</execution>", re.DOTALL)
_PLUGIN: Final = re.compile(r"<plugin>.*?</plugin>", re.DOTALL)
_ARTIFACT: Final = re.compile(r"<artifactId>\s*([^<\s]+)")
_UNREAD: Final = re.compile(r"<(includesFile|suiteXmlFiles?|test)>|cludes combine\.|<(surefire|failsafe)\.includes")
_PLAIN_PATTERN: Final = re.compile(r"[\w*?/.$-]+")
_SOURCE_ROOT: Final = re.compile(r"(.*?/)??src/[^/]+/java[^/]*/", re.DOTALL)
_CLASS: Final = re.compile(r"^(?:public |final )*class (\w+)", re.MULTILINE)
_SUITE: Final = re.compile(r"\b(\w*Suite(Classes)?|Select(Classes|Packages))\s*[(.]|\bjunit\.platform\.suite\b")
_TAGS: Final = re.compile(r"<excludedGroups>([\w\s,.|-]*)</|\bexclude(?:Tags|Categories)\b([\w \t,.()\"'-]*)")
_RUNS_BUILD: Final = re.compile(r"\b(mvnw?|gradlew?)\b")
_BUILD_FILES: Final = ("pom.xml", "build.gradle", "build.gradle.kts")
_KEEPS_DEFAULTS: Final = ("", "spring-boot-starter-parent")
"""Of the parents outside the repository, those that are known not to change what is run."""


class Surefire:
    def __init__(self, paths: Collection[str], read: Callable[[str], bytes]) -> None:
        self._paths, self._read = paths, read
        self._builds = {path for path in paths if path.rpartition("/")[2] in _BUILD_FILES}
        self._scripts = Scripts(paths, read)
        self._text = cache(self._read_text)
        self._poms = cache(self._find_poms)
        self._settings = cache(self._find_settings)
        self._has_suite = cache(self._find_suite)
        self._tags = cache(self._find_tags)

    def plugin(self, path: str) -> Plugin | None:
        """Which of them runs a file of tests; None if a plain build passes it over."""
        module = self._module(path)
        if module is None:
            return "surefire"
        unit, integration = (self._takes(plugin, module, path) for plugin in ("surefire", "failsafe"))
        if unit:
            return "surefire"
        is_named = _fits(path, _DEFAULTS["failsafe"])
        if self.has_failsafe(module, in_profiles=True) and (integration or (integration is None and is_named)):
            return "failsafe"
        # Only now is source read, since few files get this far.
        text = self._text(path) if unit is not None else ""
        others = (posixpath.join(posixpath.dirname(path), name) for name in _CLASS.findall(text))
        if unit is None or any(self._takes("surefire", module, f"{other}.java") for other in others):
            return "surefire"
        return "surefire" if "abstract class" in text or "Test" not in text or self._has_suite(module) else None

    def may_run(self, path: str) -> bool:
        """Also under a profile, a script's own filter, or Gradle."""
        if self.plugin(path):
            return True
        module = self._module(path) or ""
        profiles = "".join(found for pom in self._poms(module) for found in _PROFILES.findall(pom))
        return (
            bool(re.search("surefire|failsafe", profiles))
            or any(posixpath.join(it, name) in self._builds for it in ancestors(module) for name in _BUILD_FILES[1:])
            or any(re.search(r"-D\s*(it\.)?test=|includes", it) for it in self._scripts.arguments(module, _RUNS_BUILD))
        )

    def excluded_tags(self, path: str) -> list[str]:
        """The tags, and JUnit 4's categories, that a build of either tool excludes and names nowhere else."""
        builds = (it for it in ancestors(path) for name in _BUILD_FILES if posixpath.join(it, name) in self._builds)
        return self._tags(next(builds, ""))

    def has_failsafe(self, module: str, *, in_profiles: bool) -> bool:
        poms = (_MANAGED.sub("", pom if in_profiles else _PROFILES.sub("", pom)) for pom in self._poms(module))
        return any("maven-failsafe-plugin" in pom for pom in poms)

    def _takes(self, plugin: Plugin, module: str, path: str) -> bool | None:
        """None if it is not known."""
        settings = self._settings(plugin, module)
        if settings is None:
            return None
        return any(_fits(path, includes) and not _fits(path, excludes) for includes, excludes in settings)

    def _find_settings(self, plugin: Plugin, module: str) -> list[tuple[list[str], list[str]]] | None:
        """The includes and excludes of each execution. The nearest POM that has a list wins."""
        poms = self._poms(module)
        plain = [pom if plugin == "failsafe" else _PROFILES.sub("", pom) for pom in poms]
        blocks = [block for pom in plain for block in _PLUGIN.findall(pom) if f"maven-{plugin}-plugin" in block]
        shared = [_EXECUTION.sub("", block) for block in blocks]
        executions = [[], *([each] for block in blocks for each in _EXECUTION.findall(block))]
        found = [(_listed("include", [*own, *shared]), _listed("exclude", [*own, *shared]) or []) for own in executions]
        patterns = (pattern for pair in found for each in pair for pattern in each or ())
        is_default = any(includes is None for includes, _ in found)
        if any(map(_UNREAD.search, plain)) or not all(map(_PLAIN_PATTERN.fullmatch, patterns)):
            return None
        if is_default and _parent(poms[-1]) not in _KEEPS_DEFAULTS:
            return None
        return [(includes or [*_DEFAULTS[plugin]], excludes) for includes, excludes in found]

    def _find_poms(self, module: str) -> list[str]:
        """The module's own, then its parents, as far as the repository has them."""
        folders = [module]
        for folder in folders:  # grows as it goes
            text = self._text(posixpath.join(folder, "pom.xml"))
            named = re.search(r"<relativePath>\s*([^<\s]+?)(/?pom\.xml)?\s*<", text)
            places = [posixpath.normpath(posixpath.join("/", folder, named[1])).lstrip("/")] if named else []
            for place in (*places, *ancestors(folder)) if _parent(text) else ():
                pom = posixpath.join(place, "pom.xml")
                own = _ARTIFACT.findall(_PARENT.sub("", self._text(pom))) if pom in self._builds else []
                if own[:1] == [_parent(text)] and place not in folders:
                    folders.append(place)
                    break
        return [self._text(posixpath.join(folder, "pom.xml")) for folder in folders]

    def _find_suite(self, module: str) -> bool:
        """Whether a class that is run may start others."""
        own = (
            it for it in self._paths if it.startswith(module) and it.endswith(".java") and "/src/main/" not in f"/{it}"
        )
        return any(self._takes("surefire", module, path) and _SUITE.search(self._text(path)) for path in own)

    def _find_tags(self, module: str) -> list[str]:
        builds = (posixpath.join(folder, name) for folder in ancestors(module) for name in _BUILD_FILES)
        text = "\n".join(self._text(path) for path in builds if path in self._builds)
        lists = _TAGS.findall(text)
        # With a second list, a second task or a profile, what one run excludes another may run.
        if len(lists) != 1 or re.search(
            r"\bif\b|\(Test\)|[:,] *Test\b|<Test>|<profiles>.*(surefire|failsafe)", text, re.S
        ):
            return []
        text += "\n".join(self._scripts.arguments(module, _RUNS_BUILD))
        tags = (tag.rpartition(".")[2] for tag in re.findall(r"[\w.-]+", "".join(lists[0])))
        return [] if "failsafe" in text else [tag for tag in tags if len(re.findall(rf"\b{tag}\b", text)) == 1]

    def _module(self, path: str) -> str | None:
        return next((it for it in ancestors(path) if posixpath.join(it, "pom.xml") in self._builds), None)

    def _read_text(self, path: str) -> str:
        return _COMMENT.sub("", self._read(path).decode(errors="replace"))


def _parent(pom: str) -> str:
    return "".join(_ARTIFACT.findall("".join(_PARENT.findall(pom)))[:1])


def _listed(element: str, blocks: list[str]) -> list[str] | None:
    lists = (re.search(rf"<{element}s(?:\s*/>|>(.*?)</{element}s>)", block, re.DOTALL) for block in blocks)
    first = next(filter(None, lists), None)
    return first and re.sub(r"<[^>]*>|,", " ", first[1] or "").split()


def _fits(path: str, patterns: Collection[str]) -> bool:
    root = _SOURCE_ROOT.match(path)
    name = path[root.end() if root else 0 :].removesuffix(".java")
    return any(_matches(_names(pattern), name.split("/")) for pattern in patterns)


def _names(pattern: str) -> list[str]:
    return ["**", *re.split(r"[/.]", re.sub(r"\.(java|class|\*)$", "", pattern).strip("/"))]


def _matches(pattern: list[str], names: list[str]) -> bool:
    """`**` stands for any number of names."""
    ends = {0}
    for part in pattern:
        if part == "**":
            ends = {*range(min(ends), len(names) + 1)} if ends else ends
        else:
            ends = {end + 1 for end in ends if end < len(names) and fnmatchcase(names[end], part)}
    return len(names) in ends
