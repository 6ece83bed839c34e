"""Which files a project has the compiler check."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Final

from aftershock.languages.javascript.project.layout import Layout, strings
from aftershock.model.globs import glob_trouble, matcher
from aftershock.model.paths import basename, dirname, is_within, path_in

_CONFIGURATION: Final = re.compile(r"tsconfig(\.[\w.-]+)?\.json|next\.config\.\w+")
_IGNORES: Final = re.compile(rb"\bignoreBuildErrors\s*:(?!\s*false)")


class Compilation:
    def __init__(self, paths: Sequence[str], read: Callable[[str], bytes]) -> None:
        self._paths, self._read = paths, read

    def includes(self, path: str) -> bool:
        """Whether a configuration above a file lists it. A base, or one that only refers to others, lists none."""
        for config in (it for it in self._above(path) if it.endswith(".json")):
            given, name = self._layout.json(config), path_in(path, dirname(config))
            is_whole = basename(config) == "tsconfig.json" and not given.keys() & {"include", "files", "references"}
            if (is_whole or _matches(given.get("include"), name)) and not _matches(given.get("exclude"), name):
                return True
        return False

    def ignores_errors(self, path: str) -> str:
        return next((config for config in self._above(path) if _IGNORES.search(self._read(config))), "")

    def _above(self, path: str) -> list[str]:
        return [config for config in self._configurations if is_within(path, dirname(config))]

    @cached_property
    def _configurations(self) -> list[str]:
        return sorted(path for path in self._paths if _CONFIGURATION.fullmatch(basename(path)))

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self._configurations, self._read)


def _matches(patterns: object, name: str) -> bool:
    globs = ("/**" if it in (".", "./") else f"/{it.removeprefix('./')}" for it in strings(patterns))
    return matcher([glob for glob in globs if not glob_trouble(glob)])(name)
