"""The value that a configuration file exports, by constant folding. Nothing is run.

Literals, variables, imports of the repository's files, spreads and the usual helpers are followed. All else is
`Unknown`, with the values that went into it as hints, so a caller can tell what is certain from what is likely.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Final, NamedTuple, TypeVar

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.javascript.project.layout import Layout, listed
from aftershock.languages.javascript.syntax.parser import DECLARATIONS, FUNCTIONS, Source, unescape, unwrap
from aftershock.model.paths import dirname, join

_Kind = TypeVar("_Kind")

ROOT: Final = "/~"
"""Where the repository seems to be checked out, for the settings that hold absolute paths."""


@dataclass(frozen=True, slots=True)
class Unknown:
    hints: tuple[object, ...] = ()
    name: str = ""
    """The dotted name, if it is something of an installed package."""
    is_hinted: bool = False
    """Whether it is certainly no more than its hints."""


@dataclass(frozen=True, slots=True)
class Regex:
    source: str


UNKNOWN: Final = Unknown()
_REST: Final = "\0"  # the key of what an object has besides its known members
# Doubling a value on each line must not exhaust the machine.
_MAX_DEPTH: Final = 80
_MAX_LENGTH: Final = 2000
_MAX_HINTS: Final = 32
_MAX_FILES: Final = 3
"""In one chain of imports. A configuration may import the application, and all of that need not be read."""
_FUNCTIONS: Final = FUNCTIONS | {"function_declaration", "method_definition"}
_MUTATORS: Final = frozenset({"push", "unshift", "splice", "pop", "shift"})
_WORDS: Final = {"true": True, "false": False, "null": None, "undefined": None}
_IDENTITIES: Final = frozenset({"defineConfig", "defineProject", "defineWorkspace", "fileURLToPath", "freeze"})


def member(value: object, *keys: str) -> object:
    """None where it is certainly absent."""
    for key in keys:
        if isinstance(value, Unknown):
            value = either(member(hint, key) for hint in value.hints)
        elif isinstance(value, dict):
            value = value[key] if key in value else member(value.get(_REST), key)
        else:
            return None
    return value


def either(values: Iterable[object]) -> Unknown:
    hints = (hint for value in values for hint in (value.hints if isinstance(value, Unknown) else (value,)))
    return Unknown(tuple({id(hint): hint for hint in hints if hint is not None}.values())[:_MAX_HINTS])


def spread(*objects: object) -> dict[str, object]:
    """`{...a, ...b}`."""
    result: dict[str, object] = {}
    for later in objects:
        rest = later if isinstance(later, Unknown) else later.get(_REST) if isinstance(later, dict) else None
        if rest is not None:
            result = {key: either((old, member(rest, key))) for key, old in result.items() if key != _REST} | {
                _REST: either((result.get(_REST), rest))
            }
        if isinstance(later, dict):
            result |= {key: value for key, value in later.items() if key != _REST}
    return result


def merge(first: object, second: object, depth: int = 3) -> object:
    """Vite's `mergeConfig`, which joins arrays, as deep as the settings that we read."""
    if first is None or second is None:
        return second if first is None else first
    if isinstance(first, list) or isinstance(second, list):
        return [*listed(first), *listed(second)][:_MAX_LENGTH]
    if not isinstance(second, dict | Unknown):
        return second
    if not depth or not (isinstance(first, dict) or isinstance(second, dict)):
        return either((first, second))
    both = spread(first, second)
    return {
        key: it if key == _REST else merge(member(first, key), member(second, key), depth - 1)
        for key, it in both.items()
    }


class Items(NamedTuple):
    certain: list[Any]
    likely: list[Any]
    is_complete: bool
    """Whether there are no others."""


def items(setting: object) -> Items:
    """Of a setting that is one item or an array."""
    unknown = [item for item in listed(setting) if isinstance(item, Unknown)]
    likely = [item for each in unknown for hint in each.hints for item in listed(hint) if not isinstance(item, Unknown)]
    certain = [item for item in listed(setting) if not isinstance(item, Unknown)]
    return Items(certain, likely, all(item.is_hinted for item in unknown))


def possible(setting: object, kind: type[_Kind]) -> list[_Kind]:
    """The certain and the likely items of one type."""
    certain, likely, _ = items(setting)
    return [item for item in (*certain, *likely) if isinstance(item, kind)]


