"""Reads a schema in any of its formats, and lowers it. Its entries are definitions, which declare and use names."""

from collections.abc import Iterable, Sequence
from pkgutil import resolve_name
from typing import Final

from aftershock.languages.common.sites import Matcher
from aftershock.languages.schema.document import Document
from aftershock.model.facts import MODULE, Block, Declaration, Facts, Outline, Span, ops

_READERS: Final = {
    ".prisma": "prisma",
    **dict.fromkeys((".graphql", ".graphqls", ".gql"), "graphql"),
    ".proto": "protobuf",
    ".openapi": "openapi",
    ".sql": "sql",
}


def read(suffix: str, source: bytes) -> Document:
    document = Document(source.decode("utf-8-sig", errors="replace").replace("\0", " "))
    resolve_name(f"{__package__}.{_READERS[suffix]}:read")(document)
    return document


def tokens(suffix: str, source: bytes, at: Sequence[int] = ()) -> Iterable[tuple[int, str]]:
    return read(suffix, source).tokens


def lower(suffix: str, source: bytes, matcher: Matcher) -> Facts:
    document, declarations, blocks = read(suffix, source), [], []
    for entry in document.entries.values():
        spans = [Span(document.line(start), document.line(end - 1), start, end) for start, end in entry.spans]
        if entry.name == MODULE:
            declarations.append(Declaration(MODULE, MODULE, "module", "", 0, spans))
        else:
            declarations.append(Declaration(entry.name, entry.title, "variable", entry.parent, 0, spans))
        if entry.names:
            reports: list[ops.Op] = [ops.Report(it, document.line(at)) for it, at in entry.names.items()]
            blocks.append(Block(entry.name, "", False, reports, []))
    return Facts(Outline({}, {}, {}, None, [], None, {}), declarations, [], blocks, document.problem)
