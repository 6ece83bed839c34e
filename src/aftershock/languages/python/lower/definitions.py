"""Lowers what makes definitions and names: functions, classes, variables and imports."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.python.frameworks import follow_decorator
from aftershock.languages.python.frameworks.addresses import follow_constant
from aftershock.languages.python.frameworks.django import SETTINGS, follow_definition, follow_setting
from aftershock.languages.python.frameworks.routers import own_router
from aftershock.languages.python.frameworks.testing import follow_url
from aftershock.languages.python.lower.annotations import read_type
from aftershock.languages.python.lower.decorators import decorator_traits, note_marks, strings
from aftershock.languages.python.lower.expressions import (
    IDENTIFIER,
    SEQUENCE_TARGETS,
    WRAPPED_TARGETS,
    Defaults,
    Expressions,
)
from aftershock.languages.python.lower.skips import is_unconditional, note_stop
from aftershock.languages.python.syntax.parser import Source, field_id, kind_id, unwrap
from aftershock.model.facts import MODULE, NOTHING, OPEN, Access, CallKind, Form, Parameter, Ref, Trait, Type

_IMPLICIT_CLASS_METHODS = frozenset({"__new__", "__init_subclass__", "__class_getitem__"})
_PLAIN_PARAMETERS = re.compile(rb"\([A-Za-z_]\w*(, [A-Za-z_]\w*)*\):")
_PLAIN_IMPORT = re.compile(rb"from ([\w.]+) import (\w+(?:, \w+)*)")
_TYPE_FORMS = ("typing.", "typing_extensions.", "collections.abc.")
ASSIGNMENT, _DECORATED, _FUNCTION = map(kind_id, ("assignment", "decorated_definition", "function_definition"))
EXPRESSION, _RETURN = map(kind_id, ("expression_statement", "return_statement"))
_INERT = frozenset(map(kind_id, ("string", "ellipsis", "pass_statement", "comment")))
_NAME, _BODY, _PARAMETERS, _RETURN_TYPE = map(field_id, ("name", "body", "parameters", "return_type"))
_TYPE_PARAMETERS, _TYPE, _RIGHT = map(field_id, ("type_parameters", "type", "right"))


class Definitions(Expressions, ABC):
    type_only = False
    """Whether we are under `if TYPE_CHECKING:`."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        # One search of the file spares a question about each class and each variable.
        self.mentions_protocol = b"Protocol" in self.text
        self.mentions_type_variable = b"TypeVar" in self.text

    @abstractmethod
    def block(self, node: Node) -> None: ...

    def define(self, outer: Node) -> None:
        """A function or a class, with any decorators."""
        node, decorators = outer, []
        if outer.kind_id == _DECORATED:
            *heads, node = operands(outer)
            decorators = [operands(head)[0] for head in heads if head.type == "decorator"]
        word, body = node.child_by_field_id(_NAME), node.child_by_field_id(_BODY)
        if word is None or body is None:
            return
        end = word.end_byte
        if not self.text.startswith(b"(", end) and (generics := node.child_by_field_id(_TYPE_PARAMETERS)):
            self._declare_type_parameters(generics)
        title, is_class = self.text[word.start_byte : end].decode(), node.kind_id != _FUNCTION
        name = (self._class if is_class else self._function)(title, outer, node, body, decorators)
        if self.mentions_django or name == "Command":
            follow_definition(self, name, title, node)
        if decorators:
            note_marks(self, name, decorators)
            self._decorate(name, title, decorators, is_class=is_class)

    def _function(self, title: str, outer: Node, node: Node, body: Node, decorators: list[Node]) -> str:
        build = self.build
        is_method = build.level == "class"
        first, is_stub = self._first_work(body)
        traits = _privacy(title) | (decorator_traits(self, decorators) if decorators else 0)
        if is_stub:
            traits |= Trait.STUB
        if is_method and not traits & Trait.STATIC:
            traits |= Trait.TAKES_RECEIVER | (Trait.CLASS_METHOD if title in _IMPLICIT_CLASS_METHODS else 0)
        span = self.source.span(outer, body_line=self.source.line(first))
        name = build.define(title, "method" if is_method else "function", span, traits, is_bare=self.type_only)
        note_stop(self, name, first)
        parameters, defaults, returns = self._signature(name, node, body)
        with build.function(name, parameters, returns, traits):
            if defaults:
                self.apply_defaults(defaults, span.start_line)
            if not is_method and first.kind_id == _RETURN and first.child_count > 1:
                follow_url(self, first.children[1])
            self.block(body)
        return name

    def _signature(self, name: str, node: Node, body: Node) -> tuple[Sequence[Parameter], Defaults, Type | None]:
        header = self.text[node.start_byte : body.start_byte]
        if plain := _plain_parameters(header[header.find(b"(") :].rstrip()):
            return plain, (), None
        with self.build.owned_by(name):
            parameters, defaults = self.parameters(node.child_by_field_id(_PARAMETERS))
            return parameters, defaults, self.annotation(node.child_by_field_id(_RETURN_TYPE))

    def _first_work(self, body: Node) -> tuple[Node, bool]:
        """Where a function starts to do something, and whether it is a stub."""
        statements = body.named_children
        for position, statement in enumerate(statements[:4], 1):
            if not self._does_nothing(statement):
                refuses = self.text.startswith(b"raise NotImplementedError", statement.start_byte)
                return statement, refuses and all(map(self._does_nothing, statements[position:4]))
        return body, len(statements) <= 4

    def _does_nothing(self, statement: Node) -> bool:
        kind = statement.kind_id
        if kind == EXPRESSION and (first := statement.child(0)):
            kind = first.kind_id
        return kind in _INERT

    def _class(self, title: str, outer: Node, node: Node, body: Node, decorators: list[Node]) -> str:
        build = self.build
        header = node.child_by_field_name("superclasses")
        arguments = operands(header) if header else []
        named = [a.children[0] if a.type == "subscript" else a for a in arguments if a.type != "keyword_argument"]
        bases = [build.ref(names) if (names := self.source.dotted(base)) else () for base in named]
        is_protocol = self.mentions_protocol and any(self.qualified(b).rpartition(".")[2] == "Protocol" for b in named)
        traits = _privacy(title) | (Trait.INTERFACE if is_protocol else 0)
        name = build.define_class(title, self.source.span(outer), bases, traits=traits)
        with build.owned_by(name):
            for argument in arguments:
                if argument.type == "subscript":
                    self.annotation(argument)
                elif argument.type == "keyword_argument" and self.source.word(argument).startswith("metaclass"):
                    build.call(self.value(argument), (), self.source.line(argument), (), CallKind.SPREAD)
                elif not (names := self.source.dotted(argument)):
                    self.value(argument)
                elif build.is_local(names[0]):  # a base that only flow can find, and whose constructor will run
                    build.call(
                        self.value(argument), (), self.source.line(argument), (), CallKind.SPREAD | CallKind.DECORATES
                    )
            with build.members(name, visible=True):
                self.block(body)
        return name

    def _decorate(self, name: str, title: str, decorators: list[Node], *, is_class: bool) -> None:
        build = self.build
        with build.owned_by(name):
            value = build.name(title, self.source.line(decorators[0])) if is_class else build.closure(name)
            results = []
            for decorator in reversed(decorators):
                line = self.source.line(decorator)
                results.append(build.call(self.value(decorator), (value,), line, (), CallKind.DECORATES))
                follow_decorator(self, decorator, title, value)
            if build.declarations[name].traits & (Trait.DECORATED | Trait.PROPERTY) == Trait.DECORATED:
                build.store_decorated(name, build.union(results))

    def _declare_type_parameters(self, node: Node) -> None:
        for parameter in operands(node):
            name, _, bound = self.source.word(parameter).partition(":")
            self.build.declare_type(name.strip("* \n"), self._bounded(bound.replace(",", "|"), parameter))

    def _bounded(self, bound: str, where: Node) -> Type:
        """A type variable: its bound, or whatever flows there."""
        if not bound:
            return OPEN
        return Type(Form.UNION, (), (read_type(bound.strip(), self.build, self.source.line(where)), OPEN))

    # Variables

    def assignment(self, statement: Node, node: Node) -> None:
        annotation = node.child_by_field_id(_TYPE)
        target, value = node.child(0), node.child_by_field_id(_RIGHT)
        if target and value and target.kind_id == IDENTIFIER and value.kind_id != ASSIGNMENT:
            title = self.text[target.start_byte : target.end_byte].decode()
            if self.build.level != "function":
                return self._variable(title, statement, annotation, value, False)
            if annotation is None:
                return self.build.set_local(title, self.value(value))
        return self._assign_targets(statement, node, annotation)

    def _assign_targets(self, statement: Node, node: Node, annotation: Node | None) -> None:
        """Any assignment: to members, items and patterns, and to several at once."""
        targets = []
        value: Node | None = node
        while value is not None and value.kind_id == ASSIGNMENT:
            targets.append(value.children[0])
            value = value.child_by_field_id(_RIGHT)
        names = [] if self.build.level == "function" else [n for t in targets for n in self._names_in(t)]
        for name, unpacked in names:
            self._variable(name, statement, annotation, value, unpacked)
        if names and all(target.type not in ("attribute", "subscript") for target in targets):
            return
        if value is not None and len(targets) == 1 and self._assign_pairwise(targets[0], value):
            return
        type = self.annotation(annotation)
        register = NOTHING if value is None else self.value(value)
        for target in targets:
            self.bind(target, register, type)

    def _assign_pairwise(self, target: Node, value: Node) -> bool:
        """`a, b = x, y`, which need not mix the two."""
        if target.type not in SEQUENCE_TARGETS or value.type not in ("expression_list", "tuple"):
            return False
        parts, values = operands(target), operands(value)
        if len(parts) != len(values):
            return False
        for part, register in zip(parts, [self.value(item) for item in values], strict=True):
            self.bind(part, register)
        return True

    def _names_in(self, target: Node) -> list[tuple[str, bool]]:
        """The names that a target binds, each with whether it gets only a part of the value."""
        names, pending = [], [target]
        while pending:
            node = pending.pop()
            if node.type == "identifier":
                names.append((self.source.word(node), node is not target))
            elif node.type in SEQUENCE_TARGETS or node.type in WRAPPED_TARGETS:
                pending.extend(reversed(operands(node)))
        return names

    def _variable(self, title: str, statement: Node, annotation: Node | None, value: Node | None, part: bool) -> None:
        build, span = self.build, self.source.span(statement)
        value = value and unwrap(value)
        with build.owned_by(build.qualify(title)):
            type = self.annotation(annotation)
            denotes = self._denoted(value, annotation) if value is not None and not part else None
            register = NOTHING if value is None or denotes else self.value(value)
            if value is not None and not denotes and not part:
                follow_constant(self, build.owner, value)
                follow_url(self, value)
                if router := own_router(self, value):
                    register = build.union((register, router))
            names = self.source.dotted(value) if value is not None and not part else []
            alias: Ref = build.ref(names) if names else ()
            is_bare = value is None or self.type_only
            name = build.define(
                title, "variable", span, _privacy(title), type=type, alias=alias, denotes=denotes, is_bare=is_bare
            )
            if value is not None and value.type == "lambda" and build.level == "module":
                build.declarations[name].kind = "function"
            build.assign(title, build.item(register, Access.UNPACK, span.start_line) if part else register)
            if title in SETTINGS:
                follow_setting(self, title, register)
        if value is not None:
            self.note_variable(title, value, replace=True)

    def note_variable(self, title: str, value: Node, *, replace: bool) -> None:
        """Keep the variables that the import system or the test runner reads."""
        build = self.build
        if title == "__all__" and build.level == "module":
            known = [] if replace else build.outline.public
            literal = value.type in ("list", "tuple", "string") and known is not None
            build.outline.public = [*(known or ()), *strings(self, [value])] if literal else None
        elif title == "pytestmark":
            note_marks(self, build.owner, operands(value) if value.type in ("list", "tuple") else [value])
        elif title == "pytest_plugins":
            for specifier in strings(self, [value]):
                build.note(MODULE, "plugin", specifier)
                build.load(specifier, self.source.line(value))
        elif title == "__test__" and value.type in ("true", "false") and is_unconditional(value):
            build.note(build.owner, "collect", value.type)

    def _denoted(self, value: Node, annotation: Node | None) -> Type | None:
        """The type that a variable stands for, if it is a type alias or a type variable."""
        if annotation is not None and self.source.word(annotation).endswith("TypeAlias"):
            return self.annotation(value)
        kind = value.type
        if kind == "subscript" and self.qualified(value.children[0]).startswith(_TYPE_FORMS):
            return self.annotation(value)
        if kind == "call" and self.mentions_type_variable and self.qualified(value.children[0]).endswith(".TypeVar"):
            words = [self.source.word(argument) for argument in operands(value.children[-1])[1:]]
            bounds = [word.partition("=")[2] for word in words if word.startswith("bound")]
            return self._bounded("|".join(bounds or [word for word in words if "=" not in word]), value)
        return None

    def type_alias(self, node: Node) -> None:
        left, right = operands(node)[0], operands(node)[-1]
        title = self.source.word(left).partition("[")[0].strip()
        if not title.isidentifier():  # the grammar takes `type(x).y = z` for an alias
            self.value(left)
            self.value(right)
        elif self.build.level == "function":
            self.build.declare_type(title, self.annotation(right) or OPEN)
        else:
            with self.build.owned_by(self.build.qualify(title)):
                denotes = self.annotation(right)
            self.build.define(title, "variable", self.source.span(node), _privacy(title), denotes=denotes)

    # Imports

    def plain_import(self, node: Node) -> None:
        for module, alias, line in self._imported_names(operands(node)):
            top = module.partition(".")[0]
            self.imported[alias or top] = module if alias else top
            self.build.bind_import(alias or top, module if alias else top, "", line, type_only=self.type_only)
            if not alias and module != top:
                self.build.load(module, line, type_only=self.type_only, through=top)

    def from_import(self, node: Node) -> None:
        if plain := _PLAIN_IMPORT.fullmatch(self.text, node.start_byte, node.end_byte):
            specifier, line = plain[1].decode(), self.source.line(node)
            taken = [(name, "", line) for name in plain[2].decode().split(", ")]
        else:
            origin, *names = operands(node)
            specifier = self._module_name(origin)
            if names and names[0].type == "wildcard_import":
                self.build.star(specifier, self.source.line(node), type_only=self.type_only)
                return
            taken = self._imported_names(names)
        for name, alias, line in taken:
            self.imported[alias or name] = f"{specifier}.{name}"
            self.build.bind_import(alias or name, specifier, name, line, type_only=self.type_only)

    def _imported_names(self, nodes: list[Node]) -> list[tuple[str, str, int]]:
        return [
            (self._module_name(node.children[0]), self.source.word(node.children[-1]), self.source.line(node))
            if node.type == "aliased_import"
            else (self._module_name(node), "", self.source.line(node))
            for node in nodes
        ]

    def _module_name(self, node: Node) -> str:
        return "".join(self.source.word(node).replace("\\", "").split())


@lru_cache(maxsize=1024)
def _plain_parameters(text: bytes) -> tuple[Parameter, ...]:
    """From the end of a header with only bare names, such as `(self, request):`. Empty for any other."""
    return tuple(map(Parameter, text[1:-2].decode().split(", "))) if _PLAIN_PARAMETERS.fullmatch(text) else ()


def _privacy(title: str) -> int:
    return Trait.PRIVATE if title.startswith("_") and not title.endswith("__") else 0
