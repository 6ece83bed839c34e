"""Record Vitest, Jest and node:test by test file, through a script that every Node process of the run loads first.

A file's trace holds what its imports ran, and what its child processes and threads did. Where files share their
modules, it holds what the earlier files of its worker ran too. Source that it ran unmapped makes it a part.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Final

from aftershock.languages.common.project.commands import Program
from aftershock.languages.common.project.recording import Outcome, Recorder, Trace
from aftershock.languages.javascript.project.recording import installation
from aftershock.languages.javascript.project.recording.records import RUNNER, Family, Records
from aftershock.languages.javascript.project.recording.sightings import Sighting, Sightings
from aftershock.model.graph import Test

_PRELOAD: Final = Path(__file__).parent / "injected" / "preload.cjs"
_VARIABLE: Final = "AFTERSHOCK_NODE_RECORDING"
_RUNNERS: Final = ("jest", "node", "vitest")
# Node would refuse to load us, or the run has no end.
_UNRECORDABLE: Final = re.compile(r"(^|\s)--((experimental-)?(permission|policy)|watch(All)?(=true)?(\s|$))")
_FILTER: Final = re.compile(
    r"-t.*|--(test-?name-?pattern|test-skip-pattern|test-only|(test-)?shard|tags-?filter)(=.*)?", re.I
)
# These leave out some of the configurations that a file runs under, unless they are the project's own.
_OTHER_CHOICE: Final = re.compile(r"(-c|--config|--project|--(select|ignore)?-?projects)(=.*)?|.*\.\w+:\d+", re.I)


class JavaScriptRecorder(Recorder):
    _is_filtered = False

    def program(self, program: Program, arguments: Iterable[str]) -> Program:
        words = [*program.words, *program.options, *arguments]
        options = program.environment.get("NODE_OPTIONS", os.environ.get("NODE_OPTIONS", ""))
        if self._command.runner not in _RUNNERS or _UNRECORDABLE.search(" ".join([*words, options])):
            return program
        own = {*program.words, *self._command.arguments}
        self._is_filtered = any(
            _FILTER.fullmatch(it) or (_OTHER_CHOICE.fullmatch(it) and it not in own) for it in words
        )
        option = f"--require {json.dumps(str(_PRELOAD), ensure_ascii=False)}"
        task = {"root": str(self._real_root), "scratch": str(self._scratch), "runner": self._command.runner}
        added = {
            "NODE_OPTIONS": f"{option} {options}".strip(),  # first, so that it sees what the project preloads
            _VARIABLE: json.dumps(task | {"id": RUNNER, "option": option}),
        }
        return program._replace(environment={**program.environment, **added})

    def traces(self) -> Iterator[Trace]:
        records, sightings = Records(self._scratch), Sightings(self._real_root, self._scratch, self._graph)
        files = {path: (family, sightings.of(family)) for path, family in records.files() if path in self._graph.files}
        shared = sightings.of(records.shared())
        # Vite reads in its own process what one test imports. Only what no test accounts for concerns them all.
        shared.tool_reads.difference_update(*(own.tool_reads for _, own in files.values()))
        shared.is_whole &= not self._is_filtered and not records.was_cut_short()
        for path, (family, own) in files.items():
            # Other tests may have loaded the same source in plain sight, and that must not speak for this one.
            own.is_whole &= not any(map(sightings.has_functions, own.opened - shared.opened - {path}))
            if family.records:
                yield from self._of_file(path, family, own | shared)

    @staticmethod
    def environment(runner: str, folder: Path, root: Path) -> Mapping[str, str]:
        return installation.versions(runner, folder, root) if runner in _RUNNERS else {}

    def _of_file(self, path: str, family: Family, seen: Sighting) -> Iterator[Trace]:
        """A test that was skipped may run on another platform, so the file's trace does not speak for it."""
        tests = self._graph.files[path].tests
        lines = {line for file, line in seen.entered if file == path}
        skipped = {it.id for it in tests if path in seen.loaded and not self._has_run(it, lines)}
        outcome: Outcome = "failed" if any(it.failed for it in family.records) else "passed"
        read = seen.opened | seen.tool_reads
        if ran := [it.id for it in tests if it.id not in skipped]:
            yield Trace(
                tests=ran,
                entered=sorted(seen.entered),
                loaded=sorted(seen.loaded - seen.opened),
                opened=[(it, None if it in seen.tool_reads else (path, 1)) for it in sorted(read)],
                outcome=outcome,
                seconds=sum(it.seconds for it in family.records),
                is_whole=seen.is_whole,
            )
        if skipped:
            yield Trace(
                sorted(skipped), [], outcome="skipped" if ran or outcome == "passed" else outcome, is_whole=False
            )

    def _has_run(self, test: Test, lines: set[int]) -> bool:
        body = self._graph.definitions.get(test.entries[0]) if test.entries else None
        if not body or body.path != test.path or not body.is_function:
            return not test.skipped
        return not lines.isdisjoint(range(body.start_line, body.end_line + 1))

    @cached_property
    def _real_root(self) -> Path:
        """Node names a module by its real path."""
        return self._root.resolve()
