"""The type that an expression has, and the type that its place expects of it."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Final

from msgspec.structs import replace
from tree_sitter import Node

from aftershock.languages.common.syntax.trees import around, flattened, has_child, operands
from aftershock.languages.javascript.syntax.parser import ANY_FUNCTION, CLASSES, FUNCTIONS, field
from aftershock.languages.javascript.types import values
from aftershock.languages.javascript.types.annotations import Annotations, enumerated, strings
from aftershock.languages.javascript.types.narrowing import NARROWED, Guards, may_filter_types, may_guard
from aftershock.languages.javascript.types.scopes import Binding, File, Files
from aftershock.languages.javascript.types.values import (
    CALL,
    ITEM,
    NOTHING,
    PLAIN,
    Class,
    Function,
    Lazy,
    Member,
    Module,
    Plain,
    Shape,
    Type,
    awaited,
    doubted,
    member_type,
    union,
    unknown,
)

SPREAD: Final = "what is spread there has the type `any`"
TAGS: Final = ("jsx_opening_element", "jsx_self_closing_element")

_PLAIN: Final = ("string", "template_string", "number", "true", "false", "unary_expression", "update_expression")
_SAME: Final = ("parenthesized_expression", "non_null_expression", "satisfies_expression", "jsx_expression")
_OPERATIONS: Final = ("binary_expression", "unary_expression", "await_expression", "ternary_expression")
_NAMES: Final = ("identifier", "shorthand_property_identifier")
_PARAMETERS: Final = ("required_parameter", "optional_parameter")
_DEFAULTED: Final = ("assignment_pattern", "object_assignment_pattern")
_FILTERS: Final = ("filter", "find", "findLast")


class Inference:
    def __init__(self, files: Files) -> None:
        self._files, self._guards = files, Guards()
        self.written = Annotations(files, self.of)
        self._narrowings: dict[tuple[int, str, Type], bool] = {}

    def of(self, file: File, node: Node | None) -> Type | None:
        return node and self.written.once(node.id, lambda: self._expression(file, node))

    def _expression(self, file: File, node: Node) -> Type | None:
        kind, parts = node.type, operands(node)
        if kind in _NAMES or kind in ("this", "member_expression"):
            return self._narrowed(file, node, self._reference(file, node))
        if kind in ("call_expression", "new_expression"):
            if not awaits(node):
                return self._call(file, node)
            is_whole = node.parent and node.parent.type not in ("member_expression", "subscript_expression")
            return awaited(self._call(file, node)) if is_whole else None
        if kind == "non_null_expression" and parts[0].type in _OPERATIONS:  # the grammar puts the `!` too far out
            return None
        if kind in _SAME or (kind == "as_expression" and len(parts) == 1):
            return self.of(file, parts[0]) if parts else None
        if kind == "as_expression":
            return self.written.read(file, parts[1], {})
        if kind == "await_expression":
            return awaited(self.of(file, parts[0]))
        if kind == "subscript_expression":
            holder, name = self.of(file, parts[0]), file.literal(parts[-1]) or file.word(parts[-1])
            is_key = parts[-1].type in ("string", "number") and isinstance(holder, Shape) and name in holder.members
            return self._narrowed(file, node, member_type(holder, name if is_key else ITEM))
        if kind == "ternary_expression":
            return union(self.of(file, part) for part in parts[1:])
        if kind == "binary_expression":
            sign = file.field(node, "operator")
            return union(self.of(file, it) for it in parts) if sign in ("||", "??") else None if sign == "&&" else PLAIN
        if kind == "object":
            return self.literal(file, node)
        if kind == "array":
            return self.written.built_in("Array", lambda: union(self.of(file, part) for part in parts))
        if kind in ANY_FUNCTION or kind == "function_signature":
            return Function(file, node)
        if kind in CLASSES:
            return Class(file, node)
        if kind == "enum_declaration":
            members = {file.key(key): Member(file, key, partial(Plain, texts)) for key, texts in enumerated(file, node)}
            return Shape(file, node, members, is_literal=True)
        return PLAIN if kind in _PLAIN else NOTHING if kind in ("null", "undefined") else None

    # Names

    def _reference(self, file: File, node: Node) -> Type | None:
        if node.type == "member_expression":
            return self.member(self.of(file, node.children[0]), file.word(node.children[-1]))
        if node.type != "this":
            return self._bound(self._files.resolve(file, node, is_type=False))
        member = around(node, ANY_FUNCTION - {"arrow_function"} | {"public_field_definition", "class_static_block"})
        body = member and member.parent
        if not member or not body or not body.parent or body.type != "class_body" or has_child(member, "static"):
            return None
        if any(file.field(it, "pattern") == "this" for it in operands(member.child_by_field_name("parameters"))):
            return None
        return self.written.instance(Class(file, body.parent), ())

    def member(self, holder: Type | None, name: str) -> Type | None:
        if isinstance(holder, Module):
            return self._bound(self._files.exported(holder.path, name, is_type=False))
        if isinstance(holder, Class):
            members = self.written.members(holder.file, field(holder.node, "body"), {}, static=True)
            found = [member for key, member in members if key == name]
            return found[0].type() if len(found) == 1 else None
        return member_type(holder, name)

    def _bound(self, found: Binding) -> Type | None:
        file, nodes = found.file, found.nodes
        if file is None or len(nodes) > 1:  # overloads, or a namespace that adds to it
            return Module(found.module) if found.module else None
        is_variable = nodes[0].type in ("identifier", "shorthand_property_identifier_pattern")
        return self.of_pattern(file, nodes[0]) if is_variable else self.of(file, nodes[0])

    def _narrowed(self, file: File, node: Node, type: Type | None) -> Type | None:
        if not type or not file.typed or not any(isinstance(it, Shape) for it in values.choices(type)):
            return type
        if not (guards := self._guards.of(file, node)):
            return type
        # A long method spells `this` hundreds of times, with as many guards for each.
        key, cuts = (id(guards), word := file.word(node), type), self.written.cuts
        if (is_narrowed := self._narrowings.get(key)) is None:
            is_narrowed = any(self._narrows(file, guard, word, type) for guard in guards)
            if self.written.cuts == cuts:
                self._narrowings[key] = is_narrowed
        return doubted(type, NARROWED) if is_narrowed else type

    def _narrows(self, file: File, guard: Node, word: str, type: Type) -> bool:
        if guard.type != "call_expression":
            return True
        callee = guard.children[0]
        is_own = callee.type == "member_expression" and file.word(callee.children[0]) == word
        called = member_type(type, file.word(callee.children[-1])) if is_own else self.of(file, callee)
        return may_guard(file, guard, called)

    def of_pattern(self, file: File, node: Node) -> Type | None:
        """The type of what a variable or a pattern is given."""
        return self.written.once(("pattern", node.id), lambda: self._pattern(file, node))

    def _pattern(self, file: File, node: Node) -> Type | None:
        parent = node.parent
        assert parent is not None
        kind, outer = parent.type, parent.parent or parent
        if written := parent.child_by_field_name("type"):
            return self.written.read(file, written, {})
        is_settled = file.typed or has_child(outer if kind == "variable_declarator" else parent, "const")
        if kind == "variable_declarator":
            return self.of(file, parent.child_by_field_name("value")) if is_settled else None
        if kind == "for_in_statement":
            is_items = is_settled and has_child(parent, "of") and not has_child(parent, "await")
            return _item(self.of(file, field(parent, "right"))) if is_items else None
        if kind == "arrow_function" and file.typed:
            return self.parameter(self.expected(file, parent), 0)
        if kind in _PARAMETERS and outer.parent and outer.parent.type in FUNCTIONS | {"method_definition"}:
            return self.parameter(self.expected(file, outer.parent), _parameters(file, outer.parent).index(parent))
        if kind in _DEFAULTED:
            return union((self._part(file, parent), self.of(file, field(parent, "right"))))
        return self._part(file, node)

    def _part(self, file: File, node: Node) -> Type | None:
        """What a part of a pattern takes from the whole."""
        parent = node.parent
        assert parent is not None
        if parent.type == "array_pattern" and node.type != "rest_pattern":
            whole = self.of_pattern(file, parent)
            at = str(sum(it.type == "," and it.start_byte < node.start_byte for it in parent.children))
            return member_type(whole, at) if isinstance(whole, Shape) and at in whole.members else _item(whole)
        entry = parent if parent.type in ("pair_pattern", "rest_pattern") else node
        if not entry.parent or entry.parent.type != "object_pattern":
            return None
        whole = self.of_pattern(file, entry.parent)
        if entry.type != "rest_pattern":
            return self.member(whole, file.key(key_of(entry)))
        if not isinstance(whole := values.public(whole), Shape):
            return None
        taken = {file.key(key_of(it)) for it in operands(entry.parent) if it != entry}
        return replace(whole, members={name: it for name, it in whole.members.items() if name not in taken})

    # Literals

    def literal(self, file: File, node: Node) -> Shape:
        """Of an object, or of the attributes of an element."""
        members, is_open, doubt = dict[str, Member](), False, ""
        for key, value in entries(node):
            if key is not None:
                is_accessor = value is not None and (has_child(value, "get") or has_child(value, "set"))
                name = self.key(file, key)
                members[name] = Member(file, key, unknown if is_accessor else partial(self.of, file, value))
                is_open |= name.startswith(("[", "__proto__"))
                continue
            spread = self.of(file, value)
            if not isinstance(spread, Shape) or spread.is_open:
                members, is_open = {name: replace(it, type=unknown) for name, it in members.items()}, True
            if isinstance(spread, Shape):
                doubt = doubt or spread.doubt
                members |= {k: replace(it, type=unknown) if k in members else it for k, it in spread.members.items()}
        members = {name: member for name, member in members.items() if not name.startswith("[")}
        return Shape(file, node, members, is_open, is_literal=True, doubt=doubt)

    def key(self, file: File, key: Node) -> str:
        """A member of an enum of strings is its value. Any other computed key keeps its brackets."""
        texts = strings(self.of(file, operands(key)[0])) if key.type == "computed_property_name" else None
        return texts[0] if texts and len(texts) == 1 else file.key(key)

    # Calls

    def _call(self, file: File, node: Node) -> Type | None:
        if node.type == "new_expression":
            return self.written.instance(self.of(file, field(node, "constructor")), self._explicit(file, node))
        callee = self.callee(file, node, node.children[0])
        if callee is None:
            return None
        given, arguments = {**callee.arguments}, operands(node.children[-1])
        if callee.file.is_outside and not self._explicit(file, node):
            for parameter, argument in zip(_parameters(callee.file, callee.node), arguments, strict=False):
                self._infer(callee, field(parameter, "type"), partial(self.of, file, argument), given)
        result = self.result(replace(callee, arguments=given))
        is_filter = callee.file.is_outside and callee.file.field(callee.node, "name") in _FILTERS
        if is_filter and any(may_filter_types(file, test) for test in arguments):
            result = doubted(result, NARROWED)
        return doubted(union([result]) if is_optional(node) else result, callee.doubt)

    def callee(self, file: File, call: Node, name: Node) -> Function | None:
        """With the type arguments that the call or the element gives."""
        type = self.of(file, operands(name)[0] if awaits(call) else name)
        if isinstance(type, Class) and call.type == "new_expression":
            made = [it for it in operands(field(type.node, "body")) if type.file.field(it, "name") == "constructor"]
            given = self.written.bind(type.file, type.node, self._explicit(file, call), infers=True)
            return Function(type.file, made[0], given) if len(made) == 1 else None
        function = member_type(type, CALL) if isinstance(type, Shape) else type
        if not isinstance(function, Function):
            return None
        given = self.written.bind(function.file, function.node, self._explicit(file, call), infers=True)
        return replace(function, arguments={**function.arguments, **given})

    def _explicit(self, file: File, call: Node) -> list[Lazy]:
        return self.written.lazily(file, operands(call.child_by_field_name("type_arguments")), {})

    def _infer(self, callee: Function, wanted: Node, actual: Lazy, given: dict[int, Lazy]) -> None:
        """Find the type arguments of an outside function, whose declaration is written to need no more than this."""
        kind, file = wanted.type, callee.file
        if kind == "type_annotation":
            self._infer(callee, operands(wanted)[0], actual, given)
        elif kind == "type_identifier":
            own = operands(callee.node.child_by_field_name("type_parameters"))
            given |= {it.id: actual for it in own if file.field(it, "name") == file.word(wanted)}
        elif kind == "function_type":
            for parameter in _parameters(file, wanted)[:1]:
                self._infer(callee, field(parameter, "type"), lambda: self.parameter(actual(), 0), given)
            self._infer(callee, field(wanted, "return_type"), lambda: self.result(actual()), given)
        elif kind == "constructor_type":
            self._infer(callee, field(wanted, "type"), lambda: self.written.instance(actual(), ()), given)
        elif kind == "generic_type":

            def argument() -> Type | None:
                type = actual()
                return (
                    type.arguments[0]()
                    if isinstance(type, Shape) and type.generic == file.field(wanted, "name")
                    else None
                )

            self._infer(callee, operands(field(wanted, "type_arguments"))[0], argument, given)

    def result(self, function: Type | None) -> Type | None:
        if not isinstance(function, Function) or has_child(function.node, "*"):
            return None
        file, node = function.file, function.node
        if written := node.child_by_field_name("return_type"):
            type = self.written.read(file, written, function.arguments)
        elif has_child(node, "async"):
            type = self.written.built_in("Promise", lambda: awaited(self._returned(file, node)))
        else:
            type = self._returned(file, node)
        is_made = isinstance(type, Shape) and values.is_promise(type) and has_child(node, "async")
        return replace(type, maker=function) if isinstance(type, Shape) and is_made else type

    def _returned(self, file: File, function: Node) -> Type | None:
        def work() -> Type | None:
            body = function.child_by_field_name("body")
            if body is None or body.type != "statement_block":
                return self.of(file, body)
            exits = flattened(body, lambda it: operands(it) if _may_hold_return(it) else None)
            types = [self.of(file, value) for it in exits if it.type == "return_statement" for value in operands(it)]
            if not types:
                return None if any(it.type == "throw_statement" for it in exits) else PLAIN
            return types[0] if len(types) == 1 and operands(body)[-1].type == "return_statement" else union(types)

        return self.written.once(("result", function.id), work)

    def parameter(self, function: Type | None, position: int) -> Type | None:
        if not isinstance(function, Function):
            return None
        file, parameters = function.file, _parameters(function.file, function.node)[: position + 1]
        patterns = [it.child_by_field_name("pattern") or it for it in parameters]
        if len(parameters) <= position or any(it.type == "rest_pattern" for it in patterns):
            return None
        type = self.written.read(file, parameters[-1].child_by_field_name("type"), function.arguments)
        if patterns[-1].type == "object_pattern" and not any(
            map(parameters[-1].child_by_field_name, ("type", "value"))
        ):
            type = _implied(file, function.node, patterns[-1])
        if isinstance(type, Shape) and file.sets_default_props:
            type = values.optional(type)
        return doubted(type, function.doubt)

    def props(self, file: File, tag: Node) -> Type | None:
        """What an element's component takes."""
        name = tag.child_by_field_name("name")
        if name is None or (name.type == "identifier" and file.word(name)[0].islower()):
            return None
        if isinstance(component := self.of(file, name), Class):
            instance = self.written.instance(component, self._explicit(file, tag))
            return None if component.file.sets_default_props else member_type(instance, "props")
        callee = self.callee(file, tag, name)
        if (
            callee
            and callee.file.typed
            and callee.node.child_by_field_name("parameters")
            and not _parameters(callee.file, callee.node)
        ):
            return Shape(callee.file, callee.node, {}, doubt=callee.doubt)
        type = self.parameter(callee, 0)
        home = self._files.resolve(file, name, is_type=False).file or file
        has_defaults = file.sets_default_props or home.sets_default_props
        return values.optional(type) if isinstance(type, Shape) and has_defaults else type

    # What a place expects

    def expected(self, file: File, node: Node) -> Type | None:
        """The type that an expression must fit. A cast expects nothing."""
        return self.written.once(("expected", node.id), lambda: self._expected(file, node))

    def _expected(self, file: File, node: Node) -> Type | None:
        parent = node.parent
        assert parent is not None
        kind, parts, outer = parent.type, operands(parent), parent.parent or parent
        if kind in ("parenthesized_expression", "jsx_expression") or (kind == "as_expression" and len(parts) == 1):
            return self.expected(file, parent)
        if kind == "ternary_expression" and node != parts[0]:
            is_known = _known(self.of(file, part) for part in parts[1:])
            return doubted(self.expected(file, parent), "" if is_known else "the other branch has the type `any`")
        if kind == "satisfies_expression":
            return self.written.read(file, parts[1], {})
        if kind in ("variable_declarator", "public_field_definition", *_PARAMETERS):
            return self.written.read(file, parent.child_by_field_name("type"), {})
        if (
            kind == "assignment_expression"
            and node == parts[1]
            and parts[0].type in ("identifier", "member_expression")
        ):
            return self.of(file, parts[0]) if file.typed else None
        if kind in ("return_statement", "arrow_function"):
            function = parent if kind == "arrow_function" else around(parent, ANY_FUNCTION) or parent
            type = self.written.read(file, function.child_by_field_name("return_type"), {})
            return None if has_child(function, "*") else awaited(type) if has_child(function, "async") else type
        if kind == "arguments":
            position = parts.index(node)
            name = outer.child_by_field_name("constructor") or outer.children[0]
            is_spread = any(part.type == "spread_element" for part in parts[:position])
            return None if is_spread else self.parameter(self.callee(file, outer, name), position)
        if kind == "array":
            is_known = self.written.once(("items", parent.id), lambda: _known(self.of(file, it) for it in parts))
            return doubted(_item(self.expected(file, parent)), "" if is_known else "another item has the type `any`")
        holder, key = (parent, node.child_by_field_name("name")) if kind == "object" else (outer, parts[0])
        if kind in ("pair", "jsx_attribute", "object") and key:
            whole = self.props(file, holder) if kind == "jsx_attribute" else self.expected(file, holder)
            return whole and doubted(member_type(whole, self.key(file, key)), self.doubt_of_spreads(file, holder))
        return None

    def doubt_of_spreads(self, file: File, node: Node) -> str:
        literal = self.written.once(("entries", node.id), lambda: self.literal(file, node))
        return "" if isinstance(literal, Shape) and not literal.is_open else SPREAD


