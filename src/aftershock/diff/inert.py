"""Which edits cannot change behaviour: those after which a definition is the same, once its types are erased and its
local variables are numbered. We err towards calling an edit real.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable

from aftershock import languages
from aftershock.diff import tokens
from aftershock.languages import suffix_of
from aftershock.model.facts import MODULE, Facts, Import, Trait
from aftershock.model.graph import Basis, Definition, Graph


def escapes(graph: Graph, definition: Definition) -> bool:
    """Whether a function is used as a value, so that whatever gets it may read its signature."""
    return not definition.traits & Trait.PROPERTY and any(
        edge.kind == "references" and edge.basis != Basis.CONTAINS and graph.role(edge.source) != "test"
        for edge in graph.incoming(definition.id)
    )


def are_for_types(path: str, imports: Iterable[Import]) -> bool:
    """Whether imports that no code uses only take names from the standard library, as annotations need."""
    is_standard = languages.load(languages.language_name(path) or "").semantics.is_standard
    return all(entry.key and is_standard(entry.specifier) for entry in imports)


def digests(
    path: str, source: bytes, facts: Facts, names: Collection[str], escaping: Collection[str]
) -> dict[str, bytes]:
    """As `tokens.digests`, of what is left. Only those of `names` mean anything."""
    language, suffix = languages.load(languages.language_name(path) or ""), suffix_of(path)
    owners = tokens.Owners(facts)
    if language.erasure is None or languages.is_embedded(path):  # a component's compiler makes code of types
        return owners.digests(language.tokens(suffix, source))
    erasure = language.erasure(suffix, source, lambda start, end: MODULE in names or owners.any_in(start, end, names))
    edits = erasure.edits + [edit for edit in erasure.reflected if owners.at(edit.start)[-1] not in escaping]
    counts = Counter[str]()
    for places in sorted(erasure.variables):
        # A variable that two definitions share could be renamed in only one of them.
        if len(holders := {owners.at(place.start)[-1] for place in places}) == 1:
            counts[holder := holders.pop()] += 1
            edits += (place._replace(text=b"erased_local_%d" % counts[holder]) for place in places)

    text, starts, origins, position = bytearray(), [0], [(0, True)], 0
    for start, end, replacement in sorted(edits):
        text += erasure.text[position:start]
        starts += (len(text), len(text) + len(replacement))
        origins += ((start, False), (end, True))
        text += replacement
        position = end
    text += erasure.text[position:]

    def original(offset: int) -> int:
        index = bisect_right(starts, offset) - 1
        origin, is_copied = origins[index]
        return origin + offset - starts[index] if is_copied else origin

    return owners.digests((original(offset), token) for offset, token in language.tokens(suffix, bytes(text)))
