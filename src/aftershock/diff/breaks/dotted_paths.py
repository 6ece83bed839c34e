"""The dotted paths in strings and manifests that no longer name anything, such as those of middleware or a script.

A path is certainly broken if something is seen to load it: a framework's rule, a manifest, or code that reads the
definition which holds it and imports a computed name. A test's other strings are its mocks', or mere data.
"""

import re
from collections.abc import Iterator
from functools import cached_property

from aftershock import languages
from aftershock.diff.breaks.delta import MANIFEST, Delta
from aftershock.index.side import Side
from aftershock.languages.common.syntax.caveats import CERTAIN, Doubt, Fault, weakest
from aftershock.languages.protocol import EXTERNAL, ORPHAN, EntryPoint
from aftershock.link import Found, NameTable
from aftershock.model.change import Break
from aftershock.model.facts import Ref, ops
from aftershock.model.graph import LOADS, module_id
from aftershock.model.paths import dirname, join
from aftershock.model.samples import Sample, is_sample
from aftershock.model.wiring import Meaning


class DottedPaths:
    def __init__(self, delta: Delta) -> None:
        self._delta = delta
        self._may_lose = bool(
            delta.removed or delta.moved or delta.lost_names or delta.edited - delta.graph.files.keys()
        )

    def in_strings(self) -> Iterator[Break]:
        delta = self._delta
        for path in sorted({*delta.relinked, *delta.edited} & delta.graph.files.keys()):
            for block in delta.after.facts(path).blocks if self._may_lose or path in delta.edited else ():
                for op in block.ops:
                    if type(op) is ops.Named and op.meaning in (Meaning.TARGET, Meaning.LOADED):
                        yield from self._of_string(path, f"{path}::{block.owner}", op)

    def _of_string(self, path: str, source: str, op: ops.Named) -> Iterator[Break]:
        delta, is_loaded = self._delta, op.meaning is Meaning.LOADED
        if not is_loaded and (not self._may_lose or delta.head.linked.is_test(path)):
            return
        top, names = delta.head.linked.symbols(path, op.ref[0])[0].specifier, op.ref[1:]
        excuse = delta.certainty.excused(path, op.line, Fault.IMPORT | Fault.MEMBER, is_new=False)
        is_kept = path in delta.base.linked.files and bool(delta.base.linked.symbols(path, op.ref[0]))
        if is_loaded:
            yield from self._of_path(path, source, op.line, top, names, excuse, is_new=source in delta.changed)
        elif is_kept and delta.after.meaning(path, op.ref).missing and not self._is_name(path, ".".join((top, *names))):
            is_read = source not in delta.changed and source in self._read_by_loaders
            doubt = weakest(excuse, CERTAIN if is_read else "nothing loads what the string names")
            yield from self._of_path(path, source, op.line, top, names, doubt, is_new=False)

    def _is_name(self, path: str, string: str) -> bool:
        """Whether a framework looks it up among its own names, as it does a task's."""
        used = (usage.what.path[0] for usage in self._delta.head.linked.usages(path))
        return string in used or any(it.name == string for it in self._names.declared_in.get(path, ()))

    @cached_property
    def _names(self) -> NameTable:
        return self._delta.head.linked.name_table(())

    @cached_property
    def _read_by_loaders(self) -> set[str]:
        graph = self._delta.graph
        loaders = {guess.source for guess in graph.guesses_named(LOADS) if graph.role(guess.source) != "test"}
        reads = (edge for id in loaders for edge in graph.outgoing(id) if edge.confidence == "exact")
        return {edge.target for edge in reads if graph.definitions[edge.target].kind == "variable"}

    def in_manifests(self) -> Iterator[Break]:
        base, head = self._delta.base, self._delta.head
        manifests = [
            path for path in head.revision.tree.files if MANIFEST.search(path) and not is_sample(path, *Sample)
        ]
        edited = [path for path in manifests if base.revision.blob(path) != head.revision.blob(path)]
        for name in languages.SUFFIXES if self._may_lose or edited else ():
            find = languages.load(name).entry_points
            sample = next((path for path, file in self._delta.graph.files.items() if file.language == name), "")
            for entry in find(manifests if self._may_lose else edited, head.text) if find and sample else ():
                yield from self._of_entry(entry, sample, is_new=entry.manifest in edited)

    def _of_entry(self, entry: EntryPoint, sample: str, *, is_new: bool) -> Iterator[Break]:
        """It is imported as a file of its language beside the manifest would import it."""
        importer = join(dirname(entry.manifest), f"_{languages.suffix_of(sample)}")
        source = module_id(entry.manifest)
        yield from self._of_path(importer, source, entry.line, entry.names[0], entry.names[1:], CERTAIN, is_new=is_new)

    def _of_path(
        self, path: str, source: str, line: int, top: str, names: Ref, doubt: Doubt, *, is_new: bool
    ) -> Iterator[Break]:
        """With `is_new`, the path may never have named anything."""
        delta = self._delta
        was, now = (_meaning(side, path, top, names) for side in (delta.base, delta.head))
        if now is None:
            is_gone = was and was.identity and not delta.head.revision.blob(delta.base.target(path, top))
            for missing in was.identity if was and is_gone else ():
                yield from delta.loss(source, missing, line, weakest(doubt, f"an installed {top} takes its place"))
            return
        for holder, name, _ in now.missing[:1]:
            is_lost = was and was.identity
            doubt = weakest(doubt, delta.certainty.about_holder(holder, name, is_new=not is_lost))
            if was and is_lost:
                yield from delta.loss(source, was.identity[0], line, doubt)
            elif is_new and holder in delta.graph.files and not self._was_spelled(source, top, names):
                is_ignored = delta.untracked.is_ignored(join(dirname(holder), name + languages.suffix_of(holder)))
                if (doubt := weakest(doubt, "a build writes it" if is_ignored else CERTAIN)) is not None:
                    reason = f"names {'.'.join((top, *names))}, which does not exist"
                    yield Break(source, f"{holder}::{name}", line, reason, doubt=doubt)

    def _was_spelled(self, source: str, top: str, names: Ref) -> bool:
        text = self._delta.base.text(self._delta.old_path(source.partition("::")[0]))
        return bool(re.search(rf"\b{'[.:]'.join((top, *names))}\b".encode(), text))


def _meaning(side: Side, path: str, top: str, names: Ref) -> Found | None:
    """None if it is not the repository's. A member of anything but a module is taken for its holder."""
    module = side.target(path, top)
    if module in (EXTERNAL, ORPHAN):
        return None
    found = Found(definitions=(module_id(module),))
    for name in names:
        found = side.linked.exported(module, name)
        if not found.is_only_module:
            break
        module = found.modules[0] if found.modules else module
    return found
