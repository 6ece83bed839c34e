"""Where another repository's surface comes from: its checkout, a file that it exported, or the shared store."""

import os
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace

from aftershock import git
from aftershock.gate import policy
from aftershock.git.remotes import repository_name
from aftershock.git.tracking import own_cache_dir
from aftershock.index import Index
from aftershock.index.fact_store import Progress
from aftershock.model.answers.memory import Forbidden, MemoryUnavailable
from aftershock.model.errors import AftershockError
from aftershock.model.system.map import STORE, Repo
from aftershock.support.notices import notify
from aftershock.system.surfaces import codec
from aftershock.system.surfaces.surface import Surface, UnreadableError

FromCheckout = Callable[[str, Path, str], Surface]
"""`from_checkout`, with its options set."""
FromStore = Callable[[str], bytes | None]
"""The surface file that the shared store has under a repository's name, if any."""


class Sources:
    """Reads the surfaces that one map names, each once. A store that is down is waited for once, not once for each."""

    def __init__(self, ours: git.Repository, folder: Path, checkout: FromCheckout, store: FromStore) -> None:
        """`folder` is where the map's paths start."""
        self._ours, self._folder, self._checkout, self._store = ours, folder, checkout, store
        self._known: dict[str, Surface | UnreadableError] = {}
        self._is_store_down = False

    def load(self, name: str, entry: Repo) -> Surface:
        """From the entry's checkout, or else from its surface. The `UnreadableError` is empty if it names neither."""
        if name not in self._known:
            self._known[name] = self._first_readable(name, entry)
        if isinstance(found := self._known[name], UnreadableError):
            raise found
        return found

    def _first_readable(self, name: str, entry: Repo) -> Surface | UnreadableError:
        checkout, file = (self._folder / os.path.expanduser(path) for path in (entry.checkout, entry.surface))
        ways: list[Callable[[], Surface]] = []
        if entry.checkout:
            ways.append(lambda: self._checkout(name, checkout, entry.rev or "HEAD"))
        if entry.surface:
            ways.append(lambda: self._from_store(name, entry) if entry.surface == STORE else from_file(file))
        reasons = []
        for read in ways:
            try:
                return replace(read(), repo=name)
            except UnreadableError as error:
                reasons.append(str(error))
        return UnreadableError(" ".join(reasons))

    def _from_store(self, name: str, entry: Repo) -> Surface:
        owner = repository_name(self._ours).rpartition("/")[0]
        beside_ours = [f"{owner}/{name}"] if owner and "/" not in name else []
        names = [each.lower() for each in ([entry.remote] if entry.remote else [*beside_ours, name])]
        refused = []
        for each in names if not self._is_store_down else ():
            try:
                if (content := self._store(each)) is not None:
                    return _unpacked(content, "Its surface in the store")
            except Forbidden:
                refused.append(each)
            except MemoryUnavailable as error:
                notify(str(error))  # it names hosts and paths of this machine, so it is kept out of the report
                self._is_store_down = True
                break
        if self._is_store_down:
            raise UnreadableError(
                "Its surface is in the store, which could not be read. See the log for why, and check again."
            )
        if refused:
            raise UnreadableError(
                f"The store's token may not read {refused[0]!r}. Grant it `read` there, on the server."
            )
        fix = "Run `aftershock map export --store` in its CI, and give it that `remote` in the map."
        raise UnreadableError(f"The store has no surface of {' or '.join(map(repr, names))}. {fix}")


def from_checkout(
    name: str,
    folder: Path,
    rev: str = "HEAD",
    *,
    cache: bool = True,
    named_cache_dir: Path | None = None,
    progress: Progress | None = None,
) -> Surface:
    """It goes through the form of the file, so that a checkout and its export give the same answer."""
    try:
        # Git would climb out of an empty folder, such as a submodule that was never fetched, and find our repository.
        if not (folder / ".git").exists() and not (folder / "objects").is_dir():
            trouble = "is not the root of a git clone" if folder.exists() else "does not exist"
            raise UnreadableError(f"Its checkout {trouble}. Clone it there, or correct `checkout` in the map.")
        with git.Repository(folder, is_ours=False) as repo:
            if (commit := repo.find(rev)) is None:
                raise UnreadableError(f"Its checkout has no commit {rev!r}. Fetch it, or correct `rev` in the map.")
            tree, key = repo.tree(commit), sha256(name.encode()).hexdigest()[:16]
            cache_dir = named_cache_dir / "repos" / key if named_cache_dir else own_cache_dir(repo)
            index = Index(cache_dir if cache else None, policy.for_tree(tree, None).files, progress)
            return codec.loaded(codec.stored(name, commit, tree, index))
    except AftershockError as error:
        message = str(error).replace(str(folder.resolve()), name).replace(str(folder), name)
        raise UnreadableError(f"Its checkout cannot be read. {message}") from error
    except (OSError, ValueError) as error:
        raise UnreadableError(f"Its checkout cannot be read: {_cause(error)}. Check `checkout` in the map.") from error


def from_file(file: Path) -> Surface:
    try:
        if file.exists() and not file.is_file():  # a pipe or a device might never end
            raise UnreadableError("Its surface is not a file. Correct `surface` in the map.")
        with file.open("rb") as stream:
            content = stream.read(min(file.stat().st_size, codec.MOST_BYTES))
    except (OSError, ValueError) as error:
        fix = "Fetch what its `aftershock map export` wrote, or correct `surface` in the map."
        raise UnreadableError(f"Its surface file cannot be read: {_cause(error)}. {fix}") from error
    return _unpacked(content, "Its surface file")


def _unpacked(content: bytes, title: str) -> Surface:
    try:
        return codec.unpacked(content)
    except codec.UnusableError as error:
        raise UnreadableError(f"{title} {error}") from error


def _cause(error: Exception) -> str:
    return (error.strerror if isinstance(error, OSError) else None) or "its path is not valid"
