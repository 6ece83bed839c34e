"""The files of a revision, as a module loader and a reader of configuration see them."""

import json
import posixpath
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from aftershock.languages.common.project.scripts import ancestors
from aftershock.model.globs import matcher

TYPED_SUFFIXES = (".ts", ".tsx", ".mts", ".cts")
_PLAIN_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs")
_OTHER_SUFFIXES = (".json", ".d.ts", ".d.mts", ".d.cts", ".vue", ".svelte", ".coffee", ".node", ".wasm")
_PLATFORMS = tuple(p + s for p in (".web", ".native", ".ios", ".android") for s in (".ts", ".tsx", ".js", ".jsx"))
_FROM_TYPED = (*TYPED_SUFFIXES, *_PLAIN_SUFFIXES, *_OTHER_SUFFIXES, *_PLATFORMS)
_FROM_PLAIN = (*_PLAIN_SUFFIXES, *TYPED_SUFFIXES, *_OTHER_SUFFIXES, *_PLATFORMS)
_SOURCES = {".js": (".ts", ".tsx", ".jsx"), ".jsx": (".tsx", ".ts"), ".mjs": (".mts",), ".cjs": (".cts",)}
_DECLARED = {".js": ".d.ts", ".mjs": ".d.mts", ".cjs": ".d.cts"}
_MADE = re.compile(r"(^|/)(dist|build|out|node_modules|generated|__generated__|\+types|\$types)(/|$)|\.gen(erated)?\b")
_NOT_JSON = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_LAST_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|,(?=\s*[}\]])')


class Layout:
    def __init__(self, paths: Sequence[str], read: Callable[[str], bytes]) -> None:
        self.ordered = paths
        self.paths = frozenset(paths)
        self._read = read
        self._json: dict[str, dict[str, Any]] = {}
        self._ignores: dict[str, Callable[[str], bool]] = {}

    @cached_property
    def folders(self) -> frozenset[str]:
        holders = {path.rpartition("/")[0] for path in self.paths}
        return frozenset(folder for holder in holders for folder in ancestors(holder))

    def text(self, path: str) -> str:
        return self._read(path).decode("utf-8-sig", "replace") if path in self.paths else ""

    def json(self, path: str) -> dict[str, Any]:
        """A JSON object that may have comments and trailing commas; empty if it is missing or broken."""
        if path not in self._json:
            text = self.text(path)
            for pattern in (_NOT_JSON, _LAST_COMMA):
                text = pattern.sub(lambda match: match[1] or " ", text)
            try:
                self._json[path] = table(json.loads(text, strict=False))
            except (ValueError, RecursionError):
                self._json[path] = {}
        return self._json[path]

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
        if path.startswith(("../", "/")) or path == ".." or path.endswith(".node"):
            return True
        if any(f"{path}/".startswith(f"{submodule}/") for submodule in self._submodules):
            return True
        folders = list(ancestors(posixpath.dirname(path)))
        present = next((folder for folder in folders if folder in self.folders), "")
        if _MADE.search(path[len(present) :]):
            return True
        forms = [path + ending for ending in ("", ".ts", ".js", ".json", "/index.ts")]
        forms.append(posixpath.splitext(path)[0] + ".ts")
        return any(self._ignored(folder)(form[len(folder) :].lstrip("/")) for folder in folders for form in forms)

    @cached_property
    def _submodules(self) -> list[str]:
        return re.findall(r"(?m)^\s*path\s*=\s*(.*\S)", self.text(".gitmodules"))

    def _ignored(self, folder: str) -> Callable[[str], bool]:
        if folder not in self._ignores:
            # A rule for all emitted `.js` files says nothing of whether their sources exist.
            lines = [line for line in self.text(join(folder, ".gitignore")).splitlines() if not line.endswith("*.js")]
            try:
                self._ignores[folder] = matcher(lines)
            except ValueError:
                self._ignores[folder] = lambda path: True
        return self._ignores[folder]


def join(folder: str, relative: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, relative))
    return "" if path == "." else path


def table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def strings(value: object) -> list[str]:
    """A setting that may be one string or a list of them."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def best_pattern(patterns: Sequence[str], name: str) -> tuple[str, str] | None:
    """The key of `paths`, `exports` or `imports` that fits a name best, and what its `*` stands for."""
    if name in patterns:
        return name, ""
    for pattern in sorted(patterns, key=lambda pattern: (-pattern.find("*"), -len(pattern))):
        before, star, after = pattern.partition("*")
        if star and len(name) >= len(before) + len(after) and name.startswith(before) and name.endswith(after):
            return pattern, name[len(before) : len(name) - len(after)]
    return None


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
