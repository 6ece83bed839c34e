"""Click and Typer: commands, groups, and the runners with which tests start them."""

import re

from tree_sitter import Node

from aftershock.languages.common import topics
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.common.topics import ALWAYS, HOLE
from aftershock.languages.python.frameworks.sites import CallRule, DecoratorRule, Site
from aftershock.languages.python.frameworks.texts import assigned, texts
from aftershock.languages.python.syntax.parser import Source
from aftershock.model.facts import ANY_SEGMENT

_DROPPED_SUFFIX = re.compile(r"-(command|cmd|group|grp)$")
_MAX_STEPS = 5
_WORD = re.compile(r"\w[\w:.-]*")
_COMMAND_DECORATOR = re.compile(rb"^\s*@[\w.]+\.(?:command|callback)\(|\.add_typer\(", re.MULTILINE)


def _word(name: str) -> str:
    """A command's name however it is spelled: Click and Typer derive it from the function's, by version."""
    return _DROPPED_SUFFIX.sub("", name.lower().replace("_", "-").strip("-"))


def _command(site: Site, title: str, handler: int) -> None:
    code, group = site.code, site.named(site.receiver)
    name = _word(site.literal(0, "name") or title)
    pattern = f"{topics.GROUP} {name}" if site.name == "group" else name
    topics.register(code.build, topics.COMMAND, pattern, [handler], group)
    if b"Typer(" in code.text and len(_COMMAND_DECORATOR.findall(code.text)) == 1:
        _callback(site, title, handler)  # Typer runs a lone command without its name


def _callback(site: Site, title: str, handler: int) -> None:
    if site.written is not None and site.receiver is not None and site.argument(0) is None:
        topics.register(site.code.build, topics.COMMAND, f"{ALWAYS} /", [handler], site.named(site.receiver))


def _group(site: Site) -> int | None:
    if not site.dotted.startswith(("typer.", "click.", "flask.")):
        return None
    build, name = site.code.build, site.literal(0, "name") if site.name == "AppGroup" else ""
    return topics.router(build, build.owner, _word(name or ""))


def _add(site: Site) -> None:
    added = site.argument(0)
    names = site.code.source.dotted(added) if added and site.name == "add_command" else []
    name = _word(site.literal(1, "name") or (names[-1] if names else ""))
    topics.register(site.code.build, topics.COMMAND, name, site.handlers(0), site.named(site.receiver))


def _invoke(site: Site) -> None:
    source, receiver, target = site.code.source, site.receiver, site.argument(0, "cli", "app")
    if receiver is None or "runner" not in source.word(receiver).lower():
        return
    words = [_word(name) for name in source.dotted(target)[-1:]] if target else []
    line = site.argument(1, "args")
    words += _words(source, line, _MAX_STEPS) if line else [ANY_SEGMENT] if site.skipped else []
    site.code.build.request(topics.COMMAND, "/".join(words), site.line)


def _words(source: Source, node: Node, steps: int) -> list[str]:
    """The words of a command line, written as a string, a list or a sum of them, without its options."""
    if node.type == "string":
        pieces = [piece for text in texts(source, node) for piece in text.split()]
        return [ANY_SEGMENT if HOLE in piece else _word(piece) for piece in pieces if _is_word(piece)]
    if node.type in ("list", "tuple", "list_splat", "binary_operator", "parenthesized_expression"):
        parts = operands(node)
    else:
        parts = assigned(source, node)
        if not parts:
            return [ANY_SEGMENT]
    return [word for part in parts for word in _words(source, part, steps - 1)] if steps else [ANY_SEGMENT]


def _is_word(piece: str) -> bool:
    return piece.startswith(HOLE) or bool(_WORD.fullmatch(piece))


SENDERS: dict[str, CallRule] = {"invoke": _invoke}
CALLS: dict[str, CallRule] = {
    **dict.fromkeys(("Typer", "Group", "AppGroup"), _group),
    **dict.fromkeys(("add_command", "add_typer"), _add),
    **SENDERS,
}
DECORATORS: dict[str, DecoratorRule] = {
    **dict.fromkeys(("command", "group"), _command),
    **dict.fromkeys(("callback", "result_callback"), _callback),
}
