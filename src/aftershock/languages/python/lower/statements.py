"""Lowers a Python file, statement by statement."""

import re

from tree_sitter import Node

from aftershock.languages.common.lower.lowering import Handler
from aftershock.languages.common.sites import NO_RULES, Matcher
from aftershock.languages.common.syntax.trees import by_kind_id, operands
from aftershock.languages.python.lower import calls, definitions, expressions, imports, operators, variables
from aftershock.languages.python.lower.lowering import Lowering
from aftershock.languages.python.lower.marks import note_generators, note_module_stop
from aftershock.languages.python.lower.variables import bind
from aftershock.languages.python.syntax.parser import GRAMMAR, Source, kind_id
from aftershock.model.facts import UNKNOWN, Access, CallKind, Facts, Type

_LEAVES_FUNCTION = frozenset(map(kind_id, ("return_statement", "raise_statement")))
_LEAVES_BLOCK = _LEAVES_FUNCTION | {kind_id("continue_statement"), kind_id("break_statement")}
_MISSING_NAME_ERRORS = re.compile(r"\b(ImportError|ModuleNotFoundError|AttributeError|NameError|TypeError)\b")
_IS_MAIN = re.compile(rb"""__name__\s*==\s*["']__main__["']""")
_CALL, _ASSIGNMENT, _AUGMENTED = map(kind_id, ("call", "assignment", "augmented_assignment"))
_EXTENDS_ALL = (b"__all__.extend(", b"__all__.append(")


def lower(suffix: str, raw: bytes, matcher: Matcher = NO_RULES) -> Facts:
    source = Source(suffix, raw)
    code = Lowering(source, _HANDLERS, matcher)
    code.statements(source.root)
    note_module_stop(code)
    facts = code.build.finish(source.problem())
    note_generators(facts, source.text)
    return facts


def _expression(code: Lowering, statement: Node) -> None:
    if statement.child_count != 1 or (node := statement.child(0)) is None:
        code.opaque(statement)
    elif (kind := node.kind_id) == _ASSIGNMENT:
        variables.assignment(code, statement, node)
    elif kind == _AUGMENTED:
        variables.augmented(code, statement, node)
    elif kind != _CALL:
        code.value(node)
    elif code.text.startswith(_EXTENDS_ALL, node.start_byte):
        for argument in operands(node.children[-1]):
            variables.note_variable(code, "__all__", argument, replace=False)
    else:
        calls.call(code, node)


def _branch(code: Lowering, body: Node, test: Node | None = None) -> bool:
    """Lower a block that may not run; True if it never falls through."""
    statements = body.named_children
    ending = statements[-1].kind_id if statements else 0
    code.branch(body, test, leaves=ending in _LEAVES_FUNCTION)
    return ending in _LEAVES_BLOCK


def _raise(code: Lowering, node: Node) -> None:
    for part in operands(node):
        value = code.value(part)
        if part.type != "call" and code.word(part).rpartition(".")[2][:1].isupper():
            code.build.call(value, (), code.line(part), (), CallKind.IMPLICIT)  # `raise Error` makes one


def _assert(code: Lowering, node: Node) -> None:
    parts = operands(node)
    for part in parts:
        code.inspected(part)
    code.narrow(parts[0])


def _delete(code: Lowering, node: Node) -> None:
    for part in operands(node):
        for target in operands(part) if part.type == "expression_list" else [part]:
            if target.type == "subscript":
                holder, *keys = [code.value(piece) for piece in operands(target)]
                code.build.implicit(holder, "__delitem__", keys[:1], code.line(target))
            elif target.type != "identifier":
                code.value(target)


def _return(code: Lowering, node: Node) -> None:
    for part in node.named_children:
        code.build.returns(code.value(part))


def _if(code: Lowering, node: Node) -> None:
    test, body, *others = operands(node)
    code.value(test)
    outer = code.type_only
    code.type_only = outer or code.text.endswith(b"TYPE_CHECKING", test.start_byte, test.end_byte)
    if code.build.level == "module" and _IS_MAIN.fullmatch(code.text, test.start_byte, test.end_byte):
        with code.build.as_program():
            leaves = _branch(code, body)
    else:
        leaves = _branch(code, body, test)
    code.type_only = outer
    if leaves:
        code.narrow(test, holds=False)
    for clause in others:
        *tests, body = operands(clause)
        for test in tests:
            code.value(test)
        _branch(code, body, tests[0] if tests else None)


def _for(code: Lowering, node: Node) -> None:
    target, source, *blocks = operands(node)
    bind(code, target, code.build.item(code.value(source), Access.ITERATE, code.line(source)))
    _loop_blocks(code, blocks, None)


def _while(code: Lowering, node: Node) -> None:
    test, *blocks = operands(node)
    code.value(test)
    _loop_blocks(code, blocks, test)


