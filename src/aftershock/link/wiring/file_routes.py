"""Declares what a file exports as the handlers of the route that its path spells."""

from collections.abc import Iterator

from msgspec.structs import replace

from aftershock.link.pointsto import findings
from aftershock.link.pointsto.context import Context
from aftershock.link.resolve import values as v
from aftershock.link.wiring.declarations import declare_unserved
from aftershock.link.wiring.namings import note_naming
from aftershock.model.graph import module_id
from aftershock.model.wiring import PAGE, URL, Declare, Declared, EndpointFact, FileRoute, Role, Router, Served


def serve_file(context: Context, file: FileRoute) -> None:
    path, route = context.unit.path, file.route
    if not (own := [*_exported(context, path, file.exports)]):
        return
    layouts = [
        each for it in filter(context.names.is_module, file.layouts) for each in _exported(context, it, file.exports)
    ]
    is_limited = file.limited_by and context.names.exported(path, file.limited_by).definitions
    declaration = Declare(URL, route, Role.FALLBACK if is_limited else file.role)
    declare_unserved(context, declaration, [v.make(v.FUNCTION, each) for each in (*own, *layouts)])
    if file.role is not Role.HANDLER:
        return
    if "GET" in (route.verbs or ("GET",)):
        note_naming(context, Declared(PAGE, replace(route, verbs=()).path, folder=file.folder), 1)
    for each in () if file.is_page else own:
        context.find(findings.ENDPOINT, EndpointFact(Served(route, Router(path, is_root=True)), each), 0)


def _exported(context: Context, path: str, exports: tuple[str, ...]) -> Iterator[str]:
    """The file itself stands for what it passes on from outside."""
    for name in exports:
        found = context.names.exported(path, name) if name else None
        if found and found.definitions:
            yield from found.definitions
        elif not found or found.outside or found.cells or found.is_unlisted:
            yield module_id(path)
