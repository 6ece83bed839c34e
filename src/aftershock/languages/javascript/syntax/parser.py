"""Bytes to a syntax tree, and the small questions that every part asks of its nodes."""

import re
from functools import cache, cached_property
from hashlib import blake2b

from tree_sitter import Language, Node, Parser

from aftershock.languages.common.syntax.trees import ParsedFile, by_kind, flattened, normalised, operands
from aftershock.languages.javascript.syntax.markup import READERS
from aftershock.languages.javascript.syntax.repair import join_exports, mask_import_types, repaired

FUNCTIONS = frozenset({"arrow_function", "function_expression", "generator_function"})
NAMED_FUNCTIONS = frozenset({"function_declaration", "generator_function_declaration"})
ANY_FUNCTION = FUNCTIONS | NAMED_FUNCTIONS | {"method_definition"}
CLASSES = frozenset({"class", "class_declaration", "abstract_class_declaration"})
DECLARATIONS = frozenset({"lexical_declaration", "variable_declaration", "using_declaration"})
CASTS = frozenset({"as_expression", "satisfies_expression", "type_assertion"})
_WRAPPERS = CASTS | {"parenthesized_expression", "non_null_expression"}
_NAMES = ("identifier", "type_identifier", "shorthand_property_identifier_pattern")
_BINDING_FIELDS = by_kind(
    {
        (*NAMED_FUNCTIONS, "variable_declarator", "class_declaration", "abstract_class_declaration"): "name",
        "assignment_pattern object_assignment_pattern": "left",
        "required_parameter optional_parameter": "pattern",
        "pair_pattern": "value",
    }
)
_BINDING_LISTS = frozenset(
    {"lexical_declaration", "variable_declaration", "formal_parameters", "array_pattern", "object_pattern"}
    | {"rest_pattern", "import_statement", "import_clause", "named_imports", "namespace_import"}
)
_GRAMMARS = {".ts": "typescript", ".mts": "typescript", ".cts": "typescript", ".tsx": "tsx"}
_BUILT_SUFFIXES = (".js", ".mjs", ".cjs")
_ESCAPE = re.compile(r"\\(u\{[0-9a-fA-F]{1,5}\}|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_FLOW = re.compile(rb"@(no)?flow\b(?![-/])")
_LAYOUT = re.compile(r"[\s();]+|,(?=\s*[)\]}])")


@cache
def _grammar(name: str) -> Language:
    if name == "javascript":
        import tree_sitter_javascript

        return Language(tree_sitter_javascript.language())
    from tree_sitter_typescript import language_tsx, language_typescript

    return Language(language_tsx() if name == "tsx" else language_typescript())


_parser = cache(Parser)


class Source(ParsedFile):
    def __init__(self, suffix: str, raw: bytes) -> None:
        text = _stand_in(raw) if suffix in _BUILT_SUFFIXES and _is_minified(raw) else normalised(raw)
        self.markup = READERS[suffix](text.decode(errors="replace")) if suffix in READERS else None
        """Of a component, whose `text` is only its scripts."""
        if self.markup:
            suffix, text = self.markup.dialect, self.markup.script().encode()
        # Most of Flow's annotations are also TypeScript's.
        is_flow = suffix not in _GRAMMARS and bool(_FLOW.search(text, 0, 3000))
        self.typed = is_flow or suffix in _GRAMMARS
        self.grammar = _grammar(_GRAMMARS.get(suffix) or ("tsx" if is_flow else "javascript"))
        parser, shown = _parser(self.grammar), join_exports(mask_import_types(text) if self.typed else text)
        super().__init__(text, parser.parse(shown).root_node)
        if self.root.has_error:
            self.root, self.hidden = repaired(parser, shown, self.root, typed=self.typed, is_flow=is_flow)

    @cached_property
    def is_module(self) -> bool:
        return any(each.type in ("import_statement", "export_statement") for each in self.root.children)

    def literal(self, node: Node) -> str | None:
        """The value of a string, or of a template without substitutions."""
        kind = node.type
        if kind == "string" or (
            kind == "template_string" and all(part.type != "template_substitution" for part in node.named_children)
        ):
            return unescape(self.word(node)[1:-1])
        return None

    def key(self, node: Node) -> str:
        """A member's name, however it is quoted. A computed one keeps its brackets: `[Symbol.iterator]`."""
        kind = node.type
        if kind == "computed_property_name":
            inner = operands(node)[0]
            return self.literal(inner) or f"[{squeeze(self.word(inner))}]"
        return unescape(self.word(node)[1:-1]) if kind == "string" else self.word(node)

    def dotted(self, node: Node) -> list[str]:
        """`a.b.c` as its names; empty for any other expression."""
        names = []
        while node.type in ("member_expression", "nested_identifier", "nested_type_identifier"):
            parts = node.children
            names.append(self.word(parts[-1]))
            node = parts[0]
        is_name = node.type in ("identifier", "type_identifier", "shorthand_property_identifier")
        return [self.word(node), *reversed(names)] if is_name else []

    def required(self, node: Node) -> tuple[str, list[str]] | None:
        """`require("m").a.b` as the specifier and the names."""
        names: list[str] = []
        while node.type == "member_expression":
            parts = node.children
            names.insert(0, self.word(parts[-1]))
            node = parts[0]
        if node.type != "call_expression" or not self.text.startswith(b"require", node.start_byte):
            return None
        parts = node.children
        arguments = operands(parts[-1])
        specifier = self.literal(arguments[0]) if arguments and self.word(parts[0]) == "require" else None
        return (specifier, names) if specifier else None


def _is_minified(raw: bytes) -> bool:
    """Long lines that are full of blocks. Analysing one application's bundles took 190 s, and its source 2 s."""
    lines = raw.count(b"\n") + 1
    return len(raw) > max(1000, 200 * lines) and raw.count(b"{") > 2 * lines and raw.count(b", ") < raw.count(b",") / 4


def _stand_in(raw: bytes) -> bytes:
    """A module that may export any name, and that differs whenever the bundle does."""
    return b'export * from "minified"; "%s";' % blake2b(raw, digest_size=16).hexdigest().encode()


def accepts(suffix: str, code: str) -> bool:
    """Whether the grammar takes some code as it is."""
    return not _parser(_grammar(_GRAMMARS.get(suffix, "javascript"))).parse(code.encode()).root_node.has_error


def field(node: Node, name: str) -> Node:
    """A part that the grammar promises. Only broken source lacks it, and its statement is then passed over."""
    child = node.child_by_field_name(name)
    if child is None:
        raise IndexError(name)
    return child


def unwrap(node: Node) -> Node:
    """An expression without its parentheses and casts."""
    while node.type in _WRAPPERS:
        node = operands(node)[-1 if node.type == "type_assertion" else 0]
    return node


def bound_names(node: Node | None) -> list[Node]:
    """The identifiers that a declaration or a destructuring pattern binds."""
    if node is None or node.type == "identifier":
        return [node] if node else []
    return [part for part in flattened(node, _binding_parts) if part.type in _NAMES]


def _binding_parts(node: Node) -> list[Node] | None:
    if (kind := node.type) in _BINDING_FIELDS:
        return node.children_by_field_name(_BINDING_FIELDS[kind])
    return operands(node)[-1:] if kind == "import_specifier" else operands(node) if kind in _BINDING_LISTS else None


def squeeze(code: str) -> str:
    """Code as a name that a formatter's run leaves alone."""
    return _LAYOUT.sub("", code).replace('"', "'")


def unescape(text: str) -> str:
    if "\\" not in text:
        return text
    # A pair of escaped surrogates is one character, and a lone one cannot be stored.
    return _ESCAPE.sub(_unescaped, text).encode("utf-16", "surrogatepass").decode("utf-16", "backslashreplace")


def _unescaped(match: re.Match[str]) -> str:
    escape = match[1]
    return chr(int(escape[1:].strip("{}"), 16)) if len(escape) > 1 else _ESCAPED.get(escape, escape)
