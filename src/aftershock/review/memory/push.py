"""One push to a pull request, read from its clone: what changed, and what is in each file and on each line."""

import codecs
from collections.abc import Collection, Container, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import Final, Protocol

from aftershock import git
from aftershock.gate.evidence.inputs import Inputs
from aftershock.git.history.ancestry import is_elsewhere
from aftershock.git.history.commits import mapped_author
from aftershock.model.change import Change
from aftershock.model.facts import MODULE
from aftershock.model.graph import Graph
from aftershock.model.tree import Tree
from aftershock.review.memory import files
from aftershock.review.memory.checkout import Checkout, in_sample
from aftershock.review.memory.records import digest
from aftershock.review.stores.interface import storable
from aftershock.review.stores.submission import Excerpt, File, Lines, Place, PushSummary, Questions

_LARGEST_FILE: Final = 5_000_000
# What an excerpt holds unasked. Each bound only trades the size of a request against the chance of a second one.
FORESEEN_FILES: Final = 2000
"""Django's 6,900 files take 3.4 MB, and a sample of them 0.3 MB."""
_FORESEEN_LINES: Final = 100
"""In files."""
_FORESEEN_COMMITS: Final = 1000


class Branches(Protocol):
    """The commits that are known to lie on other branches than a push."""

    def __contains__(self, commit: str, /) -> bool: ...

    def newest(self, limit: int) -> Collection[str]: ...


class OtherBranches(Branches):
    def __init__(self, repo: git.Repository, tip: str) -> None:
        self._repo, self._tip = repo, tip
        self._known = {tip: False}

    def __contains__(self, commit: str, /) -> bool:
        if commit not in self._known:
            self._known[commit] = is_elsewhere(self._repo, commit, self._tip)
        return self._known[commit]

    def newest(self, limit: int) -> Collection[str]:
        listed = self._repo.git.offline.attempt("rev-list", f"--max-count={limit}", "--all", f"^{self._tip}", "--")
        commits = [] if listed.returncode else listed.stdout.decode().split()
        self._known.update(dict.fromkeys(commits, True))
        return commits


