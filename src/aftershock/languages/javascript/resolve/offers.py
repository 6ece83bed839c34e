"""The packages of a repository, and the specifiers by which others can import them."""

import posixpath
from collections.abc import Iterator

from aftershock.languages.javascript.project.layout import Layout, best_pattern
from aftershock.languages.javascript.resolve.packages import Packages
from aftershock.languages.protocol import Offered

_SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
_BUILT_INTO = ("", "dist/", "lib/", "build/")


def offered(layout: Layout, packages: Packages) -> Iterator[Offered]:
    """A private package is among them, since it may still be installed from git."""
    sources: dict[str, list[str]] = {}
    for path in layout.ordered:
        if path.endswith(_SUFFIXES) and "node_modules/" not in path:
            for package in packages.around(posixpath.dirname(path))[:1]:
                sources.setdefault(package, []).append(posixpath.splitext(path[len(package) :].lstrip("/"))[0])
    for package, stems in sorted(sources.items()):
        name = packages.manifest(package).get("name")
        if name and isinstance(name, str):
            subpaths = sorted({"", *_subpaths(packages.subpaths(package), stems)})
            found = {f"{name}/{each}".rstrip("/"): packages.entry(package, each) for each in subpaths}
            yield Offered(name, name, {specifier: path for specifier, path in found.items() if path in layout.paths})


def _subpaths(exports: dict[str, list[str]] | None, stems: list[str]) -> Iterator[str]:
    """What may follow the package's name. Each is only a candidate until the manifest leads it to a file."""
    stems = [*stems, *(stem.removesuffix("/index") for stem in stems if stem.endswith("/index"))]
    if exports is None:
        for stem in stems:
            built = [folder + stem[4:] for folder in _BUILT_INTO] if stem.startswith("src/") else []
            yield from (each + suffix for each in (stem, *built) for suffix in ("", ".js"))
        return
    # A pattern's target is mostly build output, so its star may stand for any tail of a source's path.
    tails = {"/".join(stem.split("/")[start:]) for stem in stems for start in range(stem.count("/") + 1)}
    for key, targets in exports.items():
        if "*" not in key:
            yield key
        elif targets:
            suffixes = ("", ".js") if any(target.endswith("*") for target in targets) else ("",)
            filled = (key.replace("*", tail + suffix) for tail in tails for suffix in suffixes)
            yield from (each for each in filled if best_pattern([key], each))
