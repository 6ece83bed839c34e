"""Where a clone keeps its footprints: those of the whole suite, and those of the partial runs since.

The two are kept apart, so that a run on one branch leaves those of another as good as they were.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final, Literal, NamedTuple

from aftershock.git import Repository
from aftershock.git.tracking import named_folder
from aftershock.support.files import write_atomically
from aftershock.support.notices import notify
from aftershock.testing.footprints import codec
from aftershock.testing.footprints.codec import DamagedError, Stored, TooNewError

Name = Literal["recent", "whole"]
NAMES: Final[tuple[Name, ...]] = ("recent", "whole")


class Layer(NamedTuple):
    name: Name
    digest: str
    stored: Stored


class Folder:
    def __init__(self, repo: Repository) -> None:
        """By default it lies in the git folder, so no checkout can bring it along."""
        named = named_folder(repo, "AFTERSHOCK_FOOTPRINTS_DIR", *NAMES)
        self.path = named or repo.common_dir.absolute() / "aftershock/footprints"

    def file(self, name: Name) -> Path:
        return self.path / f"{name}.footprints"

    def layers(self) -> list[Layer]:
        """The newest first."""
        return [layer for name in NAMES if (layer := self.load(name))]

    def load(self, name: Name) -> Layer | None:
        with self.guarded(name), suppress(FileNotFoundError, NotADirectoryError):
            if self.file(name).stat().st_size > codec.MOST_BYTES:
                raise DamagedError("are too large")
            stored, digest = codec.decode(self.file(name).read_bytes())
            return Layer(name, digest, stored)
        return None

    def save(self, name: Name, stored: Stored) -> None:
        """Of two runs at once, the later wins, and each file is whole."""
        write_atomically(self.file(name), codec.encode(stored))
        if name == "whole":
            self.file("recent").unlink(missing_ok=True)

    @contextmanager
    def guarded(self, *names: Name) -> Iterator[None]:
        """Whatever is wrong with footprints, the graph can decide without them."""
        try:
            yield
        except TooNewError as error:
            notify(f"The footprints {error}, so the graph decides. Upgrade aftershock.")
        except DamagedError as error:
            for file in map(self.file, names):
                with suppress(OSError):
                    file.replace(file.with_suffix(".damaged"))
            notify(f"The footprints {error}, so they are set aside, and the graph decides. Record the tests again.")
        except OSError as error:
            notify(f"The footprints in {str(self.path)!r} cannot be used ({error.strerror}), so the graph decides.")
