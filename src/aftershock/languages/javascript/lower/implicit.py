"""Lowers the loading that a build or a test runner does: automatic imports, patterns of files, and manual mocks.

Each is an import of a specifier that no file could write, which `resolve/` answers.
"""

import json
from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.javascript.library import SEMANTICS
from aftershock.languages.javascript.lower.lowering import Lowering
from aftershock.languages.javascript.resolve.patterns import CONTEXT, GLOB, MOCK
from aftershock.languages.protocol import AMBIENT
from aftershock.model.facts import MODULE, UNKNOWN, Access, Facts, Import, ops

_VIRTUAL: Final = ("#imports", "#components")
"""Importing a name from one of these is the same as leaving it to the build."""


def add_automatic_imports(facts: Facts) -> None:
    """One for each name that the file reads and never binds."""
    symbols, lines = facts.outline.symbols, dict[str, int]()
    for entry in facts.imports:
        if entry.specifier in _VIRTUAL and entry.key == entry.name and entry.name not in (facts.outline.exports or ()):
            symbols.pop(entry.key, None)
    for block in facts.blocks:
        for op in block.ops:
            if type(op) is ops.Name and op.key not in symbols:
                lines.setdefault(op.key, op.line)
    facts.imports += (
        Import(AMBIENT + name, "", line, MODULE, optional=True, spelled=True)
        for name, line in lines.items()
        if name not in SEMANTICS.globals and "#" not in name
    )


def load_glob(code: Lowering, nodes: list[Node], line: int) -> int | None:
    """None where the patterns are computed."""
    globs = [code.source.literal(it) for it in (operands(nodes[0]) if nodes[0].type == "array" else nodes[:1])]
    if not all(globs) or any("base" in code.word(it) for it in nodes[1:]):
        return None
    return _load_all(code, GLOB + json.dumps(globs), line)


def load_context(code: Lowering, nodes: list[Node], line: int) -> int | None:
    folder, is_deep = code.source.literal(nodes[0]), not nodes[1:] or code.word(nodes[1]) != "false"
    pattern = code.source.field(nodes[2], "pattern") if nodes[2:] else ""
    flags = "(?i)" if pattern and "i" in code.source.field(nodes[2], "flags") else ""
    return _load_all(code, CONTEXT + json.dumps([folder, is_deep, flags + pattern]), line) if folder else None


def load_mock(code: Lowering, nodes: list[Node], line: int) -> None:
    """Without a factory, the module's twin in `__mocks__` stands in for it."""
    if not nodes[1:] and (specifier := code.source.literal(nodes[0])):
        _load_all(code, MOCK + specifier, line)


def _load_all(code: Lowering, specifier: str, line: int) -> int:
    """The code at hand depends on all that the files export, since it picks from them by a computed name."""
    build = code.build
    modules = build.module(specifier, line, is_optional=True)
    return build.union((build.collection([modules, build.item(modules, Access.INDEX, line)]), UNKNOWN))
