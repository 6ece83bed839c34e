"""LCOV's tracefile, with the function records of both lcov 1 (`FN`, `FNDA`) and 2.2 (`FNL`, `FNA`)."""

import re
from collections import defaultdict

from aftershock.testing.coverage.data import Function, MalformedError, Record, lines_of


def read(content: bytes) -> list[Record]:
    records: dict[str, Record] = {}
    section: _Section | None = None
    test = ""
    for number, line in enumerate(content.splitlines(), 1):
        tag, _, value = line.decode(errors="replace").strip().lstrip("\ufeff").partition(":")
        if tag == "TN":
            test = value.strip()
        elif tag == "SF":
            if section:
                raise MalformedError(f"line {number} starts a record within another")
            section = _Section(records.setdefault(value.strip(), Record(value.strip())), test)
        elif section and tag == "end_of_record":
            section.close()
            section = None
        elif tag in ("DA", "FN", "FNDA", "FNL", "FNA"):
            if not section:
                raise MalformedError(f"line {number} is outside any record")
            try:
                section.add(tag, value)
            except (ValueError, KeyError) as error:
                raise MalformedError(f"line {number} is no proper {tag} entry") from error
    if section:
        raise MalformedError("it stops before `end_of_record`")
    return list(records.values())


class _Section:
    """From `SF` to `end_of_record`. A file may have several, which add up."""

    def __init__(self, record: Record, test: str) -> None:
        self._record, self._test = record, test
        self._lines: list[tuple[int, bool]] = []
        self._starts: dict[str, list[int]] = defaultdict(list)
        self._calls: dict[str, list[bool]] = defaultdict(list)
        self._leaders: dict[str, int] = {}

    def add(self, tag: str, value: str) -> None:
        first, rest = value.split(",", 1)
        if tag == "DA":
            self._lines.append((int(first), float(rest.partition(",")[0]) > 0))
        elif tag == "FN":
            self._starts[re.sub(r"^\d+,", "", rest)].append(int(first))
        elif tag == "FNDA":
            self._calls[rest].append(float(first) > 0)
        elif tag == "FNL":
            self._leaders[first] = int(rest.partition(",")[0])
        else:
            count, name = rest.split(",", 1)
            self._record.functions.append(Function(self._leaders[first], name, float(count) > 0))

    def close(self) -> None:
        record, hit = self._record, lines_of(number for number, ran in self._lines if ran)
        record.hit |= hit
        record.missed = ((record.missed or 0) | lines_of(number for number, _ in self._lines)) & ~record.hit
        record.contexts[self._test] = record.contexts.get(self._test, 0) | hit
        for name, starts in self._starts.items():
            # Functions of one name are counted in the order in which they were listed.
            record.functions += (
                Function(line, name, ran) for line, ran in zip(starts, self._calls[name], strict=False)
            )
