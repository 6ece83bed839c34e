"""A recogniser of TypeScript's and Flow's types, by recursive descent. The grammar knows only some of them."""

import re
from collections.abc import Callable
from typing import Final, Literal, NamedTuple

_MAX_DEPTH: Final = 40
"""Each level of a nest that is no type is tried again, so this bounds the work."""
_TOKEN: Final = re.compile(
    rb"""(?:\s+|//.*|/\*(?s:.*?)\*/)*+
    ( -?\.?\d[\w.]*(?:(?<=[eE])[-+]\d+)? | [\w$\#@\x80-\xff]+ | "(?:\\.|[^"\\\n])*+" | '(?:\\.|[^'\\\n])*+'
    | =>|\.\.\.|\?\.|\{\|(?!\|)|\|\}|\|\||&&|==|\S|\Z )""",
    re.VERBOSE,
)
_WORD: Final = re.compile(rb"""-?\.?\d|[\w$#@\x80-\xff]|["'].""")
_TEMPLATE_TEXT: Final = re.compile(rb"(?:\\.|\$(?!\{)|[^\\$`])*+(`|\$\{)", re.DOTALL)
_PREFIXES: Final = frozenset({b"keyof", b"readonly", b"unique", b"typeof", b"asserts", b"abstract"})
_FLOW_PREFIXES: Final = _PREFIXES | {b"implies", b"renders"}
RESERVED: Final = frozenset(
    b"break case catch class const continue debugger default delete do else enum export extends finally for function "
    b"if import in instanceof new return switch throw try typeof var void while with".split()
)
_NO_TYPES: Final = RESERVED - {b"void", b"const"}
_CLOSERS: Final = {b"(": b")", b"[": b"]", b"{": b"}", b"{|": b"|}"}

Kind = Literal["type", "member", "arguments", "parameters", "mark", "gap"]


class Part(NamedTuple):
    """A `mark` is a variance. A `gap` is the place of the semicolon that a line break stands for."""

    kind: Kind
    start: int
    end: int


class NoTypeError(Exception):
    """What is there is not a type."""


