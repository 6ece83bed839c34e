"""A selection as text: for a runner's command line, for a shell, or for a reader."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from typing import Final

from aftershock import languages
from aftershock.frameworks.loading import loader_name
from aftershock.model.answers.selection import Command, Selection
from aftershock.model.words import count
from aftershock.render.escape import visible, visible_lines
from aftershock.render.wording import WHY_SELECTED, footprints_summary

_LEFT_OUT: Final = {
    "other_folder": "in other projects. Run from the repository's root to include them.",
    "other_runner": "for another runner.",
    "example": "in example projects. Run from such a project's folder to include it.",
    "not_collected": "{not_collected}.",
    "no_runner": "for no runner that is known. Name one with --runner.",
}
_WITHOUT_FOOTPRINT: Final = {
    "none": "it has no footprint",
    "stale": "its footprint is stale",
    "partial": "only a part of it was recorded",
    "failed": "it failed when it was recorded",
    "skipped": "it was skipped when it was recorded",
}


def arguments(selection: Selection) -> str:
    """One word a line, for `runner $(aftershock tests)`; or whole commands, where no one runner could take them."""
    words = _words(selection)
    return commands(selection) if words is None else visible_lines(words)


def commands(selection: Selection) -> str:
    return "".join(f"{shell_line(command)}\n" for command in selection.commands)


def shell_line(command: Command) -> str:
    line = " ".join(map(_quoted, (*command.program, *command.arguments)))
    return line if command.folder == "." else f"(cd {_quoted(posixpath.join('.', command.folder))} && {line})"


def reasons(selection: Selection) -> str:
    by_file = defaultdict(list)
    for test in selection.tests:
        name = test.id[len(test.path) + 2 :] or "(the whole file)"
        why = WHY_SELECTED[test.why].full.format(test.via, framework=loader_name(test.path))
        if test.through:
            why = f"{'ran' if test.why == 'ran' else 'shares a result of'} {test.through}, which depends on {test.via}"
        why += f"; {_WITHOUT_FOOTPRINT[test.footprint]}" if test.footprint else ""
        by_file[test.path].append(f"  {name}: {why}")
    return visible_lines(line for path, lines in by_file.items() for line in (path, *lines))


def notes(selection: Selection, *, as_arguments: bool) -> Iterator[str]:
    """What the user must know besides, for standard error."""
    others = (selection.unaffected, selection.other_shards or (), selection.over_budget or ())
    total, times = len({test.id for test in selection.tests}) + sum(map(len, others)), selection.durations
    saved = ""
    if times and times.whole > times.selected:
        saved = f", which saves about {_time(times.whole - times.selected)} of {_time(times.whole)}"
    yield f"{len(selection.tests):,} of {count(total, 'test')} selected{saved}"
    if selection.footprints:
        yield f"with {footprints_summary(selection.footprints)}"
    if selection.other_shards:
        yield f"other shards have {count(len(selection.other_shards), 'more test')}"
    if selection.over_budget and times:
        left = f"{count(len(selection.over_budget), 'test')} that the change can affect ({_time(times.over_budget)})"
        yield f"the budget leaves out {left}, first {selection.over_budget[0]}. --format json lists them."
    unread = [it for it in selection.limitations if it.path and not it.changed]
    yield from (it.message for it in selection.limitations if it.changed or not it.path)
    if unread:
        yield unread[0].message + (f" (and {len(unread) - 1:,} more: see --format json)" if unread[1:] else "")
    for reason, words in _LEFT_OUT.items():
        if paths := [file.path for file in selection.left_out if file.reason == reason]:
            words = words.format(not_collected=languages.tooling_of(paths[0]).not_collected)
            yield f"left out: {count(len(paths), 'test file')} ({paths[0]}{', ...' if paths[1:] else ''}) {words}"
    if as_arguments:
        given = _words(selection)
        if given is None:
            yield "these are whole commands, since no one runner takes them all here. Use --run, or --runner and -C."
        elif not selection.commands:
            yield f"there is nothing to run, and {given[0]} keeps a runner from running everything"
        elif any(re.search(r"\s", word) for word in given):
            yield "a path has a space, at which `$(...)` would split it. Use --run."


def _time(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


def _words(selection: Selection) -> list[str] | None:
    known = languages.runners()
    match selection.commands:
        case ():
            return list(known[selection.runners[0]].nothing) if len(selection.runners) == 1 else ["--help"]
        case (first, *_) as several if known[first.runner].takes_paths and len({it.runner for it in several}) == 1:
            return [_from_here(command.folder, word) for command in several for word in command.arguments]
        case (only,) if only.folder == ".":
            return list(only.arguments)
    return None


def _from_here(folder: str, node: str) -> str:
    return node if folder == "." else f"{'./' if folder[0] in '-@+' else ''}{folder}/{node.removeprefix('./')}"


def _quoted(word: str) -> str:
    if visible(word) == word:
        return shlex.quote(word)
    return "$'" + "".join(f"\\x{byte:02x}" for byte in word.encode(errors="surrogateescape")) + "'"
