"""A commit with a patch applied. Git applies it, to an index and an object store that are thrown away."""

import os
import re
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Final

from aftershock.git.command import Git, complaint, decode, records
from aftershock.git.objects import Objects
from aftershock.git.repository import Repository
from aftershock.git.tree import SUBMODULE, SYMLINK, GitTree
from aftershock.model.encoding import as_utf8
from aftershock.model.errors import AftershockError

_SETTINGS: Final = {
    "apply.ignoreWhitespace": "no",
    "apply.whitespace": "nowarn",
    "core.sparseCheckout": "false",
    "core.splitIndex": "false",  # its shared half would be written to the user's repository
    "index.sparse": "false",
}
_COLOR: Final = re.compile(rb"\x1b\[[0-9;]*m")
_COLORED_HEADER: Final = re.compile(rb"^\x1b\[[0-9;]*m(diff|---) ", re.MULTILINE)
_SECTION: Final = re.compile(rb"^(?=diff --git )", re.MULTILINE)
_NO_CONTENT: Final = re.compile(rb"^Binary files .* differ$", re.MULTILINE)
_RENAMED: Final = re.compile(rb'^rename from (?:"(.*)"|(.*))$', re.MULTILINE)
_UNPREFIXED: Final = re.compile(rb"^diff --git (.+) \1$", re.MULTILINE)
_PREFIXED: Final = re.compile(rb'^(diff --git|---) "?a/|^\+\+\+ "?b/', re.MULTILINE)
_CONTEXT: Final = re.compile(rb"^@@ .*\n(?:[-+\\].*\n)* ", re.MULTILINE)
_LONE_NEWLINE: Final = re.compile(rb"(?<!\r)\n")


def patched_tree(repo: Repository, patch: bytes, commits: Sequence[str]) -> tuple[str, GitTree]:
    """The first of the commits that the patch applies to, and the result."""
    patch = _as_git_wrote_it(patch)
    if not patch.strip():
        raise AftershockError("The patch is empty. Check the command that made it.")
    depths = _prefix_depths(repo.git, patch)
    text, binaries = _split_binaries(patch)
    # Git distrusts hunks without context, unless it is told that the patch was made that way.
    options = [] if _CONTEXT.search(text) else ["--unidiff-zero"]

    failures = []
    with tempfile.TemporaryDirectory(prefix="aftershock-") as scratch:
        git = _scratch_git(repo, Path(scratch))
        for commit in commits:
            git.output("read-tree", commit)
            for depth in depths:
                done = git.attempt("apply", "--cached", f"-p{depth}", *options, stdin=text) if text else None
                if done and done.returncode:
                    failures.append(complaint(done))
                    continue
                tree = _result(repo, git, commit)
                for section in binaries:
                    _mark_binary(repo, tree, section, depth)
                return commit, tree
    raise AftershockError(
        f"The patch does not apply to {' or '.join(commit[:12] for commit in commits)} ({failures[0]}). "
        "Pass the commit that it was made against as --base."
    )


def _as_git_wrote_it(patch: bytes) -> bytes:
    """Undo what shells, editors and `color.ui=always` do to a patch."""
    patch = as_utf8(patch)
    if not _LONE_NEWLINE.search(patch):
        patch = patch.replace(b"\r\n", b"\n")
    if _COLORED_HEADER.search(patch):
        patch = _COLOR.sub(b"", patch)
    return patch if patch.endswith(b"\n") else patch + b"\n"


def _prefix_depths(git: Git, patch: bytes) -> list[int]:
    """How many folders may precede each path: one for `a/` and `b/`, none under `diff.noprefix`."""
    depths = [0] if _UNPREFIXED.search(patch) else [1] if _PREFIXED.search(patch) else [0, 1]
    parses = [git.but(_SETTINGS).attempt("apply", "--numstat", f"-p{depth}", stdin=patch) for depth in depths]
    if readable := [depth for depth, done in zip(depths, parses, strict=True) if done.stdout and not done.returncode]:
        return readable
    trouble = complaint(parses[-1]).partition(" (allow with")[0] if parses[-1].returncode else "it names no file"
    raise AftershockError(f"The patch is malformed: {trouble}. Give a unified diff, as `git diff` writes it.")


def _split_binaries(patch: bytes) -> tuple[bytes, list[bytes]]:
    """What git can apply, and the sections that only say that a binary file differs."""
    preamble, *sections = _SECTION.split(patch)
    binaries = [section for section in sections if _NO_CONTENT.search(section)]
    if not binaries:
        return patch, []
    rest = b"".join(section for section in sections if not _NO_CONTENT.search(section))
    return rest and preamble + rest, binaries


def _scratch_git(repo: Repository, scratch: Path) -> Git:
    store = repo.root / os.fsdecode(repo.git.output("rev-parse", "--git-path", "objects")[:-1])
    (scratch / "objects/info").mkdir(parents=True)
    (scratch / "objects/info/alternates").write_bytes(os.fsencode(store) + b"\n")
    environment = {"GIT_INDEX_FILE": str(scratch / "index"), "GIT_OBJECT_DIRECTORY": str(scratch / "objects")}
    return repo.unfiltered.but(_SETTINGS, environment)


def _result(repo: Repository, git: Git, commit: str) -> GitTree:
    tree = repo.tree(commit)
    changes = records(git.output("diff-index", "--cached", "-z", "--no-renames", "--ignore-submodules=none", commit))
    written = Objects(git)
    try:
        for header, path in zip(changes[::2], changes[1::2], strict=True):
            _, mode, _, object_id, status = header.split(" ")
            tree.remove(path)
            if mode == SUBMODULE:
                tree.put(path, mode, object_id)
            elif status != "D":
                [content] = written.read([(path, object_id)], sys.maxsize)
                (tree.put_symlink if mode == SYMLINK else tree.put_content)(path, object_id, content)
    finally:
        written.close()
    return tree


def _mark_binary(repo: Repository, tree: GitTree, section: bytes, depth: int) -> None:
    """Record that a file differs. Its content is unknown, so it gets some that no parser accepts."""
    counts = records(repo.git.but(_SETTINGS).output("apply", "--numstat", "-z", f"-p{depth}", stdin=section))
    path = counts[0].split("\t", 2)[2]
    tree.remove(path)
    if renamed := _RENAMED.search(section):
        tree.remove(decode(renamed[2] or renamed[1].decode("unicode_escape").encode("latin-1")))
    if b"\ndeleted file mode " not in section:
        content = b"\0" + section
        tree.put_content(path, repo.blob_id(content), content)
