"""What the configuration of bundlers and of their frameworks says of imports: aliases, and where the source is."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Final

from aftershock.languages.javascript.project.constants import ROOT, Constants, member, possible
from aftershock.languages.javascript.project.layout import Layout
from aftershock.languages.javascript.project.patterns import Alias, absolute, vite_aliases
from aftershock.languages.javascript.project.runners import CONFIG_SUFFIXES
from aftershock.model.graph.traversal import grouped
from aftershock.model.paths import ancestors, dirname, join

NUXT: Final = tuple(f"nuxt.config{suffix}" for suffix in CONFIG_SUFFIXES)
VITE: Final = tuple(f"vite.config{suffix}" for suffix in CONFIG_SUFFIXES)

_CONFIGURATION: Final = re.compile(
    r"""(^|/)( (webpack|rspack)(\.[\w.-]+)? | (vite|vue|craco|svelte|astro|nuxt|rsbuild|babel)\.config(\.[\w-]+)? )
    \.[cm]?[jt]s$ | (^|/)\.babelrc$""",
    re.VERBOSE,
)
_HOLDERS: Final = ("resolve", "configureWebpack.resolve", "vite.resolve", "webpack", "kit", "")
"""The members of a configuration that may have an `alias`."""
_APPLICATION: Final = ("app.vue", "pages", "components", "composables", "layouts")


class Bundlers:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.configuration = Constants(layout, {}).exported
        self._aliases = cache(lambda package: [it for path in self._files.get(package, ()) for it in self._read(path)])

    def aliased(self, folder: str, specifier: str) -> Iterator[str]:
        """The paths that a specifier may be mapped to, by the nearest package's configuration first."""
        paths = (alias.path(specifier) for above in ancestors(folder) for alias in self._aliases(above))
        return (path for path in paths if path is not None)

    def source_folder(self, path: str) -> str:
        """Of the Nuxt application that a file configures."""
        layout, root = self._layout, dirname(path)
        for given in possible(member(self.configuration(path), "srcDir"), str):
            return self.place(root, given)
        places = (join(root, "app", name) for name in _APPLICATION)
        return join(root, "app") if any(it in layout.folders or it in layout.paths for it in places) else root

    def place(self, folder: str, given: str) -> str:
        """A path in a configuration, which may be absolute."""
        return join(given[len(ROOT) + 1 :]) if given.startswith(ROOT) else join(folder, given)

    @cached_property
    def _files(self) -> dict[str, list[str]]:
        """By the folder that they serve. Webpack's are often kept in a folder of their own."""
        paths = (it for it in self._layout.ordered if _CONFIGURATION.search(it) and "node_modules/" not in it)
        return grouped((dirname(it) if it.endswith(NUXT) else self._layout.package(dirname(it)), it) for it in paths)

    def _read(self, path: str) -> Iterator[Alias]:
        root, tables = dirname(path), []
        if path.endswith(NUXT):
            source = absolute(self.source_folder(path))
            usual = {"~": source, "@": source, "~~": absolute(root), "@@": absolute(root), "#shared": "./shared"}
            tables.append(usual | {"#server": "./server"})
        if "alias" in self._layout.text(path):
            for config in possible(self.configuration(path), dict):
                holders = [member(config, *filter(None, it.split("."))) for it in _HOLDERS]
                holders += (it for plugin in possible(config.get("plugins"), list) for it in plugin[1:])  # Babel's
                tables += (it for holder in holders for it in possible(member(holder, "alias"), dict))
        for table in tables:
            entries = [(table["find"], table.get("replacement"))] if "find" in table else table.items()
            for find, target in entries:
                name = find.removesuffix("$").removesuffix("/*") if isinstance(find, str) else find
                for place in possible(target, str):
                    entry = {"find": name, "replacement": self._target(root, place.removesuffix("/*"))}
                    yield from vite_aliases({"resolve": {"alias": entry}}, absolute(root))

    def _target(self, root: str, place: str) -> str:
        """A bare one is a package's name, unless the project has such a folder: then a helper makes it a path."""
        if place.startswith(("/", "./")):
            return place
        layout = self._layout
        paths = (join(folder, place) for folder in (root, layout.package(root)))
        return next((absolute(it) for it in paths if it in layout.folders or it in layout.paths), "")
