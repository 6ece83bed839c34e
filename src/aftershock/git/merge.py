"""A three-way merge of trees, in memory.

`git merge-tree` would write objects, run the repository's merge drivers, and take only commits. So paths are merged
here, and git is asked only for renames and for the lines of a file, in a scratch folder. Where the two sides conflict
there is no one result, so there are two: with every conflict settled our way, and with every one settled their way.
"""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Final, NamedTuple

from aftershock.git.command import Git, complaint, records
from aftershock.git.repository import Repository
from aftershock.git.tree import GitTree
from aftershock.model.errors import AftershockError
from aftershock.model.tree import MAX_SOURCE_BYTES

_MAX_BYTES: Final = 16 * MAX_SOURCE_BYTES
"""A larger file is a conflict if both sides changed it."""


class Merged(NamedTuple):
    ours: GitTree
    theirs: GitTree
    """The same as `ours` if nothing conflicts."""
    conflicts: tuple[str, ...]
    sources: dict[str, tuple[str, str]]
    """For each file that both sides changed, its path on our side and on theirs."""


def merge(repo: Repository, base: GitTree, ours: GitTree, theirs: GitTree) -> Merged:
    mine, others = _changed(base, ours), _changed(base, theirs)
    results = theirs.copy(), theirs.copy()
    for path in mine:
        results[0].take(path, ours, path)
        results[1].take(path, ours, path)

    both = sorted(path for path in mine & others if not ours.entry(path) or ours.entry(path) != theirs.entry(path))
    our_names = _renames(base, ours, both, mine - others)
    their_names = _renames(base, theirs, both, others - mine)
    conflicts = {*_left_behind(base, ours, theirs, others), *_left_behind(base, theirs, ours, mine)}
    sources = {}
    for path in both:
        our_path, their_path = our_names.get(path, path), their_names.get(path, path)
        if our_path == their_path and ours.entry(path) == theirs.entry(path):
            continue
        for tree in results:
            for name in (path, our_path, their_path):
                tree.remove(name)
        versions = (ours, our_path), (base, path), (theirs, their_path)
        texts = _merged_lines(versions) if path in (our_path, their_path) else None
        if texts is None:
            results[0].take(our_path, ours, our_path)
            results[1].take(their_path, theirs, their_path)
            conflicts |= {our_path, their_path}
            continue
        name = their_path if our_path == path else our_path
        sources[name] = our_path, their_path
        for tree, text in zip(results, texts, strict=True):
            tree.put_content(name, repo.blob_id(text), text)
        if texts[0] != texts[1]:
            conflicts.add(name)
    for tree in results:
        tree.files = dict(sorted(tree.files.items()))
    is_one = not _changed(*results)
    return Merged(results[0], results[0] if is_one else results[1], tuple(sorted(conflicts)), sources)


def _changed(base: GitTree, side: GitTree) -> set[str]:
    return {path for path, _ in (base.files.items() ^ side.files.items()) | (base.links.items() ^ side.links.items())}


def _renames(base: GitTree, side: GitTree, wanted: Iterable[str], changed: Iterable[str]) -> dict[str, str]:
    """The new names of the wanted files that a side no longer has."""
    gone = [path for path in wanted if path in base.files and not side.entry(path)]
    # Content that the base lacks is read only where it could be the same kind of file.
    suffixes = {PurePosixPath(path).suffix for path in gone}
    stems = {PurePosixPath(path).stem for path in gone}
    added = (PurePosixPath(path) for path in sorted(changed) if path in side.files and not base.entry(path))
    come = [str(path) for path in added if path.suffix in suffixes or path.stem in stems]
    if not come:
        return {}
    with TemporaryDirectory(prefix="aftershock-") as folder:
        for name, tree, paths in (("old", base, gone), ("new", side, come)):
            Path(folder, name).mkdir()
            for number, (_, text) in enumerate(tree.read_many(paths, _MAX_BYTES)):
                if text:
                    Path(folder, name, f"{name}{number}").write_bytes(text)
        options = "--no-index", "--no-ext-diff", "--no-textconv", "-M", "-l0", "--diff-filter=R", "--name-status", "-z"
        done = Git(Path(folder)).attempt("diff", *options, "old", "new")
    if done.returncode > 1:
        raise AftershockError(f"`git diff` failed: {complaint(done)}. Check git's configuration.")
    fields = records(done.stdout)
    pairs = zip(fields[1::3], fields[2::3], strict=True)
    return {gone[int(old.removeprefix("old/old"))]: come[int(new.removeprefix("new/new"))] for old, new in pairs}


def _left_behind(base: GitTree, side: GitTree, other: GitTree, changed: Iterable[str]) -> list[str]:
    """The files that the other side adds to a folder which this side has moved. Git asks where each should go."""
    added = [path for path in changed if path in other.files and not base.entry(path) and not side.entry(path)]
    if not added:
        return []
    come = {path.rpartition("/")[2] for path in side.files.keys() - base.files.keys()}
    gone = (path.rpartition("/") for path in base.files.keys() - side.files.keys())
    moved = {folder for folder, _, name in gone if name in come}
    if moved:
        moved -= {path[:end] for path in side.files for end, letter in enumerate(path) if letter == "/"} | {""}
    starts = tuple(f"{folder}/" for folder in moved)
    return [path for path in added if path.startswith(starts)]


def _merged_lines(versions: Iterable[tuple[GitTree, str]]) -> list[bytes] | None:
    """Of our file, the base's and theirs. None unless both sides have text."""
    with TemporaryDirectory(prefix="aftershock-") as folder:
        for name, (tree, path) in zip(("ours", "base", "theirs"), versions, strict=True):
            text = None if name != "base" or tree.entry(path) else b""
            if path in tree.files:
                [(_, text)] = tree.read_many([path], _MAX_BYTES)
            if text is None:
                return None
            Path(folder, name).write_bytes(text)
        git = Git(Path(folder), {"merge.conflictStyle": "merge"})
        runs = [git.attempt("merge-file", "-p", way, "ours", "base", "theirs") for way in ("--ours", "--theirs")]
    return None if any(done.returncode for done in runs) else [done.stdout for done in runs]
