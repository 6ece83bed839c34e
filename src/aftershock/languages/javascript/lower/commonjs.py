"""Lowers assignments to `module.exports` and `exports`. `require` is a call, or an import where it is declared."""

from functools import partial

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.javascript.lower.functions import bind, define_function
from aftershock.languages.javascript.lower.lowering import Lowering
from aftershock.languages.javascript.lower.variables import define_value
from aftershock.languages.javascript.syntax.commonjs import chain, exported_name
from aftershock.languages.javascript.syntax.parser import FUNCTIONS, field, unwrap
from aftershock.model.facts import WHOLE, Ref


def assign_exports(code: Lowering, targets: list[Node], value: Node, statement: Node) -> bool:
    """Lower an assignment that exports. False for any other."""
    build = code.build
    names = [exported_name(code.source, target) for target in targets]
    if not any(names):
        return False
    inner = unwrap(value)
    if not all(names) or not build.at_top:
        _export_dynamically(code, targets, names, value)
    elif WHOLE in names and inner.type == "object":
        _export_object(code, inner)
    elif not code.word(inner).startswith("void "):  # a compiler's way to declare exports ahead
        ref = export_value(code, next((name for name in names if name != WHOLE), WHOLE), value, statement)
        for name in names:
            build.export(name, ref)
    return True


def export_value(code: Lowering, name: str, value: Node, where: Node) -> Ref:
    """What an exported expression names, making it a definition unless it is a name already."""
    inner = unwrap(value)
    if ref := code.alias(inner):
        required = code.source.required(inner)
        if name == WHOLE and required and not required[1]:
            code.build.star(required[0], code.line(where))
        return ref
    own = inner.child_by_field_name("name") if inner.type in FUNCTIONS or inner.type == "class" else None
    title = name if name not in (WHOLE, "default") else code.word(own) if own else "default"
    return (define_value(code, _free_title(code, title), value, where),)


def _free_title(code: Lowering, title: str) -> str:
    """An export is no variable of its file, so it must not take the place of one."""
    return f"exports.{title}" if title in code.top_names else title


def _export_object(code: Lowering, literal: Node) -> None:
    build = code.build
    for part in operands(literal):
        key = part.child_by_field_name("key") or part.child_by_field_name("name") or part
        name, line = code.source.key(key), code.line(part)
        value = field(part, "value") if part.type == "pair" else part
        if part.type == "spread_element":
            _export_spread(code, operands(part)[0])
        elif part.type == "method_definition" or value.type in FUNCTIONS:
            this = partial(build.own_exports, line)
            build.export(name, (define_function(code, _free_title(code, name), value, part, this=this),))
        else:
            build.export(name, export_value(code, name, value, part))


def _export_spread(code: Lowering, spread: Node) -> None:
    required = code.source.required(spread)
    specifier, taken = code.imported.get(code.word(spread), ("", ""))
    if required and not required[1]:
        code.build.star(required[0], code.line(spread))
    elif specifier and not taken:
        code.build.star(specifier, code.line(spread))
    else:
        code.build.export(WHOLE, code.build.hidden_slot(f"<exports>{WHOLE}", code.value(spread)))


def _export_dynamically(code: Lowering, targets: list[Node], names: list[str], value: Node) -> None:
    """Under a condition or in a wrapper function, an export holds whatever any such assignment gives it."""
    build, register = code.build, code.value(value)
    for target, name in zip(targets, names, strict=True):
        if not name:
            bind(code, target, register)
            continue
        known = (build.outline.exports or {}).get(name)
        if known is not None and len(known) == 1 and not known[0].startswith("<"):
            register = build.union((register, build.name(known[0], code.line(target))))
        build.export(name, build.hidden_slot(f"<exports>{name}", register))


def declare_exports_alias(code: Lowering, node: Node) -> bool:
    """Lower `var api = module.exports = {}`, which makes a variable the module. False for other declarations."""
    declarators = operands(node)
    value = declarators[0].child_by_field_name("value") if len(declarators) == 1 else None
    if value is None or unwrap(value).type != "assignment_expression" or not code.build.at_top:
        return False
    targets, value = chain(unwrap(value))
    names = [exported_name(code.source, target) for target in targets]
    variable = declarators[0].children[0]
    if not all(names) or variable.type != "identifier":
        return False
    defined = define_value(code, code.word(variable), value, node)
    for name in names:
        code.build.export(name, (defined,))
    return True
