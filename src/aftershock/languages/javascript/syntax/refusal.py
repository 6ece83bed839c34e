"""Source that the grammars accept, and that is an early error as a script, as a module and as TypeScript."""

import re
from itertools import pairwise
from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.refusal import (
    Check,
    Found,
    Path,
    Refusal,
    first_refusal,
    nearest,
    refuse,
    repeated,
)
from aftershock.languages.common.syntax.trees import by_kind, has_child, operands
from aftershock.languages.javascript.syntax.parser import (
    ANY_FUNCTION,
    NAMED_FUNCTIONS,
    Source,
    bound_names,
    field,
)
from aftershock.languages.javascript.syntax.type_syntax import RESERVED

_LINE_END: Final = re.compile(rb"[ \t]*(\n|/[/*])")
_NAMING: Final = ("_specifier", "namespace_export", "jsx_", "_type", "nested_identifier", "type_query", "_signature")
"""Parts of the kinds of node in which a name may be any word."""
_LOOPS: Final = frozenset({"for_statement", "for_in_statement", "while_statement", "do_statement"})
_MERGING: Final = ("function_signature", "interface_declaration")
_LEXICAL: Final = frozenset({"lexical_declaration", "class_declaration", "abstract_class_declaration"})


def refusal(suffix: str, raw: bytes) -> Refusal | None:
    return first_refusal(Source(suffix, raw), _CHECKS)


def _bound(source: Source, node: Node | None) -> list[tuple[str, Node]]:
    return [(source.word(name), name) for name in bound_names(node)]


def _scope(source: Source, node: Node, path: Path) -> Found:
    statements = operands(node)
    if node.type == "switch_body":
        yield from ((each, "a second `default`") for each in [s for s in statements if s.type == "switch_default"][1:])
        statements = [statement for case in statements for statement in case.children_by_field_name("body")]
    declared = [each.child_by_field_name("declaration") or each for each in statements]
    lexical = [name for each in declared if each.type in _LEXICAL for name in _bound(source, each)]
    imported = [name for each in declared if each.type == "import_statement" for name in _bound(source, each)]
    # With types, an import may be of a type alone, and a class may share its name with a function.
    loose = {"variable_declaration"} if source.typed else {"variable_declaration", *NAMED_FUNCTIONS}
    others = dict(name for each in declared if each.type in loose for name in _bound(source, each))
    if path and path[-1].type in ANY_FUNCTION:
        others.update(_bound(source, path[-1].child_by_field_name("parameters")))
    for names in ([*others.items(), *lexical, *(() if source.typed else imported)], imported):
        yield from repeated(names, "`{}` is declared twice")
    exports = (pair for pair in zip(statements, declared, strict=True) if pair[0].type == "export_statement")
    defaults = [each for each, inner in exports if has_child(each, "default") and inner.type not in _MERGING]
    yield from ((each, "a second default export") for each in defaults[1:])


def _declaration(source: Source, node: Node, path: Path) -> Found:
    if path[-1].type in ("if_statement", "else_clause", "while_statement"):
        if node.children[0].type != "let":  # which may be a variable's name
            yield node, "a declaration needs a block around it"
    elif source.word(node.children[0]) == "const" and not source.typed:  # a `.d.ts` file gives no values
        yield from ((each, "a constant without a value") for each in operands(node) if each.child_count == 1)


def _parameters(source: Source, node: Node, path: Path) -> Found:
    listed = operands(node)
    if node.type == "object_pattern":
        yield from _commas(source, node, path)
    for each in listed[:-1]:
        if each.type == "rest_pattern" or (each.type == "required_parameter" and source.word(each).startswith("...")):
            yield each, "something follows a rest element"
    if node.type == "formal_parameters" and path[-1].type in ANY_FUNCTION:
        is_plain = all(parameter.type == "identifier" for parameter in listed)
        for found in repeated(_bound(source, node), "a repeated parameter"):
            if not is_plain or path[-1].type in ("arrow_function", "method_definition") or source.is_module:
                yield found


def _return(source: Source, node: Node, path: Path) -> Found:
    """CommonJS puts a function around the file."""
    if not nearest(path, ANY_FUNCTION) and source.is_module:
        yield node, "`return` outside a function"


