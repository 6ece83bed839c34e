"""Reads `library.txt`: what is known of the JDK and of a few libraries. A class is parsed when it is first needed."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Final

from aftershock.languages.java.lower.declared import ARRAY, ClassInfo, Is, MethodInfo, Variable, Written
from aftershock.languages.java.resolve.types import Class, opaque

UNSAID: Final = Written("<unsaid>")
"""A parameter or result that the table leaves out."""

_HEADER: Final = re.compile(r"(?P<words>(?:\w+ )*)(?P<name>[\w.$]+)(?:<(?P<variables>[^>]*)>)?(?: : (?P<parents>.*))?")
_SIGNED: Final = re.compile(r"(?P<static>static )?(?P<returns>\S+) (?P<names>[\w|]+)\((?P<parameters>.*)\)")
_TOKEN: Final = re.compile(r"[\w.$*]+|\[\]|[<>,]")


def known(name: str) -> Class | None:
    return _parsed(name) if name in _entries() else None


def outside(name: str) -> Class:
    return known(name) or opaque(name)


@cache
def by_simple_name(name: str) -> Class:
    """Within the table, where the first of a name is meant."""
    return outside(next((full for full in _entries() if full.rpartition(".")[2] == name), name))


def is_functional(cls: Class) -> bool:
    return not cls.path and "functional" in _entries().get(cls.name, ("", ""))[0].split()


@cache
def _entries() -> dict[str, tuple[str, str]]:
    entries, package = {}, ""
    text = re.sub(r"(?m)^#.*", "", files(__package__).joinpath("library.txt").read_text(encoding="utf-8"))
    for entry in re.split(r"\n(?=\S)", text):
        header, _, members = entry.strip().partition("\n")
        if header.startswith("["):
            package = header.strip("[]")
        elif found := _HEADER.fullmatch(header):
            entries[f"{package}.{found['name']}"] = header, members
    return entries


@cache
def _parsed(name: str) -> Class:
    header, members = _entries()[name]
    found = _HEADER.fullmatch(header)
    assert found
    words, own = found["words"].split(), re.findall(r"\w", found["variables"] or "")
    flags = (0 if "whole" in words else Is.OPEN) | (Is.FINAL if "final" in words else 0)
    flags |= 0 if "class" in words else Is.INTERFACE
    variables = tuple(Variable(letter, (), name) for letter in own)
    package, key = name.removesuffix(f".{found['name']}"), found["name"]
    info = ClassInfo("", flags, (), package, key, "", variables, _types(found["parents"] or ""), {}, {}, [])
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
    variables = tuple(Variable(letter, (), f"{owner}()") for letter in letters)
    parameters = _types(found["parameters"].replace("...", "[]"))
    method = MethodInfo("", flags, (), parameters, _types(found["returns"])[0], ("'",) * len(parameters), variables)
    yield from (
        (name.replace("new", "<init>") if name == "new" else name, method) for name in found["names"].split("|")
    )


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
