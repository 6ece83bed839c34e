"""Valid JavaScript, TypeScript and Flow that the pinned grammars reject, and how to show it to them."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from typing import Final

from tree_sitter import Node, Parser

from aftershock.languages.common.syntax.repair import Repaired, Rule, blank, parse, rename, word
from aftershock.languages.common.syntax.trees import Range
from aftershock.languages.javascript.syntax.type_syntax import NoTypeError, Part, Recogniser

IMPORT_TYPE: Final = rb"""import\(\s*["']([\w@./:~#$+-]+)["']\s*,?\s*\)"""
_IMPORT_TYPES: Final = re.compile(
    rb"(?<=typeof )%s|%s(?=\s*\.(?!then\b|catch\b|finally\b)\w)" % (IMPORT_TYPE, IMPORT_TYPE),
)
_LONE_EXPORT: Final = re.compile(rb"export[ \t]*\n(?:\s|//.*)*+")
_GAP: Final = rb"(?=[ \t]*(?://|\n))(?>\s*//.*|\s*/\*(?s:.*?)\*/)*+\s*"
_KEY: Final = rb"(?=\s+[\w$#\[\"'*])"

_RULES: Final = (
    Rule(rb"\bexport\s+(type)\s*\*", blank, is_sure=True),
    Rule(rb"\bimport\s+(defer(?=\s*\*)|source(?=\s+\w+\s+from\b))", blank, is_sure=True),
    Rule(rb"\bimport(\.(?:defer|source))\(", blank),
    Rule(rb"""\bfrom\s*["'][^"'\n]*["'][ \t]*((?:with|assert)\s*\{[^{}]*\})""", blank, is_sure=True),
    Rule(rb"\bexport\s+default\s+(abstract)\s+class\s*(?:\{|extends\b)", blank),
    Rule(rb"\bexport\s+(default\s+function)\s*[<(]", word(b"function _")),  # a signature without a name
    # The grammar knows the modifiers of a member in few orders.
    Rule(rb"\b(?:abstract\s+(?:accessor\s+)?)(override)" + _KEY, blank),
    Rule(rb"\b(override)\s+abstract" + _KEY, blank),
    Rule(rb"\b(?:static|readonly)\s+(declare)" + _KEY, blank),
    Rule(rb"\b(accessor)(?=[ \t])" + _KEY, blank),
    Rule(rb"\b(static)\s+(?:readonly\s*)?\[\w+\s*:", blank),
    Rule(rb"\bfor\s*(?:await\s*)?\(\s*((?:await\s+)?using)\s+\w+\s*(?:of\b|[=:])", word(b"const")),
    Rule(rb"(?m)(?:^|[{;])[ \t]*(global)\s*\{", blank),
    Rule(rb"@[\w.]+(!)\.", blank),
    Rule(rb"@[\w.]+\.(#)", rename),
    # Type arguments on lines of their own, which can be too ambiguous for the parser to keep every reading.
    Rule(rb"\w(<\n(?:(?:[ \t].*)?\n)+?>)\(", blank),
    # A member that starts with `<`, `*` or `[key:`, where only a line break ends the one before.
    Rule(rb"[^\s;,{(=:|&?/]" + _GAP + rb"([ \t])(?:[<*]|\[\w+\s*:)", word(b";")),
    # Keywords as plain names.
    Rule(rb"(?m)(?:^|[{;,])[ \t]*(?:readonly\s+)?(abstract|accessor|in|instanceof)(?=\??\s*[:=;(]|$)", rename),
    Rule(rb"\b(using)\b(?![ \t]+[\w$])", rename),
    Rule(rb"\b(asserts)\s+is\s+(?!is\b)", rename),
    Rule(rb"\b(?:let|type)\s+(as|satisfies)\s*[=:;,]", rename),
    Rule(rb"<\s*(unique|keyof|infer|readonly)\s*[.;)\[&|]", rename),
    Rule(rb"[{,]\s*(type)\s*(?=[,}])", rename),
    Rule(rb"[{,]\s*[\w$]+\s+as\s+([a-z]+)\s*(?=[,}])", rename),
    Rule(rb"[{,]\s*([a-z]+)(?=\s+as\s+[\w$]+\s*[,}])", rename),
    Rule(rb"\?(\.)\d", word(b"0")),
    Rule(rb"(\\)(?:u(?![\da-fA-F]{4}|\{)|x(?![\da-fA-F]{2}))(?=[^`'\"]*`)", rename),  # in a tagged template
    # An ampersand in JSX that starts no entity.
    Rule(rb"(?<!&)(&)(?!&|[\w#]+;)", rename),
    Rule(rb"(&&)", rename),
    Rule(rb"(\x00)", rename),
)
_FLOW_RULES: Final = (
    Rule(rb"\b(opaque\s+type)\s+\w+\s*(?::[^=;]*)?;", word(b"let"), is_sure=True),
    Rule(rb"\b(opaque)\s+type\s", blank, is_sure=True),
    Rule(rb"\b(declare)[ \t]+(?:export|module\.exports)\b", blank, is_sure=True),
    Rule(rb"(?m)^[ \t]*(?:export\s+(?:default\s+)?)?(component)\s+[A-Z]\w*[<(]", word(b"function"), is_sure=True),
    Rule(rb"\)\s*(renders[?*]?\s+[^{=;]+)\{", blank),
    Rule(rb"((?:(?<=\)):)?\s*%checks)\b", blank),
    Rule(rb"(?m)(?:^|\bstatic)[ \t]*([+-])#?\w+\??:", blank),
    Rule(rb"(?m)^export\s+(?:type\s+)?enum\s+\w+\s+(of\s+\w+)", blank),
)

_BEFORE_TYPE: Final = re.compile(
    rb"(?P<declared>\b(?:type|interface|declare\s+(?:export\s+)?(?:default\s+)?class)[ \t]+[\w$]+)"
    rb"|:|<(?!>)|(?<=\w)<|\b(?:as|satisfies)\s"
)
_ALONE: Final = {
    "type": b"type _ = %s",
    "member": b"interface _ { %s }",
    "arguments": b"type _ = _%s",
    "parameters": b"type _%s = _",
}
"""What to put around a part, to ask whether the grammar knows it."""
_HOLDS_TYPE: Final = ("annotation", "as_expression", "satisfies_expression", "index_signature")
_ROUNDS: Final = 4


def mask_import_types(text: bytes) -> bytes:
    """Make `import("m")` in a type one identifier. The grammar accepts it in few places, so this is always done."""
    return _IMPORT_TYPES.sub(lambda match: rename(match[0]), text) if b"import(" in text else text


def join_exports(text: bytes) -> bytes:
    """The grammars take an `export` on a line of its own for a variable, and see no error."""

    def joined(match: re.Match[bytes]) -> bytes:
        is_alone = not text[text.rfind(b"\n", 0, match.start()) + 1 : match.start()].strip()
        return b"export".ljust(len(match[0])) if is_alone else match[0]

    return _LONE_EXPORT.sub(joined, text)


def repaired(parser: Parser, text: bytes, root: Node, *, typed: bool, is_flow: bool) -> Repaired:
    """First hide the parts of valid types that the grammar rejects, then try the rules.

    What follows a colon may as well be an expression, so its patch is taken back if the tree then says that it is one.
    """
    # In a template literal type the grammar knows no escapes, and then takes all the code after it for text.
    if typed and text != (text := re.sub(rb"\\[`\\]", b"__", text)):
        root = parser.parse(text).root_node
    refuted: set[int] = set()
    for _ in range(_ROUNDS):
        patched, hidden, starts = bytearray(text), list[Range](), list[int]()
        for start, parts in _types(text, root, is_flow, refuted) if typed else ():
            whole = slice(start, parts[-1].end)
            hidden += _hide(parser, patched, parts)
            may_be_code = text.startswith((b":", b"as", b"satisfies"), start)
            starts += [start] if may_be_code and patched[whole] != text[whole] else []
        shown = bytes(patched)
        tree = parser.parse(shown).root_node if shown != text else root
        if not any(_is_in_code(tree, start) for start in starts):
            tree, more = parse(parser, _FLOW_RULES + _RULES if is_flow else _RULES, shown, tree)
            hidden += more
        if not (wrong := {start for start in starts if _is_in_code(tree, start)}):
            return Repaired(tree, sorted(hidden))
        refuted |= wrong
    return Repaired(root, [])


def _is_in_code(root: Node, offset: int) -> bool:
    token = root.descendant_for_byte_range(offset, offset + 1)
    return bool(token and token.parent and not token.parent.is_error and not token.parent.type.endswith(_HOLDS_TYPE))


def _types(text: bytes, root: Node, is_flow: bool, refuted: set[int]) -> Iterator[tuple[int, list[Part]]]:
    """What may be a type in the statements that have errors, with the offset of the token that leads to it."""
    statements, position = root.children, 0
    for index, statement in enumerate(statements):
        if not (root.is_error or any(each.has_error for each in statements[max(0, index - 1) : index + 2])):
            continue
        position = max(position, statement.start_byte)
        # An error may cut a declaration's head in two, so the search goes a little further.
        while (found := _BEFORE_TYPE.search(text, position, statement.end_byte + 200)) and (
            found.start() < statement.end_byte
        ):
            start, position = found.span()
            holder = root.descendant_for_byte_range(start, start + 1)
            if start in refuted or (holder and holder.type in ("comment", "string_fragment", "regex_pattern")):
                continue
            if parts := _recognised(text, found, is_flow):
                position = parts[-1].end
                yield start, parts


def _recognised(text: bytes, found: re.Match[bytes], is_flow: bool) -> list[Part]:
    if found[0] == b"<":
        for read in (Recogniser.arguments, Recogniser.parameters):
            with suppress(NoTypeError):
                read(reader := Recogniser(text, found.start(), is_flow=is_flow))
                # The grammar has no type arguments before a template or `?.`, and takes `<<` for a shift.
                is_unknown = reader.next in (b"`", b"?.") or text.startswith(b"<<", found.start())
                return [reader.parts[-1]._replace(kind="mark")] if is_unknown else reader.parts
        return []
    if not found["declared"]:
        is_result = found[0] == b":" and text.endswith(b")", 0, found.start())
        for before_arrow in (False, True) if is_result else (False,):
            with suppress(NoTypeError):
                (reader := Recogniser(text, found.end(), is_flow=is_flow)).type(before_arrow=before_arrow)
                if before_arrow or not is_result or reader.next == b"{":
                    return reader.parts
        return []
    with suppress(NoTypeError):
        reader = Recogniser(text, found.end(), is_flow=is_flow)
        if reader.next == b"<":
            reader.parameters()
        if found[0].startswith(b"type"):
            if is_flow and reader.take(b":"):  # of an opaque type
                start = reader.end - 1
                reader.type()
                reader.parts.append(Part("mark", start, reader.end))
            if reader.take(b"="):
                reader.type()
        else:
            while reader.take(b"extends", b"implements", b"mixins", b","):
                reader.type()
            reader.members()
        return reader.parts
    return []


def _hide(parser: Parser, text: bytearray, parts: list[Part]) -> list[Range]:
    """Patch the smallest parts that the grammar rejects. A type becomes one name. Returns the code that is blank."""

    def is_known(part: Part) -> bool:
        code = bytes(text[part.start : part.end])
        return code.isalnum() or not parser.parse(_ALONE[part.kind] % code).root_node.has_error

    hidden: list[Range] = []
    if parts[-1].kind == "type" and parts[0].start >= parts[-1].start and is_known(parts[-1]):
        return hidden
    for part in parts:
        kind, start, end = part
        if kind == "gap":
            text[start:end] = b";" if text[start:end].isspace() else text[start:end]
        elif kind == "mark" or not is_known(part):
            del hidden[bisect_left(hidden, (start, start)) :]
            hidden += [] if kind == "type" else [(start, end)]
            text[start:end] = (rename if kind == "type" else blank)(bytes(text[start:end]))
    return hidden
