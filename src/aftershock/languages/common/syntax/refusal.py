"""Finds source that a grammar accepts and its language refuses, by checks that the language gives by kind of node.

A check must be certain, for every version and dialect of its language, so we err towards accepting. Checks are of
syntax and of names within one scope, never of types. Those that several languages need are made here.
"""

from collections.abc import Callable, Collection, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import Parsed, ParsedFile, operands

Path = Sequence[Node]
"""The nodes around one, from the root inwards. `Node.parent` would search from the root each time."""
Found = Iterator[tuple[Node, str]]
"""Each place at which a node is wrong, and what is wrong there."""
Check = Callable[[Parsed, Node, Path], Found]


class Refusal(NamedTuple):
    line: int
    reason: str


def first_refusal(
    source: Parsed, checks: Mapping[str, Check[Parsed]], token: Check[Parsed] | None = None
) -> Refusal | None:
    """`checks` are by the kind of a named node. `token` is given every leaf, in order."""
    path: list[Node] = []
    pending = [(source.root, 0)]
    while pending:
        node, depth = pending.pop()
        del path[depth:]
        children = node.children if token else node.named_children
        for check in (checks.get(node.type) if node.is_named else None, None if children else token):
            for place, reason in check(source, node, path) if check else ():
                return Refusal(source.line(place), reason)
        path.append(node)
        pending += [(child, depth + 1) for child in reversed(children)]
    return None


def bad_bytes(raw: bytes, encoding: str, reason: str, *, comment: bytes = b"") -> Refusal | None:
    """A null byte, or bytes that are not in an encoding. After `comment` on a line, the latter may pass."""
    if (offset := raw.find(b"\0")) >= 0:
        return Refusal(raw.count(b"\n", 0, offset) + 1, "a null byte")
    try:
        raw.decode(encoding)
    except UnicodeDecodeError as error:
        if not comment or comment not in raw[: error.start].rpartition(b"\n")[2]:
            return Refusal(raw.count(b"\n", 0, error.start) + 1, reason)
    except (LookupError, ValueError):
        pass  # a codec that is not one of text
    return None


def nearest(path: Path, kinds: Container[str]) -> Node | None:
    return next((node for node in reversed(path) if node.type in kinds), None)


def repeated(named: Iterable[tuple[Hashable, Node]], reason: str) -> Found:
    """Each node whose name an earlier one has. `{}` in the reason stands for a name, or the last part of a tuple."""
    seen = set()
    for name, node in named:
        if name in seen:
            yield node, reason.format(name[-1] if isinstance(name, tuple) else name)
        seen.add(name)


def refuse(reason: str, test: Callable[[ParsedFile, Node, Path], object]) -> Check[ParsedFile]:
    """A check that is one test of a node."""
    return lambda source, node, path: iter([(node, reason)] if test(source, node, path) else [])


def reserved(words: str, allowed_in: Container[str] = ()) -> Check[ParsedFile]:
    """For identifiers. A grammar takes a keyword for one wherever the keyword itself cannot stand."""
    keywords = frozenset(words.split())

    def check(source: ParsedFile, node: Node, path: Path) -> Found:
        if (word := source.word(node)) in keywords and path[-1].type not in allowed_in:
            yield node, f"a misplaced `{word}`"

    return check


def jump(loops: Collection[str], switches: Collection[str], functions: Collection[str]) -> Check[ParsedFile]:
    """For `break` and `continue`. Only `break` may leave one of `switches`, and neither one of `functions`."""

    def check(source: ParsedFile, node: Node, path: Path) -> Found:
        word = node.children[0].type
        outer = nearest(path, {*loops, *functions, *(switches if word == "break" else ())})
        if outer is None or outer.type in functions:
            yield node, f"`{word}` outside a loop"

    return check


def parameter_list(variadic: str) -> Check[ParsedFile]:
    """For parameters with `name` fields, of which only `_` may repeat. One of the kind `variadic` must be last."""

    def check(source: ParsedFile, node: Node, path: Path) -> Found:
        listed = operands(node)
        yield from ((each, "`...` is not on the last parameter") for each in listed[:-1] if each.type == variadic)
        names = ((source.word(name), each) for each in listed for name in each.children_by_field_name("name"))
        yield from repeated((named for named in names if named[0] not in ("_", ",")), "a repeated parameter")

    return check
