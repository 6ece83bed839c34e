"""The scripts and plugins that `pyproject.toml` and `setup.cfg` name."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Final

from aftershock.languages.common.project.files import Files
from aftershock.languages.protocol import EntryPoint
from aftershock.languages.python.project.manifests import at, parse
from aftershock.model.paths import basename

_TABLES: Final = (
    *(("project", name) for name in ("scripts", "gui-scripts", "entry-points")),
    *(("tool", "poetry", name) for name in ("scripts", "plugins")),
    ("options.entry_points",),
)
_TARGET: Final = re.compile(r"(?m)^(?:[^=\n]*=)?[ \t]*+([\w.]++(?: ?: ?[\w.]++)?)[ \t]*+(?:\[.*\])?$")


def entry_points(paths: Sequence[str], read: Callable[[str], bytes]) -> Iterator[EntryPoint]:
    files = Files(paths, read)
    for path in (path for path in paths if basename(path) in ("pyproject.toml", "setup.cfg")):
        document, text = parse(files, path), files.text(path)
        for target in (
            it for keys in _TABLES for value in _strings(at(document, *keys)) for it in _TARGET.findall(value)
        ):
            yield EntryPoint(
                path, text.count("\n", 0, max(0, text.find(target))) + 1, tuple(re.findall(r"\w+", target))
            )


def _strings(table: Any) -> Iterator[str]:
    """Poetry's table for a script that is a file is passed over."""
    pending = [table]
    for value in pending:
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict) and value.get("type") != "file":
            pending += [value["reference"]] if "reference" in value else value.values()
