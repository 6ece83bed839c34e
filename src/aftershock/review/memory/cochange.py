"""Mine git history for evolutionary coupling, the files that change together, and for those that keep needing fixes.

A partner is an association rule with a least support and confidence. We err towards too few. No author's name is kept.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Final

from msgspec.structs import replace

from aftershock.index.files import category
from aftershock.model.answers.memory import Edit
from aftershock.model.graph import Graph
from aftershock.model.graph.traversal import grouped
from aftershock.model.paths import is_in_test_folder
from aftershock.model.tree import Tree
from aftershock.review.memory import records
from aftershock.review.memory.records import FileRecord, read
from aftershock.review.stores.interface import Batch, GraphStore, storable

_SWEEP: Final = 30
"""A commit of more files is a reformat or an upgrade, and says nothing of any one of them."""
_LEAST_SUPPORT: Final = 3
_LEAST_CONFIDENCE: Final = 0.6
_MOST_PARTNERS: Final = 5


def learn(store: GraphStore, edits: Sequence[Edit], tree: Tree, graph: Graph) -> None:
    """What was learnt before is replaced, so learning twice counts nothing twice."""
    learnt, present = _mined(edits, tree, graph), set(map(storable, tree.files))

    def plan(batch: Batch) -> None:
        nodes = {node.key: node for node in store.all("FILE")}
        for path in nodes.keys() | learnt.keys():
            node = nodes.get(path) or records.file_node(path)
            before = read(node, FileRecord)
            after = replace(learnt.get(path, FileRecord()), gone=path not in present, imports=before.imports)
            if after != before:
                batch.put.append(records.revised(node, after))
                batch.prune += [node.id] if after.gone else []

    store.transact(plan)


def _mined(edits: Sequence[Edit], tree: Tree, graph: Graph) -> dict[str, FileRecord]:
    # A test or a changelog is in many a fix, and was not what broke.
    fixable = {path for path, file in graph.files.items() if file.role != "test"}
    fixable |= {path for path in tree.files if category(path, tree) == "unread" and not is_in_test_folder(path)}
    by_file = grouped((path, it) for it in edits if len(it.paths) <= _SWEEP for path in it.paths if path in tree.files)
    learnt = {}
    for path, own in by_file.items():
        together = Counter(other for edit in own for other in edit.paths if other != path and other in tree.files)
        least = max(_LEAST_SUPPORT, _LEAST_CONFIDENCE * len(own))
        usual = sorted((-number, storable(other)) for other, number in together.items() if number >= least)
        learnt[storable(path)] = FileRecord(
            commits=len(own),
            fixes=sum(edit.is_fix for edit in own) if path in fixable else 0,
            authors=len({edit.author for edit in own}),
            partners={other: -number for number, other in usual[:_MOST_PARTNERS]},
        )
    return learnt
