"""The words of a command line, and how to keep them within the system's limit.

Where the exact words would not fit, a runner is told to run more. So it may run more than was selected, and never less.
"""

import os
import shutil
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Final

from aftershock.model.errors import AftershockError

ROOM: Final = 24_000 if os.name == "nt" else 100_000
"""Bytes of arguments. Windows allows a command line 32,767 characters, and Linux one argument 131,072 bytes."""

Words = tuple[str, ...]


def size(words: Sequence[str]) -> int:
    return sum(len(word.encode(errors="replace")) + 3 for word in words)  # Windows adds a space and two quotes


def fitted(exact: Sequence[Sequence[str]], whole: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    """Each group's exact words; but its whole ones, the greatest saving first, for as long as there is no room."""
    chosen = list(exact)
    excess = sum(map(size, exact)) - ROOM
    for index in sorted(range(len(exact)), key=lambda index: size(whole[index]) - size(exact[index])):
        if excess > 0:
            excess -= size(exact[index]) - size(whole[index])
            chosen[index] = whole[index]
    return chosen


def batches(words: Sequence[str]) -> Iterator[Words]:
    """The words in runs that each fit a command line, as `xargs` makes them."""
    start = used = 0
    for end, word in enumerate(words):
        if used and used + size([word]) > ROOM:
            yield tuple(words[start:end])
            start, used = end, 0
        used += size([word])
    if words:
        yield tuple(words[start:])


def as_word(path: str) -> str:
    """So that it is not taken for an option, or for a file of arguments."""
    return f"./{path}" if path.startswith(("-", "@", "+")) else path


def split_environment(program: Words) -> tuple[dict[str, str], Words]:
    """The variables that a leading `env` sets, and the words after them."""
    if program[0] != "env":
        return {}, program
    settings = [word.split("=", 1) for word in takewhile(lambda word: "=" in word, program[1:])]
    return dict(settings), program[len(settings) + 1 :]


def on_path(name: str, fix: str) -> str:
    found = shutil.which(name)
    if not found or found.lower().endswith((".cmd", ".bat")):  # those need a shell
        raise AftershockError(f"Cannot find {name}. {fix}")
    return os.path.abspath(found)
