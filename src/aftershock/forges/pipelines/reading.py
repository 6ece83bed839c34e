"""The team's own YAML files. What is wrong with one is said in a line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from aftershock.model.errors import AftershockError


def text_of(root: Path, path: str) -> tuple[str, str] | None:
    """Its byte order mark, if any, and the rest with its own line ends. None if there is no such file."""
    try:
        text = (root / path).read_bytes().decode()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise AftershockError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
    except UnicodeError as error:
        raise AftershockError(f"{path} is not UTF-8. Save it as that, and run this again.") from error
    return "\ufeff" * text.startswith("\ufeff"), text.removeprefix("\ufeff")


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


@contextmanager
def parsing(path: str) -> Iterator[YAML]:
    try:
        yield YAML(typ="safe", pure=True)
    except (YAMLError, ValueError, TypeError, RecursionError) as error:  # the others: an impossible date or key
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise AftershockError(f"{path} is not valid YAML{where}. Mend it, and run this again.") from error


def parsed(text: str, path: str) -> dict[Any, Any]:
    """An empty file is an empty mapping."""
    with parsing(path) as yaml:
        found = yaml.load(text)
    if not isinstance(found, dict | None):
        raise AftershockError(f"{path} is not a mapping of keys to values. Mend it, and run this again.")
    return found or {}


def mapping_in(text: str) -> dict[Any, Any] | None:
    """None if the text is not a YAML mapping."""
    try:
        return parsed(text, "")
    except AftershockError:
        return None
