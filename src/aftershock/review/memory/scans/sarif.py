"""SARIF 2.1, with the habits of real scanners.

A result may name its rule, its file and its message by index, and leave its level to the rule. ESLint lists every
file that it read as an artifact, Bandit as a metric, and Ruff lists none. ESLint calls a whole run unsuccessful for
one file that it cannot parse, and reports what a comment suppresses.
"""

import re
from collections.abc import Iterator
from typing import Any, Final, Literal, TypeVar
from urllib.parse import unquote

import msgspec
from msgspec import Struct

from aftershock.model.answers.memory import GATE, Severity
from aftershock.model.words import count
from aftershock.review.memory.scans.paths import Paths
from aftershock.review.memory.scans.values import REVIEWER, SEVERITY_WORDS, BadFindings, Reported, Scan
from aftershock.review.stores.interface import normalised

_T = TypeVar("_T")
_SCORES: Final[tuple[tuple[float, Severity], ...]] = ((9, "critical"), (7, "high"), (4, "medium"), (0.1, "low"))
"""The bands of CVSS, in which security scanners rate their rules."""


class _Part(Struct, frozen=True, rename="camel"):
    pass


class _Message(_Part, frozen=True):
    text: str | None = None
    markdown: str | None = None
    id: str = ""
    arguments: tuple[str, ...] = ()


class _ArtifactLocation(_Part, frozen=True):
    uri: str = ""
    uri_base_id: str = ""
    index: int = -1


class _Region(_Part, frozen=True):
    start_line: int | None = None
    start_column: int | None = None


class _PhysicalLocation(_Part, frozen=True):
    artifact_location: _ArtifactLocation = _ArtifactLocation()
    region: _Region | None = None


class _Location(_Part, frozen=True):
    physical_location: _PhysicalLocation | None = None


class _Configuration(_Part, frozen=True):
    level: str | None = None


class _Rule(_Part, frozen=True):
    id: str = ""
    short_description: _Message | None = None
    default_configuration: _Configuration | None = None
    message_strings: dict[str, _Message] = {}
    properties: dict[str, Any] | None = None


class _Component(_Part, frozen=True):
    name: str
    rules: tuple[_Rule, ...] | None = None


class _Tool(_Part, frozen=True):
    driver: _Component
    extensions: tuple[_Component, ...] = ()


class _Suppression(_Part, frozen=True):
    status: Literal["accepted", "underReview", "rejected"] = "accepted"


class _RuleReference(_Part, frozen=True):
    id: str = ""
    index: int = -1


class _Result(_Part, frozen=True):
    message: _Message
    rule_id: str | None = None
    rule_index: int = -1
    rule: _RuleReference = _RuleReference()
    level: str | None = None
    kind: str = "fail"
    baseline_state: str = ""
    locations: tuple[_Location, ...] | None = None
    suppressions: tuple[_Suppression, ...] | None = None
    properties: dict[str, Any] | None = None


class _Notification(_Part, frozen=True):
    level: str = "warning"
    locations: tuple[_Location, ...] | None = None


class _Invocation(_Part, frozen=True):
    execution_successful: bool = True
    tool_execution_notifications: tuple[_Notification, ...] | None = None
    tool_configuration_notifications: tuple[_Notification, ...] | None = None


class _Artifact(_Part, frozen=True):
    location: _ArtifactLocation = _ArtifactLocation()


class _Run(_Part, frozen=True):
    tool: _Tool
    results: list[Any] | None = None
    artifacts: tuple[_Artifact, ...] | None = None
    invocations: tuple[_Invocation, ...] | None = None
    original_uri_base_ids: dict[str, _ArtifactLocation] = {}
    properties: dict[str, Any] | None = None


def from_sarif(log: dict[str, Any], paths: Paths) -> list[Scan]:
    if not str(version := log.get("version", "2.1.0")).startswith("2."):
        raise BadFindings(f"they are in SARIF {version}. Ask the scanner for SARIF 2.1.0")
    runs = _checked(log["runs"], list[Any], "`runs`")
    return [_Reader(run, f"run {position}").scan(paths) for position, run in enumerate(runs, 1)]


