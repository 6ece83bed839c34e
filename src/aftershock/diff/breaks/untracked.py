"""What a checkout may hold that its tree does not list: ignored files, and all behind a link or a submodule."""

import posixpath
import re
from collections.abc import Callable
from functools import cached_property, lru_cache

from aftershock.index import files
from aftershock.index.side import Side
from aftershock.model.globs import matcher
from aftershock.model.paths import ancestors, dirname, is_within, join, path_in


class Untracked:
    def __init__(self, base: Side, head: Side) -> None:
        self._base, self._head, self._tree = base, head, head.revision.tree

    def replacement(self, path: str) -> str:
        """What may take a deleted file's place: a link, a submodule, a compiled file, or one kept out of git."""
        if self._head.revision.blob(path) or not self._base.revision.blob(path):
            return ""
        if link := next((each for each in self.links if is_within(path, each)), ""):
            return f"the link or submodule {link} supplies it"
        # The heir may be under another source root, as when `java/shop/Tax.java` becomes `kotlin/shop/Tax.kt`.
        stem = f"{posixpath.splitext(path)[0]}.".split("/")[-2:]
        named = re.compile(rf"{'(^|/)' if stem[1:] else '^'}{re.escape('/'.join(stem))}[^/]*$")
        for heir in filter(named.search, self._added):
            if files.category(heir, self._tree) == "unread":
                return f"{heir} supplies it"
        return f"a build writes {path}, which git ignores" if self.is_ignored(path) else ""

    def is_ignored(self, path: str, *, at_base: bool = False) -> bool:
        side = self._base if at_base else self._head
        return any(_rules(side.text(join(it, ".gitignore")))(path_in(path, it)) for it in ancestors(dirname(path)))

    @cached_property
    def links(self) -> list[str]:
        """The head's submodules, and its links that lead to something or to what a build may write."""
        targets = self._tree.symlinks
        return sorted(
            it for it in self._tree.links if it not in targets or self._may_exist(join(dirname(it), targets[it]))
        )

    def _may_exist(self, path: str) -> bool:
        is_inside = path.partition("/")[0] not in ("", "..") and self._tree.links.keys().isdisjoint(ancestors(path))
        return not is_inside or path in self._tree.files or path in self._folders or self.is_ignored(path)

    @cached_property
    def _folders(self) -> set[str]:
        return {above for folder in {*map(dirname, self._tree.files)} for above in ancestors(folder)}

    @cached_property
    def _added(self) -> list[str]:
        return sorted(self._tree.files.keys() - self._base.revision.tree.files.keys())


@lru_cache(maxsize=64)
def _rules(gitignore: bytes) -> Callable[[str], bool]:
    try:
        return matcher(gitignore.decode("utf-8-sig", errors="replace").splitlines())
    except ValueError:  # git passes over a bad pattern too
        return lambda path: False