class Recogniser:
    """Each method takes what it is named for, or raises `NoTypeError`."""

    def __init__(self, text: bytes, position: int, *, is_flow: bool) -> None:
        self.text, self.is_flow = text, is_flow
        self.parts: list[Part] = []
        """Inner ones first."""
        self._depth = 0
        self._move(position)

    def _move(self, position: int) -> None:
        match = _TOKEN.match(self.text, position)
        if match is None:
            raise NoTypeError
        self.end = position
        """Of the last token that was taken."""
        self.next: bytes = match[1]
        self.start, self._after = match.span(1)

    def _peek(self, count: int = 1) -> bytes:
        position, token = self._after, b""
        for _ in range(count):
            if match := _TOKEN.match(self.text, position):
                position, token = match.end(), match[1]
        return token

    def take(self, *tokens: bytes) -> bool:
        if self.next not in tokens:
            return False
        self._move(self._after)
        return True

    def _expect(self, token: bytes) -> None:
        if not self.take(token):
            raise NoTypeError

    def name(self) -> None:
        self._expect(self.next if _WORD.match(self.next) else b"a name")

    def _on_this_line(self) -> bool:
        return self.text.find(b"\n", self.end, self.start) < 0

    def list(self, item: Callable[[], None], closer: bytes) -> None:
        while not self.take(closer):
            item()
            if self.next != closer:
                self._expect(b",")

    def type(self, *, before_arrow: bool = False, is_bound: bool = False) -> None:
        """An arrow function's own `=>` may follow its return type, and the `?` of a conditional type its bound."""
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise NoTypeError
        start = self.start
        self.take(b"|", b"&")
        self._operand(before_arrow, is_bound)
        while self.take(b"|", b"&"):
            self._operand(before_arrow, is_bound)
        if not is_bound and self._on_this_line() and self.take(b"extends"):
            self.type(is_bound=True)
            self._expect(b"?")
            self.type()
            self._expect(b":")
            self.type(before_arrow=before_arrow)
        self.parts.append(Part("type", start, self.end))
        self._depth -= 1

    def _operand(self, before_arrow: bool, is_bound: bool) -> None:
        prefixes = _FLOW_PREFIXES if self.is_flow else _PREFIXES
        while (self.next in prefixes and re.match(rb"""[\w$([{"']""", self._peek())) or (
            self.is_flow and self.next == b"?"
        ):
            self.take(self.next)
        if self.next == b"infer" and _WORD.match(self._peek()):
            self.take(b"infer")
            self.name()
            position = self.end
            if self.take(b"extends"):
                self.type(is_bound=True)
                if self.next == b"?" and not is_bound:
                    self._move(position)  # the start of a conditional type
            return
        if self.take(b"new") or self.next == b"<" or (self.next == b"(" and self._is_signature(before_arrow)):
            self._signature()
            self._expect(b"=>")
            self.type(before_arrow=before_arrow, is_bound=is_bound)
            return
        self._primary()
        while self._on_this_line() and (self.take(b"[") or (self.is_flow and self.take(b"?.") and self.take(b"["))):
            if not self.take(b"]"):
                self.type()
                self._expect(b"]")
        if (self._on_this_line() and self.take(b"is")) or (self.is_flow and not before_arrow and self.take(b"=>")):
            self.type(before_arrow=before_arrow, is_bound=is_bound)

    def _primary(self) -> None:
        if self.take(b"("):
            self.type()
            self._expect(b")")
        elif self.take(b"["):
            self.list(self._parameter, b"]")
        elif self.next in (b"{", b"{|"):
            self.members()
        elif self.next == b"`":
            self._template()
        elif not (self.is_flow and self.take(b"*")):
            if self.take(b"import"):
                self._expect(b"(")
                self.list(self.type, b")")
            elif self.is_flow and self.next in (b"component", b"hook") and self._peek() in (b"(", b"<"):
                self.take(self.next)
                self._signature()
                if self.take(b"=>") or self.next == b"renders":
                    self.type()
            elif self.is_flow and self.next == b"interface" and self._peek() == b"{":
                self.take(self.next)
                self.members()
            elif self.next in _NO_TYPES:
                raise NoTypeError
            else:
                self.name()
            while self.take(b"."):
                self.name()
            if self.next == b"<" and self._on_this_line():
                self.arguments()
                if self.next == b"`":
                    raise NoTypeError  # it is a template's tag

    def _template(self) -> None:
        while text := _TEMPLATE_TEXT.match(self.text, self._after):
            self._move(text.end())
            if text[1] == b"`":
                return
            self.type()
            if self.next != b"}":
                break
        raise NoTypeError

    def _skip_group(self) -> None:
        closers = [_CLOSERS[self.next]]
        while closers:
            self._move(self._after)
            if not self.next or len(closers) > _MAX_DEPTH:
                raise NoTypeError
            if self.next in _CLOSERS:
                closers.append(_CLOSERS[self.next])
            elif self.next in _CLOSERS.values() and self.next != closers.pop():
                raise NoTypeError
        self._move(self._after)

    def _after_group(self) -> tuple[bytes, bytes]:
        position = self.end
        self._skip_group()
        found = self.next, self._peek()
        self._move(position)
        return found

    def _is_signature(self, before_arrow: bool) -> bool:
        is_named = self._peek() in (b")", b"...") or self._peek(2) in (b":", b"?", b",")
        return (is_named or not before_arrow) and self._after_group()[0] == b"=>"

    def _signature(self) -> None:
        if self.next == b"<":
            self.parameters()
        self._expect(b"(")
        self.list(lambda: self._parameter(is_named=not self.is_flow), b")")

    def _parameter(self, *, is_named: bool = False) -> None:
        """Of a function or a tuple. It may lack a type if it must have a name, and otherwise a name."""
        self.take(b"...")
        self._variance()
        is_pattern = self.next in (b"{", b"[")
        following = self._after_group() if is_pattern else (self._peek(), self._peek(2))
        if is_named or following[0] == b":" or following == (b"?", b":"):
            self._skip_group() if is_pattern else self.name()
            self.take(b"?")
            if not self.take(b":"):
                return
            self.take(b"...")
        self.type()
        self.take(b"?")

    def _variance(self, *words: bytes) -> None:
        while (self.is_flow and self.next in (b"+", b"-")) or (
            self.next in words and _WORD.match(self._peek()) and self._peek() != b"extends"
        ):
            if self.next != b"const":
                self.parts.append(Part("mark", self.start, self._after))
            self.take(self.next)

    def arguments(self) -> None:
        start = self.start
        self._expect(b"<")
        if self.next == b">" and not self.is_flow:
            raise NoTypeError
        self.list(self.type, b">")
        self.parts.append(Part("arguments", start, self.end))

    def parameters(self) -> None:
        start = self.start
        self._expect(b"<")
        self._type_parameter()
        if self.take(b",") or self.next == b">":
            self.list(self._type_parameter, b">")
            self.parts.append(Part("parameters", start, self.end))
        else:
            raise NoTypeError

    def _type_parameter(self) -> None:
        self._variance(b"in", b"out", b"const")
        self.name()
        if self.take(b"extends") or (self.is_flow and self.take(b":")):
            self.type()
        if self.take(b"="):
            self.type()

    def members(self) -> None:
        closer = b"|}" if self.is_flow and self.next == b"{|" else b"}"
        self._expect(b"{|" if closer == b"|}" else b"{")
        while not self.take(closer):
            start = self.start
            self._member()
            if not self.take(b";", b",") and self.next != closer:
                if self._on_this_line():
                    raise NoTypeError
                self.parts.append(Part("gap", self.end, self.end + 1))
            self.parts.append(Part("member", start, self.end))

    def _member(self) -> None:
        if self.is_flow and self.take(b"..."):
            if self.next not in (b",", b";", b"}"):
                self.type()
            return
        if self._peek() == b"readonly":
            self.take(b"+", b"-")
        modifiers = (b"readonly", b"get", b"set", *((b"static", b"proto") if self.is_flow else ()))
        while self.next in modifiers and (_WORD.match(self._peek()) or self._peek() in (b"[", b"+", b"-")):
            self.take(self.next)
        self._variance()
        if self.take(b"["):
            if self._peek() in (b":", b"in"):
                self.name()
                self.take(self.next)
            self.type()
            if self.take(b"as"):
                self.type()
            self._expect(b"]")
            self.take(b"+", b"-")
        elif self.next not in (b"(", b"<"):
            self.name()
        self.take(b"?")
        if self.next in (b"(", b"<"):
            self._signature()
        if self.take(b":"):
            self.type()