def _suspension(source: Source, node: Node, path: Path) -> Found:
    """In a script `await` and `yield` can be names, which an operator or a bracket may follow."""
    word, function = node.children[0].type, nearest(path, ANY_FUNCTION)
    if not re.match(r"\w+[ \t]+(?!(in|of|instanceof|as)\b)[\w$'\"]", source.word(node)[:40]):
        return
    if function and (body := function.child_by_field_name("body")) and body.start_byte <= node.start_byte:
        if not has_child(function, "async" if word == "await" else "*"):
            yield node, f"`{word}` outside {'an async function' if word == 'await' else 'a generator'}"
    elif word == "yield" and not function:
        yield node, "`yield` outside a generator"


def _jump(source: Source, node: Node, path: Path) -> Found:
    word, label = node.children[0].type, node.child_by_field_name("label")
    if label and source.line(label) != source.line(node):
        label = None
    for outer in reversed(path):
        if label and outer.type == "labeled_statement" and source.word(outer.children[0]) == source.word(label):
            return
        if not label and (outer.type in _LOOPS or (word == "break" and outer.type == "switch_body")):
            return
        if outer.type in ANY_FUNCTION:
            break
    yield node, f"`{word}` outside {'its label' if label else 'a loop'}"


def _top_level(source: Source, node: Node, path: Path) -> Found:
    if nearest(path, ANY_FUNCTION) or (len(path) > 1 and not source.typed and path[-1].type != "export_statement"):
        yield node, f"`{node.type.partition('_')[0]}` below the top level"


def _identifier(source: Source, node: Node, path: Path) -> Found:
    """The grammar itself can take a keyword for a name, if a line ends after it."""
    if (word := source.word(node)).encode() in RESERVED and not _LINE_END.match(source.text, node.end_byte):
        holder = next(outer for outer in reversed(path) if outer.type != "member_expression")
        is_label = path[-1].type.endswith("_parameter") and path[-2].type == "tuple_type"
        if not is_label and not any(part in holder.type for part in _NAMING):
            yield node, f"a misplaced `{word}`"


def _class(source: Source, node: Node, path: Path) -> Found:
    methods = (each for each in node.named_children if each.type == "method_definition")
    constructors = [each for each in methods if source.word(each.children[0]) == "constructor"]
    yield from ((each, "a second constructor") for each in constructors[1:])


def _string(source: Source, node: Node, path: Path) -> Found:
    if "\n" in (text := source.word(node)) and path[-1].type != "jsx_attribute" and "\n" in text.replace("\\\n", ""):
        yield node, "a string is not closed on its line"


def _attribute(source: Source, node: Node, path: Path) -> Found:
    if (value := node.children[-1]).type == "jsx_expression" and not operands(value):
        yield node, "an attribute without a value"


def _commas(source: Source, node: Node, path: Path) -> Found:
    parts = [each.type for each in node.children if not each.is_extra]
    if any(before in "({," and after == "," for before, after in pairwise(parts)):
        yield node, "a comma with nothing before it"


def _binary(source: Source, node: Node, path: Path) -> Found:
    left, operator = field(node, "left"), field(node, "operator").type
    if operator == "**" and left.type == "unary_expression":
        yield node, "a unary operator before `**` needs brackets"
    if path[-1].type == node.type and {operator, field(path[-1], "operator").type} in ({"??", "||"}, {"??", "&&"}):
        yield node, "`??` is mixed with `||` or `&&`"


def _assignment(source: Source, node: Node, path: Path) -> Found:
    target = node.children[0]
    if path[-1].type in ("binary_expression", "unary_expression"):
        yield node, "an assignment to a computed value"
    if target.type == "member_expression" and target.child_by_field_name("optional_chain"):
        yield node, "an assignment to an optional chain"


def _element(source: Source, node: Node, path: Path) -> Found:
    tags = (node.children[0], node.children[-1])
    names = {"".join(source.word(name).split()) if (name := tag.child_by_field_name("name")) else "" for tag in tags}
    if len(names) > 1:
        yield tags[1], "a closing tag does not match"


_CHECKS: Final[dict[str, Check[Source]]] = by_kind(
    {
        "program statement_block switch_body": _scope,
        "formal_parameters array_pattern object_pattern": _parameters,
        "await_expression yield_expression": _suspension,
        "break_statement continue_statement": _jump,
        "import_statement export_statement": _top_level,
        "identifier shorthand_property_identifier": _identifier,
        "assignment_expression augmented_assignment_expression": _assignment,
        "object arguments named_imports": _commas,
        "lexical_declaration": _declaration,
        "return_statement": _return,
        "try_statement": refuse("`try` without `catch`", lambda source, node, path: len(operands(node)) == 1),
        "class_body": _class,
        "string": _string,
        "jsx_attribute": _attribute,
        "binary_expression": _binary,
        "jsx_element": _element,
    }
)