def _loop_blocks(code: Lowering, blocks: list[Node], test: Node | None) -> None:
    _branch(code, blocks[0], test)
    for clause in blocks[1:]:
        _branch(code, operands(clause)[-1])


def _try(code: Lowering, node: Node) -> None:
    body, *clauses = operands(node)
    handlers = [operands(clause)[:-1] for clause in clauses if clause.type == "except_clause"]
    with code.guarded(any(_MISSING_NAME_ERRORS.search(code.word(part)) for each in handlers for part in each)):
        code.statements(body)
    for clause in clauses:
        *caught, block = operands(clause)
        for part in caught:
            _catch(code, part)
        _branch(code, block)


def _catch(code: Lowering, node: Node) -> None:
    if node.type != "as_pattern":
        code.value(node)
        return
    classes, target = operands(node)
    code.value(classes)
    options = operands(classes) if classes.type == "tuple" else [classes]
    types = [type for option in options if code.source.dotted(option) and (type := code.annotation(option))]
    bind(code, target, code.build.union([code.build.typed(type, UNKNOWN) for type in types] or [UNKNOWN]))


def _with(code: Lowering, node: Node) -> None:
    clause, body = operands(node)
    is_async = code.text.startswith(b"async", node.start_byte)
    enter, leave = ("__aenter__", "__aexit__") if is_async else ("__enter__", "__exit__")
    for item in operands(clause):
        manager, target = operands(item)[0], None
        while manager.type == "parenthesized_expression":
            manager = operands(manager)[0]
        if manager.type == "as_pattern":
            manager, target = operands(manager)
        value, line = code.value(manager), code.line(manager)
        entered = code.build.implicit(value, enter, (), line)
        code.build.implicit(value, leave, (), line)
        if target is not None:
            bind(code, target, entered)
    with code.guarded(_MISSING_NAME_ERRORS.search(code.word(clause))):
        code.statements(body)


def _match(code: Lowering, node: Node) -> None:
    *subjects, body = operands(node)
    values = [code.value(subject) for subject in subjects]
    for clause in operands(body):
        *heads, block = operands(clause)
        mark = code.build.begin_branch()
        for head in heads:
            if head.type == "if_clause":
                code.value(head)
            elif (type := _pattern(code, head, values[0])) and subjects[0].type == "identifier":
                code.build.narrow(code.word(subjects[0]), type, code.line(head))
        code.statements(block)
        code.build.end_branch(mark)


def _pattern(code: Lowering, pattern: Node, subject: int) -> Type | None:
    """Bind a pattern's captures and use its names. Returns the type of a class pattern at its top."""
    top_type = None
    pending = [(pattern, True)]
    while pending:
        node, at_top = pending.pop()
        parts = operands(node)
        if node.type == "class_pattern":
            _dotted_value(code, parts[0])
            top_type = top_type or (code.annotation(parts[0]) if at_top else None)
            parts = parts[1:]
        elif node.type == "keyword_pattern":
            parts = parts[1:]
        elif node.type == "dotted_name" and len(parts) > 1:
            _dotted_value(code, node)
            continue
        elif node.type == "identifier":
            bind(code, node, code.build.typed(top_type, subject) if at_top and top_type else UNKNOWN)
        stays = node.type in ("case_pattern", "as_pattern")
        pending.extend((part, at_top and stays) for part in reversed(parts))
    return top_type


def _dotted_value(code: Lowering, node: Node) -> None:
    first, *members = operands(node)
    value = code.value(first)
    for member in members:
        value = code.build.member(value, code.word(member), code.line(member))


def _outer_names(code: Lowering, node: Node) -> None:
    if code.build.level == "function":
        for name in operands(node):
            code.build.declare_outer(code.word(name), module=node.type == "global_statement")


def _error(code: Lowering, node: Node) -> int:
    """Keep the whole statements that the grammar found in a broken stretch."""
    is_statement = node.parent is not None and node.parent.type in ("module", "block", "ERROR")
    if is_statement and any(part.type.endswith(("_statement", "_definition", "ERROR")) for part in node.named_children):
        code.statements(node)
    return UNKNOWN


_BY_KIND: dict[str, Handler] = {
    **calls.HANDLERS,
    **definitions.HANDLERS,
    **expressions.HANDLERS,
    **imports.HANDLERS,
    **operators.HANDLERS,
    "block": Lowering.statements,
    "expression_statement": _expression,
    "return_statement": _return,
    "raise_statement": _raise,
    "assert_statement": _assert,
    "delete_statement": _delete,
    "if_statement": _if,
    "for_statement": _for,
    "while_statement": _while,
    "try_statement": _try,
    "with_statement": _with,
    "match_statement": _match,
    "global_statement": _outer_names,
    "nonlocal_statement": _outer_names,
    "type_alias_statement": variables.type_alias,
    "ERROR": _error,
}
_HANDLERS = by_kind_id(GRAMMAR, _BY_KIND, Lowering.opaque)
