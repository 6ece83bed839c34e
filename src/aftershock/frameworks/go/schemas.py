"""The code that protobuf and gRPC generate, and the SQL and GraphQL in strings."""

import re
from collections.abc import Iterator

import msgspec

from aftershock.frameworks.scans import Found, Lowered, Scans
from aftershock.frameworks.schemas.strings import IN_STRINGS
from aftershock.languages.common.lower import tree
from aftershock.languages.go.lower.declared import Body, Code
from aftershock.languages.schema.document import snake_case
from aftershock.languages.schema.protobuf import PROTOBUF, folder_of
from aftershock.model.wiring import Used

_GENERATED = re.compile(r"(?!google\.golang\.org/|github\.com/golang/)\w.*(pb|proto|/gen|grpc)(/.*|v\d+)?\Z")
_OF_SERVICE = re.compile(r"(?:New|Register|Unimplemented)(\w+(?:Client|Server))")

_Path = tuple[str, ...]


def _uses_protobuf(file: Lowered) -> Iterator[Found]:
    if file.facts.generated or not any(_GENERATED.match(it.specifier) for it in file.facts.imports):
        return
    for body in msgspec.msgpack.decode(file.facts.code, type=Code).bodies:
        for path, line in _Values(body).named():
            used = Used(PROTOBUF, (folder_of(path[0]), *path[1:]), is_likely=True, package=path[0])
            yield from (Found(owner, line, used) for owner in body.owners)


class _Values:
    """Follows generated types through one body's parameters, literals, calls and local variables."""

    def __init__(self, body: Body) -> None:
        self._nodes = [*tree.walk(body.node)]
        self._locals: dict[int, _Path] = {}
        for node in sorted(self._nodes, key=lambda it: it.line if type(it) is tree.Assign else 0):
            if type(node) is tree.Closure:
                self._locals |= zip(node.slots, map(self._path, node.type.parameters), strict=False)
            elif type(node) is tree.Assign and node.targets and type(target := node.targets[0]) is tree.Fresh:
                self._locals[target.slot] = self._path(node.type or next(iter(node.values), None))

    def named(self) -> Iterator[tuple[_Path, int]]:
        for node in self._nodes:
            if isinstance(node, tree.Imported | tree.Select) and (path := self._path(node)):
                yield path, node.line
            elif type(node) is tree.Composite and (path := self._path(node)):
                for each in node.elements:
                    yield from [((*path, snake_case(each.word)), getattr(each.key, "line", node.line))] * bool(
                        each.word
                    )

    def _path(self, node: tree.Node | None) -> _Path:
        match node:
            case tree.Imported(specifier, _, name) if _GENERATED.match(specifier):
                first, _, member = _OF_SERVICE.sub(r"\1", name).partition("_")
                return specifier, first, *filter(None, [snake_case(member)])
            case tree.Select(of, name) if holder := self._path(of):
                is_service = len(holder) == 2 and holder[1].endswith(("Client", "Server"))
                return *holder, snake_case(name) if is_service else snake_case(name).removeprefix("get_")
            case tree.Local(slot):
                return self._locals.get(slot, ())
            case tree.Unary(_, inner) | tree.Composite(inner) | tree.Call(inner):
                return self._path(inner)
        return ()


RULES = (*IN_STRINGS, Scans(_uses_protobuf))
