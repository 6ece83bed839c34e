"""What people tell memory by hand: that a finding is no problem, and that an author is to be forgotten."""

import os
from collections.abc import Callable
from functools import cache

from msgspec.structs import replace

from aftershock import git
from aftershock.git.history.commits import mapped_author
from aftershock.model.answers.memory import Finding
from aftershock.model.errors import AftershockError
from aftershock.review import stores
from aftershock.review.memory import records
from aftershock.review.memory.records import FindingRecord, read
from aftershock.review.outbox import Outbox
from aftershock.review.stores.interface import Batch, GraphStore, Observation, normalised, storable
from aftershock.review.stores.settings import configured_url
from aftershock.support import clock


def dismiss(store: GraphStore, typed: str, reason: str | None) -> Finding:
    """Without a reason, a dismissal is taken back."""
    id = "FINDING:" + storable(typed).strip().lower().removeprefix("finding:")

    def plan(batch: Batch) -> Finding:
        if not (node := store.get([id]).get(id)):
            raise AftershockError(f"Memory has no finding {typed!r}. `aftershock memory show --file PATH` lists ids.")
        before = after = read(node, FindingRecord)
        if reason is not None:
            after = replace(before, state="dismissed", reason=normalised(reason))
        elif before.state == "dismissed":
            after = replace(before, state="open", reason="")
        if after != before:
            batch.put.append(records.revised(node, after))
            batch.link += records.finding_edges(id, after)
            batch.observe.append(Observation(id, "person", "dismissal", after.reason, clock.now()))
        return records.as_finding(id, after)

    return store.transact(plan)


def forget(repo: git.Repository, author: str) -> bool:
    """Erase an author from the outbox, the local store and the shared one. Returns whether any had the name."""

    @cache
    def spellings(name: str) -> set[str]:
        """An address may have been stored before `.mailmap` gave it a name."""
        return {records.author_node(it).key for it in (name, mapped_author(repo, name))}

    def is_named(name: str) -> bool:
        return not spellings(name).isdisjoint(spellings(author))

    # First what is on this machine, so that it is erased even if the shared store is down.
    known = Outbox(repo).forget(is_named)
    if configured_url() and os.path.isfile((local := stores.local(repo)).url):  # from before the shared store
        with local.open("memory", write=True) as store:
            known |= _erase(store.graph, is_named)
    with stores.open_memory(repo, write=True) as graph:
        return _erase(graph, is_named) or known


def _erase(store: GraphStore, is_named: Callable[[str], bool]) -> bool:
    """A name is stored in its AUTHOR node and nowhere else. The reviews stay, with no author."""
    known = [node.id for node in store.all("AUTHOR") if is_named(node.key)]
    store.write(Batch(delete=known))
    store.purge()  # in any case, since an earlier attempt may have got no further than this
    return bool(known)
