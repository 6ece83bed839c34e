"""What a file is, and what it is for, by its path."""

import re
from collections.abc import Container, Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import Final

from aftershock.languages import (
    any_sign,
    is_document,
    is_for_reading,
    language_name,
    may_be_large,
    tooling_of,
    toolings,
    widenings,
)
from aftershock.model.change import Category
from aftershock.model.paths import ancestors, basename, dirname
from aftershock.model.samples import PROGRAMS, Sample, is_sample
from aftershock.model.tree import MAX_SOURCE_BYTES, Tree

BAD_NAME: Final = "has a name that is not UTF-8"

_MAX_LARGE_BYTES: Final = 100 * 1024 * 1024
"""What the forges take."""
_UNREAD: Final = frozenset(
    """
    asm bash bat c cc cjsx clj cljs coffee cpp cr cs cts cu cxx d dart el elm erl ex exs f90 fish fs go groovy h
    hh hpp hrl hs java jl kt kts lisp lua m ml mli mm nim pas php pl pm ps1 pxd pyw pyx r rb rkt rs s scala scm
    sh sol swift tcl v vb zig zsh
    """.split()  # noqa: SIM905
)
_PROSE: Final = frozenset({"md", "markdown", "mdx", "rst", "adoc", "asciidoc", "txt", "rtf", "pdf", "org", "tex"})
_IMAGES: Final = frozenset({"png", "jpg", "jpeg", "gif", "svg", "ico", "webp", "avif", "bmp", "tif", "tiff"})
_PROSE_NAME: Final = re.compile(
    r"(README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CONTRIBUTORS|CHANGES|CHANGELOG|HISTORY|NEWS|TODO|INSTALL|PKG-INFO)"
    r"([-_.][A-Z0-9][A-Za-z0-9.-]*)?(\.(md|rst|txt))?"
)
# Text that programs read, though its suffix is that of prose.
_READ_BY_PROGRAMS: Final = re.compile(
    rf"""(^|/)(tests?|__tests__|specs?|fixtures|__fixtures__|testdata|__snapshots__|snapshots|templates|prompts|data)/
    | {any_sign(lambda it: it.read_by_programs)} | CMakeLists\.txt$""",
    re.VERBOSE,
)
_INSTALLED: Final = re.compile(rf"(^|/){any_sign(lambda it: it.installed)}/")
_BUILT: Final = re.compile(rf"{any_sign(lambda it: it.built)}$")

_TOOLS: Final = re.compile(r"scripts?|bin|tools|benches|bench|playground|sandbox|(\w+[-_])?dist|\..+")
_AUXILIARY: Final = re.compile(
    rf"""(^|/)(_?vendor(ed)?|third[-_]party|(__)?generated(__)?)/
    | (^|/)(migrations|migrate|versions)/([0-9]|[0-9a-f]{{12}}_)[^/]*$ | (^|/)(alembic|migrations)/versions/
    | [._](pb|gen|generated|min|stories|config|conf)\.[a-z]+$ | (^|/)\.[^/]*rc\.[a-z]+$
    | {any_sign(lambda it: it.auxiliary)}""",
    re.VERBOSE,
)
_ENTRY_SCRIPT: Final = re.compile(any_sign(lambda it: it.entry_script))


def is_source(path: str) -> bool:
    """Whether a file is code that we read."""
    return is_read(path) and not is_document(path)


@lru_cache(maxsize=2**16)
def is_read(path: str) -> bool:
    """Whether a file belongs in the graph."""
    return language_name(path) is not None and not is_installed_or_built(path)


def is_installed_or_built(path: str) -> bool:
    return bool(_INSTALLED.search(path) or _BUILT.search(path))


def read_sources(tree: Tree, paths: Iterable[str]) -> Iterator[tuple[str, bytes | None]]:
    """In the order asked; None for one that is too large."""
    for is_large, alike in groupby(paths, may_be_large):
        yield from tree.read_many([*alike], _MAX_LARGE_BYTES if is_large else MAX_SOURCE_BYTES)


def is_unread_source(path: str) -> bool:
    """By its suffix, which a script may lack."""
    stem, _, suffix = path.rpartition("/")[2].lower().rpartition(".")
    return bool(stem) and suffix in _UNREAD and not _INSTALLED.search(path)


def category(path: str, tree: Tree) -> Category:
    if is_source(path):
        return "source"
    if (is_document(path) and not is_for_reading(path)) or any(rule.is_build for _, rule, _ in widenings(path)):
        return "data"
    name = path.rpartition("/")[2]
    stem, _, suffix = name.lower().rpartition(".")
    if is_unread_source(path):
        return "unread"
    if suffix in _IMAGES or _PROSE_NAME.fullmatch(name):
        return "prose"
    if stem and suffix in _PROSE:
        return "data" if _READ_BY_PROGRAMS.search(path) and not path.startswith(("docs/", "doc/")) else "prose"
    return "unread" if "." not in name and tree.read(path).startswith(b"#!") else "data"


def is_auxiliary(path: str, paths: Container[str]) -> bool:
    """Scripts, examples, migrations, generated and vendored code."""
    folder, _, name = path.rpartition("/")
    tooling = tooling_of(path)
    if root := re.search(tooling.packages_root, path):
        path = path[: root.end()] + name
    if is_for_reading(path) or _AUXILIARY.search(path):
        return True
    if _ENTRY_SCRIPT.fullmatch(name) and not _is_in_product(folder, paths):
        return True
    # `tools/` beside the product is not part of it, but `src/tools/` is.
    around = map(dirname, filter(_is_aside, ancestors(dirname(path))))
    return any(not _is_in_product(it, paths) and {*it.split("/")}.isdisjoint(tooling.product_folders) for it in around)


@lru_cache(maxsize=4096)
def _is_aside(folder: str) -> bool:
    name = basename(folder)
    return bool(_TOOLS.fullmatch(name)) or is_sample(f"{name}/", *PROGRAMS, Sample.DOCS)


def _is_in_product(folder: str, paths: Container[str]) -> bool:
    is_package = any(f"{folder}/{it.package_file}" in paths for it in toolings().values() if it.package_file)
    return is_package or not {"src", "lib", "app"}.isdisjoint(folder.split("/"))
