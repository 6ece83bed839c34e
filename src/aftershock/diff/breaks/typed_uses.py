"""The uses that no longer fit a structural type: of a member that is gone, or without one that is now required.

A language's checker says what each use demands. The edited definitions are checked, and the users of those whose terms
changed. Only a file with an unmet demand is checked at the base too, which tells a lost use from a new or an old fault.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import Final, NamedTuple

from aftershock import languages
from aftershock.diff.breaks.delta import Delta
from aftershock.diff.tokens import Owners
from aftershock.index.side import Side
from aftershock.languages.common.resolve.checking import Checker, Demand, Meaning, Need, Place, Term
from aftershock.languages.common.syntax.caveats import CERTAIN, RULED_OUT, Doubt, Fault, weakest
from aftershock.link import Found
from aftershock.model.change import Break
from aftershock.model.facts import MODULE, Span, Trait
from aftershock.model.graph import Dangling, module_id
from aftershock.model.graph.traversal import breadth_first, grouped
from aftershock.model.tree import MAX_SOURCE_BYTES

_REASONS: Final = {
    Need.MEMBER: "uses {name}, which {holder} does not have",
    Need.SUPPLY: "gives no {name}, which {holder} requires",
    Need.RESULT: "uses the result of {holder}, which is async, without awaiting it",
    Need.PROMISE: "uses the result of {holder} as a promise, which it is not",
}


def typed_uses(delta: Delta) -> Iterator[Break]:
    for name, paths in sorted(grouped((languages.language_name(it) or "", it) for it in sorted(delta.edited)).items()):
        if name and (checker := languages.load(name).checker):
            old, new = _Checked(delta.base, name), _Checked(delta.head, name)
            yield from _Search(delta, paths, (old, checker(old)), (new, checker(new))).breaks()


class _Checked:
    """A side, as the `Sources` of a checker."""

    def __init__(self, side: Side, language: str) -> None:
        self._side, self._language = side, language
        self._texts: dict[str, bytes] = {}
        self.paths: Sequence[str] = [*side.revision.tree.files]
        self._facts = cache(lambda path: side.revision.facts([path])[path])
        self.declarations = cache(lambda path: {it.name: it for it in self._facts(path).declarations})
        self._owners = cache(lambda path: Owners(self._facts(path)))

    def text(self, path: str) -> bytes:
        if path not in self._texts:
            self._texts[path] = self._side.text(path)
        return self._texts[path]

    def read_ahead(self, paths: Iterable[str]) -> list[str]:
        """Those of some files that can be checked. They are read at once, to spare a round trip to git for each."""
        own = sorted(filter(self.suffix, paths))
        texts = self._side.revision.tree.read_many([it for it in own if it not in self._texts], MAX_SOURCE_BYTES)
        self._texts |= {path: text for path, text in texts if text is not None}
        return own

    def suffix(self, path: str) -> str:
        is_read = path in self._side.linked.files and path not in self._side.problems
        is_own = is_read and languages.language_name(path) == self._language and not self._side.linked.is_partial(path)
        return languages.suffix_of(path) if is_own else ""

    def name(self, path: str, name: str) -> Meaning:
        return self._meaning(self._side.linked.name(path, name))

    def exported(self, module: str, name: str) -> Meaning:
        return self._meaning(self._side.linked.exported(module, name))

    def _meaning(self, found: Found) -> Meaning:
        return Meaning([*map(self._side.linked.split, found.definitions)], found.modules, found.outside)

    def span(self, path: str, name: str) -> Span | None:
        found = self.declarations(path).get(name)
        return found.spans[0] if found and len(found.spans) == 1 else None

    def noted(self, topic: str) -> list[str]:
        return [path for path, file in self._side.linked.files.items() if topic.encode() in bytes(file.outline)]

    def owner(self, place: Place, *, is_exact: bool = False) -> str:
        """The id of the definition that has the code at a place, or with `is_exact` of the part that is there."""
        if place.path not in self._side.linked.files:
            return ""
        return f"{place.path}::{self._owners(place.path).at(place.offset)[0 if is_exact else -1]}"

    def member(self, place: Place, name: str) -> str:
        """The id of a member, which need not be a definition."""
        owner = self.owner(place, is_exact=bool(name))
        return owner if not name or owner.endswith((f".{name}", f"::{name}")) else f"{owner}.{name}"


class _Demands(NamedTuple):
    met: dict[tuple[Need, str, str, str], list[Demand]]
    """By need, name, user and site."""
    unmet: dict[tuple[Need, str], list[Demand]]


class _Search:
    def __init__(
        self, delta: Delta, edited: list[str], base: tuple[_Checked, Checker], head: tuple[_Checked, Checker]
    ) -> None:
        self._delta, self._graph, self._edited = delta, delta.graph, edited
        (self._old, self._before), (self._new, self._after) = base, head
        self._at_base = cache(self._demands_at_base)

    def breaks(self) -> Iterator[Break]:
        altered, names = self._altered()
        wanted = grouped((self._graph.path_of(id), id) for id in sorted(self._users(altered) | self._delta.changed))
        spelling = self._spelling(names)
        for path in self._new.read_ahead(wanted.keys() | spelling):
            declared = self._new.declarations(path)
            known = (declared.get(id[len(path) + 2 :]) for id in wanted.get(path, ()))
            spans = [span for it in known if it for span in it.spans]
            refuted = {(it.source, it.name) for it in self._graph.files[path].dangling if self._is_judged(it)}
            for demand in self._after.demands(path, spans, names if path in spelling else (), met=False):
                # Most of those in doubt are reads of one choice of a union, and not worth a look at the base.
                if demand.is_met or (demand.need is Need.MEMBER and demand.if_lost and demand.name not in names):
                    continue
                if (id := self._new.owner(Place(path, demand.offset)), demand.name) not in refuted:
                    yield from self._judged(path, id, demand)

    def _is_judged(self, use: Dangling) -> bool:
        """Whether the linker's own names tell that a use is lost: it is of a class, or of what had code of its own."""
        holder = self._graph.definitions.get(use.holder)
        if holder is None or holder.path not in self._delta.base.linked.files:
            return False
        return holder.kind == "class" or bool(self._delta.base.linked.member(holder.id, use.name).definitions)

    # What to check

    def _altered(self) -> tuple[set[str], set[str]]:
        """The definitions whose terms differ in a way that can break a user, and the names of the lost members."""
        delta, altered, names = self._delta, set[str](), set[str]()
        for path in (it for it in self._edited if self._new.suffix(it) and self._old.suffix(delta.old_path(it))):
            old, new = _terms(self._old, self._before, delta.old_path(path)), _terms(self._new, self._after, path)
            names |= {term.name for _, term in old - new if term.name}
            owners = [it for it, term in old - new if not term.name] + [it for it, term in new - old if term.obliges]
            altered |= {f"{path}::{owner}" for owner in owners}
        definitions = self._graph.definitions
        parents = {definitions[id].parent for id in altered & definitions.keys() if self._is_in_type(id)}
        return (altered | parents) & definitions.keys(), names

    def _is_in_type(self, id: str) -> bool:
        member = self._graph.definitions[id]
        is_told = member.kind == "variable" or member.traits & (Trait.STUB | Trait.TYPE_ONLY)
        return bool(is_told) and not member.parent.endswith(MODULE)

    def _users(self, altered: set[str]) -> set[str]:
        """Types and variables pass a type on, and a function passes on those that it names, to its own users."""
        graph = self._graph

        def heirs(id: str) -> Iterator[str]:
            yield from (edge.source for edge in graph.type_uses(id))
            yield from (user for user in uses([id]) if graph.definitions[user].kind == "variable")

        def uses(ids: Iterable[str]) -> set[str]:
            return {it.source for id in ids for it in graph.incoming(id) if it.kind != "imports" and it.is_sure}

        typed = breadth_first(altered, heirs).keys()
        guessed = {guess.source for id in altered for guess in graph.guesses_at(graph.definitions[id])}
        # Where a type is inferred, a function passes it on without naming it.
        return typed | uses(typed) | uses(uses(altered)) | guessed

    def _spelling(self, names: set[str]) -> set[str]:
        """The files that may know of the edited ones, and that spell one of some names."""
        if not names:
            return set()
        modules = self._graph.dependants(map(module_id, self._edited), lambda edge: edge.kind == "imports")
        paths, words = self._new.read_ahead({*map(self._graph.path_of, modules)}), {name.encode() for name in names}
        return {path for path in paths if not words.isdisjoint(re.findall(rb"[\w$]+", self._new.text(path)))}

    # What an unmet demand comes to

    def _judged(self, path: str, id: str, demand: Demand) -> Iterator[Break]:
        delta, holder = self._delta, self._new.owner(demand.holder)
        at_base, old_id = self._at_base(delta.old_path(path)), delta.old_id(id)

        def met(name: str) -> list[Demand]:
            """By the same use, at the base."""
            return at_base.met.get((demand.need, name, old_id, demand.site), [])

        if any(self._is_same(it, demand) for it in at_base.unmet.get((demand.need, demand.name), ())):
            return
        if demand.need is Need.MEMBER:
            # Where the type is in doubt, another one that had the member shows nothing.
            is_clear = not demand.if_lost or demand.is_extensible
            places = (it.member for it in met(demand.name) if is_clear or self._has_same_holder(it, demand))
            if (lost := next(places, None)) and self._old.owner(lost):
                missing, doubt = self._old.member(lost, demand.name), self._doubt(id, demand, is_new=False)
                yield from delta.loss(id, missing, demand.line, doubt, f"{_title(holder)} no longer has")
                return
            missing, is_new = f"{holder}.{demand.name}", True
        elif demand.need is Need.SUPPLY:
            missing = self._new.member(demand.member or demand.holder, demand.name)
            is_new = not met("") or (id in delta.changed and missing not in delta.changed)
        elif holder in delta.changed or path in delta.edited:
            missing, is_new = holder, id in delta.changed
        else:
            return
        if holder and "::" in missing and (doubt := self._doubt(id, demand, is_new=is_new)) is not None:
            reason = _REASONS[demand.need].format(name=demand.name, holder=holder)
            yield Break(id, missing, demand.line, reason, doubt=doubt)

    def _is_same(self, old: Demand, new: Demand) -> bool:
        """Of two with one need and name. A fault is no newer for being moved, or for a new name of its type."""
        if old.if_lost and not new.if_lost:
            return False
        return self._has_same_holder(old, new) or (old.site == new.site and not old.if_lost)

    def _has_same_holder(self, old: Demand, new: Demand) -> bool:
        return _title(self._old.owner(old.holder)) == _title(self._new.owner(new.holder))

    def _doubt(self, id: str, demand: Demand, *, is_new: bool) -> Doubt:
        path, is_edited = self._graph.path_of(id), id in self._delta.changed
        doubts = [demand.if_new if is_new else demand.if_lost]
        if doubts == [RULED_OUT]:
            return RULED_OUT
        if is_new and any(self._is_same(it, demand) for it in self._old_faults.get((demand.need, demand.name), ())):
            return RULED_OUT
        if demand.is_extensible:
            assigned = re.compile(rb"\.%s\s*=[^=]" % re.escape(demand.name.encode()))
            doubts += [f"{it} sets it" for it in self._edited if assigned.search(self._new.text(it))]
            certainty = self._delta.certainty
            doubts.append(certainty.excused(path, demand.line, Fault.MEMBER, [demand.name], is_new=is_new))
            doubts.append(certainty.about_holder(self._new.owner(demand.holder), demand.name, is_new=is_new))
        is_production = self._graph.files[path].role == "production"
        if not (demand.at_run_time and not is_new) and not is_production and not self._after.is_compiled(path):
            is_harmless = is_new or demand.need is Need.SUPPLY  # as for a test's partial stand-in
            doubts.append(RULED_OUT if is_harmless else "it does no harm, since the compiler is not given this file")
        # The author of an edited use may know of the error, and that it stops no build.
        is_knowing = demand.need is not Need.RESULT if is_new else is_edited and not demand.at_run_time
        if is_knowing and (config := self._after.ignores_errors(path)):
            doubts.append(f"it does no harm, since {config} lets the build pass over errors in types")
        if is_knowing and is_new and self._had_errors:
            doubts.append("it does no harm, since the base has errors in types too")
        return weakest(*doubts)

    def _demands_at_base(self, path: str) -> _Demands:
        if not self._old.suffix(path):
            return _Demands({}, {})
        demands, owner = [*self._before.demands(path, self._old.declarations(path)[MODULE].spans)], self._old.owner
        return _Demands(
            grouped(((it.need, it.name, owner(Place(path, it.offset)), it.site), it) for it in demands if it.is_met),
            grouped(((it.need, it.name), it) for it in demands if not it.is_met),
        )

    @cached_property
    def _old_faults(self) -> dict[tuple[Need, str], list[Demand]]:
        """Those of the edited files."""
        groups = (group for path in self._edited for group in self._at_base(path).unmet.values())
        return grouped(((it.need, it.name), it) for group in groups for it in group)

    @cached_property
    def _had_errors(self) -> bool:
        return any(it.if_new == CERTAIN for group in self._old_faults.values() for it in group)


def _terms(sources: _Checked, checker: Checker, path: str) -> Counter[tuple[str, Term]]:
    """Each with the name of its definition, and without its place."""
    return Counter((_title(sources.owner(Place(path, it.offset))), it._replace(offset=0)) for it in checker.terms(path))


def _title(id: str) -> str:
    return id.rpartition("::")[2]
