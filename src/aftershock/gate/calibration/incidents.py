"""Read a list of the commits behind incidents or failed pipelines, as people and their tools save it.

It is CSV or JSON, told by its content. The commits' column is found by its heading, or else by what it holds;
where two columns could be meant, we stop rather than guess.
"""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Sequence
from itertools import takewhile
from typing import Final, NamedTuple

from aftershock.model.answers.calibration import Entry
from aftershock.model.errors import AftershockError

_HEADINGS: Final = (
    # The best fit first, each without case, spaces or punctuation.
    re.compile(r"(?:git|head|bad|causing|culprit)?(?:commit(?:sha|hash|id)?|sha1?|hash|rev|revision)s?|sourceversion"),
    re.compile(r"(?:merge|short)(?:commit(?:sha|hash|id|oid)?|sha|hash)|commit(?:url|link|oid|ref)"),
)
_REQUEST_HEADING: Final = re.compile(r"(?:pr|mr|pullrequest|mergerequest)(?:number|url)?")
_OUTCOME_HEADINGS: Final = frozenset({"status", "conclusion", "result", "outcome"})
_NOT_FAILED: Final = frozenset(
    {"success", "successful", "succeeded", "passed", "skipped", "canceled", "cancelled", "neutral", "manual"}
    | {"running", "pending", "queued", "inprogress"}
)

_HASH: Final = re.compile(
    r"(?:\S*/commits?/|\S*[?&](?:commit_id|id|h)=|[\w./-]+@)?([0-9a-f]{4,64})(?:[/?#.]\S*)?", re.I
)
_REQUEST: Final = re.compile(r"(?:[#!]|\S*/(?:pull|pulls|merge_requests|pull-?requests?)/)(\d+)(?:[/?#]\S*)?")
_SEPARATOR: Final = re.compile(r"[,;\t|\n]")
_QUOTED: Final = re.compile(r'(?<![^,;\t|\n ])"(?:[^"]++|"")*+"')
_END: Final = "\x1a"
_WRAPPING: Final = "'\"`=()[]<>\u2018\u2019\u201c\u201d"

_Row = tuple[str, Sequence[str]]
"""Where it is, and its cells."""


class IncidentList(NamedTuple):
    name: str
    entries: tuple[Entry, ...]
    not_failed: int
    """The rows left out because they are of pipelines that did not fail."""


class _UnreadableError(Exception):
    """The message follows the file's name."""


def read_list(name: str, data: bytes) -> IncidentList:
    try:
        text = _decoded(data)
        is_json = re.match(r"(?:\s|//.*\n|/\*(?s:.*?)\*/)*+[\[{]", text)
        return _listed(name, *(_json_table(text) if is_json else _csv_table(text)))
    except _UnreadableError as error:
        raise AftershockError(f"The incident list {name!r} {error}.") from error


def _decoded(data: bytes) -> str:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise _UnreadableError("is a workbook or an archive. Save it as CSV")
    # What we look for is ASCII, which the Windows code pages share with UTF-8.
    text = data.decode(json.detect_encoding(data), "replace")
    if "\0" in text:
        raise _UnreadableError("is not text. Save it as CSV or JSON")
    text = re.sub(r"\r\n?", "\n", re.sub("[\ufeff\u200b\x1a]", "", unicodedata.normalize("NFKC", text)))
    return re.sub(r"(?m)^```\w*$", "", text)  # pasted from a chat or an issue


def _csv_table(text: str) -> tuple[Sequence[str], list[_Row]]:
    """The headings, if there are any, and the rows below them."""
    rows = _csv_rows(text)
    first = next((index for index, (_, row) in enumerate(rows) if any(map(_is_reference, row))), len(rows))
    # Titles can stand above the headings, and can read like one.
    above = [index for index in range(first) if any(map(_is_heading, rows[index][1]))]
    start = max(above, key=lambda index: (sum(map(bool, rows[index][1])), index), default=None)
    if start is None:
        is_headed = 0 < first < len(rows) and sum(map(bool, rows[0][1])) > 1
        return (rows[0][1], rows[1:]) if is_headed else ((), rows)
    headings = rows[start][1]
    return headings, [row for row in rows[start + 1 :] if row[1] != headings]  # joined exports repeat them


def _csv_rows(text: str) -> list[_Row]:
    # A quote that is left open swallows the rest of the file in silence, and with it this last line.
    reader = csv.reader(io.StringIO(f"{text}\n{_END}"), delimiter=_delimiter(text), skipinitialspace=True)
    rows: list[_Row] = []
    line = 1
    try:
        for row in reader:
            if row == [_END]:
                return rows
            cells = [cell.strip() for cell in row]
            is_comment = bool(cells) and re.match(r"#(?!\d|$)|sep=", cells[0]) and not any(map(_is_heading, cells))
            if any(cells) and not is_comment:
                rows.append((f"line {line}", cells))
            line = reader.line_num + 1
        problem = f"{rows[-1][0] if rows else 'its start'}: a quote is never closed"
    except csv.Error as error:
        problem = f"line {line}: {error}"
    raise _UnreadableError(f"is not valid CSV at {problem}. Check its quotes")


def _delimiter(text: str) -> str:
    """The one that sets the most headings, or else commits, apart. `csv.Sniffer` takes a lone column's letters."""
    lines = _QUOTED.sub(lambda cell: _SEPARATOR.sub(" ", cell[0]), text).split("\n", 200)[:200]
    top = [*takewhile(lambda line: not any(map(_is_reference, _SEPARATOR.split(line))), lines)]

    def fit(delimiter: str) -> tuple[int, int, int]:
        headings = sum(_is_heading(cell) for line in top for cell in line.split(delimiter))
        cells = [cell for line in lines for cell in line.split(delimiter) if _is_reference(cell.strip())]
        return headings, sum(_is_reference(word) for cell in cells for word in _words(cell)), len(cells)

    return max(",;\t|", key=fit)


