"""A graph in the form that a surface keeps it."""

from collections.abc import Mapping
from typing import Final, get_args

from aftershock.model.endpoints import Endpoint
from aftershock.model.graph import Basis, Confidence, EdgeKind, FileGraph, Graph, is_request
from aftershock.model.system.surface import Case, Link, Member, Node, Offer, Surface, Taken, Uses

CONFIDENCES: Final[tuple[Confidence, ...]] = get_args(Confidence)
EXACT, INFERRED, POSSIBLE = range(3)
KINDS: Final[tuple[EdgeKind, ...]] = get_args(EdgeKind)
CALLS, REFERENCES, EXTENDS, IMPORTS = range(4)

_NOT_RUN: Final = frozenset({Basis.TYPES, Basis.PROGRAM, Basis.REGISTERS})


def surface_of(repo: str, commit: str, graph: Graph, offer: Offer, uses: Mapping[str, Uses] | None = None) -> Surface:
    """Without `uses` it serves only as a provider, and so has no tests."""
    files = [file for file in graph.files.values() if uses is not None or file.role != "test"]
    places = {each.id: place for place, each in enumerate(each for file in files for each in file.definitions)}
    nodes, handlers = [], {}
    for file in files:
        guessed: dict[str, list[Member]] = {}
        for guess in file.guesses if uses is None else ():
            how = Taken.UNKNOWN | (Taken.CALLED if guess.called else 0)
            guessed.setdefault(guess.source, []).append(Member(guess.name, guess.line, how))
        for each in file.definitions:
            links = tuple(
                Link(places[it.target], it.line, CONFIDENCES.index(it.confidence), it.basis, KINDS.index(it.kind))
                for it in graph.outgoing(each.id)
                if it.basis not in _NOT_RUN and it.target in places
            )
            own = (uses or {}).get(each.id) or Uses(tuple(guessed.get(each.id, ())))
            line = each.start_line
            nodes.append(
                Node(each.path, each.name, each.kind, line, file.role, each.traits, links, own.members, own.takes)
            )
            if (keys := graph.guess_keys(each)) and is_request(keys[0][1]):
                handlers[each.id] = keys[0][1]
    tests = (
        Case(test.id, test.path, tuple(places[entry] for entry in test.entries if entry in places))
        for file in files
        for test in file.tests
    )
    return Surface(
        repo,
        commit,
        offer,
        tuple(nodes),
        tuple(sorted(tests)),
        tuple(each for file in files for each in file.endpoints if _counts(graph, file, each)),
        dict(sorted({file.path.rpartition(".")[2]: file.language for file in files}.items())),
        tuple(sorted({*graph.left_out, *(file.path for file in files if file.problem)})),
        handlers,
    )


def _counts(graph: Graph, file: FileGraph, endpoint: Endpoint) -> bool:
    """A generated client's calls count too, if anything but a test makes them."""
    if file.role == "auxiliary" and endpoint.role == "consumes":
        return any(graph.role(edge.source) == "production" for edge in graph.incoming(endpoint.definition))
    return file.role == "production"
