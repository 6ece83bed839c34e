"""What a test names by a string: a fixture, or the target of a patch, which must exist and is not run."""

import re

from tree_sitter import Node

from aftershock.languages.common.sites.expressions import Strings
from aftershock.languages.common.syntax.trees import around, operands
from aftershock.languages.python.library import STANDARD_MODULES
from aftershock.languages.python.lower.lowering import Lowering
from aftershock.model.facts import OUTSIDE, CallKind
from aftershock.model.wiring import Meaning
from aftershock.model.wiring.text import HOLE

PATCHERS = frozenset({"patch", "object", "setattr", "delattr"})
FIXTURE_GETTERS = frozenset({"getfixturevalue", "lazy_fixture", "lf"})

_PATCHES = re.compile(r"(.*\.)?(mock|\w*mocker)\.patch(\.object)?|(.*\.)?(monkeypatch|mp)\.(setattr|delattr)")
_DOTTED = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)+")
_IMPORTED = re.compile(r"(\.*\w*)\.?(.*)")
_QUOTED_NAME = re.compile(r"""["'](\w+)["']""")


def lower_patch(code: Lowering, node: Node, line: int) -> int | None:
    """The call's value, or None if it is lowered like any other."""
    call = code.sites.expression(node)
    if not _PATCHES.fullmatch(call.callee.qualified):
        return None
    target, member = call.argument(0, "target"), call.argument(1, "attribute", "name").literal
    create, raising = call.argument(None, "create").code, call.argument(None, "raising").code
    is_lenient = create not in ("", "False") or raising not in ("", "True")
    flags = CallKind.TESTED | (CallKind.GUARDED if is_lenient else 0)
    if target.literal is None:
        if target and member and call.name != "patch":
            code.build.member(target.value(), member, line, flags)
            if target.names and target.names[0] in code.imported:
                _replace(code, f"{target.qualified}.{member}", line)
        return None
    if not _DOTTED.fullmatch(target.literal) or not _replace(code, target.literal, line):
        return None
    top, *names = target.literal.split(".")
    holder = code.build.name(f"<{top}>", line)
    for name in names:
        holder = code.build.member(holder, name, line, flags)
    for argument, written in zip(call.arguments, operands(node.children[-1]), strict=True):
        if argument is not target:
            code.value(written)
    return OUTSIDE


def _replace(code: Lowering, path: str, line: int) -> bool:
    match = _IMPORTED.fullmatch(path)
    if match is None or match[1] in STANDARD_MODULES:
        return False
    code.build.spelled(match[1], match[2].split("."), line, Meaning.REPLACED)
    return True


def note_fixtures(code: Lowering, node: Node) -> None:
    """The collection of tests finds which fixture each name means."""
    written = code.sites.expression(node).argument(0, "argname", "name")
    names = [str(text) for text in Strings().of(written)] if written else []
    if any(HOLE in name for name in names):  # as with `request.param`: any name in the function or its decorators
        names = _QUOTED_NAME.findall(code.word(around(node, ("decorated_definition",)) or code.source.root))
    if names:
        code.build.note(code.build.owner, "uses", *dict.fromkeys(names))
