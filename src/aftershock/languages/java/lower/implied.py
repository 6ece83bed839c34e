"""The members that the compiler and Lombok supply. A use of one lands on its field, or else on its class.

A use of any other is a break, so we err towards too many, and a class with a feature that is not followed is `OPEN`.
"""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Final

from msgspec.structs import replace

from aftershock.languages.common.lower.classes import (
    CONSTRUCTOR,
    VARIABLE,
    Annotated,
    Annotation,
    ClassInfo,
    FieldInfo,
    Is,
    MethodInfo,
)
from aftershock.languages.common.lower.tree import ARRAY, WILDCARD, Written
from aftershock.languages.java.project.lombok_config import Style

_LOGS: Final = ("Slf4j", "XSlf4j", "Log", "Log4j", "Log4j2", "CommonsLog", "Flogger", "JBossLog", "CustomLog")
_BUILDS: Final = ("Builder", "SuperBuilder")
_NOT_FOLLOWED: Final = ("Delegate", "ExtensionMethod", "StandardException", "Helper", "UtilityClass", "WithBy")
_GENERATES: Final = (
    *("Getter", "Setter", "Data", "Value", "With", "Wither", "EqualsAndHashCode", "FieldNameConstants", *_BUILDS),
    *("NoArgsConstructor", "AllArgsConstructor", "RequiredArgsConstructor"),
)
_PLURALS: Final = {"s": "", "es": "", "ies": "y", "ves": "f", "ives": "ife", "ices": "ex", "ses": "sis", "ren": ""}
_VOID: Final = Written("void")
_ANY: Final = Written(WILDCARD)
_MADE: Final = Is.GENERATED | Is.PUBLIC


def by_compiler(info: ClassInfo, *, is_variadic: bool) -> None:
    """After Lombok, whose constructors take the place of the default one."""
    own, flags = _own(info), Is.IMPLIED | Is.PUBLIC
    if info.flags & Is.ENUM:
        _add(info, "values", info, flags | Is.STATIC, (), Written(ARRAY, (own,)))
        info.methods.setdefault("valueOf", []).append(_method(info, flags | Is.STATIC, (Written("String"),), own))
    if info.flags & Is.RECORD:
        components = info.instance_fields()
        for name, each in components.items():
            _add(info, name, each, flags, (), each.type)
        types = [each.type for each in components.values()]
        constructors = info.methods.setdefault(CONSTRUCTOR, [])
        if not any([it.simple for it in each.parameters] == [it.simple for it in types] for each in constructors):
            constructors.append(_method(info, flags | (Is.VARIADIC if is_variadic else 0), types, _VOID))
    elif CONSTRUCTOR not in info.methods and not info.flags & (Is.INTERFACE | Is.ANONYMOUS):
        _add(info, CONSTRUCTOR, info, flags, (), _VOID)


def by_lombok(info: ClassInfo, initialised: Container[str], classes: list[ClassInfo]) -> None:
    """`initialised` names the fields that are given a value. New classes, such as a builder, join `classes`."""
    methods = [*info.all_methods()]
    members: list[Annotated] = [info, *info.fields.values(), *methods]
    if any(each.annotation(*_NOT_FOLLOWED) for each in members):
        info.flags |= Is.OPEN
    if any(each.annotation(*_GENERATES) for each in members):
        info.flags |= Is.GENERATED
    if not (info.flags & Is.GENERATED or info.annotation(*_LOGS)):
        return
    info.flags |= Is.STYLED
    around = (it for it in classes if info.key.startswith((f"{it.key}.", f"{it.key}$")))
    info.annotations = (*filter(None, (it.annotation("Accessors") for it in around)), *info.annotations)
    fields = {name: each for name, each in info.instance_fields().items() if not name.startswith("$")}
    final = {name for name, each in fields.items() if _is_final(info, each)}
    free = {it: fields[it] for it in fields if it not in final or it not in initialised or _has_default(fields[it])}
    if not info.flags & Is.RECORD:
        _add_constructors(info, free, {name: free[name] for name in free if name not in initialised}, final)
    if info.annotation("Data", "Value", "EqualsAndHashCode"):
        _add(info, "canEqual", info, _MADE, (_ANY,), Written("boolean"))
    if found := info.annotation(*_BUILDS):
        maker = next((each for each in info.methods.get(CONSTRUCTOR, ()) if each in methods), info)
        _add_builder(info, found, maker, free, classes)
    for method, found in ((it, found) for it in methods if (found := it.annotation("Builder"))):
        given = zip(method.names, method.parameters, strict=True)
        parameters = {name: FieldInfo(fields.get(name, method).definition, 0, (), type) for name, type in given}
        _add_builder(info, found, method, parameters, classes)
    if found := info.annotation("FieldNameConstants"):
        constants = _nested(info, _option(found, "innerTypeName", "Fields"), classes)
        constants.flags |= Is.OPEN if found.values.keys() - {"innerTypeName"} else 0
        for name, each in fields.items():
            constants.fields.setdefault(name, FieldInfo(each.definition, _MADE | Is.STATIC, (), _ANY))


