"""From a repository and GitLab Orbit to all that the gate needs; or from pinned evidence, if Orbit cannot answer."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Final

from msgspec.structs import replace

from aftershock import git
from aftershock.api.examination import context_of
from aftershock.api.replaying import read_evidence
from aftershock.api.workspace import StrPath, Workspace
from aftershock.diff.links import with_links
from aftershock.diff.own_files import with_own_files
from aftershock.forges import orbit
from aftershock.forges.address import Address, gitlab_address
from aftershock.forges.locating import credentials_of
from aftershock.forges.orbit.edits import Ends
from aftershock.forges.orbit.queries import Orbit
from aftershock.forges.orbit.readiness import NotReadyError
from aftershock.gate import policy
from aftershock.gate.evidence.inputs import Inputs, changed_paths, content_of
from aftershock.git.fetching import Fetcher
from aftershock.git.hunks import hunks
from aftershock.git.remotes import remotes
from aftershock.index.files import category
from aftershock.index.revision import FactStore, Revision
from aftershock.model.answers.provenance import Provenance
from aftershock.model.answers.report import Limitation
from aftershock.model.change import Change
from aftershock.model.errors import AftershockError
from aftershock.model.graph import Graph
from aftershock.model.tree import Tree
from aftershock.support.environment import seconds
from aftershock.support.notices import notify
from aftershock.support.web import Client, WebError

_WAIT: Final = 180
_RETRIES: Final = 6
_PINNED: Final = Limitation("Orbit could not answer, so the graph is from evidence that was pinned for this change")
_FIXES: Final = {
    400: "Orbit must take GQL, as it does from GitLab 19.6 on.",
    401: "Set GITLAB_TOKEN to a token with the read_api scope; a job token does not serve.",
    403: "Orbit needs Premium or Ultimate, a top-level group that has it turned on, and a token with read_api.",
    404: "Check that this GitLab has Orbit turned on, and that the token may read the project.",
}

_Found = tuple[Graph, Change, Provenance]


def examine(
    workspace: Workspace,
    compared: git.Comparison,
    *,
    hops: int | None,
    edges: Sequence[str] | None,
    record: StrPath | None,
    pinned: StrPath | None,
) -> Inputs:
    wait = seconds("AFTERSHOCK_ORBIT_WAIT", _WAIT, may_be_zero=True)
    repo, base, head = workspace.repo, compared.base, compared.head
    chosen = policy.for_change(base=base, head=head, target=compared.target, config=workspace.config)
    notify(chosen.notice)
    rules = policy.overridden(chosen.policy, hops=hops, edges=edges)
    own = {repo.relative(Path(file).absolute()) for file in (record, pinned) if file is not None}
    aside = own - base.files.keys() if compared.head_name == "working tree" else set()
    role = Revision(head, rules.files, FactStore(None, None)).role
    ends = Ends(base, head, compared.base_commit, rules.files, category, role, hunks, aside)
    try:
        graph, change, provenance = _asked(repo, ends, wait)
    except NotReadyError as trouble:
        if pinned is None:
            raise
        try:
            graph, change, provenance = _pinned(Path(pinned), ends)
        except AftershockError as error:
            raise AftershockError(f"{trouble} --pinned does not serve: {error}") from error
        notify(f"{trouble.cause}, so the pinned evidence is used")
    change = replace(change, files=tuple(with_links(change.files, base, head)))
    change = with_own_files(change, base, head, workspace.given)
    return Inputs(graph, change, rules, context_of(compared, chosen, change), None, provenance)


def _asked(repo: git.Repository, ends: Ends, wait: float) -> _Found:
    address = gitlab_address(remotes(repo))
    if address.token is None:
        raise AftershockError(f"Orbit needs a token. {_FIXES[401]}")
    try:
        with address.client() as client:
            return _patiently(Orbit(client, _project_id(client, address)), ends, _Trees(repo, ends, address), wait)
    except WebError as error:
        if error.status in _FIXES and not error.limited:
            raise AftershockError(f"{error} {_FIXES[error.status]}") from error
        fix = "Add GitLab Credits" if error.status == 402 else "Try again later"
        raise NotReadyError(str(error).removesuffix("."), f"{fix}, or check without --graph orbit.") from error


def _project_id(client: Client, address: Address) -> int:
    if address.project.isdecimal():
        return int(address.project)
    project = client.json("GET", address.route)
    if not isinstance(project, dict) or not isinstance(id := project.get("id"), int):
        raise AftershockError(f"GitLab gave no id for {address.project!r}. Set CI_PROJECT_ID to the project's number.")
    return id


def _patiently(source: Orbit, ends: Ends, trees: "_Trees", wait: float) -> _Found:
    for retry in range(1, _RETRIES + 1) if wait else ():
        try:
            return orbit.compare(source, ends, trees)
        except NotReadyError as trouble:
            if not trouble.may_pass:
                raise
            notify(f"{trouble.cause}; asking again in {wait / _RETRIES:g} s ({retry} of {_RETRIES})")
        time.sleep(wait / _RETRIES)
    return orbit.compare(source, ends, trees)


def _pinned(file: Path, ends: Ends) -> _Found:
    """The same base and the same changed content are the same two trees, whatever the head's commit is called."""
    name = repr(str(file))
    recorded = read_evidence(file, name).inputs
    context, change = recorded.context, recorded.change
    is_same = changed_paths(change) == set(ends.paths) and context.content == content_of(ends.head, change)
    if context.base != ends.base_commit or not is_same:
        raise AftershockError(f"{name} is the evidence of another change, from {context.base[:12]!r}.")
    if recorded.policy.files != ends.rules:
        raise AftershockError(f"{name} was recorded under other `[files]` rules.")
    provenance = recorded.orbit or Provenance("", (), ())
    limitations = tuple(dict.fromkeys((_PINNED, *provenance.limitations)))
    return recorded.graph, change, replace(provenance, limitations=limitations)


class _Trees:
    def __init__(self, repo: git.Repository, ends: Ends, address: Address) -> None:
        self._repo, self._ends, self._address = repo, ends, address

    def at(self, commit: str) -> Tree | None:
        if commit == self._ends.base_commit:
            return self._ends.base
        # A merge request's clone seldom has the tip of the default branch.
        fetcher = Fetcher(self._repo, {}, credentials_of(self._address))
        return self._repo.tree(commit) if fetcher.commit(self._address.remote, commit) else None

    def is_ahead(self, commit: str) -> bool:
        return self._repo.merge_base(commit, self._ends.base_commit) == self._ends.base_commit
