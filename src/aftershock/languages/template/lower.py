"""Lowers a template. Its tags, filters, calls and attributes are sites for the rules of frameworks.

The dialects share their delimiters and little else, so this is a lexer and no parser. Any member that a template
reads may be a method, which the engine then calls, so each is a guess.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Final

from aftershock.languages.common.lower.builder import FactsBuilder
from aftershock.languages.common.sites import Matcher, SiteKind, Sites
from aftershock.languages.common.sites.expressions import Expression, Given, Syntax
from aftershock.model.facts import UNKNOWN, CallKind, Facts, Span
from aftershock.model.wiring.text import HOLE

_OPENING: Final = re.compile(r"""\{[{%#]|<!--(?=/\*(?!/))|\b(?:data-th-|th:|layout:)([\w-]+)\s*=\s*(["'])""")
_CLOSING: Final = {"{{": "}}", "{%": "%}", "{#": "#}", "<!--": "-->"}
_UNREAD_BLOCK: Final = re.compile(r"[-+\s]*(comment|verbatim|raw)\b")
_TOKEN: Final = re.compile(r""""(?:[^"\\]|\\.){0,500}+"|'(?:[^'\\]|\\.){0,500}+'|`[^`]*+`|[^\W\d]\w*+|\d[\w.]*+|\S""")
_TAKES_MEMBER: Final = re.compile(r"([\w)\]]\[|attribute=|(attr|groupby|dictsort\w*)[(:])\Z")
"""Before a string that names a member."""
_JOINS: Final = ("~", "+", "|", "%")
"""After a string, each makes it a part of a longer one."""
_BRACKETS: Final = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_MAX_TOKENS: Final = 64
"""Of one site's arguments, so that nested calls cost no more than their length."""


def lower(suffix: str, source: bytes, matcher: Matcher) -> Facts:
    text = source.decode(errors="replace")
    file = _Template(source, text, matcher)
    for opening, start, end in _code_in(text):
        if opening[1]:
            file.site(SiteKind.ATTRIBUTE, opening[1], [Given(text[start:end])], start)
        tokens = [*_TOKEN.finditer(text, start, end)]
        file.read(tokens[1:] if text.startswith(("-", "+"), start) else tokens, is_statement=opening[0] == "{%")
    return file.build.finish()


def _code_in(text: str) -> Iterator[tuple[re.Match[str], int, int]]:
    """Each stretch between delimiters, but for comments and what is shown as it is."""
    at, unclosed = 0, set()
    while opening := _OPENING.search(text, at):
        closing, at = opening[2] or _CLOSING[opening[0]], opening.end()
        end = -1 if closing in unclosed else text.find(closing, at)
        if end < 0:
            unclosed.add(closing)
        elif opening[0] == "{%" and (block := _UNREAD_BLOCK.match(text, at, end)):
            last = re.compile(rf"\{{%[-+\s]*end{block[1]}\b").search(text, end)
            at = last.end() if last else len(text)
        else:
            if opening[0] not in ("{#", "<!--") and not text[at : at + 4].lstrip("- ").startswith("/*"):
                yield opening, at, end
            at = end + len(closing)


class _Template(Sites):
    def __init__(self, source: bytes, text: str, matcher: Matcher) -> None:
        super().__init__(matcher)
        self._line_ends = [found.start() for found in re.finditer("\n", text)]
        lines = len(self._line_ends) + (not text.endswith("\n"))
        self.text, self.build = source, FactsBuilder(Span(1, lines, 0, len(source)))

    def read(self, tokens: Sequence[re.Match[str]], *, is_statement: bool) -> None:
        words = [token[0] for token in tokens]
        for index, word in enumerate(words):
            before, offset = words[index - 1] if index else "", tokens[index].start()
            if word[0] in "\"'" and _TAKES_MEMBER.search("".join(words[max(index - 2, 0) : index])):
                for name in filter(str.isidentifier, word[1:-1].split(".")):
                    self.build.member(UNKNOWN, name, self._line(offset), CallKind.CALLEE)
            if not word.isidentifier():
                continue
            after = words[index + 1 : index + 1 + _MAX_TOKENS]
            if before in (".", "by"):
                self.build.member(UNKNOWN, word, self._line(offset), CallKind.CALLEE)
            if not index and (is_statement or after[:1] not in ([], ["."], ["("], ["|"], ["["])):
                self.site(SiteKind.TAG if is_statement else SiteKind.ACTION, word, _arguments(after), offset)
            elif before == "|":
                self.site(SiteKind.FILTER, word, (), offset)
            elif after[:1] == ["("]:
                self.site(SiteKind.CALL, word, _arguments(after[1:]), offset)

    def site(self, kind: SiteKind, name: str, arguments: Sequence[Expression], offset: int) -> None:
        if self.matcher.wants(kind, name, self):
            call = Expression()
            call.syntax, call.name, call.arguments = Syntax.CALL, name, arguments
            self.present(kind, name, call, self._line(offset))

    def _line(self, offset: int) -> int:
        return bisect_right(self._line_ends, offset - 1) + 1


def _arguments(words: Sequence[str]) -> list[Expression]:
    """Up to the bracket that closes them. Space parts two operands just as a comma does."""
    groups: list[list[str]] = []
    depth, is_joined = 0, False
    for word in words:
        is_operand = word[0].isalnum() or word[0] in "_\"'`"
        if not groups or (not depth and (word == "," or (is_operand and not is_joined))):
            groups.append([])
        if (depth := depth + _BRACKETS.get(word, 0)) < 0:
            break
        groups[-1] += [word] if word != "," else []
        is_joined = not is_operand and _BRACKETS.get(word, 0) >= 0
    return [_argument(group) for group in groups if group]


def _argument(words: Sequence[str]) -> Expression:
    """A string that is put together has a `HOLE` for each other part."""
    keyword, words = (words[0], words[2:]) if words[1:2] == ["="] else ("", words)
    strings = [word[1:-1] for word in words if len(word) > 1 and word[0] in "\"'`"]
    if words[-1:] in (["-"], ["+"]):  # the mark that trims the space after a tag
        words = words[:-1]
    if len(words) == len(strings) == 1:
        return Given(strings[0], keyword=keyword)
    is_prefix = (
        strings and words[0][0] in "\"'" and words[1] in _JOINS and "%" not in strings[0] and "{" not in strings[0]
    )
    found = Given(strings[0] + HOLE if is_prefix else HOLE, keyword=keyword)
    found.code = "".join(words)
    return found
