"""Reads an OpenAPI or Swagger description, in YAML or JSON: its operations, components and properties."""

import re
from collections.abc import Iterator
from typing import Final

import yaml

from aftershock.languages.schema.document import Document, Entry, Token, lower_first, pascal_case
from aftershock.model.wiring import Declared, Lookup, Namespace, Used
from aftershock.model.wiring.text import HOLE
from aftershock.support.yaml_nodes import InvalidYaml, documents

OPENAPI: Final = Namespace("OpenAPI name", Lookup.EXACT, is_schema=True)
"""As generators spell them: `OwnersApi` with its member `listOwners`, and `Owner` with `firstName`."""
COMPONENT: Final = Namespace("OpenAPI component", Lookup.EXACT, is_schema=True)

_IS_DESCRIPTION: Final = re.compile(r"""(^|")(openapi|swagger|paths|components|properties|responses)"?:""", re.M)
_VERBS: Final = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
_PROSE: Final = re.compile(r"description|summary|title|examples?|externalDocs|deprecated|x-.*")
_NAMED: Final = ("properties", "headers", "schemas", "definitions")
"""Their keys are names, whatever those are."""
_LIMIT: Final = re.compile(r"/(required/=|required=true|(min|max|exclusiveM)\w*=|pattern=)")
_SUFFIX: Final = re.compile(r"(?<=.)(Dto|DTO|Model)\Z")


def model_name(name: str) -> str:
    """Without the suffix that a generator may be told to add."""
    return _SUFFIX.sub("", pascal_case(name))


def read(document: Document) -> None:
    if not _IS_DESCRIPTION.search(document.text):  # another file with such a name
        return None
    try:
        roots = documents(document.text.replace("\t", " "))
    except InvalidYaml as error:
        return document.fail(error.line) if "{{" not in document.text else None
    for root in roots[:1]:
        top = _members(root)
        urls = [_text(_members(it).get("url")) for it in _items(top.get("servers"))] or [_text(top.get("basePath"))]
        bases = {"", *(re.sub(r"\A\w*:?//[^/]*", "", url).rstrip("/") for url in urls)}
        for path, item in _members(top.get("paths")).items():
            _path(document, path, item, sorted(bases))
        sections = {f"components/{kind}": it for kind, it in _members(top.get("components")).items()}
        for section, components in (*sections.items(), ("definitions", top.get("definitions"))):
            for name, node in _members(components).items():
                _component(document, section, name, node)
        if not top.keys() & {"openapi", "swagger", "paths", "components"}:  # a part of a description
            _terms(document, document.root, root)
    return None


def _path(document: Document, path: str, item: yaml.Node, bases: list[str]) -> None:
    members = _members(item)
    operations: dict[str, yaml.Node] = {verb: members[verb] for verb in _VERBS if verb in members} or {"": item}
    for verb, node in operations.items():
        route, own = f"{verb.upper()} {path}".strip(), _members(node)
        name = _text(own.get("operationId"))
        entry = document.add(name or route, _span(node))
        entry.promises.add(re.sub(r"\{[^{}]*\}", "{}", route))
        document.tokens.append((node.start_mark.index, route))
        document.routes += [(entry.name, f"{verb} {base}{path}") for base in bases]
        _terms(document, entry, node)
        if verb and "parameters" in members:
            _terms(document, entry, members["parameters"], "/parameters")
        # A generator groups operations by their tags, or by the start of their paths.
        groups = [*map(_text, _items(own.get("tags")))] or ["default"]
        for api in sorted({pascal_case(it) + "Api" for it in (*groups, path.lstrip("/").partition("/")[0])}):
            document.root.report(Declared(OPENAPI, api))
            if name:
                entry.report(Declared(OPENAPI, lower_first(pascal_case(name)), api))
            else:  # a generator names it by its path and verb, or else it is in another file
                entry.report(Declared(OPENAPI, HOLE + verb.title(), api))


