"""Answer one call, in a process of its own.

So the server never holds a graph and cannot grow, no call sees what another left behind, a cancelled call really
stops, and linking can fork, which it will not do beside the server's threads. The cache on disk keeps calls fast.
"""

import gc
import json
import logging
import os
import sys
from pathlib import Path
from typing import Any, Final

import msgspec

from aftershock.interfaces.mcp.bounds import MAX_LIMIT, bounded
from aftershock.interfaces.mcp.tools import TOOLS
from aftershock.model.errors import AftershockError
from aftershock.render.escape import visible

_MESSAGE_CHARS: Final = 4_000
_NOTES: Final = 10


class _Notes(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append(_line(record.getMessage()))


def main() -> None:
    """Read a request from standard input, and write its `result` or its `error`."""
    gc.disable()  # as on the command line: all that it makes lives to the end
    request = json.load(sys.stdin.buffer)
    reply: dict[str, Any]
    try:
        reply = {"result": _answer(request["tool"], request["arguments"], Path(request["repo"]))}
    except AftershockError as error:
        reply = {"error": _line(str(error))}
    except Exception as error:
        if os.getenv("AFTERSHOCK_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        reply = {
            "error": _line(f"Internal error ({error!r}). Start the server with AFTERSHOCK_DEBUG=1, and report its log.")
        }
    json.dump(reply, sys.stdout)
    gc.freeze()


def _answer(name: str, given: dict[str, Any], repo: Path) -> dict[str, Any]:
    tool = TOOLS[name]
    try:
        arguments = msgspec.convert(given, tool.arguments)
    except (msgspec.ValidationError, UnicodeError) as error:
        known = ", ".join(tool.arguments.__struct_fields__)
        raise AftershockError(f"Bad arguments: {error}. `{name}` takes: {known}.") from error

    notes = _Notes()
    logging.getLogger("aftershock").addHandler(notes)
    answer = msgspec.to_builtins(tool.call(arguments, repo))
    result, cut = bounded(
        {field: answer[field] for field in tool.fields.split() if field in answer},
        getattr(arguments, "limit", MAX_LIMIT),
    )

    if name == "context":
        cut = answer["left_out"]
    elif name == "history" and answer["left_out"]:
        field = "files" if answer["about"] == "hot_spots" else "findings"
        cut[field] = cut.get(field, 0) + answer["left_out"]
    elif "commands" in cut:
        notes.lines.append("The commands are too long to give. Run the `files`, or `aftershock tests --run`.")
    return result | {"left_out": cut, "notes": notes.lines[-_NOTES:]}


def _line(message: str) -> str:
    return visible(message if len(message) <= _MESSAGE_CHARS else f"{message[:_MESSAGE_CHARS]}...")
