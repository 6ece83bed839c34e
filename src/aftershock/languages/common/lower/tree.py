"""The tree to which every statically typed language lowers its bodies, and which is kept as `Facts.code`.

It holds what decides the meaning of names, and no control flow. A language uses the nodes that it needs. Types are
nodes too, since in some languages only binding can tell the conversion `a[b](c)` from a call.
"""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, Final, TypeAlias

from msgspec import Struct
from msgspec.structs import astuple

from aftershock.model.facts import Signature

ARRAY: Final = "[]"
WILDCARD: Final = "?"

_tags: Final = count()


class Written(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A named type as the source spells it. A bounded wildcard is its bound, since only members are asked of it."""

    name: str
    args: tuple["Written", ...] = ()

    @property
    def simple(self) -> str:
        return self.name.rpartition(".")[2]


INFERRED: Final = Written("<inferred>")
"""The type of `var`, and of a lambda's bare parameter."""


class Part(Struct, array_like=True, tag=lambda name: next(_tags), tag_field="tag", gc=False):
    """A node, or a piece of one. Hot code tests `type(node) is`, since `isinstance` is slow to refuse a struct."""


# Names


class Name(Part):
    name: str
    line: int


class Local(Part):
    """A local variable that lowering has resolved already. Slots are numbered within a `Body`."""

    slot: int


class Imported(Part):
    """A member of an imported package."""

    specifier: str
    qualifier: str
    """The name that the package must have; "" where the import gives it one."""
    name: str
    line: int


class Select(Part):
    of: "Node"
    name: str
    line: int


class This(Part):
    qualifier: str = ""


class Super(Part):
    qualifier: str = ""


# Types


class TypeName(Part):
    written: Written
    line: int


class ListOf(Part):
    item: "Node"
    length: "Node | None"


class MapOf(Part):
    key: "Node"
    item: "Node"
    line: int


class ChanOf(Part):
    item: "Node"


class FuncOf(Part):
    parameters: "list[Node]"
    results: "list[Node]"
    variadic: bool


class Field(Part):
    """A struct's field, or an interface's method."""

    name: str
    type: "Node"
    is_embedded: bool = False


class StructOf(Part):
    fields: list[Field]


class InterfaceOf(Part):
    methods: list[Field]
    embedded: "list[Node]"


class Terms(Part):
    """A constraint that lists types: `~int | string`."""

    terms: "list[Node]"


# Calls and functions


class Call(Part):
    callee: "Node"
    arguments: "Sequence[Node]"
    line: int
    type_arguments: Sequence[TypeName] = ()
    spreads: bool = False
    """The last argument is a list of arguments."""
    is_uncounted: bool = False
    """It may pass more values than it has `arguments`."""


class New(Part):
    type: TypeName
    arguments: "Sequence[Node]"
    key: str = ""
    """That of the anonymous class that it declares."""
    outer: "Node | None" = None
    """The enclosing instance."""


class Delegation(Part):
    """A constructor's call of another."""

    is_super: bool
    arguments: "Sequence[Node]"
    line: int


class Reference(Part):
    """A method as a value: `Order::total`."""

    of: "Node"
    name: str
    line: int


class Lambda(Part):
    """A function that may take its parameters' types from its place."""

    parameters: "list[Variable]"
    body: "Node"
    line: int


class Closure(Part):
    """A function that spells out its type."""

    type: FuncOf
    slots: list[int]
    """Of the parameters, then the results."""
    steps: "list[Node]"


# Other expressions


class Constant(Part):
    kind: str
    """Either "string", or the language's name for another type; "" for syntax that is not understood."""
    text: str = ""


class Index(Part):
    of: "Node"
    indexes: "list[Node]"


class Sliced(Part):
    of: "Node"
    bounds: "list[Node]"


class Unary(Part):
    operator: str
    of: "Node"


class Operation(Part):
    """A whole chain such as `a + b + c`, which may be too long to nest. One operator may stand for all."""

    operators: list[str]
    operands: "list[Node]"
    line: int


class Conditional(Part):
    condition: "Node"
    consequence: "Node"
    alternative: "Node"


class Cast(Part):
    of: "Node"
    type: "Node"
    line: int = 0


class Element(Part):
    value: "Node"
    key: "Node | None" = None
    word: str = ""
    """The key, if it is one word, which may then be a field's name."""


class Composite(Part):
    """The literal of a struct or a collection."""

    type: "Node | None"
    elements: list[Element]
    line: int


class Array(Part):
    type: TypeName
    sizes: "list[Node]"
    items: "list[Node]"


class ClassLiteral(Part):
    type: TypeName


class Pattern(Part):
    type: TypeName
    name: str
    components: "Sequence[Node]" = ()


class Match(Part):
    of: "Node"
    pattern: "Node"


class Case(Part):
    labels: "list[Node]"
    steps: "list[Node]"


class Switch(Part):
    of: "Node"
    cases: list[Case]
    line: int


class Attribute(Part):
    """The use of an annotation."""

    type: TypeName
    elements: list[Element]


# Statements


class Block(Part):
    steps: "list[Node]"
    is_scope: bool = False


class Variable(Part):
    """Declares a local by name."""

    name: str
    type: TypeName
    value: "Node | None" = None


class Fresh(Part):
    """Declares a `Local`, as the target of an assignment."""

    slot: int
    is_blank: bool = False


class Assign(Part):
    targets: "list[Node]"
    values: "list[Node]"
    line: int
    type: "Node | None" = None
    is_constant: bool = False


class ForEach(Part):
    targets: "list[Node]"
    of: "Node"
    body: "Node | None" = None


class Return(Part):
    values: "list[Node]"
    line: int


class Yield(Part):
    """Gives a `Switch` its value."""

    value: "Node"


class Close(Part):
    resource: "Node"
    line: int


class Narrow(Part):
    """One case of a type switch on the value in the slot `subject`."""

    slot: int
    subject: int
    types: "list[Node]"
    line: int


class LocalType(Part):
    slot: int
    type: "Node"


class LocalClass(Part):
    name: str
    key: str


Node: TypeAlias = (
    Name | Local | Imported | Select | This | Super
    | TypeName | ListOf | MapOf | ChanOf | FuncOf | StructOf | InterfaceOf | Terms
    | Call | New | Delegation | Reference | Lambda | Closure
    | Constant | Index | Sliced | Unary | Operation | Conditional | Cast | Composite | Array | ClassLiteral
    | Pattern | Match | Switch | Attribute
    | Block | Variable | Fresh | Assign | ForEach | Return | Yield | Close | Narrow | LocalType | LocalClass
)  # fmt: skip

UNREAD: Final = Constant("")
COMPARISONS: Final = frozenset({"==", "!=", "<", "<=", ">", ">=", "&&", "||", "!"})
"""The operators that give a boolean."""


class Body(Struct, array_like=True, gc=False):
    """The code of one declaration. A language's subclass adds what its binder needs."""

    owners: list[str]
    """The qualified names of the definitions that it belongs to."""
    line: int
    node: Node
    signature: Signature | None = None


class Code(Struct, array_like=True, gc=False):
    """How each language's `Facts.code` starts, so that any can be decoded as this."""

    bodies: Sequence[Body]


def walk(node: Node) -> Iterator[Part]:
    """A node and all below it, breadth first."""
    pending: list[Any] = [node]
    for each in pending:
        if isinstance(each, Part):
            yield each
            pending += astuple(each)
        elif isinstance(each, list):
            pending += each


def last_name(node: Node | None) -> str:
    """Of a callee, or of a type such as `*store.Cache[K]`; "" if it has none."""
    while type(node) is Index or type(node) is Unary:
        node = node.of
    return node.name if type(node) is Select or type(node) is Name or type(node) is Imported else ""


def dotted_name(node: Node | None) -> str:
    """Of `a.b.c`, without a leading `this`. A part that is no name is `?`."""
    if type(node) is Select:
        return node.name if type(node.of) is This else f"{dotted_name(node.of)}.{node.name}"
    return node.name if type(node) is Name else "?"


def receiver(node: Node) -> Node | None:
    """What stands before the name in a call, a reference or a selection."""
    named = node.callee if type(node) is Call else node
    return named.of if type(named) is Select or type(named) is Reference else None
