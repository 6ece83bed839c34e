"""Record JUnit's tests under Maven or Gradle, by class, with an agent in each JVM that they fork for tests.

We err towards sharing: see `log.py`. TestNG, and a build that forks no JVM, leave no trace.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Final

from aftershock.languages.common.project.commands import Program
from aftershock.languages.common.project.recording import Outcome, Recorder, Trace
from aftershock.languages.java.project.build_files import POM
from aftershock.languages.java.project.recording import jdk
from aftershock.languages.java.project.recording.log import Activity, Log, Result
from aftershock.model.facts import Trait
from aftershock.model.graph import Definition, Test
from aftershock.model.graph.traversal import grouped
from aftershock.model.paths import ancestors, basename, is_within

_PLUGINS: Final = {"unit": "surefire", "integration": "failsafe"}
_COMMENT: Final = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_PACKAGE: Final = re.compile(r"\bpackage\s+([\w.$\s]+);")
_STARTS: Final = re.compile(rb"pre-integration-test|<goal>\s*(?:start|deploy)")
_COPIES: Final = (
    (r"(^|/)target/classes/", r"\1src/main/resources/"),
    (r"(^|/)target/test-classes/", r"\1src/test/resources/"),
    (r"(^|/)build/resources/([^/]+)/", r"\1src/\2/resources/"),
)


class JavaRecorder(Recorder):
    _picks_invocations = False

    def program(self, program: Program, arguments: Iterable[str]) -> Program:
        words = list(arguments)
        self._picks_invocations = any(re.search(r"[\[(]", word) for word in words)
        # Surefire splits its option at spaces, and the JVM at "=".
        if re.search(r"""[\s"'=]""", str(self._scratch)) or not (jar := jdk.build_agent(self._scratch)):
            return program
        roles = (f"{name}\t{self._graph.files[paths[0]].role}" for name, paths in self._sources.items())
        (self._scratch / "sources").write_text("\n".join([str(self._root.resolve()), *roles]), "utf-8", "replace")
        agents = {kind: f"-javaagent:{jar}={kind},{self._scratch}" for kind in _PLUGINS}
        if self._command.runner == "gradle":
            script = str(Path(__file__).with_name("record.gradle"))
            added = ["--init-script", script, *(f"-Daftershock.{kind}={agent}" for kind, agent in agents.items())]
        else:
            # The option for a debugger reaches the forks, and leaves `argLine` to the project. A user's own prevails.
            options = {f"maven.{_PLUGINS[kind]}.debug": agent for kind, agent in agents.items()}
            added = [f"-D{name}={agent}" for name, agent in options.items() if name not in " ".join(words)]
        return program._replace(options=[*program.options, *added])

    def traces(self) -> Iterator[Trace]:
        for file in sorted(self._scratch.glob("*.log")):
            with file.open(encoding="utf-8", errors="replace", newline="\n") as lines:
                log = Log(lines)
            if log.kind and not log.is_broken:
                yield from self._of_process(log)

    @staticmethod
    def environment(runner: str, folder: Path, root: Path) -> Mapping[str, str]:
        """The build files fix the versions of the libraries, and an edit to one selects every test."""
        return {"java": version} if (version := jdk.version()) else {}

    def _of_process(self, log: Log) -> Iterator[Trace]:
        ids = {key: self._ids(key, log.folder) for results in log.results.values() for key in results}
        tests = {name: [id for key in results for id in ids[key]] for name, results in log.results.items()}
        is_seen = not log.has_unseen and not self._picks_invocations and not self._has_server(log)
        common = self._trace(log.common, [id for each in tests.values() for id in each], log.folder)
        shared = [common]
        yield common
        for position, (name, results) in enumerate(log.results.items()):
            if name in log.kept:
                later = [id for each in list(tests.values())[position:] for id in each]
                shared.append(self._trace(log.kept[name], later, log.folder))
                yield shared[-1]
            own = self._trace(log.own[name], tests[name], log.folder)
            yield own
            # Tests that enter none of the product may drive a server elsewhere.
            has_entered = any(self._graph.files[at[0]].role != "test" for it in (own, *shared) for at in it.entered)
            has_ended = not any(result.running for result in results.values())
            is_whole = is_seen and has_entered and has_ended and all(it.is_whole for it in (own, *shared))
            yield from _outcomes(results, ids, is_whole=is_whole)

    def _trace(self, activity: Activity, tests: list[str], folder: str) -> Trace:
        places = ((path, it.lines) for it in activity.methods for path in self._sources.get(it.source, ()))
        entered = sorted({(path, line) for path, lines in places for line in lines})
        read = sorted({path for name in activity.files if (path := self._original(Path(folder, name)))})
        reads_source = any(path.endswith(".java") for path in read)  # so it depends on functions that it does not run
        is_whole = not activity.has_child and not reads_source
        return Trace(tests, entered, self._measured, [(it, None) for it in read], is_whole=is_whole)

    def _has_server(self, log: Log) -> bool:
        """Whether the build may have started the application in another JVM, for these tests to drive."""
        poms = (self._root / folder / POM for folder in ancestors(self._path(Path(log.folder))))
        return log.kind == "integration" and any(it.is_file() and _STARTS.search(it.read_bytes()) for it in poms)

    def _ids(self, titles: tuple[str, str], folder: str) -> list[str]:
        """Where modules have tests of the same name, the JVM's folder tells which it was."""
        tests = self._tests.get(titles, [])
        if len(tests) > 1:
            tests = [test for test in tests if is_within(test.path, self._path(Path(folder)))]
        return [tests[0].id] if len(tests) == 1 else []

    def _original(self, file: Path) -> str:
        """The repository's file that it is, or that the build copied it from; or ""."""
        path = self._path(file)
        for copy, original in _COPIES:
            path = re.sub(copy, original, path, count=1)
        return path if path and os.path.isfile(self._root / path) else ""

    def _path(self, file: Path) -> str:
        real, root = Path(os.path.realpath(file)), self._root.resolve()
        return "/".join(real.relative_to(root).parts) if real.is_relative_to(root) else ""

    @cached_property
    def _measured(self) -> list[str]:
        """A method without a body is never entered, yet a proxy may give it a meaning, as to a repository's query."""
        files = (self._graph.files[path] for paths in self._sources.values() for path in paths)
        return sorted(file.path for file in files if not any(map(_is_abstract, file.definitions)))

    @cached_property
    def _tests(self) -> Mapping[tuple[str, ...], list[Test]]:
        return grouped((test.titles, test) for test in self._graph.tests if test.runner == "junit")

    @cached_property
    def _sources(self) -> dict[str, list[str]]:
        """The paths of the sources, by what a class file tells of them. A package need not be named as its folder."""
        sources = defaultdict(list)
        for path in self._graph.files:
            if path.endswith(".java") and (self._root / path).is_file():
                found = _PACKAGE.search(_COMMENT.sub(" ", (self._root / path).read_text("utf-8", "replace")))
                sources["/".join([*re.findall(r"[\w$]+", found[1] if found else ""), basename(path)])].append(path)
        return dict(sources)


def _is_abstract(definition: Definition) -> bool:
    return definition.is_function and bool(definition.traits & Trait.STUB) and not definition.body_line


def _outcomes(
    results: Mapping[tuple[str, str], Result], ids: Mapping[tuple[str, str], list[str]], *, is_whole: bool
) -> Iterator[Trace]:
    """Of the tests of one class, which share the time and the failure of its set-up."""
    around = [result for (_, method), result in results.items() if not method]
    known = {key: result for key, result in results.items() if ids[key]}
    set_up = max((it.nanoseconds for it in around), default=0) - sum(it.nanoseconds for it in known.values())
    for key, result in known.items():
        is_failed = result.running or any("failed" in it.events for it in (result, *around))
        is_skipped = "skipped" in result.events
        outcome: Outcome = "failed" if is_failed else "skipped" if is_skipped else "passed"
        seconds = (result.nanoseconds + max(0, set_up) / len(known)) / 1e9
        yield Trace(ids[key], [], outcome=outcome, seconds=seconds, is_whole=is_whole and not is_skipped)
