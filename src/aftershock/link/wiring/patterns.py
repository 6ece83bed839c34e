"""How well an address fits a published pattern. Prefixes may be unknown, so the two are compared from their ends."""

from functools import lru_cache

from aftershock.model.facts import ANY_REST, ANY_SEGMENT

Segments = tuple[str, ...]
Rank = tuple[int, bool, bool]
"""How many literal segments agree, whether the pattern covers just the address, and whether it has a fixed end."""


@lru_cache(maxsize=4096)
def parse(text: str) -> tuple[Segments, Segments]:
    """`GET,POST /a/b` as its verbs, if any, and its segments."""
    verbs, _, rest = text.partition(" ")
    if not rest or not verbs.isupper():
        verbs, rest = "", text
    return tuple(filter(None, verbs.split(","))), tuple(filter(None, rest.split("/")))


def literals(segments: Segments) -> list[str]:
    return [segment for segment in segments if segment != ANY_SEGMENT and segment != ANY_REST]


def joined(prefix: Segments, pattern: Segments) -> Segments:
    """Nothing can go before a pattern whose own start is unknown."""
    if pattern[:1] == (ANY_REST,):
        return pattern
    return (*prefix[:1], *(segment for segment in prefix[1:] if segment != ANY_REST), *pattern)


def fit(pattern: Segments, address: Segments) -> Rank | None:
    """None if they cannot agree. Either may start with `ANY_REST`, and the pattern may end with it."""
    is_loose, is_partial = pattern[:1] == (ANY_REST,), address[:1] == (ANY_REST,)
    pattern, address = pattern[is_loose:], address[is_partial:]
    is_open = pattern[-1:] == (ANY_REST,)
    fixed = pattern[:-1] if is_open else pattern
    last = len(address) - len(fixed)
    if last < 0 and not is_partial:
        return None
    ranks = []
    for start in range(last + 1) if is_open and last >= 0 else (last,):
        agreed = 0
        for want, got in zip(fixed[max(0, -start) :], address[max(0, start) :], strict=False):
            if want != ANY_SEGMENT and got != ANY_SEGMENT:
                if want != got:
                    break
                agreed += 1
        else:
            if agreed or not literals(fixed):
                ranks.append((agreed, start == 0 and (not is_loose or (is_partial and agreed > 0)), not is_open))
    return max(ranks, default=None)
