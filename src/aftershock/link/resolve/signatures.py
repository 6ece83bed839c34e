"""How arguments meet a function's parameters."""

from msgspec import Struct

from aftershock.link.resolve import values as v
from aftershock.link.resolve.names import Names
from aftershock.link.resolve.values import Value, Values
from aftershock.model.facts import Form, Passing, Signature, Trait
from aftershock.model.fitting import BY_KEYWORD, BY_POSITION


class Callee(Struct, frozen=True, gc=False):
    """A function, ready to be called. A cell is "" where an annotation leaves no room for flow."""

    definition: str
    """Empty for an anonymous function."""
    signature: Signature
    skipped: int
    """How many parameters are filled already."""
    by_position: tuple[str, ...]
    by_keyword: dict[str, str]
    rest: str
    rest_keywords: str
    returns: Values
    result: str
    returns_receiver: bool
    echoes: tuple[tuple[int, str], ...]
    is_incidental: bool
    is_strict: bool
    """Whether arguments that do not fit it are an error."""
    callbacks: tuple[tuple[int, tuple[Values, ...]], ...] = ()
    """The position of each parameter that is typed as a function, with what that function is given."""


def parameter_cell(function: str, name: str) -> str:
    return f"{v.PARAMETER_CELL}{function}({name}"


def rest_site(function: str, name: str) -> str:
    """The collection that a rest parameter holds."""
    return f"{function}(*{name}"


def prepare(names: Names, value: Value) -> Callee | None:
    function = v.subject(value)
    signature = names.signature(function)
    if signature is None:
        return None
    path = names.world.split(function)[0]
    semantics = names.world.semantics(path)
    skipped = int(v.kind(value) == v.BOUND and bool(signature.traits & Trait.TAKES_RECEIVER))
    by_position, by_keyword, rest, echoes, callbacks = [], {}, {}, [], []
    for position, parameter in enumerate(signature.parameters):
        is_receiver = position == 0 and signature.traits & Trait.TAKES_RECEIVER
        typed = names.typed(path, parameter.type)
        flows = typed.flows and not is_receiver
        if typed.passes:
            callbacks.append((position - skipped, typed.passes))
        cell = parameter_cell(function, parameter.name) if flows else ""
        if parameter.name in signature.echoes:
            echoes.append((position - skipped if parameter.passing in BY_POSITION else -1, parameter.name))
        if parameter.passing in BY_POSITION:
            by_position.append(cell)
        if parameter.passing in BY_KEYWORD:
            by_keyword[parameter.name] = cell
        elif parameter.passing != Passing.POSITION and flows:
            rest[parameter.passing] = v.ITEM_CELL + rest_site(function, parameter.name)
    typed = names.typed(path, signature.returns)
    returns = typed.values if signature.returns else v.NO_VALUES
    returns_receiver = signature.returns is not None and signature.returns.form == Form.SELF
    flows = typed.flows and not returns_receiver
    if signature.traits & Trait.GENERATOR and flows:
        returns, flows = returns | v.one(v.COLLECTION, function), False
    elif signature.traits & Trait.STUB and not signature.returns:
        returns = v.ONLY_OPEN
    return Callee(
        "" if signature.anonymous else function,
        signature,
        skipped,
        tuple(by_position[skipped:]),
        by_keyword,
        rest.get(Passing.REST, ""),
        rest.get(Passing.REST_KEYWORDS, ""),
        v.NO_VALUES if returns_receiver else returns,
        v.RESULT_CELL + function if flows else "",
        returns_receiver,
        tuple(echoes) if flows else (),
        function.rpartition(".")[2] in semantics.incidental_methods,
        path.endswith(semantics.strict_suffixes),
        tuple(callbacks),
    )
