"""Who may do what. No message here quotes a line, since any word of it may be a token."""

import hashlib
import hmac
import os
import re
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Final

from aftershock.model.encoding import as_utf8
from aftershock.model.errors import AftershockError
from aftershock.support.environment import setting
from aftershock.support.files import read_named

EVERY_REPOSITORY: Final = "*"
SAFE_LENGTH: Final = 16

_TOKEN: Final = re.compile(r"[!-~]+")
_COMMENT: Final = re.compile(r"(?:^|\s)#.*")
_MAKE_ONE: Final = "`openssl rand -hex 32` makes one"


class Right(IntEnum):
    """Each includes those before it."""

    READ = 1
    WRITE = 2
    """All that a merge request's job does, and nothing that erases."""
    TRUSTED = 3
    """Also pushing the footprints that others are judged by."""
    ADMIN = 4


@dataclass(frozen=True, slots=True)
class Grant:
    right: Right
    repository: str

    def covers(self, repository: str) -> bool:
        return self.repository in (EVERY_REPOSITORY, repository)


class Tokens:
    def __init__(self, granted: list[tuple[str, Grant]]) -> None:
        self._granted = [(_digest(token.encode()), grant) for token, grant in granted]
        self.has_short = any(len(token) < SAFE_LENGTH for token, _ in granted)

    def grants(self, token: bytes) -> list[Grant]:
        """Digests are compared, and all of them, so the time tells nothing of any token, not even its length."""
        offered = _digest(token)
        return [grant for digest, grant in self._granted if hmac.compare_digest(digest, offered)]


def configured(file: Path | None) -> Tokens:
    content = read_named(file, "the tokens", "Check --tokens.") if file else b""
    granted = _parsed(as_utf8(content).decode(errors="replace"), repr(str(file)))
    granted += _parsed(os.getenv("AFTERSHOCK_SERVER_TOKENS", ""), "AFTERSHOCK_SERVER_TOKENS")
    if token := setting("AFTERSHOCK_SERVER_TOKEN"):
        if not _TOKEN.fullmatch(token):
            raise AftershockError(f"AFTERSHOCK_SERVER_TOKEN has a space or is not ASCII. Replace it; {_MAKE_ONE}.")
        granted.append((token, Grant(Right.ADMIN, EVERY_REPOSITORY)))
    if not granted:
        raise AftershockError(
            f"The server does not start without a token. Set AFTERSHOCK_SERVER_TOKEN ({_MAKE_ONE}), "
            "or list some in a file for --tokens."
        )
    return Tokens(granted)


def _parsed(text: str, name: str) -> list[tuple[str, Grant]]:
    """All three words are needed, so that a line which was cut short grants nothing."""
    granted = []
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        match _COMMENT.sub("", line).split():
            case []:
                continue
            case [token, access, repository] if access.upper() in Right.__members__:
                if not _TOKEN.fullmatch(token):
                    raise AftershockError(f"The token on line {number} of {name} is not ASCII. {_MAKE_ONE}.")
                if not repository.isprintable() or "\ufffd" in repository:
                    raise AftershockError(f"The repository on line {number} of {name} is garbled. Save it as UTF-8.")
                if EVERY_REPOSITORY in repository and repository != EVERY_REPOSITORY:
                    raise AftershockError(
                        f"The repository on line {number} of {name} is a pattern. Give one name a line, or * for all."
                    )
                granted.append((token, Grant(Right[access.upper()], repository.lower())))
            case _:
                raise AftershockError(
                    f"Line {number} of {name} is not valid. "
                    "Write a token, then `read`, `write`, `trusted` or `admin`, and then a repository or *."
                )
    return granted


def _digest(token: bytes) -> bytes:
    return hashlib.sha256(token).digest()
