"""Small graphs of files that import each other."""

from aftershock.review.stores.interface import Batch, Edge, Hop, Node, node_id

IMPORTS, IMPORTERS = Hop("IMPORTS", "out"), Hop("IMPORTS", "in")


def file(path):
    return Node(node_id("FILE", path), "FILE", path)


def edge(source, target, weight=0):
    return Edge(file(source).id, "IMPORTS", file(target).id, weight)


def fill(store, *pairs):
    nodes = [file(path) for pair in pairs for path in pair[:2]]
    store.write(Batch(ensure=nodes, link=[edge(*pair) for pair in pairs]))


def imported_by_a(store):
    return "".join(node.key for _, node in store.follow([file("a").id], [IMPORTS], 99))
