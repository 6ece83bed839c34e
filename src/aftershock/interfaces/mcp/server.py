"""Speak the protocol on standard input and output, and hand each call to the worker, one at a time."""

import gc
import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from aftershock.interfaces.mcp.bounds import compact
from aftershock.interfaces.mcp.schemas import input_schema, output_schema
from aftershock.interfaces.mcp.tools import INSTRUCTIONS, TOOLS
from aftershock.model.version import __version__

_START: Final = "import sys; sys.path[:] = sys.argv[1:]; from aftershock.interfaces.mcp.worker import main; main()"


def serve(repo: Path) -> None:
    """Until the client closes standard input."""
    gc.enable()  # the command line turns it off, for commands that soon end
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # or the SDK's thread would first wait for a line of input
    anyio.run(_serve, repo)


async def _serve(repo: Path) -> None:
    turn, worker = anyio.Lock(), _Worker()

    async def list_tools(_context: ServerRequestContext[Any], _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(name) for name in TOOLS])

    async def call_tool(
        _context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name not in TOOLS:
            raise MCPError(types.INVALID_PARAMS, f"There is no such tool. Use one of: {', '.join(TOOLS)}.")
        async with turn:
            reply = await worker.ask({"tool": params.name, "arguments": params.arguments or {}, "repo": str(repo)})
        if "error" in reply:
            return types.CallToolResult(content=[types.TextContent(type="text", text=reply["error"])], is_error=True)
        result = reply["result"]
        text = result.get("text") or compact(result)
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], structured_content=result)

    server = Server(
        "aftershock", version=__version__, instructions=INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )
    try:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())
    finally:
        await worker.stop()


def _described(name: str) -> types.Tool:
    tool = TOOLS[name]
    return types.Tool(
        name=name,
        title=tool.title,
        description=tool.description,
        input_schema=input_schema(tool),
        output_schema=output_schema(tool),
        annotations=types.ToolAnnotations(
            read_only_hint=not tool.writes, destructive_hint=False, idempotent_hint=True, open_world_hint=False
        ),
    )


class _Worker:
    """It has pipes of its own, so neither it nor git can touch the protocol's. It starts on demand.

    It leads a process group, so that what it has started stops with it.
    """

    def __init__(self) -> None:
        self._process: Process | None = None

    async def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        # Isolated, and without the current folder, which is the repository under analysis.
        search = [entry for entry in sys.path if entry and entry != os.getcwd()]
        try:
            if self._process is None or self._process.returncode is not None:
                await self.stop()
                command = [sys.executable, "-I", "-c", _START, *search]
                self._process = await anyio.open_process(command, stderr=None, start_new_session=True)
        except OSError as error:
            return {"error": f"The analysis could not start ({error!r}). Restart the server."}
        process = self._process
        assert process.stdin
        assert process.stdout
        try:
            await process.stdin.send(f"{json.dumps(request)}\n".encode())
            line = await BufferedByteReceiveStream(process.stdout).receive_until(b"\n", sys.maxsize)
        except (OSError, anyio.BrokenResourceError, anyio.IncompleteRead):
            await self.stop(is_busy=True)
            ended = f"The analysis ended with status {process.returncode}, perhaps for lack of memory."
            return {"error": f"{ended} Try again."}
        except BaseException:  # it was cancelled, and its answer would be taken for the next call's
            await self.stop(is_busy=True)
            raise
        reply: dict[str, Any] = json.loads(line)
        return reply

    async def stop(self, *, is_busy: bool = False) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError):
                if sys.platform == "win32":
                    process.kill()
                elif is_busy or process.returncode is None:  # the id of one that ended long ago may be another's
                    os.killpg(process.pid, signal.SIGKILL)
            with anyio.CancelScope(shield=True):
                await process.aclose()
