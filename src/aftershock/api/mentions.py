"""Tell the gate, which reads no file, where the source names a changed data file."""

from msgspec.structs import replace

from aftershock.gate.selection import files_to_search_for
from aftershock.model.change import Change
from aftershock.model.graph import Graph
from aftershock.model.tree import Tree


def with_mentions(change: Change, graph: Graph, head: Tree) -> Change:
    wanted = files_to_search_for(graph, change)
    if not wanted or not graph.tests:
        return change

    from aftershock.git.mentions import find_mentions

    return replace(change, mentions=find_mentions(head, wanted, sources=graph.files))
