"""Gate the last merged changes, and fit the policy's limits to them."""

import gc
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Final

from msgspec.structs import replace

from aftershock import gate, git
from aftershock.api.system import map_of_tree, open_system
from aftershock.api.workspace import Progress, StrPath, Workspace, opened
from aftershock.gate.calibration.history import History, new_limits, too_short
from aftershock.gate.calibration.incidents import read_list
from aftershock.gate.calibration.limits import FEWEST_CHANGES, PERCENTS
from aftershock.gate.evidence.inputs import Inputs
from aftershock.gate.policy import source
from aftershock.git.base import default_base
from aftershock.git.history import trouble
from aftershock.git.history.changes import MergedChange, merged_changes
from aftershock.model.answers.calibration import Calibration, Skipped
from aftershock.model.answers.report import Context, Report
from aftershock.model.errors import AftershockError
from aftershock.model.policy import Policy
from aftershock.model.words import count
from aftershock.support.files import read_named, write_atomically
from aftershock.support.notices import each_notice_once

if TYPE_CHECKING:
    from aftershock.model.system.map import MapChoice
    from aftershock.system.survey import System

_STAGE: Final = "Checking changes"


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
        lists = [read_list(it.name, read_named(it, "the list", "Check --incidents.")) for it in dict.fromkeys(files)]
        repository.resolve("HEAD" if base is None else base)
        tip = repository.resolve(default_base(repository) if base is None else base)
        tree, rules = workspace.revision(None if repository.has_work_tree else tip)
        mapped = map_of_tree(workspace, tree, system_map, repo_name)
        own = source.find(tree)
        name = workspace.config.name if workspace.config else own.name if own else None
        changes = merged_changes(repository, tip, last)
        remedy = _remedy(repository, is_all=len(changes) < last)
        if write and len(changes) < FEWEST_CHANGES:
            raise AftershockError(f"Nothing was written. {too_short(count(len(changes), 'merged change'), remedy)}")

        system = open_system(workspace, mapped, cache, None) if mapped else None
        history = History(tip, rules)
        unread = _gate_each(workspace, changes, rules, system, history, progress)
        listed, unmatched = trouble.incidents(repository, changes, [entry for it in lists for entry in it.entries])
        blames = (*trouble.reverts(changes), *trouble.quick_fixes(changes, history.touched), *listed)
        answer = history.calibration(blames, wanted, lists, remedy)

        limitations = list(answer.limitations)
        if repository.shallow and len(changes) < last and answer.suggested:
            limitations.insert(0, f"The history ends after {count(len(changes), 'change')}. {remedy}")
        if mapped:
            limitations += _about_map(mapped[0], unread)
        if write and not answer.suggested:
            raise AftershockError(f"Nothing was written. {limitations[0]}")
        written = None
        if write and (values := new_limits(answer)):
            written = name or source.OWN_FILE
            write_policy(workspace.config_file or repository.root / written, written, values)
    return replace(answer, policy=name, written=written, unmatched=tuple(unmatched), limitations=tuple(limitations))


def _gate_each(
    workspace: Workspace,
    changes: Sequence[MergedChange],
    rules: Policy,
    system: "System | None",
    history: History,
    progress: Progress | None,
) -> set[str]:
    """Oldest first, so that each finds the one before it in the cache. Returns the other repositories left unread."""
    unread: set[str] = set()

    def review(change: MergedChange) -> Report:
        base, head = workspace.repo.tree(change.base), workspace.repo.tree(change.id)
        inputs = Inputs(*workspace.compare(base, head, rules), rules, Context(change.base, change.id))
        if system:
            inputs = system.surveyed(inputs, base, head)
            unread.update(inputs.system.unread if inputs.system else ())
        return gate.review(inputs)

    with each_notice_once():
        for done, change in enumerate(changes):
            if progress:
                progress(_STAGE, done, len(changes))
            try:
                history.add(review(change), change.subject, change.merged)
            except AftershockError as error:
                history.skipped.append(Skipped(change.id, str(error)))
            gc.collect()  # the collector is paused, and a linked revision has cycles
    if progress and changes:
        progress(_STAGE, len(changes), len(changes))
    if changes and len(history.skipped) == len(changes):
        raise AftershockError(history.skipped[-1].reason)
    return unread


def _about_map(choice: "MapChoice", unread: set[str]) -> Iterator[str]:
    if choice.unplaced:
        yield choice.unplaced
        return
    yield f"Every change was judged by today's {choice.source}, and by the other repositories as they are today."
    if unread:
        yield f"The code of {count(len(unread), 'repository', 'repositories')} was not read, such as {min(unread)}."


def write_policy(file: Path, name: str, values: Mapping[str, int | str]) -> None:
    """The file is replaced whole or not at all."""
    from aftershock.gate.policy.edit import edited
    from aftershock.gate.policy.validate import InvalidPolicy

    fix = f"Set {', '.join(f'`{key} = {json.dumps(value)}`' for key, value in values.items())} in it yourself."
    try:
        content = edited(name, file.read_bytes() if file.exists() else b"", values)
        if file.exists() and not os.access(file, os.W_OK):
            raise PermissionError(0, "it is read-only")
        write_atomically(file.resolve(), content)
    except OSError as error:
        raise AftershockError(f"Cannot write {name!r}: {error.strerror}. {fix}") from error
    except InvalidPolicy as error:
        raise AftershockError(f"Cannot update {name!r}: {error}. {fix}") from error


def _remedy(repo: git.Repository, *, is_all: bool) -> str:
    if not is_all:
        return "Raise --last."
    if repo.shallow:
        return "This is a shallow clone: run `git fetch --unshallow`."
    return "Keep the current limits until more has merged."
