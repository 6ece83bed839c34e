"""Set up OpenTelemetry for the command line, from the standard variables. A program that calls the API has its own."""

import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

from opentelemetry import context, trace
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter, SpanExporter, SpanExportResult
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from aftershock.model.errors import AftershockError
from aftershock.model.version import __version__

_MOST_SECONDS: Final = 5.0
"""How long the end of a command waits for a collector."""


@contextmanager
def tracing(*, lasting: bool) -> Iterator[None]:
    """A `lasting` program sends its spans as it goes. Any other sends them at its end."""
    logging.getLogger("opentelemetry").addHandler(logging.NullHandler())  # it would print a traceback for each retry
    exporters = [_exporter(name.strip()) for name in (os.getenv("OTEL_TRACES_EXPORTER") or "otlp").split(",")]
    provider = TracerProvider(resource=_resource(), shutdown_on_exit=False)
    for exporter in exporters:
        provider.add_span_processor(BatchSpanProcessor(exporter) if lasting else _AtTheEnd(exporter))
    trace.set_tracer_provider(provider)
    carrier = {name.lower(): os.getenv(name, "") for name in ("TRACEPARENT", "TRACESTATE")}
    context.attach(TraceContextTextMapPropagator().extract({} if lasting else carrier))
    try:
        yield
    finally:
        ending = threading.Thread(target=provider.shutdown, daemon=True)
        ending.start()
        ending.join(_MOST_SECONDS)
        if ending.is_alive():
            _tell_of_loss()


class _AtTheEnd(SpanProcessor):
    """The usual processor has a thread, and with one running the linker cannot fork."""

    def __init__(self, exporter: SpanExporter) -> None:
        self._exporter = exporter
        self._spans: list[ReadableSpan] = []

    def on_end(self, span: ReadableSpan) -> None:
        self._spans.append(span)

    def shutdown(self) -> None:
        try:
            is_sent = not self._spans or self._exporter.export(self._spans) is SpanExportResult.SUCCESS
        except Exception:  # which exporters let through depends on their release
            is_sent = False
        if not is_sent:
            _tell_of_loss()
        self._exporter.shutdown()


def _exporter(name: str) -> SpanExporter:
    if name == "console":
        return ConsoleSpanExporter(out=sys.stderr)  # standard output is the result's
    if name != "otlp":
        raise AftershockError(f"OTEL_TRACES_EXPORTER names {name!r}. Use otlp, console or none.")
    protocol = os.getenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") or os.getenv("OTEL_EXPORTER_OTLP_PROTOCOL")
    if protocol == "grpc":
        from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as grpc

        return grpc.OTLPSpanExporter()
    if protocol not in (None, "", "http/protobuf"):
        raise AftershockError(f"OTEL_EXPORTER_OTLP_PROTOCOL is {protocol!r}. Use http/protobuf or grpc.")
    from opentelemetry.exporter.otlp.proto.http import trace_exporter as http

    return http.OTLPSpanExporter()


def _resource() -> Resource:
    given = Resource.create()
    is_named = not str(given.attributes.get("service.name")).startswith("unknown_service")
    own = Resource({"service.version": __version__}).merge(given)
    return own if is_named else own.merge(Resource({"service.name": "aftershock"}))


def _tell_of_loss() -> None:
    message = "The trace was not delivered. Check that a collector listens at OTEL_EXPORTER_OTLP_ENDPOINT."
    logging.getLogger("aftershock").warning(message)
