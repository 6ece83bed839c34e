"""The commands of Jest, Vitest, Mocha, node:test, Playwright and Cypress.

Files are run whole. The tests of one file share its state, so a part of them may pass where all would fail, and a
pattern of titles would replace that of the configuration.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final

from aftershock.languages.common.project import command_line
from aftershock.languages.common.project.command_line import Words, as_word, on_path
from aftershock.languages.common.project.commands import Commands, Home, Program, Target
from aftershock.languages.common.project.filters import Certainty
from aftershock.languages.javascript.project.discovery import Claim, Discovery
from aftershock.languages.javascript.project.layout import MANIFEST, Layout
from aftershock.languages.javascript.project.run_configs import Origin, RunConfig
from aftershock.languages.javascript.project.runners import NPX, RUNNERS
from aftershock.languages.javascript.project.tooling import TOOLING
from aftershock.model.answers.selection import Command
from aftershock.model.graph import FileGraph, Graph
from aftershock.model.paths import dirname, relative, shared_depth
from aftershock.model.tree import Tree

_NOT_PASSED_ON: Final = re.compile(
    r"""--( watch.* | update.* | test-update-snapshots | inspect.* | debug | open | ui(-.*)? | api.* | run
    | (experimental-)?(test-|collect)?[cC]overage.* | (test-)?shard | (only)?[cC]hanged.* | only-changed | onlyFailures
    | lastCommit | findRelatedTests | runTestsByPath | testPathPatterns? | passWithNoTests | spec | listTests
    | record | key )""",
    re.VERBOSE,
)
_GLOB: Final = re.compile(r"[\[\]{}()*?]")


class JavaScriptCommands(Commands):
    def __init__(self, tree: Tree, graph: Graph) -> None:
        super().__init__(tree, graph)
        self._discovery = Discovery(Layout(self._files.ordered, tree.read))
        self._claims: dict[str, list[Claim]] = {}

    def homes(self, files: Sequence[FileGraph], chosen: str | None) -> dict[str, Home]:
        """A chosen runner takes all the tests, but for packages that have another while some do have this one."""
        detected = {file.path: _runner_of(file, files) for file in files}
        is_forced = chosen not in detected.values()
        homes = {}
        for path, name in detected.items():
            if chosen and (is_forced or not name) and TOOLING.browser_runners.isdisjoint((name, chosen)):
                name = chosen
            if name not in RUNNERS:
                homes[path] = Home(self._files.nearest(dirname(path), MANIFEST), None)
                continue
            claims = self._discovery.claims(path, name)
            is_left_out = not claims and name in self._discovery.rules(path).left_out_by
            first = claims[0] if claims else self._discovery.default_claim(path, name)
            self._claims[path] = claims or [first._replace(certainty=Certainty.NO) if is_left_out else first]
            is_lost = not first.certainty and RUNNERS[name].drops_files and not is_left_out
            homes[path] = Home(first.run.call.folder, None if is_lost else name, not is_left_out)
        return homes

    def lines(self, runner: str, folder: str, targets: Sequence[Target]) -> Iterator[tuple[Words, Words]]:
        groups: dict[object, dict[str, Claim]] = defaultdict(dict)
        for target in targets:
            for claim in self._claims[target.file.path]:
                if claim.certainty or not RUNNERS[runner].drops_files:
                    path = claim.loader or target.file.path
                    groups[claim.run.call, path if self._must_run(path) else ""][path] = claim
        for claims in groups.values():
            yield from self._lines(claims)

    def caveat(self, runner: str, target: Target) -> str:
        claims = self._claims[target.file.path]
        if not RUNNERS[runner].drops_files or any(claim.certainty == Certainty.YES for claim in claims):
            return ""
        if not claims[0].certainty:
            return f"is not run, since the configuration of {runner} leaves it out"
        config = claims[0].run.settings.config or runner
        return f"runs only if {config} takes it, and part of that configuration cannot be read"

    @staticmethod
    def program(command: Command, folder: Path, root: Path) -> Program:
        environment, words = command_line.split_environment(command.program)
        node = on_path("node", "Install Node.js.")
        if words[0] == "node":
            return Program([node, *words[1:]], environment)
        name, *rest = words[len(NPX) :]
        if script := _installed_script(folder, name):
            return Program([node, script, *rest], environment)  # `npx` and `.bin` need a shell on Windows
        fix = "Install the project's packages, or choose another with --runner."
        return Program([on_path(name, fix), *rest], environment)

    def _lines(self, claims: dict[str, Claim]) -> Iterator[tuple[Words, Words]]:
        """For the files of one run configuration."""
        run = next(iter(claims.values())).run
        call, runner = run.call, RUNNERS[run.call.runner]
        program = (*(("env", *call.environment) if call.environment else ()), *(call.program or runner.program))
        # Some of Vitest's flags would take a path that follows for their value.
        flag = "=true" if call.runner == "vitest" else ""
        options = [
            f"{name}={value}" if value is not None else name + flag * bool(re.match("--(?!no-)", name))
            for name, value in call.options
            if (not _NOT_PASSED_ON.fullmatch(name) or (name == "--ui" and call.runner == "mocha"))
            and not re.search(r"\$[\w{(]|`|\0", value or "")
        ]
        unsure = (path for path, claim in claims.items() if claim.certainty in (Certainty.UNKNOWN, Certainty.LIKELY))
        if runner.drops_files and not all(map(self._must_run, unsure)):
            options.append("--passWithNoTests")
        if run.settings.has_threshold:
            options.append(runner.no_threshold)
        if run.origin == Origin.TEST_SCRIPT:  # `npm test -- $(aftershock tests)` must not get its options twice
            program, options = (*program, *options), []
        paths = [as_word(relative(path, call.folder)) for path in claims]
        if call.runner == "jest":
            options.append("--runTestsByPath")  # or Jest takes each path for a pattern
        elif call.runner == "mocha":
            hooks, ignores = self._other_mocha_files(run, claims)
            paths = [*hooks, *paths]
            options += ignores if command_line.size([*paths, *ignores]) <= command_line.ROOM else []
        elif call.runner == "playwright":
            paths = [re.sub(r"[\\^$*+?()\[\]{}|]", r"\\\g<0>", path) for path in paths]
        elif call.runner == "node":
            # From version 21 `--test` takes a path for a glob, and before it does not; a file also runs by itself.
            alone = tuple(word for word in (*program, *options) if not word.startswith("--test"))
            yield from ((alone, (path,)) for path in paths if _GLOB.search(path))
            paths = [path for path in paths if not _GLOB.search(path)]
        for batch in command_line.batches(paths):
            if call.runner == "cypress":
                batch = ("--spec=" + ",".join(re.sub(r"[\[\]{}(),]", "?", path) for path in batch),)
            yield program, (*options, *batch) if runner.paths_last else (*batch, *options)

    def _must_run(self, path: str) -> bool:
        """Whether a file that its runner may drop could be another's. Alone in a command, it fails if dropped."""
        match self._claims.get(path):
            case [claim] if claim.certainty != Certainty.YES and RUNNERS[claim.run.call.runner].drops_files:
                return self._discovery.may_run_otherwise(path)
        return False

    def _other_mocha_files(self, run: RunConfig, chosen: dict[str, Claim]) -> tuple[list[str], list[str]]:
        """The files without tests, which may set up the rest in Mocha's one process; and options to ignore the rest."""
        own = (path for path, claims in self._claims.items() if any(it.run is run and not it.loader for it in claims))
        others = {path: relative(path, run.call.folder) for path in own if path not in chosen}
        hooks = sorted(path for path in others if [test.id for test in self._graph.files[path].tests] == [path])
        words = [as_word(others.pop(path)) for path in hooks]
        return words, [f"--ignore={it}" for it in others.values() if run.settings.adds_files and not _GLOB.search(it)]


def _runner_of(file: FileGraph, others: Sequence[FileGraph]) -> str:
    """A file that could not be read shows no runner, and takes that of the nearest one that does."""
    if not file.tests:
        readable = (other for other in others if other.tests)
        file = max(readable, key=lambda other: shared_depth(file.path, other.path), default=file)
    return file.tests[0].runner if file.tests else ""


def _installed_script(folder: Path, name: str) -> str | None:
    for above in (folder, *folder.parents):
        for package in (above / "node_modules" / it for it in (name, f"@{name}/test", f"@{name}/{name}")):
            with suppress(OSError, ValueError, LookupError, TypeError):
                scripts = json.loads((package / MANIFEST).read_bytes())["bin"]
                return str(package / (scripts if isinstance(scripts, str) else scripts[name]))
    return None
