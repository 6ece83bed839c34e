"""The words in which each runner is told which tests to run.

Where a runner cannot be told exactly, or the words would not fit a command line, it is told whole files. So a
command may run more than was selected, and never less.
"""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Final

from aftershock.model.graph import Test
from aftershock.model.selection import Runner

ROOM: Final = 24_000 if os.name == "nt" else 100_000
"""Bytes of arguments. Windows allows a command line 32,767 characters, and Linux one argument 131,072 bytes."""

PROGRAMS: Final[dict[Runner, tuple[str, ...]]] = {
    "pytest": ("python", "-m", "pytest"),
    "unittest": ("python", "-m", "unittest"),
    "django": ("python", "manage.py", "test"),
    "jest": ("npx", "--no-install", "jest"),
    "vitest": ("npx", "--no-install", "vitest", "run"),
    "mocha": ("npx", "--no-install", "mocha"),
    "node": ("node", "--test"),
}
_BEFORE_FILES: Final = {"jest": ("--runTestsByPath",)}  # or Jest takes each path for a pattern
_TITLE_OPTIONS: Final = {"jest": "--testNamePattern", "vitest": "--testNamePattern", "mocha": "--grep"}
_GLOB: Final = re.compile(r"[\[\]{}()*?]")
_NOT_LITERAL: Final = re.compile(r"[\\^$.*+?()\[\]{}|/]|[\x00-\x1f\x7f-\x9f\ud800-\udfff'\"`]|\s")
_BETWEEN_TITLES: Final = r"[\s>]+"  # a space, or ` > `, by runner and version

Words = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Part:
    """The share of one file in a command."""

    path: str
    """From the command's folder."""
    chosen: Sequence[Test]
    """Empty for a file whose tests are not known."""
    others: Sequence[Test]


def command_lines(runner: Runner, parts: Sequence[Part]) -> Iterator[tuple[Words, Words]]:
    """The program and the arguments of each command that it takes."""
    program, before = PROGRAMS[runner], _BEFORE_FILES.get(runner, ())
    if runner == "node":
        # From version 21 `--test` takes a path for a glob, and before it does not; a test file also runs by itself.
        yield from ((program[:1], (_as_word(part.path),)) for part in parts if _GLOB.search(part.path))
        parts = [part for part in parts if not _GLOB.search(part.path)]
    if runner in ("pytest", "unittest", "django"):
        words = _node_ids(runner, parts)
    else:
        words = [_as_word(part.path) for part in parts]
        if runner in _TITLE_OPTIONS and (pattern := _title_pattern(parts)):
            option = f"{_TITLE_OPTIONS[runner]}={pattern}"
            words += [option] if _size([*words, option]) <= ROOM else []
    yield from ((program, (*before, *batch)) for batch in _batches(words))


def _node_ids(runner: Runner, parts: Sequence[Part]) -> list[str]:
    def spelled(part: Part, names: Sequence[str]) -> str:
        if runner == "pytest":
            return "::".join((_as_word(part.path), *names))
        return ".".join((*part.path.removesuffix(".py").split("/"), *names))

    whole = [[spelled(part, ())] for part in parts]
    exact = [[spelled(part, names) for names in _fewest_names(runner, part)] for part in parts]
    excess = sum(map(_size, exact)) - ROOM
    for index in sorted(range(len(parts)), key=lambda index: _size(whole[index]) - _size(exact[index])):
        if excess > 0:
            excess -= _size(exact[index]) - _size(whole[index])
            exact[index] = whole[index]
    return [word for words in exact for word in words]


def _fewest_names(runner: Runner, part: Part) -> list[Words]:
    """A class or the file stands for its tests where all are chosen, and so brings those that we do not know of."""
    if not part.chosen or (runner != "pytest" and any(test.runner == "pytest" for test in part.chosen)):
        return [()]
    is_shared = Counter(names[:depth] for names in map(_names, part.others) for depth in range(len(names) + 1))
    shortest = (
        next((names[:depth] for depth in range(len(names)) if not is_shared[names[:depth]]), names)
        for names in map(_names, part.chosen)
    )
    return list(dict.fromkeys(shortest))


def _names(test: Test) -> Words:
    return tuple(test.id[len(test.path) + 2 :].split("::"))


def _title_pattern(parts: Sequence[Part]) -> str:
    """One pattern serves all the files. It names what to skip where some of what must run has no known title."""
    chosen = [test.titles for part in parts for test in part.chosen]
    needed = set(map(_loosely, chosen))
    skipped = [it.titles for part in parts for it in part.others if it.titles and _loosely(it.titles) not in needed]
    if not skipped:
        return ""
    if all(chosen) and all(part.others for part in parts):
        return rf"(?:^|\s)(?:{_any_of(chosen)})$"
    return f"^(?!(?:{_any_of(skipped)})$)"


def _loosely(titles: Words) -> str:
    """The same for any two names that one of our patterns could confuse. Jest ignores case."""
    return re.sub(r"[\s>]+", "", "".join(titles)).casefold()


def _any_of(names: Sequence[Words]) -> str:
    # Vitest trims each title.
    escaped = ([_NOT_LITERAL.sub(_escape, title.strip()) for title in titles] for titles in names)
    spelled = (_padded(titles, _BETWEEN_TITLES.join(parts)) for titles, parts in zip(names, escaped, strict=True))
    return "|".join(dict.fromkeys(spelled))


def _padded(titles: Words, pattern: str) -> str:
    return rf"{pattern}\s*" if titles[-1][-1:].isspace() else pattern


def _escape(match: re.Match[str]) -> str:
    """Without spaces the pattern is one word, even after `$(...)`."""
    character = match[0]
    if character == " ":
        return r"\s"
    return f"\\{character}" if character in "\\^$.*+?()[]{}|/" else f"\\u{ord(character):04x}"


def _as_word(path: str) -> str:
    """So that it is not taken for an option, or for a file of arguments."""
    return f"./{path}" if path.startswith(("-", "@", "+")) else path


def _batches(words: Sequence[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for word in words:
        if batch and size + _size([word]) > ROOM:
            yield batch
            batch, size = [], 0
        batch.append(word)
        size += _size([word])
    if batch:
        yield batch


def _size(words: Sequence[str]) -> int:
    return sum(len(word.encode(errors="replace")) + 3 for word in words)  # Windows adds a space and two quotes
