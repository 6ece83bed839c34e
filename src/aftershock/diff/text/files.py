"""The files that may use the code though the graph has no edge from them, as text to search.

Comments on lines of their own are blanked, so that a doubt rests on code. Every line keeps its number.
"""

import posixpath
import re
from collections.abc import Collection, Iterator, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Final

from aftershock.index import files
from aftershock.index.side import Side
from aftershock.languages import any_sign, is_document, language_name, toolings
from aftershock.model.change import Break
from aftershock.model.graph import Graph, module_id
from aftershock.model.tree import MAX_SOURCE_BYTES

WORD: Final = re.compile(r"[\w$]+")

_MAX_CODE_BYTES: Final = 100 * 1024 * 1024
"""What the forges take."""
_MAX_JSON_BYTES: Final = 32 * 1024
"""A larger file is data, unless it is a manifest."""
_INSTALLED: Final = re.compile(rf"(^|/){any_sign(lambda it: it.installed)}/")
MANIFEST: Final = re.compile(rf"(^|/){any_sign(lambda it: it.manifest)}$")
_SETTINGS: Final = re.compile(
    r"""\.(toml|cfg|ini|conf|ya?ml|jsonc?|xml|properties|factories|imports|env|service|tf|mk|gradle|kts|(ba|z)?sh|bat|ps1)$
    | (^|/)([^./]+ | (Docker|Container)file\.[^/]* | \.(flask)?env[^/]* | entry_points\.txt) $
    | \.([dD]ockerfile|html?)$ | (^|/)META-INF/""",
    re.VERBOSE,
)
_DATA: Final = re.compile(
    r"""(^|/)([A-Z][A-Z_-]* | [^/]*-lock\.\w+ | [^/]*(baseline|suppressions)[^/]*)$
    | (^|/)(locales?|langs?|i18n|l10n|translations?)/""",
    re.VERBOSE,
)
"""Translations, and lists of files that nothing loads, such as CODEOWNERS."""
_REPORTS: Final = (".json", ".xml", ".html")
"""A new file of these kinds may be a report that git was not told to ignore."""
_COMMENT: Final = re.compile(
    r"^[ \t]*+(?:#(?![\w-]+=)|//|/\*(?!.*\*/[ \t]*+\S)|\*\s).*|<!--(?s:.*?)(?:-->|\Z)", re.MULTILINE
)


@dataclass(frozen=True)
class UnreadFile:
    path: str
    text: str
    language: str
    """The one whose definitions it can use as its own; "" for configuration, scripts and pages, which name a path."""
    is_code: bool
    problem: str
    """Why it is not read, as words that can follow "this file"."""

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(WORD.findall(self.text))

    def occurrences(self, words: Set[str]) -> Iterator[re.Match[str]]:
        return (found for found in WORD.finditer(self.text) if found[0] in words)

    def doubt(self, offset: int, missing: str, reason: str, route: str = "") -> Break:
        line = self.text.count("\n", 0, offset) + 1
        doubt = f"it means another {'route' if route else 'thing'}: this file {self.problem}"
        return Break(module_id(self.path), missing, line, reason, route, doubt)


def unread_files(base: Side, head: Side, graph: Graph, languages: Collection[str] | None) -> Iterator[UnreadFile]:
    """Those that can use the code of some languages; or, for None, code of every language."""
    revision, tree = head.revision, head.revision.tree
    hosts = {suffix: name for name, tooling in toolings().items() for suffix in tooling.used_from}
    problems = {path: file.problem for path, file in graph.files.items() if file.problem} | {**graph.left_out}
    code, settings = {}, []
    for path in tree.files:
        host = hosts.get(path[path.rfind(".") :], "")
        if path in revision.blobs and path not in problems and not is_document(path):
            continue
        if path in problems:
            host = language_name(path) or ""
        is_code = host in languages if languages is not None else bool(host) or files.is_unread_source(path)
        if not (is_code or _SETTINGS.search(path)) or revision.is_ignored(path) or _INSTALLED.search(path):
            continue
        if is_code:
            code[path] = host
        elif not _DATA.search(path) and (base.revision.blob(path) or not path.endswith(_REPORTS)):
            settings.append(path)

    for path, content in tree.read_many(code, _MAX_CODE_BYTES, if_stored=True):
        problem = problems.get(path, "is in a language that is not read")
        yield UnreadFile(path, _code(content), code[path], True, problem)
    for alias, path in revision.aliases.items():
        # Its relative imports, and its package, are those of the link's folder.
        host = language_name(alias) or ""
        if alias in tree.links and host in (languages or ()) and posixpath.dirname(alias) != posixpath.dirname(path):
            yield UnreadFile(alias, _code(tree.read(path)), host, True, f"is a link to {path}")
    for path, content in tree.read_many(settings, MAX_SOURCE_BYTES, if_stored=True):
        if not content or b"\0" in content[:8000]:
            continue
        if content.startswith(b"#!") or files.is_unread_source(path):
            yield UnreadFile(path, _code(content), "", True, "is a script that is not read")
        elif path.endswith((".html", ".htm")):
            yield UnreadFile(path, _code(content), "", True, "is a page that is not read")
        elif len(content) <= _MAX_JSON_BYTES or not path.endswith(".json") or MANIFEST.search(path):
            yield UnreadFile(path, _code(content), "", False, "is configuration, which is only searched")


def _code(content: bytes | None) -> str:
    text = (content or b"").decode("utf-8-sig", errors="replace")
    return _COMMENT.sub(lambda found: "\n" * found[0].count("\n"), text)
