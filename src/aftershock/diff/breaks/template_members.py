"""The members that templates still read, though the change takes them from a class.

No template says what its variables hold, so each is a doubt: either no other class has the name, or the variable is
named after this one.
"""

import re
from collections.abc import Iterator

from aftershock.diff.breaks.delta import Delta
from aftershock.languages import language_name
from aftershock.model.change import Break
from aftershock.model.graph import TEMPLATES, Definition, Guess, GuessKey


def template_members(delta: Delta) -> Iterator[Break]:
    graph = delta.graph
    read = [it for it in delta.removed.values() if graph.guesses_for(GuessKey(TEMPLATES, it.title))]
    lost = [it for it in read if language_name(it.path) in graph.template_hosts and _is_lost(delta, it)]
    if not lost:
        return
    kept = {
        it.title
        for it in graph.definitions.values()
        if it.parent and graph.definitions[it.parent].kind == "class" and graph.role(it.id) == "production"
        if graph.files[it.path].language in graph.template_hosts
    }
    for member in lost:
        holder = graph.definitions[member.parent]
        for guess in graph.guesses_for(GuessKey(TEMPLATES, member.title)):
            if line := _line_on(delta, guess, holder) or (
                member.title not in kept and _is_old(delta, guess) and guess.line
            ):
                yield from delta.loss(guess.source, member.id, line, f"the value is never a {holder.title}")


def _is_lost(delta: Delta, member: Definition) -> bool:
    """Whether its class is still there, and neither inherits it nor sets it on an instance."""
    graph, linked = delta.graph, delta.head.linked
    holder = graph.definitions.get(member.parent)
    if holder is None or holder.kind != "class" or graph.role(holder.id) != "production":
        return False
    classes = graph.dependencies([holder.id], lambda edge: edge.kind == "extends")
    return not any(f"{it}.{member.title}" in graph.definitions or linked.own_member(it, member.title) for it in classes)


def _line_on(delta: Delta, guess: Guess, holder: Definition) -> int:
    """Where the template reads the member of a variable that is named after the class; 0 for nowhere."""
    text, name = (
        delta.head.text(delta.graph.path_of(guess.source)),
        "_?".join(re.findall("[A-Z]?[a-z0-9]*", holder.title)),
    )
    found = re.search(rf"(?i:(?<![a-z]){name})\.{re.escape(guess.name)}\b".encode(), text)
    return text.count(b"\n", 0, found.start()) + 1 if found else 0


def _is_old(delta: Delta, guess: Guess) -> bool:
    was = delta.was(delta.old_path(delta.graph.path_of(guess.source)))
    return was is not None and any(it.name == guess.name for it in was.guesses)
