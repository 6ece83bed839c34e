"""The options of a Vue component, and the names that they give its instances."""

import re
from collections.abc import Iterator
from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import operands, within
from aftershock.languages.javascript.syntax.markup.reader import camel_case
from aftershock.languages.javascript.syntax.parser import ANY_FUNCTION, Source, unwrap

Named = tuple[str, Node]
"""A name and where it is written. An empty one stands for names that cannot be listed."""

_MAKERS: Final = re.compile(r"define(Nuxt)?Component|Vue\.(extend|defineComponent)")
_OPTIONS: Final = re.compile(
    r"""name|data|props|computed|methods|watch|mixins|extends|inject|provide|emits|components|directives|filters|setup
    | template|render|inheritAttrs|created|(un)?mounted|updated|(de)?activated|destroyed|before[A-Z]\w+""",
    re.VERBOSE,
)
_MAPS: Final = re.compile(r"map(?!Stores|MultiRow)[A-Z]\w+|mapMultiRowFields")


def options_in(source: Source, value: Node, *, is_default: bool) -> Node | None:
    """The literal in `defineComponent({…})`, or one that by its place or its keys is a component's or a mixin's."""
    if value.type == "call_expression":
        arguments = [*map(unwrap, operands(value.children[-1]))]
        is_made = len(arguments) == 1 and _MAKERS.fullmatch(source.word(value.children[0]))
        return arguments[0] if is_made and arguments[0].type == "object" else None
    if value.type != "object" or (is_default and source.markup):
        return value if value.type == "object" else None
    keys = []
    for part in operands(value):
        keys.append(key := key_of(source, part))
        if not _OPTIONS.fullmatch(key):
            return None
    has_members = any(key in ("methods", "computed") for key in keys)
    return value if has_members and (keys[1:] or b"this." in source.spelling(value)) else None


def key_of(source: Source, entry: Node) -> str:
    """Empty for a spread."""
    key = entry.child_by_field_name("key") or entry.child_by_field_name("name")
    return source.key(key or entry) if key or entry.type == "shorthand_property_identifier" else ""


def value_of(entry: Node) -> Node:
    return unwrap(entry.children[-1]) if entry.type == "pair" else entry


def listed_names(source: Source, node: Node) -> Iterator[Named]:
    """Of a list of strings, an object, or a type that is written out."""
    if node.type not in ("array", "object", "object_type", "interface_body"):
        yield "", node
        return
    for part in operands(node):
        name = (source.literal(part) or "") if node.type == "array" else key_of(source, part)
        yield camel_case(name.rpartition(".")[2]), part


def mapped_names(source: Source, spread: Node) -> Iterator[Named]:
    """Of `...mapState(store, ["a", "b"])` and its like."""
    call = unwrap(operands(spread)[0])
    is_mapped = call.type == "call_expression" and _MAPS.fullmatch(source.word(call.children[0]))
    last = operands(call.children[-1])[-1:] if is_mapped else []
    return listed_names(source, unwrap(last[0]) if last else spread)


def returned_names(source: Source, function: Node) -> Iterator[Named]:
    body = function.child_by_field_name("body")
    pending = [body] if body and body.type == "statement_block" else []
    if not pending:
        yield from listed_names(source, unwrap(body or function))
    while pending:
        node = pending.pop()
        if node.type == "return_statement":
            yield from (it for value in operands(node) for it in listed_names(source, unwrap(value)))
        elif node.type not in ANY_FUNCTION and not node.type.endswith("expression_statement"):
            pending += reversed(node.named_children)


def props_of(source: Source) -> Iterator[Named]:
    """What `defineProps` and `defineModel` declare."""
    if b"defineProps" not in source.text and b"defineModel" not in source.text:
        return
    statements = [it.child_by_field_name("declaration") or it for it in operands(source.root)]
    types = {source.field(it, "name"): it for it in statements if it.type.startswith(("interface_", "type_alias_"))}
    for call in (it for it in within(source.root) if it.type == "call_expression"):
        callee, arguments = source.word(call.children[0]), operands(call.children[-1])
        if callee == "defineModel":
            yield (arguments and source.literal(arguments[0])) or "modelValue", call.children[0]
        elif callee == "defineProps":
            for given in arguments or operands(call.child_by_field_name("type_arguments")):
                declared = types.get(source.word(given))
                if declared and any(it.type == "extends_type_clause" for it in declared.children):
                    yield "", declared
                body = declared and (declared.child_by_field_name("body") or declared.child_by_field_name("value"))
                yield from listed_names(source, unwrap(body or given))
