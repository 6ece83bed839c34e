"""Record `go test` by package: the tests of one binary share all that it ran, so no cache can hide a function.

Coverage does not see test files, which are left to the graph. Nor does it see a child process, so a package that starts
one is not whole. Files that are read before `m.Run` are not logged.
"""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Final

import msgspec

from aftershock.languages.common.project.commands import Program
from aftershock.languages.common.project.recording import Outcome, Place, Recorder, Trace
from aftershock.languages.go.project.recording import toolchain
from aftershock.languages.go.project.recording.toolchain import text_of
from aftershock.model.graph import definition_id
from aftershock.model.paths import ancestors, dirname, is_within, join

_OLDEST: Final = [1, 20]
"""It brought `-test.v=test2json`."""
_INCOMPATIBLE: Final = frozenset({"exec", "overlay", "toolexec", "fuzz", "bench", "list", "c", "o", "C", "n"})
_COVERAGE: Final = frozenset({"cover", "covermode", "coverpkg", "coverprofile"})
_STARTS_PROCESS: Final = re.compile(r"\bexec\.C(?:ommand|md)|\bStartProcess\(|\bForkExec\(")
_OWN_BINARY: Final = re.compile(r"\bos\.(?:Args\[0\]|Executable\()")
_ENTERED: Final = re.compile(r"(?m)^(.+):(\d+)\.\d+,\S+ \d+ [1-9]")
_MEASURED: Final = re.compile(r"(?m)^(.+\.go):")


class _Run(msgspec.Struct):
    """What `wrapper.py` notes of one test binary."""

    folder: str
    arguments: list[str]
    code: int
    results: list[tuple[str, str, float]]
    had_children: bool | None


