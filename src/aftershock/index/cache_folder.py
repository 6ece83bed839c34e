"""Which files in a cache folder are ours, and which of them to keep.

The user may name a folder that holds other things. So each version of the analysis has a subfolder of its own, and
nothing is deleted unless both its name and its subfolder's are of a form that only we write.
"""

import os
import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from aftershock.index.fingerprint import fingerprint
from aftershock.model.errors import AftershockError

FACTS, LINKED, INDEXED, PARTIAL = ".facts", ".linked", ".indexed", ".partial"
LIMIT_VARIABLE: Final = "AFTERSHOCK_CACHE_MAX_SIZE"

_DEFAULT_LIMIT: Final = "1GB"
_MOST: Final = {LINKED: 8, INDEXED: 4}
_ABANDONED_AFTER: Final = 3600
_OUTDATED_AFTER: Final = 24 * 3600
"""Not at once, or two installed versions, say a hook's and an editor's, would each wipe the other's work."""

_OUR_FOLDER: Final = re.compile(r"aftershock-[0-9a-f]{12}")
_OUR_FILE: Final = re.compile(r"[0-9a-f]{16,}\.(facts|linked|indexed|partial)")
_IGNORE_ALL: Final = b"*\n"


class Entry(NamedTuple):
    file: Path
    size: int
    used: float
    is_current: bool


class CacheFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.current = root / f"aftershock-{fingerprint()}"

    def create(self) -> None:
        self.current.mkdir(parents=True, exist_ok=True)
        # Some CI systems only cache folders in the working tree, where our files would be part of the change.
        ignore = self.current / ".gitignore"
        if not ignore.exists() or ignore.read_bytes() != _IGNORE_ALL:
            try:
                ignore.write_bytes(_IGNORE_ALL)
            except OSError:
                discard(ignore)
                raise

    def entries(self) -> list[Entry]:
        """Our files, the last used first."""
        found = []
        for folder in self._folders():
            for file in _listing(folder, _OUR_FILE):
                with suppress(OSError):
                    if file.is_file(follow_symlinks=False):
                        status = file.stat()
                        found.append(Entry(Path(file), status.st_size, status.st_mtime, folder == self.current))
        return sorted(found, key=lambda entry: (-entry.used, entry.file))

    def surplus(self, limit: int, *, spare_other_versions: bool) -> Iterator[Path]:
        """What is no longer of use, and the least recently used of what does not fit."""
        total, seen = 0, Counter[str]()
        now = time.time()
        for file, size, used, is_current in sorted(self.entries(), key=lambda entry: not entry.is_current):
            if file.suffix == PARTIAL:
                if now - used > _ABANDONED_AFTER:
                    yield file
                continue
            if is_current:
                seen[file.suffix] += 1
                is_useful = file.suffix not in _MOST or seen[file.suffix] <= _MOST[file.suffix]
            else:
                is_useful = spare_other_versions and now - used < _OUTDATED_AFTER
            if is_useful and total + size <= limit:
                total += size
            else:
                yield file

    def remove_empty_folders(self) -> None:
        for folder in self._folders():
            with suppress(OSError):
                if folder != self.current and set(os.listdir(folder)) <= {".gitignore"}:
                    discard(folder / ".gitignore")
                    folder.rmdir()

    def _folders(self) -> list[Path]:
        return [Path(each) for each in _listing(self.root, _OUR_FOLDER) if each.is_dir(follow_symlinks=False)]


def discard(file: Path) -> None:
    with suppress(OSError):
        file.unlink()


def size_limit() -> int:
    return parse_size(os.getenv(LIMIT_VARIABLE) or _DEFAULT_LIMIT, LIMIT_VARIABLE)


def parse_size(text: str, setting: str) -> int:
    """Bytes. A unit is required, since a bare 500 could be meant as megabytes."""
    if text.strip() == "0":
        return 0
    match = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?) ?(?:b|([kmgt])(i?)b?)", text.strip().lower())
    if not match:
        raise AftershockError(f"{setting} is {text!r}, which is not a size. Write it like 500MB or 2GB.")
    power = "kmgt".index(match[2]) + 1 if match[2] else 0
    return round(float(match[1]) * int((1024 if match[3] else 1000) ** power))


def _listing(folder: Path, pattern: re.Pattern[str]) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listing:
            return [each for each in listing if pattern.fullmatch(each.name)]
    except OSError:
        return []
