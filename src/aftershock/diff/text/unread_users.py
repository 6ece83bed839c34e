"""What a change does to the files that are not read: which of its definitions they seem to use, and what they may miss.

A name that such a file takes is looked up in the module whose path fits best, at the base and at the head. A name
that it takes from nowhere, as by an automatic import, means the nearest definition of that name. All this rests on a
search of text, so what is found is never more than a doubt.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import dropwhile
from typing import Final, NamedTuple

from aftershock import languages
from aftershock.diff.text import unread_names
from aftershock.diff.text.unread_files import WORD, UnreadFile, unread_files
from aftershock.diff.text.unread_names import Take, from_root, segments
from aftershock.index.side import Side
from aftershock.model.change import Break, ChangedDefinition, ChangedFile, UnreadUse
from aftershock.model.endpoints import Endpoint, is_gateway
from aftershock.model.facts import ANY_REST, ANY_SEGMENT, MODULE, Passing, Trait
from aftershock.model.fitting import BY_POSITION, misfit
from aftershock.model.graph import Definition, Graph, module_id

_COMPOUND: Final = re.compile(r"[a-z0-9][A-Z]|[a-zA-Z0-9]_[a-zA-Z]")
"""A name of one word is too common to tell by itself."""
_DECLARED: Final = re.compile(
    r"""\b(?:function|const|let|var|val|class|def|fun|interface|type|enum|as)\s++([\w$]++)
    | (?<![\w$.:@-])([\w$]++) (?: \s*+\([^()]*+\)\s*+\{ | [?]?: | \s*+=(?!=) )""",
    re.VERBOSE,
)
_DESTRUCTURED: Final = re.compile(r"\{([^{}]*+)\}\s*+=(?!=)")
_ROUTE_START: Final = r"""(?:["'`})]|\$\w{1,60}|//[\w.:-]{1,80})"""
"""What a route follows: a quote, a variable or a host."""
_VERSION: Final = re.compile(r"(?<![^/])v\d[\d.]*(?![^/])")


def unread_users(
    base: Side,
    head: Side,
    graph: Graph,
    files: Sequence[ChangedFile],
    changed: Sequence[ChangedDefinition],
    known: Iterable[Break],
) -> tuple[tuple[UnreadUse, ...], list[Break]]:
    """The uses of what is added or edited, and the doubts beyond the `known` breaks."""
    edited: dict[str, list[str]] = defaultdict(list)
    for path in (path for file in files for path in (file.path, file.old_path)):
        if path in base.revision.blobs or path in head.revision.blobs:
            edited[languages.language_name(path) or ""].append(path)
    searches = [_Search(base, head, graph, language, paths, changed) for language, paths in edited.items()]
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


def spelled_routes(files: Iterable[UnreadFile], routes: Sequence[Endpoint]) -> Iterator[Break]:
    """A route that is put together from several places is not found."""
    patterns = [(route, pattern) for route in routes if (pattern := _route_pattern(route))]
    for file in files:
        for route, pattern in patterns:
            word = max(route.name.replace(ANY_SEGMENT, "").split("/"), key=lambda it: (not is_gateway(it), len(it)))
            versions = {*_VERSION.findall(route.name)}
            for found in pattern.finditer(file.text) if word in file.text else ():
                if not versions or versions.issuperset(_VERSION.findall(found[1])):
                    reason = f"spells {route}, which {route.definition} no longer serves"
                    yield file.doubt(found.start(), route.definition, reason, str(route))
                    break


def _route_pattern(route: Endpoint) -> re.Pattern[str] | None:
    """Without the start that a gateway may add or strip, which is its group. None for a route with no fixed word."""
    parts = [*dropwhile(lambda it: it in ("", ANY_REST) or is_gateway(it), route.name.split("/"))]
    if not {*parts} - {ANY_SEGMENT, ANY_REST}:
        return None
    wild = {ANY_SEGMENT: r"[^/\n]{1,60}+", ANY_REST: r"\S*+"}
    path = "/".join(wild.get(it) or re.escape(it) for it in parts)
    # Retrofit and its like leave the first slash out, and one bare word would be too common.
    slash = "/?" if parts[1:] else "/"
    return re.compile(rf"{_ROUTE_START}((?:/?(?:api|rest|backend|v\d[\d.]*)){{0,3}}){slash}{path}(?!/?[\w$%{{-])")


class _Meaning(NamedTuple):
    fit: tuple[int, int, int]
    """How much of the module's path is spelled, how near it is to the user, and how little is left to an alias."""
    module: str
    id: str


class _Modules:
    """One language's modules in one revision, by the ways to spell them."""

    def __init__(self, side: Side, language: str) -> None:
        self._side, self._language = side, language
        self._tooling = languages.toolings()[language]
        self._by_folder = languages.load(language).semantics.binder is not None
        self._suffix = re.compile(f"({'|'.join(map(re.escape, languages.SUFFIXES[language]))})(?=:?$)")
        self._defined = cache(lambda path: {it.id for it in side.linked.file_graph(path).definitions})
        self._fitting = cache(self._best_first)

    def meaning(self, take: Take, user: str) -> _Meaning | None:
        for fit, path in self._fitting(take.place, take.is_imported, bool(take.name), posixpath.dirname(user)):
            is_guess = not fit[0] and take.name == self._side.linked.semantics(path).default_export
            if not is_guess and (id := self.offered(path, take.name)):
                return _Meaning(fit, path, id)
        return None

    def offered(self, path: str, name: str) -> str:
        """The id of what a module gives under a name; "" if nothing."""
        if path not in self._side.linked.files:
            return ""
        id = f"{path}::{name or MODULE}"
        if not name or self._by_folder:
            return id if not name or id in self._defined(path) else ""
        found = self._side.linked.exported(path, name)
        modules = [*map(module_id, found.modules)]
        return "" if found.missing or modules == [module_id(path)] else next(iter((*found.definitions, *modules)), id)

    def names(self, path: str) -> set[str]:
        """All that a module offers, with what it passes on."""
        outlines = filter(None, map(self._side.linked.outline, self._side.linked.with_stars(path)))
        return {name for it in outlines for name in (it.symbols if it.exports is None else it.exports)}

    def keys(self, path: str) -> list[tuple[str, ...]]:
        folder, _, name = path.rpartition("/")
        stem = name.rpartition(".")[0]
        own, around = [segments(f"{folder}/{stem}")], [segments(folder)]
        if self._by_folder:
            return around
        return own + around if re.fullmatch(self._tooling.signs.named_by_folder, stem) else own

    @cached_property
    def _by_last(self) -> dict[str, list[tuple[tuple[str, ...], str]]]:
        """An empty key is for a folder or a package that may pass the module's names on in a way that we do not see."""
        revision, found = self._side.revision, defaultdict(list)
        for spelled, path in (*zip(revision.blobs, revision.blobs, strict=True), *revision.aliases.items()):
            if languages.language_name(path) == self._language:
                for key in self.keys(spelled):
                    found[key[-1] if key else ""].append((key, path))
                folders = spelled.split("/")[:-1]
                for folder in {*folders[-1:], *(folders[: folders.index("src")][-1:] if "src" in folders else ())}:
                    found[folder].append(((), path))
        return found

    def _best_first(
        self, place: str, is_imported: bool, has_name: bool, folder: str
    ) -> list[tuple[tuple[int, int, int], str]]:
        bare = self._suffix.sub("", place)
        relative = from_root(bare, f"{folder}/")
        parts, is_path, found = segments(bare if relative is None else relative), "/" in place or bare != place, []
        if not (is_imported or has_name or self._by_folder or bare != place) and (is_path or not parts[1:]):
            return []  # a folder, or a mere word
        for key, path in self._by_last.get(parts[-1] if parts else "", ()):
            shared = _shared(parts[::-1], key[::-1])
            root = key[: len(key) - shared]
            if not key and parts:
                fits = is_imported and has_name and not self._by_folder
            elif relative is not None:
                fits = key == parts or (not is_imported and key == segments(bare))  # a command may start at the root
            elif not root or (is_imported and "/" in place):
                fits = True
            else:
                is_plain = is_imported or shared > 1 or place.endswith(":") or root == segments(folder)
                is_inside = not is_path and self._side.revision.blob("/".join((*root, self._tooling.package_file)))
                fits = shared == len(parts) and is_plain and not is_inside
            if fits:
                found.append(((shared, _nearness(path, f"{folder}/"), root.count("src") - len(root)), path))
        return sorted(found, key=lambda it: (it[0], it[1].endswith(place[len(bare) :]), it[1]), reverse=True)


class _Search:
    """For what a change does in one language."""

    def __init__(
        self,
        base: Side,
        head: Side,
        graph: Graph,
        language: str,
        paths: Sequence[str],
        changed: Sequence[ChangedDefinition],
    ) -> None:
        self._base, self._head, self._graph, self._language, self._paths = base, head, graph, language, paths
        self._semantics = languages.load(language).semantics
        self._old, self._new = _Modules(base, language), _Modules(head, language)
        self._changed = {
            it.definition.id: it
            for it in changed
            if it.definition.kind != "module" and languages.language_name(it.definition.path) == language
        }
        self._moved = {it.old_id: it.definition.id for it in changed if it.old_id}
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
        wanted = {id.rpartition("::")[2] for id in (*self._within, *self._moved)}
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
            takes = [*unread_names.imports(file, wanted, self._semantics.default_export, sees_folder=sees_folder)]
            takes += unread_names.paths(file, wanted) if not file.language else ()
            for take in takes:
                self._follow(file, take)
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

    def _follow(self, file: UnreadFile, take: Take) -> None:
        was, now = self._old.meaning(take, file.path), self._new.meaning(take, file.path)
        if was and (now is None or not self._is_heir(take, was, now)):
            self._miss(file, take.offset, was.id)
            return
        for item in self._within.get(now.id, ()) if now else ():
            it = item.definition
            is_named = it.id == (now and now.id) or it.title in self._semantics.constructors
            offset = take.offset if is_named else _as_member(file, _words(it.title)[0])
            if item.change != "removed":
                self._use(file, offset, item)
            elif offset is not None and not is_named and self._is_lost_member(it):
                self._miss(file, offset, it.id)

    def _is_heir(self, take: Take, was: _Meaning, now: _Meaning) -> bool:
        """Whether the module that fits best at the head stands in for the one that did at the base."""
        if now.module == was.module:
            return True
        if now.fit == was.fit and self._head.revision.blob(was.module) and self._old.offered(now.module, take.name):
            return False  # a twin that was there all along, such as a compiled copy
        # An import finds a file under another suffix, and a command does not.
        old, new = posixpath.basename(was.module), posixpath.basename(now.module)
        is_run = not take.is_imported and not take.name and take.place.endswith(old) and "/src/" not in f"/{was.module}"
        return now.fit >= was.fit and not (is_run and old != new)

    def _is_lost_member(self, member: Definition) -> bool:
        graph, holders = self._graph, [member.parent]
        if (holder := graph.definitions.get(member.parent)) is None or holder.kind != "class":
            # What a function returns, or an object holds, need not be a definition.
            return member.title.encode() not in re.findall(rb"[\w$]+", self._head.text(member.path))
        for id in holders:
            holders += {edge.target for edge in graph.outgoing(id) if edge.kind == "extends"}.difference(holders)
        left = {it.parent for it in self._namesakes.get(_words(member.title)[0], ())}
        return left.isdisjoint(holders) and not self._head.linked.own_member(member.parent, member.title)

    # Names that are taken from nowhere

    def _guess(self, file: UnreadFile, titles: Iterable[str]) -> None:
        declared = {name or other for name, other in _DECLARED.findall(file.text)} | unread_names.imported_words(file)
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
                    if _nearness(it.path, file.path) >= self._nearest(it, file.path):
                        self.uses.add(UnreadUse(file.path, it.id))
                elif (is_telling or _is_top(it)) and self._is_missed(it, file.path):
                    self._miss(file, offset, it.id)

    def _is_offered(self, item: ChangedDefinition) -> bool:
        modules, it = self._old if item.change == "removed" else self._new, item.definition
        return modules.offered(it.path, it.name) == it.id

    def _is_missed(self, removed: Definition, user: str) -> bool:
        if _nearness(removed.path, user) <= self._nearest(removed, user):
            return False
        if _is_top(removed):
            return not self._new.offered(removed.path, removed.name)
        return self._is_lost_member(removed)

    def _nearest(self, it: Definition, user: str) -> int:
        """How near to a user the head has a definition that the same spelling could mean."""
        others = self._namesakes.get(_words(it.title)[0], ())
        if _is_top(it):
            others = [other for other in others if self._new.offered(other.path, other.name) == other.id]
        return max((_nearness(other.path, user) for other in others), default=-1)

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
        path = id.partition("::")[0]
        if id in self._moved:
            fate = f"moved to {self._moved[id]}"
        elif not self._head.revision.blob(path) or (id in self._changed and self._changed[id].change == "removed"):
            fate = "was removed"
        else:
            fate = "that name no longer gives"
        self.doubts.append(file.doubt(offset, id, f"seems to use {id.removesuffix(f'::{MODULE}')}, which {fate}"))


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


def _shared(first: Sequence[str], second: Sequence[str]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((at for at, (one, other) in pairs if one != other), min(len(first), len(second)))


def _nearness(path: str, other: str) -> int:
    return _shared(path.split("/")[:-1], other.split("/")[:-1])
