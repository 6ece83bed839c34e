"""Where a commit lies. Of one that the clone lacks, both answers are no, and it is not fetched."""

import re

from aftershock.git.repository import Repository


def is_ancestor(repo: Repository, commit: str, head: str) -> bool:
    return _ancestry(repo, commit, head) == 0


def is_elsewhere(repo: Repository, commit: str, head: str) -> bool:
    """Whether it is known to be no ancestor of the head."""
    return _ancestry(repo, commit, head) == 1


def _ancestry(repo: Repository, *commits: str) -> int | None:
    if not all(re.fullmatch(r"[0-9a-f]{40,64}", commit) for commit in commits):
        return None
    return repo.git.offline.attempt("merge-base", "--is-ancestor", *commits).returncode
