"""YAML text as PyYAML's nodes, which know their place in the text. No tag is run, and size and depth are bounded."""

from collections.abc import Iterator
from typing import Any, Final

import yaml
from yaml.composer import Composer
from yaml.resolver import Resolver

_MAX_VALUES: Final = 1_000_000  # with aliases written out; a system map of 500 repositories has some 40,000
_MAX_DEPTH: Final = 50


class InvalidYaml(Exception):
    """The message is a cause and a fix, without a final stop."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


def documents(text: str) -> list[yaml.Node]:
    """The root of each document that is not empty."""
    try:
        return [node for node in _BoundedComposer(text).roots() if not is_null(node)]
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text) from error
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(error.character)), 0)) + 1
        raise InvalidYaml(line, "there is a control character; remove it, and save the file as UTF-8") from error


def document(text: str) -> yaml.Node | None:
    found = documents(text)
    if found[1:]:
        raise InvalidYaml(line_of(found[1]), "a second document starts here; remove the `---` and join the two")
    return found[0] if found else None


def line_of(node: yaml.Node) -> int:
    return node.start_mark.line + 1


def is_null(node: yaml.Node) -> bool:
    return node.tag == "tag:yaml.org,2002:null"


class _BoundedComposer(Composer, Resolver):
    """PyYAML's composer on libyaml's events. The one in C can be neither bounded nor told to reuse an anchor."""

    def __init__(self, text: str) -> None:
        Composer.__init__(self)
        Resolver.__init__(self)
        parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)(text)
        self.check_event, self.peek_event, self.get_event = parser.check_event, parser.peek_event, parser.get_event
        self._size = self._depth = self._deepest = 0
        self._extents: dict[str, tuple[int, int]] = {}
        """The size and the height of each anchor's complete node, with its aliases written out."""

    def roots(self) -> Iterator[Any]:
        while self.check_node():
            yield self.get_node()

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        event = self.peek_event()
        if type(event) is yaml.ScalarEvent and not event.anchor:  # most nodes
            self._size += 1
            return self.compose_scalar_node(event.anchor)
        line, anchor, is_alias = event.start_mark.line + 1, event.anchor, type(event) is yaml.AliasEvent
        if is_alias and anchor not in self._extents:
            raise InvalidYaml(line, f"`*{anchor}` has no complete anchor above it; add one, or use quotes")
        size, height = self._extents[anchor] if is_alias else (1, 1)
        size_before, deepest_before = self._size, self._deepest
        self._size, self._deepest = self._size + size, self._depth + height
        if self._size > _MAX_VALUES:
            raise InvalidYaml(line, f"with its aliases, the file has over {_MAX_VALUES:,} values; repeat less")
        if self._deepest > _MAX_DEPTH:
            raise InvalidYaml(line, "this is nested too deeply; flatten it")
        if not is_alias:  # YAML lets an anchor be defined again, and PyYAML does not
            self.anchors.pop(anchor, None)
            self._extents.pop(anchor, None)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if anchor:
            self._extents[anchor] = self._size - size_before, self._deepest - self._depth
        self._deepest = max(self._deepest, deepest_before)
        return node


def _syntax_error(error: yaml.MarkedYAMLError, text: str) -> InvalidYaml:
    lines = text.split("\n")
    mark = error.problem_mark
    # What was never closed is noticed only further down, so its start is the place to look.
    if error.context_mark and any(word in (error.context or "") for word in ("flow", "quoted", "simple key")):
        mark = error.context_mark
    number = min(mark.line if mark else 0, len(lines) - 1)
    at = error.problem_mark
    met = lines[at.line][at.column : at.column + 1] if at and at.line < len(lines) else ""
    if met == "\t":
        return InvalidYaml(at.line + 1 if at else 1, "YAML allows no tab here; indent with spaces")
    if lines[number].startswith(("<<<<<<<", "=======", ">>>>>>>")):
        return InvalidYaml(number + 1, "this is a merge conflict's marker; resolve the conflict")
    if lines[number].startswith("```"):
        return InvalidYaml(number + 1, "this is a Markdown fence; remove it")
    if pasted := [near for near in (number, max(number - 1, 0)) if "\xa0" in lines[near]]:
        return InvalidYaml(pasted[0] + 1, "there is a no-break space, as pasted from a page; type a plain one")
    if (met and met in "@`%{?") or "alias" in (error.context or ""):
        return InvalidYaml(number + 1, "this is not valid YAML; put a value with @, *, ? or { in quotes")
    return InvalidYaml(number + 1, f"this is not valid YAML ({error.problem}); check indentation, brackets and quotes")
