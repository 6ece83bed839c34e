"""Java's own rules of typing: its platform's names, its primitive types, and its literals and operators."""

import re
from collections.abc import Mapping, Sequence
from typing import Final

from aftershock.languages.common.lower import tree
from aftershock.languages.common.lower.classes import Is
from aftershock.languages.common.resolve.nominal import calls, statements
from aftershock.languages.common.resolve.nominal.checker import Checker, Rule
from aftershock.languages.common.resolve.nominal.dialect import Dialect
from aftershock.languages.common.resolve.nominal.library import Library
from aftershock.languages.common.resolve.nominal.types import ARRAY_OF, OUTSIDE, Method, Type, opaque
from aftershock.languages.java.lower import implied
from aftershock.languages.java.project.layout import Settings, is_standard
from aftershock.model.graph import LOADS

_LIBRARY: Final = Library(__name__)
_STRING: Final = Type(_LIBRARY.outside("java.lang.String"))
_BOOLEAN: Final = Type(opaque("boolean"))
_INT: Final = Type(opaque("int"))
_NUMBERS: Final = ("byte", "short", "char", "int", "long", "float", "double")
"""Narrowest first."""
_BOXES: Final = {name: name.title() for name in ("boolean", *_NUMBERS)} | {"char": "Character", "int": "Integer"}


def _intrinsic(on: Type, name: str, method: Method) -> Type | None:
    if name == "getClass" and not method.parameters:
        return Type(method.returns.of, (on,))
    is_chained = method.owner.info.flags & Is.CHAINS and method.returns.of is method.owner
    return on if is_chained or (name == "clone" and on.of is ARRAY_OF) else None


JAVA: Final = Dialect(
    library=_LIBRARY,
    module=Settings.parse,
    styled=lambda info, settings: implied.styled(info, Settings.parse(settings).lombok),
    root="java.lang.Object",
    implied_parents={Is.ENUM: "java.lang.Enum", Is.RECORD: "java.lang.Record"},
    array_parents=("Serializable", "Cloneable"),
    implicit_package="java.lang",
    reserved_prefix="java.",
    package_roots=frozenset({"java", "javax", "jakarta", "com", "org", "net", "io"}),
    is_standard=is_standard,
    boxes={name: f"java.lang.{box}" for name, box in _BOXES.items()},
    widenings={name: {*_NUMBERS[at + 1 :]} - {"char"} for at, name in enumerate(_NUMBERS)},
    boolean=_BOOLEAN,
    array_length=_INT,
    iteration=("iterator", "hasNext", "next"),
    closing="close",
    override_annotation="Override",
    intrinsic=_intrinsic,
    generated_class=re.compile(r".*_.*|(Q|Immutable|Dagger)[A-Z].*|.*(Impl|Builder|Factory|Grpc)|R|BuildConfig"),
)


def _call(checker: Checker, node: tree.Call, wanted: Type) -> Type:
    name = tree.last_name(node.callee)
    if name == "loadClass" or (name == "forName" and tree.dotted_name(node.callee) == "Class.forName"):
        checker.uses.guess(LOADS, node.line)
    return calls.call(checker, node, wanted)


def _operation(checker: Checker, operator: str, operands: Sequence[tree.Node]) -> Type:
    types = [JAVA.unboxed(checker.read(each)) for each in operands]
    if operator in tree.COMPARISONS:
        return _BOOLEAN
    if any(each.of is _STRING.of for each in types):
        return _STRING
    if all(each.of.name in _NUMBERS for each in types):  # numeric promotion
        return max([*types, _INT] if len(types) != 1 else types, key=lambda each: _NUMBERS.index(each.of.name))
    return _BOOLEAN if _BOOLEAN in types else OUTSIDE


def _conditional(checker: Checker, node: tree.Conditional, wanted: Type) -> Type:
    checker.read(node.condition)
    one, other = checker.read(node.consequence, wanted), checker.read(node.alternative, wanted)
    if one != other and all(JAVA.unboxed(each).of.name in _NUMBERS for each in (one, other)):
        return OUTSIDE  # it depends on whether one is a constant that fits the other's type
    return checker.overloads.common(one, other)


def _class_literal(checker: Checker, node: tree.ClassLiteral, wanted: Type) -> Type:
    type = checker.type(node.type)
    checker.mention(type, node.type.line)
    return Type(_LIBRARY.outside("java.lang.Class"), (JAVA.boxed(type),))


RULES: Final[Mapping[type, Rule]] = {
    **statements.RULES,
    tree.Call: _call,
    tree.Constant: lambda checker, node, _: _STRING if node.kind == "string" else Type(opaque(node.kind)),
    tree.Operation: lambda checker, node, _: _operation(checker, node.operators[0], node.operands),
    tree.Unary: lambda checker, node, _: _operation(checker, node.operator, [node.of]),
    tree.Conditional: _conditional,
    tree.ClassLiteral: _class_literal,
}
