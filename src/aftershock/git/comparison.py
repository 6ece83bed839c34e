"""The two ends of a change."""

from msgspec import Struct

from aftershock.git.base import default_base
from aftershock.git.repository import Repository
from aftershock.git.tree import GitTree
from aftershock.git.worktree import staged_tree, working_tree
from aftershock.model.errors import AftershockError


class Comparison(Struct, frozen=True):
    base: GitTree
    head: GitTree
    target: GitTree
    """The tip of the base branch, which may have moved on since the change left it."""
    base_commit: str
    head_name: str
    """A commit id, or words such as "working tree"."""
    target_commit: str


def compare(repo: Repository, *, base: str | None, head: str | None, staged: bool, patch: bytes | None) -> Comparison:
    """From the merge base to the head: a commit, the index, a patch, or else the working tree."""
    if (head is not None) + staged + (patch is not None) > 1:
        raise AftershockError("--head, --staged and --diff each name the head. Give only one of them.")
    head_commit = repo.resolve("HEAD" if head is None else head)
    base_name = default_base(repo) if base is None else base
    tip = repo.resolve(base_name)

    if patch is not None:
        from aftershock.git.patch import patched_tree

        # A patch does not say what it was made against, so it goes on the first of these that it fits.
        candidates = [head_commit if base is None else None, repo.merge_base(tip, head_commit), tip]
        start, head_tree = patched_tree(repo, patch, [commit for commit in dict.fromkeys(candidates) if commit])
        head_name = "patch"
    elif head is not None:
        start = _fork_point(repo, base_name, tip, head, [head_commit])
        head_tree, head_name = repo.tree(head_commit), head_commit
    else:
        start = _fork_point(repo, base_name, tip, "HEAD", [head_commit, *_being_merged(repo)])
        head_tree, head_name = (staged_tree(repo), "index") if staged else (working_tree(repo), "working tree")

    base_tree = repo.tree(start)
    return Comparison(base_tree, head_tree, base_tree if tip == start else repo.tree(tip), start, head_name, tip)


def _fork_point(repo: Repository, base_name: str, tip: str, head_name: str, heads: list[str]) -> str:
    if commit := repo.merge_base(tip, *heads):
        return commit
    names = f"{base_name.removeprefix('refs/remotes/').removeprefix('refs/heads/')!r} and {head_name!r}"
    if repo.shallow:
        raise AftershockError(
            f"{names} share no commit in this shallow clone. Run `git fetch --unshallow` and try again."
        )
    raise AftershockError(f"{names} share no history. Pass a --base that the change branched from.")


def _being_merged(repo: Repository) -> list[str]:
    """The other parents of an unfinished merge. What they bring from the base is no part of the change."""
    try:
        return (repo.git_dir / "MERGE_HEAD").read_text(encoding="ascii").split()
    except FileNotFoundError:
        return []
