"""Files named by someone who may read the repository and nothing else."""

import os
from pathlib import Path

from aftershock.api.workspace import StrPath, opened
from aftershock.model.errors import AftershockError


def file_inside(repo: StrPath, typed: str) -> Path:
    """The regular file at a path from the root. What is said of one outside does not tell whether it exists."""
    with opened(repo, None, False, None) as workspace:
        found = workspace.repo
        file = Path(os.path.realpath(found.root / typed))
        is_private = any(file.is_relative_to(folder.resolve()) for folder in (found.git_dir, found.common_dir))
        if is_private or not file.is_relative_to(found.root):
            raise AftershockError(f"{typed!r} is outside the working tree, or links out of it. Name a file inside it.")
        if not file.is_file():
            raise AftershockError(f"There is no file {typed!r}. Give its path from the repository's root.")
        return file
