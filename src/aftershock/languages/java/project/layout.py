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

from aftershock.languages.common.project.files import Files
from aftershock.languages.java.project import class_path, lombok_config
from aftershock.languages.java.project.build_files import BUILD_FILES, artifacts, own_artifact, plain, without
from aftershock.languages.java.project.lombok_config import Style
from aftershock.languages.java.project.maven import Maven
from aftershock.languages.protocol import Offered, Project
from aftershock.model.graph.traversal import breadth_first
from aftershock.model.paths import ancestors, basename, dirname, join, shared_depth

_SOURCE_SET: Final = re.compile(r"(?:^|/)src/([^/]+)/(?:java[^/]*|groovy|kotlin|scala|resources)/")
_TEST_SET: Final = re.compile(r"(?:^|[-_])(?:tests?|it|e2e)(?![a-z])|Tests?(?![a-z])")
_TEST_FOLDER: Final = re.compile(r"(?:^|/)(?:tests?|javatests|test-?src|src-?test)/")
_TEST_DIRECTORY: Final = re.compile(r"<testSourceDirectory>\s*(?:\$\{[\w.]*basedir\}/|\./)?([^<\s]+)")
_GRADLE_PROJECT: Final = re.compile(r"""\bproject\s*\(\s*(?:path\s*[:=]\s*)?["']([^"']+)|\bprojects\.([\w.]+)""")
_GRADLE_OUTSIDE: Final = re.compile(r"""["']([\w.-]+:[\w.-]+)|\b(libs\.[\w.]+)|\bid\s*\(?\s*["']([\w.-]+)""")
_MAVEN_GROUP: Final = re.compile(r"<dependency>\s*<groupId>\s*([^<\s]+)\s*</groupId>\s*<artifactId>\s*([^<\s]+)")
_GRADLE_GROUP: Final = re.compile(r"""["']([\w-]+\.[\w.-]+):([\w.-]+)""")
_GENERATOR: Final = re.compile(r"generat|codegen|protobuf|antlr|javacc|jaxb|xjc|wsdl|avro|thrift|jooq|templating", re.I)
VIEW: Final = re.compile(r"/(?:templates|WEB-INF)/.*(\.(?:html|jsp|ftlh?|mustache|vm|peb|tpl|jte))$")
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
    views: Sequence[str] = ()
    """The suffixes of the repository's templates."""
    has_mappings: bool = False
    """Whether the repository maps entities or names queries in files that we do not read."""

    @staticmethod
    @lru_cache(maxsize=1024)
    def parse(text: str) -> "Settings":
        return msgspec.json.decode(text, type=Settings) if text else Settings("", "", False, (), Style())