def _component(document: Document, section: str, name: str, node: yaml.Node) -> None:
    if name == "$ref":
        return document.root.report(Declared(COMPONENT, f"{section}/{HOLE}"))
    is_schema = section.endswith(("/schemas", "definitions"))
    entry = document.add(name if is_schema else f"{section.rpartition('/')[2]}/{name}", _span(node))
    entry.promises.add(section)
    entry.report(Declared(COMPONENT, f"{section}/{name}"))
    parts = [node, *(it for key in ("allOf", "oneOf", "anyOf") for it in _items(_members(node).get(key)))]
    properties = {key: it for part in parts for key, it in _members(_members(part).get("properties")).items()}
    _terms(document, entry, node, but={*map(id, properties.values())} if is_schema else set())
    if is_schema:
        model = model_name(name)
        entry.report(Declared(OPENAPI, model, bases=tuple(filter(None, map(_target, parts)))))
        for key, value in properties.items():
            member = document.add(key, _span(value), entry)
            member.promises.add("property")
            member.report(Declared(OPENAPI, lower_first(pascal_case(key)), model, _target(value)))
            _terms(document, member, value)
    return None


def _terms(document: Document, entry: Entry, node: yaml.Node, start: str = "", but: set[int] | None = None) -> None:
    """Each value in a node, by its place, is a promise or a demand of the entry."""
    offset = entry.spans[-1][0]
    for place, leaf in sorted(_leaves(node, start, but or set()), key=lambda it: it[0]):
        document.tokens.append((offset, place))
        limit = None if place.startswith("/responses/") else _LIMIT.search(place)
        if limit and limit[1] == "required=true":
            entry.demands.add(place)
        elif limit:
            entry.limits.add((place[: limit.start()], place))
        elif not place.endswith("/required=false"):
            entry.promises.add(place)
        file, _, pointer = _text(leaf).partition("#/")
        if "/$ref=" in place and pointer.startswith(("components/", "definitions/")):
            name = "/".join(pointer.split("/")[: 3 if pointer[0] == "c" else 2])
            if "://" not in file and not re.search("[~%]", name):
                entry.report(Used(COMPONENT, (name,), is_likely=bool(file)), leaf.start_mark.index)


def _leaves(node: yaml.Node, place: str, but: set[int]) -> Iterator[tuple[str, yaml.Node]]:
    if isinstance(node, yaml.ScalarNode):
        yield f"{place}={node.value}", node
    for key, value in _members(node).items():
        if id(value) not in but and (place.endswith(_NAMED) or not _PROSE.fullmatch(key)):
            yield from _leaves(value, f"{place}/{key}", but)
    for item in _items(node):
        name = _text(_members(item).get("name"))
        yield from _leaves(item, f"{place}/name={name}" if name else f"{place}/", but)


def _target(node: yaml.Node) -> str:
    reference = _text(_members(node).get("$ref"))
    return model_name(reference.rpartition("/")[2]) if reference else ""


def _span(node: yaml.Node) -> list[Token]:
    """To the end of its last value, since a block's own end is where the next one starts."""
    last = node
    while isinstance(last, yaml.CollectionNode) and last.value:
        last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
    start = node.start_mark.index
    return [Token("", start, max(last.end_mark.index, start + 1))]


def _members(node: yaml.Node | None) -> dict[str, yaml.Node]:
    """With those that `<<` merges in."""
    own = {_text(key): value for key, value in node.value} if isinstance(node, yaml.MappingNode) else {}
    merged = own.pop("<<", None)
    return (
        {key: it for part in _items(merged) or [merged] for key, it in _members(part).items()} | own if merged else own
    )


def _items(node: yaml.Node | None) -> list[yaml.Node]:
    return [*node.value] if isinstance(node, yaml.SequenceNode) else []


def _text(node: yaml.Node | None) -> str:
    return str(node.value) if isinstance(node, yaml.ScalarNode) else ""
