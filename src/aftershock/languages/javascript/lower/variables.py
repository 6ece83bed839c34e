"""Lowers what gives a value a name: declarations, named object literals, and `a.b = function () {}`."""

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.javascript.library import RUNS_CALLBACK
from aftershock.languages.javascript.lower.annotations import annotation, mention_casts, mention_types
from aftershock.languages.javascript.lower.arity import accept_surplus
from aftershock.languages.javascript.lower.calls import inherit
from aftershock.languages.javascript.lower.classes import define_class, member_traits
from aftershock.languages.javascript.lower.components.options import define_options
from aftershock.languages.javascript.lower.expressions import fill
from aftershock.languages.javascript.lower.functions import bind, declare, define_function, lower_function
from aftershock.languages.javascript.lower.lowering import Lowering
from aftershock.languages.javascript.lower.parts import add_parts
from aftershock.languages.javascript.syntax.commonjs import plain_require
from aftershock.languages.javascript.syntax.options import options_in
from aftershock.languages.javascript.syntax.parser import FUNCTIONS, bound_names, field, unwrap
from aftershock.model.facts import NOTHING, Trait, Type

_CHAINED = ("call_expression", "member_expression", "subscript_expression", "assignment_expression")


def declare_variables(code: Lowering, node: Node, outer: Node) -> list[str]:
    """Lower `const`, `let`, `var` or `using`, and return the names."""
    declarators = [part for part in node.named_children if part.type == "variable_declarator"]
    hoist = node.type == "variable_declaration"
    titles = []
    for declarator in declarators:
        target, value = declarator.children[0], declarator.child_by_field_name("value")
        where = outer if len(declarators) == 1 else declarator
        titles += [code.word(name) for name in bound_names(target)]
        if value is not None and (required := plain_require(code.source, target, value)):
            _bind_required(code, *required, code.line(declarator))
        elif code.build.at_top or (hoist and code.build.level == "module"):
            _top_level(code, declarator, target, value, where)
        else:
            _local(code, declarator, target, value, where, hoist)
    return titles


def _bind_required(code: Lowering, specifier: str, taken: dict[str, str], line: int) -> None:
    for local, name in taken.items():
        code.imported[local] = specifier, name
        code.build.bind_import(local, specifier, name, line)


def _local(code: Lowering, declarator: Node, target: Node, value: Node | None, where: Node, hoist: bool) -> None:
    build, type = code.build, annotation(code, declarator)
    if target.type != "identifier":
        declare(code, target, hoist=hoist)
        register = code.value(value) if value else NOTHING
        bind(code, target, build.typed(type, register) if type else register)
        return
    title, inner = code.word(target), value and unwrap(value)
    if inner is not None and inner.type in FUNCTIONS:
        _define_typed(code, title, inner, where, type)
    elif inner is not None and inner.type == "class":
        define_class(code, title, inner, where)
    else:
        build.declare(title, hoist=hoist, type=type)
        # Until it has a value it is left open, so that reading it sees what closures put there.
        if value is not None and (register := code.value(value)) != NOTHING:
            build.assign(title, register)


def _top_level(code: Lowering, declarator: Node, target: Node, value: Node | None, where: Node) -> None:
    build = code.build
    if not build.at_top:
        with build.at_module():
            declare(code, target)
        bind(code, target, code.value(value) if value else NOTHING)
    elif target.type == "identifier":
        with build.owned_by(build.qualify(code.word(target))):
            type = annotation(code, declarator)
        define_value(code, code.word(target), value, where, type)
    else:
        for title in map(code.word, bound_names(target)):
            with build.owned_by(build.define(title, "variable", code.source.span(where))):
                bind(code, target, code.value(value) if value else NOTHING, only=title)


def define_value(code: Lowering, title: str, value: Node | None, where: Node, type: Type | None = None) -> str:
    """A definition in a module or a namespace, of the kind that its value makes it."""
    build, inner = code.build, value and unwrap(value)
    name = build.qualify(title)
    known = build.declarations.get(name)
    is_type = known is not None and known.traits & Trait.TYPE_ONLY
    if inner is not None and inner.type in FUNCTIONS:
        _define_typed(code, title, inner, where, type)
    elif inner is not None and inner.type == "class":
        define_class(code, title, inner, where)
    elif inner is not None and (options := options_in(code.source, inner, is_default=title == "default")):
        define_options(code, title, options, where)
    else:
        with build.owned_by(name):
            alias = code.alias(inner) if inner else ()
            build.define(title, "variable", code.source.span(where), type=type, alias=alias)
            if value is not None:
                build.assign(title, _named_value(code, name, value))
    if known is not None and is_type:
        known.traits &= ~(Trait.TYPE_ONLY | Trait.INTERFACE)
        known.kind = "function" if name in build.outline.signatures else "variable"
    return name


def _define_typed(code: Lowering, title: str, function: Node, where: Node, type: Type | None) -> None:
    """In `const f: Handler = (request) => …` the variable's type describes the parameters."""
    name = define_function(code, title, function, where)
    is_cast = function.parent is not None and function.parent.type != "variable_declarator"
    if code.source.typed and (type is not None or is_cast):
        accept_surplus(code.build.outline.signatures[name])
    if type is not None:
        with code.build.on_construction(name):
            code.build.typed(type, code.build.closure(name))


def _named_value(code: Lowering, name: str, value: Node) -> int:
    inner = unwrap(value)
    if inner.type == "call_expression" and code.word(inner.children[0]) == "Object.freeze":
        inner = unwrap(next(iter(operands(inner.children[-1])), inner))
    if inner.type == "object":
        mention_casts(code, value)
        return named_object(code, name, inner)
    if wrapped := _wrapped_function(code, inner):
        declaration = code.build.declarations[name]
        declaration.kind = "function"
        return _wrap(code, inner, wrapped)
    return code.value(value)


