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

EMBEDDED = {
    "python": (".ipynb",),
    "javascript": (".vue", ".svelte", ".astro", ".mdx", ".nghtml"),
}
"""The formats that have a language's code in them: notebooks, and markup. Its front end makes plain source of them."""

BY_PATH = {
    ".openapi": r"(?i)^(?!\.)(?=.*\.(ya?ml|json)$).*?(?<![a-z])((openapi|swagger|api-?(docs|spec))[/._-]|api\.\w+$)",
    ".jinja": r"(^|/)(\w*templates|jinja2)/.*(?<!\.component)\.(html?|txt|xml|md|json|csv|rss|atom|ics|tpl)$",
    ".nghtml": r"^(?!(.*/)?((resources|static|public|assets|tests?|fixtures)/|index\.html$))(.*/)?(src|app)/.*\.html$",
}
"""Where a suffix does not tell: the one that a file is read by, if its path has the pattern."""

BESIDE = {".nghtml": ".ts"}
"""Such a file is read only if its folder has one with this other suffix."""

_DATA_TOO = (".nghtml", ".mdx")
_READ_BY_PEOPLE = (".ipynb", ".mdx")
_LARGE = (".ipynb",)
_TEST_NAME = re.compile(r"(^|/)(test[._-]|tests\.)[^/]*$|[._-](test|spec)\.[^/]*$")
_BY_SUFFIX = {suffix: name for table in (SUFFIXES, EMBEDDED) for name, suffixes in table.items() for suffix in suffixes}
_READ = _BY_SUFFIX | {suffix: name for name, suffixes in DOCUMENTS.items() for suffix in suffixes}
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
    """Whether a file is data or prose too, besides being in the graph."""
    return language_name(path) in DOCUMENTS or suffix_of(path) in _DATA_TOO


def is_embedded(path: str) -> bool:
    return suffix_of(path) in EMBEDDED.get(language_name(path) or "", ())


def is_for_reading(path: str) -> bool:
    """Whether its code illustrates a text, and is no part of the product."""
    return path.endswith(_READ_BY_PEOPLE)


def may_be_large(path: str) -> bool:
    """Whether most of it may be other than code, as a notebook's output is."""
    return path.endswith(_LARGE)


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


def language_of_runner(runner: str) -> str:
    """Empty for one that is not known, as stored footprints may name."""
    return next((name for name, tooling in toolings().items() if runner in tooling.runners), "")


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


def listed_for(path: str) -> list[str]:
    """The languages whose packages a file may list."""
    builds = {language for language, rule, _ in widenings(path) if rule.is_build}
    return [name for name, tooling in toolings().items() if name in builds or path.endswith(tooling.included_lists)]
