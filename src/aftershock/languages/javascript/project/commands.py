"""The commands of Jest, Vitest, Mocha, node:test, Playwright and Cypress.

Files are run whole. The tests of one file share its state, so a part of them may pass where all would fail, and a
pattern of titles would replace that of the configuration.
"""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Final

from aftershock.languages.common.project.commands import (
    ROOM,
    Commands,
    Home,
    Part,
    Program,
    Words,
    as_word,
    batches,
    on_path,
    relative,
    size,
)
from aftershock.languages.javascript.project.discovery import Owner, Rank, Runners
from aftershock.languages.javascript.project.layout import Layout
from aftershock.languages.javascript.project.patterns import Claim
from aftershock.languages.javascript.project.scripts import PROGRAMS
from aftershock.languages.javascript.project.tooling import TOOLING
from aftershock.languages.javascript.resolve.packages import Packages
from aftershock.model.answers.selection import Command
from aftershock.model.graph import FileGraph, Graph
from aftershock.model.tree import Tree

_DROPS_FILES: Final = ("jest", "vitest")
"""These pass over a file that their configuration does not take, without a word."""
_NO_THRESHOLD: Final = {"jest": "--coverageThreshold={}", "vitest": "--coverage.enabled=false"}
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
        layout = Layout(sorted(tree.files), tree.read)
        self._runners = Runners(layout, Packages(layout))
        self._owners: dict[str, list[Owner]] = {}

    def homes(self, files: Sequence[FileGraph], chosen: str | None) -> dict[str, Home]:
        """A chosen runner takes all the tests, but for packages that have another while some do have this one."""
        detected = {file.path: self._runner_of(file, files) for file in files}
        is_forced = chosen not in detected.values()
        homes = {}
        for file in files:
            path, name = file.path, detected[file.path]
            is_browser = name in TOOLING.browser_runners
            if chosen and (is_forced or not name) and not is_browser and chosen not in TOOLING.browser_runners:
                name = chosen
            if name not in PROGRAMS:
                homes[path] = Home(self._runners.plain(path, "node").home, None)
                continue
            owners = self._runners.owners(path, name)
            is_left_out = not owners and name in self._runners.plan(path).refusals
            first = owners[0] if owners else self._runners.plain(path, name)
            self._owners[path] = owners or [replace(first, claim=Claim.NO) if is_left_out else first]
            is_lost = not first.claim and name in _DROPS_FILES and not is_left_out
            homes[path] = Home(first.run.invocation.folder, None if is_lost else name, not is_left_out)
        return homes

    def lines(self, runner: str, folder: str, parts: Sequence[Part]) -> Iterator[tuple[Words, Words]]:
        shares: dict[object, dict[str, Owner]] = defaultdict(dict)
        for part in parts:
            for owner in self._owners[part.file.path]:
                if owner.claim or runner not in _DROPS_FILES:
                    path = owner.through or part.file.path
                    shares[owner.run.invocation, path if self._must_run(path) else ""][path] = owner
        for share in shares.values():
            yield from self._lines(share)

    def caveat(self, runner: str, part: Part) -> str:
        owners = self._owners[part.file.path]
        if runner in _DROPS_FILES and not owners[0].claim:
            return f"is not run, since the configuration of {runner} leaves it out"
        if runner in _DROPS_FILES and all(owner.claim != Claim.YES for owner in owners):
            return (
                f"runs only if {owners[0].run.config or runner} takes it, and part of that configuration cannot be read"
            )
        return ""

    @staticmethod
    def program(command: Command, folder: Path, root: Path) -> Program:
        words, environment = list(command.program), {}
        if words[0] == "env":
            del words[0]
            while "=" in words[0]:
                name, _, environment[name] = words.pop(0).partition("=")
        node = on_path("node", "Install Node.js.")
        if words[0] == "node":
            return Program([node, *words[1:]], environment)
        name, *rest = words[2:]
        if script := next(filter(None, (_script(above, name) for above in (folder, *folder.parents))), None):
            return Program([node, script, *rest], environment)  # `npx` and `.bin` need a shell on Windows
        fix = "Install the project's packages, or choose another with --runner."
        return Program([on_path(name, fix), *rest], environment)

    def _lines(self, share: dict[str, Owner]) -> Iterator[tuple[Words, Words]]:
        """For the files of one run."""
        owner = next(iter(share.values()))
        run, call = owner.run, owner.run.invocation
        program = (*(("env", *call.environment) if call.environment else ()), *(call.program or PROGRAMS[call.runner]))
        # Some of Vitest's flags would take a path that follows for their value.
        flag = "=true" if call.runner == "vitest" else ""
        options = [
            f"{name}={value}" if value is not None else name + flag * bool(re.match("--(?!no-)", name))
            for name, value in call.options
            if (not _NOT_PASSED_ON.fullmatch(name) or (name == "--ui" and call.runner == "mocha"))
            and not re.search(r"\$[\w{(]|`|\0", value or "")
        ]
        unsure = (path for path, it in share.items() if it.claim in (Claim.UNKNOWN, Claim.LIKELY))
        if call.runner in _DROPS_FILES and not all(map(self._must_run, unsure)):
            options.append("--passWithNoTests")
        if run.has_threshold:
            options.append(_NO_THRESHOLD[call.runner])
        if owner.rank == Rank.TEST_SCRIPT:  # `npm test -- $(aftershock tests)` must not get its options twice
            program, options = (*program, *options), []
        paths = [as_word(relative(path, call.folder)) for path in share]
        if call.runner == "jest":
            options.append("--runTestsByPath")  # or Jest takes each path for a pattern
        elif call.runner == "mocha":
            paths, options = self._with_mocha_hooks(share, paths, options)
        elif call.runner == "playwright":
            paths = [re.sub(r"[\\^$*+?()\[\]{}|]", r"\\\g<0>", path) for path in paths]
        elif call.runner == "node":
            # From version 21 `--test` takes a path for a glob, and before it does not; a file also runs by itself.
            alone = tuple(word for word in (*program, *options) if not word.startswith("--test"))
            yield from ((alone, (path,)) for path in paths if _GLOB.search(path))
            paths = [path for path in paths if not _GLOB.search(path)]
        for batch in batches(paths):
            if call.runner == "cypress":
                batch = ("--spec=" + ",".join(re.sub(r"[\[\]{}(),]", "?", path) for path in batch),)
            # A path must not follow an option that could take it for its value.
            is_first = call.runner in ("jest", "node")
            yield program, (*options, *batch) if is_first else (*batch, *options)

    def _must_run(self, path: str) -> bool:
        """Whether a file that its runner may drop could be another's. Alone in a command, it fails if dropped."""
        owners = self._owners.get(path, [])
        if len(owners) != 1 or owners[0].claim == Claim.YES or owners[0].run.invocation.runner not in _DROPS_FILES:
            return False
        return self._runners.has_others(path)

    def _with_mocha_hooks(
        self, share: dict[str, Owner], paths: list[str], options: list[str]
    ) -> tuple[list[str], list[str]]:
        """Mocha loads its files into one process, where those without tests may set up the rest."""
        run = next(iter(share.values())).run
        call = run.invocation
        own = [path for path, owners in self._owners.items() if any(it.run is run and not it.through for it in owners)]
        bare = {path for path in own if [test.id for test in self._graph.files[path].tests] == [path]}
        hooks = [as_word(relative(path, call.folder)) for path in sorted(bare - share.keys())]
        others = (relative(path, call.folder) for path in own if path not in share and path not in bare)
        ignored = [f"--ignore={path}" for path in others if run.adds_files and not _GLOB.search(path)]
        return [*hooks, *paths], options + (ignored if size([*hooks, *paths, *ignored]) <= ROOM else [])

    @staticmethod
    def _runner_of(file: FileGraph, others: Sequence[FileGraph]) -> str:
        """A file that could not be read shows no runner, and takes that of the nearest one that does."""
        if not file.tests:
            readable = (other for other in others if other.tests)
            file = max(readable, key=lambda other: len(posixpath.commonpath([file.path, other.path])), default=file)
        return file.tests[0].runner if file.tests else ""


def _script(folder: Path, name: str) -> str | None:
    for package in (folder / "node_modules" / it for it in (name, f"@{name}/test", f"@{name}/{name}")):
        try:
            scripts = json.loads((package / "package.json").read_bytes())["bin"]
            return str(package / (scripts if isinstance(scripts, str) else scripts[name]))
        except (OSError, ValueError, LookupError, TypeError):
            continue
    return None


COMMANDS = JavaScriptCommands
