"""The layout of a Maven or Gradle build: its modules, their source sets, and which module sees which.

Build files are searched for names, never evaluated. Classes are found by their declared package, so the layout only
tells test code from production code, and decides between classes of one name.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import Final, NamedTuple
from zlib import crc32

import msgspec

from aftershock.languages.java.project import class_path, lombok_config
from aftershock.languages.java.project.lombok_config import Style
from aftershock.languages.java.project.surefire import Surefire
from aftershock.languages.protocol import EXTERNAL, Offered, Suite, Symbols
from aftershock.model.facts import Facts

_BUILD_FILES: Final = ("pom.xml", "build.gradle", "build.gradle.kts")
_SOURCE_SET: Final = re.compile(r"(?:^|/)src/([^/]+)/(?:java[^/]*|groovy|kotlin|scala|resources)/")
_TEST_SET: Final = re.compile(r"(?:^|[-_])(?:tests?|it|e2e)(?![a-z])|Tests?(?![a-z])")
_TEST_FOLDER: Final = re.compile(r"(?:^|/)(?:tests?|javatests|test-?src|src-?test)/")
_COMMENT: Final = re.compile(r"<!--.*?-->", re.DOTALL)
_PARENT: Final = re.compile(r"<parent>.*?</parent>", re.DOTALL)
_MANAGED: Final = re.compile(r"<(dependencyManagement|exclusions)>.*?</\1>", re.DOTALL)
_ARTIFACT: Final = re.compile(r"<artifactId>\s*([^<\s]+)")
_TEST_DIRECTORY: Final = re.compile(r"<testSourceDirectory>\s*(?:\$\{[\w.]*basedir\}/|\./)?([^<\s]+)")
_GRADLE_PROJECT: Final = re.compile(r"""\bproject\s*\(\s*(?:path\s*[:=]\s*)?["']([^"']+)|\bprojects\.([\w.]+)""")
_GRADLE_OUTSIDE: Final = re.compile(r"""["']([\w.-]+:[\w.-]+)|\b(libs\.[\w.]+)|\bid\s*\(?\s*["']([\w.-]+)""")
_DEPENDENCY: Final = re.compile(r"<dependency>.*?</dependency>", re.DOTALL)
_MAVEN_GROUP: Final = re.compile(r"<dependency>\s*<groupId>\s*([^<\s]+)\s*</groupId>\s*<artifactId>\s*([^<\s]+)")
_GRADLE_GROUP: Final = re.compile(r"""["']([\w-]+\.[\w.-]+):([\w.-]+)""")
_PLUGINS: Final = re.compile(r"<plugins>.*?</plugins>", re.DOTALL)
_GRADLE_NEEDS: Final = re.compile(r"""\b(?:implementation|api|compile|runtimeOnly)\s*\(?\s*["'][\w.-]+:([\w.-]+)""")
_GENERATOR: Final = re.compile(r"generat|codegen|protobuf|antlr|javacc|jaxb|xjc|wsdl|avro|thrift|jooq|templating", re.I)
_OTHER_SOURCE: Final = (".kt", ".groovy", ".scala", ".clj", ".aj", ".proto", ".g4", ".jj", ".thrift", ".avsc", ".jar")


class Settings(NamedTuple):
    """What the binder is told of a file's place in the build."""

    module: str
    outside: str
    """A digest of the libraries and plugins that its module uses."""
    is_complete: bool
    """Whether every class of the repository's packages is in a Java file that we see."""
    sees: Sequence[str]
    """The modules that it depends on, nearest first; only those with a file whose name another module has too."""
    lombok: Style
    runs: bool = True
    """False for test code that the build's includes and excludes leave out."""
    excluded_tags: Sequence[str] = ()
    groups: Sequence[str] = ()
    """The group ids of its module's outside dependencies, whose packages as a rule start with them."""

    def __str__(self) -> str:
        return msgspec.json.encode(self).decode()

    @staticmethod
    @lru_cache(maxsize=1024)
    def parse(text: str) -> "Settings":
        return msgspec.json.decode(text, type=Settings) if text else Settings("", "", False, (), Style())


class JavaProject:
    loaders: Collection[str] = ("java.net.URLClassLoader", "java.lang.module.ModuleFinder")

    def __init__(self, paths: Sequence[str], read: Callable[[str], bytes]) -> None:
        self._paths, self._read = paths, read
        self._builds = {path.rpartition("/")[0]: path for path in paths if path.rpartition("/")[2] in _BUILD_FILES}
        self._configs = {
            path.rpartition("/")[0]: path for path in paths if path.rpartition("/")[2] == lombok_config.FILE
        }
        self._surefire = Surefire(paths, read)
        self._module_of = cache(self._find_module)
        self._text = cache(self._read_build)
        self._needs = cache(self._find_needs)
        self._settings = cache(self._find_settings)
        self._test_folder = cache(self._find_test_folder)

    def resolve(self, importer: str, specifier: str) -> str:
        return EXTERNAL  # the binder resolves imports, by the packages that files declare

    def packages(self) -> Mapping[str, Mapping[str, str]]:
        return {}

    def offered(self) -> Iterator[Offered]:
        """A module offers what its packages' names all start with, as its folders spell them."""
        classes: dict[str, dict[str, str]] = defaultdict(dict)
        for path in self._paths:
            if path.endswith(".java") and (found := _SOURCE_SET.search(path)) and not self.is_test(path):
                name = path[found.end() :].removesuffix(".java").replace("/", ".")
                if "." in name and "-" not in name:
                    classes[self._module(path)][name] = path
        for module, files in classes.items():
            roots: list[str] = []
            for package in sorted({name.rpartition(".")[0] for name in files}):
                roots += [] if roots and package.startswith(f"{roots[-1]}.") else [package]
            for root in roots:
                below = {name: path for name, path in files.items() if name.startswith(f"{root}.")}
                yield Offered(root, self._artifact(module), below)

    def _artifact(self, module: str) -> str:
        own: list[str] = _ARTIFACT.findall(_PARENT.sub("", self._text(module)))
        return own[0] if own else module.rpartition("/")[2]

    def is_test(self, path: str) -> bool:
        if source_set := _SOURCE_SET.search(path):
            return bool(_TEST_SET.search(source_set[1]) or _TEST_FOLDER.search(path, 0, source_set.start() + 1))
        module = self._module(path)
        if folder := self._test_folder(module):
            return path.startswith(folder)
        # Below `src` come packages, of which one named `test` may be shipped.
        return bool(_TEST_FOLDER.search(re.sub(r"((?:^|/)src/[^/]*/).*", r"\1", path)))

    def collect(self, path: str, facts: Facts, symbols: Symbols) -> Suite:
        return Suite()  # the binder collects tests

    def settings(self, path: str) -> str:
        folders = _and_above(path.rpartition("/")[0]) if self._configs else ()
        configs = tuple(filter(None, map(self._configs.get, folders)))
        if not self.is_test(path):
            return self._settings(self._module(path), configs, True, ())
        tags = tuple(self._surefire.excluded_tags(path))
        return self._settings(self._module(path), configs, self._surefire.may_run(path), tags)

    def unit(self, path: str) -> str:
        return self._module(path)

    def dependants(self, units: Collection[str]) -> Mapping[str, Collection[str]]:
        return class_path.dependants(units, self._paths, self._read) if len(units) > 1 else {}

    def _module(self, path: str) -> str:
        source_set = _SOURCE_SET.search(path)
        return path[: source_set.start()] if source_set else self._module_of(path.rpartition("/")[0])

    def _find_module(self, folder: str) -> str:
        while folder and folder not in self._builds:
            folder = folder.rpartition("/")[0]
        return folder

    def _read_build(self, module: str) -> str:
        path = self._builds.get(module)
        return _MANAGED.sub("", _COMMENT.sub("", self._read(path).decode(errors="replace"))) if path else ""

    def _find_test_folder(self, module: str) -> str:
        """The one that the module's POM names, or else the nearest POM above it."""
        for folder in _and_above(module):
            if found := _TEST_DIRECTORY.search(self._text(folder)):
                return f"{module}/{found[1].rstrip('/')}/".lstrip("/")
        return ""

    def _find_settings(self, module: str, configs: tuple[str, ...], runs: bool, tags: tuple[str, ...]) -> str:
        seen = {module: None}
        pending = [module]
        for each in pending:
            fresh = [other for other in self._needs(each) if other not in seen]
            seen |= dict.fromkeys(fresh)
            pending += fresh
        texts = [self._text(folder) for folder in _and_above(module)]
        names = {
            name for text in texts for name in (*_ARTIFACT.findall(text), *map("".join, _GRADLE_OUTSIDE.findall(text)))
        }
        outside = crc32(" ".join(sorted(names)).encode())
        sees = [each for each in pending[1:] if each in self._rivals]
        style = lombok_config.style_of(configs, self._read)
        printable = [*map(_printable, sees)]
        needed = (each for text in texts for each in (*_MAVEN_GROUP.findall(text), *_GRADLE_GROUP.findall(text)))
        groups = sorted({group for group, artifact in needed if artifact not in self._named})
        return str(
            Settings(_printable(module), f"{outside:x}", self._is_complete, printable, style, runs, tags, groups)
        )

    def _find_needs(self, module: str) -> list[str]:
        text = self._text(module)
        names = [*_ARTIFACT.findall(text), *(_plain("".join(each)) for each in _GRADLE_PROJECT.findall(text))]
        return [
            max(found, key=lambda other: shared_folders(module, other))
            for name in names
            if (found := self._named.get(name))
        ]

    @cached_property
    def _named(self) -> dict[str, list[str]]:
        """The modules by Maven's artifact id, and by each end of their path, as a Gradle project's."""
        named = defaultdict(list)
        for module in self._builds:
            own = _ARTIFACT.findall(_PARENT.sub("", self._text(module)))[:1]
            folders = module.split("/")
            for name in own or [_plain(":".join(folders[start:])) for start in range(len(folders))]:
                named[name].append(module)
        return named

    @cached_property
    def _rivals(self) -> set[str]:
        homes = defaultdict(set)
        for path in self._paths:
            if path.endswith(".java"):
                homes[path.rpartition("/")[2]].add(self._module(path))
        return {module for modules in homes.values() if len(modules) > 1 for module in modules}

    @cached_property
    def _is_complete(self) -> bool:
        others = (path for path in self._paths if path.endswith(_OTHER_SOURCE) and "wrapper" not in path)
        return not any(others) and not any(_GENERATOR.search(self._text(module)) for module in self._builds)


def source_set(path: str) -> str:
    """The folder whose files are compiled together with one; "" outside the usual layout."""
    found = _SOURCE_SET.search(path)
    return path[: found.end()] if found else ""


def is_standard(name: str) -> bool:
    return name.startswith(("java.", "javax.", "jdk."))


def requirements(paths: Sequence[str], read: Callable[[str], bytes]) -> Iterator[tuple[str, str]]:
    """By artifact id."""
    for path in paths:
        if path.rpartition("/")[2] in _BUILD_FILES:
            text = _PLUGINS.sub("", _MANAGED.sub("", _COMMENT.sub("", read(path).decode(errors="replace"))))
            needed = (each for each in _DEPENDENCY.findall(text) if not re.search(r"<scope>\s*test", each))
            yield from ((name, path) for name in (*_ARTIFACT.findall("".join(needed)), *_GRADLE_NEEDS.findall(text)))


def shared_folders(one: str, other: str) -> int:
    pairs = list(zip(one.split("/"), other.split("/"), strict=False))
    return next((count for count, (left, right) in enumerate(pairs) if left != right), len(pairs))


def _and_above(folder: str) -> list[str]:
    names = folder.split("/") if folder else []
    return ["/".join(names[:count]) for count in range(len(names), -1, -1)]


def _printable(folder: str) -> str:
    """JSON cannot hold a name that is not UTF-8."""
    return folder.encode(errors="backslashreplace").decode()


def _plain(name: str) -> str:
    """`:shop:order-api` and `projects.shop.orderApi` name one project."""
    return ":" + re.sub(r"[-_]", "", name.replace(".", ":")).strip(":").lower()
