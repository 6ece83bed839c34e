"""Reads GraphQL. Types declare names, and operations and fragments use them. Code may hold either in a string."""

import re
from collections.abc import Iterator, Sequence
from typing import Final

from aftershock.languages.schema.document import Document, Entry, Token, at, spelled
from aftershock.model.wiring import Declared, Lookup, Namespace, Used
from aftershock.model.wiring.text import HOLE

GRAPHQL: Final = Namespace("GraphQL name", Lookup.EXACT, is_schema=True, is_merged=True)
"""An argument is a member beside its field, as in `user(id:)`."""
FRAGMENT: Final = Namespace("GraphQL fragment", Lookup.EXACT, is_schema=True)

_TOKENS: Final = re.compile(
    r'''\#[^\n]*+ | , | """(?:\\"""|.)*?(?:"""|\Z) | "(?:[^"\\\n]|\\.)*+"? | ( \.\.\. | [$@]?[\w\0]++ | \S )''',
    re.VERBOSE | re.DOTALL,
)
"""Strings are left out, since nearly all are descriptions."""
_TYPES: Final = ("type", "interface", "input", "enum", "union", "scalar")
_OPERATIONS: Final = ("query", "mutation", "subscription")
_STARTS: Final = (*_TYPES, *_OPERATIONS, "fragment", "schema", "directive", "extend")
_BUILT_IN: Final = ("ID", "String", "Int", "Float", "Boolean")
_LOCAL: Final = frozenset({"@client", "@rest"})
"""The client answers such a field itself."""


def read(document: Document) -> None:
    for tokens in _definitions(document.lex(_TOKENS)):
        words = tokens[tokens[0].text == "extend" :]
        kind, name, body = at(words, 0).text, at(words, 1).text, tokens[-1].inner if tokens[-1].text == "{" else ()
        if kind in _TYPES and name.isidentifier():
            _type(document, document.add(name, tokens), words, body, is_part=tokens[0].text == "extend")
        elif kind == "schema":
            for operation, _, root in zip(body[::3], body[1::3], body[2::3], strict=False):
                document.add(kind, tokens).report(Declared(GRAPHQL, operation.text.title(), bases=(root.text,)))
        elif kind == "fragment" and name.isidentifier():
            entry = document.add(f"fragment {name}", tokens)
            entry.report(Declared(FRAGMENT, name))
            _select(entry, (at(words, 3).text,), body, 1)
        elif kind in (*_OPERATIONS, "{"):
            kind = "query" if kind == "{" else kind
            entry = document.add(f"{kind} {name}" if name.isidentifier() else kind, tokens)
            for _, _, type, _ in _fields(next((it.inner for it in words[1:3] if it.text == "("), ())):
                _use_type(entry, type)
            # Every schema has the root, so only a field of that shows which one is meant.
            _select(entry, (kind.title(),), body, 2)


