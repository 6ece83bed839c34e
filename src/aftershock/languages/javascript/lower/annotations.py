"""TypeScript's types, reduced to what they say about values.

Type arguments are not substituted, so a type parameter says no more than its bound. A promise is its result.
"""

import re
from collections.abc import Callable

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import by_kind, flattened, operands
from aftershock.languages.javascript.lower.lowering import Lowering
from aftershock.languages.javascript.syntax.parser import field, unwrap
from aftershock.languages.javascript.syntax.repair import IMPORT_TYPE
from aftershock.model.facts import NULL, OPEN, PLAIN, Form, Ref, Type

_IMPORTED = re.compile(IMPORT_TYPE.decode())
_NAMES = ("type_identifier", "nested_type_identifier")
_INFERRED = re.compile(r"\binfer\s+([\w$]+)")
_PREDEFINED = {"any": OPEN, "unknown": OPEN, "object": OPEN, "void": NULL, "never": NULL}
_PLAIN_NAMES = {"bigint": PLAIN, "undefined": NULL, "Function": OPEN, "Object": OPEN, "const": OPEN}
_OF_FIRST = frozenset(
    {"Array", "ArrayLike", "AsyncGenerator", "AsyncIterable", "AsyncIterableIterator", "AsyncIterator", "Generator"}
    | {"Iterable", "IterableIterator", "Iterator", "ReadonlyArray", "ReadonlySet", "Set", "WeakSet"}
)
_OF_LAST = frozenset({"Map", "ReadonlyMap", "Record", "WeakMap"})
LIKE_FIRST = frozenset(
    {"Awaited", "Exclude", "Extract", "NoInfer", "NonNullable", "Omit", "Partial", "Pick", "Promise", "PromiseLike"}
    | {"Readonly", "Required"}
)
"""Built-in generics whose values have the members of their first argument."""
_COMPUTED = frozenset({"ConstructorParameters", "InstanceType", "Parameters", "ReturnType", "ThisParameterType"})


def annotation(code: Lowering, node: Node, name: str = "type") -> Type | None:
    """The type in one of a node's fields, if it is there and says anything."""
    child = node.child_by_field_name(name) if code.source.typed else None
    type = read_type(code, child) if child else OPEN
    return None if type is OPEN else type


def read_type(code: Lowering, node: Node) -> Type:
    reader = _READERS.get(node.type)
    if reader is None:
        mention_types(code, node)
        return OPEN
    with code.nested():
        return reader(code, node)


def declare_type_parameters(code: Lowering, node: Node) -> None:
    parameters = node.child_by_field_name("type_parameters") if code.source.typed else None
    for parameter in operands(parameters):
        name = code.word(field(parameter, "name"))
        code.build.declare_type(name, OPEN)
        mention_types(code, parameter.child_by_field_name("value"))
        if bound := annotation(code, parameter, "constraint"):
            code.build.declare_type(name, _any_of([bound, OPEN]))


def type_ref(code: Lowering, node: Node) -> Ref:
    """A type's name, which must exist. Empty where it is not a name."""
    names, line = code.source.dotted(node), code.line(node)
    if not names:
        return ()
    if imported := _IMPORTED.fullmatch(names[0]):
        ref = (*code.build.import_ref(imported[1], "", line, type_only=True), *names[1:])
    elif not names[0].replace("$", "_").isidentifier():  # a whole type, which the grammar was shown as one name
        return ()
    else:
        ref = code.build.ref(names)
    code.build.mention(ref, line)
    return ref


def mention_types(code: Lowering, node: Node | None) -> None:
    """Name the file's and the imported types in syntax that says nothing about values, such as a base's arguments."""
    for part in flattened(node, lambda it: None if it.type in _NAMES else operands(it)) if node else ():
        first = code.word(part).partition(".")[0] if part.type in _NAMES else ""
        if (first in code.imported or first in code.top_names) and not code.build.declared_type(first):
            type_ref(code, part)


def mention_casts(code: Lowering, node: Node) -> None:
    """Name the types in the casts that `unwrap` takes off."""
    inner = unwrap(node)
    while inner != node and inner.parent:
        for part in (part for part in operands(inner.parent) if part != inner):
            mention_types(code, part)
        inner = inner.parent


def function_type(code: Lowering, node: Node) -> Type:
    """What a function type or a call signature returns, then what it passes."""
    with code.build.block():
        declare_type_parameters(code, node)
        passed = [
            annotation(code, parameter) or OPEN
            for parameter in operands(field(node, "parameters"))
            if parameter.children[0].type != "this"
        ]
        return Type(Form.RETURNING, (), (annotation(code, node, "return_type") or OPEN, *passed))


def _any_of(types: list[Type]) -> Type:
    distinct = tuple(dict.fromkeys(p for type in types for p in (type.args if type.form == Form.UNION else (type,))))
    return distinct[0] if len(distinct) == 1 else Type(Form.UNION, (), distinct)


