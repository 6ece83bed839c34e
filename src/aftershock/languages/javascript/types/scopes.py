"""Parsed files, and the declarations that a name in one of them means."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Final, NamedTuple

from tree_sitter import Node

from aftershock.languages.common.resolve.checking import Meaning, Place, Sources
from aftershock.languages.common.syntax.trees import around, flattened, operands, within
from aftershock.languages.javascript.library import AUGMENTS, DECLARATIONS, DEFAULT_PROPS, GLOBAL_PACKAGES
from aftershock.languages.javascript.syntax import parser
from aftershock.languages.javascript.syntax.commonjs import chain, plain_require
from aftershock.languages.javascript.syntax.parser import ANY_FUNCTION, CLASSES, Source, bound_names

_OUTSIDE: Final = "\0"
"""Starts the path of an outside package's declarations."""
_BLOCKS: Final = frozenset({"program", "statement_block", "switch_body", "for_statement"})
_HOLDERS: Final = ("export_statement", "ambient_declaration", "expression_statement", "switch_case", "switch_default")
_TYPES: Final = frozenset({"interface_declaration", "type_alias_declaration"})
_BOTH: Final = CLASSES | {"enum_declaration"}
_VALUES: Final = parser.NAMED_FUNCTIONS | {"function_signature"}
_SCOPES: Final = (
    (_BLOCKS | ANY_FUNCTION | CLASSES | _TYPES)
    | {"for_in_statement", "catch_clause", "function_type", "constructor_type", "function_signature"}
    | {"method_signature", "abstract_method_signature", "call_signature", "construct_signature"}
)

_Names = dict[tuple[str, bool], list[Node]]
"""By name, and by whether it is a type's."""


class File(Source):
    def __init__(self, path: str, suffix: str, raw: bytes) -> None:
        super().__init__(suffix, raw)
        self.path, self.suffix = path, suffix
        self.is_outside = path.startswith(_OUTSIDE)
        self._scopes: dict[int, tuple[_Names, Node | None]] = {}
        """What each declares, and the one around it."""

    @cached_property
    def sets_default_props(self) -> bool:
        return DEFAULT_PROPS in self.text

    def place(self, node: Node) -> Place:
        return Place(self.path, node.start_byte)

    def find(self, name: str, node: Node, *, is_type: bool) -> list[Node]:
        """What declares a name for the code at a node: a declaration, an import, or a variable's own identifier."""
        scope = node if node.type in _SCOPES else around(node, _SCOPES)
        while scope is not None:
            names, scope = self._scopes.get(scope.id) or self._read(scope)
            if found := names.get((name, is_type)):
                return found
        return []

    def _read(self, scope: Node) -> tuple[_Names, Node | None]:
        names: _Names = defaultdict(list)
        for identifier, declaration, spaces in self._declared(scope):
            for space in spaces:
                names[self.word(identifier), space].append(declaration)
        self._scopes[scope.id] = names, around(scope, _SCOPES)
        return self._scopes[scope.id]

    def _declared(self, scope: Node) -> Iterator[tuple[Node | None, Node, tuple[bool, ...]]]:
        kind, field = scope.type, scope.child_by_field_name
        for parameter in operands(field("type_parameters")):
            yield parameter.child_by_field_name("name"), parameter, (True,)
        variables = [field("parameters"), field("parameter"), field("left") if field("kind") else None]
        if kind in ("function_expression", "generator_function", "class") and field("name"):
            yield field("name"), scope, (False,)
        if (kind in ANY_FUNCTION or kind == "program") and self.text.find(b"var ", *scope.byte_range) >= 0:
            variables += _hoisted(scope)
        for node in flattened(scope, lambda it: operands(it) if it == scope or it.type in _HOLDERS else None):
            name = node.child_by_field_name("name") if kind in _BLOCKS else None
            if kind in _BLOCKS and node.type in ("lexical_declaration", "using_declaration"):
                variables.append(node)
            elif node.type in ("import_statement", "import_alias"):
                names = (it for it in within(node) if it.type == "identifier" and not _is_renamed(it))
                yield from ((it, node, (False, True)) for it in names)
            elif name and node.type in ("internal_module", "module"):
                yield name, node, (False,)
            elif name and node.type in _TYPES | _BOTH | _VALUES:
                yield name, node, (False, True) if node.type in _BOTH else (node.type in _TYPES,)
        yield from ((name, name, (False,)) for each in variables for name in bound_names(each))


def _hoisted(scope: Node) -> list[Node]:
    def inside(node: Node) -> list[Node] | None:
        is_nest = node.type.endswith(("statement", "_block", "_clause", "_body", "_case", "_default"))
        return operands(node) if node == scope or is_nest else None

    return [node for node in flattened(scope, inside) if node.type == "variable_declaration"]


