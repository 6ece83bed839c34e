"""What `pyproject.toml`, `setup.cfg`, `setup.py` and lists of requirements say of a distribution."""

import configparser
import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Final

from aftershock.languages.common.project.files import Files
from aftershock.model.paths import basename, join

_REQUIREMENT: Final = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:$|[\[(<>=!~;@#\\])|.*[#&]egg=([\w.-]+)")
_LISTS: Final = re.compile(r"(^|/)requirements([-_/](base|common|main|prod|production))?\.(txt|in)$")
_INSTALL_REQUIRES: Final = re.compile(r"""install_requires\s*=\s*\[((?:"[^"]*"|'[^']*'|[^]"'])*)""")
_SETUP_NAME: Final = re.compile(r"""\bsetup\([^()]*?\bname\s*=\s*["']([\w.-]+)["']""")


def source_roots(pyproject: Any, setup_cfg: Any) -> list[str]:
    """The folders that hold a distribution's packages, from its own; the usual ones come last."""
    packages = at(pyproject, "tool", "poetry", "packages")
    return [
        *words_of(at(pyproject, "tool", "setuptools", "packages", "find", "where")),
        *words_of(at(pyproject, "tool", "setuptools", "package-dir", "")),
        *words_of(at(pyproject, "tool", "maturin", "python-source")),
        *words_of(at(setup_cfg, "options.packages.find", "where")),
        *re.findall(r"(?m)^\s*=\s*(\S+)", at(setup_cfg, "options", "package_dir") or ""),
        *(root for entry in (packages if isinstance(packages, list) else ()) for root in words_of(at(entry, "from"))),
        *("src", "lib"),
    ]


def distribution_name(files: Files, folder: str) -> str:
    """What the project in a folder is installed as; "" if its files do not say."""
    project, setup = (parse(files, join(folder, name)) for name in ("pyproject.toml", "setup.cfg"))
    names = [at(project, "project", "name"), at(project, "tool", "poetry", "name"), at(setup, "metadata", "name")]
    names += _SETUP_NAME.findall(files.text(join(folder, "setup.py")))
    return next((name for name in names if name and isinstance(name, str)), "")


def requirements(paths: Sequence[str], read: Callable[[str], bytes]) -> Iterator[tuple[str, str]]:
    files = Files(paths, read)
    for path in paths:
        found = (_REQUIREMENT.match(line) for line in _required(files, path) if not line.lstrip().startswith("#"))
        yield from ((match[1] or match[2], path) for match in found if match)


def _required(files: Files, path: str) -> list[str]:
    match basename(path):
        case "pyproject.toml":
            document = parse(files, path)
            lists = at(document, "project", "dependencies"), at(document, "tool", "poetry", "dependencies")
            return [it for each in lists if isinstance(each, list | dict) for it in each if isinstance(it, str)]
        case "setup.cfg":
            return str(at(parse(files, path), "options", "install_requires") or "").splitlines()
        case "setup.py":
            literals = _INSTALL_REQUIRES.findall(files.text(path))
            return [line for each in literals for _, line in re.findall(r"""(["'])(.*?)\1""", each)]
    return files.text(path).splitlines() if _LISTS.search(path) else []


def parse(files: Files, path: str) -> dict[str, Any]:
    """A TOML or INI file; empty if it is missing or broken."""
    try:
        if path.endswith(".toml"):
            return tomllib.loads(files.text(path))
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(files.text(path))
        return {section: dict(parser[section]) for section in parser.sections()}
    except (ValueError, configparser.Error, RecursionError):
        return {}


def at(document: Any, *keys: str) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def words_of(value: Any) -> tuple[str, ...]:
    if isinstance(value, str):
        return tuple(value.split())
    return tuple(item for item in value if isinstance(item, str)) if isinstance(value, list) else ()
