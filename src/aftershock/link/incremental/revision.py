"""What the linker needs of its caller."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Protocol

from aftershock.languages.protocol import Project
from aftershock.model.graph import Role


class Revision(Protocol):
    @property
    def blobs(self) -> Mapping[str, str]:
        """The source files, in path order."""

    @property
    def layout(self) -> str: ...

    @property
    def configuration(self) -> Mapping[str, str]:
        """The blobs of the files that its projects have read so far."""

    def blob(self, path: str) -> str:
        """Of any file; "" if there is none."""

    def prefetch(self, paths: Iterable[str]) -> None:
        """Start on the facts of some files, in the order in which they will be wanted."""

    def encoded(self, paths: Iterable[str]) -> Mapping[str, bytes]:
        """The `Facts` of some files."""

    def project(self, path: str) -> Project:
        """For the language of a source file."""

    def role(self, path: str, generated: bool) -> Role: ...

    def spread(self, work: Callable[[str], bytes], paths: Sequence[str]) -> Mapping[str, bytes]:
        """Do some work for each file, perhaps in copies of this process, so that only its result is sure to count."""
