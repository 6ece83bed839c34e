"""SQL and GraphQL in the strings of any language.

A query is often built far from the call that runs it, so it is known by how it starts. The text is searched first, and
only a file that seems to have one is asked for its tokens, which tell a string from a comment.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Final

from msgspec.structs import replace

from aftershock.frameworks.scans import Found, Lowered, Scans
from aftershock.languages.schema import graphql, queries, sql
from aftershock.languages.schema.document import Document, split
from aftershock.model.facts import MODULE
from aftershock.model.wiring import Declared, Used
from aftershock.model.wiring.text import HOLE

_Reader = Callable[[str, bytes, bytes], Iterable[tuple[Declared | Used, int]]]
"""From a string and the code before and after it, each name with its offset."""

_STRING: Final = re.compile(
    rb'''(?P<prefix>[rfuRF]{0,2})(?:"""((?:[^\\]|\\.)*?)(?:"""|\Z)|\'\'\'((?:[^\\]|\\.)*?)(?:\'\'\'|\Z)'''
    rb"""|"((?:[^"\\\n]|\\.)*+)"|'((?:[^'\\\n]|\\.)*+)'|(?P<tick>`)((?:[^`\\]|\\.)*+)`?)""",
    re.DOTALL,
)
_PREFIX: Final = re.compile(rb"(?<!\w)[rfuRF]{1,2}\Z")
_GAP: Final = re.compile(rb"(?:\s++|\\\r?\n|(?://|\#)[^\n]*+)*+")
_OPERAND: Final = re.compile(rb"""[\w.$]++(?:\((?:[^()"'\n]|"[^"\n]*+"|'[^'\n]*+')*+\)|\[[^\]\n]*+\]|\.\w++)*+""")
_INTERPOLATION: Final = re.compile(r"\$\{[^{}]*+(?:\{[^{}]*+\}[^{}]*+)*+\}?")
_FIELD: Final = re.compile(r"\{\{|\}\}|(\{[^{}]*+\})")
_ESCAPE: Final = re.compile(r"\\(.)", re.DOTALL)
_FORMATTED: Final = re.compile(r"%(?:\(\w*+\)|\[\d\])?[svd]|(?<![#$])\{\w*+\}")
_AROUND: Final = 80
_MAX_PIECES: Final = 400
_SQL_START: Final = re.compile(
    rb"""["'`](?:\s|\\n|--[^\n]{0,200}+\n){0,200}+(?i:select\s|insert\s|update\s|delete\s+from|with\s|replace\s+into"""
    rb"|(?:create|alter)\s)"
)
_STATEMENT: Final = re.compile(
    r"\s*+(?:--.*+\s*+)*+(?is:select\b.*?\bfrom|(insert|replace)\s++(\w++\s++){0,2}into|update\s++\S++(\s++\w++){0,2}?"
    r"\s++set|delete\s++from|with\s.*?\bas\s*+\()"
)
_FOR_ENTITIES: Final = re.compile(rb"(createQuery|createSelectionQuery|NamedQuery)\([^;]*\Z")
"""The queries of JPA look like SQL, and name classes and their fields."""
_ENTITY: Final = re.compile(r"(?i:\b(?:from|update))\s++[A-Z][a-z]")
_MESSAGE: Final = re.compile(rb"(?i)(log\w*\.\w+|print\w*|error\w*|exception|wrapf?|\b(it|test|describe))\([^()]*\Z")
_NO_PROSE: Final = re.compile(r"\A\s*+[A-Z]{4}|[=*?;_<>]|--|\$\d")
_RUNS_SQL: Final = re.compile(rb"(?i)(sql|query|exec|prepare|raw|fetch)\w*+\W*+\Z")
_REWRITES: Final = re.compile(rb"\)?\s*+\.\s*+replace")
_OTHER_API: Final = re.compile(
    rb"""["'`]https?://(?!localhost|127\.|0\.0\.)(?=[^"'`\s]{0,200}?(?:graphql|gql|\bapi\b))([\w-]++(?:\.[\w-]++)++)"""
)
_GRAPHQL_START: Final = re.compile(
    rb"""(?:\b(?:gql|graphql|buildSchema|make_executable_schema)\s{0,80}+\(?\s{0,80}+[rf]?|/\*\ ?GraphQL\ ?\*/\s?)["'`]
    | ["'`](?=\s{0,200}+(?:\#graphql | (?:extend\ )?type\ (?:Query|Mutation)\ \{
    | (?:query|mutation)(?:\ \w++)?\ ?(?:\(\s*+\$|\{)))""",
    re.VERBOSE,
)
_GRAPHQL_SIGNS: Final = [
    *map(re.compile, (b"gql", b"graphql", b"GraphQL", b"buildSchema", b"make_executable_schema", b"type [QM]")),
    *(re.compile(word + rb"(?: \w++)? ?(?:\(\s*+\$|\{)") for word in (b"query", b"mutation")),
]
"""Each match of that holds one of these. They start with a literal, and so are far quicker to search for."""


