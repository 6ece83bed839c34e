"""GitLab's Code Quality report, which a merge request lists whether or not the lines are in its diff."""

import json
from typing import Final

from aftershock.model.answers.report import Report
from aftershock.render.report.findings import findings_of

_SEVERITIES: Final = {"FAIL": "blocker", "WARN": "minor", "PASS": "info"}


def report(answer: Report) -> str:
    """A lone surrogate in a path is spelled out, since some readers would refuse the whole file."""
    issues = [
        {
            "type": "issue",
            "check_name": f"aftershock/{finding.rule}",
            "description": finding.message,
            "fingerprint": finding.fingerprint,
            "severity": _SEVERITIES[finding.verdict],
            "location": {
                "path": finding.path.encode(errors="backslashreplace").decode(),
                "lines": {"begin": finding.line},
            },
        }
        for finding in findings_of(answer)
    ]
    return json.dumps(issues, indent=2) + "\n"
