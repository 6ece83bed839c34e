"""Settings from environment variables. CI systems pass one that was never set as empty, and keep a pasted newline."""

import os
from pathlib import Path

from aftershock.model.errors import AftershockError

_LONGEST_WAIT = 86_400


def setting(*variables: str) -> str | None:
    """The first that is set and not blank."""
    return next(filter(None, (os.getenv(name, "").strip() for name in variables)), None)


def is_on(variable: str) -> bool:
    return (setting(variable) or "").lower() in ("1", "true", "yes")


def folder(variable: str) -> Path | None:
    named = os.getenv(variable)
    return Path(os.path.expanduser(named)).absolute() if named else None  # CI files pass `~` on as it is


def seconds(
    variable: str, default: float, *, may_be_zero: bool = False, error: type[AftershockError] = AftershockError
) -> float:
    text = setting(variable)
    try:
        value = float(text or default)
    except ValueError:
        value = -1
    if not (0 < value <= _LONGEST_WAIT or (may_be_zero and value == 0)):
        raise error(f"{variable} is {text!r}. Set it to a number of seconds, such as {default:g}.")
    return value
