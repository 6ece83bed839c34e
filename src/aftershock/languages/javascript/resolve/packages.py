"""What `package.json` files say of imports: workspaces, entry points, `exports` and `imports`.

Entry points mostly name build output that is not in the repository, so each is mapped back to its source.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import Any

from aftershock.languages.javascript.project.layout import MANIFEST, SUFFIXES, Layout, glob_pattern, strings, table
from aftershock.languages.protocol import EXTERNAL, ORPHAN, Offered
from aftershock.model.graph.traversal import grouped
from aftershock.model.paths import ancestors, dirname, join, path_in, shared_depth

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
        self._layout, self._manifest = layout, layout.manifest
        self._workspace = cache(self._workspace_globs)

    def find(self, folder: str, name: str) -> str | None:
        """The folder of the repository's package that a name means to code in `folder`."""
        for package in self._layout.packages(folder):
            version = str(self._layout.dependencies(package).get(name, ""))
            protocol, _, place = version.partition(":")
            if protocol in ("file", "link", "portal", "workspace") and self._manifest(join(package, place or "*")):
                return join(package, place)
            if protocol in ("workspace", "npm") and (alias := _ALIAS.fullmatch(place)):
                # An alias of another version than the member's is there to get a published one.
                is_local = protocol == "workspace" or self._is_current(folder, alias[1], alias[2] or "*")
                return self._member(folder, alias[1]) if is_local else None
            if self._manifest(package).get("name") == name and (not version or protocol == "workspace"):
                return package
            if protocol == "npm":
                return None
        return self._member(folder, name)

    def _is_current(self, folder: str, name: str, wanted: str) -> bool:
        member = self._member(folder, name)
        return member is not None and wanted.lstrip("^~=") in ("*", self._manifest(member).get("version"))

    def _member(self, folder: str, name: str) -> str | None:
        members = self._members.get(name, [])
        return max(members, key=lambda member: shared_depth(member, folder), default=None)

    def entry(self, package: str, subpath: str) -> str:
        """What `resolve` gives for a path within a package, which is "" for the package itself."""
        exports = self._manifest(package).get("exports")
        if exports is None:
            return self.main(package) if not subpath else self._first(package, [subpath])
        if not any(key.startswith(".") for key in table(exports)):
            exports = {".": exports}
        targets = _mapped(exports, f"./{subpath}" if subpath else ".")
        found = self._first(package, targets) if targets else ORPHAN
        return (not subpath and found in (EXTERNAL, ORPHAN) and self._index(package)) or found

    def main(self, package: str) -> str:
        manifest = self._manifest(package)
        targets = [target for key in _ENTRY_FIELDS for target in strings(manifest.get(key))]
        found = self._first(package, targets or ["index"])
        return (found in (EXTERNAL, ORPHAN) and self._index(package)) or found

    def private(self, folder: str, specifier: str) -> str | None:
        """What a `#name` means by the nearest `imports`; None where that does not say."""
        for package in self._layout.packages(folder):
            if targets := _mapped(table(self._manifest(package).get("imports")), specifier):
                local = [target for target in targets if target.startswith(".")]
                if local:
                    return self._first(package, local)
                named = ((self.find(folder, name), subpath) for name, subpath in map(split_specifier, targets))
                return next((self.entry(member, subpath) for member, subpath in named if member is not None), EXTERNAL)
        return None

    def source_of(self, package: str, path: str) -> str:
        """The source that a package's build output at `path` is made from; "" if it is none, or none fits."""
        layout = self._layout
        parts = _EMITTED.sub("", path_in(path, package)).split("/")
        options = table(layout.json(join(package, "tsconfig.json")).get("compilerOptions"))
        output = {*_OUTPUT, *(part for folder in strings(options.get("outDir")) for part in folder.split("/"))}
        roots = [*strings(options.get("rootDir")), "src", "source", "lib", ""]
        while parts and parts[0] in output:
            del parts[0]
            for root in roots:
                if found := layout.module(join(package, root, *parts), typed=True):
                    return found
        return ""

    def offered(self) -> Iterator[Offered]:
        """A private package is among them, since it may still be installed from git."""
        layout = self._layout
        sources = (path for path in layout.ordered if path.endswith(SUFFIXES) and "node_modules/" not in path)
        for package, paths in sorted(grouped((layout.package(dirname(path)), path) for path in sources).items()):
            if (name := self._manifest(package).get("name")) and isinstance(name, str):
                stems = [posixpath.splitext(path_in(path, package))[0] for path in paths]
                subpaths = sorted({"", *_subpaths(self._manifest(package).get("exports"), stems)})
                found = {f"{name}/{each}".rstrip("/"): self.entry(package, each) for each in subpaths}
                yield Offered(name, name, {specifier: it for specifier, it in found.items() if it in layout.paths})

    def _first(self, package: str, targets: list[str]) -> str:
        layout, declarations = self._layout, ""
        for target in targets:
            path = join(package, target)
            found = layout.module(path, typed=True)
            if not found or join(target).partition("/")[0] in _ALWAYS_OUTPUT:
                found = self.source_of(package, path) or found
            found = found or layout.module(join(package, f"src/{_EMITTED.sub('', target)}"), typed=True)
            if found and not found.endswith((".d.ts", ".d.mts", ".d.cts")):
                return found
            declarations = declarations or found
        is_built = any(
            join(target).partition("/")[0] in _OUTPUT - {"lib"} or layout.may_be_made(join(package, target))
            for target in targets
        )
        return declarations or (EXTERNAL if is_built else ORPHAN)

    def _index(self, package: str) -> str:
        source = self._layout.file(join(package, "src/index"), typed=True)
        return source or self._layout.module(join(package, "index"), typed=True)

    @cached_property
    def _members(self) -> dict[str, list[str]]:
        """The folders of each name's packages, in all the repository's workspaces."""
        folders = filter(None, (dirname(path) for path in self._layout.named(MANIFEST) if "node_modules/" not in path))
        members = (it for it in folders if any(self._is_member(it, root) for root in ancestors(dirname(it))))
        return grouped((str(self._manifest(folder).get("name")), folder) for folder in members)

    def _is_member(self, folder: str, root: str) -> bool:
        return {includes for includes, glob in self._workspace(root) if glob.fullmatch(path_in(folder, root))} == {True}

    def _workspace_globs(self, root: str) -> list[tuple[bool, re.Pattern[str]]]:
        """Each with whether it includes folders, or excludes them."""
        workspaces = self._manifest(root).get("workspaces")
        globs = strings(table(workspaces).get("packages", workspaces))
        globs += strings(self._layout.json(join(root, "lerna.json")).get("packages"))
        if listed := _PNPM_PACKAGES.search(self._layout.text(join(root, "pnpm-workspace.yaml")).replace("\r", "")):
            globs += _YAML_ITEM.findall(listed[1])
        return [(glob[0] != "!", glob_pattern(glob.lstrip("!").rstrip("/"))) for glob in globs if glob]


