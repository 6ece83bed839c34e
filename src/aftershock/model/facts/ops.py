"""The operations of the register language that a file's code is lowered to.

Operation `n` of a block fills register `FIRST_REGISTER + n`, and its operands name earlier registers. An operation's
class is its opcode. It is stored as an array that starts with the class's tag, which keeps the cache small.
"""

from msgspec import Struct

from aftershock.model.wiring import Declare, Finding, Meaning

Register = int


class _Op(Struct, frozen=True, array_like=True, gc=False):
    """Wherever an operation has `flags`, they are bits of `CallKind`."""


# Expressions


class Name(_Op, frozen=True, tag=0):
    """Reads a key of `Outline.symbols`, or a name that the file never binds."""

    key: str
    line: int
    flags: int


class Member(_Op, frozen=True, tag=1):
    holder: Register
    name: str
    line: int
    flags: int


class Call(_Op, frozen=True, tag=2):
    callee: Register
    arguments: tuple[Register, ...]
    keywords: tuple[str, ...]
    """The names of the last arguments."""
    line: int
    flags: int


class Receiver(_Op, frozen=True, tag=3):
    """`self` or `this`."""

    shape: str
    is_static: bool
    """Whether it is the class itself."""


class Super(_Op, frozen=True, tag=4):
    """The receiver as its bases see it."""

    shape: str
    is_static: bool


class Parameter(_Op, frozen=True, tag=5):
    name: str


class Union(_Op, frozen=True, tag=6):
    values: tuple[Register, ...]


class Item(_Op, frozen=True, tag=7):
    holder: Register
    access: int
    """One of `Access`."""
    line: int


class Collection(_Op, frozen=True, tag=8):
    site: str
    """A name for the place in the file that makes it."""
    values: tuple[Register, ...]


class Function(_Op, frozen=True, tag=9):
    """A function as a value, by its key in `Outline.signatures`."""

    key: str


class Object(_Op, frozen=True, tag=10):
    site: str


class Typed(_Op, frozen=True, tag=11):
    """A value that an annotation or a cast describes."""

    type_index: int
    """Into `Block.types`."""
    value: Register


class Prefixed(_Op, frozen=True, tag=12):
    """A member whose name is computed, and starts with `prefix`, which may be empty."""

    holder: Register
    prefix: str
    line: int


class Named(_Op, frozen=True, tag=13):
    """What a dotted name in a string stands for."""

    ref: tuple[str, ...]
    line: int
    meaning: Meaning = Meaning.TARGET


# Statements


class StoreName(_Op, frozen=True, tag=14):
    key: str
    value: Register


class StoreMember(_Op, frozen=True, tag=15):
    holder: Register
    name: str
    value: Register
    line: int


class StoreItem(_Op, frozen=True, tag=16):
    holder: Register
    value: Register
    line: int


class Return(_Op, frozen=True, tag=17):
    value: Register


class Yield(_Op, frozen=True, tag=18):
    value: Register


class Mention(_Op, frozen=True, tag=19):
    """A dotted name in an annotation: it must exist, and makes no edge."""

    ref: tuple[str, ...]
    line: int


class Spread(_Op, frozen=True, tag=20):
    """An object takes over the members of `value`."""

    holder: Register
    value: Register


class Publish(_Op, frozen=True, tag=21):
    """Declares a name for a framework. `value` holds the routers, and a collection of the handlers."""

    declaration: Declare
    value: Register


class Report(_Op, frozen=True, tag=22):
    """Anything else that a framework's rule found, such as the use of a name."""

    finding: Finding
    line: int


Op = (Name | Member | Call | Receiver | Super | Parameter | Union | Item | Collection | Function | Object | Typed) | (
    Prefixed | Named | StoreName | StoreMember | StoreItem | Return | Yield | Mention | Spread | Publish | Report
)
