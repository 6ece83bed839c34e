"""The globs, regular expressions and aliases in a runner's settings. Their paths are absolute, below `ROOT`."""

import posixpath
import re
import warnings
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Final, NamedTuple

from aftershock.languages.common.project.filters import Certainty
from aftershock.languages.javascript.project.constants import ROOT, Regex, items, member, possible
from aftershock.languages.javascript.project.layout import glob_pattern, strings
from aftershock.model.paths import join

Match = Callable[[str], object]

ONE_NAME: Final = re.compile(r"\^?[\w@~#][\w@~#/.\\-]*\$")
"""A pattern of `moduleNameMapper` that takes a single bare specifier."""
STAND_IN: Final = re.compile(r"mock|stub|fake|shim|empty|noop", re.IGNORECASE)

_MAY_NOT_END: Final = re.compile(r"\([^()]*[*+][^()]*\)[*+{]")


class Patterns(NamedTuple):
    certain: tuple[Match, ...] = ()
    likely: tuple[Match, ...] = ()
    is_complete: bool = True

    def match(self, path: str) -> Certainty:
        if any(match(path) for match in self.certain):
            return Certainty.YES
        if any(match(path) for match in self.likely):
            return Certainty.LIKELY
        return Certainty.NO if self.is_complete else Certainty.UNKNOWN


def patterns(setting: object, compile: Callable[[str], Match | None]) -> Patterns:
    """`compile` takes a string of the setting, and gives None for one that it cannot follow."""

    def match(item: object) -> Match | None:
        return regex(item.source) if isinstance(item, Regex) else compile(item) if isinstance(item, str) else None

    certain, likely, is_complete = items(setting)
    matches = tuple(filter(None, map(match, certain)))
    return Patterns(matches, tuple(filter(None, map(match, likely))), is_complete and len(matches) == len(certain))


def globs(folder: str, setting: object) -> Patterns:
    return patterns(setting, partial(glob, folder))


@lru_cache(maxsize=1024)
def regex(source: str) -> Callable[[str], re.Match[str] | None] | None:
    """None where Python would read it otherwise than JavaScript, or might take for ever."""
    try:
        with warnings.catch_warnings(action="error"):
            return None if _MAY_NOT_END.search(source) else re.compile(source, re.ASCII).search
    except (re.error, Warning, OverflowError, RecursionError):
        return None


def glob(folder: str, text: str, *, ignore_case: bool = False) -> Match | None:
    """None for one that we cannot follow. The folder's own name may hold a glob's special characters."""
    if re.search(r"!\(|\\|\[[!^]|\$[\w{]", text) or text.count("*") > 12:
        return None
    whole = text if text.startswith("**") and not folder else join(folder, text)
    start = f"{folder}/" if folder and whole.startswith(f"{folder}/") else ""
    pattern = re.compile(glob_pattern(whole[len(start) :]).pattern, re.DOTALL | (re.I if ignore_case else 0))
    return lambda path: path.startswith(start) and pattern.fullmatch(path, len(start))


def absolute(*paths: str) -> str:
    return join(ROOT, *paths)


def in_repository(path: str) -> str:
    return join(posixpath.relpath(absolute(path), ROOT))


class Alias(NamedTuple):
    """An entry of Jest's `moduleNameMapper` or of Vite's `resolve.alias`."""

    pattern: str
    target: str
    """In it, `$1` stands for a group."""
    keeps_rest: bool
    """Whether what follows the match is added to the target."""

    def path(self, specifier: str) -> str | None:
        if not (search := regex(self.pattern)) or not (match := search(specifier)):
            return None
        groups = dict(enumerate(match.groups(""), 1))
        whole = re.sub(r"\$(\d)", lambda it: groups.get(int(it[1]), ""), self.target)
        return in_repository(whole + specifier[match.end() :] * self.keeps_rest)


def jest_aliases(mappers: object, root: str) -> Iterator[Alias]:
    for pattern, targets in (entry for mapper in possible(mappers, dict) for entry in mapper.items()):
        is_one_name = ONE_NAME.fullmatch(pattern)  # else one file stands for all assets
        for target in (it.replace("<rootDir>", root) for it in strings(targets)):
            if target.startswith(ROOT) and (is_one_name or "$" in target):
                yield Alias(pattern, target, keeps_rest=False)


def vite_aliases(config: object, root: str) -> Iterator[Alias]:
    for entry in (it for section in ("test", "resolve") for it in possible(member(config, section, "alias"), dict)):
        for find, target in [(entry["find"], entry.get("replacement"))] if "find" in entry else entry.items():
            if not isinstance(target, str) or not target.startswith(("/", "./")):
                continue
            place = target if target.startswith(ROOT) else f"{root}/{target}"
            if isinstance(find, Regex):
                yield Alias(find.source, place, keeps_rest=True)
            elif isinstance(find, str):
                end, slash = ("", "/") if find.endswith("/") else ("(?=/|$)", "")
                yield Alias(f"^{re.escape(find)}{end}", place + slash, keeps_rest=True)
