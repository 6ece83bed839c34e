"""Each definition's own syntax, reduced to something that two revisions can compare."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from hashlib import blake2b
from itertools import compress

from aftershock import languages
from aftershock.languages import suffix_of
from aftershock.model.encoding import as_utf8
from aftershock.model.facts import MODULE, Declaration, Facts, Import, Span, Trait


def digests(path: str, source: bytes, facts: Facts, at: Sequence[int] = ()) -> dict[str, bytes]:
    """By qualified name. A token belongs to the innermost definitions around it; one with none is left out."""
    language = languages.load(languages.language_name(path) or "")
    return Owners(facts).digests(language.tokens(suffix_of(path), source, at))


def offsets_to_compare(
    old: tuple[bytes, Facts], new: tuple[bytes, Facts], unpaired: Collection[str]
) -> list[Sequence[int]]:
    """For two versions of a file, all offsets but those within the definitions that both spell alike.

    Digests of these compare as whole ones do. Those of `unpaired` stay whole, to be looked for elsewhere.
    """
    before, after = _Version(*old), _Version(*new)
    for name, span in before.spans.items() if before.has_offsets and after.has_offsets else ():
        twin = after.spans.get(name)
        if twin and not before.is_skipped(span) and before.text(span) == after.text(twin):
            layout = before.layout(span, unpaired)
            if layout and layout == after.layout(twin, unpaired):
                before.skip(span)
                after.skip(twin)
    return [before.offsets(), after.offsets()]


class _Version:
    def __init__(self, source: bytes, facts: Facts) -> None:
        self._source, self._owners = source, Owners(facts)
        self.spans = {it.name: it.spans[0] for it in facts.declarations if len(it.spans) == 1}
        whole = self.spans.pop(MODULE, None)
        is_recoded = not source.isascii() and (as_utf8(source) != source or not whole or whole.end_byte != len(source))
        self.has_offsets = not (facts.problem or is_recoded or b"\r" in source)
        """Whether its spans are offsets into the file as it is stored."""
        self._kept = bytearray(b"\1" * (len(source) + 1))

    def text(self, span: Span) -> bytes:
        return self._source[span.start_byte : span.end_byte]

    def layout(self, span: Span, unpaired: Collection[str]) -> list[tuple[int, list[str]]] | None:
        """Who owns each stretch of a span. None if one of them has code elsewhere too, or is unpaired."""
        stretches = self._owners.within(span.start_byte, span.end_byte)
        for name in {name for _, owners in stretches for name in owners}:
            own = self.spans.get(name)
            if name in unpaired or not own or own.start_byte < span.start_byte or own.end_byte > span.end_byte:
                return None
        return stretches

    def is_skipped(self, span: Span) -> bool:
        return self._kept.find(1, span.start_byte, span.end_byte) < 0

    def skip(self, span: Span) -> None:
        """Not the first byte, since what stands around a definition can alter its outermost tokens."""
        start, end = span.start_byte + 1, span.end_byte
        self._kept[start:end] = bytes(max(end - start, 0))

    def offsets(self) -> Sequence[int]:
        """Empty, which stands for all, if none is skipped."""
        return [*compress(range(len(self._kept)), self._kept)] if 0 in self._kept else ()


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

    def within(self, start: int, end: int) -> list[tuple[int, list[str]]]:
        """The owners of each stretch of a range, by its offset in that range."""
        stretches = range(bisect_right(self._starts, start) - 1, bisect_left(self._starts, end))
        return [(max(self._starts[at] - start, 0), self._owners[at]) for at in stretches]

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
