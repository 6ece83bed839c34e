"""Reads a Prisma schema: its models, views, composite types and enums."""

from collections.abc import Sequence
from itertools import groupby
from typing import Final

from aftershock.languages.schema.document import C_TOKENS, Document, Entry, Token, at, lower_first, spelled, split
from aftershock.model.wiring import Declared, Lookup, Namespace, Used

PRISMA: Final = Namespace("Prisma name", Lookup.EXACT, is_schema=True)
"""A model is declared also as the client's member, which starts in lower case."""

_SCALARS: Final = ("String", "Boolean", "Int", "BigInt", "Float", "Decimal", "DateTime", "Json", "Bytes", "Unsupported")
_FILLED: Final = frozenset({"?", "[", "@default", "@updatedAt", "@relation", "@ignore"})
"""With any of these, a new record needs no value for a field."""
_KEYS: Final = ("@@id", "@@unique")


def read(document: Document) -> None:
    tokens = document.lex(C_TOKENS)
    for index, body in enumerate(tokens):
        kind, name = at(tokens, index - 2).text, at(tokens, index - 1).text
        if body.text == "{" and kind in ("model", "view", "type", "enum") and name.isidentifier():
            model = document.add(name, tokens[index - 2 : index + 1])
            model.promises.add(kind)
            model.report(Declared(PRISMA, name))
            if kind in ("model", "view") and name != lower_first(name):
                model.report(Declared(PRISMA, lower_first(name), bases=(name,)))
            lines = [[*line] for _, line in groupby(body.inner, lambda token: document.line(token.start))]
            stored = (spelled(line[1].inner) for line in lines if line[0].text == "@@map" and line[1:])
            model.promises.add(next(stored, f'"{name}"'))
            for line in lines:
                if line[0].text.startswith("@@"):
                    _attribute(document, model, line)
                elif line[0].text.isidentifier():
                    _field(document, model, line, is_value=kind == "enum")


def _field(document: Document, model: Entry, line: Sequence[Token], *, is_value: bool) -> None:
    name, type = line[0].text, "" if is_value else at(line, 1).text
    field, target = document.add(name, line, model), "" if type in _SCALARS else type
    field.report(Declared(PRISMA, name, model.name, target))
    if target:
        field.report(Used(PRISMA, (target,)))
    given = {it.text: at(line, index + 1).inner for index, it in enumerate(line) if index}
    field.promises |= {type + "".join(given.keys() & {"?", "["}), spelled(given.get("@map", ())) or f'"{name}"'}
    field.promises |= given.keys() & {"@id", "@unique", "@updatedAt"}
    field.promises |= {it + spelled(given[it]) for it in given if it.startswith("@db.")}
    if not is_value and _FILLED.isdisjoint(given):
        model.demands.add(name)
    relation = given.get("@relation", ())
    for holder, option in ((model.name, "fields"), (target, "references")):
        for each in _listed(_option(relation, option)):
            field.report(Used(PRISMA, (holder, each)))
    if target and (default := spelled(given.get("@default", ()))).isidentifier():
        field.report(Used(PRISMA, (target, default)))


def _attribute(document: Document, model: Entry, line: Sequence[Token]) -> None:
    """It is an entry of its own, so that a new index does not alter the model."""
    kind, arguments = line[0].text, at(line, 1).inner
    fields = _listed(_option(arguments, "fields") if at(arguments, 0).text != "[" else arguments[0])
    entry = document.add(f"{kind}({','.join(fields)})", line, model)
    for each in fields:
        entry.report(Used(PRISMA, (model.name, each)))
    if kind in _KEYS:
        key = _option(arguments, "name").text.strip('"') or "_".join(fields)
        entry.promises.add(key)
        if len(fields) > 1:
            entry.report(Declared(PRISMA, key, model.name, model.name))


def _option(arguments: Sequence[Token], name: str) -> Token:
    return next((at(each, 2) for each in split(arguments, ",") if each[0].text == name), Token())


def _listed(items: Token) -> list[str]:
    return [each[0].text for each in split(items.inner, ",") if each[0].text.isidentifier()]
