"""Lowers `import` and `export` statements, namespaces, and the declarations that they may hold."""

from tree_sitter import Node

from aftershock.languages.common.lower.lowering import Handler
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.javascript.library import AUGMENTS
from aftershock.languages.javascript.lower.classes import define_class, define_enum, define_interface, define_type_alias
from aftershock.languages.javascript.lower.commonjs import declare_exports_alias, export_value
from aftershock.languages.javascript.lower.functions import define_function
from aftershock.languages.javascript.lower.lowering import Lowering, declared_names
from aftershock.languages.javascript.lower.variables import declare_variables, define_value
from aftershock.languages.javascript.syntax.parser import DECLARATIONS, field
from aftershock.model.facts import MODULE, WHOLE, Trait

_FUNCTION_DECLARATIONS = frozenset({"function_declaration", "generator_function_declaration", "function_signature"})
_CLASS_DECLARATIONS = frozenset({"class_declaration", "abstract_class_declaration"})
_TYPE_DECLARATIONS = {
    "interface_declaration": define_interface,
    "type_alias_declaration": define_type_alias,
    "enum_declaration": define_enum,
}


def declaration(code: Lowering, node: Node, outer: Node) -> list[str]:
    """Lower a declaration whose statement is `outer`, and return the names that it declares."""
    kind = node.type
    if kind in DECLARATIONS:
        return [] if declare_exports_alias(code, node) else declare_variables(code, node, outer)
    if kind == "ambient_declaration":
        return declaration(code, operands(node)[0], outer)
    if kind == "import_alias":
        alias, value = operands(node)
        define_value(code, code.word(alias), value, outer)
        return [code.word(alias)]
    name = node.child_by_field_name("name")
    if name is None or name.type == "string":  # `declare global` and `declare module "m"` describe other code
        code.build.note(MODULE, AUGMENTS)
        return []
    title = code.word(name)
    if kind in _FUNCTION_DECLARATIONS:
        define_function(code, title, node, outer)
    elif kind in _CLASS_DECLARATIONS:
        define_class(code, title, node, outer)
    elif kind in _TYPE_DECLARATIONS:
        _TYPE_DECLARATIONS[kind](code, node, outer)
    elif kind in ("internal_module", "module"):
        _namespace(code, code.source.dotted(name), node, outer)
    return [title.partition(".")[0]]


def _namespace(code: Lowering, titles: list[str], node: Node, outer: Node) -> None:
    """A namespace is a variable that holds an object, unless it merges into a class or a function."""
    build, span = code.build, code.source.span(outer)
    name = build.qualify(titles[0])
    known = build.declarations.get(name)
    if known is None or known.kind == "variable" or known.traits & Trait.TYPE_ONLY:
        build.define(titles[0], "variable", span)
        build.declarations[name].traits &= ~Trait.TYPE_ONLY
        with build.owned_by(name):
            build.assign(titles[0], build.object(name))
    else:
        build.extend(name, span)
    with code.nested(), build.owned_by(name), build.namespace(name):
        if len(titles) > 1:
            _namespace(code, titles[1:], node, node)
        elif body := node.child_by_field_name("body"):
            for title in declared_names(code.source, body):
                build.declare(title)
            code.statements(body)


def _import(code: Lowering, node: Node) -> None:
    parts = node.children
    clause = next((part for part in parts if part.type in ("import_clause", "import_require_clause")), None)
    origin = node.child_by_field_name("source") or field(clause or node, "source")
    specifier, type_only = code.source.key(origin), parts[1].type in ("type", "typeof")
    taken: list[tuple[Node, str, bool]] = []
    for part in operands(clause):
        if part.type == "identifier":
            taken.append((part, "default" if clause and clause.type == "import_clause" else "", type_only))
        elif part.type == "namespace_import":
            taken.append((operands(part)[0], "", type_only))
        elif part.type == "named_imports":
            for entry in operands(part):
                name = field(entry, "name")
                local = entry.child_by_field_name("alias") or name
                taken.append((local, code.source.key(name), type_only or entry.children[0].type == "type"))
    for local, imported, erased in taken:
        code.imported[code.word(local)] = specifier, imported
        code.build.bind_import(code.word(local), specifier, imported, code.line(local), type_only=erased)
    if not taken:
        code.build.load(specifier, code.line(node), type_only=type_only)


def _export(code: Lowering, node: Node) -> None:
    build, words = code.build, {part.type for part in node.children}
    if declared := node.child_by_field_name("declaration"):
        for title in declaration(code, declared, node):
            if not build.prefix:
                build.export("default" if "default" in words else title, (title,))
    elif build.prefix or "namespace" in words:
        return
    elif "default" in words or "=" in words:
        name = "default" if "default" in words else WHOLE
        build.export(name, export_value(code, name, operands(node)[-1], node))
    else:
        _export_names(code, node, "type" in words or code.word(node).startswith("export type "))


def _export_names(code: Lowering, node: Node, type_only: bool) -> None:
    build, origin, line = code.build, node.child_by_field_name("source"), code.line(node)
    specifier, clause = code.source.key(origin) if origin else "", operands(node)[0]
    if clause.type == "namespace_export":
        build.export(code.source.key(clause.children[-1]), build.import_ref(specifier, "", line, type_only=type_only))
    elif clause.type != "export_clause":
        build.star(specifier, line, type_only=type_only)
    else:
        for entry in operands(clause):
            name = code.source.key(field(entry, "name"))
            if origin is None:
                ref = build.ref([name])
            else:
                erased = type_only or entry.children[0].type == "type"
                ref = build.import_ref(specifier, name, code.line(entry), type_only=erased)
            build.export(code.source.key(entry.children[-1]), ref)


def _declaration(code: Lowering, node: Node) -> None:
    declaration(code, node, node)


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys((*DECLARATIONS, *_FUNCTION_DECLARATIONS, *_CLASS_DECLARATIONS, *_TYPE_DECLARATIONS), _declaration),
    **dict.fromkeys(("ambient_declaration", "import_alias", "internal_module", "module"), _declaration),
    "import_statement": _import,
    "export_statement": _export,
}
