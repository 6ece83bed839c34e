"""Fills a Java file's `Outline`: each class under its key, and under the keys by which it is searched for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec

from aftershock.languages.common.resolve.binding import HERE
from aftershock.languages.java.frameworks import APPLICATIONS, INERT
from aftershock.languages.java.lower import declared
from aftershock.languages.java.lower.code import Code, Imported
from aftershock.languages.java.lower.declared import ClassInfo, Imports, Is, dotted
from aftershock.model.facts import Outline, Parameter, Passing, Shape, Signature, Trait


def publish(outline: Outline, code: Code, classes: Sequence[ClassInfo], *, is_annotated: bool) -> None:
    values: dict[str, object] = {HERE + declared.ANNOTATED: True} if is_annotated else {}
    searched: dict[str, list[str]] = defaultdict(list)
    for info in classes:
        name = dotted(code.package, info.key)
        values[declared.CLASS + name] = info
        for key in dict.fromkeys(_searched_by(info)):
            searched[key].append(name)
        if info.key in code.classes and not info.flags & Is.ANONYMOUS:
            members = [*info.methods, *info.fields, *info.nested]
            bases = tuple(tuple(each.name.split(".")) for each in info.parents)
            outline.shapes[info.definition] = Shape(members, bases)
    for key in code.top_level:
        values[declared.IMPORTS + dotted(code.package, key)] = _imports(code.imports)
        values[declared.PACKAGE + code.package] = True
    outline.declared = {key: msgspec.msgpack.encode(value) for key, value in (values | searched).items()}


def classes_in(outline: Outline) -> list[ClassInfo]:
    values = (value for key, value in outline.declared.items() if key.startswith(declared.CLASS))
    return [msgspec.msgpack.decode(value, type=ClassInfo) for value in values]


def signature(names: Sequence[str], flags: int) -> Signature:
    parameters = [Parameter(name, Passing.POSITION) for name in names]
    if flags & Is.VARIADIC:
        parameters[-1] = Parameter(names[-1], Passing.REST)
    return Signature(tuple(parameters), 0)


def sign(outline: Outline, definition: str, names: Sequence[str], flags: int) -> None:
    """Overloads share a definition, whose signature is the longest; what a shorter one lacks is optional."""
    parameters = [*signature(names, flags).parameters]
    if known := outline.signatures.get(definition):
        short, long = sorted((parameters, [*known.parameters]), key=len)
        required = sum(not each.optional for each in short)
        parameters = [Parameter(it.name, it.passing, it.optional or at >= required) for at, it in enumerate(long)]
    outline.signatures[definition] = Signature(tuple(parameters), Trait.STATIC if flags & Is.STATIC else 0)


def _searched_by(info: ClassInfo) -> Iterator[str]:
    yield from (declared.EXTENDS + parent.simple for parent in info.parents)
    yield from (declared.MARKED + each.simple for each in info.annotations if each.simple in APPLICATIONS)
    is_marked = any(each.simple not in INERT for each in info.annotations) and not info.flags & Is.ANNOTATION
    if is_marked or info.may_be_repository:
        yield declared.SCANNED
    if not info.outer and info.flags & Is.PUBLIC:
        yield HERE + declared.FILE + info.key
    for overloads in info.methods.values():
        for method in overloads:
            if method.annotation("Bean"):
                yield declared.MAKES + method.returns.simple


def _imports(entries: Sequence[Imported]) -> Imports:
    imports = Imports({}, [], {}, [])
    for name, is_static, is_wildcard in sorted({(each.name, each.is_static, each.is_wildcard) for each in entries}):
        owner, _, simple = name.rpartition(".")
        if is_wildcard:
            (imports.static_wildcards if is_static else imports.wildcards).append(name)
        elif is_static:
            imports.statics.setdefault(simple, []).append(owner)
        else:
            imports.types[simple] = name
    return imports
