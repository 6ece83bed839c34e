"""What templates, resources and unread tests may run. It is a search for names, so a namesake counts."""

import re
from typing import Final

from aftershock.diff.text.mentions import TEMPLATE, texts
from aftershock.languages import is_embedded, toolings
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
    """Their titles. Only the languages that have components can be called from a script or bound to an event."""
    anywhere, in_browser = set[bytes](), set[bytes]()
    pages = sorted(it for it in filter(TEMPLATE.search, tree.files) if not _is_followed(graph, it))
    for path, text in texts(tree, pages):
        if path not in graph.files:  # else its uses are edges and guesses
            anywhere.update(_NAME.findall(b" ".join(_ON_THE_SERVER.findall(text))))
        in_browser.update(_NAME.findall(b" ".join(_IN_THE_BROWSER.findall(text))))
    in_browser |= anywhere
    called = {
        language: (in_browser if tooling.component_suffixes else anywhere) | _in_unread_tests(tree, tooling.used_from)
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


def _is_followed(graph: Graph, path: str) -> bool:
    """Whether it is a component's template, whose uses are edges."""
    return is_embedded(path) and path in graph.files and bool(graph.importers(path))


def _in_unread_tests(tree: Tree, suffixes: tuple[str, ...]) -> set[bytes]:
    paths = sorted(path for path in tree.files if path.endswith(suffixes) and is_in_test_folder(path))
    return {name for _, text in texts(tree, paths) for name in _NAME.findall(text)}
