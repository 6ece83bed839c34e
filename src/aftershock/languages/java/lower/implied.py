"""The members that the compiler and Lombok supply. A use of one lands on its field, or else on its class."""

from collections.abc import Container, Iterable, Sequence
from typing import Final

from msgspec.structs import replace

from aftershock.languages.common.lower.classes import (
    CONSTRUCTOR,
    VARIABLE,
    Annotated,
    ClassInfo,
    FieldInfo,
    Is,
    MethodInfo,
)
from aftershock.languages.common.lower.tree import ARRAY, WILDCARD, Written
from aftershock.languages.java.project.lombok_config import Style

_LOGS: Final = ("Slf4j", "XSlf4j", "Log", "Log4j", "Log4j2", "CommonsLog", "Flogger", "JBossLog", "CustomLog")
_BUILDS: Final = ("Builder", "SuperBuilder")
_NOT_FOLLOWED: Final = (
    "Delegate",
    "ExtensionMethod",
    "FieldNameConstants",
    "StandardException",
    "Helper",
    "UtilityClass",
)
_GENERATES: Final = (
    *("Getter", "Setter", "Data", "Value", "With", "EqualsAndHashCode", *_BUILDS),
    *("NoArgsConstructor", "AllArgsConstructor", "RequiredArgsConstructor"),
)
_VOID: Final = Written("void")
_MADE: Final = Is.GENERATED | Is.PUBLIC


def by_compiler(info: ClassInfo, *, is_variadic: bool) -> None:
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


def by_lombok(info: ClassInfo, initialised: Container[str], classes: Sequence[ClassInfo]) -> list[ClassInfo]:
    """Returns the builder, if that is a new class. `initialised` names the fields that are given a value."""
    methods = [*info.all_methods()]
    members: list[Annotated] = [info, *info.fields.values(), *methods]
    if any(each.annotation(*_NOT_FOLLOWED) for each in members):
        info.flags |= Is.OPEN
    if any(each.annotation(*_GENERATES) for each in members):
        info.flags |= Is.GENERATED
    fields = info.instance_fields()
    if info.flags & Is.GENERATED or info.annotation(*_LOGS):
        info.flags |= Is.STYLED
    _add_constructors(info, fields, initialised)
    return _add_builder(info, fields, classes) if any(each.annotation(*_BUILDS) for each in (info, *methods)) else []


def styled(info: ClassInfo, style: Style) -> ClassInfo:
    """With its accessors and its logger, which a file's facts cannot hold, since another file configures them."""
    info = replace(info, methods={name: [*each] for name, each in info.methods.items()}, fields=dict(info.fields))
    for name, each in info.fields.items():
        _add_accessors(info, name, each, style)
    if info.annotation(*_LOGS):
        logger = FieldInfo(info.definition, Is.GENERATED | Is.STATIC, (), Written("lombok.Log"))
        info.fields.setdefault(style.log, logger)
    return info


def _add_accessors(info: ClassInfo, name: str, field: FieldInfo, style: Style) -> None:
    def wanted(*names: str) -> bool:
        return bool(field.annotation(names[0]) or (info.annotation(*names) and not field.flags & Is.STATIC))

    own = {key: texts for on in (info, field) if (it := on.annotation("Accessors")) for key, texts in it.values.items()}
    is_fluent = own["fluent"] == [("true",)] if "fluent" in own else style.is_fluent
    is_chained = own["chain"] == [("true",)] if "chain" in own else style.is_chained or is_fluent
    name = _unprefixed(name, [text[0][1:] for text in own.get("prefix", ())] or style.prefixes)
    is_boolean = field.type.name == "boolean" and style.has_is
    stem = name[2:] if is_boolean and name.startswith("is") and name[2:3].isupper() else name[:1].upper() + name[1:]
    flags = _MADE | field.flags & Is.STATIC
    if wanted("Getter", "Data", "Value"):
        _add(info, name if is_fluent else f"{'is' if is_boolean else 'get'}{stem}", field, flags, (), field.type)
    if wanted("Setter", "Data") and not field.flags & Is.FINAL:
        returns = _own(info) if is_chained else _VOID
        _add(info, name if is_fluent else f"set{stem}", field, flags, (field.type,), returns)
    if wanted("With"):
        _add(info, f"with{stem}", field, flags, (field.type,), _own(info))


