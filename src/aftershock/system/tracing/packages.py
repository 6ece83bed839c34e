"""Where one repository touches what a change affects in the packages of another.

A name that is imported is `exact`. A member of something whose class an annotation or a constructor tells is
`inferred`. A member that only fits by name is `possible`, and counts only for classes that the consumer can come by.
Something is broken only if the base had it, and the head certainly does not.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Final, NamedTuple

from msgspec.structs import replace

from aftershock.model.answers.cross_repo import NamedContract
from aftershock.model.facts import WHOLE, Trait
from aftershock.model.graph import Confidence, is_module
from aftershock.model.graph.traversal import grouped
from aftershock.model.system.surface import ELSEWHERE, RESULT, Holder, Member, NameUse, PublicApi, UseFlag
from aftershock.system.surfaces.surface import Surface
from aftershock.system.tracing.chains import Affected, Breakage, Chain, Contact
from aftershock.system.tracing.namespace import Meaning, Namespace, spelled
from aftershock.system.tracing.reachability import affected_on_import, dependants, live_definitions

_MOST_NAMES: Final = 32
"""That one use is followed under, since repositories may re-export from each other without end."""


class _Loss(NamedTuple):
    """A name that means something else at the head than it did at the base."""

    chain: Chain
    missing: str = ""
    reason: str = ""
    """Why that certainly breaks the use, if it does."""


class Provider:
    """One affected repository, as one consumer sees it."""

    def __init__(self, affected: Affected, consumer: Surface) -> None:
        self.affected, self._surface, self._consumer = affected, affected.surface, consumer
        self._repo, self._holders = affected.surface.repo, affected.surface.api.holders
        self.head, self._base = Namespace(affected.surface.api), Namespace(affected.before or PublicApi())
        self._packages = sorted({*self.head.api.packages, *self._base.api.packages})
        self.uses: list[tuple[str, NameUse]] = []
        """The consumer's uses of its names, each with the user's id."""
        self.escaped: list[str] = []
        """The dotted names of its classes that reach the consumer through other repositories."""

    def package_of(self, dotted: str, language: str | None = None) -> str:
        return next((it.name for it in self._packages if it.holds(dotted) and language in (None, it.language)), "")

    def contacts(self) -> Iterator[Contact | Breakage]:
        if not self.uses and not self.escaped:
            return
        yield from self._by_member_name()
        yield from self._by_overriding()
        for user, use in self.uses:
            yield from (self._contact(user, use.line, use.name, *each) for each in self._chains(use))
            if loss := self._loss(use):
                yield self._contact(user, use.line, use.name, loss.chain, "exact")
                if loss.reason:
                    package = NamedContract(self._repo, "package", self.package_of(use.name))
                    yield Breakage(user, use.line, loss.missing, loss.reason, package)

    def passes_on(self, dotted: str) -> bool:
        """Whether whoever is handed something of this name may be affected."""
        targets = self.meaning(dotted).targets
        holders = [self._holders.get(each, Holder()) for id in targets for each in self.head.lineage(id)]
        members = [id for holder in holders for ids in holder.names.values() for id in ids]
        return bool(self._loss(NameUse(dotted, 0))) or any(
            id in self.affected.definitions for id in (*targets, *members)
        )

    def meaning(self, dotted: str) -> Meaning:
        """At the head."""
        return self.head.meaning(dotted) or Meaning()

    @cached_property
    def _asked(self) -> dict[str, list[tuple[str, Member]]]:
        """By name, the members that the consumer may use on an object of ours, each with the user's id."""
        consumer, languages = self._consumer, {package.language for package in self._packages}
        users = (id for id in consumer.uses if consumer.graph.file_of(id).language in languages)
        asked = [(id, member) for id in users if not consumer.is_aside(id) for member in consumer.uses[id].members]
        for id, use in self.uses:
            unresolved = sorted(self.meaning(use.name).rest) if not use.how & UseFlag.IMPLICIT else ()
            asked += ((id, Member(name, use.line, UseFlag.CALLED)) for name in unresolved)
        return grouped((member.name, (id, member)) for id, member in asked)

    @cached_property
    def _live(self) -> set[str]:
        """What of ours the consumer may run."""
        roots: set[str] = set()
        name_uses = (use for id, use in self.uses if not self._consumer.is_aside(id))
        for use in (*name_uses, *(NameUse(name, 0, UseFlag.TYPE) for name in self.escaped)):
            meaning = self.meaning(use.name)
            roots |= {id for id, _ in self._used(use)} | meaning.targets | meaning.held
        overrides = (each for _, use in self.uses for each in self._overrides(use))
        return live_definitions(self._surface, roots, self._asked, overrides)

    @cached_property
    def _reached(self) -> dict[str, Chain]:
        """What of that depends on the change."""
        seeds = {id: chain for id, chain in self.affected.seeds.items() if id in self._live}
        return dependants(self._surface, seeds, self._live)[0]

    @cached_property
    def _on_import(self) -> dict[str, Chain]:
        return affected_on_import(self._surface, self.affected.seeds, self.affected.definitions)

    @cached_property
    def _overriders(self) -> dict[tuple[str, str], list[str]]:
        """By class and name, the classes below it that declare that member."""
        return grouped(((base, name), id) for id, it in self._holders.items() for base in it.bases for name in it.names)

    def _overrides(self, use: NameUse) -> Iterator[tuple[str, str]]:
        """The overrides that a use of an instance's member may land on, each with its class."""
        meaning, name = self.meaning(use.name), use.name.rpartition(".")[2]
        for held in sorted(meaning.held) if meaning.on_instance and not use.how & UseFlag.OWN else ():
            for holder in self._overriders.get((held, name), ()):
                yield from ((id, holder) for id in self._holders[holder].names[name])

    def _used(self, use: NameUse) -> Iterator[tuple[str, Confidence]]:
        """The definitions that a use may run or read."""
        if use.how & (UseFlag.IMPORTED | UseFlag.TYPE):
            return
        meaning = self.meaning(use.name)
        is_named = meaning.is_declared and (RESULT not in use.name or use.how & UseFlag.OWN)
        found: Confidence = "exact" if is_named else "inferred"
        made: Confidence = (
            found if use.how & UseFlag.CALLED else "inferred" if use.how & UseFlag.EXTENDED else "possible"
        )
        yield from ((id, found) for id in sorted(meaning.through))
        for target in sorted(meaning.targets):
            if use.name.endswith(RESULT):  # an instance, which is called or passed on
                yield target, "possible"
            elif whole := self.head.member(target, WHOLE) if is_module(target) else (target,):
                for id in whole:
                    yield id, found
                    yield from ((constructor, made) for constructor in self.head.constructors(id))
            elif holder := self._holders.get(target):  # a module that is passed on
                yield from ((id, "possible") for name, ids in holder.names.items() if name in self._asked for id in ids)

    def _chains(self, use: NameUse) -> Iterator[tuple[Chain, Confidence]]:
        """Each way from what a use means to the change, with the confidence of the use itself."""
        if (meaning := self.head.meaning(use.name)) is None:
            return
        yield from ((self._reached[id], confidence) for id, confidence in self._used(use) if id in self._reached)
        overrides = (id for id, holder in self._overrides(use) if holder in self._live)
        yield from ((self._reached[id], "possible") for id in overrides if id in self._reached)
        if use.how & UseFlag.TYPE and not use.how & UseFlag.IMPORTED:
            seeds = self.affected.seeds
            yield from ((seeds[id], "possible") for id in sorted(meaning.targets & seeds.keys()))
        elif use.how & UseFlag.IMPORTED and not use.how & UseFlag.TYPE:
            parts = use.name.split(".")
            modules = (self.head.api.modules.get(".".join(parts[:end])) for end in range(1, len(parts) + 1))
            yield from ((self._on_import[id], "possible") for id in modules if id in self._on_import)

    def _loss(self, use: NameUse) -> _Loss | None:
        base, repo, is_guarded = self._base, self._repo, use.how & UseFlag.GUARDED
        if (was := base.meaning(use.name)) is None or was.missing:
            return None
        now = self.head.meaning(use.name) or Meaning(missing=self._module_at_base(use.name))
        if use.how & UseFlag.CALLED and self.head.is_bare_module(now) and not base.is_bare_module(was):
            now = Meaning(missing=use.name)
        named = min(was.targets or was.through, default=spelled(use.name))
        if now.missing:
            if is_guarded or not (base.meaning(now.missing) or Meaning()).exists or self._may_be_supplied(now.missing):
                return _Loss(Chain.at(repo, named, "possible"))
            missing = spelled(now.missing).replace(RESULT, "")
            return _Loss(Chain.at(repo, named), missing, f"uses {missing}, which {repo} no longer offers")
        fitted = use.call and not is_guarded and base.misfit(was, use.call) == ""
        if use.call and fitted and (why := self.head.misfit(now, use.call)) and not self._may_be_supplied(use.name):
            missing = spelled(use.name).replace(RESULT, "")
            return _Loss(Chain.at(repo, min(now.targets)), missing, f"calls {missing}, which now {why}")
        if (was.targets, was.elsewhere) == (now.targets, now.elsewhere) or use.how & (UseFlag.IMPORTED | UseFlag.TYPE):
            return None
        return _Loss(Chain.at(repo, min(now.targets, default=named), "inferred"))

    def _module_at_base(self, dotted: str) -> str:
        modules = (name for name in self._base.api.modules if f"{dotted}.".startswith(f"{name}."))
        return max(modules, key=len, default=dotted)

    def _may_be_supplied(self, dotted: str) -> bool:
        """Whether it is a member of an instance that a subclass, ours or the consumer's, may supply."""
        holder, _, name = dotted.rpartition(".")
        if not holder.endswith(RESULT):
            return False
        classes = self.meaning(holder).targets
        if any((each, name) in self._overriders for each in classes):
            return True
        is_ours = self.head.meaning(dotted) is not None and any(self.head.member(each, name) for each in classes)
        return name in self._members_of_subclasses and not is_ours

    @cached_property
    def _members_of_subclasses(self) -> set[str]:
        """The names that the consumer declares in classes which extend ours."""
        holders = self._consumer.api.holders.values()
        return {name for holder in holders if any(map(self.package_of, holder.outside)) for name in holder.names}

    def _by_member_name(self) -> Iterator[Contact]:
        """The uses of a member on an unknown receiver, where one of that name is reached or gone."""
        found: list[tuple[tuple[str, bool], Chain]] = []
        for id in sorted(id for id in self._live if id in self._holders and not is_module(id)):
            names, old_names = self._holders[id].names, self._base.api.holders.get(id, Holder()).names
            for name in sorted(self._asked.keys() & {*names, *old_names}):
                if name not in names:
                    found.append(((name, False), Chain.at(self._repo, f"{id}.{name}", "possible")))
                for member in (
                    self._surface.graph.definitions[it] for it in names.get(name, ()) if it in self._reached
                ):
                    must_be_called = member.kind == "method" and not member.traits & Trait.PROPERTY
                    found.append(((name, must_be_called), self._reached[member.id]))
        for (name, must_be_called), chains in grouped(found).items():
            chain = min(chains, key=lambda it: it.rank)
            for user, use in self._asked[name]:
                if use.how & UseFlag.CALLED or not must_be_called or not use.how & UseFlag.UNKNOWN:
                    yield self._contact(user, use.line, f".{name}", chain, "possible")

    def _by_overriding(self) -> Iterator[Contact]:
        """The consumer's overrides of a member that is changed or gone, or that changed code calls."""
        seeds = self.affected.seeds
        callers = {
            edge.target: id for id in sorted(seeds) if id in self._reached for edge in self._surface.outgoing(id)
        }
        for dotted, user in self._consumer_overrides():
            line, targets = self._consumer.graph.definitions[user].start_line, self.meaning(dotted).targets
            for target in sorted(targets):
                if target in seeds:
                    yield self._contact(user, line, dotted, seeds[target], "inferred")
                elif target in callers:
                    yield self._contact(user, line, dotted, seeds[callers[target]], "possible")
            if not targets and (was := self._base.meaning(dotted)) and was.targets:
                yield self._contact(user, line, dotted, Chain.at(self._repo, min(was.targets)), "inferred")

    def _consumer_overrides(self) -> Iterator[tuple[str, str]]:
        """Each member of a class that extends one of ours: the dotted name that it would override, and its id."""
        defined = self._consumer.graph.definitions
        for subclass, holder in self._consumer.api.holders.items():
            for base in filter(self.package_of, holder.outside) if not is_module(subclass) else ():
                for name, ids in holder.names.items():
                    yield from ((f"{base}.{name}", id) for id in ids if id in defined and id.endswith(f".{name}"))

    def _contact(self, user: str, line: int, name: str, chain: Chain, confidence: Confidence) -> Contact:
        package = self.package_of(name) or self._packages_by_path.get(chain.steps[0].id.partition("::")[0])
        contract = NamedContract(self._repo, "package", package or (self._packages[0].name if self._packages else ""))
        return Contact(user, line, contract, spelled(name), chain.used_by(self._consumer.repo, user, confidence))

    @cached_property
    def _packages_by_path(self) -> dict[str, str]:
        return {id.partition("::")[0]: self.package_of(name) for name, id in self.head.api.modules.items()}


def share_out(consumer: Surface, providers: Sequence[Provider]) -> None:
    """Give each provider what the consumer uses of it, directly or through another's re-exports and classes."""
    for user, use in consumer.name_uses():
        names, language = [use.name], consumer.graph.files[user.path].language
        for name in islice(names, _MOST_NAMES):  # which grows by the names that it is re-exported from
            for provider in (each for each in providers if each.package_of(name, language)):
                provider.uses.append((user.id, replace(use, name=name)))
                names += sorted(provider.meaning(name).elsewhere.difference(names))
    used = [provider for provider in providers if provider.uses]
    for middle in used:  # which grows by the providers whose classes it hands on
        classes = escaping_classes(middle.affected.surface.api)
        for provider in providers:
            provider.escaped += [dotted for dotted in classes if provider is not middle and provider.package_of(dotted)]
            if provider.escaped and provider not in used:
                used.append(provider)


def escaping_classes(api: PublicApi) -> list[str]:
    """The outside classes whose instances an API's users may come by."""
    names = {base for id, holder in api.holders.items() if not is_module(id) for base in holder.outside}
    names |= {each[1:] for classes in api.yields.values() for each in classes if each.startswith(ELSEWHERE)}
    return sorted(names) if api.packages else []
