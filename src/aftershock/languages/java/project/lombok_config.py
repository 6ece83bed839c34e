"""The settings of `lombok.config` that decide what Lombok's members are called, and what they return."""

import re
from collections.abc import Iterable
from typing import Final, NamedTuple

FILE: Final = "lombok.config"

_LINE: Final = re.compile(r"\s*(?:clear\s+(?P<cleared>[\w.]+)|(?P<key>[\w.]+)\s*(?P<sign>[-+]?)=(?P<value>.*))")
_NOT_FOLLOWED: Final = re.compile(r"defaultfinal|capitalization|extraprivate|builder\.classname|fieldnameconstants\.")


class Style(NamedTuple):
    is_fluent: bool = False
    is_chained: bool = False
    has_is: bool = True
    """Whether a boolean's getter starts with `is`."""
    prefixes: tuple[str, ...] = ()
    """What a field's name starts with, and its accessors' do not."""
    log: str = "log"
    is_followed: bool = True
    """False if a further setting has a say in which members there are."""


def style_of(texts: Iterable[str]) -> Style:
    """From the files that apply to a folder, the nearest first."""
    chain = []
    for text in texts:
        chain.append([found for found in map(_LINE.match, text.splitlines()) if found])
        if _settled(chain[-1]).get("config.stopbubbling") == ["true"]:
            break
    values = _settled(line for lines in reversed(chain) for line in lines)

    def is_set(key: str) -> bool:
        return [each.lower() for each in values.get(f"lombok.{key}", ())] == ["true"]

    return Style(
        is_set("accessors.fluent"),
        is_set("accessors.chain"),
        not is_set("getter.noisprefix"),
        tuple(values.get("lombok.accessors.prefix", ())),
        next(iter(values.get("lombok.log.fieldname", ())), "log"),
        not any(map(_NOT_FOLLOWED.search, values)),
    )


def _settled(lines: Iterable[re.Match[str]]) -> dict[str, list[str]]:
    """By key in lower case, since Lombok ignores the case."""
    values: dict[str, list[str]] = {}
    for line in lines:
        key, value = (line["cleared"] or line["key"]).lower(), (line["value"] or "").strip()
        kept = [each for each in values.get(key, ()) if each != value] if line["sign"] else []
        values[key] = kept if line["cleared"] or line["sign"] == "-" else [*kept, value]
    return values
