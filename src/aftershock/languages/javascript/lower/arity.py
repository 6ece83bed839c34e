"""Loosens TypeScript signatures to what the compiler certainly demands of a call.

A function's own parameters do not bind its callers where they see it through another type: an overload, an annotated
variable, an interface or a base class. We err towards accepting a call.
"""

from msgspec.structs import replace

from aftershock.model.facts import PLAIN, Facts, Form, Parameter, Passing, Signature, Trait, Type

_SURPLUS = Parameter("<surplus>", Passing.REST, True, PLAIN)


def accept_surplus(signature: Signature) -> None:
    if all(parameter.passing != Passing.REST for parameter in signature.parameters):
        signature.parameters += (_SURPLUS,)


def loosen(facts: Facts) -> None:
    for declaration in facts.declarations:
        signature = facts.outline.signatures.get(declaration.name)
        if signature is None:
            continue
        is_overloaded = len(declaration.spans) > 1
        signature.parameters = tuple(
            replace(each, optional=True) if not each.optional and (is_overloaded or _may_be_void(each.type)) else each
            for each in signature.parameters
        )
        is_own = signature.traits & (Trait.PRIVATE | Trait.STATIC) or declaration.title == "constructor"
        if is_overloaded or (declaration.kind == "method" and not is_own):
            accept_surplus(signature)


def _may_be_void(type: Type | None) -> bool:
    """An argument of type `void` may be left out, and a type parameter may stand for that."""
    if type is None or type.form == Form.OPEN:
        return True
    return type.form == Form.UNION and (not type.args or any(map(_may_be_void, type.args)))
