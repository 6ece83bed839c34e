"""A JavaScript or TypeScript file's syntax, without what a formatter or a comment can change."""

import re
from collections.abc import Sequence
from decimal import Decimal
from html import unescape as unescape_entities

from tree_sitter import Node

from aftershock.languages.common.syntax.tokens import Rule, Step, Token, Tokenizer, framed, transparent
from aftershock.languages.common.syntax.trees import by_kind, flattened, has_child, operands
from aftershock.languages.javascript.syntax.commonjs import chain, exported_name, is_plain_name, plain_require
from aftershock.languages.javascript.syntax.parser import DECLARATIONS, Source, squeeze, unescape, unwrap
from aftershock.model.facts import WHOLE

_DROPPED = frozenset({"(", ")", "{", "}", ",", ";", "comment", "html_comment", "empty_statement", "import_statement"})
_KEYED = frozenset(
    {"pair", "pair_pattern", "method_definition", "method_signature", "abstract_method_signature", "enum_assignment"}
    | {"field_definition", "public_field_definition", "property_signature"}
)
_JSX_BREAK = re.compile(r"[ \t]*\n[ \t\n]*")
_SPACES = re.compile(r"[ \t]+")


def tokens(suffix: str, raw: bytes, at: Sequence[int] = ()) -> list[Token]:
    source = Source(suffix, raw)
    found = list(_TOKENIZER.walk(source, source.root.children, at))
    found += ((len(source.text), word) for word in (source.markup.words if source.markup else ()))
    for start, end in source.hidden:
        holder = source.root.descendant_for_byte_range(start, end)
        if holder is not None and holder.child_count and holder.type not in ("import_statement", "export_statement"):
            found.append((start, squeeze(source.text[start:end].decode(errors="replace"))))
    return sorted(found, key=lambda token: token[0]) if source.hidden else found


# What the outline describes in full


def _export(source: Source, node: Node) -> list[Step]:
    declared = node.child_by_field_name("declaration")
    if declared is not None and declared.type in DECLARATIONS:
        return _variables(source, declared, "export ")
    if declared is None:
        has_value = has_child(node, "default") or has_child(node, "=")
        if not has_value or is_plain_name(source, unwrap(operands(node)[-1])):
            return []
    return framed(node, node.children)


def _variables(source: Source, node: Node, prefix: str = "") -> list[Step]:
    """Each declarator gets the keywords, so that adding one beside it alters neither it nor its parent."""
    keywords = prefix + " ".join(part.type for part in node.children if not part.is_named and part.type not in ",;")
    steps: list[Step] = []
    for declarator in operands(node):
        value = declarator.child_by_field_name("value")
        if prefix or value is None or not _is_top(node) or not plain_require(source, declarator.children[0], value):
            steps += [(declarator.start_byte, keywords), declarator]
    return steps


def _statement(source: Source, node: Node) -> list[Step]:
    expression = node.children[0]
    if source.text.startswith((b"module", b"exports", b"require"), node.start_byte) and _is_top(node):
        required = source.required(expression)
        if required and not required[1]:
            return []
        targets, value = chain(expression)
        names, value = [exported_name(source, target) for target in targets], unwrap(value)
        if names and all(names) and is_plain_name(source, value):
            return []
        if names and all(names) and WHOLE in names and value.type == "object":
            return [part for part in operands(value) if not _passes_name(source, part)]
    return framed(node, node.children)


def _passes_name(source: Source, entry: Node) -> bool:
    return is_plain_name(source, unwrap(entry.children[-1]) if entry.type == "pair" else entry)


def _is_top(node: Node) -> bool:
    return node.parent is not None and node.parent.type == "program"


# What a formatter may write in another way


def _parentheses(source: Source, node: Node) -> list[Step]:
    """They end an optional chain, which is the one thing that they say and the tree does not."""
    after = node.next_sibling if source.text.find(b"?.", node.start_byte, node.end_byte) >= 0 else None
    link = operands(node)[0]
    while after is not None and after.type in (".", "[", "arguments") and link.type.endswith("_expression"):
        if link.type not in ("member_expression", "subscript_expression", "call_expression"):
            break
        if link.children[1].type in ("optional_chain", "?."):
            return framed(node, node.children)
        link = link.children[0]
    return [*node.children]


def _binary(source: Source, node: Node) -> list[Step]:
    """`a && (b && c)` is `a && b && c`."""
    operator = source.field(node, "operator")
    if operator not in ("&&", "||", "??"):
        return framed(node, node.children)

    def inside(part: Node) -> list[Node] | None:
        is_same = part.type == node.type and source.field(part, "operator") == operator
        return part.children if is_same or part.type == "parenthesized_expression" else None

    return framed(node, flattened(node, inside))


def _alternatives(source: Source, node: Node) -> list[Step]:
    """A union or an intersection, flat and without a leading operator."""
    parts = flattened(node, lambda part: operands(part) if part.type in (node.type, "parenthesized_type") else None)
    return framed(node, parts) if len(parts) > 1 else [*parts]


def _new(source: Source, node: Node) -> list[Step]:
    return framed(node, [part for part in node.children if part.type != "arguments" or operands(part)])


def _array(source: Source, node: Node) -> list[Step]:
    parts: list[Step] = []
    previous = ""
    for part in node.children:
        if not part.is_extra:
            parts.append((part.start_byte, "hole") if part.type == "," and previous in ("[", ",") else part)
            previous = part.type
    return framed(node, parts)


