"""What a string expression may spell, with a reference for each name that the top of some file may give a value."""

import re

from tree_sitter import Node

from aftershock.languages.common import contracts
from aftershock.languages.common.contracts import COMPUTED
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.javascript.lower.lowering import Lowering
from aftershock.languages.javascript.syntax.parser import FUNCTIONS, unwrap

_MAX_STEPS = 8
_MAX_VALUES = 4
_BASE_KEYS = ("baseURL", "baseUrl", "prefixUrl")
_UNCHANGED = frozenset({"toString", "trim", "replace", "href"})
_WORTH_READING = re.compile(rb"""["'`}]/[\w$]|https?://|baseU|prefixUrl|[tT]opic|TOPIC|QUEUE|CHANNEL|EVENT|enum """)
_HOLDS_DECLARATIONS = frozenset({"export_statement", "lexical_declaration", "variable_declaration"})
_BINDERS = frozenset({*FUNCTIONS, "method_definition", "function_declaration", "for_in_statement"})
_BOUND = ("parameters", "parameter", "left")
_CLASSES = frozenset({"class_declaration", "abstract_class_declaration", "enum_declaration"})


def spell(code: Lowering, node: Node | None, steps: int = _MAX_STEPS) -> list[str]:
    found = _spell(code, unwrap(node), steps - 1) if node and steps else []
    return list(dict.fromkeys(found))[:_MAX_VALUES] or [COMPUTED]


def _spell(code: Lowering, node: Node, steps: int) -> list[str]:
    kind = node.type
    if kind == "string":
        return [code.word(node)[1:-1]]
    if kind == "template_string":
        return contracts.joined(
            spell(code, operands(part)[0], steps) if part.type == "template_substitution" else [code.word(part)]
            for part in node.children[1:-1]
        )
    parts = operands(node)
    if kind == "binary_expression":
        operator = code.word(node.child_by_field_name("operator") or node)
        if operator == "+":  # a long sum is deep, and takes no step
            return contracts.joined(spell(code, part, steps + (part.type == kind)) for part in parts)
        # A default is what we can know of a setting. After an id it would make a parameter seem a fixed word.
        fallback = spell(code, parts[-1], steps) if operator in ("||", "??", "&&") else []
        return [text for text in fallback if "/" in text or contracts.OPENS in text]
    if kind == "ternary_expression":
        return [text for part in parts[1:] if part.type != "null" for text in spell(code, part, steps)]
    if kind in ("call_expression", "new_expression"):
        return _result(code, node, steps)
    if kind == "member_expression" and code.word(parts[-1]) in _UNCHANGED:
        return spell(code, parts[0], steps)
    return _value(code, node, steps)


def _result(code: Lowering, call: Node, steps: int) -> list[str]:
    callee, written = unwrap(operands(call)[0]), call.child_by_field_name("arguments")
    arguments = operands(written) if written else []
    if callee.type == "member_expression" and code.word(callee.children[-1]) in _UNCHANGED:
        return spell(code, callee.children[0], steps)
    first = spell(code, arguments[0], steps) if arguments else [COMPUTED]
    if code.word(callee) == "URL" and len(arguments) == 2 and first[0].startswith("/"):
        return contracts.joined((spell(code, arguments[1], steps), first))
    is_reference = first[0].startswith(contracts.OPENS) and not first[0].startswith(COMPUTED)
    if contracts.is_address(first[0]) or (is_reference and callee.type == "identifier"):
        is_helper = contracts.URL_NAME.search(code.word(callee))
        return [contracts.through_helper(text) for text in first] if is_helper else []
    return _value(code, callee, steps)


def _value(code: Lowering, node: Node, steps: int) -> list[str]:
    if names := _own_field(code, node):
        return [contracts.reference(names)]
    names = code.source.dotted(node)
    values = _local_values(code, node, names[0]) if names else []
    if values is None:
        return [contracts.reference(names)]
    return [text for value in values for text in spell(code, value, steps)] if len(names) == 1 else []


def _own_field(code: Lowering, node: Node) -> list[str]:
    """`this.base` as the name of its class and its own."""
    if node.type != "member_expression" or node.children[0].type != "this":
        return []
    around = node.parent
    while around is not None and around.type not in _CLASSES:
        around = around.parent
    title = around.child_by_field_name("name") if around else None
    return [code.word(title), code.word(node.children[-1])] if title else []


def _local_values(code: Lowering, use: Node, name: str) -> list[Node] | None:
    """What a local is set to before a use, which for a parameter is nothing. None if the name is not local."""
    text, word = code.source.text, name.encode()
    around = use.parent
    while around is not None and around.type != "program":
        if around.type == "statement_block" and text.find(word, around.start_byte, use.start_byte) >= 0:
            for statement in around.named_children:
                for declarator in operands(statement) if statement.type in _HOLDS_DECLARATIONS else ():
                    if _binds(code, declarator.child_by_field_name("name"), name):
                        return _assigned(code, declarator, word, use)
        elif around.type in _BINDERS and any(_binds(code, around.child_by_field_name(it), name) for it in _BOUND):
            return []
        around = around.parent
    return None


