"""The compact form of a file's code, and of what it declares for other files.

Types and expressions share one form, since only binding can tell `a[b](c)` from a conversion. Local scopes and the
names of imports are settled already, so a body is a flat list of steps over numbered slots.
"""

from typing import Any, Final, Literal, TypeAlias

from msgspec import Struct

# The keys of `Outline.declared`, besides `./Name` for each name at the top level.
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


class _Node(Struct, array_like=True, tag=True, tag_field="tag", gc=False):
    pass


class Local(_Node, tag=0):
    slot: int


class Name(_Node, tag=1):
    name: str
    line: int


class Imported(_Node, tag=2):
    specifier: str
    qualifier: str
    """The name that the package must have; "" where the import gives it one."""
    name: str
    line: int


class Select(_Node, tag=3):
    of: "Node"
    name: str
    line: int


class Call(_Node, tag=4):
    callee: "Node"
    arguments: "list[Node]"
    spreads: bool
    line: int


class Index(_Node, tag=5):
    of: "Node"
    indexes: "list[Node]"


class Constant(_Node, tag=6):
    kind: str
    """"number", "string", "bool" or "nil"; "" for syntax that is not understood."""
    text: str = ""


class Composite(_Node, tag=7):
    type: "Node | None"
    elements: "list[tuple[str, Node | None, Node]]"
    """Each has its key as a word, its key as an expression, and its value."""
    line: int


class Closure(_Node, tag=8):
    type: "FuncOf"
    slots: list[int]
    """Of the parameters, then the results."""
    steps: "list[Node]"


class Unary(_Node, tag=9):
    operator: str
    of: "Node"


class Operation(_Node, tag=10):
    operators: list[str]
    operands: "list[Node]"
    line: int


class Assertion(_Node, tag=11):
    of: "Node"
    type: "Node"
    line: int = 0


class Sliced(_Node, tag=12):
    of: "Node"
    bounds: "list[Node]"


class ListOf(_Node, tag=13):
    item: "Node"
    length: "Node | None"


class MapOf(_Node, tag=14):
    key: "Node"
    item: "Node"
    line: int


class ChanOf(_Node, tag=15):
    item: "Node"


class FuncOf(_Node, tag=16):
    parameters: "list[Node]"
    results: "list[Node]"
    variadic: bool


class StructOf(_Node, tag=17):
    fields: "list[tuple[str, Node, bool]]"
    """Each has a name and a type, and is embedded or not."""


class InterfaceOf(_Node, tag=18):
    methods: list[tuple[str, FuncOf]]
    embedded: "list[Node]"


class Terms(_Node, tag=19):
    """A constraint that lists types: `~int | string`."""

    terms: "list[Node]"


class Fresh(_Node, tag=20):
    """The target of an assignment that declares it."""

    slot: int
    is_blank: bool = False


class Assign(_Node, tag=21):
    targets: "list[Node]"
    type: "Node | None"
    values: "list[Node]"
    line: int
    is_constant: bool = False


class Range(_Node, tag=22):
    targets: "list[Node]"
    of: "Node"


class Return(_Node, tag=23):
    values: "list[Node]"
    line: int


class Narrow(_Node, tag=24):
    """One case of a type switch on the value in `subject`."""

    slot: int
    subject: int
    types: "list[Node]"
    line: int


class Denote(_Node, tag=25):
    """A type that is declared in a function."""

    slot: int
    type: "Node"


Node: TypeAlias = (
    Local | Name | Imported | Select | Call | Index | Constant | Composite | Closure | Unary | Operation | Assertion
    | Sliced | ListOf | MapOf | ChanOf | FuncOf | StructOf | InterfaceOf | Terms | Fresh | Assign | Range | Return
    | Narrow | Denote
)  # fmt: skip

UNREAD: Final = Constant("")
NUMBER: Final = Constant("number")

Variables = list[tuple[str, Node]]
"""Type parameters with their constraints. They take the first slots."""
Loose = tuple[tuple[str, bool], ...]
"""The imports that a bare name may come from: those with a dot (True), and those whose name no use has shown."""


class Declared(Struct, array_like=True, gc=False):
    """A top-level name or a method, without positions."""

    kind: Literal["func", "method", "pointer method", "type", "alias", "var", "const"]
    package: str
    name: str
    type: Node | None
    loose: Loose
    variables: Variables = []
    value: Node | None = None
    position: int = -1
    """Which of the value's results it is, where several names share one call."""


class Stored(Struct, array_like=True, gc=False):
    """A value that is put in a field of `holder`, or with none in a package's variable."""

    package: str
    holder: Node | None
    value: Node
    loose: Loose


class Body(Struct, array_like=True, gc=False):
    """The code of one top-level declaration."""

    owners: list[str]
    kind: Literal["func", "type", "value"]
    line: int
    node: Node
    variables: Variables = []
    receiver: Node | None = None
    """A method's receiver, in the slot after the type parameters, whose constraints are those of its type."""


class Code(Struct, array_like=True, gc=False):
    package: str
    loose: Loose
    bodies: list[Body]
    tests: list[str]
    """The functions that `go test` runs, if this is a test file."""


def is_function(value: Node | None) -> bool:
    """Whether a variable's value is a closure, or one that `sync.OnceValue` or a type such as `HandlerFunc` wraps."""
    if type(value) is Call and [*map(type, value.arguments)] == [Closure]:
        callee = value.callee.of if type(value.callee) is Index else value.callee
        return isinstance(callee, Name | Imported) and callee.name.endswith(("Func", "OnceValue", "OnceValues"))
    return type(value) is Closure


def bare(node: Any, known: dict[int, Node] | None = None, depth: int = 0) -> Any:
    """A node without lines, statements and elements, so that it says only what its type depends on.

    With `known`, each local is replaced by what was declared of it.
    """
    kind = type(node)
    if kind is list or kind is tuple:
        return kind([bare(each, known, depth) for each in node])
    if kind is Local and known is not None:
        return bare(known.get(node.slot, UNREAD), known, depth + 1) if depth < 3 else UNREAD
    if kind is Closure:
        return Closure(bare(node.type, known, depth), [], [])
    if kind is Composite:
        return Composite(bare(node.type, known, depth), [], 0)
    if kind is Call and known is not None:
        return Call(bare(node.callee, known, depth), [bare(each, {}) for each in node.arguments[:1]], False, 0)
    if not isinstance(node, _Node):
        return node
    fields = node.__struct_fields__
    return kind(*[0 if field == "line" else bare(getattr(node, field), known, depth) for field in fields])
