"""The uses of a schema's name that nothing declares.

Code seldom shows which schema it is written against, and generated code may lag behind its schema. Either is a reason
for doubt.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

from aftershock.diff.breaks.delta import Delta
from aftershock.diff.schemas.addresses import Addresses
from aftershock.languages import suffix_of
from aftershock.languages.common.syntax.caveats import CERTAIN, RULED_OUT, Doubt, Fault, weakest
from aftershock.languages.schema.graphql import GRAPHQL
from aftershock.languages.schema.protobuf import FILE, REQUEST
from aftershock.link import Name, Resolution, Usage
from aftershock.model.change import Break
from aftershock.model.paths import dirname


class SchemaNames:
    def __init__(self, delta: Delta) -> None:
        self._delta, self._addresses = delta, Addresses(delta)
        self._before, self.after = (it.linked.name_table(it.revision.tree.files) for it in (delta.base, delta.head))

    def breaks(self, path: str, usage: Usage) -> Iterator[Break]:
        now, kind = self.after.resolve(path, usage), usage.what.namespace.name
        if not now.missing:
            return
        was, depth = self._before.resolve(self._delta.old_path(path), usage), len(now.steps)
        if len(was.steps) > depth:
            lost = was.steps[depth][0]
            name = lost.name if lost.what.holder in ("", FILE) else f"{lost.what.holder}.{lost.name}"
            reason = f"uses the {kind} {name}, which {lost.path} no longer declares"
            if any((it.name, it.what) == (lost.name, lost.what) for it in self.after.declared_in.get(lost.path, ())):
                reason = f"uses the {kind} {now.missing}, which does not exist, where it used {name}"
            yield from self.found(path, usage, lost.owner, reason, self._about_lost(path, usage, lost, was, now))
        elif (doubt := self._about_new(path, usage, now)) is not None:
            reason = f"uses the {kind} {now.missing}, which does not exist"
            yield from self.found(path, usage, now.missing, reason, doubt, is_new=True)

    def found(
        self, path: str, usage: Usage, missing: str, reason: str, doubt: Doubt, *, is_new: bool = False
    ) -> Iterator[Break]:
        """The break, unless the code around the use allows for it."""
        delta = self._delta
        excuse = delta.certainty.excused(path, usage.line, Fault.MEMBER | Fault.RAISED, usage.what.path, is_new=is_new)
        if delta.graph.files[path].role == "test" and usage.definition in delta.changed:
            doubt = weakest(doubt, "the test means it to fail")
        if doubt == CERTAIN and usage.what.namespace == GRAPHQL and usage.what.anchor:  # a schema's own uses have none
            doubt = (host := self._addresses.outside_host(path)) and f"it is sent to {host}"
        if (doubt := weakest(excuse, doubt)) is not None:
            yield Break(usage.definition, missing, usage.line, reason, doubt=doubt)

    def _about_lost(self, path: str, usage: Usage, lost: Name, was: Resolution, now: Resolution) -> Doubt:
        used, files = usage.what, self._delta.graph.files
        if (doubt := weakest(self._about_generated(path, usage, lost), used.doubt)) != CERTAIN:
            return doubt
        for supplier in self.after.suppliers(path, used.namespace, now.missing):
            return f"{supplier.path} supplies it in a way that is not read"
        if now.may_inherit and (
            lost.path not in files or _bases(now.steps[-1]) - _bases(was.steps[len(now.steps) - 1])
        ):
            return "a part of the schema that is not read has it"
        if lost.path not in files and _place(lost.path) not in self._places:
            return "the schema now comes from elsewhere"
        if lost.name.endswith(REQUEST):
            return "it is no longer meant to be called"
        strays = self._strays.get(used.namespace.name, {})
        return "it is written against another schema" if path in strays.values() else CERTAIN

    def _about_generated(self, path: str, usage: Usage, lost: Name) -> Doubt:
        """Where the module that code takes the name from is committed, that is what the code runs against."""
        head, used = self._delta.head, usage.what
        target = head.target(path, used.package) if used.package else ""
        if target.endswith("/") and any(dirname(it) == target[:-1] for it in self._delta.edited):
            return RULED_OUT  # it is generated anew, and the compiler's view of it decides
        if target in self._delta.edited and lost.name.encode() not in head.text(target):
            return CERTAIN
        is_committed = target.endswith("/") or target in head.linked.files
        return f"{target.rstrip('/')} is left as it is" if is_committed else CERTAIN

    def _about_new(self, path: str, usage: Usage, now: Resolution) -> Doubt:
        used, delta = usage.what, self._delta
        if not self._is_needed(path, usage, now) or usage.definition not in delta.changed:
            return RULED_OUT
        strays = self._strays.get(used.namespace.name, {})
        if now.missing in strays or not (now.steps or used.namespace.name in self._known):
            return RULED_OUT
        if len(now.steps) < used.anchor:
            return "it is written against another schema" if now.steps and not strays else RULED_OUT
        if strays:
            return f"the schema is not whole, as {min(strays.values())} assumes too"
        if now.steps and delta.graph.files[now.steps[-1][0].path].role == "auxiliary":
            return f"{now.steps[-1][0].path} is out of date"
        target = delta.head.target(path, used.package) if used.package else ""
        return f"{target} has it" if target.endswith("/") or target in delta.head.linked.files else CERTAIN

    def _is_needed(self, path: str, usage: Usage, found: Resolution) -> bool:
        """Whether a use shows by itself that the name which it misses should be declared."""
        used = usage.what
        is_open = found.may_inherit or self.after.suppliers(path, used.namespace, found.missing)
        return bool(found.missing and (found.steps or not used.anchor)) and not (
            used.is_likely or used.doubt or is_open
        )

    @cached_property
    def _strays(self) -> dict[str, dict[str, str]]:
        """For each namespace, the names that uses miss at the base already, each with a user."""
        found: dict[str, dict[str, str]] = {}
        linked = self._delta.base.linked
        for path in linked.files:
            for usage in (it for it in linked.usages(path) if it.what.namespace.is_schema):
                if self._is_needed(path, usage, was := self._before.resolve(path, usage)):
                    found.setdefault(usage.what.namespace.name, {}).setdefault(was.missing, path)
        return found

    @cached_property
    def _known(self) -> set[str]:
        return {name.what.namespace.name for names in self.after.declared_in.values() for name in names}

    @cached_property
    def _places(self) -> set[tuple[str, str]]:
        return {*map(_place, self._delta.graph.files)}


def _bases(names: Iterable[Name]) -> set[str]:
    return {base for name in names for base in name.what.bases}


def _place(path: str) -> tuple[str, str]:
    return dirname(path), suffix_of(path)
