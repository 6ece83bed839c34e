"""Cut an answer to a size that a model can take in, and count all that goes."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any, Final

from msgspec import Struct, structs, to_builtins

from aftershock.render.escape import visible

MAX_CHARS: Final = 40_000
MAX_LIMIT: Final = 200

_INNER_ITEMS: Final = 30
_REMOTE_ITEMS: Final = 12
_TEXT_CHARS: Final = 1_000
_COMMANDS_CHARS: Final = 12_000


def fields_of(answer: Struct) -> dict[str, Any]:
    """As JSON has them. The items of a list are converted only if they are kept, since there may be thousands."""
    fields = zip(answer.__struct_fields__, answer.__struct_encode_fields__, structs.astuple(answer), strict=True)
    lists = [(name, key, value) for name, key, value in fields if value and isinstance(value, tuple)]
    others: dict[str, Any] = to_builtins(structs.replace(answer, **{name: () for name, _, _ in lists}))
    return others | {key: value for _, key, value in lists}


def bounded(answer: Mapping[str, Any], limit: int) -> tuple[dict[str, Any], dict[str, int]]:
    """With at most `limit` items in each list, and fewer if that is too much text; and what was cut."""
    while True:
        cut: Counter[str] = Counter()
        result = {name: _field(name, value, limit, cut) for name, value in answer.items()}
        if limit == 0 or len(compact(result)) <= MAX_CHARS:
            return result, dict(cut)
        limit = limit * 3 // 4


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _field(name: str, value: Any, limit: int, cut: Counter[str]) -> Any:
    if name == "text":  # it has a budget and an escaping of its own
        return value
    if name == "cross_repo":  # its lists hold lists of chains, so each level must shrink with the limit
        return {key: _cut(item, f"{name}.{key}", limit, cut, min(limit, _REMOTE_ITEMS)) for key, item in value.items()}
    if name != "commands":
        return _cut(value, name, limit, cut)
    # Part of a command would run part of the tests, and pass for the whole.
    text = compact(value := to_builtins(value))
    if len(text) <= _COMMANDS_CHARS and visible(text) == text:
        return value
    cut[name] = len(value)
    return []


def _cut(value: Any, where: str, limit: int, cut: Counter[str], inner: int = _INNER_ITEMS) -> Any:
    if isinstance(value, Struct):
        value = to_builtins(value)
    if isinstance(value, dict):
        return {key: _cut(item, f"{where}.{key}", inner, cut, inner) for key, item in value.items()}
    if isinstance(value, list | tuple):
        if len(value) > limit:
            cut[where] += len(value) - limit
        return [_cut(item, f"{where}[]", inner, cut, inner) for item in value[:limit]]
    if isinstance(value, str):
        if len(value) > _TEXT_CHARS:
            cut[f"{where} (characters)"] += len(value) - _TEXT_CHARS
        return visible(value[:_TEXT_CHARS])
    return value
