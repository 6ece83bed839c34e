"""The uses that the head refutes and the base bore out: of a name or a module that is gone, or of another signature."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import chain
from typing import Final

from aftershock import languages
from aftershock.diff.breaks.delta import MANIFEST, Delta, binder_of
from aftershock.diff.breaks.references import importer
from aftershock.diff.breaks.unlinked_uses import about_unbound
from aftershock.index.side import Side
from aftershock.languages.common.resolve.binding import Sealed
from aftershock.languages.common.syntax.caveats import CERTAIN, RULED_OUT, Doubt, Fault, weakest
from aftershock.languages.protocol import EXTERNAL, ORPHAN
from aftershock.model.change import Break
from aftershock.model.facts import MODULE, Binds, Trait
from aftershock.model.fitting import misfit
from aftershock.model.graph import Dangling, FileGraph, Misfit, module_id

_COMMENT: Final = re.compile(rb"(?m)(^|\s)(#|//).*")


class LostUses:
    def __init__(self, delta: Delta) -> None:
        self._delta, self._base, self._head, self._certainty = delta, delta.base, delta.head, delta.certainty
        self._misfitting = cache(lambda path: {it.source for it in was.misfits} if (was := delta.was(path)) else set())

    # Names

    def of_name(self, file: FileGraph, use: Dangling) -> list[Break] | None:
        """None if the base did not have it either."""
        delta, path = self._delta, file.path
        if (old := binder_of(self._base, file)) and (new := binder_of(self._head, file)):
            lost = old.lost(path, use)
            doubt = new.doubt(path, use) if lost else ""
            found = (delta.loss(use.source, it.id, use.line, it.doubt or doubt, it.fate) for it in lost)
            return [*chain.from_iterable(found)] if lost else None
        meant = self._at_base(path, use)
        found = (delta.loss(use.source, it, use.line, self._doubt(path, use, it)) for it in meant)
        return [*chain.from_iterable(found)] if meant else None

    def _doubt(self, path: str, use: Dangling, missing: str) -> Doubt:
        is_field = "::" in use.holder and self._is_field(missing)
        is_global = use.holder == path and not use.specifier and "::" not in missing
        return weakest(
            self._certainty.about_user(path, use, is_new=False),
            "" if use.specifier else self._certainty.about_holder(use.holder, use.name, is_new=False),
            about_unbound(self._delta, path, use, missing),
            "other code sets it on the object" if is_field else "",
            "it is a global" if is_global and not self._head.linked.semantics(path).lists_all_globals else "",
        )

    def _is_field(self, id: str) -> bool:
        """Whether it was only ever assigned to, and so was no definition."""
        path, key = self._base.linked.split(id)
        return all(symbol.binds == Binds.SLOT for symbol in self._base.linked.symbols(path, key))

    def _at_base(self, path: str, use: Dangling) -> Sequence[str]:
        """What a name that is now missing used to mean."""
        linked = self._base.linked
        if use.specifier:
            target = self._base.target(use.holder, use.specifier)
            if target in (EXTERNAL, ORPHAN):
                return ()
            return self._exported(target, use.name) if target in linked.files else [target]
        if use.holder == path and path in linked.files:
            return linked.name(path, use.name).identity
        if use.holder in linked.files or use.holder.endswith("/"):
            return self._exported(use.holder, use.name)
        if linked.split(use.holder)[0] not in linked.files:
            return ()
        declared = linked.member(use.holder, use.name).definitions
        holder = self._delta.graph.definitions.get(use.holder)
        if declared or not holder or holder.kind != "class":
            return declared
        owners = (each for each in linked.lineage(use.holder) if linked.own_member(each, use.name))
        return [f"{owner}.{use.name}" for owner in owners][:1]

    def _exported(self, module: str, name: str) -> Sequence[str]:
        linked = self._base.linked
        if not name:
            return [module_id(module)]
        if name == linked.semantics(module).default_export and self._delta.before.lacks_default(module):
            return ()
        found = linked.exported(module, name)
        # A name that a loop or a `global` statement binds is no definition.
        return found.identity or ([f"{module}::{name}"] if found.cells else ())

    # Calls

    def of_call(self, file: FileGraph, call: Misfit) -> list[Break] | None:
        """None if it did not fit at the base either."""
        new = self._head.linked.signature(call.target)
        if not new or not self._fitted(file.path, call, new.traits):
            return None
        excuse = self._certainty.excused(file.path, call.line, Fault.CALL, is_new=False)
        doubt = weakest(excuse, self._certainty.about_callee(file.path, call))
        reason = f"calls {call.target}, which now {misfit(new, call.positional, call.keywords)}"
        return [] if doubt is None else [Break(call.source, call.target, call.line, reason, doubt=doubt)]

    def _fitted(self, path: str, call: Misfit, traits: int) -> bool:
        """Whether a call would have worked at the base. `traits` are its target's at the head."""
        delta = self._delta
        old = self._base.linked.signature(delta.old_id(call.target))
        if old is None:  # such as a new constructor or override
            is_kept = bool(delta.was(path)) and call.source not in delta.changed
            return is_kept and call.source not in self._misfitting(path)
        # A method that became static, or the reverse, had one argument more or less if called on an instance.
        receiver = bool(old.traits & Trait.TAKES_RECEIVER) - bool(traits & Trait.TAKES_RECEIVER)
        counts = {call.positional, max(0, call.positional + receiver)}
        return any(not misfit(old, count, call.keywords) for count in counts)

    # Modules that now seem to be outside packages

    def of_modules(self) -> Iterator[Break]:
        delta, records = self._delta, self._head.linked.files
        is_laid_out_anew = self._base.linked.configuration != self._head.linked.configuration
        is_laid_out_anew |= bool(self._manifests)
        if not is_laid_out_anew and self._base.revision.blobs.keys() <= self._head.revision.tree.files.keys():
            return
        relinked = {*delta.relinked}
        for path in (path for path in records if path in relinked or (is_laid_out_anew and records[path].declares)):
            found = ((specifier, self._lost_module(path, specifier)) for specifier in records[path].targets)
            if lost := {specifier: each for specifier, each in found if each}:
                yield from self._uses_of_lost(delta.graph.files[path], lost)

    def _lost_module(self, path: str, specifier: str) -> tuple[str, str] | None:
        """The file that a specifier meant, with the doubt that it is lost."""
        project, old = self._head.revision.project(path), self._base.revision.project
        if isinstance(project, Sealed):
            if not project.lacks(path, specifier):
                return None
        elif self._head.target(path, specifier) != EXTERNAL:
            return None
        was = self._base.target(path, specifier)
        if was in (EXTERNAL, ORPHAN):
            return None
        if isinstance(project, Sealed):
            return None if isinstance(before := old(path), Sealed) and before.lacks(path, specifier) else (was, CERTAIN)
        doubt = self._as_dependency(path, specifier)
        if doubt is None or was not in self._base.revision.blobs:
            return None
        is_there = was in self._head.revision.tree.files
        return was, doubt or (f"something that is not read still leads {specifier} to it" if is_there else CERTAIN)

    def _as_dependency(self, path: str, specifier: str) -> Doubt:
        """Whether the change swaps a copy in the repository for the real package."""
        if specifier.startswith("."):
            return CERTAIN
        name = _plain(re.split(r"[./]", specifier.lstrip("@"))[0])
        language = languages.load(languages.language_name(path) or "")
        before, after = (
            {_plain(it) for it, _ in language.requirements(self._manifests, side.text)}
            for side in (self._base, self._head)
        )
        if any(f"{_plain(specifier)}/".replace(".", "/").startswith(f"{each}/") for each in after - before):
            return RULED_OUT

        def count(side: Side, manifest: str) -> int:
            return _plain(_COMMENT.sub(b"", side.text(manifest)).decode(errors="replace")).count(name)

        named = (each for each in self._manifests if count(self._head, each) > count(self._base, each))
        return next((f"a package that {each} now names supplies it" for each in named), CERTAIN)

    @cached_property
    def _manifests(self) -> list[str]:
        """Those that differ, with the other files that decide what an import means."""
        before, after = self._base.revision, self._head.revision
        paths = {path for path, _ in before.tree.files.items() ^ after.tree.files.items()}
        return sorted(filter(MANIFEST.search, paths))

    def _uses_of_lost(self, now: FileGraph, lost: dict[str, tuple[str, str]]) -> Iterator[Break]:
        delta, was = self._delta, self._delta.was(now.path)
        entries = [
            entry for entry in delta.after.facts(now.path).imports if entry.specifier in lost and not entry.spelled
        ]
        if now.path in self._head.linked.files and self._head.linked.semantics(now.path).binder:
            for entry in entries:
                reason = f"imports {entry.specifier}, which no module of its build provides any more"
                yield Break(module_id(now.path), entry.specifier, entry.line, reason)
            return
        uses, doubts = [], dict[str, list[Doubt]]()
        for entry in entries:
            doubt = self._certainty.excused(now.path, entry.line, Fault.IMPORT, [entry.name], is_new=False)
            doubts.setdefault(entry.specifier, []).append(doubt)
            uses.append((importer(now.path, entry), f"{entry.specifier}.{entry.name}", entry.line, doubt))
        # Where the import is caught, its users most likely know.
        needed = [specifier for specifier, each in doubts.items() if CERTAIN in each]
        for source, dotted in {*now.outside} - {*(was.outside if was else ())}:
            if any(f"{dotted}.".startswith(f"{each}.") for each in needed):
                uses.append((source, dotted, delta.graph.definitions[source].start_line, CERTAIN))
        for source, dotted, line, doubt in uses:
            specifier = max((each for each in lost if f"{dotted}.".startswith(f"{each}.")), key=len)
            name, (module, about) = dotted[len(specifier) + 1 :].partition(".")[0], lost[specifier]
            if name or source.endswith(MODULE) or line != delta.graph.definitions[source].start_line:
                for missing in self._exported(module, name):
                    yield from delta.loss(source, missing, line, weakest(doubt, about))


def _plain(name: str) -> str:
    return name.lower().replace("_", "-")