class GoRecorder(Recorder):
    _measures_all = True

    def program(self, program: Program, arguments: Iterable[str]) -> Program:
        words = [*toolchain.setting("GOFLAGS").split(), *arguments]
        flags = {word.lstrip("-").removeprefix("test.").partition("=")[0] for word in words if word.startswith("-")}
        coverage = "shared" if flags & _COVERAGE else "own"
        wrapper = [sys.executable, "-I", "-S", str(Path(__file__).with_name("wrapper.py")), str(self._scratch)]
        if flags & _INCOMPATIBLE or '"' in "".join(wrapper) or not self._is_able():
            return program
        if coverage == "own" and self._may_fail_with_coverage(words):
            return program
        added = ["-exec=" + " ".join(f'"{word}"' for word in (*wrapper, coverage))]
        if coverage == "own":
            added.append("-coverpkg=" + ",".join(f"{name}/..." for name in self._modules))
        else:  # the user's figures would change with the packages that are measured
            chosen = re.findall(r"-coverpkg[= ](\S+)", " ".join(words))
            self._measures_all = chosen[-1:] == ["./..."] and len(self._modules) == 1
        return program._replace(words=[*program.words, *added])

    def traces(self) -> Iterator[Trace]:
        for record in sorted(self._scratch.glob("*/run.json")):
            try:
                run = msgspec.json.decode(record.read_bytes(), type=_Run)
            except msgspec.DecodeError as error:
                raise ValueError(f"{record} is damaged") from error
            yield from self._of_package(run, text_of(record.with_name("profile")), text_of(record.with_name("log")))

    @staticmethod
    def environment(runner: str, folder: Path, root: Path) -> Mapping[str, str]:
        """`go.mod` fixes the versions of the packages, and an edit to it selects every test."""
        version = toolchain.installed()
        return {"go": toolchain.fetched(folder) or version} if version else {}

    def _is_able(self) -> bool:
        version = toolchain.numbers(toolchain.fetched(self._folder) or toolchain.installed())
        is_emulated = toolchain.setting("GOOS") not in ("", sys.platform.replace("win32", "windows"))
        return bool(_module_name(self._folder)) and not is_emulated and (not version or version >= _OLDEST)

    def _may_fail_with_coverage(self, words: list[str]) -> bool:
        has_pattern = any("..." in word for word in words)
        if has_pattern and toolchain.fetched(self._folder):
            return True  # a package without tests needs `covdata`, which a fetched toolchain may lack
        named = {self._path(self._folder / word) for word in words if word.startswith(".")}
        home = self._path(self._folder) or ""
        for path, text in self._sources.items():
            is_tested = is_within(path, home) if has_pattern else dirname(path) in named
            if not path.endswith("_test.go"):
                if text.startswith("\ufeff"):
                    return True  # the cover tool puts a line before it
            elif is_tested and _STARTS_PROCESS.search(text) and _OWN_BINARY.search(text):
                return True  # the binary, started again, would print a line about coverage
        return False

    def _of_package(self, run: _Run, profile: str, log: str) -> Iterator[Trace]:
        package = self._path(Path(run.folder))
        paths = [path for path in self._sources if path.endswith("_test.go") and dirname(path) == package]
        ids = defaultdict(list)
        for test in (test for path in paths for test in self._graph.files[path].tests):
            ids[test.titles[0]].append(test.id)
        results = defaultdict(list)
        for name, result, seconds in run.results:
            if (top := name.partition("/")[0]) in ids:
                results[top].append((result, seconds, name == top))
        if not results:
            return

        sources = {name: self._source(name) for name in set(_MEASURED.findall(profile))}
        places = {(sources.get(name, ""), int(line)) for name, line in _ENTERED.findall(profile)}
        entered = {place for place in places if place[0] in self._sources}
        files = set(_logged(log, Path(run.folder)))
        read = {path for file in files if (path := self._path(file)) and os.path.isfile(file)}
        measured = self._seen_by_line.intersection(sources.values())
        loaded = sorted(measured) if self._measures_all else []
        # Tests that enter nothing may drive a server elsewhere, and those that read source depend on all of it.
        is_seen = self._measures_all and bool(entered) and not measured & read

        is_spawner = run.had_children or any(map(_is_program, files))
        if run.had_children is None:
            involved = {*paths, *(path for path, _ in entered)}
            is_spawner = is_spawner or any(_STARTS_PROCESS.search(self._sources[path]) for path in involved)
        has_failure = any(result == "FAIL" for _, result, _ in run.results)
        has_ended = bool(profile) and run.code == int(has_failure)
        is_narrowed = any(_narrows(it, has_failure) for it in run.arguments)
        is_whole = is_seen and has_ended and not is_spawner and not is_narrowed

        tests = [id for name in sorted(results) for id in ids[name]]
        entered.update(self._after_the_tests(paths))
        yield Trace(tests, sorted(entered), loaded, [(path, None) for path in sorted(read)], is_whole=is_whole)
        for name, own in sorted(results.items()):
            kinds = {result for result, _, _ in own}
            is_skipped = any(result == "SKIP" and is_top for result, _, is_top in own)
            # Where the binary failed and no test did, as with a leak check in `TestMain`, any may be to blame.
            is_failed = "FAIL" in kinds or (run.code != 0 and not has_failure)
            outcome: Outcome = "failed" if is_failed else "skipped" if is_skipped else "passed"
            seconds = max((seconds for _, seconds, is_top in own if is_top), default=0)
            yield Trace(ids[name], [], outcome=outcome, seconds=seconds, is_whole=is_whole and "SKIP" not in kinds)

    def _after_the_tests(self, paths: list[str]) -> Iterator[Place]:
        """`m.Run` writes the profile, so the graph has to say what `TestMain` may do after it."""
        definitions = self._graph.definitions
        for main in filter(None, (definitions.get(definition_id(path, "TestMain")) for path in paths)):
            text = "\n".join(self._sources[main.path].split("\n")[main.start_line - 1 : main.end_line])
            if not re.search(r"\bos\.Exit\(\w+\.Run\(\)\)", text):
                reached = map(definitions.get, self._graph.dependencies([main.id], lambda edge: edge.is_use))
                yield from ((it.path, it.start_line) for it in reached if it and it.is_function)

    def _source(self, name: str) -> str:
        """A profile names a file by its package's import path."""
        module = max((it for it in self._modules if name.startswith(f"{it}/")), key=len, default="")
        return join(self._modules[module], name[len(module) + 1 :]) if module else ""

    def _path(self, file: Path) -> str | None:
        """From the repository's root, if it is below that."""
        real, root = Path(os.path.realpath(file)), self._root.resolve()
        return "/".join(real.relative_to(root).parts) if real.is_relative_to(root) else None

    @cached_property
    def _modules(self) -> dict[str, str]:
        """By name, the folders of this module and of those in the repository that it imports, at any depth."""
        folders = sorted({folder for path in self._sources for folder in ancestors(dirname(path))})
        every = {name: folder for folder in folders if (name := _module_name(self._root / folder))}
        found = {_module_name(self._folder): self._path(self._folder) or ""}
        pending = list(found.values()) if len(every) > 1 else []
        for folder in pending:
            inner = [it for it in every.values() if it != folder and is_within(it, folder)]
            own = (it for it in self._sources if is_within(it, folder) and not any(is_within(it, x) for x in inner))
            text = "".join(self._sources[path] for path in own)
            used = {name: it for name, it in every.items() if name not in found and f'"{name}' in text}
            found |= used
            pending += used.values()
        return found

    @cached_property
    def _sources(self) -> dict[str, str]:
        return {path: text_of(self._root / path) for path in self._graph.files if path.endswith(".go")}

    @cached_property
    def _seen_by_line(self) -> set[str]:
        """Not the files that renumber their lines, or that declare functions whose bodies are in assembly or C."""
        unseen = re.compile(r'(?m)^//line |/\*line |^import "C"|^func \w+\([^{}\n]*[^{}\n(,]$')
        return {path for path, text in self._sources.items() if not unseen.search(text)}


def _module_name(folder: Path) -> str:
    found = re.search(r'(?m)^\s*module\s+"?([^\s"(]+)', text_of(folder / "go.mod"))
    return found[1] if found else ""


def _logged(log: str, folder: Path) -> Iterator[Path]:
    """The files that the tests opened or started."""
    for verb, _, name in (line.partition(" ") for line in log.split("\n")):
        if verb == "chdir":
            folder = folder / name
        elif verb == "open":
            yield folder / name


def _is_program(file: Path) -> bool:
    return os.path.isfile(file) and (file.suffix == ".exe" if os.name == "nt" else os.access(file, os.X_OK))


def _narrows(argument: str, has_failure: bool) -> bool:
    """Whether a test that ran may do more without it. A flag of the project's own may mean anything."""
    flag, _, value = argument.partition("=")
    if flag in ("-test.run", "-test.skip"):
        return "/" in value
    if flag == "-test.short" or (flag == "-test.failfast" and has_failure):
        return value != "false"
    return not flag.startswith("-test.")
