"""What recording a push asks of its clone, which is at hand or else known by an excerpt."""

import re
from collections.abc import Collection
from typing import Final, Protocol

from aftershock.review.memory.records import FileRecord, file_id, new
from aftershock.review.stores.interface import Node
from aftershock.review.stores.submission import Excerpt, File, Lines, Place, PushSummary, Questions

ABSENT: Final = File(at_head=False, at_base=False)
_is_commit: Final = re.compile("[0-9a-f]{40,64}").fullmatch


class Checkout(Protocol):
    """Paths are spelled as memory stores them."""

    def file(self, path: str) -> File: ...

    def lines(self, path: str) -> Lines: ...

    def paths(self, prefix: str) -> Collection[str]:
        """Those of the base and the head that are `in_sample`."""

    def is_elsewhere(self, commit: str) -> bool:
        """Whether it is known to lie on another branch."""


def in_sample(path: str, prefix: str) -> bool:
    return not prefix or file_id(path).startswith(f"FILE:{prefix}")


class Excerpted(Checkout):
    """What the excerpt lacks gets a made-up answer and joins the `questions`, so that one attempt finds them all."""

    def __init__(self, excerpt: Excerpt) -> None:
        self._excerpt = excerpt
        self.questions = Questions()

    def file(self, path: str) -> File:
        if (file := self._excerpt.files.get(path)) is not None:
            return file
        if not path or in_sample(path, self._excerpt.prefix):
            return ABSENT
        self.questions.files.add(path)
        return File()

    def lines(self, path: str) -> Lines:
        if (lines := self._excerpt.lines.get(path)) is not None:
            return lines
        if self.file(path) != ABSENT:
            self.questions.lines.add(path)
        return Lines()

    def paths(self, prefix: str) -> Collection[str]:
        self.questions.every_file |= not prefix.startswith(self._excerpt.prefix)
        return [path for path in self._excerpt.files if in_sample(path, prefix)]

    def is_elsewhere(self, commit: str) -> bool:
        if commit not in self._excerpt.elsewhere and _is_commit(commit):
            self.questions.elsewhere.add(commit)
        return self._excerpt.elsewhere.get(commit, False)


class Revisions:
    """The base and the head of a push, and where things went between them."""

    def __init__(self, push: PushSummary, checkout: Checkout) -> None:
        self.file, self.paths, self.is_elsewhere = checkout.file, checkout.paths, checkout.is_elsewhere
        self._lines, self._old_paths = checkout.lines, push.old_paths
        self._new_paths = {old: new for new, old in push.old_paths.items()}
        self._moves = dict(push.moves)
        self._origins = {new: old[0] for old, new in self._moves.items()}

    def moved(self, place: Place) -> Place:
        """Where the change put what was at a place."""
        return self._moves.get(place) or (self._new_paths.get(place[0], place[0]), place[1])

    def is_at_head(self, path: str, code: str) -> bool:
        return bool(code) and (code in (lines := self._lines(path)).kept or code in lines.added)

    def was_at_base(self, place: Place, code: str) -> bool:
        """Whether a line at this place of the head was there before the change."""
        path = place[0]
        origins = map(self._lines, (path, self._old_paths.get(path, path), self._origins.get(place, path)))
        return bool(code) and any(code in lines.kept or code in lines.removed for lines in origins)

    def file_node(self, path: str) -> Node:
        return new("FILE", path, FileRecord(gone=not self.file(path).at_head))
