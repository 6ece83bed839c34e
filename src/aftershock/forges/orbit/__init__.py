"""The graph around a change, from GitLab Orbit's index of the default branch.

Orbit knows the old side only, and only the calls and inheritance that it could resolve. So we map the changed lines
to its definitions, walk back from those until nothing new joins, and give the gate that part of the graph. We err
towards WARN: a changed production file that holds anything which Orbit cannot show counts as not analysed.
"""

import time
from typing import Final

from msgspec.structs import replace

from aftershock.forges.address import Address, address_of
from aftershock.forges.orbit.assembly import Assembly, limitations
from aftershock.forges.orbit.edits import TreeDiff
from aftershock.forges.orbit.effects import mapped
from aftershock.forges.orbit.queries import Orbit
from aftershock.forges.orbit.readiness import NotReadyError, confirm_unchanged, ready_index
from aftershock.forges.orbit.walk import Walk
from aftershock.gate.evidence.inputs import Inputs, changed_paths, content_of
from aftershock.model.answers.provenance import Provenance
from aftershock.model.answers.report import Limitation
from aftershock.model.change import Change
from aftershock.model.errors import AftershockError
from aftershock.model.graph import Graph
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


def compare(diff: TreeDiff) -> _Found:
    """Waits a while for an index that is not ready, and then raises `NotReadyError`."""
    wait = seconds("AFTERSHOCK_ORBIT_WAIT", _WAIT, may_be_zero=True)
    address = address_of("GitLab", diff.repo)
    if address.token is None:
        raise AftershockError(f"Orbit needs a token. {_FIXES[401]}")
    try:
        with address.client() as client:
            orbit = Orbit(client, _project_id(client, address))
            for retry in range(1, _RETRIES + 1) if wait else ():
                try:
                    return _attempt(orbit, diff, address)
                except NotReadyError as trouble:
                    if not trouble.may_pass:
                        raise
                    notify(f"{trouble.cause}; asking again in {wait / _RETRIES:g} s ({retry} of {_RETRIES})")
                time.sleep(wait / _RETRIES)
            return _attempt(orbit, diff, address)
    except WebError as error:
        if error.status in _FIXES and not error.limited:
            raise AftershockError(f"{error} {_FIXES[error.status]}") from error
        fix = "Add GitLab Credits" if error.status == 402 else "Try again later"
        raise NotReadyError(str(error).removesuffix("."), f"{fix}, or check without --graph orbit.") from error


def from_evidence(recorded: Inputs, name: str, diff: TreeDiff) -> _Found:
    """The same base and the same changed content are the same two trees, whatever the head's commit is called."""
    context, change = recorded.context, recorded.change
    is_same = changed_paths(change) == set(diff.paths) and context.content == content_of(diff.head, change)
    if context.base != diff.base_commit or not is_same:
        raise AftershockError(f"{name} is the evidence of another change, from {context.base[:12]!r}.")
    if recorded.policy.files != diff.rules:
        raise AftershockError(f"{name} was recorded under other `[files]` rules.")
    provenance = recorded.orbit or Provenance("", (), ())
    limitations = tuple(dict.fromkeys((_PINNED, *provenance.limitations)))
    return recorded.graph, change, replace(provenance, limitations=limitations)


def _attempt(orbit: Orbit, diff: TreeDiff, address: Address) -> _Found:
    """Raises `NotReadyError` unless the index is whole, and the same, before and after."""
    orbit.start_over()
    index = ready_index(orbit, diff, address)
    walk = Walk(orbit, diff, index)
    edits = [edit for edit in diff.edits if edit.old_path and edit.old_path not in index.unread]
    walk.read_outlines(edit.old_path for edit in edits)
    effects = {edit.path: mapped(edit, walk.outlines[edit.old_path]) for edit in edits}
    walk.run(id for effect in effects.values() for id in effect.changes)
    confirm_unchanged(orbit, index)
    assembly = Assembly(diff, index, walk, effects)
    provenance = Provenance(index.commit, tuple(orbit.exchanges), tuple(limitations(diff, index)))
    return assembly.graph(), assembly.change(), provenance


def _project_id(client: Client, address: Address) -> int:
    if address.project.isdecimal():
        return int(address.project)
    project = client.json("GET", address.route)
    if not isinstance(project, dict) or not isinstance(id := project.get("id"), int):
        raise AftershockError(f"GitLab gave no id for {address.project!r}. Set CI_PROJECT_ID to the project's number.")
    return id
