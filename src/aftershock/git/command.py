"""Run git so that no setting of the user's changes what it prints, and word its failures."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final

from aftershock.model.errors import AftershockError
from aftershock.support.environment import seconds

UNSET: Final = "\0"
"""As a variable's value, takes it out of the environment."""

_TIMEOUT: Final = "AFTERSHOCK_FETCH_TIMEOUT"
_SETTINGS: Final = {
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "core.safecrlf": "false",
}
_ENVIRONMENT: Final = {
    "LC_ALL": "C",  # we read some of its messages
    "GIT_FLUSH": "1",  # `cat-file --batch` must answer each question as it comes
    "GIT_NO_REPLACE_OBJECTS": "1",  # facts are cached by id, so an id must mean one content
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
}


class FetchLimit:
    """How long a fetch may take."""

    def __init__(self) -> None:
        self.seconds = seconds(_TIMEOUT, 300)
        self.too_slow = f"no end after {self.seconds:g} s; {_TIMEOUT} allows more"
        self._is_spent = False

    @contextmanager
    def lazy_fetch(self) -> Iterator[float]:
        """Around a wait for a command that may fetch. Once one has timed out, no other is waited for."""
        if not self._is_spent:
            try:
                yield self.seconds
                return
            except (subprocess.TimeoutExpired, TimeoutError):
                self._is_spent = True
        raise AftershockError(
            f"This partial clone cannot fetch what it lacks ({self.too_slow}). "
            "Check that `git fetch` works here, or clone without --filter."
        )


class Git:
    """The git command, in one folder and with one set of settings."""

    def __init__(
        self,
        folder: Path,
        settings: Mapping[str, str] | None = None,
        environment: Mapping[str, str] | None = None,
        limit: FetchLimit | None = None,
    ) -> None:
        """A partial clone needs a `limit`, since there any command that reads an object may fetch it."""
        self.folder = folder
        self.limit = limit
        self._settings = {**_SETTINGS, **(settings or {})}
        self._environment = {**_ENVIRONMENT, **(environment or {})}

    def but(self, settings: Mapping[str, str], environment: Mapping[str, str] | None = None) -> "Git":
        environment = {**self._environment, **(environment or {})}
        return Git(self.folder, {**self._settings, **settings}, environment, self.limit)

    @property
    def offline(self) -> "Git":
        """One that does not fetch what a partial clone lacks. A git that is too old to be told so finds no way to."""
        environment = {**self._environment, "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
        return Git(self.folder, self._settings, environment)

    def output(self, *args: str, stdin: bytes = b"") -> bytes:
        """What a command that must succeed prints."""
        done = self.attempt(*args, stdin=stdin)
        if done.returncode:
            raise AftershockError(
                f"`git {args[0]}` failed: {complaint(done)}. Check the repository with `git status` and `git fsck`."
            )
        return done.stdout

    def attempt(self, *args: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        if self.limit:
            with self.limit.lazy_fetch() as allowed:
                return self.unattended(*args, stdin=stdin, seconds=allowed)
        with self.start(*args, stderr=subprocess.PIPE) as process:
            stdout, stderr = process.communicate(stdin)
        return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)

    def unattended(self, *args: str, stdin: bytes = b"", seconds: float) -> subprocess.CompletedProcess[bytes]:
        """Like `attempt`, with no terminal for ssh to ask questions on. Raises `subprocess.TimeoutExpired`."""
        process = self.start(*args, stderr=subprocess.PIPE, apart=True)
        try:
            stdout, stderr = process.communicate(stdin, seconds)
        except BaseException:  # in its own session, it does not get our Ctrl-C
            end(process)
            raise
        return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)

    def start(self, *args: str, stderr: int = subprocess.DEVNULL, apart: bool = False) -> subprocess.Popen[bytes]:
        settings = [word for key, value in self._settings.items() for word in ("-c", f"{key}={value}")]
        try:
            return subprocess.Popen(
                ["git", *settings, *args],
                cwd=self.folder,
                env={name: value for name, value in (os.environ | self._environment).items() if value != UNSET},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                start_new_session=apart,
            )
        except OSError as error:
            raise AftershockError(f"Could not run git ({error.strerror}). Install git and put it on PATH.") from error


def end(process: subprocess.Popen[bytes]) -> None:
    """One that was started `apart`, with all that it started. It is asked first, so that git removes its locks."""
    if sys.platform == "win32":
        process.kill()
        return
    with process, suppress(ProcessLookupError, PermissionError):  # macOS says the second of a group that has ended
        os.killpg(process.pid, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(2)
        os.killpg(process.pid, signal.SIGKILL)


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    """The first thing that git objected to."""
    lines = decode(done.stderr).splitlines()
    errors = [line.partition(": ")[2] for line in lines if line.startswith(("fatal: ", "error: "))]
    return (errors or lines or [f"exit status {done.returncode}"])[0].rstrip(".")


def decode(data: bytes) -> str:
    """Git's bytes as text, the same in every locale and without loss."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def records(output: bytes) -> list[str]:
    """The items of a command's `-z` output."""
    return decode(output).split("\0")[:-1]
