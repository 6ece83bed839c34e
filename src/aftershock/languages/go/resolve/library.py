"""What is known of code outside the repository: the predeclared names, and the table in `library.txt`."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Final

import msgspec

from aftershock.languages.common.resolve.binding import HERE
from aftershock.languages.go.lower.declared import Declared
from aftershock.languages.go.resolve import types as t

LISTED_WHOLE: Final = frozenset({"sync", "sync/atomic", "unique", "weak"})
"""The packages whose structs have no members but those in the table."""

CALLED_BACK: Final = frozenset(
    """
    String GoString Format Error Unwrap Is As Timeout Temporary LogValue ServeHTTP RoundTrip Header WriteHeader Flush
    Len Less Swap Push Pop Read ReadAt ReadByte ReadFrom Write WriteAt WriteByte WriteString WriteTo Seek Close Open
    Scan Value Set IsZero Lock Unlock Deadline Done Err GobEncode GobDecode AppendText AppendBinary
    Accept Addr
    """.split()  # noqa: SIM905
)
"""The methods that the standard library looks for in the values that it is given."""
_CODEC: Final = re.compile(r"(Marshal|Unmarshal)\w*")

_ONLY_LOOKS: Final = re.compile(
    r"""(fmt|log|errors|testing|context|sync|slices|maps|sort|cmp|bytes|strings|unsafe|runtime|C)\.
    | (encoding|container|sync)/ | reflect\.(DeepEqual|TypeOf) | net/http\.Server\(
    | (net/http(/httptest)?|io|bufio|os)\.\w+$
    | [^()]*(testify/(assert|require|suite)|go-cmp|go-spew|gotest\.tools|gomega|/errors)\b
    | .*\.(Print|Debug|Info|Warn|Error|Fatal|Panic|Trace|Log)(f|w|ln|Context)?$""",
    re.VERBOSE,
)

_SPAWNS: Final = {"os/exec.Command": 0, "os/exec.CommandContext": 1, "os.StartProcess": 0}
"""Each with the place of the argument that names the program."""
_OTHERS_PROGRAMS: Final = frozenset(
    {"git", "cat", "cp", "diff", "echo", "false", "gofmt", "ls", "openssl", "ps", "sleep", "tar", "true", "uname"}
)

_BASIC: Final = """
    bool string int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 uintptr float32 float64 complex64 complex128
    """
_BUILTINS: Final = (
    "append cap clear close complex copy delete imag len make max min new panic print println real recover"
)

UNIVERSE: Final[dict[str, t.Type]] = {
    **{name: t.Denotes(t.Basic(name)) for name in _BASIC.split()},
    **{name: t.Builtin(name) for name in _BUILTINS.split()},
    "byte": t.Denotes(t.Basic("uint8")),
    "rune": t.Denotes(t.Basic("int32")),
    "any": t.Denotes(t.ANY),
    "comparable": t.Denotes(t.ANY),
    "error": t.Denotes(t.Named(t.Package("builtin", "", True), "error")),
    "_": t.UNKNOWN,
    "nil": t.NIL,  # the grammar takes it for a type's name in a type switch
}


def is_called_back(method: str) -> bool:
    return method in CALLED_BACK or bool(_CODEC.fullmatch(method))


def only_looks(dotted: str) -> bool:
    """Whether an outside function runs no methods of its arguments but those that `is_called_back`."""
    return bool(_ONLY_LOOKS.match(dotted))


def may_start_ours(dotted: str, arguments: Sequence[t.Type]) -> bool:
    """Whether a call starts a process that may run the repository's code."""
    place = _SPAWNS.get(dotted, len(arguments))
    return place < len(arguments) and t.text_of(arguments[place]) not in _OTHERS_PROGRAMS


def describes(specifier: str) -> bool:
    return specifier in _sources()


def declared(specifier: str, key: str) -> list[Declared]:
    encoded = _outline(specifier).get(HERE + key)
    return msgspec.msgpack.decode(encoded, type=list[Declared]) if encoded else []


@cache
def _sources() -> dict[str, str]:
    text = files(__package__).joinpath("library.txt").read_text(encoding="utf-8")
    return dict(part.split("\n", 1) for part in text.split("\npackage ")[1:])


@cache
def _outline(specifier: str) -> dict[str, bytes]:
    from aftershock.languages.go.lower.extraction import extract

    return extract(".go", f"package library\n{_sources()[specifier]}".encode()).outline.declared
