"""Record the footprints of a `pytest --aftershock` run.

As with the selection, the analysis is in a process of its own: this file, run as a program. It prints the variables
under which Python is traced, and takes the traces in once its input is closed.
"""

import json
import os
import runpy
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path


def start(folder: Path) -> Callable[[], None]:
    """Gives what ends the recording. If there can be none, the selection says why."""
    command = [sys.executable, "-P", "-m", __name__]
    keeper = subprocess.Popen(
        command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    assert keeper.stdout
    variables = json.loads(keeper.stdout.readline() or "{}")
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    if variables:
        injected = variables["PYTHONPATH"].partition(os.pathsep)[0]
        sys.path.append(injected)
        runpy.run_path(os.path.join(injected, "sitecustomize.py"))

    def end() -> None:
        for name, value in before.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})
        # A process that a test has forked may still hold the pipe, so closing it is not enough.
        told = keeper.communicate(b"\n")[1]
        sys.stderr.write(told.decode(errors="replace") if variables else "")

    return end


def _keep() -> None:
    from aftershock.api.selection import recording
    from aftershock.languages.common.project.commands import Program
    from aftershock.model.answers.selection import Command

    with recording() as session, session.recorded(Command("pytest", ".", (), ()), Program(()), ()) as program:
        print(json.dumps(program.environment), flush=True)
        session.prepare()
        sys.stdin.readline()


if __name__ == "__main__":
    _keep()
