"""The files and packages of a revision, as a module loader and a reader of configuration see them."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any, Final

from aftershock.languages.common.project.files import Files
from aftershock.model.globs import matcher
from aftershock.model.paths import ancestors, dirname, is_within, join, path_in

MANIFEST: Final = "package.json"
TYPED_SUFFIXES: Final = (".ts", ".tsx", ".mts", ".cts")
_PLAIN_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs")
SUFFIXES: Final = (*TYPED_SUFFIXES, *_PLAIN_SUFFIXES)
_OTHER_SUFFIXES = (".json", ".d.ts", ".d.mts", ".d.cts", ".vue", ".svelte", ".coffee", ".node", ".wasm")
_PLATFORMS = tuple(p + s for p in (".web", ".native", ".ios", ".android") for s in (".ts", ".tsx", ".js", ".jsx"))
_FROM_TYPED = (*SUFFIXES, *_OTHER_SUFFIXES, *_PLATFORMS)
_FROM_PLAIN = (*_PLAIN_SUFFIXES, *TYPED_SUFFIXES, *_OTHER_SUFFIXES, *_PLATFORMS)
_SOURCES = {".js": (".ts", ".tsx", ".jsx"), ".jsx": (".tsx", ".ts"), ".mjs": (".mts",), ".cjs": (".cts",)}
_DECLARED = {".js": ".d.ts", ".mjs": ".d.mts", ".cjs": ".d.cts"}
_MADE = re.compile(r"(^|/)(dist|build|out|node_modules|generated|__generated__|\+types|\$types)(/|$)|\.gen(erated)?\b")
_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_LAST_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|,(?=\s*[}\]])')
_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")


class Layout(Files):
    def __init__(self, paths: Sequence[str], read: Callable[[str], bytes]) -> None:
        super().__init__(paths, read)
        self.json = cache(self._json)
        self._ignored = cache(self._gitignore)

    def manifest(self, package: str) -> dict[str, Any]:
        return self.json(join(package, MANIFEST))

    def packages(self, folder: str) -> list[str]:
        """The packages that hold a folder, nearest first."""
        return self.holders(folder, MANIFEST)

    def package(self, folder: str) -> str:
        return self.nearest(folder, MANIFEST)

    def dependencies(self, package: str, kinds: Sequence[str] = _DEPENDENCIES) -> dict[str, Any]:
        manifest = self.manifest(package)
        return {name: version for kind in kinds for name, version in table(manifest.get(kind)).items()}

    def depends_on(self, folder: str, name: str) -> bool:
        return any(name in self.dependencies(package) for package in self.packages(folder))

    def file(self, path: str, *, typed: bool) -> str:
        """The file that a path means, with its suffix left off or written as it is emitted; "" for none.

        `typed` says that the importer is TypeScript, and so means the source where both are there.
        """
        stem, suffix = posixpath.splitext(path)
        sources = [stem + source for source in _SOURCES.get(suffix, ())]
        candidates = [*sources, path] if typed else [path, *sources]
        candidates += [path + added for added in (_FROM_TYPED if typed else _FROM_PLAIN)]
        if suffix in _DECLARED:
            candidates.append(stem + _DECLARED[suffix])
        return next((candidate for candidate in candidates if candidate in self.paths), "")

    def module(self, path: str, *, typed: bool) -> str:
        """Like `file`, but a folder means its index."""
        return (path and self.file(path, typed=typed)) or self.file(join(path, "index"), typed=typed)

    def may_be_made(self, path: str) -> bool:
        """Whether a missing file may well be there when the code runs: built, generated, or kept out of git."""
        is_outside = path.startswith("/") or any(is_within(path, folder) for folder in ("..", *self._submodules))
        if is_outside or path.endswith(".node"):
            return True
        folders = list(ancestors(dirname(path)))
        present = next((folder for folder in folders if folder in self.folders), "")
        if _MADE.search(path[len(present) :]):
            return True
        forms = [path + ending for ending in ("", ".ts", ".js", ".json", "/index.ts")]
        forms.append(posixpath.splitext(path)[0] + ".ts")
        return any(self._ignored(folder)(path_in(form, folder)) for folder in folders for form in forms)

    def _json(self, path: str) -> dict[str, Any]:
        """A JSON object that may have comments and trailing commas; empty if it is missing or broken."""
        text = self.text(path)
        for pattern in (_COMMENT, _LAST_COMMA):
            text = pattern.sub(lambda match: match[1] or " ", text)
        try:
            return table(json.loads(text, strict=False))
        except (ValueError, RecursionError):
            return {}

    @cached_property
    def _submodules(self) -> list[str]:
        return re.findall(r"(?m)^\s*path\s*=\s*(.*\S)", self.text(".gitmodules"))

    def _gitignore(self, folder: str) -> Callable[[str], bool]:
        # A rule for all emitted `.js` files says nothing of whether their sources exist.
        lines = [line for line in self.text(join(folder, ".gitignore")).splitlines() if not line.endswith("*.js")]
        try:
            return matcher(lines)
        except ValueError:
            return lambda path: True


def requirements(paths: Sequence[str], read: Callable[[str], bytes]) -> Iterator[tuple[str, str]]:
    layout, kinds = Layout(paths, read), [kind for kind in _DEPENDENCIES if kind != "devDependencies"]
    return ((name, path) for path in layout.named(MANIFEST) for name in layout.dependencies(dirname(path), kinds))


def table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    """A setting that may be one item or a list of them."""
    return [*value] if isinstance(value, list) else [] if value is None else [value]


def strings(value: object) -> list[str]:
    return [item for item in listed(value) if isinstance(item, str)]


def glob_pattern(glob: str) -> re.Pattern[str]:
    """A glob of the kind that workspaces and test runners take, with `{a,b}` and `?(a|b)`."""
    pieces, closers = [], []
    for token in re.findall(r"\*\*/|\*\*|[?*+@]?\(|\[[\w-]+\]|.", glob.removeprefix("./")):
        if token.endswith(("(", "{")):
            pieces.append("(?:")
            closers.append(")" + token[:-1].strip("@"))
        elif closers and token in ")}":
            pieces.append(closers.pop())
        elif closers and token in "|,":
            pieces.append("|")
        else:
            wild = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}.get(token)
            pieces.append(wild or (token if len(token) > 1 else re.escape(token)))
    try:
        return re.compile("".join(pieces))
    except re.error:
        return re.compile(re.escape(glob))
