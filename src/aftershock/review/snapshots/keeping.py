"""Saving a check's whole result in the configured store. Nothing that happens here reaches the report."""

from aftershock import git
from aftershock.api.workspace import Workspace
from aftershock.forges.events import event_of_ci
from aftershock.gate.evidence.codec import written
from aftershock.gate.evidence.inputs import Inputs, changed_paths
from aftershock.model.answers.report import Report
from aftershock.model.errors import AftershockError, cause_of
from aftershock.review.context.edit import Edit
from aftershock.review.context.hypotheses import hypotheses
from aftershock.review.memory import records
from aftershock.review.outbox import delivery
from aftershock.review.snapshots import results
from aftershock.review.stores import connect as stores
from aftershock.review.stores.choice import store_and_name
from aftershock.support import telemetry


def save_snapshot(
    workspace: Workspace,
    ends: git.Comparison,
    inputs: Inputs,
    report: Report,
    recording: bytes | None,
    warn_exit_code: int,
    source_url: str,
    *,
    pr: int | None,
) -> None:
    """`recording` is the evidence file, if it has been made already."""
    try:
        url, name = store_and_name(workspace.repo)
        if not stores.configured_url():
            return
        recording = recording or written(inputs, report, warn_exit_code, source_url, quickly=True)
        saved = _gathered(workspace, ends, inputs, report, recording, pr or _number_in_ci())
    except Exception as error:
        why = cause_of(error)
        telemetry.emit("context_graph_persist_failed", {"subject": "snapshot", "error": why})
        delivery.warn(f"No snapshot could be made. {why}")
        return

    def send(connection: stores.Connection, fields: telemetry.Fields) -> None:
        fields.update(snapshot=saved.snapshot.id, artifacts=2, bytes=len(saved.result) + len(saved.recording))
        saved.send(connection, name)

    try:
        delivery.in_time("snapshot", url, name, send)
    except AftershockError as error:
        try:
            fate = delivery.keep(workspace.repo, saved.parcel(name), error, records.digest(name, saved.snapshot.id))
        except AftershockError as loss:
            fate = str(loss)
        delivery.warn(fate)


def _gathered(
    workspace: Workspace, ends: git.Comparison, inputs: Inputs, report: Report, recording: bytes, pr: int
) -> results.Saved:
    doubts = None
    if inputs.orbit is None:  # they are drawn from parsed code
        facts = workspace.index(inputs.policy).facts
        doubts = hypotheses(Edit(inputs.graph, inputs.change, ends.base, ends.head, facts))
    paths = {*report.files.changed, *report.files.impacted} & ends.head.files.keys()
    files = {path: ends.head.files[path] for path in paths}
    commit, uncommitted = _place(workspace.repo, ends, inputs)
    return results.of_check(report, doubts, files, recording, pr=pr, commit=commit, uncommitted=uncommitted)


def _place(repo: git.Repository, ends: git.Comparison, inputs: Inputs) -> tuple[str, str]:
    """The commit, and what was checked in its place. CI checks a commit out, and names none."""
    if ends.head_name == "patch":
        return ends.base_commit, ends.head_name
    if ends.head_name not in ("working tree", "index"):
        return ends.head_name, ""
    committed = repo.tree(tip := repo.resolve("HEAD")).files
    paths = committed.keys() | changed_paths(inputs.change)
    return tip, "" if all(committed.get(path) == ends.head.files.get(path) for path in paths) else ends.head_name


def _number_in_ci() -> int:
    event = event_of_ci()
    return event.number if event and event.number and 0 < event.number < 2**53 else 0
