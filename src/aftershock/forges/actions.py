"""What a GitHub Actions step hands its runner: the summary, outputs and annotations. None of it needs a token."""

import os
from collections import Counter
from collections.abc import Iterator
from typing import Final

from aftershock.model.answers.report import Report
from aftershock.render.escape import visible
from aftershock.render.report import markdown
from aftershock.render.report.findings import findings_of

_MOST_SUMMARY_BYTES: Final = 1024 * 1024
_MOST_OF_A_LEVEL: Final = 10
"""The runner drops the rest."""
_LEVELS: Final = {"FAIL": "error", "WARN": "warning", "PASS": "notice"}


def is_running() -> bool:
    return os.getenv("GITHUB_ACTIONS") == "true"


def write_files(report: Report, comment_url: str) -> Iterator[str]:
    """Yields what went wrong."""
    outputs = {
        "verdict": report.verdict,
        "label": report.label,
        "risk": f"{report.risk.score:.1f}",
        "evidence": report.evidence,
        "comment-url": "".join(comment_url.split()),
    }
    texts = {
        "GITHUB_STEP_SUMMARY": markdown.fitted(report, _MOST_SUMMARY_BYTES // 2),  # the step may write more
        "GITHUB_OUTPUT": "".join(f"{name}={value}\n" for name, value in outputs.items()),
    }
    for variable, text in texts.items():
        if path := os.getenv(variable):
            try:
                with open(path, "ab") as file:
                    file.write(text.encode())
            except OSError as error:
                yield f"Cannot write to {variable}: {error.strerror}. Let the step write the file that it names."


def annotations(report: Report) -> str:
    """Workflow commands, one a line."""
    lines = []
    written: Counter[str] = Counter()
    for finding in findings_of(report):
        level = _LEVELS[finding.verdict]
        written[level] += 1
        if written[level] <= _MOST_OF_A_LEVEL:
            title = _property(f"aftershock: {finding.rule}")
            place = f"file={_property(finding.path)},line={finding.line},title={title}"
            lines.append(f"::{level} {place}::{_data(finding.message)}\n")
    return "".join(lines)


def _data(text: str) -> str:
    """The runner prints a message as it is, and the log's viewer would obey a `##[` or a color in it."""
    return visible(text).replace("%", "%25").replace("##[", r"##\u005b")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
