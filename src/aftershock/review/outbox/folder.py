"""The writes that a store did not take, as files whose names give their order. Runs share it without a lock."""

import json
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Final

from aftershock.review.outbox import parcels
from aftershock.review.outbox.parcels import Parcel
from aftershock.support.files import write_atomically

MAX_BYTES: Final = 256 * 2**20
MAX_FILES: Final = 1000
_AUTHOR: Final = re.compile(rb'"author": ("(?:[ !#-[\]-~]|\\["\\/bfnrt]|\\u[0-9a-f]{4})+")')
"""A string of JSON, as `parcels` writes it."""


class Outbox:
    """All but `postpone` may raise `OSError`."""

    def __init__(self, data_folder: Path) -> None:
        self.folder = data_folder / "unsent"

    def files(self) -> list[Path]:
        """The oldest first."""
        return sorted(file for file in self.folder.glob("[0-9]*") if file.suffix in (".snapshot", ".review"))

    def keep(self, parcel: Parcel, identity: str = "") -> None:
        """In the place of an earlier one of that `identity`. If there is no room it is refused, and none other goes."""
        ending = f"-{identity or os.urandom(8).hex()}.{parcel.kind}"
        write_atomically(self.folder / ".gitignore", b"*\n")  # in a working tree, it would be part of the next change
        # Written first and counted then, so that two runs cannot both take the last place.
        write_atomically(new := self.folder / f"{time.time_ns():020}{ending}", parcels.packed(parcel))
        replaced, sizes = [], []
        for file in self.files():
            with suppress(FileNotFoundError):
                if file.name.endswith(ending) and file < new:
                    replaced.append(file)
                else:
                    sizes.append(file.stat().st_size)
        if len(sizes) > MAX_FILES or sum(sizes) > MAX_BYTES:
            new.unlink(missing_ok=True)
            bound = f"{MAX_FILES:,} writes and {MAX_BYTES >> 20} MB"
            raise OSError(0, f"it is full, at {bound}; `aftershock memory sync` empties it")
        for file in replaced:
            file.unlink(missing_ok=True)

    def forget(self, is_named: Callable[[str], bool]) -> bool:
        """Blank those authors, also in files that are damaged or were left half written. Returns whether it found any.

        In place, so that the old bytes are not just freed, and a file that is being sent does not come back.
        """
        found = False
        for file in (*self.folder.glob("*.review"), *self.folder.glob(".*.tmp")):
            with suppress(FileNotFoundError), file.open("r+b") as stream:
                author = _AUTHOR.search(stream.readline())
                if author and is_named(json.loads(author[1])):
                    stream.seek(author.start(1))
                    stream.write(b'""'.ljust(len(author[1])))
                    stream.flush()
                    os.fsync(stream.fileno())
                    found = True
        return found

    def postpone(self, file: Path) -> Path:
        """Move a write behind all others. Gives its new name, or the old one if it cannot be moved."""
        with suppress(OSError):
            return file.rename(file.with_name(f"{time.time_ns():020}-{file.name.partition('-')[2]}"))
        return file
