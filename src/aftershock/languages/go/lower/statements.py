"""Lowers a function's statements to a flat list of steps. Control flow does not matter to what names mean."""

from typing import Final

from tree_sitter import Node as Syntax

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.go.lower import nodes as n
from aftershock.languages.go.lower.expressions import Expressions
from aftershock.languages.go.lower.nodes import UNREAD, Node
from aftershock.languages.go.syntax.parser import line_of, specs
from aftershock.languages.protocol import MAX_DEPTH, TooDeepError

_SCOPES: Final = frozenset(
    {"block", "for_statement", "expression_switch_statement", "expression_case", "default_case", "communication_case"}
)
_GROUPS: Final = frozenset(
    {"statement_list", "expression_statement", "expression_list", "labeled_statement", "for_clause", "ERROR"}
    | {"go_statement", "defer_statement", "select_statement", "inc_statement", "dec_statement"}
)
_IDLE: Final = frozenset(
    {"label_name", "comment", "empty_statement"}
    | {"break_statement", "continue_statement", "goto_statement", "fallthrough_statement"}
)


class Statements(Expressions):
    def function(self, node: Syntax) -> tuple[n.Closure, list[str]]:
        """With the names of its parameters and results."""
        type, names = self.signature(node)
        self.scopes.append({})
        slots = [self.declare(name) for name in names]
        self.known.update(zip(slots, (n.Assertion(UNREAD, each) for each in type.parameters), strict=False))
        steps: list[Node] = []
        for child in operands(node.child_by_field_name("body")):
            self._add(child, steps)
        self.scopes.pop()
        return n.Closure(type, slots, steps), names

    def _func_literal(self, node: Syntax) -> Node:
        return self.function(node)[0]

    def _add(self, node: Syntax, steps: list[Node]) -> None:
        kind = node.type
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise TooDeepError
        if kind in _GROUPS:
            for child in node.named_children:
                self._add(child, steps)
        elif kind in _SCOPES:
            self.scopes.append({})
            for child in node.named_children:
                self._add(child, steps)
            self.scopes.pop()
        elif add := getattr(self, f"_add_{kind}", None):
            add(node, steps)
        elif kind not in _IDLE and type(step := self.lower(node)) not in (n.Local, n.Constant):
            steps.append(step)
        self.depth -= 1

    def _add_if_statement(self, node: Syntax, steps: list[Node]) -> None:
        """A chain of `else if` can be long, and is walked without recursion."""
        outer = len(self.scopes)
        link: Syntax | None = node
        while link and link.type == "if_statement":
            if link.child_by_field_name("initializer"):
                self.scopes.append({})
            for field in ("initializer", "condition", "consequence"):
                if child := link.child_by_field_name(field):
                    self._add(child, steps)
            link = link.child_by_field_name("alternative")
        if link:
            self._add(link, steps)
        del self.scopes[outer:]

    def _add_type_switch_statement(self, node: Syntax, steps: list[Node]) -> None:
        self.scopes.append({})
        if initializer := node.child_by_field_name("initializer"):
            self._add(initializer, steps)
        subject = self.declare("_")
        steps.append(n.Assign([n.Fresh(subject)], None, [self.field(node, "value")], line_of(node)))
        for case in (each for each in operands(node) if each.type in ("type_case", "default_case")):
            types = [self.lower(each) for each in case.children_by_field_name("type") if each.is_named]
            self.scopes.append({})
            steps.append(n.Narrow(self.declare(self.source.field(node, "alias") or "_"), subject, types, line_of(case)))
            for child in operands(case):
                if child.type == "statement_list":
                    self._add(child, steps)
            self.scopes.pop()
        self.scopes.pop()

    def _add_assignment_statement(self, node: Syntax, steps: list[Node]) -> None:
        values = self.each(node.child_by_field_name("right"))
        targets = self._targets(node)
        operator = self.source.field(node, "operator")
        if operator not in ("", "=") and targets and values:
            values = [n.Operation([operator[:-1]], [targets[0], values[0]], line_of(node))]
        for target, value in zip(targets, values, strict=True) if len(targets) == len(values) else ():
            if isinstance(target, n.Select):
                self.store(target.name, target.of, value)
            elif isinstance(target, n.Name):
                self.store(target.name, None, value)
        if values and targets and isinstance(targets[0], n.Fresh):
            self.known[targets[0].slot] = values[0]
        steps.append(n.Assign(targets, None, values, line_of(node)))

    _add_short_var_declaration = _add_receive_statement = _add_assignment_statement

    def _add_range_clause(self, node: Syntax, steps: list[Node]) -> None:
        of = self.field(node, "right")
        steps.append(n.Range(self._targets(node), of))

    def _targets(self, node: Syntax) -> list[Node]:
        left = node.child_by_field_name("left")
        if node.type == "assignment_statement" or not any(child.type == ":=" for child in node.children):
            return [
                n.Fresh(self.declare("_"), True) if self.text(each) == "_" else self.lower(each)
                for each in operands(left)
            ]
        scope = self.scopes[-1]
        names = [self.text(each) for each in operands(left)]
        return [n.Local(scope[name]) if name in scope else n.Fresh(self.declare(name), name == "_") for name in names]

    def _add_send_statement(self, node: Syntax, steps: list[Node]) -> None:
        target = n.Unary("<-", self.field(node, "channel"))
        steps.append(n.Assign([target], None, [self.field(node, "value")], line_of(node)))

    def _add_return_statement(self, node: Syntax, steps: list[Node]) -> None:
        if values := [value for child in operands(node) for value in self.each(child)]:
            steps.append(n.Return(values, line_of(node)))

    def _add_var_declaration(self, node: Syntax, steps: list[Node]) -> None:
        is_constant = node.type == "const_declaration"
        type: Node | None = None
        values: list[Node] = []
        for spec in specs(node):
            if not is_constant or spec.child_by_field_name("value"):
                type, values = self.optional(spec, "type"), self.each(spec.child_by_field_name("value"))
            targets = [n.Fresh(self.declare(name), name == "_") for name in self.source.names(spec)]
            if targets and (type or values):
                self.known[targets[0].slot] = n.Assertion(UNREAD, type) if type else values[0]
            steps.append(n.Assign([*targets], type, values, line_of(spec), is_constant))

    _add_const_declaration = _add_var_declaration

    def _add_type_declaration(self, node: Syntax, steps: list[Node]) -> None:
        for spec in specs(node):
            slot = self.declare(self.source.field(spec, "name"))
            self.scopes.append({})
            self.variables(spec)
            steps.append(n.Denote(slot, self.field(spec, "type")))
            self.scopes.pop()
