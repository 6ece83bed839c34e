"""LCOV's tracefile, with the function records of both lcov 1 (`FN`, `FNDA`) and 2.2 (`FNL`, `FNA`)."""

import re
from collections import defaultdict

from aftershock.testing.coverage.records import Function, MalformedError, Record

_Entry = tuple[int, str, str]
"""The number of a line, its tag and its value."""


def read(content: bytes) -> list[Record]:
    """A file may have several sections from `SF` to `end_of_record`, which add up."""
    records: dict[str, Record] = {}
    record, test, entries = None, "", list[_Entry]()
    for number, line in enumerate(content.splitlines(), 1):
        tag, _, value = line.decode(errors="replace").strip().lstrip("\ufeff").partition(":")
        if tag == "TN":
            test = value.strip()
        elif tag == "SF":
            if record:
                raise MalformedError(f"line {number} starts a record within another")
            record, label, entries = records.setdefault(value.strip(), Record(value.strip())), test, []
        elif record and tag == "end_of_record":
            _add_section(record, label, entries)
            record = None
        elif tag in ("DA", "FN", "FNDA", "FNL", "FNA"):
            if not record:
                raise MalformedError(f"line {number} is outside any record")
            entries.append((number, tag, value))
    if record:
        raise MalformedError("it stops before `end_of_record`")
    return list(records.values())


def _add_section(record: Record, test: str, entries: list[_Entry]) -> None:
    counts, starts, calls, leaders = [], defaultdict(list), defaultdict(list), {}
    for number, tag, value in entries:
        try:
            first, rest = value.split(",", 1)
            if tag == "DA":
                counts.append((int(first), float(rest.partition(",")[0]) > 0))
            elif tag == "FN":
                starts[re.sub(r"^\d+,", "", rest)].append(int(first))
            elif tag == "FNDA":
                calls[rest].append(float(first) > 0)
            elif tag == "FNL":
                leaders[first] = int(rest.partition(",")[0])
            else:
                count, name = rest.split(",", 1)
                record.functions.append(Function(leaders[first], name, float(count) > 0))
        except (ValueError, KeyError) as error:
            raise MalformedError(f"line {number} is no proper {tag} entry") from error
    record.contexts[test] = record.contexts.get(test, 0) | record.add_counts(counts)
    for name, lines in starts.items():
        # Functions of one name are counted in the order in which they were listed.
        record.functions += (Function(line, name, ran) for line, ran in zip(lines, calls[name], strict=False))
