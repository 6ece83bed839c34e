"""Learn from git history which files change together, and which keep needing fixes. No author's name is kept."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Sequence
from typing import Final

from msgspec.structs import replace

from aftershock.model.answers.memory import Edit
from aftershock.review.memory import records
from aftershock.review.memory.records import FileRecord, read
from aftershock.review.stores.graph import Batch, GraphStore, storable
from aftershock.review.stores.writing import atomically

_SWEEP: Final = 30
"""A commit of more files is a reformat or an upgrade, and says nothing of any one of them."""
_LEAST_TOGETHER: Final = 3
_LEAST_SHARE: Final = 0.6
_MOST_PARTNERS: Final = 5


def lessons(edits: Sequence[Edit], present: Container[str], fixable: Container[str]) -> dict[str, FileRecord]:
    """Only `fixable` files count their fixes: a test or a changelog is in many a fix, and was not what broke."""
    by_file: dict[str, list[Edit]] = defaultdict(list)
    for edit in edits:
        for path in edit.paths if len(edit.paths) <= _SWEEP else ():
            if path in present:
                by_file[path].append(edit)
    learnt = {}
    for path, own in by_file.items():
        together = Counter(other for edit in own for other in edit.paths if other != path and other in present)
        least = max(_LEAST_TOGETHER, _LEAST_SHARE * len(own))
        usual = sorted((-number, storable(other)) for other, number in together.items() if number >= least)
        learnt[storable(path)] = FileRecord(
            commits=len(own),
            fixes=sum(edit.is_fix for edit in own) if path in fixable else 0,
            authors=len({edit.author for edit in own}),
            partners={other: -number for number, other in usual[:_MOST_PARTNERS]},
        )
    return learnt


def learn(store: GraphStore, learnt: dict[str, FileRecord], present: Collection[str]) -> None:
    """What was learnt before is replaced, so learning twice counts nothing twice."""

    def plan(batch: Batch) -> None:
        nodes = {node.key: node for node in store.all("FILE")}
        for path in nodes.keys() | learnt.keys():
            node = nodes.get(path) or records.file_node(path)
            before = read(node, FileRecord)
            after = replace(learnt.get(path, FileRecord()), gone=path not in present, imports=before.imports)
            if after != before:
                batch.put.append(records.revised(node, after))
                batch.prune += [node.id] if after.gone else []

    atomically(store, plan)
