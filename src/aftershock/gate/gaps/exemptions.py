"""Find the parts of a repository that its team does not test, so that a gap there is no reason to block.

All is judged as it stood at the base, so a change cannot make its own exception. We err towards the plain rule: a
handful of functions shows no habit.
"""

import re
from collections import Counter
from collections.abc import Container
from functools import cached_property
from typing import Final

from aftershock.gate.reach.tested import needs_test
from aftershock.languages import is_document, is_embedded
from aftershock.model.change import Change
from aftershock.model.globs import matcher
from aftershock.model.graph import Basis, Graph, module_id
from aftershock.model.paths import ancestors, dirname
from aftershock.model.policy import Policy

SIZEABLE: Final = 20
"""How many functions a part needs before the lack of tests in it is a habit."""

_CHORE: Final = re.compile(
    r"""(?i)(^|[/_.-])(release|releasing|deploy|publish|bump|changelog|maint|maintenance|housekeeping|backfill|seed
    | codegen|ci|hack|dev|devtools|devops|ops|packaging|build|extras?|contrib|scripts?)([/_.-])""",
    re.VERBOSE,
)
_ERRAND: Final = re.compile(r"(?i)(^|[/_.-])(gen|regen|generate|update|clean|cleanup|prune|misc|tasks)[/_.-]")
"""These words tell a chore only in a file that is run as a program."""
_PRODUCT: Final = re.compile(r"(^|/)(src|lib|app)/")


class Exemptions:
    def __init__(self, graph: Graph, change: Change, tested: Container[str], policy: Policy) -> None:
        self._graph, self._change, self._tested = graph, change, tested
        self._is_named_production = matcher(policy.files.production)
        self._languages = {*change.baseline.languages, *(file.language for file in graph.files.values() if file.tests)}

    def of(self, path: str) -> str:
        """Why the gaps in a file do not block; "" if they do."""
        if self._graph.files[path].language not in self._languages:
            return "the project has no tests in its language"
        if is_embedded(path) and not self._counts[0][self._kind(path), ""]:
            return "the project tests none of its components"
        if path in self._change.baseline.marked:
            return "it is marked as generated"
        if self._is_script(path) and not self._is_named_production(path):
            return "it is in a maintenance script"
        part = self._untested_part(path)
        return "" if part is None else f"{part or 'the repository'} was mostly untested"

    def _is_script(self, path: str) -> bool:
        """It is named as a chore, lies outside the product, and only other such files use it."""
        graph = self._graph
        edges = (edge for it in graph.files[path].definitions for edge in graph.incoming(it.id))
        users = {graph.path_of(edge.source) for edge in edges if edge.is_sure} | {path}
        is_packaged = any(edge.basis == Basis.PACKAGE for edge in graph.outgoing(module_id(path)))
        shipped = [user for user in users if graph.files[user].role == "production"]
        if (is_packaged and not self._is_started(path)) or any(map(_PRODUCT.search, shipped)):
            return False
        if any(map(self._is_started, shipped)):
            return all(_CHORE.search(it) or (_ERRAND.search(it) and not is_packaged) for it in shipped)
        # Deeper down, a library may well have releases or builds for its subject.
        return all(_CHORE.search(f"{it.partition('/')[0]}/") for it in shipped)

    def _is_started(self, path: str) -> bool:
        graph = self._graph
        has_main = any(it.is_function and it.title == "main" for it in graph.files[path].definitions)
        return has_main or any(edge.kind == "calls" for edge in graph.outgoing(module_id(path)))

    def _untested_part(self, path: str) -> str | None:
        """The nearest sizeable file or folder around a path, if neither it nor a nearer one was mostly tested."""
        (tested, total), kind = self._counts, self._kind(path)
        for part in _parts(path):
            key = kind, part
            if total[key] and 2 * tested[key] >= total[key]:
                return None
            if total[key] >= SIZEABLE:
                return part
        return None

    def _has_own_test(self, path: str) -> bool:
        """A template's is that of the component which takes it in."""
        graph = self._graph
        users = graph.importers(path)
        owners = (it for user in users if is_document(path) for it in graph.importers(graph.path_of(user)))
        return any(graph.role(it) == "test" for it in (*users, *owners))

    def _kind(self, path: str) -> str:
        """A team that tests a language's plain code may well leave its components untested."""
        return self._graph.files[path].language + " in markup" * is_embedded(path)

    @cached_property
    def _counts(self) -> tuple[Counter[tuple[str, str]], Counter[tuple[str, str]]]:
        """By kind and part, how many of the functions that the base had too were tested there, and their number."""
        graph, baseline = self._graph, self._change.baseline
        added = {item.definition.id for item in self._change.definitions if item.change == "added"}
        flipped = {*baseline.lost, *baseline.gained}
        tested: Counter[tuple[str, str]] = Counter()
        total: Counter[tuple[str, str]] = Counter()
        for path, file in graph.files.items():
            if file.role == "production":
                ids = [it.id for it in file.definitions if it.id not in added and needs_test(graph, it)]
                was_tested = sum((id in self._tested) != (id in flipped) for id in ids)
                # A test that loads the router reaches every page, and shows no habit of testing them.
                if is_embedded(path) and not self._has_own_test(path):
                    was_tested = 0
                for part in _parts(path):
                    tested[self._kind(path), part] += was_tested
                    total[self._kind(path), part] += len(ids)
        return tested, total


def _parts(path: str) -> list[str]:
    """The file, then each folder around it, and last the root as ""."""
    return [path, *(folder and f"{folder}/" for folder in ancestors(dirname(path)))]
