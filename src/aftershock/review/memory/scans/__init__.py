"""Read what scanners and reviewers found: SARIF, or a JSON list. A bad entry is named, and nothing is half read."""

import json
import re
from pathlib import Path

from aftershock.model.errors import AftershockError
from aftershock.review.memory.scans.entries import from_entries
from aftershock.review.memory.scans.paths import Paths
from aftershock.review.memory.scans.sarif import from_sarif
from aftershock.review.memory.scans.values import BadFindings, Scan
from aftershock.support.files import read_named

__all__ = ["Paths", "parse", "read"]


def read(source: Path | bytes, paths: Paths) -> list[Scan]:
    where = "the input" if isinstance(source, bytes) else repr(str(source))
    name = f"The findings in {where}"
    content = source if isinstance(source, bytes) else read_named(source, "the findings", "Check --findings.")
    if not content.strip():
        raise AftershockError(f"There is nothing in {where}. Check that the scanner ran; for no findings, write [].")
    if fenced := re.fullmatch(rb"\s*```\w*(.*)```\s*", content, re.DOTALL):  # as a model answers
        content = fenced[1]
    try:
        document = json.loads(content, strict=False)  # this tells UTF-8, with or without a BOM, from UTF-16
    except UnicodeDecodeError as error:
        raise AftershockError(f"{name} are not Unicode, at byte {error.start}. Save the file as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise AftershockError(f"{name} are not JSON ({error}). Give SARIF or a JSON list.") from error
    return parse(document, name, paths)


def parse(document: object, name: str, paths: Paths) -> list[Scan]:
    try:
        if isinstance(document, list | tuple):
            return [from_entries(document, paths)]
        if isinstance(document, dict) and "runs" in document:
            return from_sarif(document, paths)
        raise BadFindings("they are neither SARIF nor a list. Ask the scanner for SARIF, or put the entries in [ ]")
    except BadFindings as error:
        raise AftershockError(f"{name} were not stored: {error}.") from error
