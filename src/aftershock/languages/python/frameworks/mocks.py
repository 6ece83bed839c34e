"""`mock.patch`, `patch.object` and `monkeypatch.setattr`: the target must exist, and the test does not run it."""

import re
from typing import TYPE_CHECKING

from tree_sitter import Node

from aftershock.languages.common.topics import REPLACED
from aftershock.languages.python.frameworks.sites import Site
from aftershock.languages.python.library import STANDARD_MODULES
from aftershock.model.facts import OUTSIDE, CallKind

if TYPE_CHECKING:
    from aftershock.languages.python.lower.lowering import Lowering

PATCHERS = frozenset({"patch", "object", "setattr", "delattr"})
_PATCHES = re.compile(r"(.*\.)?(mock|\w*mocker)\.patch(\.object)?|(.*\.)?(monkeypatch|mp)\.(setattr|delattr)")
_DOTTED = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)+")
_IMPORTED = re.compile(r"(\.*\w*)\.?(.*)")


def lower_patch(code: "Lowering", name: str, callee: Node, arguments: Node, line: int) -> int | None:
    """The call's value, or None if it is lowered like any other."""
    if not _PATCHES.fullmatch(code.qualified(callee)):
        return None
    site = Site(code, name, callee, arguments, (), line)
    target, member = site.argument(0, "target"), site.literal(1, "attribute", "name")
    if target is None:
        return None
    creates, raises = site.argument(None, "create"), site.argument(None, "raising")
    guard = CallKind.GUARDED if (creates and creates.type != "false") or (raises and raises.type != "true") else 0
    path = code.source.literal(target)
    if path is None:
        if member and name != "patch":
            code.build.member(site.named(target), member, line, CallKind.TESTED | guard)
            if code.source.dotted(target)[:1] and code.source.dotted(target)[0] in code.imported:
                _replace(code, f"{code.qualified(target)}.{member}", line)
        return None
    if not _DOTTED.fullmatch(path) or not _replace(code, path, line):
        return None
    top, *names = path.split(".")
    holder = code.build.name(f"<{top}>", line)
    for each in names:
        holder = code.build.member(holder, each, line, CallKind.TESTED | guard)
    for argument in site.arguments:
        if not argument.start_byte <= target.start_byte < argument.end_byte:
            code.value(argument)
    return OUTSIDE


def _replace(code: "Lowering", path: str, line: int) -> bool:
    match = _IMPORTED.fullmatch(path)
    if match is None or match[1] in STANDARD_MODULES:
        return False
    code.build.spelled(match[1], [*match[2].split("."), REPLACED], line)
    return True
