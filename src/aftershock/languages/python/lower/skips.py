"""The code that switches tests off whatever happens. Under any condition it counts for nothing: the test may run."""

import re
from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.python.library import STOPS
from aftershock.languages.python.lower.expressions import Expressions
from aftershock.languages.python.syntax.parser import Source
from aftershock.model.facts import MODULE

_SKIPS: Final = re.compile(
    r"(pytest\.(skip|xfail)|self\.skipTest|(unittest|nose)[\w.]*\.SkipTest|pytest\.skip\.Exception)"
)
_STARTS: Final = (b"pytest.", b"self.skipTest", b"raise ", b"skip", b"xfail")
_LISTS: Final = re.compile(r"(collect_ignore(?:_glob)?)(?:\s*:[^=]*)?\s*(=|\+=|\.append\(|\.extend\()")
_TAKES_BACK: Final = re.compile(rb"collect_ignore\w*\.(remove|pop|clear)|^[ \t]+collect_ignore\w*\s*=", re.MULTILINE)


def note_stop(code: Expressions, name: str, statement: Node) -> None:
    """`statement` is the first of a function, or at the top level of a module."""
    if (
        code.text.startswith(_STARTS, statement.start_byte)
        and statement.type != "block"
        and (parts := operands(statement))
    ):
        callee = parts[0].children[0] if parts[0].type == "call" else parts[0]
        function = statement.parent and statement.parent.parent
        if _SKIPS.fullmatch(code.qualified(callee)) and is_unconditional(function or statement):
            code.build.note(name, STOPS)


def note_module_stop(code: Expressions) -> None:
    if b"allow_module_level" in code.text or b"SkipTest" in code.text:
        for statement in code.source.root.named_children:
            note_stop(code, MODULE, statement)


def is_unconditional(node: Node) -> bool:
    """Of code in the body of a module or a class."""
    above = node.parent
    while above and above.type not in ("module", "block"):
        above = above.parent
    return not above or not above.parent or above.parent.type == "class_definition"


def ignored_by(conftest: bytes) -> dict[str, list[str]]:
    """The literal entries that `collect_ignore` and `collect_ignore_glob` are sure to have, for each that is set."""
    source = Source(".py", conftest)
    lists: dict[str, list[str]] = {}
    for statement in operands(source.root):
        if statement.type == "expression_statement" and (match := _LISTS.match(source.word(statement))):
            value = operands(operands(statement)[0])[-1]
            if value.type == "argument_list" and match[2] == ".extend(":
                value = next(iter(operands(value)), value)
            items = operands(value) if value.type in ("list", "tuple", "argument_list") else []
            kept = [] if match[2] == "=" else lists.get(match[1], [])
            lists[match[1]] = [*kept, *filter(None, map(source.literal, items))]
    return (
        {name: [] for name in ("collect_ignore", "collect_ignore_glob")} if _TAKES_BACK.search(source.text) else lists
    )
