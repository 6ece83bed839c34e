"""The uses that the linker cannot refute, though what they reached at the base is gone or takes other arguments.

A class with an outside base may have any member, and a decorated function any signature, so the graph holds no
complaint about them. That the base's edge led to what the change took away is reason enough for a doubt.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache, cached_property
from typing import Final

from aftershock.diff.breaks.delta import Delta, binder_of
from aftershock.diff.breaks.references import SUPER, Reference, importer
from aftershock.languages.common.syntax.caveats import RULED_OUT, Doubt, Fault, weakest
from aftershock.model.change import Break
from aftershock.model.facts import CallKind, Signature, Trait
from aftershock.model.fitting import misfit
from aftershock.model.graph import Basis, Dangling, Definition, Edge, FileGraph

_NAMING: Final = (Basis.WRITTEN, Basis.DECORATOR)
_UNLISTED: Final = "the module gets it from a star import, or from code that supplies any name"


class UnrefutedUses:
    def __init__(self, delta: Delta, settled: Collection[tuple[str, str]]) -> None:
        """`settled` are the users and members of which more is known already."""
        self._settled = {*settled}
        self._delta, self._certainty, self._graph = delta, delta.certainty, delta.graph
        self._before, self._after = delta.before, delta.after
        self._refuted = cache(lambda path: {(it.source, it.target) for it in delta.graph.files[path].misfits})

    # Names

    def of_names(self, now: FileGraph) -> Iterator[Break]:
        delta, definitions = self._delta, self._graph.definitions
        was = delta.was(delta.old_path(now.path))
        if was is None or not (delta.removed or delta.moved or self._lost_names):
            return
        reached = {(edge.source, definitions[edge.target].title) for edge in now.edges}
        reached |= {(use.source, use.name) for use in now.dangling}
        guessed = {(it.source, it.name) for it in now.guesses}
        own = {each.id for each in now.definitions}
        for edge in was.edges:
            if edge.kind == "imports" or edge.confidence == "possible" or edge.basis not in _NAMING:
                continue
            source, target = (delta.moved.get(each, each) for each in (edge.source, edge.target))
            gone = delta.removed.get(target) or definitions.get(target)
            is_taken = gone and (target in delta.removed or target != edge.target or gone.title in self._lost_names)
            use = source, gone.title if gone else ""
            if gone and is_taken and source in own and use not in reached and use not in self._settled:
                yield from self._of_edge(now, source, edge, gone, is_guessed=use in guessed)
        if self._lost_names and not binder_of(delta.head, now):
            yield from self._of_imports(now.path, {title for _, title in reached})

    @cached_property
    def _lost_names(self) -> set[str]:
        return set[str]().union(*self._delta.lost_names.values())

    @cached_property
    def _unsettled_names(self) -> set[str]:
        return self._lost_names - {title for _, title in self._settled}

    def _of_edge(
        self, now: FileGraph, source: str, edge: Edge, gone: Definition, *, is_guessed: bool
    ) -> Iterator[Break]:
        delta = self._delta
        holder = self._graph.definitions.get(delta.moved.get(gone.parent, gone.parent))
        if binder := binder_of(delta.head, now):
            is_kept = source not in delta.changed or is_guessed
            if is_kept and holder and holder.kind == "class" and binder.may_inherit(holder, gone.title):
                line = self._graph.definitions[source].start_line if now.path in delta.edited else edge.line
                yield from delta.loss(
                    source, edge.target, line, f"{holder.name} inherits it from code that is not read"
                )
            return
        old_path = self._before.linked.split(edge.source)[0]
        chains = {
            use.chain
            for uses in self._before.spelled(edge.source).values()
            for use in uses
            if use.line == edge.line
            and (use.chain[-1] == gone.title or edge.target in self._before.meaning(old_path, use.chain).definitions)
        }
        spelled = self._after.spelled(source)
        for use in (use for chain in sorted(chains) for use in spelled.get(chain[-1], ()) if use.chain == chain):
            if holder and holder.kind == "class":
                doubt = self._about_member(holder, gone, use)
            else:
                doubt = self._about_name(now.path, source, use)
            if doubt is not None:
                fault = Fault.MEMBER if use.chain[1:] else Fault.NAME
                excuse = self._certainty.excused(now.path, use.line, fault, use.chain[-1:], is_new=False)
                yield from delta.loss(source, edge.target, use.line, weakest(excuse, doubt))

    def _about_name(self, path: str, source: str, use: Reference) -> Doubt:
        found = self._after.meaning(path, use.chain)
        for holder, name, specifier in found.missing[:1]:  # the linker passes over all that a guard surrounds
            dangling = Dangling(source, holder, name, use.line, specifier)
            about = self._certainty.about_holder(holder, name, is_new=False)
            return weakest(self._certainty.about_user(path, dangling, is_new=False), about)
        if use.call and found.is_only_module:
            return "the module puts a function in its own place in a way that is not seen"
        is_own = not use.chain[1:] and not self._after.linked.symbols(path, use.chain[0])
        is_hidden = is_own and not found.identity and use.chain[0] not in self._after.linked.semantics(path).globals
        return _UNLISTED if is_hidden or found.is_unlisted else RULED_OUT

    def _about_member(self, holder: Definition, gone: Definition, use: Reference) -> Doubt:
        linked, name = self._after.linked, gone.title
        semantics = linked.semantics(holder.path)
        if semantics.is_special(name) or any(linked.own_member(each, name) for each in linked.lineage(holder.id)):
            return RULED_OUT
        lookup = linked.member(holder.id, name)
        if lookup.missing:
            return "the object is of another class, or is given the member at run time"
        if lookup.fallbacks:
            return f"{semantics.missing_member_method} of {holder.name} supplies it"
        # A method that called its namesake above was an override.
        is_override = any(each.chain[0] == SUPER for each in self._before.spelled(gone.id).get(name, ()))
        return (
            RULED_OUT
            if is_override or use.flags & CallKind.GUARDED
            else f"{holder.name} inherits it from code that is not read"
        )

    def _of_imports(self, path: str, reached: set[str]) -> Iterator[Break]:
        old, linked, lost = self._before.linked, self._after.linked, self._unsettled_names
        for entry in (it for it in self._after.facts(path).imports if it.name in lost and it.name not in reached):
            target = linked.target(path, entry.specifier)
            if target in old.files and linked.exported(target, entry.name).is_unlisted:
                excuse = self._certainty.excused(path, entry.line, Fault.IMPORT, [entry.name], is_new=False)
                for missing in old.exported(target, entry.name).identity:
                    yield from self._delta.loss(importer(path, entry), missing, entry.line, weakest(excuse, _UNLISTED))

    # Calls

    def of_calls(self) -> Iterator[Break]:
        for item in self._delta.definitions:
            target, linked = item.definition, self._after.linked
            if item.change != "modified" or not target.is_function or linked.semantics(target.path).binder:
                continue
            old, new = self._before.linked.signature(item.old_id or target.id), linked.signature(target.id)
            if old and new and old.parameters != new.parameters and not (old.traits | new.traits) & Trait.PROPERTY:
                for edge in self._graph.incoming(target.id):
                    if (
                        edge.kind == "calls"
                        and edge.confidence != "possible"
                        and edge.basis in (Basis.WRITTEN, Basis.DISPATCH)
                    ):
                        yield from self._of_call(edge, target, old, new)

    def _of_call(self, edge: Edge, target: Definition, old: Signature, new: Signature) -> Iterator[Break]:
        path, linked = self._graph.definitions[edge.source].path, self._after.linked
        suffixes = linked.semantics(path).strict_suffixes
        if not path.endswith(suffixes) or not target.path.endswith(suffixes) or self._is_refuted(path, edge):
            return
        for use in self._calls_behind(path, edge, target):
            count, keywords = use.call or (0, ())
            on_class = self._after.meaning(path, use.chain[:-1] or (" ",)).is_class
            is_bound = use.chain[-1] != target.title or not on_class
            before, now = (misfit(it, count + _receivers(it, is_bound=is_bound), keywords) for it in (old, new))
            if now and not before:
                excuse = self._certainty.excused(path, use.line, Fault.CALL, is_new=False)
                if (doubt := weakest(excuse, self._about_call(edge, target, new))) is not None:
                    yield Break(edge.source, target.id, use.line, f"calls {target.id}, which now {now}", doubt=doubt)

    def _is_refuted(self, path: str, edge: Edge) -> bool:
        return (edge.source, edge.target) in self._refuted(path)

    def _calls_behind(self, path: str, edge: Edge, target: Definition) -> list[Reference]:
        """An edge has the line of its first call alone. The others are spelled like that one."""
        calls = defaultdict(list)
        for use in (use for uses in self._after.spelled(edge.source).values() for use in uses if use.call):
            calls[use.chain].append(use)
        lineage = self._after.linked.lineage
        is_constructor = target.title in self._after.linked.semantics(target.path).constructors

        def means_target(chain: tuple[str, ...]) -> bool:
            named = self._after.meaning(path, chain).definitions
            classes = (each for each in named if is_constructor and self._graph.definitions[each].kind == "class")
            is_made = any(target.parent in lineage(each) for each in classes)
            return is_made or target.id in named or (len(chain) > 1 and chain[-1] == target.title)

        first = [
            chain for chain, uses in calls.items() if any(use.line == edge.line for use in uses) and means_target(chain)
        ]
        return [use for use in calls[first[0]] if not use.flags & CallKind.SPREAD] if len(first) == 1 else []

    def _about_call(self, edge: Edge, target: Definition, signature: Signature) -> str:
        linked = self._after.linked
        if signature.traits & Trait.DECORATED:
            return f"a decorator or another definition gives {target.name} other parameters"
        if target.title in linked.semantics(target.path).constructors and linked.opaque_bases(target.parent):
            return "an outside base class handles the arguments"
        if edge.confidence == "exact":
            return "the call reaches other code at run time"
        return f"the object is never one whose {target.title} is this one"


def _receivers(signature: Signature, *, is_bound: bool) -> int:
    return bool(signature.traits & Trait.TAKES_RECEIVER and (is_bound or signature.traits & Trait.CLASS_METHOD))
