"""Answer calls in a process beside the server's, which keeps the graph in memory between them.

So a cancelled call really stops, a crash costs one answer, and linking can fork, which it will not do beside the
server's threads.
"""

import gc
import json
import logging
import os
import select
import signal
import sys
from pathlib import Path
from typing import Any, Final

import msgspec

from aftershock.api.resident import Resident
from aftershock.interfaces.mcp.bounds import MAX_LIMIT, bounded, fields_of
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
    """For each line of standard input, which is a request, write a line with its `result` or its `error`."""
    # Moved aside, so that nothing else which this process does or starts can read or write them.
    with os.fdopen(os.dup(0), "rb") as requests, os.fdopen(os.dup(1), "w") as replies:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        _end_with_server(requests.fileno())
        gc.disable()
        resident = Resident()
        for line in requests:
            with resident:
                print(json.dumps(_reply(json.loads(line))), file=replies, flush=True)
    gc.freeze()


def _end_with_server(requests: int) -> None:
    """Even in the middle of a call, and with all that we have started. A thread that watched would prevent forks."""
    if sys.platform == "win32":
        return
    import fcntl

    def end_if_closed(*_: object) -> None:
        poll = select.poll()
        poll.register(requests, select.POLLHUP)
        if poll.poll(0):
            os.killpg(os.getpid(), signal.SIGKILL)

    signal.signal(signal.SIGIO, end_if_closed)
    fcntl.fcntl(requests, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(requests, fcntl.F_SETFL, fcntl.fcntl(requests, fcntl.F_GETFL) | os.O_ASYNC)
    end_if_closed()


def _reply(request: dict[str, Any]) -> dict[str, Any]:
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
    return reply


def _answer(name: str, given: dict[str, Any], repo: Path) -> dict[str, Any]:
    tool = TOOLS[name]
    try:
        arguments = msgspec.convert(given, tool.arguments)
    except (msgspec.ValidationError, UnicodeError) as error:
        known = ", ".join(tool.arguments.__struct_fields__)
        raise AftershockError(f"Bad arguments: {error}. `{name}` takes: {known}.") from error

    notes, logger = _Notes(), logging.getLogger("aftershock")
    logger.addHandler(notes)
    try:
        whole = tool.call(arguments, repo)
    finally:
        logger.removeHandler(notes)
    answer = fields_of(whole)
    wanted = {field: answer[field] for field in tool.fields.split() if field in answer}
    result, cut = bounded(wanted, getattr(arguments, "limit", MAX_LIMIT))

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
