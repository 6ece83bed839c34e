"""Ways through a syntax tree of any grammar."""

from collections.abc import Container, Iterator

from tree_sitter import Node


def within(node: Node) -> Iterator[Node]:
    """A node and all below it in source order, without those that hold a syntax error."""
    pending = [node]
    while pending:
        node = pending.pop()
        if not node.has_error:
            yield node
        pending += reversed(node.named_children)


def around(node: Node, kinds: Container[str]) -> Node | None:
    """The nearest of some kinds above a node."""
    parent = node.parent
    while parent and parent.type not in kinds:
        parent = parent.parent
    return parent
