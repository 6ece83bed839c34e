"""Find the code that runs for one test and serves others too, so that coverage names only the first of them.

Caches and wide fixtures are told by their text. Code that we cannot see may be a cache too, if it decorates a function
or is given one. We err towards too many, which only selects more tests.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import accumulate
from typing import Final

from aftershock.gate.selection.by_runs import WITHIN, WRAPPED
from aftershock.languages import tooling_of
from aftershock.languages.common.project.tooling import Memoisation
from aftershock.model.facts import Trait
from aftershock.model.graph import Basis, Definition, FileGraph, Graph
from aftershock.model.tree import MAX_SOURCE_BYTES, Tree

# For text in lower case. Each starts with a literal, which is searched for many times faster than a choice is.
_STORE: Final = rb"(?:\[.*\] ?(?:\?\?|\|\|)?=[^=]|\.(?:set|put|add|store|setdefault|get_or_set|computeifabsent)\w*\()"
_CACHES: Final = (
    rb"\n[ \t]*(@[\w.]*(?:cache|memo|reify|lazy|once)\w*)",
    rb"(cache\w*)" + _STORE,
    rb"(memo(?!ry)\w*)" + _STORE,
    rb"= (?:[\w.]+\.)?((?:lru_)?cached?\w*|memo(?!ry)\w*)\(",
)
_GETS_THEN_SETS: Final = (
    rb"= (?:await )?([\w.]+)\.[ahm]?get(?:_?(?:many|item|ifpresent))?\([^)].*\n(?:.*\n){0,12}?"
    rb".*?\b\1\.[ahm]?(?:set|put|add|store)(?:_?(?:many|item|ex|nx))?\("
)
_DECORATOR: Final = re.compile(rb"(?m)^\s*@(?:\w+\.)*(\w+)")
_DEFINITION: Final = re.compile(rb"\bdef ")
_PLAIN_DECORATORS: Final = frozenset(
    "overload override final abstractmethod staticmethod classmethod property setter deleter wraps contextmanager "  # noqa: SIM905
    "asynccontextmanager".split()
)
_INERT: Final = re.compile(r"(typing\w*|types|inspect|collections|asyncio)\.|functools\.(?!.*cache)")
_LONGEST_CALL: Final = 400
_CALLEE: Final = re.compile(rb"(\w+)(?:<[^()]*>)?\Z")
_STATEMENT: Final = re.compile(rb"\s*(?:await )?\w[\w.]*")
_GOES_ON: Final = (b"(", b",", b"=", b"=>", b"->", b"[", b"?")
_RUNS_ONCE: Final = re.compile(rb"once|\.do\Z")
_KEEPS_NOTHING: Final = re.compile(
    rb"(flat)?map\w*|filter|reduce|sort\w*|min|max|any\w*|all\w*|some|every|find(last)?(index)?|foreach|then|catch|finally"
    rb"|sub|replace(all)?|partial|wraps|update_wrapper|cast|isinstance|[gs]etattr|property|(static|class)method|orelse\w*|promise|if|in|return"
)
"""What the languages themselves offer."""


def caches_and_shared(graph: Graph, head: Tree, measured: Collection[str]) -> tuple[dict[str, str], set[str]]:
    """`Contexts.caches` and `Contexts.shared`."""
    set_up = {entry for test in graph.tests for entry in test.entries[1:]}
    caches: dict[str, str] = {}
    shared = set()
    paths = [path for path, file in graph.files.items() if path in measured or file.role != "auxiliary"]
    for path, content in head.read_many(paths, MAX_SOURCE_BYTES):
        lines, definitions = (content or b"").splitlines(), graph.files[path].definitions
        signs = tooling_of(path).memoisation
        text = b"\n".join([b"", *lines]).lower()
        for cache, on_instance in _caches(text, graph, definitions, signs):
            is_owned = on_instance and caches.get(cache.id) != ""
            caches[cache.id] = _constructor(graph, cache.parent, signs.initialiser) if is_owned else ""
        caches |= {id: WRAPPED for id in _wrapped(graph, definitions, lines) if caches.get(id) != ""}
        for keeper in _handing_out(text, graph, graph.files[path], signs):
            caches.setdefault(keeper.id, WITHIN)
        shared |= {it.id for it in definitions if it.id in set_up and _is_shared(it, lines, signs)}
    bodies = {test.entries[0] for test in graph.tests if test.entries}  # only the runner calls those
    return {id: it for id, it in caches.items() if id not in bodies}, shared


def _caches(
    text: bytes, graph: Graph, definitions: list[Definition], signs: Memoisation
) -> Iterator[tuple[Definition, bool]]:
    """Each with whether it keeps its result on an instance. A line break comes before every line of the text."""
    for match, keeper in _found((*_CACHES, *signs.caches, *signs.containers), text, definitions):
        if match.re.pattern not in signs.containers or _outlasts(match[1], keeper, graph, text):
            field = re.search(signs.field + b"$", text[max(0, match.start(1) - 80) : match.end(1)])
            is_field = field and re.search(re.escape(field[0]) + rb"( =|: .+ =) ", text)
            yield keeper, bool(is_field or re.match(signs.property, match[1]))


def _wrapped(graph: Graph, definitions: list[Definition], lines: list[bytes]) -> Iterator[str]:
    """The functions with a decorator that is not known to keep nothing, and that we cannot read to its end."""
    for it in definitions:
        if it.traits & (Trait.DECORATED | Trait.WRAPPED) == Trait.DECORATED and it.id not in graph.test_entries:
            own = (edge.target for edge in graph.outgoing(it.id) if edge.line <= it.body_line and edge.is_sure)
            read = {each.title for each in map(graph.definitions.get, own) if each and _is_whole(graph, each)}
            header = _DEFINITION.split(b"\n".join(lines[it.start_line - 1 : it.body_line]), maxsplit=1)[0]
            names = {name.decode() for name in _DECORATOR.findall(header)}
            yield from [it.id] * bool(names - read - _PLAIN_DECORATORS)


def _is_whole(graph: Graph, decorator: Definition) -> bool:
    """Whether one of the repository's own leaves nothing to outside code."""
    outside = (name for id, name in graph.files[decorator.path].outside if id == decorator.id and "." in name)
    return decorator.kind != "variable" and all(map(_INERT.match, outside))


