"""Source that the grammar accepts, and that no Python from 3.8 to 3.14 compiles."""

import re
from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.refusal import (
    Check,
    Found,
    Path,
    Refusal,
    bad_bytes,
    first_refusal,
    nearest,
    refuse,
    repeated,
    reserved,
)
from aftershock.languages.common.syntax.trees import by_kind, flattened, has_child, operands
from aftershock.languages.python.syntax.parser import Source, encoding_of, unwrap

_KEYWORDS: Final = """False None True and as assert async await break class continue def del elif else except finally
    for from global if import in is lambda nonlocal not or pass raise return try while with yield"""
_DIGITS: Final = r"\d+(_\d+)*"
_NUMBER: Final = re.compile(
    rf"0x(_?[\da-f])+|0o(_?[0-7])+|0b(_?[01])+|0+(_0+)*|(?!0){_DIGITS}|(?=.*[.ej])({_DIGITS})?(\.({_DIGITS})?)?"
    rf"(e[-+]?{_DIGITS})?j?",
    re.IGNORECASE,
)
_OPENING: Final = re.compile(r"(u|r?[bft]?|[bft]r)['\"]+", re.IGNORECASE)
_ESCAPE: Final = re.compile(r"\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00[\da-fA-F]{6}|N\{|.)", re.DOTALL)
_SCOPES: Final = frozenset({"function_definition", "lambda", "class_definition"})
_LINES: Final = frozenset({"module", "block", "decorated_definition"})
"""The nodes whose children start lines."""
_CLAUSES: Final = frozenset({"elif_clause", "else_clause", "except_clause", "finally_clause"})
_BRACKET_WALRUS: Final = frozenset({"expression_statement", "assignment", "keyword_argument"})
_GROUPS: Final = frozenset({"tuple", "list", "expression_list", "parenthesized_expression", "list_splat"})


def refusal(suffix: str, raw: bytes) -> Refusal | None:
    refused = bad_bytes(raw, encoding_of(raw), "bytes that are not in the file's encoding", comment=b"#")
    return refused or first_refusal(Source(suffix, raw), _CHECKS, _Lines())


class _Lines:
    """The tokenizer's rules. The grammar takes a line break for a space wherever a statement cannot end."""

    def __init__(self) -> None:
        self.brackets = 0
        self.end = 0
        self.indents: list[tuple[int, int]] | None = [(0, 0)]
        """For each open block, its indentation with tabs of 8 and of 1. Both must compare alike."""

    def __call__(self, source: Source, node: Node, path: Path) -> Found:
        kind, end = node.type, self.end
        if kind == "block":
            yield path[-1], "no indented block follows"
        if node.is_extra or kind == "module":
            return
        if not self.brackets and (not end or source.text.find(b"\n", end, node.start_byte) >= 0):
            gap = re.sub(rb"#.*", b"", source.text[end : node.start_byte])
            if b"\\\n" not in gap:
                yield from self._line(node, path, end, gap.rpartition(b"\n")[2].rpartition(b"\f")[2])
            elif not end or b"\n" in gap.replace(b"\\\n", b""):
                self.indents = None  # versions differ on the indentation of a line that starts with a backslash
        self.brackets += (kind in ("(", "[", "{", "string_start")) - (kind in (")", "]", "}", "string_end"))
        self.end = node.end_byte

    def _line(self, node: Node, path: Path, end: int, indent: bytes) -> Found:
        started = [each for each in (*path[1:], node) if each.start_byte >= end]
        holder = path[len(path) - len(started)].type
        if holder not in _LINES and started[0].type not in ("block", *_CLAUSES):
            # The grammar can itself join a line that starts with a bracket to the one before.
            if holder not in ("call", "subscript"):
                yield node, "a statement goes on from the line before"
        elif self.indents is not None:
            level, width = sum(each.type == "block" for each in path), (len(indent.expandtabs(8)), len(indent))
            if started[0].type == "block":
                outer = self.indents[:level][-1]
                self.indents[level:] = [width] if width[0] > outer[0] and width[1] > outer[1] else []
            if self.indents[level : level + 1] != [width]:
                yield node, "inconsistent indentation"


