"""What `pyproject.toml`, `setup.cfg` and `setup.py` say of a distribution."""

import configparser
import re
import tomllib
from typing import Any, Final

from aftershock.languages.common.project.files import Files
from aftershock.model.paths import join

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
