"""Gitignore-style globs over paths from the repository's root."""

import re
from collections.abc import Callable, Sequence
from typing import Final

# How pathspec spells `*`, and `**` at the start of a pattern and inside one.
_STAR: Final = re.escape("[^/]*")
_LEADING: Final = "^(?:.+/)?"
_INNER: Final = "(?:/.+)?"


def matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """A test for the paths that a `.gitignore` of these lines would match. Raises ValueError for a bad pattern."""
    if not patterns:
        return lambda path: False

    # Most runs have no patterns, and need not pay for the import.
    from pathspec import GitIgnoreSpec
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    def compiled(line: str) -> GitIgnoreSpecPattern:
        regex, includes = GitIgnoreSpecPattern.pattern_to_regex(line)
        return GitIgnoreSpecPattern(None if regex is None else re.compile(_without_backtracking(regex)), includes)

    # Other backends are used when they happen to be installed, and the verdict must not depend on that.
    return GitIgnoreSpec([*map(compiled, patterns)], backend="simple").match_file


def _without_backtracking(regex: str) -> str:
    """What lies between two stars is taken where it first fits, or each star would multiply the time to fail."""
    regex = re.sub(rf"{_STAR}((?:\[\^/\]|[^/])*?)(?={_STAR})", r"(?>[^/]*?\1)", regex)
    first, *later = regex.split(_INNER)
    if not later:
        return regex
    if first.startswith(_LEADING):
        first = f"^(?>(?:.+?/)??{first.removeprefix(_LEADING)}(?=/))"
    return first + "".join(f"(?>(?:/.+?)??{part}(?=/))" for part in later[:-1]) + _INNER + later[-1]


def glob_trouble(pattern: str) -> str:
    """What is wrong with a glob, to follow the word "which"; "" if nothing is."""
    # These are legal in a .gitignore, where they match nothing; here that would switch a rule off unnoticed.
    if not pattern.strip():
        return "is empty; remove it"
    if pattern[0].isspace():
        return "starts with a space; remove the space"
    if pattern.startswith(("./", "../")):
        return "matches nothing; start it at the repository's root, without dots"
    if any(part[:1].isalnum() or part.startswith(("**", "_")) for part in pattern.split("\\")[1:]):
        return "matches nothing; separate folders with /"
    if "{" in pattern and "," in pattern.partition("{")[2].partition("}")[0]:
        return "has braces, and they are not expanded; write each glob out"
    try:
        matcher([pattern])
    except ValueError:
        return "is malformed; write it as in a .gitignore"
    return ""
