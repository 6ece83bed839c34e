"""One revision's references as its files spell them, for the few files in which something may be broken."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Final, NamedTuple

from aftershock import languages
from aftershock.index.side import Side
from aftershock.languages import suffix_of
from aftershock.languages.common.syntax.caveats import Caveats
from aftershock.languages.protocol import ORPHAN
from aftershock.link import Found, Missing
from aftershock.model.facts import FIRST_REGISTER, MODULE, Block, CallKind, Facts, Import, Ref, ops
from aftershock.model.graph import Dangling, FileGraph
from aftershock.model.graph.traversal import grouped
from aftershock.model.tree import MAX_SOURCE_BYTES

# What a chain starts with if not a name, and its step for a call. No key of a file's symbols has a space.
SELF: Final = " self"
SUPER: Final = " super"
LOCAL: Final = " local"
OTHER: Final = " other"
RESULT: Final = " ()"
_LONGEST: Final = 12


class Reference(NamedTuple):
    """A name, a member or a call."""

    chain: Ref
    line: int
    flags: int
    call: tuple[int, tuple[str, ...]] | None = None
    """The count of arguments by position, and the keywords."""


class References:
    def __init__(self, side: Side) -> None:
        self.side, self.linked = side, side.linked
        self.facts = cache(self._facts)
        self.caveats = cache(self._caveats)
        self.failed_imports = cache(self._failed_imports)
        self.blocks = cache(self._blocks_by_owner)
        self.spelled = cache(self._spelled)

    def dangling(self, file: FileGraph) -> list[Dangling]:
        """With what the linker is lenient about: all under a guard of any kind, and imports of a default export."""
        imports = (
            Dangling(importer(file.path, entry), holder, name, entry.line, specifier)
            for (holder, name, specifier), entries in self.failed_imports(file.path).items()
            for entry in entries
        )
        return sorted({*file.dangling, *imports, *self._guarded(file.path)})

    def _guarded(self, path: str) -> Iterator[Dangling]:
        default = self.linked.semantics(path).default_export
        for block in self.facts(path).blocks:
            if any(type(op) is ops.Member and op.flags & CallKind.GUARDED for op in block.ops):
                for use in _spelled_in(block):
                    name = use.chain[-1]
                    if use.flags & CallKind.GUARDED and use.chain[1:] and name.isidentifier() and name != default:
                        missing = (it for it in self.meaning(path, use.chain).missing if it[1:] == (name, ""))
                        yield from (Dangling(f"{path}::{block.owner}", it[0], name, use.line) for it in missing)

    def imports_behind(self, path: str, use: Dangling) -> Sequence[Import]:
        """The imports that fail for the same reason as a use."""
        failed = self.failed_imports(path)
        return failed.get((use.holder, use.name, use.specifier)) or failed.get((use.holder, "", use.specifier), ())

    def meaning(self, path: str, chain: Ref) -> Found:
        """What declarations alone tell of a chain."""
        return Found() if any(step[0] == " " for step in chain) else self.linked.ref(path, chain)

    def lacks_default(self, module: str) -> bool:
        outline, default = self.linked.outline(module), self.linked.semantics(module).default_export
        if outline is None or outline.exports is None or default in outline.exports:
            return False
        return not only_declares(module) and self.caveats(module).needs_default and "=" not in outline.exports

    def _failed_imports(self, path: str) -> Mapping[Missing, Sequence[Import]]:
        linked, found = self.linked, defaultdict(list)
        if linked.semantics(path).binder:
            return {}
        for entry in (each for each in self.facts(path).imports if not each.spelled):
            target = linked.target(path, entry.specifier)
            if target == ORPHAN:
                found[path, entry.name, entry.specifier].append(entry)
            elif entry.name and linked.is_module(target):
                for missing in linked.exported(target, entry.name).missing:
                    found[missing].append(entry)
                if entry.name == linked.semantics(path).default_export and self.lacks_default(target):
                    found[target, entry.name, ""].append(entry)
        return found

    def _facts(self, path: str) -> Facts:
        return self.side.revision.facts([path])[path]

    def _caveats(self, path: str) -> Caveats:
        revision = self.side.revision
        if path not in revision.blobs or revision.blobs[path] != revision.blob(path):
            return Caveats()
        language = languages.load(languages.language_name(path) or "")
        ((_, source),) = revision.tree.read_many([path], MAX_SOURCE_BYTES)
        return language.caveats(suffix_of(path), source) if source and language.caveats else Caveats()

    def _blocks_by_owner(self, path: str) -> Mapping[str, list[Block]]:
        return grouped((block.owner, block) for block in self.facts(path).blocks)

    def _spelled(self, source: str) -> Mapping[str, Sequence[Reference]]:
        """A definition's uses, by the last name of each."""
        path, owner = self.linked.split(source)
        found = defaultdict(list)
        for block in self.blocks(path).get(owner, ()) if path in self.linked.files else ():
            for use in _spelled_in(block):
                found[use.chain[-1]].append(use)
        shape = self.facts(path).outline.shapes.get(owner) if path in self.linked.files else None
        for base in filter(None, shape.bases if shape else ()):
            found[base[-1]].append(Reference(base, 0, CallKind.CALLEE))
        return found


def importer(path: str, entry: Import) -> str:
    return f"{path}::{entry.owner if entry.deferred else MODULE}"


def only_declares(path: str) -> bool:
    """Whether a file gives the types of code that is elsewhere."""
    return ".d." in path.rpartition("/")[2]


def _spelled_in(block: Block) -> Iterator[Reference]:
    chains: list[Ref] = [(OTHER,)] * FIRST_REGISTER
    for op in block.ops:
        chain: Ref = (OTHER,)
        match op:
            case ops.Name():
                yield Reference(chain := (op.key,), op.line, op.flags)
            case ops.Member():
                chain = (*(chains[op.holder] if len(chains[op.holder]) < _LONGEST else chain), op.name)
                if not op.flags & CallKind.IMPLICIT:
                    yield Reference(chain, op.line, op.flags)
            case ops.Call():
                chain = (*chains[op.callee][-_LONGEST:], RESULT)
                if not op.flags & (CallKind.IMPLICIT | CallKind.DECORATES):
                    passed = len(op.arguments) - len(op.keywords), op.keywords
                    yield Reference(chains[op.callee], op.line, op.flags | CallKind.CALLEE, passed)
            case ops.Receiver():
                chain = (SELF,)
            case ops.Super():
                chain = (SUPER,)
            case ops.Parameter():
                chain = (f"{LOCAL} {op.name}",)
        chains.append(chain)
