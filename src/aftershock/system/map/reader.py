"""A map's file as a `SystemMap`, with every mistake in its shape, each at its line.

The reader follows the types that msgspec gives for the model, so the model's fields are the only list of keys.
`msgspec.convert` would stop at the first mistake, and knows no lines. An unknown key is an error, since a misspelt one
would drop a dependency. Every scalar stays text, so `no`, `on` and `007` are names like any other.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any, Final

from msgspec import Struct, inspect
from msgspec.structs import replace
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from aftershock.model.answers.maps import Problem
from aftershock.model.encoding import as_utf8
from aftershock.model.globs import glob_trouble
from aftershock.model.system.map import Contract, CriticalFlow, Repo, SystemMap
from aftershock.support.yaml_nodes import InvalidYaml, document, is_null, line_of
from aftershock.system.map.names import forge_name, nearest

Place = tuple[str | int, ...]
"""The keys and positions that lead to a value, such as `("repos", "ledger", "depends_on", 0)`."""

Remark = tuple[Place, str, str]
"""The place within an entry, a code and a message."""

IGNORED_KEYS: Final = r"^(x-|\.|description$|\$schema$)"
"""Keys that are allowed beside ours and mean nothing, for notes and anchors."""

_MAX_SUGGESTIONS: Final = 200


class ParsedMap(Struct, frozen=True):
    map: SystemMap
    """Only a part of it, if there are errors."""
    errors: tuple[Problem, ...] = ()
    lines: dict[Place, int] = {}


def read(data: bytes) -> ParsedMap:
    reader = _Reader()
    try:
        root = document(_decoded(data))
        found = reader.value(root, inspect.type_info(SystemMap), ()) if root else None
    except InvalidYaml as error:
        return refused(error.line, "syntax", str(error))
    if not (found and found.repos) and not reader.errors:
        reader.fail(root or 1, "missing-key", "there is no repository; list them under `repos:`")
    repos = dict(sorted(found.repos.items())) if found else {}
    return ParsedMap(SystemMap(reader.linked(repos)), tuple(sorted(reader.errors)), reader.lines)


def refused(line: int, code: str, message: str) -> ParsedMap:
    return ParsedMap(SystemMap(), (Problem(line, "error", code, _sentence(message)),))


class _Reader:
    def __init__(self) -> None:
        self.errors: set[Problem] = set()
        self.lines: dict[Place, int] = {}

    def fail(self, at: Node | int, code: str, message: str) -> None:
        self.errors.add(Problem(at if isinstance(at, int) else line_of(at), "error", code, _sentence(message)))

    def value(self, node: Node, wanted: inspect.Type, place: Place) -> Any:
        """None after a mistake."""
        match wanted, node:
            case inspect.StrType(), ScalarNode():
                return self._text(node, place)
            case inspect.VarTupleType(), SequenceNode():
                items: list[object] = []
                for number, item in enumerate(node.value):
                    if (found := self.value(item, wanted.item_type, (*place, number))) is not None:
                        self.lines[*place, len(items)] = line_of(item)
                        items.append(found)
                return tuple(items)
            case inspect.LiteralType(), ScalarNode() if node.value in wanted.values:
                return node.value
            case inspect.LiteralType(), ScalarNode():
                hint = self._hint(node.value, map(str, wanted.values))
                self.fail(node, "wrong-value", f"{_label(place)} cannot be `{node.value}`; {hint}")
            case inspect.UnionType(), _:
                return self.value(node, wanted.types[0], place)
            case inspect.StructType(), MappingNode():
                return self._struct(node, wanted, place)
            case inspect.StructType(), ScalarNode() if wanted.cls is CriticalFlow:
                return CriticalFlow(name) if (name := self._text(node, place)) else None
            case inspect.StructType(), ScalarNode() if wanted.cls is Repo and is_null(node):
                return Repo()
            case inspect.DictType(), MappingNode():
                return {
                    name: self.value(inner, wanted.value_type, (*place, name)) or Repo()
                    for key, inner in self._pairs(node, place)
                    if (name := self._text(key, place))
                }
            case _:
                self.fail(node, "wrong-value", f"{_label(place)} must be {_shape(wanted, node)}")
        return None

    def linked(self, repos: dict[str, Repo]) -> dict[str, Repo]:
        """With each dependency under its entry's own name, where the file gives an alias or another case."""
        owners: dict[str, str] = {}
        claims: list[tuple[str, Place]] = [(name, ("repos", name)) for name in repos]
        for name, repo in repos.items():
            claims += [(alias, ("repos", name, "aliases", number)) for number, alias in enumerate(repo.aliases)]
        for claim, place in claims:
            if (owner := owners.setdefault(claim.lower(), str(place[1]))) != place[1]:
                self.fail(self.lines[place], "duplicate", f"`{claim}` already names `{owner}`; rename one")
        return {
            name: replace(
                repo,
                remote=forge_name(repo.remote),
                depends_on=tuple(owners.get(other.lower(), other) for other in repo.depends_on),
                dependents=tuple(owners.get(other.lower(), other) for other in repo.dependents),
            )
            for name, repo in repos.items()
        }

    def _pairs(self, table: MappingNode, place: Place) -> Iterable[tuple[ScalarNode, Node]]:
        seen: dict[str, int] = {}
        for key, node in _merged(table):
            if (name := key.value.strip()) in seen:
                self.fail(key, "duplicate", f"`{name}` is already on line {seen[name]}; join the two")
            else:
                seen[name] = self.lines[*place, name] = line_of(key)
                yield key, node

    def _struct(self, table: MappingNode, wanted: inspect.StructType, place: Place) -> Any:
        fields = {field.encode_name: field for field in wanted.fields}
        values = {}
        errors = len(self.errors)
        for key, node in self._pairs(table, place):
            if field := fields.get(key.value):
                if field.required or not is_null(node):
                    values[field.name] = self.value(node, field.type, (*place, key.value))
            elif not re.match(IGNORED_KEYS, key.value):
                hint = _misplaced(key.value, wanted.cls) or self._hint(key.value, fields)
                self.fail(key, "unknown-key", f"unknown key `{key.value}`; {hint}")
        lacking = [field for field in wanted.fields if field.required and values.get(field.name) is None]
        if lacking and len(self.errors) == errors:
            keys = " and ".join(f"`{field.encode_name}`" for field in lacking if field.name not in values)
            if keys:
                self.fail(table, "missing-key", f"{_label(place)} lacks {keys}; add what is missing")
        return None if lacking else wanted.cls(**{name: it for name, it in values.items() if it is not None})

    def _text(self, node: ScalarNode, place: Place) -> str | None:
        text: str = node.value.strip()
        key = place[-2] if isinstance(place[-1], int) else place[-1]
        if not text:
            trouble = "is empty; fill it in, or remove it"
        elif "\0" in text:
            trouble = "has a null character; remove it"
        elif key == "paths" and (why := _glob_trouble(text)):
            trouble = f"has the glob `{text}`, which {why}"
        elif key == "definitions" and not re.fullmatch(r"(?!\.{0,2}/)[^\\*]+?::.+", text):
            trouble = f'has `{text}`; write an id like "shop/tax.py::rate", or use `paths` for whole files'
        elif key == "rev" and text.startswith("-"):
            trouble = f"cannot be `{text}`; name a branch, a tag or a commit"
        else:
            return text
        self.fail(node, "wrong-value", f"{_label(place)} {trouble}")
        return None

    def _hint(self, typed: str, known: Iterable[str]) -> str:
        choices = list(known)
        close = nearest(typed, choices) if len(self.errors) < _MAX_SUGGESTIONS else ""
        return f"did you mean `{close}`?" if close else f"use one of: {', '.join(choices)}"


