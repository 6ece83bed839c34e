"""From a repository and GitLab Orbit to all that the gate needs; or from pinned evidence, if Orbit cannot answer."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from aftershock import git
from aftershock.api.examination import context_of
from aftershock.api.replay import read_evidence
from aftershock.api.workspace import StrPath, Workspace
from aftershock.diff.files import with_links, with_own_files
from aftershock.forges import orbit
from aftershock.forges.orbit.edits import TreeDiff
from aftershock.forges.orbit.readiness import NotReadyError
from aftershock.gate import policy
from aftershock.gate.evidence.inputs import Inputs
from aftershock.model.errors import AftershockError
from aftershock.support.notices import notify


def examine(
    workspace: Workspace,
    compared: git.Comparison,
    *,
    hops: int | None,
    edges: Sequence[str] | None,
    record: StrPath | None,
    pinned: StrPath | None,
) -> Inputs:
    repo, base, head = workspace.repo, compared.base, compared.head
    chosen = policy.for_change(base=base, head=head, target=compared.target, config=workspace.config)
    notify(chosen.notice)
    rules = policy.overridden(chosen.policy, hops=hops, edges=edges)
    own = {repo.relative(Path(file).absolute()) for file in (record, pinned) if file is not None}
    reports = own - base.files.keys() if compared.head_name == "working tree" else set()
    diff = TreeDiff(repo, compared, rules.files, reports)
    try:
        graph, change, provenance = orbit.compare(diff)
    except NotReadyError as trouble:
        if pinned is None:
            raise
        try:
            name = repr(str(Path(pinned)))
            graph, change, provenance = orbit.from_evidence(read_evidence(Path(pinned), name).inputs, name, diff)
        except AftershockError as error:
            raise AftershockError(f"{trouble} --pinned does not serve: {error}") from error
        notify(f"{trouble.cause}, so the pinned evidence is used")
    change = replace(change, files=tuple(with_links(change.files, base, head)))
    change = with_own_files(change, base, head, workspace.given)
    return Inputs(graph, change, rules, context_of(compared, chosen, change), None, provenance)
