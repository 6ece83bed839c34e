"""What Maven or Gradle really ran, by its JUnit XML reports. Either may succeed without running a test."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Final

_NOT_REPORTS: Final = frozenset({"src", "classes", "test-classes", "node_modules"})
_CASE: Final = re.compile(r"<testcase\b[^>]*>")


class Reports:
    def __init__(self, folder: str, since: float) -> None:
        """Those below a folder that were written after a time."""
        self._files = [file for file in _below(folder) if file.stat().st_mtime >= since]

    def __bool__(self) -> bool:
        return any(map(_cases, self._files))

    def show(self, name: str, methods: list[str]) -> bool:
        """Whether a class ran, with these methods. A nested class may be reported with the one around it."""
        outer = name.partition("$")[0]
        files = (file for file in self._files if file.stem.removeprefix("TEST-").partition("$")[0] == outer)
        cases = "".join(map(_cases, files))
        return bool(cases) and all(re.search(rf'\bname="{re.escape(method)}\b', cases) for method in methods)


def _below(top: str) -> Iterator[Path]:
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name not in _NOT_REPORTS and not name.startswith(".")]
        yield from (Path(folder, name) for name in names if name.startswith("TEST-") and name.endswith(".xml"))


def _cases(file: Path) -> str:
    return "".join(_CASE.findall(file.read_text(encoding="utf-8", errors="replace")))
