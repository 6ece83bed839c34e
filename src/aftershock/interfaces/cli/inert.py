"""Keep what is printed in CI from being taken for a command of the log's.

GitHub obeys a line that starts with `::`, and `##[` anywhere; Azure and TeamCity have `##vso[` and `##teamcity[`.
GitLab's section markers need control characters. Each gets a `\\u` escape, with which JSON keeps its meaning.
"""

import io
import re
from typing import Final

from aftershock.support.environment import setting

_COMMAND: Final = re.compile(
    r"(?P<color>\x1b\[[0-9;]*m)"
    r"|^[^!-~\n]*:(?=[^!-~\n]*:)"  # the runner may skip what is blank or invisible
    r"|##[a-z]*\["
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f]",
    re.MULTILINE,
)
_ESCAPED: Final = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f:\[]")


def is_logged() -> bool:
    return bool(setting("CI", "GITHUB_ACTIONS", "GITLAB_CI", "TF_BUILD", "TEAMCITY_VERSION"))


def inert(text: str, *, colored: bool = False) -> str:
    """Text that is `colored` has had the repository's own colors escaped by its renderer."""

    def spelled(match: re.Match[str]) -> str:
        return match[0] if colored and match["color"] else _ESCAPED.sub(lambda it: f"\\u{ord(it[0]):04x}", match[0])

    return _COMMAND.sub(spelled, text)


class InertStream(io.TextIOWrapper):
    """For what Python and libraries print by themselves: tracebacks, warnings and spans."""

    def write(self, text: str, /) -> int:
        super().write(inert(text))
        return len(text)
