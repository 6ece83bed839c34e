"""Source that the grammars accept, and that is an early error as a script, as a module and as TypeScript."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.refusal import Check, Path, Refusal, first_refusal, nearest, repeated
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.javascript.syntax.parser import FUNCTIONS, Source, field
from aftershock.languages.javascript.syntax.type_syntax import RESERVED

_Found = Iterator[tuple[Node, str]]

_LINE_END: Final = re.compile(rb"[ \t]*(\n|/[/*])")
_NAMING: Final = ("_specifier", "namespace_export", "jsx_", "_type", "nested_identifier", "type_query", "_signature")
"""Parts of the kinds of node in which a name may be any word."""
_DECLARED_FUNCTIONS: Final = frozenset({"function_declaration", "generator_function_declaration"})
_FUNCTIONS: Final = FUNCTIONS | _DECLARED_FUNCTIONS | {"method_definition"}
_LOOPS: Final = frozenset({"for_statement", "for_in_statement", "while_statement", "do_statement"})
_LEXICAL: Final = frozenset({"lexical_declaration", "class_declaration", "abstract_class_declaration"})
_BINDING: Final = {
    **dict.fromkeys(("variable_declarator", *_DECLARED_FUNCTIONS, "class_declaration"), "name"),
    **dict.fromkeys(("assignment_pattern", "object_assignment_pattern"), "left"),
    **dict.fromkeys(("required_parameter", "optional_parameter"), "pattern"),
    "abstract_class_declaration": "name",
    "pair_pattern": "value",
}
_HOLDING: Final = frozenset(
    {"lexical_declaration", "variable_declaration", "formal_parameters", "array_pattern", "object_pattern"}
    | {"rest_pattern", "import_statement", "import_clause", "named_imports", "namespace_import"}
)


def refusal(suffix: str, raw: bytes) -> Refusal | None:
    source = Source(suffix, raw)
    return first_refusal(source, source.text, source.root, _CHECKS)


def _bound(source: Source, node: Node | None) -> Iterator[tuple[str, Node]]:
    """The names that a declaration or a pattern binds."""
    if node is None:
        return
    if node.type in ("identifier", "type_identifier", "shorthand_property_identifier_pattern"):
        yield source.word(node), node
    elif node.type in _BINDING:
        yield from _bound(source, node.child_by_field_name(_BINDING[node.type]))
    elif node.type == "import_specifier":
        yield from _bound(source, operands(node)[-1])
    elif node.type in _HOLDING:
        for part in operands(node):
            yield from _bound(source, part)


def _scope(source: Source, node: Node, path: Path) -> _Found:
    statements = operands(node)
    if node.type == "switch_body":
        yield from ((each, "a second `default`") for each in [s for s in statements if s.type == "switch_default"][1:])
        statements = [statement for case in statements for statement in case.children_by_field_name("body")]
    declared = [each.child_by_field_name("declaration") or each for each in statements]
    lexical = [name for each in declared if each.type in _LEXICAL for name in _bound(source, each)]
    imported = [name for each in declared if each.type == "import_statement" for name in _bound(source, each)]
    # With types, an import may be of a type alone, and a class may share its name with a function.
    loose = {"variable_declaration"} if source.typed else {"variable_declaration", *_DECLARED_FUNCTIONS}
    others = dict(name for each in declared if each.type in loose for name in _bound(source, each))
    if path and path[-1].type in _FUNCTIONS:
        others.update(_bound(source, path[-1].child_by_field_name("parameters")))
    for names in ([*others.items(), *lexical, *(() if source.typed else imported)], imported):
        yield from ((each, f"`{source.word(each)}` is declared twice") for each in repeated(names))
    defaults = [
        each
        for each, inner in zip(statements, declared, strict=True)
        if each.type == "export_statement"
        and any(part.type == "default" for part in each.children)
        and inner.type not in ("function_signature", "interface_declaration")
    ]
    yield from ((each, "a second default export") for each in defaults[1:])


def _declaration(source: Source, node: Node, path: Path) -> _Found:
    if path[-1].type in ("if_statement", "else_clause", "while_statement"):
        if node.children[0].type != "let":  # which may be a variable's name
            yield node, "a declaration needs a block around it"
    elif source.word(node.children[0]) == "const" and not source.typed:  # a `.d.ts` file gives no values
        yield from ((each, "a constant without a value") for each in operands(node) if each.child_count == 1)


def _parameters(source: Source, node: Node, path: Path) -> _Found:
    listed = operands(node)
    if node.type == "object_pattern":
        yield from _commas(source, node, path)
    for each in listed[:-1]:
        if each.type == "rest_pattern" or (each.type == "required_parameter" and source.word(each).startswith("...")):
            yield each, "something follows a rest element"
    if node.type == "formal_parameters" and path[-1].type in _FUNCTIONS:
        for each in repeated(_bound(source, node)):
            is_plain = all(parameter.type == "identifier" for parameter in listed)
            if not is_plain or path[-1].type in ("arrow_function", "method_definition") or source.is_module:
                yield each, "a repeated parameter"


def _return(source: Source, node: Node, path: Path) -> _Found:
    """CommonJS puts a function around the file."""
    if not nearest(path, _FUNCTIONS) and source.is_module:
        yield node, "`return` outside a function"


def _suspension(source: Source, node: Node, path: Path) -> _Found:
    """In a script `await` and `yield` can be names, which an operator or a bracket may follow."""
    word, function = node.children[0].type, nearest(path, _FUNCTIONS)
    if not re.match(r"\w+[ \t]+(?!(in|of|instanceof|as)\b)[\w$'\"]", source.word(node)[:40]):
        return
    if function and (body := function.child_by_field_name("body")) and body.start_byte <= node.start_byte:
        needed = "async" if word == "await" else "*"
        if all(each.type != needed for each in function.children):
            yield node, f"`{word}` outside {'an async function' if word == 'await' else 'a generator'}"
    elif word == "yield" and not function:
        yield node, "`yield` outside a generator"


def _jump(source: Source, node: Node, path: Path) -> _Found:
    word, label = node.children[0].type, node.child_by_field_name("label")
    if label and source.line(label) != source.line(node):
        label = None
    for outer in reversed(path):
        if label and outer.type == "labeled_statement" and source.word(outer.children[0]) == source.word(label):
            return
        if not label and (outer.type in _LOOPS or (word == "break" and outer.type == "switch_body")):
            return
        if outer.type in _FUNCTIONS:
            break
    yield node, f"`{word}` outside {'its label' if label else 'a loop'}"


def _top_level(source: Source, node: Node, path: Path) -> _Found:
    if nearest(path, _FUNCTIONS) or (len(path) > 1 and not source.typed and path[-1].type != "export_statement"):
        yield node, f"`{node.type.partition('_')[0]}` below the top level"


def _identifier(source: Source, node: Node, path: Path) -> _Found:
    """The grammar itself can take a keyword for a name, if a line ends after it."""
    if (word := source.word(node)).encode() in RESERVED and not _LINE_END.match(source.text, node.end_byte):
        holder = next(outer for outer in reversed(path) if outer.type != "member_expression")
        is_label = path[-1].type.endswith("_parameter") and path[-2].type == "tuple_type"
        if not is_label and not any(part in holder.type for part in _NAMING):
            yield node, f"a misplaced `{word}`"


def _try(source: Source, node: Node, path: Path) -> _Found:
    if len(operands(node)) == 1:
        yield node, "`try` without `catch`"


def _class(source: Source, node: Node, path: Path) -> _Found:
    methods = (each for each in node.named_children if each.type == "method_definition")
    constructors = [each for each in methods if source.word(each.children[0]) == "constructor"]
    yield from ((each, "a second constructor") for each in constructors[1:])


def _string(source: Source, node: Node, path: Path) -> _Found:
    if "\n" in (text := source.word(node)) and path[-1].type != "jsx_attribute" and "\n" in text.replace("\\\n", ""):
        yield node, "a string is not closed on its line"


def _attribute(source: Source, node: Node, path: Path) -> _Found:
    if (value := node.children[-1]).type == "jsx_expression" and not operands(value):
        yield node, "an attribute without a value"


def _commas(source: Source, node: Node, path: Path) -> _Found:
    parts = [each.type for each in node.children if not each.is_extra]
    if any(before in "({," and after == "," for before, after in pairwise(parts)):
        yield node, "a comma with nothing before it"


def _binary(source: Source, node: Node, path: Path) -> _Found:
    left, operator = field(node, "left"), field(node, "operator").type
    if operator == "**" and left.type == "unary_expression":
        yield node, "a unary operator before `**` needs brackets"
    if path[-1].type == node.type and {operator, field(path[-1], "operator").type} in ({"??", "||"}, {"??", "&&"}):
        yield node, "`??` is mixed with `||` or `&&`"


def _assignment(source: Source, node: Node, path: Path) -> _Found:
    target = node.children[0]
    if path[-1].type in ("binary_expression", "unary_expression"):
        yield node, "an assignment to a computed value"
    if target.type == "member_expression" and target.child_by_field_name("optional_chain"):
        yield node, "an assignment to an optional chain"


def _element(source: Source, node: Node, path: Path) -> _Found:
    tags = (node.children[0], node.children[-1])
    names = {"".join(source.word(name).split()) if (name := tag.child_by_field_name("name")) else "" for tag in tags}
    if len(names) > 1:
        yield tags[1], "a closing tag does not match"


_CHECKS: Final[dict[str, Check[Source]]] = {
    **dict.fromkeys(("program", "statement_block", "switch_body"), _scope),
    **dict.fromkeys(("formal_parameters", "array_pattern", "object_pattern"), _parameters),
    **dict.fromkeys(("await_expression", "yield_expression"), _suspension),
    **dict.fromkeys(("break_statement", "continue_statement"), _jump),
    **dict.fromkeys(("import_statement", "export_statement"), _top_level),
    **dict.fromkeys(("identifier", "shorthand_property_identifier"), _identifier),
    **dict.fromkeys(("assignment_expression", "augmented_assignment_expression"), _assignment),
    **dict.fromkeys(("object", "arguments", "named_imports"), _commas),
    "lexical_declaration": _declaration,
    "return_statement": _return,
    "try_statement": _try,
    "class_body": _class,
    "string": _string,
    "jsx_attribute": _attribute,
    "binary_expression": _binary,
    "jsx_element": _element,
}
