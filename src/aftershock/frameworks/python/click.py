"""Click and Typer: commands, groups, and the runners with which tests start them."""

import re
from functools import lru_cache

from aftershock.frameworks.actions import RECEIVER, TITLE, Declares, Selector, arg, literal, router_id
from aftershock.frameworks.rules import call, decorator, passed
from aftershock.languages.common.sites import Site, SiteKind
from aftershock.languages.common.sites.expressions import Expression, Given, Syntax
from aftershock.model.wiring import COMMAND, Role, Router, Use
from aftershock.model.wiring.routes import ANY_SEGMENT, Route
from aftershock.model.wiring.text import HOLE

_DROPPED_SUFFIX = re.compile(r"-(command|cmd|group|grp)$")
_MAX_DEPTH = 5
_WORD = re.compile(r"\w[\w:.-]*")
_COMMAND_DECORATOR = re.compile(rb"^\s*@[\w.]+\.(?:command|callback)\(|\.add_typer\(", re.MULTILINE)
_MADE_OF_WORDS = (Syntax.LIST, Syntax.SPREAD, Syntax.SUM, Syntax.FORMAT)


def _word(name: str) -> str:
    """A command's name however it is spelled: Click and Typer derive it from the function's, by version."""
    return _DROPPED_SUFFIX.sub("", name.lower().replace("_", "-").strip("-"))


def _is_bare(site: Site) -> bool:
    return site.expression.syntax is Syntax.CALL and not site.argument(0)


def _is_lone(site: Site) -> bool:
    """Typer runs a lone command without its name."""
    return _is_bare(site) and _count_commands(site.file.text) == 1


@lru_cache(maxsize=1)
def _count_commands(text: bytes) -> int:
    return len(_COMMAND_DECORATOR.findall(text))


def _group(site: Site) -> int:
    name = site.argument(0, "name").literal if site.name == "AppGroup" else ""
    return site.router(Router(router_id(site), COMMAND.route(_word(name or ""))))


def _invoke(site: Site) -> None:
    words = [_word(name) for name in site.argument(0, "cli", "app").names[-1:]]
    if line := site.argument(1, "args"):
        words += _words(site, line, _MAX_DEPTH)
    elif site.kind is SiteKind.PASSED:
        words.append(ANY_SEGMENT)
    site.report(Use(COMMAND, Route(tuple(filter(None, words)))))


def _words(site: Site, line: Expression, depth: int) -> list[str]:
    """Those of a command line that is written as a string, a list or a sum of them, without its options."""
    if line.syntax is Syntax.STRING:
        pieces = (piece for text in site.strings(line) for piece in text.split())
        return [ANY_SEGMENT if HOLE in it else _word(it) for it in pieces if it.startswith(HOLE) or _WORD.fullmatch(it)]
    is_written = line.syntax in _MADE_OF_WORDS
    if not depth or not (is_written or line.assigned):
        return [ANY_SEGMENT]
    return [word for part in (line.parts if is_written else line.assigned) for word in _words(site, part, depth - 1)]


_NAME = literal(0, "name") | TITLE
_ADDED_NAME = Selector(lambda site: Given("".join(site.argument(0).names[-1:])))
_RUNS_FIRST = Declares(COMMAND, on=RECEIVER, role=Role.MIDDLEWARE)

RULES = (
    decorator("command", Declares(COMMAND, _NAME, on=RECEIVER, spelling=_word)),
    decorator("group", Declares(COMMAND, _NAME, on=RECEIVER, role=Role.GROUP, spelling=_word)),
    decorator("callback result_callback", _RUNS_FIRST, receiver=".", when=_is_bare),
    decorator("command group", _RUNS_FIRST, receiver=".", mentions=("Typer(",), when=_is_lone),
    call("Typer Group AppGroup", _group, package=("typer.", "click.", "flask.")),
    call("add_command", Declares(COMMAND, literal(1, "name") | _ADDED_NAME, arg(0), RECEIVER, spelling=_word)),
    call("add_typer", Declares(COMMAND, literal(1, "name"), arg(0), RECEIVER, spelling=_word)),
    *(kind("invoke", _invoke, receiver="runner") for kind in (call, passed)),
)