def _json_table(text: str) -> tuple[Sequence[str], list[_Row]]:
    items = _json_items(_parsed(text))
    records = [item if isinstance(item, dict) else {"commit": item} for item in items]
    cells = [{_plain(key): _cell(value) for key, value in record.items()} for record in records]
    headings = list(dict.fromkeys(key for record in cells for key in record))
    return headings, [(f"item {n}", [it.get(key, "") for key in headings]) for n, it in enumerate(cells, 1)]


def _parsed(text: str) -> object:
    # Numbers stay as they are spelled, since a short hash can look like one.
    decoder = json.JSONDecoder(parse_int=str, parse_float=str)
    try:
        documents, rest = [], text.strip()
        while rest:  # one a line, or the pages of an API
            document, end = decoder.raw_decode(rest)
            documents.append(document)
            rest = rest[end:].lstrip()
        return [item for document in documents for item in _json_items(document)]
    except (ValueError, RecursionError):
        import json5

        try:
            return json5.loads(text)
        except (ValueError, RecursionError) as error:
            problem = str(error).replace("<string>:", "line ")
            raise _UnreadableError(f"is not valid JSON: {problem}. Correct the syntax") from error


def _json_items(document: object) -> list[object]:
    """A list, or the one list in an object such as `{"total": 2, "runs": [...]}`."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or any(map(_is_heading, document)):
        return [document]
    inner = {key: value for key, value in document.items() if isinstance(value, list | dict)}
    lists = {key: value for key, value in inner.items() if isinstance(value, list)}
    if len(filled := [key for key, value in lists.items() if value]) > 1:
        raise _UnreadableError(f"holds several lists ({', '.join(map(repr, filled))}). Keep only that of the commits")
    if lists:
        return lists[filled[0]] if filled else []
    return [item for value in inner.values() for item in _json_items(value)] or [document]


def _cell(value: object) -> str:
    if isinstance(value, dict):
        return next((_cell(value[key]) for key in ("sha", "hash", "oid", "id", "url", "name") if key in value), "")
    if isinstance(value, list):
        return " ".join(map(_cell, value))
    return "" if value is None else str(value).strip()


def _listed(name: str, headings: Sequence[str], rows: Sequence[_Row]) -> IncidentList:
    if not rows:
        return IncidentList(name, (), 0)
    keys = [_plain(heading) for heading in headings]
    column = _column(keys, rows)
    is_of_requests = column < len(keys) and bool(_REQUEST_HEADING.fullmatch(keys[column]))
    entries: list[Entry] = []
    not_failed = 0
    for place, cells in rows:
        if any(key in _OUTCOME_HEADINGS and _plain(it) in _NOT_FAILED for key, it in zip(keys, cells, strict=False)):
            not_failed += 1
            continue
        cell = cells[column] if column < len(cells) else ""
        words = [f"#{it}" if is_of_requests and it.isdigit() else it for it in _words(cell)]
        # A cell can list several commits, or follow one with its subject as `git log --oneline` does.
        several = words if all(map(_is_reference, words)) else words[:1] if _is_reference(words[0]) else []
        is_one_word = len(words) == 1
        entries += (_entry(f"{name} {place}", word) for word in several or (words if is_one_word else [cell]))
    return IncidentList(name, tuple(entries), not_failed)


def _column(keys: Sequence[str], rows: Sequence[_Row]) -> int:
    for heading in (*_HEADINGS, _REQUEST_HEADING):
        if columns := [index for index, key in enumerate(keys) if heading.fullmatch(key)]:
            break
    else:
        found = [(index, cell) for _, cells in rows for index, cell in enumerate(cells) if _is_reference(cell)]
        # Dates and ticket numbers can pass for hashes, but not a whole column of hashes for numbers.
        columns = sorted({index for index, cell in found if not cell.isdigit()} or {index for index, _ in found})
    if len(columns) == 1:
        return columns[0]
    if not columns:
        raise _UnreadableError("has no commits that can be found. Put their hashes in a column or key named `commit`")
    names = ", ".join(repr(keys[index]) if index < len(keys) else f"column {index + 1}" for index in columns)
    raise _UnreadableError(f"could have its commits in any of {names}. Name the right one `commit`, and only that")


def _entry(source: str, text: str) -> Entry:
    if (found := _HASH.fullmatch(text)) and not re.match(r"\d+[./]", text):
        return Entry(source, text, "hash", found[1].lower())
    if found := _REQUEST.fullmatch(text):
        return Entry(source, text, "request", found[1])
    return Entry(source, text, "other", text)


def _words(cell: str) -> list[str]:
    if re.fullmatch(r"\d+,\d+E\+\d+", cell, re.I):  # a spreadsheet's number with a decimal comma
        return [cell]
    return [word for part in re.split(r"[\s,;]+", cell) if (word := part.strip(_WRAPPING))]


def _is_reference(cell: str) -> bool:
    """Whether it starts with what can hardly be anything else. A word such as "added" is also hexadecimal."""
    words = _words(cell)
    entry = _entry("", words[0] if words else "")
    is_whole = not re.search(r"[,;\t|]", cell) or all(_entry("", word).kind != "other" for word in words)
    return is_whole and (entry.kind == "request" or (entry.kind == "hash" and len(entry.value) >= 7))


def _is_heading(cell: str) -> bool:
    return any(heading.fullmatch(_plain(cell)) for heading in (*_HEADINGS, _REQUEST_HEADING))


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.lower())
