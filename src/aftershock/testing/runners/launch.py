"""Start the runners. This is the one place that runs the project's code, and it never uses a shell."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from aftershock import languages
from aftershock.languages.common.project.commands import Commands, Program
from aftershock.model.answers.selection import Command, Selection
from aftershock.model.errors import AftershockError
from aftershock.testing.footprints.session import Session


def run(selection: Selection, extra: Sequence[str], tell: Callable[[str], None], session: Session | None = None) -> int:
    """Run every command from the current folder, and give the first exit code that is not 0."""
    commands, root = selection.commands, Path(*[".."] * len(Path(selection.folder).parts)).resolve()
    owners: list[type[Commands]] = [languages.load(languages.language_of_runner(it.runner)).commands for it in commands]
    programs = [owner.program(it, Path(it.folder).resolve(), root) for it, owner in zip(commands, owners, strict=True)]
    codes, idle = [], []
    for command, owner, program in zip(commands, owners, programs, strict=True):
        if len(commands) > 1:
            tell(f"running {command.runner} in {command.folder}")
        since = time.time()
        code = _start(command, program, command.arguments, extra, session)
        if again := owner.retry(command, code, since):
            why, arguments = again
            tell(why)
            code = _start(command, program, arguments, extra, session)
        if code and code == program.no_tests:
            tell(f"{command.runner} skips or filters out all the tests that it was given, as it does in a whole run")
        elif code:
            codes.append(code)
        elif owner.ran_nothing(command, since):
            idle.append(command)
    if idle and not codes:
        raise AftershockError(
            f"{idle[0].runner} reported no test in {idle[0].folder!r}, so the selected ones were not run. "
            "Check that the build does not skip its tests, or pass the option that it needs after `--`."
        )
    return next(iter(codes), 0)


def _start(
    command: Command, program: Program, arguments: Sequence[str], extra: Sequence[str], session: Session | None
) -> int:
    if session is None:
        return _wait(command, program, arguments, extra, lambda: None)
    with session.recorded(command, program, [*arguments, *extra]) as recording:
        return _wait(command, recording, arguments, extra, session.prepare)


def _wait(
    command: Command, program: Program, arguments: Sequence[str], extra: Sequence[str], meanwhile: Callable[[], None]
) -> int:
    extra = [*program.options, *extra]
    words = [*extra, *arguments] if languages.runners()[command.runner].options_first else [*arguments, *extra]
    try:
        process = subprocess.Popen(
            [*program.words, *words], cwd=command.folder, env={**os.environ, **program.environment}
        )
    except OSError as error:
        message = f"Cannot start {command.runner} in {command.folder!r}: {error.strerror}."
        raise AftershockError(f"{message} Check that the change is checked out, and the runner installed.") from error
    try:
        meanwhile()
        code = process.wait()
    except KeyboardInterrupt:
        process.wait()  # it was interrupted too, and has its summary to write
        raise
    return 128 - code if code < 0 else code
