"""Reads what Python code does with the results of its calls, what its functions return, and its classes' bodies."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.behaviour import (
    Applied,
    Bindings,
    ClassBody,
    FunctionBody,
    Result,
    Use,
    Variable,
    Way,
    WrittenCall,
)
from aftershock.languages.common.syntax.trees import around, by_kind, has_child, operands, within
from aftershock.languages.python.syntax.bindings import bindings
from aftershock.languages.python.syntax.parser import Source, unwrap
from aftershock.model.facts import Span
from aftershock.model.graph.traversal import grouped

_WAYS: Final = by_kind(
    {
        "expression_statement": Way.DROPS,
        "return_statement": Way.RETURNS,
        "list_splat": Way.LOOPS,
        "if_statement elif_clause while_statement assert_statement if_clause not_operator interpolation": Way.READS,
        "binary_operator unary_operator comparison_operator augmented_assignment dictionary_splat": Way.READS,
        "subscript attribute call boolean_operator conditional_expression": Way.READS,
        "pair list tuple set expression_list list_comprehension set_comprehension": Way.PASSES,
    }
)
"""By the kind of node around a value."""
_SCOPES: Final = frozenset({"function_definition", "lambda", "class_definition"})
_BRANCHES: Final = frozenset({"if_statement", "match_statement", "conditional_expression", "try_statement"})
_TUPLES: Final = frozenset({"tuple", "expression_list", "pattern_list", "tuple_pattern", "list_pattern"})
_LITERAL: Final = re.compile(
    r"none|true|false|integer|float|(concatenated_)?string|list|set|dictionary|tuple|expression_list"
    r"|\w+_comprehension|(not|comparison)_operator"
)
_TAKES_AWAITABLE: Final = re.compile(
    r"(?i)task|future|sync|coro|gather|wait|spawn|schedul|maybe|^_?run|^(shield|as_completed|isinstance|type)$"
)
_OF_COROUTINE: Final = re.compile(r"(close|send|throw|aclose|asend|athrow)$|cr_|ag_|__")
_DEFERRING_VERSION: Final = re.compile(
    r"""(?im)python(_requires|_version)?["']?\s*=\s*["'][^"'\d<]*3\.(1[4-9]|[2-9]\d)"""
)
_MAX_MENTIONS: Final = 40
"""A variable that a function spells more often is not followed, since each of its bindings looks at all of them."""
_MAX_STEPS: Final = 3
"""How many variables and `await`s a result is followed through."""


class PythonBehaviour:
    def __init__(self, suffix: str, raw: bytes) -> None:
        self._source = Source(suffix, raw)
        self._word, self._line = self._source.word, self._source.line
        self._names_in = cache(self._names)

    def bindings(self) -> Bindings:
        return bindings(self._source)

    def defers_annotations(self, manifests: str) -> bool:
        return bool(_DEFERRING_VERSION.search(manifests))

    # Calls

    def calls(self, span: Span) -> Sequence[WrittenCall]:
        outer = self._source.root.descendant_for_byte_range(span.start_byte, span.end_byte)
        found = []
        for node in within(outer) if outer else ():
            if node.type == "call" and (callee := node.children[0]).type in ("identifier", "attribute"):
                above = around(node, _BRANCHES | _SCOPES)
                found.append(
                    WrittenCall(
                        self._word(callee),
                        self._line(callee.children[-1] if callee.children else callee),
                        self._uses(node, 0) or (),
                        self._forwards(node),
                        above is not None and above.type != "function_definition",
                    )
                )
        return found

    def awaits(self, name: str) -> int:
        waiting = rb"(?:await|gather|wait|task|future|run)[^\n]{0,200}\b%s\b(?!\()" % re.escape(name.encode())
        return len(re.findall(waiting, self._source.text))

    def _forwards(self, call: Node) -> str:
        arguments = operands(call.children[-1])
        spread = [it for it in arguments if it.type in ("list_splat", "dictionary_splat")]
        function = around(call, _SCOPES) if spread else None
        if not function or any(
            it.type != "keyword_argument" for it in arguments[arguments.index(spread[0]) :] if it not in spread
        ):
            return ""
        rests = {self._word(it).partition(":")[0] for it in operands(function.child_by_field_name("parameters"))}
        words = [*map(self._word, spread)]
        is_untouched = all(it in rests and len(self._names_in(function).get(it.lstrip("*"), ())) == 1 for it in words)
        return " ".join("*" * it.count("*") for it in words) if is_untouched else ""

    def _uses(self, node: Node, steps: int) -> tuple[Use, ...] | None:
        """None where the code may know what to do with any result."""
        parent = node.parent
        while parent and _hands_on(parent, node):
            node, parent = parent, parent.parent
        if parent is None or steps > _MAX_STEPS:
            return None
        kind, line = parent.type, self._line(node)
        if kind == "await":
            return (Use(Way.AWAITS, line, then=self._uses(parent, steps + 1) or ()),)
        if kind in ("assignment", "named_expression"):
            return self._assigned(parent, steps)
        if kind in ("for_statement", "for_in_clause"):
            way = Way.LOOPS_ASYNC if has_child(parent, "async") else Way.LOOPS
            return (Use(way, line, sizes=_sizes(parent.child_by_field_name("left"))),)
        if kind in ("with_item", "as_pattern") and (statement := around(parent, {"with_statement"})):
            return (Use(Way.ENTERS_ASYNC if has_child(statement, "async") else Way.ENTERS, line),)
        if kind in ("argument_list", "keyword_argument") and (call := around(parent, {"call"})):
            name = self._word(call.children[0])
            return None if _TAKES_AWAITABLE.search(name.rpartition(".")[2]) else (Use(Way.PASSES, line, name),)
        if kind == "attribute" and _OF_COROUTINE.match(self._word(parent.children[-1])):
            return None
        if kind == "list_splat" and self._uses(parent, steps) is None:
            return None
        if kind not in _WAYS or (_WAYS[kind] is Way.PASSES and self._uses(parent, steps + 1) is None):
            return None
        return (Use(_WAYS[kind], line),)

    def _assigned(self, assignment: Node, steps: int) -> tuple[Use, ...] | None:
        target, line = assignment.children[0], self._line(assignment)
        if sizes := _sizes(target):
            return (Use(Way.UNPACKS, line, sizes=sizes),)
        function = around(assignment, _SCOPES)
        if target.type != "identifier" or not function or function.type == "class_definition":
            return (Use(Way.STORES, line, "".join(re.findall(r"\w+", self._word(target))[-1:])),)
        names = self._names_in(function).get(self._word(target), [])
        if len(names) > _MAX_MENTIONS:
            return None
        if any(it.parent and it.parent.type in ("global_statement", "nonlocal_statement") for it in names):
            return (Use(Way.STORES, line, self._word(target)),)
        later = [it for it in names if it.start_byte >= assignment.end_byte]
        reads = [*([assignment] if assignment.type == "named_expression" else ()), *_until_bound(later)]
        earlier = [it for it in names if it.start_byte < assignment.start_byte and not _is_bound(it)]
        found = [self._uses(it, steps + 1) for it in reads]
        if None in found or (earlier and around(assignment, {"for_statement", "while_statement"})):
            return None
        escapes = any(it.way in (Way.PASSES, Way.STORES, Way.RETURNS) for each in found for it in each or ())
        uses = [
            (read, use._replace(escapes=escapes)) for read, each in zip(reads, found, strict=True) for use in each or ()
        ]
        awaits = tuple(use for read, use in uses if use.way is Way.AWAITS)
        near = tuple(use for read, use in uses if not _is_elsewhere(assignment, read))
        # Beyond its block the variable may hold another call's result, and that one's size.
        far = tuple(use._replace(sizes=None) for read, use in uses if _is_elsewhere(assignment, read))
        if awaits:
            return tuple(it for it in near if it.way is Way.AWAITS)
        return (*near, *far) if later or reads else (Use(Way.DROPS, line),)

    def _names(self, function: Node) -> Mapping[str, list[Node]]:
        """Where each variable is spelled in a function's body."""
        body = function.child_by_field_name("body") or function
        labels = {
            it.children[-1 if it.type == "attribute" else 0]
            for it in within(body)
            if it.type in ("attribute", "keyword_argument")
        }
        return grouped((self._word(it), it) for it in within(body) if it.type == "identifier" and it not in labels)

    # Definitions

    def function(self, span: Span) -> FunctionBody | None:
        node, decorators = self._definition(span, "function_definition")
        if node is None:
            return None
        parameters = {
            re.split(r"[:=]", self._word(it))[0].strip() for it in operands(node.child_by_field_name("parameters"))
        }
        own = [*_own_nodes(node)]
        exits = [it for it in own if it.type == "yield" and it.is_named] or [
            it for it in own if it.type == "return_statement"
        ]
        has_choice = any(self._is_chosen(it, parameters) for it in exits)  # what is left over is chosen too
        results = []
        for statement in exits:
            values = [unwrap(it) for it in operands(statement)] if not has_child(statement, "from") else [statement]
            is_chosen = has_choice
            if values and values[0].type == "conditional_expression":
                first, test, second = operands(values[0])[:3]
                values, is_chosen = [unwrap(first), unwrap(second)], is_chosen or self._tests(test, parameters)
            results += [
                Result(self._word(it), _size(it), bool(_LITERAL.fullmatch(it.type)), is_chosen)
                for it in values
                if it.type != "none"
            ]
        names = tuple(it.name for it in decorators)
        awaited = tuple(
            self._word(it.children[-1]).partition("(")[0] for it in own if it.type == "await" and it.is_named
        )
        is_context = any(it.endswith("contextmanager") for it in names)
        return FunctionBody(names, is_context, self._source.field(node, "return_type"), tuple(results), awaited)

    def _is_chosen(self, node: Node, parameters: set[str]) -> bool:
        above = node.parent
        while above and above.type not in _SCOPES:
            test = above.child_by_field_name("condition") or above.child_by_field_name("subject")
            if test and self._tests(test, parameters):
                return True
            above = above.parent
        return False

    def _tests(self, test: Node, parameters: set[str]) -> bool:
        """Whether a condition is about a parameter itself, or a setting of the receiver."""
        words = re.findall(r"(?<![\w.])(?:(self)\.\w+|(\w+))(?![\w.(])", self._word(test))
        return any(receiver or name in parameters for receiver, name in words)

    def class_body(self, span: Span) -> ClassBody | None:
        node, decorators = self._definition(span, "class_definition")
        if node is None:
            return None
        variables, methods, is_plain = dict[str, Variable](), dict[str, tuple[Applied, ...]](), True
        pending = [("", it) for it in operands(node.child_by_field_name("body"))]
        for prefix, statement in pending:
            inner = statement.child_by_field_name("definition") or statement
            name = prefix + self._source.field(inner, "name")
            if inner.type == "function_definition":
                methods[name] = self._decorators(statement)
            elif inner.type == "class_definition":
                pending += [(f"{name}.", it) for it in operands(inner.child_by_field_name("body"))]
                if operands(inner.child_by_field_name("superclasses")):
                    variables[name] = Variable("", self._source.field(inner, "superclasses"), ())
            elif inner.type == "expression_statement" and (first := inner.children[0]).type == "assignment":
                variables[prefix + self._word(first.children[0])] = self._variable(first)
                is_plain &= first.children[0].type == "identifier" and first.children[-1].type != "assignment"
            else:
                is_plain &= inner.type in ("expression_statement", "pass_statement")
        options = self._applied(node, node.child_by_field_name("superclasses")).keywords
        return ClassBody(decorators, options, variables, methods, is_plain)

    def _variable(self, assignment: Node) -> Variable:
        annotation, value = (assignment.child_by_field_name(it) for it in ("type", "right"))
        parts = [*(within(annotation) if annotation else ()), *([unwrap(value)] if value else ())]
        calls = tuple(self._applied(it.children[0], it.children[-1]) for it in parts if it.type == "call")
        return Variable(self._word(annotation), self._word(value and unwrap(value)), calls)

    def _definition(self, span: Span, kind: str) -> tuple[Node | None, tuple[Applied, ...]]:
        outer = self._source.root.descendant_for_byte_range(span.start_byte, span.end_byte)
        node = outer and (outer.child_by_field_name("definition") or outer)
        return (
            (node, self._decorators(outer))
            if outer and node and node.type == kind and not node.has_error
            else (None, ())
        )

    def _decorators(self, outer: Node) -> tuple[Applied, ...]:
        written = (operands(it)[0] for it in outer.named_children if it.type == "decorator")
        return tuple(
            self._applied(it.children[0], it.children[-1]) if it.type == "call" else self._applied(it, None)
            for it in written
        )

    def _applied(self, callee: Node, given: Node | None) -> Applied:
        arguments, keywords = [], {}
        for it in operands(given):
            if it.type in ("keyword_argument", "dictionary_splat"):
                keywords[self._word(it.children[0])] = self._word(it.children[-1])
            else:
                arguments.append(self._word(it))
        return Applied(".".join(self._source.dotted(callee)), tuple(arguments), keywords)


