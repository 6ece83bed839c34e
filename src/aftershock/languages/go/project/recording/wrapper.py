"""What `go test -exec` starts in place of a package's test binary: `wrapper.py FOLDER own|shared BINARY ARGUMENT...`.

It runs the binary, and leaves the coverage profile, the log of files and each test's result in a new folder below
FOLDER. "shared" says that the user asked for coverage too. It is a script, and imports nothing of ours.
"""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Iterable

_RESULT = re.compile(rb"--- (PASS|FAIL|SKIP): (\S+) \(([\d.]+)s\)\s*$")
_TURN = re.compile(rb"=== \w+ *(\S*)")
_FRAME = b"\x16"
"""With `-test.v=test2json`, it starts each line of the testing package's own."""


class _Output:
    """Only a verbose run names the tests that passed or were skipped. This reads one, and prints what was asked for."""

    def __init__(self, *, is_verbose: bool, hides_coverage: bool) -> None:
        self.results: list[tuple[str, str, float]] = []
        self._is_verbose, self._hides_coverage = is_verbose, hides_coverage
        self._test = b""
        self._logs: dict[bytes, list[bytes]] = {}

    def read(self, lines: Iterable[bytes]) -> None:
        for line in lines:
            if result := _RESULT.search(line):
                self.results.append((result[2].decode(errors="replace"), result[1].decode(), float(result[3])))
            if not (self._hides_coverage and re.match(rb"coverage: ([\d.]+% of|\[no) statements", line)):
                _show(line if self._is_verbose else self._quiet(line))
        _show(b"".join(line for lines in self._logs.values() for line in lines))  # of tests that a crash cut short

    def _quiet(self, line: bytes) -> bytes:
        printed, is_framed, own = line.partition(_FRAME)
        if not is_framed:
            if not (self._test and line.startswith(b"    ")):
                return line
            self._logs.setdefault(self._test, []).append(line)
            return b""
        if turn := _TURN.match(own):
            self._test = turn[1]
            return printed
        if not (result := _RESULT.search(own)):
            return printed + own
        self._test, logs = b"", self._logs.pop(result[2], [])
        if result[1] != b"FAIL":
            return printed
        parent = result[2].rpartition(b"/")[0]
        while parent and parent not in self._logs and b"/" in parent:  # a subtest's own name may hold a slash
            parent = parent.rpartition(b"/")[0]
        if not parent:
            return b"".join([printed, own, *logs])
        self._logs.setdefault(parent, []).extend(b"    " + it for it in (own, *logs))
        return printed


def main(records: str, coverage: str, binary: str, *arguments: str) -> int:
    flags = dict(word.partition("=")[::2] for word in arguments)
    folder = os.path.join(records, f"{os.getpid()}-{os.urandom(4).hex()}")
    try:
        os.mkdir(folder)
    except OSError:
        return subprocess.call([binary, *arguments])
    is_verbose = flags.get("-test.v", "false") != "false"
    files = {"-test.coverprofile": "profile", "-test.testlogfile": "log"}
    added = [f"{flag}={os.path.join(folder, name)}" for flag, name in files.items() if flag not in flags]
    words = arguments if is_verbose else ["-test.v=test2json", *(it for it in arguments if it != "-test.v=false")]
    process = subprocess.Popen([binary, *added, *words], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    signal.signal(signal.SIGINT, lambda *_: None)  # the terminal sends it to the binary too
    for name in {"SIGQUIT", "SIGTERM"} & set(dir(signal)):
        signal.signal(getattr(signal, name), lambda number, _: process.send_signal(number))

    output = _Output(is_verbose=is_verbose, hides_coverage=coverage == "own")
    reader = threading.Thread(target=output.read, args=[process.stdout], daemon=True)
    reader.start()
    had_children = _had_children(process.pid)
    code = process.wait()
    reader.join(5)  # a child that lives on may hold the pipe
    with contextlib.suppress(OSError):
        if theirs := flags.get("-test.coverprofile"):
            with open(theirs, "rb") as source, open(os.path.join(folder, "profile"), "wb") as copy:
                copy.write(source.read())
    run = {"folder": os.getcwd(), "arguments": arguments, "code": code, "results": output.results}
    with contextlib.suppress(OSError), open(os.path.join(folder, "run.json"), "w", encoding="utf-8") as file:
        json.dump({**run, "had_children": reader.is_alive() or had_children}, file)
    return code


def _had_children(pid: int) -> bool | None:
    """Waits for its end. Linux counts the page faults of the children that it waited for. None where nothing tells."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
            with open(f"/proc/{pid}/stat", "rb") as file:
                own, of_children = map(int, file.read().rpartition(b")")[2].split()[7:9])
            return of_children > 0 if own else None  # a sandbox may count nothing
    return None


def _show(text: bytes) -> None:
    if text:
        sys.stdout.buffer.write(text)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    if status < 0:  # so that `go test` names the signal
        with contextlib.suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status)  # the reader may still be blocked
