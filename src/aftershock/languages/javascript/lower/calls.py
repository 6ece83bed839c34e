"""Lowers calls, among them those whose meaning is in their arguments: `require("m")`, `Object.assign(a, b)`."""

import re
from collections.abc import Callable

from tree_sitter import Node

from aftershock.languages.common.sites import COMPUTED_NAME, SiteKind
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.javascript.lower.annotations import read_type
from aftershock.languages.javascript.lower.expressions import inspected, member, subscript, tested
from aftershock.languages.javascript.lower.implicit import load_context, load_glob, load_mock
from aftershock.languages.javascript.lower.lowering import Lowering
from aftershock.languages.javascript.syntax.parser import field, unwrap
from aftershock.model.facts import FIRST_REGISTER, OUTSIDE, UNKNOWN, Access, CallKind, Form, Type
from aftershock.model.wiring import IMPORT, Use

_PREDICATE = re.compile(r"is[A-Z]")
_MIXES_IN = frozenset({"assign", "assignIn", "defaults", "extend", "merge", "mixin", "setPrototypeOf"})
"""The usual names of functions that give their first argument the members of the others."""
_COLLECTIONS = frozenset({"Array", "Map", "Set", "WeakMap", "WeakSet"})
_INSPECTING_MATCHERS = frozenset({"toBe", "toEqual", "toStrictEqual"})
_INSPECTING_CHAIN = re.compile(
    rb"""(\s*\.(not|to|be|is))*\s*\.(toBe\w*|to(Strict)?Equal|toHave(Length|Property|BeenCalled\w*)
    | exist|ok|undefined|null|an?|eql|equal|instance[oO]f)\b""",
    re.VERBOSE,
)
"""What follows `expect(f)`, in Jest's style or Chai's. Any other matcher, such as `toThrow`, may call `f`."""
_INSPECTING_ASSERTIONS = frozenset(
    "assert ok equal notEqual strictEqual notStrictEqual exists isDefined isFunction is truthy".split()  # noqa: SIM905
)

Special = Callable[[Lowering, list[Node], int], int | None]


def call(code: Lowering, node: Node) -> int:
    build, parts = code.build, node.children
    callee = parts[0]
    # The grammar reads `await f<T>()` as `(await f)<T>()`, and likewise after other operators.
    while callee.type in ("await_expression", "unary_expression", "binary_expression", "non_null_expression"):
        *others, callee = operands(callee)
        for other in others:
            code.value(other)
    kind = callee.type
    nodes = operands(parts[-1])
    last = callee.children[-1] if kind == "member_expression" else callee
    line = code.line(last)
    name = code.word(last) if kind in ("member_expression", "identifier", "import") else ""
    if name in _SPECIAL_NAMES and nodes and (special := _SPECIAL.get(code.word(callee))):
        register = special(code, nodes, line)
        if register is not None:
            return register
    if name == "then" and kind == "member_expression":
        return _then(code, code.value(callee.children[0]), nodes, line)
    if name in ("catch", "finally") and kind == "member_expression":
        promise, handlers = code.value(callee.children[0]), _arguments(code, nodes)[0]
        return build.union((promise, build.implicit(promise, name, handlers, line)))
    how, types = CallKind.CALLEE, []
    if len(parts) > 2:
        how |= CallKind.GUARDED if parts[1].type in ("optional_chain", "?.") else 0
        types = _type_arguments(code, node)
    if kind == "member_expression":
        function = member(code, callee, how)
    else:
        function = subscript(code, callee, how) if kind == "subscript_expression" else code.value(callee)
    if parts[-1].type == "template_string":
        nodes = [parts[-1].children[0], *(part for part in nodes if part.type == "template_substitution")]
    if len(nodes) == 1 and nodes[0].type == "member_expression" and _PREDICATE.match(name):
        return build.call(function, (tested(code, nodes[0]),), line)
    arguments, spread = _arguments(code, nodes, only_inspects=_only_inspects(code, name, node, callee))
    if name in _MIXES_IN and len(arguments) > 1 and nodes[0].type == "identifier":
        for source in arguments[1:]:
            build.spread(arguments[0], source)
    result = build.call(function, arguments, line, (), spread)
    name = COMPUTED_NAME if kind == "subscript_expression" else name
    for site in code.sites.kinds_of_call(name, nodes):
        result = code.sites.call(site, name, node, callee, arguments, types, line, result)
    return result


