"""What a store keeps of each check."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from aftershock.model.answers.report import GraphExport, Verdict

Sha256 = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}$", max_length=64)]
_Number = Annotated[int, Meta(ge=0, le=2**53 - 1)]
_Commit = Annotated[str, Meta(pattern=r"^[0-9a-f]*$", max_length=64)]
_Words = Annotated[str, Meta(pattern=r"^[a-z ]*$", max_length=32)]


class Snapshot(Struct, frozen=True):
    """One result of `check`, as a store lists it."""

    id: Annotated[Sha256, Meta(description="The same for two runs that gave the same result.")]
    pr: Annotated[_Number, Meta(description="0 for none.")]
    commit: Annotated[_Commit, Meta(description="The one that was checked, or that the uncommitted work lay on.")]
    uncommitted: Annotated[_Words, Meta(description="Empty, or what was checked in its place, such as `working tree`.")]
    evidence: Annotated[Sha256, Meta(description="As in the report.")]
    verdict: Verdict
    risk: Annotated[float, Meta(ge=0, le=10, description="To one decimal.")]
    result: Annotated[Sha256, Meta(description="The artifact with the report, the hypotheses and the facts.")]
    recording: Annotated[Sha256, Meta(description="The artifact that is the evidence file, for `aftershock replay`.")]
    created: Annotated[_Number, Meta(description="Of the latest such run, in milliseconds since 1970.")]


class SavedCheck(Struct, frozen=True):
    """All of a snapshot. The report and the hypotheses are the JSON of the release `engine`."""

    snapshot: Snapshot
    engine: str
    report: dict[str, Any]
    hypotheses: list[dict[str, Any]] | None
    """None if the graph was Orbit's."""
    files: dict[str, str]
    """The git blob of each changed or impacted file."""
    facts: GraphExport | None
    """What those files define, and the edges that leave them."""


class Pruned(Struct, frozen=True):
    """What a prune removed, or would remove."""

    snapshots: tuple[Snapshot, ...]
    kept: int
    artifacts: int
    bytes: int | None
    """None in a dry run."""
