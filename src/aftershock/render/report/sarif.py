"""SARIF 2.1.0, for GitHub code scanning and for editors.

A pull request shows only the alerts that lie in its diff. So a gap in the radius is put on the changed definition
that leads to it, with the gap itself as a related location and the chain between them as a code flow.
"""

import json
import re
from collections.abc import Mapping
from typing import Any, Final

from aftershock.model.answers.report import Changed, Reached, Report
from aftershock.model.version import __version__
from aftershock.render import wording
from aftershock.render.escape import percent_encoded, visible
from aftershock.render.report.findings import Finding, Rule, findings_of

_LEVELS: Final = {"FAIL": "error", "WARN": "warning", "PASS": "note"}
_RULES: Final[dict[Rule, tuple[str, str, str]]] = {
    "broken-use": (
        "Code uses something that is gone or no longer fits",
        "The change removed a name, or altered a signature, that this code certainly still relies on.",
        "Update or remove the use, or restore what it needs.",
    ),
    "invalid-policy": (
        "The policy is invalid",
        "The change leaves the aftershock policy in a state that cannot be read.",
        "Repair the setting that the message names.",
    ),
    "untested-function": (
        "No test reaches a function that the change can affect",
        "This function is changed, or depends on the change, and no test would show it breaking.",
        "Add the test that the message names, or waive the gap in the policy.",
    ),
    "not-analysed": (
        "Changed source could not be analysed",
        "What this file's edit can break is not known.",
        "Review the file's users yourself, or have the policy ignore it.",
    ),
    "schema-change": (
        "A schema changes in a way that cannot be judged",
        "Deployed clients and stored data may rely on what this change removes or alters.",
        "Check those users yourself, and the order in which the change is deployed.",
    ),
    "wide-radius": (
        "Many functions depend on the change",
        "The number of functions within the radius has reached the policy's limit.",
        "Run the selected tests, and consider splitting the change.",
    ),
    "unrun-lines": (
        "Changed lines never ran",
        "The coverage that was given shows that no test ran these lines.",
        "Add a test that takes this branch.",
    ),
}
_RULES_OF_A_SYSTEM: Final[dict[Rule, tuple[str, str, str]]] = {
    "broken-elsewhere": (
        "Another repository uses something that is gone or no longer fits",
        "The change removed a name or a route, or altered a signature, that another repository still relies on.",
        "Keep it until that repository has stopped using it.",
    ),
    "invalid-system-map": (
        "The system map is invalid",
        "The change leaves the system map in a state that cannot be read.",
        "Run `aftershock map check`, and repair what it names.",
    ),
    "affected-repository": (
        "The change affects another repository",
        "The system map, or that repository's code, leads from it to this change.",
        "Tell its owners, and run the tests that the report names there.",
    ),
    "critical-path": (
        "The change reaches a critical path",
        "The system map lists this work as one that must not break.",
        "Review and test that path before merging.",
    ),
}
_SYNTAX: Final = re.compile(r"[\\\[\]{}]")

_Json = dict[str, Any]


def report(answer: Report) -> str:
    changed = {it.id: it for it in answer.changed if it.change != "removed"}
    radius = {it.id: it for it in answer.radius}
    rules = [
        {"id": id, "shortDescription": {"text": short}, "fullDescription": {"text": full}, "help": {"text": advice}}
        for id, (short, full, advice) in (_RULES | (_RULES_OF_A_SYSTEM if answer.cross_repo else {})).items()
    ]
    notes = [{"level": "note", "message": _message(it.message)} for it in answer.limitations]
    run = {
        "tool": {"driver": {"name": "aftershock", "version": __version__, "rules": rules}},
        "automationDetails": {"id": "aftershock/"},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "results": [_result(finding, changed, radius) for finding in findings_of(answer)],
        "properties": {"verdict": answer.verdict, "risk": answer.risk.score, "evidence": answer.evidence},
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2) + "\n"


def _result(finding: Finding, changed: Mapping[str, Changed], radius: Mapping[str, Reached]) -> _Json:
    result: _Json = {
        "ruleId": finding.rule,
        "ruleIndex": [*_RULES, *_RULES_OF_A_SYSTEM].index(finding.rule),
        "level": _LEVELS[finding.verdict],
        "message": _message(finding.message),
        "locations": [_location(finding.path, finding.line)],
        "partialFingerprints": {"primaryLocationLineHash": finding.fingerprint},
    }
    reached = radius.get(finding.subject) if finding.rule == "untested-function" else None
    if reached and (cause := changed.get(reached.chain[-1])):
        steps: list[Reached | Changed] = [*(radius[id] for id in reached.chain[:-1] if id in radius), cause]
        flow = [{"location": _location(step.path, step.line, step.id)} for step in steps]
        result["message"]["text"] += " See [the function](1)."
        result["locations"] = [_location(cause.path, cause.line)]
        result["relatedLocations"] = [{"id": 1, **_location(finding.path, finding.line, reached.id)}]
        result["codeFlows"] = [{"threadFlows": [{"locations": flow}]}]
    return result


def _location(path: str, line: int, id: str = "") -> _Json:
    file = {"uri": percent_encoded(path), "uriBaseId": "%SRCROOT%"}
    place = {"physicalLocation": {"artifactLocation": file, "region": {"startLine": max(line, 1)}}}
    return {**place, "message": _message(wording.name(id))} if id else place


def _message(text: str) -> _Json:
    """Even in plain text, SARIF reads brackets as a link and braces as a placeholder."""
    return {"text": _SYNTAX.sub(lambda match: match[0] * 2 if match[0] in "{}" else f"\\{match[0]}", visible(text))}
