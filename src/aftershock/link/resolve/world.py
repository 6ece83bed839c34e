"""All that name resolution is told about a revision: its source files, and what their imports lead to."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Final

import msgspec
from msgspec import Raw, Struct

from aftershock import languages
from aftershock.languages.protocol import EXTERNAL, Semantics
from aftershock.model.facts import Outline
from aftershock.model.graph import Role

decode_outline: Final = msgspec.msgpack.Decoder(Outline).decode

NO_OUTLINE: Final = Outline({}, {}, {}, None, [], [], {})
"""Stands for a file that is no source: it declares nothing, and shares nothing."""


class PendingError(Exception):
    """A file was asked about before its facts had arrived."""


class SourceFile(Struct, array_like=True, gc=False):
    blob: str
    role: Role
    generated: bool
    partial: bool
    """Whether its facts may lack some of what it says."""
    outline: Raw
    targets: dict[str, str]
    """What each specifier that it imports resolves to."""
    package: str = ""
    """The module that is run before it, as the package that holds it."""
    settings: str = ""
    """What `Project.settings` gave for it."""
    declares: list[str] | None = None
    """The keys of its outline's `declared`; None unless its language has a binder."""


class World:
    def __init__(
        self, files: Mapping[str, SourceFile], submodules: Mapping[str, Mapping[str, str]], pending: Iterable[str] = ()
    ) -> None:
        self.files = files
        self.pending = set(pending)
        """The files that are still being parsed."""
        self._submodules = submodules
        # Each is asked about the same few things again and again.
        self.outline, self.split, self.semantics = cache(self._outline), cache(self._split), cache(_semantics)

    def is_partial(self, path: str) -> bool:
        if path in self.pending:
            raise PendingError
        return path in self.files and self.files[path].partial

    def is_test(self, path: str) -> bool:
        return path in self.files and self.files[path].role == "test"

    def is_auxiliary(self, path: str) -> bool:
        return path in self.files and self.files[path].role == "auxiliary"

    def is_in_tests(self, definition: str) -> bool:
        return self.is_test(self.split(definition)[0])

    def target(self, path: str, specifier: str) -> str:
        """What one of a file's imports resolves to."""
        return self.files[path].targets.get(specifier, EXTERNAL)

    def submodules(self, path: str) -> Mapping[str, str]:
        return self._submodules.get(path, {})

    def _outline(self, path: str) -> Outline | None:
        """None for anything but a source file that we read."""
        if path in self.pending:
            raise PendingError
        return decode_outline(self.files[path].outline) if path in self.files else None

    def _split(self, definition: str) -> tuple[str, str]:
        """An id as its path and its name. Either may itself hold `::`."""
        path, _, name = definition.partition("::")
        while path not in self.files and "::" in name:
            more, _, name = name.partition("::")
            path = f"{path}::{more}"
        return path, name


def _semantics(path: str) -> Semantics:
    return languages.load(languages.language_name(path) or next(iter(languages.SUFFIXES))).semantics
