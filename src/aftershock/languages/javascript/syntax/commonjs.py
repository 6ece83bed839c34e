"""The CommonJS code that only imports or exports, which the outline describes in full and the tokens leave out."""

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.javascript.syntax.parser import Source, field, unwrap
from aftershock.model.facts import WHOLE


def plain_require(source: Source, target: Node, value: Node) -> tuple[str, dict[str, str]] | None:
    """A declarator that only imports: its specifier, and each local name with the name that it takes."""
    required = source.required(value)
    if required is None or len(required[1]) > (target.type == "identifier"):
        return None
    specifier, names = required
    if target.type == "identifier":
        return specifier, {source.word(target): "".join(names)}
    taken = {}
    for part in operands(target):
        local = part.child_by_field_name("value") if part.type == "pair_pattern" else None
        if part.type == "shorthand_property_identifier_pattern":
            taken[source.word(part)] = source.word(part)
        elif local is not None and local.type == "identifier":
            taken[source.word(local)] = source.key(field(part, "key"))
        else:
            return None
    return (specifier, taken) if taken else None


def chain(node: Node) -> tuple[list[Node], Node]:
    """`a = b = c` as its targets and its value."""
    targets = []
    while node.type == "assignment_expression":
        targets.append(field(node, "left"))
        node = field(node, "right")
        node = inner if (inner := unwrap(node)).type == "assignment_expression" else node
    return targets, node


def exported_name(source: Source, target: Node) -> str:
    """The export that assigning to this sets: a name, WHOLE, or "" for none."""
    if not source.text.startswith((b"module", b"exports"), target.start_byte):
        return ""
    names = source.dotted(target)
    if target.type == "subscript_expression" and (key := source.literal(field(target, "index"))):
        names = [*source.dotted(target.children[0]), key]
    if names[:2] == ["module", "exports"]:
        del names[0]
    if names[:1] != ["exports"] or len(names) > 2:
        return ""
    return names[1] if len(names) == 2 else WHOLE


def is_plain_name(source: Source, value: Node) -> bool:
    """Whether exporting this only passes a name on, so that the outline says all there is to say."""
    return bool(source.dotted(value) or source.required(value))
