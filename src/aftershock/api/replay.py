"""A verdict computed again from its evidence."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import asdict, replace

from aftershock import gate
from aftershock.api.workspace import Progress, StrPath, names_store, opened, read_policy, uncollected
from aftershock.gate import policy
from aftershock.gate.evidence.inputs import Inputs, changed_paths
from aftershock.model.answers.report import Report
from aftershock.model.errors import AftershockError
from aftershock.model.version import __version__
from aftershock.support.notices import notify

if TYPE_CHECKING:
    from aftershock.gate.evidence.codec import Recording


class Replayed(NamedTuple):
    """A report, and how the recorded run was asked to present it."""

    report: Report
    warn_exit_code: int
    source_url: str


def replay(
    file: StrPath,
    /,
    *,
    expect: str | None = None,
    config: StrPath | None = None,
    verify: bool = False,
    repo: StrPath = ".",
    cache: bool = True,
    progress: Progress | None = None,
) -> Report:
    """The report of the `check` that recorded `file`, computed again. It needs no repository.

    If there is no such file, it may be the evidence, the commit or the id of a snapshot in the store.

    `expect` is the evidence that the file must have, and `config` another policy to judge by. With `verify`, the file
    must also agree with the repository around `repo`.
    """
    return replayed(file, expect=expect, config=config, verify=verify, repo=repo, cache=cache, progress=progress).report


def replayed(
    file: StrPath,
    *,
    expect: str | None,
    config: StrPath | None,
    verify: bool,
    repo: StrPath = ".",
    cache: bool,
    progress: Progress | None,
) -> Replayed:
    if expect is not None and not re.fullmatch("[0-9a-fA-F]{12,64}", expect):
        raise AftershockError(f"--expect {expect!r} is no SHA-256. Give a report's `evidence`, or its first 12 digits.")
    with uncollected():
        recording, name = _found(os.fspath(file), repo)
        evidence = recording.outcome.evidence
        if expect is not None and not evidence.startswith(expect.lower()):
            raise AftershockError(
                f"{name} holds the evidence {evidence}, not the expected {expect}: it is of another run, "
                "or has been altered. Get the file that was recorded with that report."
            )
        inputs = recording.inputs if config is None else _under(Path(config), recording.inputs)
        if verify:
            from aftershock.diff.verification import hold_against

            with opened(repo, None, cache, progress) as workspace:
                hold_against(workspace.repo, workspace.index(recording.inputs.policy), recording, name)
        try:
            report = gate.review(inputs)
        except (LookupError, ValueError) as error:
            message = f"{name} has been altered: its parts do not fit together ({error!r}). Record it again."
            raise AftershockError(message) from error
    notify(_difference(recording, report, is_other_policy=config is not None))
    return Replayed(report, recording.outcome.warn_exit_code, recording.outcome.source_url)


def _found(typed: str, repo: StrPath) -> tuple["Recording", str]:
    """And what to call it. A file wins over a snapshot."""
    if os.path.isdir(typed) or not os.path.lexists(typed):
        if names_store():
            from aftershock.api import snapshots

            if snapshots.names_snapshot(typed, repo):
                return snapshots.fetch_evidence(typed, repo)
        elif re.fullmatch("[0-9a-fA-F]{7,64}", typed):
            raise AftershockError(f"There is no file {typed!r}. To fetch that evidence, set AFTERSHOCK_STORE_URL.")
    return read_evidence(Path(typed), repr(typed)), repr(typed)


def read_evidence(file: Path, name: str) -> "Recording":
    from aftershock.gate.evidence.codec import read
    from aftershock.gate.evidence.envelope import UnusableError

    try:
        with file.open("rb") as stream:
            return read(stream)
    except OSError as error:
        raise AftershockError(f"Cannot read {name}: {error.strerror}. Name a file from `check --record`.") from error
    except UnusableError as error:
        raise AftershockError(f"{name} {error}") from error


def _under(config: Path, inputs: Inputs) -> Inputs:
    """The inputs as `check --config` would have had them, run from the repository's root."""
    full = Path(os.path.abspath(config))
    name = full.relative_to(Path.cwd()).as_posix() if full.is_relative_to(Path.cwd()) else config.name
    rules = policy.valid(read_policy(config, name))
    wanted = asdict(rules.files)
    for key, recorded in asdict(inputs.policy.files).items():
        if wanted[key] != recorded:
            raise AftershockError(
                f"{name} needs a graph that was not recorded: its `files.{key}` is {list(wanted[key])}, and the "
                f"graph was built with {list(recorded)}. Make them the same, or run `check --config` in the repository."
            )
    is_edited = name in changed_paths(inputs.change)
    context = replace(
        inputs.context, policy_source=name, policy_edited=is_edited, policy_error="", policy_applied=is_edited
    )
    return inputs._replace(policy=rules, context=context)


def _difference(recording: "Recording", report: Report, is_other_policy: bool) -> str:
    """How this run differs from the recorded one; "" if it does not."""
    was, now = recording.outcome, asdict(report.fingerprints)
    facts = []
    if recording.engine != __version__:
        facts.append(f"aftershock {recording.engine} recorded this and {__version__} replays it, so the bytes differ")
    if report.verdict != was.verdict:
        judge = "under this policy" if is_other_policy else "now"
        facts.append(f"the verdict differs: it was recorded as {was.verdict}, and {judge} it is {report.verdict}")
    elif facts or is_other_policy:
        facts.append(f"the verdict is {was.verdict}, as recorded")
    if questions := [key for key, value in now.items() if was.fingerprints.get(key, value) != value]:
        facts.append(f"these questions have other answers: {', '.join(questions)}")
    return "; ".join(facts)
