"""Which tests to run for a change, in the words of each project's runner."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import UNSET

from aftershock import gate, git, languages
from aftershock.api.examination import examine, observed, revision_of
from aftershock.api.workspace import Progress, StrPath, Workspace, opened
from aftershock.gate.evidence.inputs import Inputs
from aftershock.gate.selection.by_footprints import usual_milliseconds
from aftershock.gate.selection.select import tests_named
from aftershock.model.answers.report import SCHEMA, Limitation, Report, SelectedTest
from aftershock.model.answers.selection import Durations, Runner, Selection
from aftershock.model.errors import AftershockError
from aftershock.model.graph import Graph
from aftershock.model.policy import Policy
from aftershock.model.tree import Tree
from aftershock.testing import runners

if TYPE_CHECKING:
    from aftershock.testing.footprints.session import Session


class Share(NamedTuple):
    """Which part of the suite is meant."""

    whole: bool = False
    budget: float | None = None
    shard: tuple[int, int] | None = None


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
    with _selected(**locals()) as (selection, _):
        return selection


def run_tests(
    extra: Sequence[str], show: Callable[[Selection], None], tell: Callable[[str], None], **given: Any
) -> tuple[Selection, int]:
    """Select as `select_tests` does, `show` that, run it and record it. Gives the runners' exit code too."""
    from aftershock.testing.runners import launch

    with _selected(**given) as (selection, start_session):
        show(selection)
        session = start_session() if selection.commands and given.get("footprints", True) else None
        code = 1
        try:
            code = launch.run(selection, extra, tell, session)
        finally:
            if session:
                is_whole = given.get("whole") and not given.get("budget")
                passed_over = {it.path for it in selection.left_out if it.reason in ("example", "not_collected")}
                is_plain = not code and not extra and not session.has_missed
                left_out = {it.path for it in selection.left_out} - passed_over
                absent = [
                    it.id for it in selection.tests if it.path in passed_over or (is_plain and it.path not in left_out)
                ]
                if recorded := session.save("whole" if is_whole else "recent", absent if is_whole else ()):
                    tell(f"recorded the footprints of {recorded:,} test{'s' * (recorded != 1)}")
        return selection, code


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
def _selected(
    *,
    repo: StrPath = ".",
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
    **change: Any,
) -> Iterator[tuple[Selection, Callable[[], "Session"]]]:
    if runner is not None and runner not in runners.names():
        raise AftershockError(f"There is no runner {runner!r}. Use one of: {', '.join(runners.names())}.")
    if shard and not 1 <= shard[0] <= shard[1]:
        raise AftershockError(f"There is no shard {shard[0]} of {shard[1]}. Count from 1, as in --shard 1/4.")
    if budget is not None and not 0 < budget < 1e9:
        raise AftershockError("The budget is no length of time. Give one such as --budget 60s.")
    base, head, staged, patch = change.get("base"), change.get("head"), bool(change.get("staged")), change.get("diff")
    with opened(repo, config, cache, progress) as workspace:
        with observed("tests") as completed:
            base = (head or "HEAD") if whole and base is None and patch is None else base
            ends = git.compare(workspace.repo, base=base, head=head, staged=staged, patch=patch)
            inputs = examine(workspace, ends, coverage, coverage_rev, merged=False, footprints=footprints)
            report = completed(gate.review(inputs))
            selection = _selection(workspace, ends.head, inputs, report, runner, Share(whole, budget, shard))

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
    tests, deferred, durations = _shared_out([*selected.values()], inputs, share)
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


def _shared_out(
    tests: list[SelectedTest], inputs: Inputs, share: Share
) -> tuple[list[SelectedTest], list[str], Durations | None]:
    """This run's tests, the ids that its budget leaves, and how long each part takes."""
    from aftershock.testing.runners.shares import shard_of, within_budget

    graph, recorded = inputs.graph, inputs.footprints.milliseconds if inputs.footprints else ()
    usual, known = usual_milliseconds(recorded), dict(zip((it.id for it in graph.tests), recorded, strict=False))
    if share.budget and not usual:
        raise AftershockError(
            "--budget needs to know how long the tests take. Run `aftershock tests --all --run` once."
        )

    def duration(id: str) -> int:
        return known.get(id) or usual

    def unit(id: str) -> list[str]:
        file = graph.files.get(id.partition("::")[0])
        return (
            [it.id for it in file.tests] or [id] if file and languages.tooling_of(file.path).runs_whole_files else [id]
        )

    own = shard_of(tests, duration, *share.shard) if share.shard else tests
    taken = within_budget(own, duration, unit, share.budget * 1000) if share.budget else own
    ids = {it.id for it in taken}
    deferred = [it.id for it in own if it.id not in ids]
    parts = ({each for id in ids for each in unit(id)}, deferred, known)
    return taken, deferred, Durations(*(sum(map(duration, it)) / 1000 for it in parts)) if usual else None


def _limitations(report: Report, graph: Graph, rules: Policy) -> Iterator[Limitation]:
    # Selection has no hop limit.
    yield from (it for it in report.limitations if not it.message.startswith("the radius stops"))
    entries = dict.fromkeys((*rules.always_run, *(entry for rule in rules.test_rules for entry in rule.run)))
    for entry in entries:
        if not entry.startswith("!") and not tests_named(graph, [entry]):
            yield Limitation(f"the policy asks to run `{entry}`, which matches no known test")
