"""The languages that we read. Each is one folder and one row here, imported on first use."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from importlib import import_module

from aftershock.languages.common.project.tooling import (
    NEVER,
    NO_TOOLING,
    UNREAD_LANGUAGES,
    Runner,
    Signs,
    Tooling,
    Widening,
)
from aftershock.languages.language import Language

SUFFIXES = {
    "python": (".py",),
    "javascript": (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"),
    "go": (".go",),
    "java": (".java",),
}

DOCUMENTS = {
    "template": (".jinja", ".jinja2", ".j2", ".djhtml", ".gohtml", ".gotmpl", ".tmpl"),
    "schema": (".prisma", ".graphql", ".graphqls", ".gql", ".proto", ".sql", ".openapi"),
}
"""The languages that only declare and use names. Such a file is in the graph, and is data too, which code may open."""

BY_PATH = {
    ".openapi": r"(?i)^(?!\.)(?=.*\.(ya?ml|json)$).*?(?<![a-z])((openapi|swagger|api-?(docs|spec))[/._-]|api\.\w+$)",
    ".jinja": r"(^|/)(\w*templates|jinja2)/.*\.(html?|txt|xml|md|json|csv|rss|atom|ics|tpl)$",
}
"""Where a suffix does not tell: the one that a file is read by, if its path has the pattern."""

EMBEDDING = {".vue": "javascript", ".svelte": "javascript"}
"""Markup with a language's code in it. The markup is not read, so such a file is no part of a repository's own graph,
and its code is asked only what it uses of routes and of other repositories."""

_TEST_NAME = re.compile(r"(^|/)(test[._-]|tests\.)[^/]*$|[._-](test|spec)\.[^/]*$")
_BY_SUFFIX = {suffix: name for name, suffixes in SUFFIXES.items() for suffix in suffixes}
_READ = _BY_SUFFIX | EMBEDDING | {suffix: name for name, suffixes in DOCUMENTS.items() for suffix in suffixes}
_PATHS = {suffix: re.compile(pattern) for suffix, pattern in BY_PATH.items()}


def suffix_of(path: str) -> str:
    """The one that a file is read by."""
    suffix = path[path.rfind(".") :]
    return suffix if suffix in _READ else _by_path(path) or suffix


@lru_cache(maxsize=65536)
def _by_path(path: str) -> str:
    return next((suffix for suffix, pattern in _PATHS.items() if pattern.search(path)), "")


def language_name(path: str) -> str | None:
    """The language that a file is written in or embeds, if we read it."""
    return _READ.get(suffix_of(path))


def is_document(path: str) -> bool:
    return language_name(path) in DOCUMENTS


@cache
def load(name: str) -> Language:
    language: Language = import_module(f"{__name__}.{name}").LANGUAGE
    return language


@cache
def toolings() -> Mapping[str, Tooling]:
    return {name: load(name).tooling for name in SUFFIXES}


def tooling_of(path: str) -> Tooling:
    """For any path, whether or not we read its language."""
    suffix = path[path.rfind(".") :]
    return toolings()[name] if (name := _BY_SUFFIX.get(suffix)) else UNREAD_LANGUAGES.get(suffix, NO_TOOLING)


def is_named_as_test(path: str) -> bool:
    """By the conventions of any language. Whether a runner collects the file is its project's to say."""
    return bool(_TEST_NAME.search(path)) or path.endswith(tooling_of(path).test_endings)


@cache
def runners() -> Mapping[str, Runner]:
    return {name: runner for tooling in toolings().values() for name, runner in tooling.runners.items()}


def any_sign(sign: Callable[[Signs], str]) -> str:
    """A group in `re.VERBOSE` form that matches what any language gives as one of its `Signs`."""
    patterns = filter(None, (sign(tooling.signs) for tooling in toolings().values()))
    return f"(?x:{'|'.join(patterns) or NEVER})"


def widenings(path: str) -> Iterator[tuple[str, Widening, str]]:
    """Each language whose code depends on a file without naming it, how, and the folder of that code."""
    for language, tooling in toolings().items():
        for rule in tooling.widenings:
            if match := re.fullmatch(rule.paths, path, re.VERBOSE | re.DOTALL):
                yield language, rule, match["folder"] or ""
                break
