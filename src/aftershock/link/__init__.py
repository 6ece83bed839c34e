"""Links the facts of a revision's files into a graph. `link` is the one way in, and a `Program` is all that comes out.

The stages, each of which imports only those before it:

- `resolve` finds what names and members mean, as far as declarations tell.
- `pointsto` follows values through the code, for the languages without declared types.
- `wiring` adds the links that frameworks make by name.
- `binder` takes the place of those where declared types tell what every name means.
- `incremental` keeps what each file read and wrote, so that an edit links few files again.
- `assemble` makes each file's graph, `named_edges` joins the names of frameworks, and `linker` runs the whole.
- `evaluation` solves one file again, for the values at each of its calls and members.
- `surface` says what the result offers to other repositories, and takes from them.
"""

import struct
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Final

import msgspec
from msgspec.structs import replace

from aftershock.link.incremental.linked import Linked, RecordedWorld, name_table
from aftershock.link.incremental.packing import endpoints_in
from aftershock.link.incremental.revision import Revision
from aftershock.link.resolve.members import Lookup
from aftershock.link.resolve.names import Found, Missing
from aftershock.link.resolve.world import SourceFile
from aftershock.link.wiring.names import Name, NameTable, Resolution, Usage
from aftershock.model.graph import FileGraph, Graph

if TYPE_CHECKING:
    from aftershock.model.evaluation import Evaluation
    from aftershock.model.system.surface import PublicApi, Uses

__all__ = ["Found", "Missing", "Name", "NameTable", "Program", "Resolution", "Usage", "link"]

_LARGE_MAP: Final = 0xDF
"""In MessagePack."""


def link(revision: Revision, previous: "Program | None" = None) -> tuple["Program", int]:
    """The linked revision, and how many files' worth had to be linked for it. `previous` only saves work."""
    from aftershock.link.linker import link_revision

    linked, count = link_revision(revision, previous._linked if previous else None)
    return Program(linked), count


class Program:
    """A linked revision, which is read-only. Its answers about names rest on declarations alone, with no flow."""

    def __init__(self, linked: Linked) -> None:
        self._linked, self._records = linked, linked.records
        self._world = world = RecordedWorld(linked.records, linked.submodules)
        self.files: Mapping[str, SourceFile] = linked.records
        self.configuration: Mapping[str, str] = linked.configuration
        """The blobs of the files that were read to resolve imports and find tests."""
        self.graph, self.endpoints = linked.graph, linked.endpoints
        # About a file
        self.semantics, self.outline, self.binder = world.semantics, world.outline, world.binder
        self.is_test, self.is_auxiliary, self.is_partial = world.is_test, world.is_auxiliary, world.is_partial
        # About a module
        names = world.names
        self.target, self.is_module, self.submodules = world.target, names.is_module, world.submodules
        self.exported, self.with_stars = names.exported, names.with_stars
        # About a name
        self.name, self.ref, self.symbols = names.name, names.ref, names.symbols
        # About a definition
        self.split, self.signature = world.split, names.signature
        self.own_member, self.is_interface = names.own_member, names.is_interface

    def encoded(self) -> Iterator[bytes]:
        """A record at a time. They come last, so their map's header takes the place of an empty one's."""
        yield msgspec.msgpack.encode(replace(self._linked, records={}))[:-1]
        yield struct.pack(">BI", _LARGE_MAP, len(self._records))
        for entry in self._records.items():
            yield b"".join(map(msgspec.msgpack.encode, entry))

    @classmethod
    def decode(cls, encoded: bytes) -> "Program":
        return cls(msgspec.msgpack.decode(encoded, type=Linked))

    def file_graph(self, path: str) -> FileGraph:
        """One file's part of the graph, without the links between programs."""
        return self._records[path].file_graph()

    def is_package(self, module: str) -> bool:
        return module in self._linked.submodules

    def lineage(self, holder: str) -> Sequence[str]:
        """A class and the repository's classes that it inherits from, in lookup order."""
        return self._world.members.lineage(holder)

    def opaque_bases(self, holder: str) -> Sequence[str]:
        """The outside bases of a class that may add members, or call them."""
        return self._world.members.view(holder).opaque

    def member(self, holder: str, name: str) -> Lookup:
        """What an instance of exactly one class has under a name."""
        return self._world.members.on_instance(holder, name)

    def evaluator(self, revision: Revision) -> "Callable[[str], Evaluation]":
        """What flows to the calls and members of a file."""
        from aftershock.link.evaluation import Evaluator

        return Evaluator(revision, self._world).evaluate

    def name_table(self, paths: Iterable[str]) -> NameTable:
        """The names that it declares for frameworks, which take `paths` for the files that there are."""
        return name_table(self._records, paths)

    def usages(self, path: str) -> list[Usage]:
        """A file's uses of such names."""
        return self._records[path].usages()

    # Against another revision

    def declares_names_like(self, base: "Program") -> bool:
        old, new = base._records, self._records
        return old.keys() == new.keys() and all(
            it is old[path] or it.declares_as(old[path]) for path, it in new.items()
        )

    def relinked(self, base: "Program") -> list[str]:
        """The files that are new, or whose graph or whose imports' targets differ."""
        old = base._records
        return [
            path
            for path, record in self._records.items()
            if path not in old or record.graph != old[path].graph or record.targets != old[path].targets
        ]

    def is_wired_like(self, base: "Program") -> bool:
        """Whether the same files have the same roles, and declare and request the same routes and events."""
        old, new = base._records, self._records
        return old.keys() == new.keys() and all(
            it is old[path] or it.wiring == old[path].wiring for path, it in new.items()
        )

    def has_endpoints_of(self, base: "Program") -> bool:
        """True only where both certainly have the same endpoints. It costs less than listing them."""
        for path in base._records.keys() | self._records.keys():
            old, new = base._records.get(path), self._records.get(path)
            if old is None or new is None:
                if any(record and (record.endpoint_facts or endpoints_in(record.graph)) for record in (old, new)):
                    return False
            elif (old.endpoint_facts, old.role) != (new.endpoint_facts, new.role) or (
                old.graph_digest != new.graph_digest and endpoints_in(old.graph) != endpoints_in(new.graph)
            ):
                return False
        return True

    def declares_endpoints(self, path: str) -> bool:
        """Whether a file has any part of an endpoint, such as a route's prefix."""
        return bool(self._records[path].endpoint_facts)

    # For other repositories

    def public_api(self, revision: Revision) -> "PublicApi":
        """What they can import."""
        from aftershock.link.surface.public_api import public_api_of

        return public_api_of(revision, self._world)

    def external_uses(self, revision: Revision, graph: Graph) -> "dict[str, Uses]":
        """By definition, what it uses from outside the repository."""
        from aftershock.link.surface.external_uses import uses_of

        return uses_of(revision, self._world, graph)
