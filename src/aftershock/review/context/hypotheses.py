"""Things that may be wrong with a change, each with the places that would show it.

What a hypothesis states is a fact of the graph; whether it is a fault is for the reviewer to find. False alarms make a
reviewer stop reading, so we err towards silence: a certain break is not repeated, callers in tests are left to fail by
themselves, and a sibling counts only if it shares the code or the signature that changed.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Final

from aftershock import languages
from aftershock.model.answers.context import Hypothesis
from aftershock.model.facts import Trait
from aftershock.model.graph import Basis, Definition
from aftershock.model.words import count
from aftershock.review.context.edit import Edit
from aftershock.review.context.hierarchy import Hierarchy
from aftershock.review.context.signatures import Difference, Harm, differences

_Ranked = tuple[int, Hypothesis]
"""With how likely it is to matter, from 0 for the likeliest."""

_HARM_RANK: Final = {Harm.SILENT: 0, Harm.LOUD: 3, Harm.NONE: 7}
_WORD: Final = re.compile(r"\w+")
_NOT_LOGIC: Final = re.compile(r"\b(?:async|await)\b|\s+|[,;]\s*$")
_COMMENT: Final = ("#", "//", "/*", "*")
_DOCSTRING: Final = re.compile(r'""".*?"""', re.DOTALL)
_TELLING_WORDS: Final = 3
"""A line with fewer, such as `return None`, is the same by chance."""
_ALIKE: Final = 0.7
_SHOWN_DIFFERENCES: Final = 2


def hypotheses(edit: Edit) -> tuple[Hypothesis, ...]:
    """The likeliest to matter first."""
    hierarchy = Hierarchy(edit.graph)
    found = [*_unimplemented(edit, hierarchy), *_removed(edit), *_unused(edit)]
    for function in edit.modified:
        changes = differences(edit, function)
        found += _callers(edit, function, changes)
        if function.kind == "method":
            found += list(_overrides(edit, hierarchy, function, changes)) or _siblings(edit, hierarchy, function)
    found.sort(key=lambda item: (item[0], -len(item[1].places), item[1].id))
    return tuple(hypothesis for _, hypothesis in found)


def _callers(edit: Edit, function: Definition, changes: Sequence[Difference]) -> Iterator[_Ranked]:
    if not changes:
        return
    broken = {item.id for item in edit.change.broken if item.missing == function.id}
    old = edit.signature("base", function)
    is_property = (function.traits | (old.traits if old else 0)) & Trait.PROPERTY
    names = {function.title}
    if function.kind == "method" and _is_constructor(edit, function):
        names.add(edit.graph.definitions[function.parent].title)
        changes = [change for change in changes if change.harm != Harm.NONE]  # a new option of a class is routine
    affected: dict[Difference, list[tuple[str, int]]] = {change: [] for change in changes}
    for edge in edit.graph.incoming(function.id):
        is_call = edge.kind == "calls" or (is_property and edge.kind == "references")
        is_unfit = edge.basis == Basis.GUESS and edit.is_typed(function)  # no overload takes the call
        is_sure = (edge.confidence != "possible" or is_unfit) and edge.basis not in (Basis.CONTAINS, Basis.REMOTE)
        if is_call and is_sure and edge.source not in broken and edit.is_untouched(edge.source):
            calls = edit.calls(edge.source, names)
            for change in changes:
                if not calls or any(map(change.concerns, calls)):
                    affected[change].append((edge.source, edge.line))
    # The many callers that only miss something new must not hide the few that are harmed.
    changes = [change for change in changes if affected[change]]
    changes = ([change for change in changes if change.harm != Harm.NONE] or changes)[:_SHOWN_DIFFERENCES]
    if places := edit.places((use for change in changes for use in affected[change]), function):
        message = f"{_in_words(changes)}; {count(len(places), 'caller')} not updated"
        yield _HARM_RANK[changes[0].harm], Hypothesis("signature", function.id, message, places)


def _overrides(
    edit: Edit, hierarchy: Hierarchy, method: Definition, changes: Sequence[Difference]
) -> Iterator[_Ranked]:
    """A method's shape changed, and that of the methods which override it, or which it overrides, did not."""
    shape = [change for change in changes if change.is_shape]
    if not shape or _is_constructor(edit, method):
        return
    related = hierarchy.overrides(method)
    if above := hierarchy.overridden(method):
        related += above + hierarchy.siblings(method)
    was = _shape(edit, method, at_base=True)
    stale = [other for other in related if edit.is_untouched(other.id) and _shape(edit, other) == was]
    if stale:
        who = count(len(stale), "related method" if above else "override")
        message = f"{_in_words(shape)}; {who} still with the old signature"
        yield 1, Hypothesis("overrides", method.id, message, edit.headers(stale, method))


def _is_constructor(edit: Edit, method: Definition) -> bool:
    """Each class has its own, so it need not agree with those above or below."""
    return method.title in languages.load(edit.graph.files[method.path].language).semantics.constructors


