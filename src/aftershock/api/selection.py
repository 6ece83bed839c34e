"""Which tests to run for a change, in the words of each project's runner."""

from collections.abc import Iterator, Sequence

from aftershock import gate, git
from aftershock.api.examination import examine, observed
from aftershock.api.workspace import Progress, StrPath, opened
from aftershock.gate.selection.select import tests_named
from aftershock.model.answers.report import SCHEMA, Limitation, Report
from aftershock.model.answers.selection import Runner, Selection
from aftershock.model.errors import AftershockError
from aftershock.model.graph import Graph
from aftershock.model.policy import Policy
from aftershock.testing import runners


def select_tests(
    *,
    repo: StrPath = ".",
    base: str | None = None,
    head: str | None = None,
    staged: bool = False,
    diff: bytes | None = None,
    coverage: StrPath | Sequence[StrPath] = (),
    coverage_rev: str | None = None,
    runner: Runner | None = None,
    config: StrPath | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> Selection:
    """The tests that `check` selects for a change, and the commands that run them. Nothing is run.

    The commands are for the project around the folder `repo`, and those inside it. `runner` overrules detection.
    """
    from aftershock.testing.runners.plan import plan

    if runner is not None and runner not in runners.names():
        raise AftershockError(f"There is no runner {runner!r}. Use one of: {', '.join(runners.names())}.")
    with observed("tests") as completed, opened(repo, config, cache, progress) as workspace:
        ends = git.compare(workspace.repo, base=base, head=head, staged=staged, patch=diff)
        inputs = examine(workspace, ends, coverage, coverage_rev, merged=False)
        graph, report = inputs.graph, completed(gate.review(inputs))
        here = workspace.repo.relative(".") or "."
        planned = plan(graph, ends.head, report, "" if here == "." else here, runner)

    selected = {test.id for test in report.tests}
    return Selection(
        schema=SCHEMA,
        base=report.base,
        head=report.head,
        folder=here,
        runners=planned.runners,
        commands=planned.commands,
        left_out=planned.left_out,
        tests=report.tests,
        unaffected=tuple(sorted({test.id for test in graph.tests} - selected)),
        changed_files=report.changed_files,
        limitations=(*planned.caveats, *_limitations(report, graph, inputs.policy)),
    )


def _limitations(report: Report, graph: Graph, rules: Policy) -> Iterator[Limitation]:
    # Selection has no hop limit.
    yield from (it for it in report.limitations if not it.message.startswith("the radius stops"))
    entries = dict.fromkeys((*rules.always_run, *(entry for rule in rules.test_rules for entry in rule.run)))
    for entry in entries:
        if not entry.startswith("!") and not tests_named(graph, [entry]):
            yield Limitation(f"the policy asks to run `{entry}`, which matches no known test")
