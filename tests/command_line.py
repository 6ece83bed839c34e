"""Run the command line in a process of its own.

Starting Python and importing aftershock takes longer than most commands, so an everyday run forks each from a process
that has done both. A heavy run starts a new interpreter every time, and so also tests what is imported when.
"""

import atexit
import multiprocessing
import os
import pkgutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import aftershock

import programs

_UNLOADED = ("aftershock.__main__", "aftershock.interfaces.mcp", "aftershock.interfaces.server")


def run(args, cwd, stdin, env):
    command, variables = [sys.executable, "-m", "aftershock", *args], os.environ | env
    if programs.heavy or any(name.startswith(("PYTHON", "LC_", "LANG")) for name in env):  # read as Python starts
        return subprocess.run(command, cwd=cwd, input=stdin, env=variables, capture_output=True, encoding="utf-8")
    with TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("in", "out", "err")]
        streams[0].write_text(stdin or "", encoding="utf-8")
        child = _forks().Process(target=_main, args=([*map(str, args)], cwd, variables, streams))
        child.start()
        child.join()
        return subprocess.CompletedProcess(command, child.exitcode, *(it.read_text("utf-8") for it in streams[1:]))


@cache
def _forks():
    modules = (it.name for it in pkgutil.walk_packages(aftershock.__path__, "aftershock."))
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["pytest", *(name for name in modules if not name.startswith(_UNLOADED))])
    return context


def _main(args, cwd, env, streams):
    from aftershock.interfaces.cli import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update({name: str(value) for name, value in env.items()})
    for number, file in enumerate(streams):
        os.dup2(os.open(file, os.O_RDWR | os.O_CREAT), number)
    sys.argv, sys.stdin = ["aftershock", *args], open(0, encoding="utf-8", closefd=False)  # noqa: SIM115
    code = main()
    atexit._run_exitfuncs()  # which a forked process otherwise leaves out
    sys.exit(code)
