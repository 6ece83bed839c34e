"""The files in which a repository tells its contributors what it expects.

They come from one tree, which never follows a link, so nothing outside the repository can be read.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Final

from aftershock import git
from aftershock.model.answers.context import Guidance, GuidanceFile, GuidanceSource
from aftershock.model.answers.report import Limitation, Touched
from aftershock.model.encoding import as_utf8
from aftershock.model.errors import AftershockError
from aftershock.model.paths import ancestors, dirname
from aftershock.model.tree import Tree

FILE_BYTES: Final = 4_000
TOTAL_BYTES: Final = 32 * 1024
MAX_FILES: Final = 60

_READ_BYTES: Final = 16 << 20
_BY_FOLDER: Final = ("AGENTS.md", "CLAUDE.md")
_AT_ROOT: Final = (
    "CONTRIBUTING.md",
    ".github/CONTRIBUTING.md",
    "docs/CONTRIBUTING.md",
    "system-map.yaml",
    "system-map.yml",
)


class _Unusable(Exception):
    """The message follows the file's path."""


def read_guidance(
    repo: git.Repository, ends: git.Comparison, source: GuidanceSource, listed: Sequence[str], edits: Sequence[Touched]
) -> Guidance:
    """`listed` are the policy's files and folders, and `edits` the files of the change."""
    changed = {path for file in edits for path in (file.path, file.old_path) if path}
    if source == "base":
        tree, name = ends.base, ends.base_commit
    else:
        tree, name = ends.head if ends.head_name == "working tree" else git.working_tree(repo), "working tree"
    files: list[GuidanceFile] = []
    limitations = []
    room = TOTAL_BYTES
    for path in dict.fromkeys(_wanted(tree, listed, changed)):
        try:
            if len(files) == MAX_FILES:
                raise _Unusable(f"is left out: the limit is {MAX_FILES} files")
            file = _read(tree, path)
            if (size := len(file.text.encode())) > room:
                raise _Unusable(f"is left out: the limit is {TOTAL_BYTES // 1024} KiB in all")
        except _Unusable as error:
            limitations.append(Limitation(str(error), path, path in changed))
            continue
        files.append(file)
        room -= size
        if file.cut:
            limitations.append(Limitation(f"is cut at {FILE_BYTES:,} of {file.size:,} bytes", path, path in changed))
        if source == "base" and path in changed:
            limitations.append(Limitation("is shown as it was before this change, which edits it", path, True))
    return Guidance(name, tuple(files), tuple(limitations))


def _wanted(tree: Tree, listed: Sequence[str], changed: Collection[str]) -> Iterator[str]:
    known = tree.files.keys() | tree.links.keys()
    folders = {f"{folder}/" for path in changed for folder in ancestors(dirname(path)) if folder}
    usual = [*_BY_FOLDER, *_AT_ROOT, *(folder + name for folder in sorted(folders) for name in _BY_FOLDER)]
    yield from (path for path in usual if path in known)
    for entry in listed:
        path = entry.removeprefix("./").rstrip("/")
        yield from sorted(each for each in known if each.startswith(f"{path}/")) or [path]


def _read(tree: Tree, path: str) -> GuidanceFile:
    if any(path == link or path.startswith(f"{link}/") for link in tree.links):
        raise _Unusable("is a symbolic link or a submodule, or lies behind one; links are never followed")
    if path not in tree.files:
        raise _Unusable("is named by the policy, and is not there")
    try:
        [(_, content)] = tree.read_many([path], _READ_BYTES)
    except AftershockError as error:
        raise _Unusable(f"is unavailable: {error}") from error
    if content is None:
        raise _Unusable(f"is left out: it has more than {_READ_BYTES >> 20} MiB")
    text = as_utf8(content).decode(errors="replace").replace("\r\n", "\n")
    if "\0" in text:
        raise _Unusable("is left out: it is not text")
    kept = text.encode()[:FILE_BYTES].decode(errors="ignore")  # only a character that the cut split is invalid
    return GuidanceFile(path, tree.files[path], len(content), kept != text, kept)