def styled(info: ClassInfo, style: Style) -> ClassInfo:
    """With its accessors and its logger, which a file's facts cannot hold, since another file configures them."""
    info = replace(info, methods={name: [*each] for name, each in info.methods.items()}, fields=dict(info.fields))
    if not style.is_followed or (style.prefixes and not info.annotations):  # as a builder has none
        info.flags |= Is.OPEN
    for name, each in info.fields.items():
        _add_accessors(info, name, each, style)
    if info.annotation(*_LOGS):
        logger = FieldInfo(info.definition, Is.GENERATED | Is.STATIC | Is.PRIVATE, (), Written("lombok.Log"))
        info.fields.setdefault(style.log, logger)
    return info


def _add_accessors(info: ClassInfo, name: str, field: FieldInfo, style: Style) -> None:
    def wanted(*names: str) -> bool:
        shared = () if field.flags & Is.STATIC else map(info.annotation, names)
        found = field.annotation(names[0]) or next(filter(None, shared), None)
        return bool(found and not _option(found, "value").endswith("NONE"))

    marks = (it for it in (*info.annotations, *field.annotations) if it.simple == "Accessors")
    own = {key: texts for it in marks for key, texts in it.values.items()}
    is_fluent = own["fluent"] == [("true",)] if "fluent" in own else style.is_fluent
    is_chained = own["chain"] == [("true",)] if "chain" in own else style.is_chained or is_fluent
    name = _unprefixed(name, [text[0][1:] for text in own.get("prefix", ())] or style.prefixes)
    is_boolean = field.type.name == "boolean" and style.has_is
    stem = name[2:] if is_boolean and re.match("is[^a-z]", name) else _titled(name)
    flags = _MADE | field.flags & Is.STATIC
    if wanted("Getter", "Data", "Value"):
        _add(info, name if is_fluent else f"{'is' if is_boolean else 'get'}{stem}", field, flags, (), field.type)
    if wanted("Setter", "Data") and not field.flags & Is.FINAL:
        returns = _own(info) if is_chained else _VOID
        _add(info, name if is_fluent else f"set{stem}", field, flags, (field.type,), returns)
    if wanted("With") or wanted("Wither"):
        _add(info, f"with{stem}", field, flags, (field.type,), _own(info))


def _unprefixed(name: str, prefixes: Sequence[str]) -> str:
    """After a prefix that ends in a letter, a new word must start."""
    for prefix in prefixes:
        rest = name[len(prefix) :]
        if name.startswith(prefix) and rest and not (prefix[-1:].isalpha() and rest[0].islower()):
            return rest[0].lower() + rest[1:] if prefix else name
    return name


def _is_final(info: ClassInfo, field: FieldInfo) -> bool:
    by_default = info.annotation("Value") or _option(info.annotation("FieldDefaults"), "makeFinal") == "true"
    return bool(field.flags & Is.FINAL or (by_default and not field.annotation("NonFinal")))


def _has_default(field: FieldInfo) -> bool:
    return bool(field.annotation("Default"))


def _add_constructors(
    info: ClassInfo, free: dict[str, FieldInfo], unset: dict[str, FieldInfo], final: Container[str]
) -> None:
    """`free` are the fields that one may set. Some libraries' `@NotNull` makes a field required, and others' not."""
    every = [tuple(each.type for each in free.values())]
    required = [
        tuple(it.type for name, it in free.items() if (name in final) or (name in unset and it.annotation(*marks)))
        for marks in (["NonNull"], ["NonNull", "Nonnull", "NotNull"])
    ]
    kinds: dict[str, list[tuple[Written, ...]]]
    kinds = {"NoArgsConstructor": [()], "AllArgsConstructor": every, "RequiredArgsConstructor": required}
    if all(each.annotation("Tolerate") for each in info.methods.get(CONSTRUCTOR, ())) and not info.annotation(*kinds):
        kinds = {"Builder": every} if info.annotation("Builder") else {}
        kinds |= {} if info.annotation("SuperBuilder") else {"Value": every}
        kinds |= {} if info.annotation(*_BUILDS) else {"Data": required}
    for found, types in ((found, it) for kind in kinds if (found := info.annotation(kind)) for it in kinds[kind]):
        if (made := _method(info, _MADE, types, _VOID)) not in info.methods.setdefault(CONSTRUCTOR, []):
            info.methods[CONSTRUCTOR].append(made)
            if static := _option(found, "staticName") or _option(found, "staticConstructor"):
                info.methods.setdefault(static, []).append(_method(info, _MADE | Is.STATIC, types, _own(info)))


