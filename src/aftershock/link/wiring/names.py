"""The names that a revision declares for its frameworks, and what a use of one means.

Such a name is spelled in a string, a template or a schema, in any language, so it is looked up over the whole
revision and no value flows. A name may have members, whose values may have members too, as a model's fields do.
Namesakes are taken together unless one is in the file at hand, so we err towards finding a name.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import Final, NamedTuple

from msgspec import Struct

from aftershock.languages import tooling_of
from aftershock.model.graph import is_module, module_id
from aftershock.model.graph.traversal import breadth_first, grouped
from aftershock.model.paths import ancestors, basename, dirname, is_within
from aftershock.model.wiring import Declared, Lookup, Namespace, Nested, Used
from aftershock.model.wiring.routes import Route, coverage
from aftershock.model.wiring.text import HOLE

_MAX_NESTING: Final = 8
_MAX_PREFIXES: Final = 16
_MAX_TWINS: Final = 4
"""More models or schemas with one name are those of separate projects, and to follow them all takes cubic time."""


class Declaration(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """What a rule found, with its references resolved. A scope is known by the id of its definition."""

    what: Declared | Nested
    definition: str
    scope: str = ""
    inner: str = ""
    line: int = 0


class Usage(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    what: Used
    definition: str
    line: int
    starts: tuple[str, ...] = ()
    """The definitions that `Used.start` stands for."""


class Name(Struct, frozen=True, gc=False, cache_hash=True):
    """A declared name, in full."""

    name: str
    path: str
    owner: str
    """The definition that declares it."""
    what: Declared
    line: int = 0

    @property
    def id(self) -> str:
        """What a use depends on. A name that does not simply stand for its owner is a definition of its own."""
        namespace, owner = self.what.namespace, self.owner
        if not namespace.is_link:
            if self.what.holder or namespace.is_schema or is_module(owner):
                return owner
            title = owner.rpartition(":")[2].rpartition(".")[2].partition("(")[0]
            if self.name.lower().endswith(title.lower()):
                return owner
        return f"{self.path}::{namespace.name} {self.name}"


class Resolution(NamedTuple):
    steps: Sequence[Sequence[Name]]
    """What each step of the use's path means, as far as it is declared."""
    missing: str = ""
    """The next step, after its holder's name, if nothing declares it."""
    may_inherit: bool = False
    """Whether that holder has a base which is not declared."""


_Viewpoint = tuple[frozenset[str], bool]
"""All that decides which names a file sees: the folders around it that have their own, and whether it is a test."""


