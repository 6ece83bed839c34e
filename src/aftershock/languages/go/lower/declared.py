"""What a Go file's facts hold: its code, and the values of `Outline.declared` with their keys."""

from collections.abc import Sequence
from typing import Any, Final, Literal

from msgspec import Struct

from aftershock.languages.common.lower import tree
from aftershock.languages.common.lower.tree import UNREAD, Node

# The keys, besides `./Name` for each name at the top level.
FILES: Final = "<files>"  # in a folder: each file's package name
CONSTRAINT: Final = "<constraint>"  # in a folder: that of each file which has one, without spaces
IMPORTS: Final = "<imports>"  # in a folder: each file's specifiers
GENERATES: Final = "<generates>"  # in a folder: True for each file with a `//go:generate` line
STARTS: Final = "<starts>"  # in a folder: the definitions that run before any test
EXPORTS: Final = "<exports>"  # in a folder: the names that importers can use
METHODS: Final = "."  # in a folder, after a type's name: its methods
ALIASES: Final = "="  # in a folder, before a type's name: its aliases there, which may have methods
HAS: Final = "has:"  # + a method's name: the types and interfaces that declare it
WANTS: Final = "wants:"  # + a method's name: the interfaces whose first method it is
EMBEDS: Final = "embeds:"  # + a type's name: the types that embed it, or that are defined as it
HOLDS: Final = "holds:"  # + the name of a field or a package's variable: what may be a function that is put there

_MAX_LOCALS: Final = 3
"""How many locals a stored value is followed through."""

Loose = tuple[tuple[str, bool], ...]
"""The imports that a bare name may come from: those with a dot (True), and those whose name no use has shown."""


class Declared(Struct, array_like=True, gc=False):
    """A top-level name or a method, without positions."""

    kind: Literal["func", "method", "pointer method", "type", "alias", "var", "const"]
    package: str
    name: str
    type: Node | None
    variables: Sequence[tree.Field] = ()
    """Type parameters with their constraints. They take the first slots."""
    value: Node | None = None
    position: int = -1
    """Which of the value's results it is, where several names share one call."""
    loose: Loose = ()

    @property
    def is_function(self) -> bool:
        return self.kind == "func" or is_closure(self.value)


class Stored(Struct, array_like=True, gc=False):
    """A value that is put in a field of `holder`, or with none in a package's variable."""

    package: str
    holder: Node | None
    value: Node
    loose: Loose


class Body(tree.Body):
    kind: Literal["func", "type", "value"] = "func"
    variables: Sequence[tree.Field] = ()
    receiver: Node | None = None
    """A method's receiver, in the slot after the type parameters, whose constraints are those of its type."""


class Code(tree.Code):
    bodies: Sequence[Body]
    package: str
    loose: Loose
    tests: list[str]
    """The functions that `go test` runs, if this is a test file."""


def is_closure(value: Node | None) -> bool:
    """Whether a variable's value is a closure, or one that `sync.OnceValue` or a type such as `HandlerFunc` wraps."""
    if type(value) is tree.Call and [*map(type, value.arguments)] == [tree.Closure]:
        callee = value.callee.of if type(value.callee) is tree.Index else value.callee
        is_named = isinstance(callee, tree.Name | tree.Imported)
        return is_named and tree.last_name(callee).endswith(("Func", "OnceValue", "OnceValues"))
    return type(value) is tree.Closure


def bare(node: Any, known: dict[int, Node] | None = None, depth: int = 0) -> Any:
    """A node without lines, statements and elements, so that it says only what its type depends on.

    With `known`, each local is replaced by what was declared of it.
    """
    kind = type(node)
    if kind is list:
        return [bare(each, known, depth) for each in node]
    if kind is tree.Local and known is not None:
        return bare(known.get(node.slot, UNREAD), known, depth + 1) if depth < _MAX_LOCALS else UNREAD
    if kind is tree.Closure:
        return tree.Closure(bare(node.type, known, depth), [], [])
    if kind is tree.Composite:
        return tree.Composite(bare(node.type, known, depth), [], 0)
    if kind is tree.Call and known is not None:
        return tree.Call(bare(node.callee, known, depth), [bare(each, {}) for each in node.arguments[:1]], 0)
    if not isinstance(node, tree.Part):
        return node
    fields = node.__struct_fields__
    return kind(*[0 if field == "line" else bare(getattr(node, field), known, depth) for field in fields])
