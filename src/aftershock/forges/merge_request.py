"""From a CI's event, or a number, to the two commits to compare, both in the clone with the history between them."""

import os
from collections.abc import Mapping
from typing import Final

from msgspec.structs import replace

from aftershock.forges.address import Address, address_of
from aftershock.forges.events import Event, commit_id, event_of_ci
from aftershock.git.fetching import Fetcher
from aftershock.git.remotes import remotes
from aftershock.git.repository import Repository
from aftershock.model.answers.publishing import MergeRequest
from aftershock.model.errors import AftershockError
from aftershock.support.notices import notify

_HEAD_REFS: Final = {"GitLab": "refs/merge-requests/{}/head", "GitHub": "refs/pull/{}/head"}
_PARENT: Final = "aftershock-parent"


def locate(repo: Repository, named: Event | None, base: str | None, head: str | None) -> MergeRequest:
    """`named` has the forge and number that the user gave, and `base` and `head` override what is found."""
    event = event_of_ci()
    if named and event and event.forge == named.forge and named.number in event.opened:
        event = _of_branch(replace(event, number=named.number), repo)
    elif named and not (event and (event.forge, event.number) == (named.forge, named.number)):
        event = named
    if event is None:
        return MergeRequest(base=base, head=repo.resolve(head or "HEAD"))
    if event.number and (event is named or (event.forge == "GitHub" and not event.source)):
        event = _asked(event, repo, may_fail=base is not None or event is not named)

    clone = _Clone(repo, event)
    source = repo.resolve(head) if head else clone.source()
    tested = source if head or not event.queued else clone.required(event.queued, "queued commit")
    target = None if base else event.target
    is_push = not (base or event.target or event.number or event.queued)
    base = clone.named(base) if base else clone.base(tested)
    if base and not clone.fetcher.connect(base, tested):
        raise AftershockError(
            f"This clone is too shallow to find where the change starts, and cannot be deepened ({clone.why}). "
            "Clone all of it: `GIT_DEPTH: 0` on GitLab, `fetch-depth: 0` on GitHub."
        )
    if base and is_push:  # what a forced push dropped will not be merged with it
        base = repo.merge_base(base, tested) or base
    if base:
        clone.fetcher.blobs(base, tested)
    return MergeRequest(
        forge=event.forge,
        number=event.number,
        author=event.author,
        base=base,
        head=tested,
        source=source,
        target=target,
        test_merge=repo.resolve("HEAD") if tested == _merged_by_checkout(repo) else None,
    )


def is_overtaken(repo: Repository, request: MergeRequest, other_base: str) -> bool:
    """Whether a run on the same head that had `other_base` saw the target later than this one did."""
    if not (request.forge and request.target and request.base):
        return False
    if repo.find(other_base, offline=True) and repo.merge_base(other_base, request.base) == other_base:
        return False
    return _Clone(repo, event_of_ci() or Event(forge=request.forge)).tip(request.target) != request.base


def _of_branch(push: Event, repo: Repository) -> Event:
    """The job's verdict is that of its own commit, whichever the merge request has by now, or has yet."""
    try:
        return replace(_asked(push, repo, may_fail=False), source=push.source)
    except AftershockError:
        notify("The merge request cannot be read, so its target is taken to be the default branch.")
        return push


def _asked(event: Event, repo: Repository, *, may_fail: bool) -> Event:
    """The event, with what the forge knows of its merge request."""
    from aftershock.forges.rest import FORGES, explained
    from aftershock.support.web import WebError

    address = None
    try:
        address = address_of(event.forge, repo)
        with address.client() as client:
            state = FORGES[event.forge](client, address, event.number or 0).state()
    except AftershockError as error:
        if may_fail:  # posting will meet the same trouble, and tell of it
            return event
        cause = explained(error, address) if address and isinstance(error, WebError) else error
        raise AftershockError(f"Cannot tell what number {event.number} changes. {cause}") from error
    return replace(
        event, author=state.author, source=commit_id(state.head), target=state.target, base=commit_id(state.base)
    )


