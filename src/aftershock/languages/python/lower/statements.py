"""Lowers a Python file, statement by statement."""

import re
from collections.abc import Callable
from typing import Any

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.protocol import MAX_DEPTH, TooDeepError
from aftershock.languages.python.frameworks.django import SETTINGS, follow_setting
from aftershock.languages.python.lower.definitions import ASSIGNMENT, EXPRESSION, Definitions
from aftershock.languages.python.lower.expressions import CALL, EXTRAS
from aftershock.languages.python.lower.generation import note_generators
from aftershock.languages.python.lower.operators import OPERATORS, operate
from aftershock.languages.python.lower.skips import note_module_stop
from aftershock.languages.python.syntax.parser import Source, by_kind_id, kind_id
from aftershock.model.facts import FIRST_REGISTER, UNKNOWN, Access, CallKind, Facts, Type

_LEAVES_FUNCTION = frozenset(map(kind_id, ("return_statement", "raise_statement")))
_LEAVES_BLOCK = _LEAVES_FUNCTION | {kind_id("continue_statement"), kind_id("break_statement")}
_MISSING_NAME_ERRORS = re.compile(r"\b(ImportError|ModuleNotFoundError|AttributeError|NameError|TypeError)\b")
_AUGMENTED = kind_id("augmented_assignment")
_IS_MAIN = re.compile(rb"""__name__\s*==\s*["']__main__["']""")
_ALL_METHODS = re.compile(rb"__all__\.(extend|append)\(")


def lower(suffix: str, raw: bytes) -> Facts:
    source = Source(suffix, raw)
    statements = _Statements(source)
    statements.block(source.root)
    note_module_stop(statements)
    facts = statements.build.finish(source.problem())
    note_generators(facts, source.text)
    return facts


