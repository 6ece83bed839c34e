"""Annotations as `Type`s.

They are read from their text, since one may be a string, and since the grammar parses the same annotation in
different ways by where it stands.
"""

import re

from aftershock.languages.common.lower.builder import FactsBuilder
from aftershock.languages.common.nesting import MAX_DEPTH, TooDeepError
from aftershock.model.facts import NULL, OPEN, PLAIN, Form, Type

_TOKENS = re.compile(r"#[^\n]*|(\w+(?:\.\w+)*|[\[\]|,])")

_PLAIN = frozenset({"str", "int", "float", "bool", "bytes", "complex", "bytearray", "memoryview", "range", "slice"})
_PLAIN_NAMES = frozenset({"Literal", "LiteralString", "AnyStr", "TypeGuard", "TypeIs"})
_OPEN = frozenset({"object", "Any", "Callable", "type", "Type", "TypeAlias", "Final", "ClassVar", "Hashable"})
_BARE_COLLECTIONS = frozenset({"list", "dict", "set", "tuple", "frozenset"})
_TRANSPARENT = frozenset(
    {"Annotated", "ClassVar", "Final", "Required", "NotRequired", "ReadOnly", "InitVar", "Awaitable", "Mapped"}
    | {"ContextManager", "AsyncContextManager", "AbstractContextManager", "AbstractAsyncContextManager"}
)
_SEQUENCES = frozenset(
    {"list", "List", "set", "Set", "frozenset", "FrozenSet", "AbstractSet", "MutableSet", "deque", "Deque"}
    | {"Sequence", "MutableSequence", "Collection", "Iterable", "Iterator", "Reversible", "Generator"}
    | {"AsyncIterable", "AsyncIterator", "AsyncGenerator", "ValuesView", "KeysView", "WeakSet"}
)
_MAPPINGS = frozenset(
    {"dict", "Dict", "Mapping", "MutableMapping", "defaultdict", "DefaultDict", "OrderedDict", "ChainMap"}
    | {"WeakValueDictionary", "WeakKeyDictionary", "MappingProxyType"}
)


def read_type(text: str, builder: FactsBuilder, line: int) -> Type:
    """The type that an annotation's text describes. The names in it are mentioned to the builder."""
    if text in _PLAIN:
        return PLAIN
    if text == "None":
        return NULL
    return _Reader(text, builder, line).union(0)


def type_variable(bound: str, builder: FactsBuilder, line: int) -> Type:
    """Its bound, if it has one, or whatever flows there."""
    return Type(Form.UNION, (), (read_type(bound.strip(), builder, line), OPEN)) if bound else OPEN


class _Reader:
    def __init__(self, text: str, builder: FactsBuilder, line: int) -> None:
        self.tokens = ["", *reversed([token for token in _TOKENS.findall(text) if token])]
        self.builder = builder
        self.line = line

    def union(self, depth: int) -> Type:
        if depth > MAX_DEPTH:
            raise TooDeepError
        options = [self._one(depth)]
        while self._accept("|"):
            options.append(self._one(depth))
        return options[0] if len(options) == 1 else Type(Form.UNION, (), tuple(options))

    def _one(self, depth: int) -> Type:
        if self.tokens[-1] == "[":
            self._arguments(depth)
            return OPEN
        if self.tokens[-1] in ("", "]", ",", "|"):
            return NULL
        names = self.tokens.pop().split(".")
        last = names[-1]
        if last in _PLAIN_NAMES:
            if self._accept("["):
                self._skip(until=("]",))
                self._accept("]")
            return PLAIN
        if self.tokens[-1] != "[":
            return self._bare(names)
        arguments = self._arguments(depth, first_only=last == "Annotated") or (OPEN,)
        if last in ("Optional", "Union"):
            return Type(Form.UNION, (), arguments)
        if last in _TRANSPARENT:
            return arguments[0]
        if last in _SEQUENCES:
            return Type(Form.ITEMS, (), arguments[:1])
        if last in _MAPPINGS:
            return Type(Form.ITEMS, (), arguments[-1:])
        if last in ("tuple", "Tuple"):
            return Type(Form.ITEMS, (), (Type(Form.UNION, (), arguments),))
        if last in ("type", "Type"):
            return Type(Form.CLASS_OF, (), arguments[:1])
        if last == "Callable":
            return Type(Form.RETURNING, (), arguments[-1:])
        return arguments[-1] if last == "Coroutine" else self._named(names, arguments)

    def _bare(self, names: list[str]) -> Type:
        last = names[-1]
        if len(names) == 1 and (declared := self.builder.declared_type(last)):
            return declared
        if last in ("None", "NoReturn", "Never"):
            return NULL
        if last == "Self":
            return Type(Form.SELF)
        if len(names) == 1 and not self.builder.is_bound(last):
            if last in _PLAIN or last.isdigit():
                return PLAIN
            if last in _BARE_COLLECTIONS:
                return Type(Form.ITEMS, (), (OPEN,))
        return OPEN if last in _OPEN else self._named(names, ())

    def _named(self, names: list[str], arguments: tuple[Type, ...]) -> Type:
        ref = self.builder.ref(names)
        self.builder.mention(ref, self.line)
        return Type(Form.NAMED, ref, arguments)

    def _arguments(self, depth: int, *, first_only: bool = False) -> tuple[Type, ...]:
        self.tokens.pop()
        arguments = []
        while self.tokens[-1] not in ("]", ""):
            arguments.append(self.union(depth + 1))
            self._skip(until=("]",) if first_only else ("]", ","))
            self._accept(",")
        self._accept("]")
        return tuple(arguments)

    def _accept(self, token: str) -> bool:
        return self.tokens[-1] == token and bool(self.tokens.pop())

    def _skip(self, until: tuple[str, ...]) -> None:
        """Pass over tokens that are no types."""
        level = 0
        while self.tokens[-1] and (level or self.tokens[-1] not in until):
            level += {"[": 1, "]": -1}.get(self.tokens.pop(), 0)
