"""Reads a language's `library.txt`: the outside signatures that are known. A class is parsed when it is first needed.

`[package]` starts a package. A class is `Name<A,B> : Parents`, with its members indented below it. It is an interface
unless it says `class`. `whole` says that every instance method is named, and `functional` that a lambda stands for its
first method. A member is `Result name|other(Parameters)`, or a list of bare names. A capital letter is a type variable,
`*` is a type that does not matter, and `new` is the constructor. Wildcards are left out.
"""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Final

from aftershock.languages.common.lower.classes import CONSTRUCTOR, VARIABLE, ClassInfo, Is, MethodInfo, TypeVariable
from aftershock.languages.common.lower.tree import ARRAY, Written
from aftershock.languages.common.resolve.nominal.types import Class, opaque

UNSAID: Final = Written("<unsaid>")
"""A parameter or result that the table leaves out."""

_HEADER: Final = re.compile(r"(?P<words>(?:\w+ )*)(?P<name>[\w.$]+)(?:<(?P<variables>[^>]*)>)?(?: : (?P<parents>.*))?")
_SIGNED: Final = re.compile(r"(?P<static>static )?(?P<returns>\S+) (?P<names>[\w|]+)\((?P<parameters>.*)\)")
_TOKEN: Final = re.compile(r"[\w.$*]+|\[\]|[<>,]")
_TOGGLES: Final = {"whole": Is.OPEN, "class": Is.INTERFACE, "final": Is.FINAL, "functional": Is.FUNCTIONAL}


class Library:
    def __init__(self, module: str) -> None:
        """The table lies beside `module`."""
        self._entries: dict[str, tuple[str, re.Match[str], str]] = {}
        self._by_simple_name: dict[str, str] = {}
        self._class = cache(self._parse)
        text, package = files(module.rpartition(".")[0]).joinpath("library.txt").read_text(encoding="utf-8"), ""
        for entry in re.split(r"\n(?=\S)", re.sub(r"(?m)^#.*", "", text)):
            header, _, members = entry.strip().partition("\n")
            if header.startswith("["):
                package = header.strip("[]")
            elif found := _HEADER.fullmatch(header):
                self._entries[name := f"{package}.{found['name']}"] = package, found, members
                self._by_simple_name.setdefault(name.rpartition(".")[2], name)

    def known(self, name: str) -> Class | None:
        return self._class(name) if name in self._entries else None

    def outside(self, name: str) -> Class:
        """Within the table a name may be simple, and then means the first that has it."""
        return self.known(self._by_simple_name.get(name, name)) or opaque(name)

    def _parse(self, name: str) -> Class:
        package, header, members = self._entries[name]
        flags, own = Is.OPEN | Is.INTERFACE, re.findall(r"\w", header["variables"] or "")
        for word in header["words"].split():
            flags ^= _TOGGLES[word]
        variables, parents = tuple(TypeVariable(letter, (), name) for letter in own), _types(header["parents"] or "")
        info = ClassInfo("", flags, (), header["name"], variables, parents, package)
        for member in filter(None, map(str.strip, re.split(r"[;\n]", members))):
            for title, method in _methods(member, own, name):
                info.methods.setdefault(title, []).append(method)
        return Class("", info)


def _methods(text: str, own: list[str], owner: str) -> Iterator[tuple[str, MethodInfo]]:
    found = _SIGNED.fullmatch(text)
    if not found:
        yield from (each for name in text.split() for each in _methods(f"* {name}(*...)", own, owner))
        return
    flags = Is.PUBLIC | (Is.STATIC if found["static"] else 0) | (Is.VARIADIC if text.endswith("...)") else 0)
    letters = [each for each in dict.fromkeys(re.findall(r"\b[A-Z]\b", text)) if found["static"] or each not in own]
    variables = tuple(TypeVariable(letter, (), f"{owner}()") for letter in letters)
    parameters, returns = _types(found["parameters"].replace("...", ARRAY)), _types(found["returns"])[0]
    method = MethodInfo("", flags, (), parameters, returns, (VARIABLE,) * len(parameters), variables)
    yield from ((CONSTRUCTOR if name == "new" else name, method) for name in found["names"].split("|"))


def _types(text: str) -> tuple[Written, ...]:
    open_lists: list[list[Written]] = [[]]
    for token in _TOKEN.findall(text):
        if token == "<":
            open_lists.append([])
        elif token == ">":
            args = tuple(open_lists.pop())
            open_lists[-1][-1] = Written(open_lists[-1][-1].name, args)
        elif token == ARRAY:
            open_lists[-1][-1] = Written(ARRAY, (open_lists[-1][-1],))
        elif token != ",":
            open_lists[-1].append(UNSAID if token == "*" else Written(token))
    return tuple(open_lists[0])
