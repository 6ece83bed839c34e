"""What evaluating an operation can find: a reason for an edge, or something else that the file's graph records."""

from typing import Any, Final

from msgspec import Struct

from aftershock.model.graph import Basis, Confidence, EdgeKind

Reason = int

EDGES: Final[dict[Reason, tuple[EdgeKind, Confidence, int]]] = {}
"""The edge that each reason makes."""


def _reason(kind: EdgeKind, confidence: Confidence, basis: int) -> Reason:
    reason = len(EDGES)
    EDGES[reason] = kind, confidence, basis
    return reason


# Of several reasons for one edge, the first in this list is kept.
CALLS: Final = _reason("calls", "exact", Basis.WRITTEN)
NAMES: Final = _reason("references", "exact", Basis.WRITTEN)
DECORATES: Final = _reason("references", "exact", Basis.DECORATOR)
CALLS_BY_FLOW: Final = _reason("calls", "inferred", Basis.WRITTEN)
CALLS_OVERRIDE: Final = _reason("calls", "inferred", Basis.DISPATCH)
CALLS_BACK: Final = _reason("calls", "inferred", Basis.CALLBACK)
NAMES_BY_FLOW: Final = _reason("references", "inferred", Basis.WRITTEN)
DECORATES_BY_FLOW: Final = _reason("references", "inferred", Basis.DECORATOR)
NAMES_OVERRIDE: Final = _reason("references", "inferred", Basis.DISPATCH)
CONTAINS: Final = _reason("references", "exact", Basis.CONTAINS)
MAY_CALL_OVERRIDE: Final = _reason("calls", "possible", Basis.DISPATCH)
MAY_CALL_BACK: Final = _reason("calls", "possible", Basis.CALLBACK)
MAY_NAME_OVERRIDE: Final = _reason("references", "possible", Basis.DISPATCH)
HOOK: Final = _reason("calls", "possible", Basis.HOOK)
REFLECTS: Final = _reason("calls", "possible", Basis.REFLECTED)
INCIDENTAL: Final = _reason("calls", "possible", Basis.INCIDENTAL)
INSPECTS: Final = _reason("references", "exact", Basis.INCIDENTAL)

# The other sorts of finding, each with what is found.
OUTSIDE: Final = 100  # dotted names
GUESS: Final = 101  # one member's name, and whether it is called
MISSING: Final = 102  # each a `Missing`
MISFIT: Final = 103  # one target, the count of positional arguments, and the keywords
HANDLER: Final = 104  # one namespace's name, and the definition that is registered for it
REGISTERS: Final = 105  # one namespace's name, and a handler that requests may stand for
REQUESTS: Final = 106  # one namespace's name, and what a test asks of it
ENDPOINT: Final = 107  # one `EndpointFact`
NAMING: Final = 108  # one declaration or use of a framework's name


class Finding(Struct, gc=False):
    sort: int
    what: Any
    """For an edge, the ids of its targets."""
    line: int
    step: int
    """The register of the operation that found it."""