def entries(node: Node) -> Iterator[tuple[Node | None, Node | None]]:
    """The keys and values of an object or of a tag. A spread has no key."""
    for part in node.children_by_field_name("attribute") if node.type in TAGS else operands(node):
        inner = operands(part)
        if part.type == "jsx_expression":
            yield from ((None, operands(spread)[0]) for spread in inner if spread.type == "spread_element")
        elif part.type == "spread_element":
            yield None, inner[0]
        elif part.type in ("pair", "jsx_attribute"):
            yield inner[0], inner[1] if len(inner) > 1 else None
        else:
            yield part.child_by_field_name("name") or part, part


def awaits(call: Node) -> bool:
    """The grammar takes `await f<T>()` for a call of `await f`."""
    return call.children[0].type == "await_expression"


def is_optional(node: Node) -> bool:
    """Whether a chain of members and calls has a `?.` in it."""
    while node.type in ("call_expression", "member_expression", "subscript_expression", "non_null_expression"):
        if node.children[1].type in ("optional_chain", "?."):
            return True
        node = node.children[0]
    return False


def key_of(entry: Node) -> Node:
    """Of a part of an object pattern."""
    return entry.children[0] if entry.type in ("pair_pattern", "object_assignment_pattern") else entry


def _parameters(file: File, function: Node) -> list[Node]:
    return [it for it in operands(function.child_by_field_name("parameters")) if file.field(it, "pattern") != "this"]


def _known(types: Iterable[Type | None]) -> Type | None:
    return PLAIN if all(types) else None


def _item(type: Type | None) -> Type | None:
    return member_type(type, ITEM) if isinstance(type, Shape) and type.generic.endswith("Array") else None


def _may_hold_return(node: Node) -> bool:
    kind = node.type
    is_nest = kind.endswith(("_statement", "_block", "_clause")) or kind.startswith("switch_")
    return is_nest and kind not in ("return_statement", "throw_statement", "expression_statement")


def _implied(file: File, function: Node, pattern: Node) -> Shape | None:
    """The type of a pattern that has no annotation, in a function that is given none by its place."""
    parent = function.parent
    is_named = parent is not None and parent.type == "variable_declarator" and not parent.child_by_field_name("type")
    if function.type != "function_declaration" and not is_named:
        return None
    members, parts = {}, operands(pattern)
    for part in (it for it in parts if it.type != "rest_pattern"):
        has_default = part.type in _DEFAULTED or (part.children[-1:] and part.children[-1].type in _DEFAULTED)
        members[file.key(key_of(part))] = Member(file, part, unknown, bool(has_default) or not file.typed)
    return Shape(file, pattern, members, len(members) < len(parts) or any(name[:1] == "[" for name in members))
