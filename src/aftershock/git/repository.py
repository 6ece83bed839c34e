"""Find a repository, and read its commits and trees."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Final, Self

from aftershock.git.command import UNSET, FetchLimit, Git, complaint, decode, records
from aftershock.git.objects import Objects
from aftershock.git.tree import GitTree
from aftershock.model.errors import AftershockError

_OF_ONE_REPOSITORY: Final = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")
_OF_A_PARTIAL_CLONE: Final = r"^(remote\..*\.(promisor|partialclonefilter)|extensions\.partialclone)$"


class Repository:
    """The repository around a folder. Its trees can be read until the `with` block ends."""

    def __init__(self, folder: Path, *, is_ours: bool = True) -> None:
        """Unless it `is_ours`, the variables by which a hook is told its repository are not about this one."""
        if not folder.is_dir():
            raise AftershockError(f"There is no folder {str(folder)!r}. Name a folder inside a git repository.")
        self.folder = folder.resolve()
        # Hooks get these as relative paths, which would not survive our move to the root.
        moved = {name: str(self.folder / os.environ[name]) for name in ("GIT_DIR", "GIT_WORK_TREE") if os.getenv(name)}
        moved = moved if is_ours else dict.fromkeys(_OF_ONE_REPOSITORY, UNSET)
        inside, shallow, self._hash, own, common, *top = _discover(Git(self.folder, environment=moved))

        self.has_work_tree = inside == "true"
        self.shallow = shallow == "true"
        self.git_dir = Path(own)
        self.common_dir = (self.folder / common).resolve()
        """What linked worktrees share."""
        self.root = (self.folder / top[0]).resolve() if self.has_work_tree else self.folder
        if is_ours and "GIT_DIR" in moved and self.has_work_tree:
            moved["GIT_WORK_TREE"] = str(self.root)
        self.git = Git(self.root, environment=moved)
        if not self.git.attempt("config", "--get-regexp", _OF_A_PARTIAL_CLONE).returncode:
            self.git.limit = FetchLimit()
        self.objects = Objects(self.git)
        self.given_name = ""
        """What the user calls it, whatever its remotes say."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.objects.close()

    def find(self, revision: str, *, offline: bool = False) -> str | None:
        """The id of the commit that a revision names. A partial clone fetches one that it lacks, unless `offline`."""
        if not revision or revision.startswith(("-", "^")) or "\0" in revision:
            return None
        # A search of commit messages would take the suffix for part of its pattern.
        peeled = revision if revision.startswith(":/") else f"{revision}^{{commit}}"
        done = (self.git.offline if offline else self.git).attempt("rev-parse", "--verify", "--quiet", peeled)
        return None if done.returncode else decode(done.stdout).strip()

    def resolve(self, revision: str) -> str:
        """Like `find`, but an unknown revision is an error."""
        if commit := self.find(revision):
            return commit
        if not self.git.output("rev-list", "--all", "--max-count=1"):
            raise AftershockError("This repository has no commits yet. Make a first commit to compare against.")
        if revision == "HEAD":
            fix = "Make a first commit on this branch, or switch to another."
        elif ".." in revision:
            fix = "Give the two ends of a range apart, as --base and --head."
        elif self.find(f"origin/{revision}"):
            fix = f"Did you mean {'origin/' + revision!r}?"
        elif self.shallow:
            fix = "This is a shallow clone: run `git fetch --unshallow`, and fetch the branch if it is another."
        else:
            fix = "Check the spelling, or run `git fetch`."
        raise AftershockError(f"The revision {revision!r} names no commit. {fix}")

    def merge_base(self, base: str, *heads: str) -> str | None:
        """The newest commit that `base` shares with a merge of the heads."""
        if heads == (base,):
            return base
        done = self.git.attempt("merge-base", base, *heads)
        if done.returncode and done.stderr:
            raise AftershockError(f"Git cannot read the history: {complaint(done)}. Check it with `git fsck`.")
        return decode(done.stdout).strip() or None

    def log(self, placeholders: Sequence[str], *arguments: str) -> list[list[str]]:
        """A row for each commit. `rev-list`, unlike `log`, heeds no setting that adds to it or runs a program."""
        layout = "--format=" + "%x00".join(("", *placeholders, ""))
        fields = records(self.git.output("rev-list", "--encoding=UTF-8", layout, *arguments, "--"))
        width = 1 + len(placeholders)  # after git's own heading
        return [fields[start + 1 : start + width] for start in range(0, len(fields), width)]

    def tree(self, commit: str) -> GitTree:
        tree = GitTree(self.objects)
        for record in records(self.git.output("ls-tree", "-r", "-z", "--full-tree", commit)):
            header, _, path = record.partition("\t")
            mode, _, object_id = header.split(" ")
            tree.put(path, mode, object_id)
        return tree

    def relative(self, path: str | os.PathLike[str]) -> str | None:
        """A path as the user would type it in our folder, as trees spell it; None if it is outside."""
        typed = self.folder / path
        for full in (Path(os.path.normpath(typed)), Path(os.path.realpath(typed))):
            if full.is_relative_to(self.root):
                return decode(os.fsencode(full.relative_to(self.root).as_posix()))
        return None

    def blob_id(self, content: bytes) -> str:
        return self.streamed_blob_id(len(content), [content])

    def streamed_blob_id(self, size: int, chunks: Iterable[bytes]) -> str:
        digest = hashlib.new(self._hash, b"blob %d\0" % size, usedforsecurity=False)
        for chunk in chunks:
            digest.update(chunk)
        return digest.hexdigest()

    @cached_property
    def filters(self) -> frozenset[str]:
        """The names of the configured content filters."""
        keys = records(self.git.attempt("config", "-z", "--name-only", "--get-regexp", r"^filter\.").stdout)
        return frozenset(key.removeprefix("filter.").rpartition(".")[0] for key in keys)

    @cached_property
    def unfiltered(self) -> Git:
        """Git for commands that look at the working tree, where it would otherwise run content filters."""
        if any("=" in name for name in self.filters):
            raise AftershockError("A git filter with `=` in its name cannot be switched off. Rename it, or use --head.")
        off = {"clean": "", "smudge": "", "process": "", "required": "false"}
        return self.git.but({f"filter.{name}.{key}": value for name in self.filters for key, value in off.items()})


def _discover(git: Git) -> list[str]:
    done = git.attempt(
        "rev-parse",
        "--is-inside-work-tree",
        "--is-shallow-repository",
        "--show-object-format",
        "--absolute-git-dir",
        "--git-common-dir",
        "--show-cdup",
    )
    if not done.returncode:
        answers = os.fsdecode(done.stdout).split("\n")[:-1]
        if answers[2] not in ("sha1", "sha256"):  # an old git echoes the options that it does not know
            raise AftershockError("This git is too old. Install git 2.25 or later.")
        return answers
    folder = str(git.folder)
    if b"not a git repository" in done.stderr:
        raise AftershockError(f"{folder!r} is not in a git repository. Run from inside one, or name one with -C DIR.")
    if b"safe.directory" in done.stderr:
        raise AftershockError(
            f"Git refuses the repository at {folder!r}, because another user owns it. "
            "If you trust it, add its root with `git config --global --add safe.directory DIR`."
        )
    raise AftershockError(f"Git cannot open {folder!r}: {complaint(done)}. Get `git status` to work there first.")
