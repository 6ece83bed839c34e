"""What templates, components, resources and unread tests may run. It is a search for names, so a namesake counts."""

import re
from typing import Final

from aftershock.diff.text.mentions import TEMPLATE, texts
from aftershock.index.files import embeds_source
from aftershock.languages import EMBEDDING, toolings
from aftershock.model.graph import Graph
from aftershock.model.paths import is_in_test_folder
from aftershock.model.tree import Tree

_NAME: Final = re.compile(rb"[A-Za-z_]\w*")
_RESOURCE: Final = re.compile(r"(^|/)resources/(META-INF/.*|.*\.(xml|properties|ya?ml))$")
_CLASS: Final = re.compile(rb"(?<=[a-z0-9])\.([A-Z]\w*)")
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
            if path not in graph.files:  # else its uses are edges and guesses
                anywhere.update(_NAME.findall(b" ".join(_ON_THE_SERVER.findall(text))))
            in_browser.update(_NAME.findall(b" ".join(_IN_THE_BROWSER.findall(text))))
    in_browser |= anywhere
    called = {
        language: (in_browser if language in EMBEDDING.values() else anywhere)
        | _in_unread_tests(tree, tooling.used_from)
        for language, tooling in toolings().items()
    }
    resources = texts(tree, sorted(filter(_RESOURCE.search, tree.files)))
    classes = {name for _, text in resources for name in _CLASS.findall(text)}
    titles = {
        it.title
        for file in graph.files.values()
        if file.role == "production" and file.language in called and (classes or called[file.language])
        for it in file.definitions
        if it.is_function or it.kind == "class"
        if it.title.encode(errors="replace") in (called[file.language] if it.is_function else classes)
    }
    return tuple(sorted(titles))


def _in_unread_tests(tree: Tree, suffixes: tuple[str, ...]) -> set[bytes]:
    paths = sorted(path for path in tree.files if path.endswith(suffixes) and is_in_test_folder(path))
    return {name for _, text in texts(tree, paths) for name in _NAME.findall(text)}
