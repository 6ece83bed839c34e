"""Lowers a JavaScript or TypeScript file, statement by statement."""

import re
from contextlib import nullcontext
from functools import cache

from tree_sitter import Language, Node

from aftershock.languages.common.lower.lowering import Handler
from aftershock.languages.common.sites import NO_RULES, Matcher
from aftershock.languages.common.syntax.trees import by_kind_id, operands
from aftershock.languages.javascript.lower import calls, expressions, modules
from aftershock.languages.javascript.lower.arity import loosen
from aftershock.languages.javascript.lower.classes import class_value
from aftershock.languages.javascript.lower.commonjs import assign_exports
from aftershock.languages.javascript.lower.components.files import lower_components, read_stores
from aftershock.languages.javascript.lower.functions import bind, declare
from aftershock.languages.javascript.lower.implicit import add_automatic_imports
from aftershock.languages.javascript.lower.lowering import Lowering
from aftershock.languages.javascript.lower.suites import define_test, note_helper
from aftershock.languages.javascript.lower.variables import define_members, mix_into_prototype, note_set_up
from aftershock.languages.javascript.syntax.commonjs import chain
from aftershock.languages.javascript.syntax.parser import Source, field
from aftershock.model.facts import MODULE, OUTSIDE, UNKNOWN, Access, Facts

_LEAVES_FUNCTION = ("return_statement", "throw_statement")
_LOADS = re.compile(rb"\b(require|import)\s*\(")
_BUNDLED = re.compile(rb"\(\s*require\s*,\s*(module\s*,\s*exports|exports\s*,\s*module)\s*\)")


def lower(suffix: str, raw: bytes, matcher: Matcher = NO_RULES) -> Facts:
    def start(source: Source) -> Lowering:
        return Lowering(source, _handlers(source.grammar), _arrow_body, matcher)

    code = start(source := Source(suffix, raw))
    code.statements(source.root)
    lower_components(code, start)
    problem = source.problem()
    if not problem:
        code.sites.module()
    facts = code.build.finish(problem)
    read_stores(source, facts)
    add_automatic_imports(facts)
    if source.typed:
        loosen(facts)
    if any(entry.deferred for entry in facts.imports) and _BUNDLED.search(source.text):
        # A bundle hands its modules a `require` of its own, which finds them in the same file.
        for entry in facts.imports:
            entry.optional |= entry.deferred
    return facts


@cache
def _handlers(grammar: Language) -> dict[int, Handler]:
    return by_kind_id(grammar, _HANDLERS, lambda code, node: OUTSIDE)


def _expression(code: Lowering, statement: Node) -> None:
    node = statement.children[0]
    kind = node.type
    if kind == "call_expression":
        required = code.source.required(node)
        if required and not required[1]:
            code.build.load(required[0], code.line(node))
            return
        if define_test(code, node, statement) or mix_into_prototype(code, node):
            return
        note_helper(code, node)
    elif kind == "assignment_expression":
        targets, value = chain(node)
        if assign_exports(code, targets, value, statement) or define_members(code, targets, value, statement):
            return
    elif kind == "await_expression" and define_test(code, node.children[-1], statement):
        return
    code.value(node)
    if code.build.at_top and code.build.owner == MODULE:
        note_set_up(code, node)


def _block(code: Lowering, node: Node) -> None:
    with code.build.block():
        code.statements(node)


def _branch(code: Lowering, body: Node, condition: Node | None = None) -> None:
    count = body.named_child_count if body.type == "statement_block" else 0
    last = body.named_child(count - 1) if count else body
    with nullcontext() if body.type == "statement_block" else code.build.block():
        code.branch(body, condition, leaves=last is not None and last.type in _LEAVES_FUNCTION)


def _return(code: Lowering, node: Node) -> None:
    for part in operands(node):
        code.build.returns(code.value(part))


def _if(code: Lowering, node: Node) -> None:
    """A chain of `else if` is walked in a loop, because it is deep only to the grammar."""
    while node.type == "if_statement":
        condition = field(node, "condition")
        expressions.tested(code, condition)
        _branch(code, field(node, "consequence"), condition)
        alternative = node.child_by_field_name("alternative")
        if alternative is None:
            return
        node = operands(alternative)[0]
    _branch(code, node)


def _loop(code: Lowering, node: Node) -> None:
    body, step = field(node, "body"), node.child_by_field_name("increment")
    with code.build.block():
        for part in operands(node):
            if part != body and part != step:
                code.value(part)
        if step is not None:
            _branch(code, step)  # before the body, which sees its effect from the second round on
        _branch(code, body)


def _for_each(code: Lowering, node: Node) -> None:
    target, values = field(node, "left"), code.value(field(node, "right"))
    is_keys = field(node, "operator").type == "in"
    with code.build.block():
        if kind := node.child_by_field_name("kind"):
            declare(code, target, hoist=kind.type == "var")
        bind(code, target, OUTSIDE if is_keys else code.build.item(values, Access.ITERATE, code.line(node)))
        _branch(code, field(node, "body"))


def _switch(code: Lowering, node: Node) -> None:
    code.value(field(node, "value"))
    with code.build.block():
        for case in operands(field(node, "body")):
            code.branch(case)


def _try(code: Lowering, node: Node) -> None:
    build, body, handler = code.build, field(node, "body"), node.child_by_field_name("handler")
    # Any `catch` catches everything, so only a short `try` round a load is taken to expect that it may be missing.
    with code.guarded(handler and body.named_child_count <= 2 and _LOADS.search(code.text, *body.byte_range)):
        code.branch(body)
    if handler is not None:
        with build.block():
            if parameter := handler.child_by_field_name("parameter"):
                declare(code, parameter)
                bind(code, parameter, UNKNOWN)
            _branch(code, field(handler, "body"))
    if finalizer := node.child_by_field_name("finalizer"):
        code.statements(finalizer)


def _arrow_body(code: Lowering, node: Node) -> int:
    """A test is most often a statement, but may be all that an arrow function does."""
    return OUTSIDE if define_test(code, node, node) else code.value(node)


_HANDLERS: dict[str, Handler] = {
    **expressions.HANDLERS,
    **modules.HANDLERS,
    **dict.fromkeys(("for_statement", "while_statement", "do_statement"), _loop),
    **dict.fromkeys(("switch_case", "switch_default"), Lowering.statements),
    **dict.fromkeys(("throw_statement", "labeled_statement", "with_statement", "ERROR"), Lowering.statements),
    "call_expression": calls.call,
    "new_expression": calls.new,
    "class": class_value,
    "expression_statement": _expression,
    "statement_block": _block,
    "if_statement": _if,
    "for_in_statement": _for_each,
    "switch_statement": _switch,
    "try_statement": _try,
    "return_statement": _return,
}
