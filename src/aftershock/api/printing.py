"""Any answer as its command prints it."""

from typing import Final, cast

from aftershock.api import questions
from aftershock.model.errors import AftershockError
from aftershock.model.report import Answer
from aftershock.model.selection import Selection

SELECTION_FORMATS: Final = ("args", "commands", "why", "json")


def dumps(answer: Answer | Selection, /, *, format: str = "json", color: bool = False) -> str:
    """An answer exactly as the command line prints it. `color` applies to the text format."""
    if not isinstance(answer, Selection):
        return questions.dumps(answer, format=format, color=color)
    if format not in SELECTION_FORMATS:
        known = ", ".join(SELECTION_FORMATS)
        raise AftershockError(f"There is no format {format!r} for this answer. Use one of: {known}.")

    from aftershock.render import json
    from aftershock.runners import printing

    if format == "json":
        return json.answer(cast(Answer, answer))
    return {"args": printing.arguments, "commands": printing.commands, "why": printing.reasons}[format](answer)
