"""Which tests to run for a change, in the words of each project's runner."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from msgspec import UNSET
from msgspec.structs import replace

from aftershock import gate, git
from aftershock.api.examination import examine, observed, revision_of
from aftershock.api.resident import Resident
from aftershock.api.workspace import Progress, StrPath, Workspace, opened
from aftershock.gate.evidence.inputs import Inputs
from aftershock.gate.selection.select import tests_named
from aftershock.git.tree import GitTree
from aftershock.model.answers.report import SCHEMA, Limitation, Report, SelectedTest
from aftershock.model.answers.selection import Runner, Selection
from aftershock.model.errors import AftershockError
from aftershock.model.graph import Graph
from aftershock.model.policy import Policy
from aftershock.model.tree import Tree
from aftershock.testing import runners
from aftershock.testing.runners.shares import Share, shared_out

if TYPE_CHECKING:
    from aftershock.testing.footprints.session import Session


class _Save(NamedTuple):
    before: GitTree
    after: GitTree
    unsettled: Sequence[SelectedTest]
    """Those of a run that failed, which run again so that a pass means that all is well."""


def select_tests(
    *,
    repo: StrPath = ".",
    base: str | None = None,
    head: str | None = None,
    staged: bool = False,
    diff: bytes | None = None,
    coverage: StrPath | Sequence[StrPath] = (),
    coverage_rev: str | None = None,
    footprints: bool = True,
    whole: bool = False,
    budget: float | None = None,
    shard: tuple[int, int] | None = None,
    runner: Runner | None = None,
    config: StrPath | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> Selection:
    """The tests that `check` selects for a change, or the `whole` suite, and the commands that run them.

    Nothing is run. The commands are for the project around the folder `repo`, and those inside it. `runner` overrules
    detection. `shard` is such as (1, 4). `budget` is in seconds, and takes the likeliest tests that fit.
    """
    with _selected(SimpleNamespace(**locals())) as (selection, _):
        return selection


def run_tests(
    extra: Sequence[str],
    show: Callable[[Selection], None],
    tell: Callable[[str], None],
    save: _Save | None = None,
    **given: Any,
) -> tuple[Selection, int]:
    """Select as `select_tests` does, `show` that, run it and record it. Gives the runners' exit code too."""
    from aftershock.testing.runners import launch

    asked = SimpleNamespace(**{**(select_tests.__kwdefaults__ or {}), **given})
    with _selected(asked, save) as (selection, start_session):
        show(selection)
        session = start_session() if selection.commands and asked.footprints else None
        code = 1
        try:
            code = launch.run(selection, extra, tell, session)
        finally:
            if session:
                is_whole = asked.whole and not asked.budget
                passed_over = {it.path for it in selection.left_out if it.reason in ("example", "not_collected")}
                is_plain = not code and not extra and not session.has_missed
                left_out = {it.path for it in selection.left_out} - passed_over
                absent = [
                    it.id for it in selection.tests if it.path in passed_over or (is_plain and it.path not in left_out)
                ]
                if recorded := session.save("whole" if is_whole else "recent", absent if is_whole else ()):
                    tell(f"recorded the footprints of {recorded:,} test{'s' * (recorded != 1)}")
        return selection, code


def watch_tests(
    extra: Sequence[str], show: Callable[[Selection], None], tell: Callable[[str], None], **given: Any
) -> NoReturn:
    """Run the change's tests as `run_tests` does, and then those that each save affects, until interrupted."""
    from aftershock.testing.runners.saves import Saves

    with git.Repository(Path(given.get("repo", "."))) as repo, Resident():
        saves, here = Saves(repo, tell), Path.cwd()
        selection, code = run_tests(extra, show, tell, **given)
        start = None
        while True:
            saves.overlook_output()
            tell("watching for the next save; Ctrl-C ends")
            before, after = saves.wait()
            with suppress(OSError):
                os.chdir(here)  # a checkout may have deleted it and made it again
            save = _Save(start or before, after, selection.tests if code else ())
            try:
                selection, code = run_tests(extra, show, tell, save, **given | {"whole": False})
                start = None
            except AftershockError as error:
                tell(f"error: {error}")
                start = save.before  # its tests are still owed


