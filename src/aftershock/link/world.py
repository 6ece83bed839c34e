"""All that the linker is told about a revision."""

from collections.abc import Mapping
from typing import Protocol

from aftershock.languages.protocol import Semantics
from aftershock.model.facts import Outline


class World(Protocol):
    def outline(self, path: str) -> Outline | None:
        """None for anything but a source file that we read."""

    def is_partial(self, path: str) -> bool:
        """Whether the file's facts may lack some of what it says."""

    def is_test(self, path: str) -> bool: ...

    def is_auxiliary(self, path: str) -> bool: ...

    def semantics(self, path: str) -> Semantics: ...

    def target(self, path: str, specifier: str) -> str:
        """What one of a file's imports resolves to."""

    def settings(self, path: str) -> str: ...

    def submodules(self, path: str) -> Mapping[str, str]: ...

    def split(self, definition: str) -> tuple[str, str]:
        """An id as its path and its name. Either may itself hold `::`."""
