"""Calls whose meaning is in their literal arguments: `getattr(x, "name")`, `import_module("a.b")`, `cast(T, x)`."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.python.frameworks.mocks import PATCHERS, lower_patch
from aftershock.languages.python.frameworks.testing import computed_verb
from aftershock.languages.python.frameworks.texts import texts
from aftershock.model.facts import OUTSIDE, UNKNOWN, CallKind

if TYPE_CHECKING:
    from aftershock.languages.python.lower.expressions import Expressions

_MODULE_NAME = re.compile(r"\.*\w+(\.\w+)*")
_OWN_PACKAGE = ("__package__", "__name__", "__spec__.parent")
_PREFIX = re.compile(r"""[fF]?["']([A-Za-z_]\w+)(?:%s|\{|["']\s*\+)""")
_RECASED = re.compile(r"\.(lower|casefold|strip|replace)\([^()]*\)$")

Lowering = Callable[["Expressions", list[Node], int], int | None]


def lower_special_call(code: "Expressions", name: str, callee: Node, arguments: Node, line: int) -> int | None:
    """The call's value, or None if it is an ordinary call after all."""
    lowering = _BY_DOTTED_NAME.get(code.qualified(callee))
    if arguments.type != "argument_list":
        return None
    if lowering is None:
        return lower_patch(code, name, callee, arguments, line) if name in PATCHERS else None
    if callee.type == "identifier" and name not in code.imported and code.build.is_bound(name):
        return None
    return lowering(code, operands(arguments), line)


def _super(code: "Expressions", arguments: list[Node], line: int) -> int:
    return code.build.super()


def _getattr(code: "Expressions", arguments: list[Node], line: int) -> int | None:
    if len(arguments) < 2:
        return None
    holder, _, *defaults = [code.value(argument) for argument in arguments]
    if name := code.source.literal(arguments[1]):
        found = code.build.member(holder, name, line, CallKind.GUARDED if defaults else 0)
    elif all(map(str.isidentifier, names := texts(code.source, arguments[1]))):
        members = [code.build.member(holder, name, line, CallKind.GUARDED) for name in names]
        found = code.build.union((*members, UNKNOWN))  # other code may give the variable further values
        computed_verb(code, arguments[0], line)
    else:
        found = code.build.prefixed(holder, _computed_prefix(code, arguments[1]), line)
        computed_verb(code, arguments[0], line)
    return code.build.union((found, *defaults))


def _computed_prefix(code: "Expressions", name: Node) -> str:
    """The fixed start of `"visit_" + kind`, `"visit_%s" % kind` or `f"visit_{kind}"`, even by way of a variable."""
    text = _RECASED.sub("", code.source.word(name))
    if text.isidentifier():
        before = code.text[max(0, name.start_byte - 600) : name.start_byte].decode(errors="ignore")
        assigned = re.findall(rf"\b{re.escape(text)} *= *(.*)", before)
        text = assigned[-1] if assigned else ""
    match = _PREFIX.match(text)
    return match[1] if match else ""


def _hasattr(code: "Expressions", arguments: list[Node], line: int) -> int | None:
    name = code.source.literal(arguments[1]) if len(arguments) == 2 else None
    if not name:
        return None
    code.probed.add(name)
    code.build.member(code.inspected(arguments[0]), name, line, CallKind.GUARDED | CallKind.IMPLICIT)
    return OUTSIDE


def _setattr(code: "Expressions", arguments: list[Node], line: int) -> int | None:
    name = code.source.literal(arguments[1]) if len(arguments) == 3 else None
    if not name:
        return None
    code.build.store_member(code.value(arguments[0]), name, code.value(arguments[2]), line)
    return OUTSIDE


def _cast(code: "Expressions", arguments: list[Node], line: int) -> int | None:
    type = code.annotation(arguments[0]) if len(arguments) == 2 else None
    return code.build.typed(type, code.value(arguments[1])) if type else None


def _import_module(code: "Expressions", arguments: list[Node], line: int) -> int | None:
    specifier = code.source.literal(arguments[0]) if arguments else None
    if not specifier or not _MODULE_NAME.fullmatch(specifier):
        return None
    package = code.source.literal(arguments[1]) if len(arguments) > 1 else None
    if specifier.startswith(".") and not package and not code.source.word(arguments[-1]).endswith(_OWN_PACKAGE):
        return None  # relative to a package that is known only at run time
    if package and specifier.startswith(".") and not specifier.startswith(".."):
        specifier = package + specifier
    return code.build.module(specifier, line)


_BY_DOTTED_NAME: dict[str, Lowering] = {
    "super": _super,
    "getattr": _getattr,
    "object.__getattribute__": _getattr,
    "hasattr": _hasattr,
    "setattr": _setattr,
    "object.__setattr__": _setattr,
    "typing.cast": _cast,
    "typing_extensions.cast": _cast,
    "importlib.import_module": _import_module,
    "pytest.importorskip": _import_module,
}

SPECIAL_CALLS = frozenset(name.rpartition(".")[2] for name in (*_BY_DOTTED_NAME, *PATCHERS))
