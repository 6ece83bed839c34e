"""Lowers names, members and calls.

Among the calls are those whose meaning is in their literal arguments: `getattr(x, "name")`, `import_module("a.b")`.
"""

import re
from collections.abc import Callable, Sequence

from tree_sitter import Node

from aftershock.languages.common.lower.lowering import Handler
from aftershock.languages.common.sites.expressions import Strings
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.python.lower.lowering import LABELS, Lowering
from aftershock.languages.python.lower.mocks import FIXTURE_GETTERS, PATCHERS, lower_patch, note_fixtures
from aftershock.languages.python.syntax.parser import PLAIN_NAMES, kind_id
from aftershock.model.facts import FORWARDS, FORWARDS_KEYWORDS, OUTSIDE, UNKNOWN, CallKind

_IDENTIFIER, _ATTRIBUTE, _CALL = map(kind_id, ("identifier", "attribute", "call"))
_ARGUMENT_LIST, _KEYWORD_ARGUMENT = map(kind_id, ("argument_list", "keyword_argument"))
_SPLATS = frozenset(map(kind_id, ("list_splat", "dictionary_splat")))
_NOT_POSITIONAL = _SPLATS | {_KEYWORD_ARGUMENT, kind_id("comment"), kind_id("line_continuation")}
_INSPECTORS = {
    **dict.fromkeys("callable isinstance issubclass id repr str type print".split(), 1),  # noqa: SIM905
    **dict.fromkeys("signature getdoc getsource isfunction isclass iscoroutinefunction".split(), 1),  # noqa: SIM905
    **dict.fromkeys("assertTrue assertIsNotNone assertIsInstance assertIn assertNotIn".split(), 1),  # noqa: SIM905
    **dict.fromkeys("assertIs assertIsNot assertEqual assertNotEqual".split(), 2),  # noqa: SIM905
}
"""Functions that do not call their first arguments, each with how many."""
_MODULE_NAME = re.compile(r"\.*\w+(\.\w+)*")
_OWN_PACKAGE = ("__package__", "__name__", "__spec__.parent")
_PREFIX = re.compile(r"""[fF]?["']([A-Za-z_]\w+)(?:%s|\{|["']\s*\+)""")
_RECASED = re.compile(r"\.(lower|casefold|strip|replace)\([^()]*\)$")


def _identifier(code: Lowering, node: Node) -> int:
    name = code.text[node.start_byte : node.end_byte].decode()
    if name in code.sites.passed_names:
        code.sites.passed(name, node)
    return code.build.name(name, code.line(node))


def _attribute(code: Lowering, node: Node) -> int:
    names = PLAIN_NAMES[code.text[node.start_byte : node.end_byte]]
    if names and names[-1] in code.sites.passed_names:
        code.sites.passed(names[-1], node)
    if names and code.probed.isdisjoint(names):
        return _path(code, names, code.line(node))
    return _chain(code, node)


def call(code: Lowering, node: Node) -> int:
    """Most calls are of a plain dotted name, so they need no node for the callee."""
    arguments = node.child(1)
    if arguments and arguments.kind_id == _ARGUMENT_LIST:
        names = PLAIN_NAMES[code.text[node.start_byte : arguments.start_byte]]
        if names and names[-1] not in _SPECIAL_CALLS and code.probed.isdisjoint(names):
            line = code.line(node)
            callee = _path(code, names, line, CallKind.CALLEE)
            return _invoke(code, callee, names[-1], node, arguments, line)
    return _chain(code, node)


def _invoke(code: Lowering, callee: int, name: str, node: Node, arguments: Node, line: int) -> int:
    is_empty = arguments.child_count == 2
    values, keywords, how = ((), (), 0) if is_empty else _arguments(code, arguments, _INSPECTORS.get(name, 0))
    result = code.build.call(callee, values, line, keywords, how)
    if how and name in code.sites.calls:  # rules are shown only the arguments that are written out
        hidden = {at for at, it in enumerate(keywords, len(values) - len(keywords)) if not it.isidentifier()}
        values = [value for at, value in enumerate(values) if at not in hidden]
    if name in code.sites.calls and (further := code.sites.call(name, node, values, line)):
        return code.build.union((result, *further))
    return result


def _path(code: Lowering, names: Sequence[str], line: int, how: int = 0) -> int:
    if LABELS.isdisjoint(names) or names[0] in LABELS:
        return code.build.path(names, line, how)
    end = next(position for position, name in enumerate(names) if name in LABELS)
    register = code.build.path(names[:end], line, CallKind.INSPECTED)
    for name in names[end:-1]:
        register = code.build.member(register, name, line)
    return code.build.member(register, names[-1], line, how)


def _chain(code: Lowering, node: Node) -> int:
    """`a.b(c).d`, lowered in a loop since fluent chains run long."""
    links = []
    while (kind := node.kind_id) == _CALL or kind == _ATTRIBUTE:
        parts = node.children
        links.append((kind == _CALL, node, parts[-1]))
        node = parts[0]
    build, register, line = code.build, code.value(node), 0
    name = code.word(node) if kind == _IDENTIFIER else ""
    while links:
        is_call, link, tail = links.pop()
        if not is_call:
            name, line = code.word(tail), code.line(tail)
            how = CallKind.CALLEE if links and links[-1][0] else 0
            register = build.member(register, name, line, how | CallKind.GUARDED if name in code.probed else how)
            continue
        line = line or code.line(tail)
        special = _special_call(code, name, link, line) if name in _SPECIAL_CALLS else None
        register, name = _invoke(code, register, name, link, tail, line) if special is None else special, ""
    return register


