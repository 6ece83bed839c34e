"""The path aliases of `tsconfig.json` and `jsconfig.json`, through `extends` and project references."""

import posixpath
from dataclasses import dataclass, field, replace

from aftershock.languages.common.project.scripts import ancestors
from aftershock.languages.javascript.project.layout import Layout, best_pattern, join, strings, table
from aftershock.languages.javascript.resolve.packages import Packages, split_specifier

_NAMES = ("tsconfig.json", "jsconfig.json", "tsconfig.base.json")


@dataclass(frozen=True, slots=True)
class Aliases:
    """One configuration's options. Folders are from the repository's root."""

    base_url: str | None = None
    paths: dict[str, list[str]] = field(default_factory=dict)
    paths_folder: str = ""
    root_dirs: tuple[str, ...] = ()

    def targets(self, specifier: str, folder: str) -> tuple[list[str], bool]:
        """Where `paths` sends a specifier, and whether by a pattern that no outside package would fit by chance."""
        best = best_pattern(list(self.paths), specifier)
        if best is None:
            return [], False
        base = self.paths_folder if self.base_url is None else self.base_url
        written = [target.replace("*", best[1]) for target in self.paths[best[0]]]
        return [_locate(base, target, folder) for target in written], best[0] != "*"


class Configurations:
    def __init__(self, layout: Layout, packages: Packages) -> None:
        self._layout = layout
        self._packages = packages
        self._loaded: dict[str, Aliases] = {}
        self._applying: dict[str, list[tuple[Aliases, str]]] = {}

    def applying(self, folder: str) -> list[tuple[Aliases, str]]:
        """The configurations that may govern a folder, likeliest first, each with its own folder.

        `include` is not read: a file that the nearest one leaves out belongs to one that it refers to, or to one above.
        """
        if folder not in self._applying:
            paths = []
            for above in ancestors(folder):
                for path in (join(above, name) for name in _NAMES):
                    if path in self._layout.paths:
                        paths += [path, *self._references(path, folder)]
            self._applying[folder] = [(self._load(path), posixpath.dirname(path)) for path in dict.fromkeys(paths)]
        return self._applying[folder]

    def _references(self, path: str, folder: str) -> list[str]:
        listed = self._layout.json(path).get("references")
        written = [table(entry).get("path") for entry in listed] if isinstance(listed, list) else []
        found = (self._file(join(posixpath.dirname(path), target)) for target in strings(written))
        above = set(ancestors(folder))
        return [config for config in found if config and posixpath.dirname(config) in above]

    def _load(self, path: str) -> Aliases:
        if path in self._loaded:
            return self._loaded[path]
        aliases = Aliases()
        for config in self._lineage(path):
            folder, options = posixpath.dirname(config), table(self._layout.json(config).get("compilerOptions"))
            if isinstance(options.get("baseUrl"), str):
                aliases = replace(aliases, base_url=_locate(folder, options["baseUrl"], posixpath.dirname(path)))
            if "paths" in options:
                paths = {key: strings(targets) for key, targets in table(options["paths"]).items()}
                aliases = replace(aliases, paths=paths, paths_folder=folder)
            if "rootDirs" in options:
                aliases = replace(aliases, root_dirs=tuple(join(folder, root) for root in strings(options["rootDirs"])))
        self._loaded[path] = aliases
        return aliases

    def _lineage(self, path: str) -> list[str]:
        """A configuration and all that it extends, in the order in which they override each other."""
        order: list[str] = []
        pending = [path]
        while pending:
            config = pending.pop()
            if config and config not in order:
                order.append(config)
                extended = strings(self._layout.json(config).get("extends"))
                pending += [self._parent(posixpath.dirname(config), parent) for parent in extended]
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


def _locate(base: str, target: str, config_folder: str) -> str:
    if target.startswith("${configDir}"):
        return join(config_folder, "." + target.removeprefix("${configDir}"))
    return join(base, target)
