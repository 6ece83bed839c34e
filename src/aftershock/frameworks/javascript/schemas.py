"""The code that is generated from protobuf and OpenAPI, and the SQL and GraphQL in strings."""

import re
from collections.abc import Iterator

from aftershock.frameworks.scans import Found, Lowered, Scans
from aftershock.frameworks.schemas.strings import IN_STRINGS
from aftershock.frameworks.schemas.trails import Trail, Trails
from aftershock.languages.schema.document import snake_case
from aftershock.languages.schema.openapi import OPENAPI
from aftershock.languages.schema.protobuf import PROTOBUF
from aftershock.model.wiring import Used

_OF_PROTOBUF = re.compile(r"/([\w-]+?)(_grpc|_grpc_web)?[_.]pb(\.[jt]s)?\Z")
_ACCESSOR = re.compile(r"\A(get|set|has|clear|add)_")
_IS_LOCAL = re.compile(r"\.|[@~#]/|.*(generated|openapi)")


class _Protobuf(Trails):
    def imported(self, specifier: str, name: str) -> Trail | None:
        if not (found := _OF_PROTOBUF.search(specifier)):
            return None
        names = name.removesuffix("Schema").split("_") if name not in ("", "default") else ()
        return Trail((f"{found[1]}.proto", *names), specifier)


class _OpenApi(Trails):
    def imported(self, specifier: str, name: str) -> Trail | None:
        return Trail((name,), specifier) if _is_api(specifier, name) else None


def _is_api(specifier: str, name: str) -> bool:
    return name[:1].isupper() and name.endswith("Api") and bool(_IS_LOCAL.match(specifier))


def _uses_generated(file: Lowered) -> Iterator[Found]:
    imports = file.facts.imports
    for read in _Protobuf(file.facts).reads() if any(_OF_PROTOBUF.search(it.specifier) for it in imports) else ():
        stem, *names = read.trail.path
        path = (stem, *names[:1], *(_ACCESSOR.sub("", snake_case(it)) for it in names[1:]))
        yield Found(read.owner, read.line, Used(PROTOBUF, path, is_likely=True, package=read.trail.package))
    for read in _OpenApi(file.facts).reads() if any(_is_api(it.specifier, it.name) for it in imports) else ():
        path, package = read.trail.path[:2], read.trail.package
        yield Found(read.owner, read.line, Used(OPENAPI, path, is_likely=True, package=package))


RULES = (*IN_STRINGS, Scans(_uses_generated))
