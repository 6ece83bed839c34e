"""Find the repository's file for each path that another machine wrote down.

A path and a file that end alike suggest a swap of one leading folder for another. The swap that explains most
paths is made first, so that the many decide for the few: a lone `utils.py` goes where its neighbours went. We err
towards no match, which is reported and leaves the file to the graph.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Final
from urllib.parse import unquote

from aftershock.languages import any_sign
from aftershock.model.paths import dirname, shared_depth
from aftershock.model.tree import Tree
from aftershock.testing.coverage.records import Record

Locate = Callable[[Sequence[Record], Tree, str], list[list[str]]]
_Parts = tuple[str, ...]
_Swap = tuple[_Parts, _Parts]
"""A leading folder on the measuring machine, and the folder of the repository that it stands for."""

_INSTALLED: Final = re.compile(any_sign(lambda it: it.libraries))


def locate(records: Sequence[Record], tree: Tree, home: str) -> list[list[str]]:
    """For each record, the files that it may mean. `home` is the coverage file's own path, if it is among them."""
    spellings = [
        [_parts(root, record.path) for root in record.roots] or [_parts("", record.path)] for record in records
    ]
    endings = _Endings(tree.files)
    found = _place({path for paths in spellings for path in paths}, endings, tuple(home.split("/")))
    return [sorted({file for path in paths for file in found.get(path, ())}) for paths in spellings]


def nearest(files: Sequence[str], home: str) -> list[str]:
    """Those that share the most leading folders with the coverage file."""
    shared = [shared_depth(dirname(file), dirname(home)) if "/" in file else 0 for file in files]
    return [file for file, length in zip(files, shared, strict=True) if length == max(shared)]


def last_part(path: str) -> str:
    return _parts("", path)[-1]


def _parts(root: str, path: str) -> _Parts:
    root, path = (text.replace("\\", "/") for text in (root, path))
    if path.startswith("file://"):
        path = unquote(path.removeprefix("file://"))
    if not re.match(r"[A-Za-z]:/", path):
        path = posixpath.join(root, path)
    return tuple(part for part in posixpath.normpath(path).split("/") if part != "..") or ("",)


class _Endings:
    """The repository's files by each of their endings, in any letter case, as Windows and macOS have it."""

    def __init__(self, files: Iterable[str]) -> None:
        self._files: dict[_Parts, list[_Parts]] = defaultdict(list)
        for file in files:
            parts, folded = tuple(file.split("/")), tuple(file.casefold().split("/"))
            for length in range(1, len(parts) + 1):
                self._files[folded[-length:]].append(parts)

    def swaps(self, path: _Parts) -> dict[_Swap, str]:
        """Those that share the longest ending with a path, and those that make an ending of it a whole file."""
        folded = tuple(part.casefold() for part in path)
        # Of an installed package's path, all that follows the installer's folder must fit.
        installed = (place for place, part in enumerate(reversed(folded)) if _INSTALLED.fullmatch(part))
        least = next(installed, 1) or 1
        lengths = [length for length in range(least, len(path) + 1) if folded[-length:] in self._files]
        swaps: dict[_Swap, str] = {}
        for length in lengths:
            for file in self._files[folded[-length:]]:
                if length in (lengths[-1], len(file)):
                    swap = path[:-length], file[:-length]
                    if swap not in swaps or file[-length:] == path[-length:]:
                        swaps[swap] = "/".join(file)
        return swaps


def _place(paths: set[_Parts], endings: _Endings, home: _Parts) -> dict[_Parts, list[str]]:
    """Each path votes for its swaps. A folder is settled if one swap explains most of the paths below it."""
    options = {path: endings.swaps(path) for path in paths}
    votes = Counter(swap for swaps in options.values() for swap in swaps)
    below = Counter(path[:length] for path in paths for length in range(len(path)))
    settled = {theirs for (theirs, _), number in votes.items() if theirs and 2 * number > below[theirs] > 1}
    most = {theirs: number for (theirs, _), number in reversed(votes.most_common())}

    def is_credible(path: _Parts, swap: _Swap) -> bool:
        """A file's name alone is weak evidence."""
        theirs, ours = swap
        if len(path) - len(theirs) > 1 or not theirs or _INSTALLED.fullmatch(theirs[-1]):
            return True
        if any(theirs[:length] in settled and votes[swap] < most[theirs[:length]] for length in range(len(theirs))):
            return False
        return votes[swap] > 1 if ours else 2 * votes[swap] >= below[theirs] or theirs in settled

    def rank(swap: _Swap) -> tuple[int, int, int]:
        theirs, ours = swap
        return votes[swap], -len(theirs), len(ours) if home[: len(ours)] == ours else -1

    found = {}
    for path, swaps in options.items():
        if ranks := {swap: rank(swap) for swap in swaps if is_credible(path, swap)}:
            best = max(ranks.values())
            found[path] = [swaps[swap] for swap in ranks if ranks[swap] == best]
    return found
