"""Find the lines that spell a file's name.

This is a search of text, so a comment counts too, and a name that is put together at run time does not. A template
that names the file stands for it, since rendering the one reads the other.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, takewhile
from posixpath import normpath
from typing import Final

from aftershock.index.files import is_source
from aftershock.languages import tooling_of
from aftershock.model.change import Mention
from aftershock.model.paths import ancestors, dirname
from aftershock.model.tree import Tree

_MAX_BYTES: Final = 2_000_000
TEMPLATE: Final = re.compile(r"(^|/)templates/.*\.(txt|xml|md)$|\.(html?|jinja2?|j2|mako|njk|ejs|hbs|pug|liquid)$")
_STRING: Final = re.compile(rb"""(["'`])([^"'`\n]{1,200})(?=\1)""")
_COMPUTED: Final = re.compile(r"[*{%$]")
_SUFFIX_ALONE: Final = re.compile(r"(?:(?:\*\*/)?\*|[\w-]*(?:\$?\{[^{}/]*\}|%[sd]))?(\.\w+)")
_IN_NAME: Final = re.compile(rb"[\w-]")
_FOLDER_BEFORE: Final = re.compile(rb"[\w.-]+(?=/\Z)")


def find_mentions(tree: Tree, files: Sequence[str], *, sources: Iterable[str]) -> tuple[Mention, ...]:
    stands_for = {path: path for path in files}
    templates = dict(texts(tree, sorted(filter(TEMPLATE.search, tree.files))))
    newest = list(files)
    while newest and templates:
        names, newest = _Names(newest, tree.files), []
        for path, text in templates.items():
            if path not in stands_for and (found := next(names.find(text), None)):
                stands_for[path] = stands_for[found[0]]
                newest.append(path)

    names = _Names(stands_for, tree.files)
    mentions = {
        Mention(stands_for[file], path, text.count(b"\n", 0, offset) + 1)
        for path, text in texts(tree, sources)
        for file, offset in names.find(text)
    }
    return tuple(sorted(mentions))


def find_paths(tree: Tree, files: Sequence[str], *, sources: Iterable[str], code: Iterable[str]) -> Iterator[Mention]:
    """The strings that are a path to a file or to a folder around it, or a pattern for its suffix.

    A folder with some of `code` in it is a package, whose name is in many strings that are no path.
    """
    packages = {folder for path in code for folder in ancestors(dirname(path))}
    places: dict[str, list[tuple[str, str]]] = defaultdict(list)
    by_suffix: dict[str, list[str]] = defaultdict(list)
    for file in files:
        for place in (file, *(folder for folder in ancestors(dirname(file)) if folder and folder not in packages)):
            places[place.rpartition("/")[2]].append((place, file))
        if "." in (name := file.rpartition("/")[2]) and not is_source(file):
            by_suffix[name[name.rfind(".") :]].append(file)
    words = {name[max(name.rfind("."), 0) :].encode(errors="surrogateescape") for name in places}
    ends = re.compile(rb"(?:%b)(?=[/\"'`])" % b"|".join(map(re.escape, sorted(words))))
    for path, text in texts(tree, sources):
        beside = path[: path.rfind("/") + 1]
        for line, string in _strings_around(text, ends, tooling_of(path).comment.encode()):
            spelled, relative = _fixed_part(string), normpath(beside + string)
            for place, file in places.get(spelled.rpartition("/")[2], ()):
                means_another = relative in tree.files and relative != place and string.startswith(".")
                if f"/{place}".endswith(spelled) and file != path and not means_another:
                    yield Mention(file, path, line)
            if pattern := _SUFFIX_ALONE.fullmatch(string):
                yield from (Mention(it, path, line) for it in by_suffix.get(pattern[1], ()) if it.startswith(beside))


def _strings_around(text: bytes, ends: re.Pattern[bytes], comment: bytes) -> Iterator[tuple[int, str]]:
    """The short strings on each line on which a name ends, with the line's number. Comments are passed over."""
    line, counted, end = 1, 0, -1
    for found in ends.finditer(text):
        if found.start() > end:
            start = text.rfind(b"\n", 0, found.start()) + 1
            end = text.find(b"\n", found.end()) % (len(text) + 1)
            line, counted = line + text.count(b"\n", counted, start), start
            if not text[start:end].lstrip().startswith((comment, b"*", b"/*")):
                yield from ((line, it[2].decode(errors="surrogateescape")) for it in _STRING.finditer(text, start, end))


def _fixed_part(string: str) -> str:
    """`/docs/api` of `${root}/../docs/api/*.md`: the first segments that are spelled in full."""
    segments = dropwhile(lambda it: not it.strip(".") or _COMPUTED.search(it), string.split("/"))
    return "".join(f"/{it}" for it in takewhile(lambda it: it and not _COMPUTED.search(it), segments))


def texts(tree: Tree, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    present = (path for path in paths if path in tree.files)
    return ((path, text) for path, text in tree.read_many(present, _MAX_BYTES) if text)


class _Names:
    """Looks for the few distinct suffixes, so that a thousand changed files cost little more than one."""

    def __init__(self, files: Iterable[str], all_paths: Iterable[str]) -> None:
        self._files: dict[bytes, list[str]] = defaultdict(list)
        self._in_folder: dict[tuple[bytes | None, bytes], list[str]] = defaultdict(list)
        for path in files:
            folder, name = _folder_and_name(path)
            self._files[name].append(path)
            self._in_folder[folder, name].append(path)
        self._lengths = sorted(set(map(len, self._files)))
        self._existing = set(map(_folder_and_name, all_paths))
        suffixes = sorted({name[max(name.rfind(b"."), 0) :] for name in self._files})
        self._suffix = re.compile(rb"(?:%b)(?![\w-])" % b"|".join(map(re.escape, suffixes)))

    def find(self, text: bytes) -> Iterator[tuple[str, int]]:
        """Each file that is named, with the offset of its name."""
        for match in self._suffix.finditer(text):
            for start in (match.end() - length for length in self._lengths if length <= match.end()):
                name = text[start : match.end()]
                if name in self._files and not (start and _IN_NAME.match(text, start - 1)):
                    folder = _FOLDER_BEFORE.search(text, max(start - 100, 0), start)
                    yield from ((path, start) for path in self._meant(folder[0] if folder else None, name))

    def _meant(self, folder: bytes | None, name: bytes) -> list[str]:
        """`blog/index.html` does not mean `shop/index.html`, if there is a `blog/index.html`."""
        if (folder, name) not in self._existing:
            return self._files[name]
        return self._in_folder.get((folder, name), [])


def _folder_and_name(path: str) -> tuple[bytes, bytes]:
    *_, folder, name = f"/{path}".encode(errors="surrogateescape").split(b"/")
    return folder, name
