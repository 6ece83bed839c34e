"""`--log-format`, and tracing: what a run tells its operator beside the result."""

import logging
import os
from contextlib import ExitStack
from typing import Final

import click

from aftershock.interfaces.cli import streams
from aftershock.model.errors import AftershockError
from aftershock.support import telemetry
from aftershock.support.extras import extra

_LASTING: Final = ("serve", "mcp")
_DESTINATIONS: Final = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_TRACES_EXPORTER")


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.name == telemetry.EVENTS:
            streams.event(record.getMessage(), getattr(record, "fields", {}))
        else:
            streams.tell(f"{getattr(record, 'label', 'note')}: {record.getMessage()}")


def start() -> None:
    streams.guard_the_log()
    logging.getLogger("aftershock").addHandler(_Handler())
    _use(os.getenv("AFTERSHOCK_LOG_FORMAT") or "text")


option = click.Option(
    ["--log-format"],
    type=click.Choice(["text", "json"]),
    is_eager=True,
    expose_value=False,
    callback=lambda _context, _option, format: _use(format) if format else None,
    help="With json, standard error has one object a line, and the run's events too.",
)


def trace(command: str | None, until: ExitStack) -> None:
    """Only if a variable says where spans go. Whatever is wrong with tracing, the command runs."""
    is_off = os.getenv("OTEL_SDK_DISABLED", "").lower() == "true" or os.getenv("OTEL_TRACES_EXPORTER") == "none"
    if is_off or not any(map(os.getenv, _DESTINATIONS)):
        return
    try:
        with extra("otel", "Tracing"):
            from aftershock.support.telemetry.exporting import tracing

            until.enter_context(tracing(lasting=command in _LASTING))
    except AftershockError as error:
        streams.tell(f"warning: Nothing is traced. {error}")
    except (ValueError, OSError) as error:  # the SDK reads some of its variables as it is imported
        streams.tell(f"warning: Nothing is traced, since an OTEL_ variable is not valid: {error}. Correct it.")


def _use(format: str) -> None:
    if format not in ("text", "json"):
        raise AftershockError(f"AFTERSHOCK_LOG_FORMAT is {format!r}. Set it to text or json.")
    streams.tells_json = format == "json"
    logging.getLogger(telemetry.EVENTS).setLevel(logging.INFO if streams.tells_json else logging.WARNING)
