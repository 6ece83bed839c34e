"""Gate the last merged changes, and fit the policy's limits to them."""

import gc
import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Final

from msgspec.structs import asdict

from aftershock import gate, git
from aftershock.api.system import map_of_tree
from aftershock.api.workspace import Progress, StrPath, Workspace, opened
from aftershock.gate.calibration import incidents as incident_lists
from aftershock.gate.calibration.limits import (
    FEWEST_CHANGES,
    PERCENTS,
    Findings,
    findings_of,
    limits_of,
    policies_for,
    setting_of,
    spread_of,
    touched_by,
)
from aftershock.gate.evidence.inputs import Inputs
from aftershock.gate.policy import source
from aftershock.git import trouble
from aftershock.git.base import default_base
from aftershock.git.history import MergedChange, merged_changes
from aftershock.model.answers.calibration import Calibration, PastChange, SettingName, Skipped, Trouble
from aftershock.model.answers.report import SCHEMA, Context, Report
from aftershock.model.errors import AftershockError
from aftershock.model.policy import Policy
from aftershock.model.words import count

if TYPE_CHECKING:
    from aftershock.api.cross_repo import System
    from aftershock.model.system.map import MapChoice

_FEWEST_TROUBLED: Final = 5
_STAGE: Final = "Checking changes"


@dataclass(slots=True)
class _Past:
    """Each by the change's id."""

    findings: dict[str, Findings] = field(default_factory=dict)
    touched: dict[str, frozenset[str]] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    unread: set[str] = field(default_factory=set)
    """Of all the changes: the other repositories that could not be read."""


