"""The code that is generated from OpenAPI, protobuf and GraphQL, and the SQL and GraphQL in strings.

Any class that the file imports may be a generated one. The linker leaves out those that the repository has.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from aftershock.frameworks.scans import Found, Lowered, Scans
from aftershock.frameworks.schemas.strings import IN_STRINGS
from aftershock.languages.common.lower import tree
from aftershock.languages.common.lower.classes import ClassInfo, Code, Member, dotted
from aftershock.languages.common.resolve.nominal.index import classes_in
from aftershock.languages.schema.document import lower_first, snake_case
from aftershock.languages.schema.graphql import GRAPHQL
from aftershock.languages.schema.openapi import OPENAPI, model_name
from aftershock.languages.schema.protobuf import PROTOBUF
from aftershock.model.wiring import Namespace, Used
from aftershock.model.wiring.text import HOLE

_MAY_USE = re.compile(rb"Api(Delegate)?\b|\.(dtos?|models?)\.|newBuilder\(|[gG]rpc|\.proto|\.types\.|DgsConstants")
_OF_PROTOBUF = re.compile(rb"newBuilder\(|[gG]rpc|\.proto")
_CLASS = re.compile(r"(?!javax?\.|jakarta\.|org\.springframework\.(?!samples)|lombok\.)((?:[a-z_]\w*\.)+)([A-Z][\w.]*)")
_API = re.compile(r"(\w+Api)(Delegate)?")
_MODELS = re.compile(r"\.(dto|model)s?\.\Z")
_OF_GRAPHQL = re.compile(r"(graphql|generated|codegen|dgs)\w*\.(\w+\.)?types\.\Z")
_PROPERTY = re.compile(r"\A(get|set|is)(?=[A-Z])")
_NO_OPERATIONS = ("getRequest", "getDelegate", "getObjectMapper", "getAcceptHeader", "toString", "equals", "hashCode")
_SAME_TYPE = re.compile(
    r"(new|to)?Builder|build|getDefaultInstance|parseFrom|new\w*Stub|\w+(Stub|ImplBase)|with[A-Z]\w*"
)
_WRITES = re.compile(r"(set|add_all|add|put_all|put|clear|merge)_(.+)")
_READS = re.compile(r"\A(get|has)_")


class _Generated(NamedTuple):
    namespace: Namespace
    path: tuple[str, ...]
    cls: str
    """The dotted name of the class that it starts from."""

    def member(self, name: str) -> "tuple[_Generated, _Generated | None]":
        """What a method or a constant uses, and what it gives."""
        if self.namespace == OPENAPI:
            word = name.removesuffix("WithHttpInfo") if self.path[-1].endswith("Api") else _PROPERTY.sub("", name)
            used = self._replace(path=(*self.path, lower_first(word)))
            return used, used if name.startswith("get") else None
        if _SAME_TYPE.fullmatch(name):
            return self, self
        if self.namespace == GRAPHQL:  # a builder's methods are named as the fields are
            word = lower_first(_PROPERTY.sub("", name)) if self.path and not name.isupper() else name
            used = self._replace(path=(*self.path, word))
            return used, self if name == word and name[0].islower() else used
        written = _WRITES.fullmatch(word := snake_case(name))
        used = self._replace(path=(*self.path, written[2] if written else _READS.sub("", word)))
        return used, self if written else used


class _File:
    def __init__(self, file: Lowered) -> None:
        self._code = msgspec.msgpack.decode(file.facts.code, type=Code)
        self._classes = {info.key: info for info in classes_in(file.facts.outline)}
        self._imports = {it.name.rpartition(".")[2]: it.name for it in self._code.imports if not it.is_static}
        self._may_use_protobuf = bool(_OF_PROTOBUF.search(file.source))
        self._variables: dict[str, str] = {}
        self._found: list[tuple[_Generated, int]] = []
        self._values: dict[int, _Generated | None] = {}

    def uses(self) -> Iterator[Found]:
        for body in self._code.bodies:
            info, nodes = self._classes[body.holder], [*tree.walk(body.node)]
            self._variables = {name: field.type.name for name, field in info.fields.items()}
            self._found = []
            if body.signature:
                method = info.methods[body.name][body.overload]
                names = (it.name for it in body.signature.parameters)
                self._variables |= zip(names, (it.name for it in method.parameters), strict=False)
                self._found += _known([self._type(it.name) for it in (*method.parameters, method.returns)], body.line)
                yield from self._overrides(info, body) if method.annotation("Override") else ()
            for each in (it for it in nodes if type(it) is tree.Variable):
                # A name that is declared with two types has neither.
                written = each.type.written.name
                self._variables[each.name] = written if self._variables.get(each.name, written) == written else ""
            for node in reversed(nodes):  # the inner ones first
                self._values[id(node)] = self._value(node)
            for it, line in (each for each in self._found if each[0].path):
                used = Used(it.namespace, it.path, doubt=self._doubt(it), is_likely=True, package=it.cls)
                yield Found(body.definition, line, used)

    def _overrides(self, info: ClassInfo, body: Member) -> Iterator[Found]:
        parents = [*filter(None, (self._type(it.name, is_parent=True) for it in info.parents))]
        for parent in parents if body.name not in _NO_OPERATIONS else ():
            is_api = parent.namespace == OPENAPI
            if is_api and parent.path[0].endswith("Api"):  # of several, any may have it
                path: tuple[str, ...] = (parent.path[0] if len(parents) == 1 else f"{HOLE}Api", body.name)
            elif not is_api and parent.cls.endswith("ImplBase"):
                path = (*parent.path, snake_case(body.name))
            else:
                continue
            used = Used(parent.namespace, path, doubt=self._doubt(parent), package=parent.cls)
            is_sure = is_api and len(info.parents) == 1
            yield Found(body.definition, body.line, msgspec.structs.replace(used, is_likely=not is_sure, anchor=1))

    def _value(self, node: tree.Part) -> _Generated | None:
        match node:
            case tree.Name(name):
                return self._type(self._variables.get(name, name))
            case tree.Select(tree.This(), name):
                return self._type(self._variables.get(name, ""))
            case tree.Select(of, name, line) if holder := self._values.get(id(of)):
                used, given = holder.member(name)
                self._found.append((used, line))
                return given
            case tree.Call(callee) | tree.New(callee):
                return self._values.get(id(callee))
            case tree.TypeName(written, line):
                self._found += _known([found := self._type(written.name)], line)
                return found
        return None

    def _type(self, written: str, *, is_parent: bool = False) -> _Generated | None:
        first, dot, rest = written.partition(".")
        home = dotted(self._code.package, first) if is_parent and first[:1].isupper() else first
        if not (found := _CLASS.fullmatch(self._imports.get(first, home) + dot + rest)):
            return None
        package, names = found[1], [it for it in found[2].split(".") if not _SAME_TYPE.fullmatch(it)]
        if api := _API.fullmatch(found[2]):
            return _Generated(OPENAPI, (api[1],), found[0])
        if names[:1] == ["DgsConstants"] or (names and _OF_GRAPHQL.search(package)):
            return _Generated(GRAPHQL, tuple(it for it in names if it != "DgsConstants"), found[0])
        if self._may_use_protobuf and names:
            return _Generated(PROTOBUF, (package[:-1], names[0], *map(snake_case, names[1:])), found[0])
        return _Generated(OPENAPI, (model_name(found[2]),), found[0]) if _MODELS.search(package) else None

    def _doubt(self, value: _Generated) -> str:
        """OpenAPI does not say which package its classes are in."""
        is_near = value.namespace != OPENAPI or value.cls.split(".")[:2] == self._code.package.split(".")[:2]
        return "" if is_near or "openapi" in value.cls else "it is another library's"


def _known(values: "list[_Generated | None]", line: int) -> list[tuple[_Generated, int]]:
    return [(each, line) for each in values if each]


RULES = (*IN_STRINGS, Scans(lambda file: _File(file).uses() if _MAY_USE.search(file.source) else ()))