def _binds(code: Lowering, pattern: Node | None, name: str) -> bool:
    written = code.word(pattern) if pattern else ""
    return name in written and name in re.findall(r"[\w$]+", written)


def _assigned(code: Lowering, declarator: Node, name: bytes, use: Node) -> list[Node]:
    if declarator.children[0].type != "identifier" or declarator.end_byte > use.start_byte:
        return []
    values, at = [declarator.child_by_field_name("value")], declarator.end_byte
    while (at := code.source.text.find(b" " + name + b" = ", at, use.start_byte) + 1) > 0:
        target = code.source.root.descendant_for_byte_range(at, at + len(name))
        if target and target.parent and target.parent.type == "assignment_expression":
            values.append(target.parent.child_by_field_name("right"))
    return [value for value in values if value and value.end_byte <= use.start_byte][-_MAX_VALUES:]


def option(code: Lowering, options: Node | None, *keys: str) -> Node | None:
    """The value that an object literal gives one of some keys."""
    options = unwrap(options) if options else None
    for entry in operands(options) if options and options.type == "object" else ():
        if entry.type == "pair" and code.source.key(entry.children[0]) in keys:
            return entry.child_by_field_name("value")
        if entry.type == "shorthand_property_identifier" and code.word(entry) in keys:
            return entry
    return None


def base_of(code: Lowering, client: Node) -> str:
    """What a client puts before its URLs."""
    names = _own_field(code, client) or code.source.dotted(client)
    made = _local_values(code, client, names[0]) if client.type == "identifier" else None if names else [client]
    if made is None:
        return contracts.reference((*names, contracts.BASE))
    base = given_base(code, made[0]) if len(made) == 1 else None
    return COMPUTED if base is None else f"{base}/"


def given_base(code: Lowering, made: Node) -> str | None:
    """Of `axios.create({ baseURL })` and its like, or of such options themselves."""
    written = unwrap(made).child_by_field_name("arguments")
    base = option(code, next(iter(operands(written)), None) if written else made, *_BASE_KEYS)
    texts = spell(code, base)
    return None if base is None else texts[0] if len(texts) == 1 else COMPUTED


def follow_constants(code: Lowering) -> None:
    """Keep what the top of a file says that may be part of an address, or a topic."""
    pending = operands(code.source.root) if _WORTH_READING.search(code.source.text) else []
    for node in pending:
        kind, title = node.type, node.child_by_field_name("name")
        if kind in _HOLDS_DECLARATIONS:
            pending += operands(node)
            if kind == "export_statement" and (value := node.child_by_field_name("value")):
                _keep(code, "default", value)
        elif title and kind == "variable_declarator" and (value := node.child_by_field_name("value")):
            _keep(code, code.word(title), value)
        elif title and kind == "function_declaration":
            _keep(code, code.word(title), node)
        elif title and kind in _CLASSES and (body := node.child_by_field_name("body")):
            _keep(code, code.word(title), body)


def _keep(code: Lowering, name: str, value: Node, depth: int = 3) -> None:
    value = unwrap(value)
    kind, text = value.type, code.source.text
    is_named = contracts.URL_NAME.search(name) or contracts.TOPIC_NAME.search(name)
    if not is_named and all(text.find(mark, value.start_byte, value.end_byte) < 0 for mark in (b"/", b"baseU")):
        return
    if kind in ("object", "class_body", "enum_body"):
        for entry in operands(value) if depth else ():
            key = next(filter(None, map(entry.child_by_field_name, ("key", "name", "property"))), None)
            inner = entry if entry.type == "method_definition" else entry.child_by_field_name("value")
            if key and inner and code.word(key) == "constructor":
                _keep_fields(code, name, inner)
            elif key and inner:
                _keep(code, f"{name}.{code.source.key(key)}", inner, depth - 1)
    elif kind in FUNCTIONS or kind in ("function_declaration", "method_definition"):
        result = _only_result(value)
        if result and (is_named or result.type in ("string", "template_string")):
            contracts.constant(code.build, name, spell(code, result), 0)
    elif kind in ("call_expression", "new_expression") and (base := given_base(code, value)) is not None:
        contracts.constant(code.build, f"{name}.{contracts.BASE}", [base], 0)
    else:
        contracts.constant(code.build, name, spell(code, value), 0)


def _keep_fields(code: Lowering, holder: str, constructor: Node) -> None:
    body = constructor.child_by_field_name("body")
    for statement in operands(body) if body else ():
        parts = operands(operands(statement)[0]) if statement.type == "expression_statement" else []
        if len(parts) == 2 and (names := _own_field(code, parts[0])):
            _keep(code, f"{holder}.{names[-1]}", parts[1], 0)


def _only_result(function: Node) -> Node | None:
    body = function.child_by_field_name("body")
    if body is None or body.type != "statement_block":
        return body
    *before, last = operands(body) or [body]
    is_only = last.type == "return_statement" and all(each.type in _HOLDS_DECLARATIONS for each in before)
    return next(iter(operands(last)), None) if is_only else None
