"""Walks over one surface's graph: back from a change, and forward from what another repository takes.

The forward walk is rapid type analysis. An override, a callback or a method that only fits by name counts once its
class or its function is known to be in use, so that one consumer is not charged with all that a library could do.
"""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from functools import cached_property
from heapq import heapify, heappop, heappush

from aftershock.model.facts import Trait
from aftershock.model.graph import Basis
from aftershock.model.system.surface import ELSEWHERE, Hop, Node, Route, Surface, Taken
from aftershock.system.surfaces.building import CALLS, CONFIDENCES, IMPORTS, POSSIBLE

_Use = tuple[str, int, int, bool]
"""A user's id, the doubt, the line, and whether it is a call of one callback among several."""


def doubt_of(route: Route) -> int:
    return CONFIDENCES.index(route.confidence)


def rank(route: Route) -> tuple[int, int, tuple[Hop, ...]]:
    return doubt_of(route), len(route.chain), route.chain


def extended(route: Route, hop: Hop, doubt: int) -> Route:
    return Route(CONFIDENCES[max(doubt, doubt_of(route))], (hop, *route.chain))


class Web:
    """A surface with the indexes that walks need."""

    def __init__(self, surface: Surface) -> None:
        self.surface = surface
        self.ids = [node.id for node in surface.nodes]
        self.nodes = dict(zip(self.ids, surface.nodes, strict=True))

    def language(self, node: Node) -> str:
        return self.surface.languages.get(node.path.rpartition(".")[2], "")

    def back(self, seeds: Mapping[str, Route], within: Container[str] | None = None) -> dict[str, tuple[Route, int]]:
        """All that depends on some definitions, each by its surest and then shortest way, and that way's line.

        `within` is what another repository may use. Which of several callbacks runs for that one is not known.
        """
        repo = self.surface.repo
        queue = [(doubt_of(it), len(it.chain), id, "", 0) for id, it in seeds.items() if id in self.nodes]
        heapify(queue)
        found: dict[str, tuple[Route, int]] = {}
        guessed: set[tuple[str, str, bool]] = set()
        while queue:
            doubt, length, id, via, line = heappop(queue)
            if id in found:
                continue
            found[id] = extended(found[via][0], Hop(repo, id), doubt) if via else seeds[id], line
            users = self._users.get(id, [])
            if (key := self._keys.get(id)) and key not in guessed:
                guessed.add(key)
                users = [*users, *self._guessers(key)]
            for user, added, at, has_rivals in users:
                if user not in found and (within is None or user in within):
                    further = POSSIBLE if has_rivals and within is not None else max(doubt, added)
                    heappush(queue, (further, length + 1, user, id, at))
        return found

    def loading(self, seeds: Container[str], reached: Mapping[str, Route]) -> dict[str, Route]:
        """The modules that run something reached as they are imported, and those that import them."""
        repo = self.surface.repo
        found: dict[str, Route] = {}
        for id, route in sorted(reached.items(), key=lambda item: rank(item[1])):
            node = self.nodes[id]
            if node.kind == "module":
                called = (self.ids[it.target] for it in node.links if it.kind == CALLS and it.doubt < POSSIBLE)
                if id in seeds or any(each in reached and doubt_of(reached[each]) < POSSIBLE for each in called):
                    found[id] = route
        pending = list(found)
        for id in pending:
            for importer in self._importers.get(id, ()):
                if importer not in found:
                    found[importer] = extended(found[id], Hop(repo, importer), POSSIBLE)
                    pending.append(importer)
        return found

    def forward(self, roots: Iterable[str], members: Collection[str]) -> set[str]:
        """What may be in use, given some definitions and the names of the members that their user asks for."""
        holders, yields = self.surface.offer.holders, self.surface.offer.yields
        live: set[str] = set()
        asked = set(members)
        by_name: dict[str, list[str]] = defaultdict(list)
        by_holder: dict[str, list[str]] = defaultdict(list)
        # Top-level code may have put things in a registry, which hands them out to whoever asks.
        pending = [*roots, *(id for id, it in self.nodes.items() if it.kind == "module" and it.role == "production")]
        while pending:
            id = pending.pop()
            if id in live:
                continue
            live.add(id)
            pending += by_holder.pop(id, ())
            pending += [each for each in yields.get(id, ()) if not each.startswith(ELSEWHERE)]
            node = self.nodes.get(id)
            if (holder := holders.get(id)) and node and node.kind != "module":
                pending += holder.bases
                for name, targets in holder.names.items():
                    (pending if name in asked else by_name[name]).extend(targets)
                    pending += yields.get(f"{id}.{name}", ()) if name in asked else ()
            for link in node.links if node else ():
                target = self.ids[link.target]
                owner = target.rpartition(".")[0]
                if link.doubt == POSSIBLE and self.is_aside(self.nodes[target]):
                    continue
                if link.basis not in (Basis.DISPATCH, Basis.CALLBACK):
                    pending += [target] if link.kind != IMPORTS else ()
                elif owner in holders:
                    (pending if owner in live else by_holder[owner]).append(target)
                elif link.basis == Basis.DISPATCH or self._may_be_registered(self.nodes[target]):
                    pending.append(target)
            for member in node.members if node else ():
                if member.how & Taken.UNKNOWN and member.name not in asked:
                    asked.add(member.name)
                    pending += by_name.pop(member.name, ())
        return live

    def is_aside(self, node: Node) -> bool:
        """Whether it is an example or a script: auxiliary, and neither offered nor imported by the product."""
        return node.role == "auxiliary" and node.path not in self._product

    @staticmethod
    def _may_be_registered(node: Node) -> bool:
        """A decorator keeps a function without any edge leading to it."""
        return bool(node.traits & Trait.DECORATED) and "." not in node.name

    @cached_property
    def _product(self) -> set[str]:
        """The paths of the production files, and of the generated or vendored ones that go with them."""
        imported: dict[str, set[str]] = defaultdict(set)
        for node in self.surface.nodes:
            imported[node.path].update(self.surface.nodes[it.target].path for it in node.links if it.kind == IMPORTS)
        paths = {node.path for node in self.surface.nodes if node.role == "production"}
        paths |= {id.partition("::")[0] for id in self.surface.offer.modules.values()}
        pending = list(paths)
        for path in pending:
            pending += imported[path] - paths
            paths |= imported[path]
        return paths

    @cached_property
    def _users(self) -> dict[str, list[_Use]]:
        users = defaultdict(list)
        for id, node in self.nodes.items():
            callbacks = sum(link.basis == Basis.CALLBACK for link in node.links)
            for link in node.links:
                if link.kind != IMPORTS:
                    has_rivals = link.basis == Basis.CALLBACK and callbacks > 1
                    users[self.ids[link.target]].append((id, link.doubt, link.line, has_rivals))
        return users

    @cached_property
    def _importers(self) -> dict[str, list[str]]:
        importers = defaultdict(list)
        for id, node in self.nodes.items():
            for link in node.links:
                if link.kind == IMPORTS:
                    importers[self.ids[link.target]].append(id)
        return importers

    @cached_property
    def _keys(self) -> dict[str, tuple[str, str, bool]]:
        """As the first of `Graph.guess_keys`."""
        keys = {}
        for id, node in self.nodes.items():
            if request := self.surface.handlers.get(id):
                keys[id] = self.language(node), request, True
            elif node.kind == "method" and node.role != "test":
                keys[id] = self.language(node), node.name.rpartition(".")[2], bool(node.traits & Trait.PROPERTY)
        return keys

    @cached_property
    def _guesses(self) -> dict[tuple[str, str], list[tuple[str, int, int]]]:
        guesses = defaultdict(list)
        for id, node in self.nodes.items():
            for member in node.members:
                if member.how & Taken.UNKNOWN:
                    guesses[self.language(node), member.name].append((id, member.how, member.line))
        return guesses

    def _guessers(self, key: tuple[str, str, bool]) -> Iterator[_Use]:
        language, name, is_property = key
        for id, how, line in self._guesses.get((language, name), ()):
            if is_property or how & Taken.CALLED:
                yield id, POSSIBLE, line, False
