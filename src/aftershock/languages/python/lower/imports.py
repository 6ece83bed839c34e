"""Lowers `import` statements."""

import re

from tree_sitter import Node

from aftershock.languages.common.lower.lowering import Handler
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.python.lower.lowering import Lowering

_PLAIN_IMPORT = re.compile(rb"from ([\w.]+) import (\w+(?:, \w+)*)")
"""The commonest form, which is read without a node for each name."""


def _plain_import(code: Lowering, node: Node) -> None:
    for module, alias, line in _imported_names(code, operands(node)):
        top = module.partition(".")[0]
        code.imported[alias or top] = module if alias else top
        code.build.bind_import(alias or top, module if alias else top, "", line, type_only=code.type_only)
        if not alias and module != top:
            code.build.load(module, line, type_only=code.type_only, through=top)


def _from_import(code: Lowering, node: Node) -> None:
    if plain := _PLAIN_IMPORT.fullmatch(code.text, node.start_byte, node.end_byte):
        specifier, line = plain[1].decode(), code.line(node)
        taken = [(name, "", line) for name in plain[2].decode().split(", ")]
    else:
        origin, *names = operands(node)
        specifier = _module_name(code, origin)
        if names and names[0].type == "wildcard_import":
            code.build.star(specifier, code.line(node), type_only=code.type_only)
            return
        taken = _imported_names(code, names)
    for name, alias, line in taken:
        code.imported[alias or name] = f"{specifier}.{name}"
        code.build.bind_import(alias or name, specifier, name, line, type_only=code.type_only)


def _imported_names(code: Lowering, nodes: list[Node]) -> list[tuple[str, str, int]]:
    return [
        (_module_name(code, node.children[0]), code.word(node.children[-1]), code.line(node))
        if node.type == "aliased_import"
        else (_module_name(code, node), "", code.line(node))
        for node in nodes
    ]


def _module_name(code: Lowering, node: Node) -> str:
    return "".join(code.word(node).replace("\\", "").split())


HANDLERS: dict[str, Handler] = {
    "import_statement": _plain_import,
    "import_from_statement": _from_import,
    "future_import_statement": lambda code, node: None,
}
