"""The report of `coverage json`, which names the tests if it was written with `--show-contexts`."""

from collections import defaultdict

import msgspec

from aftershock.testing.coverage.data import MalformedError, Record, lines_of


class _File(msgspec.Struct):
    executed_lines: list[int]
    missing_lines: list[int]
    contexts: dict[int, list[str]] = {}


class _Report(msgspec.Struct):
    files: dict[str, _File]


def read(content: bytes) -> list[Record]:
    try:
        report = msgspec.json.decode(content, type=_Report)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise MalformedError(str(error)) from error
    return [_record(path, file) for path, file in report.files.items()]


def _record(path: str, file: _File) -> Record:
    contexts: dict[str, int] = defaultdict(int)
    for number, labels in file.contexts.items():
        line = lines_of([number])
        for label in labels:
            contexts[label] |= line
    return Record(
        path, hit=lines_of(file.executed_lines), missed=lines_of(file.missing_lines), contexts=contexts, may_omit=True
    )