class Constants:
    def __init__(self, layout: Layout, known: dict[str, object]) -> None:
        """`known` has the values of installed packages, by dotted name. A function stands for its result."""
        self.layout, self.known = layout, known
        self.imported: set[str] = set()
        """The files that another configuration builds on."""
        self.depth = 0
        self._open = 0
        self._exports: dict[str, dict[str, object]] = {}

    def exported(self, path: str) -> object:
        """A file's default export."""
        return self.exports(path).get("default", UNKNOWN)

    def exports(self, path: str) -> dict[str, object]:
        if path not in self._exports:
            if self._open >= _MAX_FILES:
                return {_REST: UNKNOWN}
            self._exports[path] = {_REST: UNKNOWN}  # for a file that imports itself
            suffix, text = posixpath.splitext(path)[1], self.layout.text(path)
            if suffix in (".yml", ".yaml"):
                self._exports[path] = {"default": _yaml(text)}
            elif path in self.layout.paths:
                is_data = suffix.startswith(".json") or not suffix
                source = Source(suffix, (f"module.exports = {text}" if is_data else text).encode())
                if not source.root.has_error:
                    self._open += 1
                    self._exports[path] = _File(self, path, source).exports()
                    self._open -= 1
        return self._exports[path]


def _yaml(text: str) -> object:
    import yaml

    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError):
        return UNKNOWN


