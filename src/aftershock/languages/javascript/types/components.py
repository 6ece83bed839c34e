"""What the markup of Vue and Svelte needs of types: the props that its components require, and the members it reads.

Markup is not typed as scripts are. Only a dotted name that starts at a prop or a variable is followed, and what it
misses is a doubt.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import Final

from msgspec.structs import replace
from tree_sitter import Node

from aftershock.languages.common.resolve.checking import Demand, Need, Place, Term
from aftershock.languages.common.syntax.caveats import CERTAIN, RULED_OUT, Doubt
from aftershock.languages.common.syntax.trees import has_child, operands, within
from aftershock.languages.javascript.syntax.markup import Svelte, Vue
from aftershock.languages.javascript.syntax.markup.reader import NAME, STRING, Element, Reader, camel_case
from aftershock.languages.javascript.syntax.options import key_of, listed_names, options_in, value_of
from aftershock.languages.javascript.syntax.parser import unwrap
from aftershock.languages.javascript.types.inference import Inference
from aftershock.languages.javascript.types.scopes import File, Files
from aftershock.languages.javascript.types.values import Member, Shape, member_type, optional, unknown

_DOTTED: Final = re.compile(rf"{STRING}|(?<![\w$.])({NAME}(?:[?!]?\.{NAME})++)")
_LOCALS: Final = re.compile(rf"let \[(.*)\] = |\(([^()]*)\)\s*=>|({NAME})\s*=>|^const ([^=]*)")
_UNLISTED: Final = "it is among the props that are passed as one object"
_INHERITED: Final = "it falls through from the component above"


def markup_demands(file: File, files: Files, types: Inference) -> Iterator[Demand]:
    if not isinstance(markup := file.markup, Vue | Svelte):
        return
    for element in markup.elements:
        types.written.steps = 0
        child = files.component(file, element.name)
        if child and type(child.markup) is type(markup) and (props := _props(child, types)):
            yield from _given(file, markup, element, props)
    yield from _read(file, markup, types)


def prop_terms(file: File) -> Iterator[Term]:
    """Those of the props that values declare. A type has terms of its own."""
    for node in _declarations(file):
        for name, member in _listed(file, node).members.items():
            yield Term(member.node.start_byte, f"{name}{'?' * member.is_optional}", name, not member.is_optional)


def _given(file: File, markup: Reader, element: Element, props: Shape) -> Iterator[Demand]:
    demand = partial(_demand, file, element.line, element.name, props)
    doubt = props.doubt or _UNLISTED * ("" in element.given) or _INHERITED * element.inherits
    yield demand(Need.SUPPLY, "", CERTAIN)._replace(is_met=True)
    for name, member in props.members.items():
        # Svelte passes an element's content as props.
        is_content = isinstance(markup, Svelte) and (name == "children" or name in markup.hoisted)
        if not member.is_optional and not is_content and {name, camel_case(name)}.isdisjoint(element.given):
            yield demand(Need.SUPPLY, name, doubt)
    for name in (it for it in element.given if it in props.members or (it and not props.is_open)):
        yield demand(Need.MEMBER, name, "it is meant as a plain attribute")


def _read(file: File, markup: Reader, types: Inference) -> Iterator[Demand]:
    bound = (part for piece in markup.pieces for found in _LOCALS.findall(piece.code) for part in found)
    local, props = {*re.findall(NAME, " ".join(bound))}, _props(file, types)
    for piece in markup.pieces:
        for dotted in filter(None, _DOTTED.findall(piece.code)):
            first, *names = re.findall(NAME, dotted)
            types.written.steps = 0
            found = [] if markup.has_members else file.find(first, file.root, is_type=False)
            type = types.of_pattern(file, found[0]) if found and "identifier" in found[0].type else None
            type = None if first in local else type if found else member_type(props, first)
            for name in names:
                if isinstance(type, Shape) and not type.file.is_outside and (name in type.members or not type.is_open):
                    yield _demand(file, piece.line, dotted, type, Need.MEMBER, name, "the markup does without it")
                type = member_type(type, name)


def _demand(file: File, line: int, site: str, shape: Shape, need: Need, name: str, doubt: Doubt) -> Demand:
    """The markup's place is after the scripts."""
    member, is_props = shape.members.get(name), shape.node == shape.file.root
    holder = Place(shape.file.path, len(shape.file.text)) if is_props else shape.file.place(shape.node)
    place, is_met = member.file.place(member.node) if member else None, need is Need.MEMBER and member is not None
    return Demand(need, name, len(file.text), line, site, holder, place, is_met, doubt, RULED_OUT)


def _props(file: File, types: Inference) -> Shape | None:
    declared = [*_declarations(file)]
    if len(declared) != 1:
        return None
    node = declared[0]
    if node.type not in ("type_arguments", "type_annotation"):
        return _listed(file, node)
    shape = types.written.read(file, operands(node)[0], {})
    if not isinstance(shape, Shape):
        return None
    defaulted = {*_defaulted(file, node)} if isinstance(file.markup, Vue) else set()
    members = {name: replace(it, is_optional=True) if name in defaulted else it for name, it in shape.members.items()}
    props = Shape(file, file.root, members, shape.is_open, doubt=shape.doubt)
    return optional(props) if "" in defaulted else props


def _declarations(file: File) -> Iterator[Node]:
    """The type or the value that lists a component's props."""
    if not isinstance(file.markup, Vue | Svelte):
        return
    is_called = b"defineProps" in file.text or b"$props" in file.text
    for call in (it for it in within(file.root) if it.type == "call_expression") if is_called else ():
        callee = file.word(call.children[0])
        if callee == "defineProps":
            yield from call.children_by_field_name("type_arguments") or map(unwrap, operands(call.children[-1]))
        elif callee == "$props" and call.parent:
            yield from call.parent.children_by_field_name("type")
    for export in (it for it in operands(file.root) if it.type == "export_statement" and has_child(it, "default")):
        entries = operands(options_in(file, unwrap(operands(export)[-1]), is_default=True))
        keys = {key_of(file, it): value_of(it) for it in entries}
        if "props" in keys and "model" not in keys:  # which lets `v-model` set any of them
            yield keys["props"]


def _listed(file: File, node: Node) -> Shape:
    members = {}
    for name, entry in listed_names(file, node):
        value = value_of(entry)
        options = {key_of(file, it): file.word(value_of(it)) for it in operands(value) if value.type == "object"}
        is_required = options.get("required") == "true" and options.keys().isdisjoint(("default", ""))
        members[name] = Member(file, entry, unknown, not is_required)
    return Shape(file, file.root, {name: it for name, it in members.items() if name}, "" in members)


def _defaulted(file: File, type: Node) -> Iterator[str]:
    """By `withDefaults`, or by the pattern that takes the props. An empty name stands for any."""
    outer = type.parent and type.parent.parent
    if outer and outer.type == "arguments":
        yield from (name for it in operands(outer)[1:] for name, _ in listed_names(file, unwrap(it)))
    elif outer and outer.type == "variable_declarator":
        parts = (it for it in operands(outer.children[0]) if it.child_count)
        yield from (file.key(it.children[0]) for it in parts if "assignment" in it.type + it.children[-1].type)
