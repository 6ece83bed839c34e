"""Finds the JavaScript and TypeScript code that makes names at run time, and the code that expects a use to fail."""

import re
import sys
from bisect import bisect
from collections import defaultdict
from functools import lru_cache
from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.caveats import (
    ANY_CLASS,
    CERTAIN,
    RULED_OUT,
    CaveatReader,
    Caveats,
    Excuse,
    Fault,
)
from aftershock.languages.common.syntax.trees import around, by_kind, has_child, operands, within
from aftershock.languages.javascript.syntax.options import props_of
from aftershock.languages.javascript.syntax.parser import ANY_FUNCTION, CASTS, CLASSES, Source, unwrap
from aftershock.model.facts import MODULE

_EXPORTS: Final = ("exports", "module.exports")
_DEFINERS: Final = re.compile(r"(Object|Reflect)\.(assign|definePropert(y|ies)|set|setPrototypeOf)")
_DIRECTIVE: Final = re.compile(r"[/*\s]*@ts-(expect-error|ignore|nocheck)\b")
_EXPECTS_ABSENCE: Final = re.compile(r"\.(toBeUndefined|to\.be\.undefined|not\.toBeDefined|(not\.to|to\.not)\.exist)$")
_EXPECTS_FAILURE: Final = re.compile(r"(?<!\.not)\.(toThrow\w*|to\.throw|rejects)$")
_MOCKS: Final = re.compile(r"(jest|vi)\.(mock|doMock|unstable_mockModule)")
_LOADERS: Final = ("require", "import", "require.resolve")
_IMPLICIT: Final = frozenset({"captureStackTrace", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString"})
_PROTOTYPES: Final = re.compile(rb"(?<![\w$.])([\w$]+)\.prototype\b")
_NOTHING: Final = ("undefined", "null")


def caveats(suffix: str, raw: bytes) -> Caveats:
    return _Reader(Source(suffix, raw)).read()


@lru_cache(maxsize=1)
def prototypes(text: bytes) -> frozenset[bytes]:
    """The names whose prototypes a file touches."""
    return frozenset(_PROTOTYPES.findall(text)) if b".prototype" in text else frozenset()


class _Reader(CaveatReader):
    def __init__(self, source: Source) -> None:
        super().__init__(source, Caveats(implicit=_IMPLICIT, lists_exports=False))
        self.source = source
        self.calls: dict[str, list[int]] = defaultdict(list)
        """Where each dotted name is called."""
        self.words: set[str] = set()
        self.required: list[Node] = []
        """The names that are taken from `require`, where a missing one is merely undefined."""
        self.probes: list[tuple[Node, bool]] = []
        """Each member that is looked at before use, with whether that plainly allows for its absence."""

    def read(self) -> Caveats:
        for node in within(self.source.root):
            if handler := _HANDLERS.get(node.type):
                handler(self, node)
        for probe, allows in self.probes:
            self._settle(probe, allows=allows)
        for node in self.required:
            if (name := self.source.word(node)) not in self.words:
                self._excuse(Fault.IMPORT, node, "it stays unused", "it stays unused", name)
        if self.source.markup and not all(name for name, _ in props_of(self.source)):
            self.found.excuses.append(Excuse(Fault.NAME, *self.source.markup.lines, "it is now a prop"))
        return self.found

    # Expected failures

    def _comment(self, node: Node) -> None:
        """Only a comment that the compiler obeys. Without the compiler, a call takes any arguments."""
        if not self.source.typed or not (directive := _DIRECTIVE.match(self.source.word(node))):
            return
        line = self.source.span(node).end_line
        doubt = f"the compiler is told to pass over it, at line {line}"
        if directive[1] != "nocheck":
            if_lost = doubt if directive[1] == "ignore" else RULED_OUT
            self.found.excuses.append(Excuse(Fault.CALL, line + 1, line + 1, if_lost))
            self.found.excuses.append(Excuse(Fault.ABSENCE, line + 1, line + 1, CERTAIN))
        elif all(each.start_byte > node.start_byte for each in operands(self.source.root)[:1]):
            self.found.excuses.append(Excuse(Fault.CALL, 1, sys.maxsize, doubt))

    def _cast(self, node: Node) -> None:
        """A cast of what is called, or of its holder. One of an argument changes no count."""
        outer = node.parent
        while outer and unwrap(outer) != outer:
            node, outer = outer, outer.parent
        if outer and outer.type in ("call_expression", "member_expression") and outer.children[0] == node:
            self._excuse(Fault.CALL, outer, "the cast gives it another type")
            self._excuse(Fault.MEMBER, outer, CERTAIN)

    def _try(self, node: Node) -> None:
        """Any `catch` catches everything, so only a short `try` is taken to expect that a module may be missing."""
        body, handler = node.child_by_field_name("body"), node.child_by_field_name("handler")
        if not body or not handler or has_child(operands(handler)[-1], "throw_statement"):
            return
        if any(self._is_load(each) for each in within(body)):
            doubt = f"its failure is meant to be caught, at line {self.source.line(handler)}"
            if len(operands(body)) <= 2:
                self._excuse(Fault.IMPORT, body)
                self._excuse(Fault.MEMBER, body, doubt)
            else:
                self._excuse(Fault.IMPORT, body, CERTAIN, doubt)

    def _member(self, node: Node) -> None:
        holder, name = node.children[0], self.source.word(node.children[-1])
        if name == "exports" and self.source.word(holder) == "module":
            self._exports(node)
        elif name == "catch" and self._is_load(holder):
            self._excuse(Fault.IMPORT, holder)
        if name in ("toBeUndefined", "undefined", "toBeDefined", "exist", "rejects") or name.startswith(("toT", "thr")):
            self._assertion(node)

    def _assertion(self, node: Node) -> None:
        subject, words = node, ""
        while subject.type == "member_expression":
            subject, words = subject.children[0], f".{self.source.word(subject.children[-1])}{words}"
        if _EXPECTS_FAILURE.search(words):
            self._excuse(Fault.IMPORT, subject)
            self._excuse(Fault.CALL | Fault.MEMBER, subject, CERTAIN)
        elif _EXPECTS_ABSENCE.search(words) and subject.type == "call_expression":
            for value in map(unwrap, operands(subject.children[-1])[:1]):
                if value.type == "member_expression":
                    self._excuse(Fault.MEMBER, value, name=self.source.word(value.children[-1]))

    def _binary(self, node: Node) -> None:
        left, operator, right = [part for part in node.children if not part.is_extra][:3]
        if operator.type == "in" and (name := self.source.literal(left)):
            self._excuse(Fault.MEMBER, around(node, ANY_FUNCTION) or self.source.root, name=name)
        elif operator.type in ("||", "??") or self.source.word(right) in _NOTHING:
            self._probe(left, allows=True)
        elif operator.type == "&&":
            self._probe(left, allows=False)

    def _unary(self, node: Node) -> None:
        if node.children[0].type in ("typeof", "!"):
            self._probe(node.children[-1], allows=node.children[0].type == "typeof")

    def _condition(self, node: Node) -> None:
        if condition := node.child_by_field_name("condition"):
            self._probe(condition, allows=False)

    def _probe(self, node: Node, *, allows: bool) -> None:
        """The compiler refuses even a look at a missing member."""
        if not self.source.typed and (inner := unwrap(node)).type == "member_expression":
            self.probes.append((inner, allows))

    def _settle(self, probe: Node, *, allows: bool) -> None:
        """A test before a call is for the function's absence. Any other may be of a flag, which is now always off."""
        scope, name = around(probe, ANY_FUNCTION) or self.source.root, self.source.word(probe.children[-1])
        calls = self.calls.get(self.source.word(probe), [])
        if allows or bisect(calls, probe.start_byte) < bisect(calls, scope.end_byte):
            self._excuse(Fault.MEMBER, scope, name=name)
        else:
            self._excuse(Fault.MEMBER, probe, CERTAIN, name=name)

    def _is_load(self, node: Node) -> bool:
        return node.type == "call_expression" and self.source.word(node.children[0]) in _LOADERS

    # Modules

    def _export(self, node: Node) -> None:
        if node.parent and node.parent.type == "program":
            self.found.lists_exports = True
            self.found.needs_default = self.source.markup is None

    def _module(self, node: Node) -> None:
        name = node.child_by_field_name("name")
        if name and (specifier := self.source.literal(name)):
            self.found.augmented.append(specifier)

    def _import(self, node: Node) -> None:
        """A bundler's query or loader puts another module in the file's place."""
        origin = node.child_by_field_name("source")
        if origin and re.search("[?!]", self.source.word(origin)):
            self._excuse(Fault.IMPORT, node, name="default")

    def _default(self, node: Node) -> None:
        """A member that a pattern takes with a default value may be missing."""
        if node.type == "object_assignment_pattern" or node.children[-1].type == "assignment_pattern":
            self._excuse(Fault.ABSENCE, node, name=self.source.key(node.children[0]))

    def _declarator(self, node: Node) -> None:
        pattern, value = node.children[0], node.child_by_field_name("value")
        if value and pattern.type == "object_pattern" and not self.source.typed and self.source.required(value):
            self.required += [part for part in operands(pattern) if part.type.startswith("shorthand")]

    # Names made at run time

    def _call(self, node: Node) -> None:
        callee, arguments = ".".join(self.source.dotted(node.children[0])), operands(node.children[-1])
        if callee or self.source.text.startswith(b"this.", node.start_byte):
            self.calls[self.source.word(node.children[0])].append(node.start_byte)
        if any(part.type in ("optional_chain", "?.") for part in node.children):
            self._probe(node.children[0], allows=True)
        if not arguments:
            return
        if _DEFINERS.fullmatch(callee):
            for name in self._defined(callee, arguments[1:]):
                self._make(self._holder(arguments[0]), node, name)
        elif node.type == "new_expression" and self.source.word(node.children[1]) == "Proxy":
            self._make(self._holder(arguments[0]), node)
        elif _MOCKS.fullmatch(callee) and (specifier := self.source.literal(arguments[0])):
            self._excuse(Fault.ABSENCE, self.source.root, CERTAIN, name=specifier)
        elif len(arguments) > 1 and self.source.word(arguments[1]) in _NOTHING:
            self._probe(arguments[0], allows=True)

    def _defined(self, callee: str, sources: list[Node]) -> list[str | None]:
        """None stands for a name that cannot be told."""
        if callee.endswith((".defineProperty", ".set")):
            return [self.source.literal(key) for key in sources[:1]]
        parts = [part for each in sources for part in (operands(each) if each.type == "object" else [None])]
        keys = (
            part and (part.child_by_field_name("key") or part.child_by_field_name("name") or part) for part in parts
        )
        return [self.source.key(key) if key and key.type.endswith(("identifier", "string")) else None for key in keys]

    def _assignment(self, node: Node) -> None:
        target = node.children[0]
        index = target.child_by_field_name("index")
        if index and self.source.literal(index) is None:
            self._make(self._holder(target.children[0]), node)

    def _pair(self, node: Node) -> None:
        """A literal with a `__proto__` has that one's members too."""
        if self.source.key(node.children[0]) == "__proto__" and (holder := node.parent and node.parent.parent):
            self._make(self._holder(holder.children[0]), node)

    def _identifier(self, node: Node) -> None:
        self.words.add(word := self.source.word(node))
        if word == "exports" or (word == "module" and node.parent and node.parent.type == "arguments"):
            self._exports(node)

    def _exports(self, node: Node) -> None:
        """Whoever is handed the exports, or another name for them, may add to them."""
        self.found.lists_exports = True
        parent = node.parent
        if parent is None or parent.type in ("member_expression", "subscript_expression", "unary_expression"):
            return
        call = parent.parent if parent.type == "arguments" else None
        if call and _DEFINERS.fullmatch(self.source.word(call.children[0])):
            return
        is_assigned = parent.type == "assignment_expression" and parent.children[0] == node
        if is_assigned and parent.parent and parent.parent.type == "expression_statement":
            return
        self._make(MODULE, node)

    def _holder(self, node: Node) -> str:
        text = self.source.word(unwrap(node))
        if text in _EXPORTS:
            return MODULE
        if text == "this":
            outer = around(node, CLASSES)
            name = outer.child_by_field_name("name") if outer else None
            return self.source.word(name) if name else ANY_CLASS if around(node, ANY_FUNCTION) else MODULE
        return text.removesuffix(".prototype") if self.source.dotted(unwrap(node)) else ANY_CLASS

    def _string(self, node: Node) -> None:
        if (text := self.source.literal(node)) and text.isidentifier():
            self.found.strings.add(text)


_HANDLERS: Final = by_kind(
    {
        CASTS: _Reader._cast,
        "if_statement ternary_expression": _Reader._condition,
        "call_expression new_expression": _Reader._call,
        "string template_string": _Reader._string,
        "comment": _Reader._comment,
        "try_statement": _Reader._try,
        "member_expression": _Reader._member,
        "binary_expression": _Reader._binary,
        "unary_expression": _Reader._unary,
        "export_statement": _Reader._export,
        "module": _Reader._module,
        "import_statement": _Reader._import,
        "object_assignment_pattern pair_pattern": _Reader._default,
        "assignment_expression": _Reader._assignment,
        "pair": _Reader._pair,
        "variable_declarator": _Reader._declarator,
        "identifier shorthand_property_identifier": _Reader._identifier,
    }
)