class NameTable:
    def __init__(self, by_path: Mapping[str, Sequence[Declaration]], paths: Iterable[str], tests: Collection[str]):
        """`paths` are those that may be named as files. What `tests` declare, other code does not see."""
        self._paths, self._tests = paths, tests
        self._names: dict[tuple[str, str, str], list[Name]] = defaultdict(list)
        """By namespace, holder and name."""
        self._open: dict[str, list[Name]] = defaultdict(list)
        """By namespace, those that only may supply a name."""
        self._matching, self._above = cache(self._names_matching), cache(self._ancestors)
        self._meant = cache(lambda namespace, name, path: dict.fromkeys(self._holders(namespace, [name], path)))
        self._members, self._step = cache(self._members_by_holder), cache(self._follow)
        self._viewpoint, self._by_ending = cache(self._viewpoint_of), cache(self._endings)
        self._folders = {""}
        """Those to which some name is confined."""
        self.declared_in: dict[str, list[Name]] = defaultdict(list)
        scopes = _Scopes(by_path)
        for path, declarations in by_path.items():
            for each in declarations:
                if isinstance(what := each.what, Declared) and what.namespace.is_schema:
                    self._add(Name(what.name or basename(path), path, each.definition, what, each.line))
                elif isinstance(what, Declared):
                    scope = each.scope or each.definition
                    for prefix in (
                        _modules(path) if what.follows_module else scopes.prefixes(what.namespace.name, scope, path)
                    ):
                        self._add(Name(prefix + what.name, path, each.definition, what, each.line))

    def _add(self, name: Name) -> None:
        self._folders.add(name.what.folder)
        if name.what.is_open or HOLE in name.name:
            self._open[name.what.namespace.name].append(name)
        else:
            self._names[name.what.namespace.name, name.what.holder, name.name].append(name)
            self.declared_in[name.path].append(name)

    def resolve(self, user: str, usage: Usage) -> Resolution:
        """`user` is the path of the use's file."""
        namespace, (first, *members) = usage.what.namespace, usage.what.path
        is_used = not namespace.sign or namespace.sign in self._signs
        holders = self._seen(user, self._top(namespace, first)) if is_used else []
        if namespace.lookup is Lookup.ROUTE and holders:
            fits = {it: coverage(Route.of_path(it.name), Route.of_path(first)) or () for it in holders}
            best = max(fits.values())
            holders = [it for it in holders if fits[it] == best]
        if usage.what.start:
            holders = [each for each in holders if each.owner in usage.starts]
        elif members or namespace.is_schema:
            holders = _nearest(user, holders)
        if not holders:
            return Resolution((), "" if usage.what.start else first)
        steps, current = [holders], tuple(holders)
        for member in members:
            found, following = self._step(namespace, current, member, self._viewpoint(user))
            if not found:
                lineage = self._lineage(namespace, current)
                is_open = any(not self._top(namespace, base) for it in lineage for base in it.what.bases)
                return Resolution(steps, f"{current[0].name}.{member}", is_open)
            steps.append(found)
            if not (current := following):
                break
        return Resolution(steps)

    def suppliers(self, user: str, namespace: Namespace, missing: str) -> list[Name]:
        """The open declarations that may supply a name."""
        open_names = self._seen(user, self._open.get(namespace.name, ()))
        return [it for it in open_names if _pattern(".".join(filter(None, (it.what.holder, it.name)))).match(missing)]

    def holder_of(self, namespace: Namespace, member: str) -> str:
        """Any name that has such a member."""
        return min((key[1] for key in self._names if key[1] and key[::2] == (namespace.name, member)), default="")

    def _seen(self, user: str, names: Iterable[Name]) -> list[Name]:
        return self._seen_from(self._viewpoint(user), names)

    def _seen_from(self, viewpoint: _Viewpoint, names: Iterable[Name]) -> list[Name]:
        folders, is_test = viewpoint
        return [it for it in names if it.what.folder in folders and (is_test or it.path not in self._tests)]

    def _viewpoint_of(self, user: str) -> _Viewpoint:
        return frozenset(self._folders.intersection(ancestors(user))), user in self._tests

    def _follow(
        self, namespace: Namespace, holders: tuple[Name, ...], member: str, viewpoint: _Viewpoint
    ) -> tuple[list[Name], tuple[Name, ...]]:
        """The members of one name that some holders have, and the names that those lead to."""
        lineage = self._lineage(namespace, holders)
        having = dict.fromkeys(it for it in lineage if (namespace.name, it.name, member) in self._names)
        members = (each for it in having for each in self._members(it.what.namespace, it.name, member).get(it, ()))
        found = self._seen_from(viewpoint, members)
        leads = dict.fromkeys((it.what.leads_to, it.path) for it in found if it.what.leads_to)
        return found, tuple({each: 0 for name, path in leads for each in self._meant(namespace, name, path)})

    def _lineage(self, namespace: Namespace, holders: Sequence[Name]) -> list[Name]:
        return [*holders, *self._above(namespace, tuple((it.what.bases, it.path) for it in holders))]

    @cached_property
    def _signs(self) -> set[str]:
        return {it.name for names in self._open.values() for it in names}

    def _top(self, namespace: Namespace, name: str) -> Sequence[Name]:
        if HOLE in name or namespace.lookup >= Lookup.FILE:
            return self._matching(namespace, name)
        return self._names.get((namespace.name, "", name), ())

    def _holders(self, namespace: Namespace, names: Iterable[str], path: str) -> Iterator[Name]:
        for name in dict.fromkeys(filter(None, names)):
            found = self._top(namespace, name)
            is_local = HOLE not in name and not namespace.is_merged
            own = [each for each in found if each.path == path and is_local]
            yield from own or (_nearest(path, self._seen(path, found)) if is_local else self._seen(path, found))

    def _ancestors(self, namespace: Namespace, bases: Iterable[tuple[tuple[str, ...], str]]) -> list[Name]:
        """Of some bases, each with the path in which they are named."""

        def named(names: Iterable[str], path: str) -> Iterator[Name]:
            return (it for name in names for it in self._meant(namespace, name, path))

        first = [it for names, path in bases for it in named(names, path)]
        return [*breadth_first(first, lambda it: named(it.what.bases, it.path))]

    def _members_by_holder(self, namespace: Namespace, holder: str, member: str) -> Mapping[Name, list[Name]]:
        found = self._names.get((namespace.name, holder, member), ())
        return grouped((meant, it) for it in found for meant in self._meant(namespace, holder, it.path))

    def _names_matching(self, namespace: Namespace, name: str) -> list[Name]:
        """For a name with a computed part, or one that may be a file's."""
        if namespace.lookup is Lookup.ROUTE:
            address = Route.of_path(name)
            alike = (it for word in {"", *address.segments} for it in self._routes.get((namespace.name, word), ()))
            keys = sorted(key for key, route in alike if coverage(route, address))
        elif HOLE in name:
            fits = _pattern(name).match
            keys = [key for key in self._names if key[:2] == (namespace.name, "") and fits(key[2])]
        else:
            keys = [(namespace.name, "", name)]
        found = [each for key in keys for each in self._names.get(key, ())]
        if namespace.lookup is Lookup.FILE:
            what = Declared(namespace, name)
            found += (Name(name, path, module_id(path), what) for path in self._files(namespace, name))
        return found

    def _files(self, namespace: Namespace, name: str) -> list[str]:
        """Those whose paths end with the name; if it follows one of the namespace's usual folders, only those."""
        if HOLE in name:
            last, ending = basename(name), re.compile(rf"(?:\A|(?<=/)){_pattern(name).pattern}")
            candidates = self._paths if HOLE in last else self._by_basename.get(last, ())
            found = {path: path[: match.start()] for path in candidates if (match := ending.search(path))}
        else:
            found = {path: path.removesuffix(name) for path in self._by_ending(basename(name)).get(name, ())}
        return [path for path, folder in found.items() if re.search(namespace.folders, folder)] or [*found]

    def _endings(self, last: str) -> Mapping[str, list[str]]:
        """The paths with one file name, by each run of whole names that they end with."""
        split = ((path, path.split("/")) for path in self._by_basename.get(last, ()))
        return grouped(("/".join(names[start:]), path) for path, names in split for start in range(len(names)))

    @cached_property
    def _routes(self) -> Mapping[tuple[str, str], list[tuple[tuple[str, str, str], Route]]]:
        """By namespace and last fixed segment."""
        routes = ((key, Route.of_path(key[2])) for key in self._names if key[2].startswith("/"))
        return grouped(((key[0], ("", *route.literals)[-1]), (key, route)) for key, route in routes)

    @cached_property
    def _by_basename(self) -> Mapping[str, list[str]]:
        return grouped((basename(path), path) for path in self._paths)