_glob_trouble = cache(glob_trouble)


def _decoded(data: bytes) -> str:
    try:
        return as_utf8(data).decode().replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise InvalidYaml(data.count(b"\n", 0, error.start) + 1, "this is not UTF-8; save the file as UTF-8") from error


def _merged(table: MappingNode) -> list[tuple[ScalarNode, Node]]:
    """Its pairs as written, and then those that `<<` adds. PyYAML's own merge would hide a key that is repeated."""
    pairs = []
    sources: list[Node] = []
    for key, value in table.value:
        if not isinstance(key, ScalarNode):
            raise InvalidYaml(line_of(key), "a key must be text; put it in quotes")
        if key.tag == "tag:yaml.org,2002:merge":
            sources += value.value if isinstance(value, SequenceNode) else [value]
        else:
            pairs.append((key, value))
    taken = {key.value for key, _ in pairs}
    for source in sources:
        if not isinstance(source, MappingNode):
            raise InvalidYaml(line_of(source), "`<<` merges only mappings; give it an alias of one")
        added = [pair for pair in _merged(source) if pair[0].value not in taken]
        pairs += added
        taken.update(key.value for key, _ in added)
    return pairs


def _misplaced(key: str, kind: type) -> str:
    if kind is not Repo and key in Repo.__struct_encode_fields__:
        return "it belongs directly under a repository's name, so check its indentation"
    if kind is Repo and key in Contract.__struct_encode_fields__:
        return "it belongs in an item of `contracts`"
    return ""


def _label(place: Place) -> str:
    if not place:
        return "the file"
    steps = (f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in place[1:] or place)
    return f"`{''.join(steps)[1:]}`"


def _shape(wanted: inspect.Type, found: Node) -> str:
    match wanted:
        case inspect.VarTupleType() if isinstance(found, ScalarNode) and isinstance(wanted.item_type, inspect.StrType):
            return f"a list; write [{found.value}]"
        case inspect.VarTupleType():
            return "a list; start each item with `- `"
        case inspect.DictType():
            return "a mapping; write each repository as `name:`, without a dash"
        case inspect.StructType():
            keys = [field.encode_name for field in wanted.fields][:3]
            return f"a mapping; give it keys such as {', '.join(f'`{key}:`' for key in keys)}"
    return "one value, not a list or a mapping; if it has `: `, brackets or braces, put it in quotes"


def _sentence(text: str) -> str:
    return text if text.endswith("?") else f"{text}."
