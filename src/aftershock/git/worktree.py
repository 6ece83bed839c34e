"""The index and the working tree, each as the tree that committing it would give.

Git says which files may differ from the index, and only those are read. Line ends are converted as git would
convert them. Content filters are never run, so a touched file that needs one counts as changed; Git LFS is
the exception, because its pointers can be computed.
"""

import hashlib
import os
import stat
from functools import partial
from typing import Final

from aftershock.git.command import Git, decode, encode, records
from aftershock.git.repository import Repository
from aftershock.git.tree import FILE, SUBMODULE, SYMLINK, GitTree
from aftershock.model.errors import AftershockError

# The tags of `git ls-files -v`. Lower case is "assume unchanged", which git does not check.
_UNTRACKED: Final = "?"
_DOUBTFUL: Final = "Cch"

_Entry = tuple[str, str]
"""The mode and object id that the index has for a path."""
_NO_ENTRY: Final = ("", "")


def staged_tree(repo: Repository) -> GitTree:
    tree, _ = _index(repo)
    # `git add --intent-to-add` leaves an empty entry that a commit would not include.
    listing = repo.unfiltered.output(
        "diff-files", "-z", "--name-only", "--diff-filter=A", "--ita-invisible-in-index", "--ignore-submodules"
    )
    for path in records(listing):
        tree.remove(path)
    return tree


def working_tree(repo: Repository) -> GitTree:
    """The files on disk that git tracks or does not ignore."""
    tree, doubtful = _index(repo, "--modified", "--others", "--exclude-standard")
    differing = {}
    for path, entry in doubtful.items():
        tree.remove(path)
        if _is_behind_link(repo, path):  # even an ignored one, which git does not list
            continue
        try:
            mode, object_id = _on_disk(repo, path, entry)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            raise _unreadable(path, error) from error
        if mode == FILE and object_id != entry[1]:
            differing[path] = object_id
        elif mode == SYMLINK and object_id != entry[1]:
            tree.put_symlink(path, object_id, os.fsencode(os.readlink(_location(repo, path))))
        elif mode:
            tree.put(path, mode, object_id)

    for (path, raw), converted in zip(differing.items(), _converted_ids(repo, list(differing)), strict=True):
        indexed = doubtful[path][1]
        if converted == indexed or (indexed and _lfs_id(repo, path) == indexed):
            tree.put(path, FILE, indexed)
            continue
        blob = converted if converted != raw and repo.blob_id(_unix(_read(repo, path))) == converted else raw
        tree.put_unstored(path, blob, partial(_load, repo, path, blob))

    # Git looks through a link that has taken a folder's place, and finds the folder's files unchanged.
    if replaced := tuple(f"{path}/" for path in doubtful if path in tree.links):
        for path in [path for path in (*tree.files, *tree.links) if path.startswith(replaced)]:
            tree.remove(path)
    tree.files = dict(sorted(tree.files.items()))
    return tree


def _index(repo: Repository, *options: str) -> tuple[GitTree, dict[str, _Entry]]:
    """The index, and the paths at which the disk may differ from it."""
    if not repo.has_work_tree:
        raise AftershockError("There is no working tree here. Run from a checkout, or name a commit to analyse.")
    tree = GitTree(repo.objects)
    doubtful = {}
    for record in records(repo.unfiltered.output("ls-files", "-z", "-v", "--stage", *options)):
        if record[0] == _UNTRACKED:
            if not record.endswith("/"):  # a repository of its own
                doubtful[record[2:]] = _NO_ENTRY
            continue
        header, _, path = record.partition("\t")
        tag, mode, object_id, stage = header.split(" ")
        if stage != "0":
            raise AftershockError(
                f"{path!r} has an unresolved conflict. Resolve it and `git add` it, or abort the merge or rebase."
            )
        tree.put(path, mode, object_id)
        if tag in _DOUBTFUL:
            doubtful[path] = mode, object_id
    return tree, doubtful


def _is_behind_link(repo: Repository, path: str) -> bool:
    folders = (path[:end] for end, character in enumerate(path) if character == "/")
    return any(os.path.islink(_location(repo, folder)) for folder in folders)


def _on_disk(repo: Repository, path: str, entry: _Entry) -> _Entry:
    location = _location(repo, path)
    status = os.lstat(location)
    if stat.S_ISLNK(status.st_mode):
        return SYMLINK, repo.blob_id(os.fsencode(os.readlink(location)))
    if stat.S_ISDIR(status.st_mode) and entry[0] == SUBMODULE:
        done = Git(repo.root).attempt(f"--git-dir={location}/.git", "rev-parse", "--verify", "--quiet", "HEAD")
        return SUBMODULE, decode(done.stdout).strip() or entry[1]
    if not stat.S_ISREG(status.st_mode):
        return _NO_ENTRY
    with open(location, "rb") as file:
        blob = repo.streamed_blob_id(status.st_size, iter(partial(file.read, 1 << 18), b""))
    # Where the file system has no links, git checks one out as a file that holds its target.
    return entry if entry == (SYMLINK, blob) else (FILE, blob)


def _converted_ids(repo: Repository, paths: list[str]) -> list[str]:
    """The ids that the files would have after git's own conversions, such as `core.autocrlf`."""
    if not paths:
        return []
    escapes = {ord("\\"): "\\\\", ord('"'): '\\"', ord("\n"): "\\n", ord("\r"): "\\r"}
    quoted = "".join(f'"{path.translate(escapes)}"\n' for path in paths)
    return decode(repo.unfiltered.output("hash-object", "--stdin-paths", stdin=encode(quoted))).split()


def _lfs_id(repo: Repository, path: str) -> str | None:
    if "lfs" not in repo.filters:
        return None
    with open(_location(repo, path), "rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
        pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {file.tell()}\n"
    return repo.blob_id(pointer.encode())


def _load(repo: Repository, path: str, blob: str, limit: int) -> bytes | None:
    # Twice the limit, because converting line ends can halve a file.
    content = _read(repo, path, 2 * limit + 1)
    if len(content) > 2 * limit:
        return None
    for form in (content, _unix(content)):
        if repo.blob_id(form) == blob:
            return form if len(form) <= limit else None
    # Facts are cached by id, so other content under this id would outlive the run.
    raise AftershockError(f"{path!r} changed while it was being analysed. Run again.")


def _read(repo: Repository, path: str, most: int | None = None) -> bytes:
    try:
        with open(_location(repo, path), "rb") as file:
            return file.read(most if most is not None and most < os.fstat(file.fileno()).st_size else -1)
    except OSError as error:
        raise _unreadable(path, error) from error


def _unix(content: bytes) -> bytes:
    return content.replace(b"\r\n", b"\n")


def _location(repo: Repository, path: str) -> str:
    return os.path.join(repo.root, os.fsdecode(encode(path)))


def _unreadable(path: str, error: OSError) -> AftershockError:
    return AftershockError(f"Cannot read {path!r}: {error.strerror}. Make it readable, or have git ignore it.")
