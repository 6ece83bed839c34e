"""Links to the source on its forge. A line is linked only if some commit is known to hold it as the report saw it."""

import re
from typing import Final

from aftershock.model.answers.report import Report
from aftershock.model.errors import AftershockError
from aftershock.render.escape import percent_encoded

_COMMIT: Final = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_FIELD: Final = re.compile(r"\{(commit|path|line)\}")
_ADDRESS: Final = re.compile(r"(?i:https?)://(?P<host>[\w.:\[\]-]+)(?:/[^\s\x00-\x1f\x7f-\x9f\ud800-\udfff\"<>\\{}]*)?")
_EXAMPLE: Final = "https://host/group/project, or a pattern such as https://host/p/src/{commit}/{path}#L{line}"


def pattern_of(source_url: str) -> str:
    """A repository's web address as a pattern. An error never repeats the address, which may hold a token."""
    address = _ADDRESS.fullmatch(_FIELD.sub("%", source_url))
    if re.match(r"\w+://[^/]*@", source_url):
        raise AftershockError("--source-url holds a user name or a token, which a page must not. Leave that part out.")
    fields = set(_FIELD.findall(source_url))
    if not address or (not {"commit", "path"} <= fields if fields else re.search("[?#]", source_url)):
        raise AftershockError(f"--source-url is not a repository's web address. Give {_EXAMPLE}.")
    if fields:
        return source_url
    blob = "-/blob" if "gitlab" in address["host"].lower() else "blob"
    return f"{source_url.rstrip('/').removesuffix('.git')}/{blob}/{{commit}}/{{path}}#L{{line}}"


class Links:
    def __init__(self, report: Report, source_url: str | None) -> None:
        self._pattern = pattern_of(source_url) if source_url else ""
        self._report = report
        self._changed = {file.old_path: "removed" for file in report.changed_files if file.old_path}
        self._changed |= {file.path: file.change for file in report.changed_files}

    def to(self, path: str, line: int = 0, *, at_base: bool = False, at: str = "") -> str:
        """Empty if there is no true link. A file that an uncommitted change leaves alone is linked at the base."""
        commit = self._report.head
        if at_base or self._changed.get(path) == "removed" or not (_COMMIT.fullmatch(commit) or path in self._changed):
            commit = self._report.base
        if not _COMMIT.fullmatch(commit := at or commit):
            return ""
        values = {"commit": commit, "path": percent_encoded(path), "line": str(line or 1)}
        return _FIELD.sub(lambda field: values[field[1]], self._pattern)