class _Clone:
    def __init__(self, repo: Repository, event: Event) -> None:
        self._repo, self._event = repo, event
        try:
            address = address_of(event.forge, repo)
        except AftershockError:  # the comparison needs no API
            address = None
        self._remote = address.remote if address else "origin"
        parent = _parent_remote(event, address, remotes(repo))
        self._target_remote = _PARENT if parent else self._remote
        self.fetcher = Fetcher(repo, parent, address.git_credentials if address else {})

    @property
    def why(self) -> str:
        return self.fetcher.failure or "the remote lacks it"

    def source(self) -> str:
        event = self._event
        if event.source:
            return self.required(event.source, "head")
        is_test_merge = os.getenv("GITHUB_REF") == f"refs/pull/{event.number}/merge"
        merged = _merged_by_checkout(self._repo) if is_test_merge else None
        return self.required(merged or self._repo.resolve("HEAD"), "head")

    def required(self, commit: str, what: str) -> str:
        ref = _HEAD_REFS[self._event.forge].format(self._event.number) if self._event.number else None
        if found := self.fetcher.commit(self._remote, commit, ref):
            return found
        raise AftershockError(
            f"The {what} {commit[:12]} is not in this clone, and cannot be fetched ({self.why}). "
            f"Check that `git fetch {self._remote}` works here, or run the job for the latest push."
        )

    def named(self, revision: str) -> str:
        """A base that the user gave."""
        if (commit := commit_id(revision)) or (commit := self._repo.find(revision)):
            return self.required(commit, "base")
        branch = revision.removeprefix(f"{self._remote}/")
        return self.tip(branch) or self._repo.resolve(revision)

    def base(self, head: str) -> str | None:
        """The target's tip if it can be had, since the policy is read there."""
        target, earlier = self._event.target, self._event.base
        if not target:
            return self.required(earlier, "base") if earlier else None
        tip = self.tip(target)
        why = self.why
        if tip and earlier and self.fetcher.connect(tip, head) and self._repo.merge_base(tip, head) == head:
            # It has been merged. Against the tip, a rerun would find no change and replace its report with a PASS.
            return self.fetcher.commit(self._target_remote, earlier) or tip
        if tip:
            return tip
        copy = None if self._event.parent else self._repo.find(f"refs/remotes/{self._remote}/{target}")
        # A runner that keeps its clone may have a copy from before the change began.
        is_stale = copy and earlier and self.fetcher.has(earlier) and self._repo.merge_base(copy, earlier) != earlier
        known = earlier if is_stale else copy or earlier
        if known and self.fetcher.commit(self._target_remote, known):
            notify(f"Cannot fetch {target!r} ({why}), so the base and the policy are those of {known[:12]}.")
            return known
        raise AftershockError(
            f"Cannot fetch the target branch {target!r} ({why}). "
            f"Check that `git fetch {self._remote}` works here, or pass --base."
        )

    def tip(self, branch: str) -> str | None:
        remote = self._target_remote
        return self.fetcher.tip(remote, f"refs/heads/{branch}", f"refs/remotes/{remote}/{branch}")


def _merged_by_checkout(repo: Repository) -> str | None:
    """The second parent of HEAD, from the commit's text, since a shallow clone hides parents."""
    header = repo.git.attempt("cat-file", "commit", "HEAD").stdout.partition(b"\n\n")[0].split(b"\n")
    parents = [line.split()[1].decode() for line in header if line.startswith(b"parent ")]
    return parents[1] if len(parents) == 2 else None


def _parent_remote(event: Event, address: Address | None, urls: Mapping[str, str]) -> dict[str, str]:
    """A fork has a branch of the target's name too, with whatever its owner put there."""
    if not event.parent or not address:
        return {}
    own, fork = urls.get(address.remote, "").removesuffix(".git"), os.getenv("CI_PROJECT_PATH")
    root = own.removesuffix(fork) if fork and own.endswith(f"/{fork}") else f"{address.server}/"
    return {_PARENT: f"{root}{event.parent}.git"}
