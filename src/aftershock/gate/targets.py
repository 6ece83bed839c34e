"""Find the definitions that a user means by a path, an id or a name. In doubt we ask, and never pick one."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Final

from aftershock.model.errors import AftershockError
from aftershock.model.graph import Definition, Graph
from aftershock.model.words import first_few

_MAX_CANDIDATES: Final = 20


@dataclass(frozen=True, slots=True)
class Target:
    name: str
    """A path or an id, in full."""
    definitions: tuple[Definition, ...]
    """Itself and all that is in it."""


def find_target(graph: Graph, text: str) -> Target:
    path = text.removeprefix("./").rstrip("/")
    if path in graph.files:
        return _file(graph, path)
    if text in graph.definitions:
        return _definition(graph, text)

    where, _, name = path.rpartition("::")
    ids = [
        definition.id
        for definition in graph.definitions.values()
        if name
        and definition.id.endswith(name)
        and (f".{definition.name}".endswith(f".{name}") or definition.title == name)
        and (not where or f"/{definition.path}".endswith(f"/{where}"))
    ]
    paths = [known for known in graph.files if known.endswith(f"/{path}")]
    inside = [file for known, file in graph.files.items() if known.startswith(f"{path}/")]
    if inside and (not ids or text.endswith("/")):
        return Target(f"{path}/", tuple(definition for file in inside for definition in file.definitions))

    candidates = sorted(ids + paths)
    if not candidates:
        raise AftershockError(f"No source file or definition is called {text!r}. {_hint(graph, name)}")
    if len(candidates) > 1:
        raise AftershockError(f"{text!r} is ambiguous. Use one of: {first_few(candidates, _MAX_CANDIDATES)}")
    return _definition(graph, ids[0]) if ids else _file(graph, paths[0])


def _file(graph: Graph, path: str) -> Target:
    return Target(path, tuple(graph.files[path].definitions))


def _definition(graph: Graph, id: str) -> Target:
    neighbours = graph.files[graph.definitions[id].path].definitions
    return Target(id, tuple(other for other in neighbours if f"{other.id}.".startswith(f"{id}.")))


def _hint(graph: Graph, name: str) -> str:
    from difflib import get_close_matches

    known: Collection[str] = graph.files.keys()
    if "/" not in name:
        known = {it.name if "." in name else it.title for it in graph.definitions.values()} | graph.files.keys()
    close = get_close_matches(name, sorted(known), n=1, cutoff=0.75)
    if close and close[0] != name:
        return f"Did you mean {close[0]!r}?"
    return "Give a source file's path, a name, or an id such as path::Class.method."
