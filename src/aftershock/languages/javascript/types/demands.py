"""What each use needs of a type: that a member exists, that all which are required are given, or that it is awaited.

In TypeScript an unmet demand is an error. In plain JavaScript, and where the compiler is told to pass over a line, a
missing member is only undefined, so just a call of it is certain to fail.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Final

from tree_sitter import Node

from aftershock.languages import EMBEDDED
from aftershock.languages.common.resolve.checking import Demand, Need, Sources, Term
from aftershock.languages.common.syntax.caveats import CERTAIN, RULED_OUT, Doubt, weakest
from aftershock.languages.common.syntax.trees import around, flattened, has_child, operands
from aftershock.languages.javascript.library import ANY_ELEMENT_TAKES
from aftershock.languages.javascript.project.compilation import Compilation
from aftershock.languages.javascript.syntax.parser import ANY_FUNCTION, CLASSES, field, squeeze, unwrap
from aftershock.languages.javascript.types.annotations import strings
from aftershock.languages.javascript.types.components import markup_demands, prop_terms
from aftershock.languages.javascript.types.inference import TAGS, Inference, awaits, entries, is_optional, key_of
from aftershock.languages.javascript.types.narrowing import NARROWED, is_tested
from aftershock.languages.javascript.types.scopes import File, Files
from aftershock.languages.javascript.types.terms import terms
from aftershock.languages.javascript.types.values import Class, Function, Plain, Shape, Type, choices, is_promise
from aftershock.model.facts import Span

_OF_ANY_OBJECT: Final = frozenset(
    {"constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString", "toString"}
    | {"valueOf", "__proto__"}
)
_MAX_WIDTH: Final = 1000
"""Wider syntax is data, and is not checked: finding a node's parent takes as long as the node has siblings."""
_USES: Final = frozenset(
    {"member_expression", "subscript_expression", "object_pattern", "lookup_type", "generic_type", "object"}
    | {"call_expression", *TAGS, *CLASSES}
)
_TAKEN: Final = ("pair_pattern", "shorthand_property_identifier_pattern")
_OF_PROMISES: Final = ("then", "catch", "finally")
_DIRECTIVE: Final = re.compile(rb"(?://|/\*)[/*\s]{0,20}@ts-(expect-error|ignore|nocheck)\b")
_WORD: Final = re.compile(rb"[\w$]+")
_UNDEFINED: Final = "the code allows for it to be undefined"
_HANDED_ON: Final = "a function that the object is passed to adds it"
_ADDS_NOTHING: Final = re.compile(r"(console|JSON)\.\w+|Object\.(freeze|seal|keys|values|entries)")
_UNCHECKED: Final = "it does no harm, since no compiler checks it"


class TypeChecker:
    def __init__(self, sources: Sources) -> None:
        self._files = Files(sources)
        self._types = Inference(self._files)
        compilation = Compilation(sources.paths, sources.text)
        self.is_compiled, self.ignores_errors = compilation.includes, compilation.ignores_errors

    def terms(self, path: str) -> list[Term]:
        file = self._files.get(path)
        return [*terms(file), *prop_terms(file)] if file else []

    def demands(
        self, path: str, spans: Sequence[Span], names: Collection[str] = (), *, met: bool = True
    ) -> Iterator[Demand]:
        file = self._files.get(path)
        if file is None:
            return
        roots = [file.root.descendant_for_byte_range(span.start_byte, span.end_byte) for span in spans]
        wanted = {name.encode() for name in names}
        for word in (it for it in _WORD.finditer(file.text) if it[0] in wanted) if wanted else ():
            node = file.root.descendant_for_byte_range(*word.span())
            roots.append(node and _use_of(node))
        uses, end = _Uses(file, self._files, self._types, met), -1
        for root in sorted(filter(None, roots), key=lambda it: (it.start_byte, -it.end_byte)):
            if root.start_byte >= end:
                end = root.end_byte
                yield from (demand for node in _nodes(root) for demand in uses.at(node))
        yield from markup_demands(file, self._files, self._types)


