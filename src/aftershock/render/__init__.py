"""An answer as text. Renderers word and arrange; they never analyse.

A format is a module and a row of the table, imported on first use.
"""

from importlib import import_module
from typing import Final

from aftershock.model.answers.answer import Answer
from aftershock.model.answers.calibration import Calibration
from aftershock.model.answers.context import ReviewContext
from aftershock.model.answers.maps import MapCheck, MapDraft, MapView
from aftershock.model.answers.memory import History, Recorded
from aftershock.model.answers.report import Explanation, GraphExport, Impact, Report, Stats
from aftershock.model.answers.selection import Selection
from aftershock.model.errors import AftershockError

__all__ = ["formats", "render"]

_RENDERERS: Final[dict[type[Answer], dict[str, str]]] = {
    Report: {
        "text": "text.report",
        "json": "json.answer",
        "markdown": "markdown.report",
        "mermaid": "mermaid.report",
        "svg": "svg.report",
        "html": "html.report",
        "sarif": "sarif.report",
        "codequality": "codequality.report",
    },
    Selection: {
        "args": "selection.arguments",
        "commands": "selection.commands",
        "why": "selection.reasons",
        "json": "json.answer",
    },
    ReviewContext: {"text": "context.text", "json": "json.answer"},
    Impact: {"text": "text.impact", "json": "json.answer", "markdown": "markdown.impact"},
    Explanation: {"text": "text.explanation", "json": "json.answer"},
    Stats: {"text": "text.stats", "json": "json.answer"},
    GraphExport: {"json": "json.answer", "dot": "dot.graph"},
    History: {"text": "memory.history", "json": "json.answer"},
    Recorded: {"text": "memory.recorded", "json": "json.answer"},
    MapCheck: {"text": "maps.check", "json": "json.answer"},
    MapView: {"text": "maps.text", "mermaid": "maps.mermaid", "dot": "maps.dot", "json": "json.answer"},
    MapDraft: {"text": "maps.draft", "json": "json.answer"},
    Calibration: {"text": "calibration.text", "json": "json.answer"},
}


def formats(kind: type[Answer]) -> tuple[str, ...]:
    """The formats that this kind of answer has, the usual one first."""
    return tuple(_RENDERERS[kind])


def render(answer: Answer, format: str, *, color: bool = False, source_url: str | None = None) -> str:
    """The whole output, with its final newline. It can always be encoded as UTF-8."""
    renderers = _RENDERERS[type(answer)]
    if format not in renderers:
        raise AftershockError(f"There is no format {format!r} for this answer. Use one of: {', '.join(renderers)}.")
    module, function = renderers[format].split(".")
    renderer = getattr(import_module(f"{__name__}.{module}"), function)
    settings = {"text": (color,), "html": (source_url,)}
    output: str = renderer(answer, *settings.get(format, ()))
    return output
