"""Find the code that runs for one test and serves others too, so that coverage names only the first of them.

Caches and wide fixtures are told by their text. We err towards too many, which only selects more tests.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Final

from aftershock.gate.selection.by_runs import WITHIN
from aftershock.languages import tooling_of
from aftershock.languages.common.project.tooling import Memoisation
from aftershock.model.facts import Trait
from aftershock.model.graph import Definition, Graph
from aftershock.model.tree import MAX_SOURCE_BYTES, Tree

# For text in lower case. Each starts with a literal, which is searched for many times faster than a choice is.
_STORE: Final = rb"(?:\[.*\] ?(?:\?\?|\|\|)?=[^=]|\.(?:set|put|add|store|setdefault|get_or_set|computeifabsent)\w*\()"
_CACHES: Final = (
    rb"\n[ \t]*(@[\w.]*(?:cache|memo|reify|lazy|once)\w*)",
    rb"(cache\w*)" + _STORE,
    rb"(memo(?!ry)\w*)" + _STORE,
    rb"= (?:[\w.]+\.)?((?:lru_)?cached?\w*|memo(?!ry)\w*)\(",
)
_GETS_THEN_SETS: Final = rb"= (?:await )?([\w.]+)\.h?get\w*\(.*\n(?:.*\n){0,12}?.*?\b\1\.(?:h?set|put|add|store)\w*\("


def caches_and_shared(graph: Graph, head: Tree, measured: Collection[str]) -> tuple[dict[str, str], set[str]]:
    """`Contexts.caches` and `Contexts.shared`."""
    set_up = {entry for test in graph.tests for entry in test.entries[1:]}
    caches: dict[str, str] = {}
    shared = set()
    paths = [path for path, file in graph.files.items() if path in measured or file.role != "auxiliary"]
    for path, content in head.read_many(paths, MAX_SOURCE_BYTES):
        lines, definitions = (content or b"").splitlines(), graph.files[path].definitions
        signs = tooling_of(path).memoisation
        text = b"\n".join([b"", *lines]).lower()
        for cache, on_instance in _caches(text, graph, definitions, signs):
            is_owned = on_instance and caches.get(cache.id) != ""
            caches[cache.id] = _constructor(graph, cache.parent, signs.initialiser) if is_owned else ""
        for _, keeper in _found((_GETS_THEN_SETS, *signs.closures), text, definitions):
            if not keeper.traits & (Trait.CASE | Trait.SUITE):
                caches.setdefault(keeper.id, WITHIN)
        shared |= {it.id for it in definitions if it.id in set_up and _is_shared(it, lines, signs)}
    return caches, shared


def _caches(
    text: bytes, graph: Graph, definitions: list[Definition], signs: Memoisation
) -> Iterator[tuple[Definition, bool]]:
    """Each with whether it keeps its result on an instance. A line break comes before every line of the text."""
    for match, keeper in _found((*_CACHES, *signs.caches, *signs.containers), text, definitions):
        if match.re.pattern not in signs.containers or _outlasts(match[1], keeper, graph, text):
            field = re.search(signs.field + b"$", text[max(0, match.start(1) - 80) : match.end(1)])
            is_field = field and re.search(re.escape(field[0]) + rb"( =|: .+ =) ", text)
            yield keeper, bool(is_field or re.match(signs.property, match[1]))


def _found(
    patterns: Iterable[bytes], text: bytes, definitions: list[Definition]
) -> Iterator[tuple[re.Match[bytes], Definition]]:
    """Each match, with the innermost definition around its first group."""
    for match in (match for pattern in patterns for match in re.finditer(pattern, text)):
        line = text.count(b"\n", 0, match.start(1))
        if around := [it for it in definitions if it.start_line <= line <= it.end_line and it.kind != "module"]:
            yield match, max(around, key=lambda it: it.start_line)


def _outlasts(container: bytes, function: Definition, graph: Graph, text: bytes) -> bool:
    """Whether what a function fills is neither its own, nor given to it anew for each call."""
    name = container.decode(errors="replace").partition(".")[0]
    used = (graph.definitions[edge.target].title.lower() for edge in graph.outgoing(function.id))
    if name in ("self", "cls", *used) or not function.is_function:
        return True
    code, word = b"\n".join(text.split(b"\n")[function.start_line : function.end_line + 1]), re.escape(container)
    if re.search(rb"[(,]\s*%s ?= ?[{[]" % word, code):  # a default, which is made once
        return True
    is_bound = re.search(rb"[(,*]\s*%s\s*[:,)=]|\n\s*%s(: .*)? = " % (word, word), code)
    return graph.definitions[function.parent].is_function and not is_bound and b"." not in container


def _constructor(graph: Graph, class_id: str, initialiser: str) -> str:
    lineage = graph.dependencies([class_id], lambda edge: edge.kind == "extends")
    return next((method for id in lineage if (method := f"{id}.{initialiser}") in graph.definitions), "")


def _is_shared(definition: Definition, lines: list[bytes], signs: Memoisation) -> bool:
    header = b"\n".join(lines[definition.start_line - 1 : definition.body_line])
    return bool(re.fullmatch(signs.shared_name, definition.title) or re.match(signs.shared_header, header))
