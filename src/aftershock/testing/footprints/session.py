"""Records the runners that are started on one working tree, and keeps what they did."""

import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from aftershock import git, languages
from aftershock.languages.common.project.commands import Program
from aftershock.languages.common.project.recording import Recorder
from aftershock.model.answers.selection import Command
from aftershock.model.errors import AftershockError
from aftershock.model.policy import Policy
from aftershock.support.notices import notify
from aftershock.testing.footprints.codec import Entry, Setting
from aftershock.testing.footprints.drift import Revision
from aftershock.testing.footprints.folder import Folder, Name
from aftershock.testing.footprints.reading import Installed, Reading
from aftershock.testing.footprints.tables import Tables, described
from aftershock.testing.footprints.traces import tables_of


def _recorder(runner: str) -> type[Recorder] | None:
    return languages.load(name).recorder if (name := languages.language_of_runner(runner)) else None


def installed_in(root: Path) -> Installed:
    @cache
    def versions(runner: str, folder: str) -> Mapping[str, str]:
        recorder, place = _recorder(runner), (root / folder).resolve()
        return recorder.environment(runner, place, root) if recorder and place.is_relative_to(root) else {}

    return lambda setting: versions(setting.runner, setting.folder)


class Session:
    def __init__(self, repo: git.Repository, now: Revision, policy: Policy) -> None:
        self._repo, self._now, self._policy, self._folder = repo, now, policy, Folder(repo)
        self._tables, self._installed = Tables(), installed_in(repo.root)
        self._described: dict[str, Mapping[str, Entry]] = {}
        self.has_missed = False
        """Whether some runner left no trace."""

    @contextmanager
    def recorded(self, command: Command, program: Program, arguments: Sequence[str]) -> Iterator[Program]:
        """The program to start in the other's place. What it did is taken in afterwards, even on an interrupt."""
        root, folder, kind = self._repo.root, Path(command.folder).resolve(), _recorder(command.runner)
        try:
            scratch = tempfile.TemporaryDirectory(prefix="aftershock-", ignore_cleanup_errors=True)
            recorder = kind(command, folder, root, Path(scratch.name).resolve(), self._now.graph) if kind else None
            program = recorder.program(program, arguments) if recorder else program
        except (OSError, ValueError) as error:
            notify(f"{command.runner} is not recorded: {error}.")
            recorder = None
        if recorder is None:
            self.has_missed = True
            yield program
            return
        setting = Setting(command.runner, folder.relative_to(root).as_posix(), {}, recorder.sees_reads)
        setting = Setting(setting.runner, setting.folder, {**self._installed(setting)}, setting.sees_reads)
        with scratch:
            try:
                yield program
            finally:
                self._take(recorder, setting)

    def prepare(self) -> None:
        """The work that needs no trace, and so can be done while the tests run."""
        if not self._described:
            try:
                self._described = described(self._now, [it.stored for it in self._folder.layers()])
            except AftershockError:  # a file has changed already, and `save` says so
                self._described = {}

    def _take(self, recorder: Recorder, setting: Setting) -> None:
        try:
            tables = tables_of([*recorder.traces()], self._now, setting)
        except (OSError, ValueError, AftershockError) as error:
            notify(f"The record of {setting.runner} cannot be used ({error}), so this run rules no test out.")
            tables = Tables()
        self.has_missed |= not tables.tests
        self._tables.add(tables)

    def save(self, name: Name, not_run: Collection[str] = ()) -> int:
        """How many tests were recorded. The whole suite passes over those of `not_run` that it did not run."""
        if not self._tables.tests:
            return 0
        now, folder = self._now, self._folder
        self._tables.absent = {*not_run} - self._tables.places.keys()
        try:
            self.prepare()
            after, commit = git.working_tree(self._repo).files, self._repo.find("HEAD") or ""
            unsure = {path for path, blob in now.tree.files.items() if after.get(path) != blob}
            stray = now.tree.files.keys() - (self._repo.tree(commit).files if commit else ())
            tables = Tables()
            for earlier in filter(None, [folder.load(name)]):
                with folder.guarded(name):
                    tables = Tables.of(Reading(earlier.stored, now, self._policy), now, self._installed)
            tables.add(self._tables)
            if not self._described:
                raise AftershockError("The files changed while the tests ran.")
            folder.save(name, tables.stored(now, self._described, commit, stray, unsure))
        except (OSError, AftershockError) as error:
            notify(f"The footprints of this run are not kept. {error}")
            return 0
        return len(self._tables.places)