def _shape(edit: Edit, method: Definition, *, at_base: bool = False) -> list[tuple[str, int]] | None:
    signature = edit.signature("base" if at_base else "head", method)
    return [(each.name, each.passing) for each in signature.parameters] if signature else None


def _siblings(edit: Edit, hierarchy: Hierarchy, method: Definition) -> Iterator[_Ranked]:
    """A method was edited, and related methods of its name that are written the same way were not."""
    related = hierarchy.siblings(method) + hierarchy.overrides(method) + hierarchy.overridden(method)
    if not (others := [other for other in related if edit.is_untouched(other.id)]):
        return
    was, now = _logic(edit.source("base", method)), _logic(edit.source("head", method))
    gone = {line for line in was[1:] if line not in now and len(_WORD.findall(line)) >= _TELLING_WORDS}
    sharing, alike = [], []
    for other in others:
        own = _logic(edit.source("head", other))
        if gone and 2 * len(gone.intersection(own)) >= len(gone):  # one line of a rewrite recurs by chance
            sharing.append(other)
        elif not gone and was != now and len(was) > 2 and _likeness(was, own) >= max(_ALIKE, _likeness(now, own)):
            alike.append(other)
    if sharing:
        message = f"changed lines that remain in {count(len(sharing), 'sibling')}"
        yield 2, Hypothesis("siblings", method.id, message, edit.headers(sharing, method))
    elif alike:
        message = f"changed without {count(len(alike), 'sibling')} written like it"
        yield 5, Hypothesis("siblings", method.id, message, edit.headers(alike, method))


def _logic(lines: Sequence[str]) -> list[str]:
    """Lines without what differs between a function and its asynchronous twin, or tells nothing."""
    code = _DOCSTRING.sub("", "\n".join(lines)).split("\n")
    kept = (line for line in code if _WORD.search(line) and not line.lstrip().startswith((*_COMMENT, "@")))
    return [" ".join(_NOT_LOGIC.sub(" ", line).split()) for line in kept]


def _likeness(one: Sequence[str], other: Sequence[str]) -> float:
    return SequenceMatcher(None, one, other, autojunk=False).ratio()


def _unimplemented(edit: Edit, hierarchy: Hierarchy) -> Iterator[_Ranked]:
    """A new abstract method that some subclasses were given, and others not."""
    for method in edit.having("added"):
        if method.kind != "method" or not method.traits & Trait.STUB or not hierarchy.overrides(method):
            continue
        lacking = [
            edit.graph.definitions[holder]
            for holder in hierarchy.below(method.parent)
            if not hierarchy.below(holder)
            and all(
                it.traits & Trait.STUB for it in hierarchy.methods([holder, *hierarchy.above(holder)], method.title)
            )
            and not hierarchy.methods([holder], method.title)
        ]
        if lacking:
            message = f"is new and has no body; {count(len(lacking), 'subclass', 'subclasses')} without it"
            yield 1, Hypothesis("unimplemented", method.id, message, edit.headers(lacking, method))


def _removed(edit: Edit) -> Iterator[_Ranked]:
    """The last method of a name is gone, and the name is still called on receivers that we do not know."""
    gone = {method.title: method for method in edit.having("removed") if method.kind == "method"}
    if not gone:
        return
    remaining = {each.title for each in edit.graph.definitions.values()}
    for title in sorted(gone.keys() - remaining):
        guesses = edit.graph.guesses_named(title)
        uses = [(it.source, it.line) for it in guesses if it.called and edit.is_untouched(it.source)]
        if places := edit.places(uses, gone[title]):
            message = f"was removed; {count(len(places), 'call')} of that name left, on a receiver of unknown type"
            yield 4, Hypothesis("removed", gone[title].id, message, places)


def _unused(edit: Edit) -> Iterator[_Ranked]:
    """A new private function that nothing uses, as when the call to it was forgotten."""
    for function in edit.having("added"):
        if not function.is_function or function.traits & (Trait.PRIVATE | Trait.DECORATED) != Trait.PRIVATE:
            continue
        if any(edge.basis != Basis.CONTAINS for edge in edit.graph.incoming(function.id)):
            continue
        # The bases of a class may call its methods from outside the repository, or by a computed name.
        if function.kind == "method" and (edit.graph.guesses_at(function) or _has_bases(edit, function)):
            continue
        if "\n".join(edit.lines("head", function.path)).count(function.title) == 1:
            message = "is new and private, and nothing uses it"
            yield 6, Hypothesis("unused", function.id, message, edit.headers([function], function))


def _has_bases(edit: Edit, method: Definition) -> bool:
    shape = edit.shape(edit.graph.definitions[method.parent])
    return shape is None or bool(shape.bases)


def _in_words(changes: Sequence[Difference]) -> str:
    return " and ".join(change.words for change in changes[:_SHOWN_DIFFERENCES])
