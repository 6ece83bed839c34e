"""What a binder shows to the rules of frameworks: calls, and the values that pass through them, in neutral terms."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from aftershock.languages.common.lower import tree
from aftershock.languages.common.resolve.uses import Uses


class Value(NamedTuple):
    outside: str = ""
    """The dotted name by which an outside value was reached, with `()` for each call: `net/http.NewServeMux()`."""
    text: str = tree.HOLE
    functions: Sequence[str] = ()
    """The ids of the functions that the expression names; for a closure, of the definition around it."""
    router: str = ""
    """Which router it is, or is a group of. Only an observer sets this and what follows; the binder passes them on."""
    prefix: str = ""
    """What the group adds to that router's paths."""
    verbs: tuple[str, ...] = ()


class CallSite(ABC):
    """A call, or the making of an outside type's value."""

    node: tree.Node
    callee: Value
    """Its `outside` is "" for the repository's own code. A method has its receiver's `router`."""
    line: int
    arguments: Sequence[Value] = ()
    """Empty where the binder does not follow values."""
    targets: Sequence[str] = ()
    """The ids of the repository's functions that it names as its callee."""

    @property
    def name(self) -> str:
        return self.callee.outside.rpartition(".")[2]

    @abstractmethod
    def text(self, node: tree.Node) -> str:
        """The string that an expression here stands for, by its literals and constants."""

    def methods(self, place: int, name: str) -> Sequence[str]:
        """The ids of the methods of that name that one of `arguments` has."""
        return ()


class Observer:
    """Is told of one file's code, in order. `uses.sources` are the definitions that the code belongs to."""

    def __init__(self, uses: Uses) -> None:
        self.uses = uses

    def on_call(self, site: CallSite) -> Value | None:
        """May give the outside value that the call returns."""
        return None

    def closure_parameters(self, site: CallSite) -> Sequence[Value]:
        """What a call passes to the closure that follows the `arguments` which it has so far."""
        return ()

    def on_parameter(self, place: int, value: Value) -> Value:
        """A function has a parameter of an outside type. Gives the value that it holds."""
        return value

    def on_return(self, value: Value, line: int) -> None:
        """A function returns an outside value."""

    def on_body_end(self) -> None: ...
