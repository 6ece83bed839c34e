"""GitLab's Code Quality report, which a merge request lists whether or not the lines are in its diff."""

import json
from typing import Final

from aftershock.model.answers.report import Report
from aftershock.render.findings import findings_of

_SEVERITIES: Final = {"FAIL": "blocker", "WARN": "minor", "PASS": "info"}


def report(answer: Report) -> str:
    issues = [
        {
            "type": "issue",
            "check_name": f"aftershock/{finding.rule}",
            "description": finding.message,
            "fingerprint": finding.fingerprint,
            "severity": _SEVERITIES[finding.verdict],
            "location": {"path": _path(finding.path), "lines": {"begin": finding.line}},
        }
        for finding in findings_of(answer)
    ]
    return json.dumps(issues, indent=2) + "\n"


def _path(path: str) -> str:
    """A lone surrogate would make some readers refuse the whole file."""
    return path.encode(errors="backslashreplace").decode()
