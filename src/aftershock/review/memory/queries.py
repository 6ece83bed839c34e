"""What memory knows of a change, a file, a rule or an author, and where the hot spots are.

Every read is bounded, and takes open and often reported findings first. So a count errs towards too low.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Final, NamedTuple

from msgspec.structs import replace

from aftershock.model.answers import memory
from aftershock.model.answers.memory import SEVERITIES, AuthorHistory, History, HotFile, Partner, Receipt, Recurring
from aftershock.model.answers.report import SCHEMA
from aftershock.review.memory import records
from aftershock.review.memory.records import FileRecord, FindingRecord, NameRecord, file_id, folded, read
from aftershock.review.stores.interface import Edge, GraphStore, Hop, Node, normalised, storable

MAX_FINDINGS: Final = 2000
MAX_AUTHOR_REVIEWS: Final = 100
HOT: Final = 3
"""So many fixes, or reviews that brought in findings, make a file hot."""
_MAX_NODES: Final = 10_000
_STATES: Final = ("open", "dismissed", "fixed")


class _Neighbours(NamedTuple):
    nodes: list[Node]
    edges: list[Edge]
    receipt: Receipt

    def findings(self) -> dict[str, FindingRecord]:
        return {node.id: read(node, FindingRecord) for node in self.nodes}


def recall(
    store: GraphStore, paths: Iterable[str], definitions: Iterable[str], renames: Mapping[str, str], author: str | None
) -> memory.Recall:
    """`renames` leads from a new path to the old one, whose history it takes over."""
    names = {file_id(path): storable(path) for path in paths}
    names = {file_id(old): storable(new) for new, old in renames.items()} | names
    files = store.get(names)
    found = _neighbours(store, "findings", files, Hop("FOUND_IN", "in"), MAX_FINDINGS)
    history, _, receipts = _brought_in(store, author) if author else (None, {}, ())
    hot: dict[str, HotFile] = {}
    for file in _statistics(store, files.values(), names):
        if max(file.fixes, file.reviews_with_findings) >= HOT:
            hot.setdefault(file.path, file)
    return memory.Recall(
        recurring=_recurring(found, names, set(map(storable, definitions))),
        hot_files=tuple(hot.values()),
        missing_partners=tuple(p for p in _partners(store, files.values(), names) if file_id(p.partner) not in names),
        author=history,
        receipts=(found.receipt, *receipts) if files else receipts,
    )


def of_file(store: GraphStore, path: str, limit: int) -> History:
    id = file_id(path)
    history = History(SCHEMA, "file", storable(path))
    if not (files := store.get([id])):
        return history
    found = _neighbours(store, "findings", [id], Hop("FOUND_IN", "in"), max(limit, _MAX_NODES))
    importers = _neighbours(store, "importers", [id], Hop("IMPORTS", "in"), _MAX_NODES)
    return replace(
        _with_findings(history, found.findings(), limit),
        files=tuple(_statistics(store, files.values(), {})),
        partners=tuple(_partners(store, files.values(), {})),
        importers=tuple(sorted(node.key for node in importers.nodes)),
        observations=tuple(observation.content for observation in store.observations(id, limit)),
        receipts=(found.receipt, importers.receipt),
    )


def of_rule(store: GraphStore, rule: str, limit: int) -> History:
    """A bare rule is that of any scanner, and `scanner:rule` that of one."""
    wanted = folded(normalised(rule))
    ids = [node.id for node in store.all("RULE") if wanted in (node.key, folded(read(node, NameRecord).name))]
    found = _neighbours(store, "findings", ids, Hop("VIOLATES", "in"), max(limit, _MAX_NODES))
    return _with_findings(History(SCHEMA, "rule", normalised(rule), receipts=(found.receipt,)), found.findings(), limit)


def of_author(store: GraphStore, name: str, limit: int) -> History:
    author, findings, receipts = _brought_in(store, name)
    history = History(SCHEMA, "author", normalised(name), author=author, receipts=receipts)
    return _with_findings(history, findings, limit)


def hot_spots(store: GraphStore, limit: int) -> History:
    present = [node for node in store.all("FILE") if not read(node, FileRecord).gone]
    hot = [file for file in _statistics(store, present, {}) if file.fixes or file.reviews_with_findings]
    return History(SCHEMA, "hot_spots", None, files=tuple(hot[:limit]), left_out=len(hot[limit:]))


def _neighbours(store: GraphStore, subject: str, start: Collection[str], hop: Hop, limit: int) -> _Neighbours:
    """The far ends of the `limit` heaviest edges. The receipt names the bound only if there were more."""
    steps = store.follow(start, [hop], limit + 1) if start else []
    nodes = list({node.id: node for _, node in steps[:limit] if node.id not in start}.values())
    edges = [edge for edge, _ in steps[:limit]]
    cut: tuple[memory.Bound, ...] = ("max_edges",) if len(steps) > limit else ()
    return _Neighbours(nodes, edges, Receipt(subject, len(nodes), len(edges), int(bool(nodes)), cut))


def _with_findings(history: History, findings: Mapping[str, FindingRecord], limit: int) -> History:
    def rank(id: str) -> tuple[object, ...]:
        it = findings[id]
        return _STATES.index(it.state), -len(it.reviews), SEVERITIES.index(it.severity), it.path, it.line, id

    shown = sorted(findings, key=rank)[:limit]
    told = tuple(records.as_finding(id, findings[id]) for id in shown)
    return replace(history, findings=told, left_out=len(findings) - len(shown))


def _brought_in(
    store: GraphStore, name: str
) -> tuple[AuthorHistory | None, dict[str, FindingRecord], tuple[Receipt, ...]]:
    """An author's history, and the findings that it counts."""
    id = records.author_node(name).id
    if not (node := store.get([id]).get(id)):
        return None, {}, ()
    reviews = _neighbours(store, "author's reviews", [id], Hop("AUTHORED", "out"), MAX_AUTHOR_REVIEWS)
    ids = [review.id for review in reviews.nodes]
    found = _neighbours(store, "author's findings", ids, Hop("PRODUCED", "out", min_weight=1), MAX_FINDINGS)
    findings = {id: record for id, record in found.findings().items() if record.state != "dismissed"}
    counts = Counter(record.severity for record in findings.values())
    severities = {severity: counts[severity] for severity in SEVERITIES if counts[severity]}
    return AuthorHistory(read(node, NameRecord).name, len(ids), severities), findings, (reviews.receipt, found.receipt)


