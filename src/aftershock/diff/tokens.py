"""Each definition's own syntax, reduced to something that two revisions can compare."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable
from hashlib import blake2b

from aftershock import languages
from aftershock.languages import suffix_of
from aftershock.model.facts import MODULE, Declaration, Facts, Import, Trait


def digests(path: str, source: bytes, facts: Facts) -> dict[str, bytes]:
    """By qualified name. A token belongs to the innermost definitions around it; one with none is left out."""
    return Owners(facts).digests(languages.load(languages.language_name(path) or "").tokens(suffix_of(path), source))


class Owners:
    """The innermost definitions around each offset of a file."""

    def __init__(self, facts: Facts) -> None:
        self._starts, self._owners = _stretches(facts.declarations)

    def at(self, offset: int) -> list[str]:
        """A part comes before the definition that has its code."""
        return self._owners[bisect_right(self._starts, offset) - 1]

    def any_in(self, start: int, end: int, names: Collection[str]) -> bool:
        """Whether one of `names` owns any of a range."""
        first, last = bisect_right(self._starts, start) - 1, bisect_right(self._starts, end)
        return any(name in names for owners in self._owners[first:last] for name in owners)

    def digests(self, tokens: Iterable[tuple[int, str]]) -> dict[str, bytes]:
        texts: dict[str, list[str]] = defaultdict(list)
        for offset, text in tokens:
            for owner in self.at(offset):
                texts[owner].append(text)
        return {name: blake2b(ascii(each).encode(), digest_size=16).digest() for name, each in texts.items()}


def _stretches(declarations: Iterable[Declaration]) -> tuple[list[int], list[list[str]]]:
    """Where ownership changes, and the owners from there on. Definitions with the same span share it."""
    sharing: dict[tuple[int, int], list[str]] = defaultdict(list)
    for declaration in declarations:
        for span in declaration.spans if declaration.name != MODULE else ():
            sharing[span.start_byte, -span.end_byte].append(declaration.name)
            if declaration.traits & Trait.PART:
                sharing[span.start_byte, -span.end_byte].append(declaration.parent)
    starts, owners = [-1], [[MODULE]]
    around: list[tuple[float, list[str]]] = [(float("inf"), [MODULE])]

    def close(before: float) -> None:
        while around[-1][0] <= before:
            starts.append(max(starts[-1], int(around.pop()[0])))
            owners.append(around[-1][1])

    for (start, end), names in sorted(sharing.items()):
        close(start)
        around.append((-end, names))
        starts.append(start)
        owners.append(names)
    close(2**62)
    return starts, owners


def changed_idle_imports(old: Facts, new: Facts) -> list[Import]:
    """The imports that came or went and are there only for their effect, or to pass a name on.

    Any other import is judged by its users, which are affected if it now gives them something else.
    """

    def idle_only_in(one: list[Import], other: list[Import]) -> list[Import]:
        known = {(entry.specifier, entry.name, entry.key) for entry in other}
        runs = (entry for entry in one if entry.idle and not entry.deferred and not entry.type_only)
        return [entry for entry in runs if (entry.specifier, entry.name, entry.key) not in known]

    return idle_only_in(old.imports, new.imports) + idle_only_in(new.imports, old.imports)


def reordered_classes(old: Facts, new: Facts) -> set[str]:
    """The classes whose variables changed order, which is that of a dataclass's arguments or an enum's values."""
    common = {each.name for each in old.declarations} & {each.name for each in new.declarations}
    orders: list[dict[str, list[str]]] = [defaultdict(list), defaultdict(list)]
    for order, facts in zip(orders, (old, new), strict=True):
        for each in facts.declarations:
            if (
                each.kind == "variable"
                and each.parent != MODULE
                and each.name in common
                and not each.traits & Trait.PART
            ):
                order[each.parent].append(each.name)
    return {parent for parent, names in orders[0].items() if names != orders[1].get(parent)}
