"""The commands of Jest, Vitest, Mocha and node:test."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final

from aftershock.languages.javascript.tooling import TOOLING
from aftershock.languages.running import (
    ROOM,
    Commands,
    Home,
    Part,
    Program,
    Words,
    as_word,
    batches,
    nearest,
    on_path,
    size,
)
from aftershock.model.graph import FileGraph
from aftershock.model.selection import Command

_PROGRAMS: Final = {
    "jest": ("npx", "--no-install", "jest"),
    "vitest": ("npx", "--no-install", "vitest", "run"),
    "mocha": ("npx", "--no-install", "mocha"),
    "node": ("node", "--test"),
    "playwright": ("npx", "--no-install", "playwright", "test"),
    "cypress": ("npx", "--no-install", "cypress", "run"),
}
_BEFORE_FILES: Final = {"jest": ("--runTestsByPath",)}  # or Jest takes each path for a pattern
_TITLE_OPTIONS: Final = {"jest": "--testNamePattern", "vitest": "--testNamePattern", "mocha": "--grep"}
_GLOB: Final = re.compile(r"[\[\]{}()*?]")
_NOT_LITERAL: Final = re.compile(r"[\\^$.*+?()\[\]{}|/]|[\x00-\x1f\x7f-\x9f\ud800-\udfff'\"`]|\s")
_BETWEEN_TITLES: Final = r"[\s>]+"  # a space, or ` > `, by runner and version
_CONFIG_FILES: Final = {
    "jest": ("jest.config.",),
    "vitest": ("vitest.config.", "vitest.workspace.", "vite.config."),
    "mocha": (".mocharc.",),
    "node": (),
    "playwright": ("playwright.config.",),
    "cypress": ("cypress.config.",),
}
_IN_MANIFEST: Final = {
    "jest": rb'"jest"\s*:\s*[{]|"test[^"]*"\s*:\s*".*\bjest\b',
    "vitest": rb'"test[^"]*"\s*:\s*".*\bvitest\b',
    "mocha": rb'"mocha"\s*:\s*[{]|"test[^"]*"\s*:\s*".*\b_?mocha\b',
    "node": rb'"test[^"]*"\s*:\s*".* --test\b',
    "playwright": rb'"playwright test',
    "cypress": rb'"cypress run',
}


class JavaScriptCommands(Commands):
    def homes(self, files: Sequence[FileGraph], chosen: str | None) -> dict[str, Home]:
        """A chosen runner takes all the tests, but for packages that have another while some do have this one."""
        detected = {file.path: _runner_of(file, files) for file in files}
        is_forced = chosen not in detected.values()
        homes = {}
        for path, name in detected.items():
            drives_browser = name in TOOLING.browser_runners
            if chosen and (is_forced or not name) and not drives_browser and chosen not in TOOLING.browser_runners:
                name = chosen
            known = name if name in _PROGRAMS else None
            homes[path] = Home(self._package(posixpath.dirname(path), known), known, needs_application=drives_browser)
        return homes

    def lines(self, runner: str, folder: str, parts: Sequence[Part]) -> Iterator[tuple[Words, Words]]:
        program, before = _PROGRAMS[runner], _BEFORE_FILES.get(runner, ())
        if runner == "node":
            # From version 21 `--test` takes a path for a glob, and before it does not; a file also runs by itself.
            yield from ((program[:1], (as_word(part.path),)) for part in parts if _GLOB.search(part.path))
            parts = [part for part in parts if not _GLOB.search(part.path)]
        words = [as_word(part.path) for part in parts]
        if runner == "cypress":
            yield from ((program, (f"--spec={','.join(batch)}",)) for batch in batches(words))
            return
        if runner in _TITLE_OPTIONS and (pattern := _title_pattern(parts)):
            option = f"{_TITLE_OPTIONS[runner]}={pattern}"
            words += [option] if size([*words, option]) <= ROOM else []
        yield from ((program, (*before, *batch)) for batch in batches(words))

    @staticmethod
    def program(command: Command, folder: Path, root: Path) -> Program:
        first, *rest = command.program
        node = on_path("node", "Install Node.js.")
        if first == "node":
            return Program([node, *rest])
        name, *rest = rest[1:]
        if script := next(filter(None, (_script(above, name) for above in (folder, *folder.parents))), None):
            return Program([node, script, *rest])  # not through `npx` or `.bin`, which need a shell on Windows
        return Program([on_path(name, "Install the project's packages, or choose another with --runner."), *rest])

    def _package(self, folder: str, runner: str | None) -> str:
        def has_manifest(above: str) -> bool:
            return "package.json" in self._names[above]

        def configures(above: str) -> bool:
            if runner is None or any(name.startswith(_CONFIG_FILES[runner]) for name in self._names[above]):
                return has_manifest(above)
            return bool(re.search(_IN_MANIFEST[runner], self._text(above, "package.json")))

        return nearest(folder, configures, has_manifest)


def _runner_of(file: FileGraph, others: Sequence[FileGraph]) -> str:
    """A file that could not be read shows no runner, and takes that of the nearest one that does."""
    if not file.tests:
        readable = (other for other in others if other.tests)
        file = max(readable, key=lambda other: len(posixpath.commonpath([file.path, other.path])), default=file)
    return file.tests[0].runner if file.tests else ""


def _title_pattern(parts: Sequence[Part]) -> str:
    """One pattern serves all the files. It names what to skip where some of what must run has no known title."""
    chosen = [test.titles for part in parts for test in part.chosen]
    needed = set(map(_loosely, chosen))
    skipped = [it.titles for part in parts for it in part.others if it.titles and _loosely(it.titles) not in needed]
    if not skipped:
        return ""
    if all(chosen) and all(part.others for part in parts):
        return rf"(?:^|\s)(?:{_any_of(chosen)})$"
    return f"^(?!(?:{_any_of(skipped)})$)"


def _loosely(titles: Words) -> str:
    """The same for any two names that one of our patterns could confuse. Jest ignores case."""
    return re.sub(r"[\s>]+", "", "".join(titles)).casefold()


def _any_of(names: Sequence[Words]) -> str:
    # Vitest trims each title.
    escaped = ([_NOT_LITERAL.sub(_escape, title.strip()) for title in titles] for titles in names)
    spelled = (_padded(titles, _BETWEEN_TITLES.join(parts)) for titles, parts in zip(names, escaped, strict=True))
    return "|".join(dict.fromkeys(spelled))


def _padded(titles: Words, pattern: str) -> str:
    return rf"{pattern}\s*" if titles[-1][-1:].isspace() else pattern


def _escape(match: re.Match[str]) -> str:
    """Without spaces the pattern is one word, even after `$(...)`."""
    character = match[0]
    if character == " ":
        return r"\s"
    return f"\\{character}" if character in "\\^$.*+?()[]{}|/" else f"\\u{ord(character):04x}"


def _script(folder: Path, name: str) -> str | None:
    package = folder / "node_modules" / name
    try:
        scripts = json.loads((package / "package.json").read_bytes())["bin"]
        return str(package / (scripts if isinstance(scripts, str) else scripts[name]))
    except (OSError, ValueError, LookupError, TypeError):
        return None


COMMANDS = JavaScriptCommands
