"""Paths within a repository. They start at its root, whose own path is "", and use `/` on every system.

The usual names, such as `dirname`, are quicker here than in `posixpath`, which also serves absolute paths and bytes.
"""

import posixpath
from collections.abc import Callable, Iterator


def dirname(path: str) -> str:
    return path.rpartition("/")[0]


def basename(path: str) -> str:
    return path.rpartition("/")[2]


def join(folder: str, *names: str) -> str:
    """With `.` and `..` resolved. A path that leaves the repository starts with `..`."""
    path = posixpath.normpath(posixpath.join(folder, *names))
    return "" if path == "." else path


def relative(path: str, folder: str) -> str:
    """The way from a folder to a path; "." for the folder itself."""
    return posixpath.relpath(f"/{path}", f"/{folder}")


def path_in(path: str, folder: str) -> str:
    """What follows a folder in a path that `is_within` it; "" for the folder itself."""
    return path[len(folder) :].lstrip("/")


def is_within(path: str, folder: str) -> bool:
    """Whether a path is the folder, or lies below it."""
    return not folder or f"{path}/".startswith(f"{folder}/")


def ancestors(path: str) -> Iterator[str]:
    """The path itself, then each folder above it, up to the root."""
    while path:
        yield path
        path = dirname(path)
    yield ""


def nearest(path: str, fits: Callable[[str], object]) -> str | None:
    """The first of a path's `ancestors` that fits."""
    return next(filter(fits, ancestors(path)), None)


def is_in_test_folder(path: str) -> bool:
    """For files that are not code, which has the rules of its language."""
    return not {"test", "tests", "__tests__", "spec", "testdata"}.isdisjoint(path.split("/")[:-1])


def shared_depth(left: str, right: str) -> int:
    """How many names two paths start with in common."""
    return len(posixpath.commonprefix([left.split("/"), right.split("/")]))
