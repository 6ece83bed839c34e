"""The test runners that a shell command starts, such as a script of `package.json`, and what it tells them.

The command is split into words, and never run. A word that only a shell could fill in may stand for any file.
"""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Final, NamedTuple

from aftershock.languages.javascript.project.layout import Layout
from aftershock.languages.javascript.project.runners import NPX, RUNNERS
from aftershock.model.paths import join

Words = tuple[str, ...]
Options = tuple[tuple[str, str | None], ...]
"""Each long name with its value, or with None if it is a flag."""

NAMES_RUNNER: Final = re.compile(r"\b(jest|vitest|_?mocha|playwright|cypress|node:test)\b|[\s'\"]--test\b")
ANY_FILES: Final = "$FILES"
"""Stands for the words that only a shell could tell."""

_MAX_EXPANSIONS: Final = 100
"""Of one script, since scripts may run each other with ever more arguments."""
_SUBSTITUTION: Final = re.compile(r"\$\([^()]*\)|`[^`]*`|\$\{\{[^{}]*\}\}|(?<=\s)\{\}")
_PROGRAM: Final = re.compile(r"(?:.*/)?_?(jest|vitest|mocha|playwright|cypress)(?:\.[cm]?js)?")
_WRAPS_JEST: Final = re.compile(r"[\w-]+-scripts|craco|react-app-rewired")
_RUNS_NO_SUITE: Final = frozenset({"bench", "related", "list", "init", "--clearCache"})
_STARTS_NO_TEST: Final = frozenset({"echo", "rm", "rimraf", "install", "i", "add", "--filter", "-r", "lerna", "docker"})
# Options, by how many of the following words are their values.
_TAKES_SEVERAL: Final = re.compile(
    r"--(projects|roots|(select|ignore)Projects|test(Match|Regex|Path\w+)|setupFiles\w*)"
)
_TAKES_ONE: Final = re.compile(
    r"--(config(-?[fF]ile)?|root(Dir)?|dir|project|workspace|require|import|file|spec|ignore|exclude|f?grep|grep-invert"
    r"|(experimental-)?loader|env(ironment|-file)?|reporters?|mode|opts|package|testNamePattern|[\w.-]*[cC]overage.+)"
)
_TAKES_NONE: Final = re.compile(
    r"--(no-.*|coverage|ci|run|watch(All)?|runInBand|verbose|silent|passWithNoTests|forceExit|detectOpenHandles|exit"
    r"|recursive|invert|globals|typecheck|colors?|test|component|e2e|head(ed|less)|enable-.*|experimental-(?!loader).*)"
)


class Invocation(NamedTuple):
    """The command line of a runner."""

    runner: str
    folder: str
    program: Words = ()
    """Where it is not the usual one."""
    environment: Words = ()
    """As `NAME=value`."""
    options: Options = ()
    paths: Words = ()
    """The files, globs or filters that follow."""

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names and value is not None]

    def value(self, name: str) -> str:
        """The last that is given; "" for none."""
        return "".join(self.values(name)[-1:])

    def has(self, *names: str) -> bool:
        return any(name in names and value != "false" for name, value in self.options)


def commands(script: str, scripts: Mapping[str, object] = {}) -> Iterator[list[str]]:
    """The words of each simple command, with the package's other scripts in place of the commands that run them."""
    return _expanded(_split(script), scripts, set())


def _expanded(lines: list[list[str]], scripts: Mapping[str, object], seen: set[Words]) -> Iterator[list[str]]:
    for words in lines:
        at = next((at for at, word in enumerate(words) if word in ("npm", "yarn", "pnpm", "bun")), len(words))
        rest = [word for word in words[at + 1 :] if word not in ("run", "run-script", "--", "--silent", "-s")]
        names, extra = [name for name in rest[:1] if name in scripts], rest[1:]
        if words[0] in ("run-s", "run-p", "npm-run-all"):
            names, extra, at = [name for glob in words[1:] for name in scripts if fnmatchcase(name, glob)], [], 0
        if not names:
            yield words
        for name in names:
            if (name, *extra) not in seen and len(seen) < _MAX_EXPANSIONS:
                seen.add((name, *extra))
                # What precedes `npm` holds for each command of the script, and further arguments go to its last.
                inner = [[*words[:at], *line] for line in _split(str(scripts[name]))]
                yield from _expanded([*inner[:-1], *([*line, *extra] for line in inner[-1:])], scripts, seen)


