"""Name resolution across repositories: what a dotted name that one uses means in the public API of another."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Final

from aftershock.model.facts import WHOLE, Parameter, Signature, Trait
from aftershock.model.fitting import misfit
from aftershock.model.graph import is_module
from aftershock.model.system.surface import ELSEWHERE, RESULT, Holder, PublicApi

_OPEN: Final = Holder(is_open=True)
_DEEPEST: Final = 32
"""The most parts of a module's name."""


@dataclass(slots=True)
class Meaning:
    targets: set[str] = field(default_factory=set)
    """What its last part stands for."""
    through: set[str] = field(default_factory=set)
    """The definitions that its earlier parts use."""
    held: set[str] = field(default_factory=set)
    """The classes whose instances it goes through."""
    rest: set[str] = field(default_factory=set)
    """The parts that could not be followed, and so may be any member of that name."""
    elsewhere: set[str] = field(default_factory=set)
    """The dotted names in a third repository that it leads to."""
    missing: str = ""
    """Its start, up to a part that certainly does not exist."""
    exists: bool = False
    is_declared: bool = True
    """No annotation was relied on to find it."""
    on_instance: bool = False
    """Its last part is a member of an instance, and not of a class or a module."""


class Namespace:
    def __init__(self, api: PublicApi) -> None:
        self.api = api
        self._meanings: dict[str, Meaning | None] = {}

    def meaning(self, dotted: str) -> Meaning | None:
        """None if the name is in no module of this API. Each part is looked up in what the part before it means."""
        if dotted not in self._meanings:
            parts = dotted.split(".")
            modules = (
                (self.api.modules.get(".".join(parts[:end])), end) for end in range(1, min(len(parts), _DEEPEST) + 1)
            )
            # `pkg.name` may be a submodule, and also something that the package binds to that name.
            ways = [self._follow(module, parts, end) for module, end in modules if module]
            whole = [way for way in ways if way.exists and not way.rest] or [way for way in ways if not way.missing]
            self._meanings[dotted] = next(iter(whole or ways[-1:]), None)
        return self._meanings[dotted]

    def member(self, holder: str, name: str) -> tuple[str, ...] | None:
        """What a holder declares or inherits under a name."""
        owners = [self.api.holders.get(each) for each in self.lineage(holder)]
        return next((owner.names[name] for owner in owners if owner and name in owner.names), None)

    def lineage(self, holder: str) -> tuple[str, ...]:
        found = self.api.holders.get(holder)
        return (holder, *found.bases) if found else ()

    def constructors(self, holder: str) -> list[str]:
        return [each for name in self.api.constructors for each in self.member(holder, name) or ()]

    def is_bare_module(self, meaning: Meaning) -> bool:
        """Whether it is certainly a module that cannot be called."""
        holders = [self.api.holders.get(id, _OPEN) if is_module(id) else _OPEN for id in meaning.targets]
        return bool(holders) and not any(each.is_open or WHOLE in each.names for each in holders)

    def misfit(self, meaning: Meaning, call: tuple[int, tuple[str, ...]]) -> str | None:
        """Why a call of something cannot fit it; "" if it fits, and None if that cannot be told."""
        targets, is_bound = sorted(meaning.targets), meaning.on_instance
        if len(targets) == 1 and (holder := self.api.holders.get(targets[0])):
            if is_module(targets[0]):
                targets = [*holder.names.get(WHOLE, ())]
            else:
                targets, is_bound = [] if holder.is_open else self.constructors(targets[0]), True
        if len(targets) != 1 or not meaning.is_declared or (accepts := self.api.accepts.get(targets[0])) is None:
            return None
        has_receiver = accepts.traits & Trait.TAKES_RECEIVER and (is_bound or accepts.traits & Trait.CLASS_METHOD)
        signature = Signature(tuple(Parameter(*each) for each in accepts.parameters))
        return misfit(signature, call[0] + bool(has_receiver), call[1])

    def _follow(self, module: str, parts: Sequence[str], start: int) -> Meaning:
        out, here, is_instance = Meaning(), {module}, False
        for place in range(start, len(parts)):
            part, rest = parts[place], parts[place:]
            out.elsewhere |= {".".join((each[1:], *rest)) for each in here if each.startswith(ELSEWHERE)}
            here = {each for each in here if not each.startswith(ELSEWHERE)}
            out.on_instance = is_instance
            if part == RESULT:
                here, is_instance = self._results(here, out, rest), True
            else:
                is_sure = out.is_declared and not out.elsewhere and not out.rest
                before, (here, is_lacking) = here, self._members(here, out, rest, is_instance=is_instance)
                if is_lacking and before and is_sure:
                    out.missing = ".".join(parts[: place + 1])
                    return out
                is_instance = False
            if not here:
                out.rest.update(parts[place + 1 :])
        out.elsewhere |= {each[1:] for each in here if each.startswith(ELSEWHERE)}
        out.targets = {each for each in here if not each.startswith(ELSEWHERE)}
        out.rest.discard(RESULT)
        out.exists = not out.rest
        return out

    def _results(self, callees: set[str], out: Meaning, rest: Sequence[str]) -> set[str]:
        made = set()
        for callee in self._unwrapped(callees):
            if callee in self.api.holders:
                made.add(callee)
            else:
                out.through.add(callee)
                made |= self._yielded(callee, out, rest[1:])
        out.held |= made
        return made

    def _members(
        self, holders: set[str], out: Meaning, rest: Sequence[str], *, is_instance: bool
    ) -> tuple[set[str], bool]:
        """Also whether every holder certainly lacks it."""
        name, found, is_lacking = rest[0], set[str](), True
        out.through |= set() if is_instance else {each for each in holders if not is_module(each)}
        for each in sorted(holders):
            is_direct = self.member(each, name) is not None
            was_lacking = is_lacking
            for holder in [each] if is_direct else sorted({each, *self._unwrapped({each})}):
                out.through |= {holder} - holders
                owners = [holder] if holder in self.api.holders else sorted(self._yielded(holder, out, rest))
                is_lacking &= holder in self.api.holders
                for owner in owners:
                    if (targets := self.member(owner, name)) is not None:
                        found.update(targets)
                        is_lacking = False
                        out.held |= set() if is_module(owner) else {owner}
                        continue
                    lineage = [self.api.holders[it] for it in self.lineage(owner) if it in self.api.holders]
                    between = (RESULT,) if is_instance or owner != holder else ()
                    out.elsewhere |= {".".join((base, *between, *rest)) for it in lineage[:1] for base in it.outside}
                    is_lacking &= not any(it.is_open for it in lineage)
                is_direct |= bool(found)
            if not is_direct and not is_lacking:
                out.rest.add(name)
                # What a module lacks is no less missing because its default export may have it.
                is_lacking = was_lacking and is_module(each) and not self.api.holders.get(each, _OPEN).is_open
        return found, is_lacking

    def _unwrapped(self, ids: set[str]) -> set[str]:
        """A module that is used as a value stands for what it has put in its own place."""
        return {each for id in ids for each in ((self.member(id, WHOLE) or ()) if is_module(id) else (id,))}

    def _yielded(self, id: str, out: Meaning, rest: Sequence[str]) -> set[str]:
        out.is_declared = False
        out.rest.update(rest)  # the value may be a collection of these, or of a class below one
        classes = self.api.yields.get(id, ())
        out.elsewhere |= {".".join((each[1:], RESULT, *rest)) for each in classes if each.startswith(ELSEWHERE)}
        return {each for each in classes if each in self.api.holders}


def spelled(dotted: str) -> str:
    return dotted.replace(f".{RESULT}", RESULT)