def _in_sql(text: str, before: bytes, after: bytes) -> Iterator[tuple[Declared | Used, int]]:
    yield from ((it, 0) for it in (sql.made_in(text) if not _MESSAGE.search(before) else ()))
    if not _STATEMENT.match(text) or _FOR_ENTITIES.search(before) or _ENTITY.search(text) or _MESSAGE.search(before):
        return
    blanked = _FORMATTED.sub(lambda found: HOLE * len(found[0]), text)
    doubt = "" if _NO_PROSE.search(text) or _RUNS_SQL.search(before) else "the string is no SQL"
    for statement in split(Document(blanked).lex(queries.TOKENS), ";"):
        for used, offset in queries.uses_in(statement):
            is_replaced = _REWRITES.match(after) and used.path[-1].encode() in after.lower()
            yield replace(used, doubt=used.doubt or ("the word is replaced" if is_replaced else doubt)), offset


def _in_graphql(text: str, before: bytes, after: bytes) -> Iterator[tuple[Declared | Used, int]]:
    graphql.read(document := Document(text))
    for entry in document.entries.values():
        for name, offset in entry.names.items():
            yield from [(name, offset)] if not document.problem or isinstance(name, Declared) else ()


def _scan_graphql(file: Lowered) -> Iterator[Found]:
    """A file that has the address of an API may send its operations there."""
    found = [*_scan(_GRAPHQL_START, _in_graphql, file)] if any(it.search(file.text) for it in _GRAPHQL_SIGNS) else []
    api = _OTHER_API.search(file.text) if found else None
    for each in found:
        if api and isinstance(each.name, Used):
            yield each._replace(name=replace(each.name, doubt=f"it is sent to {api[1].decode()}"))
        else:
            yield each


def _scan(start: re.Pattern[bytes], read: _Reader, file: Lowered) -> Iterator[Found]:
    source, line, counted, end = file.text, 1, 0, 0
    starts = [*map(_string_start, start.finditer(source))]
    in_code: set[int] | None = None
    for first in starts:
        if first < end or not _STRING.match(source, first):
            continue
        text, last = _string_at(source, first)
        names = [*read(text, source[max(first - _AROUND, 0) : first], source[last : last + _AROUND])]
        if names and in_code is None:
            in_code = file.token_starts(starts)
        if names and first not in (in_code or ()):
            continue
        line, counted, end = line + source.count(b"\n", counted, first), first, last
        document, owner = Document(text), file.owners.get(line, MODULE) if names else MODULE
        yield from (Found(owner, line + document.line(offset) - 1, name) for name, offset in names)


def _string_start(found: re.Match[bytes]) -> int:
    """Of the string whose quote is in a match."""
    source = found.string
    quote = found.start() + min(found[0].find(mark) for mark in b"\"'`" if mark in found[0])
    quote -= 2 * source.endswith(source[quote : quote + 1] * 2, 0, quote)
    return prefix.start() if (prefix := _PREFIX.search(source, max(quote - 2, 0), quote)) else quote


def _string_at(source: bytes, at: int) -> tuple[str, int]:
    """With all that is added to it, and a `HOLE` for what is computed. It keeps its lines. Also gives its end."""
    pieces, is_added = list[str](), True
    while found := _STRING.match(source, at) or (_OPERAND.match(source, at) if is_added else None):
        pieces.append(_value(found) if found.re is _STRING else HOLE)
        at = _after_gap(source, found.end())
        if is_added := source.startswith(b"+", at):
            at = _after_gap(source, at + 1)
        pieces.append("\n" * source.count(b"\n", found.end(), at))
        if len(pieces) > _MAX_PIECES or (not is_added and found.re is _STRING and found["tick"]):
            break
    return "".join(pieces) + HOLE * is_added, at


def _after_gap(source: bytes, at: int) -> int:
    return gap.end() if (gap := _GAP.match(source, at)) else at


def _value(string: re.Match[bytes]) -> str:
    text = string[string.lastindex or 0].decode(errors="replace")
    if string["tick"]:
        text = _INTERPOLATION.sub(lambda found: HOLE + "\n" * found[0].count("\n"), text)
    elif b"f" in string["prefix"].lower():
        text = _FIELD.sub(lambda found: HOLE if found[1] else found[0][0], text)
    return _ESCAPE.sub(lambda found: " " if found[1] in "nrt" else found[1], text)


IN_STRINGS: Final = (
    Scans(partial(_scan, _SQL_START, _in_sql)),
    Scans(_scan_graphql),
)