def _nearest(user: str, names: list[Name]) -> list[Name]:
    if len({it.path for it in names}) <= _MAX_TWINS:
        return names
    near = ([it for it in names if is_within(it.path, folder)] for folder in ancestors(dirname(user)))
    return next(filter(None, near))


def _modules(path: str) -> list[str]:
    """What a file may be imported as, each with a dot after it. Any folder may be the root."""
    *folders, name = path.split("/")
    stem = name.rpartition(".")[0]
    words = folders if re.fullmatch(tooling_of(path).signs.named_by_folder, stem) else [*folders, stem]
    return [".".join(words[start:]) + "." for start in range(len(words))]


@lru_cache(maxsize=4096)
def _pattern(name: str) -> re.Pattern[str]:
    """Each fixed part is taken where it first fits, so the time to match is linear."""
    first, *parts = map(re.escape, name.split(HOLE))
    return re.compile(
        first + "".join(f"(?>.*?{it})" for it in parts[:-1]) + "".join(f".*{it}" for it in parts[-1:]) + r"\Z"
    )


class _Scopes:
    """The prefixes that names gain from their scope, and from all that it is included in."""

    def __init__(self, by_path: Mapping[str, Sequence[Declaration]]) -> None:
        self._own: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._outer: dict[tuple[str, str], list[tuple[Nested, str, str]]] = defaultdict(list)
        self._optional: set[tuple[str, str]] = set()
        for path, declarations in by_path.items():
            for each in declarations:
                if isinstance(what := each.what, Nested) and each.inner:
                    self._outer[what.namespace.name, each.inner].append((what, each.scope or each.definition, path))
                elif isinstance(what, Nested):
                    self._own[what.namespace.name, each.scope or each.definition].append(what.prefix)
                    if what.needs_inclusion:
                        self._optional.add((what.namespace.name, each.scope or each.definition))
        self._nested = {namespace for namespace, _ in (*self._own, *self._outer)}
        self._known = cache(self._prefixes)

    def prefixes(self, namespace: str, scope: str, path: str) -> Sequence[str]:
        return self._known(namespace, scope, path, 0) if namespace in self._nested else ("",)

    def _prefixes(self, namespace: str, scope: str, path: str, depth: int) -> Sequence[str]:
        """A definition that is no scope of its own is part of its file's."""
        key = namespace, scope
        if key not in self._own and key not in self._outer and not is_module(scope):
            return self._known(namespace, module_id(path), path, depth)
        own = self._own.get(key, [""])
        found = {
            outer + nested.prefix + ("" if nested.replaces_prefix else each)
            for nested, parent, home in (self._outer.get(key, ()) if depth < _MAX_NESTING else ())
            for outer in self._known(namespace, parent, home, depth + 1)
            for each in own
        }
        return sorted(found or {*own, *[""] * (key in self._optional)}, key=lambda it: (len(it), it))[:_MAX_PREFIXES]