def _arguments(code: Lowering, node: Node, inspected: int = 0) -> tuple[list[int], list[str], int]:
    """The registers of a call's arguments, the names of the keyword ones, and `CallKind.SPREAD` if it applies."""
    if node.kind_id != _ARGUMENT_LIST:
        return [code.value(node)], [], 0
    values: list[int] = []
    keywords: list[str] = []
    how = 0
    for argument in node.named_children:
        kind = argument.kind_id
        if kind not in _NOT_POSITIONAL:
            value = code.inspected(argument) if len(values) < inspected else code.value(argument)
            if not how and not keywords:
                values.append(value)
        elif kind == _KEYWORD_ARGUMENT:
            parts = argument.children
            keywords.append(code.word(parts[0]))
            values.append(code.value(parts[-1]))
        elif kind in _SPLATS:
            value, how = code.value(argument), CallKind.SPREAD
            if code.word(argument) in code.rests:
                keywords.append(FORWARDS_KEYWORDS if argument.type == "dictionary_splat" else FORWARDS)
                values.append(value)
    return values, keywords, how


# Calls whose meaning is in their literal arguments


def _special_call(code: Lowering, name: str, node: Node, line: int) -> int | None:
    """The call's value, or None if it is an ordinary call after all."""
    callee, *_, arguments = node.children
    lowering = _BY_DOTTED_NAME.get(code.qualified(callee))
    if arguments.type != "argument_list":
        return None
    if name in FIXTURE_GETTERS:
        note_fixtures(code, node)
    if lowering is None:
        return lower_patch(code, node, line) if name in PATCHERS else None
    if callee.type == "identifier" and name not in code.imported and code.build.is_bound(name):
        return None
    return lowering(code, operands(arguments), line)


def _getattr(code: Lowering, arguments: list[Node], line: int) -> int | None:
    if len(arguments) < 2:
        return None
    holder, _, *defaults = [code.value(argument) for argument in arguments]
    if name := code.source.literal(arguments[1]):
        found = code.build.member(holder, name, line, CallKind.GUARDED if defaults else 0)
    elif all(map(str.isidentifier, names := [*map(str, Strings().of(code.sites.expression(arguments[1])))])):
        members = [code.build.member(holder, name, line, CallKind.GUARDED) for name in names]
        found = code.build.union((*members, UNKNOWN))  # other code may give the variable further values
    else:
        found = code.build.prefixed(holder, _computed_prefix(code, arguments[1]), line)
    if not name:
        code.sites.computed_method(arguments[0], line)
    return code.build.union((found, *defaults))


def _computed_prefix(code: Lowering, name: Node) -> str:
    """The fixed start of `"visit_" + kind`, `"visit_%s" % kind` or `f"visit_{kind}"`, even by way of a variable."""
    text = _RECASED.sub("", code.word(name))
    if text.isidentifier():
        before = code.text[max(0, name.start_byte - 600) : name.start_byte].decode(errors="ignore")
        assigned = re.findall(rf"\b{re.escape(text)} *= *(.*)", before)
        text = assigned[-1] if assigned else ""
    match = _PREFIX.match(text)
    return match[1] if match else ""


def _hasattr(code: Lowering, arguments: list[Node], line: int) -> int | None:
    name = code.source.literal(arguments[1]) if len(arguments) == 2 else None
    if not name:
        return None
    code.probed.add(name)
    code.build.member(code.inspected(arguments[0]), name, line, CallKind.GUARDED | CallKind.IMPLICIT)
    return OUTSIDE


def _setattr(code: Lowering, arguments: list[Node], line: int) -> int | None:
    name = code.source.literal(arguments[1]) if len(arguments) == 3 else None
    if not name:
        return None
    code.build.store_member(code.value(arguments[0]), name, code.value(arguments[2]), line)
    return OUTSIDE


def _cast(code: Lowering, arguments: list[Node], line: int) -> int | None:
    type = code.annotation(arguments[0]) if len(arguments) == 2 else None
    return code.build.typed(type, code.value(arguments[1])) if type else None


def _import_module(code: Lowering, arguments: list[Node], line: int) -> int | None:
    specifier = code.source.literal(arguments[0]) if arguments else None
    if not specifier or not _MODULE_NAME.fullmatch(specifier):
        return None
    package = code.source.literal(arguments[1]) if len(arguments) > 1 else None
    if specifier.startswith(".") and not package and not code.word(arguments[-1]).endswith(_OWN_PACKAGE):
        return None  # relative to a package that is known only at run time
    if package and specifier.startswith(".") and not specifier.startswith(".."):
        specifier = package + specifier
    return code.build.module(specifier, line)


_BY_DOTTED_NAME: dict[str, Callable[[Lowering, list[Node], int], int | None]] = {
    "super": lambda code, arguments, line: code.build.super(),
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

_SPECIAL_CALLS = frozenset(name.rpartition(".")[2] for name in (*_BY_DOTTED_NAME, *PATCHERS, *FIXTURE_GETTERS))

HANDLERS: dict[str, Handler] = {"identifier": _identifier, "attribute": _attribute, "call": call}