def _checked(value: object, kind: type[_T], name: str) -> _T:
    try:
        return msgspec.convert(value, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise BadFindings(f"{name} is not valid SARIF ({error}). Run the scanner again") from error


class _Reader:
    def __init__(self, run: object, name: str) -> None:
        self._name = name
        self._run = _checked(run, _Run, name)
        tool = self._run.tool
        self._rules = {rule.id: rule for part in (*tool.extensions, tool.driver) for rule in part.rules or ()}

    def scan(self, paths: Paths) -> Scan:
        scanner = normalised(self._run.tool.driver.name).casefold()
        if scanner in ("", GATE, REVIEWER):
            scanner = f"{scanner} sarif".strip()
        results = list(self._results())
        findings = [finding for finding, counts in results if counts]
        named = {finding.path for finding, _ in results} - {""}
        listed, failed = self._listed(), self._failed()
        files = paths.match(named | listed | failed, from_any_folder=True)

        strays = [finding.path for finding in findings if finding.path and finding.path not in files]
        if strays and not files and not any(map(paths.inside, strays)):
            raise BadFindings(
                f"no file of {self._name}, such as {strays[0]!r}, is in this repository. Check that it is of this one"
            )
        notices = []
        if strays:
            left_out = f"Left out {count(len(strays), 'finding')} of {scanner}"
            notices.append(f"{left_out} in files that this revision lacks, such as {strays[0]!r}.")
        read: frozenset[str] | None = None
        crashed = not failed and not all(it.execution_successful for it in self._run.invocations or ())
        if crashed or self._run.results is None:
            notices.append(f"{scanner} says that it did not finish, so it closes no finding.")
            read = frozenset()
        elif listed - named - failed or self._metrics():  # some scanners list only the files of their results
            read = frozenset(files[path] for path in listed | named if path in files)
        kept = tuple(
            msgspec.structs.replace(finding, path=files.get(finding.path, ""))
            for finding in findings
            if not finding.path or finding.path in files
        )
        return Scan(scanner, kept, read, frozenset(files[path] for path in failed if path in files), tuple(notices))

    def _results(self) -> Iterator[tuple[Reported, bool]]:
        """Each with its path as written, and whether it is a problem that stands."""
        for position, raw in enumerate(self._run.results or (), 1):
            name = f"result {position} of {self._name}"
            result = _checked(raw, _Result, name)
            rule = self._rule(result)
            title = _title(result, rule)
            if not title:
                raise BadFindings(f"{name} has no message and no rule. Run the scanner again")
            place = next(_places(result.locations), _PhysicalLocation())
            path, region = self._path(place.artifact_location), place.region or _Region()
            line = max(region.start_line or 0, 0) if path else 0
            severity = _severity(result, rule, name)
            suppressed = any(it.status == "accepted" for it in result.suppressions or ())
            passed = result.kind in ("pass", "notApplicable") or result.baseline_state == "absent"
            finding = Reported(path, line, normalised(rule.id) or title, title, severity, "", region.start_column or 0)
            yield finding, not (suppressed or passed)

    def _rule(self, result: _Result) -> _Rule:
        if id := result.rule_id or result.rule.id:
            return self._rules.get(id) or _Rule(id)
        rules, index = self._run.tool.driver.rules or (), max(result.rule_index, result.rule.index)
        return rules[index] if 0 <= index < len(rules) else _Rule()

    def _path(self, location: _ArtifactLocation) -> str:
        artifacts = self._run.artifacts or ()
        if not location.uri and 0 <= location.index < len(artifacts):
            location = artifacts[location.index].location
        uri, bases = location.uri, dict(self._run.original_uri_base_ids)
        while uri and not uri.startswith(("/", "file:")) and (base := bases.pop(location.uri_base_id, None)):
            uri, location = f"{base.uri.rstrip('/')}/{uri}" if base.uri else uri, base
        return unquote(re.sub(r"^file:(?://[^/]*)?(?:/(?=[A-Za-z](?::|%3[Aa])))?", "", uri), errors="surrogateescape")

    def _listed(self) -> set[str]:
        artifacts = {self._path(artifact.location) for artifact in self._run.artifacts or ()}
        return (artifacts | self._metrics()) - {"", "_totals"}

    def _metrics(self) -> set[str]:
        metrics = (self._run.properties or {}).get("metrics")
        return set(metrics) if isinstance(metrics, dict) and "_totals" in metrics else set()

    def _failed(self) -> set[str]:
        return {
            self._path(place.artifact_location)
            for it in self._run.invocations or ()
            for note in (*(it.tool_execution_notifications or ()), *(it.tool_configuration_notifications or ()))
            if note.level == "error"
            for place in _places(note.locations)
        } - {""}


def _places(locations: tuple[_Location, ...] | None) -> Iterator[_PhysicalLocation]:
    return (location.physical_location for location in locations or () if location.physical_location)


def _title(result: _Result, rule: _Rule) -> str:
    message = result.message
    sources = (message, rule.message_strings.get(message.id), rule.short_description)
    text = next((words for source in sources if source and (words := source.text or source.markdown)), rule.id)
    arguments = {f"{{{place}}}": argument for place, argument in enumerate(message.arguments)}
    return normalised(re.sub(r"\{\d+\}", lambda place: arguments.get(place[0], place[0]), text))


def _severity(result: _Result, rule: _Rule, name: str) -> Severity:
    score = str(((rule.properties or {}) | (result.properties or {})).get("security-severity"))
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", score):
        return next((severity for least, severity in _SCORES if float(score) >= least), "info")
    by_rule = rule.default_configuration.level if rule.default_configuration else None
    level = result.level or ((by_rule or "warning") if result.kind == "fail" else "none")
    if level.strip().lower() not in SEVERITY_WORDS:
        raise BadFindings(f"{name} has the level {level!r}. Use error, warning, note or none")
    return SEVERITY_WORDS[level.strip().lower()]
