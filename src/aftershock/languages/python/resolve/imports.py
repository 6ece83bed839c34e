"""Which file an import means.

`sys.path` is not written down anywhere, so the roots are tried from the likeliest: the importer's own, the folders
above it with their configured roots, then the other projects of the repository, nearest first.
"""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property

from aftershock.languages.common.project.files import Files
from aftershock.languages.protocol import EXTERNAL, ORPHAN, Offered, Project, Suite, Symbols
from aftershock.languages.python.library import STANDARD_MODULES
from aftershock.languages.python.project.collection import collect
from aftershock.languages.python.project.discovery import Discovery
from aftershock.languages.python.project.manifests import distribution_name
from aftershock.languages.python.project.settings import PROJECT_FILES
from aftershock.model.facts import Facts
from aftershock.model.graph.traversal import grouped
from aftershock.model.paths import ancestors, basename, dirname, shared_depth

_BUILT_SUFFIXES = (".pyi", ".pyx", ".so", ".pyd", ".c", ".cpp", ".rs", ".py.in", ".proto")
_BUILT_NAMES = ("_version", "__version__", "_pb2", "_pb2_grpc", "local_settings")


class PythonProject(Project):
    def __init__(self, paths: Sequence[str], read: Callable[[str], bytes]) -> None:
        self._files = files = Files(paths, read)
        self._paths, self._discovery = files.paths, Discovery(files)
        self._modules = grouped((dirname(path), basename(path)) for path in paths if path.endswith(".py"))
        """The names of the Python files in each folder. Every folder above one is here too."""
        self._modules |= {it: [] for folder in self._modules for it in ancestors(folder) if it not in self._modules}
        self._projects = [*dict.fromkeys(map(dirname, files.named(*PROJECT_FILES)))]
        self._own_roots = cache(self._find_own_roots)
        self._resolved = cache(self._resolve)
        self._rules = cache(lambda path: self._discovery.rules(path, self.resolve))

    def resolve(self, importer: str, specifier: str) -> str:
        return self._resolved(dirname(importer), specifier)

    def is_test(self, path: str) -> bool:
        return self._discovery.is_test(path)

    def collect(self, path: str, facts: Facts, symbols: Symbols) -> Suite:
        return collect(path, symbols, self._rules(path))

    def settings(self, path: str) -> str:
        return repr(self._rules(path))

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
        tops = [(name, root) for name, roots in self._installable.items() for root in roots]
        for root in (root for root in self._projects if not self._is_package(root)):
            tops += [(name[:-3], root) for name in self._modules.get(root, ()) if name not in PROJECT_FILES]
        for name, root in sorted({top for top in tops if top[0].isidentifier() and top[0] not in STANDARD_MODULES}):
            modules = [(name, self._module_at(stem := posixpath.join(root, name)))]
            if stem in self._discovery.settings_of(root).roots and not self._is_package(stem):
                continue  # such as `src`, which only holds packages
            for dotted, path in modules:
                modules += [(f"{dotted}.{each}", below) for each, below in members.get(path, {}).items()]
            named = (distribution_name(self._files, each) for each in ancestors(root))
            yield Offered(name, next(filter(None, named), ""), dict(modules))

    def _resolve(self, folder: str, specifier: str) -> str:
        dotted = specifier.lstrip(".")
        names = dotted.split(".") if dotted else []
        if dots := len(specifier) - len(dotted):
            for _ in range(dots - 1):
                folder = dirname(folder)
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
        yield from self._own_roots(folder)
        # Tests put their own sample projects on the path; production code never imports those.
        roots = self._installable.get(top, [])
        if roots and folder not in (test_folders := self._discovery.test_folders):
            roots = [root for root in roots if posixpath.join(root, top) not in test_folders]
        yield from sorted(roots, key=lambda root: (-shared_depth(root, folder), root))

    def _find_own_roots(self, folder: str) -> list[str]:
        above = list(ancestors(folder))
        topmost = max((depth for depth, name in enumerate(above) if self._is_package(name)), default=-1)
        # A folder without `__init__.py` inside a package may hold scripts, or be part of the package.
        return self._with_roots([*above[topmost + 1 :], *(it for it in above[:topmost] if not self._is_package(it))])

    def _with_roots(self, folders: list[str]) -> list[str]:
        """Each folder, followed by the import roots that it configures."""
        return [*dict.fromkeys(root for it in folders for root in (it, *self._discovery.settings_of(it).roots))]

    @cached_property
    def _installable(self) -> dict[str, list[str]]:
        """The roots from which each top-level name could be installed."""
        project_roots = set(self._with_roots(self._projects))
        roots = defaultdict(list)
        for folder, names in self._modules.items():
            if not folder:
                continue
            parent, _, name = folder.rpartition("/")
            is_top = self._is_package(folder) and not any(map(self._is_package, ancestors(parent)))
            if is_top or (parent in project_roots and not self._is_package(parent)):
                roots[name].append(parent)
            if folder in project_roots and name == "src" and not self._is_package(folder):
                for module in names:
                    roots[module[:-3]].append(folder)
        return roots