def calibrate(
    *,
    repo: StrPath = ".",
    base: str | None = None,
    last: int = 200,
    incidents: StrPath | Sequence[StrPath] = (),
    setting: str = "balanced",
    write: bool = False,
    config: StrPath | None = None,
    system_map: StrPath | None = None,
    repo_name: str | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> Calibration:
    """What the policy would have said of the `last` changes merged into `base`, and the limits that they suggest.

    `incidents` names CSV or JSON lists of commits that caused trouble. With `write`, the limits of `setting`
    ("strict", "balanced" or "lenient") are put in the working tree's policy file, or in `config`.
    The working tree's system map, or `system_map`, judges every change, and `repo_name` is our name there.
    """
    wanted = next((name for name in PERCENTS if name == setting), None)
    if wanted is None:
        raise AftershockError(f"There is no setting {setting!r}. Use one of: {', '.join(PERCENTS)}.")
    if last < 1:
        raise AftershockError(f"Cannot check the last {last} changes. Give --last a number from 1 up.")
    files = map(Path, [incidents] if isinstance(incidents, str | os.PathLike) else incidents)

    # The stages of each change would hide how far the whole has come, so they are not shown.
    with opened(repo, config, cache, None, repo_name) as workspace:
        # Whatever can be wrong with the user's input is found before the long work starts.
        repository = workspace.repo
        if write and not (workspace.config_file or repository.has_work_tree):
            raise AftershockError("A bare repository has no policy file to write. Name one with --config.")
        lists = [incident_lists.read(file, file.name) for file in dict.fromkeys(files)]
        repository.resolve("HEAD" if base is None else base)
        tip = repository.resolve(default_base(repository) if base is None else base)
        tree, rules = workspace.revision(None if repository.has_work_tree else tip)
        mapped = map_of_tree(workspace, tree, system_map, repo_name)
        own = source.find(tree)
        name = workspace.config.name if workspace.config else own.name if own else None
        changes = merged_changes(repository, tip, last)
        remedy = _remedy(repository, is_all=len(changes) < last)
        if write and len(changes) < FEWEST_CHANGES:
            raise AftershockError(f"Nothing was written. {_too_short(count(len(changes), 'merged change'))} {remedy}")

        system = None
        if mapped:
            from aftershock.api.cross_repo import System

            system = System(workspace, mapped, cache, None)
        past = _gated(workspace, changes, rules, system, progress)
        listed, unmatched = trouble.incidents(repository, changes, [entry for it in lists for entry in it.entries])
        signs = _by_change((*trouble.reverts(changes), *trouble.quick_fixes(changes, past.touched), *listed))
        troubled = signs.keys() & past.findings.keys()
        policies = policies_for(rules, past.findings, troubled)
        limitations = list(_limitations(past, troubled, lists, remedy, is_enough=wanted in policies))
        if repository.shallow and len(changes) < last and wanted in policies:
            limitations.insert(0, f"The history ends after {count(len(changes), 'change')}. {remedy}")
        if mapped:
            limitations += _about_map(mapped[0], past.unread)
        if write and wanted not in policies:
            raise AftershockError(f"Nothing was written. {limitations[0]}")
        written = _write(workspace, name or source.OWN_FILE, rules, policies[wanted]) if write else None

    return Calibration(
        schema=SCHEMA,
        tip=tip,
        policy=name,
        code_changes=sum(findings.is_to_code for findings in past.findings.values()),
        spread=spread_of(past.findings.values()),
        settings=tuple(setting_of(*pair, past.findings, troubled) for pair in policies.items()),
        suggested=wanted if wanted in policies else None,
        written=written,
        changes=tuple(
            _published(change, past.findings[change.id], policies, signs.get(change.id, ()))
            for change in reversed(changes)
            if change.id in past.findings
        ),
        skipped=tuple(Skipped(*pair) for pair in reversed(past.errors.items())),
        unmatched=tuple(unmatched),
        limitations=tuple(limitations),
    )


def _gated(
    workspace: Workspace,
    changes: Sequence[MergedChange],
    rules: Policy,
    system: "System | None",
    progress: Progress | None,
) -> _Past:
    """Oldest first, so that each change finds the one before it in the cache."""
    past = _Past()
    with _each_notice_once():
        for done, change in enumerate(changes):
            if progress:
                progress(_STAGE, done, len(changes))
            try:
                report = _review(workspace, change, rules, system, past.unread)
            except AftershockError as error:
                past.errors[change.id] = str(error)
            else:
                past.findings[change.id] = findings_of(report, rules)
                past.touched[change.id] = touched_by(report)
            gc.collect()  # the collector is paused, and a linked revision has cycles
    if progress and changes:
        progress(_STAGE, len(changes), len(changes))
    if past.errors and not past.findings:
        raise AftershockError(past.errors[changes[-1].id])
    return past


def _review(
    workspace: Workspace, change: MergedChange, rules: Policy, system: "System | None", unread: set[str]
) -> Report:
    """`unread` gains the repositories for which only the map could speak."""
    base, head = workspace.repo.tree(change.base), workspace.repo.tree(change.id)
    graph, compared = workspace.compare(base, head, rules)
    inputs = Inputs(graph, compared, rules, Context(change.base, change.id))
    if system:
        inputs = system.surveyed(inputs, base, head)
        unread.update(inputs.system.unread if inputs.system else ())
    return gate.review(*inputs)


@contextmanager
def _each_notice_once() -> Iterator[None]:
    """A cache that cannot be written would say so for every change."""
    told: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        known = len(told)
        told.add(record.getMessage())
        return len(told) > known

    logger = logging.getLogger("aftershock")
    logger.addFilter(is_new)
    try:
        yield
    finally:
        logger.removeFilter(is_new)


def _by_change(blames: Iterable[trouble.Blame]) -> dict[str, tuple[Trouble, ...]]:
    signs = defaultdict(list)
    for id, sign in dict.fromkeys(blames):
        signs[id].append(sign)
    return {id: tuple(found) for id, found in signs.items()}


def _published(
    change: MergedChange, findings: Findings, policies: dict[SettingName, Policy], signs: tuple[Trouble, ...]
) -> PastChange:
    return PastChange(
        commit=change.id,
        base=change.base,
        subject=change.subject,
        merged=change.merged,
        measures=findings.measures,
        verdicts={name: findings.verdict(policy) for name, policy in policies.items()},
        reasons=findings.reasons(policies["current"]),
        trouble=signs,
    )


def _write(workspace: Workspace, name: str, old: Policy, new: Policy) -> str | None:
    from aftershock.gate.policy import writing

    values = {key: limit for key, limit in asdict(limits_of(new)).items() if limit != getattr(old, key)}
    if not values:
        return None
    writing.write(workspace.config_file or workspace.repo.root / name, name, values)
    return name


def _limitations(
    past: _Past, troubled: set[str], lists: Sequence[incident_lists.IncidentList], remedy: str, *, is_enough: bool
) -> Iterator[str]:
    if not is_enough:
        usual = sum(findings.is_to_code and id not in troubled for id, findings in past.findings.items())
        yield f"{_too_short(count(usual, 'untroubled change') + ' to code')} {remedy}"
    if len(troubled) < _FEWEST_TROUBLED:
        found = f"With {count(len(troubled), 'troubled change')}, there is too little to tell what a setting catches."
        yield found if lists else f"{found} List more with --incidents."
    if past.findings and not any(findings.has_tests for findings in past.findings.values()):
        yield "No tests were found, so gaps cannot fail a change and `fail_near_gaps` stays as it is."
    for it in lists:
        if it.not_failed:
            yield f"Left out {count(it.not_failed, 'row')} of {it.name} whose status is not a failure."
        elif not it.entries:
            yield f"{it.name} lists no commits."


def _about_map(choice: "MapChoice", unread: set[str]) -> Iterator[str]:
    if choice.unplaced:
        yield choice.unplaced
        return
    yield f"Every change was judged by today's {choice.source}, and by the other repositories as they are today."
    if unread:
        yield f"The code of {count(len(unread), 'repository', 'repositories')} was not read, such as {min(unread)}."


def _too_short(found: str) -> str:
    return f"The history is too short to derive limits: it has {found}, and {FEWEST_CHANGES} are needed."


def _remedy(repo: git.Repository, *, is_all: bool) -> str:
    if not is_all:
        return "Raise --last."
    if repo.shallow:
        return "This is a shallow clone: run `git fetch --unshallow`."
    return "Keep the current limits until more has merged."
