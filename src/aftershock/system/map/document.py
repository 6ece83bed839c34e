"""A YAML file's bytes, as nodes that know their lines.

Every scalar stays text, so `no`, `on` and `007` are names like any other. Nodes are built from libyaml's events, which
needs no recursion and runs no tag.
"""

from typing import Any, Final

import yaml
from msgspec import Struct

from aftershock.model.encoding import as_utf8

_MAX_VALUES: Final = 1_000_000  # with aliases written out; a map of 500 repositories has some 40,000
_MAX_DEPTH: Final = 50
_NULLS: Final = frozenset({"", "~", "null", "Null", "NULL"})


class Text(Struct):
    line: int
    value: str
    plain: bool = False

    @property
    def null(self) -> bool:
        return self.plain and self.value in _NULLS


class Items(Struct):
    line: int
    items: list["Node"]


class Table(Struct):
    line: int
    pairs: list[tuple[Text, "Node"]]
    """As written, so a key may repeat. Merged keys come last."""


Node = Text | Items | Table


class Unreadable(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


def parse(data: bytes) -> Node:
    text = _decoded(data)
    try:
        return _composed(getattr(yaml, "CBaseLoader", yaml.BaseLoader)(text))
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text) from error
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(error.character)), 0)) + 1
        raise Unreadable(line, "there is a control character; remove it, and save the file as UTF-8") from error


def _decoded(data: bytes) -> str:
    try:
        text = as_utf8(data).decode()
    except UnicodeDecodeError as error:
        raise Unreadable(data.count(b"\n", 0, error.start) + 1, "this is not UTF-8; save the file as UTF-8") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _syntax_error(error: yaml.MarkedYAMLError, text: str) -> Unreadable:
    lines = text.split("\n")
    mark = error.problem_mark
    # What was never closed is noticed only further down, so its start is the place to look.
    if error.context_mark and any(word in (error.context or "") for word in ("flow", "quoted", "simple key")):
        mark = error.context_mark
    number = min(mark.line if mark else 0, len(lines) - 1)
    at = error.problem_mark
    met = lines[at.line][at.column : at.column + 1] if at and at.line < len(lines) else ""
    if met == "\t":
        return Unreadable(at.line + 1 if at else 1, "YAML allows no tab here; indent with spaces")
    if lines[number].startswith(("<<<<<<<", "=======", ">>>>>>>")):
        return Unreadable(number + 1, "this is a merge conflict's marker; resolve the conflict")
    if lines[number].startswith("```"):
        return Unreadable(number + 1, "this is a Markdown fence; remove it")
    if pasted := [near for near in (number, max(number - 1, 0)) if "\xa0" in lines[near]]:
        return Unreadable(pasted[0] + 1, "there is a no-break space, as pasted from a page; type a plain one")
    if (met and met in "@`%{?") or "alias" in (error.context or ""):
        return Unreadable(number + 1, "this is not valid YAML; put a value with @, *, ? or { in quotes")
    return Unreadable(number + 1, f"this is not valid YAML ({error.problem}); check indentation, brackets and quotes")


def _composed(parser: Any) -> Node:
    anchors: dict[str, tuple[Node, int]] = {}
    around: list[tuple[list[Node], Any, int]] = []
    members: list[Node] = []
    size = 0
    while (event := parser.get_event()) is not None:
        kind, line, before = type(event), event.start_mark.line + 1, size
        node: Node
        if kind is yaml.ScalarEvent:
            node = Text(line, event.value, not event.style and not event.tag)
            size += 1
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if len(around) == _MAX_DEPTH:
                raise Unreadable(line, "this is nested too deeply to be a system map; flatten it")
            around.append((members, event, size))
            members = []
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            inner, (members, event, before) = members, around.pop()
            line = event.start_mark.line + 1
            node = Items(line, inner) if kind is yaml.SequenceEndEvent else _table(line, inner)
            size += 1
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                raise Unreadable(line, f"`*{event.anchor}` has no complete anchor above it; add one, or use quotes")
            node, weight = anchors[event.anchor]
            size += weight
        else:
            continue
        if size > _MAX_VALUES:
            raise Unreadable(line, f"with its aliases, the file has over {_MAX_VALUES:,} values; repeat less")
        if event.anchor:
            anchors[event.anchor] = node, size - before
        members.append(node)
    documents = [node for node in members if not (isinstance(node, Text) and node.null)]
    if documents[1:]:
        raise Unreadable(documents[1].line, "a second document starts here; remove the `---` and join the two")
    return documents[0] if documents else Table(1, [])


def _table(line: int, members: list[Node]) -> Table:
    pairs: list[tuple[Text, Node]] = []
    merged: list[Node] = []
    for key, value in zip(members[::2], members[1::2], strict=True):
        if not isinstance(key, Text):
            raise Unreadable(key.line, "a key must be text; put it in quotes")
        if key.plain and key.value == "<<":
            merged += value.items if isinstance(value, Items) else [value]
        else:
            pairs.append((key, value))
    taken = {key.value for key, _ in pairs}
    for other in merged:
        if not isinstance(other, Table):
            raise Unreadable(other.line, "`<<` merges only mappings; give it an alias of one")
        pairs += [pair for pair in other.pairs if pair[0].value not in taken]
        taken.update(key.value for key, _ in other.pairs)
    return Table(line, pairs)
