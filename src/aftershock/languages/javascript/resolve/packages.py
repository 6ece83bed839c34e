"""What `package.json` files say: workspaces, entry points, `exports` and `imports`.

Entry points mostly name build output that is not in the repository, so each is mapped back to its source.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from aftershock.languages.common.project.scripts import ancestors
from aftershock.languages.javascript.project.layout import Layout, best_pattern, glob_pattern, join, strings, table
from aftershock.languages.protocol import EXTERNAL, ORPHAN

_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_ENTRY_FIELDS = ("source", "module", "main", "browser", "types", "typings")
# Conditions that we cannot evaluate come after the usual ones, and declarations only when nothing else is there.
_CONDITION_RANKS = {"source": 0, "development": 1, "node": 2, "import": 2, "require": 3, "default": 3, "types": 9}
_ALWAYS_OUTPUT = frozenset({"dist", "build", "out"})
_OUTPUT = _ALWAYS_OUTPUT | {"lib", "es", "esm", "cjs", "mjs", "umd", "types", "commonjs", "module", "modern", "legacy"}
_EMITTED = re.compile(r"(\.(esm?|cjs|umd|min|modern|module))*(\.d)?\.[cm]?[jt]sx?$")
_ALIAS = re.compile(r"((?:@[^/@]+/)?[A-Za-z][^/@]*)(?:@(.*))?")
_PNPM_PACKAGES = re.compile(r"(?m)^packages:(.*(?:\n(?:[ \t#-].*)?)*)")
_YAML_ITEM = re.compile(r"""(?m)(?:^\s*-|[\[,])\s*["']?([^\s"',\]#]+)""")


class Packages:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def manifest(self, folder: str) -> dict[str, Any]:
        return self._layout.json(join(folder, "package.json"))

    def around(self, folder: str) -> list[str]:
        """The packages that hold a folder, nearest first."""
        return [above for above in ancestors(folder) if join(above, "package.json") in self._layout.paths]

    def dependencies(self, package: str) -> dict[str, Any]:
        manifest = self.manifest(package)
        return {name: version for key in _DEPENDENCIES for name, version in table(manifest.get(key)).items()}

    def depends_on(self, folder: str, name: str) -> bool:
        return any(name in self.dependencies(package) for package in self.around(folder))

    def find(self, folder: str, name: str) -> str | None:
        """The folder of the repository's package that a name means to code in `folder`."""
        for package in self.around(folder):
            version = str(self.dependencies(package).get(name, ""))
            protocol, _, place = version.partition(":")
            if protocol in ("file", "link", "portal", "workspace") and self.manifest(join(package, place or "*")):
                return join(package, place)
            if protocol in ("workspace", "npm") and (alias := _ALIAS.fullmatch(place)):
                # An alias of another version than the member's is there to get a published one.
                is_local = protocol == "workspace" or self._is_current(folder, alias[1], alias[2] or "*")
                return self._member(folder, alias[1]) if is_local else None
            if self.manifest(package).get("name") == name and (not version or protocol == "workspace"):
                return package
            if protocol == "npm":
                return None
        return self._member(folder, name)

    def _is_current(self, folder: str, name: str, wanted: str) -> bool:
        member = self._member(folder, name)
        return member is not None and wanted.lstrip("^~=") in ("*", self.manifest(member).get("version"))

    def _member(self, folder: str, name: str) -> str | None:
        members = self._members.get(name, [])
        return max(members, key=lambda member: len(posixpath.commonpath((member, folder))), default=None)

    def entry(self, package: str, subpath: str) -> str:
        """What `resolve` gives for a path within a package, which is "" for the package itself."""
        exports = self.manifest(package).get("exports")
        if exports is None:
            return self.main(package) if not subpath else self._first(package, [subpath])
        if not any(key.startswith(".") for key in table(exports)):
            exports = {".": exports}
        targets = _mapped(exports, f"./{subpath}" if subpath else ".")
        found = self._first(package, targets) if targets else ORPHAN
        return (not subpath and found in (EXTERNAL, ORPHAN) and self._index(package)) or found

    def subpaths(self, package: str) -> dict[str, list[str]] | None:
        """Each key of `exports` without its `./`, with its targets; None where any path may be imported."""
        exports = self.manifest(package).get("exports")
        if exports is None:
            return None
        return {key[2:]: list(_targets(value)) for key, value in table(exports).items() if key.startswith("./")}

    def main(self, package: str) -> str:
        manifest = self.manifest(package)
        targets = [target for key in _ENTRY_FIELDS for target in strings(manifest.get(key))]
        found = self._first(package, targets or ["index"])
        return (found in (EXTERNAL, ORPHAN) and self._index(package)) or found

    def private(self, folder: str, specifier: str) -> str | None:
        """What a `#name` means by the nearest `imports`; None where that does not say."""
        for package in self.around(folder):
            if targets := _mapped(table(self.manifest(package).get("imports")), specifier):
                local = [target for target in targets if target.startswith(".")]
                if local:
                    return self._first(package, local)
                named = ((self.find(folder, name), subpath) for name, subpath in map(split_specifier, targets))
                return next((self.entry(member, subpath) for member, subpath in named if member is not None), EXTERNAL)
        return None

    def source_of(self, package: str, path: str) -> str:
        """The source that a package's build output at `path` is made from; "" if it is none, or none fits."""
        layout = self._layout
        parts = _EMITTED.sub("", path[len(package) :].lstrip("/")).split("/")
        options = table(layout.json(join(package, "tsconfig.json")).get("compilerOptions"))
        output = {*_OUTPUT, *(part for folder in strings(options.get("outDir")) for part in folder.split("/"))}
        roots = [*strings(options.get("rootDir")), "src", "source", "lib", ""]
        while parts and parts[0] in output:
            del parts[0]
            for root in roots:
                if found := layout.module(join(package, posixpath.join(root, *parts)), typed=True):
                    return found
        return ""

    def _first(self, package: str, targets: list[str]) -> str:
        layout, declarations = self._layout, ""
        for target in targets:
            path = join(package, target)
            found = layout.module(path, typed=True)
            if not found or join("", target).partition("/")[0] in _ALWAYS_OUTPUT:
                found = self.source_of(package, path) or found
            found = found or layout.module(join(package, f"src/{_EMITTED.sub('', target)}"), typed=True)
            if found and not found.endswith((".d.ts", ".d.mts", ".d.cts")):
                return found
            declarations = declarations or found
        is_built = any(
            join("", target).partition("/")[0] in _OUTPUT - {"lib"} or layout.may_be_made(join(package, target))
            for target in targets
        )
        return declarations or (EXTERNAL if is_built else ORPHAN)

    def _index(self, package: str) -> str:
        return self._layout.file(join(package, "src/index"), typed=True) or self._layout.module(
            join(package, "index"), typed=True
        )

    @cached_property
    def _members(self) -> dict[str, list[str]]:
        """The folders of each name's packages, in all the repository's workspaces."""
        folders = [
            posixpath.dirname(path)
            for path in self._layout.ordered
            if path.endswith("/package.json") and "node_modules/" not in path
        ]
        members = defaultdict(list)
        globs: dict[str, list[tuple[bool, re.Pattern[str]]]] = {}
        for folder in folders:
            for root in list(ancestors(folder))[1:]:
                if root not in globs:
                    globs[root] = [(g[0] != "!", glob_pattern(g.lstrip("!").rstrip("/"))) for g in self._globs(root)]
                verdicts = [keep for keep, glob in globs[root] if glob.fullmatch(folder[len(root) :].lstrip("/"))]
                if verdicts and all(verdicts):
                    members[str(self.manifest(folder).get("name"))].append(folder)
                    break
        return members

    def _globs(self, root: str) -> list[str]:
        workspaces = self.manifest(root).get("workspaces")
        globs = strings(table(workspaces).get("packages", workspaces))
        globs += strings(self._layout.json(join(root, "lerna.json")).get("packages"))
        if listed := _PNPM_PACKAGES.search(self._layout.text(join(root, "pnpm-workspace.yaml")).replace("\r", "")):
            globs += _YAML_ITEM.findall(listed[1])
        return [glob for glob in globs if glob]


def split_specifier(specifier: str) -> tuple[str, str]:
    """A bare specifier as a package's name and the path within it."""
    parts = specifier.split("/")
    count = 2 if specifier.startswith("@") else 1
    return "/".join(parts[:count]), "/".join(parts[count:])


def _mapped(mapping: dict[str, Any], name: str) -> list[str]:
    """The targets that an `exports` or `imports` map gives a name, likeliest first."""
    best = best_pattern(list(mapping), name)
    return [target.replace("*", best[1]) for target in _targets(mapping[best[0]])] if best else []


def _targets(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _targets(item)
    elif isinstance(value, dict):
        for condition in sorted(value, key=lambda key: 0 if key.endswith("source") else _CONDITION_RANKS.get(key, 5)):
            yield from _targets(value[condition])
