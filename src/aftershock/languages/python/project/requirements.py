"""The distributions that a project's files say it needs in order to run."""

import configparser
import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Final

from aftershock.model.encoding import as_utf8

_NAME: Final = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:$|[\[(<>=!~;@#\\])|.*[#&]egg=([\w.-]+)")
_LISTS: Final = re.compile(r"(^|/)requirements([-_/](base|common|main|prod|production))?\.(txt|in)$")
_SCRIPTED: Final = re.compile(r"""install_requires\s*=\s*\[((?:"[^"]*"|'[^']*'|[^]"'])*)""")


def requirements(paths: Sequence[str], read: Callable[[str], bytes]) -> Iterator[tuple[str, str]]:
    for path in paths:
        reader = str.splitlines if _LISTS.search(path) else _READERS.get(path.rpartition("/")[2])
        if reader:
            text = as_utf8(read(path)).decode(errors="replace")
            found = (_NAME.match(line) for line in reader(text) if not line.lstrip().startswith("#"))
            yield from ((match[1] or match[2], path) for match in found if match)


def _of_pyproject(text: str) -> list[str]:
    listed: list[Any] = []
    with suppress(ValueError, TypeError, AttributeError, RecursionError):
        document = tomllib.loads(text)
        project = document.get("project", {})
        listed += project.get("dependencies", ())
        listed += document.get("tool", {}).get("poetry", {}).get("dependencies", ())
    return [line for line in listed if isinstance(line, str)]


def _of_setup_cfg(text: str) -> list[str]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):
        parser.read_string(text)
        return parser.get("options", "install_requires", fallback="").splitlines()
    return []


def _of_setup_py(text: str) -> list[str]:
    return [line for listed in _SCRIPTED.findall(text) for _, line in re.findall(r"""(["'])(.*?)\1""", listed)]


_READERS: Final[dict[str, Callable[[str], list[str]]]] = {
    "pyproject.toml": _of_pyproject,
    "setup.cfg": _of_setup_cfg,
    "setup.py": _of_setup_py,
}
