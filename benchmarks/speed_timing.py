"""What one run of the product costs."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import product


class Run(NamedTuple):
    seconds: float
    cpu: float
    """Of the process, its workers and git."""
    memory: float
    """The peak of the largest process, in MB."""
    output: bytes


def timed(repo: Path, *args: str) -> Run:
    # Each scratch repository has a cache of its own, of the default size.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("AFTERSHOCK_CACHE_")}
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        try:
            process = subprocess.Popen(
                [*product.COMMAND, *args], cwd=repo, env=environment, stdout=output, stderr=errors
            )
        except FileNotFoundError as error:
            raise product.ProductError(f"{product.COMMAND[0]} is not installed") from error
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode not in (0, 1) or not (text := output.read()):
            raise product.ProductError(f"exit {process.returncode}: {errors.read().decode().strip()[-300:]}")
        return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, text)


def check(repo: Path, changed: set[str], base: str = "HEAD", *, needs_tests: bool = True) -> Run:
    """A timed `check`. It is an error unless it saw the edits to those files and followed them."""
    run = timed(repo, "check", "--base", base, "--format", "json")
    report = json.loads(run.output)
    is_followed = (report["radius"] or report["possible"]) and (report["tests"] or not needs_tests)
    if {each["path"] for each in report["changed"]} != changed or not is_followed:
        raise product.ProductError(f"the edit in {min(changed)} was not analysed")
    return run