def _definitions(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    """A keyword may be a name too, and some definitions have no body to end them."""
    run: list[Token] = []
    for token in tokens:
        is_named = len(run) > 1 + (at(run, 0).text == "extend") and run[-1].text not in ("=", "|", "&", "on")
        if token.text in _STARTS and is_named:
            yield run
            run = []
        if run or HOLE not in token.text:
            run.append(token)
        if token.text == "{":
            yield run
            run = []
    if run:
        yield run


def _type(document: Document, entry: Entry, words: Sequence[Token], body: Sequence[Token], *, is_part: bool) -> None:
    kind = words[0].text
    related = [it for it in words[2:] if it.text.isidentifier() and it.text != "implements"]
    entry.promises |= {kind, *(it.text for it in related)}
    if not entry.name.isupper():  # as generated constants spell it
        entry.report(Declared(GRAPHQL, entry.name.upper(), bases=(entry.name,)))
    # An extension, or an entity of a federation, may be a part of a type that is defined elsewhere.
    entry.report(Declared(GRAPHQL, entry.name, bases=(f"whole {entry.name}",)))
    if not is_part and not any(it.text in ("@key", "@extends") for it in words):
        entry.report(Declared(GRAPHQL, f"whole {entry.name}"))
    for each in related:
        _use_type(entry, [each])
    if any(HOLE in it.text for it in body):
        entry.report(Declared(GRAPHQL, HOLE, entry.name))
    for tokens, arguments, type, is_required in _fields(body):
        field = document.add(name := tokens[0].text, tokens, entry)
        field.report(Declared(GRAPHQL, name, entry.name, _use_type(field, type) if kind != "enum" else ""))
        field.promises.add(spelled(type).removesuffix(" !"))
        if is_required and kind == "input":
            entry.demands.add(name)
        elif is_required:
            field.promises.add("!")
        for (argument, *_), _, taken, is_needed in _fields(arguments):
            field.report(Declared(GRAPHQL, f"{name}({argument.text}:)", entry.name, _use_type(field, taken)))
            field.promises.add(f"{argument.text}: {spelled(taken).removesuffix(' !')}")
            field.demands |= {argument.text} if is_needed else set()


def _fields(tokens: Sequence[Token]) -> Iterator[tuple[Sequence[Token], Sequence[Token], Sequence[Token], bool]]:
    """Also of arguments, variables and enums: each one's tokens, arguments and type, and whether it needs a value."""
    starts = [index for index in range(len(tokens)) if _starts_field(tokens, index)]
    for start, end in zip(starts, [*starts[1:], len(tokens)], strict=False):
        own = tokens[start:end]
        colon = next((index for index, it in enumerate(own) if it.text == ":"), len(own))
        type = own[colon + 1 : colon + 2 + (at(own, colon + 2).text == "!")]
        is_required = len(type) == 2 and at(own, colon + 3).text != "="
        yield own, own[1].inner if at(own, 1).text == "(" else (), type, is_required


def _starts_field(tokens: Sequence[Token], index: int) -> bool:
    before = at(tokens, index - 1).text
    is_value = before == ":" or (before == "=" and at(tokens, index + 1).text not in (":", "("))
    return tokens[index].text.removeprefix("$").isidentifier() and not is_value


def _use_type(entry: Entry, type: Sequence[Token]) -> str:
    """Returns its name, unless it is built in."""
    while at(type, 0).text == "[":
        type = type[0].inner
    if not (name := at(type, 0).text).isidentifier() or name in _BUILT_IN:
        return ""
    entry.report(Used(GRAPHQL, (name,), is_likely=True), type[0].start)
    return name


def _select(entry: Entry, path: tuple[str, ...], tokens: Sequence[Token], anchor: int) -> None:
    index = 0
    while index < len(tokens):
        first, condition = tokens[index], ""
        if first.text == "..." and at(tokens, index + 1).text == "on":
            condition, index = at(tokens, index + 2).text, index + 2
        elif first.text == "..." and at(tokens, index + 1).text.isidentifier():
            entry.report(Used(FRAGMENT, (tokens[index := index + 1].text,), is_likely=True), first.start)
        elif at(tokens, index + 1).text == ":":  # an alias
            first = at(tokens, index := index + 2)
        start = index = index + 1
        while at(tokens, index).text[:1] in ("(", "@"):
            index += 1
        body = at(tokens, index).inner if at(tokens, index).text == "{" else ()
        is_local = first.text.startswith("__") or not _LOCAL.isdisjoint(it.text for it in tokens[start:index])
        if first.text == "...":
            _select(entry, (condition,) if condition else path, body, 1 if condition else anchor)
        elif first.text.isidentifier() and not is_local:
            entry.report(Used(GRAPHQL, (*path, first.text), anchor=anchor), first.start)
            arguments = at(tokens, start).inner if at(tokens, start).text == "(" else ()
            _pass(entry, path, arguments, anchor, first.text)
            _select(entry, (*path, first.text), body, anchor)


def _pass(entry: Entry, path: tuple[str, ...], tokens: Sequence[Token], anchor: int, field: str = "") -> None:
    """The arguments of a field, or else the fields of an input object."""
    for index, key in enumerate(tokens):
        if key.text.isidentifier() and at(tokens, index + 1).text == ":":
            inner, value = (*path, f"{field}({key.text}:)" if field else key.text), at(tokens, index + 2)
            # A scalar may take any object, so only an argument's name must be declared.
            entry.report(Used(GRAPHQL, inner, is_likely=not field, anchor=anchor), key.start)
            if value.text.isidentifier() and at(tokens, index + 3).text != ":":
                entry.report(Used(GRAPHQL, (*inner, value.text), is_likely=True, anchor=anchor), value.start)
            for each in value.inner if value.text == "[" else [value]:
                _pass(entry, inner, each.inner, anchor)
