"""Turn the functions that V8 ran into lines of the source.

A compiler moves code, and maps what it adds to whatever is near. So a function is known by all the lines that only it
maps to, and not by one position. That errs towards naming too many functions. A map is believed only if the names in
the script are found on the lines that it gives, since a plugin that moves code without a map leaves a wrong one.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final

from aftershock.languages.javascript.project.recording.records import Function
from aftershock.languages.javascript.project.recording.source_maps import SourceMap, source_map, wrapper_length
from aftershock.model.graph import Definition

_NAME: Final = re.compile(r"[A-Za-z_$][\w$]{2,}")
_KEYWORDS: Final = {
    "async",
    "await",
    "const",
    "default",
    "export",
    "exports",
    "function",
    "let",
    "return",
    "this",
    "var",
}
_TOKEN: Final = re.compile(r"\S+")
_ASTRAL: Final = re.compile("[\U00010000-\U0010ffff]")
# What compilers make of an export. Reading it does not run what is exported.
_EXPORT_GETTER: Final = re.compile(
    r"""(__vite_ssr_exportName__\(|defineProperty\((__vite_ssr_exports__|__vi_export__|exports),\s*)
    ["'][^"']*["'],\s*(\{[^{}]*?)?\Z""",
    re.VERBOSE,
)
_ISTANBUL_COUNTER: Final = re.compile(r"function(?: cov_\w+\(| ?\(\) ?\{\s*return actualCoverage)")
_SAMPLE: Final = 300
_LEAST_AGREEMENT: Final = 0.8

_Span = tuple[int, int]


def decoded(content: bytes) -> str:
    """With a character for each UTF-16 unit, as V8 counts them."""
    text = content.decode(errors="replace")
    return text if text.isascii() else _ASTRAL.sub("??", text)


def lines_of(text: str, file: Path, definitions: Sequence[Definition]) -> "Lines | None":
    """Of a script that was made from `file` alone. None if its lines cannot be told."""
    source = decoded(file.read_bytes())
    if (start := _unchanged_from(text, source)) is not None:
        body = text[start : start + len(source)].split("\n")
        offsets, lines = [], []
        for number, line in enumerate(body, 1):
            if word := _TOKEN.search(line):
                offsets.append(start + word.start())
                lines.append(number)
            start += len(line) + 1
        return Lines(text, offsets, lines, definitions, is_exact=True)
    found = source_map(text, file)
    if not found:
        return None
    # Vite and swc may name the one source from the project's root, or not at all.
    own = {at for at, it in enumerate(found.sources) if it == file or (len(found.sources) == 1 and not it.is_file())}
    offsets, lines = _segments(found, own)
    if len(offsets) < len(found.offsets) or not _agrees(text, source, offsets, lines):
        return None
    return Lines(text, offsets, lines, definitions, is_exact=False)


class Lines:
    def __init__(
        self, text: str, offsets: list[int], lines: list[int], definitions: Sequence[Definition], *, is_exact: bool
    ) -> None:
        self._text, self._offsets, self._lines, self._is_exact = text, offsets, lines, is_exact
        self._uses = Counter(lines)
        self._holders: dict[int, list[_Span]] = defaultdict(list)
        for it in definitions:
            for line in range(it.start_line, it.end_line + 1) if it.parent else ():
                self._holders[line].append((it.start_line, it.end_line))
        self._known: dict[tuple[_Span, ...], list[int]] = {}

    def entered(self, functions: Sequence[Function]) -> Iterator[int]:
        for spans in _with_inner(functions, self._text):
            if spans not in self._known:
                self._known[spans] = self._of_function(*spans)
            yield from self._known[spans]

    def _of_function(self, span: _Span, *inner: _Span) -> list[int]:
        start, end = span
        if not self._is_exact and self._is_added(start):
            return []
        edges = [bisect_left(self._offsets, it) for it in (start, *(edge for pair in inner for edge in pair), end)]
        own = Counter(line for a, b in zip(edges[::2], edges[1::2], strict=True) for line in self._lines[a:b])
        before = edges[0] - 1
        follows = before >= 0 and "\n" not in self._text[self._offsets[before] : start]
        if follows and (self._is_exact or not own):  # it starts within a segment
            own = Counter({self._lines[before]: 0, **own})
        if not own:
            return self._lines[edges[0] : edges[-1]][:1]
        first = next(iter(own))
        lines = [line for line, count in own.items() if count == self._uses[line]]
        if self._is_exact:  # a segment is a whole line, so others may share those on which a function starts or ends
            shared = {self._lines[at - 1] for at in edges[1:] if at}
            lines = [line for line in lines if line not in shared]
        elif inner and not lines and "\n" in self._text[start : self._offsets[edges[0]]]:
            return []  # a compiler's own, around the source's functions, as Vue's `setup` is
        # A field such as `run: Type = () => {}` starts in its class's initialiser, but is the function inside.
        ends = {max(self._lines[a:b], default=0) for a, b in zip(edges[1::2], edges[2::2], strict=False)}
        fields = {it for line in ends for it in self._holders[line] if it[1] == line} - {*self._holders[first]}
        lines = [line for line in lines if fields.isdisjoint(self._holders[line])]
        if not any(first == holder[0] for line in lines for holder in self._holders[line]):
            lines = [first, *lines] if lines or self._is_exact else list(own)
        return list({tuple(self._holders[line]): line for line in reversed(lines)}.values())

    def _is_added(self, start: int) -> bool:
        text = self._text
        return bool(_ISTANBUL_COUNTER.match(text, start) or _EXPORT_GETTER.search(text, max(0, start - 200), start))


def _with_inner(functions: Sequence[Function], text: str) -> Iterator[tuple[_Span, ...]]:
    """The span of each function that ran, and then those directly inside it. The module itself is none."""
    prefix = wrapper_length(text)
    ran: dict[_Span, bool] = {}
    for it in functions:
        if it.start >= prefix and (it.start or it.end < len(text) or it.is_named):
            ran[it.start, it.end] = it.has_run or ran.get((it.start, it.end), False)
    inner: dict[_Span, list[_Span]] = {span: [] for span in ran}
    around: list[_Span] = []
    for span in sorted(ran, key=lambda it: (it[0], -it[1])):
        while around and around[-1][1] < span[1]:
            around.pop()
        if around:
            inner[around[-1]].append(span)
        around.append(span)
    return ((span, *inner[span]) for span, has_run in ran.items() if has_run)


def _unchanged_from(text: str, source: str) -> int | None:
    """Where the source starts in the script, if no more was done to it than to blank its types or its `#!` line."""
    start = wrapper_length(text)
    body, rest = text[start : start + len(source)], text[start + len(source) :]
    if len(body) < len(source) or not re.fullmatch(r"(\s|[});]|//# sourceURL=.*)*", rest):
        return None
    return start if body == source or all(a == b or a in " ;" for a, b in zip(body, source, strict=True)) else None


def _segments(found: SourceMap, origins: set[int]) -> tuple[list[int], list[int]]:
    rows = sorted(
        (at, line) for at, it, line in zip(found.offsets, found.origins, found.lines, strict=True) if it in origins
    )
    return [at for at, _ in rows], [line for _, line in rows]


def _agrees(text: str, source: str, offsets: Sequence[int], lines: Sequence[int]) -> bool:
    names, rows = set(_NAME.findall(source)) - _KEYWORDS, source.split("\n")
    step = len(offsets) // _SAMPLE + 1
    sample = ((_NAME.match(text, at), line) for at, line in zip(offsets[::step], lines[::step], strict=True))
    votes = [0 < line <= len(rows) and it[0] in rows[line - 1] for it, line in sample if it and it[0] in names]
    return bool(votes) and sum(votes) >= _LEAST_AGREEMENT * len(votes)