def _for(source: Source, node: Node) -> list[Step]:
    """Its three parts are told apart by their semicolons alone."""
    parts: list[Step] = []
    for index, part in enumerate(node.children):
        if (name := node.field_name_for_child(index)) and part.type not in _DROPPED:
            parts.append((part.start_byte, name))
        parts.append(part)
    return framed(node, parts)


def _keyed(source: Source, node: Node) -> list[Step]:
    key = node.child_by_field_name("key") or node.child_by_field_name("name") or node.child_by_field_name("property")
    return framed(node, [_key(source, part) if part == key else part for part in node.children])


def _key(source: Source, key: Node) -> Step:
    if key.type == "number":
        return key.start_byte, _number(source.word(key))
    return (key.start_byte, source.key(key)) if key.type == "string" else key


def _enum(source: Source, node: Node) -> list[Step]:
    """A member without a value is numbered from the one before, so its place is part of it."""
    parts: list[Step] = []
    origin, count = "", 0
    for member in operands(node):
        if member.type == "enum_assignment":
            value = member.children[-1]
            origin, count = _number(source.word(value)) if value.type == "number" else squeeze(source.word(value)), 0
            parts.append(member)
        else:
            parts.append((member.start_byte, f"{source.key(member)}={origin}+{count}"))
        count += 1
    return framed(node, parts)


def _number(word: str) -> str:
    word = word.lower().replace("_", "")
    if word.startswith(("0x", "0o", "0b")) or word.endswith("n") or word.isdigit() or len(word) > 25:
        return word
    try:
        number = Decimal(word).normalize()
    except ArithmeticError:
        return word
    return format(number, "f" if abs(number.adjusted()) < 30 else "e")


def _name(source: Source, node: Node) -> list[Step]:
    """The grammar may have been shown a whole type, or an `import("m")`, as one name."""
    word = source.word(node)
    return [(node.start_byte, squeeze(word) if node.type == "type_identifier" or word.startswith("import(") else word)]


def _string(source: Source, node: Node) -> list[Step]:
    return [(node.start_byte, f'"{unescape(source.word(node)[1:-1])}')]


def _template(source: Source, node: Node) -> list[Step]:
    # A formatter lines up the columns of a table of test cases.
    is_table = source.text.endswith(b".each", 0, node.start_byte)
    parts: list[Step] = [
        part
        if part.type == "template_substitution"
        else (part.start_byte, "".join(source.word(part).split()) if is_table else source.word(part))
        for part in node.named_children
    ]
    return framed(node, parts)


def _attribute(source: Source, node: Node) -> list[Step]:
    parts = (
        (part.start_byte, f'"{unescape_entities(source.word(part)[1:-1])}') if part.type == "string" else part
        for part in node.children
    )
    return framed(node, parts)


def _element(source: Source, node: Node) -> list[Step]:
    """Text as it renders: a line break beside a tag is nothing, one between words is a space, and so is `{" "}`."""
    opening, *children = node.children
    parts: list[Step] = [opening]
    position, start, text = opening.end_byte, opening.end_byte, ""
    for child in children:
        if child.type in ("jsx_text", "html_character_reference"):
            continue
        written = source.text[position : child.start_byte].decode(errors="replace")
        text += " ".join(filter(None, _JSX_BREAK.split(written)))
        position = child.end_byte
        inner = operands(child) if child.type == "jsx_expression" else [child]
        if len(inner) == 1 and inner[0].type == "string" and source.literal(inner[0]) == " ":
            text += " "
        elif inner:
            parts += [(start, f">{_SPACES.sub(' ', text)}"), child] if text else [child]
            start, text = position, ""
    return framed(node, parts)


def _query(source: Source, node: Node) -> list[Step]:
    """`typeof a[number]` and `(typeof a)[number]` are one type with two trees, so both are written flat."""
    parts: list[Step] = []
    for part in node.children:
        is_flat = node.type == "type_query" and part.type == "subscript_expression"
        parts += _query(source, part) if is_flat else [part]
    return parts


def _unless_broken(rule: Rule[Source]) -> Rule[Source]:
    """The rules count on the parts that the grammar promises."""
    return lambda source, node: framed(node, node.children) if node.has_error else rule(source, node)


_RULES: dict[str, Rule[Source]] = by_kind(
    {
        "identifier type_identifier": _name,
        DECLARATIONS: _variables,
        _KEYED: _keyed,
        "union_type intersection_type": _alternatives,
        "array array_pattern": _array,
        "type_query lookup_type": _query,
        "export_statement": _export,
        "expression_statement": _statement,
        "parenthesized_expression": _parentheses,
        "binary_expression": _binary,
        "new_expression": _new,
        "for_statement": _for,
        "enum_body": _enum,
        "number": lambda source, node: [(node.start_byte, _number(source.word(node)))],
        "regex_flags": lambda source, node: [(node.start_byte, "".join(sorted(source.word(node))))],
        "string": _string,
        "template_string": _template,
        "jsx_attribute": _attribute,
        "jsx_element": _element,
    }
)
_TRANSPARENT = dict.fromkeys(("parenthesized_type", "formal_parameters", "required_parameter"), transparent)
_TOKENIZER = Tokenizer(_DROPPED, {**_TRANSPARENT, **{kind: _unless_broken(rule) for kind, rule in _RULES.items()}})
