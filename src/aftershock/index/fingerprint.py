"""A name for the code that makes facts and links, so that no other code's cache is ever read."""

import os
from collections.abc import Iterator
from functools import cache
from hashlib import blake2b
from importlib.util import find_spec
from pathlib import Path

from aftershock.model.version import __version__

_PACKAGES = ("model", "languages", "frameworks", "link", "index")
_LIBRARIES = ("tree_sitter", "msgspec", "json5", "pathspec")
"""Those that parse, store or match. The grammars' names start with the first."""


@cache
def fingerprint() -> str:
    """From contents and versions, never paths or times, so that a cache restored on another machine is used."""
    digest = blake2b(digest_size=6)
    root = Path(__file__).parent.parent
    # Data files count too: a language's list of library types decides edges as much as its code does.
    for file in sorted(file for package in _PACKAGES for file in _files(root / package)):
        digest.update(Path(file).read_bytes())
    digest.update(" ".join((__version__, *_library_versions())).encode())  # an installation may have no sources
    return digest.hexdigest()


def _files(package: Path) -> Iterator[str]:
    """Without bytecode and hidden files, which differ between two copies of one installation."""
    for folder, _, names in os.walk(package):
        if not folder.endswith("__pycache__"):
            yield from (f"{folder.replace(os.sep, '/')}/{name}" for name in names if not name.startswith("."))


def _library_versions() -> list[str]:
    """Read from the names of the installed folders, because `importlib.metadata` is slow to import."""
    folders = {Path(spec.origin).parent.parent for spec in map(find_spec, _LIBRARIES) if spec and spec.origin}
    installed = {name for folder in folders if folder.is_dir() for name in os.listdir(folder)}
    return sorted(name for name in installed if name.startswith(_LIBRARIES) and name.endswith(".dist-info"))
