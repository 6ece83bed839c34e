"""The lost names that may live on in a form which no rule reads, as when a decorator gives way to a table.

No set of rules knows every way to declare a name, but each way must spell it. So a loss is in doubt if the edited code
spells the name more often than before, other than to use it; or no less often, while what declared it is still there.
"""

import re
from collections import Counter
from functools import cached_property
from typing import Final, NamedTuple

from aftershock import languages
from aftershock.diff.breaks.delta import Delta
from aftershock.index.side import Side
from aftershock.languages.common.syntax.caveats import CERTAIN
from aftershock.link import Name, NameTable
from aftershock.model.paths import basename
from aftershock.model.wiring import Lookup

_WORD: Final = re.compile(r"\w+(?:-\w+)*")
_CONFIGURATION: Final = re.compile(r"^(?!.*(locale|i18n|lang|lock)).*(\.(json|ya?ml|toml|conf)|_redirects)$")


class _Edit(NamedTuple):
    path: str
    before: Counter[str]
    after: Counter[str]
    """How often each word is spelled, other than in the use of a name."""


class Respellings:
    def __init__(self, delta: Delta, before: NameTable, after: NameTable) -> None:
        self._delta, self._before, self._after = delta, before, after

    def doubt(self, lost: Name) -> str:
        is_file = lost.what.namespace.lookup is Lookup.FILE
        words = _WORD.findall(basename(lost.name).partition(".")[0] if is_file else lost.name)[-2:]
        edits = [it for it in self._edits if any(it.after[word] for word in words)]
        if heir := next((it for it in self._unread if lost.name[:1] == "/" and f"{lost.name}/" in f"/{it}/"), ""):
            return f"{heir} serves it in its place"
        if not words or not edits:
            return CERTAIN
        # A member's name is too common to tell in another file, and a file's is also that of the code around it.
        near = [it for it in edits if it.path == lost.path or not lost.what.holder]
        more = [it for it in near if it.after[words[-1]] > it.before[words[-1]] and all(map(it.after.get, words))]
        if more and not self._is_renamed(lost, words):
            return f"{more[0].path}, which spells that name, now declares it"
        is_kept = all(sum(it.after[word] - it.before[word] for it in self._edits) >= 0 for word in words)
        is_there = lost.owner in self._delta.graph.definitions or words[-1] in self._heirs(lost)
        rewritten = [it for it in edits if it.after - it.before]  # a mere deletion declares nothing
        if is_kept and is_there and rewritten and not is_file and not self._is_renamed(lost, words):
            return f"{rewritten[0].path}, which spells that name, now declares it"
        return CERTAIN

    def has_successor(self, lost: Name) -> bool:
        return any((it.path, it.what.namespace) == (lost.path, lost.what.namespace) for it in self._new_names)

    @cached_property
    def _unread(self) -> list[str]:
        """The new files that are not in the graph."""
        old, new = (it.revision.tree.files.keys() for it in (self._delta.base, self._delta.head))
        return sorted(new - old - self._delta.graph.files.keys())

    def _heirs(self, lost: Name) -> set[str]:
        """The titles of the definitions that are new in its file, in lower case."""
        added = (it.definition for it in self._delta.definitions if it.change == "added")
        return {it.title.lower() for it in added if it.path == lost.path and not lost.what.holder}

    def _is_renamed(self, lost: Name, words: list[str]) -> bool:
        """Whether the rules read what took its place: a name with a new word, of its owner or with its ending."""
        known = {*_WORD.findall(f"{lost.what.holder} {lost.name}")}
        new = (it for it in self._new_names if it.what.namespace == lost.what.namespace)
        spelled = ((it.owner, _WORD.findall(f"{it.what.holder} {it.name}")) for it in new)
        return any({*own} - known and (owner == lost.owner or own[-1] == words[-1]) for owner, own in spelled)

    @cached_property
    def _new_names(self) -> list[Name]:
        def key(it: Name) -> tuple[str, str, str]:
            return it.what.namespace.name, it.what.holder, it.name

        old = {key(it) for names in self._before.declared_in.values() for it in names}
        return [it for names in self._after.declared_in.values() for it in names if key(it) not in old]

    @cached_property
    def _edits(self) -> list[_Edit]:
        delta, files = self._delta, self._delta.graph.files
        paths = (it for it in sorted(delta.edited) if it in files and files[it].role == "production")
        touched = (it for it, _ in delta.head.revision.tree.files.items() - delta.base.revision.tree.files.items())
        code = [*(it for it in paths if not languages.is_document(it)), *sorted(filter(_CONFIGURATION.search, touched))]
        return [_Edit(it, _words(delta.base, delta.old_path(it)), _words(delta.head, it)) for it in code]


def _words(side: Side, path: str) -> Counter[str]:
    words = Counter(_WORD.findall(side.text(path).decode(errors="replace")))
    usages = side.linked.usages(path) if path in side.linked.files else ()
    return words - Counter(word for it in usages for word in _WORD.findall(it.what.path[-1]))
