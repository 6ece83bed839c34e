"""Say what some records show of the repository's files, and whether that is all that their processes did."""

import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Final

from aftershock.languages.common.project.recording import Place
from aftershock.languages.javascript.project.recording.lines import Lines, decoded, lines_of
from aftershock.languages.javascript.project.recording.records import Family, Script
from aftershock.languages.javascript.project.recording.source_maps import source_map
from aftershock.model.graph import Graph

_CODE: Final = re.compile(r".*\.([cm]?[jt]sx?|vue|svelte|astro)")
_COMPONENTS: Final = (".vue", ".svelte", ".astro")
_STYLE_MODULE: Final = re.compile(r"(?s)(?!.*(<script|\bfunction\b|__vite_ssr_import_\d)).*")
_BUILT: Final = re.compile(r"(^|/)dist/")


@dataclass(slots=True)
class Sighting:
    entered: set[Place] = field(default_factory=set)
    loaded: set[str] = field(default_factory=set)
    opened: set[str] = field(default_factory=set)
    """Data, and source that was read as text or that ran where we cannot follow it."""
    tool_reads: set[str] = field(default_factory=set)
    """Data that was imported, or that a tool read."""
    is_whole: bool = True

    def __or__(self, other: "Sighting") -> "Sighting":
        return Sighting(
            self.entered | other.entered,
            self.loaded | other.loaded,
            self.opened | other.opened,
            self.tool_reads | other.tool_reads,
            self.is_whole and other.is_whole,
        )


class Sightings:
    def __init__(self, root: Path, scratch: Path, graph: Graph) -> None:
        self._root, self._scratch, self._graph = root, scratch, graph
        self._lines, self._sources = cache(self._find_lines), cache(self._find_sources)

    def of(self, family: Family) -> Sighting:
        seen = Sighting(is_whole=family.is_complete)
        for record in family.records:
            seen.opened.update(*map(self._files_at, record.reads))
            seen.tool_reads.update(it for it in record.tool_reads if not _CODE.fullmatch(it))
            for script in record.scripts:
                self._add(script, seen)
        return seen

    def has_functions(self, path: str) -> bool:
        return path in self._graph.files and any(it.is_function for it in self._graph.files[path].definitions)

    def _add(self, script: Script, seen: Sighting) -> None:
        path = script.path
        if not _CODE.fullmatch(path):
            seen.tool_reads.add(path)
        elif path not in self._graph.files or _BUILT.search(path):
            # It may be older than its sources, so its lines say nothing about theirs.
            sources = self._sources(path, script.text)
            seen.opened.update(sources, [path])
            seen.is_whole &= bool(sources)
        elif lines := self._lines(path, script.text):
            seen.loaded.add(path)
            seen.entered.update((path, line) for line in lines.entered(script.functions))
        elif self.has_functions(path) and not self._is_style(script):
            seen.opened.add(path)

    def _is_style(self, script: Script) -> bool:
        """Vite makes a module of a component's style, under the component's name."""
        return script.path.endswith(_COMPONENTS) and bool(_STYLE_MODULE.fullmatch(self._text(script.text)))

    def _files_at(self, path: str) -> list[str]:
        """A folder may be copied whole."""
        place = self._root / path
        return [it.relative_to(self._root).as_posix() for it in place.rglob("*")] if place.is_dir() else [path]

    def _find_lines(self, path: str, text: str) -> Lines | None:
        try:
            return lines_of(self._text(text), self._root / path, self._graph.files[path].definitions)
        except OSError:
            return None

    def _find_sources(self, path: str, text: str) -> list[str]:
        """The files of the graph that a script was built from."""
        found = source_map(self._text(text), self._root / path)
        inside = (it for it in (found.sources if found else ()) if it.is_relative_to(self._root))
        paths = (it.relative_to(self._root).as_posix() for it in inside)
        return [it for it in paths if it != path and it in self._graph.files]

    def _text(self, name: str) -> str:
        return decoded((self._scratch / name).read_bytes())
