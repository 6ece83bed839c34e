"""A name for the code that makes facts and links, so that no other code's cache is ever read."""

import os
from functools import cache
from hashlib import blake2b
from importlib.util import find_spec
from pathlib import Path

_PACKAGES = ("model", "languages", "graph", "index")


@cache
def fingerprint() -> str:
    """From contents and versions, never paths or times, so that a cache restored on another machine is used."""
    digest = blake2b(digest_size=6)
    root = Path(__file__).parent.parent
    for file in sorted(file.as_posix() for package in _PACKAGES for file in (root / package).rglob("*.py")):
        digest.update(Path(file).read_bytes())
    digest.update(" ".join(_grammar_versions()).encode())
    return digest.hexdigest()


def _grammar_versions() -> list[str]:
    """Read from the names of the installed folders, because `importlib.metadata` is slow to import."""
    spec = find_spec("tree_sitter")
    if spec is None or spec.origin is None:
        return []
    installed = os.listdir(Path(spec.origin).parent.parent)
    return sorted(name for name in installed if name.startswith("tree_sitter") and name.endswith(".dist-info"))
