"""Finds the names that a Python file binds, and reads where they have no value. We err towards too few."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Final, NamedTuple

from tree_sitter import Node

from aftershock.languages.common.syntax.behaviour import Bindings, Lack, Unbound
from aftershock.languages.common.syntax.trees import by_kind, operands, within
from aftershock.languages.python.library import SEMANTICS
from aftershock.languages.python.syntax.parser import Source

_CHECKING: Final = re.compile(r"(not )?(\w+\.)?TYPE_CHECKING")
_LAZY: Final = re.compile(rb"^from __future__ import [\w\s,(]*?\bannotations\b", re.MULTILINE)
_PATTERNS: Final = frozenset(
    {"pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern", "dictionary_splat_pattern"}
    | {"tuple", "list", "list_splat", "parenthesized_expression", "as_pattern_target"}
)


class _Scope:
    def __init__(self, parent: "_Scope | None", *, is_class: bool = False) -> None:
        self.parent, self.is_class = parent, is_class
        self.bindings: dict[str, list[_Binding]] = defaultdict(list)


class _Place(NamedTuple):
    scope: _Scope
    conditions: tuple[str, ...] = ()
    is_erased: bool = False
    in_loop: bool = False
    in_annotation: bool = False
    is_evaluated: bool = True


class _Binding(NamedTuple):
    end: int
    """The offset from which the name has its value."""
    line: int
    place: _Place
    is_import: bool


def bindings(source: Source) -> Bindings:
    return _Reader(source).read()


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source, self.module = source, _Scope(None)
        self.pending = [(source.root, _Place(self.module))]
        self.reads: list[tuple[str, Node, _Place]] = []
        self.unknown: set[str] = set()
        """The names that are bound in ways which we do not follow."""
        self.imported: set[str] = set()
        self.has_star = False
        self.is_lazy = bool(_LAZY.search(source.text))

    def read(self) -> Bindings:
        while self.pending:
            node, place = self.pending.pop()
            if node.type == "identifier":
                self.reads.append((self.source.word(node), node, place))
            elif handler := _HANDLERS.get(node.type):
                handler(self, node, place)
            else:
                self._visit(node.named_children, place)
        unbound = [found for read in self.reads if (found := self._judge(*read))]
        erased = {name for name, all_ in self.module.bindings.items() if all(it.place.is_erased for it in all_)}
        return Bindings(
            sorted(unbound, key=lambda it: (it.line, it.name)),
            self.imported,
            () if self.has_star else erased - self.unknown,
        )

    def _judge(self, name: str, node: Node, place: _Place) -> Unbound | None:
        scope, is_inline = place.scope, True
        while scope.parent and (name not in scope.bindings or (scope.is_class and scope is not place.scope)):
            scope, is_inline = scope.parent, is_inline and scope.is_class
        found = scope.bindings.get(name)
        has_fallback = scope.is_class or (scope is self.module and (self.has_star or name in SEMANTICS.globals))
        if not found or has_fallback or place.is_erased or name in self.unknown:
            return None
        real = [it for it in found if not it.place.is_erased]
        if not real:
            lack = Lack.ERASED
        elif is_inline and not place.in_loop and all(node.start_byte < it.end for it in real):
            lack = Lack.LATE
        elif len(real) == 1 and real[0].is_import and not {*real[0].place.conditions} <= {*place.conditions}:
            lack = Lack.CONDITIONAL
        else:
            return None
        line = min(it.line for it in real or found)
        return Unbound(name, self.source.line(node), lack, line, place.in_annotation, place.is_evaluated)

    def _visit(self, nodes: Iterable[Node | None], place: _Place) -> None:
        self.pending += [(node, place) for node in nodes if node]

    def _bind(self, target: Node | None, end: int, place: _Place, *, is_import: bool = False) -> None:
        targets = [target] if target else []
        for node in targets:
            if node.type == "identifier":
                binding = _Binding(end, self.source.line(node), place, is_import)
                place.scope.bindings[self.source.word(node)].append(binding)
            elif node.type in _PATTERNS:
                targets += node.named_children
            else:
                self._visit([node], place)

    def _annotate(self, node: Node | None, place: _Place, *, is_local: bool = False) -> None:
        self._visit([node], place._replace(in_annotation=True, is_evaluated=not (self.is_lazy or is_local)))

    def _import(self, node: Node, place: _Place) -> None:
        self.has_star |= any(it.type == "wildcard_import" for it in node.children)
        for name in node.children_by_field_name("name"):
            bound = name.children[-1 if name.type == "aliased_import" else 0]
            self._bind(bound, node.end_byte, place, is_import=True)
            if not place.conditions:
                self.imported.add(self.source.word(bound))

    def _function(self, node: Node, place: _Place) -> None:
        inner = place._replace(scope=_Scope(place.scope), in_loop=False)
        self._bind(node.child_by_field_name("name"), node.end_byte, place)
        for parameter in operands(node.child_by_field_name("parameters")):
            self._bind(parameter.children[0] if parameter.type.endswith("parameter") else parameter, 0, inner)
            self._annotate(parameter.child_by_field_name("type"), place)
            self._visit([parameter.child_by_field_name("value")], place)
        self._annotate(node.child_by_field_name("return_type"), place)
        self._give_up(node.child_by_field_name("type_parameters"), place)
        self._visit([node.child_by_field_name("body")], inner)

    def _class(self, node: Node, place: _Place) -> None:
        self._bind(node.child_by_field_name("name"), node.end_byte, place)
        self._give_up(node.child_by_field_name("type_parameters"), place)
        self._visit([node.child_by_field_name("superclasses")], place)
        self._visit([node.child_by_field_name("body")], place._replace(scope=_Scope(place.scope, is_class=True)))

    def _assignment(self, node: Node, place: _Place) -> None:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        is_local = place.scope is not self.module and not place.scope.is_class
        self._annotate(node.child_by_field_name("type"), place, is_local=is_local)
        if right:
            self._bind(left, right.end_byte if node.type != "assignment" or _is_name(left) else 0, place)
            self._visit([right, left if node.type == "augmented_assignment" else None], place)

    def _if(self, node: Node, place: _Place) -> None:
        test, body, *others = operands(node)
        text = self.source.word(test)
        checking = _CHECKING.fullmatch(text)
        self._visit([test], place)
        for parts, holds in (([body], True), (others, False)):
            is_erased = place.is_erased or bool(checking and holds != bool(checking[1]))
            conditions = place.conditions if checking and not is_erased else (*place.conditions, f"{holds} {text}")
            self._visit(parts, place._replace(conditions=conditions, is_erased=is_erased))

    def _loop(self, node: Node, place: _Place) -> None:
        left = node.child_by_field_name("left")
        self._bind(left, 0, place)
        self._visit((it for it in node.named_children if it != left), place._replace(in_loop=True))

    def _comprehension(self, node: Node, place: _Place) -> None:
        self._visit(node.named_children, place._replace(scope=_Scope(place.scope)))

    def _string(self, node: Node, place: _Place) -> None:
        if place.in_annotation and (text := self.source.literal(node)):
            self.reads += [(name, node, place._replace(is_evaluated=False)) for name in re.findall(r"\w+", text)]
        else:
            self._visit(node.named_children, place)

    def _walrus(self, node: Node, place: _Place) -> None:
        self._give_up(node.children[0], place)
        self._visit(node.children[-1:], place)

    def _alias(self, node: Node, place: _Place) -> None:
        """The grammar takes `type(x).y = z` for one too. Its value is evaluated only on request."""
        self._give_up(operands(node)[0], place)

    def _pattern(self, node: Node, place: _Place) -> None:
        names = [it for it in within(node) if it.type == "identifier"]
        read = [it for it in names if self.source.text.startswith((b"(", b"."), it.end_byte)]
        self._visit((it for it in read if not self.source.text.endswith(b".", 0, it.start_byte)), place)
        self.unknown.update(map(self.source.word, {*names} - {*read}))

    def _give_up(self, node: Node | None, place: _Place) -> None:
        self.unknown.update(self.source.word(it) for it in (within(node) if node else ()) if it.type == "identifier")


def _is_name(target: Node | None) -> bool:
    """Any other target may read what an earlier part of it binds."""
    return target is not None and target.type == "identifier"


_HANDLERS: Final[dict[str, Callable[[_Reader, Node, _Place], None]]] = by_kind(
    {
        "import_statement import_from_statement": _Reader._import,
        "function_definition lambda": _Reader._function,
        "class_definition": _Reader._class,
        "assignment augmented_assignment": _Reader._assignment,
        "if_statement": _Reader._if,
        "for_statement while_statement for_in_clause": _Reader._loop,
        "list_comprehension set_comprehension dictionary_comprehension generator_expression": _Reader._comprehension,
        "string": _Reader._string,
        "named_expression": _Reader._walrus,
        "type_alias_statement": _Reader._alias,
        "case_pattern": _Reader._pattern,
        "global_statement nonlocal_statement future_import_statement": _Reader._give_up,
        "as_pattern_target": lambda reader, node, place: reader._bind(node, 0, place),
        "attribute member_type": lambda reader, node, place: reader._visit(node.children[:1], place),
        "keyword_argument": lambda reader, node, place: reader._visit(node.children[-1:], place),
    }
)
