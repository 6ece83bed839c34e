"""The functions that templates and components may call. This is a search for names, so a namesake counts."""

import re
from typing import Final

from aftershock.index.files import embeds_source
from aftershock.index.mentions import TEMPLATE, texts
from aftershock.languages import EMBEDDING
from aftershock.model.graph import Graph
from aftershock.model.tree import Tree

_NAME: Final = re.compile(rb"[A-Za-z_]\w*")
_ON_THE_SERVER: Final = re.compile(rb"""\{[{%][^{}]*+ | [$*#]\{[^{}]*+ | <%[^%]*+""", re.VERBOSE)
_IN_THE_BROWSER: Final = re.compile(
    rb"""<script\b(?:[^<]++|<(?!/script))*+ | \s(?:on|[(\[*@:]|[a-z]{1,2}-)[^\s="]*+="[^"]*+ | @[a-z]++\ \([^\n]*+""",
    re.VERBOSE,
)


def spelled_in_markup(tree: Tree, graph: Graph) -> tuple[str, ...]:
    """Their titles. Only the languages that markup embeds can be called from a script or bound to an event."""
    anywhere, in_browser = set[bytes](), set[bytes]()
    for path, text in texts(tree, sorted(it for it in tree.files if TEMPLATE.search(it) or embeds_source(it))):
        if embeds_source(path):
            in_browser.update(_NAME.findall(text))
        else:
            anywhere.update(_NAME.findall(b" ".join(_ON_THE_SERVER.findall(text))))
            in_browser.update(_NAME.findall(b" ".join(_IN_THE_BROWSER.findall(text))))
    in_browser |= anywhere
    titles = set[str]()
    for file in graph.files.values() if in_browser else ():
        names = in_browser if file.language in EMBEDDING.values() else anywhere
        functions = (it for it in file.definitions if it.is_function) if file.role == "production" else ()
        titles.update(it.title for it in functions if it.title.encode(errors="replace") in names)
    return tuple(sorted(titles))