def _scope(node: Node, path: Path) -> Node | None:
    """The function or class in whose body a node is."""
    for outer in reversed(path):
        if outer.type in _SCOPES and (body := outer.child_by_field_name("body")) and body.start_byte <= node.start_byte:
            return outer
    return None


def _in_function(source: Source, node: Node, path: Path) -> Found:
    scope, word = _scope(node, path), node.children[0].type
    if scope is None or (scope.type == "class_definition" and word != "nonlocal"):
        yield node, f"`{word}` outside a function"
    elif word == "nonlocal" and sum(outer.type in _SCOPES for outer in path) < 2:
        yield node, "`nonlocal` outside a nested function"


def _in_coroutine(source: Source, node: Node, path: Path) -> Found:
    """Some hosts allow it at the top level, and a generator expression can be asynchronous anywhere."""
    word = node.children[0].type
    is_plain = word in ("async", "await") and (scope := _scope(node, path)) and scope.children[0].type != "async"
    if is_plain and not nearest(path, ("generator_expression",)):
        yield node, f"`{word}` outside an async function"


def _in_loop(source: Source, node: Node, path: Path) -> Found:
    for outer, inner in zip(path[-2::-1], path[::-1], strict=False):
        if outer.type in ("for_statement", "while_statement") and inner.type == "block":
            return
        if outer.type in _SCOPES:
            break
    yield node, f"`{source.word(node)}` outside a loop"


def _parameters(source: Source, node: Node, path: Path) -> Found:
    listed, names = operands(node), []
    has_default = has_star = False
    for index, parameter in enumerate(listed):
        head = parameter.children[0] if parameter.type.endswith("_parameter") else parameter
        kind, rest = head.type, [each.type for each in listed[index + 1 : index + 2]]
        if kind == "tuple_pattern":
            yield head, "a tuple as a parameter"
        elif kind == "dictionary_splat_pattern" and rest:
            yield head, "a parameter after `**`"
        elif kind in ("keyword_separator", "list_splat_pattern", "positional_separator"):
            if has_star or (kind == "keyword_separator" and not rest) or (kind == "positional_separator" and not index):
                yield head, f"a misplaced `{source.word(head)[0]}`"
            has_star = kind != "positional_separator"
        elif parameter.type.endswith("default_parameter"):
            has_default = True
        elif kind == "identifier" and has_default and not has_star:
            yield head, "a parameter without a default follows one with a default"
        names.append((source.word(head).lstrip("* "), head))
    yield from repeated(names, "a repeated parameter")


def _arguments(source: Source, node: Node, path: Path) -> Found:
    listed, seen = operands(node), set()
    for each in listed:
        if each.type not in ("keyword_argument", "dictionary_splat") and (
            "dictionary_splat" in seen or ("keyword_argument" in seen and each.type != "list_splat")
        ):
            yield each, "a positional argument follows a keyword argument"
        seen.add(each.type)
    keywords = ((source.word(each.children[0]), each) for each in listed if each.type == "keyword_argument")
    yield from repeated(keywords, "a repeated keyword argument")
    if not listed and has_child(node, ","):
        yield node, "a comma without an argument"


def _python_2(source: Source, node: Node, path: Path) -> Found:
    """`print >>f, x` and `print (a), b` are expressions too."""
    word = node.children[0].type
    if word == "raise":
        if has_child(node, "expression_list"):
            yield node, "Python 2's `raise`"
    elif re.match(r"(?!(not|in|is|if|and|or)\b)[\w'\"{]", source.word(operands(node)[0])):
        yield node, f"Python 2's `{word}` statement"


def _comparison(source: Source, node: Node, path: Path) -> Found:
    if b"barry_as_FLUFL" not in source.text[:1000]:
        yield from ((each, "Python 2's `<>`") for each in node.children if each.type == "<>")


