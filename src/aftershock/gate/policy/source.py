"""A policy file's bytes, as a table of keys."""

import re
from typing import Any, Final

from msgspec import Struct, json

from aftershock.model.encoding import as_utf8
from aftershock.model.tree import Tree

OWN_FILE: Final = ".aftershock.toml"
PYPROJECT: Final = "pyproject.toml"

_OUR_TABLE: Final = re.compile(rb"""tool\s*\.\s*["']?aftershock""")


class Source(Struct, frozen=True):
    """A policy as it is written."""

    name: str
    table: dict[str, Any]
    problem: str = ""
    """Why there is no table."""


def same(one: Source | None, other: Source | None) -> bool:
    """Whether they say the same, whatever their comments and layout."""
    # Compared as JSON, because Python takes `1`, `1.0` and `true` for equal.
    return json.encode(one, order="sorted") == json.encode(other, order="sorted")


def differ_only_in_policy(before: bytes, after: bytes) -> bool:
    """Whether two copies of a `pyproject.toml`, of which one has our table, say the same to every other tool."""
    if not any(_OUR_TABLE.search(data) for data in (before, after)):
        return False
    one, other = (_document(PYPROJECT, data) for data in (before, after))
    return not one.problem and not other.problem and for_others(one.table) == for_others(other.table)


def for_others(table: dict[str, Any]) -> bytes:
    """What a shared file says beside our table."""
    tools = table.get("tool", {})
    others = {name: it for name, it in tools.items() if name != "aftershock"} if isinstance(tools, dict) else tools
    return json.encode({**table, "tool": others}, order="sorted")


def find(tree: Tree) -> Source | None:
    if OWN_FILE in tree.links:
        return Source(OWN_FILE, {}, "it is a link, and links are never followed; make it a regular file")
    if OWN_FILE in tree.files:
        return read(OWN_FILE, tree.read(OWN_FILE))
    if PYPROJECT in tree.files and b"aftershock" in (data := tree.read(PYPROJECT)):
        document = _document(PYPROJECT, data)
        # A broken pyproject.toml is our business only if it has our table.
        if document.problem:
            return document if _OUR_TABLE.search(data) else None
        return _tool_table(document)
    return None


def read(name: str, data: bytes) -> Source:
    """A file whose keys are at the top level, or under `[tool.aftershock]`."""
    document = _document(name, data)
    nested = _tool_table(document)
    if name.rpartition("/")[2] == PYPROJECT and not document.problem:
        return nested or Source(name, {}, "it has no [tool.aftershock] table; add one")
    # Keys beside `tool` must not be dropped in silence.
    return nested if nested and (len(document.table) == 1 or "project" in document.table) else document


def _document(name: str, data: bytes) -> Source:
    import tomllib  # most repositories have no policy

    try:
        return Source(name, tomllib.loads(as_utf8(data).decode()))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        return Source(name, {}, f"line {line} is not UTF-8; save the file as UTF-8")
    except (ValueError, RecursionError) as error:
        return Source(name, {}, f"it is not valid TOML: {error}; correct the syntax")


def _tool_table(document: Source) -> Source | None:
    tools = document.table.get("tool")
    if not isinstance(tools, dict) or "aftershock" not in tools:
        return None
    if not isinstance(tools["aftershock"], dict):
        return Source(document.name, {}, "`tool.aftershock` must be a table; write [tool.aftershock]")
    return Source(document.name, tools["aftershock"])
