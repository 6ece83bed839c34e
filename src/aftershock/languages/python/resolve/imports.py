"""Which file an import means, and what applies to a file of tests.

`sys.path` is not written down anywhere, so the roots are tried from the likeliest: the importer's own, the folders
above it with their configured roots, then the other projects of the repository, nearest first.
"""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property

from aftershock.languages.common.project.scripts import ancestors
from aftershock.languages.protocol import EXTERNAL, ORPHAN, Offered, Suite, Symbols
from aftershock.languages.python.library import STANDARD_MODULES
from aftershock.languages.python.project.collection import Rules, collect
from aftershock.languages.python.project.discovery import Discovery
from aftershock.languages.python.project.settings import PROJECT_FILES, distribution_name
from aftershock.model.facts import Facts

_BUILT_SUFFIXES = (".pyi", ".pyx", ".so", ".pyd", ".c", ".cpp", ".rs", ".py.in", ".proto")
_BUILT_NAMES = ("_version", "__version__", "_pb2", "_pb2_grpc", "local_settings")


class PythonProject:
    def __init__(self, paths: Sequence[str], read: Callable[[str], bytes]) -> None:
        self._read = read
        self._paths = set(paths)
        self._modules: dict[str, list[str]] = defaultdict(list)
        """The names of the Python files in each folder. Every folder above one is here too."""
        self._project_files: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            folder, _, name = path.rpartition("/")
            if name.endswith(".py"):
                self._modules[folder].append(name)
            if name in PROJECT_FILES:
                self._project_files[folder].append(name)
        self._modules = dict(self._modules)
        for folder in list(self._modules):
            while folder and (folder := posixpath.dirname(folder)) not in self._modules:
                self._modules[folder] = []
        self._discovery = Discovery(paths, read)
        self._roots: dict[str, list[str]] = {}
        self._resolved: dict[tuple[str, str], str] = {}

    # Imports

    def resolve(self, importer: str, specifier: str) -> str:
        key = (importer.rpartition("/")[0], specifier)
        if key not in self._resolved:
            self._resolved[key] = self._resolve(*key)
        return self._resolved[key]

    def packages(self) -> Mapping[str, Mapping[str, str]]:
        members: dict[str, dict[str, str]] = {}
        for folder, names in self._modules.items():
            own = members.setdefault(self._package(folder), {})
            for name in names:
                if name != "__init__.py":
                    own.setdefault(name[:-3], f"{folder}/{name}" if folder else name)
            if folder:
                parent, _, name = folder.rpartition("/")
                members.setdefault(self._package(parent), {})[name] = self._module_at(folder)
        return members

    def offered(self) -> Iterator[Offered]:
        members = self.packages()
        tops = [(name, root) for name, roots in self._offered.items() for root in roots]
        for root in (root for root in self._project_files if not self._is_package(root)):
            tops += [(name[:-3], root) for name in self._modules.get(root, ()) if name not in PROJECT_FILES]
        for name, root in sorted({top for top in tops if top[0].isidentifier() and top[0] not in STANDARD_MODULES}):
            modules = [(name, self._module_at(stem := posixpath.join(root, name)))]
            if stem in self._discovery.settings_of(root).roots and not self._is_package(stem):
                continue  # such as `src`, which only holds packages
            for dotted, path in modules:
                modules += [(f"{dotted}.{each}", below) for each, below in members.get(path, {}).items()]
            named = (distribution_name(each, self._project_files.get(each, ()), self._read) for each in ancestors(root))
            yield Offered(name, next(filter(None, named), ""), dict(modules))

    def _resolve(self, folder: str, specifier: str) -> str:
        dotted = specifier.lstrip(".")
        names = dotted.split(".") if dotted else []
        if dots := len(specifier) - len(dotted):
            for _ in range(dots - 1):
                folder = posixpath.dirname(folder)
            return self._descend(folder, names) or (EXTERNAL if self._is_built(folder, names) else ORPHAN)
        if names[0] in STANDARD_MODULES:
            return EXTERNAL
        outcome, namespace = EXTERNAL, ""
        for root in self._candidate_roots(folder, names[0]):
            top = self._module_at(posixpath.join(root, names[0]))
            if not top:
                continue
            found = self._descend(root, names)
            if found.endswith("/") and top.endswith("/"):
                namespace = namespace or found  # any real package wins over a mere folder
            elif found:
                return found
            elif outcome == EXTERNAL and top.endswith("/__init__.py") and not self._is_built(root, names):
                outcome = ORPHAN
        return namespace or outcome

    def _package(self, folder: str) -> str:
        init = posixpath.join(folder, "__init__.py")
        return init if init in self._paths else f"{folder}/"

    def _is_package(self, folder: str) -> bool:
        return bool(folder) and f"{folder}/__init__.py" in self._paths

    def _module_at(self, stem: str) -> str:
        if not self._is_package(stem) and f"{stem}.py" in self._paths:
            return f"{stem}.py"
        return self._package(stem) if stem in self._modules else ""

    def _descend(self, root: str, names: list[str]) -> str:
        return self._module_at(posixpath.join(root, *names)) if names else self._package(root)

    def _is_built(self, root: str, names: list[str]) -> bool:
        """Whether a missing module may be compiled, generated, or put in place by a plain module above it."""
        stem = root
        for name in names:
            stem = posixpath.join(stem, name)
            is_generated = name == "version" or name.endswith(_BUILT_NAMES)
            if is_generated or any(stem + suffix in self._paths for suffix in (".py", *_BUILT_SUFFIXES)):
                return True
        return False

    def _candidate_roots(self, folder: str, top: str) -> Iterator[str]:
        if folder not in self._roots:
            above = list(ancestors(folder))
            topmost = max((depth for depth, name in enumerate(above) if self._is_package(name)), default=-1)
            # A folder without `__init__.py` inside a package may hold scripts, or be part of the package.
            order = [*above[topmost + 1 :], *(name for name in above[:topmost] if not self._is_package(name))]
            roots = [root for name in order for root in (name, *self._discovery.settings_of(name).roots)]
            self._roots[folder] = list(dict.fromkeys(roots))
        yield from self._roots[folder]
        # Tests put their own sample projects on the path; production code never imports those.
        offered = [
            root
            for root in self._offered.get(top, ())
            if self._discovery.in_test_folder(folder) or not self._discovery.in_test_folder(posixpath.join(root, top))
        ]
        yield from sorted(offered, key=lambda root: (-_shared_depth(root, folder), root))

    @cached_property
    def _offered(self) -> dict[str, list[str]]:
        """The roots from which each top-level name could be installed."""
        project_roots = {
            root for name in self._project_files for root in (name, *self._discovery.settings_of(name).roots)
        }
        offered = defaultdict(list)
        for folder, names in self._modules.items():
            if not folder:
                continue
            parent, _, name = folder.rpartition("/")
            is_top = self._is_package(folder) and not any(map(self._is_package, ancestors(parent)))
            if is_top or (parent in project_roots and not self._is_package(parent)):
                offered[name].append(parent)
            if folder in project_roots and name == "src" and not self._is_package(folder):
                for module in names:
                    offered[module[:-3]].append(folder)
        return offered

    # Tests

    def is_test(self, path: str) -> bool:
        return self._discovery.is_test(path)

    def collect(self, path: str, facts: Facts, symbols: Symbols) -> Suite:
        return collect(path, symbols, self._rules(path))

    def settings(self, path: str) -> str:
        return repr(self._rules(path))

    def _rules(self, path: str) -> Rules:
        found = self._discovery
        return Rules(
            found.pytest(posixpath.dirname(path)),
            self._providers(path),
            plain=found.has_plain_tests(path),
            cases=found.has_test_cases(path),
            runs=found.may_run(path),
            may_hide=found.may_hide_tests(path),
        )

    def _providers(self, path: str) -> list[str]:
        """The files whose fixtures and hooks apply to a test file, nearest first."""
        folder = posixpath.dirname(path)
        conftests = (posixpath.join(name, "conftest.py") for name in ancestors(folder))
        plugins = (self.resolve(path, plugin) for plugin in self._discovery.pytest(folder).plugins if plugin.strip("."))
        return [provider for provider in (*conftests, *plugins) if provider in self._paths]


def _shared_depth(left: str, right: str) -> int:
    return len(posixpath.commonprefix([left.split("/"), right.split("/")]))
