"""The aliases of a runner's configuration: Jest's `moduleNameMapper` and Vite's `resolve.alias`."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from aftershock.languages.javascript.project.constants import ROOT, Regex, items, member
from aftershock.languages.javascript.project.layout import join
from aftershock.languages.javascript.project.patterns import regex


@dataclass(frozen=True, slots=True)
class Alias:
    pattern: str
    target: str
    """An absolute path, in which `$1` stands for a group."""
    keeps_rest: bool
    """Whether what follows the match is added to the target."""

    def path(self, specifier: str) -> str | None:
        search = regex(self.pattern)
        match = search and search(specifier)
        if not isinstance(match, re.Match):
            return None
        groups = dict(enumerate(match.groups(""), 1))
        whole = re.sub(r"\$(\d)", lambda it: groups.get(int(it[1]), ""), self.target)
        return join("", posixpath.relpath(whole + specifier[match.end() :] * self.keeps_rest, ROOT))


def of_jest(config: object, root: str) -> Iterator[Alias]:
    for mapping in _tables(member(config, "moduleNameMapper")):
        for pattern, targets in mapping.items():
            places = (it.replace("<rootDir>", root) for it in items(targets)[0] if isinstance(it, str))
            is_one_name = re.fullmatch(r"\^?[\w@~#][\w@~#/.\\-]*\$", pattern)  # else one file stands for all assets
            yield from (
                Alias(pattern, it, False) for it in places if it.startswith(ROOT) and (is_one_name or "$" in it)
            )


def of_vite(config: object, root: str) -> Iterator[Alias]:
    for entry in (*_tables(member(config, "test", "alias")), *_tables(member(config, "resolve", "alias"))):
        for find, target in [(entry["find"], entry.get("replacement"))] if "find" in entry else entry.items():
            if isinstance(target, str) and target.startswith(("/", "./")) and isinstance(find, str | Regex):
                pattern = (
                    find.source if isinstance(find, Regex) else f"^{re.escape(find)}" + "(?=/|$)" * (find[-1:] != "/")
                )
                place = target if target.startswith(ROOT) else f"{root}/{target}"
                yield Alias(pattern, place + "/" * (isinstance(find, str) and find.endswith("/")), True)


def _tables(setting: object) -> list[dict[str, object]]:
    certain, likely, _ = items(setting)
    return [it for it in (*certain, *likely) if isinstance(it, dict)]