def _unprefixed(name: str, prefixes: Sequence[str]) -> str:
    """After a prefix that ends in a letter, a new word must start."""
    for prefix in prefixes:
        rest = name[len(prefix) :]
        if name.startswith(prefix) and rest and not (prefix[-1:].isalpha() and rest[0].islower()):
            return rest[0].lower() + rest[1:] if prefix else name
    return name


def _add_constructors(info: ClassInfo, fields: dict[str, FieldInfo], initialised: Container[str]) -> None:
    has_own = any(not each.flags & Is.IMPLIED for each in info.methods.get(CONSTRUCTOR, ()))
    all_final = bool(info.annotation("Value", "FieldDefaults"))
    final = {name for name, each in fields.items() if all_final or each.flags & Is.FINAL}
    every = [each.type for name, each in fields.items() if name not in final or name not in initialised]
    required = [
        each.type
        for name, each in fields.items()
        if name not in initialised and (name in final or each.annotation("NonNull"))
    ]
    kinds = {"NoArgsConstructor": [], "AllArgsConstructor": every, "RequiredArgsConstructor": required}
    if not has_own and not info.annotation(*kinds):
        kinds = {"Data": required, "Value": every, "Builder": every}
    for kind, types in kinds.items():
        if found := info.annotation(kind):
            info.methods.setdefault(CONSTRUCTOR, []).append(_method(info, _MADE, types, _VOID))
            for text in (*found.values.get("staticName", ()), *found.values.get("staticConstructor", ())):
                _add(info, text[0][1:], info, _MADE | Is.STATIC, types, _own(info))


def _add_builder(info: ClassInfo, fields: dict[str, FieldInfo], classes: Sequence[ClassInfo]) -> list[ClassInfo]:
    def option(key: str, default: str) -> str:
        found = info.annotation(*_BUILDS)
        return next((text[0][1:] for text in (found.values.get(key, ()) if found else ())), default)

    title = option("builderClassName", f"{_own(info).name}Builder")
    key, kind = f"{info.key}.{title}", Written(title)
    written = [each for each in classes if each.key == key]
    made = ClassInfo(info.definition, Is.STATIC | Is.PUBLIC, (), key, package=info.package, outer=info.key)
    builder = written[0] if written else made
    builder.flags |= Is.OPEN | Is.GENERATED
    info.nested += [] if written else [title]
    prefix = option("setterPrefix", "")
    for name, each in fields.items():
        setter = prefix + name[:1].upper() + name[1:] if prefix else name
        _add(builder, setter, each, _MADE, (each.type,), kind)
        if each.annotation("Singular"):
            singular = setter[:-3] + "y" if setter.endswith("ies") else setter[:-1]
            _add(builder, singular, each, _MADE, each.type.args or (Written(WILDCARD),), kind)
    maker = next((each for each in info.methods.get(CONSTRUCTOR, ()) if not each.flags & Is.IMPLIED), info)
    _add(builder, option("buildMethodName", "build"), maker, _MADE, (), _own(info))
    _add(info, option("builderMethodName", "builder"), info, _MADE | Is.STATIC, (), kind)
    _add(info, "toBuilder", info, _MADE, (), kind)
    return [] if written else [builder]


def _own(info: ClassInfo) -> Written:
    return Written(info.definition.rpartition(".")[2], tuple(Written(each.name) for each in info.variables))


def _add(info: ClassInfo, name: str, on: Annotated, flags: int, types: Sequence[Written], returns: Written) -> None:
    """Nothing is supplied where one with as many parameters is written."""
    overloads = info.methods.setdefault(name, [])
    if all(len(each.parameters) != len(types) for each in overloads):
        overloads.append(_method(on, flags, types, returns))


def _method(on: Annotated, flags: int, types: Iterable[Written], returns: Written) -> MethodInfo:
    parameters = tuple(types)
    return MethodInfo(on.definition, flags, (), parameters, returns, (VARIABLE,) * len(parameters))
