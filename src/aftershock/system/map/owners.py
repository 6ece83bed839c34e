"""Who owns a repository, by its CODEOWNERS file in GitHub's or GitLab's syntax."""

import re
from collections import Counter
from typing import Final

from aftershock.model.globs import glob_trouble, matcher
from aftershock.model.tree import Tree

_FILES: Final = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_SECTION: Final = re.compile(r"\^?\[([^]]+)\](?:\[\d+\])?(?=\s|$)")
_MOST_OWNERS: Final = 5
_MOST_FILES: Final = 2_000
"""An even sample of this many says well enough who owns the most."""


def owners(tree: Tree) -> tuple[str, ...]:
    """Those who own the most files, the first having the most."""
    file = next((name for name in _FILES if name in tree.files), None)
    if file is None:
        return ()
    paths = sorted(tree.files)
    tally: Counter[str] = Counter()
    for rules in _sections(tree.read(file).decode("utf-8-sig", errors="replace")).values():
        unclaimed = set(paths[:: len(paths) // _MOST_FILES + 1])
        for pattern, names in reversed(rules):  # within a section, the last rule that matches wins
            claimed = set(filter(matcher([pattern]), unclaimed))
            unclaimed -= claimed
            tally.update(dict.fromkeys(names, len(claimed)))
    return tuple(sorted(+tally, key=lambda name: (-tally[name], name))[:_MOST_OWNERS])


def _sections(text: str) -> dict[str, list[tuple[str, list[str]]]]:
    sections: dict[str, list[tuple[str, list[str]]]] = {}
    section = ""
    defaults: list[str] = []
    for whole in text.splitlines():
        line = re.split(r"(?:^|\s)#", whole)[0].strip()
        if header := _SECTION.match(line):
            section, defaults = header[1].lower(), _people(line[header.end() :].split())
        elif line:
            pattern, *rest = re.split(r"(?<!\\)\s+", line)
            if not glob_trouble(pattern.removeprefix("!")):
                names = [] if pattern.startswith("!") else _people(rest) or defaults
                sections.setdefault(section, []).append((pattern.removeprefix("!"), names))
    return sections


def _people(words: list[str]) -> list[str]:
    return [word for word in words if "@" in word and not word.startswith("@@")]  # `@@maintainer` is a role
