"""Read a whole store, in pages of the size that it allows."""

from aftershock.review.stores.graph import Contents, GraphStore, Position


def contents(store: GraphStore) -> Contents:
    """Others may write between two pages. What then lacks a node is left out, so that the whole can be imported."""
    page = store.page(Position(), store.max_items)
    found = page.contents
    if page.next is None:
        return found
    while page.next:
        page = store.page(page.next, store.max_items)
        found.nodes.extend(page.contents.nodes)
        found.edges.extend(page.contents.edges)
        found.observations.extend(page.contents.observations)
    ids = {node.id for node in found.nodes}
    return Contents(
        found.nodes,
        [edge for edge in found.edges if edge.source in ids and edge.target in ids],
        [it for it in found.observations if it.node in ids],
    )
