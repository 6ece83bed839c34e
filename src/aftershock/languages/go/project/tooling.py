"""Go's files, tests and runner."""

import re
from collections.abc import Iterator, Sequence
from typing import Final

from aftershock.languages.common.project.filters import fits_globs
from aftershock.languages.common.project.tooling import Memoisation, Placement, Runner, Signs, Tooling, Widening
from aftershock.model.change import Mention
from aftershock.model.graph import Graph
from aftershock.model.graph.traversal import grouped
from aftershock.model.paths import ancestors, dirname, path_in
from aftershock.model.tree import MAX_SOURCE_BYTES, Tree

NO_TESTS: Final = "unsafe"
"""A package that every installation has, and that has no tests."""


def _embedders(tree: Tree, changed: Sequence[str], graph: Graph) -> Iterator[Mention]:
    """The variables whose `//go:embed` takes in a changed file. A pattern can only reach downwards."""
    below = grouped((folder, path) for path in changed for folder in ancestors(dirname(path)))
    sources = [path for path, file in graph.files.items() if file.language == "go" and dirname(path) in below]
    for source, content in tree.read_many(sources, MAX_SOURCE_BYTES) if sources else ():
        if content and b"//go:embed" in content:
            folder = dirname(source)
            for line, pattern in _embedded(content.decode(errors="replace")):
                globs = [*pattern.replace("[^", "[!").replace("**", "*").split("/"), "**"]  # a folder brings its files
                taken = (path for path in below[folder] if fits_globs(path_in(path, folder).split("/"), globs))
                yield from (Mention(path, source, line) for path in taken)


def _embedded(text: str) -> Iterator[tuple[int, str]]:
    """Each pattern, with the line of its variable."""
    patterns: list[str] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("//go:embed"):
            patterns += re.findall(r'"[^"]*"|`[^`]*`|\S+', line)[1:]
        elif line and not line.startswith("//"):
            yield from ((number, pattern.strip('"`').removeprefix("all:")) for pattern in patterns)
            patterns = []


TOOLING = Tooling(
    shares_footprints=True,
    runners={"go": Runner(nothing=("-run=^$", NO_TESTS))},
    not_collected="in folders that `go test ./...` passes over",
    browser_drivers=("github.com/chromedp/", "github.com/go-rod/", "github.com/playwright-community/"),
    placement=Placement(ruled=lambda source, own, example: f"{source.removesuffix('.go')}_test.go"),
    memoisation=Memoisation(closures=(rb"(func)\(",)),
    signs=Signs(manifest=r"go\.mod"),
    product_folders=("internal", "pkg"),
    widenings=(
        Widening(r"((?P<folder>.*?)/)?? testdata/.*", tests_only=True),
        Widening(r"((?P<folder>.*)/)? (go\.(mod|sum|work|work\.sum) | vendor/modules\.txt)", is_build=True),
    ),
    embedders=_embedders,
)
