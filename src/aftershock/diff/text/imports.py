"""The names that a text in any language seems to take from modules: by an import, or by a path like `shop.tax:rate`.

No grammar is at hand, so this errs towards too many. A name counts only if some module turns out to offer it.
"""

import posixpath
import re
from collections.abc import Iterator, Set
from typing import Final, NamedTuple

from aftershock.diff.text.files import WORD, UnreadFile

_IMPORT: Final = re.compile(
    r"""(?<![\w$.-])
    (?: (?:const|let|var) \s*+ (?:\{[^{}]*+\} | [\w$]++) \s*+=\s*+ (?:await\s++)?
      | export \s++ (?:type\s++)? \{[^{}]*+\} \s*+ )?
    (?:c?import|from|require|package) (?![\w$:=-])
    (?: \{[^{}]*+\} | \([^()]*+\) | \\[\r\n]++ | [^\r\n;] )*+""",
    re.VERBOSE,
)
_SPECIFIER: Final = re.compile(r"""(?:\b(?:from|import|require)[\s(]*+|^[\w. \t]*+)["']([^"'\s]+)["']""", re.MULTILINE)
_DOTTED: Final = re.compile(r"[\w$.]+")
_WHOLE: Final = re.compile(r"(?:\.|import\s+)[*_](?![\w$]|\s*as\b)|^package\b")
_DEFAULT: Final = re.compile(r"import\s+[\w$]+\s*(?:,|from\b)")
_UNQUOTED: Final = re.compile(r"from\s+[\w.]+\s+c?import\b|(?:c?import|package|require)[\s(\[']+\w")
_HOLDER: Final = re.compile(r"\.\??([\w$]+)")
"""For the text before a member's name, backwards."""
_PATH: Final = re.compile(r"(?<![\w$@~./:#-])[\w$@~-]*+[./:#][./:#]*+\w[\w$@~./:#-]*+")
_BUILT: Final = re.compile(r"(?<![^/])(?:dist|build|lib|out)(?:/(?:src|esm|cjs))?(?=/)")
_SEPARATOR: Final = re.compile(r"[./:#]+")


class Import(NamedTuple):
    place: str
    """How the module is spelled."""
    name: str
    """Empty for the module itself."""
    offset: int
    is_imported: bool


def segments(place: str) -> tuple[str, ...]:
    return tuple(part for part in _SEPARATOR.split(place) if part.strip("@~"))


def imported_words(file: UnreadFile) -> set[str]:
    return {word for found in _IMPORT.findall(file.text) if _SPECIFIER.search(found) for word in WORD.findall(found)}


def imported(file: UnreadFile, wanted: Set[str], default: str, *, sees_folder: bool) -> Iterator[Import]:
    """`wanted` has the names that matter, and the modules' own that matter as a whole or for their `default` export.

    With `sees_folder`, the file needs no import for the names of its own folder.
    """
    spelled: dict[str, int] = {}
    members: dict[str, dict[str, int]] = {}
    for found in file.occurrences(wanted):
        spelled.setdefault(found[0], found.start())
        if holder := _HOLDER.match(file.text[max(0, found.start() - 100) : found.start()][::-1]):
            members.setdefault(holder[1][::-1], {}).setdefault(found[0], found.start())
    if sees_folder:
        yield from (Import("./", name, offset, True) for name, offset in spelled.items())

    for statement in _statements(file):
        start, words = statement.start(), {it[0]: it.start() for it in WORD.finditer(statement[0])}
        names = {name: at for word in words for name, at in members.get(word, {}).items()}
        names |= {name: start + offset for name, offset in words.items() if name in wanted}
        if _WHOLE.search(statement[0]):
            names = spelled | names
        for place in _places(statement[0]) if names else ():
            yield from (Import(place, name, offset, True) for name, offset in names.items())
            if not wanted.isdisjoint(WORD.findall(place)):
                yield Import(place, "", start, True)
                if default and _DEFAULT.match(statement[0]):
                    yield Import(place, default, start, True)


def _statements(file: UnreadFile) -> Iterator[re.Match[str]]:
    return (it for it in _IMPORT.finditer(file.text) if _SPECIFIER.search(it[0]) or _UNQUOTED.match(it[0]))


def _places(statement: str) -> list[str]:
    if quoted := _SPECIFIER.findall(statement):
        return quoted
    # `import shop.Tax` takes from `shop`, and `from shop import tax` may name a module.
    keyword, *dotted = _DOTTED.findall(statement)
    if keyword == "from":
        return [dotted[0], *(f"{dotted[0].removesuffix('.')}.{name}" for name in dotted[2:])]
    return [place for path in dotted for place in (path, path.rpartition(".")[0]) if place]


def paths(file: UnreadFile, wanted: Set[str]) -> Iterator[Import]:
    """A built file stands for its source."""
    for found in _PATH.finditer(file.text):
        path = found[0].rstrip(".:")
        if "//" not in path and len(path) < 300 and not wanted.isdisjoint(WORD.findall(path)):
            for place in dict.fromkeys((path, _BUILT.sub("src", path, count=1))):
                yield Import(place, "", found.start(), False)
                for step in re.finditer(r"(?<=\w)(?:[.#]|:+)([\w$]+)", place):
                    if step[1] in wanted:
                        yield Import(place[: step.start() + (step[0][0] == ":")], step[1], found.start(), False)


def from_root(place: str, user: str) -> str | None:
    """The path that a relative place means."""
    folder = posixpath.dirname(user)
    if re.match(r"\.\.?(/|$)", place):
        return posixpath.normpath(posixpath.join(folder, place))
    dotted = place.lstrip(".")
    if dots := len(place) - len(dotted):
        return posixpath.normpath(posixpath.join(folder, "../" * (dots - 1), dotted))
    return None
