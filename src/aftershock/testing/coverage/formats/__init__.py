"""Read a coverage file, whose format is told by its content.

A format is a row of the table and a function from its bytes to records, imported on first use. Text reaches it as
UTF-8 without a byte order mark.
"""

import re
from pathlib import Path
from pkgutil import resolve_name
from typing import Final, NamedTuple

import msgspec

from aftershock.model.encoding import as_utf8
from aftershock.model.errors import AftershockError
from aftershock.support.files import read_named
from aftershock.testing.coverage import paths
from aftershock.testing.coverage.records import MalformedError, Record


class _Format(NamedTuple):
    title: str
    start: bytes
    """A pattern for how its files begin. The first row that fits is taken."""
    read: str
    """As `module:function`, in this folder; so is the next."""
    locate: str = ""
    """Given if its paths are not those of a disk."""


_FORMATS: Final = (
    _Format("coverage.py", rb"SQLite format 3\0", "coveragepy:read_database"),
    _Format("coverage.py JSON", rb'\s*\{\s*"(meta|files|totals)"\s*:', "coveragepy:read_json"),
    _Format("Istanbul", rb'\s*\{\s*(\}|".*"(statementMap|path)"\s*:)', "istanbul:read"),
    _Format("Cobertura", rb"\s*(<[?!].*)?<coverage[\s>/]", "cobertura:read"),
    _Format("LCOV", rb"(\s*#[^\n]*\n)*\s*(TN|SF):", "lcov:read"),
    _Format("Go coverage", rb"\s*mode: *(set|count|atomic)\b", "go_profile:read", "go_profile:locate"),
    _Format("JaCoCo", rb"\x01\xc0\xc0|\s*(<[?!].*)?<report[\s>/]", "jacoco:read", "jacoco:locate"),
)
_START_BYTES: Final = 65536


class Input(NamedTuple):
    name: str
    """The same on any machine: its path in the repository, or else its last part."""
    format: str
    records: list[Record]
    locate: paths.Locate


def read(file: Path, name: str) -> Input:
    content, subject = as_utf8(read_named(file, "the coverage file", "Check --coverage.")), repr(str(file))
    if not content.strip():
        raise AftershockError(f"The coverage file {subject} is empty. Check that the tests ran, and write it again.")
    format = next((it for it in _FORMATS if re.match(it.start, content[:_START_BYTES], re.DOTALL)), None)
    if format is None:
        titles = ", ".join(format.title for format in _FORMATS)
        raise AftershockError(f"The coverage file {subject} is in no format that can be read. Give one of: {titles}.")
    try:
        records = resolve_name(f"{__name__}.{format.read}")(content)
    except (MalformedError, msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        message = f"The coverage file {subject} is not valid {format.title}: {error}. Write it again."
        raise AftershockError(message) from error
    locate = resolve_name(f"{__name__}.{format.locate}") if format.locate else paths.locate
    return Input(name, format.title, records, locate)