def _string(source: Source, node: Node, path: Path) -> Found:
    opening = source.word(node.children[0]).lower()
    if not _OPENING.fullmatch(opening):
        yield node, "an invalid string prefix"
    for text in (source.word(part) for part in node.children if part.type == "string_content"):
        if "\n" in text.replace("\\\n", "") and not opening.endswith(("'''", '"""')):
            yield node, "a string is not closed on its line"
        if "b" in opening and not text.isascii():
            yield node, "bytes that are not ASCII"
        if "r" not in opening and not set("x" if "b" in opening else "xuU").isdisjoint(_ESCAPE.findall(text)):
            yield node, "an invalid escape"


def _strings(source: Source, node: Node, path: Path) -> Found:
    if len({"b" in source.word(each.children[0]).lower() for each in operands(node)}) > 1:
        yield node, "bytes joined to text"


def _try(source: Source, node: Node, path: Path) -> Found:
    handlers = [each for each in node.children if each.type == "except_clause"]
    if not handlers and [each.type for each in node.children if each.type in _CLAUSES] != ["finally_clause"]:
        yield node, "`try` without `except`"
    yield from ((each, "a bare `except` is not the last") for each in handlers[:-1] if len(operands(each)) == 1)


def _import(source: Source, node: Node, path: Path) -> Found:
    last = [each for each in node.children if not each.is_extra][-1]
    if last.type == ",":
        yield last, "a trailing comma without brackets"
    elif last.type == "wildcard_import" and _scope(node, path):
        yield node, "`import *` below the top level"
    elif node.type == "future_import_statement":
        before = node.prev_named_sibling
        while before and before.is_extra:
            before = before.prev_named_sibling
        is_text = before and before.type == "expression_statement" and "string" in unwrap(before.children[0]).type
        if len(path) > 1 or (before and before.type != node.type and not is_text):
            yield node, "a `__future__` import after other code"


def _delete(source: Source, node: Node, path: Path) -> Found:
    for target in flattened(operands(node)[0], lambda part: operands(part) if part.type in _GROUPS else None):
        if target.type not in ("identifier", "attribute", "subscript"):
            yield target, "something that is no variable is set or deleted"


def _assignment(source: Source, node: Node, path: Path) -> Found:
    target = node.children[0]
    is_several = target.type in ("pattern_list", "list_pattern", "tuple_pattern")
    if is_several and any(each.type in ",[" for each in target.children) and not _is_plain(node):
        yield node, "several targets where only one may be"
    if path[-1].type.endswith("assignment") and not (_is_plain(node) and _is_plain(path[-1])):
        yield node, "an assignment as a value"


def _is_plain(assignment: Node) -> bool:
    return assignment.type == "assignment" and not assignment.child_by_field_name("type")


def _as(source: Source, node: Node, path: Path) -> Found:
    around = nearest(path, ("with_item", "case_clause", "except_clause", *_LINES))
    if around is None or around.type in _LINES:
        yield node, "a misplaced `as`"


def _comprehension(source: Source, node: Node, path: Path) -> Found:
    yield from ((each, "a comprehension's iterable without brackets") for each in node.children if each.type == ",")


_CHECKS: Final[dict[str, Check[Source]]] = by_kind(
    {
        "return_statement yield nonlocal_statement": _in_function,
        "await for_statement with_statement": _in_coroutine,
        "break_statement continue_statement": _in_loop,
        "parameters lambda_parameters": _parameters,
        "print_statement exec_statement raise_statement": _python_2,
        "integer float": refuse("an invalid number", lambda source, node, _: not _NUMBER.fullmatch(source.word(node))),
        "import_statement import_from_statement future_import_statement": _import,
        "assignment augmented_assignment": _assignment,
        "argument_list": _arguments,
        "comparison_operator": _comparison,
        "identifier": reserved(_KEYWORDS),
        "string": _string,
        "concatenated_string": _strings,
        "try_statement": _try,
        "delete_statement": _delete,
        "as_pattern": _as,
        "named_expression": refuse(
            "`:=` without brackets", lambda source, node, path: path[-1].type in _BRACKET_WALRUS
        ),
        "for_in_clause": _comprehension,
    }
)
