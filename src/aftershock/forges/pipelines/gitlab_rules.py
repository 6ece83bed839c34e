"""Whether a GitLab job, or a workflow, runs in an ordinary pipeline of some kind.

`changes` and `exists` are taken to hold, and a variable that is set outside the files to be unset.
"""

import re
from collections.abc import Mapping
from typing import Any, Final, NamedTuple


class _Unknown(NamedTuple):
    other_than: tuple[str, ...] = ()


_Value = str | _Unknown | None
Variables = Mapping[str, _Value]

_BOTH: Final = {
    "CI_DEFAULT_BRANCH": "main",
    "CI_COMMIT_REF_NAME": "topic",
    "CI_COMMIT_REF_SLUG": "topic",
    "CI_OPEN_MERGE_REQUESTS": "group/project!1",
}
BRANCH: Final = _BOTH | {"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BRANCH": "topic"}
MERGE_REQUEST: Final = _BOTH | {
    "CI_PIPELINE_SOURCE": "merge_request_event",
    "CI_MERGE_REQUEST_ID": "1",
    "CI_MERGE_REQUEST_IID": "1",
    "CI_MERGE_REQUEST_EVENT_TYPE": "detached",
    "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": "topic",
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
}
_NO_BRANCHES: Final = "api chat external external_pull_requests merge_requests pipelines schedules tags triggers web"
_MAYBE: Final = 0.5
_TOKEN: Final = re.compile(r"""\$\{?\w+\}?|"[^"]*"|'[^']*'|/(?:\\.|[^/\\])*/[a-z]*|[=!][=~]|&&|\|\||[()!]|null""")


def is_unconditional(job: Mapping[str, Any]) -> bool:
    return not any(job.get(key) for key in ("rules", "only", "except"))


def runs(job: Mapping[str, Any], variables: Variables) -> bool:
    """Of a job, in a project with no workflow rules; or of the workflow itself."""
    if rules := job.get("rules"):
        for rule in flat(rules):
            if isinstance(rule, dict) and ("if" not in rule or _holds(str(rule["if"]), variables)):
                return rule.get("when") != "never"
        return False
    return _lists(job.get("only"), variables, ["branches"]) and not _lists(job.get("except"), variables, [])


def may_run_on_a_topic(job: Mapping[str, Any], default_branch: str) -> bool:
    """On a push to some branch that is neither the default nor protected, whatever its name and the variables."""
    if not (rules := job.get("rules")):
        only = job.get("only")
        refs = flat((only.get("refs") if isinstance(only, dict) else only) or "branches")
        return any(ref not in (default_branch, *_NO_BRANCHES.split()) for ref in refs)
    variables: dict[str, _Value] = {name: None for name in MERGE_REQUEST if name.startswith("CI_MERGE_REQUEST_")}
    variables |= dict.fromkeys(("CI_COMMIT_BRANCH", "CI_COMMIT_REF_NAME"), _Unknown((default_branch,)))
    variables |= {"CI_PIPELINE_SOURCE": "push", "CI_DEFAULT_BRANCH": default_branch, "CI_COMMIT_TAG": None}
    variables["CI_COMMIT_REF_PROTECTED"] = "false"
    for rule in (rule for rule in flat(rules) if isinstance(rule, dict)):
        truth = _holds(str(rule["if"]), variables, _Unknown()) if "if" in rule else 1
        if rule.get("when") != "never":
            if truth:
                return True
        elif truth == 1 and not rule.keys() & {"changes", "exists"}:
            return False
    return False


def flat(value: Any) -> list[Any]:
    return [leaf for item in value for leaf in flat(item)] if isinstance(value, list) else [value]


def _lists(policy: Any, variables: Variables, default: list[str]) -> bool:
    refs = flat((policy.get("refs") if isinstance(policy, dict) else policy) or default)
    kinds = ("branches", "pushes") if "CI_COMMIT_BRANCH" in variables else ("merge_requests",)
    return any(kind in refs for kind in kinds)


def _holds(expression: str, variables: Variables, others: _Value = None) -> float:
    """In three-valued logic: 0, 1 or `_MAYBE`."""
    tokens = _TOKEN.findall(expression)[::-1]

    def take(*wanted: str) -> str | None:
        return tokens.pop() if tokens and tokens[-1] in wanted else None

    def either() -> float:
        results = [both()]
        while take("||"):
            results.append(both())
        return max(results)

    def both() -> float:
        results = [comparison()]
        while take("&&"):
            results.append(comparison())
        return min(results)

    def comparison() -> float:
        if take("!"):
            return 1 - comparison()
        if take("("):
            result = either()
            take(")")
            return result
        left = operand()
        if not (operator := take("==", "!=", "=~", "!~")):
            return _MAYBE if isinstance(left, _Unknown) else bool(left)
        right = operand()
        agree: float
        if isinstance(left, _Unknown) or isinstance(right, _Unknown):
            differ = any(isinstance(a, _Unknown) and b in a.other_than for a, b in ((left, right), (right, left)))
            agree = 0 if differ else _MAYBE
        else:
            agree = _matches(left, right) if operator.endswith("~") else left == right
        return 1 - agree if operator.startswith("!") else agree

    def operand() -> _Value:
        token = tokens.pop() if tokens else "null"
        if token.startswith("$"):
            return variables.get(token.strip("${}"), others)
        return None if token == "null" else token if token.startswith("/") else token[1:-1]

    return either()


def _matches(text: str | None, pattern: str | None) -> bool:
    body, _, flags = (pattern or "")[1:].rpartition("/")
    try:
        return bool(body and re.search(body, text or "", re.IGNORECASE if "i" in flags else 0))
    except re.error:
        return False