def _add_builder(
    info: ClassInfo, mark: Annotation, maker: Annotated, fields: dict[str, FieldInfo], classes: list[ClassInfo]
) -> None:
    """`maker` is what its `build` calls."""
    made = maker.returns if isinstance(maker, MethodInfo) and maker.returns != _ANY else _own(info)
    kind = Written(_option(mark, "builderClassName") or f"{_titled(made.simple)}Builder")
    builder = _nested(info, kind.name, classes)
    accessors = (it for on in (info, *fields.values()) for it in on.annotations if it.simple == "Accessors")
    builder.flags |= Is.OPEN if any("prefix" in it.values for it in accessors) else 0
    if mark.simple == "SuperBuilder":
        builder.flags |= Is.CHAINS | (Is.OPEN if builder.variables else 0)
        if info.flags & Is.EXTENDS and not builder.parents:
            builder.parents = (Written(f"{info.parents[0].name}.{info.parents[0].simple}Builder"),)
        _add(builder, "self", info, _MADE, (), kind)
        info.methods.setdefault(CONSTRUCTOR, []).append(_method(info, Is.PROTECTED, (kind,), _VOID))
    prefix = _option(mark, "setterPrefix")
    for name, each in fields.items():
        is_listed = isinstance(maker, MethodInfo) and maker.annotation("Builder") and each.type.args
        for setter, types in _setters(name, each, may_be_singular=bool(is_listed)):
            _add(builder, prefix + _titled(setter) if prefix else setter, each, _MADE, types, kind)
        if each.annotation("Singular") or is_listed:
            _add(builder, f"clear{_titled(name)}", each, _MADE, (), kind)
        for held in (name, f"{name}$value", f"{name}$set") if _has_default(each) else (name,):
            builder.fields.setdefault(held, FieldInfo(each.definition, Is.GENERATED, (), _ANY))
    _add(builder, _option(mark, "buildMethodName", "build"), maker, _MADE, (), made)
    _add(info, _option(mark, "builderMethodName", "builder"), info, _MADE | Is.STATIC, (), kind)
    if _option(mark, "toBuilder") == "true":
        _add(info, "toBuilder", info, _MADE, (), kind)


def _setters(name: str, field: FieldInfo, *, may_be_singular: bool) -> Iterator[tuple[str, Sequence[Written]]]:
    """A collection that is built by items has a setter for one, whose name we guess, and takes any kind of many."""
    if not (mark := field.annotation("Singular")) and not may_be_singular:
        yield name, (field.type,)
        return
    yield name, (_ANY,)
    guesses = [name.removesuffix(end) + one for end, one in _PLURALS.items() if name.endswith(end)]
    for singular in [given] if (given := _option(mark, "value")) else guesses:
        yield singular, field.type.args or (_ANY,)


def _nested(info: ClassInfo, title: str, classes: list[ClassInfo]) -> ClassInfo:
    """The class that Lombok fills in. The source may have begun it."""
    key = f"{info.key}.{title}"
    if title not in info.nested:
        info.nested.append(title)
        classes.append(ClassInfo(info.definition, Is.STATIC | Is.PUBLIC, (), key, package=info.package, outer=info.key))
    found = next(each for each in reversed(classes) if each.key == key)
    found.flags |= Is.GENERATED | Is.STYLED
    _add(found, CONSTRUCTOR, found, Is.PUBLIC, (), _VOID)
    return found


def _option(annotation: Annotation | None, key: str, default: str = "") -> str:
    texts = annotation.values.get(key, ()) if annotation else ()
    return next((text[0].removeprefix('"') for text in texts), default)


def _titled(name: str) -> str:
    return name[:1].upper() + name[1:]


def _own(info: ClassInfo) -> Written:
    return Written(info.definition.rpartition(".")[2], tuple(Written(each.name) for each in info.variables))


def _add(info: ClassInfo, name: str, on: Annotated, flags: int, types: Sequence[Written], returns: Written) -> None:
    """Nothing is supplied where one with as many parameters is written."""
    overloads = info.methods.setdefault(name, [])
    if all(len(each.parameters) != len(types) or each.annotation("Tolerate") for each in overloads):
        overloads.append(_method(on, flags, types, returns))


def _method(on: Annotated, flags: int, types: Iterable[Written], returns: Written) -> MethodInfo:
    parameters = tuple(types)
    return MethodInfo(on.definition, flags, (), parameters, returns, (VARIABLE,) * len(parameters))
