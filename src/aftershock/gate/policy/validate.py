"""Check a table against `Policy`, and say what is wrong in the words of someone who writes TOML.

msgspec checks the shape, so the fields of `Policy` are the only list of keys, and a new one needs nothing here.
"""

import json
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Any

import msgspec
from msgspec import inspect

from aftershock.languages import tooling_of
from aftershock.model.endpoints import written
from aftershock.model.globs import glob_trouble
from aftershock.model.policy import Policy, Waiver
from aftershock.model.wiring.routes import VERBS


class InvalidPolicy(Exception):
    """The message follows the words "the file is invalid:"."""


def validated(table: dict[str, Any]) -> Policy:
    try:
        policy = msgspec.convert(table, Policy)
    except msgspec.ValidationError as error:
        raise InvalidPolicy(_reworded(str(error), table)) from error
    if mistake := next(_meaning_mistakes(policy), None):
        raise InvalidPolicy(mistake)
    return policy


def _reworded(message: str, value: Any) -> str:
    """msgspec's message ends with the path of the mistake, which leads to the value and to the type that it lacks."""
    is_below = value.keys() <= set(Policy.__struct_fields__)  # else the message ends with a key, which may be anything
    path = re.search(r" - at `\$([^`]*)`$", message) if is_below else None
    wanted: Any = inspect.type_info(Policy)
    key = ""
    for name, index in re.findall(r"\.(\w+)|\[(\d+)\]", path[1] if path else ""):
        if name:
            value, wanted, key = value[name], _fields(wanted)[name].type, f"{key}.{name}".lstrip(".")
        else:
            value, wanted, key = value[int(index)], wanted.item_type, f"{key}[{int(index) + 1}]"
    if isinstance(wanted, inspect.StructType) and isinstance(value, dict):
        fields = _fields(wanted)
        if (unknown := next((name for name in value if name not in fields), None)) is not None:
            return f"unknown key `{f'{key}.' if key else ''}{unknown}`; {_suggestion(unknown, list(fields))}"
        lacking = next(name for name, field in fields.items() if field.required and name not in value)
        return f"`{key}` has no `{lacking}`; add one"
    if isinstance(wanted, inspect.VarTupleType) and value == []:
        return f"`{key}` is empty; give it at least one item"
    found = "a table" if isinstance(value, dict) else json.dumps(value, default=str, ensure_ascii=False)
    return f"`{key}` must be {_describe(wanted, key)}, not {found}"


def _fields(struct: inspect.StructType) -> dict[str, inspect.Field]:
    return {field.encode_name: field for field in struct.fields}


def _suggestion(name: str, known: Sequence[str]) -> str:
    if name in Policy.__struct_fields__:
        return "it belongs at the top level, above the first [table]"
    for table in ("files", "cross_repo"):
        if name in (keys := getattr(Policy(), table).__struct_fields__) and known != list(keys):
            return f"it belongs in the table `{table}`"
    if nearest := get_close_matches(name.lower(), known, n=1):
        return f"did you mean `{nearest[0]}`?"
    return f"use one of: {', '.join(known)}"


def _describe(wanted: inspect.Type, key: str) -> str:
    match wanted:
        case inspect.UnionType():
            return " or ".join(_describe(member, key) for member in wanted.types)
        case inspect.LiteralType():
            return " or ".join(json.dumps(value) for value in wanted.values)
        case inspect.IntType():
            return "a whole number" if wanted.ge is None else f"a whole number from {wanted.ge} up"
        case inspect.BoolType():
            return "true or false"
        case inspect.StrType():
            return "text in quotes"
        case inspect.VarTupleType(item_type=inspect.StructType()):
            return f"a list of tables, each headed [[{key}]]"
        case inspect.VarTupleType():
            return "a list in square brackets"
    return "a table"


def _meaning_mistakes(policy: Policy) -> Iterator[str]:
    globs = {f"files.{name}": patterns for name, patterns in msgspec.structs.asdict(policy.files).items()}
    globs |= {f"critical[{number}].paths": critical.paths for number, critical in enumerate(policy.critical, 1)}
    for number, waiver in enumerate(policy.waivers, 1):
        key = f"waivers[{number}]"
        globs[f"{key}.paths"] = waiver.paths
        yield from _waiver_mistakes(waiver, key)
    tests = {"always_run": policy.always_run}
    for number, rule in enumerate(policy.test_rules, 1):
        globs[f"test_rules[{number}].paths"] = rule.paths
        tests[f"test_rules[{number}].run"] = rule.run
    for key, entries in tests.items():
        globs[key] = [entry for entry in entries if "::" not in entry]
        yield from (f"`{key}` has the id `{id}`, which {why}" for id in entries if (why := _id_trouble(id)))
    for path in policy.guidance:
        if not path.strip("./") or path.startswith("/") or ".." in path.split("/") or set(path) & set("\\*"):
            yield f'`guidance` has `{path}`; name a file or a folder from the repository\'s root, like "docs/style"'
    for key, patterns in globs.items():
        for pattern in patterns:
            if trouble := glob_trouble(pattern):
                yield f"`{key}` has the glob `{pattern}`, which {trouble}"


def _waiver_mistakes(waiver: Waiver, key: str) -> Iterator[str]:
    if not waiver.reason.strip():
        yield f"`{key}.reason` is empty; say why this is accepted"
    if sum(map(bool, (waiver.id, waiver.paths, waiver.route, waiver.topic))) != 1:
        yield f"`{key}` must have one of `id`, `paths`, `route` and `topic`"
    if waiver.id and "::" not in waiver.id:
        yield f'`{key}.id` must look like "shop/tax.py::rate"; for whole files, use `paths`'
    if waiver.route:
        route = written("api", "exposes", waiver.route)
        if not route.name.strip("/*") or " " in route.name or not VERBS.issuperset(map(str.lower, route.verbs)):
            yield f'`{key}.route` must look like "/v2/refunds" or "POST /v2/refunds/{{id}}"'
    if waiver.topic and not re.search(r"\w", waiver.topic):
        yield f'`{key}.topic` must be a name, like "refunds.issued" or "refunds.*"'


def _id_trouble(entry: str) -> str:
    path, separator, name = entry.partition("::")
    if not separator:
        return ""
    if not path or not name or path.startswith(("./", "../", "/", "!", " ")) or "\\" in path or "*" in path:
        return 'matches nothing; write it like "tests/test_tax.py::test_zero", from the repository\'s root'
    if (start := tooling_of(path).parameters_start) and start in name:
        return "has parameters; leave them out, since a test is selected with all of its own"
    return ""
