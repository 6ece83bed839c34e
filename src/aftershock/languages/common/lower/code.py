"""The half of `FactsBuilder` that writes code: names, members, calls and assignments.

Methods return registers. A line is where the use is written; of equal uses in a block, the first is kept.
Names, members and calls are most of any file, so their methods do the work of `Frame.emit` in place.
"""

from collections.abc import Iterable, Sequence

from aftershock.languages.common.lower.scopes import Frame, Scope, Variable
from aftershock.model.facts import (
    FIRST_REGISTER,
    MODULE,
    NOTHING,
    OUTSIDE,
    UNKNOWN,
    Binds,
    Do,
    How,
    Outline,
    Ref,
    Symbol,
    Type,
)

_NAME, _MEMBER, _CALL = Do.NAME, Do.MEMBER, Do.CALL


class CodeBuilder:
    def __init__(self) -> None:
        self.outline = Outline({}, {}, {}, None, [], None, {})
        self.guard = 0
        """Set to `How.GUARDED` while lowering code whose missing names are caught or tested for."""
        self._module = self._scope = Scope("module", None, "")
        self._frame = Frame(MODULE, "", True)
        self._frames = [self._frame]
        self._unresolved: list[tuple[Frame, int, Scope]] = []
        self._locals: list[Variable] = []
        self._counts: dict[str, int] = {}
        self._used: set[str] = set()

    # Names

    def name(self, name: str, line: int, how: int = 0) -> int:
        """Read a name. One that is not a live local is looked up at the end, when every scope is complete."""
        frame, scope = self._frame, self._scope
        variable = scope.variables.get(name) if scope.kind == "function" else scope.find(name)
        if variable in frame.held:
            return frame.held[variable]
        if scope.kind == "class" and name not in scope.variables and scope.parent:
            scope = scope.parent  # in `form = form`, the class has no such name yet
        how |= self.guard
        key = (name, scope, how)
        register = frame.registers.get(key)
        if register is None:
            position = len(frame.ops)
            register = frame.registers[key] = position + FIRST_REGISTER
            frame.ops.append((_NAME, name, line, how))
            self._unresolved.append((frame, position, scope))
        return register

    def declare(self, name: str, *, hoist: bool = False, type: Type | None = None) -> None:
        """Make a name belong to this scope, or with `hoist` to the nearest function or module."""
        variable = self._declare(name, self._hoisted() if hoist else self._scope)
        variable.type = type or variable.type

    def declare_outer(self, name: str, *, module: bool) -> None:
        """Say that assignments to a name here are to an enclosing function's variable, or the module's."""
        scope = self._hoisted()
        if module:
            scope.variables[name] = self._declare(name, self._module)
        else:
            scope.foreign += (name,)

    def assign(self, name: str, value: int) -> None:
        """Set the variable that a name means here. Where assignment declares, call `declare` first."""
        frame = self._frame
        variable = self._scope.find(name)
        if variable is not None and variable.frame is frame:
            if variable.type is not None:
                value = self.typed(variable.type, value)
            variable.assigned.append(value)
            self._hold(variable, value)
        elif value != NOTHING:
            self._unresolved.append((frame, len(frame.ops), self._scope))
            frame.ops.append((Do.STORE_NAME, name, value))

    def set_local(self, name: str, value: int) -> None:
        """`declare`, then `assign`; quick for the commonest case, a function's new variable."""
        scope = self._scope
        if name in scope.variables:
            self.assign(name, value)
        elif scope.kind != "function" or scope.foreign:
            self._declare(name, scope)
            self.assign(name, value)
        else:
            frame, key = self._frame, self._fresh(f"{scope.prefix}.{name}" if scope.prefix else name)
            variable = scope.variables[name] = Variable(key, frame, [value])
            self._locals.append(variable)
            frame.undo.append((variable, None))
            frame.held[variable] = value

    def narrow(self, name: str, type: Type, line: int) -> None:
        """Give a local variable a type until the enclosing `end_branch`."""
        variable = self._scope.find(name)
        if variable is not None and variable.frame is not None:
            self._hold(variable, self.typed(type, self.name(name, line)))

    def is_local(self, name: str) -> bool:
        variable = self._scope.find(name)
        return variable is not None and variable.frame is not None

    def is_bound(self, name: str) -> bool:
        """Whether the file has bound this name so far, so that it is not the built-in one."""
        return self._scope.find(name) is not None

    def ref(self, names: Sequence[str]) -> Ref:
        """A dotted name as it is meant here, for a base class, an alias, an export or a type."""
        variable = self._scope.find(names[0])
        key = variable.key if variable else names[0]
        self._used.add(key)
        return (key, *names[1:])

    def named(self, ref: Ref, line: int) -> int:
        """What the linker's conventions make of a dotted name."""
        return self._frame.emit((Do.NAMED, ref, line), (Do.NAMED, ref))

    def mention(self, ref: Ref, line: int) -> None:
        """A name in an annotation: it must exist, and is no edge."""
        if not self.guard:
            self._frame.emit((Do.MENTION, ref, line), (Do.MENTION, ref))

    # Branches

    def begin_branch(self) -> int:
        """Start code that may not run. Hand the result to `end_branch`."""
        return len(self._frame.undo)

    def end_branch(self, mark: int, *, leaves: bool = False) -> None:
        """From here a variable holds its value from before or from the branch, unless the branch `leaves`."""
        frame = self._frame
        if len(frame.undo) == mark:
            return
        before = dict(reversed(frame.undo[mark:]))
        del frame.undo[mark:]
        for variable, old in before.items():
            if old is not None:
                frame.held[variable] = old if leaves else self.union((old, frame.held[variable]))
            frame.undo.append((variable, old))

    # Expressions

    def member(self, holder: int, name: str, line: int, how: int = 0) -> int:
        if holder == OUTSIDE:
            return OUTSIDE
        how |= self.guard
        frame, key = self._frame, (_MEMBER, holder, name, how)
        register = frame.registers.get(key)
        if register is None:
            register = frame.registers[key] = len(frame.ops) + FIRST_REGISTER
            frame.ops.append((_MEMBER, holder, name, line, how))
        return register

    def path(self, names: Sequence[str], line: int, how: int = 0) -> int:
        """`a.b.c` on one line, as `name` and `member` would lower it. `how` is for the last member."""
        if len(names) == 1:
            return self.name(names[0], line, how & How.INSPECTED)
        register = self._frame.held.get(self._scope.variables.get(names[0])) or self.name(names[0], line)
        if len(names) > 2:
            for name in names[1:-1]:
                register = self.member(register, name, line)
        return self.member(register, names[-1], line, how)

    def prefixed(self, holder: int, prefix: str, line: int) -> int:
        """Any member whose name starts with `prefix`, as a visitor computes it."""
        return self._frame.emit((Do.PREFIXED, holder, prefix, line), (Do.PREFIXED, holder, prefix))

    def call(self, callee: int, arguments: Sequence[int], line: int, keywords: Sequence[str] = (), how: int = 0) -> int:
        """`keywords` names the last arguments. Leave out spread arguments and those after, and say `How.SPREAD`."""
        if callee == OUTSIDE:
            return OUTSIDE
        how |= self.guard
        frame, passed, named = self._frame, tuple(arguments), tuple(keywords)
        fresh = len(frame.ops) + FIRST_REGISTER
        register = frame.registers.setdefault((_CALL, callee, passed, named, how), fresh)
        if register == fresh:
            frame.ops.append((_CALL, callee, passed, named, line, how))
        return register

    def implicit(self, holder: int, method: str, arguments: Sequence[int], line: int) -> int:
        """The method that an operator or a statement runs, if the holder has it."""
        if holder < FIRST_REGISTER:
            return holder
        return self.call(
            self.member(holder, method, line, How.CALLEE | How.IMPLICIT), arguments, line, (), How.IMPLICIT
        )

    def item(self, holder: int, take: int, line: int) -> int:
        if holder < FIRST_REGISTER:
            return holder
        return self._frame.emit((Do.ITEM, holder, take, line), (Do.ITEM, holder, take))

    def union(self, values: Iterable[int]) -> int:
        distinct = {*values}
        distinct.discard(NOTHING)
        if len(distinct) < 2:
            return distinct.pop() if distinct else NOTHING
        return self._frame.emit((Do.UNION, tuple(sorted(distinct))))

    def collection(self, items: Sequence[int]) -> int:
        """A new list, set, tuple or map with these items (a map's values)."""
        distinct = {*items}
        distinct.discard(NOTHING)
        if len(distinct) == 1 and OUTSIDE in distinct:
            return OUTSIDE
        return self._frame.emit((Do.COLLECTION, self._fresh(self._frame.block.owner), tuple(sorted(distinct))))

    def object(self, name: str = "") -> int:
        """A new object literal, to be filled by `store_member`. `name` is that of a shape made by `members`."""
        return self._frame.emit((Do.OBJECT, name or self._fresh(self._frame.block.owner)))

    def spread(self, holder: int, source: int) -> None:
        """Give an object literal the members of another value."""
        if source >= FIRST_REGISTER:
            self._frame.emit((Do.SPREAD, holder, source))

    def receiver(self) -> int:
        """`self` or `this`."""
        receiver = self._scope.receiver
        return self._frame.emit((Do.SELF, *receiver)) if receiver else UNKNOWN

    def super(self) -> int:
        """The receiver as its bases see it. Calling this runs their constructor."""
        receiver = self._scope.receiver
        return self._frame.emit((Do.SUPER, *receiver)) if receiver else UNKNOWN

    def typed(self, type: Type, value: int) -> int:
        """A value that an annotation or a cast describes."""
        frame = self._frame
        count = len(frame.ops)
        register = frame.emit((Do.TYPED, len(frame.block.types), value), (Do.TYPED, type, value))
        if len(frame.ops) > count:
            frame.block.types.append(type)
        return register

    # Effects

    def store_member(self, holder: int, name: str, value: int, line: int, type: Type | None = None) -> None:
        """Set a member. On the receiver, this also declares the field, with its annotation if it has one."""
        if holder < FIRST_REGISTER:
            return
        op = self._frame.ops[holder - FIRST_REGISTER]
        if op[0] == Do.SELF:
            self._add_member(op[1], name, Symbol(Binds.SLOT, type=type))
        self._frame.emit((Do.STORE_MEMBER, holder, name, value, line), (Do.STORE_MEMBER, holder, name, value))

    def store_item(self, holder: int, value: int, line: int) -> None:
        if holder >= FIRST_REGISTER:
            self._frame.emit((Do.STORE_ITEM, holder, value, line), (Do.STORE_ITEM, holder, value))

    def publish(self, topic: str, pattern: str, handler: int) -> None:
        """Register a function or a class for what fits a pattern: a name, or `GET,POST /users/*` with any verbs."""
        if handler >= FIRST_REGISTER:
            self._frame.emit((Do.PUBLISH, topic, pattern, handler))

    def request(self, topic: str, address: str, line: int) -> None:
        """Run what is published for an address. One that is not known is `ANY_SEGMENT`."""
        self._frame.emit((Do.REQUEST, topic, address, line), (Do.REQUEST, topic, address))

    def returns(self, value: int) -> None:
        frame = self._frame
        if value == NOTHING or not frame.block.function:
            return
        op = frame.ops[value - FIRST_REGISTER] if value >= FIRST_REGISTER else None
        if op is not None and op[0] == Do.PARAMETER:
            signature = self.outline.signatures[frame.block.function]
            signature.echoes = tuple(sorted({*signature.echoes, op[1]}))
        else:
            frame.emit((Do.RETURN, value))

    def yields(self, value: int) -> None:
        if value != NOTHING and self._frame.block.function:
            self._frame.emit((Do.YIELD, value))

    # Working state

    def _hoisted(self) -> Scope:
        scope = self._scope
        while scope.kind == "block" and scope.parent is not None:
            scope = scope.parent
        return scope

    def _declare(self, name: str, scope: Scope) -> Variable:
        variable = scope.variables.get(name)
        if variable is None:
            key = f"{scope.prefix}.{name}" if scope.prefix else name
            if scope.kind in ("function", "block"):
                variable = Variable(self._fresh(key), self._frame)
                self._locals.append(variable)
            else:
                variable = Variable(key, None)
            if name not in scope.foreign:
                scope.variables[name] = variable
        return variable

    def _hold(self, variable: Variable, value: int) -> None:
        frame = self._frame
        frame.undo.append((variable, frame.held.get(variable)))
        frame.held[variable] = value

    def _fresh(self, stem: str) -> str:
        """A name of its own in the file, which edits in other definitions do not alter."""
        count = self._counts[stem] = self._counts.get(stem, 0) + 1
        return f"{stem}#{count}"

    def _bind(self, key: str, symbol: Symbol) -> None:
        symbols = self.outline.symbols.get(key)
        if symbols is None:
            self.outline.symbols[key] = [symbol]
        elif symbol not in symbols:
            symbols.append(symbol)

    def _add_member(self, shape: str, name: str, symbol: Symbol) -> None:
        key = f"{shape}.{name}"
        if key in self.outline.symbols:
            self._bind(key, symbol)
        else:
            self.outline.shapes[shape].members.append(name)
            self.outline.symbols[key] = [symbol]

    def _resolve_names(self) -> None:
        """Turn the names left open into symbol keys, and store the locals that other blocks read."""
        for frame, position, scope in self._unresolved:
            op = frame.ops[position]
            key = op[1]
            variable = scope.find(key)
            if variable is not None and variable.key != key:
                key = variable.key
                frame.ops[position] = (op[0], key, *op[2:])
            if op[0] == _NAME:
                self._used.add(key)
                if variable is not None:
                    variable.shared = True
            elif not any(symbol.binds == Binds.VARIABLE for symbol in self.outline.symbols.get(key, ())):
                self._bind(key, Symbol(Binds.SLOT, type=variable.type if variable else None))
        for variable in self._locals:
            if variable.shared and variable.frame is not None:
                if variable.assigned or variable.key not in self.outline.symbols:
                    self._bind(variable.key, Symbol(Binds.SLOT, type=variable.type))
                for value in sorted({*variable.assigned} - {NOTHING}):
                    variable.frame.ops.append((Do.STORE_NAME, variable.key, value))
