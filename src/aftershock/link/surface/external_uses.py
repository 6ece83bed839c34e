"""What each definition takes from outside the repository.

The linker forgets which outside name a value was as soon as it is called. Here each block is read once more, alone,
so that `Map(rules).bind(host)` and a parameter annotated `Map` are known for what they are. Where that fails, only
the member's name is kept. We err towards too many members, and guard every use whose failure is not certain.
"""

from collections import defaultdict
from collections.abc import Collection
from typing import Final

from msgspec import msgpack
from msgspec.structs import replace

from aftershock.languages.protocol import EXTERNAL, Effect
from aftershock.link.incremental.linked import RecordedWorld
from aftershock.link.incremental.revision import Revision
from aftershock.link.resolve import values as v
from aftershock.link.resolve.names import Found
from aftershock.link.resolve.values import NO_VALUES, Value, Values
from aftershock.link.surface.public_api import is_foreign
from aftershock.model.facts import FIRST_REGISTER, MODULE, Binds, Block, CallKind, Facts, Form, Ref, Type, ops
from aftershock.model.graph import FileGraph, Graph
from aftershock.model.system.surface import RESULT, Member, NameUse, UseFlag, Uses

_MOST_CALLS: Final = 3
"""In one dotted name. Each multiplies the names, and few annotations lead further."""
_COUNTABLE: Final = CallKind.NEW | CallKind.CALLEE | CallKind.GUARDED
_STANDARD: Final = frozenset({Value("!")})
"""Beside the linker's values: something of the standard library that is not yet called."""


def uses_of(revision: Revision, world: RecordedWorld, graph: Graph) -> dict[str, Uses]:
    """By the id of each definition that has any."""
    uses: dict[str, Uses] = {}
    for path, facts in revision.encoded(graph.files).items():
        uses |= _Reader(revision, world, graph.files[path]).read(msgpack.decode(facts, type=Facts))
    return uses