class JavaProject(Project):
    loaders: Collection[str] = ("java.net.URLClassLoader", "java.lang.module.ModuleFinder")

    def __init__(self, paths: Sequence[str], read: Callable[[str], bytes]) -> None:
        self._paths, self._files = paths, Files(paths, read)
        self._maven = Maven(self._files)
        self._builds = [*dict.fromkeys(map(dirname, self._files.named(*BUILD_FILES)))]
        self._has_lombok_config = bool(self._files.named(lombok_config.FILE))
        self._text = cache(self._read_build)
        self._needs = cache(self._find_needs)
        self._settings = cache(self._find_settings)
        self._test_folder = cache(self._find_test_folder)

    def offered(self) -> Iterator[Offered]:
        """A module offers what its packages' names all start with, as its folders spell them."""
        classes: dict[str, dict[str, str]] = defaultdict(dict)
        for path in self._paths:
            if path.endswith(".java") and (found := _SOURCE_SET.search(path)) and not self.is_test(path):
                name = path[found.end() :].removesuffix(".java").replace("/", ".")
                if "." in name and "-" not in name:
                    classes[self.unit(path)][name] = path
        for module, files in classes.items():
            roots: list[str] = []
            for package in sorted({name.rpartition(".")[0] for name in files}):
                roots += [] if roots and package.startswith(f"{roots[-1]}.") else [package]
            for root in roots:
                below = {name: path for name, path in files.items() if name.startswith(f"{root}.")}
                yield Offered(root, own_artifact(self._text(module)) or basename(module), below)

    def is_test(self, path: str) -> bool:
        if source_set := _SOURCE_SET.search(path):
            return bool(_TEST_SET.search(source_set[1]) or _TEST_FOLDER.search(path, 0, source_set.start() + 1))
        module = self.unit(path)
        if folder := self._test_folder(module):
            return path.startswith(folder)
        # Below `src` come packages, of which one named `test` may be shipped.
        return bool(_TEST_FOLDER.search(re.sub(r"((?:^|/)src/[^/]*/).*", r"\1", path)))

    def settings(self, path: str) -> str:
        configs = tuple(self._files.holders(path, lombok_config.FILE)) if self._has_lombok_config else ()
        if not self.is_test(path):
            return self._settings(self.unit(path), configs, True, ())
        return self._settings(self.unit(path), configs, self._maven.may_run(path), self._maven.excluded_tags(path))

    def unit(self, path: str) -> str:
        """The file's module."""
        source_set = _SOURCE_SET.search(path)
        return path[: source_set.start()] if source_set else self._files.nearest(dirname(path), *BUILD_FILES)

    def dependants(self, units: Collection[str]) -> Mapping[str, Collection[str]]:
        return class_path.dependants(units, self._files) if len(units) > 1 else {}

    def _read_build(self, module: str) -> str:
        return without(self._files.text(self._files.find(module, *BUILD_FILES)), "dependencyManagement", "exclusions")

    def _find_test_folder(self, module: str) -> str:
        """The one that the module's POM names, or else the nearest POM above it."""
        for folder in ancestors(module):
            if found := _TEST_DIRECTORY.search(self._text(folder)):
                return f"{module}/{found[1].rstrip('/')}/".lstrip("/")
        return ""

    def _find_settings(self, module: str, configs: tuple[str, ...], runs: bool, tags: tuple[str, ...]) -> str:
        _, *needed = breadth_first([module], self._needs)
        text = "\n".join(map(self._text, ancestors(module)))
        names = {*artifacts(text), *map("".join, _GRADLE_OUTSIDE.findall(text))}
        libraries = (*_MAVEN_GROUP.findall(text), *_GRADLE_GROUP.findall(text))
        settings = Settings(
            module=_printable(module),
            outside=f"{crc32(' '.join(sorted(names)).encode()):x}",
            is_complete=self._is_complete,
            sees=[_printable(each) for each in needed if each in self._rivals],
            lombok=lombok_config.style_of(self._files.text(join(folder, lombok_config.FILE)) for folder in configs),
            runs=runs,
            excluded_tags=tags,
            groups=sorted({group for group, artifact in libraries if artifact not in self._named}),
            views=self._views,
            has_mappings=self._has_mappings,
        )
        return msgspec.json.encode(settings).decode()

    def _find_needs(self, module: str) -> list[str]:
        text = self._text(module)
        names = [*artifacts(text), *(_project_path("".join(each)) for each in _GRADLE_PROJECT.findall(text))]
        candidates = filter(None, map(self._named.get, names))
        return [max(found, key=lambda other: shared_depth(module, other)) for found in candidates]

    @cached_property
    def _named(self) -> dict[str, list[str]]:
        """The modules by Maven's artifact id, and by each end of their path, as a Gradle project's."""
        named = defaultdict(list)
        for module in self._builds:
            own, folders = own_artifact(self._text(module)), module.split("/")
            for name in [own] if own else [_project_path(":".join(folders[start:])) for start in range(len(folders))]:
                named[name].append(module)
        return named

    @cached_property
    def _rivals(self) -> set[str]:
        """The modules with a file whose name another module has too."""
        homes = defaultdict(set)
        for path in self._paths:
            if path.endswith(".java"):
                homes[basename(path)].add(self.unit(path))
        return {module for modules in homes.values() if len(modules) > 1 for module in modules}

    @cached_property
    def _views(self) -> list[str]:
        return sorted({found[1] for found in map(VIEW.search, self._paths) if found})

    @cached_property
    def _has_mappings(self) -> bool:
        return any(path.endswith(("orm.xml", ".hbm.xml", "named-queries.properties")) for path in self._paths)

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


def _printable(folder: str) -> str:
    """JSON cannot hold a name that is not UTF-8."""
    return folder.encode(errors="backslashreplace").decode()


def _project_path(name: str) -> str:
    """`:shop:order-api` and `projects.shop.orderApi` name one project."""
    return ":" + plain(name).replace(".", ":").strip(":")
