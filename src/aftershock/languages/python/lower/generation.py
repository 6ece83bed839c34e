"""Finds the code that may make tests at run time.

That is a class with a metaclass, or code that both builds a test's name and binds a computed name.
"""

import re
from typing import Final

from aftershock.languages.python.library import GENERATES
from aftershock.model.facts import MODULE, Facts, Note

_BUILDS_NAME: Final = re.compile(rb"""est\w*(?:\{|%|["']\s*\+)""")
_STARTS_NAME: Final = re.compile(rb"""["'][tT]""")
_BINDS: Final = re.compile(rb"\bsetattr\(|\b(?:globals|locals|vars)\(\)|\btype\([^()]*,")
_METACLASS: Final = re.compile(rb"\bclass (\w+)\([^:]*\bmetaclass *= *(?! |(?:abc\.)?ABCMeta)")


def note_generators(facts: Facts, text: bytes) -> None:
    """`text` is what the facts' spans refer to."""
    holders = {match[1].decode() for match in _METACLASS.finditer(text)} if b"metaclass" in text else set()
    for match in _BUILDS_NAME.finditer(text):  # without its first letter, so that the search is for a literal
        if _STARTS_NAME.match(text, match.start() - 2):
            holders.add(_generator(facts, text, match.start()))
    for name in sorted(holders):
        if name == MODULE or name in facts.outline.shapes:
            facts.outline.notes.setdefault(name, []).append(Note(GENERATES))


def _generator(facts: Facts, text: bytes, position: int) -> str:
    """The top-level class around a built name, else the module; "" if nothing there binds it, or a test does."""
    around = [
        (each, span)
        for each in facts.declarations
        for span in each.spans
        if each.name != MODULE and span.start_byte <= position < span.end_byte
    ]
    if not around:
        return MODULE if _BINDS.search(text) else ""
    functions = [(each, span) for each, span in around if each.kind in ("function", "method")]
    function, span = (functions or around)[0]
    if function.title.startswith("test") or not _BINDS.search(text, span.start_byte, span.end_byte):
        return ""
    return around[0][0].name if around[0][0].kind == "class" else MODULE
