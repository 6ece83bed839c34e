"""Export what other repositories need to know of ours."""

from pathlib import Path

from aftershock.api.workspace import Progress, StrPath, opened
from aftershock.git.naming import repository_name
from aftershock.model.errors import AftershockError
from aftershock.model.system.surface import Exported
from aftershock.system.map.names import forge_name
from aftershock.system.surfaces import codec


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
        surface = codec.stored(name, commit, tree, workspace.index(rules, embedded=True))
    content = codec.packed(surface)
    if output is not None:
        save(Path(output), content, "--output")
    if store and url:
        with Location(url, name).open("surface", write=True) as shared:
            surfaces.put(shared, content)
    packages = tuple(dict.fromkeys(package.name for package in surface.api.packages))
    counts = len(surface.nodes), len(surface.tests), len(surface.endpoints)
    return Exported(name, commit, len(content), packages, *counts, surface.unread)
