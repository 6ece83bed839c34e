"""Where a file's GraphQL operations may be sent, by the addresses that are spelled near it.

The nearest files that have an address decide: the file's imports and importers, then their imports, then its project
with the settings above that. The host of the repository's own deployment looks like any other, so we err towards doubt.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import Final

from aftershock.diff.breaks.delta import MANIFEST, Delta
from aftershock.model.paths import ancestors, dirname, is_within
from aftershock.model.tree import MAX_SOURCE_BYTES

_SETTINGS: Final = re.compile(r"(\A|/)\.(env|graphql)[^/]*\Z|(?<!-lock)\.(env|json|ya?ml|toml|ini|cfg|properties)\Z")
_CLIENT: Final = re.compile(rb"(?i)graphql|gql|apollo|urql")
_COMMENT: Final = re.compile(rb"(?m)^[ \t]*+(?:#|//|/?\*).*")
_URL: Final = re.compile(rb"""(?m)^([^\n]{0,200}?)https?://([\w.-]++)([^\s"'`]*+)""")
_ENDPOINT: Final = re.compile(rb"(?i)\A(graphql|gql)\.(?!org)|/(graphql|gql)(/v\d+|\.json)?/?(\?|\Z)")
_SETS_ENDPOINT: Final = re.compile(rb"(?i)(ur[il]|endpoint|client|transport|link|schema)\W*+(\|\|\W*+)?\Z")
_NO_API: Final = re.compile(rb"\A(www\.|docs\.|(github|gitlab)\.com/(?!api/))|/docs?\b")
_NEARBY: Final = re.compile(rb"[^.]*|[\d.]+|.*\.(localhost|local|internal|svc)")
_OWN_PATH: Final = re.compile(rb"""["'`](/[\w/]*)?/graphql/?["'`]""")
_OWN: Final = ""


class Addresses:
    def __init__(self, delta: Delta) -> None:
        self._graph, self._tree = delta.graph, delta.head.revision.tree
        self._hosts: dict[str, list[str]] = {}
        self._in_project = cache(lambda folder: self._hosts_in(self._project(folder)))

    def outside_host(self, path: str) -> str:
        """Empty if the operations can be taken to be for the repository's own schema."""
        home = next((it for it in ancestors(dirname(path)) if it in self._projects), "")
        hosts = next(filter(None, map(self._hosts_in, self._neighbours(path))), None) or self._in_project(home)
        return min(hosts - {_OWN}, default="")

    def _neighbours(self, path: str) -> Iterator[set[str]]:
        graph = self._graph
        yield (near := {path, *map(graph.path_of, graph.importers(path))})
        for _ in range(2):  # a client, and then the module of its settings
            near = {graph.path_of(edge.target) for it in near & graph.files.keys() for edge in graph.files[it].edges}
            yield near

    def _project(self, folder: str) -> Iterator[str]:
        above, files = {*ancestors(folder)}, self._graph.files
        for path in self._tree.files:
            if _SETTINGS.search(path):
                yield from [path] if is_within(path, folder) or dirname(path) in above else ()
            elif path in files and files[path].role == "production" and is_within(path, folder):
                yield path

    @cached_property
    def _projects(self) -> set[str]:
        return {dirname(it) for it in self._tree.files if MANIFEST.search(it)}

    def _hosts_in(self, paths: Iterable[str]) -> set[str]:
        wanted = {it for it in paths if it in self._tree.files}
        for path, text in self._tree.read_many(sorted(wanted - self._hosts.keys()), MAX_SOURCE_BYTES, if_stored=True):
            self._hosts[path] = [*_hosts(_COMMENT.sub(b"", text))] if text and _CLIENT.search(text) else []
        return {host for it in wanted for host in self._hosts.get(it, ())}


def _hosts(text: bytes) -> Iterator[str]:
    yield from [_OWN] if _OWN_PATH.search(text) else ()
    for before, host, path in _URL.findall(text):
        if (_ENDPOINT.search(host + path) or _SETS_ENDPOINT.search(before)) and not _NO_API.search(host + path):
            yield _OWN if _NEARBY.fullmatch(host) else host.decode()
