"""Looking after the cache. No answer depends on it, so all of this is safe while other runs go on."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from aftershock.api.workspace import StrPath, opened
from aftershock.git.tracking import own_cache_dir
from aftershock.model.answers.cache import CacheInfo
from aftershock.model.errors import AftershockError
from aftershock.support import environment

if TYPE_CHECKING:
    from aftershock.index.cache_folder import CacheFolder


def cache_info(*, repo: StrPath = ".") -> CacheInfo:
    """Where the cache is, and how much it holds."""
    from aftershock.index.cache_folder import LINKED, size_limit

    folder = _folder(repo)
    entries = folder.entries()
    return CacheInfo(
        folder=str(folder.root),
        size=sum(entry.size for entry in entries),
        max_size=size_limit(),
        revisions=sum(entry.is_current and entry.file.suffix == LINKED for entry in entries),
        outdated_size=sum(entry.size for entry in entries if not entry.is_current),
    )


def prune_cache(*, repo: StrPath = ".", max_size: str | None = None) -> int:
    """Delete what other versions wrote, then the least recently used until the rest fits. Returns the bytes freed.

    `max_size` is written like "200MB", and is by default the cache's own bound.
    """
    from aftershock.index.cache_folder import parse_size, size_limit

    limit = size_limit() if max_size is None else parse_size(str(max_size), "--max-size")
    folder = _folder(repo)
    return _delete(folder, folder.surplus(limit, spare_other_versions=False))


def clear_cache(*, repo: StrPath = ".") -> int:
    """Delete all that any version of aftershock wrote in the cache folder. Returns the bytes freed."""
    folder = _folder(repo)
    return _delete(folder, [entry.file for entry in folder.entries()])


def _folder(repo: StrPath) -> "CacheFolder":
    from aftershock.index.cache_folder import CacheFolder

    if named := environment.folder("AFTERSHOCK_CACHE_DIR"):  # then there need be no repository
        return CacheFolder(named)
    with opened(repo, None, True, None) as workspace:
        return CacheFolder(own_cache_dir(workspace.repo))


def _delete(folder: "CacheFolder", files: Iterable[Path]) -> int:
    freed = 0
    for file in files:
        try:
            size = file.stat().st_size
            file.unlink()
            freed += size
        except FileNotFoundError:  # another run was quicker
            pass
        except OSError as error:
            message = f"Cannot delete {str(file)!r}: {error.strerror}. Check the permissions of its folder."
            raise AftershockError(message) from error
    folder.remove_empty_folders()
    return freed