class _File:
    def __init__(self, constants: Constants, path: str, source: Source) -> None:
        self._constants, self._source = constants, source
        self._path, self._file, self._folder = path, f"{ROOT}/{path}", dirname(f"{ROOT}/{path}")
        self._values: dict[int, object] = {}
        self._scopes: dict[int, dict[str, tuple[Node, str]]] = {}
        self._writes: dict[str, list[tuple[list[str], list[Node]]]] = defaultdict(list)
        """For each variable, the members that a statement may alter, and the values that it is given."""
        for node in _descendants(source.root):
            self._note_write(node)

    def exports(self) -> dict[str, object]:
        found: dict[str, object] = {_REST: UNKNOWN}
        for statement in operands(self._source.root):
            parts = operands(statement)
            if statement.type == "export_statement" and parts:
                found |= self._export(statement, parts[-1])
        assigned = [nodes[0] for keys, nodes in self._writes["module"] if keys == ["exports"]]
        if assigned:
            values = [self._value(node) for node in assigned]
            whole = values[0] if len(values) == 1 else either(values)
            for keys, nodes in self._writes["module"]:
                whole = self._altered(whole, keys[1:], nodes) if keys[1:] else whole
            return spread(whole, {"default": whole})
        return found

    def _export(self, statement: Node, part: Node) -> dict[str, object]:
        word = self._source.word
        if any(child.type == "default" for child in statement.children):
            return {"default": self._value(part)}
        if origin := statement.child_by_field_name("source"):
            module = self._module(self._source.literal(origin) or "")
            clause = operands(operands(statement)[0])
            return {
                word(operands(it)[-1]): self._member(module, word(operands(it)[0])) for it in clause if operands(it)
            }
        if part.type == "export_clause":
            return {word(operands(it)[-1]): self._name(operands(it)[0]) for it in operands(part)}
        return {name: self._name(part, name) for name, _ in self._bindings(part)}

    def _note_write(self, node: Node) -> None:
        parts, dotted = operands(node), self._source.dotted
        targets: list[tuple[list[str], list[Node]]] = []
        if node.type in ("assignment_expression", "augmented_assignment_expression"):
            targets = [(self._place(parts[0]), parts[-1:])]
        elif node.type == "unary_expression" and node.children[0].type == "delete":
            targets = [(self._place(parts[0]), [node])]
        elif node.type == "call_expression":
            callee, arguments = self._place(parts[0]), operands(parts[-1])
            if callee and callee[-1] in _MUTATORS:
                targets = [(callee[:-1], [node, *arguments])]
            elif node.parent and node.parent.type == "expression_statement":  # called for its effect
                targets = [(dotted(it), [node]) for it in arguments]
        for names, values in targets:
            if names:
                self._writes[names[0]].append((names[1:], values))

    def _place(self, node: Node) -> list[str]:
        """The names of what is written to, as far as they are spelled out."""
        names: list[str] = []
        while (node := unwrap(node)).type in ("member_expression", "subscript_expression"):
            names = [self._source.word(node.children[-1]), *names] if node.type == "member_expression" else []
            node = node.children[0]
        return [self._source.word(node), *names] if node.type == "identifier" else []

    def _altered(self, value: object, keys: list[str], nodes: list[Node]) -> object:
        if keys and isinstance(value, dict):
            return value | {keys[0]: self._altered(member(value, keys[0]), keys[1:], nodes)}
        return either((value, *map(self._value, nodes)))

    def _value(self, node: Node) -> object:
        constants = self._constants
        if node.id not in self._values:
            self._values[node.id] = UNKNOWN  # for a value that is made of itself
            if constants.depth < _MAX_DEPTH:
                constants.depth += 1
                value = self._fold(unwrap(node))
                constants.depth -= 1
                if not isinstance(value, str | list) or len(value) < _MAX_LENGTH:
                    self._values[node.id] = value
        return self._values[node.id]

    def _fold(self, node: Node) -> object:
        source, parts = self._source, operands(node)
        match node.type:
            case "string":
                return source.literal(node)
            case "template_string":
                return _joined([self._piece(part) for part in parts])
            case "regex":
                return Regex("(?i)" * ("i" in source.word(node).rpartition("/")[2]) + source.word(parts[0]))
            case "array":
                return [item for part in parts for item in self._elements(part)]
            case "object":
                return spread(*map(self._property, parts))
            case "identifier" | "shorthand_property_identifier":
                return self._name(node)
            case "member_expression":
                return self._member(self._value(parts[0]), source.word(parts[-1]))
            case "meta_property":
                return {"url": self._file, "filename": self._file, "dirname": self._folder}
            case "call_expression" | "new_expression" if parts[-1].type == "arguments":
                return self._call(parts[0], [item for it in operands(parts[-1]) for item in self._elements(it)])
            case "await_expression":
                return self._value(parts[0])
            case "binary_expression" if node.children[1].type == "+":
                return _joined([self._value(part) for part in parts])
            case "binary_expression" | "ternary_expression":
                return either(map(self._value, parts[-2:]))
            case kind if kind in _FUNCTIONS:
                return self._result(parts[-1])
        return _WORDS.get(node.type, UNKNOWN)

    def _piece(self, part: Node) -> object:
        is_text = part.type != "template_substitution"
        return unescape(self._source.word(part)) if is_text else self._value(operands(part)[0])

    def _elements(self, part: Node) -> list[object]:
        if part.type != "spread_element":
            return [self._value(part)]
        value = self._value(operands(part)[0])
        return value if isinstance(value, list) else [either([value])]

    def _property(self, part: Node) -> object:
        inner = operands(part)
        if part.type == "spread_element":
            return self._value(inner[0])
        if part.type == "shorthand_property_identifier":
            return {self._source.word(part): self._value(part)}
        key = self._source.key(inner[0])
        return UNKNOWN if key.startswith("[") else {key: self._value(inner[-1]) if part.type == "pair" else UNKNOWN}

    def _result(self, body: Node) -> object:
        """What a function returns, whatever it is given."""
        if body.type != "statement_block":
            return self._value(body)
        returns = (it for it in _descendants(body, _FUNCTIONS) if it.type == "return_statement")
        values = [self._value(value) for it in returns for value in operands(it)]
        return values[0] if len(values) == 1 else either(values)

    def _member(self, value: object, key: str) -> object:
        if isinstance(value, Unknown) and value.name:
            return self._outside(value.name if key == "default" else f"{value.name}.{key}")
        if key == "default" and not (isinstance(value, dict) and key in value):
            return value
        return either([value]) if isinstance(value, list | str) else member(value, key)

    def _outside(self, name: str) -> object:
        return self._constants.known.get(name, Unknown(name=name))

    def _module(self, specifier: str) -> object:
        if not specifier.startswith("."):
            return Unknown(name=specifier.removeprefix("node:"))
        path = self._constants.layout.module(join(dirname(self._path), specifier), typed=False)
        self._constants.imported.add(path)
        return self._constants.exports(path)

    def _required(self, specifier: str) -> object:
        module = self._module(specifier)
        if isinstance(module, Unknown):
            return self._outside(module.name)
        whole = member(module, "default")
        return module if whole == UNKNOWN else whole

    def _call(self, callee: Node, arguments: list[object]) -> object:
        function = self._value(callee)
        if not isinstance(function, Unknown):
            return either((function, *arguments)) if arguments else function
        owner, _, name = function.name.rpartition(".")
        words = [it for it in arguments if isinstance(it, str)]
        if words and words == arguments:
            if function.name == "require":
                return self._required(words[0])
            if function.name == "require.resolve":
                return join(self._folder, words[0]) if words[0].startswith(".") else words[0]
            if name == "URL" and words[1:]:
                return posixpath.normpath(posixpath.join(posixpath.dirname(words[1]), words[0]))
            if owner in ("path", "path.posix", "pathe") and name in ("join", "resolve", "dirname"):
                whole = posixpath.join(*words) if name == "resolve" else "/".join(words)
                return posixpath.dirname(whole) if name == "dirname" else posixpath.normpath(whole)
        if function.name == "next/jest":
            return Unknown(name="defineConfig")  # what it makes of a configuration finds the same tests
        if name in _IDENTITIES and len(arguments) == 1:
            return arguments[0]
        if name == "mergeConfig" and arguments[1:]:
            return merge(arguments[0], arguments[1])
        return spread(*arguments) if function.name == "Object.assign" else either((function, *arguments))

    def _name(self, node: Node, name: str = "") -> object:
        name = name or self._source.word(node)
        if name in ("__dirname", "__filename"):
            return self._folder if name == "__dirname" else self._file
        scope = node.parent
        while scope and name not in self._scope(scope):
            scope = scope.parent
        if scope is None or name == "require":
            return Unknown(name=name)
        origin, key = self._scope(scope)[name]
        if origin.type == "import_statement":
            value = self._module(self._source.literal(origin.child_by_field_name("source") or origin) or "")
        else:
            value = self._value(origin)
        value = self._member(value, key) if key else value
        for keys, nodes in self._writes[name][:_MAX_HINTS]:
            value = self._altered(value, keys, nodes)
        return either([value]) if self._writes[name][_MAX_HINTS:] else value

    def _scope(self, node: Node) -> dict[str, tuple[Node, str]]:
        """Each name that a block or a function binds, with what it is taken from, and as which member."""
        if node.id not in self._scopes:
            found: dict[str, tuple[Node, str]] = {}
            if node.type in _FUNCTIONS and (
                taken := node.child_by_field_name("parameters") or node.child_by_field_name("parameter")
            ):
                found = {self._source.word(it): (node.children[-2], "") for it in _descendants(taken) if it.is_named}
            elif node.type in ("program", "statement_block"):
                found = {name: origin for part in operands(node) for name, origin in self._bindings(part)}
            self._scopes[node.id] = found
        return self._scopes[node.id]

    def _bindings(self, statement: Node) -> Iterator[tuple[str, tuple[Node, str]]]:
        word, parts = self._source.word, operands(statement)
        if statement.type == "export_statement" and parts:
            yield from self._bindings(parts[-1])
        elif statement.type == "function_declaration":
            yield word(parts[0]), (statement, "")
        elif statement.type == "import_statement":
            for it in _descendants(statement, frozenset({"import_specifier", "namespace_import"})):
                if it.type == "identifier":
                    yield word(it), (statement, "default")
                elif it.type in ("import_specifier", "namespace_import"):
                    names = operands(it)
                    yield word(names[-1]), (statement, word(names[0]) if it.type == "import_specifier" else "")
        elif statement.type in DECLARATIONS:
            for declarator in parts:
                target, value = operands(declarator)[0], declarator.child_by_field_name("value") or declarator
                if target.type != "object_pattern":
                    yield word(target), (value, "")
                for it in operands(target) if target.type == "object_pattern" else ():
                    names = operands(it) or [it]
                    yield word(names[-1]), (value, "" if it.type == "rest_pattern" else word(names[0]))


def _joined(parts: list[object]) -> object:
    words = [part for part in parts if isinstance(part, str)]
    return "".join(words) if len(words) == len(parts) else UNKNOWN


def _descendants(node: Node, leaves: frozenset[str] = frozenset()) -> Iterator[Node]:
    stack = [node]
    while stack:
        yield (node := stack.pop())
        stack += () if node.type in leaves else reversed(node.named_children)
