"""Whether a file on disk may have come with the checkout, so that a change's author wrote it."""

import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from aftershock.git.command import records
from aftershock.git.repository import Repository
from aftershock.support import environment
from aftershock.support.notices import notify


def tracked(repo: Repository, folder: Path, prefixes: Iterable[str]) -> str | None:
    """A tracked path in `folder` that starts with one of the prefixes, or a link or submodule on the way there.

    Letter case is ignored, since some file systems ignore it.
    """
    if not repo.has_work_tree:
        return None
    spellings = {folder, Path(os.path.realpath(folder))}
    inside = [it.relative_to(repo.root) for it in spellings if it.is_relative_to(repo.root)]
    inside = [it for it in inside if it.parts[:1] != (".git",)]
    if not inside:
        return None
    on_the_way = {each.as_posix().casefold() for it in inside for each in (it, *it.parents)}
    starts = tuple((it / prefix).as_posix().casefold() for it in inside for prefix in prefixes)
    paths = records(repo.git.output("ls-files", "-z"))
    return next((path for path in paths if path.casefold() in on_the_way or path.casefold().startswith(starts)), None)


@lru_cache(maxsize=4)  # one look and one notice in a run
def named_folder(repo: Repository, variable: str, *prefixes: str) -> Path | None:
    """The folder that a variable names, unless a change can have committed the files that we would read there."""
    folder = environment.folder(variable)
    if folder and (path := tracked(repo, folder, prefixes)):
        notify(f"{variable} is not used, since git tracks {path!r} there. Untrack that, or name another folder.")
        return None
    return folder


def own_cache_dir(repo: Repository) -> Path:
    """It lies in the git folder, so no checkout can bring it along."""
    return repo.common_dir.absolute() / "aftershock/cache"
