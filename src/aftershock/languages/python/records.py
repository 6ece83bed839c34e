"""The constructors that Python writes from the variables of a dataclass or a named tuple."""

from collections.abc import Callable, Iterable, Iterator
from typing import Final

from aftershock.languages.common.syntax.behaviour import Applied, ClassBody, Constructor, Fields, Lineage, Variable
from aftershock.model.facts import Parameter, Passing, Signature

Field = tuple[str, Parameter | None]
"""A field's name, and the parameter that fills it, if one does."""


def is_field(name: str, variable: Variable) -> bool:
    return bool(variable.annotation) and "ClassVar" not in variable.annotation and name.isidentifier()


def specifier(variable: Variable, *names: str) -> Applied | None:
    """The call in a variable's value that describes the field, by the end of its name."""
    return next((it for it in variable.calls[-1:] if variable.value and it.name.rpartition(".")[2] in names), None)


def described(name: str, variable: Variable, call: Applied | None, *, by_keyword: bool) -> Parameter | None:
    """The parameter for a field. `call` is its specifier."""
    options = call.keywords if call else {}
    if options.get("init") == "False":
        return None
    has_default = bool(call and call.arguments) or not {"default", "default_factory", "factory", "**"}.isdisjoint(
        options
    )
    passing = Passing.KEYWORD if options.get("kw_only", str(by_keyword)) == "True" else Passing.EITHER
    return Parameter(name, passing, has_default if call else bool(variable.value))


def ordered(lineage: Lineage, fields_of: Callable[[ClassBody], Iterable[Field]]) -> Constructor | None:
    """The fields of the bases come first. One that is declared again keeps its place, and a default that it had."""
    fields, defaults = dict[str, Parameter | None](), set[str]()
    for body in reversed(lineage):
        for name, it in fields_of(body):
            fields[name] = it and Parameter(it.name, it.passing, it.optional or name in defaults)
        defaults |= {name for name, it in body.variables.items() if it.value and not it.calls}
    is_written = all(it.keywords.get("init", "True") == "True" for body in lineage for it in body.decorators)
    is_spelled = not any("**" in it.keywords for body in lineage for it in body.decorators)
    return Constructor(Signature(tuple(filter(None, fields.values())))) if is_written and is_spelled else None


def dataclass_fields(body: ClassBody) -> Iterator[Field]:
    for decorator in (it for it in body.decorators if it.name.endswith(".dataclass")):
        by_keyword = decorator.keywords.get("kw_only") == "True"
        for name, variable in body.variables.items():
            if variable.annotation.endswith("KW_ONLY"):
                by_keyword = True
            elif is_field(name, variable):
                yield name, described(name, variable, specifier(variable, "field"), by_keyword=by_keyword)


def _named_tuple(lineage: Lineage, manifests: str) -> Constructor:
    """What a subclass declares is no field."""
    variables = [body for body in lineage if body.bases][-1].variables.items()
    return Constructor(
        Signature(tuple(Parameter(name, optional=bool(it.value)) for name, it in variables if it.annotation))
    )


def _has_slots(lineage: Lineage) -> bool:
    options = ([it.keywords for it in body.decorators] for body in lineage)
    return all(any("True" in (it.get("slots"), it.get("frozen")) for it in each) for each in options)


DATACLASS: Final = Fields(lambda lineage, manifests: ordered(lineage, dataclass_fields), is_sealed=_has_slots)
NAMED_TUPLE: Final = Fields(_named_tuple, is_sealed=lambda lineage: len(lineage) == 1, is_tuple=True)
ENUM: Final = Fields()