def split_specifier(specifier: str) -> tuple[str, str]:
    """A bare specifier as a package's name and the path within it."""
    parts = specifier.split("/")
    count = 2 if specifier.startswith("@") else 1
    return "/".join(parts[:count]), "/".join(parts[count:])


def best_pattern(patterns: Mapping[str, object], name: str) -> tuple[str, str] | None:
    """The key of `paths`, `exports` or `imports` that fits a name best, and what its `*` stands for."""
    if name in patterns:
        return name, ""
    for pattern in sorted(patterns, key=lambda pattern: (-pattern.find("*"), -len(pattern))):
        before, star, after = pattern.partition("*")
        if star and len(name) >= len(before) + len(after) and name.startswith(before) and name.endswith(after):
            return pattern, name[len(before) : len(name) - len(after)]
    return None


def _mapped(mapping: dict[str, Any], name: str) -> list[str]:
    """The targets that an `exports` or `imports` map gives a name, likeliest first."""
    best = best_pattern(mapping, name)
    return [target.replace("*", best[1]) for target in targets_in(mapping[best[0]])] if best else []


def _subpaths(exports: object, stems: list[str]) -> Iterator[str]:
    """What may follow a package's name. Each is only a candidate until the manifest leads it to a file."""
    stems = [*stems, *(stem.removesuffix("/index") for stem in stems if stem.endswith("/index"))]
    if exports is None:
        for stem in stems:
            built = [folder + stem[4:] for folder in ("", "dist/", "lib/", "build/") if stem.startswith("src/")]
            yield from (each + suffix for each in (stem, *built) for suffix in ("", ".js"))
        return
    # A pattern's target is mostly build output, so its star may stand for any tail of a source's path.
    tails = {"/".join(stem.split("/")[start:]) for stem in stems for start in range(stem.count("/") + 1)}
    for key, targets in ((key[2:], [*targets_in(it)]) for key, it in table(exports).items() if key.startswith("./")):
        if "*" not in key:
            yield key
        elif targets:
            suffixes = ("", ".js") if any(target.endswith("*") for target in targets) else ("",)
            filled = (key.replace("*", tail + suffix) for tail in tails for suffix in suffixes)
            yield from (each for each in filled if best_pattern({key: targets}, each))


def targets_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from targets_in(item)
    elif isinstance(value, dict):
        for condition in sorted(value, key=lambda key: 0 if key.endswith("source") else _CONDITION_RANKS.get(key, 5)):
            yield from targets_in(value[condition])
