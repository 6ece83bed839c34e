"""The members that a file reads of what generated code gives it, in a language whose values are followed.

Generated code is seldom committed, so the linker knows nothing of such values. This follows them within one file:
through members, calls, items, annotations, callbacks, and the variables and fields that are given only one of them.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Final, NamedTuple

from aftershock.model.facts import FIRST_REGISTER, NOTHING, Binds, Block, CallKind, Facts, Form, Ref, Type, ops

_TAKE_ITEMS: Final = ("map", "flatMap", "forEach", "filter", "find", "some", "every", "then")
_MAX_STEPS: Final = 12


class Trail(NamedTuple):
    """How a value is reached."""

    path: tuple[str, ...]
    package: str = ""
    """The module that its start is imported from."""
    is_named: bool = True
    """Whether it is a dotted name, and no result, item or annotated value."""

    def member(self, name: str) -> "Trail":
        return self._replace(path=(*self.path, name))


class Read(NamedTuple):
    owner: str
    line: int
    trail: Trail
    is_keyword: bool = False
    is_stored: bool = False


class Trails:
    """A subclass says where trails start."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.parameters: dict[tuple[str, int], Trail] = {}
        """By the key of a function, and their place."""
        self._stored: dict[tuple[str, str], Trail | None] = {}

    def imported(self, specifier: str, name: str) -> Trail | None:
        return None

    def returned(self, callee: Sequence[str]) -> Trail | None:
        """`callee` has the last three names that lead to the function."""
        return None

    def reads(self) -> list[Read]:
        for _ in range(2):  # the first round finds what is stored
            found = [read for block in self.facts.blocks for read in self._follow(block)]
        imports = ((it, self.imported(it.specifier, it.name)) for it in self.facts.imports)
        return [*found, *(Read(it.owner, it.line, trail) for it, trail in imports if trail)]

    def named(self, ref: Ref) -> Trail | None:
        symbols = self.facts.outline.symbols.get(ref[0], ()) if ref else ()
        if len(symbols) != 1 or symbols[0].binds != Binds.IMPORT:
            return self._stored.get(("", ref[0])) if len(ref) == 1 else None
        start = self.imported(symbols[0].specifier, symbols[0].name)
        return start and start._replace(path=(*start.path, *ref[1:]))

    def _typed(self, type: Type | None) -> Trail | None:
        while type and type.form in (Form.ITEMS, Form.UNION):
            options = [it for it in type.args if it.args or it.form != Form.UNION]
            type = options[0] if len(options) == 1 else None
        return _held(self.named(type.ref)) if type and type.form == Form.NAMED and not type.args else None

    def _follow(self, block: Block) -> Iterator[Read]:
        held: dict[int, Trail | None] = {}
        for register, op in enumerate(block.ops, FIRST_REGISTER):
            found = held[register] = self._value(block, op, held.get)
            match op:
                case ops.Name() | ops.Member() if found and (type(op) is ops.Member or found.is_named):
                    yield Read(block.owner, op.line, found)
                case ops.Mention(ref, line) if trail := self.named(ref):
                    yield Read(block.owner, line, trail)
                case ops.Call(callee, _, keywords, line) if (trail := held.get(callee)) and trail.is_named:
                    yield from (Read(block.owner, line, trail.member(it), is_keyword=True) for it in keywords)
                case ops.StoreMember(holder, name, _, line) if trail := held.get(holder):
                    yield Read(block.owner, line, trail.member(name), is_stored=True)
                case ops.StoreMember(holder, name, value) if isinstance(receiver := block.op(holder), ops.Receiver):
                    self._store((receiver.shape, name), value, held.get(value))
                case ops.StoreName(key, value):
                    self._store(("", key), value, held.get(value))

    def _value(self, block: Block, op: ops.Op, held: Callable[[int], Trail | None]) -> Trail | None:
        match op:
            case ops.Name(key):
                return self.named((key,))
            case ops.Member(holder, name, _, flags) if not flags & CallKind.IMPLICIT:
                if isinstance(receiver := block.op(holder), ops.Receiver):
                    return self._stored.get((receiver.shape, name))
                return trail.member(name) if (trail := held(holder)) and len(trail.path) < _MAX_STEPS else None
            case ops.Item(holder):
                return _held(held(holder))
            case ops.Typed(index):
                return self._typed(block.types[index])
            case ops.Parameter(name) if signature := self.facts.outline.signatures.get(block.function):
                place = next((index for index, it in enumerate(signature.parameters) if it.name == name), None)
                given = None if place is None else self.parameters.get((block.function, place))
                return given or (None if place is None else self._typed(signature.parameters[place].type))
            case ops.Call(callee, arguments):
                trail, function = held(callee), block.op(arguments[0]) if arguments else None
                if trail and trail.path[-1:] and trail.path[-1] in _TAKE_ITEMS and isinstance(function, ops.Function):
                    self.parameters[function.key, 0] = Trail(trail.path[:-1], trail.package, False)
                return self.returned(_members(block, callee)) or _held(trail)
        return None

    def _store(self, key: tuple[str, str], value: int, trail: Trail | None) -> None:
        if value != NOTHING:
            self._stored[key] = trail if self._stored.get(key, trail) == trail else None


def _held(trail: Trail | None) -> Trail | None:
    return trail and trail._replace(is_named=False)


def _members(block: Block, register: int) -> list[str]:
    names: list[str] = []
    while len(names) < 3 and isinstance(op := block.op(register), ops.Member):
        names, register = [op.name, *names], op.holder
    root = block.op(register) if len(names) < 3 else None
    return (
        [root.key, *names]
        if isinstance(root, ops.Name)
        else [root.name, *names]
        if isinstance(root, ops.Parameter)
        else names
    )
