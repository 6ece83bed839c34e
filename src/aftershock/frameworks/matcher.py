"""Applies the rules of one language's frameworks. They are indexed by name, since every call is put to them."""

import re
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import replace
from fnmatch import translate
from typing import Final, Generic, TypeVar

from aftershock.frameworks.routing import Serves, served
from aftershock.frameworks.rules import (
    BareViews,
    Base,
    Fixtures,
    Holds,
    Marks,
    Models,
    Rule,
    SiteRule,
    Spells,
    Wrappers,
)
from aftershock.frameworks.scans import Scans
from aftershock.languages.common.project.tooling import NEVER
from aftershock.languages.common.sites import Mark, Matcher, Site, SiteKind, Sites
from aftershock.languages.common.sites.expressions import Expression, Strings
from aftershock.languages.protocol import Project, Semantics
from aftershock.model.graph.traversal import grouped
from aftershock.model.wiring import Declared, FileRoute
from aftershock.model.wiring.text import Text

_NAMES_KEPT: Final = 20_000

_R = TypeVar("_R", SiteRule, Spells, Marks)


class RuleMatcher(Matcher):
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        at_sites = [rule for rule in rules if isinstance(rule, SiteRule)]
        self._by_kind = {kind: _Index(rule for rule in at_sites if rule.kind is kind) for kind in SiteKind}
        self._spellers = _Index(rule for rule in rules if isinstance(rule, Spells))
        self.scans = [rule for rule in rules if isinstance(rule, Scans)]
        self._marks = _Index(rule for rule in rules if isinstance(rule, Marks))
        self._serving = [rule for rule in rules if isinstance(rule, Serves)]
        starts = grouped((rule.kind, rule.starts) for rule in at_sites if rule.starts)
        self._patterns = {kind: re.compile("|".join(patterns).encode()) for kind, patterns in starts.items()}

    def names(self, kind: SiteKind) -> Container[str]:
        return self._by_kind[kind].names()

    def pattern(self, kind: SiteKind) -> re.Pattern[bytes]:
        return self._patterns.get(kind) or super().pattern(kind)

    def wants(self, kind: SiteKind, name: str, file: Sites) -> bool:
        return any(rule.is_for(file) for rule in self._by_kind[kind][name])

    def apply(self, site: Site) -> list[int]:
        return [
            value for rule in self._by_kind[site.kind][site.name] if rule.fits(site) and (value := rule.action(site))
        ]

    def spell(self, call: Expression, strings: Strings) -> list[Text] | None:
        found = (rule.speller(call, strings) for rule in self._spellers[call.name])
        return next((texts for texts in found if texts is not None), None)

    def has(self, name: str, mark: Mark) -> bool:
        return any(rule.mark is mark for rule in self._marks[name])

    def marked(self, mark: Mark) -> list[str]:
        return [name for name in self._marks.exact if self.has(name, mark)]

    def served(self, path: str, project: Project, blob: Callable[[str], str]) -> list[FileRoute | Declared]:
        return [*served(self._serving, path, project, blob)]

    def extend(self, semantics: Semantics) -> Semantics:
        """A language's semantics, with what its frameworks add."""
        effects = {name: it.effect for it in self._rules if isinstance(it, Models) for name in it.names.split()}
        views = tuple(f".{name}" for it in self._rules if isinstance(it, BareViews) for name in it.names.split())
        bases = [(name, it) for it in self._rules if isinstance(it, Base) for name in it.names.split()]
        return replace(
            semantics,
            functions={**semantics.functions, **effects},
            bare_views=views,
            wrappers=tuple(name for it in self._rules if isinstance(it, Wrappers) for name in it.names.split()),
            name_holders={it.names: it.holder for it in self._rules if isinstance(it, Holds)},
            base_members={
                **semantics.base_members,
                **{name: _among(it.has) for name, it in bases if it.has is not None},
            },
            base_fields={**semantics.base_fields, **{name: it.fields for name, it in bases if it.fields}},
            plugin_fixtures={it.package: it.names for it in self._rules if isinstance(it, Fixtures)},
            base_hooks={name: _among(it.calls) for name, it in bases if it.calls is not None},
            registering_bases=frozenset(name for name, it in bases if it.registers),
        )


def _among(names: str) -> Callable[[str], object]:
    return re.compile("|".join(map(translate, names.split())) or NEVER).match


class _Index(Generic[_R]):
    """The rules for each name. Those with a wildcard or a predicate are tried once for each name that is met."""

    def __init__(self, rules: Iterable[_R]) -> None:
        self.exact: dict[str, list[_R]] = {}
        self._open: list[tuple[Callable[[str], object], _R]] = []
        self._known: dict[str, list[_R]] = {}
        for rule in rules:
            if callable(rule.names):
                self._open.append((rule.names, rule))
            elif "*" in rule.names:
                self._open.append((_among(rule.names), rule))
            else:
                for name in rule.names.split():
                    self.exact.setdefault(name, []).append(rule)

    def names(self) -> Container[str]:
        """A plain dictionary where that will do, since it is quicker to ask."""
        return self if self._open else self.exact

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and bool(self[name])

    def __getitem__(self, name: str) -> list[_R]:
        found = self._known.get(name)
        if found is None:
            if len(self._known) >= _NAMES_KEPT:
                self._known.clear()
            found = self._known[name] = self.exact.get(name, []) + [rule for fits, rule in self._open if fits(name)]
        return found
