"""The code that protobuf and gRPC generate, and the SQL and GraphQL in strings."""

import re
from collections.abc import Iterator

from aftershock.frameworks.scans import Found, Lowered, Scans
from aftershock.frameworks.schemas.strings import IN_STRINGS
from aftershock.frameworks.schemas.trails import Trail, Trails
from aftershock.languages.schema.protobuf import PROTOBUF, REQUEST
from aftershock.model.wiring import Used

_MODULE = re.compile(r"(\w+)_pb2(_grpc)?\Z")
_OWN = re.compile(r"DESCRIPTOR|GRPC_|\w+_FIELD_NUMBER|[a-z_]")


class _Protobuf(Trails):
    def imported(self, specifier: str, name: str) -> Trail | None:
        if found := _MODULE.match(specifier.rpartition(".")[2]):
            return Trail((f"{found[1]}.proto", *filter(None, [name])), specifier)
        found = _MODULE.match(name)
        return Trail((f"{found[1]}.proto",), f"{specifier.removesuffix('.')}.{name}") if found else None


def _uses_protobuf(file: Lowered) -> Iterator[Found]:
    if not any("_pb2" in it.specifier + it.name for it in file.facts.imports):
        return
    trails = _Protobuf(file.facts)
    for name, shape in file.facts.outline.shapes.items():
        for servicer in filter(None, map(trails.named, shape.bases)):
            for method in shape.members:
                trails.parameters[f"{name}.{method}", 1] = servicer.member(method + REQUEST)._replace(is_named=False)
    for owner, line, (path, package, is_named), is_keyword, _ in trails.reads():
        # Generated classes have many members of their own, but the keywords that they take are all fields.
        is_sure = len(path) == 3 if is_keyword else is_named and len(path) == 2 and not _OWN.match(path[1])
        yield Found(owner, line, Used(PROTOBUF, path, is_likely=not is_sure, anchor=2, package=package))


RULES = (*IN_STRINGS, Scans(_uses_protobuf))
