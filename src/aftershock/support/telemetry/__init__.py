"""Events for a log, and spans for a trace. Neither goes anywhere unless the program around them asks for it."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from time import perf_counter
from typing import Final

from aftershock.model.version import __version__

EVENTS: Final = "aftershock.events"
"""The logger. Each record is at INFO, with the event's name as its message and the rest as its `fields`."""

Fields = dict[str, str | int | float | bool]


class Span:
    def __init__(self, fields: Fields) -> None:
        self.fields = fields
        """They become the span's attributes when it ends."""
        self._start = perf_counter()

    def tell(self, event: str, **more: str | int | float | bool) -> None:
        """An event with the fields so far."""
        emit(event, self.fields | more | {"duration_ms": round((perf_counter() - self._start) * 1000)})


def emit(event: str, fields: Mapping[str, object]) -> None:
    import logging

    logger = logging.getLogger(EVENTS)
    if logger.isEnabledFor(logging.INFO):
        logger.info(event, extra={"fields": {**fields, **_trace_ids()}})


@contextmanager
def span(name: str, **fields: str | int | float | bool) -> Iterator[Span]:
    own = Span(fields)
    if not _is_tracing():
        yield own
        return
    from opentelemetry import trace

    # A traceback would hold this machine's paths, and a driver's message could hold a password.
    tracer = trace.get_tracer("aftershock", __version__)
    with tracer.start_as_current_span(name, record_exception=False, set_status_on_exception=False) as traced:
        try:
            yield own
        except Exception as error:
            traced.set_status(trace.StatusCode.ERROR)
            traced.set_attribute("error.type", type(error).__name__)
            raise
        finally:
            traced.set_attributes({f"aftershock.{key}": value for key, value in own.fields.items()})


def carried() -> dict[str, str]:
    """The headers by which a request joins the current trace."""
    headers: dict[str, str] = {}
    if _is_tracing():
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        TraceContextTextMapPropagator().inject(headers)
    return headers


@contextmanager
def joined(headers: Mapping[str, str]) -> Iterator[None]:
    """Spans within belong to the trace that a request's headers name."""
    if not _is_tracing():
        yield
        return
    from opentelemetry import context
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    previous = context.attach(TraceContextTextMapPropagator().extract(headers))
    try:
        yield
    finally:
        context.detach(previous)


def _is_tracing() -> bool:
    """Whoever set up a tracer has imported this, so a run without one never pays for the import."""
    return "opentelemetry.trace" in sys.modules


def _trace_ids() -> dict[str, str]:
    if not _is_tracing():
        return {}
    from opentelemetry import trace

    context = trace.get_current_span().get_span_context()
    return {"trace_id": f"{context.trace_id:032x}", "span_id": f"{context.span_id:016x}"} if context.is_valid else {}