def _nodes(root: Node) -> Iterator[Node]:
    """Those that may demand something."""
    pending = [root]
    while pending:
        node = pending.pop()
        if node.named_child_count <= _MAX_WIDTH or node.parent is None:
            if node.type in _USES:
                yield node
            pending += reversed(node.named_children)


def _use_of(name: Node) -> Node | None:
    """The expression that a name is a part of, if it may be a member's."""
    node = name.parent
    while node and node.type in ("pair", "pair_pattern", "jsx_attribute", "object_assignment_pattern", "string"):
        node = node.parent
    if node and node.type in ("literal_type", "method_definition"):
        return around(node, ("generic_type", "lookup_type", "object"))
    is_use = node and node.type in ("member_expression", "subscript_expression", "object", "object_pattern", *TAGS)
    return node if is_use else None


class _Uses:
    def __init__(self, file: File, files: Files, types: Inference, met: bool) -> None:
        self._file, self._files, self._types, self._lists_met = file, files, types, met

    def at(self, node: Node) -> Iterator[Demand]:
        file, kind, types = self._file, node.type, self._types
        types.written.steps = 0
        if kind in ("member_expression", "subscript_expression"):
            key = operands(node)[-1]
            if kind == "member_expression" or key.type == "string":
                yield from self._read(node, key, types.of(file, node.children[0]))
        elif kind == "object_pattern" and (whole := self._destructured(node)):
            for part in (it for it in operands(node) if it.type != "rest_pattern"):
                yield from self._read(part, key_of(part), whole)
        elif kind == "lookup_type" or (kind == "generic_type" and file.field(node, "name") == "Pick"):
            parts = operands(node if kind == "lookup_type" else field(node, "type_arguments"))
            keys = flattened(parts[-1], lambda it: operands(it) if it.type in ("union_type", "literal_type") else None)
            for key in (it for it in keys if it.type == "string"):
                yield from self._read(node, key, types.written.read(file, parts[0], {}))
        elif kind == "object" or kind in TAGS:
            yield from self._written(node, types.expected(file, node) if kind == "object" else types.props(file, node))
        elif kind in CLASSES and node.is_named:
            yield from self._implemented(node)
        elif kind == "call_expression" and not awaits(node):
            yield from self._waited_for(node)

    def _destructured(self, pattern: Node) -> Type | None:
        """A pattern lends a literal that it is given the members that it lacks."""
        parent = pattern.parent or pattern
        if parent.type == "assignment_expression":
            value = field(parent, "right")
            return None if unwrap(value).type == "object" else self._types.of(self._file, value)
        given = parent.child_by_field_name("value") or pattern
        is_lent = unwrap(given).type == "object" and not parent.child_by_field_name("type")
        return None if is_lent else self._types.of_pattern(self._file, pattern)

    # Members that must exist

    def _read(self, node: Node, key: Node, type: Type | None) -> Iterator[Demand]:
        name = self._file.key(key)
        if type is None or name in _OF_ANY_OBJECT or name.startswith("[") or is_promise(type):
            return
        shapes = [it for it in choices(type) if isinstance(it, Shape) and not it.file.is_outside]
        lacking = [it for it in shapes if name not in it.members and not it.is_open]
        if not lacking and not self._lists_met:
            return
        doubt = type.doubt or (NARROWED if len(lacking) < len(choices(type)) else CERTAIN)
        if node.type == "subscript_expression":  # which gives `any`, unless an option forbids that
            doubt = doubt or _UNDEFINED
        call = node.parent if node.parent and node.parent.child_by_field_name("function") == node else None
        is_called = call is not None and call.children[1].type not in ("optional_chain", "?.")
        for shape in shapes:
            if name in shape.members or shape in lacking:
                demand = self._demand(Need.MEMBER, name, key, node, shape, doubt or shape.doubt)
                if shape.is_literal and not self._is_checked(key, node, shape):
                    about = self._directive(key, node) is RULED_OUT or _is_assigned(node)
                    is_sure = is_called or (node.type in _TAKEN and self._is_called(node))
                    lost = RULED_OUT if about else doubt or shape.doubt or (CERTAIN if is_sure else _UNDEFINED)
                    lost = weakest(lost, _HANDED_ON * (shape in lacking and _is_handed_on(shape)))
                    demand = demand._replace(if_lost=lost, is_extensible=True)
                yield demand._replace(at_run_time=shape.is_literal and not _is_assigned(node))

    def _is_called(self, part: Node) -> bool:
        """Whether a name that a pattern takes is called, and is never tested for."""
        name = part.children[-1] if part.child_count else part
        uses = _uses_of(self._file, name) if name.type.endswith(("identifier", "identifier_pattern")) else []
        called = (it.parent for it in uses if it.parent and it.parent.child_by_field_name("function") == it)
        return any(call.child_count == 2 for call in called) and not any(map(is_tested, uses))

    # Literals and elements

    def _written(self, node: Node, type: Type | None) -> Iterator[Demand]:
        file, is_tag = self._file, node.type in TAGS
        objects = [it for it in choices(type) if isinstance(it, Shape) and not it.generic] if type else []
        if not type or not objects or any(it.is_literal for it in objects):
            return
        texts = {file.key(key): file.literal(value) for key, value in entries(node) if key and value}
        shapes = [it for it in objects if all(_allows(it, *pair) for pair in texts.items())] or objects
        given, site = self._types.literal(file, node), (node.child_by_field_name("name") or node)
        doubt = type.doubt or next((it.doubt for it in shapes if it.doubt), "")
        excess = doubt or self._types.doubt_of_spreads(file, node)
        takes_any = any(it.is_open or not (it.members or is_tag) for it in shapes)
        for key in (key for key, _ in entries(node) if key and not (is_tag and self._is_for_any_element(key))):
            name = self._types.key(file, key)
            having = [it for it in shapes if name in it.members]
            if having and not self._lists_met:
                continue
            for shape in having or ([] if takes_any or name.startswith("[") else shapes[:1]):
                yield self._demand(Need.MEMBER, name, key, site, shape, excess)
        content = operands(node.parent)[1:-1] if node.type == "jsx_opening_element" else []
        names = {*given.members, *_OF_ANY_OBJECT, *(("children", "key", "ref") if content else ("key", "ref") * is_tag)}
        wanting = [
            [name for name, member in it.members.items() if not member.is_optional and name not in names]
            for it in shapes
        ]
        if not given.is_open and self._lists_met:  # to tell another revision that this use was checked
            yield self._demand(Need.SUPPLY, "", node, site, shapes[0], doubt)._replace(is_met=True)
        if not given.is_open and all(wanting):
            for name in wanting[0]:
                yield self._demand(Need.SUPPLY, name, node, site, shapes[0], doubt or given.doubt)

    def _is_for_any_element(self, key: Node) -> bool:
        name = self._file.word(key)
        added = (
            it for holder in ("Attributes", "IntrinsicAttributes") for it in self._files.augmentations.get(holder, ())
        )
        return name in ANY_ELEMENT_TAKES or not name.isidentifier() or any(name in file.word(it) for file, it in added)

    def _implemented(self, node: Node) -> Iterator[Demand]:
        file, written = self._file, self._types.written
        own = written.instance(Class(file, node), ()) if file.typed else None
        if not isinstance(own, Shape) or has_child(node.parent or node, "declare"):
            return
        site = node.child_by_field_name("name") or node
        yield self._demand(Need.SUPPLY, "", site, site, own, CERTAIN)._replace(is_met=True)
        for name, member in own.members.items() if not has_child(node, "abstract") else ():
            if member.is_abstract and not member.is_optional:
                base = Shape(member.file, around(member.node, CLASSES) or member.node, {name: member})
                yield self._demand(Need.SUPPLY, name, site, site, base, CERTAIN)
        clauses = (it for part in operands(node) if part.type == "class_heritage" for it in operands(part))
        for each in (each for it in clauses if it.type == "implements_clause" for each in operands(it)):
            if isinstance(shape := written.read(file, each, {}), Shape) and not own.is_open:
                for name, member in shape.members.items():
                    if not member.is_optional and name not in own.members and name not in _OF_ANY_OBJECT:
                        yield self._demand(Need.SUPPLY, name, site, site, shape, shape.doubt)

    # Promises

    def _waited_for(self, call: Node) -> Iterator[Demand]:
        file, parent = self._file, call.parent or call
        need, is_kept = (
            _need_of(file, call),
            parent.type == "variable_declarator" and has_child(parent.parent or parent, "const"),
        )
        type = self._types.of(file, call) if need or is_kept else None
        maker = type.maker if isinstance(type, Shape) else None
        if maker and need is Need.RESULT:
            yield self._about_call(need, call, call, maker)
        elif maker and is_kept and parent.children[0].type == "identifier":
            needs = {use: _need_of(file, use) for use in _uses_of(file, parent.children[0])}
            # A promise that is also awaited or passed on may be tested on purpose.
            if not any(
                it is Need.PROMISE or (use.parent or use).type == "await_expression" for use, it in needs.items()
            ):
                for demand in (self._about_call(it, use, call, maker) for use, it in needs.items() if it):
                    yield demand if all(needs.values()) else demand._replace(if_new=RULED_OUT)
        elif need is Need.PROMISE and type and _is_no_promise(type):
            callee = self._types.callee(file, call, call.children[0])
            if callee and not callee.file.is_outside:
                is_virtual = not callee.file.typed and callee.node.type == "method_definition"
                yield self._about_call(need, call, call, callee, type.doubt or "an override returns one" * is_virtual)

    def _about_call(self, need: Need, use: Node, call: Node, function: Function, doubt: str = CERTAIN) -> Demand:
        file, inside = self._file, function.node.child_by_field_name("parameters") or function.node
        lost = weakest(RULED_OUT if self._directive(use, use) is RULED_OUT else CERTAIN, doubt)
        is_plain = need is Need.RESULT or (file.typed and function.file.typed)
        new = lost if is_plain and not doubt else RULED_OUT
        site, place = squeeze(file.word(call.children[0]))[-200:], function.file.place(inside)
        return Demand(need, "", use.start_byte, file.line(use), site, place, place, False, lost, new, at_run_time=True)

    # Certainty

    def _demand(self, need: Need, name: str, at: Node, site: Node, shape: Shape, doubt: str) -> Demand:
        file, member = self._file, shape.members.get(name)
        is_checked = self._is_checked(at, site, shape)
        lost = weakest(self._directive(at, site), doubt, CERTAIN if is_checked else _UNCHECKED)
        is_plain = is_checked and not doubt and file.suffix not in EMBEDDED["javascript"] and name != "children"
        text = (
            "{}"
            if site.type == "object"
            else squeeze(file.text[max(site.start_byte, site.end_byte - 200) : site.end_byte].decode(errors="replace"))
        )
        return Demand(
            need,
            name,
            at.start_byte,
            file.line(at),
            text,
            shape.file.place(shape.node.child_by_field_name("name") or shape.node),
            member.file.place(member.node) if member else None,
            is_met=need is Need.MEMBER and member is not None,
            if_lost=lost,
            if_new=CERTAIN if is_plain else RULED_OUT,
        )

    def _is_checked(self, at: Node, site: Node, shape: Shape) -> bool:
        return self._file.typed and shape.file.typed and self._directive(at, site) == CERTAIN

    def _directive(self, at: Node, site: Node) -> Doubt:
        """The compiler may report a fault at the member, at the start of what has it, or at that of the statement."""
        if not self._directives:
            return CERTAIN
        outer = at
        while outer.parent and not outer.type.endswith(("_statement", "_declaration", "_definition", *TAGS)):
            outer = outer.parent
        lines = (0, *map(self._file.line, (at, site, outer)))
        return weakest(*(self._directives[line] for line in lines if line in self._directives))

    @cached_property
    def _directives(self) -> dict[int, Doubt]:
        """By the line that each is for, or 0 for the whole file."""
        found: dict[int, Doubt] = {}
        lines = self._file.text.split(b"\n") if b"@ts-" in self._file.text else []
        pending: list[Doubt] = []
        for number, line in enumerate(lines, 1):
            if pending and line.strip() and not line.lstrip().startswith(b"//"):
                found[number], pending = weakest(*pending), []
            if directive := _DIRECTIVE.search(line):
                doubt = f"the compiler is told to pass over it, at line {number}"
                if directive[1] == b"nocheck":
                    found[0] = doubt
                pending.append(RULED_OUT if directive[1] == b"expect-error" else doubt)
        return found


