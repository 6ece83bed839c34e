"""One state of a repository's files, wherever it comes from."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Final, Protocol

MAX_SOURCE_BYTES: Final = 2 * 1024 * 1024
"""A larger source file is not analysed."""


class Tree(Protocol):
    """A commit, the index, the working tree or a patched commit."""

    @property
    def files(self) -> Mapping[str, str]:
        """Path to git blob id, for regular files. Paths are relative to the root and use `/`."""

    @property
    def links(self) -> Mapping[str, str]:
        """Path to object id, for symbolic links and submodules. The disk is never read through one."""

    @property
    def symlinks(self) -> Mapping[str, str]:
        """What each symbolic link points to, as it is written. The rest of `links` are submodules."""

    def read(self, path: str) -> bytes:
        """The content of one of `files`."""

    def read_many(
        self, paths: Iterable[str], limit: int, *, if_stored: bool = False
    ) -> Iterator[tuple[str, bytes | None]]:
        """Each file's content, in the order asked; None for one of more than `limit` bytes.

        With `if_stored`, one that the clone lacks is None too, and no error.
        """


def entries_of(tree: Tree) -> dict[str, str]:
    """The object id of each file, link and submodule."""
    return {**tree.files, **tree.links}
