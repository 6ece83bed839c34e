"""Bring into a CI's clone the commits that a comparison needs. No branch or file of the user's is written.

Nobody may be there to answer a prompt, so none is shown, and every fetch has a time limit.
"""

import os
import re
import subprocess
from collections.abc import Mapping
from typing import Final

from aftershock.git.command import FetchLimit, complaint, decode
from aftershock.git.repository import Repository

_FIRST_DEPTH: Final = 50
_DEEPER: Final = ("--deepen=100", "--deepen=1000", "--unshallow")
_SETTINGS: Final = {"http.lowSpeedLimit": "1", "http.lowSpeedTime": "60", "gc.auto": "0", "maintenance.auto": "false"}
_CREDENTIALS: Final = re.compile(r"(?<=//)[^/\s]*@")


class Fetcher:
    def __init__(self, repo: Repository, remotes: Mapping[str, str], credentials: Mapping[str, str]) -> None:
        """`remotes` adds some for now, by name and URL. `credentials` are settings to try if a plain fetch fails."""
        self._repo = repo
        own = {f"remote.{name}.url": url for name, url in remotes.items()}
        self._ways = [own, {**own, **credentials}] if credentials else [own]
        self._wanted: dict[str, list[str]] = {}
        self._git = repo.git.but(_SETTINGS, {"GCM_INTERACTIVE": "never"})
        self._limit = FetchLimit()
        self._silent: set[str] = set()
        """The remotes that have used up the time once, and are not waited for again."""
        self.failure = ""
        """Why the last fetch failed."""

    def has(self, id: str) -> bool:
        return bool(self._repo.find(id, offline=True))

    def commit(self, remote: str, id: str, ref: str | None = None) -> str | None:
        """The commit, if it is here or can be fetched: by its id, or else with a `ref` that leads to it."""
        for name in filter(None, (id, ref)):
            if self.has(id) or (self._fetch(remote, *self._shallowly(), name) and self.has(id)):
                self._wanted.setdefault(remote, []).append(name)
                return id
        return None

    def tip(self, remote: str, ref: str, copy: str) -> str | None:
        """The commit that the remote's `ref` has now, which is kept as the ref `copy`."""
        if self._repo.git.attempt("check-ref-format", ref).returncode:
            self.failure = f"{ref!r} is no name of a ref"
            return None
        if not self._fetch(remote, *self._shallowly(), f"+{ref}:{copy}"):
            return None
        self._wanted.setdefault(remote, []).append(ref)
        return self._repo.find(copy)

    def connect(self, base: str, head: str) -> bool:
        """Deepen until the merge base is certain. Having found one is not enough: a nearer one may be cut off."""
        for deeper in _DEEPER:
            for remote, names in self._wanted.items():
                if self._is_connected(base, head):
                    return True
                # A server may refuse a commit's id, and then its usual refs must do.
                _ = self._fetch(remote, deeper, *names) or self._fetch(remote, deeper)
        return self._is_connected(base, head)

    def blobs(self, base: str, head: str) -> None:
        """A partial clone fetches what a diff needs at once, and what a check needs one blob at a time."""
        if self._git.limit:
            for ends in ((base, head), (head, base)):  # the merge needs what the base has changed too
                self._git.attempt("diff-tree", "-r", "--shortstat", "--merge-base", *ends)

    def _is_connected(self, base: str, head: str) -> bool:
        cut = self._cut()
        return not cut or cut.isdisjoint(decode(self._repo.git.output("rev-list", f"{base}...{head}")).split())

    def _cut(self) -> set[str]:
        """The commits whose parents the clone lacks."""
        try:
            return set((self._repo.common_dir / "shallow").read_text(encoding="ascii").split())
        except FileNotFoundError:
            return set()

    def _shallowly(self) -> list[str]:
        return [f"--depth={_FIRST_DEPTH}"] if self._cut() else []

    def _fetch(self, remote: str, *arguments: str) -> bool:
        options = [argument for argument in arguments if argument.startswith("--")]
        names = [argument for argument in arguments if not argument.startswith("--")]
        command = "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *options, "--", remote, *names
        for settings in self._ways:
            if remote in self._silent:
                break
            try:
                done = self._git.but({}, _in_environment(settings)).unattended(*command, seconds=self._limit.seconds)
            except subprocess.TimeoutExpired:
                self._silent.add(remote)
                continue
            if not done.returncode:
                return True
            self.failure = _CREDENTIALS.sub("", _cause(done))
        if remote in self._silent:
            self.failure = self._limit.too_slow
        return False


def _cause(done: subprocess.CompletedProcess[bytes]) -> str:
    """Of a failed ssh, git says only that it could not read. What ssh said comes before."""
    before, is_ssh, _ = decode(done.stderr).partition("fatal: Could not read from remote repository")
    said = before.strip().splitlines()
    return said[-1].removeprefix("fatal: ").rstrip(".") if is_ssh and said else complaint(done)


def _in_environment(settings: Mapping[str, str]) -> dict[str, str]:
    """Settings that hold a token, kept out of the command line, which any process can read."""
    given = os.getenv("GIT_CONFIG_COUNT", "")
    first = int(given) if given.isdigit() else 0
    environment = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings.items(), first):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return environment
