"""Small graphs of files that import each other."""

from aftershock.review.stores.graph import Batch, Edge, Hop, Node, node_id
from aftershock.review.stores.walk import walk

IMPORTS, IMPORTERS = Hop("IMPORTS", "out"), Hop("IMPORTS", "in")


def file(path):
    return Node(node_id("FILE", path), "FILE", path)


def edge(source, target, weight=0):
    return Edge(file(source).id, "IMPORTS", file(target).id, weight)


def fill(store, *pairs):
    nodes = [file(path) for pair in pairs for path in pair[:2]]
    store.write(Batch(ensure=nodes, link=[edge(*pair) for pair in pairs]))


def walked(store, hops=(IMPORTS,), depth=9, nodes=99, edges=99):
    found = walk(store, "files", [file("a").id], hops, max_depth=depth, max_nodes=nodes, max_edges=edges)
    assert (found.receipt.nodes, found.receipt.edges) == (len(found.nodes), len(found.edges))
    return "".join(node.key for node in found.nodes), found.receipt.edges, found.receipt.depth, found.receipt.cut
