"""Speak the protocol on standard input and output, and hand each call to a worker, one at a time."""

import gc
import json
import os
import sys
from pathlib import Path
from typing import Any, Final

import anyio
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
    anyio.run(_serve, repo)


async def _serve(repo: Path) -> None:
    turn = anyio.Lock()  # two graphs at once would take twice the memory, and link the same files twice

    async def list_tools(_context: ServerRequestContext[Any], _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(name) for name in TOOLS])

    async def call_tool(
        _context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name not in TOOLS:
            raise MCPError(types.INVALID_PARAMS, f"There is no such tool. Use one of: {', '.join(TOOLS)}.")
        async with turn:
            reply = await _ask({"tool": params.name, "arguments": params.arguments or {}, "repo": str(repo)})
        if "error" in reply:
            return types.CallToolResult(content=[types.TextContent(type="text", text=reply["error"])], is_error=True)
        result = reply["result"]
        text = result.get("text") or compact(result)
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], structured_content=result)

    server = Server(
        "aftershock", version=__version__, instructions=INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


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


async def _ask(request: dict[str, Any]) -> dict[str, Any]:
    """The worker has pipes of its own, so neither it nor git can touch the protocol's."""
    # Isolated, and without the current folder, which is the repository under analysis.
    search = [entry for entry in sys.path if entry and entry != os.getcwd()]
    command = [sys.executable, "-I", "-c", _START, *search]
    try:
        done = await anyio.run_process(command, input=json.dumps(request).encode(), stderr=None, check=False)
    except (OSError, anyio.BrokenResourceError) as error:
        return {"error": f"The analysis could not start ({error!r}). Restart the server."}
    if done.returncode:
        return {"error": f"The analysis ended with status {done.returncode}, perhaps for lack of memory. Try again."}
    reply: dict[str, Any] = json.loads(done.stdout)
    return reply