def _split(script: str) -> list[list[str]]:
    lexer = shlex.shlex(_SUBSTITUTION.sub(ANY_FILES, script), posix=True, punctuation_chars=";&|<>")
    lexer.whitespace_split, lexer.commenters = True, ""
    lines: list[list[str]] = [[]]
    try:
        for word in lexer:
            if word.strip(";&|<>") or not word:
                lines[-1].append(word)
            else:
                if word[0] in "<>" and lines[-1][-1:] == ["2"]:  # of `2>`
                    lines[-1].pop()
                lines.append([])
    except ValueError:  # the shell would refuse it too
        return []
    return [line for line in lines if line]


def invocations(lines: Iterable[list[str]], folder: str, layout: Layout) -> Iterator[Invocation]:
    exported: Words = ()
    for words in lines:
        if words[0] == "cd" and words[1:]:
            folder = join(folder, words[1])
        elif words[0] == "export":
            exported += _variables(words)
        elif found := _runner(words):
            runner, start, program, rest = found
            options, paths = _arguments(runner, rest + [ANY_FILES] * ("xargs" in words), folder, layout)
            yield Invocation(runner, folder, program, (*exported, *_variables(words[:start])), options, paths)
        elif words[0] not in _STARTS_NO_TEST:
            for quoted in (word for word in words if " " in word and NAMES_RUNNER.search(word)):
                yield from invocations(_split(quoted), folder, layout)


def _variables(words: list[str]) -> Words:
    """Without the parts that only a shell could fill in, or that wait for a debugger."""
    settings = (re.sub(r"\$\{?NODE_OPTIONS\b(:?-)?\}?\s*|--inspect\S*", "", word) for word in words)
    return tuple(word for word in settings if re.fullmatch(r"[A-Za-z_]\w*=[^$`\0]*", word))


def _runner(words: list[str]) -> tuple[str, int, Words, list[str]] | None:
    """The runner, where its program starts, that program if it is unusual, and its arguments."""
    for at, word in enumerate(words):
        rest = words[at + 1 :]
        if word in _STARTS_NO_TEST and (word != "-r" or "pnpm" in words):
            return None
        if word in ("node", "tsx") and "--test" in rest:
            program = (*NPX, word, "--test") if word != "node" else ()
            return "node", at, program, [it for it in rest if it != "--test"]
        if _WRAPS_JEST.fullmatch(word) and rest[:1] == ["test"]:
            return "jest", at, (*NPX, word, "test", "--watchAll=false"), rest[1:]
        if match := _PROGRAM.fullmatch(word):
            name, runner, first = match[1], RUNNERS[match[1]], "".join(rest[:1])
            if first in runner.subcommands:
                del rest[0]
            elif runner.needs_subcommand or first in _RUNS_NO_SUITE:
                return None
            if "node" not in words[:at]:
                return name, at, (), rest
            start = words.index("node")  # with options of its own
            own = (it for it in words[start : at + 1] if not it.startswith("--inspect"))
            return name, start, (*own, *runner.program[len(NPX) + 1 :]), rest
    return None


def _arguments(runner: str, words: list[str], folder: str, layout: Layout) -> tuple[Options, Words]:
    """After an option that we do not know, a word is its value unless it looks like a place of tests."""

    def is_place(word: str) -> bool:
        return bool(re.search("[*/$]", word) or posixpath.splitext(word)[1]) or join(folder, word) in layout.folders

    options: list[tuple[str, str | None]] = []
    paths, waiting = [], ""
    for word in words:
        if word.startswith("-"):
            name, equals, value = word.partition("=")
            name = RUNNERS[runner].short_options.get(name, name)
            options += [(name, value if equals else None)] if word != "--" else []
            waiting = "" if equals or not name.startswith("--") or word == "--" or _TAKES_NONE.fullmatch(name) else name
        elif _TAKES_SEVERAL.fullmatch(waiting) or _TAKES_ONE.fullmatch(waiting) or (waiting and not is_place(word)):
            if options[-1][1] is None:  # it was taken for a flag
                options.pop()
            options.append((waiting, word))
            waiting = waiting if _TAKES_SEVERAL.fullmatch(waiting) else ""
        elif word not in ("$@", "$*"):
            paths.append(word)
            waiting = ""
    return tuple(options), tuple(paths)