def _inner(code: Lowering, node: Node) -> Type:
    return read_type(code, operands(node)[-1])


def _named(code: Lowering, node: Node) -> Type:
    word = code.word(node)
    known = code.build.declared_type(word) or _PLAIN_NAMES.get(word)
    if known:
        return known
    ref = type_ref(code, node)
    return Type(Form.NAMED, ref) if ref else OPEN


def _generic(code: Lowering, node: Node) -> Type:
    head, *_, rest = node.children
    word = code.word(head)
    arguments = [read_type(code, argument) for argument in operands(rest)] or [OPEN]
    if not code.build.is_bound(word):
        if word in LIKE_FIRST:
            return arguments[0]
        if word in _OF_FIRST or word in _OF_LAST:
            return Type(Form.ITEMS, (), (arguments[0 if word in _OF_FIRST else -1],))
        if word == "InstanceType" and arguments[0].form == Form.CLASS_OF:
            return arguments[0].args[0]
        if word in _COMPUTED:
            return OPEN
    named = _named(code, head)
    return Type(Form.NAMED, named.ref, tuple(arguments)) if named.form == Form.NAMED else named


def _union(code: Lowering, node: Node) -> Type:
    """An intersection too: either way, a member may come from any part."""
    joined = flattened(node, lambda part: operands(part) if part.type == node.type else None)
    parts = [read_type(code, part) for part in joined]
    union = _any_of(parts)
    # Kept beside null, since an argument that may be `void` can be left out.
    return Type(Form.UNION, (), (union, NULL)) if NULL in parts and "void" in code.word(node) else union


def _items(code: Lowering, node: Node) -> Type:
    return Type(Form.ITEMS, (), (_any_of([read_type(code, part) for part in operands(node)] or [OPEN]),))


def _rest(code: Lowering, node: Node) -> Type:
    type = _inner(code, node)
    return type.args[0] if type.form == Form.ITEMS else OPEN


def _object(code: Lowering, node: Node) -> Type:
    """An unnamed object type has no shape, so only a map or a plain function says anything."""
    members = operands(node)
    if len(members) == 1 and members[0].type == "call_signature":
        return function_type(code, members[0])
    types = [annotation(code, member) for member in members]
    for member in (member for member in members if member.type != "property_signature"):
        mention_types(code, member)
    if len(members) == 1 and members[0].type == "index_signature" and types[0]:
        return Type(Form.ITEMS, (), (types[0],))
    return OPEN


def _query(code: Lowering, node: Node) -> Type:
    """`typeof x` is written of classes by convention, and of anything else says nothing that we can use."""
    ref = type_ref(code, operands(node)[0])
    is_class = bool(ref) and ref[-1][0].isupper() and not ref[-1].isupper()
    return _any_of([Type(Form.CLASS_OF, (), (Type(Form.NAMED, ref),)), OPEN]) if is_class else OPEN


def _constructor(code: Lowering, node: Node) -> Type:
    made = annotation(code, node)
    return Type(Form.CLASS_OF, (), (made,)) if made and made.form == Form.NAMED else OPEN


def _conditional(code: Lowering, node: Node) -> Type:
    """Either branch. A name that `infer` makes says nothing."""
    with code.build.block():
        for name in _INFERRED.findall(code.word(field(node, "right"))):
            code.build.declare_type(name, OPEN)
        for side in ("left", "right"):
            mention_types(code, field(node, side))
        return _any_of([read_type(code, field(node, branch)) for branch in ("consequence", "alternative")])


def _mentions(code: Lowering, node: Node) -> Type:
    for part in operands(node):
        read_type(code, part)
    return OPEN


def _predicate(code: Lowering, node: Node) -> Type:
    annotation(code, operands(node)[0] if node.type == "type_predicate_annotation" else node)
    return PLAIN


_READERS: dict[str, Callable[[Lowering, Node], Type]] = by_kind(
    {
        "type_annotation parenthesized_type readonly_type optional_type constraint": _inner,
        "required_parameter optional_parameter": _inner,
        "type_identifier nested_type_identifier": _named,
        "union_type intersection_type": _union,
        "array_type tuple_type": _items,
        "lookup_type index_type_query": _mentions,
        "type_predicate type_predicate_annotation": _predicate,
        "generic_type": _generic,
        "conditional_type": _conditional,
        "rest_type": _rest,
        "object_type": _object,
        "function_type": function_type,
        "constructor_type": _constructor,
        "type_query": _query,
        "predefined_type": lambda code, node: _PREDEFINED.get(code.word(node), PLAIN),
        "literal_type": lambda code, node: NULL if code.word(node) in ("null", "undefined") else PLAIN,
        "template_literal_type": lambda code, node: PLAIN,
        "this_type": lambda code, node: Type(Form.SELF),
    }
)
