"""Lowers what Angular's decorators say of a class: its template, and the names by which other templates use it."""

import re
from collections.abc import Iterator
from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.javascript.lower.components.markup import ELEMENT, PIPE, Start, lower_markup, use_elements
from aftershock.languages.javascript.lower.lowering import Lowering
from aftershock.languages.javascript.syntax.markup import Angular
from aftershock.languages.javascript.syntax.options import key_of, value_of
from aftershock.languages.javascript.syntax.parser import CLASSES, unescape
from aftershock.model.facts import CallKind
from aftershock.model.wiring import Declared

INSTANCE: Final = "<component>"
"""The variable of a template's file that holds its components."""

_SELECTOR: Final = re.compile(r"(?:^|,)\s*(\w+-[\w-]+)")
_INPUT: Final = re.compile(r"@Input\((?:['\"](\w+))?|=\s*(?:input|model)\b")
_ALIAS: Final = re.compile(r"\balias:\s*['\"](\w+)")


def lower_decorated(code: Lowering, start: Start) -> None:
    if not any(specifier == "@angular/core" for specifier, _ in code.imported.values()):
        return
    for statement in operands(code.source.root):
        node = statement.child_by_field_name("declaration") or statement
        name = code.source.field(node, "name")
        if node.type in CLASSES and name in code.build.declarations:
            with code.build.on_construction(name), code.build.with_receiver(name, False):
                for decorator, options in _decorators(code, {statement, node}):
                    _declare(code, decorator, options, node)
                    _use_template(code, start, options)


def _decorators(code: Lowering, holders: set[Node]) -> Iterator[tuple[str, dict[str, Node]]]:
    written = (operands(it)[0] for holder in holders for it in holder.children_by_field_name("decorator"))
    for call in sorted(written, key=lambda it: it.start_byte):
        specifier, name = code.imported.get(code.source.field(call, "function"), ("", ""))
        for literal in operands(call.children[-1]) if specifier == "@angular/core" else ():
            yield name, {key_of(code.source, part): value_of(part) for part in operands(literal)}


def _use_template(code: Lowering, start: Start, options: dict[str, Node]) -> None:
    build = code.build
    if (url := options.get("templateUrl")) and (path := code.source.literal(url)):
        line = code.line(url)
        template = build.module(path if path.startswith((".", "/")) else f"./{path}", line)
        build.store_member(template, INSTANCE, build.receiver(), line)
        build.call(build.member(template, "default", line, CallKind.CALLEE | CallKind.GUARDED), (), line)
    elif (text := options.get("template")) and text.type in ("string", "template_string"):
        markup = Angular(unescape(code.word(text)[1:-1].replace("\\n", " ")), code.line(text))
        lower_markup(code, start, markup, build.receiver)
        use_elements(code, markup)


def _declare(code: Lowering, decorator: str, options: dict[str, Node], node: Node) -> None:
    given = options.get("name" if decorator == "Pipe" else "selector")
    if given is None or not (text := code.source.literal(given)):
        return
    line = code.line(given)
    if decorator == "Pipe":
        code.build.report(Declared(PIPE, text), line)
        code.build.member(code.build.receiver(), "transform", line, CallKind.GUARDED)
    is_open = code.build.outline.shapes[code.build.owner].bases
    bases = ("?",) if is_open or "inputs" in options or "hostDirectives" in options else ()
    for selector in _SELECTOR.findall(text):
        code.build.report(Declared(ELEMENT, selector, bases=bases), line)
        for member, name in _inputs(code, node):
            code.build.report(Declared(ELEMENT, name, selector, member=member), line)


def _inputs(code: Lowering, node: Node) -> Iterator[tuple[str, str]]:
    """Each member that a template can set, and by which name."""
    before = ""
    for part in operands(node.child_by_field_name("body")):
        body = part.child_by_field_name("body")
        before += code.text[part.start_byte : body.start_byte if body else part.end_byte].decode(errors="replace")
        if part.type != "decorator":
            if (found := _INPUT.search(before)) and (key := part.child_by_field_name("name")):
                alias, member = _ALIAS.search(before), code.source.key(key)
                yield member, found[1] or (alias[1] if alias else member)
            before = ""
