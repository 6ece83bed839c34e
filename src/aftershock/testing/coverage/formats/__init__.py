"""Read a coverage file, whose format is told by its content.

A format is a row of the table and a module with `read(content: bytes) -> list[Record]`, imported on first use.
Text reaches it as UTF-8 without a byte order mark. If its paths are not those of a disk, it also has a `locate`.
"""

import re
from importlib import import_module
from pathlib import Path
from typing import Final, NamedTuple

from aftershock.model.encoding import as_utf8
from aftershock.model.errors import AftershockError
from aftershock.testing.coverage import paths
from aftershock.testing.coverage.data import MalformedError, Record


class _Format(NamedTuple):
    module: str
    title: str
    start: bytes
    """A pattern for how its files begin. The first row that fits is taken."""


_FORMATS: Final = (
    _Format("coveragepy_sqlite", "coverage.py", rb"SQLite format 3\0"),
    _Format("coveragepy_json", "coverage.py JSON", rb'\s*\{\s*"(meta|files|totals)"\s*:'),
    _Format("istanbul", "Istanbul", rb'\s*\{\s*(\}|".*"(statementMap|path)"\s*:)'),
    _Format("cobertura", "Cobertura", rb"\s*(<[?!].*)?<coverage[\s>/]"),
    _Format("lcov", "LCOV", rb"(\s*#[^\n]*\n)*\s*(TN|SF):"),
    _Format("go_profile", "Go coverage", rb"\s*mode: *(set|count|atomic)\b"),
    _Format("jacoco", "JaCoCo", rb"\x01\xc0\xc0|\s*(<[?!].*)?<report[\s>/]"),
)
_START_BYTES: Final = 65536


def read(file: Path) -> tuple[str, list[Record], paths.Locate]:
    """The format's title, what the file says, and how to find the sources that it names."""
    name = repr(str(file))
    try:
        content = as_utf8(file.read_bytes())
    except OSError as error:
        raise AftershockError(f"Cannot read the coverage file {name}: {error.strerror}. Check --coverage.") from error
    if not content.strip():
        raise AftershockError(f"The coverage file {name} is empty. Check that the tests ran, and write it again.")
    for format in _FORMATS:
        if re.match(format.start, content[:_START_BYTES], re.DOTALL):
            module = import_module(f"{__name__}.{format.module}")
            try:
                return format.title, module.read(content), getattr(module, "locate", paths.locate)
            except MalformedError as error:
                message = f"The coverage file {name} is not valid {format.title}: {error}. Write it again."
                raise AftershockError(message) from error
    titles = ", ".join(format.title for format in _FORMATS)
    raise AftershockError(f"The coverage file {name} is in no format that can be read. Give one of: {titles}.")