class _Statements(Definitions):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.changes_all = b"__all__." in self.text

    def block(self, node: Node) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise TooDeepError
        depth = self.depth
        for statement in node.named_children:
            kind = statement.kind_id
            if kind in EXTRAS:
                continue
            try:
                if kind != EXPRESSION:
                    _HANDLERS[kind](self, statement)
                elif statement.child_count != 1 or (part := statement.child(0)) is None:
                    self._parts(statement)
                elif (kind := part.kind_id) == CALL:
                    if not (self.changes_all and self._extends_all(part)):
                        self._call(part)
                elif kind == ASSIGNMENT:
                    self.assignment(statement, part)
                elif kind == _AUGMENTED:
                    self._augmented(statement, part)
                else:
                    self.value(part)
            except (IndexError, ValueError):
                if not statement.has_error:
                    raise
                self.depth = depth  # a broken statement may lack any of its parts
        self.depth -= 1

    def _branch(self, body: Node, test: Node | None = None) -> bool:
        """Lower a block that may not run; True if it never falls through."""
        mark = self.build.begin_branch()
        if test is not None:
            self.narrow(test)
        self.block(body)
        statements = body.named_children
        ending = statements[-1].kind_id if statements else 0
        self.build.end_branch(mark, leaves=ending in _LEAVES_FUNCTION)
        return ending in _LEAVES_BLOCK

    def _extends_all(self, node: Node) -> bool:
        if not _ALL_METHODS.match(self.text, node.start_byte):
            return False
        for argument in operands(node.children[-1]):
            self.note_variable("__all__", argument, replace=False)
        return True

    def _augmented(self, statement: Node, node: Node) -> None:
        target, operator, right = [part for part in node.children if not part.is_extra]
        title = self.source.word(target) if target.type == "identifier" else ""
        if title and self.build.level != "function":
            name = self.build.define(title, "variable", self.source.span(statement))
            self.note_variable(title, right, replace=False)
            with self.build.owned_by(name):
                self._update(target, operator, right)
                if title in SETTINGS:
                    follow_setting(self, title, self.value(target))
        else:
            self._update(target, operator, right)

    def _update(self, target: Node, operator: Node, right: Node) -> None:
        name = OPERATORS.get(operator.type[:-1], "add")
        old, operand = self.value(target), self.value(right)
        if operand >= FIRST_REGISTER:
            self.build.implicit(old, f"__i{name}__", (operand,), self.source.line(operator))
            old = operate(self, old, name, operand, operator)
        self.bind(target, old)

    def _return(self, node: Node) -> None:
        for part in node.named_children:
            self.build.returns(self.value(part))

    def _raise(self, node: Node) -> None:
        for part in operands(node):
            value = self.value(part)
            if part.type != "call" and self.source.word(part).rpartition(".")[2][:1].isupper():
                self.build.call(value, (), self.source.line(part), (), CallKind.IMPLICIT)  # `raise Error` makes one

    def _assert(self, node: Node) -> None:
        parts = operands(node)
        for part in parts:
            self.inspected(part)
        self.narrow(parts[0])

    def _delete(self, node: Node) -> None:
        for part in operands(node):
            for target in operands(part) if part.type == "expression_list" else [part]:
                if target.type == "subscript":
                    holder, *keys = [self.value(piece) for piece in operands(target)]
                    self.build.implicit(holder, "__delitem__", keys[:1], self.source.line(target))
                elif target.type != "identifier":
                    self.value(target)

    def _if(self, node: Node) -> None:
        test, body, *others = operands(node)
        self.value(test)
        outer = self.type_only
        self.type_only = outer or self.text.endswith(b"TYPE_CHECKING", test.start_byte, test.end_byte)
        if self.build.level == "module" and _IS_MAIN.fullmatch(self.text, test.start_byte, test.end_byte):
            with self.build.as_program():
                leaves = self._branch(body)
        else:
            leaves = self._branch(body, test)
        self.type_only = outer
        if leaves:
            self.narrow(test, holds=False)
        for clause in others:
            *tests, body = operands(clause)
            for test in tests:
                self.value(test)
            self._branch(body, tests[0] if tests else None)

    def _for(self, node: Node) -> None:
        target, source, *blocks = operands(node)
        self.bind(target, self.build.item(self.value(source), Access.ITERATE, self.source.line(source)))
        self._loop_blocks(blocks, None)

    def _while(self, node: Node) -> None:
        test, *blocks = operands(node)
        self.value(test)
        self._loop_blocks(blocks, test)

    def _loop_blocks(self, blocks: list[Node], test: Node | None) -> None:
        self._branch(blocks[0], test)
        for clause in blocks[1:]:
            self._branch(operands(clause)[-1])

    def _try(self, node: Node) -> None:
        body, *clauses = operands(node)
        handlers = [operands(clause)[:-1] for clause in clauses if clause.type == "except_clause"]
        self._guarded(body, " ".join(self.source.word(part) for handler in handlers for part in handler))
        for clause in clauses:
            *caught, block = operands(clause)
            for part in caught:
                self._catch(part)
            self._branch(block)

    def _guarded(self, body: Node, header: str) -> None:
        """Lower a block, leniently if its header expects a name to be missing."""
        outer = self.build.guard
        if "Error" in header and _MISSING_NAME_ERRORS.search(header):
            self.build.guard = CallKind.GUARDED
        self.block(body)
        self.build.guard = outer

    def _catch(self, node: Node) -> None:
        if node.type != "as_pattern":
            self.value(node)
            return
        classes, target = operands(node)
        self.value(classes)
        options = operands(classes) if classes.type == "tuple" else [classes]
        types = [type for option in options if self.source.dotted(option) and (type := self.annotation(option))]
        self.bind(target, self.build.union([self.build.typed(type, UNKNOWN) for type in types] or [UNKNOWN]))

    def _with(self, node: Node) -> None:
        clause, body = operands(node)
        is_async = self.text.startswith(b"async", node.start_byte)
        enter, leave = ("__aenter__", "__aexit__") if is_async else ("__enter__", "__exit__")
        for item in operands(clause):
            manager, target = operands(item)[0], None
            while manager.type == "parenthesized_expression":
                manager = operands(manager)[0]
            if manager.type == "as_pattern":
                manager, target = operands(manager)
            value, line = self.value(manager), self.source.line(manager)
            entered = self.build.implicit(value, enter, (), line)
            self.build.implicit(value, leave, (), line)
            if target is not None:
                self.bind(target, entered)
        self._guarded(body, self.source.word(clause))

    def _match(self, node: Node) -> None:
        *subjects, body = operands(node)
        values = [self.value(subject) for subject in subjects]
        for clause in operands(body):
            *heads, block = operands(clause)
            mark = self.build.begin_branch()
            for head in heads:
                if head.type == "if_clause":
                    self.value(head)
                elif (type := self._pattern(head, values[0])) and subjects[0].type == "identifier":
                    self.build.narrow(self.source.word(subjects[0]), type, self.source.line(head))
            self.block(block)
            self.build.end_branch(mark)

    def _pattern(self, pattern: Node, subject: int) -> Type | None:
        """Bind a pattern's captures and use its names. Returns the type of a class pattern at its top."""
        top_type = None
        pending = [(pattern, True)]
        while pending:
            node, at_top = pending.pop()
            parts = operands(node)
            if node.type == "class_pattern":
                self._dotted_value(parts[0])
                top_type = top_type or (self.annotation(parts[0]) if at_top else None)
                parts = parts[1:]
            elif node.type == "keyword_pattern":
                parts = parts[1:]
            elif node.type == "dotted_name" and len(parts) > 1:
                self._dotted_value(node)
                continue
            elif node.type == "identifier":
                self.bind(node, self.build.typed(top_type, subject) if at_top and top_type else UNKNOWN)
            stays = node.type in ("case_pattern", "as_pattern")
            pending.extend((part, at_top and stays) for part in reversed(parts))
        return top_type

    def _dotted_value(self, node: Node) -> None:
        first, *members = operands(node)
        value = self.value(first)
        for member in members:
            value = self.build.member(value, self.source.word(member), self.source.line(member))

    def _outer_names(self, node: Node) -> None:
        if self.build.level == "function":
            for name in operands(node):
                self.build.declare_outer(self.source.word(name), module=node.type == "global_statement")

    def _salvage(self, node: Node) -> None:
        """Keep the whole statements that the grammar found in a broken stretch."""
        if any(part.type in _BY_KIND or part.kind_id == EXPRESSION for part in node.named_children):
            self.block(node)


_BY_KIND: dict[str, Callable[[Any, Node], object]] = {
    "function_definition": _Statements.define,
    "class_definition": _Statements.define,
    "decorated_definition": _Statements.define,
    "return_statement": _Statements._return,
    "raise_statement": _Statements._raise,
    "assert_statement": _Statements._assert,
    "delete_statement": _Statements._delete,
    "if_statement": _Statements._if,
    "for_statement": _Statements._for,
    "while_statement": _Statements._while,
    "try_statement": _Statements._try,
    "with_statement": _Statements._with,
    "match_statement": _Statements._match,
    "import_statement": _Statements.plain_import,
    "import_from_statement": _Statements.from_import,
    "future_import_statement": lambda self, node: None,
    "global_statement": _Statements._outer_names,
    "nonlocal_statement": _Statements._outer_names,
    "type_alias_statement": _Statements.type_alias,
    "ERROR": _Statements._salvage,
}
_HANDLERS = by_kind_id(_BY_KIND, _Statements.value)
