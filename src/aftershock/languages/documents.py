"""What the languages of documents have in common. A document declares and uses names, and has no code of its own."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Final

from aftershock.languages.protocol import Offered, Project, Semantics
from aftershock.model.paths import is_in_test_folder

SEMANTICS: Final = Semantics()


class DocumentProject(Project):
    def __init__(self, paths: Sequence[str], read: Callable[[str], bytes]) -> None:
        pass

    def offered(self) -> Iterable[Offered]:
        return ()

    def is_test(self, path: str) -> bool:
        return is_in_test_folder(path)

    def settings(self, path: str) -> str:
        return ""


def lines(suffix: str, source: bytes, at: Sequence[int] = ()) -> Iterator[tuple[int, str]]:
    """As tokens, for a document in which even space may matter."""
    return ((line.start(), line[0].decode(errors="replace")) for line in re.finditer(rb"[^\r\n]+", source))
