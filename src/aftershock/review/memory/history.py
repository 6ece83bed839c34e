"""What memory holds on one file, rule or author, and where the hot spots are."""

from collections.abc import Mapping
from typing import Final

from msgspec.structs import replace

from aftershock.model.answers.memory import SEVERITIES, History
from aftershock.model.answers.report import SCHEMA
from aftershock.review.memory import records
from aftershock.review.memory.recall import brought_in, one_hop, partners, troubles
from aftershock.review.memory.records import FileRecord, FindingRecord, NameRecord, file_id, folded, read
from aftershock.review.stores.graph import GraphStore, Hop, normalised, storable
from aftershock.review.stores.walk import Walk

_MAX_NODES: Final = 10_000
_STATES: Final = ("open", "dismissed", "fixed")


def of_file(store: GraphStore, path: str, limit: int) -> History:
    id = file_id(path)
    history = History(SCHEMA, "file", storable(path))
    if not (files := store.get([id])):
        return history
    found = one_hop(store, "findings", [id], Hop("FOUND_IN", "in"), max(limit, _MAX_NODES))
    importers = one_hop(store, "importers", [id], Hop("IMPORTS", "in"), _MAX_NODES)
    return replace(
        _with_findings(history, _findings(found), limit),
        files=tuple(troubles(store, files.values(), {})),
        partners=tuple(partners(store, files.values(), {})),
        importers=tuple(sorted(node.key for node in importers.nodes)),
        observations=tuple(observation.content for observation in store.observations(id, limit)),
        receipts=(found.receipt, importers.receipt),
    )


def of_rule(store: GraphStore, rule: str, limit: int) -> History:
    """A bare rule is that of any scanner, and `scanner:rule` that of one."""
    wanted = folded(normalised(rule))
    ids = [node.id for node in store.all("RULE") if wanted in (node.key, folded(read(node, NameRecord).name))]
    found = one_hop(store, "findings", ids, Hop("VIOLATES", "in"), max(limit, _MAX_NODES))
    return _with_findings(History(SCHEMA, "rule", normalised(rule), receipts=(found.receipt,)), _findings(found), limit)


def of_author(store: GraphStore, name: str, limit: int) -> History:
    author, findings, receipts = brought_in(store, name)
    history = History(SCHEMA, "author", normalised(name), author=author, receipts=receipts)
    return _with_findings(history, findings, limit)


def hot_spots(store: GraphStore, limit: int) -> History:
    present = [node for node in store.all("FILE") if not read(node, FileRecord).gone]
    hot = [file for file in troubles(store, present, {}) if file.fixes or file.reviews_with_findings]
    return History(SCHEMA, "hot_spots", None, files=tuple(hot[:limit]), left_out=len(hot[limit:]))


def _findings(found: Walk) -> dict[str, FindingRecord]:
    return {node.id: read(node, FindingRecord) for node in found.nodes}


def _with_findings(history: History, findings: Mapping[str, FindingRecord], limit: int) -> History:
    def rank(id: str) -> tuple[object, ...]:
        it = findings[id]
        return _STATES.index(it.state), -len(it.reviews), SEVERITIES.index(it.severity), it.path, it.line, id

    shown = sorted(findings, key=rank)[:limit]
    told = tuple(records.told(id, findings[id]) for id in shown)
    return replace(history, findings=told, left_out=len(findings) - len(shown))
