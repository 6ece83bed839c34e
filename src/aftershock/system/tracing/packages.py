"""Where one repository touches what a change affects in the packages of another.

A name that is imported is `exact`. A member of something whose class an annotation or a constructor tells is
`inferred`. A member that only fits by name is `possible`, and counts only for classes that the consumer can come by.
Something is broken only if the base had it, and the head certainly does not.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Final

from msgspec.structs import replace

from aftershock.model.facts import WHOLE, Trait
from aftershock.model.system.surface import (
    ELSEWHERE,
    RESULT,
    Affected,
    Breakage,
    Contact,
    Hop,
    Node,
    Offer,
    Route,
    Take,
    Taken,
)
from aftershock.system.surfaces.building import CONFIDENCES, EXACT, INFERRED, POSSIBLE
from aftershock.system.tracing.namespace import Meaning, Namespace, is_module, spelled
from aftershock.system.tracing.walking import Web, extended, rank

Taking = tuple[Node, Take]

_MOST_NAMES: Final = 32
"""That one use is followed under, since repositories may re-export from each other without end."""


class Provider:
    """One affected repository, as one consumer sees it."""

    def __init__(self, affected: Affected, consumer: Web) -> None:
        self.affected, self._consumer = affected, consumer
        self.repo = affected.surface.repo
        self.head = Namespace(affected.surface.offer)
        self._base = Namespace(affected.before) if affected.before else None
        self._packages = sorted({*self.head.offer.packages, *(self._base.offer.packages if self._base else ())})
        self.takings: list[Taking] = []
        self.handed: list[str] = []
        """The dotted names of its classes that reach the consumer through other repositories."""

    def package_of(self, dotted: str, language: str | None = None) -> str:
        for package in self._packages:
            if f"{dotted}.".startswith((f"{package.name}.", f"{package.name}/")) and language in (
                None,
                package.language,
            ):
                return package.name
        return ""

    def find(self) -> tuple[list[Contact], list[Breakage]]:
        if not self.takings and not self.handed:
            return [], []
        contacts, broken = [*self._by_name(), *self._overrides()], []
        for node, take in self.takings:
            route, missing, reason = self._lost(take)
            if reason:
                package = self.package_of(take.name)
                broken.append(Breakage(node.id, node.path, take.line, missing, reason, self.repo, "package", package))
            routes = [*self._routes(node, take), *([(route, EXACT)] if route else [])]
            contacts += [self._contact(node, take.line, take.name, *each) for each in routes]
        return contacts, broken

    def passes_on(self, dotted: str) -> bool:
        """Whether whoever is handed something of this name may be affected."""
        meaning = self.head.meaning(dotted) or Meaning()
        if self._lost(Take(dotted, 0))[0]:
            return True
        holders = [self.head.offer.holders.get(each) for id in meaning.targets for each in self.head.lineage(id)]
        members = [id for holder in holders if holder for ids in holder.names.values() for id in ids]
        return any(id in self.affected.definitions for id in (*meaning.targets, *members))

    @cached_property
    def _web(self) -> Web:
        return Web(self.affected.surface)

    @cached_property
    def _asked(self) -> dict[str, list[tuple[Node, int, int]]]:
        """By a member's name, each definition that may use it on an object of ours, with the line and the manner."""
        asked = defaultdict(list)
        languages = {package.language for package in self._packages}
        for node in self._consumer.surface.nodes:
            counts = self._consumer.language(node) in languages and not self._consumer.is_aside(node)
            for member in node.members if counts else ():
                asked[member.name].append((node, member.line, member.how))
        for node, take in self.takings:
            for name in (
                sorted((self.head.meaning(take.name) or Meaning()).rest) if not take.how & Taken.IMPLICIT else ()
            ):
                asked[name].append((node, take.line, Taken.CALLED))
        return asked

    @cached_property
    def _live(self) -> set[str]:
        roots: set[str] = set()
        taken = (take for node, take in self.takings if not self._consumer.is_aside(node))
        for take in (*taken, *(Take(name, 0, Taken.TYPE) for name in self.handed)):
            if meaning := self.head.meaning(take.name):
                roots |= {id for id, _ in self._used(take, meaning)} | meaning.targets | meaning.held
        live = self._web.forward(roots, self._asked.keys())
        # What replaces a member in a class below is in use as that member is, and may bring in further classes.
        while fresh := {id for _, take in self.takings for id in self._below(take, live)} - live:
            live = self._web.forward(live | fresh, self._asked.keys())
        return live

    @cached_property
    def _reached(self) -> dict[str, Route]:
        seeds = {id: route for id, route in self.affected.seeds.items() if id in self._live}
        return {id: route for id, (route, _) in self._web.back(seeds, self._live).items()}

    @cached_property
    def _loading(self) -> dict[str, Route]:
        known = {id: route for id, route in self.affected.definitions.items() if id in self._web.nodes}
        return self._web.loading(self.affected.seeds, known)

    @cached_property
    def _replacing(self) -> dict[tuple[str, str], list[str]]:
        """By class and name, the classes below it that declare that member."""
        replacing = defaultdict(list)
        for id, holder in self.head.offer.holders.items():
            for key in ((base, name) for base in holder.bases for name in holder.names):
                replacing[key].append(id)
        return replacing

    def _below(self, take: Take, live: set[str]) -> Iterator[str]:
        meaning, name = self.head.meaning(take.name), take.name.rpartition(".")[2]
        for held in sorted(meaning.held) if meaning and meaning.on_instance and not take.how & Taken.OWN else ():
            for holder in self._replacing.get((held, name), ()):
                yield from self.head.offer.holders[holder].names[name] if holder in live else ()

    def _used(self, take: Take, meaning: Meaning) -> Iterator[tuple[str, int]]:
        """The definitions that a use may run or read, each with its doubt."""
        if take.how & (Taken.IMPORTED | Taken.TYPE):
            return
        is_named = meaning.is_declared and (RESULT not in take.name or take.how & Taken.OWN)
        doubt = EXACT if is_named else INFERRED
        yield from ((id, doubt) for id in sorted(meaning.through))
        for target in sorted(meaning.targets):
            if take.name.endswith(RESULT):  # an instance, which is called or passed on
                yield target, POSSIBLE
                continue
            whole = self.head.member(target, WHOLE) if is_module(target) else (target,)
            for id in whole or ():
                made = doubt if take.how & Taken.CALLED else INFERRED if take.how & Taken.EXTENDED else POSSIBLE
                yield from ((id, doubt), *((each, made) for each in self.head.constructors(id)))
            if is_module(target) and not whole and (holder := self.head.offer.holders.get(target)):
                asked = (ids for name, ids in holder.names.items() if name in self._asked)
                yield from ((id, POSSIBLE) for ids in asked for id in ids)

    def _routes(self, node: Node, take: Take) -> Iterator[tuple[Route, int]]:
        meaning = self.head.meaning(take.name)
        if meaning is None:
            return
        used = [*self._used(take, meaning), *((id, POSSIBLE) for id in self._below(take, self._live))]
        yield from ((self._reached[id], doubt) for id, doubt in used if id in self._reached)
        if take.how & Taken.TYPE and not take.how & Taken.IMPORTED:
            yield from (
                (self.affected.seeds[id], POSSIBLE) for id in sorted(meaning.targets & self.affected.seeds.keys())
            )
        elif take.how & Taken.IMPORTED and not take.how & Taken.TYPE:
            parts = take.name.split(".")
            modules = (self.head.offer.modules.get(".".join(parts[:end])) for end in range(1, len(parts) + 1))
            yield from ((self._loading[id], POSSIBLE) for id in modules if id in self._loading)

    def _lost(self, take: Take) -> tuple[Route | None, str, str]:
        """The way to what a name meant, if it now means something else; and, if that breaks it, what and why."""
        was = self._base.meaning(take.name) if self._base else None
        if was is None or self._base is None or was.missing:
            return None, "", ""
        now = self.head.meaning(take.name) or Meaning(missing=self._start(take.name))
        if take.how & Taken.CALLED and self.head.is_bare_module(now) and not self._base.is_bare_module(was):
            now = Meaning(missing=take.name)
        named = min(was.targets or was.through, default=spelled(take.name))
        if now.missing:
            is_certain = not take.how & Taken.GUARDED and self._is_gone(now.missing)
            route = Route("exact" if is_certain else "possible", (Hop(self.repo, named),))
            missing = spelled(now.missing).replace(RESULT, "")
            return route, missing, f"uses {missing}, which {self.repo} no longer offers" if is_certain else ""
        fitted = take.call and not take.how & Taken.GUARDED and self._base.misfit(was, take.call) == ""
        if take.call and fitted and (why := self.head.misfit(now, take.call)) and self._is_sole(take.name):
            missing = spelled(take.name).replace(RESULT, "")
            return Route("exact", (Hop(self.repo, min(now.targets)),)), missing, f"calls {missing}, which now {why}"
        if was.lasts == now.lasts or take.how & (Taken.IMPORTED | Taken.TYPE):
            return None, "", ""
        return Route(CONFIDENCES[INFERRED], (Hop(self.repo, min(now.targets, default=named)),)), "", ""

    def _start(self, dotted: str) -> str:
        """The module that a name was in at the base."""
        modules = self._base.offer.modules if self._base else {}
        return max((each for each in modules if f"{dotted}.".startswith(f"{each}.")), key=len, default=dotted)

    def _is_gone(self, missing: str) -> bool:
        was = self._base.meaning(missing) if self._base else None
        return bool(was and was.exists) and self._is_sole(missing)

    def _is_sole(self, dotted: str) -> bool:
        """Whether no class below, ours or the consumer's, may supply a member of an instance."""
        holder, _, name = dotted.rpartition(".")
        if not holder.endswith(RESULT):
            return True
        held = (self.head.meaning(holder) or Meaning()).targets
        if any((each, name) in self._replacing for each in held):
            return False
        return name not in self._supplied or (
            self.head.meaning(dotted) is not None and any(self.head.member(each, name) for each in held)
        )

    @cached_property
    def _supplied(self) -> set[str]:
        holders = self._consumer.surface.offer.holders.values()
        return {name for holder in holders if any(map(self.package_of, holder.outside)) for name in holder.names}

    def _by_name(self) -> Iterator[Contact]:
        routes: dict[tuple[str, bool], Route] = {}
        for name, id, route in self._affected_members():
            node = self._web.nodes.get(id)
            key = name, node is not None and node.kind == "method" and not node.traits & Trait.PROPERTY
            routes[key] = min(route, routes.get(key, route), key=rank)
        for (name, is_method), route in routes.items():
            for node, line, how in self._asked[name]:
                if how & Taken.CALLED or not is_method or not how & Taken.UNKNOWN:
                    yield self._contact(node, line, f".{name}", route, POSSIBLE)

    def _affected_members(self) -> Iterator[tuple[str, str, Route]]:
        """Those that are asked for by name, and are reached or gone."""
        for id in sorted(id for id in self._live if id in self.head.offer.holders and not is_module(id)):
            names = self.head.offer.holders[id].names
            was: Mapping[str, Sequence[str]] = {}
            if self._base and id in self._base.offer.holders:
                was = self._base.offer.holders[id].names
            for name in sorted(self._asked.keys() & {*names, *was}):
                if name in names:
                    yield from ((name, each, self._reached[each]) for each in names[name] if each in self._reached)
                else:
                    yield name, "", Route("possible", (Hop(self.repo, f"{id}.{name}"),))

    def _overrides(self) -> Iterator[Contact]:
        """What overrides a member that is changed or gone, or that changed code calls."""
        seeds, web = self.affected.seeds, self._web
        called = {
            web.ids[link.target]: id for id in sorted(seeds) if id in self._reached for link in web.nodes[id].links
        }
        for id, holder in self._consumer.surface.offer.holders.items():
            bases = [base for base in holder.outside if self.package_of(base) and not is_module(id)]
            for dotted, node in self._members(bases, holder.names):
                was = (self._base.meaning(dotted) if self._base else None) or Meaning()
                now = self.head.meaning(dotted) or Meaning()
                for each in sorted(now.targets):
                    if each in seeds:
                        yield self._contact(node, node.line, dotted, seeds[each], INFERRED)
                    elif each in called:
                        yield self._contact(node, node.line, dotted, seeds[called[each]], POSSIBLE)
                if was.targets and not now.targets:
                    yield self._contact(
                        node, node.line, dotted, Route("exact", (Hop(self.repo, min(was.targets)),)), INFERRED
                    )

    def _members(self, bases: Iterable[str], names: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, Node]]:
        nodes = self._consumer.nodes
        for base in bases:
            for name, ids in names.items():
                yield from ((f"{base}.{name}", nodes[id]) for id in ids if id in nodes and id.endswith(f".{name}"))

    def _contact(self, node: Node, line: int, name: str, route: Route, doubt: int) -> Contact:
        package = self.package_of(name) or self._package_holding(route.chain[0].id)
        route = extended(route, Hop(self._consumer.surface.repo, node.id), doubt)
        return Contact(
            node.id, node.path, line, self.repo, "package", package, spelled(name), route, node.role == "test"
        )

    def _package_holding(self, id: str) -> str:
        return self._homes.get(id.partition("::")[0]) or (self._packages[0].name if self._packages else "")

    @cached_property
    def _homes(self) -> dict[str, str]:
        return {id.partition("::")[0]: self.package_of(name) for name, id in self.head.offer.modules.items()}


def share_out(consumer: Web, providers: Sequence[Provider]) -> None:
    """Give each provider what the consumer takes from it, directly or through another's re-exports and classes."""
    for node in consumer.surface.nodes:
        language = consumer.language(node)
        for take in node.takes:
            names = [take.name]
            for name in islice(names, _MOST_NAMES):
                for provider in (each for each in providers if each.package_of(name, language)):
                    provider.takings.append((node, replace(take, name=name)))
                    names += sorted((provider.head.meaning(name) or Meaning()).elsewhere.difference(names))
    users = [provider for provider in providers if provider.takings]
    for user in users:
        handed = handed_on(user.affected.surface.offer)
        for provider in providers:
            provider.handed += [dotted for dotted in handed if provider is not user and provider.package_of(dotted)]
            if provider.handed and provider not in users:
                users.append(provider)


def handed_on(offer: Offer) -> list[str]:
    """The outside classes whose instances an offer's users may come by."""
    names = {base for id, holder in offer.holders.items() if not is_module(id) for base in holder.outside}
    names |= {each[1:] for classes in offer.yields.values() for each in classes if each.startswith(ELSEWHERE)}
    return sorted(names) if offer.packages else []
