"""A JSON list of findings, as a person or a model writes it."""

import json
from collections.abc import Mapping, Sequence
from typing import Final

from aftershock.model.answers.memory import SEVERITIES
from aftershock.review.memory.scans.paths import Paths
from aftershock.review.memory.scans.values import REVIEWER, SEVERITY_WORDS, BadFindings, Reported, Scan
from aftershock.review.stores.interface import normalised

_KEYS: Final = ("title", "severity", "path", "line")
_LAST_LINE: Final = 2**31


def from_entries(entries: Sequence[object], paths: Paths) -> Scan:
    written = (entry.get("path") for entry in entries if isinstance(entry, Mapping))
    matched = paths.match((path for path in written if isinstance(path, str)), from_any_folder=False)
    findings, notices = [], []
    for position, entry in enumerate(entries, 1):
        try:
            findings.append(finding := _finding(entry, paths, matched))
        except BadFindings as error:
            raise BadFindings(f"entry {position} {error}") from error
        if finding.path not in paths.files:
            notices.append(f"Entry {position} is about {finding.path!r}, which is no file of this revision.")
    return Scan(REVIEWER, tuple(findings), notices=tuple(notices))


def _finding(entry: object, paths: Paths, matched: Mapping[str, str]) -> Reported:
    if not isinstance(entry, Mapping):
        raise BadFindings(f"is {_shown(entry)}. Make it an object with the keys {', '.join(_KEYS)}")
    if missing := [key for key in _KEYS if key not in entry]:
        fix = "Give a number, or null for the whole file" if missing == ["line"] else f"Each needs {', '.join(_KEYS)}"
        raise BadFindings(f"has no `{missing[0]}`. {fix}")
    title, word = _text(entry, "title"), _text(entry, "severity")
    if word.lower() not in SEVERITY_WORDS:
        raise BadFindings(f"has the severity {_shown(word)}. Use one of: {', '.join(SEVERITIES)}")
    _text(entry, "path")
    path = matched.get(entry["path"]) or paths.inside(entry["path"])
    if path is None:
        raise BadFindings(f"has the path {_shown(entry['path'])}, outside the repository. Write it from the root")
    rule, category = (_text(entry, key) if entry.get(key) not in (None, "") else "" for key in ("rule", "category"))
    return Reported(path, _line(entry["line"]), rule or title, title, SEVERITY_WORDS[word.lower()], category)


def _text(entry: Mapping[str, object], key: str) -> str:
    value = entry[key]
    if not isinstance(value, str) or not value.strip():
        raise BadFindings(f"has {_shown(value)} for its `{key}`. Give some text in quotes")
    return normalised(value)


def _line(value: object) -> int:
    if value is None:
        return 0
    number = value
    if (isinstance(value, str) and value.strip().isdecimal() and len(value) < 20) or (
        isinstance(value, float) and value.is_integer()
    ):
        number = int(value)
    if type(number) is not int or not 0 < number < _LAST_LINE:
        raise BadFindings(f"has {_shown(value)} for its `line`. Count from 1, or give null for the whole file")
    return number


def _shown(value: object) -> str:
    text = json.dumps(value, default=str, ensure_ascii=False)
    return text if len(text) <= 80 else f"{text[:79]}…"
