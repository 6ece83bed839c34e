"""An answer as text. Renderers word and arrange; they never analyse.

A format is a function and an entry of the table; its module is imported on first use.
"""

from importlib import import_module
from typing import Final

from aftershock.model.answers.answer import Answer
from aftershock.model.answers.calibration import Calibration
from aftershock.model.answers.context import ReviewContext
from aftershock.model.answers.footprints import FootprintsInfo
from aftershock.model.answers.maps import MapCheck, MapDraft, MapView
from aftershock.model.answers.memory import History, Recorded
from aftershock.model.answers.report import Explanation, GraphExport, Impact, Report, Stats
from aftershock.model.answers.selection import Selection
from aftershock.model.errors import AftershockError

__all__ = ["formats", "render"]

_JSON: Final = {"json": "json.answer"}
_RENDERERS: Final[dict[type[Answer], dict[str, str]]] = {
    Report: {
        "text": "report.text.report",
        **_JSON,
        "markdown": "report.markdown.report",
        "mermaid": "diagram.mermaid.report",
        "svg": "diagram.svg.report",
        "html": "report.html.report",
        "sarif": "report.sarif.report",
        "codequality": "report.codequality.report",
    },
    Selection: {"args": "selection.arguments", "commands": "selection.commands", "why": "selection.reasons", **_JSON},
    ReviewContext: {"text": "context.block.text", **_JSON},
    Impact: {"text": "report.text.impact", **_JSON, "markdown": "report.markdown.impact"},
    Explanation: {"text": "report.text.explanation", **_JSON},
    Stats: {"text": "report.text.stats", **_JSON},
    GraphExport: {**_JSON, "dot": "dot.graph"},
    History: {"text": "memory.history", **_JSON},
    Recorded: {"text": "memory.recorded", **_JSON},
    MapCheck: {"text": "maps.check", **_JSON},
    MapView: {"text": "maps.text", "mermaid": "maps.mermaid", "dot": "maps.dot", **_JSON},
    MapDraft: {"text": "maps.draft", **_JSON},
    FootprintsInfo: {"text": "footprints.text", **_JSON},
    Calibration: {"text": "calibration.text", **_JSON},
}


def formats(kind: type[Answer]) -> tuple[str, ...]:
    """The formats that this kind of answer has, the usual one first."""
    return tuple(_RENDERERS[kind])


def render(answer: Answer, format: str, *, color: bool = False, source_url: str | None = None) -> str:
    """The whole output, with its final newline. It can always be encoded as UTF-8."""
    renderers = _RENDERERS[type(answer)]
    if format not in renderers:
        raise AftershockError(f"There is no format {format!r} for this answer. Use one of: {', '.join(renderers)}.")
    module, function = renderers[format].rsplit(".", 1)
    renderer = getattr(import_module(f"{__name__}.{module}"), function)
    settings = {"text": (color,), "html": (source_url,)}
    output: str = renderer(answer, *settings.get(format, ()))
    return output
