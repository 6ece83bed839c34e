"""The lock files of npm (versions 1 to 3), pnpm (5 to 9) and Yarn (classic and Berry)."""

import re
from collections.abc import Iterator
from typing import Any, Final

import msgspec
from msgspec import Struct

from aftershock.languages.common.project.packages import Inventory, Need, Package, table
from aftershock.languages.javascript.project.layout import MANIFEST, Layout
from aftershock.model.graph.traversal import grouped
from aftershock.model.paths import ancestors, dirname, is_within, join

_INSTALLED: Final = "node_modules/"
_KINDS: Final = ("dependencies", "devDependencies", "optionalDependencies")
_LINE: Final = re.compile(r"""( *+)(?:\? )?("[^"]*+"|'[^']*+'|[^\s"']++)(?:(?<=:)|:|(?= )|$) *+(.*)""")
_PNPM_KEY: Final = re.compile(r"/?((?:@[^/@]+/)?[^/@(]+)[@/]([^(]+)")
_COMMIT: Final = re.compile(r"(?:git|codeload)\b.*[#/=]([0-9a-f]{7})[0-9a-f]{33}$")


class _Installed(Struct, rename="camel"):
    version: str = ""
    resolved: str | bool = ""
    integrity: str = ""
    link: bool = False
    dependencies: dict[str, Any] = {}
    dev_dependencies: dict[str, Any] = {}
    optional_dependencies: dict[str, Any] = {}
    peer_dependencies: dict[str, Any] = {}
    requires: dict[str, Any] = {}


class _NpmLock(Struct):
    packages: dict[str, _Installed] | None = None
    dependencies: msgspec.Raw = msgspec.Raw(b"{}")


def npm(layout: Layout, path: str) -> Inventory:
    found, lock = Inventory(dirname(path), is_lock=True), msgspec.json.decode(layout.text(path), type=_NpmLock)
    if (places := lock.packages) is None:
        places = {"": _Installed(dependencies=layout.dependencies(found.folder))}
        places |= _nested("", msgspec.json.decode(lock.dependencies))
    packages = {
        place: found.add(
            place.rpartition(_INSTALLED)[2], _version(it.version, it.resolved), it.integrity or it.resolved
        )
        for place, it in places.items()
        if _INSTALLED in place and not it.link
    }
    for place, it in places.items():
        parent, folders = packages.get(place) or join(found.folder, place), [*ancestors(place)]
        for name in (*it.dependencies, *it.dev_dependencies, *it.optional_dependencies, *it.peer_dependencies):
            tried = (f"{folder}/{_INSTALLED}{name}".lstrip("/") for folder in folders)  # as Node.js looks for it
            if package := packages.get(next(filter(places.__contains__, tried), "")):
                found.needs.add(Need(parent, name, package))
    found.settings = {place: it.resolved for place, it in places.items() if it.link}
    return found


def _nested(above: str, entries: object) -> Iterator[tuple[str, _Installed]]:
    """Version 1's tree, in the form of the later ones."""
    for name, entry in msgspec.convert(entries, dict[str, _Installed]).items():
        yield f"{above}{_INSTALLED}{name}", msgspec.structs.replace(entry, dependencies=entry.requires)
        yield from _nested(f"{above}{_INSTALLED}{name}/", entry.dependencies)


def pnpm(layout: Layout, path: str) -> Inventory:
    found, settings = Inventory(dirname(path), is_lock=True), []
    for document in re.split(r"(?m)^---\s*?$", layout.text(path)):  # one may come first, for pnpm itself
        lock = _outline(document)
        if lock and "lockfileVersion" not in lock:
            raise ValueError("it has no version")
        packages, snapshots = table(lock.pop("packages", None)), table(lock.pop("snapshots", None))
        importers = table(lock.pop("importers", None)) or {".": {kind: lock.pop(kind, None) for kind in _KINDS}}
        parents: list[tuple[Package | str, object]] = [(join(found.folder, at), it) for at, it in importers.items()]
        for key, entry in (*packages.items(), *snapshots.items()):
            parents.append((found.add(*_pnpm_package(key), table(entry).get("resolution", "")), entry))
        for parent, entry in parents:
            for name, value in (it for kind in _KINDS for it in table(table(entry).get(kind)).items()):
                version = str(table(value).get("version", value))
                key = next((it for it in (f"{name}@{version}", version) if it in snapshots or it in packages), "")
                if not version.startswith("link:"):
                    found.needs.add(Need(parent, name, _pnpm_package(key or f"{name}@{version}")))
        settings.append({key: it for key, it in lock.items() if key not in ("catalogs", "specifiers", "time")})
    found.settings = settings
    return found