def _uses_of(file: File, variable: Node) -> list[Node]:
    word, scope = file.spelling(variable), around(variable, ("statement_block", *ANY_FUNCTION)) or file.root
    spelled = re.compile(rb"(?<![\w$.])%s(?![\w$])" % re.escape(word)).finditer(file.text, *scope.byte_range)
    nodes = filter(None, (scope.descendant_for_byte_range(*each.span()) for each in spelled))
    names = (it for it in nodes if it != variable and it.type in ("identifier", "shorthand_property_identifier"))
    return [it for it in names if file.find(word.decode(), it, is_type=False) == [variable]]


def _is_handed_on(literal: Shape) -> bool:
    """Whether its variable is the argument of a call that may add to it."""
    file, parent = literal.file, literal.node.parent
    if parent is None or parent.type != "variable_declarator":
        return False
    calls = (
        it.parent.parent for it in _uses_of(file, parent.children[0]) if it.parent and it.parent.type == "arguments"
    )
    return any(it and not _ADDS_NOTHING.fullmatch(file.word(it.children[0])) for it in calls)


def _allows(shape: Shape, name: str, text: str | None) -> bool:
    """Whether a string that a literal gives a member leaves a choice of a union in question."""
    allowed = strings(shape.members[name].type()) if text is not None and name in shape.members else None
    return allowed is None or text in allowed


