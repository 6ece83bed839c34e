"""Reads a protobuf file: its messages, enums and services, under the names that generated code gives them too."""

from collections.abc import Iterator, Sequence
from typing import Final

from aftershock.languages.schema.document import C_TOKENS, Document, Entry, Token, at, snake_case, spelled, split
from aftershock.model.wiring import Declared, Lookup, Namespace, Used

PROTOBUF: Final = Namespace("protobuf name", Lookup.EXACT, is_schema=True)
"""A type is declared in full, and as a member of its file and of the package of each language's generated code. A
member is declared in snake case too, to which the accessors of any language can be reduced."""
IMPORTED: Final = Namespace("protobuf file", Lookup.FILE, is_closed=False)
REQUEST: Final = "()"
"""After an rpc's name, the member that leads to its request."""
FILE: Final = "<file>"
"""The holder of a file's top-level names."""

_OUTER: Final = "it means a type of that name in another file"
_LABELS: Final = ("optional", "required", "repeated", "stream")
_SCALAR: Final = ("double", "float", "bool", "string", "bytes", "int", "uint", "sint", "fixed", "sfixed")
_OF_SERVICE: Final = ("Stub", "Servicer", "Client", "Server", "Grpc")
"""What generators put after the name of a service."""


def read(document: Document) -> None:
    statements = [*split(document.lex(C_TOKENS), ";", "{")]
    settings = {it[-3].text: it[-1].text.strip("\"'") for it in statements if it[0].text == "option" and len(it) == 4}
    package = next((at(it, 1).text for it in statements if it[0].text == "package"), "")
    for each in statements:
        if each[0].text == "import":
            imported = each[-1].text.strip("\"'")
            document.add(f"import {imported}", each).report(Used(IMPORTED, (imported,)))
    document.root.promises |= {f"package {package}", *(f"{key} {it}" for key, it in settings.items() if "_pack" in key)}
    homes = {"", folder_of(settings.get("go_package", "").partition(";")[0]), settings.get("java_package", package)}
    for home in sorted(homes):
        document.root.report(Declared(PROTOBUF, home, bases=(FILE,)))
    document.root.report(Declared(PROTOBUF, FILE))
    if outer := settings.get("java_outer_classname"):
        document.root.report(Declared(PROTOBUF, outer, FILE, FILE))
    _Reader(document, package, statements).block(document.root, statements)


def folder_of(import_path: str) -> str:
    """The end of an import path, with any version, since a generator's settings may supply the start."""
    parts = import_path.split("/")
    return "/".join(parts[-2:] if parts[-1].removeprefix("v")[:1].isdigit() else parts[-1:]) + "/"


class _Reader:
    def __init__(self, document: Document, package: str, statements: Sequence[Sequence[Token]]) -> None:
        self._document, self._prefix = document, f"{package}." if package else ""
        self._own = {*_types(statements, "")}

    def block(self, holder: Entry, statements: Sequence[Sequence[Token]], kind: str = "") -> None:
        for tokens in statements:
            first, name = tokens[0].text, at(tokens, 1).text
            inner = [*split(tokens[-1].inner, ";", "{")] if tokens[-1].text == "{" else []
            if _is_type(tokens):
                entry = self._document.add(name, tokens, holder)
                entry.promises.add(first)
                entry.report(Declared(PROTOBUF, self._prefix + entry.name))
                for suffix in ("", *(_OF_SERVICE if first == "service" else ())):
                    self._declare(entry, name + suffix, holder, self._prefix + entry.name)
                self.block(entry, inner, first)
            elif first == "oneof" and inner:
                self._declare(holder, name, holder)
                self.block(holder, inner, kind)
            elif first == "rpc" and kind == "service":
                self._rpc(self._document.add(name, tokens, holder), holder, tokens)
            elif kind and first != "option":
                self._field(holder, tokens, kind)

    def _rpc(self, entry: Entry, service: Entry, tokens: Sequence[Token]) -> None:
        types = [it.inner for it in tokens if it.text == "(" and it.inner]
        entry.promises.add(" -> ".join(map(spelled, types)))
        for type, suffix in zip(types, (REQUEST, ""), strict=False):
            self._declare(entry, entry.title + suffix, service, self._use(entry, type[-1]))

    def _field(self, holder: Entry, tokens: Sequence[Token], kind: str) -> None:
        """Or the value of an enum, which is a name in the scope around the enum too."""
        equals = next((index for index, it in enumerate(tokens) if it.text == "="), 0)
        if not (name := at(tokens, equals - 1).text).isidentifier():
            return
        entry, type = self._document.add(name, tokens, holder), tokens[: equals - 1]
        number = [it for it in tokens[equals + 1 :] if it.text != "["]
        entry.promises.add(spelled([*(it for it in type if it.text != "optional"), *number]))
        holder.demands |= {name} if tokens[0].text == "required" else set()
        named = [it for it in type if it.text not in (*_LABELS, "<", ">")]
        target = self._use(entry, named[-1]) if named else ""
        self._declare(entry, name, holder, "" if at(type, 0).text == "map" else target)
        if tokens[0].text == "repeated":
            self._declare(entry, f"{name}_list", holder)
        if kind == "enum":
            self._declare(entry, name, self._document.entries[holder.parent])

    def _declare(self, entry: Entry, name: str, holder: Entry, target: str = "") -> None:
        full = FILE if holder is self._document.root else self._prefix + holder.name
        for each in dict.fromkeys((name, snake_case(name))):
            entry.report(Declared(PROTOBUF, each, full, target))

    def _use(self, entry: Entry, type: Token) -> str:
        """Returns the type's full name. One that the file lacks is taken to be its package's, unless it names one."""
        name, scope = type.text, entry.name.split(".")[:-1]
        if name.removesuffix("32").removesuffix("64") in _SCALAR:
            return ""
        nearest = (".".join([*scope[:depth], name]) for depth in range(len(scope), -1, -1))
        own = next((it for it in nearest if it in self._own), "")
        is_full = not own and not name[:1].isupper() and "." in name
        full = name.lstrip(".") if is_full else self._prefix + (own or name)
        entry.report(Used(PROTOBUF, (full,), is_likely=True), type.start)
        # A type that is gone from the message at hand, or from one around it, is no longer found there.
        for depth in range(1, len(scope) + 1) if not own and not is_full else ():
            holder = self._prefix + ".".join(scope[:depth])
            entry.report(Used(PROTOBUF, (f"{holder}.{name}",), doubt=_OUTER, is_likely=True), type.start)
        return full


def _is_type(tokens: Sequence[Token]) -> bool:
    return tokens[0].text in ("message", "enum", "service") and len(tokens) == 3 and tokens[2].text == "{"


def _types(statements: Sequence[Sequence[Token]], prefix: str) -> Iterator[str]:
    for tokens in filter(_is_type, statements):
        yield prefix + tokens[1].text
        yield from _types([*split(tokens[2].inner, ";", "{")], f"{prefix}{tokens[1].text}.")