def _is_renamed(name: Node) -> bool:
    return bool(name.parent and name.parent.type == "import_specifier" and name.next_named_sibling)


class Binding(NamedTuple):
    """Some declarations of one name, or else a module."""

    file: File | None = None
    nodes: tuple[Node, ...] = ()
    module: str = ""


UNBOUND: Final = Binding()


class Files:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self.get = cache(self._parse)

    def _parse(self, path: str) -> File | None:
        if path.startswith(_OUTSIDE):
            return File(path, ".ts", DECLARATIONS[path[1:]].encode())
        suffix = self._sources.suffix(path)
        file = File(path, suffix, self._sources.text(path)) if suffix else None
        return file if file and not file.root.has_error and not file.hidden else None

    def resolve(self, file: File, node: Node, *, is_type: bool) -> Binding:
        """What a name means, which may have dots after the name of a module."""
        first, *rest = file.dotted(node) or [""]
        wants_type = is_type and not rest
        nodes = file.find(first, node, is_type=wants_type)
        if not nodes:
            package = GLOBAL_PACKAGES.get(first)
            found = Binding(module=_OUTSIDE + package) if package else self.built_in(first, is_type=wants_type)
        elif _is_import(file, nodes[0]):
            found = self._meant(self._sources.name(file.path, first), wants_type)
        else:
            found = Binding(file, tuple(nodes))
        for count, name in enumerate(rest, 1):
            found = self.exported(found.module, name, is_type=is_type and count == len(rest))
        return found

    def component(self, file: File, name: str) -> File | None:
        """The file whose default export a name in markup means."""
        found = self._sources.name(file.path, name).definitions
        return self.get(found[0][0]) if len(found) == 1 and found[0][1] == "default" else None

    def built_in(self, name: str, *, is_type: bool) -> Binding:
        return self.exported(_OUTSIDE, name, is_type=is_type)

    def exported(self, module: str, name: str, *, is_type: bool) -> Binding:
        if module.startswith(_OUTSIDE):
            return self._top(module, name, is_type)
        return self._meant(self._sources.exported(module, name), is_type) if module else UNBOUND

    def _meant(self, meaning: Meaning, is_type: bool) -> Binding:
        if len({*meaning.definitions}) + len({*meaning.outside}) > 1:
            return UNBOUND
        for path, name in meaning.definitions:
            found = self._top(path, name, is_type)
            return found if found.file or is_type else self._unnamed(path, name)
        for dotted in meaning.outside:
            package, _, name = dotted.partition(".")
            if package in DECLARATIONS:
                return self._top(_OUTSIDE + package, name, is_type) if name else Binding(module=_OUTSIDE + package)
        return Binding(module=meaning.modules[0]) if len(meaning.modules) == 1 else UNBOUND

    def _top(self, path: str, name: str, is_type: bool) -> Binding:
        file = self.get(path)
        nodes = file.find(name, file.root, is_type=is_type) if file else []
        return Binding(file, tuple(nodes)) if nodes else UNBOUND

    def _unnamed(self, path: str, name: str) -> Binding:
        """A value that is exported where it is written, and so is no variable."""
        file, span = self.get(path), self._sources.span(path, name)
        node = file.root.named_descendant_for_byte_range(span.start_byte, span.end_byte) if file and span else None
        if node and node.type in ("export_statement", "expression_statement", "pair"):
            node = operands(node)[-1]
        node = node and chain(node)[1]
        is_value = node and (node.type.endswith(("_expression", "_function")) or node.type in ("object", "class"))
        return Binding(file, (node,)) if node and (is_value or node.type == "method_definition") else UNBOUND

    @cached_property
    def augmentations(self) -> dict[str, list[tuple[File, Node]]]:
        """By name, the interfaces that `declare module` and `declare global` add to."""
        found = defaultdict(list)
        for file in filter(None, map(self.get, self._sources.noted(AUGMENTS))):
            for block in (it for it in file.root.named_children if it.type == "ambient_declaration"):
                for node in (it for it in within(block) if it.type == "interface_declaration"):
                    found[file.field(node, "name")].append((file, node))
        return dict(found)


def _is_import(file: File, node: Node) -> bool:
    """`require` counts only at the top level, where the linker knows the name."""
    if node.type == "import_statement" or file.text.find(b"require(", node.end_byte, node.end_byte + 500) < 0:
        return node.type == "import_statement"
    while node.parent and node.type not in ("variable_declarator", "formal_parameters"):
        node = node.parent
    value, outer = node.child_by_field_name("value"), node.parent and node.parent.parent
    return bool(value and outer == file.root and plain_require(file, node.children[0], value))
