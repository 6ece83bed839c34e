"""What `injected/journal.cjs` leaves in the scratch folder."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Final, NamedTuple

from msgspec import DecodeError, Struct, json

RUNNER: Final = "0"
"""The id of the process that we start. That of a child is its parent's, a dot and a number."""


class Function(Struct, frozen=True, array_like=True, gc=False):
    """Offsets count UTF-16 units. Those directly inside a function that ran are listed even if they did not run."""

    start: int
    end: int
    has_run: bool
    is_named: bool


class Script(Struct, frozen=True):
    path: str
    text: str
    """The name of the file in the scratch folder that holds it as V8 saw it."""
    functions: tuple[Function, ...]


class Record(Struct, rename="camel"):
    """One run of a test file, or else all that a process did outside its test files."""

    scripts: list[Script]
    reads: list[str]
    tool_reads: list[str]
    """Those of the runner, the module loader or a compiler."""
    children: list[str]
    is_sure: bool
    file: str = ""
    seconds: float = 0
    failed: bool = False
    is_filtered: bool = False
    bails: bool = False


class Family(NamedTuple):
    """Some records, with those of all that they started."""

    records: list[Record]
    is_complete: bool


class Records:
    def __init__(self, scratch: Path) -> None:
        try:
            self._by_name = {it.stem: json.decode(it.read_bytes(), type=Record) for it in scratch.glob("*.json")}
        except DecodeError as error:
            raise ValueError(f"a record of Node's is damaged: {error}") from error
        self._runs: dict[str, list[str]] = {}
        for mark in sorted(scratch.glob("*.began")):
            self._runs.setdefault(mark.read_text(encoding="utf-8"), []).append(mark.stem)

    def files(self) -> Iterator[tuple[str, Family]]:
        """A file runs once for each of the runner's projects that takes it."""
        return ((path, self._family(names)) for path, names in sorted(self._runs.items()))

    def shared(self) -> Family:
        return self._family([RUNNER])

    def was_cut_short(self) -> bool:
        return any(it.failed and it.bails for it in self._by_name.values())

    def _family(self, names: Iterable[str]) -> Family:
        queue = list(names)
        for name in queue:
            if record := self._by_name.get(name):
                queue += [child for child in record.children if child not in queue]
        records = [self._by_name[name] for name in queue if name in self._by_name]
        return Family(records, len(records) == len(queue) and all(it.is_sure and not it.is_filtered for it in records))