class LineHashes:
    """The lines of a tree's files, as digests that spacing and the kind of quotes do not alter."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.paths = {storable(path): path for path in tree.files}
        self._lines: dict[str, list[str]] = {}

    def at(self, path: str, line: int) -> str:
        lines = self._read(path) if line else []
        return lines[line - 1] if 0 < line <= len(lines) else ""

    def of(self, path: str) -> frozenset[str]:
        return frozenset(self._read(path)) - {""}

    def blob(self, path: str) -> str | None:
        return self._tree.files.get(self.paths.get(path, ""))

    def _read(self, path: str) -> list[str]:
        if path not in self._lines and path in self.paths:
            [(_, content)] = self._tree.read_many([self.paths[path]], _LARGEST_FILE)
            lines = (content or b"").removeprefix(codecs.BOM_UTF8).replace(b"'", b'"').splitlines()
            self._lines[path] = [digest(b"".join(words).hex()) if (words := line.split()) else "" for line in lines]
        return self._lines.get(path, [])


@dataclass
class Push:
    """Paths are spelled as memory stores them."""

    pr: int
    author: str | None
    graph: Graph
    change: Change
    base_tree: Tree
    head_tree: Tree
    base_commit: str
    head_commit: str
    """Empty for the working tree."""
    elsewhere: Branches
    base: LineHashes = field(init=False)
    head: LineHashes = field(init=False)

    def __post_init__(self) -> None:
        self.base, self.head = LineHashes(self.base_tree), LineHashes(self.head_tree)

    @cached_property
    def summary(self) -> PushSummary:
        change = self.change
        blobs = [(file.path, self.head_tree.files.get(file.path)) for file in change.files]
        identity = digest(self.pr, self.head_commit) if self.head_commit else digest(self.pr, self.base_commit, *blobs)
        return PushSummary(
            pr=self.pr,
            identity=identity,
            author=self.author and storable(self.author),
            base_commit=self.base_commit,
            head_commit=self.head_commit,
            touched=frozenset(storable(file.path) for file in change.files),
            old_paths={storable(file.path): storable(file.old_path) for file in change.files if file.old_path},
            changed=frozenset(_place(it.definition.id) for it in change.definitions if it.change != "moved"),
            moves=[(_place(it.old_id), _place(it.definition.id)) for it in change.definitions if it.old_id],
            sample=files.sample_for(identity, len(self.graph.files)),
        )

    def definition_at(self, path: str, line: int) -> str:
        """The name of the innermost one; "" where there is no line or we do not read the language."""
        file = self.graph.files.get(self.head.paths.get(path, ""))
        if not file or not line:
            return ""
        around = [it for it in file.definitions if it.kind != "module" and it.start_line <= line <= it.end_line]
        innermost = min(around, key=lambda it: (it.end_line - it.start_line, -len(it.id)), default=None)
        return storable(innermost.name) if innermost else MODULE


class Clone(Checkout):
    """`tested` and `waived` have ids of definitions."""

    def __init__(self, push: Push, tested: Container[str] = (), waived: Container[str] = ()) -> None:
        self._push, self._tested, self._waived = push, tested, waived
        self._files: dict[str, File] = {}
        self._lines: dict[str, Lines] = {}

    def file(self, path: str) -> File:
        if path not in self._files:
            self._files[path] = self._described(path)
        return self._files[path]

    def lines(self, path: str) -> Lines:
        if path not in self._lines:
            base, head = self._push.base, self._push.head
            after = head.of(path)
            before = after if base.blob(path) == head.blob(path) else base.of(path)
            self._lines[path] = Lines(before & after, after - before, before - after)
        return self._lines[path]

    def paths(self, prefix: str) -> Collection[str]:
        return [path for path in self._push.head.paths.keys() | self._push.base.paths.keys() if in_sample(path, prefix)]

    def is_elsewhere(self, commit: str) -> bool:
        return commit in self._push.elsewhere

    def foreseen(self, *, with_lines: bool) -> Questions:
        """What a store is likely to ask. Of commits, those on other branches: their findings stay open, and recur."""
        push = self._push
        own = push.summary.touched.union(push.summary.old_paths.values())
        return Questions(
            every_file=len(push.head.paths) <= FORESEEN_FILES,
            files=set(own),
            lines=set(sorted(own)[:_FORESEEN_LINES] if with_lines else ()),
            elsewhere=set(push.elsewhere.newest(_FORESEEN_COMMITS)),
        )

    def excerpt(self, asked: Questions) -> Excerpt:
        prefix = "" if asked.every_file else self._push.summary.sample
        return Excerpt(
            prefix,
            {path: self.file(path) for path in asked.files.union(self.paths(prefix))},
            {path: self.lines(path) for path in asked.lines},
            {commit: self.is_elsewhere(commit) for commit in asked.elsewhere},
        )

    def _described(self, path: str) -> File:
        push = self._push
        at_head, at_base = path in push.head.paths, path in push.base.paths
        if not (file := push.graph.files.get(spelled := push.head.paths.get(path, ""))):
            return File(at_head, at_base)
        in_doubt = {use.source for use in file.dangling} | {call.source for call in file.misfits}
        tested, untested, doubtful = list[str](), list[str](), list[str]()
        for id in (definition.id for definition in file.definitions):
            name = storable(id[len(spelled) + 2 :])
            (tested if id in self._tested or id in self._waived else untested).append(name)
            if file.orphans or id in in_doubt:
                doubtful.append(name)
        imports = files.imports_of(push.graph, spelled)
        return File(at_head, at_base, imports, bool(file.problem), tuple(tested), tuple(untested), tuple(doubtful))


def push_of(
    repo: git.Repository, ends: git.Comparison, inputs: Inputs, pr: int, author: str | None, ignored: Set[str | None]
) -> Push:
    """`ignored` has the files of findings, which would pass for uncommitted work if git does not ignore them."""
    tip = commit = ends.head_name
    if tip == "working tree":  # CI checks a commit out, and names none
        committed = repo.tree(tip := repo.resolve("HEAD")).files
        paths = (committed.keys() | ends.head.files.keys()) - ignored
        commit = tip if all(committed.get(path) == ends.head.files.get(path) for path in paths) else ""
    name = mapped_author(repo, author) if author and inputs.policy.author_history else None
    analysed = inputs.graph, inputs.change, ends.base, ends.head
    return Push(pr, name, *analysed, ends.base_commit, commit, OtherBranches(repo, tip))


def _place(id: str) -> Place:
    path, _, name = storable(id).partition("::")
    return path, name
