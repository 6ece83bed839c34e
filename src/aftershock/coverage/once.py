"""Find the code that runs for one test and serves others too, so that coverage names only the first of them.

Caches and wide fixtures are told by their text. We err towards too many, which only selects more tests.
"""

import re
from collections.abc import Collection, Iterator
from typing import Final

from aftershock.model.graph import Definition, Graph
from aftershock.model.tree import Tree

MAX_BYTES: Final = 2 * 1024 * 1024

_KEEPS: Final = re.compile(
    rb"""^[ \t]*(?P<decorator>@[\w.]*(?:cache|memo|reify|lazy|once)\w*)
    | ^[ \t]*(?:global|nonlocal)[ ]
    | \bif[ ](?:not[ ])?(?P<field>\w+\.[\w.]+)(?:[ ]is[ ]None)?:\s+(?P=field)[ ]=
    | \bif[ ][^\n:]+[ ]not[ ]in[ ](?P<table>[\w.]+):\s+(?P=table)\[
    | (?P<named>(?:self\._*)?(?:cache|memo)\w*)(?:\[|\(|\.(?:get|setdefault)\()""",
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_OF_INSTANCE: Final = re.compile(rb"@(?!.*class).*(property|reify)")
_WIDE_SCOPE: Final = re.compile(rb"""\bscope\s*=\s*(?!\s|["']function)|\*\*""")
_SHARED_SET_UP: Final = re.compile(r"(set_?up|tear_?down)_?(class|module|testdata)", re.IGNORECASE)


def caches_and_shared(graph: Graph, head: Tree, measured: Collection[str]) -> tuple[dict[str, str], set[str]]:
    """`Contexts.caches` and `Contexts.shared`."""
    set_up = {entry for test in graph.tests for entry in test.entries[1:]}
    caches: dict[str, str] = {}
    shared = set()
    paths = [path for path, file in graph.files.items() if path in measured or file.role != "auxiliary"]
    for path, content in head.read_many(paths, MAX_BYTES):
        lines, definitions = (content or b"").splitlines(), graph.files[path].definitions
        for cache, on_instance in _caches(b"\n".join(lines), definitions):
            caches[cache.id] = _constructor(graph, cache.parent) if on_instance and caches.get(cache.id) != "" else ""
        shared |= {it.id for it in definitions if it.id in set_up and _is_shared(it, lines)}
    return caches, shared


def _caches(text: bytes, definitions: list[Definition]) -> Iterator[tuple[Definition, bool]]:
    """Each with whether it keeps its result on an instance."""
    line, offset = 1, 0
    for match in _KEEPS.finditer(text):
        line, offset = line + text.count(b"\n", offset, match.start()), match.start()
        if around := [it for it in definitions if it.start_line <= line <= it.end_line and it.kind != "module"]:
            store = match["field"] or match["table"] or match["named"] or b""
            is_field = re.fullmatch(rb"self\.\w+", store) and re.search(re.escape(store) + rb"( =|: .+ =) ", text)
            on_instance = is_field or _OF_INSTANCE.match(match["decorator"] or b"")
            yield max(around, key=lambda it: it.start_line), bool(on_instance)


def _constructor(graph: Graph, class_id: str) -> str:
    lineage = [class_id]
    for id in lineage:  # grows as it goes
        if f"{id}.__init__" in graph.definitions:
            return f"{id}.__init__"
        lineage += [edge.target for edge in graph.outgoing(id) if edge.kind == "extends" and edge.target not in lineage]
    return ""


def _is_shared(definition: Definition, lines: list[bytes]) -> bool:
    header = b"\n".join(lines[definition.start_line - 1 : definition.body_line])
    return bool(_SHARED_SET_UP.fullmatch(definition.title) or _WIDE_SCOPE.search(header.partition(b"def ")[0]))
