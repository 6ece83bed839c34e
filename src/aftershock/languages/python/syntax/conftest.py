"""What a `conftest.py` says of the files to collect, as far as its syntax shows."""

import re
from typing import Final

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.python.syntax.parser import Source

_LISTS: Final = re.compile(r"(collect_ignore(?:_glob)?)(?:\s*:[^=]*)?\s*(=|\+=|\.append\(|\.extend\()")
_TAKES_BACK: Final = re.compile(rb"collect_ignore\w*\.(remove|pop|clear)|^[ \t]+collect_ignore\w*\s*=", re.MULTILINE)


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
    is_unknown = _TAKES_BACK.search(source.text)
    return {"collect_ignore": [], "collect_ignore_glob": []} if is_unknown else lists