class _Reader:
    def __init__(self, revision: Revision, world: RecordedWorld, file: FileGraph) -> None:
        self._world, self._file, self._path = world, file, file.path
        self._project = revision.project(file.path)
        self._names = world.names
        self._semantics = world.semantics(file.path)
        self._is_strict = file.path.endswith(self._semantics.strict_suffixes)
        self._name_uses: dict[str, set[NameUse]] = defaultdict(set)
        self._members: dict[str, dict[tuple[str, int], int]] = defaultdict(dict)
        self._source = ""
        self._optional: tuple[str, ...] = ()
        """The dotted names whose import may fail unharmed."""
        self._own = {(e.source, e.target.rpartition(".")[2], e.line) for e in file.edges if e.confidence == "exact"}

    def read(self, facts: Facts) -> dict[str, Uses]:
        self._read_imports(facts)
        for definition in self._file.definitions:
            shape = facts.outline.shapes.get(definition.name)
            for refs, how in ((shape.bases, UseFlag.EXTENDED), (shape.implements, UseFlag.TYPE)) if shape else ():
                for ref in filter(None, refs):
                    for dotted in _dotted(self._named(self._path, ref)):
                        self._name_uses[definition.id].add(NameUse(dotted, definition.start_line, how))
        for block in facts.blocks:
            self._read_block(block, facts)
        if binder := self._world.binder(self._path, with_tests=self._file.role == "test"):
            for source, use in binder.name_uses(self._file, facts):
                self._name_uses[source].add(use)
        for guess in self._file.guesses:
            how = UseFlag.CALLED if guess.called else 0
            self._members[guess.source].pop((guess.name, how), None)
            self._members[guess.source][guess.name, how | UseFlag.UNKNOWN] = guess.line
        return {
            id: Uses(
                tuple(sorted(Member(name, line, how) for (name, how), line in self._members[id].items())),
                _first_of_each(self._name_uses[id]),
            )
            for id in {*self._name_uses, *self._members}
        }

    def _read_imports(self, facts: Facts) -> None:
        optional = []
        for entry in facts.imports:
            # A name that is bound in several ways is mostly chosen by the version that is installed.
            is_optional = entry.optional or len({*facts.outline.symbols.get(entry.key, ())}) > 1
            if is_optional and not entry.spelled:
                optional.append(f"{entry.specifier}.{entry.name}".rstrip("."))
            known = self._world.files[self._path].targets.get(entry.specifier)
            is_outside = (known or self._project.resolve(self._path, entry.specifier)) == EXTERNAL
            if is_outside and not entry.spelled and is_foreign(self._world, self._path, entry.specifier):
                is_named = entry.name not in ("", self._semantics.default_export)
                may_lack = is_optional or (is_named and not self._is_strict)
                how = UseFlag.IMPORTED | (UseFlag.GUARDED if may_lack else 0) | (UseFlag.TYPE if entry.type_only else 0)
                dotted = f"{entry.specifier}.{entry.name}" if is_named else entry.specifier
                self._name_uses[f"{self._path}::{entry.owner if entry.deferred else MODULE}"].add(
                    NameUse(dotted, entry.line, how)
                )
        self._optional = tuple(optional)

    def _read_block(self, block: Block, facts: Facts) -> None:
        self._source = f"{self._path}::{block.owner}"
        signature = facts.outline.signatures.get(block.function)
        annotations = {each.name: each.type for each in signature.parameters} if signature else {}
        held: list[Values] = [NO_VALUES, NO_VALUES, v.ONLY_UNKNOWN]
        named: dict[int, tuple[int, int]] = {}
        """By register, the line and the `UseFlag` bits of each name or member that nothing further is asked of."""
        for register, op in enumerate(block.ops, FIRST_REGISTER):
            values = v.ONLY_UNKNOWN
            if isinstance(op, ops.Name | ops.Mention):
                values = self._named(self._path, (op.key,) if isinstance(op, ops.Name) else op.ref)
                if any(not dotted.endswith(RESULT) for dotted in _dotted(values)):
                    named[register] = op.line, self._bits(op.flags) if isinstance(op, ops.Name) else UseFlag.TYPE
            elif type(op) is ops.Member or (
                type(op) is ops.StoreMember and type(block.op(op.holder)) is not ops.Object
            ):
                how = op.flags if type(op) is ops.Member else CallKind.GUARDED
                values, is_new = self._member(held[op.holder], op.name, op.line, how)
                own = UseFlag.OWN if isinstance(block.op(op.holder), ops.Receiver | ops.Super) else 0
                if is_new:
                    named.pop(op.holder, None)
                    named[register] = op.line, self._bits(how) | self._doubt(held[op.holder]) | own
            elif type(op) is ops.Call:
                values = self._call(held[op.callee], op, named.pop(op.callee, (0, UseFlag.GUARDED))[1])
            elif isinstance(op, ops.Receiver | ops.Super):
                kind = v.SUPER if type(op) is ops.Super else v.CLASS if op.is_static else v.INSTANCE
                values = v.one(kind, f"{self._path}::{op.shape}")
            elif type(op) is ops.Parameter:
                values = self._typed(self._path, annotations.get(op.name))
            elif type(op) is ops.Typed:
                values = self._typed(self._path, block.types[op.type_index])
            elif type(op) is ops.Union:
                values = v.union(held[each] for each in op.values)
            elif type(op) is ops.Collection:
                values = NO_VALUES
            elif isinstance(op, ops.Item | ops.StoreItem):
                for name in (*self._semantics.index_methods, *self._semantics.iterate_methods):
                    methods = self._member(held[op.holder], name, op.line, CallKind.IMPLICIT)[0]
                    self._use_name(methods, op.line, self._bits(CallKind.IMPLICIT))
            held.append(values)
        for register, (line, how) in named.items():
            self._use_name(held[register], line, how if self._is_strict else how | UseFlag.GUARDED)

    def _member(self, holders: Values, name: str, line: int, how: int) -> tuple[Values, bool]:
        """Its values, and whether it is itself from outside."""
        values: set[Value] = set()
        asked: set[str] = set()
        for holder in holders:
            kind, body = v.kind(holder), v.subject(holder)
            if kind == v.EXTERNAL:
                asked.add(body)
            elif kind == v.MODULE:
                found = self._names.exported(body, name)
                values |= self._values(found)
                asked |= {dotted.rpartition(".")[0] for dotted in found.outside if dotted.endswith(f".{name}")}
            elif kind in (v.CLASS, v.INSTANCE, v.SUPER):
                lineage = self._world.members.lineage(body)[kind == v.SUPER :]
                if own := next(filter(None, (self._names.own_member(each, name) for each in lineage)), None):
                    values |= self._values(own)
                else:
                    asked |= {base if kind == v.CLASS else f"{base}.{RESULT}" for base in self._bases(body)}
                    values.add(v.UNKNOWN)
            elif holder in _STANDARD:
                values.add(holder)
            else:
                values.add(v.UNKNOWN)
                if not how & CallKind.IMPLICIT and (self._source, name, line) not in self._own:
                    self._members[self._source].setdefault((name, UseFlag.CALLED if how & CallKind.CALLEE else 0), line)
        outside = {
            v.make(v.EXTERNAL, f"{dotted}.{name}") for dotted in asked if is_foreign(self._world, self._path, dotted)
        }
        if outside and len(holders) == 1 and v.kind(min(holders)) != v.MODULE:
            values.discard(v.UNKNOWN)
        return frozenset(values | outside), bool(outside)

    def _call(self, callees: Values, op: ops.Call, how: int) -> Values:
        arguments, keywords, line, manner = op.arguments, op.keywords, op.line, op.flags
        is_countable = self._is_strict and len(callees) == 1 and not manner & ~_COUNTABLE
        call = (len(arguments) - len(keywords), tuple(keywords)) if is_countable else None
        self._use_name(callees, line, how | UseFlag.CALLED, call)
        results: set[Value] = set()
        for callee in callees:
            kind, body = v.kind(callee), v.subject(callee)
            if kind == v.EXTERNAL and body.count(RESULT) < _MOST_CALLS:
                results.add(v.make(v.EXTERNAL, f"{body}.{RESULT}"))
            elif kind == v.CLASS:
                results.add(v.make(v.INSTANCE, body))
            elif kind == v.SUPER:  # the base's constructor
                self._use_name(frozenset(v.make(v.EXTERNAL, base) for base in self._bases(body)), line, UseFlag.CALLED)
            elif kind == v.FUNCTION and (signature := self._names.signature(body)):
                results |= self._typed(self._world.split(body)[0], signature.returns)
            else:
                results.add(v.UNKNOWN)
        return frozenset(results)

    def _use_name(self, values: Values, line: int, how: int, call: tuple[int, tuple[str, ...]] | None = None) -> None:
        for dotted in _dotted(values):
            is_optional = any(f"{dotted}.".startswith(f"{each}.") for each in self._optional)
            self._name_uses[self._source].add(
                NameUse(dotted, line, how | (UseFlag.GUARDED if is_optional else 0), call)
            )

    def _named(self, path: str, ref: Ref) -> Values:
        """The linker takes an outside module's default export for the module, which would hide a missing name."""
        default, symbols = self._semantics.default_export, self._names.symbols(path, ref[0])
        values = self._values(self._names.ref(path, ref))
        if default and len(symbols) == 1 and symbols[0].binds == Binds.IMPORT and symbols[0].name == default:
            module, members = symbols[0].specifier, ref[1:]
            if v.make(v.EXTERNAL, ".".join((module, *members))) in values:
                return v.one(v.EXTERNAL, ".".join((module, default, *members)))
        return values

    def _values(self, found: Found) -> Values:
        values = set[Value]()
        for value in found.values:
            kind, body = v.kind(value), v.subject(value)
            if kind == v.EXTERNAL and is_foreign(self._world, self._path, body):
                values.add(value)
            elif kind == v.EXTERNAL and self._semantics.functions.get(body) == Effect.PLAIN:
                continue
            elif kind == v.EXTERNAL and body:
                values |= _STANDARD
            elif kind in (v.CLASS, v.FUNCTION) or (kind == v.MODULE and not v.failed_import(body)):
                values.add(value)
            else:
                values.add(v.make(v.INSTANCE, body) if kind == v.SUBINSTANCE else v.UNKNOWN)
        is_callable = any(v.kind(value) == v.FUNCTION for value in values)
        if found.cells or found.members or not found.values or (is_callable and "." in min(values).rpartition("::")[2]):
            values.add(v.UNKNOWN)  # a method may be a property, whose value is not the function
        return frozenset(values)

    def _typed(self, path: str, type: Type | None) -> Values:
        if type is None:
            return v.ONLY_UNKNOWN
        if type.form == Form.UNION:
            return v.union(self._typed(path, each) for each in type.args)
        if type.form != Form.NAMED or not type.ref:
            return NO_VALUES if type.form == Form.PLAIN else v.ONLY_UNKNOWN
        values = self._named(path, type.ref)
        made = v.each(v.INSTANCE, v.subjects(v.CLASS, values)) | v.each(
            v.EXTERNAL, (f"{it}.{RESULT}" for it in _dotted(values))
        )
        return made if len(made) == len(values) else made | v.ONLY_UNKNOWN

    def _bases(self, holder: str) -> list[str]:
        bases = self._world.members.view(holder).opaque
        return [base for base in bases if is_foreign(self._world, self._path, base)]

    def _doubt(self, holders: Values) -> int:
        """A member may be missing unharmed if the receiver may be something else, or has another base to ask."""
        classes = v.subjects(v.CLASS + v.INSTANCE + v.SUPER, holders)
        is_mixed = any(len(self._world.members.view(each).opaque) > 1 for each in classes)
        return UseFlag.GUARDED if is_mixed or len(holders) > 1 else 0

    @staticmethod
    def _bits(how: int) -> int:
        if how & CallKind.IMPLICIT:
            return UseFlag.IMPLICIT | UseFlag.GUARDED
        return UseFlag.GUARDED if how & (CallKind.GUARDED | CallKind.TESTED) else 0


def _dotted(values: Values) -> list[str]:
    return v.subjects(v.EXTERNAL, values)


def _first_of_each(name_uses: Collection[NameUse]) -> tuple[NameUse, ...]:
    """A definition that guards one use of a name is taken to have looked before its others."""
    guarded = tuple({f"{it.name}." for it in name_uses if it.how & UseFlag.GUARDED})
    name_uses = [
        replace(it, how=it.how | UseFlag.GUARDED) if f"{it.name}.".startswith(guarded) else it for it in name_uses
    ]
    first: dict[tuple[str, int, object], NameUse] = {}
    for use in sorted(name_uses, key=lambda it: (it.name, it.line, it.how, it.call or (-1, ()))):
        first.setdefault((use.name, use.how, use.call), use)
    return tuple(first.values())
