"""The team's own YAML files. What is wrong with one is said in a line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from yaml.constructor import SafeConstructor

from aftershock.model.errors import AftershockError
from aftershock.support.yaml_nodes import InvalidYaml, document, line_of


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
def parsing(path: str) -> Iterator[None]:
    try:
        yield
    except (InvalidYaml, yaml.YAMLError, ValueError) as error:  # the others: an unknown tag, or an impossible date
        mark = getattr(error.__cause__ or error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        if isinstance(error, InvalidYaml) and not mark:
            where = f" at line {error.line} ({error})"
        raise AftershockError(f"{path} is not valid YAML{where}. Mend it, and run this again.") from error


def parsed(text: str, path: str) -> dict[Any, Any]:
    """An empty file is an empty mapping."""
    with parsing(path):
        if (root := document(text)) is None:
            return {}
        if not isinstance(root, yaml.MappingNode):
            raise AftershockError(f"{path} is not a mapping of keys to values. Mend it, and run this again.")
        first = {str(key.value): key for key, _ in reversed(root.value)}
        if again := next((key for key, _ in root.value if first[str(key.value)] is not key), None):
            raise InvalidYaml(line_of(again), "this key is there twice")
        try:
            return dict(SafeConstructor().construct_document(root))
        except (AttributeError, LookupError) as error:  # how PyYAML refuses `!!timestamp x` and `!!bool x`
            raise ValueError from error


def mapping_in(text: str) -> dict[Any, Any] | None:
    """None if the text is not a YAML mapping."""
    try:
        return parsed(text, "")
    except AftershockError:
        return None
