"""The packages that a project's manifests say it needs in order to run."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress


def requirements(paths: Sequence[str], read: Callable[[str], bytes]) -> Iterator[tuple[str, str]]:
    for path in paths:
        if path.rpartition("/")[2] == "package.json":
            with suppress(ValueError, AttributeError, RecursionError):
                manifest = json.loads(read(path))
                for key in ("dependencies", "peerDependencies", "optionalDependencies"):
                    yield from ((name, path) for name, _ in (manifest.get(key) or {}).items())
