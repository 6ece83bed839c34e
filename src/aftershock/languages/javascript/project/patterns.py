"""Whether a runner's settings take in a file: certainly, perhaps, or not. Paths are absolute, below `ROOT`."""

import posixpath
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Final

from aftershock.languages.javascript.project.constants import Regex, items
from aftershock.languages.javascript.project.layout import glob_pattern

Match = Callable[[str], object]

_MAY_NOT_END: Final = re.compile(r"\([^()]*[*+][^()]*\)[*+{]")


class Claim(IntEnum):
    NO = 0
    UNKNOWN = 1
    """Part of the setting cannot be read, and the rest does not match."""
    LIKELY = 2
    YES = 3

    def negated(self) -> "Claim":
        return Claim.YES if self == Claim.NO else Claim.NO if self == Claim.YES else Claim.LIKELY


@dataclass(frozen=True, slots=True)
class Patterns:
    certain: tuple[Match, ...] = ()
    likely: tuple[Match, ...] = ()
    is_complete: bool = True

    def claim(self, path: str) -> Claim:
        if any(match(path) for match in self.certain):
            return Claim.YES
        if any(match(path) for match in self.likely):
            return Claim.LIKELY
        return Claim.NO if self.is_complete else Claim.UNKNOWN


def patterns(setting: object, compile: Callable[[str], Match | None]) -> Patterns:
    """`compile` takes a string of the setting, and gives None for one that it cannot follow."""

    def match(item: object) -> Match | None:
        return regex(item.source) if isinstance(item, Regex) else compile(item) if isinstance(item, str) else None

    certain, likely, is_complete = items(setting)
    matches = tuple(filter(None, map(match, certain)))
    return Patterns(matches, tuple(filter(None, map(match, likely))), is_complete and len(matches) == len(certain))


@lru_cache(maxsize=1024)
def regex(source: str) -> Match | None:
    """None where Python would read it otherwise than JavaScript, or might take for ever."""
    try:
        with warnings.catch_warnings(action="error"):
            return None if _MAY_NOT_END.search(source) else re.compile(source, re.ASCII).search
    except (re.error, Warning, OverflowError, RecursionError):
        return None


def glob(folder: str, text: str, *, ignore_case: bool = False) -> Match | None:
    """The folder's own name may hold a glob's special characters."""
    if re.search(r"!\(|\\|\[[!^]|\$[\w{]", text) or text.count("*") > 12:
        return None
    whole = text if text.startswith("**") and not folder else posixpath.normpath(posixpath.join(folder, text))
    start = f"{folder}/" if folder and whole.startswith(f"{folder}/") else ""
    pattern = re.compile(glob_pattern(whole[len(start) :]).pattern, re.DOTALL | (re.I if ignore_case else 0))
    return lambda path: path.startswith(start) and pattern.fullmatch(path, len(start))


def below(folder: str) -> Match:
    return lambda path: f"{path}/".startswith(f"{folder}/")
