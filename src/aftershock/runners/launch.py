"""Start the runners. This is the one place that runs the project's code, and it never uses a shell."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Final

from aftershock.model.errors import AftershockError
from aftershock.model.selection import Command, Selection

_PYTEST_USAGE_ERROR: Final = 4
_SCRIPTS: Final = "Scripts" if os.name == "nt" else "bin"


def run(selection: Selection, extra: Sequence[str], tell: Callable[[str], None]) -> int:
    """Run every command from the current folder, and give the first exit code that is not 0."""
    commands, root = selection.commands, Path(*[".."] * len(Path(selection.folder).parts)).resolve()
    programs = [_program(command, Path(command.folder).resolve(), root) for command in commands]
    codes = []
    for command, program in zip(commands, programs, strict=True):
        if len(commands) > 1:
            tell(f"running {command.runner} in {command.folder}")
        code = _start(command, program, command.arguments, extra)
        files = list(dict.fromkeys(word.partition("::")[0] for word in command.arguments))
        if command.runner == "pytest" and code == _PYTEST_USAGE_ERROR and files != list(command.arguments):
            # One id that it does not collect, as in a module that skips itself, and pytest runs none of the rest.
            tell("pytest refused the list of tests, so their whole files are run")
            code = _start(command, program, files, extra)
        codes.append(code)
    return next(filter(None, codes), 0)


def _start(command: Command, program: list[str], arguments: Sequence[str], extra: Sequence[str]) -> int:
    # Node takes no option after a file. Elsewhere an option such as `--cov` would swallow the file after it.
    words = [*extra, *arguments] if command.runner == "node" else [*arguments, *extra]
    try:
        process = subprocess.Popen([*program, *words], cwd=command.folder)
    except OSError as error:
        message = f"Cannot start {command.runner} in {command.folder!r}: {error.strerror}."
        raise AftershockError(f"{message} Check that the change is checked out, and the runner installed.") from error
    try:
        code = process.wait()
    except KeyboardInterrupt:
        process.wait()  # it was interrupted too, and has its summary to write
        raise
    return 128 - code if code < 0 else code


def _program(command: Command, folder: Path, root: Path) -> list[str]:
    around = [above for above in (folder, *folder.parents) if above.is_relative_to(root)]
    first, *rest = command.program
    if first == "python":
        return _python(command.runner, rest, around)
    node = _on_path("node", "Install Node.js.")
    if first == "node":
        return [node, *rest]
    name, *rest = rest[1:]
    if script := next(filter(None, (_script(above, name) for above in (folder, *folder.parents))), None):
        return [node, script, *rest]  # not through `npx` or `.bin`, which need a shell on Windows
    return [_on_path(name, "Install the project's packages, or choose another with --runner."), *rest]


def _python(runner: str, rest: list[str], around: list[Path]) -> list[str]:
    """The active environment, the project's own, ours if it is not a tool's alone, or what the path has."""
    active = [Path(folder)] if (folder := os.getenv("VIRTUAL_ENV")) else []
    for environment in (*active, *(above / name for above in around for name in (".venv", "venv"))):
        if python := shutil.which("python", path=environment / _SCRIPTS):
            return [python, *rest]
    is_ours_alone = any(Path(sys.prefix, mark).exists() for mark in ("pipx_metadata.json", "uv-receipt.toml"))
    if not is_ours_alone and find_spec(runner):
        return [sys.executable, *rest]
    fix = "Activate the project's environment, or choose another runner with --runner."
    if runner == "pytest":
        return [_on_path("pytest", fix)]
    return [shutil.which("python3") or _on_path("python", fix), *rest]


def _script(folder: Path, name: str) -> str | None:
    package = folder / "node_modules" / name
    try:
        scripts = json.loads((package / "package.json").read_bytes())["bin"]
        return str(package / (scripts if isinstance(scripts, str) else scripts[name]))
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _on_path(name: str, fix: str) -> str:
    found = shutil.which(name)
    if not found or found.lower().endswith((".cmd", ".bat")):
        raise AftershockError(f"Cannot find {name}. {fix}")
    return os.path.abspath(found)
