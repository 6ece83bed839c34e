"""What paths and lines of text tell, without a parser, in the languages that Orbit reads.

Most of them have no front end here, and Orbit does not say what is a test, a comment or an import. These patterns are
guesses, so a test file may be missed.
"""

import re
from collections.abc import Iterable
from typing import Final

_SUFFIXES: Final = {
    "Bash": "sh bash zsh",
    "C": "c h cpp cc cxx hpp hh hxx",
    "C#": "cs",
    "Elixir": "ex exs",
    "Go": "go",
    "Java": "java",
    "JavaScript": "js jsx mjs cjs ts tsx mts cts vue",
    "Kotlin": "kt kts",
    "Lua": "lua",
    "PHP": "php phtml",
    "Python": "py",
    "Ruby": "rb rbw rake gemspec",
    "Rust": "rs",
    "Scala": "scala sc",
    "Swift": "swift",
    "Zig": "zig",
}
_LANGUAGES: Final = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}

BLIND: Final = {
    "Bash": "is in Bash, where Orbit sees no calls between files",
    "C#": "is in C#, where Orbit sees no calls",
}
MISSES: Final = {
    "Lua": "classes built on metatables",
    "PHP": "calls on a new object, as in (new X())->m()",
    "Ruby": "calls on parameters",
    "Rust": "code from procedural macros and build scripts",
    "Swift": "the members that an extension adds to a type",
}

_TEST_NAME: Final = re.compile(
    r"""(^|/)test_[^/]*\.(py|rb|c|cc|cpp|lua|sh)$ | (^|/)tests\.(py|rs)$
    | _(unit)?test\.(go|py|rb|rs|exs|c|cc|cpp|lua|sh|zig)$ | _spec\.(rb|lua)$ | \.(test|spec)\.[cm]?[jt]sx?$""",
    re.VERBOSE,
)
# `ABTest.java` and `OpenApiSpec.kt` may be the product, so these count only in a folder of tests.
_TEST_CLASS: Final = re.compile(r"(/Test[A-Z]\w*|(Tests?|Spec|Suite|IT))\.(java|kt|scala|cs|php|swift)$")
_TEST_FOLDER: Final = re.compile(r"(^|/)(tests?|Tests?|spec|__tests__|[^/]+[a-z.]Tests|[^/]+\.Test|src/\w+Test)/")
_SUPPORT: Final = re.compile(r"(?i)helper|support|fixture|util|common|set_?up|mock|factor(y|ies)|conftest|__init__")

_HASH: Final = re.compile(rb"\s*(#.*)?")
_SLASHES: Final = re.compile(rb"\s*(//(?!go:).*|/\*((?!\*/).)*(\*/)?|\*(\s((?!\*/).)*)?(\*/)?|\*/)?\s*")
_COMMENTS: Final = dict.fromkeys(("Bash", "Elixir", "Python", "Ruby"), _HASH) | {"Lua": re.compile(rb"\s*(--.*)?")}
_IMPORT: Final = re.compile(rb"(import|from\s+\S+\s+import|use|using|require(_relative|_once)?|#\s*include)\b")
_GO_IMPORT: Final = re.compile(rb'\t(\w+ )?"[\w./-]+"$')
_INLINE_TESTS: Final = {"Rust": re.compile(rb"#\[(\w+::)?test\b"), "Zig": re.compile(rb"(?m)^test\b")}


def language_of(path: str) -> str:
    """Empty for a file that Orbit does not read as code."""
    return _LANGUAGES.get(path.rpartition(".")[2], "") if "." in path else ""


def is_test_code(path: str) -> bool:
    return bool(_TEST_NAME.search(path) or _TEST_FOLDER.search(path))


def holds_tests(path: str, *, by_policy: bool) -> bool:
    """Of test code, whether a runner would run the file. Helpers count only where a test calls them."""
    if _TEST_NAME.search(path) or _TEST_CLASS.search(path):
        return True
    any_name_serves = by_policy or language_of(path) in ("JavaScript", "Rust")
    return any_name_serves and not _SUPPORT.search(path)


def may_hold_inline_tests(path: str) -> bool:
    return language_of(path) in _INLINE_TESTS


def holds_inline_tests(path: str, text: bytes) -> bool:
    return bool(_INLINE_TESTS[language_of(path)].search(text))


def code_lines(path: str, lines: Iterable[bytes]) -> dict[int, bytes]:
    """By number, without those that are blank or look like nothing but a comment."""
    comment, found, in_block = _COMMENTS.get(language_of(path), _SLASHES), {}, False
    for number, line in enumerate(lines, 1):
        if not comment.fullmatch(line) or (line.lstrip().startswith(b"*") and not in_block):  # a wrapped product
            found[number] = line
        if (opening := line.rfind(b"/*")) != (closing := line.rfind(b"*/")):
            in_block = opening > closing
    return found


def is_import(path: str, line: bytes) -> bool:
    return bool(_IMPORT.match(line) or (language_of(path) == "Go" and _GO_IMPORT.match(line)))


def words(*lines: bytes) -> set[bytes]:
    return {word for line in lines for word in re.findall(rb"[\w\x80-\xff]+", line)}


def word_of(name: str) -> bytes:
    """The part of a name that any use of it spells: `empty` for Ruby's `empty?`. Empty for an operator."""
    return max(sorted(words(name.encode())), key=len, default=b"")
