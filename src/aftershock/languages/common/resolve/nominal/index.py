"""Fills a file's `Outline`: each class under its name, and under the keys by which it is searched for."""

from collections.abc import Iterator, Sequence
from typing import Final

import msgspec

from aftershock.languages.common.lower.classes import QUOTE, ClassInfo, Code, Import, Imports, Is, dotted
from aftershock.languages.common.resolve.binding import HERE
from aftershock.model.facts import Outline, Shape
from aftershock.model.graph.traversal import grouped

CLASS: Final = "class:"  # + package and `ClassInfo.key`: a `ClassInfo`
IMPORTS: Final = "imports:"  # + package and top-level class: the `Imports` of its file
PACKAGE: Final = "package:"  # + package: True
ANNOTATED: Final = "annotated"  # after `HERE`: True for a file that annotates its package
# Each of these has the full names of some of the file's classes. The names in a key are simple ones.
TOP: Final = "top:"  # after `HERE`, + the name of a top-level class
EXTENDS: Final = "extends:"  # + a direct supertype
MARKED: Final = "marked:"  # + an annotation on the class
MAKES: Final = "makes:"  # + an annotation on one of its methods, a space, and what that returns
HOLDS: Final = "holds:"  # + an annotation on one of its methods that return something
TITLED: Final = "titled:"  # + in lower case, the name of an annotated class, or a word that its annotations give
SCANNED: Final = "scanned"  # alone: those that a framework may look for, by an annotation or as a derived interface


def publish(outline: Outline, code: Code, classes: Sequence[ClassInfo], *, annotates_package: bool) -> None:
    values: dict[str, object] = {HERE + ANNOTATED: True} if annotates_package else {}
    written = {body.holder for body in code.bodies}
    for info in classes:
        values[CLASS + dotted(code.package, info.key)] = info
        if info.key in written and not info.flags & Is.ANONYMOUS:
            bases = tuple(tuple(each.name.split(".")) for each in info.parents)
            outline.shapes[info.definition] = Shape([*info.methods, *info.fields, *info.nested], bases)
    for key in code.top_level:
        values[IMPORTS + dotted(code.package, key)] = _imports(code.imports)
        values[PACKAGE + code.package] = True
    values |= grouped((key, dotted(code.package, it.key)) for it in classes for key in dict.fromkeys(_keys(it)))
    outline.declared = {key: msgspec.msgpack.encode(value) for key, value in values.items()}


def classes_in(outline: Outline) -> list[ClassInfo]:
    values = (value for key, value in outline.declared.items() if key.startswith(CLASS))
    return [msgspec.msgpack.decode(value, type=ClassInfo) for value in values]


def _keys(info: ClassInfo) -> Iterator[str]:
    yield from (EXTENDS + parent.simple for parent in info.parents)
    yield from (MARKED + each.simple for each in info.annotations)
    if info.annotations or (info.flags & Is.INTERFACE and info.parents):
        yield SCANNED
        given = (text[0] for it in info.annotations for key in ("value", "name") for text in it.values.get(key, ()))
        words = [info.key, *(each[1:] for each in given if each[:1] == QUOTE and each[1:].isidentifier())]
        yield from (TITLED + each.lower() for each in words)
    if not info.outer:
        yield HERE + TOP + info.key
    for method in info.all_methods():
        if method.returns.name != "void":
            yield from (f"{MAKES}{each.simple} {method.returns.simple}" for each in method.annotations)
            yield from (HOLDS + each.simple for each in method.annotations)


def _imports(entries: Sequence[Import]) -> Imports:
    imports = Imports()
    for name, is_static, is_wildcard in sorted({(each.name, each.is_static, each.is_wildcard) for each in entries}):
        owner, _, simple = name.rpartition(".")
        if is_wildcard:
            (imports.static_wildcards if is_static else imports.wildcards).append(name)
        elif is_static:
            imports.statics.setdefault(simple, []).append(owner)
        else:
            imports.types[simple] = name
    return imports
