"""The JSON Schemas of a tool, without references, which some clients do not follow."""

from typing import Any, Final

import msgspec

from aftershock.interfaces.mcp.tools import Tool
from aftershock.render.schema import always_there

_ADDED: Final = {
    "left_out": {
        "type": "object",
        "additionalProperties": {"type": "integer"},
        "description": "How many items were cut from each list, or characters from each text. Empty if none were.",
    },
    "notes": {"type": "array", "items": {"type": "string"}, "description": "Warnings that leave the answer intact."},
}


def input_schema(tool: Tool) -> dict[str, Any]:
    return _schema(tool.arguments)


def output_schema(tool: Tool) -> dict[str, Any]:
    answer = _schema(tool.answer)
    properties = {name: answer["properties"][name] for name in tool.fields.split()} | _ADDED
    return {
        "type": "object",
        "properties": properties,
        "required": [name for name in properties if name in _ADDED or name in always_there(answer)],
    }


def _schema(kind: type[msgspec.Struct]) -> dict[str, Any]:
    whole = msgspec.json.schema(kind)
    parts = whole.pop("$defs")

    def inlined(node: Any) -> Any:
        if isinstance(node, list | tuple):
            return [inlined(item) for item in node]
        if not isinstance(node, dict):
            return node
        if reference := node.get("$ref"):
            part = parts[reference.rpartition("/")[2]]
            node = {key: value for key, value in (part | node).items() if key not in ("$ref", "title")}
        return {key: inlined(value) for key, value in node.items()}

    schema: dict[str, Any] = inlined(whole)
    return schema