def _handing_out(text: bytes, graph: Graph, file: FileGraph, signs: Memoisation) -> Iterator[Definition]:
    """Those that give a function to a call which is not followed, or that fill a store when it lacks something."""
    yield from (keeper for _, keeper in _found([_GETS_THEN_SETS], text, file.definitions))
    given = [(match.end(1), keeper) for match, keeper in _found(signs.closures, text, file.definitions)]
    starts = [*accumulate((len(line) + 1 for line in text.split(b"\n")), initial=0), len(text)]
    for edge in (it for it in file.edges if it.kind == "references" and it.basis == Basis.WRITTEN):
        target = graph.definitions.get(edge.target)
        if target and target.is_function and not target.traits & Trait.PROPERTY and edge.line < len(starts) - 1:
            at = text.find(target.title.lower().encode(errors="replace"), starts[edge.line], starts[edge.line + 1])
            given += [(at, graph.definitions[edge.source])] * (at > 0)
    for at, keeper in given:
        if keeper.kind != "module" and not keeper.traits & (Trait.CASE | Trait.SUITE) and (name := _receiver(text, at)):
            called = (graph.definitions.get(it.target) for it in graph.outgoing(keeper.id) if it.is_sure)
            yield from [keeper] * all(it.title.lower() != name for it in called if it and not it.traits & Trait.STUB)


def _receiver(text: bytes, at: int) -> str:
    """The name of the call that a place is an argument of, if that may give a result which it has kept."""
    depth = 0
    for place in range(at - 1, max(at - _LONGEST_CALL, 0), -1):
        depth += (text[place] in b")]}") - (text[place] in b"([{")
        if depth < 0 and text[place] == ord("("):
            before = text[text.rfind(b"\n", 0, place) + 1 : place]
            callee = _CALLEE.search(before[-80:])
            is_dropped = _STATEMENT.fullmatch(before) and not text[
                max(place - len(before) - 80, 0) : place - len(before)
            ].rstrip().endswith(_GOES_ON)
            if not callee or _KEEPS_NOTHING.fullmatch(callee[1]) or (is_dropped and not _RUNS_ONCE.search(before)):
                return ""
            return callee[1].decode()
        depth = max(depth, 0)  # it may be in a list, or among options
    return ""


def _found(
    patterns: Iterable[bytes], text: bytes, definitions: list[Definition]
) -> Iterator[tuple[re.Match[bytes], Definition]]:
    """Each match, with the innermost definition around its first group."""
    owners: dict[int, Definition] = {}
    for pattern in patterns:
        line = counted = 0
        for match in re.finditer(pattern, text):
            owners = owners or _owners(definitions)
            line, counted = line + text.count(b"\n", counted, match.start(1)), match.start(1)
            yield from [(match, owners[line])] if line in owners else ()


def _owners(definitions: list[Definition]) -> dict[int, Definition]:
    """By line. Of those that start together, the first."""
    outer_first = sorted((it for it in reversed(definitions) if it.kind != "module"), key=lambda it: it.start_line)
    return {line: it for it in outer_first for line in range(it.start_line, it.end_line + 1)}


def _outlasts(container: bytes, function: Definition, graph: Graph, text: bytes) -> bool:
    """Whether what a function fills is neither its own, nor given to it anew for each call."""
    name = container.decode(errors="replace").partition(".")[0]
    used = (graph.definitions[edge.target].title.lower() for edge in graph.outgoing(function.id))
    if name in ("self", "cls", *used) or not function.is_function:
        return True
    code, word = b"\n".join(text.split(b"\n")[function.start_line : function.end_line + 1]), re.escape(container)
    if re.search(rb"[(,]\s*%s ?= ?[{[]" % word, code):  # a default, which is made once
        return True
    is_bound = re.search(rb"[(,*]\s*%s\s*[:,)=]|\n\s*%s(: .*)? = " % (word, word), code)
    return graph.definitions[function.parent].is_function and not is_bound and b"." not in container


def _constructor(graph: Graph, class_id: str, initialiser: str) -> str:
    lineage = graph.dependencies([class_id], lambda edge: edge.kind == "extends")
    return next((method for id in lineage if (method := f"{id}.{initialiser}") in graph.definitions), "")


def _is_shared(definition: Definition, lines: list[bytes], signs: Memoisation) -> bool:
    header = b"\n".join(lines[definition.start_line - 1 : definition.body_line])
    return bool(re.fullmatch(signs.shared_name, definition.title) or re.match(signs.shared_header, header))
