"""Hold evidence against a repository, by building its graph and its change again.

A file's own digests show that it is whole, but anyone can compute those. This shows that it is true of the code.
"""

from collections.abc import Iterator

from msgspec.structs import asdict

from aftershock import git
from aftershock.diff import MergeTarget, compare
from aftershock.gate import policy
from aftershock.gate.evidence.codec import Recording
from aftershock.gate.evidence.inputs import Inputs, changed_paths, content_of, file_digests
from aftershock.git.tree import GitTree
from aftershock.git.worktree import staged_tree
from aftershock.index import Index
from aftershock.index.files import category
from aftershock.model.errors import AftershockError
from aftershock.model.tree import Tree, entries_of
from aftershock.model.version import __version__
from aftershock.support.notices import notify

_UNCOMMITTED = ("working tree", "index", "patch")


def hold_against(repo: git.Repository, index: Index, recording: Recording, name: str) -> None:
    """Raises unless they agree. What a repository cannot vouch for is told in a note."""
    inputs, context = recording.inputs, recording.inputs.context
    base = _commit(repo, context.base, name)
    coverage_files = {file.name for file in inputs.coverage.files} if inputs.coverage else set()
    aside = coverage_files - changed_paths(inputs.change)
    if context.head in _UNCOMMITTED:
        head = _uncommitted(repo, base, inputs, aside, name)
    else:
        head = _commit(repo, context.head, name)

    if inputs.orbit:
        _verify_files(inputs, base, head, aside, name)
        notify("not verified: the graph and the changed definitions, which came from Orbit", *_unverified(inputs, base))
        return

    if merge := inputs.change.merge:
        _commit(repo, merge.tip, name)
    target = MergeTarget(repo, context.base, merge.tip) if merge else None
    graph, change = compare(index, base, head, target=target, reports=aside)
    differing = file_digests(graph).items() ^ file_digests(inputs.graph).items()
    found = change, content_of(head, change), graph.left_out
    if differing or found != (inputs.change, context.content, inputs.graph.left_out):
        what = f"the graph of {min(differing)[0]!r}" if differing else "the change"
        if recording.engine != __version__:
            # Still no success, or a forger would only have to name another release.
            _verify_files(inputs, base, head, aside, name)
            notify(*_unverified(inputs, base))
            raise AftershockError(
                f"The graph and the changed definitions in {name} cannot be checked by this release, {__version__}, "
                f"whose analysis differs. To check them, run aftershock {recording.engine}, which recorded it."
            )
        fix = "Do not trust it; record it again, or verify it with the very commit of aftershock that recorded it."
        raise AftershockError(f"{name} does not match this repository: {what} differs. {fix}")

    head_name = f"the recorded {context.head}" if context.head in _UNCOMMITTED else context.head[:12]
    merged = f", merged with {merge.tip[:12]}" if merge else ""
    notify(f"verified: the graph and the change are those from {context.base[:12]} to {head_name}{merged}")
    notify(*_unverified(inputs, base))


def _verify_files(inputs: Inputs, base: Tree, head: Tree, aside: set[str], name: str) -> None:
    """What git alone can tell, whoever made the graph."""
    change = inputs.change
    if _differing(base, head) - aside != changed_paths(change) or content_of(head, change) != inputs.context.content:
        raise AftershockError(f"{name} does not match this repository: the change differs. Record it again.")
    notify("verified: the changed files and their content")


def _commit(repo: git.Repository, id: str, name: str) -> GitTree:
    if repo.find(id) != id:
        raise AftershockError(
            f"{name} does not match this repository, which lacks the commit {id!r}. "
            "Run `git fetch`, or verify it in the repository that it was recorded in."
        )
    return repo.tree(id)


def _uncommitted(repo: git.Repository, base: Tree, inputs: Inputs, aside: set[str], name: str) -> GitTree:
    """The first of the repository's present states that is the recorded head."""
    recorded, hint = changed_paths(inputs.change), ""
    for tree in _states(repo, base, recorded):
        differing = (_differing(base, tree) - aside) ^ recorded
        if not differing and content_of(tree, inputs.change) == inputs.context.content:
            return tree
        hint = hint or (f"{min(differing)!r} differs" if differing else "a changed file has other content")
    raise AftershockError(
        f"{name} does not match this repository: it is of an uncommitted {inputs.context.head}, which is not in the "
        f"working tree, the index or HEAD ({hint}). Put that change back on {inputs.context.base[:12]}."
    )


def _differing(base: Tree, head: Tree) -> set[str]:
    return {path for path, _ in entries_of(base).items() ^ entries_of(head).items()}


def _states(repo: git.Repository, base: Tree, recorded: set[str]) -> Iterator[GitTree]:
    if repo.has_work_tree:
        tree = git.working_tree(repo)
        for path in tree.files.keys() - base.files.keys() - recorded:
            if category(path, tree) in ("data", "prose"):  # such as the reports, and the evidence itself
                tree.remove(path)
        yield tree
        yield staged_tree(repo)
    if commit := repo.find("HEAD"):
        yield repo.tree(commit)


def _unverified(inputs: Inputs, base: Tree) -> Iterator[str]:
    try:
        own = asdict(policy.for_tree(base, None))
    except AftershockError:
        own = {}
    if keys := [f"`{key}`" for key, value in asdict(inputs.policy).items() if own.get(key) != value]:
        yield f"not verified: the recorded policy differs from the base commit's in {', '.join(keys)}"
    if inputs.system:
        yield "not verified: the system map, and what was found through it, which the repository alone cannot show"
    if inputs.coverage:
        yield "not verified: the coverage, which the repository does not hold"