def new(code: Lowering, node: Node) -> int:
    build, callee, line = code.build, field(node, "constructor"), code.line(node)
    nodes = operands(node.child_by_field_name("arguments"))
    types = _type_arguments(code, node)
    name = code.word(callee) if callee.type == "identifier" else ""
    if name in _COLLECTIONS and not build.is_bound(name):
        items = [build.item(code.value(argument), Access.ITERATE, line) for argument in nodes]
        if name.endswith("Map"):
            items = [build.item(pair, Access.UNPACK, line) for pair in items]
        made = build.collection([item for item in items if item != OUTSIDE])
        return build.typed(Type(Form.ITEMS, (), (types[-1],)), made) if types else made
    if name == "URL" and len(nodes) == 2 and code.word(nodes[1]) == "import.meta.url":
        _locate(code, nodes, line)
    function = member(code, callee, CallKind.CALLEE) if callee.type == "member_expression" else code.value(callee)
    arguments, spread = _arguments(code, nodes)
    made = build.call(function, arguments, line, (), spread | CallKind.NEW)
    if (last := code.word(callee).rpartition(".")[2]) in code.sites.matcher.names(SiteKind.NEW):
        return code.sites.call(SiteKind.NEW, last, node, callee, arguments, types, line, made)
    # A promise stands for its result, which here comes by way of a callback.
    return (build.typed(types[0], UNKNOWN) if types else UNKNOWN) if name == "Promise" else made


def _only_inspects(code: Lowering, name: str, node: Node, callee: Node) -> bool:
    """Whether a call is an assertion that does not run its arguments."""
    if name in ("expect", "expectTypeOf"):
        return bool(_INSPECTING_CHAIN.match(code.text, node.end_byte)) or name != "expect"
    is_assertion = name in _INSPECTING_ASSERTIONS and code.word(callee).startswith(("assert", "t."))
    return is_assertion or name in _INSPECTING_MATCHERS


def _arguments(code: Lowering, nodes: list[Node], *, only_inspects: bool = False) -> tuple[list[int], int]:
    arguments, how = [], 0
    for node in nodes:
        register = inspected(code, node) if only_inspects else code.value(node)
        if node.type == "spread_element":
            how = CallKind.SPREAD
        elif not how:
            arguments.append(register)
    return arguments, how


def _type_arguments(code: Lowering, node: Node) -> list[Type]:
    written = node.child_by_field_name("type_arguments") if code.source.typed else None
    return [read_type(code, argument) for argument in operands(written)]


def _then(code: Lowering, promise: int, nodes: list[Node], line: int) -> int:
    """A promise stands for its result, so `p.then(f)` is `f(p)`."""
    build = code.build
    handlers, _ = _arguments(code, nodes)
    build.implicit(promise, "then", handlers, line)
    if not handlers or handlers[0] < FIRST_REGISTER:
        return promise
    return build.call(handlers[0], (promise,), line, (), CallKind.SPREAD)


def _load(code: Lowering, nodes: list[Node], line: int) -> int:
    if specifier := code.source.literal(nodes[0]):
        return code.build.module(specifier, line)
    return _load_any(code, nodes, line)


def _load_any(code: Lowering, nodes: list[Node], line: int) -> int:
    code.value(nodes[0])
    code.build.report(Use(IMPORT), line)
    return UNKNOWN


def _locate(code: Lowering, nodes: list[Node], line: int) -> None:
    """A file that is named in order to be run or read elsewhere, as a worker's is."""
    specifier = code.source.literal(nodes[0])
    if specifier and specifier.startswith(".") and not specifier.endswith(("/", ".")):
        with code.guarded():
            code.build.load(specifier, line, idle=False)


def _assign(code: Lowering, nodes: list[Node], line: int) -> int:
    build = code.build
    values = [code.value(node) for node in nodes]
    merged = build.object()
    for value in values[1:]:
        build.spread(merged, value)
        build.spread(values[0], value)
    return build.union((values[0], merged))


def _create(code: Lowering, nodes: list[Node], line: int) -> int:
    values = [code.value(node) for node in nodes]
    return code.build.union((values[0], code.build.object()))


def _inherit(code: Lowering, nodes: list[Node], line: int) -> None:
    if len(nodes) == 2:
        inherit(code, nodes[0], nodes[1])


def inherit(code: Lowering, child: Node, parent: Node) -> None:
    """Give an old-style class its base. Either may be written as its `prototype`."""
    heir, base = ([n for n in code.source.dotted(unwrap(node)) if n != "prototype"] for node in (child, parent))
    shape = code.build.outline.shapes.get(code.build.qualify(heir[0])) if len(heir) == 1 else None
    if shape is not None and base:
        shape.bases = tuple(dict.fromkeys((*shape.bases, code.build.ref(base))))


_SPECIAL: dict[str, Special] = {
    **dict.fromkeys(("require", "import", "jest.requireActual", "vi.importActual"), _load),
    **dict.fromkeys(("inherits", "util.inherits", "Object.setPrototypeOf"), _inherit),
    **dict.fromkeys(("import.meta.glob", "import.meta.globEager"), lambda *it: load_glob(*it) or _load_any(*it)),
    "require.context": lambda *it: load_context(*it) or _load_any(*it),
    **dict.fromkeys(("jest.mock", "jest.doMock", "vi.mock", "vi.doMock"), load_mock),
    "require.resolve": _locate,
    "Object.assign": _assign,
    "Object.create": _create,
}
_SPECIAL_NAMES = frozenset(name.rpartition(".")[2] for name in _SPECIAL)