def _hands_on(parent: Node, node: Node) -> bool:
    """Whether an expression may have the value of its part, and does nothing else with it."""
    if parent.type == "conditional_expression":
        return operands(parent)[1] != node
    return parent.type == "parenthesized_expression" or (
        parent.type == "boolean_operator" and parent.children[-1] == node
    )


def _is_bound(name: Node) -> bool:
    parent = name.parent or name
    if parent.type.endswith(("_pattern", "pattern_list", "_target", "parameters")):
        return parent.type != "as_pattern"
    return (
        parent.type != "augmented_assignment"
        and name in (parent.child_by_field_name("left"), parent.child_by_field_name("name"))
        and not parent.type.endswith("operator")
    )


def _is_elsewhere(assignment: Node, name: Node) -> bool:
    """Whether a name is read outside the block of an assignment, where it may have another value."""
    block = around(assignment, {"block"})
    while block and block.parent and block.parent.type in ("with_statement", "try_statement"):
        block = around(block, {"block"})
    return block is not None and name.start_byte >= block.end_byte


def _until_bound(names: Sequence[Node]) -> Iterator[Node]:
    """The reads of a variable up to its next binding, with those in the value that it then gets."""
    end = sys.maxsize
    for name in names:
        if name.start_byte >= end:
            return
        if _is_bound(name):
            end = name.parent.end_byte if name.parent and name.parent.type == "assignment" else 0
        else:
            yield name


def _size(node: Node) -> int | None:
    sizes = _sizes(node)
    return sizes.start if sizes and len(sizes) == 1 else None


def _sizes(target: Node | None) -> range | None:
    if target is None or target.type not in _TUPLES or not (has_child(target, ",") or target.type == "list_pattern"):
        return None
    parts = operands(target)
    fixed = sum("splat" not in it.type for it in parts)
    return range(fixed, fixed + 1 if fixed == len(parts) else sys.maxsize)


def _own_nodes(function: Node) -> Iterator[Node]:
    """Without those of the definitions within it."""
    pending = [*function.named_children[-1:]]
    while pending:
        yield (node := pending.pop())
        pending += reversed([it for it in node.named_children if it.type not in _SCOPES])