@contextmanager
def recording(repo: StrPath = ".", config: StrPath | None = None) -> Iterator["Session"]:
    """For a runner that someone else starts on the working tree."""
    from aftershock.testing.footprints.session import Session

    with opened(repo, config, True, None) as workspace:
        tree, rules = workspace.revision(None)
        session = Session(workspace.repo, revision_of(workspace, workspace.graph(tree, rules), tree, rules), rules)
        yield session
        session.save("recent")


@contextmanager
def _selected(asked: SimpleNamespace, save: _Save | None = None) -> Iterator[tuple[Selection, Callable[[], "Session"]]]:
    """`asked` has every parameter of `select_tests`."""
    share = Share(asked.whole, asked.budget, asked.shard)
    if asked.runner is not None and asked.runner not in runners.names():
        raise AftershockError(f"There is no runner {asked.runner!r}. Use one of: {', '.join(runners.names())}.")
    base = (asked.head or "HEAD") if share.whole and asked.base is None and asked.diff is None else asked.base
    with opened(asked.repo, asked.config, asked.cache, asked.progress) as workspace:
        with observed("tests") as completed:
            ends = git.compare(workspace.repo, base=base, head=asked.head, staged=asked.staged, patch=asked.diff)
            if save:
                ends = replace(ends, base=save.before, head=save.after)
            inputs = examine(
                workspace, ends, asked.coverage, asked.coverage_rev, merged=False, footprints=asked.footprints
            )
            report = completed(gate.review(inputs))
            if save:
                wanting = {it.id for it in inputs.graph.tests} - {it.id for it in report.tests}
                report = replace(report, tests=(*report.tests, *(it for it in save.unsettled if it.id in wanting)))
            selection = _selection(workspace, ends.head, inputs, report, asked.runner, share)

        def start_session() -> "Session":
            """A runner takes the files on disk, whichever head was asked about."""
            from aftershock.testing.footprints.session import Session

            tree = ends.head if ends.head_name == "working tree" else git.working_tree(workspace.repo)
            graph = inputs.graph if tree.files == ends.head.files else workspace.graph(tree, inputs.policy)
            return Session(workspace.repo, revision_of(workspace, graph, tree, inputs.policy), inputs.policy)

        yield selection, start_session


def _selection(
    workspace: Workspace, tree: Tree, inputs: Inputs, report: Report, runner: Runner | None, share: Share
) -> Selection:
    from aftershock.testing.runners.plan import plan

    graph, here = inputs.graph, workspace.repo.relative(".") or "."
    selected = {test.id: test for test in report.tests}
    if share.whole:
        selected |= {it.id: SelectedTest(it.id, it.path, "all", "") for it in graph.tests if it.id not in selected}
    tests, deferred, durations = shared_out([*selected.values()], graph, inputs.footprints, share)
    is_entire = share.whole and len(tests) == len(selected)
    # What only the runner finds goes with the first shard.
    changed = None if share.shard and share.shard[0] > 1 else report.changed_files
    planned = plan(graph, tree, tests, changed, "" if here == "." else here, runner, is_entire=is_entire)
    return Selection(
        schema=SCHEMA,
        base=report.base,
        head=report.head,
        folder=here,
        runners=planned.runners,
        commands=planned.commands,
        left_out=planned.left_out,
        tests=tuple(tests),
        unaffected=tuple(sorted({test.id for test in graph.tests} - selected.keys())),
        changed_files=report.changed_files,
        limitations=(*planned.caveats, *_limitations(report, graph, inputs.policy)),
        footprints=report.footprints,
        durations=durations or UNSET,
        other_shards=tuple(sorted(selected.keys() - {it.id for it in tests} - {*deferred})) or UNSET,
        over_budget=tuple(deferred) or UNSET,
    )


def _limitations(report: Report, graph: Graph, rules: Policy) -> Iterator[Limitation]:
    # Selection has no hop limit.
    yield from (it for it in report.limitations if not it.message.startswith("the radius stops"))
    entries = dict.fromkeys((*rules.always_run, *(entry for rule in rules.test_rules for entry in rule.run)))
    for entry in entries:
        if not entry.startswith("!") and not tests_named(graph, [entry]):
            yield Limitation(f"the policy asks to run `{entry}`, which matches no known test")
