"""The span and the events of one analysis of a change."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from aftershock.model.answers.report import Report
from aftershock.model.errors import AftershockError
from aftershock.support import telemetry


@contextmanager
def observed(question: str) -> Iterator[Callable[[Report], Report]]:
    """Yields what to pass the report through once it stands. Reads and writes of a store nest in this span."""
    with telemetry.span("context.graph", question=question) as span:
        telemetry.emit("context_graph_started", span.fields)

        def completed(report: Report) -> Report:
            span.fields.update(
                verdict=report.verdict,
                risk=report.risk.score,
                evidence=report.evidence,
                files=report.health.files,
                changed_files=len(report.changed_files),
                changed=len(report.changed),
                radius=len(report.radius),
                broken=len(report.broken),
                uncovered=len(report.uncovered),
                tests=len(report.tests),
                limitations=len(report.limitations),
            )
            span.tell("context_graph_completed")
            return report

        try:
            yield completed
        except AftershockError as error:
            if "verdict" not in span.fields:
                span.tell("context_graph_failed", error=str(error))
            raise
