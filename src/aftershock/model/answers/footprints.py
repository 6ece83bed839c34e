"""What footprints a clone has, as it is published."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from aftershock.model.answers.report import SCHEMA


class FootprintsFile(Struct, frozen=True, kw_only=True):
    """Each of its `tests` is one of `good`, `stale`, `failed`, `partial`, `skipped` and `gone`."""

    name: Annotated[Literal["recent", "whole"], Meta(description="Of the partial runs since, or of the whole suite.")]
    digest: Annotated[str, Meta(description="As in the reports that used it.")]
    commit: Annotated[str, Meta(description="That of HEAD during its last run.")]
    size: Annotated[int, Meta(description="In bytes.")]
    runners: tuple[str, ...]
    seconds: Annotated[float, Meta(description="How long its tests took in all.")]
    tests: int
    good: Annotated[int, Meta(description="They would do the same again, so a change can rule them out.")]
    stale: Annotated[int, Meta(description="Code, data or a package that they used has changed since.")]
    failed: int
    partial: Annotated[int, Meta(description="They may have done more than was seen.")]
    skipped: int
    gone: Annotated[int, Meta(description="The revision no longer has them.")]


class FootprintsInfo(Struct, frozen=True, kw_only=True):
    """The footprints at hand, as they bear on one revision."""

    schema: int = SCHEMA
    folder: str
    files: Annotated[tuple[FootprintsFile, ...], Meta(description="The newest first.")]
    unrecorded: Annotated[int | None, Meta(description="The revision's tests that no file has; null with no file.")]
