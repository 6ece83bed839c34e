"""One Java file to its facts: the definitions, what other files may need of each class, and the code."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Final

import msgspec
from tree_sitter import Node

from aftershock.languages.common.lower import tree
from aftershock.languages.common.lower.classes import (
    CONSTRUCTOR,
    VARIABLE,
    Annotation,
    ClassInfo,
    Code,
    FieldInfo,
    Import,
    Is,
    Member,
    MethodInfo,
    TypeVariable,
    dotted,
)
from aftershock.languages.common.lower.tree import ARRAY, Written
from aftershock.languages.common.lower.typed import Definitions, positional
from aftershock.languages.common.resolve.nominal import index
from aftershock.languages.common.sites import NO_RULES, Mark, Matcher
from aftershock.languages.common.syntax.trees import has_child, operands
from aftershock.languages.java.lower import implied
from aftershock.languages.java.lower.bodies import Bodies, elements
from aftershock.languages.java.syntax.parser import ANNOTATIONS, CLASSES, Source, child
from aftershock.model.facts import MODULE, Declaration, Facts, Kind, Outline, Parameter, Signature, Span, Trait

_MODIFIERS: Final = {
    "static": Is.STATIC,
    "private": Is.PRIVATE,
    "public": Is.PUBLIC,
    "protected": Is.PROTECTED,
    "abstract": Is.ABSTRACT,
    "final": Is.FINAL,
    "sealed": Is.SEALED,
}
_KINDS: Final = {
    "interface_declaration": Is.INTERFACE | Is.ABSTRACT,
    "annotation_type_declaration": Is.INTERFACE | Is.ABSTRACT | Is.ANNOTATION,
    "enum_declaration": Is.ENUM,
    "record_declaration": Is.RECORD | Is.FINAL,
}
_METHODS: Final = ("method_declaration", "annotation_type_element_declaration")
_CONSTRUCTORS: Final = ("constructor_declaration", "compact_constructor_declaration")
_PARAMETERS: Final = ("formal_parameter", "spread_parameter")
_FOR_COMPILER: Final = re.compile(
    r"Override|Deprecated|Suppress\w+|SafeVarargs|SneakyThrows|\w*(Nullable|N(on|ot)[nN]ull)"
)
_BLOCK: Final = "<block>."
_CONSTANT: Final = Is.STATIC | Is.FINAL | Is.PUBLIC


def extract(suffix: str, raw: bytes, matcher: Matcher = NO_RULES) -> Facts:
    file = _File(Source(suffix, raw), matcher)
    try:
        return file.facts()
    finally:
        del file.lowering  # each holds the other, and no collector runs to free the syntax tree


@dataclass(slots=True)
class _Place:
    """Where the code that is being lowered stands."""

    definition: str
    holder: ClassInfo | None = None
    variables: tuple[TypeVariable, ...] = ()
    """Those of the methods around it."""
    generic: frozenset[str] = frozenset()
    """The names of all the type variables in scope."""
    classes: dict[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class _Class:
    info: ClassInfo
    generic: frozenset[str]
    taken: set[str]
    """The names of its methods and classes."""
    components: list[Node]
    members: list[Member] = field(default_factory=list)
    initialised: set[str] = field(default_factory=set)

    def add(self, definition: str, line: int, steps: list[tree.Node], name: str = "") -> Member:
        self.members.append(Member([definition], line, tree.Block(steps), holder=self.info.key, name=name))
        return self.members[-1]


class _File:
    def __init__(self, source: Source, matcher: Matcher) -> None:
        self.source, self.matcher = source, matcher
        self.lowering = Bodies(source, self)
        self.outline = Outline({}, {}, {}, None, [], None, {}, {})
        self.declarations = Definitions(Span(1, max(1, len(source.text.splitlines())), 0, len(source.text)))
        self.classes: list[ClassInfo] = []
        self.code = Code([], "", [], [])
        self.bodies: dict[str, list[Member]] = {}
        """By the key of their class."""
        self.place = _Place(MODULE)
        self.counts = Counter[str]()
        self.uses_lombok = b"lombok" in source.text

    def facts(self) -> Facts:
        source, code, is_annotated = self.source, self.code, False
        for node in operands(source.root):
            name = next(filter(None, map(source.dotted, operands(node))), "")
            if node.type == "package_declaration":
                code.package = name
                is_annotated = any(each.type in ANNOTATIONS for each in operands(node))
            elif node.type == "import_declaration" and name:
                is_static, is_wildcard = has_child(node, "static"), has_child(node, "asterisk")
                code.imports.append(Import(name, source.line(node), is_static, is_wildcard))
            elif node.type in CLASSES and source.name(node) not in self.bodies:
                code.top_level.append(self._named(node, source.name(node), 0))
        code.bodies = [body for bodies in self.bodies.values() for body in bodies]
        index.publish(self.outline, code, self.classes, annotates_package=is_annotated)
        problem = source.problem()
        if not problem and any(node.type == "method_declaration" for node in operands(source.root)):
            problem = "has methods outside a class, which are not read"
        is_generated = bool(self.classes) and all(it.annotation("Generated") for it in self.classes if not it.outer)
        declarations = [*self.declarations.values()]
        return Facts(self.outline, declarations, [], [], problem, is_generated, msgspec.msgpack.encode(code))

    # Classes

    def local(self, node: Node) -> str:
        key = self.place.classes[self.source.name(node)] = self._numbered()
        return self._named(node, key, Is.LOCAL)

    def anonymous(self, body: Node, parent: Written) -> str:
        info = ClassInfo(self.place.definition, Is.LOCAL | Is.ANONYMOUS, (), self._numbered(), parents=(parent,))
        self._body(info, body, body, [])
        return info.key

    def _numbered(self) -> str:
        outer = self.place.holder.key if self.place.holder else ""
        self.counts[outer] += 1
        return f"{outer}${self.counts[outer]}"

    def _named(self, node: Node, key: str, flags: int) -> str:
        source = self.source
        modifiers, annotations = self._modifiers(node)
        flags |= modifiers | _KINDS.get(node.type, 0) | (Is.EXTENDS if node.child_by_field_name("superclass") else 0)
        lists = (child(each, "type_list") for each in operands(node) if each.type.endswith("_interfaces"))
        named = [each for found in (node.child_by_field_name("superclass"), *lists) for each in operands(found)]
        traits = Trait.INTERFACE if flags & Is.INTERFACE else 0
        name = self._define(self.place.definition, source.name(node), "class", flags, source.span(node), traits)
        variables = self._variables(node, key)
        info = ClassInfo(name, flags, annotations, key, variables, tuple(map(self.lowering.written, named)))
        header = self.lowering.annotations(node)
        header += [tree.TypeName(each, source.line(node)) for each in _bounds(variables)]
        self._body(info, node, node.child_by_field_name("body"), header)
        return key

    def _body(self, info: ClassInfo, node: Node, body: Node | None, header: list[tree.Node]) -> None:
        self.lowering.descend()
        around, source, line = self.place, self.source, self.source.line(node)
        info.package, info.outer = self.code.package, around.holder.key if around.holder else ""
        if info.flags & Is.LOCAL:
            info.around, info.beside = around.variables, dict(around.classes)
        self.classes.append(info)
        members = [*_members(body)]
        generic = around.generic | {each.name for each in info.variables}
        taken = {source.name(each) for each in members if each.type in _METHODS or each.type in CLASSES}
        components = [each for each in operands(node.child_by_field_name("parameters")) if each.type in _PARAMETERS]
        holder = _Class(info, generic, taken, components)
        holder.add(info.definition, line, header)
        self.bodies[info.key] = holder.members
        for each in components:
            name, written = self.lowering.parameter(each)
            self._field(holder, each, name, written, None, Is.PRIVATE | Is.FINAL)
        for each in members:
            self.place = _Place(info.definition, info, (), generic)
            self._member(holder, each)
        if self.uses_lombok:
            implied.by_lombok(info, holder.initialised, self.classes)
        implied.by_compiler(info, is_variadic=bool(components) and components[-1].type == "spread_parameter")
        self.place = around
        self.lowering.depth -= 1

    def _member(self, holder: _Class, node: Node) -> None:
        kind, info, source = node.type, holder.info, self.source
        if kind in _METHODS or kind in _CONSTRUCTORS:
            self._method(holder, node)
        elif kind in CLASSES and source.name(node) not in info.nested:
            info.nested.append(source.name(node))
            implicit = Is.STATIC | Is.PUBLIC if info.flags & Is.INTERFACE else 0
            self._named(node, f"{info.key}.{source.name(node)}", implicit)
        elif kind in ("field_declaration", "constant_declaration"):
            for each in node.children_by_field_name("declarator"):
                written = self.lowering.declared_type(node, each)
                flags = _CONSTANT if info.flags & Is.INTERFACE else 0
                self._field(holder, node, source.name(each), written, each.child_by_field_name("value"), flags)
        elif kind == "enum_constant":
            self._constant(holder, node)
        elif kind in ("block", "static_initializer"):
            holder.add(info.definition, source.line(node), [self.lowering.lower(node)])

    # Members

    def _field(
        self, holder: _Class, node: Node, name: str, written: Written, value: Node | None, flags: int
    ) -> list[tree.Node]:
        """Returns the steps of its code."""
        info, source = holder.info, self.source
        modifiers, annotations = self._modifiers(node)
        flags |= modifiers
        definition = info.definition
        if not info.flags & Is.ANONYMOUS:
            # Java keeps fields apart from methods, so one name may be both.
            title = f"#{name}" if name in holder.taken else name
            definition = self._define(definition, title, "variable", flags, source.span(node))
        self.place = _Place(definition, info, (), holder.generic)
        text = self.lowering.constant(value) if value and flags & Is.FINAL and written.simple == "String" else ()
        if setting := next((each for each in annotations if self.matcher.has(each.simple, Mark.SETTING)), None):
            text = next(iter(setting.values.get("value", ())), ())
        info.fields[name] = FieldInfo(definition, flags, annotations, written, text)
        steps = self.lowering.annotations(node)
        if value:
            holder.initialised.add(name)
            steps.append(tree.Return([self.lowering.lower(value)], source.line(node)))
        holder.add(definition, source.line(node), steps, name)
        return steps

    def _constant(self, holder: _Class, node: Node) -> None:
        own, body = Written(holder.info.definition.rpartition(".")[2]), node.child_by_field_name("body")
        steps = self._field(holder, node, self.source.name(node), own, None, _CONSTANT | Is.ENUM)
        arguments, made = self.lowering.arguments(node), tree.TypeName(own, self.source.line(node))
        steps.append(tree.New(made, arguments, self.anonymous(body, own) if body else ""))

    def _method(self, holder: _Class, node: Node) -> None:
        info, source, lowering = holder.info, self.source, self.lowering
        flags, annotations = self._modifiers(node)
        title, body = source.name(node), node.child_by_field_name("body")
        name = CONSTRUCTOR if node.type in _CONSTRUCTORS else title
        given = [each for each in operands(node.child_by_field_name("parameters")) if each.type in _PARAMETERS]
        listed = holder.components if node.type == "compact_constructor_declaration" else given
        parameters = [lowering.parameter(each) for each in listed]
        flags |= Is.VARIADIC if listed and listed[-1].type == "spread_parameter" else 0
        if info.flags & Is.INTERFACE:
            flags |= (0 if body else Is.ABSTRACT) | (0 if flags & Is.PRIVATE else Is.PUBLIC)
        if node.type == "annotation_type_element_declaration" and not node.child_by_field_name("value"):
            flags |= Is.REQUIRED
        traits = 0 if operands(body) else Trait.STUB
        traits |= Trait.ANNOTATED if any(not _FOR_COMPILER.fullmatch(each.simple) for each in annotations) else 0
        # An anonymous class in an initialiser block must not share ids with the class around it.
        is_in_block = info.flags & Is.ANONYMOUS and self.declarations[info.definition].kind == "class"
        span = source.span(node, body_line=source.body_line(body))
        definition = self._define(info.definition, title, "method", flags, span, traits, _BLOCK if is_in_block else "")
        variables = self._variables(node, f"{info.key}.{name}")
        generic = holder.generic | {each.name for each in variables}
        types = tuple(written for _, written in parameters)
        returns = self.lowering.declared_type(node)
        shape = tuple(_erased(each, generic) for each in types)
        overloads = info.methods.setdefault(name, [])
        throws = tuple(map(self.lowering.written, operands(child(node, "throws"))))
        names = tuple(each for each, _ in parameters)
        named = names if annotations or name == CONSTRUCTOR else ()
        overloads.append(MethodInfo(definition, flags, annotations, types, returns, shape, variables, throws, named))
        signature = positional(names, is_variadic=bool(flags & Is.VARIADIC))
        self._sign(definition, signature.parameters, Trait.STATIC if flags & Is.STATIC else 0)

        self.place = _Place(definition, info, variables, generic)
        line = source.line(node)
        steps = [each for annotated in (node, *given) for each in lowering.annotations(annotated)]
        steps += [tree.TypeName(each, line) for each in (*throws, *_bounds(variables))]
        if name == CONSTRUCTOR and body and not any(map(source.chained, operands(body))):
            steps.append(tree.Delegation(True, (), line))
        steps.append(lowering.lower(body or node.child_by_field_name("value")))
        member = holder.add(definition, line, steps, name)
        member.signature, member.overload = signature, len(overloads) - 1
        if any(marks := tuple(self._modifiers(each)[1] for each in given)):
            member.marks = marks

    def _sign(self, definition: str, parameters: Sequence[Parameter], traits: int) -> None:
        """Overloads share a definition, whose signature is the longest; what a shorter one lacks is optional."""
        if known := self.outline.signatures.get(definition):
            short, long = sorted((parameters, known.parameters), key=len)
            required = sum(not each.optional for each in short)
            parameters = [Parameter(it.name, it.passing, it.optional or at >= required) for at, it in enumerate(long)]
        self.outline.signatures[definition] = Signature(tuple(parameters), traits)

    def _define(
        self, parent: str, title: str, kind: Kind, flags: int, span: Span, traits: int = 0, within: str = ""
    ) -> str:
        name = title if parent == MODULE else f"{parent}.{within}{title}"
        traits |= (Trait.STATIC if flags & Is.STATIC else 0) | (Trait.PRIVATE if flags & Is.PRIVATE else 0)
        self.declarations.add(Declaration(name, title, kind, parent, traits, [span]))
        return name

    def _modifiers(self, node: Node) -> tuple[int, tuple[Annotation, ...]]:
        flags, annotations = 0, list[Annotation]()
        for each in found.children if (found := child(node, "modifiers")) else ():
            flags |= _MODIFIERS.get(each.type, 0)
            if each.type in ANNOTATIONS:
                held = (it for key, value in elements(self.source, each) if key == "value" for it in _listed(value))
                outer, *inner = map(self._annotation, (each, *(it for it in held if it.type in ANNOTATIONS)))
                # As in `@Mappings({@Mapping(…), …})`, which only repeats the other.
                annotations += [outer, *(it for it in inner if outer.simple.startswith(it.simple[:-1]))]
        return flags, tuple(annotations)

    def _annotation(self, node: Node) -> Annotation:
        values = {name: [*map(self.lowering.constant, _listed(value))] for name, value in elements(self.source, node)}
        return Annotation(self.source.dotted(node.child_by_field_name("name")), values)

    def _variables(self, node: Node, owner: str) -> tuple[TypeVariable, ...]:
        source = self.source
        return tuple(
            TypeVariable(
                source.word(child(each, "type_identifier")),
                tuple(map(self.lowering.written, operands(child(each, "type_bound")))),
                dotted(self.code.package, owner),
            )
            for each in operands(node.child_by_field_name("type_parameters"))
        )


def _members(body: Node | None) -> Iterator[Node]:
    for each in operands(body):
        yield from operands(each) if each.type == "enum_body_declarations" else (each,)


def _bounds(variables: Sequence[TypeVariable]) -> list[Written]:
    return [bound for each in variables for bound in each.bounds]


def _listed(value: Node) -> Sequence[Node]:
    return operands(value) if value.type == "element_value_array_initializer" else [value]


def _erased(written: Written, generic: frozenset[str]) -> str:
    if written.name == ARRAY:
        item = _erased(written.args[0], generic)
        return item if item == VARIABLE else item + ARRAY
    return VARIABLE if written.name in generic else written.simple
