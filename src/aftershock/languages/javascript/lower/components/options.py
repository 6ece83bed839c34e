"""Lowers a Vue component's options as the class that they describe, whose bases are its mixins.

So `this` has the methods, computed values, data and props of all of them. Where some names cannot be listed, the class
has a base that is not read too, and no member is certainly missing.
"""

import re
from collections.abc import Iterable
from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.javascript.lower.functions import define_function, lower_function
from aftershock.languages.javascript.lower.lowering import Lowering
from aftershock.languages.javascript.syntax.options import (
    Named,
    key_of,
    listed_names,
    mapped_names,
    returned_names,
    value_of,
)
from aftershock.languages.javascript.syntax.parser import ANY_FUNCTION, unwrap
from aftershock.model.facts import NOTHING, OUTSIDE, UNKNOWN, CallKind, Ref, Trait

_SUPPLIED: Final = re.compile(rb"\.(\$\w+)")
_OTHER_COMPONENTS: Final = ("$root", "$parent", "$refs")


def define_options(code: Lowering, title: str, literal: Node, where: Node) -> None:
    build, source, line = code.build, code.source, code.line(where)
    entries = [(key_of(source, part), part) for part in operands(literal)]
    mixins = [it for key, part in entries if key in ("mixins", "extends", "") for it in _bases(code, value_of(part))]
    name = build.define_class(title, source.span(where), mixins)
    is_whole = source.markup or any(key in ("template", "render") for key, _ in entries)

    def instance() -> int:
        """A mixin's may have any member of the components that it is mixed into."""
        with build.with_receiver(name, False):
            return build.receiver() if is_whole else build.union((build.receiver(), OUTSIDE))

    with code.nested(), build.members(name), code.with_this(instance):
        for key, part in entries:
            _option(code, name, key, part)
        with build.on_construction(name), build.with_receiver(name, False):
            this = build.receiver()
            build.call(build.name("globalThis", line), (this,), line)  # a parent or a test may call any method
            for each in sorted({*map(bytes.decode, _SUPPLIED.findall(source.spelling(literal))), *_OTHER_COMPONENTS}):
                build.store_member(this, each, UNKNOWN if each in _OTHER_COMPONENTS else OUTSIDE, line)
            for group in (key for key, _ in entries if key in ("methods", "computed")):
                build.store_member(this, group, this, line)  # as in `Cart.methods.total.call(state)`


def _bases(code: Lowering, value: Node) -> list[Ref]:
    return [code.alias(unwrap(it)) for it in (operands(value) if value.type == "array" else [value])]


def _option(code: Lowering, shape: str, key: str, part: Node) -> None:
    build, source, value = code.build, code.source, value_of(part)
    if key in ("methods", "computed") and value.type == "object":
        for entry in operands(value):
            _member(code, shape, entry, Trait.PROPERTY if key == "computed" else 0)
        return
    made = ""
    if value.type in ANY_FUNCTION:
        made = define_function(code, key, value, part, kind="method", this=code.this)
    with build.on_construction(shape), build.with_receiver(shape, False):
        if made:
            build.call(build.closure(made), (), code.line(part), (), CallKind.SPREAD)
        elif key == "watch" and value.type == "object":
            for entry in operands(value):
                _evaluate(code, entry)
                if handler := source.literal(value_of(entry)):
                    build.member(build.receiver(), handler, code.line(entry))
        else:
            code.value(value)
    if key in ("data", "setup", "asyncData"):
        _fields(code, shape, returned_names(source, value), made)
    elif key in ("props", "inject", "methods", "computed"):
        _fields(code, shape, listed_names(source, value))


def _member(code: Lowering, shape: str, entry: Node, traits: int) -> None:
    build, title, value = code.build, key_of(code.source, entry), value_of(entry)
    if title and value.type in ANY_FUNCTION:
        define_function(code, title, value, entry, kind="method", traits=traits, this=code.this)
    elif title:
        name = build.define(title, "variable", code.source.span(entry))
        with build.on_construction(name), build.with_receiver(shape, False):
            build.store(name, build.union((_evaluate(code, entry), OUTSIDE)))
    else:
        with build.on_construction(shape), build.with_receiver(shape, False):
            code.value(entry)
        _fields(code, shape, mapped_names(code.source, entry))


def _evaluate(code: Lowering, entry: Node) -> int:
    """An entry whose functions have the component as `this`, as in `{get() {}, set(value) {}}`."""
    build, value = code.build, value_of(entry)
    if value.type in ANY_FUNCTION:
        return build.closure(lower_function(code, value, None, this=code.this))
    if value.type == "object":
        with code.nested():
            return build.union([_evaluate(code, part) for part in operands(value)])
    return code.value(value)


def _fields(code: Lowering, shape: str, names: Iterable[Named], maker: str = "") -> None:
    """`maker` is the function that returns their values."""
    build = code.build
    for title, node in names:
        if not title:
            known = build.outline.shapes[shape]
            known.bases = tuple(dict.fromkeys((*known.bases, ())))
        elif build.qualify(title) not in build.declarations:
            key, line = node.child_by_field_name("key") or node, code.line(node)
            name = build.define(title, "variable", code.source.span(key))
            with build.on_construction(name):
                made = build.call(build.closure(maker), (), line, (), CallKind.SPREAD) if maker else NOTHING
                build.store(name, build.member(made, title, line, CallKind.GUARDED) if maker else UNKNOWN)
