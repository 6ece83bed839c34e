"""Set keys in a policy file, and leave the rest of it as it was written: comments, order, line ends and encoding."""

import codecs
import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from aftershock.model.errors import AftershockError
from aftershock.policy import source
from aftershock.policy.validate import InvalidPolicy, validated

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be", b"": "utf-8"}


def write(file: Path, name: str, values: Mapping[str, int | str]) -> None:
    """The file is replaced whole or not at all, and only by one that says the same but for `values`."""
    by_hand = ", ".join(f"`{key} = {tomlkit.item(value).as_string()}`" for key, value in values.items())
    try:
        before = file.read_bytes() if file.exists() else b""
        _replace(file.resolve(), _edited(name, before, values))
    except OSError as error:
        raise AftershockError(f"Cannot write {name!r}: {error.strerror}. Set {by_hand} in it yourself.") from error
    except (InvalidPolicy, TOMLKitError) as error:
        raise AftershockError(f"Cannot update {name!r}: {error}. Set {by_hand} in it yourself.") from error


def _edited(name: str, data: bytes, values: Mapping[str, int | str]) -> bytes:
    old = source.read(name, data)
    if old.problem:
        raise InvalidPolicy(old.problem)
    mark = next(mark for mark in _MARKS if data.startswith(mark))
    text = data.removeprefix(mark).decode(_MARKS[mark])
    is_crlf = "\r\n" in text and not re.search(r"(?<!\r)\n", text)

    text = text.replace("\r\n", "\n") if is_crlf else text
    document = tomlkit.parse(text if text.endswith("\n") or not text else f"{text}\n")
    table: Any = document
    if "tool" in document:
        table = table["tool"]["aftershock"]
    for key, value in values.items():
        table[key] = value
    text = tomlkit.dumps(document)

    edited = mark + (text.replace("\n", "\r\n") if is_crlf else text).encode(_MARKS[mark])
    new = source.read(name, edited)
    if not source.same(new, source.Source(name, {**old.table, **values})):
        raise InvalidPolicy("its layout cannot be kept")
    validated(new.table)
    return edited


def _replace(file: Path, content: bytes) -> None:
    if file.exists() and not os.access(file, os.W_OK):
        raise PermissionError(0, "it is read-only")
    partial = file.with_name(f".{file.name}.{os.urandom(6).hex()}")
    try:
        with partial.open("xb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(file, partial)
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)
