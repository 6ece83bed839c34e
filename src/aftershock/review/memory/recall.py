"""What memory knows of a change. Every walk is bounded, and takes open and often reported findings first."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Final

from msgspec.structs import replace

from aftershock.model.answers.memory import SEVERITIES, AuthorHistory, HotFile, Partner, Recall, Receipt, Recurring
from aftershock.review.memory import records
from aftershock.review.memory.records import FileRecord, FindingRecord, NameRecord, file_id, folded, read
from aftershock.review.stores.graph import GraphStore, Hop, Node, storable
from aftershock.review.stores.walk import Walk, walk

MAX_FINDINGS: Final = 2000
MAX_AUTHOR_REVIEWS: Final = 100
HOT: Final = 3
"""So many fixes, or reviews that brought in findings, make a file hot."""


def recall(
    store: GraphStore, paths: Iterable[str], definitions: Iterable[str], renames: Mapping[str, str], author: str | None
) -> Recall:
    """`renames` leads from a new path to the old one, whose history it takes over."""
    names = {file_id(path): storable(path) for path in paths}
    names = {file_id(old): storable(new) for new, old in renames.items()} | names
    files = store.get(names)
    found = one_hop(store, "findings", files, Hop("FOUND_IN", "in"), MAX_FINDINGS)
    history, _, receipts = brought_in(store, author) if author else (None, {}, ())
    hot: dict[str, HotFile] = {}
    for file in troubles(store, files.values(), names):
        if max(file.fixes, file.reviews_with_findings) >= HOT:
            hot.setdefault(file.path, file)
    return Recall(
        recurring=_recurring(found, names, set(map(storable, definitions))),
        hot_files=tuple(hot.values()),
        missing_partners=tuple(p for p in partners(store, files.values(), names) if file_id(p.partner) not in names),
        author=history,
        receipts=(found.receipt, *receipts) if files else receipts,
    )


def one_hop(store: GraphStore, subject: str, start: Collection[str], hop: Hop, limit: int) -> Walk:
    """What lies beyond the neighbours was not asked for, so it is no cut."""
    found = walk(store, subject, start, [hop], max_depth=1, max_nodes=limit, max_edges=limit)
    cut = tuple(bound for bound in found.receipt.cut if bound != "max_depth")
    return replace(found, receipt=replace(found.receipt, cut=cut))


def brought_in(
    store: GraphStore, name: str
) -> tuple[AuthorHistory | None, dict[str, FindingRecord], tuple[Receipt, ...]]:
    """An author's history, and the findings that it counts."""
    id = records.author_node(name).id
    if not (node := store.get([id]).get(id)):
        return None, {}, ()
    reviews = one_hop(store, "author's reviews", [id], Hop("AUTHORED", "out"), MAX_AUTHOR_REVIEWS)
    ids = [review.id for review in reviews.nodes]
    found = one_hop(store, "author's findings", ids, Hop("PRODUCED", "out", min_weight=1), MAX_FINDINGS)
    findings = {node.id: record for node in found.nodes if (record := read(node, FindingRecord)).state != "dismissed"}
    counts = Counter(record.severity for record in findings.values())
    severities = {severity: counts[severity] for severity in SEVERITIES if counts[severity]}
    return AuthorHistory(read(node, NameRecord).name, len(ids), severities), findings, (reviews.receipt, found.receipt)


def troubles(store: GraphStore, files: Collection[Node], names: Mapping[str, str]) -> list[HotFile]:
    """Each file's figures, the worst first."""
    touched, faulted = store.count([file.id for file in files], [Hop("TOUCHED", "in"), Hop("TOUCHED", "in", 1)])
    found = []
    for file in files:
        record = read(file, FileRecord)
        reviews = touched.get(file.id, 0), faulted.get(file.id, 0)
        found.append(HotFile(names.get(file.id, file.key), record.commits, record.fixes, record.authors, *reviews))
    return sorted(found, key=lambda file: (-file.fixes - file.reviews_with_findings, file.path, file.commits))


def partners(store: GraphStore, files: Collection[Node], names: Mapping[str, str]) -> list[Partner]:
    """The files that usually change with these, the surest first, each once."""
    found = [
        Partner(names.get(file.id, file.key), partner, together, record.commits)
        for file in files
        for record in [read(file, FileRecord)]
        for partner, together in record.partners.items()
    ]
    known = store.get([file_id(pair.partner) for pair in found])
    present = {node.key for node in known.values() if not read(node, FileRecord).gone}
    surest: dict[str, Partner] = {}
    # One is added below the line, so that 9 of 10 comes before 3 of 3.
    for pair in sorted(found, key=lambda pair: (-pair.together / (pair.commits + 1), pair.partner, pair.path)):
        if pair.partner in present:
            surest.setdefault(pair.partner, pair)
    return list(surest.values())


def _recurring(found: Walk, names: Mapping[str, str], definitions: set[str]) -> tuple[Recurring, ...]:
    paths = {edge.source: names[edge.target] for edge in found.edges}
    groups: dict[tuple[str, str, str], dict[str, FindingRecord]] = defaultdict(dict)
    for node in found.nodes:
        record = read(node, FindingRecord)
        if record.state != "dismissed":
            groups[paths[node.id], record.scanner, folded(record.rule)][node.id] = record
    recurring = []
    for (path, _, _), group in groups.items():
        ranked = [
            (f"{path}::{record.definition}" not in definitions, SEVERITIES.index(record.severity), record.line, id)
            for id, record in group.items()
            if record.state == "open"
        ]
        if ranked:
            elsewhere, _, _, id = min(ranked)
            reviews = len({pr for record in group.values() for pr in record.reviews})
            recurring.append(Recurring(records.told(id, group[id], path), reviews, len(ranked), not elsewhere))
    return tuple(sorted(recurring, key=_rank))


def _rank(item: Recurring) -> tuple[object, ...]:
    finding = item.finding
    severity = SEVERITIES.index(finding.severity)
    return not item.reviews, not item.in_change, item.reviews < 2, severity, -item.reviews, finding.path, finding.id