def _wrapped_function(code: Lowering, node: Node) -> Node | None:
    """The function in `memo(forwardRef(() => …))`; none in `items.map(() => …)`, which only runs it."""
    while node.type == "call_expression" and node.children[-1].type == "arguments":
        names, arguments = code.source.dotted(node.children[0]), operands(node.children[-1])
        if not arguments or not names or names[-1] in RUNS_CALLBACK:
            return None
        node = unwrap(arguments[0])
        if node.type in FUNCTIONS:
            return node
    return None


def _wrap(code: Lowering, node: Node, function: Node) -> int:
    """The wrapped function is the definition itself, even where it has a name of its own."""
    if node == function:
        return code.build.closure(lower_function(code, function, None))
    with code.nested():
        first, *others = operands(node.children[-1])
        mention_types(code, node.child_by_field_name("type_arguments"))
        arguments = [_wrap(code, unwrap(first), function), *map(code.value, others)]
    return code.build.call(code.value(node.children[0]), arguments, code.line(node))


def named_object(code: Lowering, name: str, literal: Node) -> int:
    """An object literal whose functions are the methods of `name`."""
    build = code.build
    holder = build.object(name)
    build.shape(name)
    if build.owner == name:
        add_parts(code, name, literal)
    for part in operands(literal):
        key = part.child_by_field_name("key") or part.child_by_field_name("name")
        value = unwrap(field(part, "value")) if part.type == "pair" else part
        if key is None or key.type == "computed_property_name" or not _holds_function(value):
            fill(code, holder, name, part)
            continue
        title = code.source.key(key)
        with code.nested(), build.members(name):
            if value.type == "object":
                inner = build.define(title, "variable", code.source.span(part))
                with build.owned_by(inner):
                    build.store(inner, named_object(code, inner, value))
            else:
                define_function(code, title, value, part, kind="method", traits=member_traits(title, part))
    return holder


def _holds_function(node: Node) -> bool:
    if node.type != "object":
        return node.type == "method_definition" or node.type in FUNCTIONS
    return any(
        part.type == "method_definition" or (part.type == "pair" and part.children[-1].type in FUNCTIONS)
        for part in node.named_children
    )


def define_members(code: Lowering, targets: list[Node], value: Node, statement: Node) -> bool:
    """Make `A.prototype.m = function () {}` and its like a definition. False for any other assignment."""
    build, inner = code.build, unwrap(value)
    if inner.type not in FUNCTIONS and not code.text.startswith(b".prototype", targets[0].end_byte - 10):
        return False
    paths = [code.source.dotted(target) for target in targets]
    *holder, title = paths[-1] or [""]
    shape = build.qualify(holder[0]) if holder else ""
    owner = build.declarations.get(shape)
    if owner is None and holder and build.at_top and holder[0] in code.top_names - code.imported.keys():
        build.shape(shape)  # a function that is declared further down
    elif owner is None or owner.traits & (Trait.CASE | Trait.SUITE):
        return False
    if title == "prototype" and len(holder) == 1:
        return _replace_prototype(code, shape, targets[-1], inner)
    if inner.type not in FUNCTIONS or holder[1:] not in ([], ["prototype"]) or any(p[:-1] != holder for p in paths):
        return False
    is_object = owner is not None and owner.kind == "variable"
    traits = (0 if is_object or len(holder) == 2 else Trait.STATIC) | member_traits(title, statement)
    with build.members(shape):
        name = define_function(code, title, inner, statement, kind="method", traits=traits)
    for path in paths[:-1]:
        build.also_member(shape, path[-1], name)
    if is_object and len(holder) == 1:
        build.assign(holder[0], build.object(shape))
    return True


def _replace_prototype(code: Lowering, shape: str, target: Node, value: Node) -> bool:
    code.build.shape(shape)
    if value.type == "object":
        named_object(code, shape, value)
        return True
    if value.type == "new_expression":
        inherit(code, target, field(value, "constructor"))
    elif value.type == "call_expression" and code.word(value.children[0]) == "Object.create":
        inherit(code, target, next(iter(operands(value.children[-1])), value))
    return False


def mix_into_prototype(code: Lowering, call: Node) -> bool:
    """Make definitions of the methods in `Object.assign(A.prototype, { … })`. False for any other call."""
    if not code.text.startswith(b"Object.assign(", call.start_byte):
        return False
    arguments = operands(call.children[-1])
    names = code.source.dotted(arguments[0]) if len(arguments) == 2 and arguments[1].type == "object" else []
    if names[1:] != ["prototype"] or code.build.qualify(names[0]) not in code.build.declarations:
        return False
    named_object(code, code.build.qualify(names[0]), arguments[1])
    return True


def note_set_up(code: Lowering, statement: Node) -> None:
    """After `app.get("/", handler)` or `install(app)` at the top level, whoever uses `app` depends on that code."""
    subjects = [statement]
    if statement.type == "call_expression":
        first = operands(statement.children[-1])[:1]
        subjects += [node for node in first if node.type == "identifier" and code.word(statement)[:8] != "console."]
    for node in subjects:
        while node.type in _CHAINED and node.child_count:
            node = node.children[0]
        known = code.build.declarations.get(code.word(node)) if node.type == "identifier" else None
        if known is not None and known.kind == "variable":
            code.build.set_up_by_module(known.name, code.line(statement))
            return
