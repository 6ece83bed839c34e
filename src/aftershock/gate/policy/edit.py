"""Set keys in a policy file, and leave the rest of it as it was written: comments, order, line ends and encoding."""

import json
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Final

import tomlkit
from tomlkit.exceptions import TOMLKitError

from aftershock.gate.policy import source
from aftershock.gate.policy.validate import InvalidPolicy, validated

_OUR_HEADER: Final = re.compile(r"""\s*\[+\s*tool\s*\.\s*["']?aftershock["']?\s*([.\]])""")


def edited(name: str, data: bytes, values: Mapping[str, int | str]) -> bytes:
    """The result is read back, and must say the same but for `values`. Raises `InvalidPolicy`."""
    old = source.read(name, data)
    if old.problem:
        raise InvalidPolicy(old.problem)
    encoding = json.detect_encoding(data)
    text = data.decode(encoding, "replace")
    is_crlf = "\r\n" in text and not re.search(r"(?<!\r)\n", text)

    text = text.replace("\r\n", "\n") if is_crlf else text
    text = text if text.endswith("\n") or not text else f"{text}\n"
    wanted = source.Source(name, {**old.table, **values})
    validated(wanted.table)

    new = {key: value for key, value in values.items() if key not in old.table}
    for start in (_with_lines(text, new), text):
        with suppress(TOMLKitError, ValueError):  # what looked like a header may have been inside a value
            result = _with_values(start, values)
            saved = (result.replace("\n", "\r\n") if is_crlf else result).encode(encoding)
            if source.same(source.read(name, saved), wanted) and _others(result) == _others(text):
                return saved
    raise InvalidPolicy("its layout cannot be kept")


def _with_values(text: str, values: Mapping[str, int | str]) -> str:
    document = tomlkit.parse(text)
    table: Any = document
    if "tool" in document:
        table = table["tool"]["aftershock"]
    for key, value in values.items():
        table[key] = value
    return tomlkit.dumps(document)


def _with_lines(text: str, values: Mapping[str, int | str]) -> str:
    """New keys at the end of our table. tomlkit would put them between the next table and its comment."""
    lines = text.split("\n")[:-1]
    headers = [number for number, line in enumerate(lines) if line.lstrip().startswith("[")]
    ours = {number: found for number in headers if (found := _OUR_HEADER.match(lines[number]))}
    own = next((number for number, found in ours.items() if found[1] == "]"), None)
    added = tomlkit.dumps(values).splitlines()
    if not added or (not ours and "tool" in tomllib.loads(text)):
        return text
    if own is None and ours:
        end, added = min(ours), ["[tool.aftershock]", *added]
    else:
        end = next((number for number in headers if own is None or number > own), len(lines))
    while 0 < end < len(lines) and lines[end - 1].lstrip().startswith("#"):
        end -= 1
    while end and not lines[end - 1].strip() and (own is not None or not ours):
        end -= 1
    gap = [""] if end < len(lines) and lines[end].strip() else []
    return "\n".join([*lines[:end], *added, *gap, *lines[end:], ""])


def _others(text: str) -> bytes:
    document = tomllib.loads(text)
    return source.for_others(document) if "tool" in document else b""
