"""The surfaces of other repositories, and what our own offers them."""

import os
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace

from aftershock import git
from aftershock.api.workspace import Progress, StrPath, Workspace, opened, own_cache_dir
from aftershock.diff.withdrawals import doubted
from aftershock.gate import policy
from aftershock.git.naming import repository_name
from aftershock.index import Index
from aftershock.model.answers.memory import Forbidden, MemoryUnavailable
from aftershock.model.change import Change
from aftershock.model.errors import AftershockError
from aftershock.model.graph import Graph
from aftershock.model.policy import Policy
from aftershock.model.system.map import STORE, Repo
from aftershock.model.system.surface import Exported, Offers, Surface, Unread
from aftershock.model.tree import Tree
from aftershock.support.notices import notify
from aftershock.system.map.names import forge_name
from aftershock.system.surfaces import codec as surface_file
from aftershock.system.surfaces.offers import offers_of
from aftershock.system.tracing import surface_of


def export_surface(
    *,
    output: StrPath | None = None,
    store: bool = False,
    rev: str = "HEAD",
    repo_name: str | None = None,
    repo: StrPath = ".",
    config: StrPath | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> Exported:
    """Write what a commit offers to other repositories and takes from them: to a file, the store, or both."""
    from aftershock.review.snapshots import surfaces
    from aftershock.review.stores import Location
    from aftershock.review.stores.interface import storable
    from aftershock.review.stores.settings import configured_url
    from aftershock.support.files import ensure_writable, save

    url = configured_url()
    if output is None and not store:
        raise AftershockError("There is nowhere to put the surface. Add --output FILE, or --store.")
    if store and not url:
        raise AftershockError("--store needs a store that others can read. Set AFTERSHOCK_STORE_URL.")
    if output is not None:
        ensure_writable(Path(output), "--output")
    with opened(repo, config, cache, progress) as workspace:
        name = storable(forge_name(repo_name or "") or repository_name(workspace.repo))
        commit = workspace.repo.resolve(rev)
        tree, rules = workspace.revision(commit)
        surface = _surface(name, commit, tree, workspace.index(rules, embedded=True))
    content = surface_file.packed(surface)
    if output is not None:
        save(Path(output), content, "--output")
    if store and url:
        with Location(url, name).open("surface", write=True) as shared:
            surfaces.put(shared, content)
    packages = tuple(dict.fromkeys(package.name for package in surface.offer.packages))
    counts = len(surface.nodes), len(surface.tests), len(surface.endpoints)
    return Exported(name, commit, len(content), packages, *counts, surface.unread)


class Surfaces:
    """Reads the surfaces that one map names. A store that is down is waited for once, not once for each."""

    def __init__(
        self, workspace: Workspace, folder: Path, *, cache: bool = True, progress: Progress | None = None
    ) -> None:
        """`folder` is where the map's paths start."""
        self._workspace, self._folder, self._cache, self._progress = workspace, folder, cache, progress
        self._outage = ""

    def load(self, name: str, entry: Repo) -> Surface | Unread:
        """From the entry's checkout, or else from its surface."""
        found: list[Surface | Unread] = []
        if entry.checkout:
            checkout = self._folder / os.path.expanduser(entry.checkout)
            named = self._workspace.named_cache_dir
            found.append(_from_checkout(name, checkout, entry.rev or "HEAD", self._cache, self._progress, named))
        if entry.surface and not any(isinstance(each, Surface) for each in found):
            file = self._folder / os.path.expanduser(entry.surface)
            found.append(self._stored(name, entry) if entry.surface == STORE else _from_file(name, file))
        return _first(name, found)

    def _stored(self, name: str, entry: Repo) -> Surface | Unread:
        from aftershock.review.stores.settings import configured_url

        if not (url := configured_url()):
            return Unread(name, "Its surface is in the store, and none is named. Set AFTERSHOCK_STORE_URL.")
        owner = repository_name(self._workspace.repo).rpartition("/")[0]
        guessed = [f"{owner}/{name}"] if owner and "/" not in name else []
        try:
            if not self._outage:
                return _from_store(name, url, [entry.remote] if entry.remote else [*guessed, name])
        except MemoryUnavailable as error:
            self._outage = _unavailable(error)
        return Unread(name, self._outage)


def load_surface(
    name: str,
    *,
    checkout: Path | None = None,
    rev: str | None = None,
    file: Path | None = None,
    cache: bool = True,
    named_cache_dir: Path | None = None,
    progress: Progress | None = None,
) -> Surface | Unread:
    """A repository's surface from its checkout at `rev`, by default its HEAD, or else from a file."""
    if checkout is not None:
        return _first(name, [_from_checkout(name, checkout, rev or "HEAD", cache, progress, named_cache_dir)])
    return _first(name, [] if file is None else [_from_file(name, file)])


def own_offers(workspace: Workspace, base: Tree, head: Tree, rules: Policy, graph: Graph, change: Change) -> Offers:
    """What we offer before and after a change. The graph is the head's."""
    with workspace.index(rules).sides(base, head) as (old, new):
        return replace(offers_of(old, new), doubted=(*doubted(old, new, graph, change),) if change.withdrawn else ())


def _first(name: str, found: Sequence[Surface | Unread]) -> Surface | Unread:
    if found and isinstance(found[-1], Surface):
        return replace(found[-1], repo=name)
    reasons = " ".join(each.reason for each in found if isinstance(each, Unread))
    return Unread(name, reasons or "The map does not say where it is. Give it a `checkout` or a `surface`.")


def _surface(name: str, commit: str, tree: Tree, index: Index) -> Surface:
    graph = index.graph(tree)
    with index.sides(tree) as (side,):
        surface = surface_of(name, commit, graph, side.offer(), side.external_uses(graph))
    notify(*index.notices)
    return surface


def _from_checkout(
    name: str, folder: Path, rev: str, cache: bool, progress: Progress | None, named: Path | None
) -> Surface | Unread:
    """`named` is the folder for all caches, if there is one."""
    # Git would climb out of an empty folder, such as a submodule that was never fetched, and find our repository.
    try:
        if not (folder / ".git").exists() and not (folder / "objects").is_dir():
            trouble = "is not the root of a git clone" if folder.exists() else "does not exist"
            return Unread(name, f"Its checkout {trouble}. Clone it there, or correct `checkout` in the map.")
        with git.Repository(folder, is_ours=False) as repo:
            if (commit := repo.find(rev)) is None:
                return Unread(name, f"Its checkout has no commit {rev!r}. Fetch it, or correct `rev` in the map.")
            tree = repo.tree(commit)
            own = named / "repos" / sha256(name.encode()).hexdigest()[:16] if named else own_cache_dir(repo)
            index = Index(own if cache else None, policy.for_tree(tree, None).files, progress, embedded=True)
            return _surface(name, commit, tree, index)
    except AftershockError as error:
        message = str(error)
        for spelling in (folder.resolve(), folder):
            message = message.replace(str(spelling), name)
        return Unread(name, f"Its checkout cannot be read. {message}")
    except (OSError, ValueError) as error:
        return Unread(name, f"Its checkout cannot be read: {_cause(error)}. Check `checkout` in the map.")


def _from_file(name: str, file: Path) -> Surface | Unread:
    try:
        if file.exists() and not file.is_file():  # a pipe or a device might never end
            return Unread(name, "Its surface is not a file. Correct `surface` in the map.")
        with file.open("rb") as stream:
            content = stream.read(min(file.stat().st_size, surface_file.MOST_BYTES))
    except (OSError, ValueError) as error:
        fix = "Fetch what its `aftershock map export` wrote, or correct `surface` in the map."
        return Unread(name, f"Its surface file cannot be read: {_cause(error)}. {fix}")
    return _unpacked(name, content, "Its surface file")


def _from_store(name: str, url: str, known_as: Sequence[str]) -> Surface | Unread:
    """Raises `MemoryUnavailable` only for what would befall any other repository too."""
    from aftershock.review.snapshots import surfaces
    from aftershock.review.stores import Location
    from aftershock.review.stores.interface import storable

    names, refusals = [storable(each.lower()) for each in known_as], []
    for each in names:
        try:
            with Location(url, each).open("surface", write=False) as store:
                content = surfaces.get(store)
        except Forbidden:
            refusals.append(each)
            continue
        if content is not None:
            return _unpacked(name, content, "Its surface in the store")
    if refusals:
        return Unread(name, f"The store's token may not read {refusals[0]!r}. Grant it `read` there, on the server.")
    fix = "Run `aftershock map export --store` in its CI, and give it that `remote` in the map."
    return Unread(name, f"The store has no surface of {' or '.join(map(repr, names))}. {fix}")


def _unpacked(name: str, content: bytes, title: str) -> Surface | Unread:
    try:
        return surface_file.unpacked(content)
    except surface_file.UnusableError as error:
        return Unread(name, f"{title} {error}")


def _unavailable(error: MemoryUnavailable) -> str:
    """The cause names hosts and paths of this machine, so it is told but kept out of the report."""
    notify(str(error))
    return "Its surface is in the store, which could not be read. See the log for why, and check again."


def _cause(error: Exception) -> str:
    return (error.strerror if isinstance(error, OSError) else None) or "its path is not valid"