def _pnpm_package(key: str) -> Package:
    """Without the versions of its peers, which are among its dependencies too."""
    match = _PNPM_KEY.match(key)
    return Package(match[1], match[2].partition("_")[0]) if match else Package(key, key)


def yarn(layout: Layout, path: str) -> Inventory:
    found, lock = Inventory(dirname(path), is_lock=True), _outline(layout.text(path))
    found.settings = lock.pop("__metadata", None)
    by_request: dict[str, Package | str] = {}
    parents: list[tuple[Package | str, dict[str, Any]]] = []
    for key, entry in lock.items():
        if "version" not in table(entry):
            raise ValueError("an entry has no version")
        requests = [it.strip(' "') for it in key.split(",")]
        source = str(entry.get("resolution") or entry.get("resolved", ""))
        _, is_workspace, folder = source.partition("@workspace:")
        name, version = requests[0][: requests[0].find("@", 1)], _version(str(entry["version"]), source)
        detail = entry.get("checksum") or entry.get("integrity") or source
        parent = join(found.folder, folder) if is_workspace else found.add(name, version, detail)
        by_request |= dict.fromkeys(requests, parent)
        parents.append((parent, {name: it for kind in _KINDS for name, it in table(entry.get(kind)).items()}))
        parents.append((parent, dict.fromkeys(table(entry.get("peerDependencies")))))
    if found.settings is None:  # classic does not list the workspaces
        for folder in map(dirname, layout.named(MANIFEST)):
            if is_within(folder, found.folder) and layout.nearest(folder, "yarn.lock") == found.folder:
                parents.append((folder, layout.dependencies(folder)))
    by_name = grouped((it.name, it) for it in found.details)
    for parent, wanted in parents:
        for name, range in wanted.items():
            exact = by_request.get(f"{name}@{range}") or by_request.get(f"{name}@npm:{range}")
            # A peer has no request of its own, and `resolutions` replace some.
            meant = [exact] if exact else by_name.get(name, [])
            found.needs.update(Need(parent, name, it) for it in meant if isinstance(it, Package))
    return found


def _version(version: str, source: object) -> str:
    commit = _COMMIT.search(str(source)[-300:])
    return f"{version}#{commit[1]}" if commit else version


def _outline(text: str) -> dict[str, Any]:
    """Keys and their values, nested by indentation; brackets are left as text.

    Yarn classic's format is no YAML, and for the YAML that the others write this is ten times as fast as libyaml.
    """
    stack: list[tuple[int, dict[str, Any]]] = [(-1, {})]
    for line in map(str.rstrip, text.splitlines()):
        if not (stripped := line.lstrip()) or stripped[0] == "#":
            continue
        depth = len(line) - len(stripped)
        if stripped[0] == ":":  # the value of a key so long that it has a line of its own
            depth, line = depth + 2, line.replace(":", " ", 1)
            stripped = line.lstrip()
        while stack[-1][0] >= depth:
            stack.pop()
        if stripped[-1] == ":" or stripped[0] == "?":
            stack.append((depth, stack[-1][1].setdefault(stripped.strip("?: ").strip("\"'"), {})))
            if not isinstance(stack[-1][1], dict):
                raise ValueError("a key is there twice")
        elif (match := _LINE.match(line)) and (depth or match[2][-1] in ":\"'"):
            stack[-1][1][match[2].removesuffix(":").strip("\"'")] = match[3].strip("\"'")
        else:
            raise ValueError("a line has no key")
    return stack[0][1]
