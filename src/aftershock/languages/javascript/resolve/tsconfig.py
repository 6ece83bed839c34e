"""The path aliases of `tsconfig.json` and `jsconfig.json`, through `extends` and project references."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from aftershock.languages.javascript.project.layout import Layout, listed, strings, table
from aftershock.languages.javascript.resolve.packages import Packages, best_pattern, split_specifier
from aftershock.model.paths import ancestors, dirname, is_within, join

_NAMES = ("tsconfig.json", "jsconfig.json", "tsconfig.base.json")


class Options(NamedTuple):
    """One configuration's options for resolving modules. Folders are from the repository's root."""

    folder: str
    base_url: str | None = None
    paths: Mapping[str, list[str]] = {}
    paths_folder: str = ""
    root_dirs: tuple[str, ...] = ()

    def targets(self, specifier: str) -> tuple[list[str], bool]:
        """Where `paths` sends a specifier, and whether by a pattern that no outside package would fit by chance."""
        best = best_pattern(self.paths, specifier)
        if best is None:
            return [], False
        base = self.paths_folder if self.base_url is None else self.base_url
        return [self.locate(base, target.replace("*", best[1])) for target in self.paths[best[0]]], best[0] != "*"

    def locate(self, base: str, target: str) -> str:
        rest = target.removeprefix("${configDir}")
        return join(base, target) if rest == target else join(self.folder, f".{rest}")


class Configurations:
    def __init__(self, layout: Layout, packages: Packages) -> None:
        self._layout, self._packages = layout, packages
        self.applying = cache(self._applying)
        self._options = cache(self._load)

    def _applying(self, folder: str) -> list[Options]:
        """The configurations that may govern a folder, likeliest first.

        `include` is not read: a file that the nearest one leaves out belongs to one that it refers to, or to one above.
        """
        found = filter(None, (self._layout.find(above, name) for above in ancestors(folder) for name in _NAMES))
        paths = (each for path in found for each in (path, *self._references(path)) if is_within(folder, dirname(each)))
        return [*map(self._options, dict.fromkeys(paths))]

    def _references(self, path: str) -> list[str]:
        written = strings([table(entry).get("path") for entry in listed(self._layout.json(path).get("references"))])
        return [config for target in written if (config := self._file(join(dirname(path), target)))]

    def _load(self, path: str) -> Options:
        options = Options(dirname(path))
        for config in self._lineage(path):
            folder, given = dirname(config), table(self._layout.json(config).get("compilerOptions"))
            if isinstance(given.get("baseUrl"), str):
                options = options._replace(base_url=options.locate(folder, given["baseUrl"]))
            if "paths" in given:
                paths = {key: strings(targets) for key, targets in table(given["paths"]).items()}
                options = options._replace(paths=paths, paths_folder=folder)
            if "rootDirs" in given:
                options = options._replace(root_dirs=tuple(join(folder, root) for root in strings(given["rootDirs"])))
        return options

    def _lineage(self, path: str) -> list[str]:
        """A configuration and all that it extends, in the order in which they override each other."""
        order: list[str] = []
        pending = [path]
        while pending:
            config = pending.pop()
            if config and config not in order:
                order.append(config)
                extended = strings(self._layout.json(config).get("extends"))
                pending += [self._parent(dirname(config), parent) for parent in extended]
        return order[::-1]

    def _parent(self, folder: str, specifier: str) -> str:
        if specifier.startswith("."):
            return self._file(join(folder, specifier))
        name, subpath = split_specifier(specifier)
        package = self._packages.find(folder, name)
        if package is None:
            return ""
        return self._file(join(package, subpath)) or self._file(self._packages.entry(package, subpath))

    def _file(self, path: str) -> str:
        candidates = (path, f"{path}.json", join(path, "tsconfig.json"))
        return next((candidate for candidate in candidates if candidate in self._layout.paths), "")
