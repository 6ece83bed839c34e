"""FastAPI's `Depends`, as a parameter's default or in its annotation."""

from typing import TYPE_CHECKING

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.python.frameworks.sites import CallRule, Site
from aftershock.model.facts import Access, CallKind, Form, Type

if TYPE_CHECKING:
    from aftershock.languages.python.lower.lowering import Lowering

_DEPENDS = ("Depends", "Security")


def _depends(site: Site) -> int | None:
    """As a default, `Depends(f)` gives the parameter what `f` returns or yields."""
    build = site.code.build
    call = site.callee.parent
    if not site.values or call is None or call.parent is None or not call.parent.type.endswith("default_parameter"):
        return None
    # Taken out of a collection, since the call is a convention and not certain.
    provider = build.item(build.collection(site.values[:1]), Access.ITERATE, site.line)
    result = build.call(provider, (), site.line, (), CallKind.SPREAD | CallKind.IMPLICIT)
    return build.union((result, build.item(result, Access.ADVANCE, site.line)))


def injected(code: "Lowering", annotation: Node, type: Type) -> Type:
    """Lower each call in an annotation, such as `Depends(f)` or `Validator(f)`, since a framework acts on it."""
    is_injected, pending = False, [annotation]
    while pending:
        node = pending.pop()
        if node.type != "call":
            pending += node.named_children
        else:
            is_injected = True
            code.value(node)
            is_bare = code.source.word(node.children[0]).endswith(_DEPENDS) and not operands(node.children[-1])
            if is_bare and type.form == Form.NAMED:  # the class is its own provider
                line = code.source.line(node)
                code.build.call(code.value(node.children[0]), (code.build.name(type.ref[0], line),), line)
    return Type(Form.INJECTED, (), (type,)) if is_injected else type


CALLS: dict[str, CallRule] = dict.fromkeys(_DEPENDS, _depends)