def _statistics(store: GraphStore, files: Collection[Node], names: Mapping[str, str]) -> list[HotFile]:
    """Each file's figures, the worst first. `names` has, by id, what to call a file if not by its stored path."""
    touched, faulted = store.count([file.id for file in files], [Hop("TOUCHED", "in"), Hop("TOUCHED", "in", 1)])
    found = []
    for file in files:
        record = read(file, FileRecord)
        reviews = touched.get(file.id, 0), faulted.get(file.id, 0)
        found.append(HotFile(names.get(file.id, file.key), record.commits, record.fixes, record.authors, *reviews))
    return sorted(found, key=lambda file: (-file.fixes - file.reviews_with_findings, file.path, file.commits))


def _partners(store: GraphStore, files: Collection[Node], names: Mapping[str, str]) -> list[Partner]:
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
    # The confidence is smoothed by one more commit, so that 9 of 10 comes before 3 of 3.
    for pair in sorted(found, key=lambda pair: (-pair.together / (pair.commits + 1), pair.partner, pair.path)):
        if pair.partner in present:
            surest.setdefault(pair.partner, pair)
    return list(surest.values())


def _recurring(found: _Neighbours, names: Mapping[str, str], definitions: set[str]) -> tuple[Recurring, ...]:
    paths = {edge.source: names[edge.target] for edge in found.edges}
    groups: dict[tuple[str, str, str], dict[str, FindingRecord]] = defaultdict(dict)
    for id, record in found.findings().items():
        if record.state != "dismissed":
            groups[paths[id], record.scanner, folded(record.rule)][id] = record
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
            recurring.append(Recurring(records.as_finding(id, group[id], path), reviews, len(ranked), not elsewhere))
    return tuple(sorted(recurring, key=_rank))


def _rank(item: Recurring) -> tuple[object, ...]:
    finding = item.finding
    severity = SEVERITIES.index(finding.severity)
    return not item.reviews, not item.in_change, item.reviews < 2, severity, -item.reviews, finding.path, finding.id
