"""What a change does to the files that are not read: which of its definitions they seem to use, and what they may miss.

A name that such a file takes is looked up in the module whose path fits best, at the base and at the head. A name
that it takes from nowhere, as by an automatic import, means the nearest definition of that name. All this rests on a
search of text, so what is found is never more than a doubt.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Final

from aftershock import languages
from aftershock.diff.breaks.delta import Delta
from aftershock.diff.text import imports
from aftershock.diff.text.files import WORD, UnreadFile, unread_files
from aftershock.diff.text.imports import Import
from aftershock.diff.text.modules import Meaning, Modules, nearness
from aftershock.model.change import Break, ChangedDefinition, ChangedFile, UnreadUse
from aftershock.model.facts import MODULE, Passing, Trait
from aftershock.model.fitting import BY_POSITION, misfit
from aftershock.model.graph import Definition, module_id
from aftershock.model.graph.traversal import grouped

_COMPOUND: Final = re.compile(r"[a-z0-9][A-Z]|[a-zA-Z0-9]_[a-zA-Z]")
"""A name of one word is too common to tell by itself."""
_DECLARED: Final = re.compile(
    r"""\b(?:function|const|let|var|val|class|def|fun|interface|type|enum|as)\s++([\w$]++)
    | (?<![\w$.:@-])([\w$]++) (?: \s*+\([^()]*+\)\s*+\{ | [?]?: | \s*+=(?!=) )""",
    re.VERBOSE,
)
_DESTRUCTURED: Final = re.compile(r"\{([^{}]*+)\}\s*+=(?!=)")


def unread_users(
    delta: Delta, files: Sequence[ChangedFile], known: Iterable[Break]
) -> tuple[tuple[UnreadUse, ...], list[Break]]:
    """The uses of what is added or edited, and the doubts beyond the `known` breaks."""
    base, head, graph = delta.base, delta.head, delta.graph
    paths = (path for file in files for path in (file.path, file.old_path))
    sources = (path for path in paths if path in base.revision.blobs or path in head.revision.blobs)
    edited = grouped((languages.language_name(path) or "", path) for path in sources if not languages.is_document(path))
    searches = [_Search(delta, language, paths) for language, paths in edited.items()]
    for file in unread_files(base, head, graph, edited) if searches else ():
        for search in searches:
            search.search(file)

    uses = {use for search in searches for use in search.uses}
    found = [use for search in searches for use in (*search.doubts, *search.unbound())]
    first = {(use.id, use.missing): use for use in sorted(found, reverse=True)}
    seen = {(use.id.partition("::")[0], use.missing) for use in known}
    # A module is worth naming only where none of its names is.
    named = {(id, module_id(missing.partition("::")[0])) for id, missing in first if not missing.endswith(MODULE)}
    doubts = [use for key, use in first.items() if key not in named and (key[0].partition("::")[0], key[1]) not in seen]
    return tuple(sorted(uses)), doubts


class _Search:
    """For what a change does in one language."""

    def __init__(self, delta: Delta, language: str, paths: Sequence[str]) -> None:
        self._delta, self._language, self._paths = delta, language, paths
        self._base, self._head, self._graph = delta.base, delta.head, delta.graph
        self._semantics = languages.load(language).semantics
        self._old, self._new = Modules(delta.base, language), Modules(delta.head, language)
        self._changed = {
            it.definition.id: it
            for it in delta.definitions
            if it.definition.kind != "module" and languages.language_name(it.definition.path) == language
        }
        self._within: dict[str, list[ChangedDefinition]] = defaultdict(list)
        self._titled: dict[str, list[ChangedDefinition]] = defaultdict(list)
        for it in self._changed.values():
            self._within[f"{it.definition.path}::{_words(it.definition.name)[0]}"].append(it)
            if it.role != "test" and (it.definition.is_function or _is_top(it.definition)):
                self._titled[_words(it.definition.title)[0]].append(it)
        self.uses: set[UnreadUse] = set()
        self.doubts: list[Break] = []

    @cached_property
    def _wanted(self) -> set[str]:
        """A file that takes something which the change concerns spells one of these."""
        wanted = {id.rpartition("::")[2] for id in (*self._within, *self._delta.moved)}
        default = self._semantics.default_export
        for path in self._paths:
            wanted |= self._old.names(path) - self._new.names(path)
            was, now = (modules.offered(path, default) if default else "" for modules in (self._old, self._new))
            if not self._head.revision.blob(path) or was != now or now in self._within:
                wanted.update(word for key in self._old.keys(path) for part in key[-1:] for word in WORD.findall(part))
        return wanted - {default}

    def search(self, file: UnreadFile) -> None:
        if file.language not in ("", self._language):
            return
        if wanted := file.words & self._wanted:
            sees_folder = bool(self._semantics.binder) and languages.language_name(file.path) == self._language
            entries = [*imports.imported(file, wanted, self._semantics.default_export, sees_folder=sees_folder)]
            entries += imports.paths(file, wanted) if not file.language else ()
            for entry in entries:
                self._follow(file, entry)
        if file.language and (titles := file.words & self._titled.keys()):
            self._guess(file, titles)

    def unbound(self) -> Iterator[Break]:
        """Source that is read may owe a name to an automatic import too, where an unknown name is no certain error."""
        removed = {it.definition.name: it for it in self._changed.values() if it.change == "removed"}
        for file in self._graph.files.values() if removed and not self._semantics.lists_all_globals else ():
            for use in file.dangling if file.language == self._language and not self._semantics.binder else ():
                item = removed.get(use.name) if use.holder == file.path and not use.specifier else None
                is_other = item and item.role != "test" and item.definition.path != file.path
                if item and is_other and self._is_offered(item) and self._is_missed(item.definition, file.path):
                    reason = f"uses {item.definition.id} without an import, which was removed"
                    yield Break(use.source, item.definition.id, use.line, reason, doubt="that name is another's")

    # Names that are taken from a module

    def _follow(self, file: UnreadFile, entry: Import) -> None:
        was, now = self._old.meaning(entry, file.path), self._new.meaning(entry, file.path)
        if was and (now is None or not self._is_heir(entry, was, now)):
            self._miss(file, entry.offset, was.id)
            return
        for item in self._within.get(now.id, ()) if now else ():
            it = item.definition
            is_named = it.id == (now and now.id) or it.title in self._semantics.constructors
            offset = entry.offset if is_named else _as_member(file, _words(it.title)[0])
            if item.change != "removed":
                self._use(file, offset, item)
            elif offset is not None and not is_named and self._is_lost_member(it):
                self._miss(file, offset, it.id)

    def _is_heir(self, entry: Import, was: Meaning, now: Meaning) -> bool:
        """Whether the module that fits best at the head stands in for the one that did at the base."""
        if now.module == was.module:
            return True
        if now.fit == was.fit and self._head.revision.blob(was.module) and self._old.offered(now.module, entry.name):
            return False  # a twin that was there all along, such as a compiled copy
        # An import finds a file under another suffix, and a command does not.
        old, new = posixpath.basename(was.module), posixpath.basename(now.module)
        is_run = (
            not entry.is_imported and not entry.name and entry.place.endswith(old) and "/src/" not in f"/{was.module}"
        )
        return now.fit >= was.fit and not (is_run and old != new)

    def _is_lost_member(self, member: Definition) -> bool:
        graph = self._graph
        if (holder := graph.definitions.get(member.parent)) is None or holder.kind != "class":
            # What a function returns, or an object holds, need not be a definition.
            return member.title.encode() not in re.findall(rb"[\w$]+", self._head.text(member.path))
        holders = graph.dependencies([member.parent], lambda it: it.kind == "extends")
        left = {it.parent for it in self._namesakes.get(_words(member.title)[0], ())}
        return left.isdisjoint(holders) and not self._head.linked.own_member(member.parent, member.title)

    # Names that are taken from nowhere

    def _guess(self, file: UnreadFile, titles: Iterable[str]) -> None:
        declared = {name or other for name, other in _DECLARED.findall(file.text)} | imports.imported_words(file)
        unpacked = {word for names in _DESTRUCTURED.findall(file.text) for word in WORD.findall(names)}
        builtin = self._semantics.globals | self._semantics.builtin_methods | {*self._semantics.collection_methods}
        for title in {*titles} - builtin:
            is_telling, name = bool(_COMPOUND.search(title)), re.escape(title)
            end = "" if is_telling else "(?=[(])"
            bare = None if title in declared else _find(file, rf"(?<![\w$.-]){name}{end}")
            member = _find(file, rf"{'(?<!this)' if title in declared else ''}\.{name}{end}")
            for item in self._titled[title]:
                it = item.definition
                if _is_top(it):
                    is_free = not (
                        self._semantics.lists_all_globals or self._semantics.binder or it.traits & Trait.TYPE_ONLY
                    )
                    offset = bare if is_free and title not in unpacked and self._is_offered(item) else None
                else:
                    offset = bare if member is None else member
                if offset is None or it.path == file.path:
                    continue
                if item.change != "removed":
                    if nearness(it.path, file.path) >= self._nearest(it, file.path):
                        self.uses.add(UnreadUse(file.path, it.id))
                elif (is_telling or _is_top(it)) and self._is_missed(it, file.path):
                    self._miss(file, offset, it.id)

    def _is_offered(self, item: ChangedDefinition) -> bool:
        modules, it = self._old if item.change == "removed" else self._new, item.definition
        return modules.offered(it.path, it.name) == it.id

    def _is_missed(self, removed: Definition, user: str) -> bool:
        if nearness(removed.path, user) <= self._nearest(removed, user):
            return False
        if _is_top(removed):
            return not self._new.offered(removed.path, removed.name)
        return self._is_lost_member(removed)

    def _nearest(self, it: Definition, user: str) -> int:
        """How near to a user the head has a definition that the same spelling could mean."""
        others = self._namesakes.get(_words(it.title)[0], ())
        if _is_top(it):
            others = [other for other in others if self._new.offered(other.path, other.name) == other.id]
        return max((nearness(other.path, user) for other in others), default=-1)

    @cached_property
    def _namesakes(self) -> dict[str, list[Definition]]:
        found = defaultdict(list)
        for file in self._graph.files.values():
            for it in file.definitions if file.language == self._language and file.role != "test" else ():
                if (title := it.title.partition("(")[0]) in self._titled:
                    found[title].append(it)
        return found

    # Findings

    def _use(self, file: UnreadFile, offset: int | None, item: ChangedDefinition) -> None:
        id = item.definition.id
        self.uses.add(UnreadUse(file.path, id))
        is_kept = self._base.revision.blob(file.path) == self._head.revision.blob(file.path)
        if offset is not None and is_kept and (unfit := self._narrowing(item)):
            self.doubts.append(file.doubt(offset, id, f"may call {id}, which now {unfit}"))

    def _narrowing(self, item: ChangedDefinition) -> str:
        """Why a call that used to fit a function no longer would, with the fewest arguments or the most."""
        it = item.definition
        if item.change != "modified" or not it.path.endswith(self._semantics.strict_suffixes):
            return ""
        old, new = self._base.linked.signature(item.old_id or it.id), self._head.linked.signature(it.id)
        if old is None or new is None:
            return ""
        for given in ([each for each in old.parameters if not each.optional], old.parameters):
            keywords = [each.name for each in given if each.passing == Passing.KEYWORD]
            if unfit := misfit(new, sum(each.passing in BY_POSITION for each in given), keywords):
                return unfit
        return ""

    def _miss(self, file: UnreadFile, offset: int, id: str) -> None:
        self.doubts.append(file.doubt(offset, id, f"seems to use {self._delta.fate_of(id)}"))


def _is_top(definition: Definition) -> bool:
    return definition.parent == module_id(definition.path)


def _words(name: str) -> list[str]:
    return WORD.findall(name) or [name]


def _as_member(file: UnreadFile, title: str) -> int | None:
    """Where it follows a dot, or is unpacked."""
    name = re.escape(title)
    return _find(file, rf"\.{name}|(?<![\w$]){name}(?=[^{{}}]{{0,2000}}+\}}\s*=)") if title in file.words else None


def _find(file: UnreadFile, pattern: str) -> int | None:
    found = re.search(rf"(?:{pattern})(?![\w$-])", file.text)
    return found.start() if found else None
