"""What the environment says of the store: its URL, the file that a URL may name, and the time limit."""

import os
import re
from pathlib import Path
from typing import Final
from urllib.parse import unquote

from aftershock.model.answers.memory import MemoryUnavailable
from aftershock.support.environment import seconds, setting

FILE_NAME: Final = "memory.db"
FILE_SCHEMES: Final = ("", "file", "sqlite")

_SCHEME: Final = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://|(file|sqlite):", re.IGNORECASE)
_MISTYPED: Final = re.compile(r"""^["'$]|^[\w+]{2,}:|^:memory:$|://|:[^/\\]*@|\b(host|password)=""")
"""As a path, it would make a store that nobody shares, perhaps with a password for its name."""


def configured_url() -> str | None:
    """It may hold a password, so never show it."""
    return setting("AFTERSHOCK_STORE_URL")


def timeout() -> float:
    """The seconds that one request to a store on a network may take, with its retries."""
    return seconds("AFTERSHOCK_STORE_TIMEOUT", 10, error=MemoryUnavailable)


def scheme_of(url: str) -> str:
    """Empty for a path."""
    match = _SCHEME.match(url)
    return (match[1] or match[2]).lower() if match else ""


def file_of(url: str) -> Path:
    """A path, or a `file:` or `sqlite:` URL of one. A folder stands for the `memory.db` in it."""
    path = url
    if scheme := scheme_of(url):
        written = re.sub(r"^//(localhost(?=/))?", "", url[len(scheme) + 1 :])
        path = unquote(re.sub(r"^/(?=[A-Za-z]:)", "", written), errors="surrogateescape")
        if "?" in written or "\0" in path or path.lstrip("/") in ("", ":memory:"):
            raise MemoryUnavailable(f"AFTERSHOCK_STORE_URL names no file. Write {scheme}:///PATH, with no options.")
    elif url == configured_url() and (_MISTYPED.search(url) or _is_host(url)):
        raise MemoryUnavailable(
            "AFTERSHOCK_STORE_URL is neither a URL nor a likely path. Start it with a scheme such as https:// or "
            "postgresql://, with no quotes, or with file: if it is a path."
        )
    file = Path(os.path.expanduser(path)).absolute()
    is_folder = url == configured_url() and (path.endswith(("/", os.sep)) or os.path.isdir(file))
    return file / FILE_NAME if is_folder else file


def _is_host(url: str) -> bool:
    """A name with dots may be a file's too, but a file takes no token."""
    if re.match(r"[\w.-]{2,}:\d+(/|$)", url):
        return True
    name = re.match(r"[\w-]+(\.[\w-]+)*\.(?!db\b|sqlite)[\w-]+(?=/|$)", url)
    return bool(name and setting("AFTERSHOCK_STORE_TOKEN") and not os.path.exists(name[0]))