def _is_no_promise(type: Type) -> bool:
    return isinstance(type, Plain) or (isinstance(type, Shape) and not type.is_open and "then" not in type.members)


def _is_assigned(node: Node) -> bool:
    return node.parent is not None and node.parent.type == "assignment_expression" and node.parent.children[0] == node


def _need_of(file: File, value: Node) -> Need | None:
    """Whether the use of a value makes sense only if it is a promise, or only if it is none."""
    if is_tested(value):
        return Need.RESULT
    while value.parent and value.parent.type in ("parenthesized_expression", "non_null_expression"):
        value = value.parent
    parent = value.parent
    assert parent is not None
    kind, parts = parent.type, operands(parent)
    if kind == "member_expression":
        name = file.word(parts[-1])
        if name in _OF_PROMISES:
            call = parent.parent or parent
            return Need.PROMISE if call.type == "call_expression" and not is_optional(call) else None
        return None if name in _OF_ANY_OBJECT or _is_assigned(parent) else Need.RESULT
    if kind == "variable_declarator":
        keys = {file.key(key_of(it)) for it in operands(parts[0])}
        return Need.RESULT if parts[0].type.endswith("_pattern") and keys.isdisjoint(_OF_PROMISES) else None
    if kind == "binary_expression":
        sign = file.field(parent, "operator")
        is_literal = any(it.type in ("true", "false", "number", "string") for it in parts)
        is_wrong = (
            is_literal if sign in ("==", "===", "!=", "!==") else sign not in ("&&", "||", "??", "instanceof", "in")
        )
        return Need.RESULT if is_wrong else None
    is_iterated = kind == "for_in_statement" and parent.child_by_field_name("right") == value
    return Need.RESULT if is_iterated or kind in ("spread_element", "template_substitution") else None
