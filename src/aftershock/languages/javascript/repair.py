"""Valid syntax that the pinned grammars reject, and how to show it to them so that they accept it.

A patch keeps every offset, and words are always read from the unpatched text. Patches are tried only beside an
error, and kept only where they leave less of the file in error, so a real error stays one.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tree_sitter import Node, Parser

IMPORT_TYPE = rb"""import\(\s*["']([\w@./:~#$+-]+)["']\s*,?\s*\)"""
_IMPORT_TYPES = re.compile(
    rb"(?<=typeof )%s|%s(?=\s*\.(?!then\b|catch\b|finally\b)\w)" % (IMPORT_TYPE, IMPORT_TYPE),
)
_GAP = rb"(?=[ \t]*(?://|\n))(?>\s*//.*|\s*/\*(?s:.*?)\*/)*+\s*"
_MOST_PARSED_BYTES = 8_000_000
"""Bounds the work on a file that is really broken."""

Range = tuple[int, int]


def _blank(text: bytes) -> bytes:
    return re.sub(rb"[^\n]", b" ", text)


def _rename(text: bytes) -> bytes:
    return b"_" * len(text)


def _separate(text: bytes) -> bytes:
    return b";"


class _Rule(NamedTuple):
    pattern: bytes
    """Its first group is what gets patched."""
    patch: Callable[[bytes], bytes]


_RULES = (
    _Rule(rb"\bexport\s+(type)\s*\*", _blank),
    _Rule(rb"\bimport\s+(defer(?=\s*\*)|source(?=\s+\w+\s+from\b))", _blank),
    _Rule(rb"""\bfrom\s*["'][^"'\n]*["'][ \t]*((?:with|assert)\s*\{[^{}]*\})""", _blank),
    _Rule(rb"[<,]\s*(?:const\s+)?(in\s+out|in|out)\s+(?!extends\b|in\b|of\b|as\b)[A-Za-z_]", _blank),
    _Rule(rb"\b(?:static|override)\s+(accessor)\s+[\w#\[]", _blank),
    _Rule(rb"\b(static)\s+(?:readonly\s*)?\[\w+\s*:", _blank),
    _Rule(rb"\bfor\s*(?:await\s*)?\(\s*((?:await\s+)?using)\s+\w+\s+of\b", lambda text: b"const".ljust(len(text))),
    _Rule(rb"(?m)(?:^|[{;])[ \t]*(global)\s*\{", _blank),
    _Rule(rb"@[\w.]+(!)\.", _blank),
    # Type arguments on lines of their own, which can be too ambiguous for the parser to keep every reading.
    _Rule(rb"\w(<\n(?:(?:[ \t].*)?\n)+?>)\(", _blank),
    _Rule(rb"(\\`)", _rename),  # in a template literal type
    # A member that starts with `<`, `*` or `[key:`, where only a line break ends the one before.
    _Rule(rb"[^\s;,{(=:|&?/]" + _GAP + rb"([ \t])(?:[<*]|\[\w+\s*:)", _separate),
    # Keywords as plain names.
    _Rule(rb"(?m)(?:^|[{;,])[ \t]*(?:readonly\s+)?(abstract|accessor|in|instanceof)(?=\??\s*[:=;(]|$)", _rename),
    _Rule(rb"[\[,(]\s*(?:\.\.\.)?(any|boolean|never|number|object|string|symbol|unknown)\??:", _rename),
    _Rule(rb"\b(using)\b(?![ \t]+[\w$])", _rename),
    _Rule(rb"\b(asserts)\s+is\s+(?!is\b)", _rename),
    # An ampersand in JSX that starts no entity.
    _Rule(rb"(?<!&)(&)(?!&|[\w#]+;)", _rename),
    _Rule(rb"(&&)", _rename),
    _Rule(rb"(\x00)", _rename),
)


def mask_import_types(text: bytes) -> bytes:
    """Make `import("m")` in a type one identifier. The grammar accepts it in few places, so this is always done."""
    return _IMPORT_TYPES.sub(lambda match: _rename(match[0]), text) if b"import(" in text else text


def repair(parser: Parser, text: bytes, root: Node) -> tuple[Node, list[Range]]:
    """The best tree that patches give, and the code that they hid from the grammar."""
    hidden: list[Range] = []
    errors = list(_errors(root))
    parses, before = 0, b""
    while errors and text != before:
        before = text
        for rule in _RULES:
            places = _places(rule, text, errors)
            # All at once is usual. One at a time is for where some of them, such as a real `&&`, do harm.
            for chosen in [places, *([place] for place in places if len(places) > 1)] if places else ():
                if parses * max(len(text), 20_000) > _MOST_PARSED_BYTES:
                    break
                parses += 1
                patched = _patched(text, chosen, rule)
                tree = parser.parse(patched).root_node
                left = list(_errors(tree))
                if _weight(left) < _weight(errors):
                    text, root, errors = patched, tree, left
                    hidden += chosen if rule.patch is _blank else ()
                    if chosen is places or not errors:
                        break
    return root, sorted(hidden)


def _patched(text: bytes, places: list[Range], rule: _Rule) -> bytes:
    patched = bytearray(text)
    for start, end in places:
        patched[start:end] = rule.patch(text[start:end])
    return bytes(patched)


def _errors(root: Node) -> Iterator[Range]:
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        inner = [] if node.is_error else [child for child in node.children if child.has_error]
        pending += reversed(inner)
        if not inner:
            yield node.start_byte, node.end_byte


def _weight(errors: list[Range]) -> int:
    return sum(end - start + 1 for start, end in errors)


def _places(rule: _Rule, text: bytes, errors: list[Range]) -> list[Range]:
    """The rule's matches on the lines of an error, or on the line before or after."""
    matches = [match.span(1) for match in re.finditer(rule.pattern, text)] if errors else []
    places, index = [], 0
    for start, end in matches:
        while index < len(errors) and errors[index][1] < start and _apart(text, errors[index][1], start):
            index += 1
        if index < len(errors) and (errors[index][0] <= end or not _apart(text, end, errors[index][0])):
            places.append((start, end))
    return places


def _apart(text: bytes, start: int, end: int) -> bool:
    first = text.find(b"\n", start, end)
    return first >= 0 and text.find(b"\n", first + 1, end) >= 0
