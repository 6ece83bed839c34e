"""The server's worker lives from call to call, and no longer than it is wanted."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = [pytest.mark.heavy, pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")]

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


class Server:
    def __init__(self, process, stall):
        self.process, self._stall = process, stall

    def send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def ask(self, id):
        self.send(id=id, method="tools/call", params={"name": "impact", "arguments": {"targets": ["rate"]}})

    def result(self, id):
        return next(reply for reply in map(json.loads, self.process.stdout) if reply["id"] == id)["result"]

    def users(self, id):
        self.ask(id)
        return [it["id"] for it in self.result(id)["structuredContent"]["radius"]]

    def worker(self):
        [pid] = [pid for pid, parent in living().items() if parent == self.process.pid]
        return pid

    def stalled(self, id):
        """Start a call that would go on for minutes. Gives the worker, and the git that it waits for."""
        self._stall.touch()
        self.ask(id)
        git = int(until(self._stall.read_text))
        self._stall.unlink()
        return self.worker(), git


@pytest.fixture
def server(repo, tmp_path):
    repo.commit({"tax.py": "def rate():\n    pass\n", "cart.py": "from tax import rate\ndef total():\n    rate()\n"})
    stall, git = tmp_path / "stall", tmp_path / "bin/git"
    git.parent.mkdir()
    flag, real = shlex.quote(str(stall)), shlex.quote(shutil.which("git"))
    git.write_text(f'#!/bin/sh\n[ -e {flag} ] && echo $$ > {flag} && exec sleep 300\nexec {real} "$@"\n')
    git.chmod(0o755)
    environment = {**os.environ, "PATH": f"{git.parent}{os.pathsep}{os.environ['PATH']}"}
    command, pipes = [sys.executable, "-m", "aftershock", "mcp"], dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=repo.path, env=environment, text=True, **pipes) as process:
        server = Server(process, stall)
        server.send(id=0, method="initialize", params=HELLO)
        server.result(0)
        server.send(method="notifications/initialized")
        yield server


def living():
    """By process, its parent."""
    found = {}
    for file in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, parent, *_ = file.read_text().rpartition(")")[2].split()
        except (OSError, ValueError):
            continue
        if state != "Z":
            found[int(file.parent.name)] = int(parent)
    return found


def until(condition):
    for _ in range(1200):
        if found := condition():
            return found
        time.sleep(0.05)
    pytest.fail("It never happened.")


def have_ended(*pids):
    return until(lambda: living().keys().isdisjoint(pids))


def test_a_cancelled_call_stops_and_the_next_is_answered(server):
    busy = server.stalled(1)
    server.send(method="notifications/cancelled", params={"requestId": 1})
    assert have_ended(*busy)
    assert server.users(2) == ["cart.py::total"]


def test_one_worker_answers_until_it_is_killed_and_then_another(server):
    assert server.users(1) == ["cart.py::total"]
    worker = server.worker()
    assert (server.users(2), server.worker()) == (["cart.py::total"], worker)
    _, git = server.stalled(3)
    os.kill(worker, signal.SIGKILL)
    assert "ended with status -9" in server.result(3)["content"][0]["text"]
    assert have_ended(git)
    assert server.users(4) == ["cart.py::total"]


@pytest.mark.parametrize("sign", [None, "SIGINT", "SIGTERM", "SIGKILL"])
def test_nothing_outlives_a_server_that_ends_during_a_call(server, sign):
    busy = server.stalled(1)
    if sign:
        server.process.send_signal(getattr(signal, sign))
    else:
        server.process.stdin.close()
    assert have_ended(server.process.pid, *busy)
